//! The shader compiler of tilepipe.
//!
//! This crate is internal to tilepipe and has no stable interface. Programs use `gpu-api`.

pub mod interface;
pub mod ir;
pub mod math;
pub mod reader;
