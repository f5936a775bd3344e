//! Runs shaders for packets, in waves of batches that are suspended and served together.
//!
//! Each depth of nesting has one [`Level`], which holds one wave. So memory and native stack grow with the depth alone,
//! however many rays a shader sends.

use super::jobs::Job;
use super::launch::RayLaunch;
use super::limits::{MAX_CALL_DEPTH, MAX_RECURSION_DEPTH};
use super::packets::{PacketId, Packets, Share};
use super::seats::{Agenda, Party, Seat};
use super::trace::{Flights, Tracer};
use gpu_core::{Error, Result};
use gpu_shader::ir::LANES;
use gpu_shader::routine::rays::Request;
use gpu_shader::{Pulse, Scratch};
use std::cell::Cell;
use std::sync::atomic::Ordering;

/// The ray generation shader, each trace and call, and the any-hit shader below an intersection shader.
const LEVELS: usize = (1 + MAX_RECURSION_DEPTH + MAX_CALL_DEPTH + 1) as usize;

/// The batches of a block all end together, so one limit of time would be too little for them. A block gets one for each
/// batch, and earns the next by this many requests.
const REQUESTS_FOR_A_BEAT: usize = 1 << 19;

/// The shelf of the launch ids. Each level has two more.
const FIRST_SHELF: u8 = 0;

#[derive(Default)]
struct Level {
    seats: Vec<Seat>,
    /// The seats whose batches have not ended.
    running: Vec<usize>,
    /// What waits for each kind of request.
    requests: [Vec<Share>; 3],
    flights: Flights,
    jobs: Vec<Job>,
}

/// One thread's memory for launches.
#[derive(Default)]
pub(crate) struct RayWorker {
    levels: Vec<Level>,
    packets: Packets,
    jobs: Vec<Job>,
    /// Whether it has run a block since its job began.
    has_run: bool,
}

/// Where in the tree of traces and calls a wave runs.
#[derive(Clone, Copy)]
struct Depth<'a> {
    launch: &'a RayLaunch<'a>,
    pulse: &'a Pulse,
    /// The requests of the block so far.
    served: &'a Cell<usize>,
    traces: u32,
    calls: u32,
}

impl RayWorker {
    /// The next block is of another launch.
    pub fn begin_job(&mut self) {
        if std::mem::take(&mut self.has_run) {
            self.levels.iter_mut().flat_map(|level| &mut level.seats).for_each(Seat::begin_job);
        }
    }

    /// Runs the ray generation shader for the points of one block.
    pub fn run(&mut self, launch: &RayLaunch, scratch: &mut Scratch, block: u64) {
        let shader = &launch.pipeline.shaders[launch.first.shader as usize];
        launch.context.shade(&launch.pipeline.label, Some(shader), scratch, |scratch| {
            if let Err(error) = self.run_block(launch, &scratch.pulse, block) {
                _ = launch.failure.set(error);
            }
        });
    }

    fn run_block(&mut self, launch: &RayLaunch, pulse: &Pulse, block: u64) -> Result<()> {
        self.has_run = true;
        self.levels.resize_with(LEVELS, Level::default);
        self.packets.resize(launch.wave, launch.pipeline.stride);
        self.packets.provide(FIRST_SHELF)?;
        self.jobs.clear();
        for (index, (ids, lanes)) in (0..).zip(launch.blocks.batches(block)).filter(|(_, (_, lanes))| *lanes != 0) {
            let packet = PacketId { shelf: FIRST_SHELF, index };
            let rows = self.packets.get(packet);
            rows.launch_id = ids;
            rows.table_offset = [launch.first.table_offset; LANES];
            self.jobs.push(Job::new(launch.first.shader, Share { packet, lanes }));
        }
        let depth = Depth { launch, pulse, served: &Cell::new(0), traces: 0, calls: 0 };
        depth.run(&mut self.levels, &mut self.jobs, &mut self.packets)
    }
}

impl Depth<'_> {
    /// Runs each job to its end.
    fn run(self, levels: &mut [Level], jobs: &mut [Job], packets: &mut Packets) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        let launch = self.launch;
        let shelves = [1, 2].map(|own| (2 * (LEVELS - levels.len()) + own) as u8);
        let (level, deeper) = levels.split_first_mut().expect("there is a level for each depth");
        // Batches must not move while they are suspended.
        if level.seats.len() < launch.wave {
            level.seats.resize_with(launch.wave, Seat::default);
        }
        let mut agenda = Agenda::new(jobs);
        let mut party = Party::default();
        while !agenda.is_empty() && !launch.is_over() {
            level.running.clear();
            level.requests.iter_mut().for_each(Vec::clear);
            // A batch that ends at once gives its seat to the next, which keeps one frame in cache.
            while level.running.len() < launch.wave && agenda.next(launch, &mut party) {
                let index = level.running.len();
                let own = shelves.map(|shelf| PacketId { shelf, index: index as u8 });
                level.seats[index].take(launch, &party, own, packets)?;
                if self.advance(level, index, packets) {
                    level.running.push(index);
                }
            }
            while !level.running.is_empty() && !launch.is_over() {
                self.serve(level, deeper, packets)?;
                level.requests.iter_mut().for_each(Vec::clear);
                let mut running = std::mem::take(&mut level.running);
                running.retain(|&seat| !launch.is_over() && self.advance(level, seat, packets));
                level.running = running;
            }
        }
        Ok(())
    }

    /// Runs a batch on. If it is suspended, says so and notes its request.
    #[inline]
    fn advance(self, level: &mut Level, seat: usize, packets: &mut Packets) -> bool {
        let Some((request, share)) = level.seats[seat].advance(self.launch, self.pulse, packets) else {
            if self.traces + self.calls == 0 {
                self.pulse.beat.store(true, Ordering::Relaxed);
            }
            return false;
        };
        if share.lanes != 0 {
            level.requests[request as usize].push(share);
        }
        true
    }

    /// Does all that the suspended batches of `level` wait for.
    fn serve(self, level: &mut Level, deeper: &mut [Level], packets: &mut Packets) -> Result<()> {
        let launch = self.launch;
        let Level { requests, flights, jobs, .. } = level;
        let count: usize = requests.iter().flatten().map(|share| share.lanes.count_ones() as usize).sum();
        let before = self.served.replace(self.served.get() + count);
        let beats = |requests: usize| (requests / REQUESTS_FOR_A_BEAT).min(launch.wave - 1);
        if beats(before) < beats(self.served.get()) {
            self.pulse.beat.store(true, Ordering::Relaxed);
        }
        let deepen = |depth: u32, limit: u32, what: &str| match depth < limit {
            true => Ok(depth + 1),
            false => Err(Error::DeviceLost(format!("{what} of {} nest past {limit}", launch.pipeline.label))),
        };
        for request in [Request::Trace, Request::Call, Request::Report] {
            let shares = &requests[request as usize];
            let depth = match request {
                _ if shares.is_empty() => continue,
                Request::Trace => {
                    Self { traces: deepen(self.traces, launch.pipeline.max_recursion_depth, "the rays")?, ..self }
                }
                Request::Call => Self { calls: deepen(self.calls, MAX_CALL_DEPTH, "the callable shaders")?, ..self },
                Request::Report => self,
            };
            jobs.clear();
            let run = &mut |jobs: &mut [Job], packets: &mut Packets| depth.run(deeper, jobs, packets);
            let tracer = Tracer { launch, packets, jobs, run };
            match request {
                Request::Trace => tracer.trace(shares, flights)?,
                Request::Call => tracer.call(shares)?,
                Request::Report => tracer.judge(shares)?,
            }
        }
        Ok(())
    }
}
