//! Ray queries, and the acceleration structures that they share with ray-tracing pipelines.
//!
//! Both are plain data, so that arrays, calls and selections need nothing special. A structure is the two words of its
//! device address. A query is one word: the offset of its [`Query`] in private memory, which is never trusted.

use super::handles::Handle;
use super::opcodes::query_of;
use super::parse::Instruction;
use super::state::Reader;
use super::types::{Kind, TypeId};
use super::words::Words;
use crate::ir::{self, Address, Builder, Memory, ROW_BYTES, StageOp, TRUE, Value};
use crate::placement::Placement;
use crate::query::{Action, Query};
use gpu_core::Result;
use gpu_core::descriptor::Descriptor;
use gpu_ray::{HitLanes, RayLanes, Walks, kinds};
use smallvec::smallvec;
use spirv::Op;
use std::mem::offset_of;

/// The queries that one shader declares. They do not count as its private memory.
const MAX_RAY_QUERIES: u32 = 256;
const ROW: usize = ROW_BYTES as usize;
const RAY_WORDS: usize = size_of::<RayLanes>() / ROW;
pub(super) const QUERY_BYTES: u32 = (size_of::<Query>() as u32).next_multiple_of(ROW_BYTES);

/// The code for one [`Query`], in some lanes.
#[derive(Clone, Copy)]
struct Access<'a> {
    b: &'a Builder,
    /// Where it starts in private memory; uniform, and in range.
    start: Value,
    limit: u32,
    lanes: Value,
}

