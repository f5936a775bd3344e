//! Finds, loads and stores the texels of a view. This is all that knows how they lie in memory.
//!
//! Accesses here are unchecked. They are safe because every coordinate is first clamped to, or masked by, the sizes of
//! the same `Texture`, and because the code runs only for the class that it was made for, or for the blank view.

use super::cache;
use super::texel::{Color, Words};
use super::view::{Level, View};
use crate::ir::{Address, Memory, Op, TRUE, Value, Var};
use crate::math::{Number, integer};
use gpu_core::descriptor::Texture;
use gpu_core::image::PAGE_BLOCKS;
use gpu_core::vk;

/// Which lanes are likely to want texels that lie side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neighbours {
    /// All, as in a row of a workgroup.
    Row,
    /// Each two, as in a row of a quad.
    Pairs,
}

/// Where texels are read from.
#[derive(Clone, Copy)]
pub enum Source {
    /// The memory of a plain image.
    Memory,
    /// The cache of a compressed one. The variable becomes zero in a lane that meets a texel which is missing.
    Cache(Var),
    /// The same, but through Rust, which decodes what is missing. It uses the rows at this offset in private memory.
    Decoder(u32),
    /// The map of a partly resident one. A texel is the float 1 if it has no memory, and else 0.
    Residency,
}

/// One row of texels in each lane.
#[derive(Clone, Copy)]
pub struct Row {
    base: Value,
    offset: Value,
    /// Its level, its `y` and its slice.
    place: [Value; 3],
}

/// The texels of a view.
#[derive(Clone, Copy)]
pub struct Texels<'a> {
    /// The view.
    pub view: View<'a>,
    /// Where they are read from.
    pub source: Source,
    /// With none, no fast path is taken. Results do not depend on it.
    pub neighbours: Option<Neighbours>,
    /// How far below these the next quads lie, if they are likely to want the texels as far below, and nothing else would
    /// fetch those.
    pub rows_ahead: Option<u32>,
}

