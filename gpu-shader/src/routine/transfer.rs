//! The routines that convert texels outside draws: blits and resolves.

use super::tile::{PLANE_QUADS, TILE_QUADS};
use crate::fixed::sample::Sampling;
use crate::fixed::texel::{self, Words};
use crate::fixed::texels::{self, Neighbours, Texels};
use crate::fixed::view::View;
use crate::fixed::{image, mean};
use crate::ir::{Builder, Dim, ImageArgs, ImageKind, ImageOp, LANES, Lod, Memory, Op, TRUE, Value};
use crate::{Options, Routine, Scratch};
use gpu_core::Result;
use gpu_core::descriptor::{Sampler, SamplerClass, Texture, ViewClass};
use gpu_core::format::Format;
use std::array::from_fn;
use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

/// How a row of the destination is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// By sampling a 2D array or, with depth, a 3D image, in texel coordinates.
    Sampled {
        /// The sampler.
        sampler: SamplerClass,
        /// Whether the third axis is filtered.
        has_depth: bool,
    },
    /// From this many samples of the texel at the same place.
    Resolved(u32),
}

/// What shapes a row routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RowKey {
    /// The class of the source.
    pub from: ViewClass,
    /// The format of the destination.
    pub to: Format,
    /// How it is made.
    pub source: Source,
}

/// One row of a blit or a resolve.
#[repr(C)]
pub struct Row {
    /// The source.
    pub from: *const Texture,
    /// The destination's first texel.
    pub to: *mut u8,
    /// The sampler of the key's class.
    pub sampler: Sampler,
    /// How many texels; not zero.
    pub width: u32,
    /// Where the first comes from.
    pub start: [f32; 3],
    /// How far each is from the last, along x.
    pub step: f32,
}

/// A compiled blit or resolve.
pub struct RowRoutine(Routine);

/// The mean of the samples. Integers have none, and take the first.
fn resolve(b: &Builder, format: Format, samples: &[Words]) -> Words {
    if format.is_integer() {
        return samples[0].clone();
    }
    let pairs = samples[1..].iter().flat_map(|words| words.iter().zip(&samples[0]));
    let same = pairs.fold(b.word(TRUE), |all, (&word, &first)| b.and(all, b.ieq(word, first)));
    let averaged = || {
        let colors: Vec<_> = samples.iter().map(|words| texel::decode(b, format, words)).collect();
        let color = from_fn(|i| mean(b, &colors.iter().map(|color| color[i]).collect::<Vec<_>>()));
        let words = texel::encode(b, format, color, false);
        words.iter().zip(&samples[0]).map(|(&word, &first)| b.select(same, first, word)).collect()
    };
    b.branch(b.all(same), || samples[0].clone(), averaged)
}

