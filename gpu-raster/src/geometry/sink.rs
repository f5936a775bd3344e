//! Keeps the vertices of visible triangles in the arena, and hands the triangles to the binner.

use super::assemble::Assembly;
use super::bins::Binner;
use super::cull::{Culler, Survivor};
use super::{Shaded, clip, grow};
use crate::arena::{Arena, Cursor};
use crate::counters::Counters;
use crate::draws::DrawState;
use gpu_core::Result;
use gpu_shader::routine::fragment::Triangle;
use gpu_shader::routine::vertex::ScreenVertex;

/// The bit of a binned triangle's `id` that says that its area is negative.
pub const MIRRORED: u32 = 1 << 30;
/// The bits of a binned triangle's `id` that hold its draw.
pub const DRAW_BITS: u32 = MIRRORED - 1;

/// A vertex in the arena, and where it is on the screen.
pub type Kept = (*const u32, [i32; 2]);

/// The x and y of a vertex in the arena.
///
/// # Safety
/// The arena has not been reset since.
#[inline(always)]
pub unsafe fn position(vertex: *const u32) -> [i32; 2] {
    // SAFETY: the caller's promise; a vertex starts with a `ScreenVertex`.
    unsafe { vertex.cast::<[i32; 2]>().read() }
}

/// Where the triangles of one piece go.
pub struct Sink<'a> {
    pub state: &'a DrawState,
    pub draw: u32,
    pub culler: &'a Culler,
    pub arena: &'a Arena,
    pub cursor: &'a mut Cursor,
    pub binner: &'a mut Binner,
}

impl Sink<'_> {
    /// Copies a vertex that is inside the guard band.
    #[inline]
    pub fn keep(&mut self, vertex: &[u32]) -> Result<Kept> {
        let groups: &[[u32; 4]] = vertex.as_chunks().0;
        let copy = self.cursor.reserve::<[u32; 4]>(self.arena, groups.len())?;
        for (i, &group) in groups.iter().enumerate() {
            // SAFETY: there is room for every group. Volatile keeps this short loop from becoming a call.
            unsafe { copy.add(i).cast::<u128>().write_volatile(bytemuck::cast(group)) };
        }
        Ok((copy.cast(), [vertex[0] as i32, vertex[1] as i32]))
    }

    /// Bins a triangle, unless it is culled.
    pub fn triangle(&mut self, corners: [Kept; 3]) {
        if let Some((flags, tiles)) = self.culler.judge(corners.map(|(_, position)| position)) {
            self.binner.push(Triangle { corners: corners.map(|(vertex, _)| vertex), id: self.draw | flags }, tiles);
        }
    }

    pub(super) fn survivors(
        &mut self,
        survivors: &[Survivor],
        assembly: &Assembly,
        shaded: &Shaded,
        counters: &mut Counters,
    ) -> Result<()> {
        let mut places = std::mem::take(&mut self.binner.places);
        places.keep_used(self, survivors, assembly, shaded)?;
        for survivor in survivors {
            let indices = assembly.corners(survivor.primitive as usize);
            let corners = indices.map(|index| places.addresses[index as usize]);
            if survivor.flags != Survivor::UNJUDGED {
                self.binner.push(Triangle { corners, id: self.draw | survivor.flags }, survivor.tiles);
                continue;
            }
            let positions = indices.map(|index| [0, 1].map(|axis| shaded.vertex(index)[axis] as i32));
            if positions.iter().any(|position| position[0] == ScreenVertex::NEEDS_CLIPPING) {
                counters.clipped += 1;
                clip::triangle(self, shaded, indices)?;
            } else {
                self.triangle([0, 1, 2].map(|i| (corners[i], positions[i])));
            }
        }
        self.binner.places = places;
        Ok(())
    }
}

/// Where in the arena each used vertex of a piece went.
#[derive(Default)]
pub struct Places {
    is_used: Vec<bool>,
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
        grow(&mut self.is_used, count);
        grow(&mut self.used, count + 1);
        grow(&mut self.addresses, count);
        for survivor in survivors {
            assembly
                .corners(survivor.primitive as usize)
                .into_iter()
                .for_each(|index| self.is_used[index as usize] = true);
        }
        let mut used = 0;
        for (index, is_used) in (0..).zip(&mut self.is_used[..count]) {
            self.used[used] = index;
            used += usize::from(std::mem::take(is_used));
        }
        for &index in &self.used[..used] {
            self.addresses[index as usize] = sink.keep(shaded.vertex(index))?.0;
        }
        Ok(())
    }
}
