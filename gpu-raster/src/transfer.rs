//! Copies, fills, clears, blits and resolves. Large ones are shared among the threads, in bands of rows.

use crate::executor::Worker;
use crate::{Blit, ClearValue, Executor};
use gpu_core::descriptor::{Sampler, Texture};
use gpu_core::image::Surface;
use gpu_core::memory::Span;
use gpu_core::{Error, Result, vk};
use gpu_shader::fixed::texel::encode_constant;
use gpu_shader::routine::transfer::{Row, RowKey, RowRoutine, Source};
use std::sync::Arc;

/// The bytes of one job. Fewer than a few jobs are not worth another thread.
const BAND_BYTES: usize = 128 << 10;
const MIN_SHARED_BANDS: usize = 4;
/// Converting a texel takes about this many times as long as copying it.
const CONVERSION_COST: usize = 8;

/// A texel, repeated through a cache line.
pub(crate) struct Pattern([u8; 64]);

impl Pattern {
    /// From the first `bytes` bytes of `words`, a power of two.
    pub fn new(words: [u32; 4], bytes: u32) -> Self {
        Self(std::array::from_fn(|i| bytemuck::bytes_of(&words)[i & (bytes as usize - 1)]))
    }

    #[inline]
    pub fn fill(&self, bytes: &mut [u8]) {
        let (lines, rest) = bytes.as_chunks_mut();
        lines.fill(self.0);
        rest.copy_from_slice(&self.0[..rest.len()]);
    }
}

fn require(holds: bool, what: &str, from: &Surface, to: &Surface) -> Result<()> {
    let describe = |s: &Surface| format!("{:?} texels of {:?} with {} samples", s.extent(), s.format(), s.samples());
    if holds { Ok(()) } else { Err(Error::Invalid(format!("cannot {what} {} to {}", describe(from), describe(to)))) }
}

#[expect(clippy::missing_safety_doc, reason = "the type documents it once")]
impl Executor {
    fn for_each_band(&mut self, span: Span, job: impl Fn(u64, Span) + Sync) -> Result<()> {
        let bands = span.len().div_ceil(BAND_BYTES);
        self.engine.for_each(&mut self.workers, bands as u64, bands < MIN_SHARED_BANDS, |_, band| {
            let offset = band * BAND_BYTES as u64;
            job(offset, span.clamped(offset, BAND_BYTES as u64));
        });
        self.engine.check()
    }

    /// Calls `job` with the row and the slice of each row of `surface`.
    fn for_each_row(
        &mut self,
        surface: &Surface,
        cost: usize,
        job: impl Fn(&mut Worker, u32, u32) + Sync,
    ) -> Result<()> {
        let [_, height, layers] = surface.extent();
        let (rows, per_band) =
            (height * layers * surface.samples(), BAND_BYTES.div_ceil(cost * surface.row(0, 0).len()) as u32);
        let bands = rows.div_ceil(per_band);
        self.engine.for_each(&mut self.workers, bands.into(), (bands as usize) < MIN_SHARED_BANDS, |worker, band| {
            let first = band as u32 * per_band;
            (first..rows.min(first + per_band)).for_each(|row| job(worker, row % height, row / height));
        });
        self.engine.check()
    }

    /// Copies bytes between spans of the same length.
    pub unsafe fn copy_buffer(&mut self, from: Span, to: Span) -> Result<()> {
        self.for_each_band(to, |offset, band| {
            let from = from.clamped(offset, band.len() as u64);
            // SAFETY: the caller's promise; neither length is passed, and they may overlap.
            unsafe { band.start().copy_from(from.start(), from.len()) }
        })
    }

    /// Repeats a word.
    pub unsafe fn fill_buffer(&mut self, to: Span, word: u32) -> Result<()> {
        let pattern = Pattern::new([word; 4], 4);
        // SAFETY: the caller's promise; bands are disjoint.
        self.for_each_band(to, |_, band| pattern.fill(unsafe { band.bytes_mut() }))
    }

    /// Copies between surfaces, in images or buffers, of the same extent, samples and texel size.
    pub unsafe fn copy_texels(&mut self, from: &Surface, to: &Surface) -> Result<()> {
        from.check_copy(to)?;
        // SAFETY: the caller's promise.
        self.for_each_row(to, 1, |_, y, slice| unsafe { from.copy_row(to, y, slice) })
    }

    /// Sets every texel.
    pub unsafe fn clear_texels(&mut self, to: &Surface, value: ClearValue) -> Result<()> {
        require(to.format().is_plain() && !to.format().image_features().is_empty(), "clear", to, to)?;
        let (words, bytes) = (encode_constant(to.format(), value), to.format().bytes());
        let pattern = bytes.is_power_of_two().then(|| Pattern::new(words, bytes));
        let texel = &bytemuck::bytes_of(&words)[..bytes as usize];
        self.for_each_row(to, 1, |_, y, slice| {
            // SAFETY: the caller's promise; rows are disjoint.
            let row = unsafe { to.row(y, slice).bytes_mut() };
            match &pattern {
                Some(pattern) => pattern.fill(row),
                None => row.chunks_exact_mut(texel.len()).for_each(|place| place.copy_from_slice(texel)),
            }
        })
    }

