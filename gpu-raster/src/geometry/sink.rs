//! Keeps the vertices of visible triangles in the arena, and bins the triangles.

use super::cull::{Culler, Verdict};
use super::order::Order;
use super::shaded::position;
use super::work::Job;
use crate::bins::id::{CHUNK_SHIFT, DRAW_BITS};
use crate::bins::place::TileBox;
use crate::bins::{Bins, Slab};
use crate::draws::{DrawList, DrawState};
use crate::simd::prefetch_to_write;
use crate::stroke::Stroke;
use gpu_core::Result;
use gpu_core::arena::{Arena, Cursor};
use gpu_shader::routine::fragment::Triangle;
use gpu_shader::routine::vertex::SUBPIXELS;

/// The arena is cold, so its lines are asked for this far ahead of the writes.
const WRITE_AHEAD_BYTES: usize = 1024;

/// A vertex in the arena, and where it is on the screen.
pub type Kept = (*const u32, [i32; 2]);

/// Where the triangles of one piece go.
pub struct Sink<'a> {
    draws: &'a DrawList,
    /// The chunk and the fragment side of the first viewport, as an `id` holds them.
    first_source: u32,
    source: u32,
    /// The current viewport's.
    pub state: &'a DrawState,
    pub culler: Culler,
    /// The number of the primitive that the triangles come from.
    pub primitive: u32,
    samples: u32,
    arena: &'a Arena,
    cursor: &'a mut Cursor,
    pub bins: &'a mut Bins,
}

impl<'a> Sink<'a> {
    pub(super) fn new(job: &Job<'a>, order: u32, side: u32, cursor: &'a mut Cursor, bins: &'a mut Bins) -> Self {
        let &Job { draws, arena, .. } = job;
        let samples = job.targets.samples();
        let source = order << CHUNK_SHIFT | side;
        let state = draws.state_of(side);
        let culler = Culler::new(state, samples);
        Self { draws, first_source: source, source, state, culler, primitive: 0, samples, arena, cursor, bins }
    }

    pub fn set_viewport(&mut self, viewport: u16) {
        let source = self.first_source + u32::from(viewport);
        if std::mem::replace(&mut self.source, source) != source {
            self.state = self.draws.state_of(source & DRAW_BITS);
            self.culler = Culler::new(self.state, self.samples);
        }
    }

    /// Copies a vertex that is inside the guard band.
    #[inline]
    pub fn keep(&mut self, vertex: &[u32]) -> Result<Kept> {
        Ok((self.copy(vertex)?.as_ptr(), position(vertex)))
    }

    /// Copies a vertex into the arena, where it may still be changed.
    #[inline]
    pub fn copy(&mut self, vertex: &[u32]) -> Result<&mut [u32]> {
        let groups: &[[u32; 4]] = vertex.as_chunks().0;
        let copy = self.cursor.reserve::<[u32; 4]>(self.arena, groups.len())?;
        // SAFETY: there is room for every group, in new memory.
        let to = unsafe { std::slice::from_raw_parts_mut(copy, groups.len()) };
        // Fixed sizes are copied in line, where a call would cost more than the copy.
        match groups.len() {
            1 => to[..1].copy_from_slice(&groups[..1]),
            2 => to[..2].copy_from_slice(&groups[..2]),
            3 => to[..3].copy_from_slice(&groups[..3]),
            4 => to[..4].copy_from_slice(&groups[..4]),
            _ => to.copy_from_slice(groups),
        }
        prefetch_to_write(copy.wrapping_byte_add(WRITE_AHEAD_BYTES));
        Ok(to.as_flattened_mut())
    }

    /// Bins a triangle of kept vertices, the provoking one first, as the culler has judged it.
    #[inline]
    pub fn push(&mut self, corners: &[*const u32; 3], verdict: Verdict) -> Result<()> {
        self.push_ordered(verdict.order().apply(corners), verdict)
    }

    /// As [`Self::push`], for corners that have the verdict's order already.
    #[inline(always)]
    pub fn push_ordered(&mut self, corners: [*const u32; 3], verdict: Verdict) -> Result<()> {
        let id = self.source | verdict.face() | verdict.order().provoking_bits();
        let slab = || Slab::around(positions(corners), 0);
        self.bins.push(self.arena, Triangle { corners, id, primitive: self.primitive }, verdict.tiles, slab)
    }

    /// Bins a triangle, unless it is culled.
    pub fn triangle(&mut self, corners: [Kept; 3]) -> Result<()> {
        self.triangle_from(Order::top_corner(corners.map(|(_, position)| position)), corners)
    }

    /// As [`Self::triangle`], but it is interpolated from corner `first`.
    pub fn triangle_from(&mut self, first: usize, corners: [Kept; 3]) -> Result<()> {
        let verdict = self.culler.judge(corners.map(|(_, position)| position), first, None);
        verdict.map_or(Ok(()), |verdict| self.push(&corners.map(|(vertex, _)| vertex), verdict))
    }

    /// The tiles of a line between two places, unless it covers no sample.
    #[inline]
    pub fn judge_line(&self, ends: [[i32; 2]; 2]) -> Option<TileBox> {
        self.culler.tiles(&Stroke::new(ends, self.state.pen).bounds(self.culler.reach))
    }

    /// Bins a line as it is. Its kept vertices are its ends and the provoking one.
    #[inline]
    pub fn line(&mut self, corners: [*const u32; 3], face: u32, tiles: TileBox) -> Result<()> {
        let margin = self.state.pen.half_width + SUBPIXELS;
        let slab = || Slab::around(positions([corners[0], corners[1], corners[0]]), margin);
        let id = self.source | face | 2 << Triangle::PROVOKING_SHIFT;
        self.bins.push(self.arena, Triangle { corners, id, primitive: self.primitive }, tiles, slab)
    }

    /// Bins a point as it is.
    #[inline]
    pub fn point(&mut self, centre: *const u32, tiles: TileBox) -> Result<()> {
        let point = Triangle { corners: [centre; 3], id: self.source | Triangle::FRONT, primitive: self.primitive };
        self.bins.push(self.arena, point, tiles, || Slab::EVERYWHERE)
    }
}

/// Where kept vertices are on the screen.
fn positions(corners: [*const u32; 3]) -> [[i32; 2]; 3] {
    // SAFETY: a sink is given only vertices that it has kept, which start with their position.
    corners.map(|vertex| unsafe { vertex.cast::<[i32; 2]>().read() })
}
