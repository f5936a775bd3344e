//! Keeps the vertices of visible triangles in the arena, and hands the triangles to the binner.

use super::assemble::Assembly;
use super::bins::Binner;
use super::cull::{Culler, Survivor, Verdict};
use super::order::Order;
use super::{Job, Shaded, clip, grow, position};
use crate::arena::{Arena, Cursor};
use crate::counters::Counters;
use crate::draws::{DrawList, DrawState, MAX_DRAWS};
use crate::simd::prefetch;
use gpu_core::Result;
use gpu_shader::routine::fragment::Triangle;
use gpu_shader::routine::vertex::ScreenVertex;

/// The bits of a binned triangle's `id` that hold its fragment side.
pub const DRAW_BITS: u32 = (1 << CHUNK_SHIFT) - 1;
/// Where a binned triangle's `id` holds its chunk's place in the round.
pub const CHUNK_SHIFT: u32 = MAX_DRAWS.ilog2();
/// The bits of a binned triangle's `id` that hold its fragment side and its chunk.
pub const SOURCE_BITS: u32 = (1 << Triangle::PROVOKING_SHIFT) - 1;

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
    pub binner: &'a mut Binner,
}

impl<'a> Sink<'a> {
    pub(super) fn new(job: &Job<'a>, order: u32, side: u32, cursor: &'a mut Cursor, binner: &'a mut Binner) -> Self {
        let (&Job { draws, arena, samples, .. }, source) = (job, order << CHUNK_SHIFT | side);
        let state = draws.state_of(side);
        let culler = Culler::new(state, samples);
        Self { draws, first_source: source, source, state, culler, primitive: 0, samples, arena, cursor, binner }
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
        prefetch(copy.wrapping_byte_add(WRITE_AHEAD_BYTES));
        Ok(to.as_flattened_mut())
    }

    /// Bins a triangle of kept vertices, the provoking one first, as the culler has judged it.
    #[inline]
    pub fn push(&mut self, corners: &[*const u32; 3], verdict: Verdict) {
        self.push_ordered(verdict.order().apply(corners), verdict);
    }

    /// As [`Self::push`], for corners that have the verdict's order already.
    #[inline]
    fn push_ordered(&mut self, corners: [*const u32; 3], verdict: Verdict) {
        let id = self.source | verdict.face() | verdict.order().provoking_bits();
        self.binner.push(Triangle { corners, id, primitive: self.primitive }, verdict.tiles);
    }

    /// Bins a triangle, unless it is culled.
    pub fn triangle(&mut self, corners: [Kept; 3]) {
        self.triangle_from(Order::top_corner(corners.map(|(_, position)| position)), corners);
    }

    /// As [`Self::triangle`], but it is interpolated from corner `first`.
    pub fn triangle_from(&mut self, first: usize, corners: [Kept; 3]) {
        if let Some(verdict) = self.culler.judge(corners.map(|(_, position)| position), first, None) {
            self.push(&corners.map(|(vertex, _)| vertex), verdict);
        }
    }

    /// Bins the triangles that culling has left, to the layers that they pick if `layered`.
    pub(super) fn survivors(
        &mut self,
        survivors: &[Survivor],
        assembly: &Assembly,
        shaded: &Shaded,
        layered: bool,
        counters: &mut Counters,
    ) -> Result<()> {
        let mut places = std::mem::take(&mut self.binner.places);
        places.keep_used(self, survivors, assembly, shaded)?;
        let layer =
            |survivor: &Survivor| shaded.routes[assembly.corners(survivor.primitive as usize)[0] as usize].layer;
        if layered {
            for run in survivors.chunk_by(|a, b| layer(a) == layer(b)) {
                self.binner.set_layer(layer(&run[0]).into());
                counters.clipped += self.bin(run, &places, assembly, shaded)?;
            }
        } else {
            counters.clipped += self.bin(survivors, &places, assembly, shaded)?;
        }
        self.binner.places = places;
        Ok(())
    }

    /// Gives the number of triangles that were clipped.
    fn bin(&mut self, survivors: &[Survivor], places: &Places, assembly: &Assembly, shaded: &Shaded) -> Result<u64> {
        let mut clipped = 0;
        for &Survivor { primitive, verdict } in survivors {
            let indices = &assembly.corners.as_chunks::<3>().0[primitive as usize];
            let address = |index: u32| places.addresses[index as usize];
            self.primitive = assembly.first_primitive + primitive;
            if verdict.is_judged() {
                self.push_ordered(verdict.order().apply(indices).map(address), verdict);
                continue;
            }
            let positions = indices.map(|index| position(shaded.vertex(index)));
            if positions.iter().any(|position| position[0] == ScreenVertex::NEEDS_CLIPPING) {
                clipped += 1;
                clip::triangle(self, shaded, *indices)?;
            } else {
                self.triangle([0, 1, 2].map(|i| (address(indices[i]), positions[i])));
            }
        }
        Ok(clipped)
    }
}

/// Where in the arena each used vertex of a piece went.
#[derive(Default)]
pub struct Places {
    is_used: Vec<u8>,
    used: Vec<u32>,
    addresses: Vec<*const u32>,
}

impl Places {
    /// In three passes with no branch on the data, which would be a coin's toss.
    fn keep_used(
        &mut self,
        sink: &mut Sink,
        survivors: &[Survivor],
        assembly: &Assembly,
        shaded: &Shaded,
    ) -> Result<()> {
        let count = assembly.vertex_count;
        grow(&mut self.is_used, count + 8);
        grow(&mut self.used, count + 8);
        grow(&mut self.addresses, count);
        for survivor in survivors {
            assembly
                .corners(survivor.primitive as usize)
                .into_iter()
                .for_each(|index| self.is_used[index as usize] = 1);
        }
        let mut used = 0;
        for (first, flags) in (0..).step_by(8).zip(self.is_used[..count.next_multiple_of(8)].as_chunks_mut::<8>().0) {
            let flags = u64::from_le_bytes(std::mem::take(flags));
            let slots = &mut self.used[used..][..8];
            let mut kept = 0;
            for i in 0..8 {
                slots[kept % 8] = first + i;
                kept += (flags >> (8 * i)) as usize & 1;
            }
            used += kept;
        }
        for &index in &self.used[..used] {
            self.addresses[index as usize] = sink.keep(shaded.vertex(index))?.0;
        }
        Ok(())
    }
}
