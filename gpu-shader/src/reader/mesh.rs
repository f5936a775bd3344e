//! What task and mesh shaders share with the engine: the payload, the counts and the corners of primitives. The
//! variables of `SPV_NV_mesh_shader` and the instructions of `SPV_EXT_mesh_shader` reach the same memory.

use super::decorations::Decorations;
use super::layout::Layout;
use super::parse::Instruction;
use super::pointer::{Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{Kind, TypeId};
use crate::interface::{Primitive, Stage};
use crate::ir::{Memory, Shared, Value};
use gpu_core::Result;
use gpu_core::limits::MAX_TASK_PAYLOAD_BYTES;
use spirv::{BuiltIn, Op};

impl Reader<'_> {
    fn shared_location(&self, shared: Shared, offset: Value) -> Location {
        let interface = &self.interface;
        let end = match shared {
            Shared::Payload => interface.payload_bytes,
            Shared::Counts => 12,
            Shared::Corners => {
                4 * interface.output_primitives * interface.output_primitive.map_or(0, Primitive::vertices)
            }
        };
        let is_read_only = shared == Shared::Payload && self.stage == Stage::Mesh;
        let memory = if is_read_only { Memory::Constant } else { Memory::Exclusive };
        Location::new(Region::Shared { shared, end }, offset, Layout::WORDS, memory)
    }

    /// An Input or an Output variable, if it lies in that memory.
    pub(super) fn declare_shared(&mut self, ty: TypeId, decorations: Decorations) -> Result<Option<Pointer>> {
        use BuiltIn::*;
        let (stage, shared) = match decorations.builtin {
            None if decorations.per_task => return self.declare_payload(ty, true).map(Some),
            Some(TaskCountNV) => (Stage::Task, Shared::Counts),
            Some(PrimitiveCountNV) => (Stage::Mesh, Shared::Counts),
            Some(
                PrimitiveIndicesNV | PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT,
            ) => (Stage::Mesh, Shared::Corners),
            _ => return Ok(None),
        };
        self.require_stage(stage, "this builtin")?;
        Ok(Some(Pointer { ty, place: Place::Memory(self.shared_location(shared, self.b.word(0))) }))
    }

    /// With `heeds_offsets`, a block that has offsets is laid out by them.
    pub(super) fn declare_payload(&mut self, ty: TypeId, heeds_offsets: bool) -> Result<Pointer> {
        ensure!(matches!(self.stage, Stage::Task | Stage::Mesh), "a payload belongs to a task or a mesh shader");
        ensure!(self.types[ty].is_data, "a payload holds only plain data");
        let (layout, declared, footprint) = match &self.types[ty].kind {
            Kind::Struct(block) if heeds_offsets && block.explicit_bytes > 0 => {
                (Layout::BLOCK, block.explicit_bytes, block.explicit_bytes)
            }
            _ => (Layout::WORDS, self.types[ty].bytes, self.types[ty].words.saturating_mul(4)),
        };
        ensure!(declared <= MAX_TASK_PAYLOAD_BYTES, "the payload passes the limit of {MAX_TASK_PAYLOAD_BYTES} bytes");
        self.interface.payload_bytes = self.interface.payload_bytes.max(footprint);
        let at = Location { layout, ..self.shared_location(Shared::Payload, self.b.word(0)) };
        Ok(Pointer { ty, place: Place::Memory(at) })
    }

    /// `OpEmitMeshTasksEXT`, `OpSetMeshOutputsEXT` and `OpWritePackedPrimitiveIndices4x8NV`.
    pub(super) fn mesh_instruction(&mut self, inst: Instruction) -> Result<()> {
        let (b, operand) = (self.b, |index| self.index(inst.word(index)?));
        let (stage, shared, offset, words) = match inst.op {
            Op::EmitMeshTasksEXT => {
                (Stage::Task, Shared::Counts, b.word(0), vec![operand(0)?, operand(1)?, operand(2)?])
            }
            Op::SetMeshOutputsEXT => (Stage::Mesh, Shared::Counts, b.word(0), vec![operand(1)?, operand(0)?]),
            _ => {
                let packed = operand(1)?;
                let corners = (0..4u32).map(|byte| b.and(b.shr(packed, 8 * byte), 0xff));
                (Stage::Mesh, Shared::Corners, b.imul(b.umin(operand(0)?, 1 << 16), 4), corners.collect())
            }
        };
        self.require_stage(stage, format_args!("Op{:?}", inst.op))?;
        // The last corners may end before the packed four do, so each has a check of its own.
        let step = if shared == Shared::Corners { 1 } else { words.len() };
        // The counts of a workgroup are those that its first invocation gives.
        let writers =
            if shared == Shared::Counts { b.and(b.active(), b.ieq(self.local_index(), 0)) } else { b.active() };
        for (skipped, group) in (0u32..).step_by(4).zip(words.chunks(step)) {
            let address = self.address(self.shared_location(shared, b.iadd(offset, skipped)), &[]);
            b.store(address, 4 * group.len() as u32, writers, group);
        }
        Ok(())
    }
}
