//! Turns structured control flow into nested constructs, and inlines calls.
//!
//! A block that several edges lead to gets a `Scope` that ends just before it, and an edge is a `Break`, unless the
//! block comes next anyway. Phis and return values are variables, set on each edge. What remains to be done is a stack
//! of tasks on the heap, so nesting costs no native stack.
//!
//! A shader declares its constructs. A kernel has a [`Plan`](super::functions::Plan) for each block instead.

mod calls;
mod dispatchers;
mod elements;
mod switches;

use super::functions::{Functions, Label};
use super::items::Item;
use super::limits::MAX_CONTROL_DEPTH;
use super::parse::Instruction;
use super::state::Reader;
use super::words::Words;
use crate::ir::{self, Builder, Value, Var};
use crate::math::Number;
use gpu_core::Result;
use smallvec::SmallVec;
use spirv::Op;

/// Nothing says which side a shader takes.
const BRANCH: ir::Op = ir::Op::If(ir::Odds::Unknown);

/// A place in the code.
#[derive(Clone, Copy)]
struct Cursor {
    block: Label,
    /// How much of the block's body is done.
    done: usize,
    /// The block that is reached by running off the end of the open constructs. Its scope is open.
    next: Label,
}

#[derive(Clone, Copy)]
enum Task {
    /// Translates the rest of a block.
    Run(Cursor),
    /// Follows an edge.
    Edge(Cursor, Label),
    /// Follows the edge of this entry of `Inliner::cases`, to a block that nothing else leads to.
    Case(Cursor, usize),
    /// Ends a side of an `If` with a jump to this block.
    Leave(Label),
    Else,
    End,
    /// Closes the scope of `block`, and goes on there if anything leads to it.
    Join {
        block: Label,
        next: Label,
    },
    /// Closes the scope that the back edge to this loop header leaves.
    Repeat(Label),
    /// Closes the scope around the sides of a selection. They may meet at a block before the merge, which claims it.
    Rejoin {
        scope: Value,
        claimed: Option<Label>,
        next: Label,
    },
    /// Ends the call that the cursor is at.
    Return {
        call: Cursor,
        callee: usize,
    },
}

/// What has happened to a block in the present call of its function.
#[derive(Clone, Copy, Default)]
struct Progress {
    scope: Option<Value>,
    is_broken_to: bool,
    is_reached: bool,
    is_entered: bool,
    /// The first of the consecutive variables of its phis, or of the return value, and their number.
    vars: Option<(Var, usize)>,
}

/// Translates an instruction that does not change the flow of control.
type Execute<'r, 'a> = &'r mut dyn FnMut(&mut Reader<'a>, Instruction) -> Result<()>;

struct Inliner<'r, 'a> {
    reader: &'r mut Reader<'a>,
    execute: Execute<'r, 'a>,
    b: &'a Builder,
    functions: &'r Functions<'a>,
    progress: Vec<Progress>,
    tasks: Vec<Task>,
    cases: Vec<Case>,
    depth: usize,
    /// Where the entry point returns to.
    exit: Label,
    /// The value of a function that has just returned from its only return.
    returned: Option<Item>,
    /// Whether it is in a function that is called for the elements of a matrix.
    is_at_element: bool,
}

pub(super) fn inline_entry_point<'r, 'a>(
    reader: &'r mut Reader<'a>,
    functions: &'r Functions<'a>,
    execute: Execute<'r, 'a>,
) -> Result<()> {
    let entry = functions.reachable[0];
    let b = reader.b;
    let entry_point = reader.module.entry_point;
    let exit = functions.all[entry].blocks.end;
    let progress = vec![Progress::default(); functions.blocks.len()];
    let mut inliner = Inliner {
        reader,
        execute,
        b,
        functions,
        progress,
        tasks: Vec::new(),
        cases: Vec::new(),
        depth: 0,
        exit,
        returned: None,
        is_at_element: false,
    };
    entry_point.blame(inliner.start_function(entry))?;
    inliner.perform_all()?;
    inliner.close_scope_of(exit);
    Ok(())
}

fn consecutive((first, count): (Var, usize)) -> impl Iterator<Item = Var> {
    (first.0..).take(count).map(Var)
}

