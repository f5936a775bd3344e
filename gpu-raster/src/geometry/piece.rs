//! The parts that draws are cut into.

use crate::draws::{DrawList, Elements};
use crate::topology::Topology;
use std::ops::Range;

/// The elements between two restarts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Strip {
    pub start: u32,
    /// The primitives of the strips before it.
    pub earlier_primitives: u32,
}

impl Strip {
    /// Becomes the strip after this element.
    pub fn restart_at(&mut self, element: u32, topology: Topology) {
        self.earlier_primitives += topology.primitives(element - self.start);
        self.start = element.wrapping_add(1);
    }
}

/// Some primitives or workgroups in a row of one instance of one draw, or all those of several instances.
#[derive(Clone, Copy, Debug, Default)]
pub struct Piece {
    pub draw: u32,
    pub instance: u32,
    /// How many instances it has after that one.
    pub later_instances: u32,
    pub first: u32,
    pub count: u32,
    /// The strip that the first primitive is in.
    pub strip: Strip,
    /// For a piece of children: their family in the wave, and the parent among whose children `first` counts.
    pub family: u32,
    pub parent: u32,
}

impl Piece {
    /// Where the piece after this one starts.
    #[inline]
    pub fn successor(&self, draws: &DrawList) -> Self {
        let record = &draws.records[self.draw as usize];
        if self.first + self.count < record.primitives {
            Self { first: self.first + self.count, strip: pass_restarts(draws, self), ..*self }
        } else if self.instance + self.later_instances + 1 < record.instances {
            Self { draw: self.draw, instance: self.instance + self.later_instances + 1, ..Self::default() }
        } else {
            Self { draw: self.draw + 1, ..Self::default() }
        }
    }
}

/// Appends the indices at `range` of a draw, without its vertex offset. Past the buffer they are zero.
pub fn read_indices(elements: &Elements, range: Range<u32>, out: &mut Vec<u32>) {
    let Some(indices) = elements.indices else { return out.extend(range.map(|i| elements.first.wrapping_add(i))) };
    let (size, end) = (u64::from(indices.index_bytes), out.len() + range.len());
    let memory =
        indices.memory.clamped((u64::from(elements.first) + u64::from(range.start)) * size, range.len() as u64 * size);
    // SAFETY: the draw list's caller keeps the index buffer alive and unchanged.
    let bytes = unsafe { memory.bytes() };
    match size {
        1 => out.extend(bytes.iter().map(|&index| u32::from(index))),
        2 => out.extend(bytes.as_chunks().0.iter().map(|&index| u32::from(u16::from_le_bytes(index)))),
        _ => out.extend(bytes.as_chunks().0.iter().map(|&index| u32::from_le_bytes(index))),
    }
    out.resize(end, 0);
}

/// Moves the strip of a piece past the restarts among its own places, to that of the piece after it.
fn pass_restarts(draws: &DrawList, piece: &Piece) -> Strip {
    let ((record, state), mut strip) = (draws.record(piece.draw), piece.strip);
    if let Some(restart) = record.elements.restart {
        let mut indices = Vec::new();
        read_indices(&record.elements, piece.first..piece.first + piece.count, &mut indices);
        for (element, _) in (piece.first..).zip(indices).filter(|&(_, index)| index == restart) {
            strip.restart_at(element, state.pipeline().assembled);
        }
    }
    strip
}
