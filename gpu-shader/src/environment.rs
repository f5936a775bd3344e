//! How generated code finds a device's resources from the slots that descriptors and addresses hold.
//!
//! Every slot is clamped to its table. A pointer counts only where a length or a class vouches for it, so that is read
//! first: by an earlier load that the second depends on, or as an earlier word of the same aligned load. On Arm the
//! second way relies on 16 aligned bytes being read at once, which the architecture promises only from Armv8.4 on.

use crate::ir::{Builder, Memory, Value};
use gpu_core::descriptor::Descriptor;
use gpu_core::directory::{Directory, FIRST_VIEW, SLOTS, Slot};
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

const SLOT_BYTES: u32 = size_of::<Slot>() as u32;

/// What all the shaders of one device share. Each shader's table starts with a pointer to it.
#[repr(C)]
pub struct Environment {
    slots: *const Slot,
    /// The device's resources.
    pub directory: Arc<Directory>,
    /// Once it is raised, running shaders return.
    pub stop: Arc<AtomicBool>,
}

// SAFETY: `slots` points into `directory`, which threads may share.
unsafe impl Send for Environment {}
// SAFETY: as for `Send`.
unsafe impl Sync for Environment {}

impl Environment {
    /// For a device with these resources.
    pub fn new(directory: Arc<Directory>) -> Self {
        Self { slots: directory.slots(), directory, stop: Arc::default() }
    }
}

/// Emits look-ups in the directory.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    b: &'a Builder,
    slots: Value,
}

impl<'a> Lookup<'a> {
    /// `environment` points at the [`Environment`].
    pub fn new(b: &'a Builder, environment: Value) -> Self {
        Self { b, slots: b.pointer_field(environment, offset_of!(Environment, slots)) }
    }

    /// Where a slot lies, counted from the start of its table.
    fn place(self, slot: Value) -> Value {
        self.b.imul(self.b.umin(slot, SLOTS - 1), SLOT_BYTES)
    }

    fn words(self, place: Value, offset: usize, bytes: u32) -> smallvec::SmallVec<[Value; 4]> {
        self.b.load(self.b.trusted(self.slots, self.b.iadd(place, offset as u32), Memory::Constant), bytes)
    }

    /// The start and the length of the buffer that each lane's slot names, for a device address.
    pub fn addressed(self, slot: Value) -> (Value, Value) {
        let b = self.b;
        let words = self.words(self.place(slot), 0, SLOT_BYTES);
        let len = words[Slot::ADDRESSABLE_LEN_OFFSET / 4];
        let zeros = self.words(b.word(0), Slot::POINTER_OFFSET, 8);
        let start = [0, 1].map(|half| b.select(b.ieq(len, 0), zeros[half], words[Slot::POINTER_OFFSET / 4 + half]));
        (b.pointer(&start), len)
    }

    /// The start and the length of the bytes that the descriptor at a uniform pointer names.
    pub fn buffer(self, descriptor: Value) -> (Value, Value) {
        let b = self.b;
        let [offset, slot] = [0, 4].map(|half| b.field(descriptor, offset_of!(Descriptor, address) + half));
        let place = self.place(slot);
        let len = self.words(place, Slot::KEY_OFFSET, 4)[0];
        let start = b.pointer_field(b.offset(self.slots, b.and_not(b.ieq(len, 0), place)), Slot::POINTER_OFFSET);
        let offset = b.umin(offset, len);
        (b.offset(start, offset), b.umin(b.isub(len, offset), b.field(descriptor, offset_of!(Descriptor, range))))
    }

    /// The class of the view in each lane's slot, which is zero where there is none.
    pub fn view_class(self, slot: Value) -> Value {
        self.words(self.place(slot), (FIRST_VIEW * SLOT_BYTES) as usize + Slot::KEY_OFFSET, 4)[0]
    }

    /// The place of `slot` where its class is `class` and not zero, and elsewhere that of the blank view.
    fn place_if_of_class(self, slot: Value, class: Value) -> Value {
        let b = self.b;
        b.and(b.and_not(b.ieq(class, 0), b.ieq(self.view_class(slot), class)), self.place(slot))
    }

    /// A pointer to the view in a uniform slot, or to the blank one unless its class is `class`.
    pub fn texture(self, slot: Value, class: Value) -> Value {
        let entry = self.b.offset(self.slots, self.place_if_of_class(slot, class));
        self.b.pointer_field(entry, (FIRST_VIEW * SLOT_BYTES) as usize + Slot::POINTER_OFFSET)
    }

    /// The words of such a pointer in each lane.
    pub fn textures(self, slot: Value, class: Value) -> [Value; 2] {
        let offset = (FIRST_VIEW * SLOT_BYTES) as usize + Slot::POINTER_OFFSET;
        let words = self.words(self.place_if_of_class(slot, class), offset, 8);
        [words[0], words[1]]
    }
}