impl Inliner<'_, '_> {
    fn perform_all(&mut self) -> Result<()> {
        while let Some(task) = self.tasks.pop() {
            self.perform(task)?;
        }
        Ok(())
    }

    fn perform(&mut self, task: Task) -> Result<()> {
        let blocks = &self.functions.blocks;
        match task {
            Task::Run(at) => self.run(at)?,
            Task::Edge(from, to) => blocks[from.block].terminator.blame(self.edge(from, to))?,
            Task::Case(from, case) => blocks[from.block].terminator.blame(self.open_case(from, case))?,
            Task::Leave(block) => self.break_to(block),
            Task::Else => _ = self.b.emit(ir::Op::Else, &[]),
            Task::End => self.end(),
            Task::Join { block, next } => self.join(block, next)?,
            Task::Repeat(header) => self.close_scope_of(header),
            Task::Rejoin { claimed: None, .. } => self.dissolve(),
            Task::Rejoin { claimed: Some(block), next, .. } => {
                self.break_to(next);
                self.join(block, next)?;
            }
            Task::Return { call, callee } => {
                let inst = blocks[call.block].body[call.done];
                inst.blame(self.finish_call(inst, callee))?;
                self.tasks.push(Task::Run(Cursor { done: call.done + 1, ..call }));
            }
        }
        Ok(())
    }

    fn open(&mut self, op: ir::Op, args: &[Value]) -> Result<Value> {
        self.depth += 1;
        ensure!(self.depth <= MAX_CONTROL_DEPTH, "control flow nests past the limit of {MAX_CONTROL_DEPTH}");
        Ok(self.b.emit(op, args))
    }

    fn end(&mut self) {
        self.depth -= 1;
        self.b.emit(ir::Op::End, &[]);
    }

    fn dissolve(&mut self) {
        self.depth -= 1;
        self.b.dissolve_scope();
    }

    fn has_scope(&self, block: Label) -> bool {
        self.progress[block].scope.is_some()
    }

    fn open_scope_of(&mut self, block: Label) -> Result<()> {
        ensure!(!self.has_scope(block), "%{} ends two constructs", self.functions.blocks[block].id);
        self.progress[block].scope = Some(self.open(ir::Op::Scope, &[])?);
        Ok(())
    }

    fn close_scope_of(&mut self, block: Label) {
        self.progress[block].scope = None;
        if std::mem::take(&mut self.progress[block].is_broken_to) { self.end() } else { self.dissolve() }
    }

    /// Arranges for `block` to follow what comes now, and gives the block that comes next inside.
    fn defer(&mut self, block: Label, next: Label) -> Result<Label> {
        // Older compilers let one block end several constructs, and then the outermost has it.
        if self.has_scope(block) {
            return Ok(next);
        }
        self.open_scope_of(block)?;
        self.tasks.push(Task::Join { block, next });
        Ok(block)
    }

    fn break_to(&mut self, block: Label) {
        let progress = &mut self.progress[block];
        progress.is_broken_to = true;
        self.b.emit(ir::Op::Break(progress.scope.expect("only a block with an open scope is broken to")), &[]);
    }

    fn jump(&mut self, from: Cursor, to: Label) {
        self.progress[to].is_reached = true;
        if to != from.next {
            self.break_to(to);
        }
    }

    fn join(&mut self, block: Label, next: Label) -> Result<()> {
        self.close_scope_of(block);
        if self.progress[block].is_reached {
            self.functions.blocks[block].terminator.blame(self.enter(block, next))?;
        }
        Ok(())
    }

    fn open_loop(&mut self, header: Label) -> Result<()> {
        self.open(ir::Op::Loop { watched: true }, &[])?;
        self.tasks.extend([Task::End, Task::Repeat(header)]);
        self.open_scope_of(header)
    }

