//! Cuts the draws into chunks, one at a time, so that a draw of any size takes no memory. The cuts depend only on
//! the draws.

use super::Topology;
use crate::draws::DrawList;

/// The most primitives in a chunk.
pub const CHUNK_PRIMITIVES: u32 = 2048;
/// What starting a piece costs, in primitives.
const PIECE_COST: u32 = 8;
/// A stipple pattern runs on from piece to piece only inside a chunk, so a stippled strip gets this many in one.
const STIPPLED_PIECES: usize = 16;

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

/// Some primitives in a row of one instance of one draw.
#[derive(Clone, Copy, Debug, Default)]
pub struct Piece {
    pub draw: u32,
    pub instance: u32,
    pub first: u32,
    pub count: u32,
    /// The strip that the first primitive is in.
    pub strip: Strip,
}

pub struct Chunker<'a> {
    pub draws: &'a DrawList,
    next: Piece,
}

impl<'a> Chunker<'a> {
    pub fn new(draws: &'a DrawList) -> Self {
        Self { draws, next: Piece::default() }
    }

    pub fn is_done(&self) -> bool {
        self.next.draw as usize == self.draws.records.len()
    }

    pub fn estimated_chunks(&self) -> usize {
        let cost = self.draws.primitives.saturating_add(self.draws.records.len() as u64 * u64::from(PIECE_COST));
        cost.div_ceil(CHUNK_PRIMITIVES.into()).try_into().unwrap_or(usize::MAX)
    }

    /// Replaces `pieces` by those of the next chunk, if there is one.
    pub fn next_chunk(&mut self, pieces: &mut Vec<Piece>) -> bool {
        pieces.clear();
        let mut room = CHUNK_PRIMITIVES;
        while let Some(record) = self.draws.records.get(self.next.draw as usize) {
            let (left, next) = (record.primitives - self.next.first, &mut self.next);
            // What could fit a chunk whole is not split: pieces that repeat are assembled once.
            if left > room && !pieces.is_empty() {
                let is_stippled = || self.draws.state_of(record.side).pipeline().stipples_strips();
                if next.first == 0 || pieces.len() >= STIPPLED_PIECES || !is_stippled() {
                    break;
                }
                room = CHUNK_PRIMITIVES;
            }
            let count = left.min(room);
            pieces.push(Piece { count, ..*next });
            room = room.saturating_sub(count + PIECE_COST);
            if count < left {
                next.strip = super::assemble::pass_restarts(self.draws, &Piece { count, ..*next });
                next.first += count;
            } else if next.instance + 1 < record.instances {
                *next = Piece { draw: next.draw, instance: next.instance + 1, ..Piece::default() };
            } else {
                *next = Piece { draw: next.draw + 1, ..Piece::default() };
            }
        }
        !pieces.is_empty()
    }
}
