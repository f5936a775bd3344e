//! The routine that fetches, shades and projects vertices.
//!
//! A shaded vertex is a [`ScreenVertex`] and then the words that the fragment shader reads, padded to 16 bytes.

use super::link::{Linker, Outputs};
use super::record::Record;
use super::resources::TextureClasses;
use crate::fixed::texel;
use crate::ir::{Address, Builder, Builtin, Fetched, LANES, Memory, Op, Output, StageOp, TRUE, Value};
use crate::{Carried, Options, Routine, Scratch, Shader, math};
use gpu_core::limits::{MAX_CLIP_DISTANCES, SUBPIXEL_BITS};
use gpu_core::memory::Span;
use gpu_core::state::VertexAttribute;
use gpu_core::{Result, vk};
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
    /// In subpixels. If the vertex needs clipping, a bit for each plane that it is outside.
    pub y: i32,
    /// The depth.
    pub z: f32,
    /// The reciprocal of the clip-space w.
    pub inverse_w: f32,
}

impl ScreenVertex {
    /// The `x` of a vertex outside the guard band or the depth range, or with a negative clip or cull distance.
    pub const NEEDS_CLIPPING: i32 = i32::MIN;
    /// The bits of such a vertex's `y` from this one up stand for its distances.
    pub const FIRST_DISTANCE_BIT: u32 = 8;
}

/// The clip distances of a vertex.
pub type ClipDistances = [f32; MAX_CLIP_DISTANCES as usize];

/// Where a vertex sends the primitives that it provokes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Route {
    /// Below the number of layers.
    pub layer: u16,
    /// Below the number of viewports.
    pub viewport: u16,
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
    /// The projection onto a viewport, from a depth range that starts at -1 or at 0.
    pub fn new(viewport: &vk::Viewport, negative_one_to_one: bool) -> Self {
        let vk::Viewport { x, y, width, height, min_depth, max_depth } = *viewport;
        let unit = SUBPIXELS as f32;
        let span = max_depth - min_depth;
        let [span, at_zero] =
            if negative_one_to_one { [0.5 * span, 0.5 * (min_depth + max_depth)] } else { [span, min_depth] };
        let scale = [0.5 * width * unit, 0.5 * height * unit, span];
        Self { scale, offset: [x * unit + scale[0], y * unit + scale[1], at_zero] }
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
    /// One for each viewport.
    pub projections: *const Projection,
    /// How many viewports there are. A vertex that picks another gets the first.
    pub viewports: u32,
    /// The same for layers.
    pub layers: u32,
    /// `ViewIndex`.
    pub view: u32,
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
    /// How many instances after `instance` each vertex belongs to, if the key says that there are several.
    pub later_instances: *const u32,
    /// Takes the shaded vertices.
    pub vertices: *mut u32,
    /// Takes the clip-space positions.
    pub positions: *mut [f32; 4],
    /// Takes the point sizes, if the key asks for them.
    pub point_sizes: *mut f32,
    /// Takes the clip distances, if the shader writes any. The others are zero.
    pub clip_distances: *mut ClipDistances,
    /// Takes the routes, if the shader writes a layer or a viewport.
    pub routes: *mut Route,
    /// Takes the record of each vertex, if there is a [`Recording`].
    pub records: *mut u32,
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
    /// Whether it starts at -w.
    pub negative_one_to_one: bool,
    /// Whether point sizes are wanted.
    pub points: bool,
    /// Whether a call has the vertices of several instances.
    pub packs_instances: bool,
}

/// What a stage stores of its vertices for the next one, or for transform feedback. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Recording {
    /// The record of each vertex.
    pub record: Record,
    /// Whether that is all, since the vertices do not go to the rasterizer.
    pub skips_projection: bool,
}

impl VertexKey {
    /// The outputs that projection looks at.
    pub fn projected_outputs(&self) -> impl Iterator<Item = Output> {
        let distances = (0..MAX_CLIP_DISTANCES as u8).flat_map(|i| [Output::ClipDistance(i), Output::CullDistance(i)]);
        let fixed = (0..4).map(Output::Position).chain(distances).chain([Output::Layer, Output::ViewportIndex]);
        fixed
            .chain(self.points.then_some(Output::PointSize))
            .chain(self.carried.iter().filter_map(|word| word.source()))
    }
}

/// A compiled vertex stage.
pub struct VertexRoutine(Routine);

