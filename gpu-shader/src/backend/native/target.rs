//! What a CPU has to supply: it selects instructions and encodes them. All that lies between is shared.

use super::allocation::Allocation;
use super::frame::FrameLayout;
use super::layout::Placed;
use super::machine::Selection;
use super::switchboard::Switchboard;
use crate::backend::style::Style;
use crate::ir::Function;
use std::sync::Arc;

/// The addresses that a function's code holds.
pub struct Links<'a> {
    pub frame: FrameLayout,
    /// One for each entry of `Storage::callees`.
    pub callees: &'a [Arc<Switchboard>],
}

/// How a function is entered and left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Rust calls it.
    Routine,
    /// Other machine code calls it, with the frame pointer at its frame. It may change every other register.
    Callee,
}

/// Machine code, with its constants.
pub struct Encoded {
    pub bytes: Vec<u8>,
    /// Where each subgroup starts, and where a callee is called.
    pub body: usize,
    /// An `extern "C" fn(frame, subgroups, start)`, which sets up and jumps to `start`.
    pub entry: usize,
    /// Where to jump for that function to return.
    pub exit: usize,
    /// Where Windows finds how to unwind through the code.
    pub unwinding: Option<usize>,
    /// The instructions as text, if that was asked for.
    pub listing: String,
}

pub trait Target {
    /// What the instructions of a selection do, in the target's own terms.
    type Code;

    /// Whether this CPU can run the code.
    fn is_supported() -> bool;

    /// Whether one register holds both subgroups of a wide batch.
    fn has_wide_registers(style: Style) -> bool;

    /// Chooses instructions for a function that has been through all passes.
    fn select(function: &Function, links: &Links, style: Style) -> (Selection, Self::Code);

    fn encode(code: &Self::Code, allocation: &Allocation, order: &[Placed], kind: Kind, lists: bool) -> Encoded;
}
