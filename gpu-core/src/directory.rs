//! The *directory* of a device: a table of its buffers and a table of its views, which shaders reach by index.
//!
//! - Descriptors and device addresses hold only indices, called *slots*. Whatever a program or a shader makes of them,
//!   they lead to a resource of the same device, or to nothing.
//! - A slot that is not in use has length zero, or no class. Its pointer counts only after one of those was seen.
//! - Running work may have found any slot, so a resource and its slot are released only when that work has ended.

use crate::descriptor::Texture;
use crate::format::Format;
use crate::image::Caches;
use crate::limits::{MAX_BUFFER_BYTES, MAX_LIVE_OBJECTS};
use crate::memory::{Allocation, Backing, Hold, Span};
use crate::{Error, Result, room};
use parking_lot::Mutex;
use std::collections::{HashMap, VecDeque};
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

/// The slots of each table. The first and the last are never in use.
pub const SLOTS: u32 = (MAX_LIVE_OBJECTS + 2).next_power_of_two();
/// The slots of views follow those of buffers.
pub const FIRST_VIEW: u32 = SLOTS;

/// One entry of either table.
#[repr(C, align(16))]
pub struct Slot {
    /// How many bytes of a buffer a device address reaches: all or none.
    addressable_len: AtomicU32,
    /// The length of a buffer, or the class of a view.
    key: AtomicU32,
    /// The first byte of a buffer, or the `Texture` of a view. In the first slot it leads to zeros or to a blank view.
    pointer: AtomicPtr<u8>,
}

impl Slot {
    /// Where generated code finds how many bytes a device address reaches.
    pub const ADDRESSABLE_LEN_OFFSET: usize = offset_of!(Self, addressable_len);
    /// Where it finds the length of a buffer or the class of a view.
    pub const KEY_OFFSET: usize = offset_of!(Self, key);
    /// Where it finds the pointer, which it must not read before the length or the class.
    pub const POINTER_OFFSET: usize = offset_of!(Self, pointer);
}

#[derive(Clone, Copy)]
enum Table {
    Buffers,
    Views,
}

/// The slots of one table that can be given out.
#[derive(Default)]
struct Vacancies {
    /// The highest that was ever in use.
    highest: u32,
    released: Vec<u32>,
}

/// A slot that was given up, and what it led to.
struct Retired {
    time: u64,
    table: Table,
    slot: u32,
    _resource: Hold,
}

#[derive(Default)]
struct Ledger {
    vacancies: [Vacancies; 2],
    clock: u64,
    /// When each [`Running`] began, in order.
    running: Vec<u64>,
    /// In order of time.
    retired: VecDeque<Retired>,
}

impl Ledger {
    /// The oldest resource that no running work can have found. The caller drops it outside the lock.
    fn release(&mut self) -> Option<Retired> {
        let time = self.retired.front()?.time;
        if self.running.first().is_some_and(|&began| began <= time) {
            return None;
        }
        let retired = self.retired.pop_front()?;
        self.vacancies[retired.table as usize].released.push(retired.slot);
        Some(retired)
    }
}

/// Views of one buffer by their offset, size and format.
type TexelViews = HashMap<(u64, u64, Format), ViewEntry>;

/// All that the shaders of one device can reach.
pub struct Directory {
    /// Pages that are never touched cost nothing.
    slots: Allocation,
    ledger: Mutex<Ledger>,
    /// For the slot of a buffer, the views that descriptors have named by address alone.
    texel_views: Mutex<HashMap<u32, TexelViews>>,
    has_aliases: AtomicBool,
    /// The decoded texels of its compressed images.
    pub caches: Caches,
}

impl Directory {
    /// An empty one.
    pub fn new() -> Result<Arc<Self>> {
        let slots = Allocation::new(2 * u64::from(SLOTS) * size_of::<Slot>() as u64)?;
        let (ledger, texel_views, has_aliases, caches) = Default::default();
        let directory = Self { slots, ledger, texel_views, has_aliases, caches };
        directory.slot(Table::Buffers, 0).pointer.store(Span::EMPTY.start(), Release);
        directory.slot(Table::Views, 0).pointer.store(std::ptr::from_ref(Texture::blank()).cast_mut().cast(), Release);
        Ok(Arc::new(directory))
    }

    /// Both tables, for generated code.
    pub fn slots(&self) -> *const Slot {
        self.slots.span().start().cast()
    }

