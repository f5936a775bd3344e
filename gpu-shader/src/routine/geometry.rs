//! The routine that runs a geometry shader. A lane is one *run*: one invocation for one primitive.
//!
//! Each run owns `Interface::output_vertices` places in the output arrays, and fills them from the first on.

pub use crate::ir::STARTS_STRIP;

use super::link::{Linker, Outputs};
use super::record::Record;
use super::resources::TextureClasses;
use super::vertex::{self, VertexInputs};
use crate::interface::Primitive;
use crate::ir::{Builder, Builtin, LANES, Memory, Op, Output, StageOp, TRUE, Value};
use crate::{Options, Routine, Scratch, Shader};
use gpu_core::Result;
use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

/// What shapes a geometry routine, besides its shader and textures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GeometryKey {
    /// The records of the vertices that come in.
    pub input: Record,
    /// Those of the vertices that are emitted.
    pub output: Record,
}

/// The runs of one call. The arrays have room for `count` rounded up to whole batches, and their padding repeats a
/// real run.
#[repr(C)]
pub struct GeometryBatch {
    /// The draw, with this shader's table.
    pub inputs: *const VertexInputs,
    /// The records of the vertices that come in.
    pub records: *const u32,
    /// For each run, the record of each vertex of its primitive.
    pub corners: *const u32,
    /// The `PrimitiveId` of each run.
    pub primitive_ids: *const u32,
    /// The `InvocationId` of each run.
    pub invocation_ids: *const u32,
    /// Takes the record of each emitted vertex.
    pub vertices: *mut u32,
    /// Takes its tag: see [`STARTS_STRIP`].
    pub tags: *mut u32,
    /// Takes how many vertices each run has emitted, which is never more than it has places.
    pub emitted: *mut u32,
    /// How many runs there are; not zero.
    pub count: u32,
}

/// A compiled geometry stage.
pub struct GeometryRoutine(Routine);

/// Entry `element` of `item`, in a list with `count` entries for each item. One that it lacks stands for its last.
pub(super) fn corner(b: &Builder, corners: Value, item: Value, count: u32, element: Value) -> Value {
    let entry = b.iadd(b.imul(item, count), b.umin(element, count - 1));
    b.load(b.trusted(corners, b.imul(entry, 4), Memory::Constant), 4)[0]
}

impl GeometryRoutine {
    /// Compiles `shader` for this key and these textures.
    pub fn new(shader: &Shader, key: &GeometryKey, classes: &TextureClasses, options: &Options) -> Result<Self> {
        let b = &Builder::new();
        let interface = shader.interface();
        let call = b.emit(Op::Argument, &[]);
        let array = |field| b.pointer_field(call, field);
        let inputs = array(offset_of!(GeometryBatch, inputs));
        let count = b.field(call, offset_of!(GeometryBatch, count));
        let corners = interface.input_primitive.map_or(1, Primitive::vertices);
        b.repeat(0, count, LANES as u32, |first| {
            let run = b.iadd(first, b.lanes(|lane| lane));
            let row = |field, memory| b.row(array(field), b.imul(first, 4), memory);
            let linker = Linker { b, shader, table: b.emit(Op::Table, &[]), classes };
            let provide = |op, args: &[Value], outputs: &Outputs| match op {
                StageOp::Read(_, word) => {
                    let index = corner(b, array(offset_of!(GeometryBatch, corners)), run, corners, args[0]);
                    key.input.load(b, array(offset_of!(GeometryBatch, records)), index, word)
                }
                StageOp::Emit => {
                    let place = b.iadd(b.imul(run, interface.output_vertices), args[0]);
                    let mask = args[1];
                    key.output.store(b, array(offset_of!(GeometryBatch, vertices)), place, mask, outputs);
                    let tag = b.trusted(array(offset_of!(GeometryBatch, tags)), b.imul(place, 4), Memory::Exclusive);
                    b.store(tag, 4, mask, &args[2..]);
                    place
                }
                StageOp::Builtin(Builtin::PrimitiveId) => {
                    b.load(row(offset_of!(GeometryBatch, primitive_ids), Memory::Constant), 4)[0]
                }
                StageOp::Builtin(Builtin::InvocationId) if interface.invocations > 1 => {
                    b.load(row(offset_of!(GeometryBatch, invocation_ids), Memory::Constant), 4)[0]
                }
                _ => vertex::of_draw(b, inputs, op),
            };
            let emitted = b.var(0);
            b.when(vertex::running_lanes(b, shader, first, count), || {
                linker.inline_emitting(provide).get(&Output::Emitted).into_iter().for_each(|&own| b.set(emitted, own));
            });
            b.store(row(offset_of!(GeometryBatch, emitted), Memory::Exclusive), 4, TRUE, &[b.get(emitted)]);
        });
        Routine::new(&b.function(), &format!("geometry shader {}", shader.0.name), options).map(Self)
    }

    /// Runs the shader.
    ///
    /// # Safety
    /// The batch is as its fields say, the resources are live, and the textures have the compiled classes.
    pub unsafe fn run(&self, batch: &GeometryBatch, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: the batch is as its fields say, the resources are live, and the textures have the compiled classes.
        unsafe { self.0.call(std::ptr::from_ref(batch).cast(), (*batch.inputs).table, 1, scratch, stop) }
    }
}
