//! The tile buffer, and the copies between its quad order and the rows of an image.

use crate::rect::Rect;
use crate::simd::{prefetch, with_simd};
use crate::transfer::Pattern;
use fearless_simd::{Simd, prelude::*, u32x8, u64x4};
use gpu_core::image::Surface;
use gpu_core::memory::Span;
use gpu_shader::routine::tile::{PLANE_QUADS, Planes, QUADS_ACROSS, TILE_SIZE};

/// Rows of an image are too far apart for the hardware to see them coming, so they are asked for this far ahead.
const ROWS_AHEAD: usize = 8;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([[u32; 4]; 4]);

#[derive(Default)]
pub struct TileBuffer(Vec<CacheLine>);

/// The part of a surface that one tile covers.
pub struct Window {
    pub surface: Surface,
    pub layer: u32,
    /// The pixel at the tile's corner.
    pub origin: [i32; 2],
    pub pixels: Rect,
}

impl Window {
    /// The bytes of the window's row `y`, counted from its first.
    #[inline(always)]
    fn row(&self, sample: usize, y: usize) -> Span {
        let (surface, bytes) = (&self.surface, u64::from(self.surface.format().bytes()));
        let row = surface.row(self.pixels.min[1] as u32 + y as u32, self.layer * surface.samples() + sample as u32);
        row.clamped(self.pixels.min[0] as u64 * bytes, self.pixels.size()[0] as u64 * bytes)
    }

    /// Calls `visit` with the sample, the row in the tile and the bytes of each row.
    ///
    /// # Safety
    /// The surface is alive, and nothing else touches these pixels.
    #[inline(always)]
    unsafe fn for_each_row(&self, mut visit: impl FnMut(usize, usize, &mut [u8])) {
        for sample in 0..self.surface.samples() as usize {
            for y in 0..self.pixels.size()[1] {
                let (row, ahead) = (self.row(sample, y), self.row(sample, y + ROWS_AHEAD));
                (0..ahead.len()).step_by(64).for_each(|line| prefetch(ahead.start().wrapping_add(line)));
                // SAFETY: the caller's promise.
                visit(sample, y + (self.pixels.min[1] - self.origin[1]) as usize, unsafe { row.bytes_mut() });
            }
        }
    }

    /// # Safety
    /// As for `for_each_row`.
    pub unsafe fn fill(&self, words: [u32; 4]) {
        let pattern = Pattern::new(words, self.surface.format().bytes());
        // SAFETY: the caller's promise.
        unsafe { self.for_each_row(|_, _, row| pattern.fill(row)) }
    }
}

/// Copies one word of each texel of a row, to the image if `STORE` or else from it. Texels have `BYTES` bytes.
#[inline(always)]
fn copy_row<const BYTES: usize, const STORE: bool>(
    row: &mut [u8],
    word: usize,
    quads: &mut [[u32; 4]],
    x: usize,
    y: usize,
) {
    let copy = |texel: &mut [u8; BYTES], lane: &mut u32| {
        let (bytes, mut lane_bytes) = (&mut texel[4 * word % BYTES..][..BYTES.min(4)], [0; 4]);
        if STORE {
            bytes.copy_from_slice(&lane.to_le_bytes()[..BYTES.min(4)]);
        } else {
            lane_bytes[..BYTES.min(4)].copy_from_slice(bytes);
            *lane = u32::from_le_bytes(lane_bytes);
        }
    };
    let (texels, left) = (row.as_chunks_mut::<BYTES>().0, y % 2 * 2);
    let (head, texels) = texels.split_at_mut(x % 2);
    head.iter_mut().for_each(|texel| copy(texel, &mut quads[x / 2][left + 1]));
    let ((pairs, tail), quads) = (texels.as_chunks_mut::<2>(), &mut quads[x.div_ceil(2)..]);
    for ([first, second], quad) in pairs.iter_mut().zip(&mut *quads) {
        copy(first, &mut quad[left]);
        copy(second, &mut quad[left + 1]);
    }
    tail.iter_mut().for_each(|texel| copy(texel, &mut quads[pairs.len()][left]));
}

/// Eight texels from a vector for each of their one or two words.
#[inline(always)]
fn store_texels<S: Simd, const WORDS: usize>(mut words: [u32x8<S>; WORDS], texels: &mut [[u8; 32]; WORDS]) {
    if let [low, high] = &mut words[..] {
        (*low, *high) = low.interleave(*high);
    }
    for (bytes, words) in texels.iter_mut().zip(words) {
        *bytes = bytemuck::cast(words.to_array());
    }
}

