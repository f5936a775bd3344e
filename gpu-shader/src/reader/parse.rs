//! Cuts a module into instructions, and reads their operands without trusting them.

use super::limits::{MAX_ID_BOUND, MAX_MODULE_WORDS};
use gpu_core::{Error, Result};
use rustc_hash::FxHashSet;
use spirv::Op;

const HEADER_WORDS: usize = 5;
/// The sets in which compilers of kernels describe the source.
const DEBUG_SETS: [&str; 3] = ["OpenCL.DebugInfo.100", "DebugInfo", "SPIRV.debug"];
pub(super) const PRINTF_SET: &str = "NonSemantic.DebugPrintf";

#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub op: Op,
    /// The position of its first word in the module.
    pub at: u32,
    /// The words after the first, result type and result id included.
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn word(self, index: usize) -> Result<u32> {
        match self.operands.get(index) {
            Some(&word) => Ok(word),
            None => invalid!("operand {index} is missing"),
        }
    }

    /// The number in one or two operands from `index` on.
    pub fn literal(self, index: usize, words: usize) -> Result<u64> {
        (index..index + words).rev().try_fold(0, |high, index| Ok(high << 32 | u64::from(self.word(index)?)))
    }

    /// The operands from `index` on.
    pub fn rest(self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The operand as an enumerant of the kind that `what` names.
    pub fn enumerant<T>(self, index: usize, what: &str, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        let Some(known) = decode(word) else { invalid!("{word} is no known {what}") };
        Ok(known)
    }

    /// The string that starts at operand `index`, and the operands after it.
    pub fn string(self, index: usize) -> Result<(String, &'a [u32])> {
        let bytes = || self.rest(index).iter().flat_map(|word| word.to_le_bytes());
        let Some(length) = bytes().position(|byte| byte == 0) else { invalid!("a string has no end") };
        let text = String::from_utf8_lossy(&bytes().take(length).collect::<Vec<_>>()).into_owned();
        Ok((text, self.rest(index + length / 4 + 1)))
    }

    /// Whether the opcode lies between these two, inclusive.
    pub fn is_in(self, first: Op, last: Op) -> bool {
        (first as u32..=last as u32).contains(&(self.op as u32))
    }

    /// Adds this instruction and its place to the cause of an error.
    pub fn blame<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|error| match error {
            Error::Invalid(cause) => Error::Invalid(format!("Op{:?} at word {}: {cause}", self.op, self.at)),
            other => other,
        })
    }
}

/// The bound on ids, from a header that is in order.
pub(super) fn id_bound(words: &[u32]) -> Result<u32> {
    ensure!(words.len() <= MAX_MODULE_WORDS, "the module passes the limit of {MAX_MODULE_WORDS} words");
    let &[magic, version, _, bound, _, ..] = words else { invalid!("the header at word 0 is cut short") };
    ensure!(magic == spirv::MAGIC_NUMBER, "the header at word 0: {magic:#010x} is not the magic number of SPIR-V");
    let [_, major, minor, _] = version.to_be_bytes();
    if major != 1 || minor > 6 {
        unsupported!("SPIR-V {major}.{minor}");
    }
    ensure!(bound <= MAX_ID_BOUND, "the header at word 3: the id bound {bound} passes the limit of {MAX_ID_BOUND}");
    Ok(bound)
}

/// The instructions after the header. An error is the last item.
pub(super) fn cut(words: &[u32]) -> impl Iterator<Item = Result<Instruction<'_>>> {
    let read = |at: usize| {
        let count = (words[at] >> 16) as usize;
        let opcode = words[at] & 0xffff;
        let Some(op) = Op::from_u32(opcode) else { invalid!("the instruction at word {at}: {opcode} is no opcode") };
        let Some(operands) = words.get(at + 1..at + count) else {
            invalid!("Op{op:?} at word {at}: its length of {count} words does not fit the module")
        };
        Ok(Instruction { op, at: at as u32, operands })
    };
    let mut at = HEADER_WORDS;
    std::iter::from_fn(move || {
        let inst = (at < words.len()).then(|| read(at))?;
        at = inst.as_ref().map_or(words.len(), |inst| at + 1 + inst.operands.len());
        Some(inst)
    })
}

/// The instructions after the header, without those that have no meaning.
pub(super) fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let mut instructions = Vec::with_capacity(words.len() / 4);
    let mut ignored_sets = FxHashSet::default();
    let is_ignored =
        |name: String| (name.starts_with("NonSemantic.") && name != PRINTF_SET) || DEBUG_SETS.contains(&&*name);
    for inst in cut(words) {
        let inst = inst?;
        match inst.op {
            Op::Nop | Op::Line | Op::NoLine => {}
            Op::ExtInstImport if is_ignored(inst.blame(inst.string(1))?.0) => _ = ignored_sets.insert(inst.operands[0]),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if inst.operands.get(2).is_some_and(|set| ignored_sets.contains(set)) => {}
            _ => instructions.push(inst),
        }
    }
    Ok(instructions)
}

/// A table by id. A large bound costs only zero pages that are never touched.
pub(super) struct IdMap<T> {
    /// One more than the position in `entries`, or zero.
    positions: Vec<u32>,
    entries: Vec<T>,
    sealed: usize,
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self::new(0)
    }
}

impl<T> IdMap<T> {
    pub fn new(bound: u32) -> Self {
        Self { positions: vec![0; bound as usize], entries: Vec::new(), sealed: 0 }
    }

    pub fn get(&self, id: u32) -> Option<&T> {
        self.entries.get((*self.positions.get(id as usize)? as usize).checked_sub(1)?)
    }

    /// Sets the entry of `id`, unless it is sealed.
    pub fn insert(&mut self, id: u32, entry: T) -> Result<()> {
        let bound = self.positions.len();
        let Some(position) = self.positions.get_mut(id as usize) else {
            invalid!("%{id} is not below the id bound of {bound}")
        };
        if *position == 0 {
            self.entries.push(entry);
            *position = self.entries.len() as u32;
        } else {
            ensure!(*position as usize > self.sealed, "%{id} is defined twice");
            self.entries[*position as usize - 1] = entry;
        }
        Ok(())
    }

    /// Makes the present entries final.
    pub fn seal(&mut self) {
        self.sealed = self.entries.len();
    }
}
