//! Links shaders and fixed function into routines. Each kind has a key, which is all that shapes its code, and a
//! `#[repr(C)]` argument.

mod batch;
mod bindings;
mod coarse;
pub mod compute;
pub mod depth_promise;
pub mod fragment;
mod fragment_call;
mod fragment_inputs;
pub mod geometry;
mod images;
mod interpolate;
mod link;
pub mod mesh;
mod output;
mod places;
pub mod project;
pub mod rays;
pub mod record;
pub mod resources;
mod tally;
pub mod tessellation;
pub mod tile;
pub mod transfer;
pub mod vertex;
pub mod workgroup;
