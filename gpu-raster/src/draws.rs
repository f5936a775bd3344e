//! The draws of a pass that wait to be drawn: a small record each, pointing at state that runs of them share.

use crate::commands::{Draw, Indices};
use crate::crew::{Crew, join};
use crate::depth_order::DepthOrder;
use crate::fragment_stage::{FragmentStage, Surroundings};
use crate::mesh_groups::MeshGroups;
use crate::pipeline::GraphicsPipeline;
use crate::rect::Rect;
use crate::stages::StageDraw;
use crate::statistics::{Statistic, Statistics};
use crate::stroke::Pen;
use crate::targets::{Clear, Targets};
use gpu_core::Result;
use gpu_core::arena::{Arena, Cursor};
use gpu_core::directory::Directory;
use gpu_core::footprint::{EVERYWHERE, Footprint};
use gpu_core::limits::MAX_VIEWPORTS;
use gpu_core::memory::Span;
use gpu_core::state::DynamicValues;
use gpu_shader::context::{Bindings, Context, Table};
use gpu_shader::routine::fragment::Figure;
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::routine::vertex::{Projection, VertexRoutine};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Past either of these the waiting draws are drawn.
pub const MAX_DRAWS: usize = 1 << 16;
const MAX_TABLE_BYTES: usize = 8 << 20;
/// So are this many once their primitives are worth a round. The rest are then listed while those are painted.
const MANY_DRAWS: usize = 4096;
/// The other threads wait for the first list of a pass, so it is kept short.
const FIRST_LIST_WEIGHT: u64 = 1 << 17;
const LATER_LIST_WEIGHT: u64 = 5 << 17;
/// The highest numbers of fragment sides are left for what the bins hold besides primitives.
pub const RESERVED_SIDES: usize = 2;
/// Instances share their batches if there are at least this many, of at most this many elements each.
const MIN_PACKED_INSTANCES: u32 = 64;
const MAX_PACKED_ELEMENTS: u32 = 48;
/// The resources of more draws than this take longer to list than waiting for all other work does.
const MAX_LISTED_DRAWS: usize = 256;

/// What takes note of a draw's primitives, besides the rasterizer.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Observers {
    /// What counts them. It stays in place until they are drawn.
    pub statistics: Option<NonNull<Statistics>>,
    /// Whether transform feedback is on.
    pub captures: bool,
}

impl Observers {
    #[inline]
    pub(crate) fn any(self) -> bool {
        self.statistics.is_some() || self.captures
    }
}

/// What a draw has to share with the one before, besides its values and its textures, to share its state.
#[derive(Clone, Copy, PartialEq)]
struct Setting {
    pipeline: *const GraphicsPipeline,
    occlusion: *const AtomicU64,
    observers: Observers,
    packs_instances: bool,
}

/// The state of a draw as one of its viewports sees it.
pub struct DrawState {
    setting: Setting,
    classes: [TextureClasses; 2],
    pub values: DynamicValues,
    pub projection: Projection,
    pub pen: Pen,
    /// The pixels inside the scissor, the viewport and the render area.
    pub scissor: Rect,
    /// `None` with a mesh shader.
    pub vertex: Option<Arc<VertexRoutine>>,
    /// `None` where nothing is rasterized.
    pub fragment: Option<Arc<FragmentStage>>,
}

