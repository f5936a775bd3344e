//! The operations, and what may be done with each.

use super::alu::{Binary, Fused, Unary};
use super::double::Double;
use super::lanes::Lanes;
use super::memory::{Atomic, Memory, Ordering};
use super::stage::StageOp;

/// Rust that a routine calls, with a context, two pointers, and whether the caller is machine code. It never unwinds.
pub type HostFunction = unsafe extern "C" fn(usize, *mut u8, *mut u8, bool);

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// Its position in its list.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

ids! {
    /// The result of an instruction, named by the instruction's position.
    Value,
    /// A mutable word or mask in each lane.
    Var,
    /// An array of words that each invocation has to itself. It holds zeros when the invocation starts.
    Local,
}

/// What is known ahead about the sides of an `If`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Odds {
    /// Either side may never run, as with any branch that a shader wrote. No work is moved out of one.
    Unknown,
    /// Both sides run sooner or later.
    Even,
    /// The second side is rare.
    Likely,
    /// The first side is rare.
    Unlikely,
}

impl Odds {
    /// The odds once the sides are swapped.
    pub fn turned(self) -> Self {
        match self {
            Self::Likely => Self::Unlikely,
            Self::Unlikely => Self::Likely,
            other => other,
        }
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
    /// The same word in every lane. It may stand for a mask if it is one.
    Const(u32),
    /// A word for each lane. They may stand for a mask if they are one.
    Lanes(Lanes),
    /// A word or a mask that no active lane reads. It runs as zero.
    Undefined,
    /// `x`.
    Unary(Unary),
    /// `x, y`.
    Binary(Binary),
    /// `x, y, z`, rounded once.
    Fused(Fused),
    /// One to three doubles, or the words that one is made from.
    Double(Double),
    /// `mask, if_true, if_false`.
    Select,
    /// `x, lane`: what the lane `lane % LANES` has.
    Permute,
    /// `mask`: a bit for each lane where it holds.
    Ballot,
    /// `mask`: the lowest lane where it holds, or the number of lanes.
    FirstLane,
    /// Whether each lane is running.
    Active,
    /// Which of the call's subgroups this is.
    Subgroup,
    /// Which subgroup of an interleaved batch this is. A routine that asks runs both.
    Batch,
    /// `of`: a later word of an instruction with several results, whose own value is word 0.
    Part(u8),

    /// The pointer that the routine was called with, to what may differ from call to call.
    Argument,
    /// A pointer to the shader's table. All that it leads to stays the same for a whole draw.
    Table,
    /// A pointer to this subgroup's `Storage::private_bytes`, which start with arbitrary contents.
    Private,
    /// A pointer to this subgroup's `Storage::zeroed_bytes`, which must hold zeros again when the call ends.
    Zeroed,
    /// A pointer to this entry of `Storage::constants`.
    Constants(u32),
    /// A pointer to [`gpu_core::memory::ZEROS`].
    Zeros,
    /// `low, high`: the pointer with these words, which our own code has read from a table of ours. If they differ
    /// between lanes, so does the pointer, and it may then only be the base of a `Load`, a `Store` or an `Atomic`.
    Pointer,
    /// `pointer, bytes`, with `bytes` uniform and unsigned.
    Offset,
    /// `mask, if_true, if_false` for pointers, with a uniform mask.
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
    Atomic(Atomic),
    /// `base, offset, base, offset`: the words of one quad from each uniform address, unchecked.
    LoadHalves(Memory),
    /// `base, offset, base, offset, x`: the reverse of `LoadHalves`.
    StoreHalves,
    /// `base, offset, offset, across, down`: four floats, from a row at each offset that has two texels of four halves.
    /// The rows are blended by `down`, and then the texels by `across`, each as `Builder::lerp` does. It is unchecked,
    /// and reads [`Memory::Guarded`].
    Bilinear,
    /// `base, offset`: starts to fetch the bytes at the first lane's address, which need not be valid.
    Prefetch,
    /// Orders this thread's accesses to shared memory.
    Fence(Ordering),
    /// Lets every other subgroup of the call run to its next barrier or its end, or suspends a call with a `Frame`.
    /// They all run on one thread, so it orders nothing for other threads: a `Fence` beside it does.
    Barrier,
    /// Tells the watchdog that the call is getting somewhere.
    Signal(Signal),

    /// `index`: this word of the array, or its last if there is no such word.
    ReadLocal(Local),
    /// `index, mask, x`: sets that word in the lanes of `mask`.
    WriteLocal(Local),
    /// Fills the array with zeros. No lane outside the active ones will read what it held.
    ClearLocal(Local),
    /// Says that no lane will read what the array held, so it may be cleared or left as it is.
    DeclareLocal(Local),

    /// `pointer, pointer`: calls the [`HostFunction`] at the first address, with the second as its context.
    Host([usize; 2]),
    /// `key, key, parameters..`: runs the member of a [`Family`](super::Family) that two uniform words name, on all
    /// lanes, and gives the words that it returns.
    Call {
        /// The entry of `Storage::callees`.
        callee: u16,
        /// How many words it returns: 1 to 4 for each subgroup.
        results: u8,
        /// Whether it must run even if nothing uses those.
        has_effect: bool,
    },
    /// In a function that is called, the word at this position among the parameters of the call.
    Parameter(u8),
    /// As `Parameter`, for a pointer.
    PointerParameter(u8),
    /// `words..`: the last instruction of a function that is called.
    Return,

    /// What the variable holds.
    Get(Var),
    /// `x`.
    Set(Var),
    /// `mask`.
    If(Odds),
    /// The other side of the open `If`.
    Else,
    /// Opens a construct that `Break` leaves.
    Scope,
    /// Opens a loop.
    Loop {
        /// Whether a shader wrote it, so that it may never end and has to poll the stop flag.
        watched: bool,
    },
    /// Opens a *preamble*: pure instructions that run only if this flag is down, and raise it. Their values are kept,
    /// and may be used after the `End`.
    Once(u32),
    /// Lowers the flags of this row, which has one in each byte.
    Forget(u32),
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
            Double(_) | FirstLane | Subgroup | Batch | Part(_) | Bilinear => true,
            Argument | Table | Private | Zeroed | Constants(_) | Zeros | Pointer => true,
            Offset | SelectPointer | LoadPointer(_) | Parameter(_) | PointerParameter(_) => true,
            Load { memory, .. } | LoadHalves(memory) => matches!(memory, Memory::Constant | Memory::Guarded),
            Stage(op) => op.is_pure(),
            _ => false,
        }
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        use Op::*;
        match self {
            Store { .. } | Atomic(_) | StoreHalves | Prefetch | Fence(_) | Barrier | Signal(_) | Host(_) => true,
            WriteLocal(_) | ClearLocal(_) | DeclareLocal(_) | Return | Forget(_) => true,
            Call { has_effect, .. } => has_effect,
            Stage(op) => op.has_effect(),
            _ => false,
        }
    }

    /// Whether it opens, divides, closes or leaves a construct.
    pub fn is_control(self) -> bool {
        self.opens() || matches!(self, Op::Else | Op::End | Op::Break(_))
    }

    /// Whether an `End` belongs to it.
    pub fn opens(self) -> bool {
        matches!(self, Op::If(_) | Op::Scope | Op::Loop { .. } | Op::Once(_))
    }

    /// Whether it is an `If`, whatever its odds.
    pub fn is_if(self) -> bool {
        matches!(self, Op::If(_))
    }

    /// Whether it is a `Loop`, whoever wrote it.
    pub fn is_loop(self) -> bool {
        matches!(self, Op::Loop { .. })
    }

    /// Whether it needs no instruction to compute.
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::Lanes(_) | Op::Undefined)
    }

    /// The array that it works on, if any.
    pub fn local(self) -> Option<Local> {
        match self {
            Op::ReadLocal(local) | Op::WriteLocal(local) | Op::ClearLocal(local) | Op::DeclareLocal(local) => {
                Some(local)
            }
            _ => None,
        }
    }

    /// The same operation on another array.
    pub fn with_local(self, local: Local) -> Self {
        match self {
            Op::ReadLocal(_) => Op::ReadLocal(local),
            Op::WriteLocal(_) => Op::WriteLocal(local),
            Op::ClearLocal(_) => Op::ClearLocal(local),
            Op::DeclareLocal(_) => Op::DeclareLocal(local),
            other => other,
        }
    }
}
