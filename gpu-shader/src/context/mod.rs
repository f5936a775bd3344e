//! What a device needs in order to run shaders: its routines, the tables of their resources, and who watches them.

mod bindings;
mod cache;
mod heaps;
mod heat;
mod label;
mod linking;
mod runner;
mod table;

pub use bindings::{Binding, Bindings};
pub use cache::{Cache, Routines, WeakCache};
pub use heat::{DRAW_WORK, Heat};
pub use label::Label;
pub use runner::{Context, Supervisor};
pub use table::Table;
