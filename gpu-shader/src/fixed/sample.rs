//! Sampling: chooses the level of detail and the levels, after "Image Sample Operations" in the Vulkan specification.

use super::axis::{ONE, WEIGHT_BITS};
use super::cube::Face;
use super::filter::{Filter, Point};
use super::mixer::Mixer;
use super::texel::{self, Color};
use super::texels::Texels;
use super::view::View;
use crate::ir::{Address, Builder, Dim, ImageArgs, ImageKind, ImageOp, Lod, Op, QUAD_LANES, TRUE, Value};
use gpu_core::descriptor::{Sampler, SamplerClass};
use gpu_core::format::Numeric;
use gpu_core::limits::MAX_LOD_BIAS;
use gpu_core::vk::{BorderColor, SamplerReductionMode};
use std::array::from_fn;
use std::mem::offset_of;

/// `log2(1 + x) / x` on 0..1: the logarithm is within 0.0011, and exact at both ends.
const LOG2: [f32; 3] = [1.420_864_5, -0.577_250_65, 0.156_386_1];

/// A footprint may be this much longer than its probes cover, which leaves a nearly round one with a single probe.
const PROBE_SLACK: f32 = 0.25;

/// The squares of steps, in texels, up to which the second level has no weight, and up to which the first is the nearest.
const UNBLENDED_STEP: f32 = 1.001;
const NEAREST_STEP: f32 = 1.9;

/// Points in a line along the longer side of a footprint, after "Texel Anisotropic Filtering".
struct Probes {
    /// How many, as a float.
    count: Value,
    /// The change in the coordinates along that side.
    side: [Value; 3],
}

/// A level of detail.
#[derive(Clone, Copy)]
struct Detail {
    biased: Value,
    /// The least and the greatest that the sampler and the instruction allow.
    bounds: [Value; 2],
}

impl Detail {
    fn clamped(self, b: &Builder) -> Value {
        b.fclamp(self.biased, self.bounds[0], self.bounds[1])
    }
}

/// One image instruction, with its view and its sampler.
#[derive(Clone, Copy)]
pub struct Sampling<'a> {
    /// The texels of the view.
    pub texels: Texels<'a>,
    /// The class of the sampler.
    pub class: SamplerClass,
    /// Where each lane's `Sampler` lies.
    pub sampler: Address,
    /// The instruction.
    pub op: ImageOp,
    /// Its arguments.
    pub args: &'a ImageArgs,
    /// Whether it runs so often that a second copy of the filter pays. Results do not depend on it.
    pub is_hot: bool,
}

/// How many coordinates an image of this shape is sampled with, without the layer.
pub fn coordinate_count(dim: Dim) -> usize {
    match dim {
        Dim::D1 => 1,
        Dim::D2 => 2,
        Dim::D3 | Dim::Cube => 3,
    }
}

fn log2(b: &Builder, x: Value) -> Value {
    let fraction = b.fsub(b.or(b.and(x, 0x007f_ffff), 1.0), 1.0);
    b.mul_add(b.polynomial(fraction, &LOG2), fraction, b.int_to_float(b.isub(b.shr(x, 23), 127)))
}

