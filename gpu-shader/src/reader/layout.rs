//! Where the parts of a value lie in memory. Offsets saturate, so that an absurd one is merely out of bounds.

use super::types::{Kind, Member, Sequence, Shape, TypeId, Types};
use gpu_core::Result;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// Words follow one another at this distance.
    Packed { word_stride: u32 },
    /// As the decorations say. `matrix` has the strides between columns and between rows.
    Explicit { matrix: Option<[u32; 2]>, component_stride: u32 },
}

impl Layout {
    /// The layout of a buffer block.
    pub const BLOCK: Self = Self::Explicit { matrix: None, component_stride: 4 };

    fn of_member(member: &Member) -> Self {
        let strides = |stride| if member.decorations.row_major { [4, stride] } else { [stride, 4] };
        Self::Explicit { matrix: member.decorations.matrix_stride.map(strides), component_stride: 4 }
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
        Ok(match (self, sequence.shape, sequence.array_stride) {
            (Self::Packed { word_stride }, ..) => (types[sequence.element].words.saturating_mul(word_stride), self),
            (Self::Explicit { component_stride, .. }, Shape::Vector, _) => (component_stride, self),
            (Self::Explicit { matrix: Some([column_stride, row_stride]), .. }, Shape::Matrix, _) => {
                (column_stride, Self::Explicit { matrix: None, component_stride: row_stride })
            }
            (_, Shape::Matrix, _) => invalid!("a matrix in a block has no MatrixStride"),
            (_, _, Some(stride @ 1..)) => (stride, self),
            _ => invalid!("an array in a block has no ArrayStride"),
        })
    }
}

impl Types {
    /// Appends the offset of each word of a value that starts at `start`.
    pub fn word_offsets(&self, ty: TypeId, layout: Layout, start: u32, out: &mut SmallVec<[u32; 16]>) -> Result<()> {
        match &self[ty].kind {
            Kind::Sequence(sequence) => {
                let (stride, layout) = layout.elements(self, *sequence)?;
                for index in 0..sequence.count {
                    self.word_offsets(
                        sequence.element,
                        layout,
                        start.saturating_add(stride.saturating_mul(index)),
                        out,
                    )?;
                }
            }
            Kind::Struct(structure) => {
                for member in &structure.members {
                    let (offset, layout) = layout.member(member)?;
                    self.word_offsets(member.ty, layout, start.saturating_add(offset), out)?;
                }
            }
            Kind::Bool if matches!(layout, Layout::Explicit { .. }) => invalid!("a block holds a boolean"),
            _ => out.push(start),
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
                _ => return last.saturating_add(4 * self[ty].words),
            }
        }
    }
}
