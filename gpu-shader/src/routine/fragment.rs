//! The routine that tests, shades and blends lists of quads in one tile.
//!
//! A batch is two quads, which may belong to different triangles of a draw. A [`Run`] is a stretch of batches with the
//! same two triangles: a large triangle is one long run, and small ones share batches.

use super::interpolate::{Position, Triangles};
use super::link::{Linker, Outputs};
use super::output::{PerSample, Target, Tested};
use super::resources::TextureClasses;
use super::tile::{Quad, TileFormat, sample_positions};
use crate::ir::{Builder, Builtin, Lanes, Memory, Op, Output, StageOp, TRUE, Value, Var};
use crate::{Carried, Options, Routine, Scratch, Shader};
use gpu_core::format::Numeric;
use gpu_core::limits::MAX_COLOR_ATTACHMENTS;
use gpu_core::state::{ColorState, DepthBias, DepthStencilState, DynamicValues};
use gpu_core::vk;
use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

/// What shapes a fragment routine, besides its shader and textures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FragmentKey {
    /// The attachments.
    pub tile: TileFormat,
    /// The tests.
    pub depth_stencil: DepthStencilState,
    /// How each colour is written.
    pub colors: [ColorState; MAX_COLOR_ATTACHMENTS],
    /// Whether depth is clamped to the viewport's range.
    pub depth_clamp: bool,
    /// Whether depth is biased.
    pub depth_bias: bool,
    /// The samples that are never covered.
    pub masked_samples: u32,
    /// Whether the first alpha limits coverage.
    pub alpha_to_coverage: bool,
    /// Whether samples that pass are added to [`FragmentCall::passed`].
    pub counts_samples: bool,
    /// Whether samples that pass get their triangle's id.
    pub writes_ids: bool,
}

/// A triangle in a run.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Triangle {
    /// The shaded vertices, the provoking one first.
    pub corners: [*const u32; 3],
    /// What `writes_ids` writes. The top bit is set on a front face.
    pub id: u32,
}

impl Triangle {
    /// The bit of `id` that marks a front face.
    pub const FRONT: u32 = 1 << 31;
}

/// One or more batches that follow each other in the list of quads.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Run {
    /// The triangle of each batch's first and second quad.
    pub triangles: [Triangle; 2],
    /// The first quad, which is even.
    pub start: u32,
    /// The quad after the last, which is even.
    pub end: u32,
}

/// The fragments of one draw in one tile. The quads of a batch are never the same pixels.
#[repr(C)]
pub struct FragmentCall {
    /// The planes.
    pub tile: *mut [u32; 4],
    /// The runs, in order.
    pub runs: *const Run,
    /// The quads, and one more.
    pub quads: *const Quad,
    /// The shader's table.
    pub table: *const u8,
    /// The draw's numbers.
    pub values: *const DynamicValues,
    /// How many runs there are; not zero.
    pub run_count: u32,
    /// The pixel at the tile's corner.
    pub origin: [u32; 2],
    /// Takes the number of samples that passed in each lane.
    pub passed: Lanes,
}

/// A compiled fragment stage.
pub struct FragmentRoutine(Routine);

struct Batch<'a> {
    b: &'a Builder,
    key: &'a FragmentKey,
    target: Target<'a>,
    triangles: &'a Triangles<'a>,
    /// The pixel in the framebuffer.
    pixel: [Value; 2],
    centre: Position,
    passed: Var,
}

fn sample_offsets(key: &FragmentKey) -> impl DoubleEndedIterator<Item = [f32; 2]> + ExactSizeIterator {
    sample_positions(key.tile.samples).iter().map(|at| at.map(|sixteenths| (sixteenths - 8) as f32 / 16.0))
}

