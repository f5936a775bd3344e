//! Where the parts of a value lie in memory. Offsets saturate, so that an absurd one is merely out of bounds.

use super::pieces::{Form, Piece, Pieces};
use super::types::{Kind, Member, Sequence, Shape, TypeId, Types};
use gpu_core::Result;

#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// Words follow one another at this distance, whatever the width of their numbers.
    Packed { word_stride: u32 },
    /// As the decorations say. The components of a vector are adjacent unless they have a stride.
    Explicit { matrix_stride: Option<u32>, row_major: bool, component_stride: Option<u32> },
}

impl Layout {
    /// The layout of a buffer block.
    pub const BLOCK: Self = Self::vectors(None);
    /// The layout of workgroup memory outside blocks.
    pub const WORDS: Self = Self::Packed { word_stride: 4 };

    const fn vectors(component_stride: Option<u32>) -> Self {
        Self::Explicit { matrix_stride: None, row_major: false, component_stride }
    }

    fn of_member(Member { decorations, .. }: &Member) -> Self {
        Self::Explicit {
            matrix_stride: decorations.matrix_stride,
            row_major: decorations.row_major,
            component_stride: None,
        }
    }

    /// The offset and the layout of a member of a struct with this layout.
    pub fn member(self, member: &Member) -> Result<(u32, Self)> {
        match (self, member.decorations.offset) {
            (Self::Packed { word_stride }, _) => Ok((member.first_word.saturating_mul(word_stride), self)),
            (_, Some(offset)) => Ok((offset, Self::of_member(member))),
            _ => invalid!("a member of a block has no Offset"),
        }
    }

    /// The stride and the layout of the elements of a sequence with this layout.
    pub fn elements(self, types: &Types, sequence: Sequence) -> Result<(u32, Self)> {
        let adjacent = types[sequence.element].numeric.map_or(0, |numeric| numeric.bits / 8);
        Ok(match (self, sequence.shape, sequence.array_stride) {
            (Self::Packed { word_stride }, ..) => (types[sequence.element].words.saturating_mul(word_stride), self),
            (Self::Explicit { component_stride, .. }, Shape::Vector, _) => (component_stride.unwrap_or(adjacent), self),
            (Self::Explicit { matrix_stride: Some(stride), row_major, .. }, Shape::Matrix, _) => {
                if row_major {
                    (adjacent, Self::vectors(Some(stride)))
                } else {
                    (stride, Self::BLOCK)
                }
            }
            (_, Shape::Matrix, _) => invalid!("a matrix in a block has no MatrixStride"),
            (_, _, Some(stride @ 1..)) => (stride, self),
            _ => invalid!("an array in a block has no ArrayStride"),
        })
    }
}

impl Types {
    /// Where each word of a value lies, in the order of the value.
    pub fn pieces(&self, ty: TypeId, layout: Layout) -> Result<Pieces> {
        let mut pieces = Pieces::new();
        self.add_pieces(ty, layout, 0, &mut pieces)?;
        Ok(pieces)
    }

    fn add_pieces(&self, ty: TypeId, layout: Layout, start: u32, out: &mut Pieces) -> Result<()> {
        let (form, stride) = match (&self[ty].kind, layout, self[ty].numeric) {
            (Kind::Sequence(sequence), ..) => {
                let (stride, layout) = layout.elements(self, *sequence)?;
                let mut starts = (0..sequence.count).map(|index| start.saturating_add(stride.saturating_mul(index)));
                return starts.try_for_each(|start| self.add_pieces(sequence.element, layout, start, out));
            }
            (Kind::Struct(structure), ..) => {
                return structure.members.iter().try_for_each(|member| {
                    let (offset, layout) = layout.member(member)?;
                    self.add_pieces(member.ty, layout, start.saturating_add(offset), out)
                });
            }
            (_, Layout::Packed { word_stride }, _) => (Form::Word, word_stride),
            (Kind::Bool, ..) => (Form::Bool, 4),
            (.., Some(numeric)) => (if numeric.bits < 32 { Form::Narrow(numeric) } else { Form::Word }, 4),
            _ => invalid!("a block holds a pointer that is no device address"),
        };
        for word in 0..self[ty].words {
            out.push(Piece { offset: start.saturating_add(word * stride), position: out.len() as u32, form });
        }
        Ok(())
    }

    /// Where a member ends in the explicit layout; zero if it has none.
    pub fn explicit_end(&self, member: &Member) -> u32 {
        let Ok((mut last, mut layout)) = Layout::BLOCK.member(member) else { return 0 };
        let mut ty = member.ty;
        loop {
            match &self[ty].kind {
                Kind::Sequence(Sequence { count: 0, .. }) => return last,
                Kind::Sequence(sequence) => {
                    let Ok((stride, inner)) = layout.elements(self, *sequence) else { return 0 };
                    last = last.saturating_add(stride.saturating_mul(sequence.count - 1));
                    (ty, layout) = (sequence.element, inner);
                }
                Kind::Struct(structure) => return last.saturating_add(structure.explicit_bytes),
                _ => return last.saturating_add(self[ty].bytes),
            }
        }
    }
}
