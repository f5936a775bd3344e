//! The SPIR-V reader: what it refuses, what IR it gives, and what its shaders compute on both back ends.

mod allocations;
mod arrays;
mod batches;
#[expect(dead_code, reason = "only the random programs are compared in pairs")]
#[path = "../common/mod.rs"]
mod common;
mod control_flow;
mod floats;
mod gathers;
mod malformed;
mod memory;
mod observing;
mod pointers;
mod running;
mod sources;
mod stages;
mod subgroups;
mod translation;
mod widths;
mod workgroups;
