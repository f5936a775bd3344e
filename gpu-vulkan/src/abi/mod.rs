//! The C boundary: handles, pointers, and the shim that stands between the application and each handler.

mod allocator;
pub mod attached;
mod handle;
mod pointer;
mod shim;
mod side_table;

pub use allocator::Allocator;
pub use handle::{Bindable, Exclusive, Handle, LoaderWord, Object, destroy, forget_handle};
pub use pointer::{Out, array, chain, enumerate, enumerate_with, extension, fill_extension, out_array};
pub use shim::EntryPoint;
pub use side_table::SideTable;
