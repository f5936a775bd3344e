//! Bins filled triangles, and keeps only the vertices of those that culling has left.

use super::assemble::Assembly;
use super::clip::{MAX_CORNERS, Primitive};
use super::cull::Survivor;
use super::shaded::{Shaded, grow, position};
use super::sink::{Kept, Sink};
use gpu_core::Result;
use gpu_shader::routine::vertex::ScreenVertex;
use smallvec::SmallVec;

/// Bins the visible part of a filled triangle.
pub fn visible_part(sink: &mut Sink, shaded: &Shaded, indices: [u32; 3]) -> Result<()> {
    let given = Primitive { state: sink.state, shaded, provoking: indices[0], indices: &indices };
    if given.is_whole() {
        let [a, b, c] = indices.map(|index| sink.keep(shaded.vertex(index)));
        return sink.triangle([a?, b?, c?]);
    }
    // Sorted corners give the same polygon and the same fan, in whatever order they came.
    let mut order = [0, 1, 2];
    order.sort_by_key(|&corner| shaded.positions[indices[corner] as usize].map(f32::to_bits));
    let is_reversed = order[1] != (order[0] + 1) % 3;
    let triangle = Primitive { indices: &order.map(|corner| indices[corner]), ..given };
    let corners = triangle.clip();
    let polygon = corners.iter().map(|point| sink.keep(&triangle.vertex(point)));
    let mut polygon = polygon.collect::<Result<SmallVec<[Kept; MAX_CORNERS]>>>()?;
    // Varyings are interpolated from a triangle's first corner, and lose precision with the distance from it.
    let centre = sink.state.projection.offset;
    let distance = |&i: &usize| [0, 1].map(|axis| polygon[i].1[axis].abs_diff(centre[axis] as i32)).into_iter().max();
    let nearest = (0..polygon.len()).min_by_key(distance);
    polygon.rotate_left(nearest.unwrap_or(0));
    for i in 2..polygon.len() {
        let [second, third] = if is_reversed { [i, i - 1] } else { [i - 1, i] };
        sink.triangle_from(0, [polygon[0], polygon[second], polygon[third]])?;
    }
    Ok(())
}

/// Where in the arena each used vertex of a piece went.
#[derive(Default)]
pub struct Places {
    /// How many there are.
    pub kept: usize,
    is_used: Vec<u8>,
    used: Vec<u32>,
    addresses: Vec<*const u32>,
}

// SAFETY: its pointers lead into an arena, and are only copied here.
unsafe impl Send for Places {}

impl Places {
    /// Bins the triangles that culling has left, to the layers that they pick if `is_layered`. It gives the number of
    /// those that were clipped.
    pub fn bin(
        &mut self,
        sink: &mut Sink,
        survivors: &[Survivor],
        (assembly, shaded): (&Assembly, &Shaded),
        is_layered: bool,
    ) -> Result<u64> {
        self.keep_used(sink, survivors, assembly, shaded)?;
        let mut clipped = 0;
        for &Survivor { primitive, verdict } in survivors {
            let indices = &assembly.corners.as_chunks::<3>().0[primitive as usize];
            let address = |index: u32| self.addresses[index as usize];
            sink.primitive = assembly.number_of(primitive);
            if is_layered {
                sink.bins.layer = shaded.routes[indices[0] as usize].layer.into();
            }
            if verdict.is_judged() {
                sink.push_ordered(verdict.order().apply(indices).map(address), verdict)?;
                continue;
            }
            let positions = indices.map(|index| position(shaded.vertex(index)));
            if positions.iter().any(|position| position[0] == ScreenVertex::NEEDS_CLIPPING) {
                clipped += 1;
                visible_part(sink, shaded, *indices)?;
            } else {
                sink.triangle([0, 1, 2].map(|i| (address(indices[i]), positions[i])))?;
            }
        }
        Ok(clipped)
    }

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
        self.kept = used;
        for &index in &self.used[..used] {
            self.addresses[index as usize] = sink.keep(shaded.vertex(index))?.0;
        }
        Ok(())
    }
}
