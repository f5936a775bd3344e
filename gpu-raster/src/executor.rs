//! Runs one queue's work. Draws wait in a list until their pass ends, or has to be flushed.

use crate::arena::Arena;
use crate::counters::Counters;
use crate::draws::DrawList;
use crate::geometry::{self, Chunker, GeometryWorker, Wave};
use crate::rays::RayWorker;
use crate::rect::Rect;
use crate::tiles::{self, Finish, Targets, TileWorker};
use crate::{
    Bindings, Capture, ClearValue, Draw, Engine, GraphicsPipeline, MeshGroups, Pass, Statistics, Target, trace,
};
use gpu_core::limits::{MAX_CAPTURE_BUFFERS, MAX_MESH_WORKGROUPS, MAX_WORKGROUP_COUNT};
use gpu_core::memory::Allocation;
use gpu_core::{Error, Result, vk};
use gpu_shader::Scratch;
use std::sync::Arc;
use std::time::Instant;

/// One thread's memory, kept from job to job. The alignment keeps threads off each other's cache lines.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Worker {
    pub scratch: Scratch,
    pub counters: Counters,
    pub geometry: GeometryWorker,
    pub tiles: TileWorker,
    pub rays: RayWorker,
    pub workgroup_memory: Option<Allocation>,
}

/// Runs work on the calling thread and the engine's pool.
///
/// The calling thread has the default floating-point control word: see [`gpu_core::float_mode`].
///
/// # Safety
/// Its `unsafe` methods all ask the same. Whatever a call names is alive, and nothing else writes it or reads what the
/// call writes, until the call returns; for a pass and its draws, until `flush` or `end_pass` returns. A draw's
/// `values`, `vertex_buffers` and push constants are copied at once.
pub struct Executor {
    pub(crate) engine: Arc<Engine>,
    pub(crate) workers: Vec<Worker>,
    /// The binned triangles, and a dispatch's table.
    pub(crate) arena: Arena,
    targets: Option<Targets>,
    draws: DrawList,
    wave: Wave,
    capture: Capture,
    counters: Counters,
}

fn outside_pass() -> Error {
    Error::Invalid("a command that needs a render pass is outside one".into())
}

#[cold]
fn wrong_draw(pipeline: &GraphicsPipeline) -> Error {
    let (has, draw) = if pipeline.draws_meshes() { ("a", "vertices") } else { ("no", "workgroups") };
    Error::Invalid(format!("{} has {has} mesh shader, and cannot draw {draw}", pipeline.label))
}

#[expect(clippy::missing_safety_doc, reason = "the type documents it once")]
impl Executor {
    /// Allocates next to nothing until there is work.
    pub fn new(engine: Arc<Engine>) -> Self {
        let workers: Vec<_> = (0..engine.config.threads).map(|_| Worker::default()).collect();
        workers.iter().for_each(|worker| engine.watchdog.add(&worker.scratch.pulse));
        Self {
            engine,
            workers,
            arena: Arena::default(),
            targets: None,
            draws: DrawList::default(),
            wave: Wave::default(),
            capture: Capture::default(),
            counters: Counters::default(),
        }
    }

    /// Begins one subpass. Input attachments are read from memory, through their descriptors.
    pub unsafe fn begin_pass(&mut self, pass: &Pass) -> Result<()> {
        self.draws.clear();
        (self.draws.observers, self.capture) = Default::default();
        self.targets = Some(Targets::new(&self.engine, pass)?);
        self.engine.check()
    }

