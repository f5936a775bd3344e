//! Cuts the draws into chunks, one at a time, so that a draw of any size takes no memory. The cuts depend only on
//! the draws.

use super::{Topology, Wave};
use crate::draws::DrawList;

/// The most primitives in a chunk, each counted by its weight.
pub const CHUNK_PRIMITIVES: u32 = 2048;
/// What starting a piece costs, in primitives.
const PIECE_COST: u32 = 8;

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

/// Some primitives or workgroups in a row of one instance of one draw.
#[derive(Clone, Copy, Debug, Default)]
pub struct Piece {
    pub draw: u32,
    pub instance: u32,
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
            Self { first: self.first + self.count, strip: super::assemble::pass_restarts(draws, self), ..*self }
        } else if self.instance + 1 < record.instances {
            Self { draw: self.draw, instance: self.instance + 1, ..Self::default() }
        } else {
            Self { draw: self.draw + 1, ..Self::default() }
        }
    }
}

/// How a chunk joins the stipple pattern of its neighbours.
#[derive(Clone, Copy)]
pub struct Stipple {
    /// How far the pattern has come at its start, in pixels.
    pub start: f64,
    /// Whether the next chunk waits to hear how far it has come at its end.
    pub runs_on: bool,
}

pub struct Chunker<'a> {
    pub draws: &'a DrawList,
    next: Piece,
    /// The next child: its family, its parent, and its number among that parent's.
    child: [u32; 3],
    /// How far the stipple pattern has come where the next chunk starts. It is `None` while a chunk that ends inside a
    /// stippled strip is being binned, since only the places of its vertices tell.
    pub stippled_pixels: Option<f64>,
}

impl<'a> Chunker<'a> {
    pub fn new(draws: &'a DrawList) -> Self {
        Self { draws, next: Piece::default(), child: [0; 3], stippled_pixels: Some(0.0) }
    }

    pub fn is_done(&self) -> bool {
        self.next.draw as usize == self.draws.records.len()
    }

    pub fn estimated_chunks(&self, wave: &Wave) -> usize {
        let pieces = self.draws.records.len() as u64 * u64::from(PIECE_COST);
        let cost = self.draws.weight.saturating_add(pieces + wave.cost);
        cost.div_ceil(CHUNK_PRIMITIVES.into()).try_into().unwrap_or(usize::MAX)
    }

    /// Where the parents of the next wave start, if the next chunk has to wait for one. The caller runs it.
    pub fn begin_wave(&mut self, wave: &Wave) -> Option<Piece> {
        let is_due =
            self.child[0] as usize == wave.families.len() && self.draws.records[self.next.draw as usize].has_parents;
        is_due.then(|| {
            self.child = [0; 3];
            self.next
        })
    }

    /// Replaces `pieces` by those of the next chunk, unless there is none, or it has to wait for another wave or for
    /// [`Self::stippled_pixels`].
    pub fn next_chunk(&mut self, wave: &Wave, pieces: &mut Vec<Piece>) -> Option<Stipple> {
        let start = self.stippled_pixels?;
        pieces.clear();
        let mut room = CHUNK_PRIMITIVES;
        while let Some(record) = self.draws.records.get(self.next.draw as usize) {
            let weight = u32::from(record.weight);
            if record.has_parents {
                if self.take_children(wave, weight, &mut room, pieces) {
                    continue;
                }
                break;
            }
            let left = record.primitives - self.next.first;
            let fit = if weight == 1 { room } else { room / weight };
            // What could fit a chunk whole is not split: pieces that repeat are assembled once.
            if left > fit && !pieces.is_empty() {
                break;
            }
            let piece = Piece { count: left.min(fit), ..self.next };
            room = room.saturating_sub(piece.count * weight + PIECE_COST);
            self.next = piece.successor(self.draws);
            pieces.push(piece);
        }
        if pieces.is_empty() {
            return None;
        }
        let runs_on = self.next.first > 0 && self.draws.record(self.next.draw).1.pipeline().stipples_across_chunks();
        if runs_on {
            self.stippled_pixels = None;
        }
        Some(Stipple { start, runs_on })
    }

    /// Adds the children of the current family that fit `room`. True if that finishes the family.
    fn take_children(&mut self, wave: &Wave, weight: u32, room: &mut u32, pieces: &mut Vec<Piece>) -> bool {
        let [index, parent, first] = self.child;
        let Some(family) = wave.families.get(index as usize) else { return false };
        let (mut piece, fit) = (Piece { family: index, parent, first, count: 0, ..family.piece }, *room / weight);
        while let Some(&children) = family.children.get(self.child[1] as usize) {
            let left = children - self.child[2];
            if left > fit - piece.count {
                // A patch that is cut has some points evaluated twice, so only what no chunk could hold is.
                if children > CHUNK_PRIMITIVES / weight {
                    (self.child[2], piece.count) = (self.child[2] + fit - piece.count, fit);
                }
                break;
            }
            (self.child, piece.count) = ([index, self.child[1] + 1, 0], piece.count + left);
        }
        if piece.count > 0 {
            *room = room.saturating_sub(piece.count * weight + PIECE_COST);
            pieces.push(piece);
        }
        let is_finished = self.child[1] as usize == family.children.len();
        if is_finished {
            (self.child, self.next) = ([index + 1, 0, 0], family.piece.successor(self.draws));
        }
        is_finished
    }
}
