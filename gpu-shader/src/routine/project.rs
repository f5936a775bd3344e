//! The routine that projects the vertices which a geometry or a mesh shader has made. It runs no shader.

use super::link::Outputs;
use super::record::Record;
use super::vertex::{self, Recording, VertexBatch, VertexKey};
use crate::ir::{Builder, LANES, Memory, Op};
use crate::{Options, Routine, Scratch};
use gpu_core::Result;
use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

/// What shapes the routine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProjectKey {
    /// The records of the vertices.
    pub vertex: Record,
    /// Those of a mesh's primitives; otherwise empty.
    pub primitive: Record,
    /// What becomes of the vertices. It has no attributes.
    pub shaded: VertexKey,
}

/// The vertices of one call.
#[repr(C)]
pub struct ProjectBatch {
    /// Its `indices` name the record of each vertex.
    pub shaded: VertexBatch,
    /// The records of the vertices.
    pub vertices: *const u32,
    /// The records of the primitives. This and the next are read only if the key's record is not empty.
    pub primitives: *const u32,
    /// The record of each vertex's primitive; the padding repeats a real one.
    pub primitive_indices: *const u32,
}

/// A compiled projection.
pub struct ProjectRoutine(Routine);

impl ProjectRoutine {
    /// Compiles it for this key.
    pub fn new(key: &ProjectKey, options: &Options) -> Result<Self> {
        let b = &Builder::new();
        let call = b.emit(Op::Argument, &[]);
        let sources = [
            (&key.vertex, offset_of!(ProjectBatch, vertices), offset_of!(ProjectBatch, shaded.indices)),
            (&key.primitive, offset_of!(ProjectBatch, primitives), offset_of!(ProjectBatch, primitive_indices)),
        ];
        b.repeat(0, b.field(call, offset_of!(ProjectBatch, shaded.count)), LANES as u32, |first| {
            let mut outputs = Outputs::default();
            for (record, records, indices) in sources {
                let index = b.load(b.row(b.pointer_field(call, indices), b.imul(first, 4), Memory::Constant), 4)[0];
                let load = |&output| (output, record.load(b, b.pointer_field(call, records), index, output));
                outputs.extend(record.outputs().iter().map(load));
            }
            vertex::store(b, &key.shaded, &Recording::default(), call, first, &outputs);
        });
        Routine::new(&b.function(), "projection", options).map(Self)
    }

    /// Projects the vertices.
    ///
    /// # Safety
    /// The batch is as its fields say, and every index names a record.
    pub unsafe fn run(&self, batch: &ProjectBatch, scratch: &mut Scratch, stop: &AtomicBool) {
        // SAFETY: the batch is as its fields say, and every index names a record.
        unsafe { self.0.call_plain(std::ptr::from_ref(batch).cast(), scratch, stop) }
    }
}
