//! Gives addresses in the frame to the values that are spilled. Those whose lives do not overlap share one, so that a
//! frame stays in the cache.

use super::draft::Draft;
use super::graph::Graph;
use super::liveness::Liveness;
use super::machine::{Bank, Class, VReg};
use super::webs::Webs;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The first and the last position at which a slot is in use.
type Span = (u32, u32);

fn spans(graph: &Graph, liveness: &Liveness, webs: &Webs) -> Vec<Span> {
    let mut spans = vec![(u32::MAX, 0); liveness.lives.len()];
    let mut include = |vreg: VReg, first: u32, last: u32| {
        let span = &mut spans[webs.slot(vreg)];
        *span = (span.0.min(first), span.1.max(last));
    };
    let phis = graph.blocks.iter().flat_map(|block| block.phis.iter().copied());
    let outputs = graph.insts.iter().flat_map(|inst| &inst.operands).filter_map(|operand| operand.output());
    for vreg in phis.chain(outputs) {
        let life = liveness.lives[vreg.index()];
        if life.is_kept { include(vreg, 0, u32::MAX) } else { include(vreg, life.definition, life.last) }
    }
    // The edges to a phi write its slot.
    for block in graph.blocks.iter().filter(|block| !block.phis.is_empty()) {
        let ends = block.predecessors.iter().map(|&edge| graph.end(edge));
        let (first, last) = ends.fold((u32::MAX, 0), |(first, last), end| (first.min(end), last.max(end)));
        block.phis.iter().for_each(|&phi| include(phi, first, last));
    }
    spans
}

pub struct Slots {
    /// The offset of each slot of [`Webs::slot`] that is in use.
    pub offsets: Vec<u32>,
    pub frame_bytes: u32,
}

impl Slots {
    /// `frame_bytes` are taken already.
    pub fn new(
        (graph, liveness, webs): (&Graph, &Liveness, &Webs),
        draft: &Draft,
        pool_rows: &[Option<u32>],
        banks: [Bank; 2],
        frame_bytes: u32,
    ) -> Self {
        let mut classes: Vec<Option<Class>> = vec![None; pool_rows.len()];
        for vreg in draft.spilled().filter(|vreg| pool_rows[vreg.index()].is_none()) {
            classes[webs.slot(vreg)] = Some(vreg.class());
        }
        let spans = spans(graph, liveness, webs);
        let mut slots = Self { offsets: vec![0; pool_rows.len()], frame_bytes };
        for class in Class::ALL {
            let mut wanted: Vec<usize> = (0..classes.len()).filter(|&slot| classes[slot] == Some(class)).collect();
            wanted.sort_by_key(|&slot| spans[slot].0);
            slots.place(&wanted, &spans, banks[class.index()].bytes);
        }
        slots
    }

    fn place(&mut self, wanted: &[usize], spans: &[Span], bytes: u32) {
        self.frame_bytes = self.frame_bytes.next_multiple_of(bytes);
        // Each offset that has been given out, by when it is free again.
        let mut given: BinaryHeap<Reverse<(u32, u32)>> = BinaryHeap::new();
        for &slot in wanted {
            let (first, last) = spans[slot];
            let offset = match given.peek() {
                Some(&Reverse((busy_until, offset))) if busy_until < first => {
                    given.pop();
                    offset
                }
                _ => {
                    self.frame_bytes += bytes;
                    self.frame_bytes - bytes
                }
            };
            given.push(Reverse((last, offset)));
            self.offsets[slot] = offset;
        }
    }
}
