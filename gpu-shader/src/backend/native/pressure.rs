//! How many registers each loop needs for the values that it defines itself.

use super::graph::{Exit, Graph};
use super::liveness::Liveness;
use super::machine::{Class, VReg};

/// A barrier or a call leaves no register alone, which is as if it needed them all and more.
const CLOBBERING: i32 = 1 << 24;

/// The most values of one class that are live at once, and the first position where they are.
#[derive(Clone, Copy, Default)]
pub struct Peak {
    pub values: i32,
    pub position: u32,
}

impl Peak {
    fn raise(&mut self, other: Self) {
        if other.values > self.values {
            *self = other;
        }
    }
}

/// How many values of `class` are live after each position, if each lives from its definition to its last use.
fn live_counts(graph: &Graph, liveness: &Liveness, class: Class) -> Vec<i32> {
    let mut counts = vec![0; graph.end(graph.blocks.len() - 1) as usize + 2];
    let phis = graph.blocks.iter().flat_map(|block| block.phis.iter().copied());
    let outputs = graph.insts.iter().flat_map(|inst| &inst.operands).filter_map(|operand| operand.output());
    for vreg in phis.chain(outputs).filter(|vreg| vreg.class() == class) {
        let life = liveness.lives[vreg.index()];
        if !life.is_kept {
            counts[life.definition as usize] += 1;
            counts[life.last.max(life.definition + 1) as usize] -= 1;
        }
    }
    (1..counts.len()).for_each(|position| counts[position] += counts[position - 1]);
    counts
}

/// An entry for each block, which means something where a loop starts. Rare branches do not count.
pub fn of_loops(graph: &Graph, liveness: &Liveness, class: Class) -> Vec<Peak> {
    let mut peaks = vec![Peak::default(); graph.blocks.len()];
    if graph.blocks.iter().all(|block| block.latch.is_none()) {
        return peaks;
    }
    let counts = live_counts(graph, liveness, class);
    let mut open: Vec<usize> = Vec::new();
    for (index, block) in graph.blocks.iter().enumerate() {
        open.extend(block.latch.map(|_| index));
        let Some(&header) = open.last() else { continue };
        if block.is_cold == graph.blocks[header].is_cold {
            peaks[header].raise(Peak { values: counts[graph.start(index) as usize], position: graph.start(index) });
            for inst in block.insts.clone() {
                let position = graph.position(index, inst);
                let values = if graph.insts[inst].clobbers { CLOBBERING } else { counts[position as usize] };
                peaks[header].raise(Peak { values, position });
            }
        }
        if block.exit == Exit::Jump(header) {
            open.pop();
            if let Some(&outer) = open.last().filter(|&&outer| graph.blocks[outer].is_cold == block.is_cold) {
                let inner = peaks[header];
                peaks[outer].raise(inner);
            }
            let own_phis = graph.blocks[header].phis.iter().filter(|phi: &&VReg| phi.class() == class).count();
            peaks[header].values -= counts[graph.start(header) as usize] - own_phis as i32;
        }
    }
    peaks
}
