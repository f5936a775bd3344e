//! Cuts the code into functions and blocks, and orders the blocks of those that the entry point can call.

use super::module::Module;
use super::opcodes::callee_of;
use super::parse::{IdMap, Instruction};
use gpu_core::Result;
use rustc_hash::FxHashSet;
use spirv::Op;
use std::ops::Range;

/// A position in [`Functions::blocks`].
pub(super) type Label = usize;

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub id: u32,
    /// The position of its function.
    pub function: usize,
    pub phis: &'a [Instruction<'a>],
    pub body: &'a [Instruction<'a>],
    /// Its `OpSelectionMerge` or `OpLoopMerge`.
    pub merge: Option<Instruction<'a>>,
    pub terminator: Instruction<'a>,
    /// How many edges lead here, not counting back edges.
    pub forward_edges: u32,
    /// Its place in a post-order: a forward edge leads to a lower one.
    pub post_order: u32,
}

/// The constructs that start at a block of a kernel, which does not declare them.
#[derive(Clone, Default)]
pub(super) struct Plan {
    /// Whether it is the header of a loop.
    pub is_loop: bool,
    /// The blocks that follow that loop, the last one first.
    pub exits: Vec<Label>,
    /// The blocks that follow its own branches, the last one first.
    pub merges: Vec<Label>,
    /// If it is one of several entries to a loop, the empty block that every edge to it goes through.
    pub dispatcher: Option<Label>,
    /// If it is such a block, those entries.
    pub cases: Vec<Label>,
}

pub(super) struct Function<'a> {
    pub parameters: &'a [Instruction<'a>],
    pub code: &'a [Instruction<'a>],
    /// Its blocks. The one at `blocks.end` is empty, and is where a return leads.
    pub blocks: Range<Label>,
    /// The blocks that its plans have added.
    pub dispatchers: Range<Label>,
}

pub(super) struct Functions<'a> {
    pub blocks: Vec<Block<'a>>,
    /// One for each block of a kernel; none for a shader.
    pub plans: Vec<Plan>,
    pub all: Vec<Function<'a>>,
    /// The entry point's function, then all that it can call.
    pub reachable: Vec<usize>,
    labels: IdMap<Label>,
    positions: IdMap<usize>,
    long_integers: FxHashSet<u32>,
}

impl<'a> Functions<'a> {
    pub fn new(module: &'a Module<'a>) -> Result<Self> {
        let labels = IdMap::new(module.bound);
        let positions = IdMap::new(module.bound);
        let mut functions = Self {
            blocks: Vec::new(),
            plans: Vec::new(),
            all: Vec::new(),
            reachable: Vec::new(),
            labels,
            positions,
            long_integers: module.long_integers(),
        };
        for code in module.code.split_inclusive(|inst| inst.op == Op::FunctionEnd) {
            code[0].blame(functions.add_function(code))?;
        }
        let entry = module.entry_point.blame(functions.named(module.entry_function))?;
        functions.find_reachable(module, entry)?;
        Ok(functions)
    }

    pub fn named(&self, id: u32) -> Result<usize> {
        let Some(&position) = self.positions.get(id) else { invalid!("%{id} is no function") };
        Ok(position)
    }

    pub fn reachable_code(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.reachable.iter().flat_map(|&function| self.all[function].code).copied()
    }

    /// The block `id`, which must be in the same function as `from`.
    pub fn target(&self, from: Label, id: u32) -> Result<Label> {
        match self.labels.get(id) {
            Some(&label) if self.blocks[label].function == self.blocks[from].function => Ok(label),
            _ => invalid!("%{id} is no block of this function"),
        }
    }

    /// The words of each literal of a switch.
    pub fn case_words(&self, switch: Instruction) -> usize {
        1 + usize::from(switch.operands.first().is_some_and(|selector| self.long_integers.contains(selector)))
    }

