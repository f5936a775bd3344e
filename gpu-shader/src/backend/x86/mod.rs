//! The target for x86-64 with AVX2, where a register holds a whole subgroup.
//!
//! `rbp` points at the frame, and `rax`, `rcx` and `rdx` are scratch.

mod address;
mod atomic;
mod bilinear;
mod control;
mod double;
mod encode;
mod forms;
mod load;
mod lower;
mod scalar;
mod step;
mod store;
mod twins;
mod vector;

use super::native::allocation::Allocation;
use super::native::layout::Placed;
use super::native::machine::{Bank, Selection};
use super::native::target::{Encoded, Kind, Links, Target};
use crate::ir::{Function, LANES, WORD_BYTES};

/// The words in a `ymm` register, and in each of its halves, which most shuffles cannot cross.
const REGISTER_LANES: usize = 8;
const HALF_LANES: usize = 4;
const _: () = assert!(REGISTER_LANES == LANES, "each value is selected into one register");

pub struct Avx2;

impl Target for Avx2 {
    type Code = step::Listing;

    /// The scalars are `rbx`, `rsi`, `rdi` and `r8` to `r15`.
    const BANKS: [Bank; 2] = [
        Bank { registers: 0b1111_1111_1100_1000, bytes: size_of::<usize>() as u32 },
        Bank { registers: 0xffff, bytes: REGISTER_LANES as u32 * WORD_BYTES },
    ];

    fn prepare() {
        drop(iced_x86::Encoder::new(u64::BITS));
    }

    fn is_supported() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
    }

    fn select(function: &Function, links: &Links) -> (Selection, Self::Code) {
        lower::lower(function, links)
    }

    fn encode(code: &Self::Code, allocation: &Allocation, order: &[Placed], kind: Kind, lists: bool) -> Encoded {
        encode::encode(code, allocation, order, kind, lists)
    }
}
