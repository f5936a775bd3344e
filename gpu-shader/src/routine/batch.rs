//! One batch of fragments, from its coverage through its tests and its shader to its writes.

use super::depth_promise::DepthPromise;
use super::fragment::{FragmentCall, FragmentKey, Outline, Rate, Triangle};
use super::interpolate::{Figure, Position, Triangles};
use super::link::{Linker, Outputs};
use super::output::{PerSample, Target, Tested};
use super::tile::sample_positions;
use crate::interface::{ExecutionMode, Interpolation, Placement, Scalar};
use crate::ir::{Builder, Builtin, Output, StageOp, TRUE, Value, Var};
use crate::{Carried, Shader};
use gpu_core::format::Numeric;
use gpu_core::state::{BiasUnit, DepthBias, DynamicValues};
use gpu_core::vk;
use rustc_hash::FxHashMap;
use std::mem::offset_of;

/// From the centre of a pixel, in pixels.
type Offset = [Value; 2];

/// Where in a sample's share of alpha each pixel of a quad becomes covered. This ordered dither makes coverage
/// proportional to alpha even at one sample, where a half gives a chequerboard.
const ALPHA_DITHER: [f32; 4] = [0.125, 0.625, 0.875, 0.375];

/// Entry `sample % 8` of a table of numbers below 16.
pub fn look_up(b: &Builder, sample: Value, entry: impl Fn(usize) -> u32) -> Value {
    let table: u32 = (0..8).map(|i| entry(i) << (4 * i)).sum();
    b.and(b.shr(table, b.shl(sample, 2)), 15)
}

#[derive(Clone, Copy)]
pub struct Sample {
    index: Value,
    offset: Offset,
}

impl Sample {
    pub fn new(b: &Builder, key: &FragmentKey, index: Value) -> Self {
        let positions = sample_positions(key.tile.samples);
        let sixteenths = |axis: usize| look_up(b, index, |sample| positions[sample % positions.len()][axis] as u32);
        Self { index, offset: [0, 1].map(|axis| b.fmul(b.int_to_float(b.isub(sixteenths(axis), 8)), 1.0 / 16.0)) }
    }
}

pub struct Batch<'a> {
    pub b: &'a Builder,
    pub key: &'a FragmentKey,
    /// Pointers to the `FragmentCall`, and to the `Triangle` of each quad.
    pub call: Value,
    pub halves: [Value; 2],
    pub target: Target<'a>,
    pub triangles: &'a Triangles<'a>,
    /// The pixel in the framebuffer.
    pub pixel: [Value; 2],
    pub centre: Position,
    /// Those that one invocation stands for, in the order of the target's planes.
    pub samples: &'a [Sample],
    pub passed: Var,
}

/// What a shader's inputs are made from.
struct Inputs<'a> {
    shader: &'a Shader,
    /// For each input that it uses.
    shares: Vec<Option<[Value; 2]>>,
    /// The triangle's coverage, and what early tests have left of it.
    rasterized: &'a [Value],
    live: &'a [Value],
}

