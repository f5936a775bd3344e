//! Dispatches. Workgroups are claimed in order from one counter, since look-back scans wait for earlier ones.

use super::contention::Contention;
use super::worker::Worker;
use crate::engine::Engine;
use crate::reference::Ref;
use crate::schedule::Pace;
use gpu_core::Result;
use gpu_core::arena::{Arena, Cursor};
use gpu_core::footprint::Footprint;
use gpu_core::memory::Allocation;
use gpu_shader::context::{Bindings, Cache, Context, Heat, Label, Table};
use gpu_shader::reader::limits::MAX_WORKGROUP_FOOTPRINT;
use gpu_shader::routine::compute::{ComputeRoutine, Dispatch};
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::{Options, Shader, Stage};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// A dispatch that is expected to take fewer nanoseconds than this starts on one thread.
const SMALL_DISPATCH_NANOS: u64 = 60_000;
/// Until a shader without loops has been timed, it is taken to run this many instructions in a nanosecond.
const INSTRUCTIONS_IN_A_NANO: u64 = 3;
/// One claim takes workgroups of about this many instructions, so that threads seldom meet at the counter.
const CLAIM: u64 = 20_000;
/// One that ends by handing in its sums takes more.
const TALLYING_CLAIM: u64 = 400_000;
/// Where loops make the work uneven, each thread gets at least this many claims, so that all finish together.
const CLAIMS_FOR_A_THREAD: u64 = 64;
const TALLYING_CLAIMS_FOR_A_THREAD: u64 = 32;

/// A shader is hot once it has run this many batches for each list of quads that warms up a fragment shader.
const HOT_BATCHES: u64 = 1024;

/// A compute shader.
pub struct ComputePipeline {
    /// What messages call it.
    pub label: Label,
    /// Whether its table depends on memory besides the descriptor heaps.
    pub(crate) maps_indirectly: bool,
    shader: Shader,
    /// About how many instructions a workgroup runs. With loops it may be far more.
    workgroup_cost: u64,
    /// It is none unless the shader has atomics that threads may fight over, and claims that take alike.
    pub(super) contention: Option<Contention>,
    /// What a call of its routine has taken lately, in nanoseconds. It is zero before the first.
    call_nanos: AtomicU64,
    heat: Heat<1>,
    /// About how many instructions it has run. It is none if that would not change its routine.
    work: OnceLock<Option<AtomicU64>>,
    routines: Cache<TextureClasses, ComputeRoutine>,
}

impl ComputePipeline {
    /// Checks the stage.
    pub fn new(shader: Shader) -> Result<Self> {
        Self::labelled(Label::default(), shader)
    }

    /// As [`Self::new`], with a label that others may share.
    pub fn labelled(label: Label, shader: Shader) -> Result<Self> {
        shader.check_stage(Stage::Compute)?;
        let workgroup_cost = u64::from(shader.subgroups().max(1)) * (shader.cost() as u64 + 1);
        let contention = (shader.has_shared_atomics() && !shader.has_loops()).then(Contention::default);
        Ok(Self {
            work: OnceLock::new(),
            maps_indirectly: shader.maps_indirectly(),
            label,
            shader,
            workgroup_cost,
            contention,
            call_nanos: AtomicU64::new(0),
            heat: Heat::default(),
            routines: Cache::default(),
        })
    }

    /// The invocations of a workgroup along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.shader.interface().workgroup_size
    }

    /// The routine for a dispatch of this many workgroups.
    fn routine(&self, context: &Context, classes: TextureClasses, workgroups: u64) -> Result<Arc<ComputeRoutine>> {
        /// The trips that a loop is taken to make.
        const TRIPS: u64 = 16;
        let work = workgroups.saturating_mul(self.workgroup_cost * if self.shader.has_loops() { TRIPS } else { 1 });
        let classes = self.heat.admit_one(classes, work);
        let counter = || ComputeRoutine::gains_from_heat(&self.shader, &context.options).then(AtomicU64::default);
        let done = self
            .work
            .get_or_init(counter)
            .as_ref()
            .filter(|_| context.fast_paths())
            .map(|done| add_saturating(done, work));
        let hot_work = (self.shader.cost() as u64 * HOT_BATCHES).saturating_mul(context.warm_up_lists as u64);
        self.routines.get(classes.with_heat(done.is_some_and(|done| done >= hot_work)), |classes| {
            let compile = |options: &Options| ComputeRoutine::new(&self.shader, classes, options);
            context.routine(&context.routines.compute, &self.label, (&self.shader, &(), classes), compile)
        })
    }
}

/// Gives the new total.
fn add_saturating(total: &AtomicU64, more: u64) -> u64 {
    let sum = total.load(Relaxed).saturating_add(more);
    total.store(sum, Relaxed);
    sum
}

