//! Filters one mip level at one point.
//!
//! The texels that a linear filter reads are its *footprint*. Away from the edges of the image, that needs no wrapping,
//! and the two texels of a row come from one load.

use super::axis::{Axis, Coordinate, Wrapped};
use super::mixer::{Blendable, Mixer};
use super::texel::{self, Color, Words};
use super::texels::{Neighbours, Row, Texels};
use super::view::Level;
use super::{compare, cube};
use crate::ir::{Builder, Odds, TRUE, Value};
use gpu_core::descriptor::SamplerClass;
use gpu_core::format::Numeric;
use gpu_core::vk::{self, CompareOp, SamplerAddressMode as Mode, SamplerReductionMode as Reduction};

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

/// Filters one view with one sampler.
pub struct Filter<'a> {
    pub texels: Texels<'a>,
    pub mixer: Mixer<'a>,
    pub sampler: SamplerClass,
    /// The colour outside the image.
    pub border: Color,
    /// The depth that texels are compared with.
    pub reference: Option<Value>,
    /// Whether the texels are wanted themselves, rather than their blend.
    pub gathers: bool,
    /// Whether points often lie on the centres of texels, as those of a pass over the whole screen do.
    pub expects_centres: bool,
}

/// The words of a texel, and whether a custom border stands in its place.
struct Loaded {
    words: Words,
    is_border: Value,
}

impl Loaded {
    /// All its values, so that a branch can give them.
    fn flatten(self) -> impl Iterator<Item = Value> {
        self.words.into_iter().chain([self.is_border])
    }
}

