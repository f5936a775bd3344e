//! A switch is a row of tests, each of which leaves it.

use super::{BRANCH, Case, Cursor, Inliner, Task};
use crate::ir::Value;
use crate::math::{Number, integer};
use crate::reader::functions::Label;
use crate::reader::parse::Instruction;
use gpu_core::Result;

impl Inliner<'_, '_> {
    fn matches(&self, case: &Case) -> Value {
        let b = self.b;
        case.literals.iter().fold(b.word(0), |any, &literal| b.or(any, integer::eq(b, case.selector, literal)))
    }

    /// Arranges for a case to come next.
    pub(super) fn push_case(&mut self, at: Cursor, selector: Number, literals: &[Number], target: Label) {
        self.tasks.push(Task::Case(at, self.cases.len()));
        self.cases.push(Case { selector, literals: literals.into(), target });
    }

    pub(super) fn open_case(&mut self, from: Cursor, case: usize) -> Result<()> {
        self.open(BRANCH, &[self.matches(&self.cases[case])])?;
        self.tasks.extend([Task::End, Task::Leave(from.next), Task::Edge(from, self.cases[case].target)]);
        Ok(())
    }

    pub(super) fn switch(&mut self, inst: Instruction, mut at: Cursor) -> Result<()> {
        let b = self.b;
        let functions = self.functions;
        let selector = self.reader.number(inst.word(0)?, None)?;
        let numeric = self.reader.numeric_of(inst.word(0)?)?;
        let default = functions.target(at.block, inst.word(1)?)?;
        let words = functions.case_words(inst);
        let edge = |first| Ok((functions.target(at.block, inst.word(first + words)?)?, inst.literal(first, words)?));
        let mut edges = (2..inst.operands.len()).step_by(words + 1).map(edge).collect::<Result<Vec<_>>>()?;
        // A case that another falls into comes first in this order, so its scope is further out.
        let order = |block: Label| functions.blocks[block].post_order;
        edges.sort_by_key(|&(block, _)| order(block));
        let case = |edges: &[(Label, u64)]| {
            let literals = edges.iter().map(|&(_, literal)| numeric.literal(b, literal)).collect();
            Case { selector, literals, target: edges[0].0 }
        };
        let cases: Vec<Case> =
            edges.chunk_by(|x, y| x.0 == y.0).map(case).filter(|case| case.target != default).collect();

        // Only a block with another way in needs a scope. Nested scopes for all would make every later pass quadratic.
        let is_shared = |case: &&Case| functions.blocks[case.target].forward_edges as usize > case.literals.len();
        let mut targets: Vec<Label> = cases.iter().filter(is_shared).map(|case| case.target).collect();
        targets.insert(targets.partition_point(|&block| order(block) < order(default)), default);
        for block in targets {
            at.next = self.defer(block, at.next)?;
        }
        if selector.known(b).is_some() {
            let chosen = cases.iter().find(|case| b.constant(self.matches(case)) != Some(0));
            return self.edge(at, chosen.map_or(default, |case| case.target));
        }
        let (with_scope, inline): (Vec<Case>, Vec<Case>) =
            cases.into_iter().partition(|case| self.has_scope(case.target));
        for case in with_scope {
            self.leave_if(self.matches(&case), at, case.target)?;
        }
        self.tasks.push(Task::Edge(at, default));
        inline.iter().for_each(|case| self.push_case(at, selector, &case.literals, case.target));
        Ok(())
    }
}