fn calls_per_claim(pipeline: &ComputePipeline, routine: &ComputeRoutine, total: u64, threads: u64) -> u64 {
    let shader = &pipeline.shader;
    let (claim, claims) =
        if routine.has_tally() { (TALLYING_CLAIM, TALLYING_CLAIMS_FOR_A_THREAD) } else { (CLAIM, CLAIMS_FOR_A_THREAD) };
    // A claim starts by clearing all workgroup memory.
    let calls = (claim + u64::from(shader.interface().workgroup_bytes)) / pipeline.workgroup_cost;
    match (shader.has_loops(), shader.never_waits()) {
        (false, _) => calls.max(1),
        (true, true) => calls.min(total / (threads * claims)).max(1),
        (true, false) => 1,
    }
}

/// One dispatch, cut into claims.
pub struct Workgroups {
    pipeline: Ref<ComputePipeline>,
    routine: Arc<ComputeRoutine>,
    table: Table,
    /// It holds the table.
    pub arena: Arena,
    base: [u32; 3],
    count: [u32; 3],
    calls: u64,
    calls_per_claim: u64,
}

impl Workgroups {
    /// `count` workgroups, numbered from `base`. `arena` is only memory.
    ///
    /// # Safety
    /// The pipeline, the bound sets and their resources stay in place for as long as the result is used.
    pub unsafe fn new(
        engine: &Engine,
        pipeline: &ComputePipeline,
        bindings: &impl Bindings,
        [base, count]: [[u32; 3]; 2],
        mut arena: Arena,
    ) -> Result<Self> {
        arena.reset();
        let (table, classes) =
            Table::with_classes(&engine.context, Some(&pipeline.shader), bindings, &arena, &mut Cursor::default())?;
        let routine = pipeline.routine(&engine.context, classes, count.into_iter().map(u64::from).product())?;
        let calls = routine.calls(count);
        let calls_per_claim = calls_per_claim(pipeline, &routine, calls, engine.config.threads as u64);
        Ok(Self { pipeline: pipeline.into(), routine, table, arena, base, count, calls, calls_per_claim })
    }

    fn pipeline(&self) -> &ComputePipeline {
        // SAFETY: the caller of `new` keeps it in place.
        unsafe { self.pipeline.get() }
    }

    pub fn claims(&self) -> u64 {
        self.calls.div_ceil(self.calls_per_claim)
    }

    /// Whether it is worth waking the pool, by what the pipeline has taken before.
    pub fn pace(&self) -> Pace {
        let pipeline = self.pipeline();
        let call_nanos = match pipeline.call_nanos.load(Relaxed) {
            0 if pipeline.shader.has_loops() => return Pace::Shared,
            0 => pipeline.workgroup_cost.div_ceil(INSTRUCTIONS_IN_A_NANO),
            measured => measured,
        };
        if call_nanos.saturating_mul(self.calls) < SMALL_DISPATCH_NANOS { Pace::Tentative } else { Pace::Shared }
    }

    pub fn footprint(&self, engine: &Engine) -> Footprint {
        let mut footprint = Footprint::default();
        // SAFETY: `new` made the table for this shader in its own arena, and its caller keeps the resources in place.
        unsafe { self.table.add_to(&mut footprint, &self.pipeline().shader, engine.directory()) };
        footprint
    }

    /// # Safety
    /// Nothing but its other claims uses its footprint meanwhile.
    pub unsafe fn run(&self, engine: &Engine, worker: &mut Worker, claim: u64) {
        let Worker { raster: gpu_raster::Worker { scratch, .. }, workgroup_memory, .. } = worker;
        if workgroup_memory.is_none() {
            *workgroup_memory = Allocation::new(MAX_WORKGROUP_FOOTPRINT.into()).ok();
        }
        let Some(memory) = workgroup_memory.as_ref().map(|memory| memory.span().start()) else {
            scratch.pulse.lacks_memory.store(true, SeqCst);
            return engine.stop();
        };
        let pipeline = self.pipeline();
        let dispatch = Dispatch { table: self.table.0, base: self.base, count: self.count };
        let calls = claim * self.calls_per_claim..self.calls.min((claim + 1).saturating_mul(self.calls_per_claim));
        let start = (claim == 0).then(Instant::now);
        // SAFETY: the routine was made for this table's classes, and the workgroup memory is this thread's own.
        engine.context.shade(&pipeline.label, Some(&pipeline.shader), scratch, |scratch| unsafe {
            self.routine.run(&dispatch, calls.clone(), memory, scratch, engine.context.stop_flag());
        });
        if let Some(start) = start {
            pipeline.call_nanos.store(start.elapsed().as_nanos() as u64 / calls.end + 1, Relaxed);
        }
    }
}
