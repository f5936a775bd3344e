//! Reads the sizes and the levels of a `Texture` from generated code.

use super::texel::{self, Color};
use crate::ir::{Builder, Memory, Op, TRUE, Value};
use gpu_core::descriptor::{Residency, Swizzle, Texture, TextureLevel, ViewClass};
use gpu_core::format::Format;
use gpu_core::limits::MAX_LEVELS;
use std::mem::offset_of;

const LEVEL_BYTES: u32 = size_of::<TextureLevel>() as u32;

/// A texture of a known class, or the blank one.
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
    /// Whether each lane has a texture of its own.
    pub is_scattered: bool,
}

/// One mip level in each lane.
#[derive(Clone, Copy)]
pub struct Level {
    /// Its number, which for the level after the last is one too high.
    pub number: Value,
    /// Width, height and depth.
    pub extent: [Value; 3],
    /// The low and the high word of the bytes before it.
    pub offset: [Value; 2],
    /// Bytes from one row to the next.
    pub row_pitch: Value,
    /// Rows from one slice to the next.
    pub slice_rows: Value,
    /// Where it lies in the table of levels.
    place: Value,
}

impl<'a> View<'a> {
    /// The view at `texture`, unless its class is that of no view.
    pub fn new(b: &'a Builder, texture: Value, class: ViewClass) -> Option<Self> {
        let is_scattered = b.inst(texture).op == Op::Pointer;
        Some(Self { b, texture, class, format: class.format()?, is_scattered })
    }

    /// The word `offset` bytes past `base`, which is the texture or something that it points at.
    pub fn field(&self, base: Value, offset: usize) -> Value {
        if !self.is_scattered {
            return self.b.field(base, offset);
        }
        // One gather then serves for the fields beside it as well.
        self.b.load(self.b.trusted(base, offset as u32 & !15, Memory::Constant), 16)[offset % 16 / 4]
    }

    /// The words of a pointer in the texture.
    pub fn pointer_words(&self, offset: usize) -> [Value; 2] {
        [0, 4].map(|half| self.field(self.texture, offset + half))
    }

    /// A pointer in the texture.
    pub fn pointer(&self, offset: usize) -> Value {
        let b = self.b;
        if self.is_scattered { b.pointer(&self.pointer_words(offset)) } else { b.pointer_field(self.texture, offset) }
    }

    /// The size of the first level along an axis.
    pub fn extent(&self, axis: usize) -> Value {
        self.field(self.texture, offset_of!(Texture, extent) + 4 * axis)
    }

    /// The number of layers.
    pub fn layers(&self) -> Value {
        self.field(self.texture, offset_of!(Texture, layers))
    }

    /// The number of levels.
    pub fn levels(&self) -> Value {
        if self.class.is_mipmapped() { self.field(self.texture, offset_of!(Texture, levels)) } else { self.b.word(1) }
    }

    /// The number of samples.
    pub fn samples(&self) -> Value {
        self.field(self.texture, offset_of!(Texture, samples))
    }

    /// How many slices of its first bricks come before its own.
    pub fn skipped_slices(&self) -> Value {
        self.field(self.texture, offset_of!(Texture, skipped_slices))
    }

    /// The map of a partly resident view, and the shifts that turn its coordinates into those of the map.
    pub fn brick_map(&self) -> (Self, [Value; 3]) {
        const { assert!(offset_of!(Residency, map) == 0) };
        let residency = self.pointer(Texture::RESIDENCY_OFFSET);
        let map = Self::new(self.b, residency, ViewClass::of_brick_map()).expect("the class has a format");
        (map, [0, 4, 8].map(|axis| self.field(residency, offset_of!(Residency, shifts) + axis)))
    }

    /// The lowest level that sampling reads, with a fraction.
    pub fn min_lod(&self) -> Value {
        if self.class.has_min_lod() { self.field(self.texture, offset_of!(Texture, min_lod)) } else { self.b.word(0) }
    }

    /// Whether the whole number `level` is not below that.
    pub fn may_read(&self, level: Value) -> Value {
        let b = self.b;
        if self.class.has_min_lod() { b.not(b.slt(level, b.trunc_to_int(self.min_lod()))) } else { b.word(TRUE) }
    }

    /// Level `number`, or the last if there is no such level. One that `is_of_quad` is the same in the lanes of a quad.
    pub fn level(&self, number: Value, is_of_quad: bool) -> Level {
        let b = self.b;
        let number = if self.class.is_mipmapped() { b.umin(number, MAX_LEVELS as u32 - 1) } else { b.word(0) };
        let place = b.imul(number, LEVEL_BYTES);
        self.level_at(number, if is_of_quad { b.quad_lane(place, 0) } else { place })
    }

    /// The level after one that [`Self::level`] gave, or the last.
    pub fn next_level(&self, level: &Level) -> Level {
        self.level_at(self.b.iadd(level.number, 1), self.b.iadd(level.place, LEVEL_BYTES))
    }

    fn level_at(&self, number: Value, place: Value) -> Level {
        let b = self.b;
        let word = |offset: usize| {
            let half = b.iadd(place, (offset_of!(Texture, level_table) + offset / 16 * 16) as u32);
            b.load(b.trusted(self.texture, half, Memory::Constant), 16)[offset % 16 / 4]
        };
        let size = offset_of!(TextureLevel, size);
        let offset = [offset_of!(TextureLevel, offset), offset_of!(TextureLevel, offset_high)];
        Level {
            number,
            extent: [size, size + 4, offset_of!(TextureLevel, depth)].map(word),
            offset: if b.constant(place) == Some(0) { [place; 2] } else { offset.map(word) },
            row_pitch: word(offset_of!(TextureLevel, row_pitch)),
            slice_rows: word(offset_of!(TextureLevel, slice_rows)),
            place,
        }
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
