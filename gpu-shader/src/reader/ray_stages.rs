//! The variables, builtins and instructions of the six stages of a ray-tracing pipeline.
//!
//! Payloads and attributes are local variables, which are copied from and to a [`Packet`] where shaders meet.

use super::layout::Layout;
use super::parse::Instruction;
use super::pointer::{Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{Kind, TypeId};
use crate::interface::Stage;
use crate::ir::{Address, Builder, Builtin, Memory, ROW_BYTES, StageOp, TRUE, Value};
use crate::placement::Placement;
use crate::routine::rays::{self, ATTRIBUTE_WORDS, Batch, Found, MAX_ATTRIBUTE_BYTES, Packet, Request, verdicts};
use gpu_core::Result;
use gpu_ray::kinds;
use spirv::{BuiltIn, Op, StorageClass};
use std::mem::offset_of;

const ROW: usize = ROW_BYTES as usize;
const PAYLOAD: usize = size_of::<Packet>();
const FRONT_FACING: u32 = 0xfe;
const BACK_FACING: u32 = 0xff;

/// Where a builtin comes from. Most have an offset.
enum Origin {
    Packet(usize),
    /// The [`Found`] that the stage runs for.
    Hit(usize),
    HitKind,
    /// A vector of the packet in the space of the instance, and whether it is a point.
    ObjectSpace(usize, bool),
    Matrix(usize),
    Vertices,
}

/// The stages that have a builtin, where it comes from, and its number of words.
fn origin_of(builtin: BuiltIn) -> Option<(&'static [Stage], Origin, usize)> {
    use {BuiltIn::*, Stage::*};
    const OF_HIT: &[Stage] = &[Intersection, AnyHit, ClosestHit];
    const OF_RAY: &[Stage] = &[Intersection, AnyHit, ClosestHit, Miss];
    Some(match builtin {
        LaunchIdKHR => (&Stage::OF_RAYS, Origin::Packet(offset_of!(Packet, launch_id)), 3),
        WorldRayOriginKHR => (OF_RAY, Origin::Packet(offset_of!(Packet, rays.origin)), 3),
        WorldRayDirectionKHR => (OF_RAY, Origin::Packet(offset_of!(Packet, rays.direction)), 3),
        RayTminKHR => (OF_RAY, Origin::Packet(offset_of!(Packet, rays.t_min)), 1),
        RayTmaxKHR => (OF_RAY, Origin::Hit(offset_of!(Found, hits.t)), 1),
        IncomingRayFlagsKHR => (OF_RAY, Origin::Packet(offset_of!(Packet, rays.flags)), 1),
        CullMaskKHR => (OF_RAY, Origin::Packet(offset_of!(Packet, rays.mask)), 1),
        PrimitiveId => (OF_HIT, Origin::Hit(offset_of!(Found, hits.primitive)), 1),
        InstanceId => (OF_HIT, Origin::Hit(offset_of!(Found, hits.instance)), 1),
        InstanceCustomIndexKHR => (OF_HIT, Origin::Hit(offset_of!(Found, hits.custom_index)), 1),
        RayGeometryIndexKHR => (OF_HIT, Origin::Hit(offset_of!(Found, hits.geometry)), 1),
        HitKindKHR => (&[AnyHit, ClosestHit], Origin::HitKind, 1),
        ObjectRayOriginKHR => (OF_HIT, Origin::ObjectSpace(offset_of!(Packet, rays.origin), true), 3),
        ObjectRayDirectionKHR => (OF_HIT, Origin::ObjectSpace(offset_of!(Packet, rays.direction), false), 3),
        ObjectToWorldKHR => (OF_HIT, Origin::Matrix(offset_of!(Placement, instance.object_to_world)), 12),
        WorldToObjectKHR => (OF_HIT, Origin::Matrix(offset_of!(Placement, instance.world_to_object)), 12),
        HitTriangleVertexPositionsKHR => (&[AnyHit, ClosestHit], Origin::Vertices, 9),
        _ => return None,
    })
}

impl Reader<'_> {
    fn require_one_of(&self, stages: &[Stage], what: impl std::fmt::Display) -> Result<()> {
        ensure!(stages.contains(&self.stage), "{what} does not belong in the {} stage", self.stage);
        Ok(())
    }

    /// A row of the incoming packet that does not change while the shader runs.
    fn packet_row(&self, offset: usize) -> Value {
        self.b.stage(StageOp::Builtin(Builtin::PacketRow((offset / ROW) as u8)), &[])
    }

    /// A row of the hits that the stage runs for.
    fn hit_row(&self, offset: usize) -> Value {
        match self.stage {
            Stage::AnyHit | Stage::Intersection => self.packet_row(offset_of!(Packet, candidates) + offset),
            _ => self.packet_row(offset_of!(Packet, committed) + offset),
        }
    }

    /// What an intersection shader has reported in a row of the hits, or else `of_triangle`.
    fn reported_or(&self, offset: usize, of_triangle: Value) -> Value {
        let is_box = self.b.ieq(self.hit_row(offset_of!(Found, hits.kind)), kinds::BOX);
        self.b.select(is_box, self.hit_row(offset), of_triangle)
    }

    fn attribute(&self, word: usize) -> Value {
        let weight =
            if word < 2 { self.hit_row(offset_of!(Found, hits.barycentrics) + ROW * word) } else { self.b.word(0) };
        self.reported_or(offset_of!(Found, attributes) + ROW * word, weight)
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
        let Some((stages, origin, words)) = origin_of(builtin) else { return Ok(None) };
        self.require_one_of(stages, format_args!("the builtin {builtin:?}"))?;
        ensure!(word < words, "the builtin {builtin:?} has no component {word}");
        let placed = |offset: usize| b.stage(StageOp::Builtin(Builtin::PlacementWord((offset / 4) as u8)), &[]);
        Ok(Some(match origin {
            // Each hit that is accepted shortens the ray.
            _ if builtin == BuiltIn::RayTmaxKHR && self.stage == Stage::Intersection => {
                b.load(rays::incoming(b, offset_of!(Packet, committed.hits.t)), 4)[0]
            }
            Origin::Packet(field) => self.packet_row(field + ROW * word),
            Origin::Hit(field) => self.hit_row(field),
            Origin::HitKind => {
                let is_back = b.ieq(self.hit_row(offset_of!(Found, hits.is_front)), 0);
                self.reported_or(offset_of!(Found, hit_kind), b.select(is_back, BACK_FACING, FRONT_FACING))
            }
            Origin::ObjectSpace(field, is_point) => {
                let vector = [0, 1, 2].map(|axis| self.packet_row(field + ROW * axis));
                Placement::in_object_space(b, placed, (vector, is_point), word)
            }
            Origin::Matrix(field) => placed(field + Placement::matrix_offset(word)),
            Origin::Vertices => placed(offset_of!(Placement, vertices) + 4 * word),
        }))
    }

    /// Fills a variable from the payload of the incoming or the outgoing packet.
    fn receive(&mut self, variable: &Pointer, row_of: fn(&Builder, usize) -> Address) -> Result<()> {
        let b = self.b;
        let rows = 0..self.types.value_words(variable.ty)?;
        let words: Vec<Value> = rows.map(|row| b.load(row_of(b, PAYLOAD + ROW * row), 4)[0]).collect();
        self.store(variable, &words)
    }

    /// Writes rows of the outgoing packet in all lanes, which is quickest. Lanes that are not active are idle there.
    fn send(&self, field: usize, words: &[Value]) {
        for (field, &word) in (field..).step_by(ROW).zip(words) {
            self.b.store(rays::outgoing(self.b, field), 4, TRUE, &[word]);
        }
    }

    /// Writes rows of the incoming packet, whose other lanes may belong to other batches.
    fn answer(&self, field: usize, words: &[Value]) {
        for (field, &word) in (field..).step_by(ROW).zip(words) {
            let row = rays::incoming(self.b, field);
            self.b.store(row, 4, TRUE, &[self.b.select(self.b.active(), word, self.b.load(row, 4)[0])]);
        }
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
        let variable = self.pointer(inst.word(1)?)?;
        match class {
            // Shipped shaders declare a second one by mistake, as a place to work in. Only one can be the caller's.
            IncomingRayPayloadKHR | IncomingCallableDataKHR if self.rays.incoming.is_some() => {}
            IncomingRayPayloadKHR | IncomingCallableDataKHR => {
                self.note_payload(variable.ty)?;
                self.interface.incoming_words = self.types.value_words(variable.ty)? as u32;
                self.receive(&variable, rays::incoming)?;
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
                    _ => {
                        let words: Vec<Value> = (0..words as usize).map(|word| self.attribute(word)).collect();
                        self.store(&variable, &words)?;
                    }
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
        let offset = self.packet_row(offset_of!(Packet, table_offset));
        let at = Location::new(region, offset, Layout::BLOCK, Memory::Constant);
        Ok(Pointer { ty, place: Place::Memory(at) })
    }

    /// Hands the incoming payload back, where all lanes have left the shader.
    pub(super) fn return_payload(&mut self) -> Result<()> {
        let Some(variable) = self.rays.incoming.take() else { return Ok(()) };
        let words = self.load(&variable)?;
        self.answer(PAYLOAD, &words);
        Ok(())
    }

    /// `OpTraceRayKHR` and `OpExecuteCallableKHR`.
    pub(super) fn call_shader(&mut self, inst: Instruction) -> Result<()> {
        use Stage::*;
        let (b, operand) = (self.b, |index| self.scalar(inst.word(index)?));
        let (request, variable) = if inst.op == Op::TraceRayKHR {
            self.require_one_of(&[RayGeneration, ClosestHit, Miss], "tracing a ray")?;
            self.send(offset_of!(Packet, rays), &self.ray(inst.rest(0), inst.rest(6))?);
            let route = [b.and(operand(5)?, 0xffff), b.and(operand(3)?, 0xf), b.and(operand(4)?, 0xf)];
            self.send(offset_of!(Packet, route), &route);
            (Request::Trace, self.pointer(inst.word(10)?)?)
        } else {
            self.require_one_of(&[RayGeneration, ClosestHit, Miss, Callable], "calling a shader")?;
            self.send(offset_of!(Packet, route.index), &[operand(0)?]);
            (Request::Call, self.pointer(inst.word(1)?)?)
        };
        self.note_payload(variable.ty)?;
        let words = self.load(&variable)?;
        self.send(PAYLOAD, &words);
        let launch_id = offset_of!(Packet, launch_id);
        self.send(launch_id, &[0, 1, 2].map(|axis| self.packet_row(launch_id + ROW * axis)));
        rays::suspend(b, request);
        self.receive(&variable, rays::outgoing)
    }

    /// `OpReportIntersectionKHR`. Gives the condition that the walk is over, which ends the shader.
    pub(super) fn report_intersection(&mut self, inst: Instruction) -> Result<Value> {
        self.require_one_of(&[Stage::Intersection], "reporting a hit")?;
        let b = self.b;
        let t = self.scalar(inst.word(2)?)?;
        let kind = self.scalar(inst.word(3)?)?;
        self.answer(offset_of!(Packet, candidates.hits.t), &[t]);
        self.answer(offset_of!(Packet, candidates.hit_kind), &[kind]);
        if let Some(variable) = self.rays.attributes.clone() {
            let words = self.load(&variable)?;
            self.answer(offset_of!(Packet, candidates.attributes), &words);
        }
        rays::suspend(b, Request::Report);
        let verdict = b.load(rays::incoming(b, offset_of!(Packet, verdict)), 4)[0];
        self.define(inst, &[b.not(b.ieq(verdict, verdicts::IGNORE))])?;
        Ok(b.ieq(verdict, verdicts::TERMINATE))
    }

    /// `OpIgnoreIntersectionKHR` and `OpTerminateRayKHR`.
    pub(super) fn judge_hit(&self, inst: Instruction) -> Result<()> {
        self.require_one_of(&[Stage::AnyHit], format_args!("Op{:?}", inst.op))?;
        let b = self.b;
        let verdict = if inst.op == Op::TerminateRayKHR { verdicts::TERMINATE } else { verdicts::IGNORE };
        self.answer(offset_of!(Packet, verdict), &[b.word(verdict)]);
        Ok(())
    }
}
