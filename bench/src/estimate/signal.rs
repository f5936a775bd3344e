//! What `counted` and the sampler in QEMU agree on.

/// The sampler starts, and then stops, at a system call whose first argument is this. It is no file's descriptor.
pub const SIGNAL: i32 = -0x7117_e919;
