//! The words that an application attaches to objects.

use crate::abi::attached::WORDS;
use crate::abi::{Allocator, Handle, Out};
use crate::error::Result;
use ash::vk::{self, Handle as _};

pub fn create_slot(
    _: vk::Device,
    _: &vk::PrivateDataSlotCreateInfo,
    allocator: Allocator,
    out: Out<vk::PrivateDataSlot>,
) -> Result {
    out.create(allocator, 0)
}

pub unsafe fn destroy_slot(_: vk::Device, slot: vk::PrivateDataSlot, _: Allocator) {
    WORDS.lock().values_mut().for_each(|words| _ = words.remove(&slot.as_raw()));
    // SAFETY: an application never uses a slot after it has destroyed it.
    unsafe { slot.destroy() }
}

pub fn set(_: vk::Device, _: vk::ObjectType, object: u64, slot: vk::PrivateDataSlot, word: u64) -> Result {
    WORDS.lock().entry(object).or_default().insert(slot.as_raw(), word);
    Ok(())
}

pub fn get(_: vk::Device, _: vk::ObjectType, object: u64, slot: vk::PrivateDataSlot, out: Out<u64>) {
    out.set(WORDS.lock().get(&object).and_then(|words| words.get(&slot.as_raw())).copied().unwrap_or(0));
}
