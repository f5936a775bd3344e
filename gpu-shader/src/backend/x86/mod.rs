//! The target for x86-64. With AVX2 a register holds a subgroup, and with AVX-512 both subgroups of a wide batch.
//!
//! Selection speaks of the instructions of AVX2, and the encoder takes their forms in AVX-512 where it has to.
//! `rbp` points at the frame, and `rax`, `rcx`, `rdx` and `k1` are scratch.

mod address;
mod atomic;
mod bilinear;
mod bytes;
mod control;
mod convention;
mod cpu;
mod double;
mod encode;
mod evex;
mod load;
mod lower;
mod pairs;
mod scalar;
mod select;
mod step;
mod store;
mod twins;
mod vector;
mod wide;

use super::native::allocation::Allocation;
use super::native::layout::Placed;
use super::native::machine::Selection;
use super::native::target::{Encoded, Kind, Links, Target};
use super::style::Style;
use crate::ir::{Function, LANES};
use cpu::Cpu;

/// The words in a `ymm` register, and in each of its halves, which most shuffles cannot cross.
const REGISTER_LANES: usize = 8;
const HALF_LANES: usize = 4;
const _: () = assert!(REGISTER_LANES == LANES, "each value is selected into one register");

pub struct X86;

impl Target for X86 {
    type Code = step::Listing;

    fn is_supported() -> bool {
        Cpu::has_avx2()
    }

    fn has_wide_registers(style: Style) -> bool {
        Cpu::to_use(style).has_avx512
    }

    fn select(function: &Function, links: &Links, style: Style) -> (Selection, Self::Code) {
        lower::lower(function, links, Cpu::to_use(style))
    }

    fn encode(code: &Self::Code, allocation: &Allocation, order: &[Placed], kind: Kind, lists: bool) -> Encoded {
        encode::encode(code, allocation, order, kind, lists)
    }
}
