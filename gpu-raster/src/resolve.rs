//! Makes one sample of those of a tile, and makes room for several where an attachment has one.

use crate::tile_buffer::TileBuffer;
use gpu_core::image::{ImageDesc, ImageLayout, Surface};
use gpu_core::memory::Allocation;
use gpu_core::{Result, vk};
use gpu_shader::Scratch;
use gpu_shader::context::Context;
use gpu_shader::routine::transfer::TileResolveRoutine;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// How the samples of a tile become one, in the planes of the first.
pub enum Resolve {
    First,
    Mean(Arc<TileResolveRoutine>),
    /// For depth and stencil.
    Least,
    Greatest,
}

/// A number that is in the order of the depth or the stencil with these bits. Only a float has the sign set.
#[inline(always)]
fn rank(bits: &i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

impl Resolve {
    pub fn new(context: &Context, mode: vk::ResolveModeFlags, surface: &Surface) -> Result<Self> {
        let compile = |&(format, samples): &_| TileResolveRoutine::new(format, samples, &context.options).map(Arc::new);
        Ok(match mode {
            vk::ResolveModeFlags::SAMPLE_ZERO => Self::First,
            vk::ResolveModeFlags::MIN => Self::Least,
            vk::ResolveModeFlags::MAX => Self::Greatest,
            _ => Self::Mean(context.routines.tile_resolves.get((surface.format(), surface.samples()), compile)?),
        })
    }

    /// Resolves the attachment whose planes start at `first`.
    pub fn run(&self, buffer: &mut TileBuffer, first: usize, samples: usize, scratch: &mut Scratch, stop: &AtomicBool) {
        match self {
            Self::First => {}
            Self::Mean(routine) => routine.run(buffer.quads_from(first), scratch, stop),
            Self::Least => buffer.reduce(first, samples, |x, y| std::cmp::min_by_key(x, y, rank)),
            Self::Greatest => buffer.reduce(first, samples, |x, y| std::cmp::max_by_key(x, y, rank)),
        }
    }
}

/// Holds the samples of an attachment that has only one, between the rounds of a pass. A pass of one round never
/// touches its pages. Without it, the image would depend on where rounds end.
pub struct StandIn {
    pub surface: Surface,
    pub original: Surface,
    _memory: Allocation,
}

impl StandIn {
    pub fn new(original: Surface, samples: u32) -> Result<Self> {
        let format = original.format();
        let [width, height, layers] = original.extent();
        let desc = ImageDesc { format, extent: [width, height, 1], levels: 1, layers, samples, linear: false };
        let layout = ImageLayout::new(desc)?;
        let memory = Allocation::sparse(layout.size())?;
        Ok(Self { surface: layout.surface(memory.span(), format.aspects(), 0, 0, layers)?, original, _memory: memory })
    }
}
