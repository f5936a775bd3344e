//! The routine that fetches, shades and projects the vertices of one instance.
//!
//! A shaded vertex is a [`ScreenVertex`] and then the words that the fragment shader reads, padded to 16 bytes.

use super::link::{Linker, Outputs};
use super::resources::TextureClasses;
use crate::fixed::texel;
use crate::ir::{Address, Builder, Builtin, LANES, Memory, Op, Output, StageOp, TRUE, Value};
use crate::{Carried, Options, Routine, Scratch, Shader};
use gpu_core::limits::SUBPIXEL_BITS;
use gpu_core::memory::Span;
use gpu_core::state::VertexAttribute;
use gpu_core::vk;
use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

/// Subpixels in a pixel.
pub const SUBPIXELS: i32 = 1 << SUBPIXEL_BITS;
/// The window coordinates, in subpixels, inside which nothing is clipped. They surround the largest framebuffer, and
/// are close enough that an edge function fits 32 bits within a tile.
pub const GUARD_BAND: [i32; 2] = [-8000 * SUBPIXELS, 24384 * SUBPIXELS];

/// The start of a shaded vertex.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ScreenVertex {
    /// In subpixels, or [`Self::NEEDS_CLIPPING`].
    pub x: i32,
    /// In subpixels. If the vertex needs clipping, a bit for each plane of the view volume that it is outside.
    pub y: i32,
    /// The depth.
    pub z: f32,
    /// The reciprocal of the clip-space w.
    pub inverse_w: f32,
}

impl ScreenVertex {
    /// The `x` of a vertex outside the guard band or the depth range.
    pub const NEEDS_CLIPPING: i32 = i32::MIN;
}

/// The words of a shaded vertex that carries this many.
pub fn vertex_words(carried: usize) -> usize {
    4 + carried.next_multiple_of(4)
}

/// Window coordinates are `scale * clip / w + offset`, with x and y in subpixels.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Projection {
    /// For x, y and z.
    pub scale: [f32; 3],
    /// For x, y and z.
    pub offset: [f32; 3],
}

impl Projection {
    /// The projection onto a viewport.
    pub fn new(viewport: &vk::Viewport) -> Self {
        let vk::Viewport { x, y, width, height, min_depth, max_depth } = *viewport;
        let unit = SUBPIXELS as f32;
        let scale = [0.5 * width * unit, 0.5 * height * unit, max_depth - min_depth];
        Self { scale, offset: [x * unit + scale[0], y * unit + scale[1], min_depth] }
    }
}

/// What a draw gives all its vertices.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VertexInputs {
    /// The shader's table.
    pub table: *const u8,
    /// The buffer of each of the key's attributes.
    pub buffers: *const Span,
    /// The viewport.
    pub projection: Projection,
    /// `BaseVertex`.
    pub base_vertex: u32,
    /// `BaseInstance`.
    pub base_instance: u32,
    /// `DrawIndex`.
    pub draw_index: u32,
}

/// The vertices of one call. The arrays have room for `count` rounded up to whole batches.
#[repr(C)]
pub struct VertexBatch {
    /// The draw.
    pub inputs: *const VertexInputs,
    /// Each vertex's index; the padding repeats a real one.
    pub indices: *const u32,
    /// Takes the shaded vertices.
    pub vertices: *mut u32,
    /// Takes the clip-space positions.
    pub positions: *mut [f32; 4],
    /// Takes the point sizes, if the key asks for them.
    pub point_sizes: *mut f32,
    /// How many vertices there are; not zero.
    pub count: u32,
    /// `InstanceIndex`.
    pub instance: u32,
}

/// What shapes a vertex routine, besides its shader and textures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VertexKey {
    /// The attributes that are fetched.
    pub attributes: Vec<VertexAttribute>,
    /// The words that each vertex carries.
    pub carried: Vec<Carried>,
    /// Whether the depth range clips.
    pub clips_depth: bool,
    /// Whether point sizes are wanted.
    pub points: bool,
}

/// A compiled vertex stage.
pub struct VertexRoutine(Routine);

fn fetch(b: &Builder, key: &VertexKey, inputs: Value, [index, instance]: [Value; 2], slot: u8) -> Value {
    let Some(i) = key.attributes.iter().position(|attribute| attribute.location == u32::from(slot / 4)) else {
        return b.word(0);
    };
    let VertexAttribute { format, offset, stride, per_instance, .. } = key.attributes[i];
    let (base, limit) = b.span_field(b.pointer_field(inputs, offset_of!(VertexInputs, buffers)), i * size_of::<Span>());
    let offset = b.iadd(b.imul(if per_instance { instance } else { index }, stride), offset);
    let words = b.load(Address { base, offset, limit, memory: Memory::Constant }, format.bytes());
    texel::decode(b, format, &words)[usize::from(slot % 4)]
}