impl Batch<'_> {
    fn value(&self, offset: usize) -> Value {
        self.b.field(self.target.values, offset)
    }

    fn is_centre(&self, offset: Offset) -> bool {
        offset.iter().all(|&c| self.b.constant(c) == Some(0))
    }

    fn at(&self, offset: Offset) -> Position {
        if self.is_centre(offset) { self.centre } else { [0, 1].map(|i| self.b.fadd(self.centre[i], offset[i])) }
    }

    /// Where the invocation is.
    fn own_offset(&self) -> Offset {
        if self.key.rate == Rate::Pixel { [self.b.word(0); 2] } else { self.samples[0].offset }
    }

    fn outline_word(&self, word: usize, at: Position) -> Value {
        self.triangles.varying(word, Some(self.triangles.shares(Interpolation::Linear, at)))
    }

    /// The coverage that a line's pattern leaves.
    pub fn stipple(&self, covered: &[Value]) -> PerSample {
        if !self.key.outline.stippled {
            return covered.into();
        }
        let b = self.b;
        let pattern = self.value(offset_of!(DynamicValues, line_stipple) + 4);
        let stipple = |(sample, &covered): (&Sample, &Value)| {
            let at = if self.key.outline.by_pixel { self.centre } else { self.at(sample.offset) };
            let bit = b.and(b.trunc_to_int(self.outline_word(Outline::ALONG, at)), 15);
            b.and(covered, b.shl(pattern, b.isub(31, bit)))
        };
        self.samples.iter().zip(covered).map(stipple).collect()
    }

    fn depth_bias(&self) -> Value {
        let (b, [x, y]) = (self.b, self.triangles.depth_gradient());
        let field = |offset| self.value(offset_of!(DynamicValues, depth_bias) + offset);
        let [resolvable, step, fixed_step] =
            match self.key.tile.depth.filter(|format| format.numeric() == Numeric::Unorm) {
                Some(format) => {
                    let step = format.channels()[0].map_or(0.0, |depth| 1.0 / (1u32 << depth.bits) as f32);
                    [2.0 * step, step, step].map(|unit| b.float(unit))
                }
                None => {
                    let [z0, z1, z2] = [0, 1, 2].map(|corner| b.fabs(self.triangles.corner_depth(corner)));
                    let step = b.fmul(b.and(b.fmax(b.fmax(z0, z1), z2), 0x7f80_0000), f32::EPSILON);
                    [step, step, b.float(f32::EPSILON / 2.0)]
                }
            };
        let chosen = self.value(offset_of!(DynamicValues, depth_bias_unit));
        let others = [(BiasUnit::Step, step), (BiasUnit::FixedStep, fixed_step), (BiasUnit::Depth, b.float(1.0))];
        let unit =
            others.into_iter().fold(resolvable, |rest, (name, unit)| b.select(b.ieq(chosen, name as u32), unit, rest));
        let steepest = match self.key.outline.has_slope {
            true => self.triangles.varying(Outline::SLOPE, None),
            false => b.fmax(b.fabs(x), b.fabs(y)),
        };
        let slope = b.fmul(steepest, field(offset_of!(DepthBias, slope)));
        let bias = b.mul_add(unit, field(offset_of!(DepthBias, constant)), slope);
        let limit = field(offset_of!(DepthBias, clamp));
        b.select(b.flt(0.0, limit), b.fmin(bias, limit), b.select(b.flt(limit, 0.0), b.fmax(bias, limit), bias))
    }

    fn depth(&self, offset: Offset) -> Value {
        let (b, [x, y]) = (self.b, self.triangles.depth_gradient());
        let mut first = self.triangles.corner_depth(0);
        if self.key.depth_bias {
            first = b.fadd(first, self.depth_bias());
        }
        let at_centre = b.mul_add(self.centre[0], x, b.mul_add(self.centre[1], y, first));
        if self.is_centre(offset) {
            at_centre
        } else {
            b.fadd(at_centre, b.mul_add(x, offset[0], b.fmul(y, offset[1])))
        }
    }

    /// The least and the greatest.
    fn corner_depths(&self) -> [Value; 2] {
        let (b, [z0, z1, z2]) = (self.b, [0, 1, 2].map(|corner| self.triangles.corner_depth(corner)));
        [b.fmin(b.fmin(z0, z1), z2), b.fmax(b.fmax(z0, z1), z2)]
    }

    fn test(&self, outputs: &Outputs) -> Vec<Tested> {
        let (b, [exported_depth, reference]) =
            (self.b, [Output::Depth, Output::StencilReference].map(|output| outputs.get(&output).copied()));
        let viewport = |offset| self.value(offset_of!(DynamicValues, viewport) + offset);
        let near = viewport(offset_of!(vk::Viewport, min_depth));
        let far = viewport(offset_of!(vk::Viewport, max_depth));
        let range = match (self.key.depth_clamp, self.key.depth_bias || exported_depth.is_some()) {
            (true, _) => [b.fmin(near, far), b.fmax(near, far)],
            (false, true) => [b.float(0.0), b.float(1.0)],
            // Rounding never takes a fragment past its corners, so that they alone can prove a triangle hidden.
            (false, false) => self.corner_depths(),
        };
        let [low, high] = range.map(|bound| b.fclamp(bound, 0.0, 1.0));
        let depth = |sample: &Sample| b.fclamp(exported_depth.unwrap_or_else(|| self.depth(sample.offset)), low, high);
        self.samples.iter().enumerate().map(|(i, sample)| self.target.test(i, depth(sample), reference)).collect()
    }

    fn commit(&self, tested: &[Tested], covered: &[Value]) -> PerSample {
        let b = self.b;
        let passed: PerSample = (0..covered.len()).map(|s| self.target.commit(s, &tested[s], covered[s])).collect();
        if self.key.counts_samples {
            b.set(self.passed, passed.iter().fold(b.get(self.passed), |count, &one| b.iadd(count, b.shr(one, 31))));
        }
        passed
    }

    /// The samples that pass, with no shader.
    pub fn test_and_commit(&self, covered: &[Value]) -> PerSample {
        self.commit(&self.test(&Outputs::default()), covered)
    }

    /// The centre if all samples are covered, or else the first that is.
    fn centroid(&self, covered: &[Value]) -> Offset {
        if self.samples.len() == 1 {
            return self.samples[0].offset;
        }
        let b = self.b;
        let whole = covered.iter().fold(b.word(TRUE), |all, &one| b.and(all, one));
        [0, 1].map(|axis| {
            let samples = self.samples.iter().zip(covered).rev();
            let first = samples.fold(b.word(0), |later, (sample, &is_in)| b.select(is_in, sample.offset[axis], later));
            b.select(whole, 0, first)
        })
    }

    /// The shares of the corners in each input. They are made once, ahead of the shader's own branches.
    fn shares(&self, shader: &Shader, rasterized: &[Value]) -> Vec<Option<[Value; 2]>> {
        let mut made = FxHashMap::default();
        let of_input = |&input: &Carried| {
            let (interpolation, placement) = shader.interpolation(input);
            let at = match placement {
                Placement::Centroid => self.at(self.centroid(rasterized)),
                Placement::Centre if self.key.rate != Rate::Supersample => self.centre,
                Placement::Centre | Placement::Sample => self.at(self.own_offset()),
            };
            let shares =
                || *made.entry((interpolation, at)).or_insert_with(|| self.triangles.shares(interpolation, at));
            (interpolation != Interpolation::Flat).then(shares)
        };
        shader.used_inputs().iter().map(of_input).collect()
    }

    fn carried(&self, inputs: &Inputs, input: Carried, offset: &[Value]) -> Value {
        let index = inputs.shader.used_inputs().binary_search(&input).expect("every input that is read is carried");
        let shares = inputs.shares[index].map(|declared| match *offset {
            [x, y] => self.triangles.shares_without_branch(inputs.shader.interpolation(input).0, self.at([x, y])),
            _ => declared,
        });
        match (input, self.key.outline.figure, shares) {
            (Carried::PointCoord(axis), Figure::Point, Some(shares)) => self.b.fadd(shares[usize::from(axis)], 0.5),
            _ => self.triangles.varying(self.key.outline.words() + index, shares),
        }
    }

    /// `FragCoord.x` or `FragCoord.y`, by the shader's conventions.
    fn window_coordinate(&self, shader: &Shader, axis: usize) -> Value {
        let (b, declares) = (self.b, |mode| shader.interface().declares(mode));
        let mut pixel = self.pixel[axis];
        let mut offset = self.own_offset()[axis];
        if axis == 1 && declares(ExecutionMode::OriginLowerLeft) {
            (pixel, offset) = (b.isub(b.field(self.call, offset_of!(FragmentCall, last_row)), pixel), b.fneg(offset));
        }
        let centre = if declares(ExecutionMode::PixelCenterInteger) { 0.0 } else { 0.5 };
        b.fadd(b.int_to_float(pixel), b.fadd(offset, centre))
    }

    /// `FragCoord.z`. Where a promise refers to it, it keeps between the corners, as a depth that is not exported does.
    fn window_depth(&self, shader: &Shader) -> Value {
        let depth = self.depth(self.own_offset());
        if DepthPromise::of(shader).is_none() || !self.key.depth_stays_between_corners() {
            return depth;
        }
        let [low, high] = self.corner_depths();
        self.b.fclamp(depth, low, high)
    }

    fn builtin(&self, inputs: &Inputs, builtin: Builtin) -> Value {
        let b = self.b;
        let own = self.own_offset();
        match builtin {
            Builtin::FragCoord(axis @ (0 | 1)) => self.window_coordinate(inputs.shader, usize::from(axis)),
            Builtin::FragCoord(2) => self.window_depth(inputs.shader),
            Builtin::Pixel(axis) => self.pixel[usize::from(axis)],
            Builtin::FragCoord(_) => self.triangles.inverse_w(self.at(own)),
            Builtin::FrontFacing => b.sar(self.target.is_front, 31),
            Builtin::Real => b.sar(any_sample(b, inputs.live), 31),
            Builtin::SampleMask => {
                let covered =
                    if inputs.shader.interface().post_depth_coverage { inputs.live } else { inputs.rasterized };
                let bits = self.samples.iter().zip(covered).map(|(sample, &one)| b.shl(b.shr(one, 31), sample.index));
                bits.fold(b.word(0), |mask, bit| b.or(mask, bit))
            }
            Builtin::SampleId => self.samples[0].index,
            Builtin::CentroidOffset(axis) => self.centroid(inputs.rasterized)[usize::from(axis)],
            Builtin::PrimitiveId => {
                let [low, high] = self.halves.map(|triangle| b.field(triangle, offset_of!(Triangle, primitive)));
                b.select(b.lanes(|lane| lane << 29), high, low)
            }
            Builtin::ViewIndex => b.field(self.call, offset_of!(FragmentCall, view)),
            Builtin::AttachmentLayer => b.field(self.call, offset_of!(FragmentCall, layer)),
            _ => b.word(0),
        }
    }

    fn provide(&self, inputs: &Inputs, op: StageOp, args: &[Value]) -> Value {
        match (op, Carried::read_by(op)) {
            (_, Some(input)) => self.carried(inputs, input, args),
            (StageOp::SampleOffset(axis), _) => Sample::new(self.b, self.key, args[0]).offset[usize::from(axis)],
            (StageOp::Builtin(builtin), _) => self.builtin(inputs, builtin),
            _ => self.b.word(0),
        }
    }

    /// Scales the first alpha by the share of the pixel that a smooth line covers.
    fn fade(&self, outputs: &mut Outputs) {
        let is_integer = self.key.tile.colors[0].is_some_and(|format| format.is_integer());
        if let Some(alpha) = outputs.get_mut(&Output::Slot(3)).filter(|_| self.key.outline.smooth && !is_integer) {
            let b = self.b;
            for (distance, reach) in Outline::FROM_MIDDLE.into_iter().zip(Outline::REACH) {
                let reach = self.triangles.varying(reach, None);
                let share = b.fsub(reach, b.fabs(self.outline_word(distance, self.centre)));
                // A line that is shorter than a pixel covers no more of one than its length.
                let extent = b.mul_sub(reach, b.float(2.0), b.float(1.0));
                *alpha = b.fmul(*alpha, b.fclamp(share, 0.0, b.fmin(extent, 1.0)));
            }
        }
    }

    /// The coverage that the shader's outputs leave.
    fn narrow(&self, shader: &Shader, outputs: &Outputs, covered: &[Value]) -> PerSample {
        let b = self.b;
        let is_integer = shader.interface().outputs.iter().any(|out| out.slot == 3 && out.scalar != Scalar::Float);
        let alpha = outputs.get(&Output::Slot(3)).filter(|_| self.key.alpha_to_coverage && !is_integer);
        let dither = b.lanes(|lane| ALPHA_DITHER[lane as usize % 4].to_bits());
        let narrow = |(sample, &covered): (&Sample, &Value)| {
            let threshold = b.fmul(b.fadd(b.int_to_float(sample.index), dither), 1.0 / self.key.tile.samples as f32);
            let conditions = [
                outputs.get(&Output::Alive).copied(),
                outputs.get(&Output::SampleMask).map(|&mask| b.shl(mask, b.isub(31, sample.index))),
                alpha.map(|&alpha| b.flt(threshold, alpha)),
            ];
            conditions.into_iter().flatten().fold(covered, |all, one| b.and(all, one))
        };
        self.samples.iter().zip(covered).map(narrow).collect()
    }

    pub fn shade(&self, linker: &Linker, rasterized: &[Value]) {
        let b = self.b;
        let shader = linker.shader;
        let narrows = shader.writes(Output::Alive) || shader.writes(Output::SampleMask) || self.key.alpha_to_coverage;
        let feeds_tests = shader.writes(Output::Depth) || shader.writes(Output::StencilReference);
        let can_test_first = !feeds_tests && !shader.has_effects();
        let commits_first = shader.interface().early_fragment_tests || (can_test_first && !narrows);
        // A sample that fails may still have to update the stencil, unless the shader discards it.
        let early = (commits_first || (can_test_first && self.key.depth_stencil.stencil.is_none()))
            .then(|| self.test(&Outputs::default()));
        let passing = |tested: &[Tested]| {
            rasterized.iter().zip(tested).map(|(&covered, tested)| b.and(covered, tested.passed)).collect()
        };
        let live: PerSample = match &early {
            Some(tested) if commits_first => self.commit(tested, rasterized),
            Some(tested) => passing(tested),
            // The exported depth is tested too, so a shader that breaks its promise only loses fragments.
            None if DepthPromise::rejects_early(shader, self.key) => {
                passing(&self.test(&Outputs::from_iter([(Output::Depth, self.window_depth(shader))])))
            }
            None => rasterized.into(),
        };
        let may_be_empty = live[..] != *rasterized || self.key.masked_samples != 0 || self.key.outline.stippled;
        b.when(if may_be_empty { b.any(any_sample(b, &live)) } else { b.word(TRUE) }, || {
            let inputs = Inputs { shader, shares: self.shares(shader, rasterized), rasterized, live: &live };
            let mut outputs = linker.inline(|op, args| self.provide(&inputs, op, args));
            self.fade(&mut outputs);
            let mut covered = self.narrow(shader, &outputs, &live);
            if !commits_first {
                covered = self.commit(&early.unwrap_or_else(|| self.test(&outputs)), &covered);
            }
            self.target.write_colors(&outputs, &covered);
        });
    }
}

fn any_sample(b: &Builder, covered: &[Value]) -> Value {
    covered.iter().fold(b.word(0), |any, &one| b.or(any, one))
}
