//! The routine behind a [`ProgramShader`](super::ProgramShader): the shader's own IR, with its inputs and outputs in
//! rows, a count of instructions for each lane, and a call to Rust for each image instruction.

use super::Interface;
use super::exchange::{IMAGE_ROWS, load_row, store_row};
use crate::ir::{
    Builder, Builtin, Carried, Function, HostFunction, ImageArgs, ImageKind, Lanes, Lod, Op, Output, StageOp, TRUE,
    Value,
};
use crate::passes::Copier;
use gpu_core::descriptor::Texture;
use gpu_core::memory::Span;
use rustc_hash::FxHashMap;
use std::mem::offset_of;

/// An invocation that has taken more instructions than this is taken for endless.
pub const MAX_INSTRUCTIONS: u32 = 1 << 26;
/// The rows of an image call: its arguments, the lanes that ask, four results, and the lanes that failed.
pub const ASKING_ROW: usize = IMAGE_ROWS;
pub const RESULT_ROW: usize = IMAGE_ROWS + 1;
pub const FAILED_ROW: usize = IMAGE_ROWS + 5;

#[repr(C)]
pub struct Call {
    /// The lanes that run, then four rows for each input register.
    pub inputs: *const Lanes,
    /// The lanes that were not discarded, their counts, then four rows for each output register.
    pub outputs: *mut Lanes,
    /// One for each binding.
    pub buffers: *const Span,
    pub push_constants: *const u8,
    pub blank: *const Texture,
    /// What the image function gets.
    pub state: *mut u8,
}

fn takes_derivative(op: Op) -> bool {
    match op {
        Op::Stage(StageOp::Image(image)) => {
            matches!(image.kind, ImageKind::Sample(Lod::Implicit) | ImageKind::LevelOfDetail)
        }
        op => op == Op::Permute,
    }
}

/// Whether a lane looks at the others of its quad.
pub fn needs_quad(function: &Function) -> bool {
    function.insts.iter().any(|inst| takes_derivative(inst.op))
}

/// Whether a texel can reach a derivative or a branch, so that the other lanes of a quad need theirs too.
pub fn helpers_sample(function: &Function) -> bool {
    let mut from_texel = vec![false; function.insts.len()];
    function.iter().any(|(at, inst)| {
        let depends = inst.args.iter().any(|arg| from_texel[arg.index()]);
        from_texel[at.index()] = depends || matches!(inst.op, Op::Stage(StageOp::Image(_)));
        depends && (takes_derivative(inst.op) || matches!(inst.op, Op::If(_) | Op::Set(_) | Op::WriteLocal(_)))
    })
}

/// `ask` is called with the position of the image instruction, its rows and [`Call::state`].
pub fn build(function: &Function, interface: &Interface, ask: HostFunction) -> Function {
    let b = &Builder::new();
    let mut copier = Copier::new(b, function);
    let call = b.emit(Op::Argument, &[]);
    let pointer = |offset| b.pointer_field(call, offset);
    let buffer =
        |binding: u16| b.span_field(pointer(offset_of!(Call, buffers)), usize::from(binding) * size_of::<Span>());
    let inputs = pointer(offset_of!(Call, inputs));
    let outputs = pointer(offset_of!(Call, outputs));
    let exchange =
        b.offset(b.emit(Op::Private, &[]), b.reserve_private(((FAILED_ROW + 1) * size_of::<Lanes>()) as u32));
    let input_rows: FxHashMap<_, _> =
        (0..).zip(interface.inputs()).flat_map(|(i, input)| input.components().into_iter().zip(1 + 4 * i..)).collect();
    let output_rows =
        (0..).zip(interface.outputs()).flat_map(|(i, output)| output.components().into_iter().zip(2 + 4 * i..));
    let written: FxHashMap<_, _> = output_rows
        .chain([(Output::Alive, 0)])
        .map(|(output, row)| (output, (row, b.var(if row == 0 { TRUE } else { 0 }))))
        .collect();
    let count = b.var(0);
    let partners = function.partners();
    let mut uncounted = 0;
    copier.clear_locals();
    b.scope(|exit| {
        b.break_if(b.not(load_row(b, inputs, 0)), exit);
        for (at, inst) in function.iter() {
            if inst.op.is_control() {
                b.set(count, b.iadd(b.get(count), std::mem::take(&mut uncounted)));
            }
            if inst.op == Op::End && matches!(function.insts[partners[at.index()] as usize].op, Op::Loop { .. }) {
                b.set(count, b.iadd(b.get(count), 1));
                b.break_if(b.ult(MAX_INSTRUCTIONS, b.get(count)), exit);
            }
            uncounted += u32::from(
                !inst.op.is_control()
                    && !inst.op.is_constant()
                    && !matches!(inst.op, Op::Get(_) | Op::Set(_) | Op::Part(_)),
            );
            let args = copier.args(inst);
            let value = match inst.op {
                Op::Stage(StageOp::Output(output)) => {
                    written.get(&output).into_iter().for_each(|&(_, var)| b.set(var, args[0]));
                    continue;
                }
                Op::Stage(StageOp::Buffer(binding)) => buffer(binding).0,
                Op::Stage(StageOp::BufferSize(binding)) => buffer(binding).1,
                // No other kind of resource is bound.
                Op::Stage(StageOp::Descriptor(_) | StageOp::Texture(_)) => pointer(offset_of!(Call, blank)),
                Op::Stage(StageOp::PushConstants) => pointer(offset_of!(Call, push_constants)),
                Op::Stage(StageOp::Builtin(Builtin::Real)) => b.word(TRUE),
                Op::Stage(op @ StageOp::Builtin(Builtin::FrontFacing)) => {
                    b.not(b.ieq(load_row(b, inputs, input_rows[&op]), 0))
                }
                Op::Stage(StageOp::Image(_)) => {
                    let mut image = ImageArgs::from_slice(&args);
                    if takes_derivative(inst.op) {
                        let change = |c, lane| b.fsub(b.quad_lane(c, lane), b.quad_lane(c, 0));
                        image.gradients =
                            [1, 2].map(|lane| [0, 1, 2].map(|axis| change(image.coordinates[axis], lane)));
                    }
                    let rows = bytemuck::cast::<_, [Value; IMAGE_ROWS]>(image).into_iter().chain([b.active()]);
                    rows.enumerate().for_each(|(row, x)| store_row(b, exchange, row, x));
                    b.host(ask, at.index(), [exchange, pointer(offset_of!(Call, state))]);
                    copier.replace_all(at, &[0, 1, 2, 3].map(|i| load_row(b, exchange, RESULT_ROW + i)));
                    b.break_if(load_row(b, exchange, FAILED_ROW), exit);
                    continue;
                }
                Op::Stage(op) => {
                    // An invocation has one value of each input, wherever it asks for it.
                    let op = if let StageOp::InputAt(Carried::Slot(slot)) = op { StageOp::Input(slot) } else { op };
                    input_rows.get(&op).map_or(b.word(0), |&row| load_row(b, inputs, row))
                }
                _ => {
                    copier.copy(at, inst);
                    continue;
                }
            };
            copier.replace(at, value);
        }
        b.set(count, b.iadd(b.get(count), uncounted));
    });
    store_row(b, outputs, 1, b.get(count));
    written.values().for_each(|&(row, var)| store_row(b, outputs, row, b.get(var)));
    b.function().clone()
}
