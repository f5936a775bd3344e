//! Clips primitives to their clip distances, the depth range and the guard band, in clip space and in `f64`.
//!
//! A crossing is always computed from the inside end of its edge, so triangles that share an edge share the new vertex.

use super::shaded::Shaded;
use crate::draws::DrawState;
use crate::pipeline::Shape;
use gpu_core::limits::{MAX_CLIP_DISTANCES, MAX_POINT_SIZE};
use gpu_shader::interface::Interpolation;
use gpu_shader::routine::vertex::{GUARD_BAND, SUBPIXELS, ScreenVertex};
use smallvec::SmallVec;
use std::array::from_fn;

/// Each plane adds at most one corner to a convex polygon. Rounding could add more, which are dropped.
pub const MAX_CORNERS: usize = 3 + 6 + MAX_CLIP_DISTANCES as usize;

/// The words of a shaded vertex.
pub type Vertex = SmallVec<[u32; 32]>;

/// A point of a primitive.
#[derive(Clone, Copy)]
pub struct Point {
    position: [f64; 4],
    /// The share of each of the primitive's vertices.
    weights: [f64; 3],
    /// The shaded vertex that it is, unless it is a crossing.
    pub unmoved: Option<u32>,
}

type Points = SmallVec<[Point; 9]>;

/// The half-space `sign * (position[axis] - limit * w) >= 0`.
#[derive(Clone, Copy)]
struct Plane {
    axis: usize,
    limit: f64,
    sign: f64,
}

fn planes(state: &DrawState) -> impl Iterator<Item = Plane> {
    let (projection, pipeline) = (state.projection, state.pipeline());
    // A line stays inside the guard band when it is widened.
    let margin = if pipeline.shape == Shape::Lines { MAX_POINT_SIZE as i32 * SUBPIXELS } else { 0 };
    let band = move |axis: usize, side: usize| {
        let (scale, offset) = (f64::from(projection.scale[axis]), f64::from(projection.offset[axis]));
        let limit = (f64::from(GUARD_BAND[side] + [margin, -margin][side]) - offset) / scale;
        Plane { axis, limit, sign: [1.0, -1.0][side] * scale.signum() }
    };
    let near = if pipeline.vertex_key.negative_one_to_one { -1.0 } else { 0.0 };
    let depth = [Plane { axis: 2, limit: near, sign: 1.0 }, Plane { axis: 2, limit: 1.0, sign: -1.0 }];
    let depth = depth.into_iter().filter(|_| pipeline.vertex_key.clips_depth);
    depth.chain((0..4).map(move |i| band(i / 2, i % 2)))
}

/// A line or a triangle of shaded vertices.
pub struct Primitive<'a> {
    pub state: &'a DrawState,
    pub shaded: &'a Shaded,
    /// The vertex that gives the flat words and the viewport.
    pub provoking: u32,
    pub indices: &'a [u32],
}

