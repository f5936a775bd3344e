//! The geometry stage: runs its shader for primitives, and cuts the strips that it emits into others.

use super::assemble::{Assembly, Input, pad};
use super::outlet::Outlet;
use super::shaded::{Shaded, grow};
use super::work::Work;
use crate::stages::Geometry;
use crate::statistics::Statistic;
use crate::topology::Topology;
use gpu_core::Result;
use gpu_core::limits::MAX_STREAMS;
use gpu_shader::interface::Primitive;
use gpu_shader::ir::LANES;
use gpu_shader::routine::geometry::{GeometryBatch, STARTS_STRIP};

/// The shader is called for runs that have about this many places, so that what it emits is still in the cache.
const PLACES_IN_A_CALL: usize = 768;
/// The fewest runs in a call. One that has many places seldom fills them.
const MIN_RUNS: usize = 4 * LANES;

/// One thread's memory for geometry shaders. A *run* is one invocation for one primitive.
#[derive(Default)]
pub struct Strips {
    corners: Vec<u32>,
    primitive_ids: Vec<u32>,
    invocation_ids: Vec<u32>,
    records: Vec<u32>,
    tags: Vec<u32>,
    emitted: Vec<u32>,
    /// Its `vertices` are places in `records`.
    assembly: Assembly,
    shaded: Shaded,
}

impl Strips {
    /// Runs the shader for primitives whose vertices are in `records`, and hands on what it emits.
    pub fn run(
        &mut self,
        work: &mut Work,
        records: &[u32],
        primitives: impl Iterator<Item = Input>,
        outlet: &mut Outlet,
    ) -> Result<()> {
        let stage = work.stages().0.geometry.as_ref().expect("only a pipeline with a geometry shader comes here");
        let interface = stage.shader.interface();
        let width = interface.input_primitive.map_or(1, Primitive::vertices) as usize;
        let most = (PLACES_IN_A_CALL / interface.output_vertices.max(1) as usize).max(MIN_RUNS).next_multiple_of(LANES);
        grow(&mut self.corners, most * width);
        self.primitive_ids.clear();
        self.invocation_ids.clear();
        for (id, corners) in primitives {
            for invocation in 0..interface.invocations {
                self.corners[self.primitive_ids.len() * width..][..6].copy_from_slice(&corners);
                self.primitive_ids.push(id);
                self.invocation_ids.push(invocation);
                if self.primitive_ids.len() == most {
                    self.call(work, stage, records, outlet)?;
                }
            }
        }
        if self.primitive_ids.is_empty() { Ok(()) } else { self.call(work, stage, records, outlet) }
    }

    /// Makes the runs that have been listed, and empties the list.
    fn call(&mut self, work: &mut Work, stage: &Geometry, records: &[u32], outlet: &mut Outlet) -> Result<()> {
        let (interface, draw, runs) = (stage.shader.interface(), work.stages().1, self.primitive_ids.len());
        let (width, room) =
            (interface.input_primitive.map_or(1, Primitive::vertices) as usize, runs.next_multiple_of(LANES));
        let (Some(routine), places) = (&draw.routines.geometry, interface.output_vertices) else { return Ok(()) };
        (runs..room).for_each(|run| self.corners.copy_within((run - 1) * width..run * width, run * width));
        pad(&mut self.primitive_ids);
        pad(&mut self.invocation_ids);
        grow(&mut self.records, room * places as usize * stage.key.output.words());
        grow(&mut self.tags, room * places as usize);
        grow(&mut self.emitted, room);
        let batch = GeometryBatch {
            inputs: &work.inputs(draw.tables.geometry),
            records: records.as_ptr(),
            corners: self.corners.as_ptr(),
            primitive_ids: self.primitive_ids.as_ptr(),
            invocation_ids: self.invocation_ids.as_ptr(),
            vertices: self.records.as_mut_ptr(),
            tags: self.tags.as_mut_ptr(),
            emitted: self.emitted.as_mut_ptr(),
            count: runs as u32,
        };
        // SAFETY: every array has room for whole batches of runs, and the corners name vertices of `records`.
        work.run(Some(&stage.shader), |scratch, stop| unsafe { routine.run(&batch, scratch, stop) })?;
        work.count(Statistic::GeometryInvocations, runs);
        self.primitive_ids.clear();
        self.invocation_ids.clear();
        let (drawn, is_observed) = (work.pipeline.state.rasterization_stream, work.state.observers().any());
        let streams = (0..MAX_STREAMS as u32).filter(|stream| interface.streams >> stream & 1 == 1);
        for stream in streams.filter(|&stream| is_observed || stream == drawn) {
            match work.pipeline.topology {
                topology if topology.corners() == 1 => self.connect::<1>(topology, stream, runs, places),
                topology if topology.corners() == 2 => self.connect::<2>(topology, stream, runs, places),
                topology => self.connect::<3>(topology, stream, runs, places),
            }
            let Self { assembly, records, shaded, .. } = self;
            if is_observed {
                work.count(Statistic::GeometryPrimitives, assembly.primitives);
                outlet.observe(work, stream as usize, assembly, records, |i| assembly.vertices[i as usize])?;
            }
            if stream == drawn && assembly.primitives > 0 {
                // SAFETY: its vertices are places that the shader has filled, and there are no records of primitives.
                unsafe { work.project(assembly, [records, &[], &[]], shaded)? };
                outlet.rasterize(work, assembly, shaded)?;
            }
        }
        Ok(())
    }

    /// Assembles the primitives that the runs, which have `places` each, have emitted to one stream.
    fn connect<const CORNERS: usize>(&mut self, topology: Topology, stream: u32, runs: usize, places: u32) {
        let assembly = &mut self.assembly;
        assembly.clear();
        for (run, &emitted) in (0..).zip(&self.emitted[..runs]) {
            let (first, mut length) = (run * places, 0u32);
            let tags = (first..).zip(&self.tags[first as usize..][..emitted as usize]);
            for (place, &tag) in tags.filter(|&(_, tag)| tag & !STARTS_STRIP == stream) {
                length = if tag & STARTS_STRIP == 0 { length + 1 } else { 1 };
                assembly.vertices.push(place);
                let Some(nth) = length.checked_sub(CORNERS as u32) else { continue };
                if CORNERS == 2 && nth == 0 {
                    assembly.strip_heads.push(assembly.corners.len() as u32 / 3);
                }
                let own = [0, 1, 2].map(|i| (assembly.vertices.len() - CORNERS) as u32 + i);
                assembly.corners.extend(topology.connect(&own, nth, 0));
            }
        }
        assembly.seal(3);
    }
}
