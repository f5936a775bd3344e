//! One thread's triangles for one tile, in blocks of an arena that grow as the list does.

use crate::simd::{prefetch, prefetch_to_write};
use gpu_core::Result;
use gpu_core::arena::{Arena, Cursor};
use gpu_shader::routine::fragment::Triangle;
use std::ptr::null_mut;

/// The triangles of the first block and of the largest. Its header takes the room of one more.
const FIRST_BLOCK: usize = 3;
const LARGEST_BLOCK: usize = 63;
/// The arena is cold, so the place of a triangle is asked for this many before it is written.
const WRITTEN_AHEAD: usize = 4;

/// The start of a block. Its triangles follow.
#[repr(C)]
struct Header {
    next: *mut Header,
    capacity: usize,
}

/// It points into an arena, and is not used after that is reset.
#[derive(Clone, Copy)]
pub struct List {
    first: *mut Header,
    last: *mut Header,
    /// Where the next triangle goes, and how many more the last block takes.
    end: *mut Triangle,
    room: u32,
    /// How many large triangles came before its last one.
    pub large_before: u32,
}

// SAFETY: its blocks belong to it alone, and are written only through `&mut self`.
unsafe impl Send for List {}
// SAFETY: as for `Send`.
unsafe impl Sync for List {}

impl Default for List {
    fn default() -> Self {
        Self { first: null_mut(), last: null_mut(), end: null_mut(), room: 0, large_before: 0 }
    }
}

fn capacity_after(capacity: usize) -> usize {
    (2 * capacity + 1).min(LARGEST_BLOCK)
}

fn triangles_of(block: *mut Header) -> *mut Triangle {
    block.cast::<Triangle>().wrapping_add(1)
}

impl List {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first.is_null()
    }

    /// Adds a triangle, if there is room without another block.
    #[inline(always)]
    pub fn try_push(&mut self, triangle: Triangle) -> bool {
        if self.room == 0 {
            return false;
        }
        // A copy of the whole would read in one load what the caller has just stored in several, which stalls.
        let Triangle { corners: [first, second, third], id, primitive } = triangle;
        // SAFETY: `end` is in the last block, which has room there.
        unsafe { self.end.write(Triangle { corners: [first, second, third], id, primitive }) };
        self.end = self.end.wrapping_add(1);
        prefetch_to_write(self.end.wrapping_add(WRITTEN_AHEAD));
        self.room -= 1;
        true
    }

    pub fn push(&mut self, triangle: Triangle, arena: &Arena, cursor: &mut Cursor) -> Result<()> {
        if self.room == 0 {
            self.grow(arena, cursor)?;
        }
        self.try_push(triangle);
        Ok(())
    }

    fn grow(&mut self, arena: &Arena, cursor: &mut Cursor) -> Result<()> {
        // SAFETY: it is null, or the header of a block of this list.
        let last = unsafe { self.last.as_mut() };
        let capacity = last.as_ref().map_or(FIRST_BLOCK, |last| capacity_after(last.capacity));
        let block = cursor.reserve::<Triangle>(arena, 1 + capacity)?.cast::<Header>();
        // SAFETY: the block is new, and a header is no larger than a triangle.
        unsafe { block.write(Header { next: null_mut(), capacity }) };
        // The next block of any list will start here.
        (0..3).for_each(|line| {
            prefetch_to_write(triangles_of(block).wrapping_add(capacity).wrapping_byte_add(64 * line))
        });
        match last {
            Some(last) => last.next = block,
            None => self.first = block,
        }
        self.last = block;
        self.end = triangles_of(block);
        self.room = capacity as u32;
        Ok(())
    }

    /// Starts to fetch its first triangles.
    #[inline]
    pub fn prefetch(&self) {
        if !self.is_empty() {
            prefetch(self.first);
            prefetch(self.first.wrapping_byte_add(64));
        }
    }

    /// Its triangles, a block at a time.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = &[Triangle]> {
        let mut block = self.first;
        std::iter::from_fn(move || {
            // SAFETY: it is null, or the header of a block of this list.
            let &Header { next, capacity } = unsafe { block.as_ref() }?;
            let len = if next.is_null() { capacity - self.room as usize } else { capacity };
            if !next.is_null() {
                let next_capacity = capacity_after(capacity);
                (0..=next_capacity).step_by(2).for_each(|i| prefetch(next.cast::<Triangle>().wrapping_add(i)));
            }
            // SAFETY: every block but the last is full, and that is written up to its room.
            Some(unsafe { std::slice::from_raw_parts(triangles_of(std::mem::replace(&mut block, next)), len) })
        })
    }
}
