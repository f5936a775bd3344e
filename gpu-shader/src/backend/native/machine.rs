//! Machine instructions as every target gives them to the allocator, which sees only their operands.
//!
//! One [`Inst`] may stand for a short sequence, so that a gather or a loop over lanes needs no support further down.

use crate::ir::{Odds, Value, Var};
use smallvec::SmallVec;

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A pointer, or a word that all lanes share.
    Scalar,
    /// A word for each lane of a register.
    Vector,
}

impl Class {
    pub const ALL: [Self; 2] = [Self::Scalar, Self::Vector];

    pub fn index(self) -> usize {
        self as usize
    }
}

/// A value that is written once, and has no register yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);

impl VReg {
    pub fn new(index: usize, class: Class) -> Self {
        Self((index as u32) << 1 | class as u32)
    }

    pub fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn class(self) -> Class {
        Class::ALL[(self.0 & 1) as usize]
    }
}

/// What an instruction needs of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// A register or memory will do.
    #[cfg_attr(
        not(any(target_arch = "x86_64", debug_assertions)),
        expect(dead_code, reason = "only x86 computes from memory")
    )]
    ReadAny,
    ReadMemory,
    /// A register that is written once all inputs are read, and so may be one of theirs.
    Write,
    /// A register that no input has.
    WriteEarly,
    WriteMemory,
    /// A register that starts as a copy of this value.
    Overwrite(VReg),
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub vreg: VReg,
    pub access: Access,
}

impl Operand {
    /// The value that it reads, if any.
    pub fn input(self) -> Option<VReg> {
        match self.access {
            Access::Read | Access::ReadAny | Access::ReadMemory => Some(self.vreg),
            Access::Overwrite(input) => Some(input),
            Access::Write | Access::WriteEarly | Access::WriteMemory => None,
        }
    }

    /// The value that it defines, if any.
    pub fn output(self) -> Option<VReg> {
        match self.access {
            Access::Read | Access::ReadAny | Access::ReadMemory => None,
            _ => Some(self.vreg),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Inst {
    pub operands: SmallVec<[Operand; 4]>,
    /// Whether it leaves every register changed, as a barrier or a call does. It then has no outputs.
    pub clobbers: bool,
    /// Which entry of the target's own list says what it does.
    pub code: u32,
}

/// Instructions, still in the constructs of the IR.
pub enum Item {
    Inst(Inst),
    /// Follows the instruction that decides.
    If(Odds),
    /// As a rare `If` with one side, whose values are kept from call to call.
    Once,
    Else,
    Scope(Value),
    Loop,
    End,
    Break(Value),
    /// A phi of the join just before.
    Get(Var, VReg),
    /// What a phi gets on the next edge.
    Set(Var, VReg),
}

/// What a target makes of a function.
pub struct Selection {
    pub items: Vec<Item>,
    /// An entry for each value: the row of the target's pool if it is a constant, which nothing defines.
    pub pool_rows: Vec<Option<u32>>,
    /// The size of the frame before any value is spilled.
    pub frame_bytes: u32,
    /// The scalar and the vector registers that values may have.
    pub banks: [Bank; 2],
}

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(u8),
    /// This many bytes into the frame.
    Frame(u32),
    /// This row of the pool.
    Pool(u32),
}

/// A copy, of which at least one side is a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub class: Class,
    pub from: Location,
    pub to: Location,
}

/// The registers of one class that the allocator may use.
#[derive(Clone, Copy)]
pub struct Bank {
    /// A bit for each.
    pub registers: u32,
    /// The size of each, which is a power of two.
    pub bytes: u32,
}
