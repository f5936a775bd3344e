//! Copies, fills, clears, blits and resolves, each cut into bands of bytes or of rows.

use super::halving;
use crate::engine::Engine;
use crate::schedule::Pace;
use gpu_core::descriptor::{Sampler, Texture};
use gpu_core::footprint::Footprint;
use gpu_core::image::Surface;
use gpu_core::memory::Span;
use gpu_core::pattern::Pattern;
use gpu_core::stream::Streamer;
use gpu_core::{Error, Result, vk};
use gpu_raster::ClearValue;
use gpu_shader::Scratch;
use gpu_shader::context::Context;
use gpu_shader::routine::transfer::{Row, RowKey, RowRoutine, Source};
use std::sync::Arc;

/// The bytes of one band. Fewer than a few bands are not worth another thread.
const BAND_BYTES: usize = 128 << 10;
const MIN_SHARED_BANDS: u64 = 4;
/// Converting a texel takes about this many times as long as copying it.
const CONVERSION_COST: usize = 8;
const HALVING_COST: usize = 4;
/// A shorter row may fill no whole cache line, and streaming part of one is slow.
const MIN_STREAMED_ROW_BYTES: usize = 1024;

/// A scaled and converted copy.
#[derive(Clone, Copy, Debug)]
pub struct Blit {
    /// A whole level: all of its depth, or the layers that are copied. Corners count texels even if it has blocks.
    pub from: Surface,
    /// Two opposite corners in `from`. For layers, z runs from 0 to their count.
    pub from_corners: [[i32; 3]; 2],
    /// A whole level, as `from`.
    pub to: Surface,
    /// The matching corners in `to`.
    pub to_corners: [[i32; 3]; 2],
    /// Whether to filter linearly.
    pub linear: bool,
}

impl Blit {
    /// The parts of `from` and of `to`, if this is a blit that [`halving`] does.
    fn halves(&self) -> Option<[Surface; 2]> {
        let part = |surface: &Surface, [start, end]: [[i32; 3]; 2]| {
            let runs_forward = (0..3).all(|axis| 0 <= start[axis] && start[axis] < end[axis]);
            let extent = [0, 1, 2].map(|axis| end[axis].abs_diff(start[axis]));
            surface
                .region(start.map(i32::cast_unsigned), extent)
                .ok()
                .filter(|_| runs_forward && surface.samples() == 1 && surface.bricks().is_none())
        };
        if !(self.linear && self.from.format() == self.to.format() && halving::suits(self.to.format())) {
            return None;
        }
        let from = part(&self.from, self.from_corners)?;
        let to = part(&self.to, self.to_corners)?;
        let [width, height, depth] = to.extent();
        (from.extent() == [2 * width, 2 * height, depth] && are_apart(&from, &to)).then_some([from, to])
    }
}

/// Where along one axis of its source each texel of a conversion comes from.
#[derive(Clone, Copy)]
struct Mapping {
    origin: f64,
    skipped: f64,
    scale: f64,
}

impl Mapping {
    /// Each comes from the corner of the texel with the same number.
    const SAME: Self = Self { origin: -0.5, skipped: 0.0, scale: 1.0 };

    fn source_of(self, texel: u32) -> f32 {
        (self.origin + (self.skipped + f64::from(texel) + 0.5) * self.scale) as f32
    }
}

/// Makes rows of texels by a routine.
pub struct Conversion {
    routine: Arc<RowRoutine>,
    from: Texture,
    sampler: Sampler,
    mappings: [Mapping; 3],
}

/// What is written to some bytes.
pub enum Bytes {
    Copy(Span),
    Word(u32),
}

/// What is written to some texels.
pub enum Texels {
    Copy(Surface),
    Words([u32; 4]),
    Halved(Surface),
    Converted(Box<Conversion>),
}

pub enum Transfer {
    Bytes(Span, Bytes),
    Texels(Surface, Texels),
}

fn require(holds: bool, what: &str, from: &Surface, to: &Surface) -> Result<()> {
    let describe = |s: &Surface| format!("{:?} texels of {:?} with {} samples", s.extent(), s.format(), s.samples());
    if holds { Ok(()) } else { Err(Error::Invalid(format!("cannot {what} {} to {}", describe(from), describe(to)))) }
}

impl Transfer {
    pub fn clear(context: &Context, to: &Surface, value: ClearValue) -> Result<Self> {
        require(to.format().is_plain() && !to.format().image_features().is_empty(), "clear", to, to)?;
        Ok(Self::Texels(*to, Texels::Words(context.clear_words(to.format(), value))))
    }

