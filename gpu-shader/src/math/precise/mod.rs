//! Maths within the bounds of OpenCL, which are far tighter than those of Vulkan: a few ULP over the whole range, with
//! the denormals, infinities and signed zeros of C99.
//!
//! One formula serves floats and doubles. Its polynomial is a Taylor series, as long as the width needs. What is rare
//! runs lane by lane in `libm`, which gives the same bits on every host.

mod exponential;
mod gaussian;
mod kit;
mod parts;
mod rows;
pub mod scalar;
mod trigonometry;

pub use kit::Precise;
pub use rows::Rows;

use kit::{Long, by_width, factorial};
