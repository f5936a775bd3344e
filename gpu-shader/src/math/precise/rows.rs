//! The memory through which a shader calls a function of Rust.

use std::cell::OnceCell;

/// Where in private memory a function's calls of Rust have their operands.
#[derive(Default)]
pub struct Rows(pub(super) OnceCell<u32>);
