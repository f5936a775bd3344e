//! The lanes of a value, which are the invocations of one subgroup.
//!
//! A *batch* is what one pass through a routine runs: one subgroup, or two that are interleaved. How many lanes a
//! *register* holds is the business of a target alone.

use std::array::from_fn;

/// The lanes of a value.
pub const LANES: usize = gpu_core::limits::SUBGROUP_SIZE;
/// The lanes of a quad, which are neighbours.
pub const QUAD_LANES: u32 = 4;
/// The ballot of a mask that holds in every lane.
pub const ALL_LANES: u32 = (1 << LANES) - 1;
/// A mask in a lane where it holds. Elsewhere it is zero.
pub const TRUE: u32 = u32::MAX;
/// The size of one lane's word.
pub const WORD_BYTES: u32 = 4;
/// The size of a *row*: the words of all lanes, side by side in memory.
pub const ROW_BYTES: u32 = WORD_BYTES * LANES as u32;

/// One word in each lane.
pub type Lanes = [u32; LANES];

/// A bit for each lane where `mask` holds.
pub fn ballot(mask: &Lanes) -> u32 {
    (0..LANES).map(|lane| u32::from(mask[lane] != 0) << lane).sum()
}

/// The lowest lane where `mask` holds, or [`LANES`].
pub fn first_lane(mask: &Lanes) -> u32 {
    (ballot(mask) | 1 << LANES).trailing_zeros()
}

/// Where each lane's word lies in a row.
pub fn word_offsets() -> Lanes {
    from_fn(|lane| lane as u32 * WORD_BYTES)
}
