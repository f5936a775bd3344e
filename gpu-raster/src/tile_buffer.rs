//! The tile buffer, and the copies between its quad order and the rows of an image.

use crate::rect::Rect;
use crate::simd::{prefetch, prefetch_to_write, with_simd};
use fearless_simd::{Simd, prelude::*, u32x8, u64x4};
use gpu_core::image::Surface;
use gpu_core::memory::Span;
use gpu_core::pattern::Pattern;
use gpu_core::stream::Streamer;
use gpu_shader::routine::tile::{PLANE_QUADS, Planes, QUADS_ACROSS, TILE_SIZE};

/// Rows of an image are too far apart for the hardware to see them coming, so they are asked for this far ahead.
const ROWS_AHEAD: usize = 8;
/// It does follow a row once this much of it has come.
const PREFETCHED_BYTES: u64 = 1024;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([[u32; 4]; 4]);

#[derive(Default)]
pub struct TileBuffer(Vec<CacheLine>);

/// The part of a surface that one tile covers, or for a fill, several.
pub struct Window {
    pub surface: Surface,
    pub layer: u32,
    /// The pixel at the tile's corner.
    pub origin: [i32; 2],
    pub pixels: Rect,
    /// Whether its bytes are unlikely to be in a cache now, or to stay there until they are read.
    pub is_cold: bool,
}

/// The rows of a window that a tile will be stored to, and that no cache is likely to hold.
///
/// They are asked for a few at a time while the tile is painted, so that storing it need not wait for memory.
pub struct Destination {
    next: *const u8,
    row_bytes: usize,
    pitch: usize,
    rows_left: usize,
}

impl Destination {
    /// A core can wait for about this many bytes at once, and stalls on any more.
    const BYTES_AT_A_TIME: usize = 1024;

    pub fn fetch_some(&mut self) {
        let rows = (Self::BYTES_AT_A_TIME / self.row_bytes.max(1)).min(self.rows_left);
        for _ in 0..rows {
            (0..self.row_bytes).step_by(64).for_each(|line| prefetch_to_write(self.next.wrapping_add(line)));
            self.next = self.next.wrapping_add(self.pitch);
        }
        self.rows_left -= rows;
    }
}

impl Window {
    /// The same pixels as a window of the brick that the tile lies in, if the surface has bricks.
    #[cold]
    pub fn in_its_brick(self) -> Self {
        let [left, top] = self.pixels.min;
        let Some((brick, [x, y, _])) = self.surface.brick_at([left as u32, top as u32, self.layer]) else {
            return self;
        };
        let corner = [left - x as i32, top - y as i32];
        let origin = [0, 1].map(|axis| self.origin[axis] - corner[axis]);
        Self { surface: brick, layer: 0, origin, pixels: self.pixels.relative_to(corner), ..self }
    }

    pub fn destination(&self) -> Destination {
        let (row, pitch) = (self.row(0, 0), self.surface.row_pitch() as usize);
        Destination { next: row.start(), row_bytes: row.len(), pitch, rows_left: self.pixels.size()[1] }
    }

    /// The bytes of the window's row `y`, counted from its first.
    #[inline(always)]
    fn row(&self, sample: usize, y: usize) -> Span {
        let (surface, bytes) = (&self.surface, u64::from(self.surface.format().bytes()));
        let row = surface.row(self.pixels.min[1] as u32 + y as u32, self.layer * surface.samples() + sample as u32);
        row.clamped(self.pixels.min[0] as u64 * bytes, self.pixels.size()[0] as u64 * bytes)
    }

    /// What writes its rows past the caches, if that pays. Streaming a part of a line is slow. Samples lie a whole number
    /// of rows apart, so the first row speaks for all.
    #[inline(always)]
    fn streamer(&self) -> Option<Streamer> {
        let row = self.row(0, 0);
        let edges = row.start().addr() | row.len() | self.surface.row_pitch() as usize;
        (self.is_cold && edges.is_multiple_of(size_of::<CacheLine>())).then(Streamer::default)
    }