    /// Any index past the table stands for its last slot.
    #[inline]
    fn slot(&self, table: Table, index: u32) -> &Slot {
        let index = table as u32 * FIRST_VIEW + index.min(SLOTS - 1);
        // SAFETY: the allocation has both tables, is aligned for a slot, and began as zeros, which are a valid one.
        unsafe { &*self.slots().add(index as usize) }
    }

    #[inline]
    fn span(&self, address: u64, len: impl FnOnce(&Slot) -> &AtomicU32) -> Span {
        let slot = self.slot(Table::Buffers, (address >> 32) as u32);
        let len @ 1.. = len(slot).load(Acquire) else { return Span::EMPTY };
        // SAFETY: a slot with a length was filled from a span of that length.
        let buffer = unsafe { Span::from_raw(slot.pointer.load(Acquire), len as usize) };
        buffer.clamped(address & u64::from(u32::MAX), u64::MAX)
    }

    /// The bytes from a device address to the end of its buffer. They stay in place while a [`Running`] is held.
    #[inline]
    pub fn resolve(&self, address: u64) -> Span {
        self.span(address, |slot| &slot.addressable_len)
    }

    /// The bytes that a descriptor names, for as long.
    pub fn buffer(&self, address: u64, range: u32) -> Span {
        self.span(address, |slot| &slot.key).clamped(0, range.into())
    }

    /// The class of the view in a slot, as its bits.
    #[inline]
    pub fn view_class(&self, slot: u32) -> u32 {
        self.slot(Table::Views, slot).key.load(Acquire)
    }

    /// The view in a slot, or a blank one.
    ///
    /// # Safety
    /// While the result is in use, a [`Running`] is held, or else the view is not dropped.
    pub unsafe fn view(&self, slot: u32) -> &Texture {
        let slot = if self.view_class(slot) == 0 { 0 } else { slot };
        // SAFETY: a slot with a class points at a texture, which the caller keeps from being released.
        unsafe { &*self.slot(Table::Views, slot).pointer.load(Acquire).cast() }
    }

    /// The slot of a view of `range` bytes at a device address. It lives as long as the buffer does.
    pub fn texel_view(self: &Arc<Self>, address: u64, range: u64, format: Format) -> Result<u32> {
        let mut all = self.texel_views.lock();
        let memory = self.resolve(address).clamped(0, range);
        if memory.is_empty() {
            return Ok(0);
        }
        let views = all.entry((address >> 32) as u32).or_default();
        if let Some(view) = views.get(&(address, range, format)) {
            return Ok(view.slot());
        }
        let view = ViewEntry::new(self, Texture::of_buffer(memory, format)?)?;
        Ok(views.entry((address, range, format)).or_insert(view).slot())
    }

    /// Notes that some memory may lie at two addresses. Footprints cannot tell, so barriers count from now on.
    pub fn allow_aliases(&self) {
        self.has_aliases.store(true, Release);
    }

    /// Whether that has happened.
    #[inline]
    pub fn has_aliases(&self) -> bool {
        self.has_aliases.load(Acquire)
    }

    /// Marks the start of work that runs shaders or follows addresses.
    pub fn begin_work(&self) -> Running<'_> {
        let mut ledger = self.ledger.lock();
        ledger.clock += 1;
        let began = ledger.clock;
        ledger.running.push(began);
        Running { directory: self, began }
    }

    fn enter(self: &Arc<Self>, table: Table, pointer: *mut u8, key: u32, resource: Hold) -> Result<Entry> {
        let vacancies = &mut self.ledger.lock().vacancies[table as usize];
        let slot = vacancies.released.pop().unwrap_or(vacancies.highest + 1);
        if slot > MAX_LIVE_OBJECTS {
            return Err(Error::OutOfMemory(size_of::<Slot>() as u64));
        }
        vacancies.highest = vacancies.highest.max(slot);
        self.slot(table, slot).pointer.store(pointer, Release);
        self.slot(table, slot).key.store(key, Release);
        Ok(Entry { directory: self.clone(), table, slot, resource })
    }

    fn release_retired(&self) {
        let next = || self.ledger.lock().release();
        std::iter::from_fn(next).for_each(drop);
    }
}

/// Keeps in place whatever work may have found in a directory, until this is dropped.
pub struct Running<'a> {
    directory: &'a Directory,
    began: u64,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.directory.ledger.lock().running.retain(|&began| began != self.began);
        self.directory.release_retired();
    }
}

