//! Forms batches from jobs, and runs each in a seat.

use super::jobs::Job;
use super::launch::RayLaunch;
use super::packets::{PacketId, Packets, Share};
use gpu_core::Result;
use gpu_core::arena::Arena;
use gpu_ray::{copy_lanes, each, lanes_where};
use gpu_shader::ir::LANES;
use gpu_shader::routine::rays::{Batch, Placement, Request};
use gpu_shader::{Frame, Pulse, Stage};
use smallvec::SmallVec;
use std::cell::UnsafeCell;

/// Lanes that lie in several packets.
type Guests = SmallVec<[(PacketId, u8); LANES]>;

/// The invocations of one batch.
#[derive(Default)]
pub(super) struct Party {
    shader: u32,
    /// They are lanes of one packet, or else guests.
    in_place: Option<Share>,
    guests: Guests,
}

/// The jobs that have no batch yet.
pub(super) struct Agenda<'a> {
    /// By shader.
    jobs: &'a mut [Job],
    /// Lanes of one shader that wait for company.
    guests: Guests,
    shader: u32,
}

impl<'a> Agenda<'a> {
    pub fn new(jobs: &'a mut [Job]) -> Self {
        jobs.sort_unstable();
        Self { jobs, guests: Guests::new(), shader: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty() && self.guests.is_empty()
    }

    /// Forms the next batch, and says whether there is one.
    #[inline]
    pub fn next(&mut self, launch: &RayLaunch, party: &mut Party) -> bool {
        while let Some(job) = self.jobs.first_mut()
            && (self.guests.is_empty() || job.shader() == self.shader && self.guests.len() < LANES)
        {
            let (shader, mut share) = (job.shader(), job.share());
            let is_alone = launch.wave == 1 || launch.pipeline.habits[shader as usize].has_own_tables;
            if share.lanes.count_ones() == LANES as u32 || is_alone {
                self.jobs.split_off_first_mut();
                party.shader = shader;
                party.in_place = Some(share);
                return true;
            }
            self.shader = shader;
            for lane in each(share.lanes).take(LANES - self.guests.len()) {
                self.guests.push((share.packet, lane as u8));
                share.lanes &= !(1 << lane);
            }
            *job = Job::new(shader, share);
            if share.lanes == 0 {
                self.jobs.split_off_first_mut();
            }
        }
        *party = Party { shader: self.shader, in_place: None, guests: std::mem::take(&mut self.guests) };
        !party.guests.is_empty()
    }
}

/// A batch with its frame.
pub(super) struct Seat {
    batch: UnsafeCell<Batch>,
    frame: Frame,
    /// For the table of a shader that has one for each entry.
    arena: Arena,
    shader: u32,
    incoming: PacketId,
    outgoing: PacketId,
    /// Where the lanes of `incoming` came from, unless the batch runs in place.
    guests: Guests,
}

// SAFETY: the pointers of a batch are used only during the block in which this thread set them.
unsafe impl Send for Seat {}

impl Default for Seat {
    fn default() -> Self {
        let batch = UnsafeCell::new(Batch {
            waiting: [0; LANES],
            table: std::ptr::null(),
            incoming: std::ptr::null_mut(),
            outgoing: std::ptr::null_mut(),
            launch_size: [0; 3],
            table_slot: 0,
            lanes: 0,
            request: Request::Trace,
        });
        let nowhere = PacketId { shelf: 0, index: 0 };
        Self {
            batch,
            frame: Frame::default(),
            arena: Arena::default(),
            shader: 0,
            incoming: nowhere,
            outgoing: nowhere,
            guests: Guests::new(),
        }
    }
}

impl Seat {
    /// The next batch is of another launch.
    pub fn begin_job(&mut self) {
        self.frame.begin_job();
    }

    /// Readies a batch. The seat has a packet for `guests` and an `outgoing` one.
    #[inline]
    pub fn take(
        &mut self,
        launch: &RayLaunch,
        party: &Party,
        [guests, outgoing]: [PacketId; 2],
        packets: &mut Packets,
    ) -> Result<()> {
        let habits = &launch.pipeline.habits[party.shader as usize];
        self.guests.clear();
        let Share { packet: incoming, lanes } = match party.in_place {
            Some(share) => share,
            None => {
                packets.provide(guests.shelf)?;
                for (lane, &(home, place)) in party.guests.iter().enumerate() {
                    packets.copy_lane(&habits.reads, (home, place.into()), (guests, lane));
                    self.guests.push((home, place));
                }
                Share { packet: guests, lanes: (1 << party.guests.len()) - 1 }
            }
        };
        let packet = packets.get(incoming);
        let hits = if habits.stage == Stage::ClosestHit { &packet.committed.hits } else { &packet.candidates.hits };
        if habits.reads_instances {
            Placement::find_instances(&mut packet.placements, launch.scenes, &packet.rays, hits, lanes);
        }
        if habits.reads_vertices {
            Placement::find_vertices(&mut packet.placements, launch.scenes, &packet.rays, hits, lanes);
        }
        if habits.stage == Stage::Intersection {
            // A shader that declares more attributes than this one reports must not see those of an earlier ray.
            let attributes = &mut packet.candidates.attributes[..launch.pipeline.attribute_words];
            attributes.chunks_mut(1).for_each(|row| copy_lanes(row, &[[0; LANES]], lanes));
        }
        let batch = self.batch.get_mut();
        if habits.calls {
            packets.provide(outgoing.shelf)?;
            batch.outgoing = packets.address(outgoing);
        }
        batch.table = launch.prepare(party.shader)?.0;
        batch.table_slot = launch.entries.slot(habits.stage);
        if habits.has_own_tables {
            let offset = packets.get(incoming).table_offset[lanes.trailing_zeros() as usize % LANES];
            let record = u64::from(batch.table_slot) << 32 | u64::from(offset);
            batch.table = launch.table_for_record(party.shader, record, &mut self.arena)?.0;
        }
        batch.incoming = packets.address(incoming);
        batch.launch_size = launch.size;
        batch.lanes = lanes;
        self.shader = party.shader;
        self.incoming = incoming;
        self.outgoing = outgoing;
        self.frame.abandon();
        Ok(())
    }

    /// Runs the batch on. Gives what it waits for, unless it has ended.
    #[inline]
    pub fn advance(&mut self, launch: &RayLaunch, pulse: &Pulse, packets: &mut Packets) -> Option<(Request, Share)> {
        let routine = launch.routine(self.shader);
        // SAFETY: `take` filled the batch, which has not moved since, and no packet is borrowed. The launch's caller
        // vouches for the resources.
        if unsafe { routine.advance(self.batch.get(), &mut self.frame, pulse, launch.context.stop_flag()) } {
            let batch = self.batch.get_mut();
            let lanes = batch.lanes & lanes_where(|lane| batch.waiting[lane].cast_signed() < 0);
            let packet = if batch.request == Request::Report { self.incoming } else { self.outgoing };
            return Some((batch.request, Share { packet, lanes }));
        }
        for (lane, &(home, place)) in self.guests.iter().enumerate() {
            let rows = &launch.pipeline.habits[self.shader as usize].writes;
            packets.copy_lane(rows, (self.incoming, lane), (home, place.into()));
        }
        None
    }
}