impl<'a> Filter<'a> {
    fn b(&self) -> &'a Builder {
        self.mixer.b
    }

    /// The side of a cube's faces. Of a view that is no cube at all, every path reads the same square.
    fn side(&self, level: &Level) -> Value {
        self.b().umin(level.extent[0], level.extent[1])
    }

    fn coordinate(&self, level: &Level, point: &Point, axis: usize) -> Coordinate<'a> {
        let b = self.b();
        let size = if point.face.is_some() { self.side(level) } else { level.extent[axis] };
        let scale = if self.sampler.is_unnormalized() { b.float(1.0) } else { b.int_to_float(size) };
        let mode = if point.face.is_some() { Mode::CLAMP_TO_EDGE } else { self.sampler.address(axis) };
        let has_chosen_level = b.constant(level.number).is_none();
        Coordinate {
            b,
            value: point.coordinates[axis],
            offset: point.offset[axis],
            size,
            scale,
            mode,
            has_chosen_level,
        }
    }

    fn axes(&self, level: &Level, point: &Point, nearest: Value) -> Vec<Axis<'a>> {
        let wants_both = self.gathers || point.face.is_some();
        (0..point.axes).map(|axis| self.coordinate(level, point, axis).linear(nearest, wants_both)).collect()
    }

    /// The row at `outer`, which has the `y` and the `z` as far as the point has those.
    fn row(&self, level: &Level, point: &Point, outer: &[Value]) -> Row {
        let b = self.b();
        let slice = match point.face {
            Some(face) => b.umin(b.iadd(point.layer, face), b.isub(self.texels.view.layers(), 1)),
            None => outer.get(1).copied().unwrap_or(point.layer),
        };
        self.texels.row(level, outer.first().copied().unwrap_or(b.word(0)), slice)
    }

    /// The texel at wrapped coordinates.
    fn load_one(&self, level: &Level, point: &Point, at: &[Wrapped], is_coherent: bool) -> Loaded {
        let b = self.b();
        let row = self.row(level, point, &at[1..].iter().map(|axis| axis.texel).collect::<Words>());
        let x = at[0].texel;
        self.texels.look_ahead(level, &row, x);
        let words = if is_coherent { self.texels.load_coherent(&row, x) } else { self.texels.load(&row, x) };
        self.or_border(words, at.iter().fold(b.word(0), |any, axis| b.or(any, axis.is_border)))
    }

    /// A fixed border colour is exact in every format, and so is a texel like any other.
    fn or_border(&self, words: Words, is_border: Value) -> Loaded {
        let b = self.b();
        if self.sampler.border().is_none() || b.constant(is_border) == Some(0) {
            return Loaded { words, is_border };
        }
        let border = texel::encode(b, self.mixer.format, self.border, false);
        let words = words.into_iter().zip(border).map(|(word, border)| b.select(is_border, border, word)).collect();
        Loaded { words, is_border: b.word(0) }
    }

    fn prepare(&self, words: &[Value], is_border: Value) -> Blendable {
        let b = self.b();
        let format = self.mixer.format;
        let mut color = self.mixer.prepare(words);
        if self.mixer.is_packed {
            return color;
        }
        for channel in (0..4).filter(|&channel| format.channels()[channel].is_some()) {
            color[channel] = b.select(is_border, self.border[channel], color[channel]);
        }
        if let Some(reference) = self.reference {
            let reference = if format.numeric() == Numeric::Unorm { b.fclamp(reference, 0.0, 1.0) } else { reference };
            let compares_codes = format.vk() == vk::Format::D16_UNORM && b.constant(is_border) == Some(0);
            let passes = match compares_codes && self.texels.neighbours.is_some() {
                true => self.compare_code(reference, b.and(words[0], 0xffff)),
                false => compare(b, self.sampler.compare(), reference, color[0], true),
            };
            color[0] = b.and(passes, 1.0);
        }
        color
    }

    /// Compares a depth from 0 to 1 with one of 16 bits, without decoding that. All taps share the rest of the work.
    fn compare_code(&self, reference: Value, code: Value) -> Value {
        let b = self.b();
        let nearest = b.round_to_int(b.fmul(reference, f32::from(u16::MAX)));
        let decoded = texel::normalize(b, nearest, u16::MAX.into());
        // The code at or above the reference, and that at or below it. A mask is -1 where it holds.
        let above = b.isub(nearest, b.flt(decoded, reference));
        let below = b.iadd(nearest, b.flt(reference, decoded));
        let is_less = b.slt(below, code);
        let is_greater = b.slt(code, above);
        match self.sampler.compare() {
            CompareOp::LESS => is_less,
            CompareOp::GREATER => is_greater,
            CompareOp::LESS_OR_EQUAL => b.slt(b.isub(above, 1), code),
            CompareOp::GREATER_OR_EQUAL => b.slt(code, b.iadd(below, 1)),
            CompareOp::NOT_EQUAL => b.or(is_less, is_greater),
            CompareOp::EQUAL => b.not(b.or(is_less, is_greater)),
            other => compare(b, other, code, code, false),
        }
    }

    fn one_texel(&self, level: &Level, point: &Point, at: &[Wrapped], is_coherent: bool) -> Blendable {
        let Loaded { words, is_border } = self.load_one(level, point, at, is_coherent);
        self.prepare(&words, is_border)
    }

    /// The lanes that need more than [`Self::load_inner`] does.
    fn lanes_at_edge(&self, level: &Level, axes: &[Axis]) -> Value {
        let b = self.b();
        let view = &self.texels.view;
        // What follows the last texel of a row may be a NaN, which no weight removes, or look like a missing texel.
        let may_overread =
            !view.class.is_cached() && (view.format.numeric() != Numeric::Float || self.reference.is_some());
        let across = Some(&axes[0]).filter(|x| !(x.is_clamped() && may_overread));
        let others = axes[1..].iter().filter(|axis| !axis.wraps_cheaply());
        let down = axes.get(1).filter(|y| y.wraps_cheaply() && self.texels.has_one_pitch(level));
        let lacks_row_below = down.map_or(b.word(0), Axis::is_last_of_several);
        across.into_iter().chain(others).fold(lacks_row_below, |any, axis| b.or(any, axis.is_at_edge()))
    }

    /// Whether no lane needs a texel, as where a scene reaches past its shadow map.
    fn has_only_border(&self, axes: &[Axis]) -> Value {
        let b = self.b();
        let lanes = axes.iter().fold(b.word(0), |any, axis| b.or(any, axis.is_in_border()));
        if self.texels.neighbours.is_some() { b.all(lanes) } else { b.word(0) }
    }

    /// The rows of a footprint in which no lane is at an edge. They are found ahead of the test for that, so that taps
    /// can share them.
    fn inner_rows(&self, level: &Level, point: &Point, axes: &[Axis]) -> Vec<Row> {
        let b = self.b();
        let along = |axis: &Axis, step: usize| match axis.wraps_cheaply() {
            true => axis.wrapped()[step].texel,
            false => b.iadd(axis.first(), step as u32),
        };
        let row = |row: usize| {
            let outer: Words = axes[1..].iter().enumerate().map(|(bit, axis)| along(axis, row >> bit & 1)).collect();
            self.row(level, point, &outer)
        };
        let row = |index: usize| match index % 2 == 1 && self.texels.has_one_pitch(level) {
            true => self.texels.row_below(level, &row(index - 1)),
            false => row(index),
        };
        (0..1 << (axes.len() - 1)).map(row).collect()
    }

    /// The texels in those rows. Bit `i` of a texel's position says which of axis `i` it has.
    fn load_inner(&self, rows: &[Row], x: Value) -> Vec<Loaded> {
        let texels = rows.iter().flat_map(|row| self.texels.load_two(row, x));
        texels.map(|words| Loaded { words, is_border: self.b().word(0) }).collect()
    }

    /// Any footprint, in the same order.
    fn load_wrapped(&self, level: &Level, point: &Point, axes: &[Axis]) -> Vec<Loaded> {
        let load = |corner: usize| {
            let at: Vec<Wrapped> =
                axes.iter().enumerate().map(|(bit, axis)| axis.wrapped()[corner >> bit & 1]).collect();
            Filter { texels: Texels { rows_ahead: None, ..self.texels }, ..*self }.load_one(level, point, &at, false)
        };
        (0..1 << axes.len()).map(load).collect()
    }

    /// A footprint that may cross to other faces of a cube.
    fn across_faces(&self, level: &Level, point: &Point, face: Value, axes: &[Axis]) -> Vec<Blendable> {
        let b = self.b();
        let size = self.side(level);
        let corner = |i: u32| [b.iadd(axes[0].start, i & 1), b.iadd(axes[1].start, i >> 1)];
        let load = |i: u32| {
            let [x, y, face] = cube::wrap(b, corner(i), face, size);
            self.prepare(&self.texels.load(&self.row(level, &Point { face: Some(face), ..*point }, &[y]), x), b.word(0))
        };
        let texels: Vec<Blendable> = (0..4).map(load).collect();
        if self.mixer.format.is_integer() {
            return texels;
        }
        // Only three texels meet at a corner of the cube, and their mean stands in for the fourth.
        let is_past = [0, 1, 2, 3].map(|i| b.not(b.or(b.ult(corner(i)[0], size), b.ult(corner(i)[1], size))));
        let mended = || {
            let other = |flip: usize| -> Blendable {
                let pick =
                    |word| (1..4).fold(texels[flip][word], |t, i| b.select(is_past[i], texels[i ^ flip][word], t));
                (0..texels[0].len()).map(pick).collect()
            };
            let mean = self.mixer.blend(&self.mixer.blend(&other(1), &other(2), b.word(128)), &other(3), b.word(85));
            let mend = |i: usize| {
                texels[i].iter().zip(&mean).map(|(&own, &mean)| b.select(is_past[i], mean, own)).collect::<Words>()
            };
            (0..4).flat_map(mend).collect()
        };
        let is_at_corner = b.any(is_past.into_iter().fold(b.word(0), |any, one| b.or(any, one)));
        b.branch_with(Odds::Unlikely, is_at_corner, mended, || texels.concat())
            .chunks(texels[0].len())
            .map(Into::into)
            .collect()
    }

    /// What `combine` makes of the footprint.
    fn with_footprint(
        &self,
        (level, point): (&Level, &Point),
        axes: &[Axis],
        combine: impl Fn(Vec<Blendable>) -> Blendable,
    ) -> Blendable {
        let b = self.b();
        let is_inner =
            if self.texels.neighbours.is_some() { b.none(self.lanes_at_edge(level, axes)) } else { b.word(0) };
        let rows = self.inner_rows(level, point, axes);
        let inner = || self.load_inner(&rows, axes[0].first());
        if let Some(face) = point.face {
            let on_face = || inner().iter().map(|texel| self.prepare(&texel.words, texel.is_border)).collect();
            return b.branch(is_inner, || combine(on_face()), || combine(self.across_faces(level, point, face, axes)));
        }
        let flatten = |texels: Vec<Loaded>| texels.into_iter().flat_map(Loaded::flatten).collect::<Vec<_>>();
        let words = self.mixer.format.words();
        let border = || (0..1 << axes.len()).map(|_| self.or_border(vec![b.word(0); words].into(), b.word(TRUE)));
        let wrapped = || flatten(self.load_wrapped(level, point, axes));
        let outer = || b.branch(self.has_only_border(axes), || flatten(border().collect()), wrapped);
        let values = b.branch_with(Odds::Likely, is_inner, || flatten(inner()), outer);
        let is_border = |texel: &[Value]| if self.sampler.border().is_none() { texel[words] } else { b.word(0) };
        combine(values.chunks(words + 1).map(|texel| self.prepare(&texel[..words], is_border(texel))).collect())
    }

    fn blends_in_place(&self, point: &Point) -> bool {
        let averages = self.mixer.reduction == Reduction::WEIGHTED_AVERAGE && self.reference.is_none();
        self.texels.neighbours.is_some() && self.texels.can_blend_four() && averages && point.axes > 1
    }

    /// What `blend` makes of the footprint, without loading its texels one by one where that can be helped.
    fn blend_in_place(
        &self,
        (level, point): (&Level, &Point),
        axes: &[Axis],
        is_centre: Value,
        blend: impl Fn(Vec<Blendable>) -> Blendable,
    ) -> Blendable {
        let b = self.b();
        let rows = self.inner_rows(level, point, axes);
        let shares = [0, 1].map(|axis| self.mixer.share(axes[axis].weight));
        let in_place = || {
            let slice = |rows: &[Row]| self.texels.blend_four([&rows[0], &rows[1]], axes[0].first(), shares).into();
            let slices: Vec<Blendable> = rows.chunks(2).map(slice).collect();
            self.mixer.blend_footprint(&slices, &axes[2..].iter().map(|axis| axis.weight).collect::<Words>())
        };
        let plain = Filter { texels: Texels { neighbours: None, ..self.texels }, ..*self };
        let odds = if point.face.is_some() { Odds::Even } else { Odds::Likely };
        let is_inner = b.none(b.or(self.lanes_at_edge(level, axes), is_centre));
        b.branch_with(odds, is_inner, in_place, || plain.with_footprint((level, point), axes, blend))
    }

    /// What `pick` takes from each texel of the footprint, counter-clockwise from the lower left.
    pub fn gather(&self, level: &Level, point: &Point, pick: impl Fn(Color) -> Value) -> Color {
        let axes = self.axes(level, point, self.b().word(0));
        let each = |texels: Vec<Blendable>| {
            [2, 3, 1, 0].map(|corner| pick(self.mixer.finish(&texels[corner % texels.len()]))).into()
        };
        let picked = self.with_footprint((level, point), &axes, each);
        std::array::from_fn(|corner| picked[corner])
    }

    /// The filtered texel of one level: nearest in the lanes where `nearest` holds, and linear elsewhere.
    pub fn level(&self, level: &Level, point: &Point, nearest: Value) -> Blendable {
        let b = self.b();
        if b.constant(nearest).is_some_and(|always| always != 0) {
            let at: Vec<Wrapped> = (0..point.axes).map(|axis| self.coordinate(level, point, axis).nearest()).collect();
            return self.one_texel(level, point, &at, self.texels.neighbours == Some(Neighbours::Row));
        }
        let axes = self.axes(level, point, nearest);
        let is_centre = match self.expects_centres {
            true => b.ieq(axes.iter().fold(b.word(0), |any, axis| b.or(any, axis.weight)), 0),
            false => b.word(0),
        };
        let weights: Vec<Value> = axes.iter().map(|axis| axis.weight).collect();
        let blend = |texels: Vec<Blendable>| {
            self.mixer.unless_alone(is_centre, &texels[0], self.mixer.blend_footprint(&texels, &weights))
        };
        let linear = || match self.blends_in_place(point) {
            true => self.blend_in_place((level, point), &axes, is_centre, blend),
            false => self.with_footprint((level, point), &axes, blend),
        };
        let centre =
            || self.one_texel(level, point, &axes.iter().map(|axis| axis.wrapped()[0]).collect::<Vec<_>>(), true);
        let has_only_centres = if self.texels.neighbours.is_some() { b.all(is_centre) } else { b.word(0) };
        b.branch(has_only_centres, centre, linear)
    }
}
