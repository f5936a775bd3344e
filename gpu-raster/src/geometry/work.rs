//! What every stage needs in order to run for one piece, and the vertex stage.

use super::assemble::Assembly;
use super::piece::Piece;
use super::shaded::{Shaded, grow};
use crate::draws::{DrawList, DrawRecord, DrawState};
use crate::pipeline::GraphicsPipeline;
use crate::stages::{StageDraw, Stages};
use crate::statistics::Statistic;
use crate::targets::Targets;
use gpu_core::Result;
use gpu_core::arena::Arena;
use gpu_shader::context::{Context, Table};
use gpu_shader::ir::LANES;
use gpu_shader::routine::project::ProjectBatch;
use gpu_shader::routine::vertex::{Projection, Recording, VertexBatch, VertexInputs, VertexRoutine, vertex_words};
use gpu_shader::{Scratch, Shader};
use std::sync::atomic::AtomicBool;

/// What all the threads that bin one round share.
pub struct Job<'a> {
    pub context: &'a Context,
    pub draws: &'a DrawList,
    pub targets: &'a Targets,
    pub arena: &'a Arena,
    /// How many layers a primitive can choose from.
    pub layers: u32,
}

/// One thread at work on one piece.
pub struct Work<'a> {
    pub job: &'a Job<'a>,
    pub piece: &'a Piece,
    pub record: &'a DrawRecord,
    pub state: &'a DrawState,
    pub pipeline: &'a GraphicsPipeline,
    projections: &'a [Projection],
    scratch: &'a mut Scratch,
}

impl<'a> Work<'a> {
    /// `projections` is only memory.
    #[inline]
    pub fn new(
        job: &'a Job<'a>,
        piece: &'a Piece,
        projections: &'a mut Vec<Projection>,
        scratch: &'a mut Scratch,
    ) -> Self {
        let (record, state) = job.draws.record(piece.draw);
        let projections = if record.viewports > 1 {
            let sides = record.side..record.side + u32::from(record.viewports);
            projections.clear();
            projections.extend(sides.map(|side| job.draws.state_of(side).projection));
            projections
        } else {
            std::slice::from_ref(&state.projection)
        };
        Self { job, piece, record, state, pipeline: state.pipeline(), projections, scratch }
    }

    /// The stages beyond the vertex shader, and what this draw gives them.
    pub fn stages(&self) -> (&'a Stages, &'a StageDraw) {
        let stages = self.pipeline.stages.as_deref().expect("only a pipeline with more stages comes here");
        (stages, &self.job.draws.staged[self.record.staged as usize])
    }

    /// What the draw gives the shader with this table.
    #[inline]
    pub fn inputs(&self, table: Table) -> VertexInputs {
        let (record, elements) = (self.record, &self.record.elements);
        VertexInputs {
            table: table.0,
            buffers: record.buffers,
            projections: self.projections.as_ptr(),
            viewports: self.projections.len() as u32,
            layers: self.job.layers,
            view: record.view.into(),
            base_vertex: if elements.indices.is_some() { elements.vertex_offset as u32 } else { elements.first },
            base_instance: record.first_instance,
            draw_index: record.draw_index,
        }
    }

    #[inline]
    pub fn count(&self, statistic: Statistic, count: usize) {
        if let Some(statistics) = self.state.statistics() {
            statistics.add(statistic, count as u64);
        }
    }

    /// Calls a routine. It fails if that was stopped, and so has left its results unwritten.
    #[inline(always)]
    pub fn run(&mut self, shader: Option<&Shader>, mut call: impl FnMut(&mut Scratch, &AtomicBool)) -> Result<()> {
        let context = self.job.context;
        context.shade(&self.pipeline.label, shader, self.scratch, |scratch| call(scratch, context.stop_flag()));
        context.check()
    }