impl Batch<'_> {
    fn value(&self, offset: usize) -> Value {
        self.b.field(self.target.values, offset)
    }

    fn depth_bias(&self) -> Value {
        let (b, [x, y]) = (self.b, self.triangles.depth_gradient());
        let field = |offset| self.value(offset_of!(DynamicValues, depth_bias) + offset);
        let unit = match self.key.tile.depth.filter(|format| format.numeric() == Numeric::Unorm) {
            Some(format) => b.float(format.channels()[0].map_or(0.0, |depth| 2.0 / (1u32 << depth.bits) as f32)),
            None => {
                let [z0, z1, z2] = [0, 1, 2].map(|corner| b.fabs(self.triangles.corner_depth(corner)));
                b.fmul(b.and(b.fmax(b.fmax(z0, z1), z2), 0x7f80_0000), f32::EPSILON)
            }
        };
        let slope = b.fmul(b.fmax(b.fabs(x), b.fabs(y)), field(offset_of!(DepthBias, slope)));
        let (bias, limit) =
            (b.mul_add(unit, field(offset_of!(DepthBias, constant)), slope), field(offset_of!(DepthBias, clamp)));
        b.select(b.flt(0.0, limit), b.fmin(bias, limit), b.select(b.flt(limit, 0.0), b.fmax(bias, limit), bias))
    }

    /// The depth at `offset` from the pixel's centre.
    fn depth(&self, offset: [f32; 2]) -> Value {
        let (b, [x, y]) = (self.b, self.triangles.depth_gradient());
        let mut first = self.triangles.corner_depth(0);
        if self.key.depth_bias {
            first = b.fadd(first, self.depth_bias());
        }
        let at_centre = b.mul_add(self.centre[0], x, b.mul_add(self.centre[1], y, first));
        if offset == [0.0; 2] { at_centre } else { b.fadd(at_centre, b.mul_add(x, offset[0], b.fmul(y, offset[1]))) }
    }

    fn test(&self, exported_depth: Option<Value>) -> Vec<Tested> {
        let b = self.b;
        let viewport = |offset| self.value(offset_of!(DynamicValues, viewport) + offset);
        let (near, far) =
            (viewport(offset_of!(vk::Viewport, min_depth)), viewport(offset_of!(vk::Viewport, max_depth)));
        let range =
            if self.key.depth_clamp { [b.fmin(near, far), b.fmax(near, far)] } else { [b.float(0.0), b.float(1.0)] };
        let [low, high] = range.map(|bound| b.fclamp(bound, 0.0, 1.0));
        let depth = |offset| b.fclamp(exported_depth.unwrap_or_else(|| self.depth(offset)), low, high);
        sample_offsets(self.key).enumerate().map(|(sample, offset)| self.target.test(sample, depth(offset))).collect()
    }

    fn commit(&self, tested: &[Tested], covered: &[Value]) -> PerSample {
        let b = self.b;
        let passed: PerSample = (0..covered.len()).map(|s| self.target.commit(s, &tested[s], covered[s])).collect();
        if self.key.counts_samples {
            b.set(self.passed, passed.iter().fold(b.get(self.passed), |count, &one| b.iadd(count, b.shr(one, 31))));
        }
        passed
    }

    /// The centre if all samples are covered, or else the first that is.
    fn centroid(&self, covered: &[Value]) -> Position {
        let b = self.b;
        let whole = covered.iter().fold(b.word(TRUE), |all, &one| b.and(all, one));
        [0, 1].map(|axis| {
            let samples = sample_offsets(self.key).zip(covered).rev();
            let offset = samples.fold(b.word(0), |later, (offset, &covered)| b.select(covered, offset[axis], later));
            b.select(whole, self.centre[axis], b.fadd(self.centre[axis], offset))
        })
    }

    /// `rasterized` is the triangle's coverage, and `live` what is left of it.
    fn provide(&self, shader: &Shader, op: StageOp, rasterized: &[Value], live: &[Value]) -> Value {
        let b = self.b;
        let carried = |input: Carried| {
            let (interpolation, centroid) = shader.interpolation(input);
            let at = if centroid && live.len() > 1 { self.centroid(rasterized) } else { self.centre };
            let index = shader.used_inputs().binary_search(&input).expect("every input that is read is carried");
            self.triangles.varying(index, interpolation, at)
        };
        match op {
            StageOp::Input(slot) => carried(Carried::Slot(slot)),
            StageOp::Builtin(Builtin::PointCoord(axis)) => carried(Carried::PointCoord(axis)),
            StageOp::Builtin(Builtin::FragCoord(axis @ (0 | 1))) => {
                b.fadd(b.int_to_float(self.pixel[usize::from(axis)]), 0.5)
            }
            StageOp::Builtin(Builtin::FragCoord(2)) => self.depth([0.0; 2]),
            StageOp::Builtin(Builtin::FragCoord(_)) => self.triangles.inverse_w(self.centre),
            StageOp::Builtin(Builtin::FrontFacing) => b.sar(self.target.is_front, 31),
            StageOp::Builtin(Builtin::Real) => b.sar(any_sample(b, live), 31),
            StageOp::Builtin(Builtin::SampleMask) => {
                (0..).zip(rasterized).fold(b.word(0), |mask, (s, &one)| b.or(mask, b.shl(b.shr(one, 31), s)))
            }
            _ => b.word(0),
        }
    }

    /// The coverage that the shader's outputs leave.
    fn narrow(&self, outputs: &Outputs, covered: &[Value]) -> PerSample {
        let b = self.b;
        let narrow = |(sample, &covered): (usize, &Value)| {
            let threshold = (sample as f32 + 0.5) / self.key.tile.samples as f32;
            let conditions = [
                outputs.get(&Output::Alive).copied(),
                outputs.get(&Output::SampleMask).map(|&mask| b.shl(mask, 31 - sample as u32)),
                outputs
                    .get(&Output::Slot(3))
                    .filter(|_| self.key.alpha_to_coverage)
                    .map(|&alpha| b.flt(threshold, alpha)),
            ];
            conditions.into_iter().flatten().fold(covered, |all, one| b.and(all, one))
        };
        covered.iter().enumerate().map(narrow).collect()
    }

    fn shade(&self, linker: &Linker, rasterized: &[Value]) {
        let (b, shader) = (self.b, linker.shader);
        let narrows = shader.writes(Output::Alive) || shader.writes(Output::SampleMask) || self.key.alpha_to_coverage;
        let can_test_first = !shader.writes(Output::Depth) && !shader.has_effects();
        let commits_first = shader.interface().early_fragment_tests || (can_test_first && !narrows);
        // A sample that fails may still have to update the stencil, unless the shader discards it.
        let early =
            (commits_first || (can_test_first && self.key.depth_stencil.stencil.is_none())).then(|| self.test(None));
        let live: PerSample = match &early {
            Some(tested) if commits_first => self.commit(tested, rasterized),
            Some(tested) => {
                rasterized.iter().zip(tested).map(|(&covered, tested)| b.and(covered, tested.passed)).collect()
            }
            None => rasterized.into(),
        };
        let may_be_empty = live[..] != *rasterized || self.key.masked_samples != 0;
        b.when(if may_be_empty { b.any(any_sample(b, &live)) } else { b.word(TRUE) }, || {
            let outputs = linker.inline(|op| self.provide(shader, op, rasterized, &live));
            let mut covered = self.narrow(&outputs, &live);
            if !commits_first {
                covered =
                    self.commit(&early.unwrap_or_else(|| self.test(outputs.get(&Output::Depth).copied())), &covered);
            }
            self.target.write_colors(&outputs, &covered);
        });
    }
}