/// Where the attribute at `location` lies and how many bytes it has there, if the pipeline feeds it.
fn locate<'a>(
    b: &Builder,
    key: &'a VertexKey,
    inputs: Value,
    [index, instance]: [Value; 2],
    location: u8,
) -> Option<(&'a VertexAttribute, Address, u32)> {
    // An attribute of more than 16 bytes goes on in the next location.
    let skipped = |attribute: &VertexAttribute| u32::from(location).wrapping_sub(attribute.location).saturating_mul(16);
    let i = key.attributes.iter().position(|attribute| skipped(attribute) < attribute.format.bytes())?;
    let VertexAttribute { format, offset, stride, per_instance, divisor, .. } = key.attributes[i];
    let (base, limit) = b.span_field(b.pointer_field(inputs, offset_of!(VertexInputs, buffers)), i * size_of::<Span>());
    let first = || b.field(inputs, offset_of!(VertexInputs, base_instance));
    let element = match (per_instance, divisor) {
        (false, _) => index,
        (true, 0) => first(),
        (true, 1) => instance,
        (true, _) => b.iadd(first(), math::udiv(b, b.isub(instance, first()), b.word(divisor))),
    };
    // An element far past the buffer must not wrap around into it, so it becomes the last whose bytes lie below 2^32.
    let last = (u32::MAX - (format.bytes() - 1)).saturating_sub(offset) / stride.max(1);
    let offset = b.iadd(b.imul(b.umin(element, last), stride), offset);
    let skipped = skipped(&key.attributes[i]);
    let address = Address { base, offset: b.iadd(offset, skipped), limit, memory: Memory::Constant };
    Some((&key.attributes[i], address, (format.bytes() - skipped).min(16)))
}

fn fetch(b: &Builder, key: &VertexKey, inputs: Value, vertex: [Value; 2], slot: u8) -> Value {
    let Some((attribute, address, bytes)) = locate(b, key, inputs, vertex, slot / 4) else { return b.word(0) };
    texel::decode(b, attribute.format, &b.load(address, bytes))[usize::from(slot % 4)]
}

fn describe_fetch(b: &Builder, located: Option<(&VertexAttribute, Address, u32)>, fact: Fetched) -> Value {
    match (located, fact) {
        (None, Fetched::Buffer) => b.emit(Op::Zeros, &[]),
        (None, _) => b.word(0),
        (Some((_, address, _)), Fetched::Buffer) => address.base,
        (Some((_, address, _)), Fetched::Size) => address.limit,
        (Some((_, address, _)), Fetched::Offset) => address.offset,
        (Some((attribute, ..)), Fetched::Binding) => b.word(attribute.binding),
        (Some((.., bytes)), Fetched::Bytes) => b.word(bytes),
    }
}

/// The layer or the viewport that the shader has picked, if it has, out of the count at `field`.
fn picked(b: &Builder, inputs: Value, outputs: &Outputs, output: Output, field: usize) -> Option<Value> {
    outputs.get(&output).map(|&index| b.and(index, b.ult(index, b.field(inputs, field))))
}

fn project(b: &Builder, key: &VertexKey, inputs: Value, outputs: &Outputs, viewport: Value) -> [Value; 4] {
    let [x, y, z, w] = [0, 1, 2, 3].map(|i| outputs.get(&Output::Position(i)).copied().unwrap_or(b.word(0)));
    let field = |array: usize, axis: usize| {
        let offset = b.iadd(b.imul(viewport, size_of::<Projection>() as u32), (array + 4 * axis) as u32);
        b.load(b.trusted(b.pointer_field(inputs, offset_of!(VertexInputs, projections)), offset, Memory::Constant), 4)
            [0]
    };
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
        let near = if key.negative_one_to_one { b.fneg(w) } else { b.word(0) };
        inside = b.and(inside, b.and(b.fle(near, z), b.fle(z, w)));
        planes.extend([b.flt(z, near), b.flt(w, z)]);
    }
    planes.resize(ScreenVertex::FIRST_DISTANCE_BIT as usize, b.word(0));
    let distances = (0..MAX_CLIP_DISTANCES as u8).flat_map(|i| [Output::ClipDistance(i), Output::CullDistance(i)]);
    for &distance in distances.filter_map(|output| outputs.get(&output)) {
        planes.push(b.flt(distance, 0.0));
        inside = b.and_not(b.flt(distance, 0.0), inside);
    }
    let snapped = [window_x, window_y].map(|c| b.round_to_int(c));
    let marked = || {
        let outside = (0..).zip(&planes).fold(b.word(0), |bits, (i, &plane)| b.or(bits, b.and(plane, 1u32 << i)));
        [b.select(inside, snapped[0], ScreenVertex::NEEDS_CLIPPING), b.select(inside, snapped[1], outside)]
    };
    let [x, y] = b.branch(b.all(inside), || snapped, marked);
    [x, y, depth, inverse_w]
}

