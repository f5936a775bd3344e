//! Grids of quads, as indexed primitives or as meshlets.

use crate::scene::{Mesh, Primitive, Shape};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4, vec3};
use std::f32::consts::TAU;

/// Position, normal, texture coordinate.
pub type Vertex = [f32; 8];

/// The quads along a side of a meshlet, which gives the usual 64 vertices.
const MESHLET_SIDE: u32 = 7;

/// The `Meshlet` of `meshlet.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Meshlet {
    /// The centre and the radius of a ball around it.
    ball: Vec4,
    /// The axis of a cone around its normals, and the sine of the cone's half angle.
    cone: Vec4,
    vertex_count: u32,
    triangle_count: u32,
    vertices: [u32; 64],
    /// For each triangle, three places in `vertices`, a byte each.
    triangles: [[u32; 14]; 7],
}

fn cells([columns, rows]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> + Clone {
    (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y]))
}

fn corners(grid: [u32; 2]) -> impl Iterator<Item = [u32; 2]> + Clone {
    cells(grid.map(|side| side + 1))
}

fn rope(u: f32, v: f32) -> Vec3 {
    let wave = |along: f32, around: f32| ((u * along + v * around) * TAU).sin();
    let ring = vec3((u * TAU).cos(), 0.0, (u * TAU).sin());
    let thickness = (0.2 + 0.07 * wave(3.0, 0.0)) * (1.0 + 0.25 * wave(9.0, 3.0) + 0.04 * wave(-60.0, 17.0));
    ring * 0.7 + Vec3::Y * 0.12 * wave(2.0, 0.0) + (ring * (v * TAU).cos() + Vec3::Y * (v * TAU).sin()) * thickness
}

fn vertex(mesh: &Mesh, [x, y]: [u32; 2]) -> Vertex {
    let (u, v) = (x as f32 / mesh.grid[0] as f32, y as f32 / mesh.grid[1] as f32);
    let (p, n) = match mesh.shape {
        Shape::Plane => (vec3(u * 2.0 - 1.0, 0.0, v * 2.0 - 1.0), Vec3::Y),
        Shape::Torus => {
            let ring = vec3((u * TAU).cos(), 0.0, (u * TAU).sin());
            let normal = ring * (v * TAU).cos() + Vec3::Y * (v * TAU).sin();
            (ring * 0.7 + normal * 0.3, normal)
        }
        Shape::Rope => {
            let step = 1e-3;
            let (along, around) = (rope(u + step, v) - rope(u - step, v), rope(u, v + step) - rope(u, v - step));
            (rope(u, v), around.cross(along).normalize())
        }
    };
    [p.x, p.y, p.z, n.x, n.y, n.z, u, v]
}

/// The corners of the grid, row by row.
pub fn vertices(mesh: &Mesh) -> Vec<Vertex> {
    corners(mesh.grid).map(|corner| vertex(mesh, corner)).collect()
}

/// The indices of a grid's primitives.
pub fn indices(grid: [u32; 2], primitive: Primitive) -> Vec<u32> {
    let pitch = grid[0] + 1;
    let steps: &[u32] = match primitive {
        Primitive::Triangles => &[0, pitch, 1, 1, pitch, pitch + 1],
        Primitive::Halves => &[0, pitch, 1],
        Primitive::Quads => &[0, 1, pitch, pitch + 1],
        Primitive::Points => &[0],
    };
    cells(grid).flat_map(|[x, y]| steps.iter().map(move |step| y * pitch + x + step)).collect()
}

/// The triangles of the grid, in square pieces.
pub fn meshlets(mesh: &Mesh) -> Vec<Meshlet> {
    let pieces = cells(mesh.grid.map(|side| side.div_ceil(MESHLET_SIDE)));
    pieces.map(|piece| meshlet(mesh, piece.map(|place| place * MESHLET_SIDE))).collect()
}

fn meshlet(mesh: &Mesh, [left, top]: [u32; 2]) -> Meshlet {
    let grid = [mesh.grid[0] - left, mesh.grid[1] - top].map(|rest| rest.min(MESHLET_SIDE));
    let corners = corners(grid).map(|[x, y]| [left + x, top + y]);
    let vectors = |first: usize| corners.clone().map(move |corner| Vec3::from_slice(&vertex(mesh, corner)[first..]));
    let (positions, normals, count) = (vectors(0), vectors(3), corners.clone().count());
    let (centre, axis) = (positions.clone().sum::<Vec3>() / count as f32, normals.clone().sum::<Vec3>().normalize());
    let radius = positions.map(|position| position.distance(centre)).fold(0.0, f32::max);
    let cosine = normals.map(|normal| normal.dot(axis)).fold(1.0, f32::min).max(0.0);

    let mut meshlet = Meshlet {
        ball: centre.extend(radius),
        cone: axis.extend((1.0 - cosine * cosine).sqrt()),
        vertex_count: count as u32,
        triangle_count: 2 * grid[0] * grid[1],
        ..Zeroable::zeroed()
    };
    for (index, [x, y]) in meshlet.vertices.iter_mut().zip(corners) {
        *index = y * (mesh.grid[0] + 1) + x;
    }
    for (packed, [a, b, c]) in
        meshlet.triangles.as_flattened_mut().iter_mut().zip(indices(grid, Primitive::Triangles).as_chunks().0)
    {
        *packed = a | b << 8 | c << 16;
    }
    meshlet
}
