//! Uniform integers, pointers and conditions, in general registers.

use super::HALVES;
use super::assembler::{Assembler, FRAME, IMMEDIATES};
use super::lower::Lowerer;
use super::step::{OnTwo, on_two, read, write};
use crate::backend::native::condition::{Condition, Test};
use crate::backend::native::frame::Header;
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{ALL_LANES, Binary, LANES, Op, ROW_BYTES, TRUE, Unary, Value};
use gpu_core::memory::ZEROS;
use std::mem::offset_of;

/// Two registers, or a register and a constant, that are compared.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub operands: [VReg; 2],
    constant: Option<u32>,
    /// Whether it compares all 64 bits of the first with zero.
    is_wide: bool,
    pub condition: Condition,
}

impl Comparison {
    pub fn encode(&self, a: &mut Assembler, x: u8, y: u8) {
        match self.constant {
            _ if self.is_wide => arm!(a; cmp XSP(x), 0),
            Some(word) => arm!(a; cmp WSP(x), word),
            None => arm!(a; cmp W(x), W(y)),
        }
    }

    fn not(self) -> Self {
        Self { condition: self.condition.not(), ..self }
    }
}

impl Lowerer<'_> {
    fn compare(&mut self, op: Binary, x: Value, y: Value) -> Comparison {
        let constant = self.function.constant(y).filter(|&word| word < IMMEDIATES);
        let x = self.scalar(x);
        let y = if constant.is_some() { x } else { self.scalar(y) };
        let test = match op {
            Binary::IEq => Test::Equal,
            Binary::SLt | Binary::SMin | Binary::SMax => Test::Less,
            _ => Test::Below,
        };
        Comparison { operands: [x, y], constant, is_wide: false, condition: Condition { test, negated: false } }
    }

    /// Whether `mask` holds in no lane or in all, which takes less than its ballot does.
    fn vote(&mut self, mask: Value, wants_all: bool) -> Comparison {
        let [low, high] = HALVES.map(|half| self.half(mask, half));
        let either = self.two(if wants_all { on_two!(and B16) } else { on_two!(orr B16) }, low, high);
        let bits = self.vreg(Class::Scalar);
        self.emit([read(either), write(bits)], move |a, [lanes, bits]| {
            arm!(a; xtn v31.H4, V(lanes).S4; fmov X(bits), d31);
            if wants_all {
                arm!(a; mvn X(bits), X(bits));
            }
        });
        Comparison { operands: [bits; 2], constant: None, is_wide: true, condition: Condition::EQUAL }
    }

    /// What puts a uniform condition in the flags.
    pub fn test(&mut self, condition: Value) -> Comparison {
        let function = self.function;
        let is_vote = |x: Value, y| function[x].op == Op::Ballot && matches!(function.constant(y), Some(0 | ALL_LANES));
        match (function[condition].op, function[condition].args.as_slice()) {
            (Op::Binary(Binary::Xor), &[x, y]) if function.constant(y) == Some(TRUE) => self.test(x).not(),
            (Op::Binary(Binary::IEq), &[x, y]) if is_vote(x, y) => {
                self.vote(function[x].args[0], function.constant(y) != Some(0))
            }
            (Op::Binary(op @ (Binary::IEq | Binary::SLt | Binary::ULt)), &[x, y]) => self.compare(op, x, y),
            _ => {
                let is_negative = Condition { test: Test::Sign, negated: false };
                Comparison {
                    operands: [self.scalar(condition); 2],
                    constant: Some(0),
                    is_wide: false,
                    condition: is_negative,
                }
            }
        }
    }

    fn choose(&mut self, result: VReg, comparison: Comparison, sides: [Value; 2]) {
        let [x, y] = comparison.operands;
        let [if_true, if_false] = sides.map(|side| self.scalar(side));
        let operands = [read(x), read(y), read(if_true), read(if_false), write(result)];
        self.emit(operands, move |a, [x, y, if_true, if_false, result]| {
            comparison.encode(a, x, y);
            a.choose(result, comparison.condition, if_true, if_false);
        });
    }

    pub fn ballot_into(&mut self, result: VReg, mask: Value) {
        let [low, high] = HALVES.map(|half| self.half(mask, half));
        let lane_bits = self.pooled(bytemuck::cast(std::array::from_fn::<u16, LANES, _>(|lane| 1 << lane)));
        let lanes = self.two(on_two!(uzp1 H8), low, high);
        let bits = self.two(on_two!(and B16), lanes, lane_bits);
        self.one_into(result, |a, result, bits| arm!(a; addv h31, V(bits).H8; fmov W(result), s31), bits);
    }

    pub fn define_scalar(&mut self, value: Value, result: VReg) {
        let inst = &self.function[value];
        match (inst.op, inst.args.as_slice()) {
            (Op::Binary(op), &[x, y]) => self.scalar_binary(op, x, y, result),
            (Op::Unary(Unary::IsNegative), &[x]) => {
                let x = self.scalar(x);
                self.one_into(result, |a, result, x| arm!(a; asr W(result), W(x), 31), x);
            }
            (Op::Select | Op::SelectPointer, &[condition, if_true, if_false]) => {
                let comparison = self.test(condition);
                self.choose(result, comparison, [if_true, if_false]);
            }
            (Op::Ballot, &[mask]) => self.ballot_into(result, mask),
            (Op::FirstLane, &[mask]) => {
                let bits = self.vreg(Class::Scalar);
                self.ballot_into(bits, mask);
                self.one_into(
                    result,
                    |a, to, bits| arm!(a; orr w9, W(bits), 1 << LANES; rbit w9, w9; clz W(to), w9),
                    bits,
                );
            }
            (Op::Pointer, &[low, high]) => {
                let [low, high] = [low, high].map(|word| self.scalar(word));
                self.two_into(
                    result,
                    |a, result, low, high| arm!(a; orr X(result), X(low), X(high), lsl 32),
                    low,
                    high,
                );
            }
            (Op::Offset, &[base, bytes]) => {
                let [base, bytes] = [base, bytes].map(|arg| self.scalar(arg));
                self.two_into(result, |a, result, base, bytes| arm!(a; add X(result), X(base), X(bytes)), base, bytes);
            }
            (Op::LoadPointer(offset), &[base]) => {
                let base = self.scalar(base);
                self.emit([read(base), write(result)], move |a, [base, result]| a.load_pointer(result, base, offset));
            }
            (op, _) => self.find_given(op, result),
        }
    }

    /// What an instruction without arguments gives.
    fn find_given(&mut self, op: Op, result: VReg) {
        let private = self.links.frame.private;
        let address = match op {
            Op::Constants(position) => self.function.storage.constants[position as usize].as_ptr().expose_provenance(),
            _ => ZEROS.as_ptr().expose_provenance(),
        };
        self.emit([write(result)], move |a, [result]| match op {
            Op::Subgroup => arm!(a; ldr W(result), [X(FRAME), offset_of!(Header, subgroup) as u32]),
            Op::Private => a.add(result, FRAME, private),
            Op::Argument => a.load_pointer(result, FRAME, offset_of!(Header, argument) as u32),
            Op::Table => a.load_pointer(result, FRAME, offset_of!(Header, table) as u32),
            Op::Zeroed => a.load_pointer(result, FRAME, offset_of!(Header, zeroed) as u32),
            Op::PointerParameter(position) => a.load_pointer(result, FRAME, u32::from(position) * ROW_BYTES),
            Op::Zeros | Op::Constants(_) => a.set(result, address as u64),
            _ => unreachable!("{op:?} has no scalar form"),
        });
    }

    fn scalar_binary(&mut self, op: Binary, x: Value, y: Value, result: VReg) {
        use Binary::*;
        let with_constant = match (op, self.function.constant(y)) {
            (IAdd, Some(word @ ..IMMEDIATES)) => Some((op, word)),
            (IMul, Some(word)) if word.is_power_of_two() => Some((Shl, word.ilog2())),
            (Shr | Sar, Some(count)) => Some((op, count % 32)),
            // An instruction can hold a run of low bits.
            (And, Some(kept @ 1..)) if kept.wrapping_add(1).is_power_of_two() => Some((op, kept)),
            _ => None,
        };
        if let Some((op, word)) = with_constant {
            let x = self.scalar(x);
            return self.emit([read(x), write(result)], move |a, [x, result]| match op {
                IAdd => arm!(a; add WSP(result), WSP(x), word),
                And => arm!(a; and WSP(result), W(x), word),
                Shl => arm!(a; lsl W(result), W(x), word),
                Shr => arm!(a; lsr W(result), W(x), word),
                _ => arm!(a; asr W(result), W(x), word),
            });
        }
        let code: OnTwo = match op {
            SMin | UMin | SMax | UMax => {
                let is_less = self.compare(op, x, y);
                return self.choose(result, if matches!(op, SMin | UMin) { is_less } else { is_less.not() }, [x, y]);
            }
            // These are arithmetic, since a load stays behind the one that its address is worked out from, but not
            // behind one that has only set the flags. The slots of a directory rely on that order.
            IEq => |a, to, x, y| arm!(a; eor w9, W(x), W(y); sub x9, x9, 1; lsr X(to), x9, 32),
            ULt => |a, to, x, y| arm!(a; sub x9, X(x), X(y); lsr X(to), x9, 32),
            SLt => |a, to, x, y| arm!(a; cmp W(x), W(y); csetm W(to), lt),
            IAdd => |a, to, x, y| arm!(a; add W(to), W(x), W(y)),
            ISub => |a, to, x, y| arm!(a; sub W(to), W(x), W(y)),
            IMul => |a, to, x, y| arm!(a; mul W(to), W(x), W(y)),
            And => |a, to, x, y| arm!(a; and W(to), W(x), W(y)),
            AndNot => |a, to, x, y| arm!(a; bic W(to), W(y), W(x)),
            Or => |a, to, x, y| arm!(a; orr W(to), W(x), W(y)),
            Xor => |a, to, x, y| arm!(a; eor W(to), W(x), W(y)),
            Shl => |a, to, x, y| arm!(a; lslv W(to), W(x), W(y)),
            Shr => |a, to, x, y| arm!(a; lsrv W(to), W(x), W(y)),
            Sar => |a, to, x, y| arm!(a; asrv W(to), W(x), W(y)),
            _ => unreachable!("{op:?} has no scalar form"),
        };
        let [x, y] = [x, y].map(|arg| self.scalar(arg));
        self.two_into(result, code, x, y);
    }
}
