//! Sampling: chooses the level of detail and the levels, after "Image Sample Operations" in the Vulkan specification.

use super::cube::Face;
use super::filter::{Filter, ONE, Point};
use super::texel::Color;
use super::view::View;
use crate::ir::{Builder, Dim, ImageArgs, ImageKind, ImageOp, Lod, TRUE, Value};
use gpu_core::descriptor::{Sampler, SamplerClass};
use gpu_core::limits::MAX_LOD_BIAS;
use std::array::from_fn;
use std::mem::offset_of;

/// `log2(1 + x) / x` on 0..1: the logarithm is within 0.0011, and exact at both ends.
const LOG2: [f32; 3] = [1.420_864_5, -0.577_250_65, 0.156_386_1];

/// One image instruction that takes a sampler.
pub struct Sampling<'a> {
    /// The view.
    pub view: View<'a>,
    /// The class of the sampler.
    pub class: SamplerClass,
    /// A pointer to the `Sampler`.
    pub sampler: Value,
    /// The instruction.
    pub op: ImageOp,
    /// Its arguments.
    pub args: &'a ImageArgs,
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

    fn point(&self) -> Point {
        let (b, count) = (self.view.b, coordinate_count(self.op.dim));
        let mut point = Point {
            axes: count,
            coordinates: self.direction(),
            offset: self.args.offset,
            layer: b.word(0),
            face: None,
        };
        if self.op.arrayed && self.op.dim != Dim::D3 {
            let (layer, layers) =
                (b.round_to_int(b.fclamp(self.args.coordinates[count], 0.0, 65536.0)), self.view.layers());
            let faces = if self.op.dim == Dim::Cube { 6 } else { 1 };
            point.layer = b.umin(b.imul(layer, faces), b.smax(b.isub(layers, faces), 0));
        }
        if self.op.dim == Dim::Cube {
            let face = Face::of(b, self.direction());
            let [s, t] = face.project(self.direction());
            point = Point { axes: 2, coordinates: [s, t, s], face: Some(face.index()), ..point };
        }
        point
    }

    /// The square of the longest step, in texels of the first level, from a pixel to its neighbour.
    fn step_squared(&self, lod: Lod) -> Value {
        let b = self.view.b;
        let step = |screen_axis: usize| {
            let change = match lod {
                Lod::Gradients => self.args.gradients[screen_axis],
                _ => self.direction().map(|c| b.fsub(b.quad_lane(c, 1 << screen_axis), b.quad_lane(c, 0))),
            };
            let change = match self.op.dim {
                Dim::Cube => Face::of(b, self.direction()).project_gradient(self.direction(), change).to_vec(),
                dim => change[..coordinate_count(dim)].to_vec(),
            };
            let mut texels =
                change.iter().enumerate().map(|(axis, &c)| b.fmul(c, b.int_to_float(self.view.extent(axis))));
            let first = texels.next().expect("an image has an axis");
            texels.fold(b.fmul(first, first), |sum, c| b.mul_add(c, c, sum))
        };
        b.fmax(step(0), step(1))
    }

    /// The level of detail before and after the sampler's clamp.
    fn level_of_detail(&self, lod: Lod) -> [Value; 2] {
        let b = self.view.b;
        let field = |offset| b.field(self.sampler, offset);
        let bias = |extra| b.fclamp(b.fadd(field(offset_of!(Sampler, lod_bias)), extra), -MAX_LOD_BIAS, MAX_LOD_BIAS);
        let biased = match lod {
            Lod::Explicit => b.fadd(self.args.lod, bias(b.float(0.0))),
            Lod::Implicit => b.mul_add(log2(b, self.step_squared(lod)), 0.5, bias(self.args.lod)),
            Lod::Gradients => b.mul_add(log2(b, self.step_squared(lod)), 0.5, bias(b.float(0.0))),
        };
        [biased, b.fclamp(biased, field(offset_of!(Sampler, min_lod)), field(offset_of!(Sampler, max_lod)))]
    }

    /// The level that is read, with a fraction if two are blended.
    fn level(&self, lod: Value) -> Value {
        let b = self.view.b;
        let level = b.fclamp(lod, 0.0, b.int_to_float(b.isub(self.view.levels(), 1)));
        if self.class.linear_mip() { level } else { b.fsub(b.ceil(b.fadd(level, 0.5)), 1.0) }
    }

    fn filter(&self) -> Filter<'_> {
        let (reference, gathers) =
            (self.op.compare.then_some(self.args.reference), matches!(self.op.kind, ImageKind::Gather(_)));
        Filter { view: self.view, sampler: self.class, reference, gathers }
    }

    /// A filtered texel.
    pub fn sample(&self, lod: Lod) -> Color {
        let (b, view, filter, point) = (self.view.b, &self.view, self.filter(), self.point());
        let [_, lod] = self.level_of_detail(lod);
        let can_blend = !view.format.is_integer();
        let nearest = match (self.class.linear_mag() && can_blend, self.class.linear_min() && can_blend) {
            (true, true) => b.word(0),
            (false, false) => b.word(TRUE),
            (true, false) => b.flt(0.0, lod),
            (false, true) => b.fle(lod, 0.0),
        };
        let at_level = |level| filter.level(&view.level(level), &point, nearest);
        let blend = if !view.class.is_mipmapped() {
            at_level(b.word(0))
        } else if self.class.linear_mip() && can_blend {
            let fixed = b.round_to_int(b.fmul(self.level(lod), ONE));
            let (level, weight) = (b.shr(fixed, 8), b.and(fixed, 0xff));
            let (first, alone) = (at_level(level), b.ieq(weight, 0));
            let both = || {
                let blend = filter.blend(&first, &at_level(b.iadd(level, 1)), weight);
                // A lane's result must not depend on its neighbours, even where the unwanted level is not finite.
                let is_float = view.format.numeric() == gpu_core::format::Numeric::Float;
                first
                    .iter()
                    .zip(blend)
                    .map(|(&own, blend)| if is_float { b.select(alone, own, blend) } else { blend })
                    .collect()
            };
            b.branch(b.not(b.all(alone)), both, || first.clone())
        } else {
            at_level(b.trunc_to_int(self.level(lod)))
        };
        if self.op.compare { filter.finish(&blend) } else { view.swizzle(filter.finish(&blend)) }
    }

    /// One component of the four texels around the point, counter-clockwise from the lower left.
    pub fn gather(&self, component: usize) -> Color {
        let (b, filter) = (self.view.b, self.filter());
        let (texels, _) = filter.footprint(&self.view.level(b.word(0)), &self.point(), b.word(0));
        [2, 3, 1, 0].map(|corner| {
            let color = filter.finish(&texels[corner % texels.len()]);
            if self.op.compare { color[0] } else { self.view.swizzle(color)[component % 4] }
        })
    }

    /// What `OpImageQueryLod` gives.
    pub fn query(&self) -> Color {
        let ([biased, clamped], zero) = (self.level_of_detail(Lod::Implicit), self.view.b.word(0));
        [self.level(clamped), biased, zero, zero]
    }
}
