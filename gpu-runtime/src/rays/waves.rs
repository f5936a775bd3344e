//! Runs shaders for records, in waves of batches that are suspended and served together.
//!
//! Each depth of nesting has one [`Level`], which holds one wave. So memory and native stack grow with the depth alone,
//! however many rays a shader sends.

use super::jobs::{Job, Rays};
use super::launch::RayLaunch;
use super::limits::{MAX_CALL_DEPTH, MAX_RECURSION_DEPTH};
use super::trace::Tracer;
use gpu_core::{Error, Result};
use gpu_shader::ir::LANES;
use gpu_shader::routine::rays::{Batch, Request};
use gpu_shader::{Frame, Pulse, Scratch, Stage};
use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::Ordering;

/// The ray generation shader, each trace and call, and the any-hit shader below an intersection shader.
const LEVELS: usize = (1 + MAX_RECURSION_DEPTH + MAX_CALL_DEPTH + 1) as usize;

/// The batches of a block all end together, so one limit of time would be too little for them. A block gets one for each
/// batch, and earns the next by this many requests.
const REQUESTS_FOR_A_BEAT: usize = 1 << 19;

/// A batch with its frame.
struct Seat {
    batch: UnsafeCell<Batch>,
    frame: Frame,
    shader: u32,
    records: [u32; LANES],
}

// SAFETY: the pointers of a batch are used only during the block in which this thread set them.
unsafe impl Send for Seat {}

#[derive(Default)]
struct Level {
    seats: Vec<Seat>,
    /// The seats whose batches have not ended.
    running: Vec<usize>,
    /// The records that wait for each kind of request.
    requests: [Vec<u32>; 3],
    outgoing: Rays,
    jobs: Vec<Job>,
}

/// One thread's memory for launches.
#[derive(Default)]
pub(crate) struct RayWorker {
    levels: Vec<Level>,
    first: Rays,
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
            self.levels.iter_mut().flat_map(|level| &mut level.seats).for_each(|seat| seat.frame.begin_job());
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
        self.first.records.prepare(launch.wave * LANES, launch.pipeline.stride)?;
        self.jobs.clear();
        let mut count = 0;
        launch.blocks.for_each_point(block, |point| {
            let record = self.first.records.get(count);
            record.launch_id = point;
            record.table_offset = launch.first.table_offset;
            count += 1;
        });
        self.jobs.extend((0..count).map(|record| Job::new(launch.first.shader, record)));
        let depth = Depth { launch, pulse, served: &Cell::new(0), traces: 0, calls: 0 };
        depth.run(&mut self.levels, &mut self.jobs, &mut self.first)
    }
}

/// Takes up to eight jobs of one shader from sorted ones.
#[inline]
fn next_batch<'a>(jobs: &mut &'a [Job]) -> Option<&'a [Job]> {
    let shader = jobs.first()?.shader();
    let count = match jobs.get(LANES - 1) {
        Some(last) if last.shader() == shader => LANES,
        _ => jobs.iter().take_while(|job| job.shader() == shader).count(),
    };
    jobs.split_off(..count)
}

