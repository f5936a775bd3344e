//! Links shaders and fixed function into routines. Each kind has a key, which is all that shapes its code, and a
//! `#[repr(C)]` argument.

mod batch;
pub mod compute;
pub mod fragment;
mod interpolate;
mod link;
mod output;
pub mod resources;
pub mod tile;
pub mod transfer;
pub mod vertex;