impl Texels<'_> {
    /// Row `y` of a slice.
    pub fn row(&self, level: &Level, y: Value, slice: Value) -> Row {
        let View { b, class, .. } = self.view;
        let place = [level.number, y, slice];
        let ([y, slice], in_brick) = self.in_bricks(y, slice);
        if !class.is_far() {
            // Taps of one layer share its start.
            let slice_start = b.iadd(b.imul(slice, b.imul(level.slice_rows, level.row_pitch)), level.offset[0]);
            let offset = b.iadd(b.iadd(b.imul(y, level.row_pitch), slice_start), in_brick);
            return Row { base: self.view.pointer(Texture::TEXELS_OFFSET), offset, place };
        }
        let index = b.iadd(y, b.imul(slice, level.slice_rows));
        let low = b.imul(index, level.row_pitch);
        let first = Number::Pair(self.view.pointer_words(Texture::TEXELS_OFFSET));
        let level_start = integer::add(b, first, Number::Pair(level.offset));
        let start = integer::add(b, level_start, Number::Pair([low, b.umul_high(index, level.row_pitch)]));
        Row { base: b.pointer(&start.words()), offset: in_brick, place }
    }

    /// How many pitches of rows and of slices lie before the bricks of a row, and how many bytes before it in each.
    fn in_bricks(&self, y: Value, slice: Value) -> ([Value; 2], Value) {
        let View { b, class, format, .. } = self.view;
        let Some(bricks) = class.bricks() else { return ([y, slice], b.word(0)) };
        let [width, height, depth] = bricks.sides(format.bytes());
        let slice = b.iadd(slice, self.view.skipped_slices());
        let rows_before = b.iadd(b.imul(b.and(slice, depth - 1), height), b.and(y, height - 1));
        let corner = [b.imul(b.and(y, !(height - 1)), depth), b.and(slice, !(depth - 1))];
        (corner, b.imul(rows_before, width * format.bytes()))
    }

    /// Whether [`Self::row_below`] can serve in this level. Two rows with the same offsets are quicker to gather.
    pub fn has_one_pitch(&self, level: &Level) -> bool {
        let View { b, class, format, is_scattered, .. } = self.view;
        let is_plain = matches!(self.source, Source::Memory) && !class.is_far() && !is_scattered;
        let is_gathered = self.neighbours == Some(Neighbours::Pairs) && matches!(format.bytes(), 2 | 4);
        is_plain && is_gathered && b.constant(level.number).is_some()
    }

    /// The next row. In an image of one row, that is the same.
    pub fn row_below(&self, level: &Level, row: &Row) -> Row {
        let b = self.view.b;
        Row { base: b.offset(row.base, b.and_not(b.ieq(level.extent[1], 1), level.row_pitch)), ..*row }
    }

    /// Where texel `x` of a row lies.
    pub fn address(&self, row: &Row, x: Value, memory: Memory) -> Address {
        let View { b, class, format, .. } = self.view;
        let along = match class.bricks().map(|bricks| bricks.sides(format.bytes())) {
            Some([width, height, depth]) => b.iadd(b.imul(b.and(x, !(width - 1)), height * depth), b.and(x, width - 1)),
            None => x,
        };
        b.trusted(row.base, b.iadd(row.offset, b.imul(along, format.bytes())), memory)
    }

    /// Starts to fetch what the next row of quads wants, if it reads pixel for pixel. The CPU cannot see that coming, since
    /// a tile's rows are short.
    pub fn look_ahead(&self, level: &Level, row: &Row, x: Value) {
        let View { b, class, is_scattered, .. } = self.view;
        let is_plain = matches!(self.source, Source::Memory) && !class.is_far() && !is_scattered;
        if let Some(ahead) = self.rows_ahead
            && is_plain
            && b.constant(level.number).is_some()
        {
            let offset = self.address(row, x, Memory::Guarded).offset;
            for rows in [ahead, ahead + 1] {
                b.emit(Op::Prefetch, &[b.offset(row.base, b.imul(level.row_pitch, rows)), offset]);
            }
        }
    }

    /// The address that `at` is if neighbours have texels side by side, and the lanes in which it is that.
    fn in_order(&self, at: Address) -> Option<(Address, Value)> {
        self.spaced(at, 1)
    }

    /// The same, for neighbours that are `texels` apart.
    fn spaced(&self, at: Address, texels: u32) -> Option<(Address, Value)> {
        let View { b, class, format, is_scattered, .. } = self.view;
        let run = match self.neighbours? {
            _ if class.is_far() || is_scattered || matches!(self.source, Source::Decoder(_)) => return None,
            Neighbours::Row if format.bytes().is_power_of_two() => crate::ir::LANES as u32,
            Neighbours::Pairs if matches!(format.bytes(), 4 | 8) => 2,
            _ => return None,
        };
        let first = b.permute(at.offset, b.lanes(|lane| lane / run * run));
        let offset = b.iadd(first, b.lanes(|lane| lane % run * texels * format.bytes()));
        Some((Address { offset, ..at }, b.ieq(at.offset, offset)))
    }

    /// The texel that `stored` stands for.
    fn unpack(&self, stored: Words) -> Words {
        match self.source {
            Source::Cache(least) => cache::unpack(&self.view, stored, least),
            _ => stored,
        }
    }

    fn load_at(&self, at: Address) -> Words {
        self.unpack(self.view.b.load(at, self.view.format.bytes()))
    }

    fn load_from(&self, row: &Row, x: Value, memory: Memory) -> Words {
        match self.source {
            Source::Decoder(rows) => cache::ask(&self.view, rows, row.place, x),
            Source::Residency => [self.is_missing(row.place, x)][..].into(),
            _ => self.load_at(self.address(row, x, memory)),
        }
    }

    fn is_missing(&self, [level, y, slice]: [Value; 3], x: Value) -> Value {
        let b = self.view.b;
        let (map, shifts) = self.view.brick_map();
        let bricks = Texels { view: map, source: Source::Memory, neighbours: None, rows_ahead: None };
        let slice = b.iadd(slice, self.view.skipped_slices());
        let row = bricks.row(&map.level(level, false), b.shr(y, shifts[1]), b.shr(slice, shifts[2]));
        b.and(b.ieq(b.and(bricks.load(&row, b.shr(x, shifts[0]))[0], 0xff), 0), 1.0)
    }

    /// Texel `x` of a row, in an image that does not change.
    pub fn load(&self, row: &Row, x: Value) -> Words {
        self.load_from(row, x, Memory::Guarded)
    }

    /// As [`Self::load`], where neighbours often want texels side by side.
    pub fn load_coherent(&self, row: &Row, x: Value) -> Words {
        let b = self.view.b;
        match self.in_order(self.address(row, x, Memory::Guarded)) {
            Some((at, lanes)) => b.branch(b.all(lanes), || self.load_at(at), || self.load(row, x)),
            None => self.load(row, x),
        }
    }

    /// Texel `x` of a row and what follows it, which may lie past the row's end unless the view is cached.
    pub fn load_two(&self, row: &Row, x: Value) -> [Words; 2] {
        let View { b, format, .. } = self.view;
        let bytes = format.bytes();
        if !matches!(bytes, 1..=4 | 8) || matches!(self.source, Source::Decoder(_)) {
            return [x, b.iadd(x, 1)].map(|x| self.load(row, x));
        }
        let at = self.address(row, x, Memory::Guarded);
        let both_at = |at: Address| -> Words {
            let both = b.load(at, 2 * bytes);
            match bytes {
                1 | 2 => [both[0], b.shr(both[0], 8 * bytes)][..].into(),
                3 => [both[0], b.or(b.shr(both[0], 24), b.shl(both[1], 8))][..].into(),
                _ => both,
            }
        };
        let is_in_row = self.neighbours == Some(Neighbours::Row);
        // Each lane of a pass that halves an image has the two texels after those of the last.
        let gathered = || match self.spaced(at, 2).filter(|_| is_in_row && bytes <= 4) {
            Some((halving, lanes)) => b.branch(b.all(lanes), || both_at(halving), || both_at(at)),
            None => both_at(at),
        };
        let stored = match self.in_order(at).filter(|_| is_in_row) {
            Some((at, lanes)) => {
                let next = Address { offset: b.iadd(at.offset, bytes), ..at };
                b.branch(b.all(lanes), || [at, next].into_iter().flat_map(|at| b.load(at, bytes)).collect(), gathered)
            }
            None => gathered(),
        };
        let (first, second) = stored.split_at(format.words());
        [first, second].map(|words| self.unpack(words.into()))
    }

    /// Whether [`Self::blend_four`] can read them.
    pub fn can_blend_four(&self) -> bool {
        let View { class, format, is_scattered, .. } = self.view;
        let is_plain = matches!(self.source, Source::Memory) && !class.is_far() && !is_scattered;
        is_plain && format.vk() == vk::Format::R16G16B16A16_SFLOAT
    }

    /// The blend of texel `x` and the next in two rows, by these shares across and down.
    pub fn blend_four(&self, rows: [&Row; 2], x: Value, shares: [Value; 2]) -> Color {
        self.view.b.bilinear(rows.map(|row| self.address(row, x, Memory::Guarded)), shares)
    }

    /// The row and the `x` of integer coordinates, with those of the first texel in the lanes that are not `inside`.
    pub fn locate(&self, level: &Level, at: [Value; 3], inside: Value) -> (Row, Value) {
        let [x, y, slice] = at.map(|coordinate| self.view.b.and(inside, coordinate));
        (self.row(level, y, slice), x)
    }

    /// The texel at integer coordinates, or zeros in the lanes that are not `inside`.
    pub fn fetch(&self, level: &Level, at: [Value; 3], inside: Value, memory: Memory) -> Words {
        let b = self.view.b;
        self.look_ahead(level, &self.row(level, at[1], at[2]), at[0]);
        let masked = || {
            let (row, x) = self.locate(level, at, inside);
            self.load_from(&row, x, memory).into_iter().map(|word| b.and(inside, word)).collect()
        };
        match self.in_order(self.address(&self.row(level, at[1], at[2]), at[0], memory)) {
            Some((at, lanes)) => b.branch(b.all(b.and(inside, lanes)), || self.load_at(at), masked),
            None => masked(),
        }
    }

    /// Stores a texel at integer coordinates in the lanes of `mask`, in which they are inside.
    pub fn store(&self, level: &Level, at: [Value; 3], mask: Value, words: &[Value]) {
        let View { b, class, format, .. } = self.view;
        let address = self.address(&self.row(level, at[1], at[2]), at[0], Memory::Shared);
        let store = |address: Address, mask: Value| -> [Value; 0] {
            b.store(address, format.bytes(), mask, words);
            []
        };
        match self.in_order(address) {
            Some((in_order, lanes)) => {
                b.branch(b.all(b.and(mask, lanes)), || store(in_order, b.word(TRUE)), || store(address, mask))
            }
            None => store(address, mask),
        };
        if class.writes_blocks() {
            self.mark_page(level, at, mask);
        }
    }

    /// Tells the `BlockWriter` which page a block lies in.
    fn mark_page(&self, level: &Level, [x, y, slice]: [Value; 3], mask: Value) {
        let b = self.view.b;
        let page = |block: Value| b.shr(block, PAGE_BLOCKS.ilog2());
        let [across, down] = [0, 1].map(|axis| page(b.iadd(level.extent[axis], PAGE_BLOCKS - 1)));
        let index = b.iadd(b.imul(b.iadd(b.imul(slice, down), page(y)), across), page(x));
        for word in [b.iadd(index, 1), b.word(0)] {
            let mark = b.trusted(self.view.pointer(Texture::MARKS_OFFSET), b.imul(word, 4), Memory::Shared);
            b.store(mark, 4, mask, &[b.word(1)]);
        }
    }
}
