//! Turns constructs into basic blocks, in the order of the text.
//!
//! Each side of a branch has a block of its own, so a block that leads to a join leads nowhere else. A *position*
//! counts the start of each block, where its phis are defined, then its instructions, and then its exit.

use super::machine::{Inst, Item, VReg};
use crate::ir::{Odds, Value, Var};
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    Return,
    Jump(usize),
    /// To the first block if the condition of the last instruction holds.
    Branch([usize; 2]),
}

#[derive(Default)]
pub struct Block {
    pub insts: Range<usize>,
    /// The blocks that lead here. That of a loop's back edge is last.
    pub predecessors: SmallVec<[usize; 2]>,
    pub phis: Vec<VReg>,
    /// What the phis get of the block that it jumps to.
    pub arguments: Vec<VReg>,
    pub exit: Exit,
    /// The innermost first side of a branch around it.
    pub side: Option<usize>,
    /// If a loop starts here, the block that jumps back.
    pub latch: Option<usize>,
    pub is_cold: bool,
    pub is_preamble: bool,
    pub leaves_loop: bool,
}

/// The first side of a branch. Control skips from its end to a later block, and so past uses of values.
pub struct Side {
    pub last_block: usize,
    pub next_block: usize,
    pub outer: Option<usize>,
}

#[derive(Default)]
pub struct Graph {
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
    pub sides: Vec<Side>,
}

impl Graph {
    pub fn new(items: Vec<Item>) -> Self {
        let mut builder = GraphBuilder::default();
        builder.graph.insts.reserve(items.len());
        builder.begin(&[]);
        items.into_iter().for_each(|item| builder.add(item));
        builder.finish()
    }

    pub fn start(&self, block: usize) -> u32 {
        (self.blocks[block].insts.start + 2 * block) as u32
    }

    pub fn position(&self, block: usize, inst: usize) -> u32 {
        (inst + 2 * block + 1) as u32
    }

    pub fn end(&self, block: usize) -> u32 {
        self.position(block, self.blocks[block].insts.end)
    }
}

struct OpenIf {
    /// The block that branches, until the second side has begun.
    branch: Option<usize>,
    side: usize,
    odds: Odds,
    was_cold: bool,
    breaks_before: usize,
    edges: Vec<usize>,
}

enum Open {
    If(OpenIf),
    Scope { label: Value, edges: Vec<usize> },
    Loop { header: usize },
}

#[derive(Default)]
struct GraphBuilder {
    graph: Graph,
    open: Vec<Open>,
    /// It is none where control cannot arrive.
    current: Option<usize>,
    side: Option<usize>,
    is_cold: bool,
    breaks: usize,
    /// The sides that can only be left by the jump of their last block.
    single_exit_sides: Vec<usize>,
    phi_names: Vec<Vec<Var>>,
    sets: Vec<Vec<(Var, VReg)>>,
}

impl GraphBuilder {
    fn add(&mut self, item: Item) {
        match (item, self.current) {
            (Item::Else, _) => self.start_second_side(),
            (Item::End, _) => self.close(),
            (_, None) => unreachable!("simplify leaves nothing where control cannot arrive"),
            (Item::Inst(inst), Some(block)) => {
                self.graph.insts.push(inst);
                self.graph.blocks[block].insts.end += 1;
            }
            (Item::Set(var, vreg), Some(block)) => self.sets[block].push((var, vreg)),
            (Item::Get(var, vreg), Some(block)) => {
                self.phi_names[block].push(var);
                self.graph.blocks[block].phis.push(vreg);
            }
            (Item::Scope(label), _) => self.open.push(Open::Scope { label, edges: Vec::new() }),
            (Item::If(odds), Some(block)) => self.open_if(block, odds),
            (Item::Once, Some(block)) => {
                self.open_if(block, Odds::Unlikely);
                self.graph.blocks[block + 1].is_preamble = true;
            }
            (Item::Loop, Some(block)) => {
                self.join(&[block]);
                self.open.push(Open::Loop { header: block + 1 });
            }
            (Item::Break(label), Some(block)) => self.leave(block, label),
        }
    }

