//! The words of a value.

use crate::ir::Value;
use smallvec::SmallVec;

/// The words of one value.
pub(super) type Words = SmallVec<[Value; 4]>;
