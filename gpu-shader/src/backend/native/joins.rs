//! Decides what the registers hold where paths meet, and what each path has to move for that.

use super::draft::{Edge, Spot, Transfer};
use super::graph::Graph;
use super::liveness::{Gain, Liveness};
use super::machine::{Bank, Class, VReg};
use super::pressure::{self, Peak};
use super::registers::{Held, Registers, members};
use super::webs::Webs;
use smallvec::SmallVec;

/// The phis of a loop leave this many registers to its first instructions.
const WORKING_REGISTERS: usize = 2;
/// A value's weight in a loop comes from this many of its uses at most.
const MAX_WEIGHED_USES: usize = 32;

/// The registers of each class.
pub type State = [Registers; 2];

/// A value that should get a register, and those that it has on the way in, the best first.
struct Candidate {
    held: Held,
    registers: SmallVec<[u8; 2]>,
}

pub struct Joins<'a> {
    graph: &'a Graph,
    liveness: &'a Liveness<'a>,
    webs: &'a Webs,
    banks: [Bank; 2],
    peaks: [Vec<Peak>; 2],
}

/// Gives each candidate a register, and if it can the one that it has already.
fn seat(candidates: &[Candidate], bank: Bank) -> Registers {
    let mut registers = Registers::default();
    let mut waiting: Vec<&Candidate> = candidates.iter().collect();
    for choice in 0..2 {
        waiting.retain(|candidate| {
            let register = candidate.registers.get(choice).filter(|&&register| registers.get(register).is_none());
            register.inspect(|&&register| registers.put(register, candidate.held)).is_none()
        });
    }
    for (candidate, register) in waiting.into_iter().zip(members(bank.registers & !registers.occupied())) {
        registers.put(register, candidate.held);
    }
    registers
}

impl<'a> Joins<'a> {
    pub fn new(graph: &'a Graph, liveness: &'a Liveness, webs: &'a Webs, banks: [Bank; 2]) -> Self {
        let peaks = Class::ALL.map(|class| pressure::of_loops(graph, liveness, class));
        Self { graph, liveness, webs, banks, peaks }
    }

    /// What a register would note of `vreg` at the start of `block`, if it is live there.
    fn held(&self, vreg: VReg, block: usize, is_stored: bool) -> Option<Held> {
        let next_use = self.liveness.next_use(vreg, block, self.graph.start(block))?;
        Some(Held { vreg, next_use, is_stored })
    }

    fn is_phi_of(&self, vreg: VReg, block: usize) -> bool {
        block > 0 && self.liveness.lives[vreg.index()].definition == self.graph.start(block)
    }

    /// A value stays in a register if every path that is not rare has it in one. A phi needs only one such path.
    pub fn after_branches(&self, block: usize, class: Class, edges: &[(usize, &State)]) -> Registers {
        let graph = self.graph;
        let has_warm_edge = edges.iter().any(|&(edge, _)| !graph.blocks[edge].is_cold);
        // The last edge mostly skips what the others run, so it is the one that should move nothing.
        let warm = edges.iter().rev().filter(|&&(edge, _)| !has_warm_edge || !graph.blocks[edge].is_cold);
        let warm: SmallVec<[_; 2]> = warm.map(|&(edge, state)| (edge, &state[class.index()])).collect();
        let mut candidates = Vec::new();
        for (register, Held { vreg, .. }) in warm[0].1.iter() {
            if warm.iter().all(|(_, registers)| registers.find(vreg).is_some()) {
                let is_stored = warm.iter().all(|(_, registers)| registers.is_stored(vreg));
                let held = self.held(vreg, block, is_stored);
                candidates.extend(held.map(|held| Candidate { held, registers: [register][..].into() }));
            }
        }
        for (index, &phi) in graph.blocks[block].phis.iter().enumerate().filter(|(_, phi)| phi.class() == class) {
            let sources =
                warm.iter().filter_map(|&(edge, registers)| registers.find(graph.blocks[edge].arguments[index]));
            let registers: SmallVec<[u8; 2]> = sources.take(2).collect();
            if !registers.is_empty() {
                candidates.extend(self.held(phi, block, false).map(|held| Candidate { held, registers }));
            }
        }
        let bank = self.banks[class.index()];
        candidates.sort_by_key(|candidate| candidate.held.idleness(graph.start(block)));
        candidates.truncate(bank.registers.count_ones() as usize);
        seat(&candidates, bank)
    }

