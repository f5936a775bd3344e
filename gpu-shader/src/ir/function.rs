//! Functions, their instructions and the memory that they own.

use super::alu::Binary;
use super::lanes::{LANES, Lanes, WORD_BYTES};
use super::op::{Op, Value};
use super::types::Type;
use smallvec::SmallVec;
use std::num::NonZeroU32;
use std::ops::Index;
use std::sync::Arc;

/// The instructions of a shader, once all calls are inlined.
pub const MAX_INSTRUCTIONS: usize = 1 << 20;
/// The bytes of private memory of one invocation.
pub const MAX_PRIVATE_BYTES: u32 = 1 << 20;

/// Which instruction of which subgroup an instruction of an interleaved function stems from. It is only a hint, for a
/// target whose registers hold both subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin(NonZeroU32);

impl Origin {
    pub(crate) fn new(source: Value, is_of_second_subgroup: bool) -> Self {
        Self(NonZeroU32::MIN.saturating_add(2 * source.0 + u32::from(is_of_second_subgroup)))
    }

    /// The position of the instruction before it was interleaved.
    pub fn source(self) -> u32 {
        (self.0.get() - 1) / 2
    }

    /// Whether it works for the second subgroup.
    pub fn is_of_second_subgroup(self) -> bool {
        self.0.get().is_multiple_of(2)
    }
}

/// An operation and its arguments.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// The operation.
    pub op: Op,
    /// The type of its value.
    pub ty: Type,
    /// Earlier values.
    pub args: SmallVec<[Value; 4]>,
    /// It is none until the function is interleaved.
    pub origin: Option<Origin>,
}

impl Clone for Inst {
    /// The derived one would copy the arguments one by one.
    #[inline]
    fn clone(&self) -> Self {
        Self { args: SmallVec::from_slice(&self.args), ..*self }
    }
}

impl Inst {
    /// An instruction that takes nothing and gives nothing.
    pub fn bare(op: Op) -> Self {
        Self { op, ty: Type::Nothing, args: SmallVec::new(), origin: None }
    }

    /// The size of what an atomic works on.
    pub fn atomic_bytes(&self) -> u8 {
        if self.args.len() == 8 { 8 } else { 4 }
    }

    /// How many words a load, an atomic or a call gives. Other linked instructions give one.
    pub fn results(&self) -> u8 {
        match self.op {
            Op::Load { bytes, .. } => bytes.div_ceil(WORD_BYTES as u8),
            Op::Atomic(_) => self.atomic_bytes() / WORD_BYTES as u8,
            Op::Call { results, .. } => results,
            Op::Bilinear => 4,
            _ => 1,
        }
    }
}

/// The most words that an instruction gives: four for each subgroup of a wide call.
pub(crate) const MAX_RESULTS: usize = 8;

/// Functions of which a call picks one by a *key* when it runs. Each is made on first use, once for a device.
///
/// A member ends in a `Return`. It has no locals, no loop of a shader and no call of its own.
pub struct Family {
    /// Families with one name are taken for the same.
    pub name: String,
    /// Makes the member with this key, whatever that is.
    pub make: Box<dyn Fn([u32; 2]) -> Function + Send + Sync>,
}

impl Family {
    /// The same functions for both subgroups of a batch at once. See [`Storage::is_wide`].
    pub(crate) fn widened(self: &Arc<Self>) -> Arc<Self> {
        let single = self.clone();
        let make = move |key| {
            let mut member = (single.make)(key);
            member.storage.is_wide = true;
            member
        };
        Arc::new(Self { name: format!("wide {}", self.name), make: Box::new(make) })
    }
}

impl PartialEq for Family {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Family {}

impl std::fmt::Debug for Family {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// What the instructions of a function refer to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Storage {
    /// The size of the memory behind [`Op::Private`].
    pub private_bytes: u32,
    /// The size of the memory behind [`Op::Zeroed`].
    pub zeroed_bytes: u32,
    /// The words of each [`Local`](super::Local).
    pub locals: Vec<u32>,
    /// Words that never change, and that all lanes and threads share. Each list is padded as a span is.
    pub constants: Vec<Arc<[u32]>>,
    /// What it calls.
    pub callees: Vec<Arc<Family>>,
    /// Whether it runs both subgroups of a batch. A member of a family then takes each parameter twice in a row, and
    /// returns the words of one subgroup after those of the other.
    pub is_wide: bool,
    /// Whether it has run so much that a longer compile pays.
    pub is_hot: bool,
    /// How many rows of flags [`Op::Once`] uses.
    pub flag_rows: u32,
    /// How many of those, from the first on, the caller lowers when a new draw begins.
    pub draw_flag_rows: u32,
}

/// A shader's entry point with all calls inlined, or a whole routine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// The instructions, in order.
    pub insts: Vec<Inst>,
    /// The type of each variable.
    pub var_types: Vec<Type>,
    /// What else they refer to.
    pub storage: Storage,
}

impl Index<Value> for Function {
    type Output = Inst;
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl Function {
    /// Each instruction with its value.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Value, &Inst)> + Clone {
        self.insts.iter().enumerate().map(|(position, inst)| (Value(position as u32), inst))
    }

    /// Whether `is_wanted` holds for the operation of any instruction.
    pub fn has(&self, is_wanted: impl Fn(Op) -> bool) -> bool {
        self.insts.iter().any(|inst| is_wanted(inst.op))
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
        if let Some(lanes) = self.constant_lanes(value) {
            return (None, lanes);
        }
        let inst = &self[value];
        if inst.op == Op::Binary(Binary::IAdd)
            && let Some(lanes) = self.constant_lanes(inst.args[1])
        {
            return (Some(inst.args[0]), lanes);
        }
        (Some(value), [0; LANES])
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
                    partners[opener as usize] = at;
                    if let Some(middle) = middle {
                        partners[middle as usize] = at;
                    }
                }
                _ => {}
            }
        }
        partners
    }
}
