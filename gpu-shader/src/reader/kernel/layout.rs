//! Lays types out as OpenCL C does, and records that as the strides and offsets that a shader would declare.

use crate::reader::layout::Layout;
use crate::reader::pieces::Pieces;
use crate::reader::state::Reader;
use crate::reader::types::{Kind, Shape, TypeId};
use gpu_core::Result;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// With padding, saturating.
    pub bytes: u32,
    pub alignment: u32,
    /// Whether it holds a pointer that is one word in memory, but two in a value.
    has_narrow_pointer: bool,
}

#[derive(Default)]
pub(super) struct Layouts(FxHashMap<TypeId, Extent>);

/// Where the words of a value lie.
pub(super) struct Placement {
    /// In the order of memory.
    pub pieces: Pieces,
    pub words: usize,
    /// The first word of each 32-bit pointer. The second has no piece.
    pub pointers: Vec<usize>,
}

impl Placement {
    /// The byte after its last.
    pub fn end(&self) -> u32 {
        self.pieces.last().map_or(0, |piece| piece.end())
    }
}

fn round_up(bytes: u32, alignment: u32) -> u32 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

impl Layouts {
    pub fn of(&self, ty: TypeId) -> Extent {
        self.0[&ty]
    }

    /// Lays out a type that has just been declared.
    pub fn add(&mut self, r: &mut Reader, ty: TypeId, is_wide: bool) {
        let scalar = |bytes| Extent { bytes, alignment: bytes, has_narrow_pointer: false };
        let module = r.module;
        let bytes = r.types[ty].bytes;
        let extent = match r.types.kind_mut(ty) {
            Kind::Address(_) if !is_wide => Extent { has_narrow_pointer: true, ..scalar(4) },
            Kind::Sequence(vector) if vector.shape == Shape::Vector => scalar(bytes.next_power_of_two()),
            Kind::Sequence(array) => {
                let element = self.of(array.element);
                array.array_stride = Some(element.bytes.max(1));
                Extent { bytes: element.bytes.saturating_mul(array.count), ..element }
            }
            Kind::Struct(structure) => {
                let is_packed = module.decorations.of(structure.id).packed;
                let mut whole = Extent { bytes: 0, ..scalar(1) };
                for member in &mut structure.members {
                    let part = self.of(member.ty);
                    let alignment = if is_packed { 1 } else { part.alignment };
                    let offset = round_up(whole.bytes, alignment);
                    member.decorations.offset = Some(offset);
                    whole.bytes = offset.saturating_add(part.bytes);
                    whole.alignment = whole.alignment.max(alignment);
                    whole.has_narrow_pointer |= part.has_narrow_pointer;
                }
                Extent { bytes: round_up(whole.bytes, whole.alignment), ..whole }
            }
            _ => scalar(bytes.max(1)),
        };
        self.0.insert(ty, extent);
    }

    pub fn place(&self, r: &mut Reader, ty: TypeId) -> Result<Placement> {
        let words = r.types.value_words(ty)?;
        let mut pointers = Vec::new();
        r.charge(r.types[ty].nodes as usize)?;
        self.find_pointers(r, ty, 0, &mut pointers);
        let mut pieces = r.types.pieces(ty, Layout::BLOCK)?;
        pieces.retain(|piece| pointers.binary_search(&(piece.position as usize).wrapping_sub(1)).is_err());
        pieces.sort_by_key(|piece| piece.offset);
        Ok(Placement { pieces, words, pointers })
    }

    fn find_pointers(&self, r: &Reader, ty: TypeId, first_word: usize, pointers: &mut Vec<usize>) {
        if !self.of(ty).has_narrow_pointer {
            return;
        }
        if let Kind::Address(_) = r.types[ty].kind {
            return pointers.push(first_word);
        }
        for (part, word) in (0..).map_while(|index| r.types.part(ty, index).ok()) {
            self.find_pointers(r, part, first_word + word as usize, pointers);
        }
    }
}
