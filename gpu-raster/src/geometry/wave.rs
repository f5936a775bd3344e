//! The stages that say how much work follows them: tessellation control, and tasks.
//!
//! A patch or a task is a *parent*, and its tessellated primitives or its mesh workgroups are its *children*. Parents
//! run ahead of the chunks, in parallel, a wave of bounded size at a time. Their children are then counted, so the
//! chunker cuts those like any other primitives, inside a parent too. A wave outlasts rounds, so no parent runs twice.

use super::piece::Piece;
use super::shaded::grow;
use crate::draws::DrawList;
use gpu_core::memory::OVERREAD_BYTES;
use gpu_shader::ir::LANES;

/// A wave ends with the family that takes it past either of these. Neither depends on the threads, so no cut does.
const WAVE_WORDS: usize = (2 << 20) / 4;
const WAVE_FAMILIES: usize = 4096;

/// The parents of one piece.
pub struct Family {
    pub piece: Piece,
    /// The `PrimitiveId` of the first patch.
    pub first_primitive: u32,
    /// How many children each parent has.
    pub children: Vec<u32>,
    /// What the parents hand on: where in the wave, and how many words.
    words: [usize; 2],
}

/// The patches or tasks that have run ahead, with what they hand on.
#[derive(Default)]
pub struct Wave {
    pub(crate) families: Vec<Family>,
    /// What all children together take of chunks.
    pub(crate) cost: u64,
    words: Vec<u32>,
}

impl Wave {
    pub(crate) fn clear(&mut self) {
        self.families.clear();
        self.cost = 0;
    }

    /// A family, and what its parents hand on. Those words are padded as a span is.
    pub(crate) fn family(&self, index: u32) -> (&Family, &[u32]) {
        let family = &self.families[index as usize];
        (family, &self.words[family.words[0]..][..family.words[1]])
    }

    /// Makes families of the parents from `next` on, and passes over the draws that have none.
    pub(crate) fn plan(&mut self, draws: &DrawList, mut next: Piece) {
        self.clear();
        let mut used = 0;
        while (next.draw as usize) < draws.records.len() && used < WAVE_WORDS && self.families.len() < WAVE_FAMILIES {
            let (record, state) = draws.record(next.draw);
            let Some(parents) = state.pipeline().stages.as_ref().and_then(|stages| stages.parents) else {
                next = Piece { draw: next.draw + 1, ..Piece::default() };
                continue;
            };
            let piece = Piece { count: parents.in_a_family.min(record.primitives - next.first), ..next };
            let words = (piece.count as usize).next_multiple_of(LANES) * parents.words_each + OVERREAD_BYTES / 4;
            self.families.push(Family { piece, first_primitive: 0, children: Vec::new(), words: [used, words] });
            (used, next) = (used + words, piece.successor(draws));
        }
        grow(&mut self.words, used);
    }

    /// Each family that is planned, with the room for what its parents hand on.
    pub(crate) fn planned(&mut self) -> impl Iterator<Item = (&mut Family, &mut [u32])> {
        let mut rest = &mut self.words[..];
        self.families.iter_mut().map(move |family| {
            let words = rest.split_off_mut(..family.words[1]).expect("the plan has made room");
            (family, words)
        })
    }

    /// Adds up the children, once all parents have run.
    pub(crate) fn count_children(&mut self, draws: &DrawList) {
        let cost = |family: &Family| {
            let weight = draws.records[family.piece.draw as usize].weight;
            family.children.iter().map(|&count| u64::from(count)).sum::<u64>() * u64::from(weight)
        };
        self.cost = self.families.iter().map(cost).sum();
    }
}

/// The children of a piece, as the parent of each run of them and their numbers among that parent's.
pub fn children_of<'a>(family: &'a Family, piece: &Piece) -> impl Iterator<Item = (u32, std::ops::Range<u32>)> + 'a {
    let (mut first, mut left) = (piece.first, piece.count);
    let parents = (piece.parent..).zip(&family.children[piece.parent as usize..]).filter(|&(_, &count)| count > 0);
    parents.map_while(move |(parent, &count)| {
        let taken = first..count.min(first + left);
        (first, left) = (0, left - taken.len() as u32);
        (!taken.is_empty()).then_some((parent, taken))
    })
}
