//! Boxes of texels, which transfers and attachments work on.

use super::bricks::Bricks;
use crate::footprint::Addresses;
use crate::format::Format;
use crate::memory::{SPARSE_BLOCK_BYTES, Span};
use crate::{Error, Result};

/// A box of texels, or of blocks where the format has them, in one plane.
/// It is never empty, and all of it lies inside its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface {
    memory: Span,
    format: Format,
    extent: [u32; 3],
    samples: u32,
    row_pitch: u32,
    slice_pitch: u64,
    /// With bricks, the pitches count whole bricks, and `memory` starts with the brick of the first texel.
    bricks: Option<Bricks>,
    /// Where that texel lies in its brick.
    skipped: [u8; 3],
}

impl Surface {
    /// `memory` has room for all of it, with these pitches of a row and of a slice.
    pub(super) fn new(memory: Span, format: Format, extent: [u32; 3], samples: u32, pitches: (u32, u64)) -> Self {
        Self {
            memory,
            format,
            extent,
            samples,
            row_pitch: pitches.0,
            slice_pitch: pitches.1,
            bricks: None,
            skipped: [0; 3],
        }
    }

    /// The same for texels that lie in bricks, if they do.
    pub(super) fn in_bricks(self, bricks: Option<Bricks>) -> Self {
        Self { bricks, ..self }
    }

    /// Texels in a buffer, as a copy to or from an image lays them out. A length or height of 0 means tightly packed.
    pub fn in_buffer(memory: Span, format: Format, extent: [u32; 3], row_length: u32, height: u32) -> Result<Self> {
        if extent.contains(&0) {
            return Err(Error::Invalid(format!("a copy of {extent:?} texels is empty")));
        }
        let [width, rows, slices] = extent.map(u128::from);
        let bytes = u128::from(format.bytes());
        let row_pitch = width.max(row_length.into()) * bytes;
        let slice_pitch = rows.max(height.into()) * row_pitch;
        let size = (slices - 1) * slice_pitch + (rows - 1) * row_pitch + width * bytes;
        let memory = memory.range(0, size.try_into().unwrap_or(u64::MAX))?;
        if rows > 1 && row_pitch > u32::MAX.into() {
            return Err(Error::Invalid(format!("a copy has rows that are {row_pitch} bytes apart")));
        }
        // Any other pitch that is cut belongs to an axis of one texel, where it is multiplied by zero.
        Ok(Self::new(memory, format, extent, 1, (row_pitch as u32, slice_pitch as u64)))
    }

    /// The box of `extent` texels at `offset`.
    pub fn region(&self, offset: [u32; 3], extent: [u32; 3]) -> Result<Self> {
        let fits = |i: usize| extent[i] > 0 && u64::from(offset[i]) + u64::from(extent[i]) <= self.extent[i].into();
        if !(0..3).all(fits) {
            let whole = self.extent;
            return Err(Error::Invalid(format!(
                "{extent:?} texels at {offset:?} are not inside an image of {whole:?}"
            )));
        }
        let (start, skipped) = match self.bricks {
            Some(bricks) => self.locate(bricks, offset),
            None => (self.byte_offset(offset[0], offset[1], offset[2] * self.samples), [0; 3]),
        };
        Ok(Self { memory: self.memory.clamped(start, u64::MAX), extent, skipped: skipped.map(|c| c as u8), ..*self })
    }

    /// The same bytes read as `format`, whose texels must have the same size.
    pub fn reinterpret(&self, format: Format) -> Result<Self> {
        if format.bytes() != self.format.bytes() {
            return Err(Error::Invalid(format!("{format:?} and {:?} differ in texel size", self.format)));
        }
        Ok(Self { format, ..*self })
    }

    /// The same bytes read as `format`, of whose texels a whole number make one of these.
    pub fn split(&self, format: Format) -> Result<Self> {
        if !self.format.bytes().is_multiple_of(format.bytes()) || self.bricks.is_some() {
            return Err(Error::Invalid(format!("{:?} does not split into {format:?}", self.format)));
        }
        let [width, height, slices] = self.extent;
        Ok(Self { format, extent: [width * (self.format.bytes() / format.bytes()), height, slices], ..*self })
    }

    #[inline]
    fn byte_offset(&self, x: u32, y: u32, slice: u32) -> u64 {
        let in_slice = u64::from(x) * u64::from(self.format.bytes()) + u64::from(y) * u64::from(self.row_pitch);
        in_slice + u64::from(slice) * self.slice_pitch
    }

    /// Where the brick of a texel starts, and where in that brick the texel is.
    fn locate(&self, bricks: Bricks, texel: [u32; 3]) -> (u64, [u32; 3]) {
        let sides = bricks.sides(self.format.bytes());
        let texel = [0, 1, 2].map(|axis| texel[axis] + u32::from(self.skipped[axis]));
        let inside = [0, 1, 2].map(|axis| texel[axis] % sides[axis]);
        let [x, y, z] = [0, 1, 2].map(|axis| u64::from(texel[axis] - inside[axis]));
        let [width, _, depth] = sides.map(u64::from);
        (z * self.slice_pitch + y * depth * u64::from(self.row_pitch) + x / width * SPARSE_BLOCK_BYTES, inside)
    }