    fn convert(
        context: &Context,
        (from, to): (Texture, Surface),
        (sampler, source): (Sampler, Source),
        mappings: [Mapping; 3],
    ) -> Result<Self> {
        let key = RowKey { from: from.class, to: to.format(), source };
        let routine = context.routines.rows.get(key, |key| RowRoutine::new(key, &context.options).map(Arc::new))?;
        Ok(Self::Texels(to, Texels::Converted(Box::new(Conversion { routine, from, sampler, mappings }))))
    }

    /// It is none if no texel is written.
    pub fn blit(context: &Context, blit: &Blit) -> Result<Option<Self>> {
        let Blit { mut from, mut to, linear, .. } = *blit;
        require(from.format().is_plain(), "blit", &from, &to)?;
        if let Some([from, to]) = blit.halves() {
            return Ok(Some(Self::Texels(to, Texels::Halved(from))));
        }
        // Texels that need neither filtering nor conversion keep their bits.
        let is_drawable = to.format().image_features().contains(vk::FormatFeatureFlags::BLIT_DST);
        if let Some(bits) = from.format().as_bits().filter(|_| is_drawable && !linear && from.format() == to.format()) {
            from = from.reinterpret(bits)?;
            to = to.reinterpret(bits)?;
        }
        Self::blit_from(context, &Blit { from, to, ..*blit }, |has_depth| Ok(Texture::of_surface(&from, has_depth)))
    }

    /// As [`Self::blit`], from the view of its source that `view` makes. That is told whether to have depth or layers.
    pub fn blit_from(
        context: &Context,
        blit: &Blit,
        view: impl FnOnce(bool) -> Result<Texture>,
    ) -> Result<Option<Self>> {
        let Blit { from, from_corners: [from_start, from_end], to, to_corners: [to_start, to_end], linear } = blit;
        let can_write = to.format().image_features().contains(vk::FormatFeatureFlags::BLIT_DST);
        require(can_write && from.samples() == 1 && to.samples() == 1, "blit", from, to)?;
        let (offset, extent) =
            ([0, 1, 2].map(|i| to_start[i].min(to_end[i])), [0, 1, 2].map(|i| to_start[i].abs_diff(to_end[i])));
        if extent.contains(&0) {
            return Ok(None);
        }
        let (filter, edge) =
            (if *linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST }, vk::SamplerAddressMode::CLAMP_TO_EDGE);
        let info =
            vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter).unnormalized_coordinates(true);
        let sampler = Sampler::new(&info.address_mode_u(edge).address_mode_v(edge).address_mode_w(edge))?;
        let span = |start: i32, end: i32| f64::from(end) - f64::from(start);
        let mappings = [0, 1, 2].map(|i| Mapping {
            origin: from_start[i].into(),
            skipped: span(to_start[i], offset[i]),
            scale: span(from_start[i], from_end[i]) / span(to_start[i], to_end[i]),
        });
        let has_depth = mappings[2].scale.abs() != 1.0;
        let region = to.region(offset.map(|c| c as u32), extent)?;
        let source = Source::Sampled { sampler: sampler.class, has_depth };
        Self::convert(context, (view(has_depth)?, region), (sampler, source), mappings).map(Some)
    }

    pub fn resolve(context: &Context, from: &Surface, to: &Surface) -> Result<Self> {
        require((from.extent(), from.format(), 1) == (to.extent(), to.format(), to.samples()), "resolve", from, to)?;
        let how = (Sampler::new(&Default::default())?, Source::Resolved(from.samples()));
        Self::convert(context, (Texture::of_surface(from, false), *to), how, [Mapping::SAME; 3])
    }

    pub fn footprint(&self) -> Footprint {
        let read = match self {
            Self::Bytes(_, Bytes::Copy(from)) => from.addresses(),
            Self::Texels(_, Texels::Copy(from) | Texels::Halved(from)) => from.addresses(),
            Self::Texels(_, Texels::Converted(conversion)) => conversion.from.addresses.clone(),
            Self::Bytes(_, Bytes::Word(_)) | Self::Texels(_, Texels::Words(_)) => 0..0,
        };
        match self {
            Self::Bytes(to, _) => Footprint::new(read, to.addresses()),
            Self::Texels(to, _) => Footprint::new(read, to.addresses()),
        }
    }

    /// How many bytes or rows it has, and how many of those make a band.
    fn size(&self) -> [u64; 2] {
        match self {
            Self::Bytes(to, _) => [to.len() as u64, BAND_BYTES as u64],
            Self::Texels(to, texels) => {
                let [width, height, layers] = to.extent();
                let cost = match texels {
                    Texels::Converted(_) => CONVERSION_COST,
                    Texels::Halved(_) => HALVING_COST,
                    Texels::Copy(_) | Texels::Words(_) => 1,
                };
                let row_bytes = (width * to.format().bytes()) as usize;
                [(height * layers * to.samples()).into(), BAND_BYTES.div_ceil(cost * row_bytes) as u64]
            }
        }
    }

    pub fn bands(&self) -> u64 {
        let [all, in_a_band] = self.size();
        all.div_ceil(in_a_band)
    }

    pub fn pace(&self) -> Pace {
        if self.bands() < MIN_SHARED_BANDS { Pace::Alone } else { Pace::Shared }
    }

    /// # Safety
    /// Its memory is live. Nothing but its other bands uses its footprint meanwhile.
    pub unsafe fn run(&self, engine: &Engine, scratch: &mut Scratch, band: u64) {
        let [all, in_a_band] = self.size();
        let first = band * in_a_band;
        match self {
            Self::Bytes(to, Bytes::Copy(from)) => {
                let to = to.clamped(first, in_a_band);
                let from = from.clamped(first, to.len() as u64);
                // SAFETY: neither length is passed, and the two may overlap.
                unsafe { to.start().copy_from(from.start(), from.len()) }
            }
            Self::Bytes(to, Bytes::Word(word)) => {
                // SAFETY: bands are disjoint.
                Pattern::new([*word; 4], 4).fill(unsafe { to.clamped(first, in_a_band).bytes_mut() })
            }
            Self::Texels(to, texels) => {
                let height = to.extent()[1];
                let rows = (first as u32..all.min(first + in_a_band) as u32).map(|row| (row % height, row / height));
                // SAFETY: no other band has these rows.
                unsafe { texels.write(engine, scratch, to, rows) }
            }
        }
    }
}

