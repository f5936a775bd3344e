//! The routine that tests, shades and blends lists of quads in one tile.
//!
//! A batch is two quads, which may belong to different triangles of a draw. A [`Run`] is a stretch of batches with the
//! same two triangles: a large triangle is one long run, and small ones share batches.

use super::interpolate::{Position, Triangles};
use super::link::{Linker, Outputs};
use super::output::{PerSample, Target, Tested};
use super::resources::TextureClasses;
use super::tile::{Quad, TileFormat, sample_positions};
use crate::interface::{Interpolation, Placement};
use crate::ir::{Builder, Builtin, Memory, Op, Output, StageOp, TRUE, Value, Var};
use crate::{Carried, Options, Routine, Scratch, Shader};
use gpu_core::format::Numeric;
use gpu_core::limits::MAX_COLOR_ATTACHMENTS;
use gpu_core::state::{ColorState, DepthBias, DepthStencilState, DynamicValues};
use gpu_core::vk;
use rustc_hash::FxHashMap;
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
    /// Whether to run two batches at a time, if the shader allows it. That is quicker on long runs only.
    pub interleaved: bool,
}

/// A triangle in a run.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Triangle {
    /// The shaded vertices, the provoking one first.
    pub corners: [*const u32; 3],
    /// [`Self::FRONT`], and what else the binner knows of it.
    pub id: u32,
}

impl Triangle {
    /// The bit of `id` that marks a front face.
    pub const FRONT: u32 = 1 << 31;
}

/// The most quads that a routine takes at a time: two batches.
pub const MAX_GROUP: usize = 4;

/// One or more groups that follow each other in the list of quads.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Run {
    /// The triangle of each quad of a group.
    pub triangles: [*const Triangle; MAX_GROUP],
    /// What `writes_ids` writes for each, with [`Triangle::FRONT`] set on a front face.
    pub ids: [u32; MAX_GROUP],
    /// The first quad of the first group.
    pub start: u32,
    /// The quad after the last group.
    pub end: u32,
}

/// The fragments of one draw in one tile. The quads of a group are never the same pixels.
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
    pub passed: [u32; 4 * MAX_GROUP],
}

