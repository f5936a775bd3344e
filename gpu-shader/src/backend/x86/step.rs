//! The x86 instructions that one instruction of the allocator stands for, with its operands in the place of registers.

use crate::backend::native::condition::{Condition, Test};
use crate::ir::Lanes;
use iced_x86::Code;
use smallvec::SmallVec;
use std::ops::Range;

/// A register: that of one of the instruction's operands, or a fixed one by its number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Operand(u8),
    Fixed(u8),
}

pub const RAX: Place = Place::Fixed(0);
pub const RCX: Place = Place::Fixed(1);
pub const RDX: Place = Place::Fixed(2);
pub const RSP: Place = Place::Fixed(4);
pub const RBP: Place = Place::Fixed(5);
pub const RSI: Place = Place::Fixed(6);
pub const RDI: Place = Place::Fixed(7);

/// An argument of a step. A register whose operand was left in memory becomes that memory.
#[derive(Clone, Copy, Debug)]
pub enum Arg {
    R8(Place),
    R16(Place),
    R32(Place),
    R64(Place),
    Xmm(Place),
    Ymm(Place),
    Zmm(Place),
    /// The mask register `k1`.
    Mask,
    /// After the operands: `k1` picks the lanes.
    UnderMask,
    /// A base, an index with its scale, and a displacement.
    Mem(Place, Option<(Place, u8)>, i32),
    /// The word of this lane of an operand that is in memory.
    Lane(Place, u8),
    /// As `Lane`, for the lane in `rcx`. The operand is no constant.
    CurrentLane(Place),
    /// A row of the constant pool.
    Pool(u32),
    Imm(i32),
    /// The jump target that is a label of this instruction.
    Label(u8),
    /// The address of a label of this instruction.
    LabelAddress(u8),
    /// The jump target that ends the whole call.
    Exit,
}

impl Arg {
    /// Its place, if it is a vector.
    pub fn vector(self) -> Option<Place> {
        if let Self::Xmm(place) | Self::Ymm(place) | Self::Zmm(place) = self { Some(place) } else { None }
    }

    /// The same memory operand from another base.
    pub fn with_base(self, base: Place) -> Self {
        let Self::Mem(_, index, displacement) = self else { unreachable!("{self:?} has no base") };
        Self::Mem(base, index, displacement)
    }
}

pub fn frame(offset: u32) -> Arg {
    Arg::Mem(RBP, None, offset as i32)
}

#[derive(Clone, Debug)]
pub enum Step {
    Plain(Code, SmallVec<[Arg; 4]>),
    Locked(Code, SmallVec<[Arg; 4]>),
    Label(u8),
}

impl Condition {
    /// The jump, and the 64-bit conditional move.
    pub fn codes(self) -> (Code, Code) {
        match (self.test, self.negated) {
            (Test::Equal, false) => (Code::Je_rel32_64, Code::Cmove_r64_rm64),
            (Test::Equal, true) => (Code::Jne_rel32_64, Code::Cmovne_r64_rm64),
            (Test::Less, false) => (Code::Jl_rel32_64, Code::Cmovl_r64_rm64),
            (Test::Less, true) => (Code::Jge_rel32_64, Code::Cmovge_r64_rm64),
            (Test::Below, false) => (Code::Jb_rel32_64, Code::Cmovb_r64_rm64),
            (Test::Below, true) => (Code::Jae_rel32_64, Code::Cmovae_r64_rm64),
            (Test::Sign, false) => (Code::Js_rel32_64, Code::Cmovs_r64_rm64),
            (Test::Sign, true) => (Code::Jns_rel32_64, Code::Cmovns_r64_rm64),
        }
    }
}

/// What one instruction of the allocator does.
#[derive(Clone, Debug)]
pub struct Sequence {
    pub steps: Range<usize>,
    /// If it decides a branch, the flags on which the first side is taken.
    pub condition: Option<Condition>,
}

/// What all the instructions of a function do.
#[derive(Default)]
pub struct Listing {
    pub steps: Vec<Step>,
    pub sequences: Vec<Sequence>,
    pub pool: Vec<Lanes>,
    /// Whether every vector has sixteen lanes. A constant then takes two rows.
    pub is_wide: bool,
}
