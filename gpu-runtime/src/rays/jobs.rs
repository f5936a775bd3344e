//! Shaders that are to run, and the rays and calls that they run for.

use super::records::Records;
use super::table::Callee;
use bytemuck::{Pod, Zeroable};
use gpu_ray::{Room, Walk};
use gpu_shader::routine::rays::ATTRIBUTE_WORDS;

/// A shader that is to run for a record. Sorting brings equal shaders together, and keeps neighbours close.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Job(u64);

impl Job {
    #[inline]
    pub fn new(shader: u32, record: u32) -> Self {
        Self(u64::from(shader) << 32 | u64::from(record))
    }

    #[inline]
    pub fn shader(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub fn record(self) -> u32 {
        self.0 as u32
    }
}

/// A ray whose walk can stop for a shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Flight {
    pub walk: Walk,
    /// What an intersection shader has said of the committed hit.
    pub attributes: [u32; ATTRIBUTE_WORDS],
    pub hit_kind: u32,
    padding: [u32; 7],
}

/// The rays or calls that one wave has made.
#[derive(Default)]
pub(super) struct Rays {
    pub records: Records,
    /// The walk of each record that has met a candidate.
    pub flights: Vec<Flight>,
    /// Those records.
    pub flying: Vec<u32>,
    /// The jobs that end the other rays, while those still walk.
    pub landed: Vec<Job>,
    pub room: Option<Box<Room>>,
}

impl Rays {
    #[inline]
    pub fn job(&mut self, record: u32, callee: Callee) -> Job {
        self.records.get(record).table_offset = callee.table_offset;
        Job::new(callee.shader, record)
    }
}