    /// Sets every texel.
    ///
    /// # Safety
    /// The surface is alive, and nothing else touches these pixels.
    pub unsafe fn fill(&self, words: [u32; 4]) {
        let pattern = Pattern::new(words, self.surface.format().bytes());
        let mut streamer = self.streamer();
        for sample in 0..self.surface.samples() as usize {
            for y in 0..self.pixels.size()[1] {
                // SAFETY: the row lies in the window.
                let row = unsafe { self.row(sample, y).bytes_mut() };
                if let Some(streamer) = &mut streamer {
                    // SAFETY: rows are whole lines, and nothing else touches the window before this returns.
                    unsafe { streamer.fill(pattern.line(), row.as_chunks_mut().0) };
                    continue;
                }
                let ahead = self.row(sample, y + ROWS_AHEAD).clamped(0, PREFETCHED_BYTES);
                (0..ahead.len()).step_by(64).for_each(|line| prefetch_to_write(ahead.start().wrapping_add(line)));
                pattern.fill(row);
            }
        }
    }
}

/// One word of each pixel in a row of a tile.
type Words = [u32; TILE_SIZE as usize];

/// Copies between some texels of `BYTES` bytes and their words, from pixel `x` on; to the texels if `STORE`.
#[inline(always)]
fn convert_row<const BYTES: usize, const WORDS: usize, const STORE: bool>(
    row: &mut [u8],
    words: &mut [Words; WORDS],
    x: usize,
) {
    let word_bytes = BYTES / WORDS;
    let texels = row.as_chunks_mut::<BYTES>().0;
    let mut words = words.each_mut().map(|words| &mut words[x..][..texels.len()]);
    for (i, texel) in texels.iter_mut().enumerate() {
        for (bytes, words) in texel.chunks_exact_mut(word_bytes).zip(&mut words) {
            if STORE {
                bytes.copy_from_slice(&words[i].to_le_bytes()[..word_bytes]);
            } else {
                let mut word = [0; 4];
                word[..word_bytes].copy_from_slice(bytes);
                words[i] = u32::from_le_bytes(word);
            }
        }
    }
}

/// The upper and the lower eight pixels of four quads.
#[inline(always)]
fn to_rows<S: Simd>(simd: S, quads: &[[u32; 4]; 4]) -> [u32x8<S>; 2] {
    let [left, right] = bytemuck::cast::<_, [[u64; 4]; 2]>(*quads);
    let (upper, lower) = u64x4::load_array(simd, left).deinterleave(u64x4::load_array(simd, right));
    [upper.bitcast(), lower.bitcast()]
}

/// The reverse of `to_rows`.
#[inline(always)]
fn to_quads<S: Simd>([upper, lower]: [u32x8<S>; 2]) -> [[u32; 4]; 4] {
    let (left, right) = upper.bitcast::<u64x4<S>>().interleave(lower.bitcast::<u64x4<S>>());
    bytemuck::cast([left.to_array(), right.to_array()])
}

/// Eight texels from a vector for each of their words.
#[inline(always)]
fn to_texels<S: Simd, const WORDS: usize>(mut words: [u32x8<S>; WORDS]) -> [[u8; 32]; WORDS] {
    match &mut words[..] {
        [low, high] => (*low, *high) = low.interleave(*high),
        [red, green, blue, alpha] => {
            let (even, odd) = (red.interleave(*blue), green.interleave(*alpha));
            ((*red, *green), (*blue, *alpha)) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
        }
        _ => {}
    }
    let mut texels = [[0; 32]; WORDS];
    for (bytes, words) in texels.iter_mut().zip(words) {
        *bytes = bytemuck::cast(words.to_array());
    }
    texels
}

/// The reverse of `to_texels`.
#[inline(always)]
fn load_texels<S: Simd, const WORDS: usize>(simd: S, texels: &[[u8; 32]; WORDS]) -> [u32x8<S>; WORDS] {
    let mut words = [u32x8::splat(simd, 0); WORDS];
    for (words, &bytes) in words.iter_mut().zip(texels) {
        *words = u32x8::load_array(simd, bytemuck::cast(bytes));
    }
    match &mut words[..] {
        [low, high] => (*low, *high) = low.deinterleave(*high),
        [red, green, blue, alpha] => {
            let (left, right) = (red.deinterleave(*green), blue.deinterleave(*alpha));
            ((*red, *blue), (*green, *alpha)) = (left.0.deinterleave(right.0), left.1.deinterleave(right.1));
        }
        _ => {}
    }
    words
}

