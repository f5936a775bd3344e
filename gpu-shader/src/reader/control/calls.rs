//! Enters and leaves the functions that are inlined.

use super::{Cursor, Inliner, Progress, Task, consecutive};
use crate::reader::parse::Instruction;
use crate::reader::words::Words;
use gpu_core::Result;
use spirv::Op;

impl Inliner<'_, '_> {
    pub(super) fn start_function(&mut self, function: usize) -> Result<()> {
        let blocks = self.functions.all[function].blocks.clone();
        ensure!(!self.has_scope(blocks.end), "the function calls itself");
        self.reader.charge(blocks.len())?;
        self.progress[blocks.start..=blocks.end].fill(Progress::default());
        self.progress[self.functions.all[function].dispatchers.clone()].fill(Progress::default());
        self.open_scope_of(blocks.end)?;
        self.enter(blocks.start, blocks.end)
    }

    pub(super) fn call(&mut self, inst: Instruction, call: Cursor) -> Result<()> {
        let callee = self.functions.named(inst.word(2)?)?;
        let parameters = self.functions.all[callee].parameters;
        let arguments = inst.rest(3);
        ensure!(parameters.len() == arguments.len(), "it has {} arguments, not {}", arguments.len(), parameters.len());
        for (&parameter, &argument) in parameters.iter().zip(arguments) {
            self.reader.copy(parameter, argument)?;
            if self.reader.module.is_kernel {
                (self.execute)(self.reader, parameter)?;
            }
        }
        self.tasks.push(Task::Return { call, callee });
        self.start_function(callee)
    }

    pub(super) fn leave_function(&mut self, inst: Instruction, at: Cursor) -> Result<()> {
        let exit = self.functions.all[self.functions.blocks[at.block].function].blocks.end;
        if inst.op == Op::ReturnValue {
            let is_only_return =
                !self.progress[exit].is_reached && matches!(self.tasks.last(), Some(Task::Return { .. }));
            if is_only_return {
                self.returned = Some(self.reader.copy_of(inst.word(0)?)?);
            } else {
                self.pass_words(exit, &Words::from_slice(self.reader.words_of(inst.word(0)?)?))?;
            }
        }
        self.jump(at, exit);
        Ok(())
    }

    pub(super) fn finish_call(&mut self, inst: Instruction, callee: usize) -> Result<()> {
        let exit = self.functions.all[callee].blocks.end;
        self.close_scope_of(exit);
        match (self.returned.take(), self.progress[exit].vars) {
            (Some(item), _) => self.reader.bind(inst, item),
            (_, Some(vars)) => {
                self.reader.define(inst, &consecutive(vars).map(|var| self.b.get(var)).collect::<Words>())
            }
            _ => self.reader.define_zero(inst),
        }
    }
}
