//! What one instruction of the allocator stands for: a few of Arm's, which are encoded once it has its registers.

use super::HALF_LANES;
use super::assembler::Assembler;
use crate::backend::native::condition::Condition;
use crate::backend::native::machine::{Access, Operand, VReg};

/// The words of one register.
pub type Half = [u32; HALF_LANES];

/// Adds instructions, given the register of each operand.
pub type Encoder = Box<dyn Fn(&mut Assembler, &[u8])>;

pub struct Step {
    pub encode: Encoder,
    /// If it decides a branch, the flags on which the first side is taken.
    pub condition: Option<Condition>,
}

/// What all the instructions of a function do.
#[derive(Default)]
pub struct Listing {
    pub steps: Vec<Step>,
    pub pool: Vec<Half>,
}

pub fn read(vreg: VReg) -> Operand {
    Operand { vreg, access: Access::Read }
}

/// A result that is written only once all inputs are read.
pub fn write(vreg: VReg) -> Operand {
    Operand { vreg, access: Access::Write }
}

/// A result that starts as a copy of `input`.
pub fn overwrite(vreg: VReg, input: VReg) -> Operand {
    Operand { vreg, access: Access::Overwrite(input) }
}

/// An operation of one instruction, given the registers of its result and of its operand.
pub type OnOne = fn(&mut Assembler, u8, u8);
/// The same with two operands.
pub type OnTwo = fn(&mut Assembler, u8, u8, u8);

/// The [`OnOne`] of a mnemonic, for one arrangement of lanes or for one each.
macro_rules! on_one {
    ($name:ident $shape:ident) => {
        on_one!($name $shape $shape)
    };
    ($name:ident $to:ident $from:ident) => {
        |a, result, x| arm!(a; $name V(result).$to, V(x).$from)
    };
}

/// As [`on_one`], for an [`OnTwo`].
macro_rules! on_two {
    ($name:ident $shape:ident) => {
        on_two!($name $shape $shape)
    };
    ($name:ident $to:ident $from:ident) => {
        |a, result, x, y| arm!(a; $name V(result).$to, V(x).$from, V(y).$from)
    };
}

pub(super) use {on_one, on_two};
