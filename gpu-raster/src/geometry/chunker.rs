//! Cuts the draws into chunks, one at a time, so that a draw of any size takes no memory. The cuts depend only on
//! the draws.

use crate::draws::DrawList;

/// The most primitives in a chunk.
pub const CHUNK_PRIMITIVES: u32 = 2048;
/// What starting a piece costs, in primitives.
const PIECE_COST: u32 = 8;

/// Some primitives in a row of one instance of one draw.
#[derive(Clone, Copy, Debug, Default)]
pub struct Piece {
    pub draw: u32,
    pub instance: u32,
    pub first: u32,
    pub count: u32,
    /// The element at which the strip or fan of the first primitive began.
    pub strip_start: u32,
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
                break;
            }
            let count = left.min(room);
            pieces.push(Piece { count, ..*next });
            room = room.saturating_sub(count + PIECE_COST);
            if count < left {
                let restart = super::assemble::last_restart(self.draws, next.draw, next.first..next.first + count);
                next.strip_start = restart.map_or(next.strip_start, |element| element + 1);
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
