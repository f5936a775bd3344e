//! Shaders that are to run, and the rays and calls that they run for.

use super::packets::{PacketId, Share};
use super::table::Callee;
use gpu_ray::{copy_lanes, each, lanes_where};
use gpu_shader::ir::{LANES, Lanes};

/// A shader that is to run for some lanes of a packet. Sorting brings equal shaders together, and keeps neighbours close.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Job(u64);

impl Job {
    #[inline]
    pub fn new(shader: u32, Share { packet, lanes }: Share) -> Self {
        Self(u64::from(shader) << 32 | u64::from(u32::from_le_bytes([lanes as u8, packet.index, packet.shelf, 0])))
    }

    #[inline]
    pub fn shader(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub fn share(self) -> Share {
        let [lanes, index, shelf, ..] = self.0.to_le_bytes();
        Share { packet: PacketId { shelf, index }, lanes: lanes.into() }
    }
}

/// Adds a job for each shader that `find` gives for the `entries` of a binding table, and says whether there was any.
/// Where their data lies goes into `table_offsets`.
#[inline(always)]
pub(super) fn add_jobs(
    jobs: &mut Vec<Job>,
    Share { packet, mut lanes }: Share,
    (entries, table_offsets): (&Lanes, &mut Lanes),
    find: impl Fn(u32) -> Option<Callee>,
) -> bool {
    let before = jobs.len();
    while let Some(first) = each(lanes).next() {
        let same = lanes & lanes_where(|lane| entries[lane] == entries[first]);
        lanes &= !same;
        let Some(callee) = find(entries[first]) else { continue };
        copy_lanes(std::slice::from_mut(table_offsets), &[[callee.table_offset; LANES]], same);
        // Many entries may name one shader, with different data.
        let job = Job::new(callee.shader, Share { packet, lanes: same });
        match jobs[before..].iter_mut().find(|other| other.shader() == callee.shader && !callee.is_alone) {
            Some(other) => other.0 |= job.0,
            None => jobs.push(job),
        }
    }
    jobs.len() > before
}