fn project(b: &Builder, key: &VertexKey, inputs: Value, [x, y, z, w]: [Value; 4]) -> [Value; 4] {
    let field = |array: usize, axis: usize| b.field(inputs, offset_of!(VertexInputs, projection) + array + 4 * axis);
    let inverse_w = b.fdiv(1.0, w);
    let window = |ndc, axis| {
        b.mul_add(ndc, field(offset_of!(Projection, scale), axis), field(offset_of!(Projection, offset), axis))
    };
    // Depth is divided exactly, so that z = w gives 1 and not its neighbour.
    let [window_x, window_y, depth] =
        [window(b.fmul(x, inverse_w), 0), window(b.fmul(y, inverse_w), 1), window(b.fdiv(z, w), 2)];
    let in_band = |c| b.and(b.fle(GUARD_BAND[0] as f32, c), b.fle(c, GUARD_BAND[1] as f32));
    let mut inside =
        b.and(b.and(in_band(window_x), in_band(window_y)), b.and(b.flt(0.0, inverse_w), b.feq(depth, depth)));
    let mut planes = vec![b.flt(x, b.fneg(w)), b.flt(w, x), b.flt(y, b.fneg(w)), b.flt(w, y), b.fle(w, 0.0)];
    if key.clips_depth {
        inside = b.and(inside, b.and(b.fle(0.0, z), b.fle(z, w)));
        planes.extend([b.flt(z, 0.0), b.flt(w, z)]);
    }
    let snapped = [window_x, window_y].map(|c| b.round_to_int(c));
    let marked = || {
        let outside = (0..).zip(&planes).fold(b.word(0), |bits, (i, &plane)| b.or(bits, b.and(plane, 1u32 << i)));
        [b.select(inside, snapped[0], ScreenVertex::NEEDS_CLIPPING), b.select(inside, snapped[1], outside)]
    };
    let [x, y] = b.branch(b.all(inside), || snapped, marked);
    [x, y, depth, inverse_w]
}

fn store(b: &Builder, key: &VertexKey, call: Value, first: Value, outputs: &Outputs) {
    let output = |output| outputs.get(&output).copied().unwrap_or(b.word(0));
    let array = |field: usize, stride: usize, skip: usize| {
        let lanes = b.lanes(|lane| lane * stride as u32 + skip as u32);
        b.trusted(b.pointer_field(call, field), b.iadd(b.imul(first, stride as u32), lanes), Memory::Exclusive)
    };
    let position = [0, 1, 2, 3].map(|i| output(Output::Position(i)));
    b.store(array(offset_of!(VertexBatch, positions), 16, 0), 16, TRUE, &position);
    if key.points {
        let size = outputs.get(&Output::PointSize).copied().unwrap_or(b.float(1.0));
        b.store(array(offset_of!(VertexBatch, point_sizes), 4, 0), 4, TRUE, &[size]);
    }
    let mut words = project(b, key, b.pointer_field(call, offset_of!(VertexBatch, inputs)), position).to_vec();
    words.extend(key.carried.iter().map(|&carried| carried.source().map_or(b.word(0), output)));
    words.resize(vertex_words(key.carried.len()), b.word(0));
    for (i, group) in words.chunks(4).enumerate() {
        b.store(array(offset_of!(VertexBatch, vertices), 4 * words.len(), 16 * i), 16, TRUE, group);
    }
}

impl VertexRoutine {
    /// Compiles `shader` for this key and these textures.
    pub fn new(shader: &Shader, key: &VertexKey, classes: &TextureClasses, options: &Options) -> Self {
        let b = &Builder::new();
        let call = b.emit(Op::Argument, &[]);
        let inputs = b.pointer_field(call, offset_of!(VertexBatch, inputs));
        let (count, instance) =
            (b.field(call, offset_of!(VertexBatch, count)), b.field(call, offset_of!(VertexBatch, instance)));
        b.repeat(0, count, LANES as u32, |first| {
            let indices = b.pointer_field(call, offset_of!(VertexBatch, indices));
            let index = b.load(b.row(indices, b.imul(first, 4), Memory::Constant), 4)[0];
            let linker = Linker { b, shader, table: b.pointer_field(inputs, offset_of!(VertexInputs, table)), classes };
            let provide = |op, _: &[Value]| match op {
                StageOp::Input(slot) => fetch(b, key, inputs, [index, instance], slot),
                StageOp::Builtin(Builtin::Real) => b.word(TRUE),
                StageOp::Builtin(Builtin::VertexIndex) => index,
                StageOp::Builtin(Builtin::InstanceIndex) => instance,
                StageOp::Builtin(Builtin::BaseVertex) => b.field(inputs, offset_of!(VertexInputs, base_vertex)),
                StageOp::Builtin(Builtin::BaseInstance) => b.field(inputs, offset_of!(VertexInputs, base_instance)),
                StageOp::Builtin(Builtin::DrawIndex) => b.field(inputs, offset_of!(VertexInputs, draw_index)),
                _ => b.word(0),
            };
            // The padding repeats a real vertex, and runs too unless the shader could tell.
            let can_tell = shader.has_effects() || shader.crosses_quads();
            let runs = if can_tell { b.slt(b.iadd(first, b.lanes(|lane| lane)), count) } else { b.word(TRUE) };
            let mut outputs = Outputs::default();
            b.when(runs, || outputs = linker.inline(provide));
            store(b, key, call, first, &outputs);
        });
        Self(Routine::new(&b.function(), &format!("vertex shader {}", shader.0.name), options))
    }

    /// Shades the vertices.
    ///
    /// # Safety
    /// The batch is as its fields say, the resources are live, and the textures have the compiled classes.
    pub unsafe fn run(&self, batch: &VertexBatch, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: the caller's promise.
        unsafe { self.0.call(std::ptr::from_ref(batch).cast(), 1, scratch, stop) }
    }
}
