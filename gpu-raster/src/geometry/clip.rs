//! Clips primitives to the depth range and the guard band, in clip space and in `f64`.
//!
//! A crossing is always computed from the inside end of its edge, so triangles that share an edge share the new vertex.

use super::Shaded;
use super::sink::{Kept, Sink};
use crate::draws::DrawState;
use gpu_core::Result;
use gpu_shader::interface::Interpolation;
use gpu_shader::routine::vertex::{GUARD_BAND, ScreenVertex};
use smallvec::SmallVec;
use std::array::from_fn;

/// Each of the six planes adds at most one corner to a convex polygon. Rounding could add more, which are dropped.
pub const MAX_CORNERS: usize = 9;

/// The words of a shaded vertex.
pub type Vertex = SmallVec<[u32; 32]>;

/// A point of a primitive.
#[derive(Clone, Copy)]
struct Point {
    position: [f64; 4],
    /// The share of each of the primitive's vertices.
    weights: [f64; 3],
    /// The shaded vertex that it is, unless it is a crossing.
    unmoved: Option<u32>,
}

/// The half-space `sign * (position[axis] - limit * w) >= 0`.
#[derive(Clone, Copy)]
struct Plane {
    axis: usize,
    limit: f64,
    sign: f64,
}

impl Plane {
    fn distance(&self, point: &Point) -> f64 {
        self.sign * (point.position[self.axis] - self.limit * point.position[3])
    }

    fn crossing(&self, inside: &Point, outside: &Point) -> Point {
        let (near, far) = (self.distance(inside), -self.distance(outside));
        // Each share is a quotient of its own: one minus the other would lose it next to a very distant end.
        let shares = [far, near].map(|distance| distance / (near + far));
        let mix = |from: f64, to: f64| from * shares[0] + to * shares[1];
        let mut position: [f64; 4] = from_fn(|i| mix(inside.position[i], outside.position[i]));
        // Between two distant ends, rounding alone could leave the point on the other side of the screen.
        position[self.axis] = self.limit * position[3];
        Point { position, weights: from_fn(|i| mix(inside.weights[i], outside.weights[i])), unmoved: None }
    }
}

fn planes(state: &DrawState) -> impl Iterator<Item = Plane> {
    let projection = state.projection;
    let band = move |axis: usize, side: usize| {
        let (scale, offset) = (f64::from(projection.scale[axis]), f64::from(projection.offset[axis]));
        Plane { axis, limit: (f64::from(GUARD_BAND[side]) - offset) / scale, sign: [1.0, -1.0][side] * scale.signum() }
    };
    let depth = [Plane { axis: 2, limit: 0.0, sign: 1.0 }, Plane { axis: 2, limit: 1.0, sign: -1.0 }];
    let depth = depth.into_iter().filter(|_| state.pipeline().vertex_key.clips_depth);
    depth.chain((0..4).map(move |i| band(i / 2, i % 2)))
}

fn clip(state: &DrawState, shaded: &Shaded, indices: &[u32]) -> SmallVec<[Point; MAX_CORNERS]> {
    let corner = |(i, &index): (usize, &u32)| Point {
        position: shaded.positions[index as usize].map(f64::from),
        weights: from_fn(|corner| f64::from(corner == i)),
        unmoved: Some(index),
    };
    let mut points: SmallVec<[Point; MAX_CORNERS]> = indices.iter().enumerate().map(corner).collect();
    if points.iter().flat_map(|point| point.position).any(|c| !c.is_finite()) {
        points.clear();
    }
    for plane in planes(state) {
        let mut kept = SmallVec::new();
        for (i, here) in points.iter().enumerate() {
            let (next, is_edge) = (&points[(i + 1) % points.len()], indices.len() == 3 || i == 0);
            match (plane.distance(here) >= 0.0, plane.distance(next) >= 0.0) {
                (true, false) if is_edge => kept.extend([*here, plane.crossing(here, next)]),
                (true, _) => kept.push(*here),
                (false, true) if is_edge => kept.push(plane.crossing(next, here)),
                (false, _) => {}
            }
        }
        kept.truncate(MAX_CORNERS);
        points = kept;
    }
    // The guard band's planes meet at w = 0, where a point has no place on the screen.
    points.retain(|point| point.position[3] > 0.0);
    points
}

fn vertex(state: &DrawState, shaded: &Shaded, indices: &[u32], point: &Point) -> Vertex {
    // The flat words are the provoking vertex's.
    let (mut words, [.., w]) = (Vertex::from_slice(shaded.vertex(indices[0])), point.position);
    let window = |axis: usize| {
        point.position[axis] / w * f64::from(state.projection.scale[axis]) + f64::from(state.projection.offset[axis])
    };
    let [x, y] = [0, 1].map(|axis| (window(axis).round_ties_even() as i32).clamp(GUARD_BAND[0], GUARD_BAND[1]));
    let screen = ScreenVertex { x, y, z: window(2) as f32, inverse_w: w.recip() as f32 };
    let shares = || indices.iter().zip(point.weights).filter(|&(_, weight)| weight != 0.0);
    // A vertex that was not moved keeps its bits, so that it still meets its unclipped neighbours.
    let unmoved = point.unmoved.map(|index| &shaded.vertex(index)[..4]);
    let unmoved = unmoved.filter(|screen| screen[0] as i32 != ScreenVertex::NEEDS_CLIPPING);
    words[..4].copy_from_slice(unmoved.unwrap_or(bytemuck::cast_ref::<_, [u32; 4]>(&screen)));
    for (word, &interpolation) in
        (4..).zip(&state.pipeline().interpolation).filter(|&(_, &how)| how != Interpolation::Flat)
    {
        let share = |(&index, weight): (&u32, f64)| {
            let on_screen = f64::from(shaded.positions[index as usize][3]) / w;
            weight
                * f64::from(f32::from_bits(shaded.vertex(index)[word]))
                * if interpolation == Interpolation::Linear { on_screen } else { 1.0 }
        };
        words[word] = (shares().map(share).sum::<f64>() as f32).to_bits();
    }
    words
}

/// The visible part of a line or a triangle, as new vertices inside the guard band.
pub fn vertices<'a>(state: &'a DrawState, shaded: &'a Shaded, indices: &'a [u32]) -> impl Iterator<Item = Vertex> + 'a {
    clip(state, shaded, indices).into_iter().map(move |point| vertex(state, shaded, indices, &point))
}

pub fn triangle(sink: &mut Sink, shaded: &Shaded, indices: [u32; 3]) -> Result<()> {
    let polygon = vertices(sink.state, shaded, &indices).map(|vertex| sink.keep(&vertex));
    let mut polygon = polygon.collect::<Result<SmallVec<[Kept; MAX_CORNERS]>>>()?;
    // Varyings are interpolated from a triangle's first corner, and lose precision with the distance from it.
    let centre = sink.state.projection.offset;
    let distance = |&i: &usize| [0, 1].map(|axis| polygon[i].1[axis].abs_diff(centre[axis] as i32)).into_iter().max();
    let nearest = (0..polygon.len()).min_by_key(distance);
    polygon.rotate_left(nearest.unwrap_or(0));
    (2..polygon.len()).for_each(|i| sink.triangle([polygon[0], polygon[i - 1], polygon[i]]));
    Ok(())
}