impl DrawState {
    fn new(
        (context, targets): (&Context, &Targets),
        (pipeline, setting): (&GraphicsPipeline, Setting),
        classes: &[TextureClasses; 2],
        values: DynamicValues,
        crew: &mut impl Crew,
    ) -> Result<Self> {
        let scissor =
            Rect::from_vk(values.scissor).intersect(&Rect::of_viewport(&values.viewport)).intersect(&targets.area);
        let rasterizes = !pipeline.state.rasterizer_discard_enable && !scissor.is_empty();
        let depth_range = [values.viewport.min_depth, values.viewport.max_depth];
        let surroundings = Surroundings {
            tile: targets.format,
            counts_samples: !setting.occlusion.is_null(),
            has_wide_viewport: context.unrestricted_depth && !depth_range.iter().all(|z| (0.0..=1.0).contains(z)),
        };
        let packs_instances = setting.packs_instances;
        let vertex = || pipeline.vertex_routine(context, classes[0].clone(), packs_instances);
        let fragment = || rasterizes.then(|| pipeline.fragment_stage(context, surroundings, classes[1].clone()));
        let (fragment, vertex) =
            if pipeline.has_two_compiles() { join(crew, fragment, vertex) } else { (fragment(), vertex()) };
        Ok(Self {
            setting,
            classes: classes.clone(),
            values,
            projection: Projection::new(&values.viewport, pipeline.state.depth_clip_negative_one_to_one),
            pen: Pen::new(values.line_width, pipeline.state.line_rasterization_mode),
            scissor,
            vertex: vertex?,
            fragment: fragment.transpose()?,
        })
    }

    #[inline]
    pub fn observers(&self) -> Observers {
        self.setting.observers
    }

    /// The textures of the vertex shader.
    pub fn vertex_classes(&self) -> &TextureClasses {
        &self.classes[0]
    }

    /// Whether a piece may have several instances.
    #[inline]
    pub fn packs_instances(&self) -> bool {
        self.setting.packs_instances
    }

    /// The order of its depth test, if its triangles give the same results in any order of their depths.
    pub fn free_order(&self) -> Option<DepthOrder> {
        let stage = self.fragment.as_ref().filter(|stage| stage.keeps_nearest)?;
        let has_triangles = self.pipeline().outline.figure == Figure::Triangle;
        stage.depth_order.filter(|_| has_triangles && self.statistics().is_none())
    }

    #[inline]
    pub fn pipeline(&self) -> &GraphicsPipeline {
        // SAFETY: the caller of `DrawList::push` keeps it alive until the list is reset.
        unsafe { &*self.setting.pipeline }
    }

    pub fn statistics(&self) -> Option<&Statistics> {
        // SAFETY: as for `pipeline`.
        self.setting.observers.statistics.map(|statistics| unsafe { statistics.as_ref() })
    }

