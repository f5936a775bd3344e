//! The routine that tests, shades and blends lists of quads in one tile.
//!
//! A batch is two quads, which may belong to different triangles of a draw. A [`Run`] is a stretch of batches with the
//! same two triangles: a large triangle is one long run, and small ones share batches.

pub use super::fragment_call::{FILLED_ROWS, FragmentCall, FragmentKey, MAX_GROUP, Outline, Rate, Run, Triangle};
pub use super::interpolate::Figure;

use super::batch::{Batch, Sample, look_up};
use super::coarse;
use super::interpolate::Triangles;
use super::link::Linker;
use super::output::{PerSample, Target};
use super::places::{Place, Walk};
use super::resources::TextureClasses;
use super::tile::{PLANE_QUADS, Quad};
use crate::ir::{Builder, Memory, Op, TRUE, Value};
use crate::{Options, Routine, Scratch, Shader};
use gpu_core::Result;
use gpu_core::state::FragmentSize;
use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

/// A longer shader takes more time for a group that is partly empty than for the start of a run.
const MAX_PADDED_COST: usize = 300;

/// A compiled fragment stage.
pub struct FragmentRoutine {
    routine: Routine,
    group: usize,
    prefers_padding: bool,
    fragment_size: FragmentSize,
}

/// A pointer to the provoking vertex of the [`Triangle`] at `triangle`.
fn provoking_vertex(b: &Builder, triangle: Value) -> Value {
    let corner = b.and(b.shr(b.field(triangle, offset_of!(Triangle, id)), Triangle::PROVOKING_SHIFT), 3);
    let shifted = b.offset(triangle, b.imul(corner, size_of::<*const u32>() as u32));
    b.pointer_field(shifted, offset_of!(Triangle, corners))
}

