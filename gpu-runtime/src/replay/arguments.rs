//! Reads the numbers of a draw.

use crate::arguments::{DrawArgs, DrawKind};
use gpu_raster::MeshGroups;

/// What a draw starts from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Vertices,
    Indices,
    Groups(MeshGroups),
}

impl DrawKind {
    pub(super) fn read(self, bytes: &[u8], index: u32) -> (Source, DrawArgs) {
        match self {
            Self::Vertices => {
                let [count, instances, first, first_instance] = read_words(bytes);
                (Source::Vertices, DrawArgs { first, count, vertex_offset: 0, first_instance, instances, index })
            }
            Self::Indices => {
                let [count, instances, first, offset, first_instance] = read_words(bytes);
                (
                    Source::Indices,
                    DrawArgs { first, count, vertex_offset: offset as i32, first_instance, instances, index },
                )
            }
            Self::Groups => mesh_draw(MeshGroups { count: read_words(bytes), first: 0 }, index),
            Self::GroupRange => {
                let [count, first] = read_words(bytes);
                mesh_draw(MeshGroups { count: [count, 1, 1], first }, index)
            }
        }
    }
}

pub(super) fn mesh_draw(groups: MeshGroups, index: u32) -> (Source, DrawArgs) {
    let count = u32::from(!groups.count.contains(&0));
    (Source::Groups(groups), DrawArgs { count, instances: 1, index, ..DrawArgs::default() })
}

pub(super) fn read_words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|i| u32::from_ne_bytes(bytes.as_chunks().0[i]))
}
