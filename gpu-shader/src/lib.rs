//! The shader compiler of tilepipe.
//!
//! Apart from [`pixel`], which `gpu-api` exports, this crate is internal to tilepipe and has no stable interface.
//! Programs use `gpu-api`.

mod backend;
pub mod context;
pub mod environment;
pub mod fixed;
mod heaps;
pub mod interface;
pub mod ir;
pub mod math;
pub mod observe;
mod passes;
pub mod pixel;
mod placement;
mod query;
mod ray_packets;
pub mod reader;
pub mod room;
pub mod routine;
mod shader;

pub use backend::{Backend, Frame, Library, Options, Pulse, Routine, Scratch, Style};
pub use interface::Stage;
pub use ir::Carried;
pub use passes::print_after_each_pass;
pub use pixel::{PixelShader, ProgramShader};
pub use shader::Shader;
