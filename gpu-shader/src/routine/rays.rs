//! The routine that runs one batch of a ray-tracing stage.
//!
//! Shaders meet at *records*, one for each ray or call. A batch reads the records of any eight callers, so hits can be
//! regrouped without moving data. To trace, call or report, it fills records and suspends at the cut that barriers use.

pub use crate::query::Transforms;
pub use crate::ray_records::{
    ATTRIBUTE_WORDS, Batch, MAX_ATTRIBUTE_BYTES, PAYLOAD_OFFSET, Record, Request, Route, Verdict,
};
pub(crate) use crate::ray_records::{incoming, of_batch, outgoing, suspend};

use super::link::Linker;
use super::resources::TextureClasses;
use crate::ir::{Address, Builder, Builtin, Memory, Op, StageOp, TRUE, Value};
use crate::{Frame, Options, Pulse, Routine, Shader};
use gpu_core::Result;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

impl Shader {
    fn reads_record(&self, bytes: Range<usize>) -> bool {
        self.0.function.has(|op| {
            matches!(op, Op::Stage(StageOp::Builtin(Builtin::RayWord(word))) if bytes.contains(&(4 * usize::from(word))))
        })
    }

    /// Whether it reads [`Record::transforms`].
    pub fn reads_transforms(&self) -> bool {
        self.reads_record(offset_of!(Record, transforms)..size_of::<Record>())
    }

    /// Whether it reads [`Record::launch_id`].
    pub fn reads_launch_id(&self) -> bool {
        self.reads_record(offset_of!(Record, launch_id)..offset_of!(Record, table_offset))
    }

    /// Whether a batch of this ray-tracing shader can make a [`Request`].
    pub fn suspends(&self) -> bool {
        self.0.function.insts.iter().any(|inst| inst.op == Op::Barrier)
    }

    /// The bytes of private memory that a batch has.
    pub fn private_bytes(&self) -> u32 {
        let storage = &self.0.function.storage;
        storage.private_bytes + storage.locals.iter().sum::<u32>() * crate::ir::ROW_BYTES
    }
}

/// A compiled shader of a ray-tracing pipeline.
pub struct RayRoutine(Routine);

impl RayRoutine {
    /// Compiles `shader` for these textures, and for records that lie `stride` bytes apart and hold its payloads.
    pub fn new(shader: &Shader, stride: u32, classes: &TextureClasses, options: &Options) -> Result<Self> {
        assert!(PAYLOAD_OFFSET as u32 + shader.interface().payload_bytes.next_multiple_of(16) <= stride);
        let b = &Builder::new();
        let linker = Linker { b, shader, table: b.emit(Op::Table, &[]), classes };
        let provide = |op, _: &[Value]| match op {
            StageOp::Builtin(Builtin::Real) => b.word(TRUE),
            StageOp::Builtin(Builtin::RecordStride) => b.word(stride),
            // The loads of the four words of a group merge into one.
            StageOp::Builtin(Builtin::RayWord(word)) => {
                let group = Address { memory: Memory::Constant, ..incoming(b, 4 * usize::from(word & !3)) };
                b.load(group, 16)[usize::from(word % 4)]
            }
            _ => b.word(0),
        };
        b.when(b.ult(b.lanes(|lane| lane), of_batch(b, offset_of!(Batch, count))), || _ = linker.inline(provide));
        Routine::new(&b.function(), &format!("{} shader {}", shader.stage(), shader.0.name), options).map(Self)
    }

    /// Runs a batch, from where `frame` is suspended if it is, and says whether it is suspended again.
    ///
    /// # Safety
    /// The batch is as its fields say, the resources are live, and the textures have the compiled classes. A suspended
    /// frame was suspended by this routine, with this batch at this address.
    #[inline]
    pub unsafe fn advance(&self, batch: *mut Batch, frame: &mut Frame, pulse: &Pulse, stop: &AtomicBool) -> bool {
        // SAFETY: the batch is as its fields say, the resources are live, and the textures have the compiled classes.
        unsafe { self.0.advance([batch.cast(), (*batch).table], frame, pulse, stop) }
    }
}