impl Primitive<'_> {
    /// Whether the vertex routine has put a vertex where this primitive needs it.
    fn is_placed(&self, index: u32) -> bool {
        let viewport = |index: u32| self.shaded.routes[index as usize].viewport;
        self.shaded.vertex(index)[0] as i32 != ScreenVertex::NEEDS_CLIPPING
            && (!self.state.pipeline().picks_viewport || viewport(index) == viewport(self.provoking))
    }

    /// Whether nothing of it is clipped.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.indices.iter().all(|&index| self.is_placed(index))
    }

    /// Whether one of the distances is negative at every vertex.
    fn is_culled(&self) -> bool {
        let outside = |&index: &u32| match *self.shaded.vertex(index) {
            [x, planes, ..] if x as i32 == ScreenVertex::NEEDS_CLIPPING => planes >> ScreenVertex::FIRST_DISTANCE_BIT,
            _ => 0,
        };
        self.indices.iter().map(outside).fold(u32::MAX, |all, one| all & one) != 0
    }

    /// The sum of the vertices' shares in a quantity.
    fn mix(&self, point: &Point, of_vertex: impl Fn(u32) -> f64) -> f64 {
        let shares = self.indices.iter().zip(point.weights).filter(|&(_, weight)| weight != 0.0);
        shares.map(|(&index, weight)| weight * of_vertex(index)).sum()
    }

    /// The part where `distance` is not negative. `settle` may correct each new point.
    fn cut(&self, points: &Points, distance: impl Fn(&Point) -> f64, settle: impl Fn(&mut [f64; 4])) -> Points {
        let crossing = |inside: &Point, outside: &Point| {
            let (near, far) = (distance(inside), -distance(outside));
            // Each share is a quotient of its own: one minus the other would lose it next to a very distant end.
            let shares = [far, near].map(|distance| distance / (near + far));
            let mix = |from: f64, to: f64| from * shares[0] + to * shares[1];
            let mut position = from_fn(|i| mix(inside.position[i], outside.position[i]));
            settle(&mut position);
            Point { position, weights: from_fn(|i| mix(inside.weights[i], outside.weights[i])), unmoved: None }
        };
        let mut kept = Points::new();
        for (i, here) in points.iter().enumerate() {
            let (next, is_edge) = (&points[(i + 1) % points.len()], self.indices.len() == 3 || i == 0);
            match (distance(here) >= 0.0, distance(next) >= 0.0) {
                (true, false) if is_edge => kept.extend([*here, crossing(here, next)]),
                (true, _) => kept.push(*here),
                (false, true) if is_edge => kept.push(crossing(next, here)),
                (false, _) => {}
            }
        }
        kept.truncate(MAX_CORNERS);
        kept
    }

    /// The corners of the visible part.
    pub fn clip(&self) -> Points {
        let corner = |(i, &index): (usize, &u32)| Point {
            position: self.shaded.positions[index as usize].map(f64::from),
            weights: from_fn(|corner| f64::from(corner == i)),
            unmoved: Some(index),
        };
        let mut points: Points = self.indices.iter().enumerate().map(corner).collect();
        if self.is_whole() {
            return points;
        }
        if self.is_culled() || points.iter().flat_map(|point| point.position).any(|c| !c.is_finite()) {
            return Points::new();
        }
        for i in 0..self.state.pipeline().clip_distances {
            let of_vertex = |index: u32| self.shaded.clip_distances[index as usize][i].clamp(f32::MIN, f32::MAX).into();
            points = self.cut(&points, |point| self.mix(point, of_vertex), |_| ());
        }
        for Plane { axis, limit, sign } in planes(self.state) {
            let distance = |point: &Point| sign * (point.position[axis] - limit * point.position[3]);
            // Between two distant ends, rounding alone could leave a point on the other side of the screen.
            points = self.cut(&points, distance, |position| position[axis] = limit * position[3]);
        }
        // The guard band's planes meet at w = 0, where a point has no place on the screen.
        points.retain(|point| point.position[3] > 0.0);
        points
    }

    fn project(&self, point: &Point) -> ScreenVertex {
        let (projection, w) = (&self.state.projection, point.position[3]);
        let window = |axis: usize| {
            point.position[axis] / w * f64::from(projection.scale[axis]) + f64::from(projection.offset[axis])
        };
        let [x, y] = [0, 1].map(|axis| (window(axis).round_ties_even() as i32).clamp(GUARD_BAND[0], GUARD_BAND[1]));
        ScreenVertex { x, y, z: window(2) as f32, inverse_w: w.recip() as f32 }
    }

    /// A vertex that is placed, with the flat words of the provoking one. The rest keep their bits, so that it still
    /// meets its unclipped neighbours.
    #[inline]
    pub fn unmoved(&self, index: u32) -> Vertex {
        let mut words = Vertex::from_slice(self.shaded.vertex(index));
        if index != self.provoking {
            let flat = (4..).zip(&self.state.pipeline().interpolation).filter(|&(_, &how)| how == Interpolation::Flat);
            flat.for_each(|(word, _)| words[word] = self.shaded.vertex(self.provoking)[word]);
        }
        words
    }

    /// A corner of the visible part, as a new vertex inside the guard band.
    pub fn vertex(&self, point: &Point) -> Vertex {
        if let Some(index) = point.unmoved.filter(|&index| self.is_placed(index)) {
            return self.unmoved(index);
        }
        let (shaded, mut words) = (self.shaded, Vertex::from_slice(self.shaded.vertex(self.provoking)));
        let varying = (4..).zip(&self.state.pipeline().interpolation).filter(|&(_, &how)| how != Interpolation::Flat);
        words[..4].copy_from_slice(&bytemuck::cast::<_, [u32; 4]>(self.project(point)));
        for (word, &interpolation) in varying {
            let of_vertex = |index: u32| {
                let on_screen = f64::from(shaded.positions[index as usize][3]) / point.position[3];
                let value = f64::from(f32::from_bits(shaded.vertex(index)[word]));
                if interpolation == Interpolation::Linear { value * on_screen } else { value }
            };
            words[word] = (self.mix(point, of_vertex) as f32).to_bits();
        }
        words
    }
}
