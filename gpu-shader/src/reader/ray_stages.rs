//! The variables, builtins and instructions of the six stages of a ray-tracing pipeline.
//!
//! Payloads and attributes are local variables, which are copied from and to a [`Record`] where shaders meet.

use super::layout::Layout;
use super::parse::Instruction;
use super::pointer::{Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{Kind, TypeId};
use crate::interface::Stage;
use crate::ir::{Address, Builtin, Memory, StageOp, TRUE, Value};
use crate::query::Transforms;
use crate::routine::rays::{
    self, ATTRIBUTE_WORDS, Batch, MAX_ATTRIBUTE_BYTES, PAYLOAD_OFFSET, Record, Request, Verdict,
};
use gpu_core::Result;
use spirv::{BuiltIn, Op, StorageClass};
use std::mem::offset_of;

/// The stages that have a builtin, where it lies in a record, and its number of words.
fn field_of(builtin: BuiltIn) -> Option<(&'static [Stage], usize, usize)> {
    use {BuiltIn::*, Stage::*};
    const OF_HIT: &[Stage] = &[Intersection, AnyHit, ClosestHit];
    const OF_RAY: &[Stage] = &[Intersection, AnyHit, ClosestHit, Miss];
    Some(match builtin {
        LaunchIdKHR => (&Stage::OF_RAYS, offset_of!(Record, launch_id), 3),
        WorldRayOriginKHR => (OF_RAY, offset_of!(Record, ray.origin), 3),
        WorldRayDirectionKHR => (OF_RAY, offset_of!(Record, ray.direction), 3),
        RayTminKHR => (OF_RAY, offset_of!(Record, ray.t_min), 1),
        RayTmaxKHR => (OF_RAY, offset_of!(Record, hit.t), 1),
        IncomingRayFlagsKHR => (OF_RAY, offset_of!(Record, ray.flags), 1),
        CullMaskKHR => (OF_RAY, offset_of!(Record, ray.mask), 1),
        PrimitiveId => (OF_HIT, offset_of!(Record, hit.primitive), 1),
        InstanceId => (OF_HIT, offset_of!(Record, hit.instance), 1),
        InstanceCustomIndexKHR => (OF_HIT, offset_of!(Record, hit.custom_index), 1),
        RayGeometryIndexKHR => (OF_HIT, offset_of!(Record, hit.geometry), 1),
        HitKindKHR => (&[AnyHit, ClosestHit], offset_of!(Record, hit_kind), 1),
        ObjectRayOriginKHR => (OF_HIT, offset_of!(Record, transforms.object_ray), 3),
        ObjectRayDirectionKHR => (OF_HIT, offset_of!(Record, transforms.object_ray) + 12, 3),
        ObjectToWorldKHR => (OF_HIT, offset_of!(Record, transforms.instance.object_to_world), 12),
        WorldToObjectKHR => (OF_HIT, offset_of!(Record, transforms.instance.world_to_object), 12),
        _ => return None,
    })
}

impl Reader<'_> {
    fn require_one_of(&self, stages: &[Stage], what: impl std::fmt::Display) -> Result<()> {
        ensure!(stages.contains(&self.stage), "{what} does not belong in the {} stage", self.stage);
        Ok(())
    }

    /// A word of the incoming record that does not change while the shader runs.
    fn record_word(&self, offset: usize) -> Value {
        self.b.stage(StageOp::Builtin(Builtin::RayWord((offset / 4) as u8)), &[])
    }

    /// A word of a builtin, if this is a ray-tracing stage and the builtin is one of theirs.
    pub(super) fn ray_builtin(&self, builtin: BuiltIn, word: u32) -> Result<Option<Value>> {
        let b = self.b;
        let word = word as usize;
        if !self.stage.is_of_rays() {
            return Ok(None);
        }
        if builtin == BuiltIn::LaunchSizeKHR && word < 3 {
            return Ok(Some(rays::of_batch(b, offset_of!(Batch, launch_size) + 4 * word)));
        }
        let Some((stages, field, words)) = field_of(builtin) else { return Ok(None) };
        self.require_one_of(stages, format_args!("the builtin {builtin:?}"))?;
        ensure!(word < words, "the builtin {builtin:?} has no component {word}");
        Ok(Some(match (builtin, words) {
            // Each hit that is accepted shortens the ray.
            (BuiltIn::RayTmaxKHR, _) if self.stage == Stage::Intersection => b.load(rays::incoming(b, field), 4)[0],
            (_, 12) => self.record_word(field + Transforms::matrix_offset(word)),
            _ => self.record_word(field + 4 * word),
        }))
    }

    /// Fills a variable from the records at `start`.
    fn receive(&mut self, variable: &Pointer, start: Address) -> Result<()> {
        let b = self.b;
        let bytes = 4 * self.types.value_words(variable.ty)? as u32;
        let group = |done: u32| b.load(Address { offset: b.iadd(start.offset, done), ..start }, (bytes - done).min(16));
        self.store(variable, &(0..bytes).step_by(16).flat_map(group).collect::<Vec<_>>())
    }

    /// Writes the records at `start` in all lanes, which is quickest. Those of lanes that are not active are idle.
    fn send(&self, start: Address, words: &[Value]) {
        for (done, group) in (0u32..).step_by(16).zip(words.chunks(4)) {
            let at = Address { offset: self.b.iadd(start.offset, done), ..start };
            self.b.store(at, 4 * group.len() as u32, TRUE, group);
        }
    }

    /// Writes a payload in whole groups of four words, which are quicker to scatter. A record has room for that.
    fn send_payload(&self, start: Address, words: &[Value]) {
        let mut padded = words.to_vec();
        padded.resize(words.len().next_multiple_of(4), self.b.word(0));
        self.send(start, if words.len() == 1 { words } else { &padded });
    }

    fn note_payload(&mut self, ty: TypeId) -> Result<()> {
        self.interface.payload_bytes = self.interface.payload_bytes.max(4 * self.types.value_words(ty)? as u32);
        Ok(())
    }

    /// A payload, callable data or hit attributes.
    pub(super) fn declare_ray_variable(&mut self, inst: Instruction, class: StorageClass) -> Result<()> {
        use {Stage::*, StorageClass::*};
        let stages: &[Stage] = match class {
            IncomingRayPayloadKHR => &[AnyHit, ClosestHit, Miss],
            IncomingCallableDataKHR => &[Callable],
            HitAttributeKHR => &[Intersection, AnyHit, ClosestHit],
            _ => &Stage::OF_RAYS,
        };
        self.require_one_of(stages, format_args!("the storage class {class:?}"))?;
        self.declare_local(inst)?;
        let b = self.b;
        let variable = self.pointer(inst.word(1)?)?;
        match class {
            // Shipped shaders declare a second one by mistake, as a place to work in. Only one can be the caller's.
            IncomingRayPayloadKHR | IncomingCallableDataKHR if self.rays.incoming.is_some() => {}
            IncomingRayPayloadKHR | IncomingCallableDataKHR => {
                self.note_payload(variable.ty)?;
                self.receive(&variable, rays::incoming(b, PAYLOAD_OFFSET))?;
                self.rays.incoming = Some(variable);
            }
            HitAttributeKHR => {
                let bytes = self.types[variable.ty].bytes;
                let words = self.types[variable.ty].words;
                let fits = bytes <= MAX_ATTRIBUTE_BYTES && words as usize <= ATTRIBUTE_WORDS;
                ensure!(fits, "hit attributes pass the limit of {MAX_ATTRIBUTE_BYTES} bytes");
                self.interface.attribute_words = self.interface.attribute_words.max(words);
                match self.stage {
                    Intersection => _ = self.rays.attributes.get_or_insert(variable),
                    _ => self.receive(&variable, rays::incoming(b, offset_of!(Record, attributes)))?,
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The data that follows the shader's handle in the binding table.
    pub(super) fn declare_shader_record(&mut self, ty: TypeId) -> Result<Pointer> {
        self.require_one_of(&Stage::OF_RAYS, "a shader record")?;
        if let Kind::Struct(block) = &self.types[ty].kind {
            self.interface.record_bytes = self.interface.record_bytes.max(block.explicit_bytes);
        }
        let region = Region::Device { slot: rays::of_batch(self.b, offset_of!(Batch, table_slot)) };
        let offset = self.record_word(offset_of!(Record, table_offset));
        let at = Location::new(region, offset, Layout::BLOCK, Memory::Constant);
        Ok(Pointer { ty, place: Place::Memory(at) })
    }

    /// Hands the incoming payload back, where all lanes have left the shader.
    pub(super) fn return_payload(&mut self) -> Result<()> {
        let Some(variable) = self.rays.incoming.take() else { return Ok(()) };
        let words = self.load(&variable)?;
        self.send_payload(rays::incoming(self.b, PAYLOAD_OFFSET), &words);
        Ok(())
    }

    /// `OpTraceRayKHR` and `OpExecuteCallableKHR`.
    pub(super) fn call_shader(&mut self, inst: Instruction) -> Result<()> {
        use Stage::*;
        let (b, operand) = (self.b, |index| self.scalar(inst.word(index)?));
        let (request, variable) = if inst.op == Op::TraceRayKHR {
            self.require_one_of(&[RayGeneration, ClosestHit, Miss], "tracing a ray")?;
            self.send(rays::outgoing(b, offset_of!(Record, ray)), &self.ray(inst.rest(0), inst.rest(6))?);
            let route = [b.and(operand(5)?, 0xffff), b.and(operand(3)?, 0xf), b.and(operand(4)?, 0xf), b.word(0)];
            self.send(rays::outgoing(b, offset_of!(Record, route)), &route);
            (Request::Trace, self.pointer(inst.word(10)?)?)
        } else {
            self.require_one_of(&[RayGeneration, ClosestHit, Miss, Callable], "calling a shader")?;
            self.send(rays::outgoing(b, offset_of!(Record, route.index)), &[operand(0)?]);
            (Request::Call, self.pointer(inst.word(1)?)?)
        };
        self.note_payload(variable.ty)?;
        let words = self.load(&variable)?;
        self.send_payload(rays::outgoing(b, PAYLOAD_OFFSET), &words);
        rays::suspend(b, request);
        self.receive(&variable, rays::outgoing(b, PAYLOAD_OFFSET))
    }

    /// `OpReportIntersectionKHR`. Gives the condition that the walk is over, which ends the shader.
    pub(super) fn report_intersection(&mut self, inst: Instruction) -> Result<Value> {
        self.require_one_of(&[Stage::Intersection], "reporting a hit")?;
        let b = self.b;
        let t = self.scalar(inst.word(2)?)?;
        let kind = self.scalar(inst.word(3)?)?;
        self.send(rays::incoming(b, offset_of!(Record, reported_t)), &[t]);
        self.send(rays::incoming(b, offset_of!(Record, hit_kind)), &[kind]);
        if let Some(variable) = self.rays.attributes.clone() {
            let words = self.load(&variable)?;
            self.send(rays::incoming(b, offset_of!(Record, attributes)), &words);
        }
        rays::suspend(b, Request::Report);
        let verdict = b.load(rays::incoming(b, offset_of!(Record, verdict)), 4)[0];
        self.define(inst, &[b.not(b.ieq(verdict, Verdict::IGNORE.0))])?;
        Ok(b.ieq(verdict, Verdict::TERMINATE.0))
    }

    /// `OpIgnoreIntersectionKHR` and `OpTerminateRayKHR`.
    pub(super) fn judge_hit(&self, inst: Instruction) -> Result<()> {
        self.require_one_of(&[Stage::AnyHit], format_args!("Op{:?}", inst.op))?;
        let b = self.b;
        let verdict = if inst.op == Op::TerminateRayKHR { Verdict::TERMINATE } else { Verdict::IGNORE };
        b.store(rays::incoming(b, offset_of!(Record, verdict)), 4, b.active(), &[b.word(verdict.0)]);
        Ok(())
    }
}
