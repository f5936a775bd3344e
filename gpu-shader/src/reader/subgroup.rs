//! Operations across lanes: those of a subgroup, which is the eight lanes, and derivatives within a quad.

use super::Reader;
use super::arithmetic::BinaryRule;
use super::items::Words;
use super::parse::Instruction;
use crate::interface::Stage;
use crate::ir::{self, Builder, LANES, TRUE, Value};
use crate::math;
use gpu_core::Result;
use smallvec::smallvec;
use spirv::{GroupOperation, Op, Scope};

/// The operand after the result and the scope.
const FIRST: usize = 3;
const ALL_LANES: u32 = (1 << LANES) - 1;
/// The distances at which the steps of a reduction or a scan combine lanes.
const DISTANCES: [u32; 3] = [1, 2, 4];

/// How two lanes combine, and the word that changes nothing.
fn combiner(op: Op) -> Option<(BinaryRule, u32)> {
    Some(match op {
        Op::GroupNonUniformIAdd => (|b, x, y| b.iadd(x, y), 0),
        Op::GroupNonUniformFAdd => (|b, x, y| b.fadd(x, y), 0),
        Op::GroupNonUniformIMul => (|b, x, y| b.imul(x, y), 1),
        Op::GroupNonUniformFMul => (|b, x, y| b.fmul(x, y), 1f32.to_bits()),
        Op::GroupNonUniformSMin => (|b, x, y| b.smin(x, y), i32::MAX as u32),
        Op::GroupNonUniformUMin => (|b, x, y| b.umin(x, y), u32::MAX),
        Op::GroupNonUniformFMin => (math::min_number, f32::INFINITY.to_bits()),
        Op::GroupNonUniformSMax => (|b, x, y| b.smax(x, y), i32::MIN as u32),
        Op::GroupNonUniformUMax => (|b, x, y| b.umax(x, y), 0),
        Op::GroupNonUniformFMax => (math::max_number, f32::NEG_INFINITY.to_bits()),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => (|b, x, y| b.and(x, y), TRUE),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (|b, x, y| b.or(x, y), 0),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (|b, x, y| b.xor(x, y), 0),
        _ => return None,
    })
}

fn reduce(b: &Builder, x: Value, combine: BinaryRule, cluster: u32) -> Value {
    let steps = DISTANCES.into_iter().filter(|&distance| distance < cluster);
    let total = steps.fold(x, |x, distance| combine(b, x, b.permute(x, b.lanes(|lane| lane ^ distance))));
    // Every lane has the total, but only this shows that it is uniform.
    if cluster >= LANES as u32 { b.permute(total, 0) } else { total }
}

fn shift_up(b: &Builder, x: Value, distance: u32, fill: u32) -> Value {
    let has_source = b.lanes(|lane| if lane >= distance { TRUE } else { 0 });
    b.select(has_source, b.permute(x, b.lanes(|lane| lane.saturating_sub(distance))), fill)
}

fn scan(b: &Builder, x: Value, combine: BinaryRule, identity: u32) -> Value {
    DISTANCES.into_iter().fold(x, |x, distance| combine(b, shift_up(b, x, distance, identity), x))
}

