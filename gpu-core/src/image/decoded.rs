//! The decoded texels of a compressed image: a cache that is filled by use, and dropped on a write, by *pages*.
//!
//! The texels lie as those of a plain image do, so shaders sample them in the same way. Each word is stored with the bits
//! of a *key* flipped, and a word of zeros means that the texel is missing. A shader that meets one asks
//! [`Decoded::texel`] instead. It thus needs no table of pages, and texels can be dropped even while it runs.

use super::budget::{Budget, Evictable};
use super::layout::{ImageLayout, LevelLayout};
use super::surface::Surface;
use crate::Result;
use crate::format::Format;
use crate::memory::{Allocation, Backing, Span};
use ash::vk;
use parking_lot::RwLock;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};
use std::sync::{Arc, Weak};

/// The blocks along each side of a page.
pub const PAGE_BLOCKS: u32 = 8;
/// The system gives memory in pieces of this size, so one page brings in that of its neighbours.
const SYSTEM_PAGE_BYTES: u32 = 4096;
/// The decoded bytes of one row of a page's blocks, for the largest block and texel.
const MAX_STRIP_BYTES: usize = PAGE_BLOCKS as usize * 12 * 12 * 8;
const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;

/// The states of a page.
const UNTOUCHED: u8 = 0;
const FILLED: u8 = 1;
const DROPPED: u8 = 2;
/// Until a page is filled, the bits of its state from this one up count the texels that were asked of it.
const ONE_MISS: u8 = 4;
/// This many texels of a page are decoded alone, which takes less time than to fill it. A large image without mip levels
/// may never be asked for more.
const MISSES_BEFORE_FILLING: u8 = 12;

struct Level {
    blocks: Surface,
    texels: LevelLayout,
    /// The pages across and down a slice, and where their states begin.
    pages: [u32; 2],
    first_state: usize,
}

/// A page, by its place along x and y and its slice.
type Page = [u32; 3];

struct Storage {
    texels: Allocation,
    states: Allocation,
}

/// One way to decode one image.
pub struct Decoded {
    format: Format,
    layout: ImageLayout,
    blocks: Backing,
    levels: Vec<Level>,
    /// It is none if the memory could not be had. Every texel is then missing.
    storage: Option<Storage>,
    /// Pages are filled under a shared lock and dropped under an exclusive one, so that none keeps old blocks.
    lock: RwLock<()>,
    budget: Arc<Budget>,
    charged: AtomicU64,
    own: Weak<Self>,
}

/// What a view without storage reads: one row that is missing, which stands for all.
fn missing_row() -> Span {
    const WORDS: usize = (crate::limits::MAX_IMAGE_SIZE as usize + 32) * 2;
    static ZEROS: [AtomicU32; WORDS] = [const { AtomicU32::new(0) }; WORDS];
    // SAFETY: the static is writable, and has more than the padding of a span to spare.
    unsafe { Span::from_raw(ZEROS.as_ptr().cast_mut().cast(), size_of_val(&ZEROS) - crate::memory::OVERREAD_BYTES) }
}

impl Decoded {
    /// The bits that are flipped in each word of a texel of a decoded format. The texels that they turn into zeros
    /// cannot come out of any block, but for one rare colour of four bytes, which is only slow.
    pub fn key(decoded: Format) -> [u32; 2] {
        let is_narrow = decoded.channels()[0].is_some_and(|red| red.bits == 8);
        match (decoded.bytes(), is_narrow) {
            (2, true) => [0x0100, 0],
            (_, true) => [0x01fe_02fd, 0],
            // Eleven bits are widened by repeating them, which never gives 1.
            (2 | 4, false) => [1, 0],
            // These are a NaN that no decoder makes, and a negative alpha.
            _ => [0x7e01, 0x8000_0000],
        }
    }