fn are_apart(from: &Surface, to: &Surface) -> bool {
    let [from_bytes, to_bytes] = [from, to].map(Surface::addresses);
    from_bytes.end <= to_bytes.start || to_bytes.end <= from_bytes.start
}

/// Only the pages of a compressed image that are sampled are ever read.
fn is_worth_streaming(from: &Surface, to: &Surface) -> bool {
    let has_rows = from.bricks().is_none() && to.bricks().is_none();
    to.format().codec().is_some() && has_rows && to.row(0, 0).len() >= MIN_STREAMED_ROW_BYTES && are_apart(from, to)
}

impl Texels {
    /// # Safety
    /// Both sides are live. Nothing writes the source, and nothing else uses these rows, each a `y` and a slice.
    unsafe fn write(
        &self,
        engine: &Engine,
        scratch: &mut Scratch,
        to: &Surface,
        rows: impl Iterator<Item = (u32, u32)>,
    ) {
        match self {
            Self::Copy(from) if is_worth_streaming(from, to) => {
                let mut streamer = Streamer::default();
                // SAFETY: the sides have the same rows and lie apart, and no row is written twice.
                rows.for_each(|(y, slice)| unsafe {
                    streamer.copy(from.row(y, slice).bytes(), to.row(y, slice).bytes_mut())
                });
            }
            // SAFETY: the sides were checked to have the same rows.
            Self::Copy(from) => rows.for_each(|(y, slice)| unsafe { from.copy_row(to, y, slice) }),
            Self::Words(words) => {
                let bytes = to.format().bytes();
                let pattern = bytes.is_power_of_two().then(|| Pattern::new(*words, bytes));
                let texel = &bytemuck::bytes_of(words)[..bytes as usize];
                for (_, run) in rows.flat_map(|(y, slice)| to.runs(y, slice)) {
                    // SAFETY: nothing else uses this row.
                    let run = unsafe { run.bytes_mut() };
                    match &pattern {
                        Some(pattern) => pattern.fill(run),
                        None => run.chunks_exact_mut(texel.len()).for_each(|place| place.copy_from_slice(texel)),
                    }
                }
            }
            Self::Halved(from) => {
                for (y, slice) in rows {
                    // SAFETY: the source has twice the rows and lies apart, and nothing else uses this row.
                    let (sources, row) = unsafe {
                        ([2 * y, 2 * y + 1].map(|y| from.row(y, slice).bytes()), to.row(y, slice).bytes_mut())
                    };
                    halving::halve(to.format(), sources, row);
                }
            }
            Self::Converted(conversion) => {
                let Conversion { ref routine, ref from, sampler, mappings: [across, down, deep] } = **conversion;
                for (y, z) in rows {
                    for (x, run) in to.runs(y, z) {
                        let start = [across.source_of(x), down.source_of(y), deep.source_of(z)];
                        let width = run.len() as u32 / to.format().bytes();
                        let row = Row { from, to: run.start(), sampler, width, start, step: across.scale as f32 };
                        // SAFETY: the routine was made for the class of `from`, and the run has `width` texels.
                        unsafe { routine.run(&row, scratch, engine.context.stop_flag()) };
                    }
                }
            }
        }
    }
}