impl Reader<'_> {
    pub(super) fn subgroup(&mut self, inst: Instruction) -> Result<()> {
        ensure!(self.constant(inst.word(2)?)? == Scope::Subgroup as u32, "its scope is not Subgroup");
        let words = match combiner(inst.op) {
            Some((combine, identity)) => self.combine_lanes(inst, combine, identity)?,
            None if inst.is_in(Op::GroupNonUniformElect, Op::GroupNonUniformAllEqual) => smallvec![self.vote(inst)?],
            None if inst.op == Op::GroupNonUniformBallot => {
                let (b, zero) = (self.b, self.b.word(0));
                smallvec![b.ballot(b.and(self.scalar(inst.word(FIRST)?)?, b.active())), zero, zero, zero]
            }
            None if inst.is_in(Op::GroupNonUniformInverseBallot, Op::GroupNonUniformBallotFindMSB) => {
                smallvec![self.read_ballot(inst)?]
            }
            None => {
                let source = self.source_lane(inst)?;
                self.map(inst, FIRST, &|[x]| self.b.permute(x, source))?
            }
        };
        self.define(inst, &words)
    }

    fn vote(&self, inst: Instruction) -> Result<Value> {
        let (b, active) = (self.b, self.b.active());
        let holds_in_all = |condition| b.none(b.and_not(condition, active));
        Ok(match inst.op {
            Op::GroupNonUniformElect => b.ieq(b.lanes(|lane| lane), b.emit(ir::Op::FirstLane, &[active])),
            Op::GroupNonUniformAll => holds_in_all(self.scalar(inst.word(FIRST)?)?),
            Op::GroupNonUniformAny => b.any(b.and(self.scalar(inst.word(FIRST)?)?, active)),
            _ => {
                let is_float = self.types.is_float(self.data(inst.word(FIRST)?)?.ty);
                let equal = |x, y| if is_float { b.feq(x, y) } else { b.ieq(x, y) };
                let components = self.map(inst, FIRST, &|[x]| equal(x, b.first_of(x, active)))?;
                holds_in_all(components.into_iter().fold(b.word(TRUE), |all, x| b.and(all, x)))
            }
        })
    }

    fn read_ballot(&self, inst: Instruction) -> Result<Value> {
        let (b, counts) = (self.b, inst.op == Op::GroupNonUniformBallotBitCount);
        let bits = b.and(self.vector::<4>(inst.word(FIRST + usize::from(counts))?)?[0], ALL_LANES);
        let has_bit = |index: Value| b.ieq(b.and(b.shr(bits, index), 1), 1);
        Ok(match inst.op {
            Op::GroupNonUniformInverseBallot => has_bit(b.lanes(|lane| lane)),
            Op::GroupNonUniformBallotBitExtract => has_bit(self.scalar(inst.word(FIRST + 1)?)?),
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
        let operand = self.scalar(inst.word(FIRST + 1)?)?;
        Ok(match inst.op {
            Op::GroupNonUniformBroadcast => self.uniform(operand),
            Op::GroupNonUniformShuffle => operand,
            Op::GroupNonUniformShuffleXor => b.xor(own, operand),
            Op::GroupNonUniformShuffleUp => b.isub(own, operand),
            Op::GroupNonUniformShuffleDown => b.iadd(own, operand),
            Op::GroupNonUniformQuadBroadcast => b.or(b.and(own, 4), b.and(operand, 3)),
            // Horizontal, vertical and diagonal are 0, 1 and 2.
            Op::GroupNonUniformQuadSwap => b.xor(own, b.and(b.iadd(operand, 1), 3)),
            other => unsupported!("Op{other:?}"),
        })
    }

    fn combine_lanes(&self, inst: Instruction, combine: BinaryRule, identity: u32) -> Result<Words> {
        let (b, active) = (self.b, self.b.active());
        let operation = inst.enumerant(FIRST, "group operation", GroupOperation::from_u32)?;
        let cluster = match operation {
            GroupOperation::ClusteredReduce => self.constant(inst.word(FIRST + 2)?)?,
            GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan => LANES as u32,
            other => unsupported!("the group operation {other:?}"),
        };
        ensure!(cluster.is_power_of_two(), "the cluster size {cluster} is no power of two");
        self.map(inst, FIRST + 1, &|[x]| {
            let x = b.select(active, x, identity);
            match operation {
                GroupOperation::InclusiveScan => scan(b, x, combine, identity),
                GroupOperation::ExclusiveScan => scan(b, shift_up(b, x, 1, identity), combine, identity),
                _ => reduce(b, x, combine, cluster),
            }
        })
    }

    pub(super) fn derivative(&mut self, inst: Instruction) -> Result<()> {
        /// The bit of a lane's number that tells its column, and the one that tells its row.
        const AXES: [u32; 2] = [1, 2];
        self.require_stage(Stage::Fragment, "a derivative")?;
        let (b, is_fine) = (self.b, inst.is_in(Op::DPdxFine, Op::FwidthFine));
        let along = |axis: usize, x: Value| {
            let from = |lane: u32| lane & !if is_fine { AXES[axis] } else { AXES[0] | AXES[1] };
            b.fsub(b.permute(x, b.lanes(|lane| from(lane) | AXES[axis])), b.permute(x, b.lanes(from)))
        };
        let words = self.map(inst, 2, &|[x]| match inst.op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => along(0, x),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => along(1, x),
            _ => b.fadd(b.fabs(along(0, x)), b.fabs(along(1, x))),
        })?;
        self.define(inst, &words)
    }
}
