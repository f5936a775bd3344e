//! Checks the invariants that passes and back ends trust.
//!
//! - Constructs nest, an `Else` divides an `If` once, and a `Break` is inside its `Scope`.
//! - An instruction has the right number of arguments, each defined earlier, with pointers where pointers belong.
//! - In phi form, a value is used only inside its construct, and no variable is read twice.

use super::{Function, ImageArgs, Inst, Op, StageOp, Value};

/// How many arguments an operation takes, and which of them are pointers, as bits.
fn signature(inst: &Inst) -> (usize, u32) {
    match inst.op {
        Op::Double(op) => (op.arity(), 0),
        Op::Unary(_) | Op::Saturate(_) | Op::Ballot | Op::FirstLane | Op::Part(_) | Op::Set(_) | Op::If => (1, 0),
        Op::Stage(StageOp::Output(_) | StageOp::Descriptor(_)) => (1, 0),
        Op::Stage(StageOp::SampleOffset(_) | StageOp::Read(..) | StageOp::Pointee { .. }) => (1, 0),
        Op::Stage(StageOp::Emit) => (3, 0),
        Op::Stage(StageOp::Write(..)) => (inst.args.len().clamp(3, 6), 0),
        Op::Stage(StageOp::InputAt(_)) => (2, 0),
        Op::Stage(StageOp::Image(_)) => (size_of::<ImageArgs>() / size_of::<Value>(), 0),
        Op::Binary(_) | Op::Permute => (2, 0),
        Op::Fused(_) | Op::Select => (3, 0),
        Op::LoadPointer(_) => (1, 1),
        Op::Offset => (2, 1),
        Op::Host(_) => (2, 0b11),
        Op::SelectPointer => (3, 0b110),
        Op::Load { .. } => (3, 1),
        Op::LoadHalves(_) => (4, 0b101),
        Op::StoreHalves => (5, 0b101),
        Op::Store { bytes, .. } => (4 + usize::from(bytes).div_ceil(4), 1),
        Op::Atomic(..) => (4 + 2 * usize::from(inst.results()), 1),
        _ => (0, 0),
    }
}

fn check_arguments(function: &Function, at: Value, inst: &Inst) -> Result<(), String> {
    let (count, pointers) = signature(inst);
    if inst.args.len() != count {
        return Err(format!("has {} arguments, not {count}", inst.args.len()));
    }
    for (i, &arg) in inst.args.iter().enumerate() {
        if arg >= at || function[arg].op.is_control() {
            return Err(format!("argument {i} is no earlier value"));
        }
        if function[arg].op.is_pointer() != (pointers >> i & 1 == 1) {
            return Err(format!("argument {i} mixes up a pointer and a word"));
        }
    }
    match inst.op {
        Op::Part(word) => match function[inst.args[0]].op {
            Op::Load { .. } | Op::Atomic(..) if word < function[inst.args[0]].results() => Ok(()),
            Op::Stage(StageOp::Image(_)) if word < 4 => Ok(()),
            _ => Err("names a result that does not exist".into()),
        },
        Op::Load { bytes: 0 | 17.., .. } => Err("has no valid size".into()),
        Op::Store { bytes, .. } if ![1, 2, 4, 8, 12, 16].contains(&bytes) => Err("has no valid size".into()),
        Op::Get(var) | Op::Set(var) if var.0 >= function.var_count => Err("names no variable".into()),
        _ => Ok(()),
    }
}

/// The first broken invariant, with its place. `phi_form` adds the rules of that form.
pub fn validate(function: &Function, phi_form: bool) -> Result<(), String> {
    // The opener of each open construct, and the opener or `Else` that starts its current side.
    let mut open: Vec<(Value, Value)> = Vec::new();
    let mut side_of: Vec<Option<Value>> = Vec::new();
    let mut is_open = vec![false; function.insts.len()];
    let mut was_read = vec![false; function.var_count as usize];
    for (at, inst) in function.iter() {
        let fail = |why: &str| Err(format!("%{} ({:?}) {why}", at.0, inst.op));
        if let Err(why) = check_arguments(function, at, inst) {
            return fail(&why);
        }
        if phi_form && inst.args.iter().any(|arg| side_of[arg.index()].is_some_and(|side| !is_open[side.index()])) {
            return fail("uses a value outside its construct");
        }
        side_of.push(open.last().map(|&(_, side)| side).filter(|_| !inst.op.is_constant()));
        match inst.op {
            op if op.opens() => open.push((at, at)),
            Op::Else | Op::End => {
                let Some((opener, side)) = open.pop() else { return fail("is outside all constructs") };
                is_open[side.index()] = false;
                if inst.op == Op::Else && function[side].op != Op::If {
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
