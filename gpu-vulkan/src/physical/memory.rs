//! The one heap, its types of memory, and its budget.

use super::limits::heap_bytes;
use crate::abi::{Out, extension, fill_extension};
use ash::vk::{self, MemoryPropertyFlags as Flags};
use gpu_core::os::CAN_SHARE_PAGES;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// They have the same properties, so a program takes the first that a resource allows.
pub const MEMORY_TYPES: u32 = if CAN_SHARE_PAGES { 2 } else { 1 };
/// The type whose pages lie in a file, so that a sparse resource can show them too. They are slower to touch first.
pub const SHARED_TYPE: u32 = 1;

/// What the devices of this process have allocated.
pub static ALLOCATED_BYTES: AtomicU64 = AtomicU64::new(0);

fn properties() -> vk::PhysicalDeviceMemoryProperties {
    let property_flags = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }; MEMORY_TYPES as usize])
        .memory_heaps(&[vk::MemoryHeap { size: heap_bytes(), flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
}

pub fn get(_: vk::PhysicalDevice, out: Out<vk::PhysicalDeviceMemoryProperties>) {
    out.set(properties());
}

pub unsafe fn get2(_: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceMemoryProperties2) {
    out.memory_properties = properties();
    // SAFETY: `out.p_next` starts a valid chain.
    if unsafe { extension::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>(out.p_next) }.is_none() {
        return;
    }
    let used = ALLOCATED_BYTES.load(Relaxed);
    let free = gpu_core::os::budget::free_bytes("/".as_ref()).unwrap_or(u64::MAX);
    let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    budget.heap_usage[0] = used;
    budget.heap_budget[0] = used.saturating_add(free).clamp(1, heap_bytes());
    // SAFETY: `out.p_next` starts a valid, writable chain.
    unsafe { fill_extension(out.p_next, budget) }
}
