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

/// A ray, and what it is traced through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// Where it starts.
    pub origin: [f32; 3],
    /// Hits lie beyond this many directions from the origin.
    pub t_min: f32,
    /// Where it goes.
    pub direction: [f32; 3],
    /// Hits lie before this many directions from the origin.
    pub t_max: f32,
    /// The low and the high word of the address of a top-level structure. With any other address the ray misses.
    pub structure: [u32; 2],
    /// Some of [`flags`].
    pub flags: u32,
    /// Only instances whose mask shares one of the low eight bits are entered.
    pub mask: u32,
}

/// A primitive that a ray has met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// [`Self::NONE`], [`Self::TRIANGLE`] or [`Self::BOX`].
    pub kind: u32,
    /// The distance. Without a hit it is the end of the ray.
    pub t: f32,
    /// The weights of a triangle's second and third vertex.
    pub barycentrics: [f32; 2],
    /// 1 if a triangle faces the ray, and else 0.
    pub is_front: u32,
    /// 1 if the primitive is opaque once all flags are applied, and else 0.
    pub is_opaque: u32,
    /// The index of the primitive in its geometry.
    pub primitive: u32,
    /// The index of the geometry in its structure.
    pub geometry: u32,
    /// The index of the instance in the input of the build.
    pub instance: u32,
    /// The 24 bits that the application gave the instance.
    pub custom_index: u32,
    /// The first of the instance's records in the binding table.
    pub record_offset: u32,
    /// Where [`crate::Scenes::instance`] finds the instance.
    pub place: u32,
}

impl Hit {
    /// No hit. The kinds are numbered like SPIR-V's committed intersections.
    pub const NONE: u32 = 0;
    /// A triangle.
    pub const TRIANGLE: u32 = 1;
    /// A box.
    pub const BOX: u32 = 2;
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

impl Instance {
    /// The origin and the direction of `ray` in the space of the instance, with the bits that the walk uses.
    #[inline]
    pub fn object_ray(&self, ray: &Ray) -> [[f32; 3]; 2] {
        let along = |row: [f32; 4], [x, y, z]: [f32; 3]| row[0] * x + row[1] * y + row[2] * z;
        let rows = self.world_to_object;
        [rows.map(|row| along(row, ray.origin) + row[3]), rows.map(|row| along(row, ray.direction))]
    }
}