impl Sampling<'_> {
    fn direction(&self) -> [Value; 3] {
        from_fn(|i| self.args.coordinates[i])
    }

    fn point(&self, coordinates: [Value; 3]) -> Point {
        let b = self.texels.view.b;
        let count = coordinate_count(self.op.dim);
        let mut point = Point { axes: count, coordinates, offset: self.args.offset, layer: b.word(0), face: None };
        if self.op.arrayed && self.op.dim != Dim::D3 {
            let layer = b.round_to_int(b.fclamp(self.args.coordinates[count], 0.0, 65536.0));
            let layers = self.texels.view.layers();
            let faces = if self.op.dim == Dim::Cube { 6 } else { 1 };
            point.layer = b.umin(b.imul(layer, faces), b.smax(b.isub(layers, faces), 0));
        }
        if self.op.dim == Dim::Cube {
            let face = Face::of(b, coordinates);
            let [s, t] = face.project(coordinates);
            point = Point { axes: 2, coordinates: [s, t, s], face: Some(face.index()), ..point };
            if self.class.has_seams() {
                let layer = b.umin(b.iadd(point.layer, face.index()), b.isub(self.texels.view.layers(), 1));
                point = Point { layer, face: None, ..point };
            }
        }
        point
    }

    /// The square of a change in the coordinates, in texels of the first level.
    fn length_squared(&self, change: [Value; 3]) -> Value {
        let view = &self.texels.view;
        let b = view.b;
        let change = match self.op.dim {
            Dim::Cube => Face::of(b, self.direction()).project_gradient(self.direction(), change).to_vec(),
            dim => change[..coordinate_count(dim)].to_vec(),
        };
        let mut texels = change.iter().enumerate().map(|(axis, &c)| b.fmul(c, b.int_to_float(view.extent(axis))));
        let first = texels.next().expect("an image has an axis");
        texels.fold(b.fmul(first, first), |sum, c| b.mul_add(c, c, sum))
    }

    /// Whether the lanes of a quad have the same steps from pixel to pixel.
    fn has_steps_of_quad(&self, lod: Lod) -> bool {
        lod == Lod::Implicit && self.op.dim != Dim::Cube && !self.texels.view.is_scattered
    }

    /// The changes in the coordinates from a pixel to its neighbours across and down, and their [`Self::length_squared`].
    fn steps(&self, lod: Lod) -> ([[Value; 3]; 2], [Value; 2]) {
        let b = self.texels.view.b;
        // Even lanes get the change along x, and odd ones that along y.
        let neighbours = b.lanes(|lane| lane / QUAD_LANES * QUAD_LANES + 1 + lane % 2);
        let both = self.direction().map(|c| b.fsub(b.permute(c, neighbours), b.quad_lane(c, 0)));
        let changes = match lod {
            Lod::Gradients => self.args.gradients,
            _ => [0, 1].map(|lane| both.map(|change| b.quad_lane(change, lane))),
        };
        let lengths = match self.has_steps_of_quad(lod) {
            true => [0, 1].map(|lane| b.quad_lane(self.length_squared(both), lane)),
            false => changes.map(|change| self.length_squared(change)),
        };
        (changes, lengths)
    }

    /// The square of the step from a pixel to its neighbour that decides the level, in texels of the first level.
    fn step_squared(&self, lod: Lod) -> (Value, Option<Probes>) {
        let b = self.texels.view.b;
        let (changes, [across, down]) = self.steps(lod);
        let longer = b.fmax(across, down);
        if !self.class.is_anisotropic() || self.texels.view.format.is_integer() {
            return (longer, None);
        }
        // Probes closer than a texel would add nothing, so a magnified footprint takes one.
        let shorter = b.fmax(b.fmin(across, down), 1.0);
        let ratio_squared = b.fclamp(b.fdiv(longer, shorter), 1.0, self.class.max_anisotropy().powi(2));
        let count = b.ceil(b.fsub(b.sqrt(ratio_squared), PROBE_SLACK));
        let side = from_fn(|i| b.and(b.select(b.flt(across, down), changes[1][i], changes[0][i]), b.flt(1.0, count)));
        (b.fdiv(longer, ratio_squared), Some(Probes { count, side }))
    }

    fn field(&self, offset: usize) -> Value {
        let b = self.texels.view.b;
        // The words are fetched four at a time.
        let first = b.iadd(self.sampler.offset, (offset / 16 * 16) as u32);
        b.load(Address { offset: first, ..self.sampler }, 16)[offset % 16 / 4]
    }

    fn level_of_detail(&self, lod: Lod) -> (Detail, Option<Probes>) {
        let b = self.texels.view.b;
        let bias =
            |extra| b.fclamp(b.fadd(self.field(offset_of!(Sampler, lod_bias)), extra), -MAX_LOD_BIAS, MAX_LOD_BIAS);
        let (biased, probes) = if lod == Lod::Explicit {
            (b.fadd(self.args.lod, bias(b.float(0.0))), None)
        } else {
            let (step, probes) = self.step_squared(lod);
            (b.mul_add(log2(b, step), 0.5, bias(self.args.lod)), probes)
        };
        let mut least = self.field(offset_of!(Sampler, min_lod));
        if b.constant(self.args.min_lod) != Some(0) {
            least = b.fmax(self.args.min_lod, least);
        }
        (Detail { biased, bounds: [least, self.field(offset_of!(Sampler, max_lod))] }, probes)
    }

    /// The level that is read, with a fraction if two are blended.
    fn level(&self, detail: Detail) -> Value {
        let View { b, .. } = self.texels.view;
        let last = b.int_to_float(b.isub(self.texels.view.levels(), 1));
        // The bounds seldom change, so it is they that are clamped twice.
        let bounds = detail.bounds.map(|bound| b.fclamp(bound, self.texels.view.min_lod(), last));
        let level = Detail { bounds, ..detail }.clamped(b);
        if self.class.linear_mip() { level } else { b.fsub(b.ceil(b.fadd(level, 0.5)), 1.0) }
    }

    fn border(&self) -> Color {
        let b = self.texels.view.b;
        let format = self.texels.view.format;
        from_fn(|i| match (self.class.border(), i) {
            (None, _) => texel::clamp(b, format, i, self.field(offset_of!(Sampler, border) + 4 * i)),
            (Some(BorderColor::FLOAT_OPAQUE_WHITE | BorderColor::INT_OPAQUE_WHITE), _)
            | (Some(BorderColor::FLOAT_OPAQUE_BLACK | BorderColor::INT_OPAQUE_BLACK), 3) => texel::one(b, format),
            _ => b.word(0),
        })
    }

    fn filter(&self) -> Filter<'_> {
        let Self { texels, class, op, .. } = *self;
        let View { b, format, .. } = texels.view;
        let gathers = matches!(op.kind, ImageKind::Gather(_));
        let averages = class.reduction() == SamplerReductionMode::WEIGHTED_AVERAGE && !gathers && !op.compare;
        let blends = averages && (class.linear_min() || class.linear_mag());
        let is_packed = blends && class.border().is_some() && Mixer::can_pack(format);
        let has_own_level = !texels.view.class.is_mipmapped() || op.kind == ImageKind::Sample(Lod::Explicit);
        Filter {
            texels,
            mixer: Mixer { b, format, reduction: class.reduction(), is_packed },
            sampler: class,
            border: self.border(),
            reference: op.compare.then_some(self.args.reference),
            gathers,
            expects_centres: blends && has_own_level && op.dim == Dim::D2,
        }
    }

    /// A uniform condition under which every lane takes one probe of the first level, and of no other.
    fn keeps_to_first_level(&self, kind: Lod) -> Value {
        let View { b, class, format, .. } = self.texels.view;
        let has_no_bias = [self.args.lod, self.args.min_lod].iter().all(|&x| b.constant(x) == Some(0));
        let has_one_filter = self.class.linear_mag() == self.class.linear_min();
        // A view of one level treats the centre of a texel apart, which only floats that are not finite can tell.
        let is_alike = has_one_filter && !class.has_min_lod() && format.numeric() != Numeric::Float;
        if !(self.is_hot && class.is_mipmapped() && self.has_steps_of_quad(kind) && has_no_bias && is_alike) {
            return b.word(0);
        }
        let longest =
            if self.class.linear_mip() || self.class.is_anisotropic() { UNBLENDED_STEP } else { NEAREST_STEP };
        let [bias, least] = [offset_of!(Sampler, lod_bias), offset_of!(Sampler, min_lod)].map(|at| self.field(at));
        let mut limit = b.select(b.and(b.fle(bias, 0.0), b.fle(least, 0.0)), longest, -1.0);
        if !self.class.is_anisotropic() {
            limit = b.select(b.fle(self.field(offset_of!(Sampler, max_lod)), 0.0), f32::INFINITY, limit);
        }
        let (_, [across, down]) = self.steps(kind);
        b.all(b.fle(b.fmax(across, down), limit))
    }

    /// A filtered texel, before the view's swizzle.
    pub fn sample(&self, kind: Lod) -> Color {
        let view = self.texels.view;
        let b = view.b;
        let first_level = || {
            let texels = Texels { view: View { class: view.class.of_first_level(), ..view }, ..self.texels };
            let lod = Detail { biased: b.word(0), bounds: [b.word(0); 2] };
            Self { texels, ..*self }.probe(self.direction(), lod, true)
        };
        b.branch(self.keeps_to_first_level(kind), first_level, || self.sample_any_levels(kind))
    }

    fn sample_any_levels(&self, kind: Lod) -> Color {
        let b = self.texels.view.b;
        let (lod, probes) = self.level_of_detail(kind);
        let has_one_bias = [self.args.lod, self.args.min_lod].iter().all(|&x| b.constant(x).is_some());
        let is_of_quad = self.has_steps_of_quad(kind) && has_one_bias;
        let Some(Probes { count, side }) = probes else { return self.probe(self.direction(), lod, is_of_quad) };
        let share = b.fdiv(1.0, count);
        // One copy of the filter serves any count, and all lanes go round until none has a probe left.
        let (middle, sums) = (b.var(0.5), [(); 4].map(|()| b.var(0.0)));
        b.scope(|exit| {
            b.emit(Op::Loop { watched: false }, &[]);
            let place = b.get(middle);
            let along = b.mul_sub(place, share, 0.5);
            let color = self.probe(from_fn(|i| b.mul_add(side[i], along, self.direction()[i])), lod, is_of_quad);
            for (sum, x) in sums.into_iter().zip(color) {
                b.set(sum, b.fadd(b.get(sum), b.and(x, b.flt(place, count))));
            }
            b.set(middle, b.fadd(place, 1.0));
            b.break_if(b.none(b.flt(b.fadd(place, 1.0), count)), exit);
            b.emit(Op::End, &[]);
        });
        sums.map(|sum| b.fmul(b.get(sum), share))
    }

    /// The levels around `lod`, filtered at one point. A `lod` that `is_of_quad` is the same in the lanes of a quad.
    fn probe(&self, coordinates: [Value; 3], lod: Detail, is_of_quad: bool) -> Color {
        let b = self.texels.view.b;
        let view = &self.texels.view;
        let filter = self.filter();
        let point = self.point(coordinates);
        let can_blend = !view.format.is_integer();
        let nearest = match (self.class.linear_mag() && can_blend, self.class.linear_min() && can_blend) {
            (true, true) => b.word(0),
            (false, false) => b.word(TRUE),
            (true, false) => b.flt(0.0, lod.clamped(b)),
            (false, true) => b.fle(lod.clamped(b), 0.0),
        };
        let blend = if view.class.is_mipmapped() && self.class.linear_mip() && can_blend {
            let fixed = b.round_to_int(b.fmul(self.level(lod), ONE));
            let level = view.level(b.shr(fixed, WEIGHT_BITS), is_of_quad);
            let weight = b.and(fixed, (1u32 << WEIGHT_BITS) - 1);
            let first = filter.level(&level, &point, nearest);
            let is_alone = b.ieq(weight, 0);
            let both = || {
                let next = Filter { expects_centres: false, ..filter }.level(&view.next_level(&level), &point, nearest);
                filter.mixer.unless_alone(is_alone, &first, filter.mixer.blend(&first, &next, weight))
            };
            b.branch(b.not(b.all(is_alone)), both, || first.clone())
        } else {
            filter.level(&view.level(b.trunc_to_int(self.level(lod)), is_of_quad), &point, nearest)
        };
        filter.mixer.finish(&blend)
    }

    /// One component of the four texels around the point, counter-clockwise from the lower left.
    pub fn gather(&self, component: usize) -> Color {
        let view = &self.texels.view;
        let b = view.b;
        let pick = |color: Color| b.and(view.swizzle(color)[component % 4], view.may_read(b.word(0)));
        self.filter().gather(&view.level(b.word(0), false), &self.point(self.direction()), pick)
    }

    /// What `OpImageQueryLod` gives.
    pub fn query(&self) -> Color {
        let zero = self.texels.view.b.word(0);
        let (lod, _) = self.level_of_detail(Lod::Implicit);
        [self.level(lod), lod.biased, zero, zero]
    }
}
