//! Operations across lanes: those of a subgroup, which is all the lanes, and derivatives within a quad.

use super::arithmetic::signedness;
use super::numbers::{BinaryRule, Numbers};
use super::parse::Instruction;
use super::state::Reader;
use super::types::Numeric;
use super::words::Words;
use crate::interface::Scalar;
use crate::ir::{self, ALL_LANES, LANES, QUAD_LANES, TRUE, Value};
use crate::math::Number::{self, Word};
use crate::math::{self, Algebra, integer, lanes};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::{GroupOperation, Op, Scope};

/// The operand after the result and the scope.
const FIRST: usize = 3;

/// How two lanes combine.
pub(super) fn combiner(op: Op) -> Option<BinaryRule> {
    Some(match op {
        Op::GroupNonUniformIAdd => |a, x, y| integer::add(a.b, x, y),
        Op::GroupNonUniformFAdd => |a, x, y| a.add(x, y),
        Op::GroupNonUniformIMul => |a, x, y| integer::mul(a.b, x, y),
        Op::GroupNonUniformFMul => |a, x, y| a.mul(x, y),
        Op::GroupNonUniformSMin => |a, x, y| integer::smin(a.b, x, y),
        Op::GroupNonUniformUMin => |a, x, y| integer::umin(a.b, x, y),
        Op::GroupNonUniformFMin => |a, x, y| a.min_number(x, y),
        Op::GroupNonUniformSMax => |a, x, y| integer::smax(a.b, x, y),
        Op::GroupNonUniformUMax => |a, x, y| integer::umax(a.b, x, y),
        Op::GroupNonUniformFMax => |a, x, y| a.max_number(x, y),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => |a, x, y| x.zip(a.b, y, |x, y| a.b.and(x, y)),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => |a, x, y| x.zip(a.b, y, |x, y| a.b.or(x, y)),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => |a, x, y| x.zip(a.b, y, |x, y| a.b.xor(x, y)),
        _ => return None,
    })
}

/// The number that `op` combines with any other to no effect.
pub(super) fn identity(a: Algebra, op: Op, like: Number, Numeric { bits, .. }: Numeric) -> Number {
    let signed_max = u64::MAX >> (65 - bits);
    let bits = match op {
        Op::GroupNonUniformFMul => return a.constant(like, 1.0),
        Op::GroupNonUniformFMin => return a.constant(like, f64::INFINITY),
        Op::GroupNonUniformFMax => return a.constant(like, f64::NEG_INFINITY),
        Op::GroupNonUniformIMul => 1,
        Op::GroupNonUniformSMin => signed_max,
        Op::GroupNonUniformSMax => !signed_max,
        Op::GroupNonUniformUMin | Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => u64::MAX,
        _ => 0,
    };
    integer::constant(a.b, like, bits)
}