#[inline(always)]
fn fetch<const STORE: bool>(line: *const u8) {
    if STORE { prefetch_to_write(line) } else { prefetch(line) }
}

impl TileBuffer {
    pub fn reserve(&mut self, planes: usize) {
        let lines = planes * PLANE_QUADS / 4;
        if self.0.len() < lines {
            self.0.resize(lines, CacheLine::default());
        }
    }

    /// The quads of this plane and all later ones.
    #[inline]
    pub fn quads_from(&mut self, plane: usize) -> &mut [[u32; 4]] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[plane * PLANE_QUADS..]
    }

    pub fn clear(&mut self, planes: Planes, surface: &Surface, words: [u32; 4]) {
        for (word, &x) in words[..surface.format().words()].iter().enumerate() {
            let quads = &mut self.quads_from(planes.plane(word, 0))[..surface.samples() as usize * PLANE_QUADS];
            with_simd!(_simd => quads.as_flattened_mut().fill(x));
        }
    }

    /// As [`Self::clear`], for some pixels of the tile.
    pub fn clear_part(&mut self, planes: Planes, surface: &Surface, words: [u32; 4], pixels: &Rect) {
        let [[left, top], [right, bottom]] = [pixels.min, pixels.max].map(|corner| corner.map(|c| c as usize));
        for (word, &value) in words[..surface.format().words()].iter().enumerate() {
            for (sample, y) in
                (0..surface.samples() as usize).flat_map(|sample| (top..=bottom).map(move |y| (sample, y)))
            {
                let quads = &mut self.quads_from(planes.plane(word, sample))[y / 2 * QUADS_ACROSS..];
                (left..=right).for_each(|x| quads[x / 2][y % 2 * 2 + x % 2] = value);
            }
        }
    }

    /// Copies a plane to those after it, until there are `count`.
    pub fn repeat(&mut self, first: usize, count: usize) {
        let quads = self.quads_from(first);
        (1..count).for_each(|plane| quads.copy_within(..PLANE_QUADS, plane * PLANE_QUADS));
    }

    /// Combines `count` planes into the first of them, word by word.
    pub fn reduce(&mut self, first: usize, count: usize, combine: impl Fn(i32, i32) -> i32) {
        let words: &mut [i32] = bytemuck::cast_slice_mut(&mut self.quads_from(first)[..count * PLANE_QUADS]);
        let (result, others) = words.split_at_mut(4 * PLANE_QUADS);
        for plane in others.chunks(4 * PLANE_QUADS) {
            with_simd!(_simd => result.iter_mut().zip(plane).for_each(|(word, &other)| *word = combine(*word, other)));
        }
    }

    /// # Safety
    /// The surface is alive, and nothing else touches the window's pixels.
    pub unsafe fn load(&mut self, planes: Planes, window: &Window) {
        // SAFETY: the surface is alive, and nothing else touches the window's pixels.
        unsafe { self.copy::<false>(planes, window) };
        // Copies may leave anything in the unused byte of a 24-bit depth, and the depth test compares whole words.
        if window.surface.format().vk() == gpu_core::vk::Format::X8_D24_UNORM_PACK32 {
            let samples = window.surface.samples() as usize;
            self.quads_from(planes.plane(0, 0))[..samples * PLANE_QUADS]
                .as_flattened_mut()
                .iter_mut()
                .for_each(|z| *z &= 0xff_ffff);
        }
    }

    /// Stores as many samples as the surface has.
    ///
    /// # Safety
    /// As for `load`.
    pub unsafe fn store(&mut self, planes: Planes, window: &Window) {
        // SAFETY: the surface is alive, and this thread alone has the window's pixels.
        unsafe { self.copy::<true>(planes, window) }
    }

    unsafe fn copy<const STORE: bool>(&mut self, planes: Planes, window: &Window) {
        let Rect { min, max } = window.pixels.relative_to(window.origin);
        let is_regular = (min, max[0], max[1] % 2) == ([0, 0], TILE_SIZE as i32 - 1, 1);
        // SAFETY: the window lies inside a live surface, and this thread alone has its pixels.
        unsafe {
            match window.surface.format().bytes() {
                4 if is_regular => {
                    with_simd!(simd => self.copy_regular::<_, 1, STORE>(simd, planes, window))
                }
                8 if is_regular => {
                    with_simd!(simd => self.copy_regular::<_, 2, STORE>(simd, planes, window))
                }
                16 if is_regular => {
                    with_simd!(simd => self.copy_regular::<_, 4, STORE>(simd, planes, window))
                }
                1 => with_simd!(simd => self.copy_any::<_, 1, 1, STORE>(simd, planes, window)),
                2 => with_simd!(simd => self.copy_any::<_, 2, 1, STORE>(simd, planes, window)),
                4 => with_simd!(simd => self.copy_any::<_, 4, 1, STORE>(simd, planes, window)),
                8 => with_simd!(simd => self.copy_any::<_, 8, 2, STORE>(simd, planes, window)),
                _ => with_simd!(simd => self.copy_any::<_, 16, 4, STORE>(simd, planes, window)),
            }
        }
    }

    /// Copies whole rows of quads, of texels of one, two or four words.
    #[inline(always)]
    unsafe fn copy_regular<S: Simd, const WORDS: usize, const STORE: bool>(
        &mut self,
        simd: S,
        planes: Planes,
        window: &Window,
    ) {
        let (height, quads) = (window.pixels.size()[1], self.quads_from(0));
        let mut streamer = if STORE { window.streamer() } else { None };
        let rows_to_fetch = if streamer.is_some() { 0 } else { 2 };
        for sample in 0..window.surface.samples() as usize {
            let row = |y: usize| window.row(sample, y).start().cast::<[[u8; 32]; WORDS]>();
            for y in (0..height).step_by(2) {
                for ahead in (y + ROWS_AHEAD..height).take(rows_to_fetch).map(row) {
                    (0..4 * WORDS).for_each(|line| fetch::<STORE>(ahead.wrapping_byte_add(64 * line).cast()));
                }
                // SAFETY: the caller's promise; these rows span the tile.
                let [upper, lower] =
                    [y, y + 1].map(|y| unsafe { std::slice::from_raw_parts_mut(row(y), TILE_SIZE as usize / 8) });
                for (x, rows) in upper.iter_mut().zip(lower).enumerate() {
                    let first = |word: usize| planes.plane(word, sample) * PLANE_QUADS + y / 2 * QUADS_ACROSS + 4 * x;
                    if STORE {
                        let mut words = [[u32x8::splat(simd, 0); WORDS]; 2];
                        for word in 0..WORDS {
                            [words[0][word], words[1][word]] =
                                to_rows(simd, quads[first(word)..].first_chunk().expect("a plane"));
                        }
                        for (texels, row) in [(to_texels(words[0]), rows.0), (to_texels(words[1]), rows.1)] {
                            match &mut streamer {
                                // SAFETY: rows are whole lines, and the streamer ends with this function.
                                Some(streamer) => unsafe {
                                    let to = row.as_flattened_mut().as_chunks_mut().0;
                                    streamer.copy_vectors(texels.as_flattened().as_chunks().0, to);
                                },
                                None => *row = texels,
                            }
                        }
                    } else {
                        let (upper, lower) = (load_texels(simd, rows.0), load_texels(simd, rows.1));
                        for word in 0..WORDS {
                            quads[first(word)..][..4].copy_from_slice(&to_quads([upper[word], lower[word]]));
                        }
                    }
                }
            }
        }
    }

    /// Copies any window, through two whole rows of words. A load leaves anything in the pixels beside the window.
    #[inline(always)]
    unsafe fn copy_any<S: Simd, const BYTES: usize, const WORDS: usize, const STORE: bool>(
        &mut self,
        simd: S,
        planes: Planes,
        window: &Window,
    ) {
        let Rect { min: [left, top], max: [_, bottom] } = window.pixels.relative_to(window.origin);
        let [left, top, bottom] = [left, top, bottom].map(|c| c as usize);
        let mut rows = [[[0; TILE_SIZE as usize]; WORDS]; 2];
        for sample in 0..window.surface.samples() as usize {
            for quad_row in top / 2..=bottom / 2 {
                if STORE {
                    self.exchange_rows::<S, WORDS, true>(simd, |word| planes.plane(word, sample), quad_row, &mut rows);
                }
                for y in (2 * quad_row).max(top)..(2 * quad_row + 2).min(bottom + 1) {
                    let ahead = window.row(sample, y - top + ROWS_AHEAD);
                    (0..ahead.len()).step_by(64).for_each(|line| fetch::<STORE>(ahead.start().wrapping_add(line)));
                    // SAFETY: the row lies in the window, whose pixels nothing else touches.
                    let row = unsafe { window.row(sample, y - top).bytes_mut() };
                    match row.first_chunk_mut::<{ TILE_SIZE as usize }>() {
                        // A length that is known makes a few whole vectors of the narrowest texels.
                        Some(whole) if BYTES == 1 => convert_row::<BYTES, WORDS, STORE>(whole, &mut rows[y % 2], 0),
                        _ => convert_row::<BYTES, WORDS, STORE>(row, &mut rows[y % 2], left),
                    }
                }
                if !STORE {
                    self.exchange_rows::<S, WORDS, false>(simd, |word| planes.plane(word, sample), quad_row, &mut rows);
                }
            }
        }
    }

    /// Copies between one row of quads and its two rows of pixels; to those if `TO_ROWS`.
    #[inline(always)]
    fn exchange_rows<S: Simd, const WORDS: usize, const TO_ROWS: bool>(
        &mut self,
        simd: S,
        plane_of: impl Fn(usize) -> usize,
        quad_row: usize,
        [upper, lower]: &mut [[Words; WORDS]; 2],
    ) {
        for word in 0..WORDS {
            let quads = &mut self.quads_from(plane_of(word))[quad_row * QUADS_ACROSS..][..QUADS_ACROSS];
            let eights = upper[word].as_chunks_mut::<8>().0.iter_mut().zip(lower[word].as_chunks_mut::<8>().0);
            for (quads, (upper, lower)) in quads.as_chunks_mut().0.iter_mut().zip(eights) {
                if TO_ROWS {
                    let [above, below] = to_rows(simd, quads);
                    (*upper, *lower) = (above.to_array(), below.to_array());
                } else {
                    *quads = to_quads([u32x8::load_array(simd, *upper), u32x8::load_array(simd, *lower)]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpu_core::format::Format;
    use gpu_core::memory::Allocation;
    use gpu_core::vk;
    use gpu_shader::routine::tile::TileFormat;

    /// The bytes of an image after its first tile is stored and its second is filled.
    fn written(format: vk::Format, (width, offset): (u32, u64), is_cold: bool) -> Vec<u8> {
        let format = Format::new(format).unwrap();
        let memory = Allocation::new(offset + u64::from(width * TILE_SIZE * format.bytes())).unwrap();
        let texels = memory.span().clamped(offset, u64::MAX);
        let surface = Surface::in_buffer(texels, format, [width, TILE_SIZE, 1], 0, 0).unwrap();
        let window = |tile: i32| {
            let pixels = Rect::of_tile([tile, 0]);
            Window { surface, layer: 0, origin: pixels.min, pixels, is_cold }
        };
        let mut tile = TileFormat { samples: 1, ..TileFormat::default() };
        tile.colors[0] = Some(format);
        let mut buffer = TileBuffer::default();
        buffer.reserve(tile.plane_count());
        (1..).zip(buffer.quads_from(0).as_flattened_mut()).for_each(|(number, word)| *word = number);
        // SAFETY: both tiles lie in the memory, which nothing else knows.
        unsafe {
            buffer.store(tile.color_planes(0), &window(0));
            window(1).fill([1, 2, 3, 4]);
            memory.span().bytes().to_vec()
        }
    }

    #[test]
    fn a_cold_window_gets_the_same_bytes_at_any_alignment() {
        use vk::Format as F;
        for format in [F::R8_UINT, F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT] {
            for place in [(2 * TILE_SIZE, 0), (2 * TILE_SIZE + 1, 0), (3 * TILE_SIZE, 4), (3 * TILE_SIZE, 64)] {
                let plain = written(format, place, false);
                assert!(plain.iter().any(|&byte| byte > 4));
                assert!(written(format, place, true) == plain, "{format:?}, {place:?}");
            }
        }
    }
}