    fn enter(&mut self, block: Label, mut next: Label) -> Result<()> {
        let code = &self.functions.blocks[block];
        let was_entered = std::mem::replace(&mut self.progress[block].is_entered, true);
        ensure!(!was_entered, "the control flow into %{} is not structured", code.id);
        if let Some(merge) = code.merge.filter(|merge| merge.op == Op::LoopMerge) {
            self.defer(self.functions.target(block, merge.word(0)?)?, next)?;
            self.open_loop(block)?;
            next = self.defer(self.functions.target(block, merge.word(1)?)?, block)?;
        }
        if let Some(plan) = self.functions.plans.get(block).filter(|plan| plan.is_loop) {
            plan.exits.iter().try_fold(next, |next, &exit| self.defer(exit, next))?;
            self.open_loop(block)?;
            next = block;
        }
        // All phis are read before anything can set them again, so an edge may set them in any order.
        let mut vars = self.progress[block].vars.into_iter().flat_map(consecutive);
        for &phi in code.phis {
            let count = self.reader.types.value_words(self.reader.result_type(phi)?)?;
            let words: Words = vars.by_ref().take(count).map(|var| self.b.get(var)).collect();
            self.reader.define(phi, &words)?;
        }
        self.tasks.push(Task::Run(Cursor { block, done: 0, next }));
        Ok(())
    }

    fn run(&mut self, at: Cursor) -> Result<()> {
        let block = &self.functions.blocks[at.block];
        for (done, &inst) in (at.done..).zip(&block.body[at.done..]) {
            inst.blame(self.reader.charge(1 + inst.operands.len()))?;
            inst.blame(match inst.op {
                Op::FunctionCall => return inst.blame(self.call(inst, Cursor { done, ..at })),
                Op::ReportIntersectionKHR => self.report(inst),
                Op::CooperativeMatrixPerElementOpNV => self.map_elements(inst),
                Op::CooperativeMatrixReduceNV => self.reduce_elements(inst),
                _ => (self.execute)(self.reader, inst),
            })?;
        }
        block.terminator.blame(self.terminate(block.terminator, at))
    }

    /// An intersection shader ends with the hit that ends its ray.
    fn report(&mut self, inst: Instruction) -> Result<()> {
        let is_over = self.reader.report_intersection(inst)?;
        self.open(BRANCH, &[is_over])?;
        self.break_to(self.exit);
        self.end();
        Ok(())
    }

    fn terminate(&mut self, inst: Instruction, mut at: Cursor) -> Result<()> {
        self.reader.charge(1 + inst.operands.len())?;
        let functions = self.functions;
        let merge = functions.blocks[at.block].merge.filter(|merge| merge.op == Op::SelectionMerge);
        if let Some(merge) = merge {
            at.next = self.defer(functions.target(at.block, merge.word(0)?)?, at.next)?;
        }
        let mut merges = merge.is_some();
        if let Some(plan) = functions.plans.get(at.block) {
            at.next = plan.merges.iter().try_fold(at.next, |next, &block| self.defer(block, next))?;
            merges = !plan.merges.is_empty();
            if let [cases @ .., last] = &plan.cases[..] {
                self.dispatch(at, cases, *last);
                return Ok(());
            }
        }
        let target = |operand: usize| functions.target(at.block, inst.word(operand)?);
        match inst.op {
            Op::Branch => self.edge(at, target(0)?)?,
            Op::BranchConditional => {
                self.branch(at, self.reader.scalar(inst.word(0)?)?, [target(1)?, target(2)?], merges)?;
            }
            Op::Switch => self.switch(inst, at)?,
            Op::Return | Op::ReturnValue => self.leave_function(inst, at)?,
            Op::Kill | Op::TerminateInvocation => {
                self.reader.discard()?;
                self.reader.abandon_outputs();
                self.jump(at, self.exit);
            }
            Op::EmitMeshTasksEXT => {
                (self.execute)(self.reader, inst)?;
                self.jump(at, self.exit);
            }
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => {
                self.reader.judge_hit(inst)?;
                self.jump(at, self.exit);
            }
            Op::Unreachable => self.jump(at, self.exit),
            _ => invalid!("it cannot end a block"),
        }
        Ok(())
    }

