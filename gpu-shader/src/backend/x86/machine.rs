//! Machine instructions before register allocation.
//!
//! To the allocator an [`Inst`] is one instruction. It holds a short sequence of [`Step`]s, so that a gather or a
//! loop over lanes needs no support further down.

use crate::ir::{Lanes, Value, Var};
use iced_x86::Code;
use regalloc2::{Operand, VReg};
use smallvec::SmallVec;

/// A register: the allocation of one of the instruction's operands, or a fixed one by its number.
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

/// An argument of a step. A register whose operand was left on the stack becomes that stack slot.
#[derive(Clone, Copy, Debug)]
pub enum Arg {
    R8(Place),
    R16(Place),
    R32(Place),
    R64(Place),
    Xmm(Place),
    Ymm(Place),
    /// A base, an index with its scale, and a displacement.
    Mem(Place, Option<(Place, u8)>, i32),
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

pub fn frame(offset: i32) -> Arg {
    Arg::Mem(RBP, None, offset)
}

#[derive(Clone, Debug)]
pub enum Step {
    Plain(Code, SmallVec<[Arg; 4]>),
    Locked(Code, SmallVec<[Arg; 4]>),
    Label(u8),
}

/// The flags on which a branch is taken.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub test: Test,
    pub negated: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Equal,
    Less,
    Below,
    Sign,
}

impl Condition {
    pub fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }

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

/// What an instruction means to control flow.
#[derive(Clone, Copy, Debug, Default)]
pub enum Role {
    #[default]
    Plain,
    /// Leaves every register changed: a barrier or a call.
    Clobber,
    /// Ends a block after its steps have set the flags.
    Branch(Condition),
    Jump,
    Return,
}

#[derive(Clone, Debug, Default)]
pub struct Inst {
    pub operands: SmallVec<[Operand; 4]>,
    pub steps: SmallVec<[Step; 1]>,
    pub role: Role,
}

/// Instructions, still in the IR's constructs.
pub enum Item {
    Inst(Inst),
    /// Follows the instruction that branches.
    If,
    Else,
    Scope(Value),
    Loop,
    End,
    Break(Value),
    /// A phi of the join just before.
    Get(Var, VReg),
    /// A phi's value on the edge that follows.
    Set(Var, VReg),
}

pub struct Lowered {
    pub items: Vec<Item>,
    pub vregs: usize,
    pub pool: Vec<Lanes>,
    /// The frame's size without spills.
    pub frame_bytes: i32,
}
