//! A function as the interpreter reads it: registers in the place of values, and jumps in the place of constructs.

use crate::ir::{Function, Op, ROW_BYTES, Type, Value};
use smallvec::SmallVec;
use std::sync::Arc;

/// The row before holds the position.
pub const FIRST_VARIABLE: u32 = 1;

pub struct Step {
    pub op: Op,
    /// The register of the result, or the step after which a jump lands.
    pub target: u32,
    pub args: SmallVec<[u32; 4]>,
    /// If its base is an `Op::Pointer`, the registers with the low and the high word of that in each lane.
    pub base_words: Option<[u32; 2]>,
}

/// A family of functions.
pub trait Callee: Send + Sync {
    /// The one with this key, unless it cannot be made.
    fn member(&self, key: [u32; 2]) -> Option<Arc<Program>>;
}

#[derive(Default)]
pub struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) registers: usize,
    pub(super) private_rows: usize,
    pub frame_rows: usize,
    pub(super) constants: Vec<Arc<[u32]>>,
    pub(super) callees: Vec<Arc<dyn Callee>>,
    /// In a function that is called, the position and the register of each parameter, and the registers of the results.
    pub(super) parameters: Vec<(u8, u32)>,
    pub(super) results: SmallVec<[u32; 4]>,
}

impl Program {
    /// Takes a function that has been through the passes for routines.
    pub fn new(function: &Function, callees: Vec<Arc<dyn Callee>>) -> Self {
        let storage = &function.storage;
        let mut program = Self {
            registers: FIRST_VARIABLE as usize + function.var_types.len(),
            private_rows: (storage.private_bytes / ROW_BYTES) as usize,
            constants: storage.constants.clone(),
            callees,
            ..Self::default()
        };
        program.translate(function);
        program.frame_rows = program.registers + program.private_rows;
        program
    }

    fn reserve(&mut self, count: u8) -> u32 {
        self.registers += usize::from(count);
        self.registers as u32 - u32::from(count)
    }

    fn translate(&mut self, function: &Function) {
        let partners = function.partners();
        for (at, inst) in function.iter() {
            let partner = partners[at.index()];
            let args: SmallVec<[u32; 4]> = inst.args.iter().map(|arg| self.steps[arg.index()].target).collect();
            let (op, target) = match inst.op {
                Op::Part(word) => (Op::Nop, args[0] + u32::from(word)),
                Op::Set(var) => (inst.op, FIRST_VARIABLE + var.0),
                Op::If(_) => (inst.op, partner),
                Op::Else => {
                    self.steps[partners[partner as usize] as usize].target = at.0;
                    (inst.op, partner)
                }
                Op::Break(label) => (inst.op, partners[label.index()]),
                Op::End if function[Value(partner)].op.is_loop() => (inst.op, partner),
                Op::End | Op::Scope | Op::Loop { .. } | Op::Prefetch => (Op::Nop, 0),
                Op::Parameter(position) | Op::PointerParameter(position) => {
                    let register = self.reserve(1);
                    self.parameters.push((position, register));
                    (Op::Nop, register)
                }
                Op::Return => {
                    self.results = args.clone();
                    (Op::Nop, 0)
                }
                op => (op, self.reserve(if inst.ty == Type::Double { 2 } else { inst.results() })),
            };
            let base = inst.args.first().map(|base| &self.steps[base.index()]).filter(|base| base.op == Op::Pointer);
            let base_words = base.map(|base| [base.args[0], base.args[1]]);
            self.steps.push(Step { op, target, args, base_words });
        }
    }
}
