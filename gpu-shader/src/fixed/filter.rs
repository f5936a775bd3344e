//! Finds the texels around a point of one mip level, and blends them.
//!
//! Weights have 8 bits. Formats of 8-bit channels are blended two channels to a word, at 15 bits each. The two texels
//! of a row come from one load, unless some lane wraps around between them.

use super::texel::{self, Color, Words};
use super::view::{Level, View};
use super::{compare, cube};
use crate::ir::{Builder, Value};
use gpu_core::descriptor::SamplerClass;
use gpu_core::format::Numeric;
use gpu_core::vk::{SamplerAddressMode as Mode, SamplerReductionMode as Reduction};
use smallvec::{SmallVec, smallvec};
use std::array::from_fn;

const WEIGHT_BITS: u32 = 8;
/// The fixed-point value of one texel, and of a weight of 1.
pub const ONE: f32 = (1 << WEIGHT_BITS) as f32;
/// Coordinates past this many texels are clamped, so that they stay exact as floats and fit a word in fixed point.
const FARTHEST: f32 = 4_194_304.0;
/// Where the even bytes of a texel lie while they are blended.
const PACKED_CHANNELS: u32 = 0x7f80_7f80;

/// A texel ready to be blended: floats, or the packed even and odd bytes.
pub type Blendable = SmallVec<[Value; 4]>;

/// The point to sample.
#[derive(Clone, Copy)]
pub struct Point {
    /// How many of the coordinates count.
    pub axes: usize,
    /// From 0 to 1 across the image, unless the sampler is unnormalized.
    pub coordinates: [Value; 3],
    /// Whole texels added to them.
    pub offset: [Value; 3],
    /// A layer of the view; for a cube, its first face.
    pub layer: Value,
    /// The face of a cube.
    pub face: Option<Value>,
}

/// The two texels along one axis.
#[derive(Clone, Copy)]
struct Axis {
    texels: [Value; 2],
    /// Whether each is in the border, where the mode has one.
    outside: Option<[Value; 2]>,
    /// The share of the second, out of [`ONE`].
    weight: Value,
    /// Whether the second is the next in memory whenever its weight is not zero.
    adjacent: bool,
}

/// Filters one view with one sampler.
pub struct Filter<'a> {
    /// The view.
    pub view: View<'a>,
    /// The sampler.
    pub sampler: SamplerClass,
    /// The colour outside the image.
    pub border: Color,
    /// The depth that texels are compared with.
    pub reference: Option<Value>,
    /// Whether the texels are wanted themselves, rather than their blend.
    pub gathers: bool,
}

fn modulo(b: &Builder, x: Value, period: Value) -> Value {
    let periods = b.floor(b.fdiv(b.fadd(b.int_to_float(x), 0.5), b.int_to_float(period)));
    b.isub(x, b.imul(b.trunc_to_int(periods), period))
}

/// The texel that the integer coordinate `x` stands for. It is in range whatever `x` is.
fn wrap(b: &Builder, mode: Mode, x: Value, size: Value) -> Value {
    let last = b.isub(size, 1);
    let mirror = |x| b.xor(x, b.sar(x, 31));
    let wrapped = match mode {
        Mode::REPEAT => modulo(b, x, size),
        Mode::MIRRORED_REPEAT => b.isub(last, mirror(b.isub(modulo(b, x, b.imul(size, 2)), size))),
        Mode::MIRROR_CLAMP_TO_EDGE => mirror(x),
        _ => b.smax(x, 0),
    };
    b.umin(wrapped, last)
}

