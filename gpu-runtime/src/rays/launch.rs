//! What all the workers of a launch share.

use super::blocks::Blocks;
use super::limits::check_launch_size;
use super::pipeline::RayPipeline;
use super::table::{BindingTable, Callee, Entries};
use gpu_core::arena::{Arena, Cursor};
use gpu_core::descriptor::heap::Heap;
use gpu_core::limits::MAX_PUSH_CONSTANT_BYTES;
use gpu_core::{Error, Result};
use gpu_ray::Scenes;
use gpu_shader::Stage;
use gpu_shader::context::{Binding, Bindings, Context, Table};
use gpu_shader::ir::LANES;
use gpu_shader::routine::rays::RayRoutine;
use gpu_shader::routine::resources::TextureClasses;
use std::sync::{Arc, OnceLock};

type Resources = (Table, TextureClasses);

struct WithRecord<'a> {
    bindings: &'a dyn Bindings,
    record: u64,
}

impl Bindings for WithRecord<'_> {
    fn binding(&self, set: u32, binding: u32) -> Binding<'_> {
        self.bindings.binding(set, binding)
    }

    fn push_constants(&self) -> &[u8; MAX_PUSH_CONSTANT_BYTES] {
        self.bindings.push_constants()
    }

    fn heaps(&self) -> [Heap; 2] {
        self.bindings.heaps()
    }

    fn shader_record(&self) -> u64 {
        self.record
    }
}

pub(crate) struct RayLaunch<'a> {
    pub(super) context: &'a Context,
    pub(super) pipeline: &'a RayPipeline,
    pub(super) entries: Entries<'a>,
    pub(super) scenes: Scenes<'a>,
    pub(super) size: [u32; 3],
    pub(super) blocks: Blocks,
    /// The ray generation shader.
    pub(super) first: Callee,
    /// The most batches that are suspended together at one depth.
    pub(super) wave: usize,
    /// For each shader, its resources, and its routine once a ray has reached it.
    shaders: Vec<(Resources, OnceLock<Arc<RayRoutine>>)>,
    /// For the shaders whose tables depend on their entries.
    bindings: &'a dyn Bindings,
    pub(super) failure: OnceLock<Error>,
}

impl<'a> RayLaunch<'a> {
    /// It is none if `table` names no ray generation shader. The tables of the shaders go into `arena`.
    ///
    /// # Safety
    /// Work is marked as running in the directory, and the bound resources stay in place, for as long as the result.
    pub unsafe fn new(
        context: &'a Context,
        pipeline: &'a RayPipeline,
        (bindings, arena): (&'a impl Bindings, &'a Arena),
        table: &BindingTable,
        size: [u32; 3],
    ) -> Result<Option<Self>> {
        check_launch_size(size)?;
        let directory = context.directory();
        // SAFETY: work is marked as running.
        let (entries, scenes) =
            unsafe { (Entries::new(directory, pipeline, table), Scenes::new(directory, context.stop_flag())) };
        let Some(first) = entries.general(Stage::RayGeneration, 0) else { return Ok(None) };
        let mut cursor = Cursor::default();
        let tables = pipeline.shaders.iter().map(|shader| match shader.maps_shader_record() {
            true => Ok((Table::NONE, TextureClasses::default())),
            false => Table::with_classes(context, Some(shader), bindings, arena, &mut cursor),
        });
        let shaders = tables.map(|table| Ok((table?, OnceLock::new()))).collect::<Result<_>>()?;
        let wave = if context.fast_paths() { pipeline.wave } else { 1 };
        let blocks = Blocks::new(size, wave * LANES);
        Ok(Some(Self {
            context,
            pipeline,
            entries,
            scenes,
            size,
            blocks,
            first,
            wave,
            shaders,
            bindings,
            failure: OnceLock::new(),
        }))
    }

    pub fn blocks(&self) -> u64 {
        self.blocks.count()
    }

    pub fn into_result(self) -> Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    /// Compiles a shader if no ray has reached it yet, and gives its table.
    #[inline]
    pub(super) fn prepare(&self, shader: u32) -> Result<Table> {
        let ((table, classes), routine) = &self.shaders[shader as usize];
        if routine.get().is_none() {
            _ = routine.set(self.pipeline.routine(self.context, shader, classes.clone(), self.size)?);
        }
        Ok(*table)
    }

    /// The table of a shader that depends on the data of its entry, which is at `record`.
    pub(super) fn table_for_record(&self, shader: u32, record: u64, arena: &mut Arena) -> Result<Table> {
        arena.reset();
        let bindings = WithRecord { bindings: self.bindings, record };
        Table::new(self.context, &self.pipeline.shaders[shader as usize], &bindings, arena, &mut Cursor::default())
    }

    #[inline]
    pub(super) fn routine(&self, shader: u32) -> &RayRoutine {
        self.shaders[shader as usize].1.get().expect("a shader is prepared when its batch is seated")
    }

    #[inline]
    pub(super) fn is_over(&self) -> bool {
        self.context.is_stopped() || self.failure.get().is_some()
    }
}
