//! The target for 64-bit Arm, from Armv8.0 on. A subgroup takes two registers of NEON, its *halves*, and a uniform value one.
//!
//! `x28` points at the frame and `x27` at the pool. `x9` to `x17` and `v30` and `v31` are scratch, and `x18` is the system's.

#[macro_use]
mod assembler;

mod address;
mod atomic;
mod control;
mod double;
mod encode;
mod float;
mod integer;
mod load;
mod lower;
mod nans;
mod ranges;
mod scalar;
mod shuffle;
mod step;
mod store;

use super::native::allocation::Allocation;
use super::native::layout::Placed;
use super::native::machine::Selection;
use super::native::target::{Encoded, Kind, Links, Target};
use super::style::Style;
use crate::ir::{Function, LANES};

/// The words in a register.
const HALF_LANES: usize = 4;
const HALF_BYTES: u32 = 16;
const HALVES: [usize; 2] = [0, 1];
const _: () = assert!(HALVES.len() * HALF_LANES == LANES);

pub struct Arm;

impl Target for Arm {
    type Code = step::Listing;

    fn is_supported() -> bool {
        true
    }

    fn has_wide_registers(_: Style) -> bool {
        false
    }

    fn select(function: &Function, links: &Links, _: Style) -> (Selection, Self::Code) {
        lower::lower(function, links)
    }

    fn encode(code: &Self::Code, allocation: &Allocation, order: &[Placed], kind: Kind, lists: bool) -> Encoded {
        encode::encode(code, allocation, order, kind, lists)
    }
}
