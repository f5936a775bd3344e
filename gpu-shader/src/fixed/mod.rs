//! Fixed function as IR. Each piece is written once, from the one format table, and runs on both back ends.

mod advanced_blend;
mod axis;
pub mod blend;
mod cache;
mod cube;
pub mod depth_stencil;
mod filter;
pub mod image;
mod mixer;
mod packed_blend;
pub mod sample;
pub mod shared;
pub mod texel;
pub mod texels;
pub mod view;
mod ycbcr;

use crate::ir::{Builder, TRUE, Value};
use gpu_core::vk;

/// `x op y` for floats, or for integers below 2^31.
pub fn compare(b: &Builder, op: vk::CompareOp, x: Value, y: Value, as_floats: bool) -> Value {
    let less = |x, y| if as_floats { b.flt(x, y) } else { b.slt(x, y) };
    let at_most = |x, y| if as_floats { b.fle(x, y) } else { b.not(b.slt(y, x)) };
    let equal = || if as_floats { b.feq(x, y) } else { b.ieq(x, y) };
    match op {
        vk::CompareOp::LESS => less(x, y),
        vk::CompareOp::GREATER => less(y, x),
        vk::CompareOp::LESS_OR_EQUAL => at_most(x, y),
        vk::CompareOp::GREATER_OR_EQUAL => at_most(y, x),
        vk::CompareOp::EQUAL => equal(),
        vk::CompareOp::NOT_EQUAL => b.not(equal()),
        vk::CompareOp::ALWAYS => b.word(TRUE),
        _ => b.word(0),
    }
}

/// The mean of a power of two of values, added in pairs so that equal values give exactly that value.
pub fn mean(b: &Builder, values: &[Value]) -> Value {
    fn sum(b: &Builder, values: &[Value]) -> Value {
        match values.split_at(values.len() / 2) {
            ([], one) => one[0],
            (left, right) => b.fadd(sum(b, left), sum(b, right)),
        }
    }
    b.fmul(sum(b, values), 1.0 / values.len() as f32)
}