    /// Adds a draw to the pass.
    pub unsafe fn draw(&mut self, draw: &Draw, bindings: &impl Bindings) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.add(draw, None, bindings) }
    }

    /// Adds a draw whose pipeline has a mesh shader. What `draw` says of vertices and instances is ignored.
    pub unsafe fn draw_mesh(&mut self, draw: &Draw, groups: MeshGroups, bindings: &impl Bindings) -> Result<()> {
        let Some(count) = groups.total() else {
            return Err(Error::Invalid(format!(
                "a draw of {:?} workgroups; the limits are {MAX_WORKGROUP_COUNT} each way and {MAX_MESH_WORKGROUPS} in all",
                groups.count
            )));
        };
        // SAFETY: the caller's promise.
        unsafe { self.add(&Draw { indices: None, count, instances: 1, ..*draw }, Some(groups), bindings) }
    }

    #[inline(always)]
    unsafe fn add(&mut self, draw: &Draw, groups: Option<MeshGroups>, bindings: &impl Bindings) -> Result<()> {
        if draw.pipeline.draws_meshes() != groups.is_some() {
            return Err(wrong_draw(draw.pipeline));
        }
        if self.targets.as_ref().is_some_and(Targets::is_bare) {
            self.rasterize_with(draw.pipeline.state.samples)?;
        }
        let targets = self.targets.as_ref().ok_or_else(outside_pass)?;
        // SAFETY: the caller's promise.
        unsafe { self.draws.push(&self.engine, targets, draw, groups, bindings)? };
        if self.draws.is_full() { self.render(Finish::Touched) } else { Ok(()) }
    }

    /// Makes the later draws of this pass add to `statistics`. A pass begins with none.
    pub unsafe fn count_into(&mut self, statistics: Option<&Statistics>) {
        self.draws.observers.statistics = statistics.map(Into::into);
    }

    /// Makes the later draws of this pass write their transform feedback outputs.
    pub unsafe fn begin_capture(&mut self, capture: Capture) -> Result<()> {
        // SAFETY: the caller's promise for the pass.
        unsafe { self.end_capture()? };
        (self.draws.observers.captures, self.capture) = (true, capture);
        Ok(())
    }

    /// Finishes the draws that capture, if any, and gives the offsets that they have reached.
    pub unsafe fn end_capture(&mut self) -> Result<[u32; MAX_CAPTURE_BUFFERS]> {
        if std::mem::take(&mut self.draws.observers.captures) && !self.draws.records.is_empty() {
            self.render(Finish::Touched)?;
        }
        Ok(self.capture.offsets)
    }

    /// Sets the samples of a pass with no attachments. A round of drawing has one count throughout.
    fn rasterize_with(&mut self, samples: u32) -> Result<()> {
        if !self.draws.records.is_empty() && self.targets.as_ref().is_some_and(|t| t.format.samples != samples) {
            self.render(Finish::Touched)?;
        }
        self.targets.iter_mut().for_each(|targets| targets.format.samples = samples);
        Ok(())
    }

    /// Clears part of an attachment of the pass, if the pass has it. Views take the place of the rectangle's layers.
    pub unsafe fn clear_attachment(&mut self, target: Target, value: ClearValue, rect: vk::ClearRect) -> Result<()> {
        let targets = self.targets.as_mut().ok_or_else(outside_pass)?;
        let (pixels, layers) =
            (Rect::from_vk(rect.rect).intersect(&targets.area), [rect.base_array_layer, rect.layer_count]);
        let Some(surface) = targets.surface(target).filter(|_| !pixels.is_empty()) else { return Ok(()) };
        if self.draws.records.is_empty() && targets.clear_on_load(target, value, &pixels, layers) {
            return Ok(());
        }
        let ([x, y], [width, height]) = (pixels.min.map(|c| c as u32), pixels.size().map(|side| side as u32));
        let ranges =
            if targets.has_views { targets.views().iter().map(|&view| [view, 1]).collect() } else { vec![layers] };
        let region = |[first, count]: [u32; 2]| surface.region([x, y, first], [width, height, count]);
        let regions = ranges.into_iter().map(region).collect::<Result<Vec<_>>>()?;
        self.render(Finish::All)?;
        // SAFETY: the caller's promise for the pass.
        regions.iter().try_for_each(|region| unsafe { self.clear_texels(region, value) })
    }

    /// Whether some draws of the pass have yet to run.
    pub fn has_waiting_draws(&self) -> bool {
        !self.draws.records.is_empty()
    }

    /// Runs the draws that wait, and stores only the tiles that they touch; the pass goes on.
    pub unsafe fn finish_draws(&mut self) -> Result<()> {
        if self.has_waiting_draws() { self.render(Finish::Touched) } else { Ok(()) }
    }

    /// Finishes the draws so far and stores all attachments; the pass goes on. Does nothing outside a pass.
    pub unsafe fn flush(&mut self) -> Result<()> {
        if self.targets.is_some() { self.render(Finish::All) } else { Ok(()) }
    }

    /// Finishes the pass.
    pub unsafe fn end_pass(&mut self) -> Result<()> {
        let result = self.render(Finish::Pass);
        let (targets, mut counters) = (self.targets.take(), std::mem::take(&mut self.counters));
        self.workers.iter_mut().for_each(|worker| counters.absorb(&mut worker.counters));
        if let Some([width, height]) =
            targets.as_ref().filter(|_| self.engine.config.print_counters).map(|t| t.area.size())
        {
            eprintln!("tilepipe: pass of {width}x{height}: {counters}");
        }
        result?;
        self.engine
            .directory()
            .caches
            .drop_written(|blocks| targets.as_ref().is_some_and(|targets| targets.writes(blocks)));
        Ok(())
    }

    /// Draws what waits, in as many rounds as the bin cap makes necessary.
    fn render(&mut self, finish: Finish) -> Result<()> {
        let targets = self.targets.as_ref().ok_or_else(outside_pass)?;
        let mut chunker = Chunker::new(&self.draws);
        self.wave.clear();
        self.workers.iter_mut().for_each(|worker| worker.scratch.begin_job());
        let ([width, height], draws) = (targets.area.size(), self.draws.records.len());
        let _span = trace::named("pass", || format!("pass of {width}x{height}, {draws} draws").into());
        self.counters.draws += self.draws.records.len() as u64;
        loop {
            let start = Instant::now();
            self.arena.reset();
            let binning = trace::span("binning");
            let (chunks, captured) =
                geometry::bin(&self.engine, &mut self.workers, &self.arena, &mut chunker, &mut self.wave, targets)?;
            // SAFETY: the arena holds what was just captured, and the buffers last as long as the pass.
            unsafe {
                geometry::write_captured(&self.engine, &mut self.workers, &self.draws, &captured, &mut self.capture)
            };
            drop(binning);
            let _tiles = trace::span("tiles");
            let (binned, is_last) = (Instant::now(), chunker.is_done());
            let finish = if is_last { finish } else { Finish::Touched };
            tiles::draw(&self.engine, &mut self.workers, targets, &self.draws, &chunks, finish);
            self.counters.rounds += 1;
            self.counters.peak_bin_bytes = self.counters.peak_bin_bytes.max(self.arena.used_bytes());
            self.counters.geometry_time += binned - start;
            self.counters.tile_time += binned.elapsed();
            if is_last || self.engine.is_stopped() {
                let failure =
                    self.draws.states.iter().find_map(|state| state.pipeline().fragment.as_ref()?.take_failure());
                self.draws.clear();
                return failure
                    .map_or(self.engine.check(), |why| Err(Error::DeviceLost(format!("a pixel shader {why}"))));
            }
        }
    }
}
