//! Deferred operations. Nothing is ever deferred, as the specification allows: a command shares its work with our own
//! pool, and is done when it returns.

use crate::abi::{Allocator, Out};
use crate::error::Result;
use ash::vk::{self, Handle};

/// What a command returns that has succeeded, and may have been given an `operation`.
pub fn finished(operation: vk::DeferredOperationKHR) -> vk::Result {
    if operation.is_null() { vk::Result::SUCCESS } else { vk::Result::OPERATION_NOT_DEFERRED_KHR }
}

pub fn create(_: vk::Device, allocator: Allocator, out: Out<vk::DeferredOperationKHR>) -> Result {
    out.create(allocator, 0)
}

pub fn max_concurrency(_: vk::Device, _: vk::DeferredOperationKHR) -> u32 {
    1
}

/// Joins an operation, or gives its result.
pub fn complete(_: vk::Device, _: vk::DeferredOperationKHR) -> Result {
    Ok(())
}
