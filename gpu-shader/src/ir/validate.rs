//! Checks the invariants that passes and back ends trust.
//!
//! - Constructs nest, an `Else` divides an `If` once, and a `Break` is inside its `Scope`.
//! - An instruction has the right number of arguments, each defined earlier and of the right type.
//! - In phi form, a value is used only inside its construct or after its preamble, and no variable is read twice.

use super::function::MAX_RESULTS;
use super::{Function, ImageArgs, Inst, Op, StageOp, Type, Value, WORD_BYTES};

/// How many arguments the instruction should have.
fn arity(inst: &Inst) -> usize {
    match inst.op {
        Op::Double(op) => op.arity(),
        Op::Unary(_) | Op::Ballot | Op::FirstLane | Op::Part(_) | Op::Set(_) | Op::If(_) => 1,
        Op::LoadPointer(_) | Op::ReadLocal(_) | Op::Stage(StageOp::Output(_) | StageOp::Descriptor(_)) => 1,
        Op::Stage(StageOp::Buffer(_) | StageOp::BufferSize(_) | StageOp::Texture(_)) => 1,
        Op::Stage(StageOp::SampleOffset(_) | StageOp::Read(..) | StageOp::Pointee { .. }) => 1,
        Op::Binary(_) | Op::Permute | Op::Pointer | Op::Offset | Op::Prefetch | Op::Host(_) => 2,
        Op::Stage(StageOp::InputAt(_)) => 2,
        Op::Fused(_) | Op::Select | Op::SelectPointer | Op::Load { .. } | Op::WriteLocal(_) => 3,
        Op::Stage(StageOp::Emit) => 3,
        Op::Stage(StageOp::Write(..)) => inst.args.len().clamp(3, 6),
        Op::Stage(StageOp::Image(_)) => size_of::<ImageArgs>() / size_of::<Value>(),
        Op::LoadHalves(_) => 4,
        Op::StoreHalves | Op::Bilinear => 5,
        Op::Store { bytes, .. } => 4 + u32::from(bytes).div_ceil(WORD_BYTES) as usize,
        Op::Atomic(_) => 4 + 2 * usize::from(inst.results()),
        Op::Return => inst.args.len().clamp(1, MAX_RESULTS),
        Op::Call { .. } => inst.args.len().max(2),
        _ => 0,
    }
}

/// Whether all that the instruction names besides its arguments exists.
fn check_names(function: &Function, inst: &Inst) -> Result<(), String> {
    let storage = &function.storage;
    let exists = match inst.op {
        Op::Part(word) => match function[inst.args[0]].op {
            Op::Stage(StageOp::Image(_)) => word < 4,
            _ => word < function[inst.args[0]].results(),
        },
        Op::Load { bytes, .. } => (1..=16).contains(&bytes),
        Op::Store { bytes, .. } => [1, 2, 4, 8, 12, 16].contains(&bytes),
        Op::Get(var) | Op::Set(var) => var.index() < function.var_types.len(),
        Op::Constants(position) => (position as usize) < storage.constants.len(),
        Op::Call { callee, .. } => usize::from(callee) < storage.callees.len(),
        op => op.local().is_none_or(|local| local.index() < storage.locals.len()),
    };
    if exists { Ok(()) } else { Err("names a part, a size or an id that does not exist".into()) }
}

fn check_types(function: &Function, inst: &Inst) -> Result<(), String> {
    for (position, &arg) in inst.args.iter().enumerate() {
        let found = function[arg].ty;
        let wanted = function.argument_type(inst.op, position, inst.ty);
        let is_literal_mask = wanted == Type::Mask && function.is_mask(arg);
        let is_passed_pointer = found == Type::Pointer && matches!(inst.op, Op::Call { .. });
        if found != wanted && !is_literal_mask && !is_passed_pointer {
            return Err(format!("has a {found:?} for argument {position}, not a {wanted:?}"));
        }
    }
    let given = function.result_type(inst.op, &inst.args);
    if inst.ty == given { Ok(()) } else { Err(format!("gives a {given:?}, not a {:?}", inst.ty)) }
}

fn check_instruction(function: &Function, at: Value, inst: &Inst) -> Result<(), String> {
    if inst.args.len() != arity(inst) {
        return Err(format!("has {} arguments, not {}", inst.args.len(), arity(inst)));
    }
    if let Some(position) = inst.args.iter().position(|&arg| arg >= at) {
        return Err(format!("has no earlier value for argument {position}"));
    }
    check_names(function, inst)?;
    check_types(function, inst)
}

/// The first broken invariant, with its place. `phi_form` adds the rules of that form.
pub fn validate(function: &Function, phi_form: bool) -> Result<(), String> {
    // The opener of each open construct, and the opener or `Else` that starts its current side.
    let mut open: Vec<(Value, Value)> = Vec::new();
    let mut side_of: Vec<Option<Value>> = Vec::new();
    let mut is_open = vec![false; function.insts.len()];
    let mut was_read = vec![false; function.var_types.len()];
    for (at, inst) in function.iter() {
        let fail = |why: &str| Err(format!("%{} ({:?}) {why}", at.0, inst.op));
        if let Err(why) = check_instruction(function, at, inst) {
            return fail(&why);
        }
        if phi_form && inst.args.iter().any(|arg| side_of[arg.index()].is_some_and(|side| !is_open[side.index()])) {
            return fail("uses a value outside its construct");
        }
        let mut sides = open.iter().rev().map(|&(_, side)| side);
        let side = sides.find(|&side| !matches!(function[side].op, Op::Once(_)));
        side_of.push(side.filter(|_| !inst.op.is_constant()));
        match inst.op {
            op if op.opens() => open.push((at, at)),
            Op::Else | Op::End => {
                let Some((opener, side)) = open.pop() else { return fail("is outside all constructs") };
                is_open[side.index()] = false;
                if inst.op == Op::Else && !function[side].op.is_if() {
                    return fail("divides no If");
                }
                open.extend((inst.op == Op::Else).then_some((opener, at)));
            }
            Op::Break(label) if label >= at || function[label].op != Op::Scope || !is_open[label.index()] => {
                return fail("is outside its Scope");
            }
            Op::Get(var) if std::mem::replace(&mut was_read[var.index()], true) && phi_form => {
                return fail("reads a phi twice");
            }
            _ => {}
        }
        is_open[at.index()] = inst.op.opens() || inst.op == Op::Else;
    }
    open.last().map_or(Ok(()), |(opener, _)| Err(format!("%{} has no End", opener.0)))
}
