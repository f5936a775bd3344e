//! Memory accesses in the IR. An access carries its own limit, so that its safety can be seen where it stands.

use super::alu::float;
use super::double::double;

/// The limit of an access whose offsets our own code has kept in range, and below 2^31, in every lane that counts:
/// all lanes of a load, and the lanes in the mask of a store. An offset that is no sum with a constant may have all 32 bits.
pub const UNCHECKED: u32 = u32::MAX;

/// Who may change the memory behind an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// Nobody while the routine runs, so loads may be merged and hoisted.
    Constant,
    /// As `Constant`, but only the branches around the load make its address valid, so it is never hoisted. An
    /// offset that differs between lanes is below 2^31.
    Guarded,
    /// Only this thread: private and workgroup memory, and tiles. Atomics need no lock.
    Exclusive,
    /// Any thread.
    Shared,
}

/// Which of this thread's other accesses to shared memory may not move past an atomic or a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    /// All may.
    Relaxed,
    /// Later ones stay later.
    Acquire,
    /// Earlier ones stay earlier.
    Release,
    /// Both, except that a later load may pass an earlier store.
    AcquireRelease,
    /// None may.
    Sequential,
}

/// The static part of an atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    /// What it does.
    pub op: AtomicOp,
    /// Who else may use its word.
    pub memory: Memory,
    /// What it keeps in order.
    pub ordering: Ordering,
}

/// What an atomic makes of the old word and its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// The sum.
    Add,
    /// The bits in both.
    And,
    /// The bits in either.
    Or,
    /// The bits in just one.
    Xor,
    /// The signed minimum.
    SMin,
    /// The signed maximum.
    SMax,
    /// The unsigned minimum.
    UMin,
    /// The unsigned maximum.
    UMax,
    /// The operand.
    Exchange,
    /// The operand, if the old word equals the comparand.
    CompareExchange,
    /// The sum of floats.
    FAdd,
    /// The minimum of floats, where NaN loses.
    FMin,
    /// The maximum of floats, where NaN loses.
    FMax,
}

impl AtomicOp {
    /// The number of `bytes` bytes, 4 or 8, that replaces `old`. Bits above those mean nothing in the result.
    pub fn apply(self, bytes: u8, old: u64, operand: u64, comparand: u64) -> u64 {
        let signed = |x: u64| if bytes == 8 { x as i64 } else { i64::from(x as i32) };
        let real = |x: u64| if bytes == 8 { f64::from_bits(x) } else { f32::from_bits(x as u32).into() };
        match self {
            Self::Add => old.wrapping_add(operand),
            Self::And => old & operand,
            Self::Or => old | operand,
            Self::Xor => old ^ operand,
            Self::SMin => signed(old).min(signed(operand)) as u64,
            Self::SMax => signed(old).max(signed(operand)) as u64,
            Self::UMin => old.min(operand),
            Self::UMax => old.max(operand),
            Self::FAdd if bytes == 8 => double(real(old) + real(operand), [old, operand]),
            Self::FAdd => {
                let words = [old as u32, operand as u32];
                float(f32::from_bits(words[0]) + f32::from_bits(words[1]), words).into()
            }
            Self::FMin if real(old) < real(operand) || real(operand).is_nan() => old,
            Self::FMax if real(old) > real(operand) || real(operand).is_nan() => old,
            Self::CompareExchange if old != comparand => old,
            Self::Exchange | Self::CompareExchange | Self::FMin | Self::FMax => operand,
        }
    }
}
