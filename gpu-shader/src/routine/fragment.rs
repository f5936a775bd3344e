//! The routine that tests, shades and blends lists of quads in one tile.
//!
//! A batch is two quads, which may belong to different triangles of a draw. A [`Run`] is a stretch of batches with the
//! same two triangles: a large triangle is one long run, and small ones share batches.

use super::batch::{Batch, Sample, look_up};
pub use super::interpolate::Figure;
use super::interpolate::Triangles;
use super::link::Linker;
use super::output::{PerSample, Target};
use super::resources::TextureClasses;
use super::tile::{PLANE_QUADS, Quad, TileFormat};
use crate::ir::{Builder, Memory, Op, TRUE, Value};
use crate::{Options, Routine, Scratch, Shader};
use gpu_core::Result;
use gpu_core::limits::MAX_COLOR_ATTACHMENTS;
use gpu_core::state::{AdvancedBlend, ColorState, DepthStencilState, DynamicValues};
use gpu_core::vk;
use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

/// What sets points, lines, and a polygon's edges or corners apart from filled triangles. Where they need words of
/// their own, those come first among the carried ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Outline {
    /// What the corners stand for.
    pub figure: Figure,
    /// Whether depth bias takes the slope of the polygon that they outline.
    pub has_slope: bool,
    /// Whether the stipple pattern limits coverage.
    pub stippled: bool,
    /// Whether alpha fades at the sides and the ends.
    pub smooth: bool,
    /// Whether the centre of a pixel decides for all its samples.
    pub by_pixel: bool,
}

impl Outline {
    /// The carried word with the polygon's greatest depth slope.
    pub const SLOPE: usize = 0;
    /// The carried word with the position in the stipple pattern, in bits.
    pub const ALONG: usize = 1;
    /// The carried words with the signed distance from the middle of the line, across it and along it, in pixels.
    pub const FROM_MIDDLE: [usize; 2] = [2, 4];
    /// The carried words with the same two distances at which a smooth line has faded out.
    pub const REACH: [usize; 2] = [3, 5];

    /// How many carried words are reserved.
    pub fn words(self) -> usize {
        if self.smooth {
            6
        } else if self.has_slope || self.stippled {
            2
        } else {
            usize::from(self.figure == Figure::Point)
        }
    }
}

/// How often a shader runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rate {
    /// Once for all covered samples of a pixel.
    #[default]
    Pixel,
    /// For each sample, because the shader asks for it. Its other inputs stay at the pixel's centre.
    Sample,
    /// For each sample, and every input is taken there.
    Supersample,
}

/// What shapes a fragment routine, besides its shader and textures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FragmentKey {
    /// The attachments.
    pub tile: TileFormat,
    /// The tests.
    pub depth_stencil: DepthStencilState,
    /// How each colour is written.
    pub colors: [ColorState; MAX_COLOR_ATTACHMENTS],
    /// What combines the bits of colours, in the formats that allow it.
    pub logic_op: Option<vk::LogicOp>,
    /// How advanced blend operations read their colours.
    pub advanced_blend: AdvancedBlend,
    /// What the triangles stand for.
    pub outline: Outline,
    /// How often the shader runs.
    pub rate: Rate,
    /// Whether depth is clamped to the viewport's range.
    pub depth_clamp: bool,
    /// Whether depth is biased.
    pub depth_bias: bool,
    /// The samples that are never covered.
    pub masked_samples: u32,
    /// Whether the first alpha limits coverage.
    pub alpha_to_coverage: bool,
    /// Whether alpha is then replaced by one.
    pub alpha_to_one: bool,
    /// Whether samples that pass are added to [`FragmentCall::passed`].
    pub counts_samples: bool,
    /// Whether samples that pass get their triangle's id.
    pub writes_ids: bool,
    /// Whether to run two batches at a time, if the shader allows it. That is quicker on long runs only.
    pub interleaved: bool,
}

impl FragmentKey {
    /// Whether the depth of every invocation is that of a place inside its triangle.
    pub fn depth_stays_between_corners(&self) -> bool {
        self.tile.samples == 1 && !self.depth_bias && !self.depth_clamp
    }
}

