//! The driver as a guest in somebody else's process. Each test runs in a child process of its own.
//!
//! `TILEPIPE_TEST_LONG=1` raises the counts to 500 cycles and 1,000 exits.
#![cfg(target_os = "linux")]
#![expect(
    clippy::undocumented_unsafe_blocks,
    reason = "each block is Vulkan or system calls on the test's own objects"
)]

#[path = "../driver/gpu.rs"]
#[expect(dead_code, reason = "the driver's tests use the rest")]
mod gpu;
mod heap;
mod job;
mod leaks;
mod library;
mod limits;
mod messages;
mod process;
mod recording;
mod threads;