/// The instruction that has replaced one of `SPV_KHR_shader_ballot` or `SPV_KHR_subgroup_vote`.
pub(super) fn successor(op: Op) -> Option<Op> {
    Some(match op {
        Op::SubgroupBallotKHR => Op::GroupNonUniformBallot,
        Op::SubgroupFirstInvocationKHR => Op::GroupNonUniformBroadcastFirst,
        Op::SubgroupReadInvocationKHR => Op::GroupNonUniformShuffle,
        Op::SubgroupAllKHR => Op::GroupNonUniformAll,
        Op::SubgroupAnyKHR => Op::GroupNonUniformAny,
        Op::SubgroupAllEqualKHR => Op::GroupNonUniformAllEqual,
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn subgroup(&mut self, inst: Instruction) -> Result<()> {
        if let Some(op) = successor(inst.op) {
            let operands = [&[inst.word(0)?, inst.word(1)?, 0], inst.rest(2)].concat();
            return self.across_lanes(Instruction { op, at: inst.at, operands: &operands });
        }
        ensure!(self.constant(inst.word(2)?)? == Scope::Subgroup as u32, "its scope is not Subgroup");
        self.across_lanes(inst)
    }

    fn across_lanes(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let words: Words = match combiner(inst.op) {
            Some(combine) => return self.define_numbers(inst, &self.combine_lanes(inst, combine)?),
            None if inst.is_in(Op::GroupNonUniformElect, Op::GroupNonUniformAllEqual) => smallvec![self.vote(inst)?],
            None if inst.op == Op::GroupNonUniformBallot => {
                let zero = b.word(0);
                smallvec![b.ballot(b.and(self.scalar(inst.word(FIRST)?)?, b.active())), zero, zero, zero]
            }
            None if inst.is_in(Op::GroupNonUniformInverseBallot, Op::GroupNonUniformBallotFindMSB) => {
                return self.define_numbers(inst, &[Word(self.read_ballot(inst)?)]);
            }
            None => {
                let source = self.source_lane(inst)?;
                self.operand(inst, FIRST)?.into_iter().map(|x| b.permute(x, source)).collect()
            }
        };
        self.define(inst, &words)
    }

    fn vote(&self, inst: Instruction) -> Result<Value> {
        let b = self.b;
        let active = self.b.active();
        let holds_in_all = |condition| b.none(b.and_not(condition, active));
        Ok(match inst.op {
            Op::GroupNonUniformElect => b.ieq(b.lanes(|lane| lane), b.emit(ir::Op::FirstLane, &[active])),
            Op::GroupNonUniformAll => holds_in_all(self.scalar(inst.word(FIRST)?)?),
            Op::GroupNonUniformAny => b.any(b.and(self.scalar(inst.word(FIRST)?)?, active)),
            _ => {
                let algebra = self.algebra(inst)?;
                let numeric = self.numeric_of(inst.word(FIRST)?)?;
                let equal =
                    |x, y| if numeric.scalar == Scalar::Float { algebra.eq(x, y) } else { integer::eq(b, x, y) };
                let components = self.numbers(inst.word(FIRST)?, None)?.into_iter();
                holds_in_all(
                    components.fold(b.word(TRUE), |all, x| b.and(all, equal(x, x.map(|x| b.first_of(x, active))))),
                )
            }
        })
    }

    /// `OpGroupNonUniformQuadAllKHR` and `OpGroupNonUniformQuadAnyKHR`.
    pub(super) fn quad_vote(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let asks_all = inst.op == Op::GroupNonUniformQuadAllKHR;
        let flip = |condition| if asks_all { b.not(condition) } else { condition };
        let own = Word(b.and(flip(self.scalar(inst.word(2)?)?), b.active()));
        let any = lanes::reduce(b, own, QUAD_LANES, |x, y| x.zip(b, y, |x, y| b.or(x, y)));
        self.define(inst, &[flip(any.low())])
    }

    fn read_ballot(&self, inst: Instruction) -> Result<Value> {
        let b = self.b;
        let counts = inst.op == Op::GroupNonUniformBallotBitCount;
        let bits = b.and(self.vector::<4>(inst.word(FIRST + usize::from(counts))?)?[0], ALL_LANES);
        let has_bit = |index: Value| b.ieq(b.and(b.shr(bits, index), 1), 1);
        Ok(match inst.op {
            Op::GroupNonUniformInverseBallot => has_bit(b.lanes(|lane| lane)),
            Op::GroupNonUniformBallotBitExtract => has_bit(self.index(inst.word(FIRST + 1)?)?),
            Op::GroupNonUniformBallotFindLSB => math::find_lsb(b, bits),
            Op::GroupNonUniformBallotFindMSB => math::find_msb(b, bits),
            _ => {
                let counted = match inst.enumerant(FIRST, "group operation", GroupOperation::from_u32)? {
                    GroupOperation::Reduce => b.word(ALL_LANES),
                    GroupOperation::InclusiveScan => b.lanes(|lane| (2 << lane) - 1),
                    GroupOperation::ExclusiveScan => b.lanes(|lane| (1 << lane) - 1),
                    other => invalid!("bits cannot be counted by {other:?}"),
                };
                math::count_ones(b, b.and(bits, counted))
            }
        })
    }

    /// The lane that each lane takes its value from.
    fn source_lane(&self, inst: Instruction) -> Result<Value> {
        let (b, own) = (self.b, self.b.lanes(|lane| lane));
        if inst.op == Op::GroupNonUniformBroadcastFirst {
            return Ok(b.emit(ir::Op::FirstLane, &[b.active()]));
        }
        let operand = self.index(inst.word(FIRST + 1)?)?;
        Ok(match inst.op {
            Op::GroupNonUniformBroadcast => self.uniform(operand),
            Op::GroupNonUniformShuffle => operand,
            Op::GroupNonUniformShuffleXor => b.xor(own, operand),
            Op::GroupNonUniformRotateKHR => {
                let cluster = inst.rest(FIRST + 2).first().map_or(Ok(LANES as u32), |&id| self.constant(id))?;
                let within = cluster.clamp(1, LANES as u32) - 1;
                b.or(b.and(own, !within), b.and(b.iadd(own, operand), within))
            }
            Op::GroupNonUniformShuffleUp => b.isub(own, operand),
            Op::GroupNonUniformShuffleDown => b.iadd(own, operand),
            Op::GroupNonUniformQuadBroadcast => b.or(b.and(own, !(QUAD_LANES - 1)), b.and(operand, QUAD_LANES - 1)),
            // Horizontal, vertical and diagonal are 0, 1 and 2.
            Op::GroupNonUniformQuadSwap => b.xor(own, b.and(b.iadd(operand, 1), QUAD_LANES - 1)),
            other => unsupported!("Op{other:?}"),
        })
    }

    fn combine_lanes(&self, inst: Instruction, combine: BinaryRule) -> Result<Numbers> {
        let b = self.b;
        let a = self.algebra(inst)?;
        let active = self.b.active();
        let numeric = self.numeric_of(inst.word(FIRST + 1)?)?;
        let operation = inst.enumerant(FIRST, "group operation", GroupOperation::from_u32)?;
        let cluster = match operation {
            GroupOperation::ClusteredReduce => self.constant(inst.word(FIRST + 2)?)?,
            GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan => LANES as u32,
            other => unsupported!("the group operation {other:?}"),
        };
        ensure!(cluster.is_power_of_two(), "the cluster size {cluster} is no power of two");
        self.map(inst, FIRST + 1, signedness(inst.op), &|[x]| {
            let identity = identity(a, inst.op, x, numeric);
            let x = Number::select(b, active, x, identity);
            let combine = |x, y| combine(a, x, y);
            match operation {
                GroupOperation::InclusiveScan => lanes::scan(b, x, identity, combine),
                GroupOperation::ExclusiveScan => lanes::scan(b, lanes::shift_up(b, x, 1, identity), identity, combine),
                _ => lanes::reduce(b, x, cluster, combine),
            }
        })
    }

    pub(super) fn derivative(&mut self, inst: Instruction) -> Result<()> {
        /// The bit of a lane's number that tells its column, and the one that tells its row.
        const AXES: [u32; 2] = [1, 2];
        self.require_quads("a derivative")?;
        let b = self.b;
        let is_fine = inst.is_in(Op::DPdxFine, Op::FwidthFine);
        let along = |axis: usize, x: Value| {
            let from = |lane: u32| lane & !if is_fine { AXES[axis] } else { AXES[0] | AXES[1] };
            b.fsub(b.permute(x, b.lanes(|lane| from(lane) | AXES[axis])), b.permute(x, b.lanes(from)))
        };
        let derive = |x| match inst.op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => along(0, x),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => along(1, x),
            _ => b.fadd(b.fabs(along(0, x)), b.fabs(along(1, x))),
        };
        self.define_numbers(inst, &self.map(inst, 2, None, &|[x]| x.map(derive))?)
    }
}