/// A triangle in a run, or another [`Figure`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Triangle {
    /// The shaded vertices, in an order that makes the area positive. Interpolation starts from the first.
    pub corners: [*const u32; 3],
    /// [`Self::FRONT`], the place of the provoking vertex, and what else the binner knows of it.
    pub id: u32,
    /// The number of its primitive in its instance.
    pub primitive: u32,
}

impl Triangle {
    /// The bit of `id` that marks a front face.
    pub const FRONT: u32 = 1 << 31;
    /// Where `id` has the two bits that say which of `corners` is the provoking vertex.
    pub const PROVOKING_SHIFT: u32 = 29;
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
    /// The lowest row of the framebuffer.
    pub last_row: u32,
    /// The layer of the attachments that the tile belongs to.
    pub layer: u32,
    /// That layer in a pass with views, and zero in any other.
    pub view: u32,
    /// Takes the number of samples that passed in each lane.
    pub passed: [u32; 4 * MAX_GROUP],
}

/// A compiled fragment stage.
pub struct FragmentRoutine {
    routine: Routine,
    group: usize,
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
    let quad_bytes = size_of::<Quad>() as u32;
    let passed = b.var(0);
    b.repeat(0, b.imul(b.field(call, offset_of!(FragmentCall, run_count)), run_bytes), run_bytes, |run| {
        let run = b.offset(pointer(offset_of!(FragmentCall, runs)), run);
        let halves = [0, 8].map(|half| b.pointer_field(own(run, 8), offset_of!(Run, triangles) + half));
        let corner = |i: usize| halves.map(|triangle| b.pointer_field(triangle, offset_of!(Triangle, corners) + 8 * i));
        let provoking = halves.map(|triangle| provoking_vertex(b, triangle));
        let triangles = &Triangles::new(b, key.outline.figure, [0, 1, 2].map(corner), provoking);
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
            let coverage = b.and(b.quad_lane(records, 1), !Quad::of_samples(key.masked_samples));
            let tile = pointer(offset_of!(FragmentCall, tile));
            let values = pointer(offset_of!(FragmentCall, values));
            let (pixel, centre) =
                ([0, 1].map(|axis| b.iadd(local[axis], origin[axis])), triangles.position(origin, local));
            let draw = |tile: Value, samples: &[Sample], covered: &[Value]| {
                let target = Target { b, key, tile, quads, values, is_front: ids };
                let batch = Batch { b, key, call, halves, target, triangles, pixel, centre, samples, passed };
                let (rasterized, table) = (batch.stipple(covered), || b.emit(Op::Table, &[]));
                match shader {
                    Some((shader, classes)) => batch.shade(&Linker { b, shader, table: table(), classes }, &rasterized),
                    None if key.writes_ids => batch.target.write_ids(ids, &batch.test_and_commit(&rasterized)),
                    None => _ = batch.test_and_commit(&rasterized),
                }
            };
            let covers = |first_bit: Value| b.shl(coverage, b.isub(b.lanes(|lane| 31 - lane % 4), first_bit));
            if key.rate == Rate::Pixel {
                let all = 0..key.tile.samples;
                let covered: PerSample = all.clone().map(|s| covers(b.word(Quad::first_bit(s as usize)))).collect();
                return draw(tile, &all.map(|s| Sample::new(b, key, b.word(s))).collect::<Vec<_>>(), &covered);
            }
            b.repeat(0, key.tile.samples, 1, |sample| {
                let covered = covers(b.shl(look_up(b, sample, |s| Quad::first_bit(s) / 4), 2));
                // The planes of a word's samples follow each other, so a tile that starts later shows a later sample.
                let tile = b.offset(tile, b.imul(sample, PLANE_QUADS as u32 * 16));
                b.when(b.any(covered), || draw(tile, &[Sample::new(b, key, sample)], &[covered]));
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
        build(&b, shader, key, group);
        let name =
            shader.map_or("depth and stencil tests".into(), |(shader, _)| format!("fragment shader {}", shader.0.name));
        let routine = Routine::new(&b.finish(), &name, options)?;
        Ok(Self { routine, group })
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
        let table = call.table;
        // SAFETY: the caller's promise.
        unsafe { self.routine.call(std::ptr::from_mut(call).cast(), table, 1, scratch, stop) }
    }
}
