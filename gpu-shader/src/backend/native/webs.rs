//! Finds the values that are one variable to a programmer: a phi, what it gets, and so on.
//!
//! The values of such a *web* prefer one register. Those that are never live together also share a slot. An edge then
//! has little or nothing to move.

use super::graph::Graph;
use super::liveness::Liveness;
use super::machine::VReg;
use smallvec::SmallVec;

/// A value gets a slot of its own rather than be tested against more than this many others.
const MAX_RIVALS: usize = 4;

pub struct Webs {
    /// For each value, the one that names its web.
    webs: Vec<u32>,
    /// For each value, the one that names its slot.
    slots: Vec<u32>,
}

fn root(parents: &mut [u32], mut index: usize) -> usize {
    while parents[index] as usize != index {
        parents[index] = parents[parents[index] as usize];
        index = parents[index] as usize;
    }
    index
}

fn connect(graph: &Graph, liveness: &Liveness, pool_rows: &[Option<u32>]) -> Vec<u32> {
    let mut parents: Vec<u32> = (0..pool_rows.len() as u32).collect();
    let mut last_edge = vec![usize::MAX; pool_rows.len()];
    for (index, block) in graph.blocks.iter().enumerate().filter(|(_, block)| !block.phis.is_empty()) {
        for &edge in &block.predecessors {
            for (&phi, &argument) in block.phis.iter().zip(&graph.blocks[edge].arguments) {
                let life = liveness.lives[argument.index()];
                let has_own_place = pool_rows[argument.index()].is_some() || life.is_kept || life.is_written_to_memory;
                let feeds_another = std::mem::replace(&mut last_edge[argument.index()], edge) == edge;
                if !has_own_place && !feeds_another && !liveness.is_live(argument, index, graph.start(index)) {
                    let joined = root(&mut parents, argument.index());
                    parents[joined] = root(&mut parents, phi.index()) as u32;
                }
            }
        }
    }
    (0..parents.len()).map(|index| root(&mut parents, index) as u32).collect()
}

impl Webs {
    pub fn new(graph: &Graph, liveness: &Liveness, pool_rows: &[Option<u32>]) -> Self {
        let webs = connect(graph, liveness, pool_rows);
        let mut slots: Vec<u32> = (0..webs.len() as u32).collect();
        // For each web, the values in its shared slot that have uses further on in the text.
        let mut tenants: Vec<SmallVec<[VReg; MAX_RIVALS]>> = vec![SmallVec::new(); webs.len()];
        let mut shared_slots: Vec<Option<u32>> = vec![None; webs.len()];
        let mut define = |vreg: VReg, block: usize, position: u32| {
            let web = webs[vreg.index()] as usize;
            let rivals = &mut tenants[web];
            rivals.retain(|rival| liveness.lives[rival.index()].last > position);
            if rivals.len() < MAX_RIVALS && rivals.iter().all(|&rival| !liveness.is_live(rival, block, position)) {
                rivals.push(vreg);
                slots[vreg.index()] = *shared_slots[web].get_or_insert(vreg.index() as u32);
            }
        };
        for (index, block) in graph.blocks.iter().enumerate() {
            block.phis.iter().for_each(|&phi| define(phi, index, graph.start(index)));
            for inst in block.insts.clone() {
                let outputs = graph.insts[inst].operands.iter().filter_map(|operand| operand.output());
                outputs.for_each(|output| define(output, index, graph.position(index, inst)));
            }
        }
        Self { webs, slots }
    }

    pub fn web(&self, vreg: VReg) -> usize {
        self.webs[vreg.index()] as usize
    }

    pub fn slot(&self, vreg: VReg) -> usize {
        self.slots[vreg.index()] as usize
    }
}
