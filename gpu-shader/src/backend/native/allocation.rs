//! What allocating registers gives.

use super::graph::Graph;
use super::machine::{Location, Move};
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Line {
    /// An instruction of the graph, and where its operands start among the allocation's.
    Inst {
        inst: usize,
        first_operand: usize,
    },
    Move(Move),
}

/// A function in which every value has its place.
pub struct Allocation {
    pub graph: Graph,
    pub lines: Vec<Line>,
    /// The lines of each block.
    pub blocks: Vec<Range<usize>>,
    pub operands: Vec<Location>,
    pub frame_bytes: u32,
}
