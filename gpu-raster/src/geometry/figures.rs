//! Bins points and lines as they are, one entry each. Lines that meet share their vertices.

use super::clip::Primitive;
use super::cull::double_area;
use super::expand;
use super::shaded::{Shaded, position};
use super::sink::Sink;
use crate::bounds::point_bounds;
use crate::stroke::{half, limit_size};
use gpu_core::Result;
use gpu_shader::routine::fragment::{Figure, Triangle};
use gpu_shader::routine::vertex::ScreenVertex;

#[inline]
pub fn point(sink: &mut Sink, shaded: &Shaded, index: u32) -> Result<()> {
    let centre = shaded.vertex(index);
    if position(centre)[0] == ScreenVertex::NEEDS_CLIPPING {
        return Ok(());
    }
    let half = half(limit_size(shaded.point_sizes[index as usize]));
    let Some(tiles) = sink.culler.tiles(&point_bounds(position(centre), half, sink.culler.reach)) else {
        return Ok(());
    };
    let kept = sink.copy(centre)?;
    kept[Figure::HALF_SIDE_WORD] = half as u32;
    let kept = kept.as_ptr();
    sink.point(kept, tiles)
}

/// Where in the arena each vertex of a piece went, or null if no line has needed it yet.
#[derive(Default)]
pub struct Lines(Vec<*const u32>);

// SAFETY: its pointers lead into an arena, and are only copied here.
unsafe impl Send for Lines {}

impl Lines {
    pub fn begin_piece(&mut self, vertices: usize) {
        self.0.clear();
        self.0.resize(vertices, std::ptr::null());
    }

    #[inline(always)]
    fn keep(&mut self, sink: &mut Sink, shaded: &Shaded, index: u32) -> Result<*const u32> {
        let place = &mut self.0[index as usize];
        if place.is_null() {
            *place = sink.keep(shaded.vertex(index))?.0;
        }
        Ok(*place)
    }

    /// A line between two vertices that need no clipping.
    #[inline(always)]
    fn between(&mut self, sink: &mut Sink, shaded: &Shaded, [provoking, from, to]: [u32; 3], face: u32) -> Result<()> {
        let Some(tiles) = sink.judge_line([from, to].map(|end| position(shaded.vertex(end)))) else { return Ok(()) };
        let corners =
            [self.keep(sink, shaded, from)?, self.keep(sink, shaded, to)?, self.keep(sink, shaded, provoking)?];
        sink.line(corners, face, tiles)
    }

    /// `indices` are its provoking vertex and its ends.
    #[inline]
    pub fn line(&mut self, sink: &mut Sink, shaded: &Shaded, indices: [u32; 3]) -> Result<()> {
        if (Primitive { state: sink.state, shaded, provoking: indices[0], indices: &indices[1..] }).is_whole() {
            self.between(sink, shaded, indices, Triangle::FRONT)
        } else {
            expand::line(sink, shaded, indices, &mut 0.0)
        }
    }

    /// The edges of a triangle, unless it is culled.
    #[inline]
    pub fn outline(&mut self, sink: &mut Sink, shaded: &Shaded, indices @ [a, b, c]: [u32; 3]) -> Result<()> {
        if !(Primitive { state: sink.state, shaded, provoking: a, indices: &indices }).is_whole() {
            return expand::outline(sink, shaded, indices);
        }
        let area = double_area(indices.map(|index| position(shaded.vertex(index))));
        let Some(face) = sink.culler.face(area) else { return Ok(()) };
        [[a, a, b], [a, b, c], [a, c, a]].into_iter().try_for_each(|edge| self.between(sink, shaded, edge, face))
    }
}