    pub(super) fn new(
        layout: &ImageLayout,
        blocks: &Backing,
        format: Format,
        budget: &Arc<Budget>,
    ) -> Result<Arc<Self>> {
        let decoded = layout.decoded(format);
        let mut levels = Vec::new();
        let mut state_count = 0;
        for level in 0..layout.desc().levels {
            let [width, height, depth] = layout.level(COLOR, level)?.extent;
            let slices = depth * layout.desc().layers;
            let pages = [width, height].map(|blocks| blocks.div_ceil(PAGE_BLOCKS));
            let blocks = layout.surface(blocks.span, COLOR, level, 0, slices)?.reinterpret(format)?;
            levels.push(Level { blocks, texels: decoded.level(COLOR, level)?, pages, first_state: state_count });
            state_count += pages[0] as usize * pages[1] as usize * slices as usize;
        }
        let reserve = || {
            let texels = Allocation::sparse(decoded.size()).ok()?;
            Some(Storage { texels, states: Allocation::sparse(state_count as u64).ok()? })
        };
        Ok(Arc::new_cyclic(|own| Self {
            format,
            layout: layout.clone(),
            blocks: blocks.clone(),
            levels,
            storage: budget.allows_any().then(reserve).flatten(),
            lock: RwLock::new(()),
            budget: budget.clone(),
            charged: AtomicU64::new(0),
            own: own.clone(),
        }))
    }

    pub(crate) fn layout(&self) -> &ImageLayout {
        &self.layout
    }

    pub(crate) fn blocks(&self) -> Span {
        self.blocks.span
    }

    /// Where shaders find `count` slices of a level.
    pub(crate) fn surface(&self, level: u32, first_slice: u32, count: u32) -> Result<Surface> {
        self.layout.surface(self.blocks.span, COLOR, level, first_slice, count)?;
        let LevelLayout { format, offset, row_pitch, slice_pitch, .. } = self.levels[level as usize].texels;
        let [width, height, _] = self.layout.desc().level_extent(level);
        let (memory, pitches) = match &self.storage {
            Some(Storage { texels, .. }) => {
                let start = offset + u64::from(first_slice) * slice_pitch;
                (texels.span().clamped(start, u64::MAX), (row_pitch, slice_pitch))
            }
            None => (missing_row(), (0, 0)),
        };
        Ok(Surface::new(memory, format, [width, height, count], 1, pitches))
    }

    /// The words of one texel. Its page is filled on the way, once it is much used. A place outside the image gives zeros.
    ///
    /// # Safety
    /// Nothing writes the block of this texel meanwhile.
    pub unsafe fn texel(&self, level: u32, [x, y, slice]: [u32; 3]) -> [u32; 2] {
        let [across, down] = self.format.block();
        let block = [x / across, y / down, slice];
        let is_inside = |level: &&Level| (0..3).all(|axis| block[axis] < level.blocks.extent()[axis]);
        let Some(level) = self.levels.get(level as usize).filter(is_inside) else { return [0; 2] };
        let Some(storage) = &self.storage else {
            // SAFETY: the block is inside the level, and the caller keeps writers off it.
            return unsafe { self.decode_alone(level, block, [x % across, y % down]) };
        };
        let mut words = self.stored(storage, level, [x, y, slice]);
        if words[..level.texels.format.words()].contains(&0) {
            let page = [block[0] / PAGE_BLOCKS, block[1] / PAGE_BLOCKS, slice];
            if !Self::is_worth_filling(&Self::row_of_states(storage, level, page)[page[0] as usize]) {
                // SAFETY: as above.
                return unsafe { self.decode_alone(level, block, [x % across, y % down]) };
            }
            let filling = self.lock.read();
            // SAFETY: as above. Other blocks of the page may be changing, but their writer drops it afterwards.
            unsafe { self.fill(storage, level, page) };
            words = self.stored(storage, level, [x, y, slice]);
            drop(filling);
            self.budget.enforce();
        }
        let key = Self::key(level.texels.format);
        [words[0] ^ key[0], words[1] ^ key[1]]
    }

    /// Counts a miss of the page with this state, unless it has had enough.
    fn is_worth_filling(state: &AtomicU8) -> bool {
        let counted =
            |state: u8| (state != FILLED && state / ONE_MISS < MISSES_BEFORE_FILLING).then(|| state + ONE_MISS);
        state.fetch_update(Relaxed, Relaxed, counted).is_err()
    }

