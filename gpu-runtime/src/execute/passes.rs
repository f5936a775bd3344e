//! Draws the passes of one queue. Draws wait in a list until their pass ends, or has to be flushed.
//!
//! The list is then binned in rounds. Each round is painted as a job, beside the binning of the next and beside later
//! commands.

use super::job::{Job, Tiles};
use crate::engine::{Engine, trace};
use crate::schedule::{Pace, Scheduler};
use gpu_core::{Error, Result, vk};
use gpu_raster::{Binning, Capture, ClearValue, Counters, Draw, DrawList, Finish, MeshGroups, Observers};
use gpu_raster::{Painting, Pass, Round, Target, Targets, Wave};
use gpu_shader::context::Bindings;
use std::sync::Arc;
use std::time::Instant;

/// One round is binned while another is painted. More would only take memory.
const MAX_ROUNDS: usize = 2;
/// This many tiles are shared at once, however little each has.
const MANY_TILES: usize = 48;

/// What painted rounds leave to be used again.
#[derive(Default)]
struct Spares {
    rounds: Vec<Round>,
    lists: Vec<DrawList>,
    /// How many rounds are being binned or painted.
    rounds_in_use: usize,
    /// Why a pixel shader has failed, if one has.
    failure: Option<String>,
    counters: Counters,
}

impl Spares {
    /// Takes the paintings that have ended.
    fn refill(&mut self, scheduler: &mut Scheduler<Job>) {
        for job in scheduler.ended.extract_if(.., |job| matches!(job, Job::Tiles(_))) {
            let Job::Tiles(Tiles { painting, counters }) = job else { continue };
            counters.into_iter().for_each(|counters| self.counters.absorb(&mut counters.into_inner()));
            let (round, draws) = painting.into_parts();
            self.rounds.push(round);
            self.rounds_in_use -= 1;
            self.take_back(draws);
        }
    }

    /// Keeps a list if nothing uses it any more.
    fn take_back(&mut self, draws: Arc<DrawList>) {
        if let Some(mut draws) = Arc::into_inner(draws) {
            self.failure = draws.take_failure().or(self.failure.take());
            draws.reset();
            self.lists.push(draws);
        }
    }

    fn take_round(&mut self, scheduler: &mut Scheduler<Job>) -> Round {
        scheduler.collect();
        self.refill(scheduler);
        if self.rounds_in_use >= MAX_ROUNDS {
            scheduler.wait_for_first(|job| matches!(job, Job::Tiles(_)));
            self.refill(scheduler);
        }
        self.rounds_in_use += 1;
        self.rounds.pop().unwrap_or_default()
    }
}

/// # Safety
/// What a pass or a draw names stays in place until the scheduler has waited for all its jobs.
#[derive(Default)]
pub struct Passes {
    targets: Option<Arc<Targets>>,
    draws: DrawList,
    wave: Wave,
    pub capture: Capture,
    spares: Spares,
    /// The most that one round has taken.
    pub peak_bin_bytes: usize,
}

fn outside_pass() -> Error {
    Error::Invalid("a command that needs a render pass is outside one".into())
}

impl Passes {
    pub fn begin(&mut self, engine: &Engine, pass: &Pass) -> Result<()> {
        self.draws.reset();
        self.draws.observers = Observers::default();
        self.draws.is_later = false;
        self.capture = Capture::default();
        self.targets = Some(Arc::new(Targets::new(&engine.context, pass)?));
        Ok(())
    }

    pub fn is_inside(&self) -> bool {
        self.targets.is_some()
    }

    pub fn has_waiting_draws(&self) -> bool {
        !self.draws.is_empty()
    }

    /// Those of the draws to come.
    pub fn observers(&mut self) -> &mut Observers {
        &mut self.draws.observers
    }

    #[inline(always)]
    pub unsafe fn draw(
        &mut self,
        (engine, scheduler): (&Engine, &mut Scheduler<Job>),
        draw: &Draw,
        groups: Option<MeshGroups>,
        bindings: &impl Bindings,
    ) -> Result<()> {
        let samples = draw.pipeline.samples();
        if self.targets.as_ref().is_some_and(|targets| targets.is_bare() && targets.samples() != samples) {
            // A round has one count of samples throughout.
            // SAFETY: the earlier draws are vouched for as this one is.
            unsafe { self.render(engine, scheduler, Finish::Touched)? };
            self.targets = self.targets.as_ref().map(|targets| Arc::new(targets.with_samples(samples)));
        }
        let targets = self.targets.as_ref().ok_or_else(outside_pass)?;
        // SAFETY: the list is reset only after its last round is painted, and its resources stay until then.
        unsafe {
            self.draws.push(&engine.context, targets, draw, groups, bindings, scheduler)?;
            if self.draws.is_full() { self.render(engine, scheduler, Finish::Touched) } else { Ok(()) }
        }
    }