    /// Makes room in `shaded` for the vertices of `assembly`, and describes both to a routine.
    #[inline]
    pub fn batch(
        &self,
        inputs: &VertexInputs,
        recording: &Recording,
        assembly: &Assembly,
        shaded: &mut Shaded,
    ) -> VertexBatch {
        let room = assembly.vertex_count.next_multiple_of(LANES);
        shaded.words_each = self.pipeline.vertex_words();
        grow(&mut shaded.words, room * shaded.words_each);
        grow(&mut shaded.positions, room);
        grow(&mut shaded.point_sizes, room);
        grow(&mut shaded.clip_distances, room);
        grow(&mut shaded.routes, room);
        grow(&mut shaded.records, room * recording.record.words());
        VertexBatch {
            inputs,
            indices: assembly.vertices[..room].as_ptr(),
            later_instances: assembly.later_instances.as_ptr(),
            vertices: shaded.words.as_mut_ptr(),
            positions: shaded.positions.as_mut_ptr(),
            point_sizes: shaded.point_sizes.as_mut_ptr(),
            clip_distances: shaded.clip_distances.as_mut_ptr(),
            routes: shaded.routes.as_mut_ptr(),
            records: shaded.records.as_mut_ptr(),
            count: assembly.vertex_count as u32,
            instance: self.record.first_instance.wrapping_add(self.piece.instance),
        }
    }

    /// Assembles the piece. False if it has no primitive.
    #[inline]
    pub fn assemble(&mut self, assembly: &mut Assembly) -> bool {
        assembly.assemble(self.job.draws, self.piece, self.job.context.fast_paths());
        self.count(Statistic::InputPrimitives, assembly.primitives);
        self.count(Statistic::VertexInvocations, assembly.vertex_count);
        assembly.primitives > 0
    }

    /// Runs the vertex shader for an assembly that has some primitives.
    #[inline]
    pub fn shade_vertices(&mut self, assembly: &Assembly, shaded: &mut Shaded) -> Result<()> {
        let routine = self.state.vertex.as_ref().expect("a draw that is assembled has a vertex shader");
        self.shade(routine, self.pipeline.vertex_words(), assembly, shaded)
    }

    /// As [`Self::shade_vertices`], with a position routine of this draw.
    pub fn shade_positions(&mut self, routine: &VertexRoutine, assembly: &Assembly, shaded: &mut Shaded) -> Result<()> {
        self.shade(routine, vertex_words(0), assembly, shaded)
    }

    #[inline]
    fn shade(&mut self, routine: &VertexRoutine, words: usize, assembly: &Assembly, shaded: &mut Shaded) -> Result<()> {
        let inputs = self.inputs(self.record.vertex_table);
        let batch = self.batch(&inputs, &self.pipeline.recording, assembly, shaded);
        shaded.words_each = words;
        // SAFETY: every array has room for whole vertices, and the draw list keeps the table and the buffers alive.
        self.run(self.pipeline.vertex.as_ref(), |scratch, stop| unsafe { routine.run(&batch, scratch, stop) })
    }

    /// Projects the vertices that a geometry or a mesh shader has left in `records`.
    ///
    /// # Safety
    /// The vertices of `assembly` name records. Where a mesh's primitives have some too, `owners` names one of
    /// `primitives` for each of those vertices.
    pub unsafe fn project(
        &mut self,
        assembly: &Assembly,
        [records, primitives, owners]: [&[u32]; 3],
        shaded: &mut Shaded,
    ) -> Result<()> {
        let Some(routine) = &self.stages().1.routines.projection else { return Ok(()) };
        let inputs = self.inputs(Table::NONE);
        let batch = ProjectBatch {
            shaded: self.batch(&inputs, &Recording::default(), assembly, shaded),
            vertices: records.as_ptr(),
            primitives: primitives.as_ptr(),
            primitive_indices: owners.as_ptr(),
        };
        // SAFETY: the caller's promise, and `batch` has made room for the results.
        self.run(None, |scratch, stop| unsafe { routine.run(&batch, scratch, stop) })
    }
}
