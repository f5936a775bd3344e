//! Turns constructs into basic blocks, and has regalloc2 assign their registers.

use super::machine::{Inst, Item, Lowered, Role};
use crate::ir::{Lanes, Value, Var};
use regalloc2::{
    Algorithm, Block, InstRange, MachineEnv, Operand, Output, PReg, PRegSet, RegClass, RegallocOptions, VReg,
};
use smallvec::SmallVec;

/// Spill slots are counted in these.
pub const SLOT_BYTES: usize = 8;

#[derive(Default)]
pub struct BasicBlock {
    insts: std::ops::Range<usize>,
    pub preds: SmallVec<[Block; 2]>,
    /// After a branch, the side on which its condition holds is first.
    pub succs: SmallVec<[Block; 2]>,
    phis: Vec<Var>,
    params: Vec<VReg>,
    sets: Vec<(Var, VReg)>,
    args: Vec<VReg>,
    /// Whether it only leaves a loop, and so is laid out of the loop's way.
    pub is_exit: bool,
}

pub struct Graph {
    pub insts: Vec<Inst>,
    pub blocks: Vec<BasicBlock>,
    pub pool: Vec<Lanes>,
    pub frame_bytes: i32,
    vregs: usize,
}

enum Open {
    /// The block that branches, until its second side has begun, and the blocks that jump to the join.
    If(Option<Block>, Vec<Block>),
    Scope(Value, Vec<Block>),
    Loop(Block),
}

fn registers(class: RegClass, numbers: impl Iterator<Item = usize>) -> PRegSet {
    numbers.map(|number| PReg::new(number, class)).collect()
}

fn allocatable() -> [PRegSet; 3] {
    [registers(RegClass::Int, [3].into_iter().chain(6..16)), registers(RegClass::Float, 0..16), PRegSet::empty()]
}

impl Graph {
    pub fn new(Lowered { items, vregs, pool, frame_bytes }: Lowered) -> Self {
        let mut graph = Self { insts: Vec::with_capacity(items.len()), blocks: Vec::new(), pool, frame_bytes, vregs };
        let mut open = Vec::new();
        // `None` where control cannot arrive; `simplify` leaves no instructions there.
        let mut current = graph.begin(&[]);
        for item in items {
            match (item, current) {
                (Item::Else, _) => current = graph.second_side(current, &mut open),
                (Item::End, _) => current = graph.close(current, &mut open),
                (_, None) => {}
                (Item::Inst(inst), _) => graph.insts.push(inst),
                (Item::Set(var, vreg), Some(block)) => graph.blocks[block.index()].sets.push((var, vreg)),
                (Item::Get(var, vreg), Some(block)) => {
                    graph.blocks[block.index()].phis.push(var);
                    graph.blocks[block.index()].params.push(vreg);
                }
                (Item::Scope(label), _) => open.push(Open::Scope(label, Vec::new())),
                (Item::If, Some(block)) => {
                    graph.blocks[block.index()].insts.end = graph.insts.len();
                    open.push(Open::If(Some(block), Vec::new()));
                    current = graph.begin(&[block]);
                }
                (Item::Loop, Some(block)) => {
                    graph.end(block, Role::Jump);
                    current = graph.begin(&[block]);
                    open.extend(current.map(Open::Loop));
                }
                (Item::Break(label), Some(block)) => {
                    graph.end(block, Role::Jump);
                    for construct in open.iter_mut().rev() {
                        match construct {
                            Open::Loop(_) => graph.blocks[block.index()].is_exit = true,
                            Open::Scope(scope, edges) if *scope == label => {
                                edges.push(block);
                                break;
                            }
                            _ => {}
                        }
                    }
                    current = None;
                }
            }
        }
        current.into_iter().for_each(|block| _ = graph.end(block, Role::Return));
        graph.pass_phis();
        graph
    }

    /// Starts a block, unless nothing leads to it.
    fn begin(&mut self, preds: &[Block]) -> Option<Block> {
        if preds.is_empty() && !self.blocks.is_empty() {
            return None;
        }
        let block = Block::new(self.blocks.len());
        self.blocks.push(BasicBlock { insts: self.insts.len()..0, ..Default::default() });
        preds.iter().for_each(|&pred| self.link(pred, block));
        Some(block)
    }

    fn link(&mut self, from: Block, to: Block) {
        self.blocks[from.index()].succs.push(to);
        self.blocks[to.index()].preds.push(from);
    }

    fn end(&mut self, block: Block, role: Role) -> Block {
        self.insts.push(Inst { role, ..Default::default() });
        self.blocks[block.index()].insts.end = self.insts.len();
        block
    }

    fn second_side(&mut self, current: Option<Block>, open: &mut [Open]) -> Option<Block> {
        let Some(Open::If(branch @ Some(_), edges)) = open.last_mut() else { return current };
        edges.extend(current.map(|block| self.end(block, Role::Jump)));
        self.begin(branch.take().as_slice())
    }

    fn close(&mut self, current: Option<Block>, open: &mut Vec<Open>) -> Option<Block> {
        let current = self.second_side(current, open);
        match open.pop().expect("an End has an opener") {
            // With one edge in and no phi on it, the block can simply go on.
            Open::If(_, edges)
                if edges.is_empty() && current.is_some_and(|b| self.blocks[b.index()].sets.is_empty()) =>
            {
                current
            }
            Open::If(_, mut edges) | Open::Scope(_, mut edges) => {
                edges.extend(current.map(|block| self.end(block, Role::Jump)));
                self.begin(&edges)
            }
            Open::Loop(header) => {
                let latch = self.end(current?, Role::Jump);
                self.link(latch, header);
                None
            }
        }
    }

    fn pass_phis(&mut self) {
        for from in 0..self.blocks.len() {
            let [to] = self.blocks[from].succs[..] else { continue };
            let mut sets = std::mem::take(&mut self.blocks[from].sets);
            sets.sort_unstable_by_key(|&(var, _)| var);
            let set =
                |phi: &Var| sets[sets.binary_search_by_key(phi, |&(var, _)| var).expect("each edge sets each phi")].1;
            self.blocks[from].args = self.blocks[to.index()].phis.iter().map(set).collect();
        }
    }

    pub fn allocate(&self) -> Output {
        let machine = MachineEnv {
            preferred_regs_by_class: allocatable(),
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [Some(PReg::new(0, RegClass::Int)), None, None],
            fixed_stack_slots: Vec::new(),
        };
        let options =
            RegallocOptions { verbose_log: false, validate_ssa: cfg!(debug_assertions), algorithm: Algorithm::Ion };
        regalloc2::run(self, &machine, &options).expect("lowering gives valid SSA with few operands")
    }
}

impl regalloc2::Function for Graph {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].succs
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].preds
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].role, Role::Return)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].role, Role::Branch(_) | Role::Jump)
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        match self.insts[inst.index()].role {
            Role::Clobber => allocatable()[0] | allocatable()[1],
            _ => PRegSet::empty(),
        }
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Int { 1 } else { size_of::<Lanes>() / SLOT_BYTES }
    }
}
