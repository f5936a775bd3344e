//! Where a hit lies. Few shaders ask, so it is looked up only for those that do.

use crate::ir::{Builder, Value};
use bytemuck::{Pod, Zeroable};
use gpu_ray::{HitLanes, Instance, LANES, RayLanes, Scenes, each};
use std::mem::offset_of;

/// The instance and the triangle of one hit.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Placement {
    /// The two matrices.
    pub instance: Instance,
    /// The triangle, in the space of the instance.
    pub vertices: [[f32; 3]; 3],
    /// Words are loaded in fours.
    padding: [u32; 3],
}

impl Placement {
    /// Looks up the instances of `lanes`.
    #[inline]
    pub fn find_instances(all: &mut [Self; LANES], scenes: Scenes, rays: &RayLanes, hits: &HitLanes, lanes: u32) {
        each(lanes).for_each(|lane| all[lane].instance = scenes.instance(rays, hits, lane));
    }

    /// Looks up the triangles of `lanes`.
    pub fn find_vertices(all: &mut [Self; LANES], scenes: Scenes, rays: &RayLanes, hits: &HitLanes, lanes: u32) {
        each(lanes).for_each(|lane| all[lane].vertices = scenes.vertices(rays, hits, lane).unwrap_or_default());
    }

    /// Where a word of a matrix of four columns lies in a [`gpu_ray::Matrix`], which is by rows.
    pub(crate) fn matrix_offset(word: usize) -> usize {
        4 * (word % 3 * 4 + word / 3)
    }

    /// One coordinate of a direction in the space of the instance, or of a point, with the bits that the walk uses.
    /// `word_at` reads the placement.
    pub(crate) fn in_object_space(
        b: &Builder,
        word_at: impl Fn(usize) -> Value,
        (vector, is_point): ([Value; 3], bool),
        axis: usize,
    ) -> Value {
        let entry = |column: usize| word_at(offset_of!(Self, instance.world_to_object) + 16 * axis + 4 * column);
        let [x, y, z] = [0, 1, 2].map(|column| b.fmul(vector[column], entry(column)));
        let turned = b.fadd(b.fadd(x, y), z);
        if is_point { b.fadd(turned, entry(3)) } else { turned }
    }
}