/// A slot that is in use.
struct Entry {
    directory: Arc<Directory>,
    table: Table,
    slot: u32,
    resource: Hold,
}

impl Drop for Entry {
    fn drop(&mut self) {
        let Self { ref directory, table, slot, .. } = *self;
        let mut ledger = directory.ledger.lock();
        directory.slot(table, slot).addressable_len.store(0, Release);
        directory.slot(table, slot).key.store(0, Release);
        let time = ledger.clock;
        ledger.retired.push_back(Retired { time, table, slot, _resource: self.resource.clone() });
        drop(ledger);
        directory.release_retired();
    }
}

/// Lets shaders reach a buffer, until this is dropped.
pub struct BufferEntry(Entry);

impl BufferEntry {
    /// An entry that descriptors can name.
    pub fn new(directory: &Arc<Directory>, memory: Backing) -> Result<Self> {
        let len = memory.span.len() as u64;
        if len > MAX_BUFFER_BYTES {
            return Err(Error::OutOfMemory(len));
        }
        directory.enter(Table::Buffers, memory.span.start(), len as u32, memory.hold).map(Self)
    }

    /// An entry that device addresses can name as well.
    pub fn addressable(directory: &Arc<Directory>, memory: Backing) -> Result<Self> {
        let entry = Self::new(directory, memory)?;
        let slot = directory.slot(Table::Buffers, entry.0.slot);
        slot.addressable_len.store(slot.key.load(Acquire), Release);
        Ok(entry)
    }

    /// What keeps its memory in place.
    pub fn hold(&self) -> Hold {
        self.0.resource.clone()
    }

    /// The slot in the high word, and the offset of the first byte in the low one.
    pub fn address(&self) -> u64 {
        u64::from(self.0.slot) << 32
    }
}

impl Drop for BufferEntry {
    /// Its views are retired before it is, so they need no hold on its memory.
    fn drop(&mut self) {
        let Entry { ref directory, slot, .. } = self.0;
        let mut all = directory.texel_views.lock();
        directory.slot(Table::Buffers, slot).addressable_len.store(0, Release);
        let views = all.remove(&slot);
        drop((all, views));
    }
}

impl std::fmt::Debug for BufferEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:#x}", self.address())
    }
}

/// Lets shaders reach a view, until this is dropped.
pub struct ViewEntry {
    entry: Entry,
    texture: Arc<Texture>,
}

impl ViewEntry {
    /// `texture` holds its own memory.
    pub fn new(directory: &Arc<Directory>, texture: Texture) -> Result<Self> {
        let texture = room::try_share(texture)?;
        let pointer = Arc::as_ptr(&texture).cast_mut().cast();
        let entry = directory.enter(Table::Views, pointer, texture.class.bits(), texture.clone())?;
        Ok(Self { entry, texture })
    }

    /// What a descriptor holds.
    pub fn slot(&self) -> u32 {
        self.entry.slot
    }

    /// The view.
    pub fn texture(&self) -> &Texture {
        &self.texture
    }
}

impl std::fmt::Debug for ViewEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "view {}", self.slot())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory() -> Backing {
        Allocation::new(100).unwrap().into()
    }

    #[test]
    fn memory_outlives_the_work_that_could_find_it() {
        let directory = Directory::new().unwrap();
        let memory = memory();
        let entry = BufferEntry::addressable(&directory, memory.clone()).unwrap();
        let address = entry.address();
        assert_eq!(directory.resolve(address + 40), memory.span.clamped(40, 60));
        let earlier = directory.begin_work();
        drop(entry);
        let _later = directory.begin_work();
        assert!(directory.resolve(address).is_empty());
        assert_eq!(Arc::strong_count(&memory.hold), 2);
        assert_ne!(BufferEntry::new(&directory, self::memory()).unwrap().address(), address);
        drop(earlier);
        assert_eq!(Arc::strong_count(&memory.hold), 1);
    }

    #[test]
    fn an_address_reaches_only_an_addressable_buffer_of_its_own_device() {
        let [own, other] = [(); 2].map(|()| Directory::new().unwrap());
        let addressable = BufferEntry::addressable(&own, memory()).unwrap();
        let plain = BufferEntry::new(&own, memory()).unwrap();
        assert_eq!(own.buffer(plain.address() + 90, 64).len(), 10);
        for address in [plain.address(), 0, u64::MAX] {
            assert!(own.resolve(address).is_empty());
        }
        assert!(other.resolve(addressable.address()).is_empty());
    }
}
