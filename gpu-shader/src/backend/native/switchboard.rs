//! How machine code finds the member of a family that a key names.
//!
//! The caller probes a table from the slot that [`Switchboard::HASH`] gives. At an empty slot it calls
//! [`Switchboard::connect`], which fills one in. Slots are never changed or emptied, so probing needs no lock.

use super::frame::Header;
use crate::backend::call::Call;
use gpu_core::memory::Hold;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

/// The slots that a probe can start at. A family seldom has a tenth as many members.
const STARTS: usize = 1 << Switchboard::HASH_BITS;
/// A probe may run on into these. The last stays empty, so that every probe ends.
const SPARE_SLOTS: usize = 32;

/// What a slot points at.
#[repr(C)]
pub struct Line {
    /// The first word of the key is its low word.
    pub key: u64,
    pub code: usize,
    _member: Hold,
}

/// Gives the address of a member's code, and what keeps that in place.
type Find = Box<dyn Fn([u32; 2]) -> Option<(usize, Hold)> + Send + Sync>;

pub struct Switchboard {
    slots: Box<[AtomicPtr<Line>]>,
    lines: Mutex<FxHashMap<u64, Arc<Line>>>,
    find: Find,
}

impl Switchboard {
    /// The first slot for a key is the top [`Self::HASH_BITS`] bits of its product with this.
    pub const HASH: u64 = 0x9e37_79b9_7f4a_7c15;
    pub const HASH_BITS: u32 = 10;

    pub fn new(find: impl Fn([u32; 2]) -> Option<(usize, Hold)> + Send + Sync + 'static) -> Arc<Self> {
        let slots = (0..STARTS + SPARE_SLOTS).map(|_| AtomicPtr::default()).collect();
        Arc::new(Self { slots, lines: Mutex::default(), find: Box::new(find) })
    }

    /// The address of the first slot.
    pub fn table(&self) -> usize {
        self.slots.as_ptr().expose_provenance()
    }

    fn line(&self, key: u64) -> Option<*const Line> {
        let (code, member) = (self.find)([key as u32, (key >> 32) as u32])?;
        let mut lines = self.lines.lock();
        let line = lines.entry(key).or_insert_with(|| {
            let line = Arc::new(Line { key, code, _member: member });
            let first = (key.wrapping_mul(Self::HASH) >> (u64::BITS - Self::HASH_BITS)) as usize;
            let mut probed = self.slots[first..self.slots.len() - 1].iter();
            // With no slot left, each call for this member comes here.
            if let Some(slot) = probed.find(|slot| slot.load(Ordering::Relaxed).is_null()) {
                slot.store(Arc::as_ptr(&line).cast_mut(), Ordering::Release);
            }
            line
        });
        Some(Arc::as_ptr(line))
    }

    /// The line for `key`. If it cannot be made, the result is null and the caller must return at once.
    pub extern "C" fn connect(&self, key: u64, caller: &Header) -> *const Line {
        self.line(key).unwrap_or_else(|| {
            // SAFETY: a header points at the flag and the pulse of its call, which outlive it.
            unsafe { Call::give_up(&*caller.stop, &*caller.pulse) };
            std::ptr::null()
        })
    }
}
