//! Where each value is used, and which use comes next from any point.
//!
//! No set of live values is ever built, since that would cost blocks times values. A value that comes into a loop from
//! outside gets one more use at the loop's end, and so all questions can look forward only.

use super::graph::{Exit, Graph};
use super::machine::{Access, VReg};

/// A search looks past the ends of this many sides. Beyond them, a use that cannot be reached may count.
const MAX_SIDES: usize = 16;
/// A search for a use that wants a register gives up after this many that do not.
const MAX_SKIPPED_USES: usize = 8;

/// How much a use gains if its value is in a register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gain {
    #[default]
    Nothing,
    /// It saves a memory operand.
    Little,
    /// It saves an instruction.
    Load,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Use {
    pub position: u32,
    pub gain: Gain,
    pub is_cold: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Life {
    pub definition: u32,
    pub last: u32,
    /// Whether a preamble defines it for later code, so that it has a slot of its own which always holds it.
    pub is_kept: bool,
    pub is_read_from_memory: bool,
    pub is_written_to_memory: bool,
    /// The end of the preamble that defines it, or zero.
    preamble_end: u32,
}

pub struct Liveness<'a> {
    graph: &'a Graph,
    pub lives: Vec<Life>,
    /// For each block that starts a loop, the values from outside that the loop uses.
    pub invariants: Vec<Vec<VReg>>,
    /// The uses of all values, and where those of each begin.
    uses: Vec<Use>,
    firsts: Vec<u32>,
}

struct Survey<'a> {
    graph: &'a Graph,
    lives: Vec<Life>,
    invariants: Vec<Vec<VReg>>,
    uses: Vec<(VReg, Use)>,
    /// The headers of the open loops.
    loops: Vec<usize>,
}

impl Survey<'_> {
    fn define(&mut self, vreg: VReg, block: usize, position: u32) {
        let preamble_end = if self.graph.blocks[block].is_preamble { self.graph.end(block) } else { 0 };
        self.lives[vreg.index()] = Life { definition: position, last: position, preamble_end, ..Life::default() };
    }

    fn read(&mut self, vreg: VReg, found: Use) {
        let life = &mut self.lives[vreg.index()];
        // A loop that has begun since the last use has not met the value yet.
        for &header in self.loops.iter().rev().take_while(|&&header| self.graph.start(header) > life.last) {
            self.invariants[header].push(vreg);
        }
        life.last = found.position;
        life.is_kept |= life.preamble_end != 0 && found.position > life.preamble_end;
        self.uses.push((vreg, found));
    }

    fn visit(&mut self, index: usize) {
        let graph = self.graph;
        let block = &graph.blocks[index];
        let is_cold = block.is_cold;
        self.loops.extend(block.latch.map(|_| index));
        block.phis.iter().for_each(|&phi| self.define(phi, index, graph.start(index)));
        for inst in block.insts.clone() {
            let position = graph.position(index, inst);
            for operand in &graph.insts[inst].operands {
                if let Some(input) = operand.input() {
                    let gain = match operand.access {
                        Access::ReadMemory => Gain::Nothing,
                        Access::ReadAny => Gain::Little,
                        _ => Gain::Load,
                    };
                    self.read(input, Use { position, gain, is_cold });
                    self.lives[input.index()].is_read_from_memory |= operand.access == Access::ReadMemory;
                }
                if let Some(output) = operand.output() {
                    self.define(output, index, position);
                    self.lives[output.index()].is_written_to_memory = operand.access == Access::WriteMemory;
                }
            }
        }
        let position = graph.end(index);
        block.arguments.iter().for_each(|&vreg| self.read(vreg, Use { position, gain: Gain::Load, is_cold }));
        if let Exit::Jump(header) = block.exit
            && header <= index
        {
            self.loops.pop();
            for &vreg in &self.invariants[header] {
                self.lives[vreg.index()].last = position;
                self.uses.push((vreg, Use { position, gain: Gain::Nothing, is_cold }));
            }
        }
    }
}

impl<'a> Liveness<'a> {
    pub fn new(graph: &'a Graph, vregs: usize) -> Self {
        let mut survey = Survey {
            graph,
            lives: vec![Life::default(); vregs],
            invariants: vec![Vec::new(); graph.blocks.len()],
            uses: Vec::with_capacity(2 * graph.insts.len()),
            loops: Vec::new(),
        };
        (0..graph.blocks.len()).for_each(|block| survey.visit(block));

        // A counting sort by value keeps the uses of each in order.
        let mut firsts = vec![0; vregs + 1];
        survey.uses.iter().for_each(|(vreg, _)| firsts[vreg.index()] += 1);
        (1..=vregs).for_each(|index| firsts[index] += firsts[index - 1]);
        let mut uses = vec![Use::default(); survey.uses.len()];
        for &(vreg, found) in survey.uses.iter().rev() {
            firsts[vreg.index()] -= 1;
            uses[firsts[vreg.index()] as usize] = found;
        }
        Self { graph, lives: survey.lives, invariants: survey.invariants, uses, firsts }
    }

    /// All uses of `vreg` after `position`, whether or not they can be reached from there.
    pub fn uses_after(&self, vreg: VReg, position: u32) -> &[Use] {
        let all = &self.uses[self.firsts[vreg.index()] as usize..self.firsts[vreg.index() + 1] as usize];
        &all[all.partition_point(|found| found.position <= position)..]
    }

    /// The uses of `vreg` from the first on that can be reached from `position`, which is in `block`.
    fn uses_ahead(&self, vreg: VReg, block: usize, position: u32) -> &[Use] {
        let graph = self.graph;
        let mut uses = self.uses_after(vreg, position);
        let sides = std::iter::successors(graph.blocks[block].side, |&side| graph.sides[side].outer);
        for side in sides.take(MAX_SIDES).map(|side| &graph.sides[side]) {
            if uses.first().is_none_or(|next| next.position <= graph.end(side.last_block)) {
                break;
            }
            uses = &uses[uses.partition_point(|found| found.position < graph.start(side.next_block))..];
        }
        uses
    }

    /// Whether what `vreg` holds at `position` may be used later.
    pub fn is_live(&self, vreg: VReg, block: usize, position: u32) -> bool {
        let life = self.lives[vreg.index()];
        life.definition <= position && position < life.last && !self.uses_ahead(vreg, block, position).is_empty()
    }

    /// The next use that gains from a register, or one that gains nothing. It is none if the value is dead.
    pub fn next_use(&self, vreg: VReg, block: usize, position: u32) -> Option<Use> {
        if position >= self.lives[vreg.index()].last {
            return None;
        }
        let uses = self.uses_ahead(vreg, block, position);
        let uses = &uses[..uses.len().min(MAX_SKIPPED_USES)];
        let counts = |found: &&Use| found.gain != Gain::Nothing && (self.graph.blocks[block].is_cold || !found.is_cold);
        uses.iter().find(counts).copied().or(Some(Use { gain: Gain::Nothing, ..*uses.last()? }))
    }
}