fn any_sample(b: &Builder, covered: &[Value]) -> Value {
    covered.iter().fold(b.word(0), |any, &one| b.or(any, one))
}

fn build(b: &Builder, shader: Option<(&Shader, &TextureClasses)>, key: &FragmentKey) {
    let call = b.emit(Op::Argument, &[]);
    let pointer = |offset| b.pointer_field(call, offset);
    let origin = [0, 4].map(|axis| b.field(call, offset_of!(FragmentCall, origin) + axis));
    let (run_bytes, quad_bytes) = (size_of::<Run>() as u32, size_of::<Quad>() as u32);
    let passed = b.var(0);
    b.repeat(0, b.imul(b.field(call, offset_of!(FragmentCall, run_count)), run_bytes), run_bytes, |run| {
        let run = b.offset(pointer(offset_of!(FragmentCall, runs)), run);
        let halves = [0, 1].map(|half| offset_of!(Run, triangles) + half * size_of::<Triangle>());
        let corner = |i: usize| halves.map(|half| b.pointer_field(run, half + offset_of!(Triangle, corners) + 8 * i));
        let triangles = &Triangles::new(b, [0, 1, 2].map(corner));
        let [low, high] = halves.map(|half| b.field(run, half + offset_of!(Triangle, id)));
        let ids = b.select(b.lanes(|lane| lane << 29), high, low);
        let [start, end] =
            [offset_of!(Run, start), offset_of!(Run, end)].map(|at| b.imul(b.field(run, at), quad_bytes));
        b.repeat(start, end, 2 * quad_bytes, |at| {
            let pair = b.offset(pointer(offset_of!(FragmentCall, quads)), at);
            let quads =
                [0, size_of::<Quad>()].map(|quad| b.and(b.field(pair, quad + offset_of!(Quad, offset)), 0xffff));
            let records = b.load_halves([0, quad_bytes].map(|quad| (pair, b.word(quad))), Memory::Constant);
            let corners = b.iadd(b.quad_lane(records, 0), b.lanes(|lane| (lane & 1) << 16 | (lane & 2) << 23));
            let local = [b.pick_bytes(corners, 0x8080_8002u32), b.shr(corners, 24)];
            let coverage = b.and(
                b.quad_lane(records, 1),
                !(0..8).map(|s| (key.masked_samples >> s & 1) * (0xf << (4 * s))).sum::<u32>(),
            );
            let rasterized: PerSample =
                (0..key.tile.samples).map(|s| b.shl(coverage, b.lanes(|lane| 31 - 4 * s - lane % 4))).collect();
            let (tile, values) = (pointer(offset_of!(FragmentCall, tile)), pointer(offset_of!(FragmentCall, values)));
            let target = Target { b, key, tile, quads, values, is_front: ids };
            let (pixel, centre) =
                ([0, 1].map(|axis| b.iadd(local[axis], origin[axis])), triangles.position(origin, local));
            let batch = Batch { b, key, target, triangles, pixel, centre, passed };
            match shader {
                Some((shader, classes)) => {
                    batch.shade(
                        &Linker { b, shader, table: pointer(offset_of!(FragmentCall, table)), classes },
                        &rasterized,
                    );
                }
                None if key.writes_ids => batch.target.write_ids(ids, &batch.commit(&batch.test(None), &rasterized)),
                None => _ = batch.commit(&batch.test(None), &rasterized),
            }
        });
    });
    if key.counts_samples {
        b.store(b.row(call, offset_of!(FragmentCall, passed) as u32, Memory::Exclusive), 4, TRUE, &[b.get(passed)]);
    }
}

impl FragmentRoutine {
    /// Compiles a shader for these textures and this key; with no shader, only the tests.
    pub fn new(shader: Option<(&Shader, &TextureClasses)>, key: &FragmentKey, options: &Options) -> Self {
        let b = Builder::new();
        build(&b, shader, key);
        let name =
            shader.map_or("depth and stencil tests".into(), |(shader, _)| format!("fragment shader {}", shader.0.name));
        Self(Routine::new(&b.finish(), &name, options))
    }

    /// Runs every batch of the call, eight lanes at a time.
    ///
    /// # Safety
    /// The call is as its fields say, with a tile of the key's format and vertices that carry the shader's inputs.
    /// The resources are live, and the textures have the compiled classes.
    pub unsafe fn execute_lanes(&self, call: &mut FragmentCall, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: the caller's promise.
        unsafe { self.0.call(std::ptr::from_mut(call).cast(), 1, scratch, stop) }
    }
}
