//! Bins a list of draws, a round at a time.

use crate::bins::Bins;
use crate::bins::id::{CHUNK_SHIFT, SOURCE_BITS};
use crate::commands::Capture;
use crate::counters::Counters;
use crate::crew::Crew;
use crate::draws::DrawList;
use crate::geometry::capture::{Run, write_captured};
use crate::geometry::chunker::Chunker;
use crate::geometry::wave::Wave;
use crate::geometry::work::Job;
use crate::targets::Targets;
use crate::worker::Worker;
use gpu_core::Result;
use gpu_core::arena::{Arena, BLOCK_BYTES, Cursor};
use gpu_shader::context::Context;
use parking_lot::Mutex;
use std::mem::swap;

/// Fewer patches or tasks than this are done before another thread has woken.
const SMALL_WAVE: u32 = 64;
/// The cap is multiplied by the times that the attachments have this many bytes, since each round loads and stores them.
const TARGET_BYTES_FOR_A_CAP: usize = 32 << 20;

/// Binned triangles with their vertices. It can be used again, and then keeps its memory.
#[derive(Default)]
pub struct Round {
    arena: Arena,
    /// One for each thread that has taken part. Those past `seats` are left from an earlier round.
    bins: Vec<Bins>,
    seats: usize,
    /// What binning has counted.
    pub counters: Counters,
}

impl Round {
    pub(crate) fn bins(&self) -> &[Bins] {
        &self.bins[..self.seats]
    }

    /// The memory that it has filled.
    pub fn bytes(&self) -> usize {
        self.arena.used_bytes()
    }
}

/// What one thread fills during a round.
struct Seat {
    bins: Bins,
    /// Where it keeps vertices.
    cursor: Cursor,
    counters: Counters,
    /// What each of its chunks has captured, or why it has failed.
    results: Vec<(u32, Result<Vec<Run>>)>,
}

/// The chunks that are left, and how many the round has taken.
struct Supply<'a, 'b> {
    chunker: &'b mut Chunker<'a>,
    claimed: u32,
    cap_bytes: usize,
}

impl Supply<'_, '_> {
    fn is_over(&self, job: &Job) -> bool {
        let is_full = self.claimed > SOURCE_BITS >> CHUNK_SHIFT || job.arena.used_bytes() >= self.cap_bytes;
        self.chunker.is_done() || (self.claimed > 0 && is_full) || job.context.is_stopped()
    }
}

/// How far the binning of a list has come.
pub struct Binning<'a> {
    context: &'a Context,
    targets: &'a Targets,
    chunker: Chunker<'a>,
    wave: &'a mut Wave,
    cap_bytes: usize,
}

impl<'a> Binning<'a> {
    /// A round is to take about `cap_bytes`, or more for very large attachments. `wave` is only memory.
    pub fn new(
        context: &'a Context,
        targets: &'a Targets,
        draws: &'a DrawList,
        wave: &'a mut Wave,
        cap_bytes: usize,
    ) -> Self {
        wave.clear();
        let cap_bytes = cap_bytes.saturating_mul(targets.bytes().div_ceil(TARGET_BYTES_FOR_A_CAP).max(1));
        Self { context, targets, chunker: Chunker::new(draws), wave, cap_bytes }
    }

    /// Whether all of the list has been binned.
    pub fn is_done(&self) -> bool {
        self.chunker.is_done()
    }