/// A compiled fragment stage.
pub struct FragmentRoutine {
    routine: Routine,
    group: usize,
}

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
        let [z0, z1, z2] = [0, 1, 2].map(|corner| self.triangles.corner_depth(corner));
        let range = match (self.key.depth_clamp, self.key.depth_bias || exported_depth.is_some()) {
            (true, _) => [b.fmin(near, far), b.fmax(near, far)],
            (false, true) => [b.float(0.0), b.float(1.0)],
            // Rounding never takes a fragment past its corners, so that they alone can prove a triangle hidden.
            (false, false) => [b.fmin(b.fmin(z0, z1), z2), b.fmax(b.fmax(z0, z1), z2)],
        };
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

    /// The shares of the corners in each input. They are made once, ahead of the shader's own branches.
    fn shares(&self, shader: &Shader, rasterized: &[Value]) -> Vec<Option<[Value; 2]>> {
        let mut made = FxHashMap::default();
        let of_input = |&input: &Carried| {
            let (interpolation, placement) = shader.interpolation(input);
            let at = if placement == Placement::Centroid && rasterized.len() > 1 {
                self.centroid(rasterized)
            } else {
                self.centre
            };
            let shares =
                || *made.entry((interpolation, at)).or_insert_with(|| self.triangles.shares(interpolation, at));
            (interpolation != Interpolation::Flat).then(shares)
        };
        shader.used_inputs().iter().map(of_input).collect()
    }

    /// `rasterized` is the triangle's coverage, and `live` what is left of it.
    fn provide(
        &self,
        shader: &Shader,
        op: StageOp,
        shares: &[Option<[Value; 2]>],
        [rasterized, live]: [&[Value]; 2],
    ) -> Value {
        let b = self.b;
        let carried = |input: Carried| {
            let index = shader.used_inputs().binary_search(&input).expect("every input that is read is carried");
            self.triangles.varying(index, shares[index])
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
            let shares = self.shares(shader, rasterized);
            let outputs = linker.inline(|op, _| self.provide(shader, op, &shares, [rasterized, &live]));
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

fn build(b: &Builder, shader: Option<(&Shader, &TextureClasses)>, key: &FragmentKey, group: usize) {
    let call = b.emit(Op::Argument, &[]);
    let batch = if group == MAX_GROUP { b.emit(Op::Batch, &[]) } else { b.word(0) };
    // Skips what belongs to the other batch, in an array with `size` bytes for each quad.
    let own = |structure: Value, size: u32| b.offset(structure, b.imul(batch, 2 * size));
    let pointer = |offset| b.pointer_field(call, offset);
    let origin = [0, 4].map(|axis| b.field(call, offset_of!(FragmentCall, origin) + axis));
    let (run_bytes, quad_bytes) = (size_of::<Run>() as u32, size_of::<Quad>() as u32);
    let passed = b.var(0);
    b.repeat(0, b.imul(b.field(call, offset_of!(FragmentCall, run_count)), run_bytes), run_bytes, |run| {
        let run = b.offset(pointer(offset_of!(FragmentCall, runs)), run);
        let halves = [0, 8].map(|half| b.pointer_field(own(run, 8), offset_of!(Run, triangles) + half));
        let corner = |i: usize| halves.map(|triangle| b.pointer_field(triangle, offset_of!(Triangle, corners) + 8 * i));
        let triangles = &Triangles::new(b, [0, 1, 2].map(corner));
        let [low, high] = [0, 4].map(|half| b.field(own(run, 4), offset_of!(Run, ids) + half));
        let ids = b.select(b.lanes(|lane| lane << 29), high, low);
        let [start, end] =
            [offset_of!(Run, start), offset_of!(Run, end)].map(|at| b.imul(b.field(run, at), quad_bytes));
        b.repeat(start, end, group as u32 * quad_bytes, |at| {
            let pair = own(b.offset(pointer(offset_of!(FragmentCall, quads)), at), quad_bytes);
            let quads =
                [0, size_of::<Quad>()].map(|quad| b.and(b.field(pair, quad + offset_of!(Quad, offset)), 0xffff));
            let records = b.load_halves([0, quad_bytes].map(|quad| (pair, b.word(quad))), Memory::Constant);
            let corners = b.iadd(b.quad_lane(records, 0), b.lanes(|lane| (lane & 1) << 16 | (lane & 2) << 23));
            let local = [b.pick_bytes(corners, 0x8080_8002u32), b.shr(corners, 24)];
            let coverage = b.and(
                b.quad_lane(records, 1),
                !(0..4).map(|s| (key.masked_samples >> s & 1) * (0xf << (8 * s))).sum::<u32>(),
            );
            let rasterized: PerSample =
                (0..key.tile.samples).map(|s| b.shl(coverage, b.lanes(|lane| 31 - 8 * s - lane % 4))).collect();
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
        b.store(
            b.row(own(call, 16), offset_of!(FragmentCall, passed) as u32, Memory::Exclusive),
            4,
            TRUE,
            &[b.get(passed)],
        );
    }
}

impl FragmentRoutine {
    /// Compiles a shader for these textures and this key; with no shader, only the tests.
    pub fn new(shader: Option<(&Shader, &TextureClasses)>, key: &FragmentKey, options: &Options) -> Self {
        let b = Builder::new();
        let group =
            if key.interleaved && shader.is_none_or(|(shader, _)| shader.can_interleave()) { MAX_GROUP } else { 2 };
        build(&b, shader, key, group);
        let name =
            shader.map_or("depth and stencil tests".into(), |(shader, _)| format!("fragment shader {}", shader.0.name));
        Self { routine: Routine::new(&b.finish(), &name, options), group }
    }

    /// How many quads it takes at a time: those of one batch, or of two that are interleaved.
    #[inline]
    pub fn group(&self) -> usize {
        self.group
    }

    /// Runs every batch of the call, eight lanes at a time.
    ///
    /// # Safety
    /// The call is as its fields say, with a tile of the key's format and vertices that carry the shader's inputs.
    /// The resources are live, and the textures have the compiled classes.
    pub unsafe fn execute_lanes(&self, call: &mut FragmentCall, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: the caller's promise.
        unsafe { self.routine.call(std::ptr::from_mut(call).cast(), 1, scratch, stop) }
    }
}
