//! Where the batches of a run lie in their tile.

use super::fragment_call::{FragmentCall, FragmentKey, Run};
use super::tile::{QUADS_ACROSS, Quad, TILE_SIZE};
use crate::ir::{Builder, Memory, TRUE, Value};
use std::mem::offset_of;

const QUAD_BYTES: u32 = size_of::<Quad>() as u32;
/// What a quad takes in a plane.
const PLANE_BYTES_EACH: u32 = size_of::<[u32; 4]>() as u32;

/// The two quads of a batch.
pub struct Place {
    /// The byte offset of each in a plane.
    pub quads: [Value; 2],
    /// The pixel of each lane in the tile, and the same as floats.
    pub pixel: [Value; 2],
    pub pixel_as_floats: [Value; 2],
    /// In each lane, the [`Quad::coverage`] of its quad.
    pub coverage: Value,
}

/// Goes through one run.
pub struct Walk<'a> {
    pub b: &'a Builder,
    pub key: &'a FragmentKey,
    /// Pointers to the [`FragmentCall`] and to the [`Run`].
    pub call: Value,
    pub run: Value,
    /// How many quads are taken at a time, and which batch of those this is.
    pub group: u32,
    pub batch: Value,
}

impl Walk<'_> {
    /// Emits the loop. `body` gets a place for each quad of a block, and so just one if fragments have one pixel.
    pub fn for_each_batch(&self, body: impl FnOnce(&[Place])) {
        if self.key.fills_rows { self.along_rows(body) } else { self.along_list(body) }
    }

    fn along_list(&self, body: impl FnOnce(&[Place])) {
        let Self { b, key, call, run, group, batch } = *self;
        let [start, end] =
            [offset_of!(Run, start), offset_of!(Run, end)].map(|at| b.imul(b.field(run, at), QUAD_BYTES));
        let parts = key.fragment_size.pixels();
        b.repeat(start, end, parts * group * QUAD_BYTES, |at| {
            let first = b.offset(b.pointer_field(call, offset_of!(FragmentCall, quads)), at);
            let pair = b.offset(first, b.imul(batch, 2 * QUAD_BYTES));
            // The quads of a block follow each other, and a quad of single pixels is a block of its own.
            let place = |part: u32| {
                let entries = [part, parts + part].map(|quad| quad * QUAD_BYTES);
                let quads =
                    entries.map(|entry| b.and(b.field(pair, entry as usize + offset_of!(Quad, offset)), 0xffff));
                let records = b.load_halves(entries.map(|entry| (pair, b.word(entry))), Memory::Constant);
                let corners = b.iadd(b.quad_lane(records, 0), b.lanes(|lane| (lane & 1) << 16 | (lane & 2) << 23));
                let pixel = [b.pick_bytes(corners, 0x8080_8002u32), b.shr(corners, 24)];
                let pixel_as_floats = pixel.map(|coordinate| b.int_to_float(coordinate));
                Place { quads, pixel, pixel_as_floats, coverage: b.quad_lane(records, 1) }
            };
            body(&(0..parts).map(place).collect::<Vec<_>>());
        });
    }

    /// The second batch lies below the first. The two then share what depends on x, and the pixels of a square take the
    /// same branches more often than those of a strip.
    fn along_rows(&self, body: impl FnOnce(&[Place])) {
        let Self { b, run, group, batch, .. } = *self;
        let row_bytes = QUADS_ACROSS as u32 * PLANE_BYTES_EACH;
        let end = b.imul(b.field(run, offset_of!(Run, end)), PLANE_BYTES_EACH);
        b.repeat(0, end, group / 2 * row_bytes, |first_row| {
            let top = b.iadd(b.shr(first_row, (row_bytes / 2).ilog2()), b.imul(batch, 2));
            let y = b.iadd(top, b.lanes(|lane| lane / 2 % 2));
            let first_x = b.lanes(|lane| lane / 4 * 2 + lane % 2);
            // To count in floats too takes fewer instructions than to convert.
            let x_as_float = b.var(b.int_to_float(first_x));
            b.repeat(first_row, b.iadd(first_row, row_bytes), 2 * PLANE_BYTES_EACH, |at| {
                let left = b.iadd(at, b.imul(batch, row_bytes));
                let quads = [left, b.iadd(left, PLANE_BYTES_EACH)];
                let x = b.iadd(b.and(b.shr(at, (PLANE_BYTES_EACH / 2).ilog2()), TILE_SIZE - 1), first_x);
                let pixel_as_floats = [b.get(x_as_float), b.int_to_float(y)];
                body(&[Place { quads, pixel: [x, y], pixel_as_floats, coverage: b.word(TRUE) }]);
                b.set(x_as_float, b.fadd(pixel_as_floats[0], 4.0));
            });
        });
    }
}
