//! One batch of fragments, from its coverage through its tests and its shader to its writes.

use super::depth_promise::DepthPromise;
use super::fragment::{FragmentKey, Outline};
use super::interpolate::{Position, Triangles};
use super::link::{Linker, Outputs};
use super::output::{PerSample, Target, Tested};
use crate::Shader;
use crate::interface::{Interpolation, Scalar};
use crate::ir::{Builder, Output, TRUE, Value, Var};
use gpu_core::format::Numeric;
use gpu_core::state::{BiasUnit, DepthBias, DynamicValues};
use gpu_core::vk;
use std::mem::offset_of;

/// From the centre of a pixel, in pixels.
pub type Offset = [Value; 2];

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
    pub index: Value,
    pub offset: Offset,
}

impl Sample {
    pub fn new(b: &Builder, key: &FragmentKey, index: Value) -> Self {
        let sixteenths = |axis: usize| {
            look_up(b, index, |sample| key.sample_position(sample % key.tile.samples as usize)[axis] as u32)
        };
        Self { index, offset: [0, 1].map(|axis| b.fmul(b.int_to_float(b.isub(sixteenths(axis), 8)), 1.0 / 16.0)) }
    }
}

#[derive(Clone, Copy)]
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

/// What the tests before a shader have decided.
pub struct Admitted {
    /// The samples that the shader runs for.
    pub live: PerSample,
    tested: Option<Vec<Tested>>,
    /// Whether depth and stencil are already written.
    is_committed: bool,
}

impl Batch<'_> {
    fn value(&self, offset: usize) -> Value {
        self.b.field(self.target.values, offset)
    }

    fn is_centre(&self, offset: Offset) -> bool {
        offset.iter().all(|&c| self.b.constant(c) == Some(0))
    }

    pub fn at(&self, offset: Offset) -> Position {
        if self.is_centre(offset) { self.centre } else { [0, 1].map(|i| self.b.fadd(self.centre[i], offset[i])) }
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

    pub fn depth(&self, offset: Offset) -> Value {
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
    pub fn corner_depths(&self) -> [Value; 2] {
        let (b, [z0, z1, z2]) = (self.b, [0, 1, 2].map(|corner| self.triangles.corner_depth(corner)));
        [b.fmin(b.fmin(z0, z1), z2), b.fmax(b.fmax(z0, z1), z2)]
    }

    fn test(&self, outputs: &Outputs) -> Vec<Tested> {
        let (b, [exported_depth, reference]) =
            (self.b, [Output::Depth, Output::StencilReference].map(|output| outputs.get(&output).copied()));
        let viewport = |offset| self.value(offset_of!(DynamicValues, viewport) + offset);
        let near = viewport(offset_of!(vk::Viewport, min_depth));
        let far = viewport(offset_of!(vk::Viewport, max_depth));
        let limits = if self.key.unrestricted_depth { [f32::NEG_INFINITY, f32::INFINITY] } else { [0.0, 1.0] };
        let range = match (self.key.depth_clamp, self.key.depth_bias || exported_depth.is_some()) {
            (true, _) => [b.fmin(near, far), b.fmax(near, far)],
            (false, true) => limits.map(|limit| b.float(limit)),
            // Rounding never takes a fragment past its corners, so that they alone can prove a triangle hidden.
            (false, false) => self.corner_depths(),
        };
        let [low, high] = range.map(|bound| b.fclamp(bound, limits[0], limits[1]));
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

    /// Makes those tests that can come before the shader.
    pub fn before_shader(&self, shader: &Shader, rasterized: &[Value]) -> Admitted {
        let b = self.b;
        let narrows = shader.writes(Output::Alive) || shader.writes(Output::SampleMask) || self.key.alpha_to_coverage;
        let feeds_tests = shader.writes(Output::Depth) || shader.writes(Output::StencilReference);
        let can_test_first = !feeds_tests && !shader.has_effects();
        let is_committed =
            shader.interface().early_fragment_tests || (can_test_first && !narrows && !self.key.reads_tile);
        // A sample that fails may still have to update the stencil, unless the shader discards it.
        let tested = (is_committed || (can_test_first && self.key.depth_stencil.stencil.is_none()))
            .then(|| self.test(&Outputs::default()));
        let passing = |tested: &[Tested]| {
            rasterized.iter().zip(tested).map(|(&covered, tested)| b.and(covered, tested.passed)).collect()
        };
        let live: PerSample = match &tested {
            Some(tested) if is_committed => self.commit(tested, rasterized),
            Some(tested) => passing(tested),
            // The exported depth is tested too, so a shader that breaks its promise only loses fragments.
            None if DepthPromise::rejects_early(shader, self.key) => {
                passing(&self.test(&Outputs::from_iter([(Output::Depth, self.window_depth(shader))])))
            }
            None => rasterized.into(),
        };
        Admitted { live, tested, is_committed }
    }

    /// Makes the other tests, and writes what passes.
    pub fn after_shader(&self, shader: &Shader, admitted: Admitted, mut outputs: Outputs) {
        let b = self.b;
        self.fade(&mut outputs);
        let mut covered = self.narrow(shader, &outputs, &admitted.live);
        let is_any_left = if shader.writes(Output::Alive) { b.any(any_sample(b, &covered)) } else { b.word(TRUE) };
        b.when(is_any_left, || {
            if !admitted.is_committed {
                covered = self.commit(&admitted.tested.unwrap_or_else(|| self.test(&outputs)), &covered);
            }
            self.target.write_colors(&outputs, &covered);
        });
    }

    pub fn shade(&self, linker: &Linker, rasterized: &[Value]) {
        let b = self.b;
        let admitted = self.before_shader(linker.shader, rasterized);
        let live = admitted.live.clone();
        let may_be_empty = live[..] != *rasterized || self.key.masked_samples != 0 || self.key.outline.stippled;
        b.when(if may_be_empty { b.any(any_sample(b, &live)) } else { b.word(TRUE) }, || {
            self.after_shader(linker.shader, admitted, self.run_shader(linker, rasterized, &live));
        });
    }
}

pub fn any_sample(b: &Builder, covered: &[Value]) -> Value {
    covered.iter().fold(b.word(0), |any, &one| b.or(any, one))
}
