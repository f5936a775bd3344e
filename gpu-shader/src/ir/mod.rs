//! The intermediate representation: scalar SSA with structured control flow, in one flat list.
//!
//! - A value is one untyped 32-bit word in each of eight lanes, or one host pointer for all lanes.
//! - A condition is true where its sign bit is set. Comparisons give all ones or all zeros.
//! - Every operation but a store or an atomic runs on all lanes, active or not, and cannot fault.
//! - `If`, `Scope` and `Loop` open a construct and `End` closes it. A `Loop` repeats at its `End`, and is left by a
//!   `Break` to a `Scope` around it.
//! - Variables carry words across constructs. In *phi form*, which `simplify` gives, a value is used only inside the
//!   construct that defines it, and each variable is a phi: one `Get` right after a join, one `Set` on each edge to it.
//! - Before `predicate`, lanes take their own paths. After it, masks are explicit and every branch is uniform.

mod alu;
mod builder;
mod double;
mod fold;
mod image;
mod memory;
mod print;
mod stage;
mod validate;

pub use alu::{Binary, Fused, Unary};
pub use builder::{Builder, Operand};
pub use double::Double;
pub(crate) use fold::{Facts, ballot, first_lane};
pub use image::{Dim, ImageArgs, ImageKind, ImageOp, Lod};
pub use memory::{Address, AtomicOp, Memory, UNCHECKED};
pub use stage::{Array, Builtin, Carried, Output, Shared, StageOp};
pub use validate::validate;

pub use gpu_core::limits::LANES;
use smallvec::SmallVec;
use std::ops::Index;

/// One word in each lane.
pub type Lanes = [u32; LANES];
/// The value of a true comparison.
pub const TRUE: u32 = u32::MAX;

/// Rust that a routine calls, with a context, two pointers, and whether the caller is machine code. It never unwinds.
pub type HostFunction = unsafe extern "C" fn(usize, *mut u8, *mut u8, bool);

/// The result of an instruction, named by its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Value(pub(crate) u32);

impl Value {
    /// The position of the defining instruction.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A mutable word in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub(crate) u32);

impl Var {
    /// Its number.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A sign of life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signal {
    /// A batch has ended.
    Finished,
    /// A loop has come nearer to its end.
    Advanced,
}

/// What an instruction does. The comments list its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Nothing.
    Nop,
    /// The same word in every lane.
    Const(u32),
    /// A word for each lane.
    Lanes(Lanes),
    /// A word that no active lane reads. It runs as zero.
    Undefined,
    /// `x`.
    Unary(Unary),
    /// `x, y`.
    Binary(Binary),
    /// `x, y, z`, rounded once.
    Fused(Fused),
    /// One to three rows of doubles.
    Double(Double),
    /// `condition, if_true, if_false`.
    Select,
    /// `x`: the same if it is below this number. Otherwise it is from this number to an eighth more, or stays a little
    /// below zero. It is gone before a shader is linked.
    Saturate(u32),
    /// `x, lane`: what lane `lane % 8` has.
    Permute,
    /// `condition`: a bit for each lane where it holds.
    Ballot,
    /// `condition`: the lowest lane where it holds, or 8.
    FirstLane,
    /// Whether each lane is running.
    Active,
    /// Which of the call's subgroups this is.
    Subgroup,
    /// Which of two interleaved batches this is. A routine that asks runs both.
    Batch,
    /// `of`: a later word of an instruction with several results, whose own value is word 0.
    Part(u8),

    /// The pointer that the routine was called with.
    Argument,
    /// A pointer to this subgroup's [`Function::private_bytes`], which start with arbitrary contents.
    Private,
    /// A pointer to the flag that ends the call, for Rust that may take long.
    Stop,
    /// A pointer to [`gpu_core::memory::ZEROS`].
    Zeros,
    /// A pointer to [`gpu_core::address::table`].
    Addresses,
    /// `pointer, bytes`, with `bytes` uniform and below 2^31.
    Offset,
    /// `condition, if_true, if_false` for pointers, with a uniform condition.
    SelectPointer,
    /// `pointer`: the pointer stored this many bytes on, which never changes while the routine runs.
    LoadPointer(u32),
    /// `base, offset, limit`: whole words from the first `bytes` on, or zeros if those bytes pass `limit`.
    Load {
        /// 1 to 16.
        bytes: u8,
        /// Who may change them.
        memory: Memory,
    },
    /// `base, offset, limit, mask, words..`. Lanes store in order, except where `bytes` would pass `limit`.
    Store {
        /// 1, 2, 4, 8, 12 or 16.
        bytes: u8,
        /// Who may see them.
        memory: Memory,
    },
    /// `base, offset, limit, mask, operand, comparand`: the old word, lane by lane; zero where nothing is done.
    /// With the high words of the operand and the comparand after those, it works on 64 bits and has two results.
    Atomic(AtomicOp, Memory),
    /// `base, offset, base, offset`: four words from each uniform address, unchecked, as lanes 0 to 3 and 4 to 7.
    LoadHalves(Memory),
    /// `base, offset, base, offset, x`: the reverse of `LoadHalves`.
    StoreHalves,
    /// Orders this thread's accesses to shared memory.
    Fence,
    /// Lets every other subgroup of the call run to its next barrier or its end, or suspends a call with a `Frame`.
    Barrier,

    /// Tells the watchdog that the call is getting somewhere.
    Signal(Signal),

