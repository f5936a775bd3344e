//! The C boundary: handles, pointers, and the shim that stands between the application and each handler.

pub mod attached;
mod handle;
mod pointer;
mod shim;
mod side_table;

pub use handle::{Allocator, Bindable, Exclusive, Handle, LoaderWord, Object, destroy, forget_handle};
pub use pointer::{Out, array, chain, enumerate, enumerate_with, extension, fill_extension, out_array};
pub use shim::EntryPoint;
pub use side_table::SideTable;
