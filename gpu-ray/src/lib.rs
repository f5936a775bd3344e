//! Acceleration structures: their layout in memory, how they are built, and how rays walk them.
//!
//! A structure is named by its device address, and lives in memory that shaders can write. So nothing in it is trusted.
//!
//! This crate is internal to tilepipe and has no stable interface. Programs use `gpu-api`.

mod bounds;
mod build;
mod bytes;
mod copy;
mod input;
mod ray;
mod simd;
mod tree;
mod walk;

pub use build::{Build, Threads};
pub use bytes::Place;
pub use copy::{Property, Transfer, Version};
pub use input::{Geometry, IndexType, Range, Shape, VertexFormat};
pub use ray::{HitLanes, Instance, LANES, Matrix, RayLanes, copy_lanes, each, flags, kinds, lanes_where};
pub use tree::{Kind, Structure};
pub use walk::{NonOpaque, Progress, Scenes, Search, Walks};