    pub unsafe fn clear(
        &mut self,
        (engine, scheduler): (&Engine, &mut Scheduler<Job>),
        target: Target,
        value: ClearValue,
        rect: vk::ClearRect,
    ) -> Result<()> {
        let targets = self.targets.as_mut().ok_or_else(outside_pass)?;
        let Some(clear) = targets.clear(&engine.context, target, value, rect)? else { return Ok(()) };
        if !self.draws.is_empty() || !Arc::get_mut(targets).is_some_and(|targets| targets.clear_on_load(&clear)) {
            self.draws.push_clear(clear);
        }
        // SAFETY: the pass and its draws are vouched for.
        if self.draws.is_full() { unsafe { self.render(engine, scheduler, Finish::Touched) } } else { Ok(()) }
    }

    /// Starts the last round, and gives what the pass has drawn to.
    pub unsafe fn end(&mut self, engine: &Engine, scheduler: &mut Scheduler<Job>) -> Result<Arc<Targets>> {
        // SAFETY: the pass and its draws are vouched for.
        let result = unsafe { self.render(engine, scheduler, Finish::Pass) };
        let targets = self.targets.take().ok_or_else(outside_pass)?;
        let counters = std::mem::take(&mut self.spares.counters);
        if engine.config.print_counters {
            let vk::Extent2D { width, height } = targets.render_area().extent;
            eprintln!("tilepipe: pass of {width}x{height}: {counters}");
        }
        result.map(|()| targets)
    }

    /// Takes the paintings that have ended, and fails if a pixel shader did in one.
    pub fn check(&mut self, scheduler: &mut Scheduler<Job>) -> Result<()> {
        self.spares.refill(scheduler);
        self.spares.failure.take().map_or(Ok(()), |why| Err(Error::DeviceLost(format!("a pixel shader {why}"))))
    }

    /// Bins what waits, in as many rounds as the cap makes necessary, and starts to paint each.
    pub unsafe fn render(&mut self, engine: &Engine, scheduler: &mut Scheduler<Job>, finish: Finish) -> Result<()> {
        let targets = self.targets.as_ref().ok_or_else(outside_pass)?;
        if self.draws.is_empty() && finish == Finish::Touched {
            return Ok(());
        }
        let mut next = self.spares.lists.pop().unwrap_or_default();
        next.observers = self.draws.observers;
        next.is_later = true;
        let draws = Arc::new(std::mem::replace(&mut self.draws, next));
        let vk::Extent2D { width, height } = targets.render_area().extent;
        let _span = trace::named("pass", || format!("pass of {width}x{height}, {} draws", draws.len()).into());
        scheduler.wait_for_conflicts(|engine| {
            let mut footprint = draws.geometry_footprint(engine.directory());
            self.capture.buffers.iter().for_each(|buffer| footprint.add(buffer.addresses(), true));
            footprint
        });
        self.spares.counters.draws += draws.len() as u64;
        let mut binning = Binning::new(&engine.context, targets, &draws, &mut self.wave, engine.config.bin_cap_bytes);
        loop {
            let mut round = self.spares.take_round(scheduler);
            let start = engine.config.print_counters.then(Instant::now);
            let span = trace::span("binning");
            // SAFETY: the buffers of transform feedback are vouched for with the pass, and no job uses them.
            let binned = unsafe { binning.next_round(&mut round, &mut self.capture, scheduler) };
            drop(span);
            if let Err(error) = binned {
                self.spares.rounds_in_use -= 1;
                return Err(error);
            }
            self.peak_bin_bytes = self.peak_bin_bytes.max(round.bytes());
            let counted = start.map(|start| Counters {
                geometry_time: start.elapsed(),
                peak_bin_bytes: round.bytes(),
                ..round.counters
            });
            let finish = if binning.is_done() { finish } else { Finish::Touched };
            let painting = Painting::new(targets.clone(), draws.clone(), round, finish);
            // SAFETY: what it names stays in place until the scheduler has waited for it.
            unsafe { paint(scheduler, painting, counted, &mut self.spares) };
            if binning.is_done() || engine.context.is_stopped() {
                break;
            }
        }
        self.spares.take_back(draws);
        self.check(scheduler).and(engine.check())
    }
}

/// Starts a painting. If its binning was `counted`, this waits for it, so that it can be timed too.
///
/// # Safety
/// As [`Scheduler::start`].
unsafe fn paint(scheduler: &mut Scheduler<Job>, painting: Painting, counted: Option<Counters>, spares: &mut Spares) {
    let _span = trace::span("tiles");
    let tiles = painting.tile_count();
    let is_large = tiles >= MANY_TILES || painting.has_costly_tiles();
    let pace = if is_large && tiles > 1 { Pace::Shared } else { Pace::Tentative };
    let start = counted.map(|_| Instant::now());
    let job = Job::Tiles(Tiles { painting, counters: counted.map(|_| Default::default()) });
    // SAFETY: the caller keeps what the job names in place.
    unsafe { scheduler.start(job, pace) };
    if let Some((mut counted, start)) = counted.zip(start) {
        scheduler.wait_for_all();
        spares.refill(scheduler);
        let total = &mut spares.counters;
        total.rounds += 1;
        total.tiles += tiles as u64;
        total.tile_time += start.elapsed();
        total.geometry_time += counted.geometry_time;
        total.peak_bin_bytes = total.peak_bin_bytes.max(counted.peak_bin_bytes);
        total.absorb(&mut counted);
    }
}
