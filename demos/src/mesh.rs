//! Meshes made from formulas.

use glam::{Vec2, Vec3};
use gpu_api::{Buffer, Device, Geometry, RenderPass, Result, VertexLayout, vk};
use libm::{cosf, sincosf, sinf};
use std::f32::consts::{PI, TAU};

/// Positions and normals, with indices.
pub struct Mesh {
    pub vertices: Buffer,
    pub indices: Buffer,
    index_count: u32,
}

impl Mesh {
    /// The position is at location 0, and the normal at 1.
    pub fn layout() -> VertexLayout {
        let vector = vk::Format::R32G32B32_SFLOAT;
        VertexLayout::per_vertex(size_of::<[Vec3; 2]>()).attribute(0, vector, 0).attribute(1, vector, size_of::<Vec3>())
    }

    /// A grid of quads. `surface` gives the position and the normal at a point of the unit square.
    fn grid(device: &Device, [columns, rows]: [u32; 2], surface: impl Fn(Vec2) -> [Vec3; 2]) -> Result<Self> {
        let point =
            |i: u32| Vec2::new((i % (columns + 1)) as f32 / columns as f32, (i / (columns + 1)) as f32 / rows as f32);
        let vertices: Vec<_> = (0..(columns + 1) * (rows + 1)).map(|i| surface(point(i))).collect();
        let quad = |i: u32| [0, columns + 1, 1, 1, columns + 1, columns + 2].map(|corner| i + i / columns + corner);
        let indices: Vec<_> = (0..columns * rows).flat_map(quad).collect();
        let index_count = indices.len() as u32;
        Ok(Self {
            vertices: device.create_buffer_from(&vertices)?,
            indices: device.create_buffer_from(&indices)?,
            index_count,
        })
    }

    /// A ball of radius 1.
    pub fn sphere(device: &Device, rows: u32) -> Result<Self> {
        Self::grid(device, [2 * rows, rows], |at| {
            let ((ring, height), (x, z)) = (sincosf(at.y * PI), sincosf(at.x * TAU));
            [Vec3::new(x * ring, height, z * ring); 2]
        })
    }

    /// A tube along a trefoil knot of about radius 1.
    pub fn knot(device: &Device, thickness: f32, [around, along]: [u32; 2]) -> Result<Self> {
        let curve = |t: f32| (Vec2::from_angle(2.0 * t) * (2.0 + cosf(3.0 * t))).extend(sinf(3.0 * t) * 1.2) / 3.0;
        Self::grid(device, [around, along], |at| {
            let t = (at.y * TAU) % TAU;
            let tangent = (curve(t + 0.01) - curve(t - 0.01)).normalize();
            let side = tangent.cross(Vec3::Z).normalize();
            let turn = Vec2::from_angle((at.x * TAU) % TAU);
            let normal = side * turn.x + side.cross(tangent) * turn.y;
            [curve(t) + normal * thickness, normal]
        })
    }

    /// A level square from -1 to 1, facing up.
    pub fn floor(device: &Device) -> Result<Self> {
        Self::grid(device, [1, 1], |at| [Vec3::new(at.x * 2.0 - 1.0, 0.0, at.y * 2.0 - 1.0), Vec3::Y])
    }

    /// Its triangles, for rays.
    pub fn geometry(&self) -> Geometry {
        Geometry::triangles(&self.vertices, vk::Format::R32G32B32_SFLOAT, size_of::<[Vec3; 2]>() as u32)
            .indices(&self.indices, vk::IndexType::UINT32)
    }

    pub fn draw(&self, pass: &mut RenderPass, instances: u32) -> Result<()> {
        pass.bind_vertex_buffer(0, &self.vertices)?;
        pass.bind_index_buffer(&self.indices, vk::IndexType::UINT32)?;
        pass.draw_indexed(0..self.index_count, 0, 0..instances)
    }
}
