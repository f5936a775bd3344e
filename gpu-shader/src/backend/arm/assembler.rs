//! Encodes instructions, and reaches the numbers, addresses and labels that one instruction cannot.

use super::HALF_BYTES;
use crate::backend::native::condition::{Condition, Test};
use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynamicLabel, VecAssembler};

/// Adds instructions to an [`Assembler`].
macro_rules! arm {
    ($assembler:ident; $($instructions:tt)*) => {{
        #[allow(unused_imports, reason = "only some instructions have labels")]
        use dynasmrt::{DynasmApi, DynasmLabelApi};
        let code = &mut $assembler.code;
        #[allow(clippy::useless_conversion, clippy::unnecessary_cast, reason = "the macro converts every operand")]
        {
            dynasmrt::dynasm!(code; .arch aarch64; $($instructions)*);
        }
    }};
}

pub const FRAME: u8 = 28;
pub const POOL: u8 = 27;
/// The register in which an address is put together that no instruction can hold.
const FAR: u8 = 17;
/// An immediate of a sum, a load or a store has twelve bits.
pub const IMMEDIATES: u32 = 1 << 12;
/// A load can hold an offset below this that is no multiple of its size.
const UNSCALED_OFFSETS: u32 = 1 << 8;

pub struct Assembler {
    pub code: VecAssembler<Aarch64Relocation>,
    /// The label that ends the whole call.
    pub exit: DynamicLabel,
    /// Whether the code is longer than the megabyte that a conditional branch reaches.
    is_long: bool,
}

impl Assembler {
    pub fn new(is_long: bool) -> Self {
        let mut code = VecAssembler::new(0);
        Self { exit: code.new_dynamic_label(), code, is_long }
    }

    pub fn position(&self) -> usize {
        dynasmrt::DynasmApi::offset(&self.code).0
    }

    pub fn set(&mut self, register: u8, number: u64) {
        let part = |index: u32| (number >> (16 * index)) as u32 & 0xffff;
        if part(1) == 0xffff && number >> 32 == 0 {
            return arm!(self; movn W(register), !part(0) & 0xffff);
        }
        arm!(self; movz X(register), part(0));
        for index in (1..4).filter(|&index| part(index) != 0) {
            arm!(self; movk X(register), part(index), lsl 16 * index);
        }
    }

    /// Sets `to` to the address `offset` bytes past `base`.
    pub fn add(&mut self, to: u8, base: u8, offset: u32) {
        if offset < IMMEDIATES {
            return arm!(self; add XSP(to), XSP(base), offset);
        }
        let spare = if base == FAR { FAR - 1 } else { FAR };
        self.set(spare, offset.into());
        arm!(self; add X(to), X(base), X(spare));
    }

    /// A base and an offset that an access of `bytes` bytes can hold.
    pub fn reach(&mut self, base: u8, offset: u32, bytes: u32) -> (u8, u32) {
        if offset.is_multiple_of(bytes) && offset / bytes < IMMEDIATES {
            return (base, offset);
        }
        self.add(FAR, base, offset);
        (FAR, 0)
    }

    /// A register with the whole address.
    pub fn exactly(&mut self, base: u8, offset: u32) -> u8 {
        if offset != 0 {
            self.add(FAR, base, offset);
        }
        if offset != 0 { FAR } else { base }
    }

    /// Loads 4, 8 or 16 bytes into a vector register.
    pub fn load(&mut self, vector: u8, bytes: u32, base: u8, offset: u32) {
        if bytes == HALF_BYTES && !offset.is_multiple_of(bytes) && offset < UNSCALED_OFFSETS {
            return arm!(self; ldur Q(vector), [X(base), offset as i32]);
        }
        let (base, offset) = self.reach(base, offset, bytes);
        match bytes {
            4 => arm!(self; ldr S(vector), [X(base), offset]),
            8 => arm!(self; ldr D(vector), [X(base), offset]),
            _ => arm!(self; ldr Q(vector), [X(base), offset]),
        }
    }

    /// The reverse of [`Self::load`].
    pub fn store(&mut self, vector: u8, bytes: u32, base: u8, offset: u32) {
        let (base, offset) = self.reach(base, offset, bytes);
        match bytes {
            4 => arm!(self; str S(vector), [X(base), offset]),
            8 => arm!(self; str D(vector), [X(base), offset]),
            _ => arm!(self; str Q(vector), [X(base), offset]),
        }
    }

    pub fn load_pointer(&mut self, register: u8, base: u8, offset: u32) {
        let (base, offset) = self.reach(base, offset, 8);
        arm!(self; ldr X(register), [X(base), offset]);
    }

    pub fn store_pointer(&mut self, register: u8, base: u8, offset: u32) {
        let (base, offset) = self.reach(base, offset, 8);
        arm!(self; str X(register), [X(base), offset]);
    }

    /// Points [`POOL`] at the start of the pages.
    pub fn find_pool(&mut self) {
        let position = self.position();
        arm!(self; here: ; adr X(POOL), <here);
        self.set(FAR, position as u64);
        arm!(self; sub X(POOL), X(POOL), X(FAR));
    }

    pub fn branch(&mut self, condition: Condition, target: DynamicLabel) {
        if !self.is_long {
            return self.branch_near(condition, target);
        }
        let onward = self.code.new_dynamic_label();
        self.branch_near(condition.not(), onward);
        arm!(self; b =>target; =>onward);
    }

    fn branch_near(&mut self, condition: Condition, target: DynamicLabel) {
        match (condition.test, condition.negated) {
            (Test::Equal, false) => arm!(self; b.eq =>target),
            (Test::Equal, true) => arm!(self; b.ne =>target),
            (Test::Less, false) => arm!(self; b.lt =>target),
            (Test::Less, true) => arm!(self; b.ge =>target),
            (Test::Below, false) => arm!(self; b.lo =>target),
            (Test::Below, true) => arm!(self; b.hs =>target),
            (Test::Sign, false) => arm!(self; b.mi =>target),
            (Test::Sign, true) => arm!(self; b.pl =>target),
        }
    }

    pub fn choose(&mut self, result: u8, condition: Condition, if_true: u8, if_false: u8) {
        let (first, second) = if condition.negated { (if_false, if_true) } else { (if_true, if_false) };
        match condition.test {
            Test::Equal => arm!(self; csel X(result), X(first), X(second), eq),
            Test::Less => arm!(self; csel X(result), X(first), X(second), lt),
            Test::Below => arm!(self; csel X(result), X(first), X(second), lo),
            Test::Sign => arm!(self; csel X(result), X(first), X(second), mi),
        }
    }
}