/// The reverse of `store_texels`.
#[inline(always)]
fn load_texels<S: Simd, const WORDS: usize>(simd: S, texels: &[[u8; 32]; WORDS]) -> [u32x8<S>; WORDS] {
    let mut words = [u32x8::splat(simd, 0); WORDS];
    for (words, &bytes) in words.iter_mut().zip(texels) {
        *words = u32x8::load_array(simd, bytemuck::cast(bytes));
    }
    if let [low, high] = &mut words[..] {
        (*low, *high) = low.deinterleave(*high);
    }
    words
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
        // SAFETY: the caller's promise.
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
        // SAFETY: the caller's promise.
        unsafe { self.copy::<true>(planes, window) }
    }

    unsafe fn copy<const STORE: bool>(&mut self, planes: Planes, window: &Window) {
        let Rect { min, max } = window.pixels.relative_to(window.origin);
        let is_regular = (min, max[0], max[1] % 2) == ([0, 0], TILE_SIZE as i32 - 1, 1);
        // SAFETY: the caller's promise.
        unsafe {
            match window.surface.format().bytes() {
                4 if is_regular => {
                    with_simd!(simd => self.copy_regular::<_, 1, STORE>(simd, planes, window))
                }
                8 if is_regular => {
                    with_simd!(simd => self.copy_regular::<_, 2, STORE>(simd, planes, window))
                }
                1 => self.copy_sized::<1, STORE>(planes, window),
                2 => self.copy_sized::<2, STORE>(planes, window),
                4 => self.copy_sized::<4, STORE>(planes, window),
                8 => self.copy_sized::<8, STORE>(planes, window),
                _ => self.copy_sized::<16, STORE>(planes, window),
            }
        }
    }

    /// Copies whole rows of quads, of texels of one or two words.
    #[inline(always)]
    unsafe fn copy_regular<S: Simd, const WORDS: usize, const STORE: bool>(
        &mut self,
        simd: S,
        planes: Planes,
        window: &Window,
    ) {
        let (height, quads) = (window.pixels.size()[1], self.quads_from(0));
        for sample in 0..window.surface.samples() as usize {
            let row = |y: usize| window.row(sample, y).start().cast::<[[u8; 32]; WORDS]>();
            for y in (0..height).step_by(2) {
                for ahead in (y + ROWS_AHEAD..height).take(2).map(row) {
                    (0..4 * WORDS).for_each(|line| prefetch(ahead.wrapping_byte_add(64 * line)));
                }
                // SAFETY: the caller's promise; these rows span the tile.
                let [upper, lower] =
                    [y, y + 1].map(|y| unsafe { std::slice::from_raw_parts_mut(row(y), TILE_SIZE as usize / 8) });
                for (x, rows) in upper.iter_mut().zip(lower).enumerate() {
                    let first = |word: usize| planes.plane(word, sample) * PLANE_QUADS + y / 2 * QUADS_ACROSS + 4 * x;
                    if STORE {
                        let mut words = [[u32x8::splat(simd, 0); WORDS]; 2];
                        for word in 0..WORDS {
                            let [left, right] = bytemuck::cast::<_, [[u64; 4]; 2]>(
                                *quads[first(word)..].first_chunk::<4>().expect("a plane"),
                            );
                            let (upper, lower) =
                                u64x4::load_array(simd, left).deinterleave(u64x4::load_array(simd, right));
                            (words[0][word], words[1][word]) = (upper.bitcast(), lower.bitcast());
                        }
                        store_texels(words[0], rows.0);
                        store_texels(words[1], rows.1);
                    } else {
                        let (upper, lower) = (load_texels(simd, rows.0), load_texels(simd, rows.1));
                        for word in 0..WORDS {
                            let (left, right) =
                                upper[word].bitcast::<u64x4<S>>().interleave(lower[word].bitcast::<u64x4<S>>());
                            quads[first(word)..][..4]
                                .copy_from_slice(bytemuck::cast_slice(&[left.to_array(), right.to_array()]));
                        }
                    }
                }
            }
        }
    }

    unsafe fn copy_sized<const BYTES: usize, const STORE: bool>(&mut self, planes: Planes, window: &Window) {
        let x = (window.pixels.min[0] - window.origin[0]) as usize;
        let copy = |sample, y, row: &mut [u8]| {
            for word in 0..BYTES.div_ceil(4) {
                let quads = &mut self.quads_from(planes.plane(word, sample))[y / 2 * QUADS_ACROSS..][..QUADS_ACROSS];
                copy_row::<BYTES, STORE>(row, word, quads, x, y);
            }
        };
        // SAFETY: the caller's promise.
        unsafe { window.for_each_row(copy) }
    }
}