impl Depth<'_> {
    /// Runs each job to its end. They name records of `incoming`, and come back in any order.
    fn run(self, levels: &mut [Level], jobs: &mut [Job], incoming: &mut Rays) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        jobs.sort_unstable();
        let (level, deeper) = levels.split_first_mut().expect("there is a level for each depth");
        let mut waiting = &*jobs;
        while !waiting.is_empty() && !self.launch.is_over() {
            level.running.clear();
            // Batches must not move while they are suspended.
            level.seats.reserve(self.launch.wave.saturating_sub(level.seats.len()));
            level.requests.iter_mut().for_each(Vec::clear);
            // A batch that ends at once gives its seat to the next, which keeps one frame in cache.
            while level.running.len() < self.launch.wave
                && let Some(jobs) = next_batch(&mut waiting)
            {
                let seat = level.running.len();
                self.seat(level, seat, jobs, incoming)?;
                if self.advance(level, seat, incoming) {
                    level.running.push(seat);
                }
            }
            while !level.running.is_empty() && !self.launch.is_over() {
                self.serve(level, deeper, incoming)?;
                level.requests.iter_mut().for_each(Vec::clear);
                let mut running = std::mem::take(&mut level.running);
                running.retain(|&seat| !self.launch.is_over() && self.advance(level, seat, incoming));
                level.running = running;
            }
        }
        Ok(())
    }

    /// Readies a batch for up to eight jobs of one shader.
    fn seat(self, level: &mut Level, seat: usize, jobs: &[Job], incoming: &Rays) -> Result<()> {
        let (launch, shader) = (self.launch, jobs[0].shader());
        let mut outgoing = std::ptr::null_mut();
        let habits = launch.pipeline.habits[shader as usize];
        if habits.calls {
            level.outgoing.records.prepare(launch.wave * LANES, launch.pipeline.stride)?;
            outgoing = level.outgoing.records.address((seat * LANES) as u32);
        }
        let records = std::array::from_fn(|lane| jobs.get(lane).map_or(incoming.records.spare(), |job| job.record()));
        let batch = UnsafeCell::new(Batch {
            incoming: records.map(|record| incoming.records.offset(record)),
            waiting: [0; LANES],
            table: launch.prepare(shader)?.0,
            records: incoming.records.address(0),
            outgoing,
            launch_size: launch.size,
            table_slot: launch.entries.slot(habits.stage),
            count: jobs.len() as u32,
            request: Request::Trace,
        });
        match level.seats.get_mut(seat) {
            Some(seat) => {
                (seat.batch, seat.shader, seat.records) = (batch, shader, records);
                seat.frame.abandon();
            }
            None => level.seats.push(Seat { batch, frame: Frame::default(), shader, records }),
        }
        Ok(())
    }

    /// Runs a batch on. If it is suspended, says so and notes its requests.
    fn advance(self, level: &mut Level, index: usize, incoming: &mut Rays) -> bool {
        let (launch, seat) = (self.launch, &mut level.seats[index]);
        let routine = launch.routine(seat.shader);
        // SAFETY: `seat` filled the batch, which has not moved since. The launch's caller vouches for the resources.
        if !unsafe { routine.advance(seat.batch.get(), &mut seat.frame, self.pulse, launch.context.stop_flag()) } {
            if self.traces + self.calls == 0 {
                self.pulse.beat.store(true, Ordering::Relaxed);
            }
            return false;
        }
        let batch = seat.batch.get_mut();
        let first = (index * LANES) as u32;
        let requests = &mut level.requests[batch.request as usize];
        let is_waiting = |&lane: &usize| (batch.waiting[lane] as i32) < 0;
        let waiting = || (0..batch.count as usize).filter(is_waiting);
        if batch.request == Request::Report {
            requests.extend(waiting().map(|lane| seat.records[lane]));
            return true;
        }
        let all_wait = batch.waiting.iter().fold(u32::MAX, |all, &lane| all & lane).cast_signed() < 0;
        if batch.count as usize == LANES && all_wait {
            requests.extend(first..first + LANES as u32);
        } else {
            requests.extend(waiting().map(|lane| first + lane as u32));
        }
        if launch.pipeline.passes_launch_ids {
            for (outgoing, &record) in (first..).zip(&seat.records) {
                level.outgoing.records.get(outgoing).launch_id = incoming.records.get(record).launch_id;
            }
        }
        true
    }

    /// Does all that the suspended batches of `level` wait for.
    fn serve(self, level: &mut Level, deeper: &mut [Level], incoming: &mut Rays) -> Result<()> {
        let Level { requests: [traces, calls, reports], outgoing, jobs, .. } = level;
        let before = self.served.replace(self.served.get() + traces.len() + calls.len() + reports.len());
        let beats = |requests: usize| (requests / REQUESTS_FOR_A_BEAT).min(self.launch.wave - 1);
        if beats(before) < beats(self.served.get()) {
            self.pulse.beat.store(true, Ordering::Relaxed);
        }
        let deepen = |depth: u32, limit: u32, what: &str| match depth < limit {
            true => Ok(depth + 1),
            false => Err(Error::DeviceLost(format!("{what} of {} nest past {limit}", self.launch.pipeline.label))),
        };
        if !traces.is_empty() {
            let depth =
                Self { traces: deepen(self.traces, self.launch.pipeline.max_recursion_depth, "the rays")?, ..self };
            let run = &mut |jobs: &mut [Job], rays: &mut Rays| depth.run(deeper, jobs, rays);
            Tracer { launch: self.launch, rays: outgoing, jobs, run }.trace(traces)?;
        }
        if !calls.is_empty() {
            let depth = Self { calls: deepen(self.calls, MAX_CALL_DEPTH, "the callable shaders")?, ..self };
            jobs.clear();
            for &record in calls.iter() {
                let callee = self.launch.entries.general(Stage::Callable, outgoing.records.get(record).route.index);
                jobs.extend(callee.map(|callee| outgoing.job(record, callee)));
            }
            depth.run(deeper, jobs, outgoing)?;
        }
        if !reports.is_empty() {
            let run = &mut |jobs: &mut [Job], rays: &mut Rays| self.run(deeper, jobs, rays);
            Tracer { launch: self.launch, rays: incoming, jobs, run }.judge(reports)?;
        }
        Ok(())
    }
}