impl Filter<'_> {
    fn has_border(&self) -> bool {
        (0..3).any(|axis| self.sampler.address(axis) == Mode::CLAMP_TO_BORDER)
    }

    fn is_packed(&self) -> bool {
        let format = self.view.format;
        let bytes_only = format.channels().into_iter().flatten().all(|channel| channel.bits == 8);
        let filters = self.sampler.linear_min() || self.sampler.linear_mag();
        bytes_only
            && format.numeric() == Numeric::Unorm
            && filters
            && self.sampler.reduction() == Reduction::WEIGHTED_AVERAGE
            && !self.gathers
            && !self.has_border()
            && self.reference.is_none()
    }

    fn texels_across(&self, size: Value) -> Value {
        if self.sampler.is_unnormalized() { self.view.b.float(1.0) } else { self.view.b.int_to_float(size) }
    }

    fn nearest_axis(&self, point: &Point, axis: usize, size: Value) -> Axis {
        let b = self.view.b;
        let mode = if point.face.is_some() { Mode::CLAMP_TO_EDGE } else { self.sampler.address(axis) };
        let s = point.coordinates[axis];
        let across = self.texels_across(size);
        let (x, texel) = if mode == Mode::REPEAT && b.constant(point.offset[axis]) == Some(0) {
            let x = b.trunc_to_int(b.fmul(b.fsub(s, b.floor(s)), across));
            (x, b.umin(x, b.isub(size, 1)))
        } else {
            let x = b.trunc_to_int(b.floor(b.fclamp(b.fmul(s, across), -FARTHEST, FARTHEST)));
            let x = b.iadd(x, point.offset[axis]);
            (x, wrap(b, mode, x, size))
        };
        let outside = (mode == Mode::CLAMP_TO_BORDER).then(|| [b.not(b.ult(x, size)); 2]);
        Axis { texels: [texel; 2], outside, weight: b.word(0), adjacent: false }
    }

    /// Lanes where `nearest` holds get all their weight from the nearest texel.
    fn linear_axis(&self, point: &Point, axis: usize, size: Value, nearest: Value) -> Axis {
        let b = self.view.b;
        let mode = self.sampler.address(axis);
        let last = self.view.b.isub(size, 1);
        let scaled = |s| {
            let across = self.texels_across(size);
            b.select(nearest, b.fmul(b.floor(b.fmul(s, across)), ONE), b.mul_add(s, b.fmul(across, ONE), -ONE / 2.0))
        };
        let split = |fixed| (b.sar(fixed, WEIGHT_BITS), b.and(fixed, (1u32 << WEIGHT_BITS) - 1));
        let s = point.coordinates[axis];
        let is_plain = b.constant(point.offset[axis]) == Some(0) && point.face.is_none();
        match mode {
            Mode::REPEAT if is_plain => {
                let (x, weight) = split(b.round_to_int(scaled(b.fsub(s, b.floor(s)))));
                let first = b.umin(x, last);
                let texels = [first, b.and_not(b.ieq(first, last), b.iadd(first, 1))];
                Axis { texels, outside: None, weight, adjacent: false }
            }
            Mode::CLAMP_TO_EDGE if is_plain && !self.gathers => {
                let (x, weight) = split(b.round_to_int(b.fclamp(scaled(s), 0.0, b.fmul(b.int_to_float(last), ONE))));
                // What follows the last texel of a row could be a NaN, which no weight removes.
                let adjacent = self.view.format.numeric() != Numeric::Float || self.reference.is_some();
                let first = b.umin(x, last);
                Axis { texels: [first, b.umin(b.iadd(first, 1), last)], outside: None, weight, adjacent }
            }
            _ => {
                let (x, weight) = split(b.round_to_int(b.fclamp(scaled(s), -FARTHEST * ONE, FARTHEST * ONE)));
                let raw = [0, 1].map(|step| b.iadd(b.iadd(x, point.offset[axis]), step));
                if point.face.is_some() {
                    return Axis { texels: raw.map(|x| b.sclamp(x, -1, size)), outside: None, weight, adjacent: false };
                }
                let outside = (mode == Mode::CLAMP_TO_BORDER).then(|| raw.map(|x| b.not(b.ult(x, size))));
                Axis { texels: raw.map(|x| wrap(b, mode, x, size)), outside, weight, adjacent: false }
            }
        }
    }

    fn slice(&self, point: &Point, z: Value, face: Option<Value>) -> Value {
        let b = self.view.b;
        match face {
            Some(face) => b.umin(b.iadd(point.layer, face), b.isub(self.view.layers(), 1)),
            None if point.axes == 3 => z,
            None => point.layer,
        }
    }

    /// The words of the texels at `x` in each row, first and second in turn.
    fn load_rows(&self, rows: &[Value], x: &Axis) -> Vec<Words> {
        let b = self.view.b;
        let view = &self.view;
        let bytes = self.view.format.bytes();
        let words = view.format.words();
        let load_seconds =
            || rows.iter().flat_map(|&row| view.load(view.texel_offset(row, x.texels[1]))).collect::<Vec<_>>();
        let first_at = |row| view.address(view.texel_offset(row, x.texels[0]), crate::ir::Memory::Guarded);
        let pairs: Vec<Words> = rows.iter().map(|&row| b.load(first_at(row), (2 * bytes).min(16))).collect();
        let next_in_memory = || match bytes {
            1 | 2 => pairs.iter().map(|pair| b.shr(pair[0], 8 * bytes)).collect::<Vec<_>>(),
            _ => pairs.iter().flat_map(|pair| pair[words..].to_vec()).collect(),
        };
        let seconds = match (bytes, x.adjacent) {
            (3 | 6 | 12 | 16, _) => load_seconds(),
            (_, true) => next_in_memory(),
            _ => b.branch(b.all(b.ieq(b.iadd(x.texels[0], 1), x.texels[1])), next_in_memory, load_seconds),
        };
        pairs
            .iter()
            .zip(seconds.chunks(words))
            .flat_map(|(pair, second)| [pair[..words].into(), second.into()])
            .collect()
    }

    fn cube_footprint(&self, level: &Level, point: &Point, face: Value, axes: &[Axis]) -> Vec<Blendable> {
        let b = self.view.b;
        let view = &self.view;
        let x = &axes[0];
        let y = &axes[1];
        let corners = || (0..4).map(|i| [x.texels[i & 1], y.texels[i >> 1], face]);
        let edges = [x.texels, y.texels].into_iter().flatten().map(|c| b.ult(c, level.extent[0]));
        let inside = b.all(edges.reduce(|all, one| b.and(all, one)).expect("there are four edges"));
        let wrapped = || corners().flat_map(|corner| cube::wrap(b, corner, level.extent[0])).collect::<Vec<_>>();
        let corners = b.branch(inside, || corners().flatten().collect(), wrapped);
        let load = |corner: &[Value]| {
            // Only a view that is no cube at all can be less high than wide.
            let y = b.umin(corner[1], b.isub(level.extent[1], 1));
            view.load(view.texel_offset(view.row_offset(level, y, self.slice(point, y, Some(corner[2]))), corner[0]))
        };
        let texels: Vec<_> = corners.chunks(3).map(|corner| self.prepare(&load(corner), axes, 0)).collect();
        if view.format.is_integer() {
            return texels;
        }
        // Only three texels meet at a corner of the cube, and their mean stands in for the fourth.
        let mended = || {
            let is_past = |i: usize| {
                b.not(b.or(b.ult(x.texels[i & 1], level.extent[0]), b.ult(y.texels[i >> 1], level.extent[0])))
            };
            let other = |flip: usize| -> Blendable {
                let pick =
                    |word| (1..4).fold(texels[flip][word], |t, i| b.select(is_past(i), texels[i ^ flip][word], t));
                (0..texels[0].len()).map(pick).collect()
            };
            let mean = self.blend(&self.blend(&other(1), &other(2), b.word(128)), &other(3), b.word(85));
            let mend = |i: usize| -> Vec<_> {
                texels[i].iter().zip(&mean).map(|(&own, &mean)| b.select(is_past(i), mean, own)).collect()
            };
            (0..4).flat_map(mend).collect()
        };
        b.branch(inside, || texels.concat(), mended).chunks(texels[0].len()).map(Into::into).collect()
    }

    /// Texel `corner` of a footprint, whose bit `i` says which of the two texels of axis `i` it has.
    fn prepare(&self, words: &[Value], axes: &[Axis], corner: usize) -> Blendable {
        let b = self.view.b;
        let format = self.view.format;
        if self.is_packed() {
            return smallvec![b.and(b.shl(words[0], 7), PACKED_CHANNELS), b.and(b.shr(words[0], 1), PACKED_CHANNELS)];
        }
        let borders = axes.iter().enumerate().filter_map(|(i, axis)| Some(axis.outside?[corner >> i & 1]));
        let outside = borders.fold(b.word(0), |any, one| b.or(any, one));
        let inside = texel::decode(b, format, words);
        let color: Color = from_fn(|i| match format.channels()[i] {
            Some(_) => b.select(outside, self.border[i], inside[i]),
            None => inside[i],
        });
        let Some(reference) = self.reference else { return color.into() };
        let reference = if format.numeric() == Numeric::Unorm { b.fclamp(reference, 0.0, 1.0) } else { reference };
        smallvec![
            b.and(compare(b, self.sampler.compare(), reference, color[0], true), 1.0),
            color[1],
            color[2],
            color[3]
        ]
    }

    /// The texels that a linear filter reads, x first, and the weight along each axis.
    pub fn footprint(&self, level: &Level, point: &Point, nearest: Value) -> (Vec<Blendable>, Vec<Value>) {
        let zero = self.view.b.word(0);
        let axes: Vec<Axis> = (0..point.axes).map(|i| self.linear_axis(point, i, level.extent[i], nearest)).collect();
        let texels = match point.face {
            Some(face) => self.cube_footprint(level, point, face, &axes),
            None => {
                let along = |axis: usize, row: usize| axes.get(axis).map_or(zero, |a| a.texels[row >> (axis - 1) & 1]);
                let row = |row| self.view.row_offset(level, along(1, row), self.slice(point, along(2, row), None));
                let words = self.load_rows(&(0..1 << (point.axes - 1)).map(row).collect::<Vec<_>>(), &axes[0]);
                words.iter().enumerate().map(|(corner, words)| self.prepare(words, &axes, corner)).collect()
            }
        };
        (texels, axes.iter().map(|axis| axis.weight).collect())
    }

    /// The filtered texel of one level: nearest in the lanes where `nearest` holds, and linear elsewhere.
    pub fn level(&self, level: &Level, point: &Point, nearest: Value) -> Blendable {
        let b = self.view.b;
        let view = &self.view;
        if b.constant(nearest).is_some_and(|always| always != 0) {
            let axes: Vec<Axis> = (0..point.axes).map(|i| self.nearest_axis(point, i, level.extent[i])).collect();
            let along = |axis: usize| axes.get(axis).map_or(b.word(0), |axis| axis.texels[0]);
            let row = view.row_offset(level, along(1), self.slice(point, along(2), point.face));
            return self.prepare(&view.load(view.texel_offset(row, along(0))), &axes, 0);
        }
        let (mut texels, weights) = self.footprint(level, point, nearest);
        for weight in weights {
            texels = texels.chunks(2).map(|pair| self.blend(&pair[0], &pair[1], weight)).collect();
        }
        texels.swap_remove(0)
    }

    /// `from`, moved toward `to` by `weight` out of [`ONE`], which is below [`ONE`].
    pub fn blend(&self, from: &Blendable, to: &Blendable, weight: Value) -> Blendable {
        let b = self.view.b;
        let mix = |(&from, &to): (&Value, &Value)| match self.sampler.reduction() {
            _ if from == to => from,
            Reduction::MIN => b.select(b.ieq(weight, 0), from, b.fmin(from, to)),
            Reduction::MAX => b.select(b.ieq(weight, 0), from, b.fmax(from, to)),
            _ if self.is_packed() => {
                b.add16(from, b.mul_fraction16(b.sub16(to, from), b.shl(b.pick_bytes(weight, 0x8000_8000u32), 7)))
            }
            _ => b.lerp(from, to, b.fmul(b.int_to_float(weight), 1.0 / ONE)),
        };
        from.iter().zip(to).map(mix).collect()
    }

    /// The components of a blend.
    pub fn finish(&self, blend: &Blendable) -> Color {
        let b = self.view.b;
        let format = self.view.format;
        from_fn(|i| match format.channels()[i] {
            _ if !self.is_packed() => blend[i],
            None => texel::missing(b, format, i),
            Some(channel) => {
                let byte = channel.offset / 8;
                let pair = blend[channel.offset as usize / 8 % 2];
                texel::normalize(b, if byte < 2 { b.and(pair, 0xffff) } else { b.shr(pair, 16) }, 255 << 7)
            }
        })
    }
}
