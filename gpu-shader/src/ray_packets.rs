//! What the shaders of a launch and its workers exchange.

use crate::ir::{Address, Builder, LANES, Lanes, Memory, Op, TRUE, Value};
use crate::placement::Placement;
use bytemuck::{Pod, Zeroable};
use gpu_ray::{HitLanes, RayLanes};
use std::mem::offset_of;

/// The most bytes of hit attributes that a shader declares.
pub const MAX_ATTRIBUTE_BYTES: u32 = 32;

/// The room for those, where even an 8-bit number takes a word.
pub const ATTRIBUTE_WORDS: usize = MAX_ATTRIBUTE_BYTES as usize;

/// Which entries of the binding table a caller means.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Route {
    /// The miss or the callable shader.
    pub index: Lanes,
    /// Added to the index of a hit group.
    pub hit_offset: Lanes,
    /// The hit groups from one geometry to the next.
    pub hit_stride: Lanes,
}

/// What becomes of a candidate.
pub mod verdicts {
    /// It does not count.
    pub const IGNORE: u32 = 0;
    /// It is committed.
    pub const ACCEPT: u32 = 1;
    /// It is committed, and the walk ends.
    pub const TERMINATE: u32 = 2;
}

/// Hits, with what intersection shaders have said of those in boxes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Found {
    /// What the walk knows.
    pub hits: HitLanes,
    /// `HitKindKHR`.
    pub hit_kind: Lanes,
    /// The hit attributes.
    pub attributes: [Lanes; ATTRIBUTE_WORDS],
}

/// The rays or calls of one batch, in rows with a word for each lane. The rows of their payloads follow.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Packet {
    /// The rays, from the caller.
    pub rays: RayLanes,
    /// The shaders to run, from the caller.
    pub route: Route,
    /// The invocation of the ray generation shader that all began with.
    pub launch_id: [Lanes; 3],
    /// The low word of the address of the shader's data in the binding table.
    pub table_offset: Lanes,
    /// One of [`verdicts`]: what an any-hit shader decides, and an intersection shader is told.
    pub verdict: Lanes,
    /// The closest hits so far. Their distance is `RayTmaxKHR`, even for a miss.
    pub committed: Found,
    /// What any-hit and intersection shaders run for.
    pub candidates: Found,
    /// Filled only for shaders that read them. These alone do not lie in rows.
    pub placements: [Placement; LANES],
}

/// What a suspended batch waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Request {
    /// The rays in its outgoing packet.
    Trace,
    /// The callable shaders that its outgoing packet names.
    Call,
    /// A verdict on the hits in its incoming packet.
    Report,
}

/// Up to eight invocations of one shader.
#[repr(C, align(32))]
pub struct Batch {
    /// The lanes that wait for `request`, as conditions.
    pub waiting: Lanes,
    /// The shader's table.
    pub table: *const u8,
    /// The packet that it runs for.
    pub incoming: *mut Packet,
    /// A packet of its own, if the shader traces or calls.
    pub outgoing: *mut Packet,
    /// The size of the launch.
    pub launch_size: [u32; 3],
    /// The high word of the address of the stage's binding table.
    pub table_slot: u32,
    /// A bit for each lane that is an invocation. The other lanes of the incoming packet are not its own.
    pub lanes: u32,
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

/// A row of the incoming packet.
pub(crate) fn incoming(b: &Builder, field: usize) -> Address {
    b.row(b.pointer_field(batch(b), offset_of!(Batch, incoming)), field as u32, Memory::Exclusive)
}

/// A row of the outgoing packet.
pub(crate) fn outgoing(b: &Builder, field: usize) -> Address {
    b.row(b.pointer_field(batch(b), offset_of!(Batch, outgoing)), field as u32, Memory::Exclusive)
}

/// Waits until `request` has been served for the active lanes.
pub(crate) fn suspend(b: &Builder, request: Request) {
    b.store(b.row(batch(b), offset_of!(Batch, waiting) as u32, Memory::Exclusive), 4, TRUE, &[b.active()]);
    let at = b.trusted(batch(b), offset_of!(Batch, request) as u32, Memory::Exclusive);
    b.store(at, 4, TRUE, &[b.word(request as u32)]);
    b.emit(Op::Barrier, &[]);
}
