//! Cuts the draws into chunks, one at a time, so that a draw of any size takes no memory. The cuts depend only on
//! the draws.

use super::piece::Piece;
use super::wave::Wave;
use crate::draws::DrawList;
use crate::stages::CHUNK_PRIMITIVES;

/// What starting a piece costs, in primitives.
const PIECE_COST: u32 = 8;

/// One thing that a chunk has.
#[derive(Clone, Copy)]
pub enum Part {
    Piece(Piece),
    /// The clear at this place in the draw list.
    Clear(u32),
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
    next_clear: usize,
    /// The next child: its family, its parent, and its number among that parent's.
    child: [u32; 3],
    /// How far the stipple pattern has come where the next chunk starts. It is `None` while a chunk that ends inside a
    /// stippled strip is being binned, since only the places of its vertices tell.
    pub stippled_pixels: Option<f64>,
}

impl<'a> Chunker<'a> {
    pub fn new(draws: &'a DrawList) -> Self {
        Self { draws, next: Piece::default(), next_clear: 0, child: [0; 3], stippled_pixels: Some(0.0) }
    }

    pub fn is_done(&self) -> bool {
        self.next.draw as usize == self.draws.records.len() && self.next_clear == self.draws.clears.len()
    }

    pub fn estimated_chunks(&self, wave: &Wave) -> usize {
        let pieces = self.draws.len() as u64 * u64::from(PIECE_COST);
        let cost = self.draws.weight.saturating_add(pieces + wave.cost);
        cost.div_ceil(CHUNK_PRIMITIVES.into()).try_into().unwrap_or(usize::MAX)
    }

    /// Where the parents of the next wave start, if the next chunk has to wait for one. The caller runs it.
    pub fn begin_wave(&mut self, wave: &Wave) -> Option<Piece> {
        let has_parents = self.draws.records.get(self.next.draw as usize).is_some_and(|record| record.has_parents);
        let is_due = has_parents && self.child[0] as usize == wave.families.len();
        is_due.then(|| {
            self.child = [0; 3];
            self.next
        })
    }

    /// Replaces `parts` by those of the next chunk, unless there is none, or it has to wait for another wave or for
    /// [`Self::stippled_pixels`].
    pub fn next_chunk(&mut self, wave: &Wave, parts: &mut Vec<Part>) -> Option<Stipple> {
        let start = self.stippled_pixels?;
        parts.clear();
        let mut room = CHUNK_PRIMITIVES;
        while self.take_clears(&mut room, parts)
            && let Some(record) = self.draws.records.get(self.next.draw as usize)
        {
            let weight = u32::from(record.weight);
            if record.has_parents {
                if self.take_children(wave, weight, &mut room, parts) {
                    continue;
                }
                break;
            }
            let left = record.primitives - self.next.first;
            let fit = if weight == 1 { room } else { room / weight };
            // What could fit a chunk whole is not split: pieces that repeat are assembled once.
            if left > fit && !parts.is_empty() {
                break;
            }
            let mut piece = Piece { count: left.min(fit), ..self.next };
            if record.instances > 1 && self.draws.state_of(record.side).packs_instances() {
                piece.later_instances = (fit / left).clamp(1, record.instances - piece.instance) - 1;
            }
            room = room.saturating_sub(piece.count * (piece.later_instances + 1) * weight + PIECE_COST);
            self.next = piece.successor(self.draws);
            parts.push(Part::Piece(piece));
        }
        if parts.is_empty() {
            return None;
        }
        let runs_on = self.next.first > 0 && self.draws.record(self.next.draw).1.pipeline().stipples_across_chunks();
        if runs_on {
            self.stippled_pixels = None;
        }
        Some(Stipple { start, runs_on })
    }

    /// Adds the clears that come before the next piece, as far as they fit `room`. True if that is all of them.
    #[inline]
    fn take_clears(&mut self, room: &mut u32, parts: &mut Vec<Part>) -> bool {
        while let Some((_, clear)) = self.draws.clears.get(self.next_clear).filter(|clear| clear.0 <= self.next.draw) {
            if *room == 0 {
                return false;
            }
            parts.push(Part::Clear(self.next_clear as u32));
            *room = room.saturating_sub(clear.layers.len() as u32 + PIECE_COST);
            self.next_clear += 1;
        }
        true
    }

    /// Adds the children of the current family that fit `room`. True if that finishes the family.
    fn take_children(&mut self, wave: &Wave, weight: u32, room: &mut u32, parts: &mut Vec<Part>) -> bool {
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
            parts.push(Part::Piece(piece));
        }
        let is_finished = self.child[1] as usize == family.children.len();
        if is_finished {
            (self.child, self.next) = ([index + 1, 0, 0], family.piece.successor(self.draws));
        }
        is_finished
    }
}
