//! The tables of entry points, and the look-ups in them. The compiler checks each row against the C signature.
//!
//! - A row may end in `Since(minor version)`, in `Since(minor version, extension)` where that extension offers it too
//!   with its suffix, or in `Only(extension)`.
//! - A command that is newer than ash has no signature to be checked against. Its row starts with `Newer as`.
//! - A handler that follows the application's pointers or handles is `unsafe`, and its row says so with the number of its
//!   parameters.

mod addresses;
mod binding;
mod commands;
mod debug;
mod draws;
mod images;
mod launches;
#[cfg(target_os = "linux")]
mod linux;
mod lookup;
mod memory;
mod presentation;
mod row;
mod structures;
#[cfg(windows)]
mod win32;

pub use lookup::{for_instance, for_physical_device, negotiate};
