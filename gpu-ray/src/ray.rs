//! What shaders and walks exchange. Every bit pattern is a harmless value of each type.

use bytemuck::{Pod, Zeroable};

/// The bits of [`Ray::flags`], as SPIR-V numbers them.
pub mod flags {
    /// Every primitive is opaque.
    pub const OPAQUE: u32 = 1;
    /// No primitive is opaque.
    pub const NO_OPAQUE: u32 = 2;
    /// The first committed hit ends the walk.
    pub const TERMINATE_ON_FIRST_HIT: u32 = 4;
    /// No closest-hit shader runs. The walk ignores this.
    pub const SKIP_CLOSEST_HIT: u32 = 8;
    /// Triangles that face away are passed over.
    pub const CULL_BACK_FACING: u32 = 0x10;
    /// Triangles that face the ray are passed over.
    pub const CULL_FRONT_FACING: u32 = 0x20;
    /// Opaque primitives are passed over.
    pub const CULL_OPAQUE: u32 = 0x40;
    /// Primitives that are not opaque are passed over.
    pub const CULL_NO_OPAQUE: u32 = 0x80;
    /// Triangles are passed over.
    pub const SKIP_TRIANGLES: u32 = 0x100;
    /// Boxes are passed over.
    pub const SKIP_BOXES: u32 = 0x200;
}

/// The three rows of an affine transform.
pub type Matrix = [[f32; 4]; 3];

/// What a ray has met, numbered like SPIR-V's committed intersections.
pub mod kinds {
    /// Nothing.
    pub const NONE: u32 = 0;
    /// A triangle.
    pub const TRIANGLE: u32 = 1;
    /// A box.
    pub const BOX: u32 = 2;
}

/// The rays that walk together. A set of them is a number with one bit for each.
pub const LANES: usize = 8;

/// The numbers of the bits that are set in `lanes`.
#[inline(always)]
pub fn each(lanes: u32) -> impl Iterator<Item = usize> {
    let mut rest = lanes;
    std::iter::from_fn(move || {
        let lane = (rest != 0).then(|| rest.trailing_zeros() as usize % LANES)?;
        rest &= rest - 1;
        Some(lane)
    })
}

/// The lanes for which `test` holds.
#[inline(always)]
pub fn lanes_where(test: impl Fn(usize) -> bool) -> u32 {
    (0..LANES).fold(0, |lanes, lane| lanes | u32::from(test(lane)) << lane)
}

/// Copies the words of `lanes` from each row of `from`.
#[inline(always)]
pub fn copy_lanes(to: &mut [[u32; LANES]], from: &[[u32; LANES]], lanes: u32) {
    let mask: [u32; LANES] = std::array::from_fn(|lane| if lanes & 1 << lane != 0 { u32::MAX } else { 0 });
    for (to, from) in to.iter_mut().zip(from) {
        *to = std::array::from_fn(|lane| to[lane] & !mask[lane] | from[lane] & mask[lane]);
    }
}

/// A ray in each lane, and what it is traced through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct RayLanes {
    /// Where it starts.
    pub origin: [[f32; LANES]; 3],
    /// Hits lie beyond this many directions from the origin.
    pub t_min: [f32; LANES],
    /// Where it goes.
    pub direction: [[f32; LANES]; 3],
    /// Hits lie before this many directions from the origin.
    pub t_max: [f32; LANES],
    /// The low and the high word of the address of a top-level structure. With any other address the ray misses.
    pub structure: [[u32; LANES]; 2],
    /// Some of [`flags`].
    pub flags: [u32; LANES],
    /// Only instances whose mask shares one of the low eight bits are entered.
    pub mask: [u32; LANES],
}

/// The primitive that the ray of each lane has met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct HitLanes {
    /// One of [`kinds`]. Where it is none, only the distance has a meaning.
    pub kind: [u32; LANES],
    /// The distance. Without a hit it is the end of the ray.
    pub t: [f32; LANES],
    /// The weights of a triangle's second and third vertex.
    pub barycentrics: [[f32; LANES]; 2],
    /// 1 if a triangle faces the ray, and else 0.
    pub is_front: [u32; LANES],
    /// 1 if the primitive is opaque once all flags are applied, and else 0.
    pub is_opaque: [u32; LANES],
    /// The index of the primitive in its geometry.
    pub primitive: [u32; LANES],
    /// The index of the geometry in its structure.
    pub geometry: [u32; LANES],
    /// The index of the instance in the input of the build.
    pub instance: [u32; LANES],
    /// The 24 bits that the application gave the instance.
    pub custom_index: [u32; LANES],
    /// The first of the instance's records in the binding table.
    pub record_offset: [u32; LANES],
    /// Where [`crate::Scenes::vertices`] finds a triangle.
    pub place: [u32; LANES],
}

impl HitLanes {
    /// The lanes whose hit is of `kind`.
    #[inline(always)]
    pub fn of_kind(&self, kind: u32) -> u32 {
        lanes_where(|lane| self.kind[lane] == kind)
    }

    /// Takes the hits of `lanes` from `other`.
    #[inline]
    pub fn take(&mut self, other: &Self, lanes: u32) {
        let rows = bytemuck::cast_slice_mut(std::slice::from_mut(self));
        copy_lanes(rows, bytemuck::cast_slice(std::slice::from_ref(other)), lanes);
    }
}

/// Where an instance stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// The transform that the application gave.
    pub object_to_world: Matrix,
    /// Its inverse.
    pub world_to_object: Matrix,
}
