//! The tile buffer, and the copies between its quad order and the rows of an image.

use crate::rect::Rect;
use crate::transfer::fill;
use gpu_core::image::Surface;
use gpu_shader::routine::tile::{PLANE_QUADS, Planes, QUADS_ACROSS, TILE_QUADS};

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
    /// Calls `visit` with the sample, the row in the tile and the bytes of each row.
    ///
    /// # Safety
    /// The surface is alive, and nothing else touches these pixels.
    #[inline(always)]
    unsafe fn for_each_row(&self, mut visit: impl FnMut(usize, usize, &mut [u8])) {
        let (surface, bytes) = (&self.surface, u64::from(self.surface.format().bytes()));
        let (skip, length) = (self.pixels.min[0] as u64 * bytes, self.pixels.size()[0] as u64 * bytes);
        for sample in 0..surface.samples() {
            for y in self.pixels.min[1]..=self.pixels.max[1] {
                let row = surface.row(y as u32, self.layer * surface.samples() + sample).clamped(skip, length);
                // SAFETY: the caller's promise.
                visit(sample as usize, (y - self.origin[1]) as usize, unsafe { row.bytes_mut() });
            }
        }
    }

    /// # Safety
    /// As for `for_each_row`.
    pub unsafe fn fill(&self, words: [u32; 4]) {
        let texel = &bytemuck::bytes_of(&words)[..self.surface.format().bytes() as usize];
        // SAFETY: the caller's promise.
        unsafe { self.for_each_row(|_, _, row| fill(row, texel)) }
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

impl TileBuffer {
    pub fn reserve(&mut self, planes: usize) {
        let lines = planes * PLANE_QUADS / 4;
        if self.0.len() < lines {
            self.0.resize(lines, CacheLine::default());
        }
    }

    /// The quads of this plane and all later ones.
    #[inline]
    pub fn from_plane(&mut self, plane: usize) -> &mut [[u32; 4]] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[plane * PLANE_QUADS..]
    }

    pub fn clear(&mut self, planes: Planes, surface: &Surface, words: [u32; 4]) {
        for (word, &x) in words[..surface.format().words()].iter().enumerate() {
            (0..surface.samples() as usize)
                .for_each(|sample| self.from_plane(planes.plane(word, sample))[..TILE_QUADS].fill([x; 4]));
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
            self.from_plane(planes.plane(0, 0))[..samples * PLANE_QUADS]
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
        // SAFETY: the caller's promise.
        unsafe {
            match window.surface.format().bytes() {
                1 => self.copy_sized::<1, STORE>(planes, window),
                2 => self.copy_sized::<2, STORE>(planes, window),
                4 => self.copy_sized::<4, STORE>(planes, window),
                8 => self.copy_sized::<8, STORE>(planes, window),
                _ => self.copy_sized::<16, STORE>(planes, window),
            }
        }
    }

    unsafe fn copy_sized<const BYTES: usize, const STORE: bool>(&mut self, planes: Planes, window: &Window) {
        let x = (window.pixels.min[0] - window.origin[0]) as usize;
        let copy = |sample, y, row: &mut [u8]| {
            for word in 0..BYTES.div_ceil(4) {
                let quads = &mut self.from_plane(planes.plane(word, sample))[y / 2 * QUADS_ACROSS..][..QUADS_ACROSS];
                copy_row::<BYTES, STORE>(row, word, quads, x, y);
            }
        };
        // SAFETY: the caller's promise.
        unsafe { window.for_each_row(copy) }
    }
}
