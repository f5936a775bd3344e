//! The vertices of a primitive, and how morph targets and skins move them.

use super::accessor::Numbers;
use glam::{DVec3, Mat3A, Mat4, Vec3, Vec3A};
use std::ops::Range;
use std::rc::Rc;

/// What the file lacks is zero, but for the colour.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub tangent: Vec3,
    pub handedness: f32,
    pub coordinates: [f32; 4],
    pub color: [f32; 4],
}

impl Vertex {
    fn numbers(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))
    }
}

/// An accessor, and the numbers of a [`Vertex`] that it is for.
pub struct Attribute {
    pub place: Range<usize>,
    pub values: Rc<Numbers>,
}

impl Attribute {
    /// Calls `change` with each of its numbers in the vertices, and the file's number for it.
    pub fn apply(&self, vertices: &mut [Vertex], origins: &[usize], change: impl Fn(&mut f32, f32)) {
        for (vertex, &origin) in vertices.iter_mut().zip(origins) {
            let pairs = vertex.numbers()[self.place.clone()].iter_mut().zip(self.values.element(origin));
            pairs.for_each(|(number, given)| change(number, *given));
        }
    }
}

/// Four joints of each vertex.
pub struct Influences {
    pub joints: Rc<Numbers>,
    pub weights: Rc<Numbers>,
}

pub struct Shape {
    pub vertices: Vec<Vertex>,
    /// Where each vertex is in the file's accessors.
    pub origins: Vec<usize>,
    /// What each morph target adds.
    pub targets: Vec<Vec<Attribute>>,
    pub influences: Vec<Influences>,
}

impl Shape {
    /// The vertices under these weights of the morph targets, and then these joints, if there are any.
    pub fn posed(&self, weights: &[f32], joints: &[Mat4]) -> Vec<Vertex> {
        let mut vertices = self.vertices.clone();
        for (target, &weight) in self.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            for attribute in target {
                attribute.apply(&mut vertices, &self.origins, |number, change| *number += change * weight);
            }
        }
        if !joints.is_empty() {
            for (vertex, &origin) in vertices.iter_mut().zip(&self.origins) {
                move_by(vertex, self.blend(origin, joints));
            }
        }
        vertices
    }

    fn blend(&self, origin: usize, joints: &[Mat4]) -> Mat4 {
        let mut sum = Mat4::ZERO;
        for set in &self.influences {
            for (&joint, &weight) in set.joints.element(origin).iter().zip(set.weights.element(origin)) {
                sum += joints.get(joint as usize).map_or(Mat4::ZERO, |joint| *joint * weight);
            }
        }
        // The corner is the sum of the weights, which rounding in the file keeps from being 1.
        if sum.w_axis.w > 0.0 { sum * sum.w_axis.w.recip() } else { joints[0] }
    }
}

fn move_by(vertex: &mut Vertex, matrix: Mat4) {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = Mat3A::from_mat4(matrix);
    // Cofactors keep a normal square to the surface under any scale.
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let normal = cofactors * Vec3A::from(vertex.normal) * x.dot(cofactors.x_axis).signum();
    vertex.position = matrix.transform_point3(vertex.position);
    vertex.normal = Vec3::from(normal).normalize_or_zero();
    vertex.tangent = matrix.transform_vector3(vertex.tangent).normalize_or_zero();
}

/// The vertices that reach furthest in each of 26 directions. They are near enough to the hull to frame by.
pub fn outline(vertices: &[Vertex]) -> Vec<Vec3> {
    let points = || vertices.iter().map(|vertex| vertex.position).filter(|point| point.is_finite());
    let Some(first) = points().next() else { return Vec::new() };
    let extremes = |axis: Vec3| {
        points().fold([first; 2], |[least, most], point| {
            let reach = point.dot(axis);
            [if reach < least.dot(axis) { point } else { least }, if reach > most.dot(axis) { point } else { most }]
        })
    };
    (0..13).map(|i| Vec3::from([i % 3, i / 3 % 3, i / 9].map(|step| step as f32 - 1.0))).flat_map(extremes).collect()
}

/// Sums over triangles, from which follows the volume that they enclose with any point.
#[derive(Clone, Copy, Default)]
pub struct Enclosure {
    /// With the origin.
    volume: f64,
    /// The sum of their normals, each as long as its triangle is large.
    area: DVec3,
}

impl Enclosure {
    pub fn of(vertices: &[Vertex], triangles: &[u32]) -> Self {
        let mut sum = Self::default();
        for corners in triangles.as_chunks::<3>().0 {
            let [a, b, c] = corners.map(|index| vertices[index as usize].position.as_dvec3());
            let area = (b - a).cross(c - a) / 2.0;
            sum = Self { volume: sum.volume + area.dot(a) / 3.0, area: sum.area + area };
        }
        sum
    }

    /// It is negative where the triangles face the point.
    pub fn volume_with(self, point: DVec3) -> f64 {
        self.volume - self.area.dot(point) / 3.0
    }
}