    fn begin(&mut self, predecessors: &[usize]) -> usize {
        let first = self.graph.insts.len();
        self.graph.blocks.push(Block {
            insts: first..first,
            predecessors: predecessors.into(),
            side: self.side,
            is_cold: self.is_cold,
            ..Block::default()
        });
        self.phi_names.push(Vec::new());
        self.sets.push(Vec::new());
        *self.current.insert(self.graph.blocks.len() - 1)
    }

    fn join(&mut self, edges: &[usize]) {
        self.current = None;
        if !edges.is_empty() {
            let block = self.begin(edges);
            edges.iter().for_each(|&edge| self.graph.blocks[edge].exit = Exit::Jump(block));
        }
    }

    fn open_if(&mut self, branch: usize, odds: Odds) {
        let side = self.graph.sides.len();
        self.graph.sides.push(Side { last_block: 0, next_block: 0, outer: self.side });
        let open = OpenIf {
            branch: Some(branch),
            side,
            odds,
            was_cold: self.is_cold,
            breaks_before: self.breaks,
            edges: vec![],
        };
        self.open.push(Open::If(open));
        self.side = Some(side);
        self.is_cold |= odds == Odds::Unlikely;
        self.begin(&[branch]);
    }

    fn start_second_side(&mut self) {
        let Some(Open::If(open)) = self.open.last_mut() else { return };
        let Some(branch) = open.branch.take() else { return };
        open.edges.extend(self.current);
        let side = &mut self.graph.sides[open.side];
        side.last_block = self.graph.blocks.len() - 1;
        side.next_block = side.last_block + 1;
        // Any `Break` from a side that also falls through goes further than the join.
        if self.current.is_some() || self.breaks == open.breaks_before + 1 {
            self.single_exit_sides.push(open.side);
        }
        self.side = side.outer;
        self.is_cold = open.was_cold || open.odds == Odds::Likely;
        let second = self.begin(&[branch]);
        self.graph.blocks[branch].exit = Exit::Branch([branch + 1, second]);
    }

    fn leave(&mut self, block: usize, target: Value) {
        for construct in self.open.iter_mut().rev() {
            match construct {
                Open::Loop { .. } => self.graph.blocks[block].leaves_loop = true,
                Open::Scope { label, edges } if *label == target => {
                    edges.push(block);
                    break;
                }
                _ => {}
            }
        }
        self.breaks += 1;
        self.current = None;
    }

    fn close(&mut self) {
        self.start_second_side();
        match self.open.pop().expect("an End has an opener") {
            Open::If(OpenIf { mut edges, was_cold, .. }) => {
                let is_only_way_on = |block: usize| edges.is_empty() && self.sets[block].is_empty();
                let can_go_on = self.is_cold == was_cold && self.current.is_some_and(is_only_way_on);
                self.is_cold = was_cold;
                if !can_go_on {
                    edges.extend(self.current);
                    self.join(&edges);
                }
            }
            Open::Scope { mut edges, .. } => {
                edges.extend(self.current);
                self.join(&edges);
            }
            Open::Loop { header } => {
                let Some(latch) = self.current.take() else { return };
                self.graph.blocks[latch].exit = Exit::Jump(header);
                self.graph.blocks[header].predecessors.push(latch);
                self.graph.blocks[header].latch = Some(latch);
            }
        }
    }

    fn finish(mut self) -> Graph {
        for (block, sets) in self.graph.blocks.iter_mut().zip(&mut self.sets) {
            let Exit::Jump(target) = block.exit else { continue };
            sets.sort_unstable_by_key(|&(var, _)| var);
            let argument = |phi: &Var| {
                let found = sets.binary_search_by_key(phi, |&(var, _)| var);
                sets[found.expect("each edge sets each phi")].1
            };
            block.arguments = self.phi_names[target].iter().map(argument).collect();
        }
        for &side in &self.single_exit_sides {
            let side = &mut self.graph.sides[side];
            if let Exit::Jump(target) = self.graph.blocks[side.last_block].exit {
                side.next_block = side.next_block.max(target);
            }
        }
        self.graph
    }
}
