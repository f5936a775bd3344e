//! Acceleration structures: their layout in memory, how they are built, and how rays walk them.
//!
//! A structure is named by its device address, and lives in memory that shaders can write. So nothing in it is trusted.
//!
//! This crate is internal to tilepipe and has no stable interface. Programs use `gpu-api`.

mod ray;
mod walk;

pub use ray::{Hit, Instance, Matrix, Ray, flags};
pub use walk::{NonOpaque, Scenes, Walk};
