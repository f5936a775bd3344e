//! Runs the two subgroups of a wide batch through one routine, instruction by instruction.
//!
//! A shader is mostly one long chain of dependent operations, longer than the CPU looks ahead, so a single subgroup
//! leaves the vector units idle. The two share control flow: a branch on "any lane" or "all lanes" asks both.

use super::copier::Copier;
use super::uniformity::Uniformity;
use crate::ir::{Binary, Builder, Family, Function, Inst, Op, Origin, Type, Unary, Value};
use std::sync::Arc;

/// Takes a predicated function. `Op::Batch` tells the copies apart, or else their parameters do. No other use of a
/// `Ballot` may depend on those, and the first lane of a mask is the first of the whole batch.
pub fn interleave(old: &Function) -> Option<Function> {
    let uniformity = (old.storage.is_wide || old.has(|op| op == Op::Batch)).then(|| Uniformity::of(old))?;
    let b = Builder::replacing(old);
    b.with_storage(|storage| storage.is_wide = true);
    let mut copies = [Copier::in_place(&b, old), Copier::new(&b, old)];
    let mut is_shared = vec![false; old.var_types.len()];
    for (at, inst) in old.iter() {
        if let Op::Get(var) = inst.op {
            is_shared[var.index()] = !uniformity.is_varying(at);
        }
    }
    for (at, inst) in old.iter() {
        let shared = match inst.op {
            Op::Binary(Binary::IEq) if old[inst.args[0]].op == Op::Ballot => {
                let [first, second] = copies.each_ref().map(|copy| copy.value(old[inst.args[0]].args[0]));
                // Words can be combined before their signs become masks, which a ballot then does without.
                let [first, second] = match [first, second].map(|mask| b.inst(mask)) {
                    both if both.iter().all(|mask| mask.op == Op::Unary(Unary::IsNegative)) => {
                        both.map(|mask| mask.args[0])
                    }
                    _ => [first, second],
                };
                if old.constant(inst.args[1]) == Some(0) {
                    b.none(b.or(first, second))
                } else {
                    b.all(b.and(first, second))
                }
            }
            Op::Permute if old[inst.args[1]].op == Op::FirstLane => {
                let [first, second] = copies.each_ref().map(|copy| copy.args(inst));
                let is_in_first = b.any(copies[0].value(old[inst.args[1]].args[0]));
                b.select(is_in_first, b.emit(Op::Permute, &first), b.emit(Op::Permute, &second))
            }
            Op::Get(var) | Op::Set(var) if is_shared[var.index()] => copy_once(&mut copies[0], old, at),
            op if op.is_control() || matches!(op, Op::Barrier | Op::Signal(_)) => copy_once(&mut copies[0], old, at),
            Op::Load { .. } if copies[0].args(inst) == copies[1].args(inst) => copy_once(&mut copies[0], old, at),
            Op::PointerParameter(position) => b.emit(Op::PointerParameter(2 * position), &[]),
            Op::Return => b.emit(Op::Return, &[copies[0].args(inst), copies[1].args(inst)].concat()),
            Op::Call { callee, results, has_effect: false } if has_one_target(old, &uniformity, inst) => {
                let family = old.storage.callees[usize::from(callee)].widened();
                call_once(&mut copies, (at, inst), &family, results);
                continue;
            }
            Op::Batch | Op::Parameter(_) | Op::Private => {
                (0..).zip(&mut copies).for_each(|(batch, copy)| copy.replace(at, own_value(&b, old, inst.op, batch)));
                continue;
            }
            _ => {
                for (copy, is_second) in copies.iter_mut().zip([false, true]) {
                    b.set_origin(Some(Origin::new(at, is_second)));
                    copy.copy(at, inst);
                }
                b.set_origin(None);
                continue;
            }
        };
        copies.iter_mut().for_each(|copy| copy.replace(at, shared));
    }
    Some(b.finish())
}

fn copy_once(copier: &mut Copier, old: &Function, at: Value) -> Value {
    copier.copy(at, &old[at]);
    copier.value(at)
}

/// What an instruction without arguments gives in one of the two subgroups.
fn own_value(b: &Builder, old: &Function, op: Op, batch: u8) -> Value {
    match op {
        Op::Parameter(position) => b.emit(Op::Parameter(2 * position + batch), &[]),
        Op::Private => b.offset(b.emit(Op::Private, &[]), u32::from(batch) * old.storage.private_bytes),
        _ => b.word(batch.into()),
    }
}

/// Whether both subgroups have the same key and the same pointers.
fn has_one_target(old: &Function, uniformity: &Uniformity, call: &Inst) -> bool {
    let (key, parameters) = call.args.split_at(2);
    let pointers = parameters.iter().filter(|&&parameter| old[parameter].ty == Type::Pointer);
    key.iter().chain(pointers).all(|&arg| !uniformity.is_varying(arg))
}

fn call_once(copies: &mut [Copier; 2], (at, call): (Value, &Inst), family: &Arc<Family>, results: u8) {
    let [first, second] = copies.each_ref().map(|copy| copy.args(call));
    let parameters: Vec<Value> = (2..first.len()).flat_map(|position| [first[position], second[position]]).collect();
    let words = copies[0].b.call((family, [first[0], first[1]]), &parameters, 2 * results, false);
    copies.iter_mut().zip(words.chunks(results.into())).for_each(|(copy, own)| copy.replace_all(at, own));
}
