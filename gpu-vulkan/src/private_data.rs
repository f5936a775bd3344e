//! The words that an application attaches to objects. Objects have no room for them: few programs use any.
//!
//! A handle is an address, so it names one object in the whole process.

use crate::abi::{Allocator, Handle, Out};
use crate::error::Result;
use ash::vk::{self, Handle as _};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// By object and slot.
static WORDS: Mutex<BTreeMap<(u64, u64), u64>> = Mutex::new(BTreeMap::new());
/// Spares the other programs a lock for each object that they destroy.
static IS_USED: AtomicBool = AtomicBool::new(false);

/// Drops the words of an object that is being destroyed, since a later one may get its address.
#[inline]
pub fn forget(object: u64) {
    if IS_USED.load(Relaxed) {
        let mut words = WORDS.lock();
        while let Some((&key, _)) = words.range((object, 0)..=(object, u64::MAX)).next() {
            words.remove(&key);
        }
    }
}

pub fn create_slot(
    _: vk::Device,
    _: &vk::PrivateDataSlotCreateInfo,
    _: Allocator,
    out: Out<vk::PrivateDataSlot>,
) -> Result {
    IS_USED.store(true, Relaxed);
    out.create(0)
}

pub fn destroy_slot(_: vk::Device, slot: vk::PrivateDataSlot, _: Allocator) {
    WORDS.lock().retain(|key, _| key.1 != slot.as_raw());
    // SAFETY: valid usage.
    unsafe { slot.destroy() }
}

pub fn set(_: vk::Device, _: vk::ObjectType, object: u64, slot: vk::PrivateDataSlot, word: u64) -> Result {
    WORDS.lock().insert((object, slot.as_raw()), word);
    Ok(())
}

pub fn get(_: vk::Device, _: vk::ObjectType, object: u64, slot: vk::PrivateDataSlot, out: Out<u64>) {
    out.set(WORDS.lock().get(&(object, slot.as_raw())).copied().unwrap_or(0));
}
