//! The routine that runs one batch of a ray-tracing stage.
//!
//! Shaders meet at *packets*, which hold eight rays or calls. To trace, call or report, a batch fills a packet and
//! suspends at the cut that barriers use.

pub use crate::placement::Placement;
pub use crate::ray_packets::{ATTRIBUTE_WORDS, Batch, Found, MAX_ATTRIBUTE_BYTES, Packet, Request, Route, verdicts};
pub(crate) use crate::ray_packets::{incoming, of_batch, outgoing, suspend};

use super::link::Linker;
use super::resources::TextureClasses;
use crate::ir::{Address, Builder, Builtin, Memory, Op, ROW_BYTES, StageOp, TRUE, Value};
use crate::{Frame, Options, Pulse, Routine, Shader};
use gpu_core::Result;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

impl Shader {
    /// The rows of its incoming [`Packet`] that it reads and never changes.
    pub fn packet_rows(&self) -> impl Iterator<Item = usize> {
        self.0.function.insts.iter().filter_map(|inst| match inst.op {
            Op::Stage(StageOp::Builtin(Builtin::PacketRow(row))) => Some(row.into()),
            _ => None,
        })
    }

    /// Whether it reads any of these bytes of a [`Placement`].
    pub fn reads_placement(&self, bytes: Range<usize>) -> bool {
        self.0.function.has(|op| {
            matches!(op, Op::Stage(StageOp::Builtin(Builtin::PlacementWord(word))) if bytes.contains(&(4 * usize::from(word))))
        })
    }

    /// Whether a batch of this ray-tracing shader can make a [`Request`].
    pub fn suspends(&self) -> bool {
        self.0.function.insts.iter().any(|inst| inst.op == Op::Barrier)
    }

    /// The bytes of private memory that a batch has.
    pub fn private_bytes(&self) -> u32 {
        let storage = &self.0.function.storage;
        storage.private_bytes + storage.locals.iter().sum::<u32>() * ROW_BYTES
    }
}

/// A compiled shader of a ray-tracing pipeline.
pub struct RayRoutine(Routine);

impl RayRoutine {
    /// Compiles `shader` for these textures.
    pub fn new(shader: &Shader, classes: &TextureClasses, options: &Options) -> Result<Self> {
        let b = &Builder::new();
        let linker = Linker { b, shader, table: b.emit(Op::Table, &[]), classes };
        let provide = |op, _: &[Value]| match op {
            StageOp::Builtin(Builtin::Real) => b.word(TRUE),
            StageOp::Builtin(Builtin::PacketRow(row)) => {
                b.load(Address { memory: Memory::Constant, ..incoming(b, usize::from(row) * ROW_BYTES as usize) }, 4)[0]
            }
            // The loads of the four words of a group merge into one.
            StageOp::Builtin(Builtin::PlacementWord(word)) => {
                let first = offset_of!(Packet, placements) as u32 + 4 * u32::from(word & !3);
                let offsets = b.lanes(|lane| first + lane * size_of::<Placement>() as u32);
                b.load(b.trusted(incoming(b, 0).base, offsets, Memory::Constant), 16)[usize::from(word % 4)]
            }
            _ => b.word(0),
        };
        let is_absent = b.ieq(b.and(b.lanes(|lane| 1 << lane), of_batch(b, offset_of!(Batch, lanes))), 0);
        b.when(b.not(is_absent), || _ = linker.inline(provide));
        Routine::new(&b.function(), &format!("{} shader {}", shader.stage(), shader.0.name), options).map(Self)
    }

    /// Runs a batch, from where `frame` is suspended if it is, and says whether it is suspended again.
    ///
    /// # Safety
    /// The batch is as its fields say, its packets have room for the shader's payloads, the resources are live, and the
    /// textures have the compiled classes. A suspended frame was suspended by this routine, with this batch at this address.
    #[inline]
    pub unsafe fn advance(&self, batch: *mut Batch, frame: &mut Frame, pulse: &Pulse, stop: &AtomicBool) -> bool {
        // SAFETY: the batch is as its fields say, the resources are live, and the textures have the compiled classes.
        unsafe { self.0.advance([batch.cast(), (*batch).table], frame, pulse, stop) }
    }
}