    pub fn occlusion(&self) -> Option<&AtomicU64> {
        // SAFETY: as for `pipeline`.
        unsafe { self.setting.occlusion.as_ref() }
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

/// The draws and the clears of a pass that wait to be drawn.
#[derive(Default)]
pub struct DrawList {
    pub(crate) records: Vec<DrawRecord>,
    pub(crate) fragment_sides: Vec<FragmentSide>,
    pub(crate) states: Vec<DrawState>,
    pub(crate) staged: Vec<StageDraw>,
    /// The weight of the primitives of all instances of all records.
    pub(crate) weight: u64,
    /// Each clear, with the number of records before it.
    pub(crate) clears: Vec<(u32, Clear)>,
    /// Those of the draws to come.
    pub observers: Observers,
    /// Whether earlier draws of its pass have been started.
    pub is_later: bool,
    /// Whether the last record is that of the last draw, and the next may start from it.
    can_repeat: bool,
    arena: Arena,
    cursor: Cursor,
}

// SAFETY: the pointers lead to shared, unchanging data, which the caller of `push` keeps alive.
unsafe impl Send for DrawList {}
// SAFETY: as for `Send`; the cursor is used only through `&mut self`.
unsafe impl Sync for DrawList {}

impl DrawList {
    /// Whether it has to be drawn before more is added.
    #[inline]
    pub fn is_full(&self) -> bool {
        let count = self.records.len();
        let enough_weight = if self.is_later { LATER_LIST_WEIGHT } else { FIRST_LIST_WEIGHT };
        count.max(self.fragment_sides.len() + MAX_VIEWPORTS + RESERVED_SIDES).max(self.clears.len()) > MAX_DRAWS
            || (count >= MANY_DRAWS && self.weight >= enough_weight)
            || (count.is_multiple_of(16) && self.arena.used_bytes() >= MAX_TABLE_BYTES)
    }

    /// How many draws and clears it has. Each view of a draw counts.
    #[inline]
    pub fn len(&self) -> usize {
        self.records.len() + self.clears.len()
    }

    /// Whether it has none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Forgets them.
    pub fn reset(&mut self) {
        self.records.clear();
        self.clears.clear();
        self.fragment_sides.clear();
        self.states.clear();
        self.staged.clear();
        self.arena.reset();
        self.cursor = Cursor::default();
        self.weight = 0;
        self.can_repeat = false;
    }

    #[inline]
    pub(crate) fn state_of(&self, side: u32) -> &DrawState {
        &self.states[self.fragment_sides[side as usize].state as usize]
    }

    /// A record, and the state of its first viewport.
    #[inline]
    pub(crate) fn record(&self, index: u32) -> (&DrawRecord, &DrawState) {
        let record = &self.records[index as usize];
        (record, self.state_of(record.side))
    }

    /// Adds a clear.
    pub fn push_clear(&mut self, clear: Clear) {
        self.clears.push((self.records.len() as u32, clear));
    }

    /// Why a pixel shader of these draws has failed, if one has.
    pub fn take_failure(&self) -> Option<String> {
        self.states.iter().find_map(|state| state.pipeline().fragment.as_ref()?.take_failure())
    }

    /// What the stages before the rasterizer may touch, but for the buffers of transform feedback.
    pub fn geometry_footprint(&self, directory: &Directory) -> Footprint {
        let mut footprint = Footprint::default();
        let has_more_stages = !self.staged.is_empty();
        if self.records.len() > MAX_LISTED_DRAWS || has_more_stages {
            footprint.add(EVERYWHERE, false);
            let shaders = self.states.iter().flat_map(|state| state.pipeline().geometry_shaders());
            shaders.for_each(|shader| shader.add_any_memory(&mut footprint));
            return footprint;
        }
        for record in &self.records {
            let pipeline = self.state_of(record.side).pipeline();
            // SAFETY: `push` wrote one span for each attribute, into the arena of this list.
            let buffers = unsafe { std::slice::from_raw_parts(record.buffers, pipeline.vertex_key.attributes.len()) };
            let indices = record.elements.indices.map(|indices| indices.memory);
            buffers.iter().chain(&indices).for_each(|buffer| footprint.add(buffer.addresses(), false));
            if let Some(shader) = &pipeline.vertex {
                // SAFETY: `push` made the table for this shader, and its caller keeps the resources alive.
                unsafe { record.vertex_table.add_to(&mut footprint, shader, directory) };
            }
        }
        footprint
    }

    /// Adds what the fragment shaders may touch.
    pub(crate) fn add_fragments_to(&self, footprint: &mut Footprint, directory: &Directory) {
        if self.fragment_sides.len() > MAX_LISTED_DRAWS {
            let shaders = self.states.iter().filter_map(|state| state.pipeline().fragment.as_ref());
            return shaders.for_each(|shader| shader.add_any_memory(footprint));
        }
        for side in &self.fragment_sides {
            if let Some(shader) = &self.states[side.state as usize].pipeline().fragment {
                // SAFETY: `push` made the table for this shader, and its caller keeps the resources alive.
                unsafe { side.table.add_to(footprint, shader, directory) };
            }
        }
    }

    /// Adds a draw. That of a mesh shader has `groups`, whose total is the draw's `count`.
    ///
    /// # Safety
    /// The pipeline, the counters, the buffers and the bound resources stay alive and unchanged until `reset`.
    #[inline]
    pub unsafe fn push(
        &mut self,
        context: &Context,
        targets: &Targets,
        draw: &Draw,
        groups: Option<MeshGroups>,
        bindings: &impl Bindings,
        crew: &mut impl Crew,
    ) -> Result<()> {
        let Draw { pipeline, indices, first, vertex_offset, first_instance, instances, draw_index, .. } = *draw;
        let repeats = std::mem::take(&mut self.can_repeat) && draw.keeps_state;
        let restart = indices.filter(|_| pipeline.state.primitive_restart_enable).map(|indices| indices.restart);
        let primitives =
            if groups.is_some() { draw.count } else { pipeline.assembled.places(draw.count, restart.is_some()) };
        if primitives == 0 || instances == 0 {
            return Ok(());
        }
        let setting = Setting {
            pipeline,
            occlusion: draw.occlusion.map_or(std::ptr::null(), std::ptr::from_ref),
            observers: self.observers,
            packs_instances: instances >= MIN_PACKED_INSTANCES
                && draw.count <= MAX_PACKED_ELEMENTS
                && pipeline.can_pack_instances
                && context.fast_paths(),
        };
        let side = self.fragment_sides.len() as u32;
        let vertex_table = match self.states.last() {
            Some(state) if repeats && state.setting == setting => self.repeat_side(pipeline, bindings)?,
            _ => self.add_sides((context, targets), (draw, setting), bindings, crew)?,
        };
        let staged = self.staged.len() as u32;
        if let Some(stages) = &pipeline.stages {
            let groups = groups.unwrap_or_default();
            self.staged.push(stages.bind(context, &pipeline.label, groups, bindings, &self.arena, &mut self.cursor)?);
        }
        let weight = pipeline.stages.as_ref().map_or(1, |stages| stages.weight as u16);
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
        let viewports = (self.fragment_sides.len() as u32 - side) as u16;
        for &view in targets.views() {
            let own_weight = (u64::from(primitives) * u64::from(instances)).saturating_mul(weight.into());
            self.weight = self.weight.saturating_add(own_weight);
            self.records.push(DrawRecord {
                elements: Elements { indices, first, vertex_offset, restart },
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
                has_parents: pipeline.stages.as_ref().is_some_and(|stages| stages.parents.is_some()),
            });
        }
        // Push constants pick descriptors in heaps, and may be all that changes.
        self.can_repeat = viewports == 1 && context.fast_paths() && !pipeline.uses_heaps;
        Ok(())
    }

    /// Adds the fragment side of each viewport of a draw, and gives the table of its vertex shader.
    fn add_sides(
        &mut self,
        (context, targets): (&Context, &Targets),
        (draw, setting): (&Draw, Setting),
        bindings: &impl Bindings,
        crew: &mut impl Crew,
    ) -> Result<Table> {
        let Draw { pipeline, values, .. } = *draw;
        let mut table = |shader| Table::with_classes(context, shader, bindings, &self.arena, &mut self.cursor);
        let (vertex_table, vertex_classes) = table(pipeline.vertex.as_ref())?;
        let (fragment_table, fragment_classes) = table(pipeline.fragment.as_ref())?;
        let classes = [vertex_classes, fragment_classes];
        let is_current =
            |state: &DrawState| state.setting == setting && state.values == *values && state.classes == classes;
        let more = if pipeline.picks_viewport { draw.more_viewports } else { &[] };
        let more = &more[..more.len().min(MAX_VIEWPORTS - 1)];
        if !more.is_empty() || !self.states.last().is_some_and(is_current) {
            let others = more.iter().map(|&(viewport, scissor)| DynamicValues { viewport, scissor, ..*values });
            for values in [*values].into_iter().chain(others) {
                self.states.push(DrawState::new((context, targets), (pipeline, setting), &classes, values, crew)?);
            }
        }
        let states = (self.states.len() - 1 - more.len()) as u32..self.states.len() as u32;
        self.fragment_sides.extend(states.map(|state| FragmentSide { state, table: fragment_table }));
        Ok(vertex_table)
    }

    /// As [`Self::add_sides`], for a draw that has the state and the one viewport of the last.
    #[inline(always)]
    fn repeat_side(&mut self, pipeline: &GraphicsPipeline, bindings: &impl Bindings) -> Result<Table> {
        let last = &self.records[self.records.len() - 1];
        let FragmentSide { state, table } = self.fragment_sides[last.side as usize];
        // SAFETY: the last draw has this pipeline, and its tables lie in the arena of this list.
        let mut renew = |table: Table, shader| unsafe {
            table.with_push_constants(shader, bindings.push_constants(), &self.arena, &mut self.cursor)
        };
        let table = renew(table, pipeline.fragment.as_ref())?;
        let vertex_table = renew(last.vertex_table, pipeline.vertex.as_ref())?;
        self.fragment_sides.push(FragmentSide { state, table });
        Ok(vertex_table)
    }
}
