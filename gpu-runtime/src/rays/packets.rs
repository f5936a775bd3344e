//! The memory of one worker's rays and calls.

use gpu_core::Result;
use gpu_core::memory::Allocation;
use gpu_shader::ir::{LANES, Lanes};
use gpu_shader::routine::rays::Packet;

/// The rows of a packet before its payload.
pub(super) const HEADER_ROWS: usize = size_of::<Packet>() / size_of::<Lanes>();

/// Names a packet. A shelf has one for each batch of a wave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PacketId {
    pub shelf: u8,
    pub index: u8,
}

/// Some lanes of a packet.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub packet: PacketId,
    pub lanes: u32,
}

struct Shelf {
    first: *mut Lanes,
    rows: usize,
    _memory: Allocation,
}

// SAFETY: the pointer leads into the shelf's own allocation.
unsafe impl Send for Shelf {}

/// Packets with their payloads. They stay in place until their size changes.
#[derive(Default)]
pub(super) struct Packets {
    shelves: Vec<Option<Shelf>>,
    /// The rows from one packet to the next.
    stride: usize,
    /// The packets of a shelf.
    count: usize,
}

impl Packets {
    /// Gives each shelf `count` packets of `stride` rows. Earlier contents mean nothing.
    pub fn resize(&mut self, count: usize, stride: usize) {
        assert!(stride >= HEADER_ROWS);
        self.shelves.iter_mut().for_each(|shelf| _ = shelf.take_if(|shelf| shelf.rows < count * stride));
        self.stride = stride;
        self.count = count;
    }

    /// Makes a shelf, unless it is there.
    #[inline]
    pub fn provide(&mut self, shelf: u8) -> Result<()> {
        if self.shelves.get(usize::from(shelf)).is_some_and(Option::is_some) {
            Ok(())
        } else {
            self.allocate(shelf.into())
        }
    }

    #[cold]
    fn allocate(&mut self, shelf: usize) -> Result<()> {
        let rows = self.count * self.stride;
        let memory = Allocation::new((rows * size_of::<Lanes>()) as u64)?;
        let first = memory.span().start();
        assert!(first.cast::<Packet>().is_aligned());
        self.shelves.resize_with(self.shelves.len().max(shelf + 1), || None);
        self.shelves[shelf] = Some(Shelf { first: first.cast(), rows, _memory: memory });
        Ok(())
    }

    /// Where a packet is, with room for its payload.
    #[inline]
    pub fn address(&self, packet: PacketId) -> *mut Packet {
        let shelf = self.shelves[usize::from(packet.shelf)].as_ref().expect("a shelf is provided before it is used");
        assert!(usize::from(packet.index) < self.count);
        shelf.first.wrapping_add(usize::from(packet.index) * self.stride).cast()
    }

    #[inline]
    pub fn get(&mut self, packet: PacketId) -> &mut Packet {
        // SAFETY: it is in range and aligned, any bits are a packet, and no shader runs while this is borrowed.
        unsafe { &mut *self.address(packet) }
    }

    /// Copies `rows` from one lane of a packet to one lane of another.
    #[inline]
    pub fn copy_lane(&mut self, rows: &[u32], from: (PacketId, usize), to: (PacketId, usize)) {
        assert!(from.0 != to.0);
        // SAFETY: both are in range, they are apart, and no shader runs meanwhile.
        let [source, target] = [from.0, to.0]
            .map(|packet| unsafe { std::slice::from_raw_parts_mut(self.address(packet).cast::<Lanes>(), self.stride) });
        for &row in rows {
            target[row as usize][to.1 % LANES] = source[row as usize][from.1 % LANES];
        }
    }
}