    /// Fills `round` with the next chunks, until there are no more or it has reached the cap. It also writes what they
    /// capture.
    ///
    /// # Safety
    /// The buffers of `capture` are alive, and nothing else uses them.
    pub unsafe fn next_round(
        &mut self,
        round: &mut Round,
        capture: &mut Capture,
        crew: &mut impl Crew<Worker = Worker>,
    ) -> Result<()> {
        round.arena.reset();
        round.counters = Counters::default();
        let Self { context, targets, .. } = *self;
        let draws = self.chunker.draws;
        let layers = if targets.has_views { 1 } else { targets.layers.len() as u32 };
        let job = Job { context, draws, targets, arena: &round.arena, layers };
        // Each thread may open two more blocks for the chunk that it holds.
        let cap_bytes = self.cap_bytes.saturating_sub(2 * crew.threads() * BLOCK_BYTES).max(self.cap_bytes / 2);
        let mut supply = Mutex::new(Supply { chunker: &mut self.chunker, claimed: 0, cap_bytes });
        let mut seats: Vec<Mutex<Seat>> = Vec::new();
        round.bins.reverse();
        while !supply.get_mut().is_over(&job) {
            if let Some(next) = supply.get_mut().chunker.begin_wave(self.wave) {
                self.wave.plan(draws, next);
                run_wave(&job, self.wave, crew)?;
            }
            let wanted = supply.get_mut().chunker.estimated_chunks(self.wave).clamp(1, crew.threads());
            seats.resize_with(seats.len().max(wanted), || {
                let mut bins = round.bins.pop().unwrap_or_default();
                bins.reset(&targets.area.tiles());
                Mutex::new(Seat { bins, cursor: Cursor::default(), counters: Counters::default(), results: Vec::new() })
            });
            crew.share(wanted, &|worker, seat| bin_chunk(&job, self.wave, &supply, worker, &mut seats[seat].lock()));
        }
        round.seats = seats.len();
        let mut results = Vec::new();
        for mut seat in seats.into_iter().rev().map(Mutex::into_inner) {
            seat.counters.binned = seat.bins.count;
            round.counters.absorb(&mut seat.counters);
            round.bins.push(seat.bins);
            results.append(&mut seat.results);
        }
        round.bins.reverse();
        results.sort_unstable_by_key(|&(order, _)| order);
        let captured = results.into_iter().map(|(_, runs)| runs).collect::<Result<Vec<_>>>()?;
        // SAFETY: the arena holds what was just captured, and the caller vouches for the buffers.
        unsafe { write_captured(crew, draws, &captured.into_iter().flatten().collect::<Vec<_>>(), capture) };
        Ok(())
    }
}

/// Bins the next chunk, and says whether there may be another.
fn bin_chunk(job: &Job, wave: &Wave, supply: &Mutex<Supply>, worker: &mut Worker, seat: &mut Seat) -> bool {
    let Worker { geometry, scratch, .. } = worker;
    let mut taken = supply.lock();
    if taken.is_over(job) {
        return false;
    }
    let Some(stipple) = taken.chunker.next_chunk(wave, &mut geometry.parts) else { return false };
    let order = taken.claimed;
    taken.claimed += 1;
    drop(taken);

    geometry.outlet.begin_chunk(order, stipple.start);
    swap(&mut geometry.outlet.bins, &mut seat.bins);
    swap(&mut geometry.outlet.cursor, &mut seat.cursor);
    let result = geometry.run_chunk(job, wave, scratch);
    let outlet = &mut geometry.outlet;
    swap(&mut outlet.bins, &mut seat.bins);
    swap(&mut outlet.cursor, &mut seat.cursor);
    seat.counters.absorb(&mut outlet.counters);
    if result.is_err() || !outlet.captor.runs.is_empty() {
        seat.results.push((order, result.map(|()| std::mem::take(&mut outlet.captor.runs))));
    }
    if stipple.runs_on {
        supply.lock().chunker.stippled_pixels = Some(outlet.stippled_pixels);
    }
    // The others have found no chunk meanwhile and left, so the work is then shared out anew.
    !stipple.runs_on
}

/// Runs the parents that a wave has planned.
fn run_wave(job: &Job, wave: &mut Wave, crew: &mut impl Crew<Worker = Worker>) -> Result<()> {
    let is_small = wave.families.iter().map(|family| family.piece.count).sum::<u32>() < SMALL_WAVE;
    let seats = if is_small { 1 } else { wave.families.len().min(crew.threads()) };
    let failure = Mutex::new(Ok(()));
    let waiting = Mutex::new(wave.planned());
    crew.share(seats, &|worker, _| {
        let Some((family, words)) = waiting.lock().next() else { return false };
        let result = worker.geometry.run_parents(job, family, words, &mut worker.scratch);
        result.map_err(|error| *failure.lock() = Err(error)).is_ok()
    });
    drop(waiting);
    wave.count_children(job.draws);
    failure.into_inner().and(job.context.check())
}
