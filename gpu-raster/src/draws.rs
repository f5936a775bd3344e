//! The draws of a pass that wait to be drawn: a small record each, pointing at state that runs of them share.

use crate::arena::{Arena, Cursor};
use crate::fragment_stage::FragmentStage;
use crate::rect::Rect;
use crate::stages::StageDraw;
use crate::table::Table;
use crate::tiles::Targets;
use crate::{Bindings, Draw, Engine, GraphicsPipeline, Indices, MeshGroups, Statistic, Statistics};
use gpu_core::Result;
use gpu_core::limits::MAX_VIEWPORTS;
use gpu_core::memory::Span;
use gpu_core::state::DynamicValues;
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::routine::vertex::{Projection, VertexRoutine};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Past either of these the waiting draws are drawn.
pub const MAX_DRAWS: usize = 1 << 16;
const MAX_TABLE_BYTES: usize = 8 << 20;

/// What takes note of a draw's primitives, besides the rasterizer.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Observers {
    pub statistics: Option<NonNull<Statistics>>,
    pub captures: bool,
}

impl Observers {
    #[inline]
    pub fn any(self) -> bool {
        self.statistics.is_some() || self.captures
    }
}

/// The state of a draw as one of its viewports sees it.
pub struct DrawState {
    pipeline: *const GraphicsPipeline,
    occlusion: *const AtomicU64,
    pub observers: Observers,
    classes: [TextureClasses; 2],
    pub values: DynamicValues,
    pub projection: Projection,
    /// The pixels inside the scissor, the viewport and the render area.
    pub scissor: Rect,
    /// `None` with a mesh shader.
    pub vertex: Option<Arc<VertexRoutine>>,
    /// `None` where nothing is rasterized.
    pub fragment: Option<Arc<FragmentStage>>,
}

impl DrawState {
    fn new(
        engine: &Engine,
        targets: &Targets,
        pipeline: &GraphicsPipeline,
        occlusion: *const AtomicU64,
        observers: Observers,
        classes: &[TextureClasses; 2],
        values: DynamicValues,
    ) -> Result<Self> {
        let scissor =
            Rect::from_vk(values.scissor).intersect(&Rect::of_viewport(&values.viewport)).intersect(&targets.area);
        let rasterizes = !pipeline.state.rasterizer_discard && !scissor.is_empty();
        let tile = targets.format;
        let counts_samples = !occlusion.is_null();
        let vertex = || pipeline.vertex_routine(engine, classes[0].clone());
        let fragment = || rasterizes.then(|| pipeline.fragment_stage(engine, tile, counts_samples, classes[1].clone()));
        let (fragment, vertex) =
            if pipeline.has_two_long_compiles() { engine.join(fragment, vertex) } else { (fragment(), vertex()) };
        Ok(Self {
            pipeline,
            occlusion,
            observers,
            classes: classes.clone(),
            values,
            projection: Projection::new(&values.viewport, pipeline.state.negative_one_to_one),
            scissor,
            vertex: vertex?,
            fragment: fragment.transpose()?,
        })
    }

    pub fn pipeline(&self) -> &GraphicsPipeline {
        // SAFETY: the caller of `DrawList::push` keeps it alive until the list is cleared.
        unsafe { &*self.pipeline }
    }

    pub fn statistics(&self) -> Option<&Statistics> {
        // SAFETY: as for `pipeline`.
        self.observers.statistics.map(|statistics| unsafe { statistics.as_ref() })
    }

    pub fn occlusion(&self) -> Option<&AtomicU64> {
        // SAFETY: as for `pipeline`.
        unsafe { self.occlusion.as_ref() }
    }
}

/// Which vertices a draw takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Elements {
    pub indices: Option<Indices>,
    pub first: u32,
    pub vertex_offset: i32,
    /// The index that restarts primitives, if one does.
    pub restart: Option<u32>,
}

/// What tile workers need of a draw, kept apart so that it stays in the cache. They take each of its viewports for
/// a draw of its own.
#[derive(Clone, Copy)]
pub struct FragmentSide {
    pub state: u32,
    pub table: Table,
}

/// One view of a draw.
pub struct DrawRecord {
    pub elements: Elements,
    /// The fragment side of the first viewport. Those of the others follow.
    pub side: u32,
    pub viewports: u16,
    pub view: u16,
    /// The places in an instance where a primitive may start, or the workgroups of a mesh draw.
    pub primitives: u32,
    pub first_instance: u32,
    pub instances: u32,
    pub draw_index: u32,
    pub buffers: *const Span,
    pub vertex_table: Table,
    /// Its entry of `DrawList::staged`, if its pipeline has more stages.
    pub staged: u32,
    /// What one primitive takes of a chunk. With `has_parents`, that is one child of a patch or a task.
    pub weight: u16,
    pub has_parents: bool,
}

#[derive(Default)]
pub struct DrawList {
    pub records: Vec<DrawRecord>,
    pub fragment_sides: Vec<FragmentSide>,
    pub states: Vec<DrawState>,
    pub staged: Vec<StageDraw>,
    /// The weight of the primitives of all instances of all records.
    pub weight: u64,
    /// Those of the draws to come.
    pub observers: Observers,
    arena: Arena,
    cursor: Cursor,
}