impl Access<'_> {
    /// A field of each lane's element of an array.
    fn each(self, field: usize, stride: usize) -> Address {
        let b = self.b;
        let offset = b.iadd(self.start, b.lanes(|lane| field as u32 + lane * stride as u32));
        Address { base: b.emit(ir::Op::Private, &[]), offset, limit: b.word(self.limit), memory: Memory::Exclusive }
    }

    fn row(self, field: usize) -> Address {
        self.each(field, 4)
    }

    fn initialize(self, ray: &[Value; RAY_WORDS]) {
        let b = self.b;
        let store = |field: usize, word: Value| b.store(self.row(field), 4, self.lanes, &[word]);
        (offset_of!(Query, walks.rays)..).step_by(ROW).zip(ray).for_each(|(field, &word)| store(field, word));
        store(offset_of!(Query, walks.committed.kind), b.word(kinds::NONE));
        store(offset_of!(Query, walks.committed.t), ray[offset_of!(RayLanes, t_max) / ROW]);
        store(offset_of!(Query, walks.candidates.kind), b.word(kinds::NONE));
        store(offset_of!(Query, walks.status), b.word(Walks::FRESH));
        store(offset_of!(Query, is_started), b.word(TRUE));
    }

    fn call(self, action: Action) {
        let b = self.b;
        b.store(self.row(offset_of!(Query, mask)), 4, TRUE, &[self.lanes]);
        let query = b.offset(b.emit(ir::Op::Private, &[]), self.start);
        b.host(Query::call, action as usize, [query, b.stage(StageOp::Environment, &[])]);
    }

    /// The words that a getter reads. What was never set is zero, whatever ran here before.
    fn get(self, op: Op, is_committed: bool) -> Words {
        let b = self.b;
        let hit = if is_committed { offset_of!(Query, walks.committed) } else { offset_of!(Query, walks.candidates) };
        let rows = |field: usize, count: usize, mask: Value| -> Words {
            (0..count).map(|row| b.and(b.load(self.row(field + ROW * row), 4)[0], mask)).collect()
        };
        let is_started = b.load(self.row(offset_of!(Query, is_started)), 4)[0];
        let of_ray = |field: usize, count: usize| rows(offset_of!(Query, walks.rays) + field, count, is_started);
        let kind = rows(hit + offset_of!(HitLanes, kind), 1, is_started)[0];
        let exists = b.not(b.ieq(kind, kinds::NONE));
        let of_hit = |field: usize, count: usize| rows(hit + field, count, exists);
        let placement = |action: Action| -> Vec<Value> {
            b.store(self.row(offset_of!(Query, operand)), 4, TRUE, &[b.word(is_committed.into())]);
            self.call(action);
            let four = |field| b.load(self.each(offset_of!(Query, placements) + field, size_of::<Placement>()), 16);
            (0..size_of::<Placement>()).step_by(16).flat_map(four).map(|word| b.and(word, exists)).collect()
        };
        let object_ray = |field: usize, is_point: bool| {
            let words = placement(Action::FindInstances);
            let vector = of_ray(field, 3);
            let vector = ([vector[0], vector[1], vector[2]], is_point);
            (0..3).map(|axis| Placement::in_object_space(b, |field| words[field / 4], vector, axis)).collect()
        };
        let matrix = |field: usize| {
            let words = placement(Action::FindInstances);
            (0..12).map(|word| words[(field + Placement::matrix_offset(word)) / 4]).collect()
        };
        let condition = |field: usize| smallvec![b.ieq(of_hit(field, 1)[0], 1)];
        match op {
            Op::RayQueryGetRayTMinKHR => of_ray(offset_of!(RayLanes, t_min), 1),
            Op::RayQueryGetRayFlagsKHR => of_ray(offset_of!(RayLanes, flags), 1),
            Op::RayQueryGetWorldRayOriginKHR => of_ray(offset_of!(RayLanes, origin), 3),
            Op::RayQueryGetWorldRayDirectionKHR => of_ray(offset_of!(RayLanes, direction), 3),
            Op::RayQueryGetIntersectionTypeKHR if is_committed => smallvec![kind],
            Op::RayQueryGetIntersectionTypeKHR => smallvec![b.and(b.ieq(kind, kinds::BOX), 1)],
            Op::RayQueryGetIntersectionTKHR if is_committed => rows(hit + offset_of!(HitLanes, t), 1, is_started),
            Op::RayQueryGetIntersectionTKHR => of_hit(offset_of!(HitLanes, t), 1),
            Op::RayQueryGetIntersectionInstanceCustomIndexKHR => of_hit(offset_of!(HitLanes, custom_index), 1),
            Op::RayQueryGetIntersectionInstanceIdKHR => of_hit(offset_of!(HitLanes, instance), 1),
            Op::RayQueryGetIntersectionGeometryIndexKHR => of_hit(offset_of!(HitLanes, geometry), 1),
            Op::RayQueryGetIntersectionPrimitiveIndexKHR => of_hit(offset_of!(HitLanes, primitive), 1),
            Op::RayQueryGetIntersectionBarycentricsKHR => of_hit(offset_of!(HitLanes, barycentrics), 2),
            Op::RayQueryGetIntersectionFrontFaceKHR => condition(offset_of!(HitLanes, is_front)),
            Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => condition(offset_of!(HitLanes, is_opaque)),
            Op::RayQueryGetIntersectionObjectRayOriginKHR => object_ray(offset_of!(RayLanes, origin), true),
            Op::RayQueryGetIntersectionObjectRayDirectionKHR => object_ray(offset_of!(RayLanes, direction), false),
            Op::RayQueryGetIntersectionObjectToWorldKHR => matrix(offset_of!(Placement, instance.object_to_world)),
            Op::RayQueryGetIntersectionWorldToObjectKHR => matrix(offset_of!(Placement, instance.world_to_object)),
            Op::RayQueryGetIntersectionTriangleVertexPositionsKHR => {
                placement(Action::FindVertices)[offset_of!(Placement, vertices) / 4..][..9].into()
            }
            Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => {
                of_hit(offset_of!(HitLanes, record_offset), 1)
            }
            _ => Words::new(),
        }
    }
}

