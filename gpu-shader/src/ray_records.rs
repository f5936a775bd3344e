//! What the shaders of a launch and its workers exchange.

use crate::ir::{Address, Builder, Builtin, Lanes, Memory, Op, StageOp, TRUE, Value};
use crate::query::Transforms;
use bytemuck::{Pod, Zeroable};
use gpu_ray::{Hit, Ray};
use std::mem::offset_of;

/// The most bytes of hit attributes that a shader declares.
pub const MAX_ATTRIBUTE_BYTES: u32 = 32;

/// The room for those, where even an 8-bit number takes a word.
pub const ATTRIBUTE_WORDS: usize = MAX_ATTRIBUTE_BYTES as usize;

/// Where the payload starts, from the start of its [`Record`].
pub const PAYLOAD_OFFSET: usize = size_of::<Record>().next_multiple_of(16);

/// Which entries of the binding table a caller means.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Route {
    /// The miss or the callable shader.
    pub index: u32,
    /// Added to the index of a hit group.
    pub hit_offset: u32,
    /// The hit groups from one geometry to the next.
    pub hit_stride: u32,
    pub(crate) padding: u32,
}

/// What becomes of a candidate.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Verdict(pub(crate) u32);

impl Verdict {
    /// It does not count.
    pub const IGNORE: Self = Self(0);
    /// It is committed.
    pub const ACCEPT: Self = Self(1);
    /// It is committed, and the walk ends.
    pub const TERMINATE: Self = Self(2);
}

/// One ray or call, as the shader that runs for it sees it. Its payload follows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    /// The ray, from the caller.
    pub ray: Ray,
    /// The shaders to run, from the caller.
    pub route: Route,
    /// The invocation of the ray generation shader that all began with.
    pub launch_id: [u32; 3],
    /// The low word of the address of the shader's data in the binding table.
    pub table_offset: u32,
    /// The candidate or the closest hit. Its distance is `RayTmaxKHR`, even for a miss.
    pub hit: Hit,
    /// `HitKindKHR`, which an intersection shader writes.
    pub hit_kind: u32,
    /// The distance that an intersection shader reports.
    pub reported_t: f32,
    /// What an any-hit shader decides, and an intersection shader is told.
    pub verdict: Verdict,
    pub(crate) padding: u32,
    /// The hit attributes.
    pub attributes: [u32; ATTRIBUTE_WORDS],
    /// Needed only where [`Shader::reads_transforms`].
    pub transforms: Transforms,
}

/// What a suspended batch waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Request {
    /// The rays in its outgoing records.
    Trace,
    /// The callable shaders that its outgoing records name.
    Call,
    /// A verdict on the hits in its incoming records.
    Report,
}

/// Up to eight invocations of one shader.
#[repr(C, align(32))]
pub struct Batch {
    /// The offset of each lane's record from `records`. Lanes past `count` have a record that nobody reads.
    pub incoming: Lanes,
    /// The lanes that wait for `request`, as conditions.
    pub waiting: Lanes,
    /// The shader's table.
    pub table: *const u8,
    /// The records of the callers.
    pub records: *mut u8,
    /// Eight records of its own, if the shader traces or calls.
    pub outgoing: *mut u8,
    /// The size of the launch.
    pub launch_size: [u32; 3],
    /// The high word of the address of the stage's binding table.
    pub table_slot: u32,
    /// How many lanes are invocations.
    pub count: u32,
    /// What it waits for, while it is suspended.
    pub request: Request,
}

pub(crate) fn batch(b: &Builder) -> Value {
    b.emit(Op::Argument, &[])
}

/// A word of the [`Batch`] that does not change.
pub(crate) fn of_batch(b: &Builder, field: usize) -> Value {
    b.field(batch(b), field)
}

/// A field of each lane's incoming record.
pub(crate) fn incoming(b: &Builder, field: usize) -> Address {
    let offsets = b.load(b.row(batch(b), offset_of!(Batch, incoming) as u32, Memory::Constant), 4)[0];
    let records = b.offset(b.pointer_field(batch(b), offset_of!(Batch, records)), field as u32);
    b.trusted(records, offsets, Memory::Exclusive)
}

/// A field of each lane's outgoing record.
pub(crate) fn outgoing(b: &Builder, field: usize) -> Address {
    let starts = b.imul(b.lanes(|lane| lane), b.stage(StageOp::Builtin(Builtin::RecordStride), &[]));
    b.trusted(b.pointer_field(batch(b), offset_of!(Batch, outgoing)), b.iadd(starts, field as u32), Memory::Exclusive)
}

/// Waits until `request` has been served for the active lanes.
pub(crate) fn suspend(b: &Builder, request: Request) {
    b.store(b.row(batch(b), offset_of!(Batch, waiting) as u32, Memory::Exclusive), 4, TRUE, &[b.active()]);
    let at = b.trusted(batch(b), offset_of!(Batch, request) as u32, Memory::Exclusive);
    b.store(at, 4, TRUE, &[b.word(request as u32)]);
    b.emit(Op::Barrier, &[]);
}