    /// `pointer, pointer`: calls the [`HostFunction`] at the first address, with the second as its context.
    Host([usize; 2]),

    /// The variable's word.
    Get(Var),
    /// `x`.
    Set(Var),
    /// `condition`.
    If,
    /// The other side of the open `If`.
    Else,
    /// Opens a construct that `Break` leaves.
    Scope,
    /// Opens a loop.
    Loop {
        /// Whether a shader wrote it, so that it may never end and has to poll the stop flag.
        watched: bool,
    },
    /// Closes the innermost construct.
    End,
    /// Jumps past the `End` of this `Scope`.
    Break(Value),

    /// What a shader asks of its pipeline. Linking replaces it.
    Stage(StageOp),
}

impl Op {
    /// Whether the result depends on the arguments alone, so that equal instructions may be merged.
    pub fn is_pure(self) -> bool {
        use Op::*;
        match self {
            Const(_) | Lanes(_) | Undefined | Unary(_) | Binary(_) | Fused(_) | Select | Permute | Ballot => true,
            Double(_) | Saturate(_) | FirstLane | Subgroup | Batch | Part(_) => true,
            Argument | Private | Stop | Zeros | Addresses | Offset | SelectPointer | LoadPointer(_) => true,
            Load { memory, .. } | LoadHalves(memory) => matches!(memory, Memory::Constant | Memory::Guarded),
            Stage(op) => op.is_pure(),
            _ => false,
        }
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        match self {
            Op::Store { .. } | Op::Atomic(..) | Op::StoreHalves | Op::Fence | Op::Barrier | Op::Host(_) => true,
            Op::Signal(_) => true,
            Op::Stage(op) => op.has_effect(),
            _ => false,
        }
    }

    /// Whether it opens, divides, closes or leaves a construct.
    pub fn is_control(self) -> bool {
        self.opens() || matches!(self, Op::Else | Op::End | Op::Break(_))
    }

    /// Whether an `End` belongs to it.
    pub fn opens(self) -> bool {
        matches!(self, Op::If | Op::Scope | Op::Loop { .. })
    }

    /// Whether it needs no instruction to compute.
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::Lanes(_) | Op::Undefined)
    }

    /// Whether the result is a pointer.
    pub fn is_pointer(self) -> bool {
        match self {
            Op::Argument | Op::Private | Op::Stop | Op::Zeros | Op::Addresses => true,
            Op::Offset | Op::SelectPointer | Op::LoadPointer(_) => true,
            Op::Stage(op) => op.is_pointer(),
            _ => false,
        }
    }
}

/// An operation and its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// The operation.
    pub op: Op,
    /// Earlier values.
    pub args: SmallVec<[Value; 4]>,
}

impl Inst {
    /// The size of what an atomic works on.
    pub fn atomic_bytes(&self) -> u8 {
        if self.args.len() == 8 { 8 } else { 4 }
    }

    /// How many words a load or an atomic gives. Other linked instructions give one.
    pub fn results(&self) -> u8 {
        match self.op {
            Op::Load { bytes, .. } => bytes.div_ceil(4),
            Op::Atomic(..) => self.atomic_bytes() / 4,
            _ => 1,
        }
    }
}

/// A shader's entry point with all calls inlined, or a whole routine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// The instructions, in order.
    pub insts: Vec<Inst>,
    /// How many variables there are.
    pub var_count: u32,
    /// The size of the memory behind [`Op::Private`].
    pub private_bytes: u32,
}

impl Index<Value> for Function {
    type Output = Inst;
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl Function {
    /// Each instruction with its value.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Value, &Inst)> {
        self.insts.iter().enumerate().map(|(i, inst)| (Value(i as u32), inst))
    }

    /// The word of `value`, if it is the same constant in every lane.
    pub fn constant(&self, value: Value) -> Option<u32> {
        match self[value].op {
            Op::Const(word) => Some(word),
            _ => None,
        }
    }

    /// The lanes of `value`, if they are constant.
    pub fn constant_lanes(&self, value: Value) -> Option<Lanes> {
        match self[value].op {
            Op::Const(word) => Some([word; LANES]),
            Op::Lanes(lanes) => Some(lanes),
            _ => None,
        }
    }

    /// `value` as a sum of a value, unless it is constant, and constant lanes.
    pub fn split_constant(&self, value: Value) -> (Option<Value>, Lanes) {
        let inst = &self[value];
        match (inst.op, self.constant_lanes(value)) {
            (_, Some(lanes)) => (None, lanes),
            (Op::Binary(Binary::IAdd), _) => match self.constant_lanes(inst.args[1]) {
                Some(lanes) => (Some(inst.args[0]), lanes),
                None => (Some(value), [0; LANES]),
            },
            _ => (Some(value), [0; LANES]),
        }
    }

    /// For each opener and `Else`, the position of its `End`; for each `End`, that of its opener.
    pub fn partners(&self) -> Vec<u32> {
        let mut partners = vec![0; self.insts.len()];
        let mut open: Vec<(u32, Option<u32>)> = Vec::new();
        for (Value(at), inst) in self.iter() {
            match inst.op {
                op if op.opens() => open.push((at, None)),
                Op::Else => open.last_mut().expect("an Else is inside an If").1 = Some(at),
                Op::End => {
                    let (opener, middle) = open.pop().expect("an End has an opener");
                    partners[at as usize] = opener;
                    [Some(opener), middle].into_iter().flatten().for_each(|i| partners[i as usize] = at);
                }
                _ => {}
            }
        }
        partners
    }
}
