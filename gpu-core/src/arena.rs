//! Memory for one piece of work: blocks that are handed out piece by piece, taken back together, and used again.

use crate::Result;
use crate::memory::Allocation;
use parking_lot::Mutex;

/// The size of a block, and of the largest piece.
pub const BLOCK_BYTES: usize = 512 << 10;
const PIECE_ALIGNMENT: usize = 16;

/// The blocks, shared by all threads.
#[derive(Default)]
pub struct Arena(Mutex<Blocks>);

#[derive(Default)]
struct Blocks {
    all: Vec<Allocation>,
    used: usize,
}

impl Arena {
    /// The bytes of the blocks that are in use.
    pub fn used_bytes(&self) -> usize {
        self.0.lock().used * BLOCK_BYTES
    }

    /// Ends the life of every piece. Each [`Cursor`] has to start anew.
    pub fn reset(&mut self) {
        self.0.get_mut().used = 0;
    }

    #[cold]
    fn take_block(&self) -> Result<*mut u8> {
        let Blocks { all, used } = &mut *self.0.lock();
        if *used == all.len() {
            all.push(Allocation::new(BLOCK_BYTES as u64)?);
        }
        *used += 1;
        Ok(all[*used - 1].span().start())
    }
}

/// One thread's place in its current block.
pub struct Cursor {
    next: *mut u8,
    left: usize,
}

// SAFETY: the rest of the block belongs to this cursor alone.
unsafe impl Send for Cursor {}

impl Default for Cursor {
    fn default() -> Self {
        Self { next: std::ptr::without_provenance_mut(PIECE_ALIGNMENT), left: 0 }
    }
}

impl Cursor {
    /// Room for `count` items, padded as a span is, until the arena is reset.
    #[inline]
    pub fn reserve<T>(&mut self, arena: &Arena, count: usize) -> Result<*mut T> {
        const { assert!(align_of::<T>() <= PIECE_ALIGNMENT) };
        let bytes = (count * size_of::<T>()).next_multiple_of(PIECE_ALIGNMENT);
        if bytes > self.left {
            assert!(bytes <= BLOCK_BYTES, "{bytes} bytes do not fit a block");
            (self.next, self.left) = (arena.take_block()?, BLOCK_BYTES);
        }
        let piece = self.next;
        (self.next, self.left) = (piece.wrapping_add(bytes), self.left - bytes);
        Ok(piece.cast())
    }

    /// A copy of `items`, until the arena is reset.
    #[inline]
    pub fn copy<T: Copy>(&mut self, arena: &Arena, items: &[T]) -> Result<*const [T]> {
        let piece = self.reserve::<T>(arena, items.len())?;
        // SAFETY: the piece is new, aligned and large enough.
        unsafe { piece.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        Ok(std::ptr::slice_from_raw_parts(piece, items.len()))
    }
}
