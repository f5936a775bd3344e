//! Assigns registers in one walk over the blocks, so its time is linear.
//!
//! When registers run out, the value whose next use is furthest gives its own up, and is stored only then. A rare
//! branch therefore pays for its own spills.

use super::draft::{Draft, Edge, Spot, Step, Transfer};
use super::graph::{Exit, Graph};
use super::joins::{Joins, State};
use super::liveness::{Gain, Liveness, Use};
use super::machine::{Access, Bank, Class, Operand, VReg};
use super::registers::{Held, members};
use super::webs::Webs;

struct OpenLoop {
    header: usize,
    end: u32,
    /// What the registers must hold again when it repeats.
    state: State,
}

struct Walk<'a> {
    graph: &'a Graph,
    liveness: &'a Liveness<'a>,
    webs: &'a Webs,
    joins: Joins<'a>,
    banks: [Bank; 2],
    draft: Draft,
    state: State,
    /// The state at the end of each block, until the blocks that it leads to have begun.
    exits: Vec<Option<Box<State>>>,
    loops: Vec<OpenLoop>,
    /// The register that each web had last.
    hints: Vec<Option<u8>>,
    block: usize,
    position: u32,
    /// For each class, the registers that the current instruction has claimed.
    claimed: [u32; 2],
}

pub fn assign(graph: &Graph, liveness: &Liveness, webs: &Webs, banks: [Bank; 2]) -> Draft {
    let mut walk = Walk {
        graph,
        liveness,
        webs,
        joins: Joins::new(graph, liveness, webs, banks),
        banks,
        draft: Draft { edges: vec![Edge::default(); graph.blocks.len()], ..Draft::default() },
        state: State::default(),
        exits: vec![None; graph.blocks.len()],
        loops: Vec::new(),
        hints: vec![None; liveness.lives.len()],
        block: 0,
        position: 0,
        claimed: [0; 2],
    };
    for (index, block) in graph.blocks.iter().enumerate() {
        walk.block = index;
        walk.enter();
        block.insts.clone().for_each(|inst| walk.instruction(inst));
        walk.leave();
    }
    walk.draft
}