    /// The phis come first. What the loop leaves over goes to the values from outside that it uses most.
    pub fn before_loop(&self, header: usize, class: Class, entry: &Registers) -> Registers {
        let bank = self.banks[class.index()];
        let count = bank.registers.count_ones() as usize;
        let peak = self.peaks[class.index()][header];
        let mut candidates = self.loop_phis(header, class, entry);
        let mut excess = peak.values - count as i32;
        while excess > 0 && candidates.pop_if(|last| last.held.next_use.position > peak.position).is_some() {
            excess -= 1;
        }
        candidates.truncate(count - WORKING_REGISTERS);
        // One register stays free for what is loaded inside the loop.
        let spare = (count as i32 - 1 - peak.values.max(candidates.len() as i32)).max(0) as usize;
        if spare > 0 {
            candidates.extend(self.loop_guests(header, class, entry).take(spare));
        }
        seat(&candidates, bank)
    }

    /// The live phis of a loop, in the order of their first uses.
    fn loop_phis(&self, header: usize, class: Class, entry: &Registers) -> Vec<Candidate> {
        let block = &self.graph.blocks[header];
        let arguments = &self.graph.blocks[block.predecessors[0]].arguments;
        let candidate = |(&phi, &argument): (&VReg, &VReg)| {
            let held = self.held(phi, header, false).filter(|_| phi.class() == class)?;
            Some(Candidate { held, registers: entry.find(argument).into_iter().collect() })
        };
        let mut candidates: Vec<Candidate> = block.phis.iter().zip(arguments).filter_map(candidate).collect();
        candidates.sort_by_key(|candidate| candidate.held.next_use.position);
        candidates
    }

    /// The values from outside that a loop gains from, the best first, and then those that merely have a register.
    fn loop_guests(&self, header: usize, class: Class, entry: &Registers) -> impl Iterator<Item = Candidate> {
        let block = &self.graph.blocks[header];
        let end = self.graph.end(block.latch.expect("a header has a latch"));
        let weight = |vreg: VReg| -> u32 {
            let uses = self.liveness.uses_after(vreg, self.graph.start(header)).iter().take(MAX_WEIGHED_USES);
            let warm = uses.take_while(|found| found.position <= end).filter(|found| found.is_cold == block.is_cold);
            warm.map(|found| if found.gain == Gain::Load { 3 } else { u32::from(found.gain == Gain::Little) }).sum()
        };
        let invariants = self.liveness.invariants[header].iter().filter(|vreg| vreg.class() == class);
        let mut guests: Vec<(u32, VReg)> = invariants.map(|&vreg| (weight(vreg), vreg)).collect();
        guests.retain(|&(weight, _)| weight > 0);
        guests.sort_by_key(|&(weight, _)| std::cmp::Reverse(weight));
        guests.extend(entry.iter().map(|(_, held)| (weight(held.vreg), held.vreg)).filter(|&(weight, _)| weight == 0));
        guests.into_iter().filter_map(move |(_, vreg)| {
            let is_stored = entry.is_stored(vreg) || self.liveness.lives[vreg.index()].is_read_from_memory;
            Some(Candidate {
                held: self.held(vreg, header, is_stored)?,
                registers: entry.find(vreg).into_iter().collect(),
            })
        })
    }

    /// What takes the registers from `before`, at the end of `source`, to `after`, at the start of `target`.
    pub fn edge(&self, (source, before): (usize, &State), (target, after): (usize, &State)) -> Edge {
        let start = self.graph.start(target);
        let spot = |vreg: VReg| Spot { vreg, register: before[vreg.class().index()].find(vreg) };
        let mut transfers = Vec::new();
        for (&phi, &argument) in self.graph.blocks[target].phis.iter().zip(&self.graph.blocks[source].arguments) {
            let register = after[phi.class().index()].find(phi);
            let shares_slot = self.webs.slot(phi) == self.webs.slot(argument);
            let is_in_place = register.is_none() && shares_slot && before[phi.class().index()].is_stored(argument);
            if !is_in_place && self.liveness.is_live(phi, target, start) {
                transfers.push(Transfer { from: spot(argument), to: Spot { vreg: phi, register } });
            }
        }
        for (before, after) in before.iter().zip(after) {
            for (register, held) in after.iter().filter(|(_, held)| !self.is_phi_of(held.vreg, target)) {
                if before.find(held.vreg) != Some(register) {
                    transfers.push(Transfer { from: spot(held.vreg), to: Spot::in_register(held.vreg, register) });
                }
            }
            for (register, Held { vreg, .. }) in before.iter().filter(|(_, held)| !held.is_stored) {
                if !self.is_phi_of(vreg, target) && after.is_stored(vreg) && self.liveness.is_live(vreg, target, start)
                {
                    transfers.push(Transfer { from: Spot::in_register(vreg, register), to: Spot::in_memory(vreg) });
                }
            }
        }
        Edge { transfers, occupied: after.each_ref().map(Registers::occupied) }
    }
}
