//! Which instructions and registers the code may use.

use super::step::Place;
use crate::backend::native::machine::Bank;
use crate::backend::style::Style;
use crate::ir::ROW_BYTES;

/// The vector registers that the instructions of AVX2 reach.
pub const LOW_REGISTERS: u8 = 16;
/// With AVX-512 no value gets these vector registers. They serve the instructions that reach only the low ones.
pub const SCRATCH_VECTORS: [Place; 3] = [Place::Fixed(13), Place::Fixed(14), Place::Fixed(15)];
const SCRATCH_BITS: u32 = 0b111 << 13;

#[derive(Clone, Copy)]
pub struct Cpu {
    pub has_avx512: bool,
}

impl Cpu {
    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
    }

    pub fn to_use(style: Style) -> Self {
        // No instruction needs VBMI2. The CPUs without it are those that lower their clock for wide registers.
        let has_avx512 = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vbmi2");
        Self { has_avx512: has_avx512 && style.optimize && !style.keeps_to_avx2 }
    }

    /// The scalars are `rbx`, `rsi`, `rdi` and `r8` to `r15`.
    pub fn banks(self, is_wide: bool) -> [Bank; 2] {
        let vectors = if self.has_avx512 { !SCRATCH_BITS } else { (1 << LOW_REGISTERS) - 1 };
        [
            Bank { registers: 0b1111_1111_1100_1000, bytes: size_of::<usize>() as u32 },
            Bank { registers: vectors, bytes: if is_wide { 2 * ROW_BYTES } else { ROW_BYTES } },
        ]
    }
}
