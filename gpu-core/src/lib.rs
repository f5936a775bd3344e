//! The plain data that the stages of tilepipe share: formats, memory, image layouts, descriptors and pipeline state.
//!
//! This crate is internal to tilepipe and has no stable interface. Programs use `gpu-api`.

pub mod arena;
pub mod descriptor;
pub mod directory;
mod error;
pub mod float_mode;
pub mod footprint;
pub mod format;
pub mod image;
pub mod limits;
pub mod memory;
pub mod os;
pub mod owner;
pub mod pattern;
pub mod report;
pub mod room;
pub mod state;
pub mod stream;

pub use ash::vk;
pub use error::{Error, Result, panic_text};