fn build(b: &Builder, shader: Option<(&Shader, &TextureClasses)>, key: &FragmentKey, group: usize) {
    let call = b.emit(Op::Argument, &[]);
    let batch = if group == MAX_GROUP { b.emit(Op::Batch, &[]) } else { b.word(0) };
    // Skips what belongs to the other batch, in an array with `size` bytes for each quad.
    let own = |structure: Value, size: u32| b.offset(structure, b.imul(batch, 2 * size));
    let pointer = |offset| b.pointer_field(call, offset);
    let origin = [0, 4].map(|axis| b.field(call, offset_of!(FragmentCall, origin) + axis));
    let run_bytes = size_of::<Run>() as u32;
    let passed = b.var(0);
    b.repeat(0, b.imul(b.field(call, offset_of!(FragmentCall, run_count)), run_bytes), run_bytes, |run| {
        let run = b.offset(pointer(offset_of!(FragmentCall, runs)), run);
        let halves = [0, 8].map(|half| b.pointer_field(own(run, 8), offset_of!(Run, triangles) + half));
        let corner = |i: usize| halves.map(|triangle| b.pointer_field(triangle, offset_of!(Triangle, corners) + 8 * i));
        let provoking = halves.map(|triangle| provoking_vertex(b, triangle));
        let triangles = &Triangles::new(b, key.outline.figure, [0, 1, 2].map(corner), provoking);
        let [low, high] = [0, 4].map(|half| b.field(own(run, 4), offset_of!(Run, ids) + half));
        let ids = b.select(b.lanes(|lane| lane << 29), high, low);
        Walk { b, key, call, run, group: group as u32, batch }.for_each_batch(|places| {
            let tile = pointer(offset_of!(FragmentCall, tile));
            let values = pointer(offset_of!(FragmentCall, values));
            let part = |place: &Place| {
                let coverage = b.and(place.coverage, !Quad::of_samples(key.masked_samples));
                let pixel = [0, 1].map(|axis| b.iadd(place.pixel[axis], origin[axis]));
                let centre = triangles.position(origin, place.pixel_as_floats);
                let target = Target { b, key, tile, quads: place.quads, values, is_front: ids };
                (Batch { b, key, call, halves, target, triangles, pixel, centre, samples: &[], passed }, coverage)
            };
            let covers = |coverage, first_bit| b.shl(coverage, b.isub(b.lanes(|lane| 31 - lane % 4), first_bit));
            let draw = |parts: &[(Batch, PerSample)]| {
                let (batch, rasterized) = &parts[0];
                let linker =
                    shader.map(|(shader, classes)| Linker { b, shader, table: b.emit(Op::Table, &[]), classes });
                match linker {
                    Some(linker) if parts.len() > 1 => coarse::shade(parts, &linker),
                    Some(linker) => batch.shade(&linker, rasterized),
                    None if key.writes_ids => batch.target.write_ids(ids, &batch.test_and_commit(rasterized)),
                    None => _ = batch.test_and_commit(rasterized),
                }
            };
            if key.rate == Rate::Pixel {
                let all = 0..key.tile.samples as usize;
                let samples: Vec<Sample> = all.clone().map(|s| Sample::new(b, key, b.word(s as u32))).collect();
                let with_all_samples = |(batch, coverage)| {
                    let batch = Batch { samples: &samples, ..batch };
                    let covered: PerSample =
                        all.clone().map(|s| covers(coverage, b.word(Quad::first_bit(s)))).collect();
                    (batch, batch.stipple(&covered))
                };
                return draw(&places.iter().map(part).map(with_all_samples).collect::<Vec<_>>());
            }
            let (batch, coverage) = part(&places[0]);
            b.repeat(0, key.tile.samples, 1, |sample| {
                let covered = covers(coverage, b.shl(look_up(b, sample, |s| Quad::first_bit(s) / 4), 2));
                // The planes of a word's samples follow each other, so a tile that starts later shows a later sample.
                let target = Target { tile: b.offset(tile, b.imul(sample, PLANE_QUADS as u32 * 16)), ..batch.target };
                b.when(b.any(covered), || {
                    let batch = Batch { target, samples: &[Sample::new(b, key, sample)], ..batch };
                    draw(&[(batch, batch.stipple(&[covered]))]);
                });
            });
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
    pub fn new(shader: Option<(&Shader, &TextureClasses)>, key: &FragmentKey, options: &Options) -> Result<Self> {
        let b = Builder::new();
        let group =
            if key.interleaved && shader.is_none_or(|(shader, _)| shader.can_interleave()) { MAX_GROUP } else { 2 };
        b.with_storage(|storage| storage.is_hot = key.interleaved);
        let classes = shader.map(|(_, classes)| classes.with_heat(key.interleaved).with_filling(key.fills_rows));
        build(&b, shader.map(|(shader, _)| shader).zip(classes.as_ref()), key, group);
        let name =
            shader.map_or("depth and stencil tests".into(), |(shader, _)| format!("fragment shader {}", shader.0.name));
        let routine = Routine::new(&b.finish(), &name, options)?;
        let is_brief = shader.is_none_or(|(shader, _)| shader.can_interleave() && shader.cost() <= MAX_PADDED_COST);
        let prefers_padding = is_brief && key.fragment_size == FragmentSize::PIXEL;
        Ok(Self { routine, group, prefers_padding, fragment_size: key.fragment_size })
    }

    /// How many quads it takes at a time: those of one batch, or of two that are interleaved.
    #[inline]
    pub fn group(&self) -> usize {
        self.group
    }

    /// Whether a group that is partly empty costs it less than one more run does, and its shader cannot tell.
    #[inline]
    pub fn prefers_padding(&self) -> bool {
        self.prefers_padding
    }

    /// The pixels that share an invocation. If they are several, the routine takes whole blocks of quads, two at a time.
    #[inline]
    pub fn fragment_size(&self) -> FragmentSize {
        self.fragment_size
    }

    /// Runs every batch of the call, eight lanes at a time.
    ///
    /// # Safety
    /// The call is as its fields say, with a tile of the key's format and vertices that carry the shader's inputs.
    /// The resources are live, and the textures have the compiled classes.
    pub unsafe fn execute_lanes(&self, call: &mut FragmentCall, scratch: &mut Scratch, stop: &AtomicBool) {
        let table = call.table;
        // SAFETY: the call is as its fields say, with a tile of the key's format and vertices that carry the shader's
        // inputs.
        unsafe { self.routine.call(std::ptr::from_mut(call).cast(), table, 1, scratch, stop) }
    }
}
