//! The words that an application attaches to objects.

use crate::abi::{Allocator, Handle, Out, SideTable};
use crate::error::Result;
use ash::vk::{self, Handle as _};
use std::collections::BTreeMap;

/// An object's words, by slot.
pub static WORDS: SideTable<BTreeMap<u64, u64>> = SideTable::new();

pub fn create_slot(
    _: vk::Device,
    _: &vk::PrivateDataSlotCreateInfo,
    _: Allocator,
    out: Out<vk::PrivateDataSlot>,
) -> Result {
    out.create(0)
}

pub fn destroy_slot(_: vk::Device, slot: vk::PrivateDataSlot, _: Allocator) {
    WORDS.lock().values_mut().for_each(|words| _ = words.remove(&slot.as_raw()));
    // SAFETY: valid usage.
    unsafe { slot.destroy() }
}

pub fn set(_: vk::Device, _: vk::ObjectType, object: u64, slot: vk::PrivateDataSlot, word: u64) -> Result {
    WORDS.lock().entry(object).or_default().insert(slot.as_raw(), word);
    Ok(())
}

pub fn get(_: vk::Device, _: vk::ObjectType, object: u64, slot: vk::PrivateDataSlot, out: Out<u64>) {
    out.set(WORDS.lock().get(&object).and_then(|words| words.get(&slot.as_raw())).copied().unwrap_or(0));
}
