//! Sorts triangles into the tiles of their layers, keeping their order.
//!
//! Each thread that bins has lists of its own, and takes its chunks in order. A tile thus finds its triangles by merging
//! one list from each, and a tile that nothing touches costs nothing.
//!
//! A triangle that spans many tiles is listed once, for all tiles to check, so that the lists grow with the number of
//! triangles and not with their size.

pub mod id;
mod large;
mod list;
pub mod place;
mod sorter;

pub use large::Slab;
pub use sorter::Bins;
