//! Conservative depth: what a shader promises of the depth that it exports, and the early test which that allows.

use super::fragment::FragmentKey;
use crate::Shader;
use crate::interface::ExecutionMode;
use crate::ir::Output;
use gpu_core::vk::CompareOp;

/// How the exported depth compares with `FragCoord.z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthPromise {
    /// It is no less.
    Greater,
    /// It is no greater.
    Less,
    /// It is the same.
    Unchanged,
}

impl DepthPromise {
    /// The promise of a shader that exports a depth, if it makes one.
    pub fn of(shader: &Shader) -> Option<Self> {
        let promises = [
            (ExecutionMode::DepthUnchanged, Self::Unchanged),
            (ExecutionMode::DepthGreater, Self::Greater),
            (ExecutionMode::DepthLess, Self::Less),
        ];
        let declared = promises.into_iter().find(|&(mode, _)| shader.interface().declares(mode));
        declared.map(|(_, promise)| promise).filter(|_| shader.writes(Output::Depth))
    }

    /// Whether a fragment that fails the test at `FragCoord.z` is sure to fail at its exported depth, and has nothing
    /// else to do.
    pub fn rejects_early(shader: &Shader, key: &FragmentKey) -> bool {
        let fails_again = match (Self::of(shader), key.depth_stencil.depth_test) {
            (Some(Self::Unchanged), test) => test.is_some(),
            (Some(Self::Greater), Some(op)) => matches!(op, CompareOp::LESS | CompareOp::LESS_OR_EQUAL),
            (Some(Self::Less), Some(op)) => matches!(op, CompareOp::GREATER | CompareOp::GREATER_OR_EQUAL),
            _ => false,
        };
        let is_own_depth = key.fragment_size.pixels() == 1;
        fails_again
            && is_own_depth
            && key.depth_stencil.stencil.is_none()
            && !shader.has_effects()
            && !shader.crosses_quads()
    }
}
