//! The routines on either side of the tessellator.
//!
//! In the control stage a lane is a patch, and a subgroup is the same invocation of eight patches. So lanes are full
//! at any size of patch, `InvocationId` is uniform, and a barrier is the cut that a workgroup has.

use super::link::{Linker, Outputs};
use super::record::{self, Record};
use super::resources::TextureClasses;
use super::vertex::{self, Recording, VertexBatch, VertexInputs, VertexKey};
use crate::ir::{Array, Builder, Builtin, LANES, Memory, Op, Output, StageOp, Value};
use crate::{Options, Routine, Scratch, Shader};
use gpu_core::Result;
use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, Ordering};

/// The patches between the two shaders.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PatchLayout {
    /// How many vertices each has; not zero.
    pub vertices: u32,
    /// The record of each of those.
    pub vertex: Record,
    /// The record of the patch itself, which starts with its levels.
    pub patch: Record,
}

impl PatchLayout {
    /// The layout for these two shaders, whose patches have this many vertices.
    pub fn new(control: &Shader, evaluation: &Shader, vertices: u32) -> Self {
        let vertex = control.record(Array::VerticesOut, evaluation.reads(Array::VerticesIn));
        Self { vertices, vertex, patch: control.record(Array::PatchOut, evaluation.reads(Array::PatchIn)) }
    }

    /// The record of a vertex of a patch. An element that the patch lacks stands for its last.
    fn vertex_index(&self, b: &Builder, patch: Value, element: Value) -> Value {
        b.iadd(b.imul(patch, self.vertices), b.umin(element, self.vertices - 1))
    }
}

/// What shapes a control routine, besides its shader and textures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ControlKey {
    /// The vertices of a patch that comes in; not zero.
    pub control_points: u32,
    /// Their records.
    pub input: Record,
    /// The patches that go out.
    pub output: PatchLayout,
}

/// The patches of one call. The arrays have room for `count` rounded up to whole batches.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ControlBatch {
    /// The draw, with this shader's table.
    pub inputs: *const VertexInputs,
    /// The records of the shaded vertices.
    pub records: *const u32,
    /// For each patch, the record of each control point; the padding names real ones.
    pub corners: *const u32,
    /// Takes the records of each patch's vertices.
    pub vertices: *mut u32,
    /// Takes the record of each patch.
    pub patches: *mut u32,
    /// How many patches there are.
    pub count: u32,
    /// The `PrimitiveId` of the first.
    pub first_primitive: u32,
}

/// A compiled tessellation control stage.
pub struct ControlRoutine {
    routine: Routine,
    key: ControlKey,
    subgroups_per_call: u32,
}

impl ControlRoutine {
    /// Compiles `shader` for this key and these textures.
    pub fn new(shader: &Shader, key: &ControlKey, classes: &TextureClasses, options: &Options) -> Result<Self> {
        let b = &Builder::new();
        let layout = &key.output;
        let call = b.emit(Op::Argument, &[]);
        let (inputs, patch) = (b.pointer_field(call, offset_of!(ControlBatch, inputs)), b.lanes(|lane| lane));
        let place = |array, element| match array {
            Array::PatchOut => (&layout.patch, b.pointer_field(call, offset_of!(ControlBatch, patches)), patch),
            _ => {
                let records = b.pointer_field(call, offset_of!(ControlBatch, vertices));
                (&layout.vertex, records, layout.vertex_index(b, patch, element))
            }
        };
        let subgroups_per_call = super::workgroup::each_subgroup(b, shader, layout.vertices, |invocation| {
            let linker = Linker { b, shader, table: b.emit(Op::Table, &[]), classes };
            let provide = |op, args: &[Value]| match op {
                StageOp::Read(Array::VerticesIn, word) => {
                    let corners = b.pointer_field(call, offset_of!(ControlBatch, corners));
                    let index = super::geometry::corner(b, corners, patch, key.control_points, args[0]);
                    key.input.load(b, b.pointer_field(call, offset_of!(ControlBatch, records)), index, word)
                }
                StageOp::Read(array, word) => {
                    let (record, records, index) = place(array, args[0]);
                    record.load_back(b, records, index, word)
                }
                StageOp::Write(array, first) => {
                    let (record, records, index) = place(array, args[0]);
                    record.store_run(
                        b,
                        records,
                        index,
                        b.and(args[1], b.ult(args[0], layout.vertices)),
                        first,
                        &args[2..],
                    );
                    index
                }
                StageOp::Builtin(Builtin::InvocationId) => invocation,
                StageOp::Builtin(Builtin::PatchVertices) => b.word(key.control_points),
                StageOp::Builtin(Builtin::PrimitiveId) => {
                    b.iadd(b.field(call, offset_of!(ControlBatch, first_primitive)), patch)
                }
                _ => vertex::of_draw(b, inputs, op),
            };
            // The padding has numbers of its own, with which a loop might never end.
            b.when(b.ult(patch, b.field(call, offset_of!(ControlBatch, count))), || _ = linker.inline(provide));
        });
        let name = format!("tessellation control shader {}", shader.0.name);
        let routine = Routine::new(&b.function(), &name, options)?;
        Ok(Self { routine, key: key.clone(), subgroups_per_call })
    }