    /// The brick of a texel as a surface of its own, and where in it the texel is. It is none without bricks.
    pub fn brick_at(&self, texel: [u32; 3]) -> Option<(Self, [u32; 3])> {
        let bricks = self.bricks?;
        let (start, inside) = self.locate(bricks, texel);
        let sides = bricks.sides(self.format.bytes());
        let row_pitch = sides[0] * self.format.bytes();
        let memory = self.memory.clamped(start, SPARSE_BLOCK_BYTES);
        Some((Self::new(memory, self.format, sides, 1, (row_pitch, u64::from(row_pitch * sides[1]))), inside))
    }

    /// A texel for each of its bricks, which it has whole rows of. `map` has a byte for each sparse block of `space`.
    pub(crate) fn brick_map(&self, bricks: Bricks, space: Span, map: Span, format: Format) -> Self {
        let sides = bricks.sides(self.format.bytes());
        let extent = [0, 1, 2].map(|axis| (self.extent[axis] + u32::from(self.skipped[axis])).div_ceil(sides[axis]));
        let first = (self.memory.start().addr() - space.start().addr()) as u64 / SPARSE_BLOCK_BYTES;
        Self::new(map.clamped(first, u64::MAX), format, extent, 1, (extent[0], u64::from(extent[0] * extent[1])))
    }

    /// The bytes from the start of its memory to the end of its last texel.
    pub fn reach(&self) -> u64 {
        let [width, height, layers] = self.extent;
        match self.bricks {
            Some(bricks) => self.locate(bricks, self.extent.map(|side| side - 1)).0 + SPARSE_BLOCK_BYTES,
            None => self.byte_offset(width, height - 1, layers * self.samples - 1),
        }
    }

    /// Where those bytes are.
    pub fn addresses(&self) -> Addresses {
        self.memory.clamped(0, self.reach()).addresses()
    }

    /// Row `y` of slice `layer * samples + sample`, in a surface with no bricks.
    #[inline]
    pub fn row(&self, y: u32, slice: u32) -> Span {
        debug_assert!(self.bricks.is_none());
        self.memory.clamped(self.byte_offset(0, y, slice), u64::from(self.extent[0] * self.format.bytes()))
    }

    /// The texels of a row from `x` on, as far as they lie side by side. That is a *run*.
    #[inline]
    pub fn run(&self, x: u32, y: u32, slice: u32) -> Span {
        let bytes = |texels: u32| u64::from(texels * self.format.bytes());
        let (row, first) = match self.bricks.and_then(|_| self.brick_at([x, y, slice])) {
            Some((brick, [x, y, slice])) => (brick.row(y, slice), x),
            None => (self.row(y, slice), x),
        };
        row.clamped(bytes(first), bytes(self.extent[0] - x))
    }

    /// All the runs of a row, each with its first `x`.
    #[inline]
    pub fn runs(&self, y: u32, slice: u32) -> impl Iterator<Item = (u32, Span)> {
        std::iter::successors(Some((0, self.run(0, y, slice))), move |&(x, run)| {
            let next = x + self.bricks.map(|_| run.len() as u32 / self.format.bytes())?;
            (next < self.extent[0]).then(|| (next, self.run(next, y, slice)))
        })
    }

    /// The `y` and the slice of every row.
    pub fn rows(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let [_, height, layers] = self.extent;
        (0..layers * self.samples).flat_map(move |slice| (0..height).map(move |y| (y, slice)))
    }

    /// Fails unless `to` has the same extent, samples and texel size.
    pub fn check_copy(&self, to: &Self) -> Result<()> {
        let [from, to] = [self, to].map(|side| (side.extent, side.samples, side.format.bytes()));
        if from != to {
            return Err(Error::Invalid(format!(
                "the sides of a copy differ in extent, samples or texel size: {from:?}, {to:?}"
            )));
        }
        Ok(())
    }

    /// Copies one row to the same row of `to`, which [`Self::check_copy`] has accepted.
    ///
    /// # Safety
    /// Both rows are live, and nothing else writes the first or uses the second.
    #[inline]
    pub unsafe fn copy_row(&self, to: &Self, y: u32, slice: u32) {
        let is_one_run = self.bricks.is_none() && to.bricks.is_none();
        let mut x = 0;
        while x < self.extent[0] {
            let (from, to) = (self.run(x, y, slice), to.run(x, y, slice));
            let len = from.len().min(to.len());
            // SAFETY: the caller's promise; neither length is passed, and they may overlap.
            unsafe { to.start().copy_from(from.start(), len) }
            x = if is_one_run { self.extent[0] } else { x + len as u32 / self.format.bytes() };
        }
    }

    /// The kind of its bricks, unless it lies row by row.
    #[inline]
    pub fn bricks(&self) -> Option<Bricks> {
        self.bricks
    }

    /// How many slices of its first bricks come before its own.
    pub(crate) fn skipped_slices(&self) -> u32 {
        self.skipped[2].into()
    }

    /// The memory from the first texel on, or from the start of its brick.
    pub fn memory(&self) -> Span {
        self.memory
    }

    /// The format of the plane.
    #[inline]
    pub fn format(&self) -> Format {
        self.format
    }

    /// Width, height, and layers or depth.
    pub fn extent(&self) -> [u32; 3] {
        self.extent
    }

    /// Samples in a texel.
    #[inline]
    pub fn samples(&self) -> u32 {
        self.samples
    }

    /// Bytes from one row to the next.
    pub fn row_pitch(&self) -> u32 {
        self.row_pitch
    }

    /// Rows from one slice of an image to the next.
    pub fn slice_rows(&self) -> u32 {
        self.slice_pitch.checked_div(self.row_pitch.into()).unwrap_or(0) as u32
    }
}