/// Stores the batch of vertices from `first` on into the arrays of the [`VertexBatch`] at `call`.
pub(super) fn store(b: &Builder, key: &VertexKey, recording: &Recording, call: Value, first: Value, outputs: &Outputs) {
    let records = b.pointer_field(call, offset_of!(VertexBatch, records));
    recording.record.store(b, records, b.iadd(first, b.lanes(|lane| lane)), b.word(TRUE), outputs);
    if recording.skips_projection {
        return;
    }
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
    if (0..MAX_CLIP_DISTANCES as u8).any(|i| outputs.contains_key(&Output::ClipDistance(i))) {
        for first in (0..MAX_CLIP_DISTANCES as u8).step_by(4) {
            let at = array(offset_of!(VertexBatch, clip_distances), size_of::<ClipDistances>(), 4 * usize::from(first));
            b.store(at, 16, TRUE, &[0, 1, 2, 3].map(|i| output(Output::ClipDistance(first + i))));
        }
    }
    let inputs = b.pointer_field(call, offset_of!(VertexBatch, inputs));
    let route = [
        picked(b, inputs, outputs, Output::Layer, offset_of!(VertexInputs, layers)),
        picked(b, inputs, outputs, Output::ViewportIndex, offset_of!(VertexInputs, viewports)),
    ];
    let [layer, viewport] = route.map(|index| index.unwrap_or(b.word(0)));
    if route != [None; 2] {
        b.store(array(offset_of!(VertexBatch, routes), 4, 0), 4, TRUE, &[b.or(layer, b.shl(viewport, 16))]);
    }
    let mut words = project(b, key, inputs, outputs, viewport).to_vec();
    words.extend(key.carried.iter().map(|&carried| carried.source().map_or(b.word(0), output)));
    words.resize(vertex_words(key.carried.len()), b.word(0));
    for (i, group) in words.chunks(4).enumerate() {
        b.store(array(offset_of!(VertexBatch, vertices), 4 * words.len(), 16 * i), 16, TRUE, group);
    }
}

/// What a shader of any stage before the rasterizer learns from the [`VertexInputs`] at `inputs`.
pub(super) fn of_draw(b: &Builder, inputs: Value, op: StageOp) -> Value {
    match op {
        StageOp::Builtin(Builtin::Real) => b.word(TRUE),
        StageOp::Builtin(Builtin::BaseVertex) => b.field(inputs, offset_of!(VertexInputs, base_vertex)),
        StageOp::Builtin(Builtin::BaseInstance) => b.field(inputs, offset_of!(VertexInputs, base_instance)),
        StageOp::Builtin(Builtin::DrawIndex) => b.field(inputs, offset_of!(VertexInputs, draw_index)),
        StageOp::Builtin(Builtin::ViewIndex) => b.field(inputs, offset_of!(VertexInputs, view)),
        _ => b.word(0),
    }
}

/// The lanes that run in the batch from `first` on. The padding repeats a real item, and runs too unless the shader
/// could tell.
pub(super) fn running_lanes(b: &Builder, shader: &Shader, first: Value, count: Value) -> Value {
    let can_tell = shader.has_effects() || shader.crosses_quads();
    if can_tell { b.slt(b.iadd(first, b.lanes(|lane| lane)), count) } else { b.word(TRUE) }
}

impl VertexRoutine {
    /// Compiles `shader` for this key and these textures.
    pub fn new(shader: &Shader, key: &VertexKey, classes: &TextureClasses, options: &Options) -> Result<Self> {
        Self::recording(shader, key, &Recording::default(), classes, options)
    }

    /// As [`Self::new`], for vertices that are also recorded.
    pub fn recording(
        shader: &Shader,
        key: &VertexKey,
        recording: &Recording,
        classes: &TextureClasses,
        options: &Options,
    ) -> Result<Self> {
        let b = &Builder::new();
        let call = b.emit(Op::Argument, &[]);
        let inputs = b.pointer_field(call, offset_of!(VertexBatch, inputs));
        let count = b.field(call, offset_of!(VertexBatch, count));
        let instance = b.field(call, offset_of!(VertexBatch, instance));
        b.repeat(0, count, LANES as u32, |first| {
            let own = |array| b.load(b.row(b.pointer_field(call, array), b.imul(first, 4), Memory::Constant), 4)[0];
            let index = own(offset_of!(VertexBatch, indices));
            let later = if key.packs_instances { own(offset_of!(VertexBatch, later_instances)) } else { b.word(0) };
            let instance = b.iadd(instance, later);
            let linker = Linker { b, shader, table: b.emit(Op::Table, &[]), classes };
            let provide = |op, _: &[Value]| match op {
                StageOp::Input(slot) => fetch(b, key, inputs, [index, instance], slot),
                StageOp::Fetched(location, fact) => {
                    describe_fetch(b, locate(b, key, inputs, [index, instance], location), fact)
                }
                StageOp::Builtin(Builtin::VertexIndex) => index,
                StageOp::Builtin(Builtin::InstanceIndex) => instance,
                _ => of_draw(b, inputs, op),
            };
            let mut outputs = Outputs::default();
            b.when(running_lanes(b, shader, first, count), || outputs = linker.inline(provide));
            store(b, key, recording, call, first, &outputs);
        });
        Routine::new(&b.function(), &format!("vertex shader {}", shader.0.name), options).map(Self)
    }

    /// About how many instructions a batch takes.
    pub fn cost(&self) -> usize {
        self.0.loop_cost()
    }

    /// Shades the vertices.
    ///
    /// # Safety
    /// The batch is as its fields say, the resources are live, and the textures have the compiled classes.
    pub unsafe fn run(&self, batch: &VertexBatch, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: the batch is as its fields say, the resources are live, and the textures have the compiled classes.
        unsafe { self.0.call(std::ptr::from_ref(batch).cast(), (*batch.inputs).table, 1, scratch, stop) }
    }
}