    /// Fills each row of `to` by a routine. `place` gives a row's start in `from` and its step.
    unsafe fn convert(
        &mut self,
        from: &Texture,
        to: &Surface,
        sampler: Sampler,
        source: Source,
        place: impl Fn(u32, u32) -> ([f32; 3], f32) + Sync,
    ) -> Result<()> {
        let (engine, key) = (self.engine.clone(), RowKey { from: from.class, to: to.format(), source });
        let routine =
            engine.routines.rows.get(key, |key| RowRoutine::new(key, &engine.shader_options()).map(Arc::new))?;
        self.for_each_row(to, CONVERSION_COST, |worker, y, z| {
            let (start, step) = place(y, z);
            let row = Row { from, to: to.row(y, z).start(), sampler, width: to.extent()[0], start, step };
            // SAFETY: the caller's promise; the row has `width` texels.
            unsafe { routine.run(&row, &mut worker.scratch, engine.stop_flag()) };
        })
    }

    /// Scales and converts.
    pub unsafe fn blit(&mut self, blit: &Blit) -> Result<()> {
        let Blit { mut from, mut to, linear, .. } = *blit;
        require(from.format().is_plain(), "blit", &from, &to)?;
        // Texels that need neither filtering nor conversion keep their bits.
        let is_drawable = to.format().image_features().contains(vk::FormatFeatureFlags::BLIT_DST);
        if let Some(bits) = from.format().as_bits().filter(|_| is_drawable && !linear && from.format() == to.format()) {
            from = from.reinterpret(bits)?;
            to = to.reinterpret(bits)?;
        }
        // SAFETY: the texture is a view of `from`, for which the caller vouches.
        unsafe { self.blit_from(&Blit { from, to, ..*blit }, |has_depth| Ok(Texture::of_surface(&from, has_depth))) }
    }

    /// As [`Self::blit`], from the view of its source that `view` makes. That is told whether to have depth or layers.
    pub unsafe fn blit_from(&mut self, blit: &Blit, view: impl FnOnce(bool) -> Result<Texture>) -> Result<()> {
        let Blit { from, from_corners: [from_start, from_end], to, to_corners: [to_start, to_end], linear } = blit;
        let can_write = to.format().image_features().contains(vk::FormatFeatureFlags::BLIT_DST);
        require(can_write && from.samples() == 1 && to.samples() == 1, "blit", from, to)?;
        let (offset, extent) =
            ([0, 1, 2].map(|i| to_start[i].min(to_end[i])), [0, 1, 2].map(|i| to_start[i].abs_diff(to_end[i])));
        if extent.contains(&0) {
            return Ok(());
        }
        let (filter, edge) =
            (if *linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST }, vk::SamplerAddressMode::CLAMP_TO_EDGE);
        let info =
            vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter).unnormalized_coordinates(true);
        let sampler = Sampler::new(&info.address_mode_u(edge).address_mode_v(edge).address_mode_w(edge))?;
        let span = |start: i32, end: i32| f64::from(end) - f64::from(start);
        let scale = [0, 1, 2].map(|i| span(from_start[i], from_end[i]) / span(to_start[i], to_end[i]));
        let source_of = |i: usize, texel: u32| {
            (f64::from(from_start[i]) + (span(to_start[i], offset[i]) + f64::from(texel) + 0.5) * scale[i]) as f32
        };
        let has_depth = scale[2].abs() != 1.0;
        let (region, source) =
            (to.region(offset.map(|c| c as u32), extent)?, Source::Sampled { sampler: sampler.class, has_depth });
        let place = |y, z| ([source_of(0, 0), source_of(1, y), source_of(2, z)], scale[0] as f32);
        // SAFETY: the caller's promise.
        unsafe { self.convert(&view(has_depth)?, &region, sampler, source, place) }
    }

    /// Averages the samples of `from` into `to`, which has the same extent and format.
    pub unsafe fn resolve(&mut self, from: &Surface, to: &Surface) -> Result<()> {
        require((from.extent(), from.format(), 1) == (to.extent(), to.format(), to.samples()), "resolve", from, to)?;
        let (sampler, source) = (Sampler::new(&Default::default())?, Source::Resolved(from.samples()));
        // SAFETY: the caller's promise; each row of `to` lies in `from`.
        unsafe {
            self.convert(&Texture::of_surface(from, false), to, sampler, source, |y, z| {
                ([0.0, y as f32, z as f32], 1.0)
            })
        }
    }
}
