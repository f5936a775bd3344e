//! The SPIR-V reader: what it refuses, what IR it gives, and what its shaders compute on both back ends.

#[path = "../common/mod.rs"]
mod common;
mod control_flow;
mod malformed;
mod memory;
mod running;
mod sources;
mod subgroups;
mod translation;