    /// Shades the patches.
    ///
    /// # Safety
    /// The batch is as its fields say, the resources are live, and the textures have the compiled classes.
    pub unsafe fn run(&self, batch: &ControlBatch, scratch: &mut Scratch, stop: &AtomicBool) {
        let ControlKey { control_points, output: layout, .. } = &self.key;
        for first in (0..batch.count).step_by(LANES) {
            // SAFETY: the caller's promise; the part lies inside the batch.
            unsafe {
                let part = ControlBatch {
                    corners: batch.corners.add((first * control_points) as usize),
                    vertices: batch.vertices.add((first * layout.vertices) as usize * layout.vertex.words()),
                    patches: batch.patches.add(first as usize * layout.patch.words()),
                    count: batch.count - first,
                    first_primitive: batch.first_primitive.wrapping_add(first),
                    ..*batch
                };
                record::clear(part.vertices, &layout.vertex, LANES as u32 * layout.vertices);
                record::clear(part.patches, &layout.patch, LANES as u32);
                self.routine.call(
                    std::ptr::from_ref(&part).cast(),
                    (*batch.inputs).table,
                    self.subgroups_per_call,
                    scratch,
                    stop,
                );
            }
            scratch.pulse.beat.store(true, Ordering::Relaxed);
        }
    }
}

/// What shapes an evaluation routine, besides its shader and textures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EvaluationKey {
    /// The patches that come in.
    pub input: PatchLayout,
    /// Whether the third coordinate is what the others leave of 1, rather than zero.
    pub is_triangular: bool,
    /// What becomes of the vertices. It has no attributes. They carry their patch's `PrimitiveId`.
    pub shaded: VertexKey,
    /// What is recorded of them.
    pub recording: Recording,
}

/// The points of one call. The arrays have room for whole batches, and their padding repeats a real point.
#[repr(C)]
pub struct EvaluationBatch {
    /// Its `inputs` have this shader's table, and its `indices` name the patch of each point.
    pub shaded: VertexBatch,
    /// The first two coordinates of each point.
    pub coordinates: [*const f32; 2],
    /// The records of each patch's vertices.
    pub vertices: *const u32,
    /// The record of each patch.
    pub patches: *const u32,
    /// The `PrimitiveId` of patch 0.
    pub first_primitive: u32,
}

/// A compiled tessellation evaluation stage.
pub struct EvaluationRoutine(Routine);

/// A shader of up to this cost is linked twice: once more for batches of one patch, where a load serves all lanes.
const MAX_DOUBLED_COST: usize = 2000;

impl EvaluationRoutine {
    /// Compiles `shader` for this key and these textures.
    pub fn new(shader: &Shader, key: &EvaluationKey, classes: &TextureClasses, options: &Options) -> Result<Self> {
        let b = &Builder::new();
        let layout = &key.input;
        let call = b.emit(Op::Argument, &[]);
        let inputs = b.pointer_field(call, offset_of!(EvaluationBatch, shaded.inputs));
        let count = b.field(call, offset_of!(EvaluationBatch, shaded.count));
        b.repeat(0, count, LANES as u32, |first| {
            let row = |field| b.load(b.row(b.pointer_field(call, field), b.imul(first, 4), Memory::Constant), 4)[0];
            let [u, v] = [0, 1].map(|i| row(offset_of!(EvaluationBatch, coordinates) + i * size_of::<*const f32>()));
            let coordinates = [u, v, if key.is_triangular { b.fsub(b.fsub(1.0, u), v) } else { b.word(0) }];
            let linker = Linker { b, shader, table: b.emit(Op::Table, &[]), classes };
            let shade = |patch: Value| {
                let primitive = b.iadd(b.field(call, offset_of!(EvaluationBatch, first_primitive)), patch);
                let provide = |op, args: &[Value]| match op {
                    StageOp::Read(Array::PatchIn, word) => {
                        layout.patch.load(b, b.pointer_field(call, offset_of!(EvaluationBatch, patches)), patch, word)
                    }
                    StageOp::Read(_, word) => {
                        let records = b.pointer_field(call, offset_of!(EvaluationBatch, vertices));
                        layout.vertex.load(b, records, layout.vertex_index(b, patch, args[0]), word)
                    }
                    StageOp::Builtin(Builtin::TessCoord(axis)) => coordinates[usize::from(axis)],
                    StageOp::Builtin(Builtin::PatchVertices) => b.word(layout.vertices),
                    StageOp::Builtin(Builtin::PrimitiveId) => primitive,
                    _ => vertex::of_draw(b, inputs, op),
                };
                let mut outputs = Outputs::default();
                b.when(vertex::running_lanes(b, shader, first, count), || outputs = linker.inline(provide));
                outputs.insert(Output::PrimitiveId, primitive);
                vertex::store(b, &key.shaded, &key.recording, call, first, &outputs);
                []
            };
            let patch = row(offset_of!(EvaluationBatch, shaded.indices));
            let is_doubled = options.style.optimize && shader.cost() <= MAX_DOUBLED_COST && shader.can_interleave();
            let is_one_patch = if is_doubled { b.all(b.ieq(patch, b.permute(patch, 0))) } else { b.word(0) };
            b.branch(is_one_patch, || shade(b.permute(patch, 0)), || shade(patch));
        });
        Routine::new(&b.function(), &format!("tessellation evaluation shader {}", shader.0.name), options).map(Self)
    }

    /// Shades the points.
    ///
    /// # Safety
    /// The batch is as its fields say, the resources are live, and the textures have the compiled classes.
    pub unsafe fn run(&self, batch: &EvaluationBatch, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: the batch is as its fields say, the resources are live, and the textures have the compiled classes.
        unsafe { self.0.call(std::ptr::from_ref(batch).cast(), (*batch.shaded.inputs).table, 1, scratch, stop) }
    }
}