    /// The aligned pairs of words that hold `count` texels of a row from `x` on.
    fn pairs<'a>(storage: &'a Storage, level: &Level, [x, y, slice]: [u32; 3], count: u32) -> &'a [AtomicU64] {
        let LevelLayout { format, offset, row_pitch, slice_pitch, .. } = level.texels;
        let row = offset + u64::from(slice) * slice_pitch + u64::from(y) * u64::from(row_pitch);
        let start = (row + u64::from(x * format.bytes())) & !7;
        let bytes = storage.texels.span().clamped(start, (count * format.bytes()).next_multiple_of(8).into());
        // SAFETY: the bytes lie in the allocation and are aligned, and all of it is only used as atomic pairs.
        unsafe { std::slice::from_raw_parts(bytes.start().cast(), bytes.len() / 8) }
    }

    fn states(storage: &Storage) -> &[AtomicU8] {
        let bytes = storage.states.span();
        // SAFETY: this is the whole allocation, which is only used as atomic bytes.
        unsafe { std::slice::from_raw_parts(bytes.start().cast(), bytes.len()) }
    }

    /// The states of the row of pages that `page` lies in.
    fn row_of_states<'a>(storage: &'a Storage, level: &Level, [_, y, slice]: Page) -> &'a [AtomicU8] {
        let [across, down] = level.pages.map(|count| count as usize);
        &Self::states(storage)[level.first_state + (slice as usize * down + y as usize) * across..][..across]
    }

    fn stored(&self, storage: &Storage, level: &Level, at: [u32; 3]) -> [u32; 2] {
        let pair = Self::pairs(storage, level, at, 1).first().map_or(0, |pair| pair.load(Relaxed));
        let bits = 8 * level.texels.format.bytes();
        let texel = pair >> (at[0] * bits % u64::BITS) & u64::MAX >> (u64::BITS - bits);
        bytemuck::cast(texel)
    }

    /// The blocks of a page along x and along y.
    fn blocks_of(level: &Level, page: Page) -> [Range<u32>; 2] {
        [0, 1].map(|axis| page[axis] * PAGE_BLOCKS..level.blocks.extent()[axis].min((page[axis] + 1) * PAGE_BLOCKS))
    }

    /// Decodes some blocks of one row into the start of `strip`, and gives the bytes of each row of texels.
    ///
    /// # Safety
    /// The blocks lie in the level. If any is being written, what it decodes to is not used.
    unsafe fn decode(&self, level: &Level, columns: Range<u32>, [y, slice]: [u32; 2], strip: &mut [u8]) -> usize {
        let block_bytes = self.format.bytes();
        let source = level.blocks.run(columns.start, y, slice);
        let mut copy = [0; PAGE_BLOCKS as usize * 16];
        let blocks = &mut copy[..columns.len() * block_bytes as usize];
        // SAFETY: no page spans two bricks, so the run has these blocks. `self` holds their memory, into which no
        // reference is made.
        unsafe { source.start().copy_to_nonoverlapping(blocks.as_mut_ptr(), blocks.len()) };
        let pitch =
            (columns.len() * (self.format.block()[0] * level.texels.format.bytes()) as usize).next_multiple_of(8);
        self.format.decode_blocks(blocks, strip, pitch);
        pitch
    }

    /// # Safety
    /// As [`Self::decode`].
    unsafe fn decode_alone(&self, level: &Level, [column, row, slice]: [u32; 3], [x, y]: [u32; 2]) -> [u32; 2] {
        let mut strip = [0; MAX_STRIP_BYTES / PAGE_BLOCKS as usize];
        // SAFETY: the caller vouches for this one block.
        let pitch = unsafe { self.decode(level, column..column + 1, [row, slice], &mut strip) };
        let bytes = level.texels.format.bytes() as usize;
        let mut words = [0; 2];
        let texel = &strip[y as usize * pitch + x as usize * bytes..][..bytes];
        bytemuck::bytes_of_mut(&mut words)[..bytes].copy_from_slice(texel);
        words
    }

    /// Two threads may fill one page at once, since they store the same words.
    ///
    /// # Safety
    /// As [`Self::decode`], for the blocks of the page.
    unsafe fn fill(&self, storage: &Storage, level: &Level, page: Page) {
        let states = Self::row_of_states(storage, level, page);
        if states[page[0] as usize].load(Acquire) == FILLED {
            return;
        }
        self.charge(level, states, page);
        let [across, down] = self.format.block();
        let [columns, rows] = Self::blocks_of(level, page);
        let key = match (Self::key(level.texels.format), level.texels.format.bytes()) {
            ([half, _], 2) => [half << 16 | half; 2],
            ([word, _], 4) => [word; 2],
            (pair, _) => pair,
        };
        let key: u64 = bytemuck::cast(key);
        let mut strip = [0; MAX_STRIP_BYTES];
        for row in rows {
            // SAFETY: the blocks of a page lie in its level.
            let pitch = unsafe { self.decode(level, columns.clone(), [row, page[2]], &mut strip) };
            for (y, decoded) in (row * down..(row + 1) * down).zip(strip.chunks(pitch)) {
                let pairs =
                    Self::pairs(storage, level, [columns.start * across, y, page[2]], columns.len() as u32 * across);
                for (pair, &decoded) in pairs.iter().zip(decoded.as_chunks().0) {
                    pair.store(u64::from_ne_bytes(decoded) ^ key, Relaxed);
                }
            }
        }
        states[page[0] as usize].store(FILLED, Release);
    }

    /// Charges for the memory that the system will give to `page`, unless a neighbour has brought it in.
    fn charge(&self, level: &Level, states: &[AtomicU8], page: Page) {
        let [across, down] = self.format.block();
        let together = SYSTEM_PAGE_BYTES.div_ceil(PAGE_BLOCKS * across * level.texels.format.bytes());
        let neighbours = states.iter().skip((page[0] / together * together) as usize).take(together as usize);
        if neighbours.into_iter().all(|state| state.load(Relaxed) % ONE_MISS == UNTOUCHED) {
            let rows = Self::blocks_of(level, page)[1].len() as u64 * u64::from(down);
            let bytes = rows * u64::from(level.texels.row_pitch.min(SYSTEM_PAGE_BYTES));
            self.budget.charge(bytes);
            if self.charged.fetch_add(bytes, Relaxed) == 0 {
                self.budget.enrol(self.own.clone());
            }
        }
    }

    /// Drops the pages that meet a box of blocks, which lies in its level and has been written.
    pub(super) fn drop_pages(&self, level: u32, offset: [u32; 3], extent: [u32; 3]) {
        let Some(storage) = &self.storage else { return };
        let _dropping = self.lock.write();
        let level = &self.levels[level as usize];
        let pages = |axis: usize| offset[axis] / PAGE_BLOCKS..(offset[axis] + extent[axis]).div_ceil(PAGE_BLOCKS);
        for slice in offset[2]..offset[2] + extent[2] {
            for y in pages(1) {
                let states = Self::row_of_states(storage, level, [0, y, slice]);
                for x in pages(0) {
                    match states[x as usize].load(Relaxed) {
                        UNTOUCHED => {}
                        FILLED => {
                            self.erase(storage, level, [x, y, slice]);
                            states[x as usize].store(DROPPED, Relaxed);
                        }
                        counting => states[x as usize].store(counting % ONE_MISS, Relaxed),
                    }
                }
            }
        }
    }

    fn erase(&self, storage: &Storage, level: &Level, page: Page) {
        let [across, down] = self.format.block();
        let [columns, rows] = Self::blocks_of(level, page);
        for y in rows.start * down..rows.end * down {
            let pairs =
                Self::pairs(storage, level, [columns.start * across, y, page[2]], columns.len() as u32 * across);
            pairs.iter().for_each(|pair| pair.store(0, Relaxed));
        }
    }
}

impl Evictable for Decoded {
    fn evict(&self) {
        let Some(storage) = &self.storage else { return };
        let _dropping = self.lock.write();
        // SAFETY: only atomics refer to the texels and the states.
        if unsafe { storage.texels.discard() && !storage.states.discard() } {
            Self::states(storage).iter().for_each(|state| state.store(UNTOUCHED, Relaxed));
        }
        // An image too small to have pages of its own keeps its texels, and is no longer counted.
        self.budget.refund(self.charged.swap(0, Relaxed));
    }
}

impl Drop for Decoded {
    fn drop(&mut self) {
        self.budget.refund(*self.charged.get_mut());
    }
}