// SAFETY: the pointers lead to shared, unchanging data, which the caller of `push` keeps alive.
unsafe impl Send for DrawList {}
// SAFETY: as for `Send`; the cursor is used only through `&mut self`.
unsafe impl Sync for DrawList {}

impl DrawList {
    pub fn is_full(&self) -> bool {
        let count = self.records.len();
        count.max(self.fragment_sides.len() + MAX_VIEWPORTS) > MAX_DRAWS
            || (count.is_multiple_of(16) && self.arena.used_bytes() >= MAX_TABLE_BYTES)
    }

    pub fn clear(&mut self) {
        self.records.clear();
        self.fragment_sides.clear();
        self.states.clear();
        self.staged.clear();
        self.arena.reset();
        (self.cursor, self.weight) = (Cursor::default(), 0);
    }

    pub fn state_of(&self, side: u32) -> &DrawState {
        &self.states[self.fragment_sides[side as usize].state as usize]
    }

    /// A record, and the state of its first viewport.
    pub fn record(&self, index: u32) -> (&DrawRecord, &DrawState) {
        let record = &self.records[index as usize];
        (record, self.state_of(record.side))
    }

    /// Adds a draw. That of a mesh shader has `groups`, whose total is the draw's `count`.
    ///
    /// # Safety
    /// The pipeline, the counters, the buffers and the bound resources stay alive and unchanged until `clear`.
    #[inline]
    pub unsafe fn push(
        &mut self,
        engine: &Engine,
        targets: &Targets,
        draw: &Draw,
        groups: Option<MeshGroups>,
        bindings: &impl Bindings,
    ) -> Result<()> {
        let Draw { pipeline, values, indices, first, vertex_offset, first_instance, instances, draw_index, .. } = *draw;
        let restarted = indices.filter(|_| pipeline.state.primitive_restart);
        let restart = restarted.map(|indices| u32::MAX >> (32 - 8 * indices.index_bytes));
        let primitives =
            if groups.is_some() { draw.count } else { pipeline.assembled.places(draw.count, restart.is_some()) };
        if primitives == 0 || instances == 0 {
            return Ok(());
        }
        let mut table = |shader| Table::with_classes(engine, shader, bindings, &self.arena, &mut self.cursor);
        let ((vertex_table, vertex_classes), (fragment_table, fragment_classes)) =
            (table(pipeline.vertex.as_ref())?, table(pipeline.fragment.as_ref())?);
        let (classes, staged, mut weight, mut has_parents) =
            ([vertex_classes, fragment_classes], self.staged.len() as u32, 1, false);
        if let Some(stages) = &pipeline.stages {
            self.staged.push(stages.bind(
                engine,
                &pipeline.label,
                groups.unwrap_or_default(),
                bindings,
                &self.arena,
                &mut self.cursor,
            )?);
            (weight, has_parents) = (stages.weight as u16, stages.parents.is_some());
        }
        let occlusion = draw.occlusion.map_or(std::ptr::null(), std::ptr::from_ref);
        let is_current = |state: &DrawState| {
            std::ptr::eq(state.pipeline, pipeline)
                && state.occlusion == occlusion
                && state.observers == self.observers
                && state.values == *values
                && state.classes == classes
        };
        let more = if pipeline.picks_viewport { draw.more_viewports } else { &[] };
        let (more, side) = (&more[..more.len().min(MAX_VIEWPORTS - 1)], self.fragment_sides.len() as u32);
        if !more.is_empty() || !self.states.last().is_some_and(is_current) {
            let others = more.iter().map(|&(viewport, scissor)| DynamicValues { viewport, scissor, ..*values });
            for values in [*values].into_iter().chain(others) {
                self.states.push(DrawState::new(
                    engine,
                    targets,
                    pipeline,
                    occlusion,
                    self.observers,
                    &classes,
                    values,
                )?);
            }
        }
        let states = (self.states.len() - 1 - more.len()) as u32..self.states.len() as u32;
        self.fragment_sides.extend(states.map(|state| FragmentSide { state, table: fragment_table }));
        let attributes = &pipeline.vertex_key.attributes;
        let buffers = self.cursor.reserve::<Span>(&self.arena, attributes.len())?;
        for (i, attribute) in attributes.iter().enumerate() {
            // SAFETY: there is room for one span for each attribute.
            unsafe { buffers.add(i).write(draw.vertex_buffers[attribute.binding as usize]) };
        }
        if let Some(statistics) = self.states.last().and_then(DrawState::statistics).filter(|_| groups.is_none()) {
            let each_view = u64::from(draw.count) * u64::from(instances);
            statistics.add(Statistic::InputVertices, each_view.wrapping_mul(targets.views().len() as u64));
        }
        let (elements, viewports) = (Elements { indices, first, vertex_offset, restart }, 1 + more.len() as u16);
        for &view in targets.views() {
            self.weight = self
                .weight
                .saturating_add((u64::from(primitives) * u64::from(instances)).saturating_mul(weight.into()));
            self.records.push(DrawRecord {
                elements,
                side,
                viewports,
                view: view as u16,
                primitives,
                first_instance,
                instances,
                draw_index,
                buffers,
                vertex_table,
                staged,
                weight,
                has_parents,
            });
        }
        Ok(())
    }
}