    pub fn successor(&self, terminator: Instruction, edge: usize) -> Option<u32> {
        let operand = match terminator.op {
            Op::Branch if edge == 0 => 0,
            Op::BranchConditional if edge < 2 => 1 + edge,
            Op::Switch => 1 + (1 + self.case_words(terminator)) * edge,
            _ => return None,
        };
        terminator.operands.get(operand).copied()
    }

    fn add_function(&mut self, code: &'a [Instruction<'a>]) -> Result<()> {
        let [first @ Instruction { op: Op::Function, .. }, code @ .., last @ Instruction { op: Op::FunctionEnd, .. }] =
            code
        else {
            invalid!("it starts no function that has an end")
        };
        let function = self.all.len();
        let first_block = self.blocks.len();
        self.positions.insert(first.word(1)?, function)?;
        self.positions.seal();
        let (parameters, code) = split_leading(code, Op::FunctionParameter);
        ensure!(!code.is_empty(), "the function has no body");
        let empty = Block {
            id: 0,
            function,
            phis: &[],
            body: &[],
            merge: None,
            terminator: *last,
            forward_edges: 0,
            post_order: 0,
        };
        for code in code.chunk_by(|_, next| next.op != Op::Label) {
            let [label @ Instruction { op: Op::Label, .. }, body @ .., terminator] = code else {
                invalid!("the block at word {} lacks its label or its terminator", code[0].at)
            };
            let (phis, body) = split_leading(body, Op::Phi);
            let merge = body.last().copied().filter(|inst| matches!(inst.op, Op::SelectionMerge | Op::LoopMerge));
            let id = label.word(0)?;
            let body = &body[..body.len() - usize::from(merge.is_some())];
            self.labels.insert(id, self.blocks.len())?;
            self.labels.seal();
            self.blocks.push(Block { id, phis, body, merge, terminator: *terminator, ..empty });
        }
        self.all.push(Function { parameters, code, blocks: first_block..self.blocks.len(), dispatchers: 0..0 });
        self.blocks.push(empty);
        Ok(())
    }

    fn find_reachable(&mut self, module: &Module, entry: usize) -> Result<()> {
        let mut seen = vec![false; self.all.len()];
        let mut pending = vec![entry];
        while let Some(function) = pending.pop() {
            if std::mem::replace(&mut seen[function], true) {
                continue;
            }
            self.reachable.push(function);
            self.order_blocks(self.all[function].blocks.start)?;
            for (call, id) in self.all[function].code.iter().filter_map(|&inst| Some((inst, callee_of(inst)?))) {
                if let (None, Some(name)) =
                    (self.positions.get(id), module.is_kernel.then(|| module.name(id)).flatten())
                {
                    unsupported!("a call of the function {name}, which the module does not define");
                }
                pending.push(call.blame(self.named(id))?);
            }
        }
        Ok(())
    }

    /// A depth-first search, in which an edge to a block that is still open is a back edge.
    fn order_blocks(&mut self, entry: Label) -> Result<()> {
        const OPEN: u32 = u32::MAX;
        let mut path = vec![(entry, 0)];
        let mut finished = 0;
        self.blocks[entry].post_order = OPEN;
        while let Some((block, edge)) = path.pop() {
            let terminator = self.blocks[block].terminator;
            let Some(id) = self.successor(terminator, edge) else {
                finished += 1;
                self.blocks[block].post_order = finished;
                continue;
            };
            path.push((block, edge + 1));
            let label = terminator.blame(self.target(block, id))?;
            let target = &mut self.blocks[label];
            target.forward_edges += u32::from(target.post_order != OPEN);
            if target.post_order == 0 {
                target.post_order = OPEN;
                path.push((label, 0));
            }
        }
        Ok(())
    }
}

fn split_leading<'a>(code: &'a [Instruction<'a>], op: Op) -> (&'a [Instruction<'a>], &'a [Instruction<'a>]) {
    code.split_at(code.iter().take_while(|inst| inst.op == op).count())
}