impl Walk<'_> {
    fn enter(&mut self) {
        let graph = self.graph;
        let block = &graph.blocks[self.block];
        self.position = graph.start(self.block);
        let Some(&first) = block.predecessors.first() else { return };
        if let Exit::Branch([_, second]) = graph.blocks[first].exit {
            let state = if self.block == second { self.exits[first].take() } else { self.exits[first].clone() };
            self.state = *state.expect("a branch comes before its sides");
            for class in Class::ALL {
                members(self.state[class.index()].occupied()).for_each(|register| self.look_ahead(class, register));
            }
        } else {
            self.join();
        }
        for &phi in &block.phis {
            let hint = &mut self.hints[self.webs.web(phi)];
            *hint = self.state[phi.class().index()].find(phi).or(*hint);
        }
    }

    fn join(&mut self) {
        let block = &self.graph.blocks[self.block];
        let earlier = block.predecessors.iter().filter_map(|&edge| Some((edge, self.exits[edge].take()?)));
        let earlier: Vec<(usize, Box<State>)> = earlier.collect();
        let edges: Vec<(usize, &State)> = earlier.iter().map(|(edge, state)| (*edge, &**state)).collect();
        self.state = Class::ALL.map(|class| match block.latch {
            Some(_) => self.joins.before_loop(self.block, class, &edges[0].1[class.index()]),
            None => self.joins.after_branches(self.block, class, &edges),
        });
        for &edge in &edges {
            self.draft.edges[edge.0] = self.joins.edge(edge, (self.block, &self.state));
        }
        if let Some(latch) = block.latch {
            self.loops.push(OpenLoop { header: self.block, end: self.graph.end(latch), state: self.state.clone() });
        }
    }

    fn leave(&mut self) {
        self.draft.block_ends.push(self.draft.steps.len());
        let exit = self.graph.blocks[self.block].exit;
        match self.loops.pop_if(|open| exit == Exit::Jump(open.header)) {
            Some(closed) => {
                self.draft.edges[self.block] =
                    self.joins.edge((self.block, &self.state), (closed.header, &closed.state));
            }
            None => self.exits[self.block] = Some(Box::new(self.state.clone())),
        }
    }

    fn look_ahead(&mut self, class: Class, register: u8) {
        if let Some(held) = self.state[class.index()].get(register) {
            let next_use = self.liveness.next_use(held.vreg, self.block, self.position);
            self.state[class.index()].look_ahead(register, next_use);
        }
    }

    fn spot(&self, vreg: VReg) -> Spot {
        Spot { vreg, register: self.state[vreg.class().index()].find(vreg) }
    }

    fn transfer(&mut self, from: Spot, to: Spot) {
        self.draft.steps.push(Step::Transfer(Transfer { from, to }));
    }

    /// Makes sure that memory holds what `register` does.
    fn store(&mut self, class: Class, register: u8) {
        if let Some(held) = self.state[class.index()].get(register).filter(|held| !held.is_stored) {
            self.transfer(Spot::in_register(held.vreg, register), Spot::in_memory(held.vreg));
            self.state[class.index()].put(register, Held { is_stored: true, ..held });
        }
    }

    /// The register among `choices`, which are all occupied, whose value is missed least.
    fn victim(&self, class: Class, choices: u32) -> u8 {
        let idleness = |&(register, mut held): &(u8, Held)| {
            // What a loop starts with would have to come back before it repeats.
            if let Some(open) = self.loops.last().filter(|open| held.next_use.position >= open.end)
                && open.state[class.index()].get(register).is_some_and(|wanted| wanted.vreg == held.vreg)
            {
                held.next_use = Use { position: open.end, gain: Gain::Load, is_cold: false };
            }
            held.idleness(self.position)
        };
        let candidates = self.state[class.index()].iter().filter(|(register, _)| choices & 1 << register != 0);
        candidates.max_by_key(idleness).expect("an instruction has fewer operands than there are registers").0
    }

    /// Empties a register for `vreg`, and claims it. Its bits stay as they are until it is written.
    fn claim(&mut self, vreg: VReg) -> u8 {
        let class = vreg.class();
        let choices = self.banks[class.index()].registers & !self.claimed[class.index()];
        let free = choices & !self.state[class.index()].occupied();
        let hinted = self.hints[self.webs.web(vreg)].map_or(0, |hint| 1 << hint);
        let awaited = self.loops.last().map_or(0, |open| open.state[class.index()].occupied());
        let best_free = [free & hinted, free & !awaited, free].into_iter().find_map(|set| members(set).next());
        let register = best_free.unwrap_or_else(|| self.victim(class, choices));
        self.store(class, register);
        self.state[class.index()].free(register);
        self.claimed[class.index()] |= 1 << register;
        register
    }

    fn read(&mut self, Operand { vreg, access }: Operand) -> Spot {
        let spot = self.spot(vreg);
        match (access, spot.register) {
            (Access::ReadMemory, Some(register)) => {
                self.store(vreg.class(), register);
                Spot::in_memory(vreg)
            }
            (Access::Read, None) => {
                let register = self.claim(vreg);
                self.transfer(spot, Spot::in_register(vreg, register));
                self.state[vreg.class().index()].put(register, Held { vreg, is_stored: true, ..Held::default() });
                Spot::in_register(vreg, register)
            }
            _ => spot,
        }
    }

    /// A register for `vreg` that starts with `input`.
    fn overwrite(&mut self, vreg: VReg, input: VReg) -> u8 {
        let class = vreg.class();
        let source = self.spot(input);
        if let Some(register) = source.register {
            if !self.liveness.is_live(input, self.block, self.position) {
                self.state[class.index()].free(register);
                self.claimed[class.index()] |= 1 << register;
                return register;
            }
            self.look_ahead(class, register);
        }
        let register = self.claim(vreg);
        if source.register != Some(register) {
            self.transfer(source, Spot::in_register(vreg, register));
        }
        register
    }

    /// Gives a place to all that is in use while the inputs are read.
    fn place_early(&mut self, operands: &[Operand], spots: &mut [Spot]) {
        self.claimed = [0; 2];
        for operand in operands.iter().filter(|operand| matches!(operand.access, Access::Read | Access::ReadAny)) {
            if let Some(register) = self.spot(operand.vreg).register {
                self.claimed[operand.vreg.class().index()] |= 1 << register;
            }
        }
        for (&operand, spot) in operands.iter().zip(&mut *spots) {
            *spot = if operand.output().is_none() { self.read(operand) } else { Spot::in_memory(operand.vreg) };
        }
        for (operand, spot) in operands.iter().zip(&mut *spots) {
            if let Access::Overwrite(input) = operand.access {
                spot.register = Some(self.overwrite(operand.vreg, input));
            }
        }
        for (operand, spot) in operands.iter().zip(spots).filter(|(operand, _)| operand.access == Access::WriteEarly) {
            spot.register = Some(self.claim(operand.vreg));
        }
    }

    /// Frees the inputs that are done with, and gives a place to the outputs that may take theirs.
    fn place_late(&mut self, operands: &[Operand], spots: &mut [Spot]) {
        self.claimed = [0; 2];
        for (operand, spot) in operands.iter().zip(&*spots) {
            let class = operand.vreg.class();
            if operand.output().is_some() {
                self.claimed[class.index()] |= spot.register.map_or(0, |register| 1 << register);
            } else if let Some(register) = self.spot(operand.vreg).register {
                self.look_ahead(class, register);
            }
        }
        for (operand, spot) in operands.iter().zip(spots).filter(|(operand, _)| operand.access == Access::Write) {
            spot.register = Some(self.claim(operand.vreg));
        }
    }

    fn define(&mut self, vreg: VReg, register: u8) {
        let class = vreg.class();
        self.state[class.index()].put(register, Held { vreg, ..Held::default() });
        self.hints[self.webs.web(vreg)].get_or_insert(register);
        if self.liveness.lives[vreg.index()].is_kept {
            self.store(class, register);
        }
        self.look_ahead(class, register);
    }

    fn instruction(&mut self, index: usize) {
        let inst = &self.graph.insts[index];
        self.position = self.graph.position(self.block, index);
        let mut spots: smallvec::SmallVec<[Spot; 8]> = smallvec::smallvec![Spot::default(); inst.operands.len()];
        self.place_early(&inst.operands, &mut spots);
        self.place_late(&inst.operands, &mut spots);
        if inst.clobbers {
            for class in Class::ALL {
                members(self.state[class.index()].occupied()).for_each(|register| self.store(class, register));
            }
            self.state = State::default();
        }
        self.draft.steps.push(Step::Inst { inst: index, first_operand: self.draft.operands.len() });
        self.draft.operands.extend_from_slice(&spots);
        for (operand, spot) in inst.operands.iter().zip(spots) {
            if let (Some(output), Some(register)) = (operand.output(), spot.register) {
                self.define(output, register);
            }
        }
    }
}
