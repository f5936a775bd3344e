//! The blocks that stand for a kernel's loop with several entries, and choose between them.

use super::{Cursor, Inliner, Task, consecutive};
use crate::ir::{Value, Var};
use crate::math::Number;
use crate::reader::functions::Label;
use gpu_core::Result;

impl Inliner<'_, '_> {
    /// Sets the variables of a dispatcher: the block that it is to go on to, and then that block's phis.
    pub(super) fn pass_through(&mut self, dispatcher: Label, to: Label, words: &[Value]) -> Result<()> {
        let functions = self.functions;
        if self.progress[dispatcher].vars.is_none() {
            let reader = &*self.reader;
            let mut most = 0;
            for &case in &functions.plans[dispatcher].cases {
                let counts =
                    functions.blocks[case].phis.iter().map(|&phi| reader.types.value_words(reader.result_type(phi)?));
                most = most.max(counts.sum::<Result<usize>>()?);
            }
            self.reader.charge(most)?;
            self.pass_words(dispatcher, &vec![self.b.word(0); 1 + most])?;
        }
        let vars = self.progress[dispatcher].vars.into_iter().flat_map(consecutive);
        vars.zip([self.b.word(to as u32)].iter().chain(words)).for_each(|(var, &word)| self.b.set(var, word));
        Ok(())
    }

    /// Goes on from a dispatcher to the block that its first variable names.
    pub(super) fn dispatch(&mut self, at: Cursor, cases: &[Label], last: Label) {
        let (first, count) = self.progress[at.block].vars.expect("an edge has led here");
        for &case in cases.iter().chain([&last]) {
            self.progress[case].vars = Some((Var(first.0 + 1), count - 1));
        }
        let chosen = Number::Word(self.b.get(first));
        self.tasks.push(Task::Edge(at, last));
        for &case in cases {
            self.push_case(at, chosen, &[Number::Word(self.b.word(case as u32))], case);
        }
    }
}
