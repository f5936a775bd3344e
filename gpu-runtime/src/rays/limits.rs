//! The limits of a launch.

use gpu_core::{Error, Result};

/// How deep traces nest. A ray of the ray generation shader has depth one.
pub const MAX_RECURSION_DEPTH: u32 = 31;
/// How deep callable shaders nest.
pub const MAX_CALL_DEPTH: u32 = 32;
/// The invocations of one launch.
pub const MAX_INVOCATIONS: u32 = 1 << 30;

/// Refuses more than [`MAX_INVOCATIONS`].
pub fn check_launch_size(size: [u32; 3]) -> Result<()> {
    if size.iter().map(|&side| u128::from(side)).product::<u128>() > MAX_INVOCATIONS.into() {
        return Err(Error::Invalid(format!("a launch of {size:?} invocations; the limit is {MAX_INVOCATIONS}")));
    }
    Ok(())
}
