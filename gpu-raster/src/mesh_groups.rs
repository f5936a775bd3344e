//! The size of a draw that has a mesh shader.

use gpu_core::limits::{MAX_MESH_WORKGROUPS, MAX_WORKGROUP_COUNT};

/// The workgroups of a draw with a mesh shader: those of its task shader, if it has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MeshGroups {
    /// How many there are along each axis.
    pub count: [u32; 3],
    /// The x of the first one.
    pub first: u32,
}

impl MeshGroups {
    /// How many there are in all, unless that or one of the counts is past its limit.
    pub fn total(&self) -> Option<u32> {
        if self.count.contains(&0) {
            return Some(0);
        }
        let total = self
            .count
            .iter()
            .try_fold(1u32, |total, &count| total.checked_mul(count).filter(|_| count <= MAX_WORKGROUP_COUNT));
        total.filter(|&total| total <= MAX_MESH_WORKGROUPS)
    }
}
