//! Reads a `Texture` from generated code, and finds its texels.
//!
//! Loads and stores here are unchecked. They are safe because every coordinate is first clamped to, or masked by,
//! the sizes of the same `Texture`, and because the code runs only for the view class that it was made for.

use super::texel::{self, Color, Words};
use crate::ir::{Address, Builder, Memory, TRUE, Value};
use gpu_core::descriptor::{Swizzle, Texture, ViewClass};
use gpu_core::format::Format;
use std::array::from_fn;
use std::mem::offset_of;

/// A texture of a known class.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The builder.
    pub b: &'a Builder,
    /// A pointer to the `Texture`.
    pub texture: Value,
    /// Its class.
    pub class: ViewClass,
    /// The format in its class.
    pub format: Format,
}

/// One mip level in each lane.
#[derive(Clone, Copy)]
pub struct Level {
    /// Width, height and depth.
    pub extent: [Value; 3],
    offset: Value,
    /// Bytes from one row to the next.
    pub row_pitch: Value,
    slice_pitch: Value,
}

impl View<'_> {
    /// The size of the first level along an axis.
    pub fn extent(&self, axis: usize) -> Value {
        self.b.field(self.texture, offset_of!(Texture, extent) + 4 * axis)
    }

    /// The number of layers.
    pub fn layers(&self) -> Value {
        self.b.field(self.texture, offset_of!(Texture, layers))
    }

    /// The number of levels.
    pub fn levels(&self) -> Value {
        if self.class.is_mipmapped() { self.b.field(self.texture, offset_of!(Texture, levels)) } else { self.b.word(1) }
    }

    /// The number of samples.
    pub fn samples(&self) -> Value {
        self.b.field(self.texture, offset_of!(Texture, samples))
    }

    /// The lowest level that sampling reads, with a fraction.
    pub fn min_lod(&self) -> Value {
        if self.class.has_min_lod() { self.b.field(self.texture, offset_of!(Texture, min_lod)) } else { self.b.word(0) }
    }

    /// Whether the whole number `level` is not below that.
    pub fn may_read(&self, level: Value) -> Value {
        let b = self.b;
        if self.class.has_min_lod() { b.not(b.slt(level, b.trunc_to_int(self.min_lod()))) } else { b.word(TRUE) }
    }

    /// Level `level`, or the last if there is no such level.
    pub fn level(&self, level: Value) -> Level {
        let b = self.b;
        let level = b.umin(level, b.isub(self.levels(), 1));
        let entry = |table: usize| {
            if b.constant(level) == Some(0) {
                return b.field(self.texture, table);
            }
            let [low, high] =
                [table, table + 32].map(|at| b.load(b.row(self.texture, at as u32, Memory::Constant), 4)[0]);
            b.select(b.shl(level, 28), b.permute(high, level), b.permute(low, level))
        };
        Level {
            extent: from_fn(|axis| b.umax(b.shr(self.extent(axis), b.and(level, 15)), 1)),
            offset: entry(offset_of!(Texture, level_offsets)),
            row_pitch: entry(offset_of!(Texture, row_pitches)),
            slice_pitch: entry(offset_of!(Texture, slice_pitches)),
        }
    }

    /// The byte offset of row `y` of a slice.
    pub fn row_offset(&self, level: &Level, y: Value, slice: Value) -> Value {
        let b = self.b;
        b.iadd(b.imul(y, level.row_pitch), b.iadd(b.imul(slice, level.slice_pitch), level.offset))
    }

    /// The byte offset of texel `x` of a row.
    pub fn texel_offset(&self, row_offset: Value, x: Value) -> Value {
        self.b.iadd(row_offset, self.b.imul(x, self.format.bytes()))
    }

    /// The address at a byte offset that is known to lie on a texel.
    pub fn address(&self, offset: Value, memory: Memory) -> Address {
        self.b.trusted(self.b.span_field(self.texture, offset_of!(Texture, memory)).0, offset, memory)
    }

    /// The texel at a byte offset, in an image that does not change.
    pub fn load(&self, offset: Value) -> Words {
        self.b.load(self.address(offset, Memory::Guarded), self.format.bytes())
    }

    /// The view's components of a texel.
    pub fn swizzle(&self, color: Color) -> Color {
        self.class.swizzle().map(|source| match source {
            Swizzle::Channel(channel) => color[channel],
            Swizzle::Zero => self.b.word(0),
            Swizzle::One => texel::one(self.b, self.format),
        })
    }
}
