//! The bits of a binned triangle's `id` below those that fragment routines read.

use crate::draws::{MAX_DRAWS, RESERVED_SIDES};
use gpu_core::memory::Span;
use gpu_shader::routine::fragment::Triangle;

/// The bits that hold its fragment side.
pub const DRAW_BITS: u32 = (1 << CHUNK_SHIFT) - 1;
/// Where it holds its chunk's place in the round.
pub const CHUNK_SHIFT: u32 = MAX_DRAWS.ilog2();
/// The bits that hold its fragment side and its chunk.
pub const SOURCE_BITS: u32 = (1 << Triangle::PROVOKING_SHIFT) - 1;

/// The side of an entry that is a clear. Its `primitive` is the clear's place in the draw list.
pub const CLEAR: u32 = (MAX_DRAWS - RESERVED_SIDES) as u32;
/// The side of an entry that says, in its `primitive`, how many large triangles come before the next one.
pub const MARK: u32 = CLEAR + 1;

/// An entry that is no primitive.
#[inline]
pub fn note(id: u32, number: u32) -> Triangle {
    Triangle { corners: [Span::EMPTY.start().cast_const().cast(); 3], id, primitive: number }
}

/// The place in its round of the chunk that a triangle comes from.
#[inline]
pub fn chunk_of(triangle: &Triangle) -> u32 {
    (triangle.id & SOURCE_BITS) >> CHUNK_SHIFT
}
