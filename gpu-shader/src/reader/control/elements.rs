//! The instructions that call a function for the elements of a cooperative matrix: maps and reductions.

use super::{Inliner, consecutive};
use crate::ir::{LANES, Value};
use crate::reader::opcodes::callee_of;
use crate::reader::parse::Instruction;
use gpu_core::Result;
use spirv::CooperativeMatrixReduce as Reduce;

/// A function of two elements.
type Combine = usize;

impl Inliner<'_, '_> {
    /// The word that `callee` returns, once its parameters are bound.
    fn call_now(&mut self, callee: usize) -> Result<Value> {
        // This runs on the native stack, so it must not nest.
        ensure!(!self.is_at_element, "a function of an element works on a whole cooperative matrix");
        self.is_at_element = true;
        let later = std::mem::take(&mut self.tasks);
        self.start_function(callee)?;
        self.perform_all()?;
        self.tasks = later;
        self.is_at_element = false;
        let exit = self.functions.all[callee].blocks.end;
        self.close_scope_of(exit);
        let Some(var) = self.progress[exit].vars.into_iter().flat_map(consecutive).next() else {
            invalid!("its function returns no element")
        };
        Ok(self.b.get(var))
    }

    fn callee(&self, inst: Instruction) -> Result<usize> {
        let Some(id) = callee_of(inst) else { invalid!("it names no function") };
        self.functions.named(id)
    }

    /// Each row of a matrix, as the values of its stretches.
    fn rows_of(&self, id: u32) -> Result<Vec<Vec<Value>>> {
        let [_, columns] = self.reader.cooperative_size(self.reader.data(id)?.ty)?;
        Ok(self.reader.words_of(id)?.chunks(columns as usize / LANES).map(<[Value]>::to_vec).collect())
    }

    /// `OpCooperativeMatrixPerElementOpNV`. A further operand that is a matrix gives its own element too.
    pub(super) fn map_elements(&mut self, inst: Instruction) -> Result<()> {
        let (b, callee, operands) = (self.b, self.callee(inst)?, inst.rest(4));
        let [row, column, element, others @ ..] = self.functions.all[callee].parameters else {
            invalid!("its function takes no row, column and element")
        };
        ensure!(others.len() == operands.len(), "it has {} further operands, not {}", operands.len(), others.len());
        let mut results = Vec::new();
        for (y, stretches) in (0..).zip(self.rows_of(inst.word(2)?)?) {
            for (first, x) in (0..).step_by(LANES).zip(stretches) {
                self.reader.define(*row, &[b.word(y)])?;
                self.reader.define(*column, &[b.lanes(|lane| first + lane)])?;
                self.reader.define(*element, &[x])?;
                for (&parameter, &operand) in others.iter().zip(operands) {
                    self.pass_operand(parameter, operand, results.len())?;
                }
                results.push(self.call_now(callee)?);
            }
        }
        self.reader.define(inst, &results)
    }

    fn pass_operand(&mut self, parameter: Instruction, operand: u32, position: usize) -> Result<()> {
        let is_matrix = self.reader.data(operand).is_ok_and(|data| self.reader.cooperative_size(data.ty).is_ok());
        if !is_matrix {
            return self.reader.copy(parameter, operand);
        }
        let Some(&x) = self.reader.words_of(operand)?.get(position) else {
            invalid!("%{operand} has too few elements")
        };
        self.reader.define(parameter, &[x])
    }

    fn combine(&mut self, combine: Combine, both: [Value; 2]) -> Result<Value> {
        let &[left, right] = self.functions.all[combine].parameters else {
            invalid!("its function does not take two elements")
        };
        self.reader.define(left, &both[..1])?;
        self.reader.define(right, &both[1..])?;
        self.call_now(combine)
    }

    /// Combines some values, of which there is at least one, lane by lane.
    fn combine_all(&mut self, combine: Combine, values: &[Value]) -> Result<Value> {
        values[1..].iter().try_fold(values[0], |all, &x| self.combine(combine, [all, x]))
    }

    /// Combines a whole row. All lanes do so in one order, and so get the same bits.
    fn combine_row(&mut self, combine: Combine, row: &[Value]) -> Result<Value> {
        let b = self.b;
        let mut x = self.combine_all(combine, row)?;
        for step in (0..LANES.ilog2()).map(|bit| 1 << bit) {
            x = self.combine(combine, [0, step].map(|side| b.permute(x, b.lanes(|lane| lane & !step | side))))?;
        }
        Ok(x)
    }

    /// Combines each two by two elements of two rows.
    fn combine_squares(&mut self, combine: Combine, rows: &[Vec<Value>]) -> Result<Vec<Value>> {
        let b = self.b;
        let is_left = b.ult(b.lanes(|lane| lane), LANES as u32 / 2);
        let every_other = |pair: &[Value], first: u32| {
            let [left, right] =
                [pair[0], pair[1]].map(|x| b.permute(x, b.lanes(|lane| (2 * lane + first) % LANES as u32)));
            b.select(is_left, left, right)
        };
        let pairs = rows[0].chunks_exact(2).zip(rows[1].chunks_exact(2));
        let corners =
            pairs.map(|(upper, lower)| [upper, lower].map(|pair| [0, 1].map(|first| every_other(pair, first))));
        corners.map(|corners| self.combine_all(combine, corners.as_flattened())).collect()
    }

    /// `OpCooperativeMatrixReduceNV`. The result repeats along each axis that is reduced.
    pub(super) fn reduce_elements(&mut self, inst: Instruction) -> Result<()> {
        let (combine, how) = (self.callee(inst)?, Reduce::from_bits_retain(inst.word(3)?));
        let mut rows = self.rows_of(inst.word(2)?)?;
        let [height, width] = self.reader.cooperative_size(self.reader.result_type(inst)?)?.map(|side| side as usize);
        if how.contains(Reduce::_2X2) {
            rows = rows.chunks_exact(2).map(|two| self.combine_squares(combine, two)).collect::<Result<_>>()?;
        }
        if how.contains(Reduce::COLUMN) {
            let column = |stretch: usize| rows.iter().map(|row| row[stretch]).collect::<Vec<_>>();
            let row = (0..rows[0].len()).map(|stretch| self.combine_all(combine, &column(stretch)));
            rows = vec![row.collect::<Result<_>>()?];
        }
        if how.contains(Reduce::ROW) {
            for row in &mut rows {
                ensure!(!row.is_empty(), "its matrix is too narrow to be halved");
                *row = vec![self.combine_row(combine, row)?; width / LANES];
            }
        }
        let repeats = if how.contains(Reduce::COLUMN) { height } else { 1 };
        self.reader.define(inst, &rows.concat().repeat(repeats))
    }
}