    /// Sets the variables of `block`, which get their number from the first edge.
    fn pass_words(&mut self, block: Label, words: &[Value]) -> Result<()> {
        if words.is_empty() {
            return Ok(());
        }
        let vars = *self.progress[block].vars.get_or_insert_with(|| {
            let first = self.b.fresh_var();
            (1..words.len()).for_each(|_| _ = self.b.fresh_var());
            (first, words.len())
        });
        ensure!(vars.1 == words.len(), "it passes {} components where another edge passes {}", words.len(), vars.1);
        consecutive(vars).zip(words).for_each(|(var, &word)| self.b.set(var, word));
        self.reader.charge(words.len())
    }

    fn edge(&mut self, from: Cursor, mut to: Label) -> Result<()> {
        let dispatcher = self.functions.plans.get(to).and_then(|plan| plan.dispatcher);
        if dispatcher == Some(from.block) {
            return self.enter(to, from.next);
        }
        let source = self.functions.blocks[from.block].id;
        let target = &self.functions.blocks[to];
        let mut words = Words::new();
        for phi in target.phis {
            let Some(pair) = phi.rest(2).chunks_exact(2).find(|pair| pair[1] == source) else {
                invalid!("the OpPhi at word {} has no value for %{source}", phi.at)
            };
            let before = words.len();
            words.extend_from_slice(self.reader.words_of(pair[0])?);
            self.reader.charge(phi.operands.len() / 8 + 1 + words.len() - before)?;
        }
        match dispatcher {
            Some(dispatcher) => self.pass_through(dispatcher, std::mem::replace(&mut to, dispatcher), &words)?,
            None => self.pass_words(to, &words)?,
        }
        if !self.has_scope(to) && target.forward_edges > 1 {
            self.claim_selection(to);
        }
        if !self.has_scope(to) {
            return self.enter(to, from.next);
        }
        self.jump(from, to);
        Ok(())
    }

    /// Lets `block` follow the innermost construct, if that is a selection with no such block yet.
    fn claim_selection(&mut self, block: Label) {
        // Above its `Rejoin`, a selection has at most an `End`, an edge and an `Else`.
        let mut pending = self.tasks.iter_mut().rev().take(4);
        if let Some(Task::Rejoin { scope, claimed: claimed @ None, .. }) =
            pending.find(|task| !matches!(task, Task::Else | Task::Edge(..) | Task::End))
        {
            *claimed = Some(block);
            self.progress[block].scope = Some(*scope);
        }
    }

    /// Follows an edge to a block with an open scope where `condition` holds.
    fn leave_if(&mut self, condition: Value, from: Cursor, to: Label) -> Result<()> {
        if self.b.constant(condition) == Some(0) {
            return Ok(());
        }
        self.open(BRANCH, &[condition])?;
        self.edge(Cursor { next: Label::MAX, ..from }, to)?;
        self.end();
        Ok(())
    }

    fn branch(&mut self, at: Cursor, condition: Value, [if_true, if_false]: [Label; 2], merges: bool) -> Result<()> {
        let known = self.b.constant(condition).map(|word| (word as i32) < 0);
        if known.is_some() || if_true == if_false {
            return self.edge(at, if known == Some(false) { if_false } else { if_true });
        }
        let leaves = |to: Label| self.has_scope(to) && to != at.next;
        if leaves(if_true) || (!merges && !leaves(if_false) && self.has_scope(if_true)) {
            self.leave_if(condition, at, if_true)?;
            return self.edge(at, if_false);
        }
        if leaves(if_false) || (!merges && self.has_scope(if_false)) {
            self.leave_if(self.b.not(condition), at, if_false)?;
            return self.edge(at, if_true);
        }
        let scope = self.open(ir::Op::Scope, &[])?;
        self.open(BRANCH, &[condition])?;
        self.tasks.extend([Task::Rejoin { scope, claimed: None, next: at.next }, Task::End]);
        if if_false == at.next && self.functions.blocks[if_false].phis.is_empty() {
            self.progress[if_false].is_reached = true;
        } else {
            self.tasks.extend([Task::Edge(at, if_false), Task::Else]);
        }
        self.edge(at, if_true)
    }
}

/// The literals that lead to one block. They are compared only where the test stands, so that few values are live.
#[derive(Clone)]
pub(super) struct Case {
    pub(crate) selector: Number,
    pub(crate) literals: SmallVec<[Number; 1]>,
    pub(crate) target: Label,
}