impl Reader<'_> {
    /// The address that a descriptor holds.
    pub(super) fn load_structure(&self, handle: Handle) -> Words {
        self.b.for_each_distinct(&[handle.element], 2, |elements, _| {
            let descriptor = self.b.stage(StageOp::Descriptor(handle.binding), elements);
            [0, 4].into_iter().map(|half| self.b.field(descriptor, offset_of!(Descriptor, address) + half)).collect()
        })
    }

    /// The rows of [`RayLanes`]. `ids` name its structure, flags and mask, and `course` its origin, start, direction and end.
    pub(super) fn ray(&self, ids: &[u32], course: &[u32]) -> Result<[Value; RAY_WORDS]> {
        let (&[structure, flags, mask, ..], &[origin, t_min, direction, t_max, ..]) = (ids, course) else {
            invalid!("an operand is missing")
        };
        let mut ray = [Value::default(); RAY_WORDS];
        let mut put = |field: usize, words: &[Value]| ray[field / ROW..][..words.len()].copy_from_slice(words);
        put(offset_of!(RayLanes, structure), &self.vector::<2>(structure)?);
        put(offset_of!(RayLanes, flags), &self.vector::<1>(flags)?);
        put(offset_of!(RayLanes, mask), &[self.b.and(self.scalar(mask)?, 0xff)]);
        put(offset_of!(RayLanes, origin), &self.vector::<3>(origin)?);
        put(offset_of!(RayLanes, t_min), &self.vector::<1>(t_min)?);
        put(offset_of!(RayLanes, direction), &self.vector::<3>(direction)?);
        put(offset_of!(RayLanes, t_max), &self.vector::<1>(t_max)?);
        Ok(ray)
    }

    /// Adds the position of each query in a value of `ty` that starts at the word `first`.
    fn find_queries(&self, ty: TypeId, first: u32, found: &mut Vec<u32>) {
        match &self.types[ty].kind {
            Kind::RayQuery => found.push(first),
            Kind::Sequence(array) if self.types[ty].words > 0 => (0..array.count)
                .for_each(|i| self.find_queries(array.element, first + i * self.types[array.element].words, found)),
            Kind::Struct(structure) => {
                structure
                    .members
                    .iter()
                    .for_each(|member| self.find_queries(member.ty, first + member.first_word, found));
            }
            _ => {}
        }
    }

    /// Makes room for the queries in the variable `id`, and gives its first value if it has any.
    pub(super) fn declare_queries(&mut self, id: u32, ty: TypeId) -> Result<Words> {
        let b = self.b;
        let mut positions = Vec::new();
        if self.rays.has_queries {
            self.charge(self.types[ty].nodes as usize)?;
            self.find_queries(ty, 0, &mut positions);
        }
        if positions.is_empty() {
            return Ok(Words::new());
        }
        let count = positions.len() as u32;
        let rays = &mut self.rays;
        let first = *rays.query_offsets.entry((id, count)).or_insert_with(|| {
            rays.queries += count;
            b.reserve_private(QUERY_BYTES * count)
        });
        ensure!(rays.queries <= MAX_RAY_QUERIES, "the ray queries pass the limit of {MAX_RAY_QUERIES}");
        let limit = b.function().storage.private_bytes;
        let mut words: Words = smallvec![b.word(0); self.types[ty].words as usize];
        for (start, position) in (first..).step_by(QUERY_BYTES as usize).zip(positions) {
            let query = Access { b, start: b.word(start), limit, lanes: b.active() };
            b.store(query.row(offset_of!(Query, is_started)), 4, query.lanes, &[b.word(0)]);
            words[position as usize] = query.start;
        }
        Ok(words)
    }

    pub(super) fn ray_query(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let pointer = self.pointer(query_of(inst)?)?;
        let limit = b.function().storage.private_bytes;
        let is_query = matches!(self.types[pointer.ty].kind, Kind::RayQuery) && limit >= QUERY_BYTES;
        ensure!(is_query, "%{} is no ray query", query_of(inst)?);
        let offset = self.load(&pointer)?[0];
        let on_each = |results: usize, body: &dyn Fn(Access) -> Words| {
            b.for_each_distinct(&[offset], results, |offsets, lanes| {
                let start = b.umin(b.and(offsets[0], !(ROW_BYTES - 1)), limit - QUERY_BYTES);
                body(Access { b, start, limit, lanes })
            })
        };
        let (effect, operand) = (
            |body: &dyn Fn(Access)| {
                on_each(0, &|query| {
                    body(query);
                    Words::new()
                });
            },
            offset_of!(Query, operand),
        );
        match inst.op {
            Op::RayQueryInitializeKHR => {
                let ray = self.ray(inst.rest(1), inst.rest(4))?;
                effect(&|query| query.initialize(&ray));
            }
            Op::RayQueryTerminateKHR => effect(&|query| query.call(Action::Terminate)),
            Op::RayQueryConfirmIntersectionKHR => effect(&|query| query.call(Action::Confirm)),
            Op::RayQueryGenerateIntersectionKHR => {
                let t = self.scalar(inst.word(1)?)?;
                effect(&|query| {
                    b.store(query.row(operand), 4, TRUE, &[t]);
                    query.call(Action::Generate);
                });
            }
            Op::RayQueryProceedKHR => {
                let found = on_each(1, &|query| {
                    query.call(Action::Proceed);
                    b.load(query.row(operand), 4)
                });
                self.define(inst, &found)?;
            }
            op => {
                let is_committed = inst.rest(3).first().map(|&id| self.constant(id)).transpose()? == Some(1);
                let count = self.types.value_words(self.result_type(inst)?)?;
                let words = on_each(count, &|query| {
                    let mut words = query.get(op, is_committed);
                    words.resize(count, b.word(0));
                    words
                });
                self.define(inst, &words)?;
            }
        }
        Ok(())
    }
}