impl RowRoutine {
    /// Compiles the routine. The source class has a format.
    pub fn new(key: &RowKey, options: &Options) -> Result<Self> {
        let b = &Builder::new();
        let row = b.emit(Op::Argument, &[]);
        let view = View::new(b, b.pointer_field(row, offset_of!(Row, from)), key.from).expect("a source has a format");
        let format = view.format;
        let neighbours = options.style.optimize.then_some(Neighbours::Row);
        let texels = Texels { view, source: texels::Source::Memory, neighbours, rows_ahead: None };
        let (width, start) =
            (b.field(row, offset_of!(Row, width)), [0, 4, 8].map(|i| b.field(row, offset_of!(Row, start) + i)));
        // A filter is one long chain, so two subgroups keep the CPU busier.
        let is_wide =
            matches!(key.source, Source::Sampled { sampler, .. } if sampler.linear_min()) && options.style.optimize;
        let (batch, subgroups) = if is_wide { (b.emit(Op::Batch, &[]), 2) } else { (b.word(0), 1) };
        b.repeat(0, width, subgroups * LANES as u32, |first| {
            let x = b.iadd(b.iadd(first, b.imul(batch, LANES as u32)), b.lanes(|lane| lane));
            let words = match key.source {
                Source::Sampled { sampler, has_depth } => {
                    let s = b.mul_add(b.int_to_float(x), b.field(row, offset_of!(Row, step)), start[0]);
                    let (dim, third) = if has_depth { (Dim::D3, start[2]) } else { (Dim::D2, b.floor(start[2])) };
                    let kind = ImageKind::Sample(Lod::Explicit);
                    let op = ImageOp {
                        kind,
                        dim,
                        arrayed: !has_depth,
                        compare: false,
                        image: 0,
                        sampler: Some(0),
                        is_scattered: false,
                        asks_residency: false,
                    };
                    let args = ImageArgs { coordinates: [s, start[1], third, third], ..ImageArgs::zero(b) };
                    let at = b.trusted(row, offset_of!(Row, sampler) as u32, Memory::Constant);
                    let color = image::expand(&Sampling {
                        texels,
                        class: sampler,
                        sampler: at,
                        op,
                        args: &args,
                        is_hot: false,
                    });
                    texel::encode(b, key.to, color, false)
                }
                Source::Resolved(samples) => {
                    let [_, y, layer] = start.map(|c| b.trunc_to_int(c));
                    let level = view.level(b.word(0), false);
                    let row_of = |sample| texels.row(&level, y, b.iadd(b.imul(layer, samples), sample));
                    let load = |sample| texels.load_coherent(&row_of(sample), b.umin(x, b.isub(width, 1)));
                    resolve(b, format, &(0..samples).map(load).collect::<Vec<_>>())
                }
            };
            let to = b.trusted(b.pointer_field(row, offset_of!(Row, to)), b.imul(x, key.to.bytes()), Memory::Shared);
            b.store(to, key.to.bytes(), b.slt(x, width), &words);
        });
        Routine::new(&b.function(), &format!("transfer from {format:?} to {:?}", key.to), options).map(Self)
    }

    /// Writes the row.
    ///
    /// # Safety
    /// The source is live and has the key's class, the destination has room, and a resolved row lies in the source.
    pub unsafe fn run(&self, row: &Row, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: the source is live and has the key's class, the destination has room, and a resolved row lies in the
        // source.
        unsafe { self.0.call_plain(std::ptr::from_ref(row).cast(), scratch, stop) }
    }
}

/// Resolves an attachment inside a tile, into the planes of its first sample.
pub struct TileResolveRoutine {
    routine: Routine,
    planes: usize,
}

impl TileResolveRoutine {
    /// Compiles the routine.
    pub fn new(format: Format, samples: u32, options: &Options) -> Result<Self> {
        let b = &Builder::new();
        let samples = samples as usize;
        let planes = b.emit(Op::Argument, &[]);
        b.repeat(0, TILE_QUADS as u32 * 16, 32, |at: Value| {
            let address = |word: usize, sample: usize| {
                b.row(planes, b.iadd(at, ((word * samples + sample) * PLANE_QUADS * 16) as u32), Memory::Exclusive)
            };
            let load = |sample| (0..format.words()).map(|word| b.load(address(word, sample), 4)[0]).collect();
            for (word, x) in resolve(b, format, &(0..samples).map(load).collect::<Vec<_>>()).into_iter().enumerate() {
                b.store(address(word, 0), 4, TRUE, &[x]);
            }
        });
        let routine = Routine::new(&b.function(), &format!("tile resolve of {format:?}"), options)?;
        Ok(Self { routine, planes: format.words() * samples })
    }

    /// `planes` starts with the attachment's.
    pub fn run(&self, planes: &mut [[u32; 4]], scratch: &mut Scratch, stop: &AtomicBool) {
        let planes = &mut planes[..self.planes * PLANE_QUADS];
        // SAFETY: the routine touches only the planes of its format and samples, which were just measured off.
        unsafe { self.routine.call_plain(planes.as_mut_ptr().cast(), scratch, stop) }
    }
}
