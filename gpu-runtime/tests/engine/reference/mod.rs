//! The rules of the Vulkan specification, written plainly in `f64` and `i64`.

pub mod codec;
pub mod raster;
pub mod texture;

use gpu_core::vk::CompareOp;

pub fn compare_ops() -> impl Iterator<Item = CompareOp> + Clone {
    (0..8).map(CompareOp::from_raw)
}

pub fn compare<T: PartialOrd>(op: CompareOp, reference: T, stored: T) -> bool {
    match op {
        CompareOp::NEVER => false,
        CompareOp::LESS => reference < stored,
        CompareOp::EQUAL => reference == stored,
        CompareOp::LESS_OR_EQUAL => reference <= stored,
        CompareOp::GREATER => reference > stored,
        CompareOp::NOT_EQUAL => reference != stored,
        CompareOp::GREATER_OR_EQUAL => reference >= stored,
        _ => true,
    }
}

/// Whether `found` lies between the least and the greatest of `candidates`, give or take `slack`.
pub fn is_among(found: f64, candidates: impl Iterator<Item = f64>, slack: f64) -> bool {
    let (low, high) = candidates.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
    (low - slack..=high + slack).contains(&found)
}
