//! The task and mesh stages. Tasks run in a wave. Each mesh is drawn as soon as it is made, while it is in the cache.

use super::assemble::{Assembly, pad};
use super::outlet::Outlet;
use super::shaded::{Shaded, grow};
use super::wave::{Family, Wave, children_of};
use super::work::Work;
use crate::mesh_groups::MeshGroups;
use crate::stages::{Mesh, PAYLOAD_WORD};
use crate::statistics::Statistic;
use gpu_core::Result;

use gpu_shader::Shader;
use gpu_shader::ir::Output;
use gpu_shader::routine::mesh::MeshWorkgroup;
use gpu_shader::routine::vertex::VertexInputs;
use gpu_shader::routine::workgroup::Workgroup;
use std::ops::Range;

/// One thread's memory for task and mesh shaders.
#[derive(Default)]
pub struct Meshes {
    memory: Vec<u128>,
    /// Zeros, for a mesh shader that reads a payload but has no task.
    no_payload: Vec<u32>,
    vertices: Vec<u32>,
    primitives: Vec<u32>,
    corners: Vec<u32>,
    /// Its `vertices` are records of vertices, and `owners` has a primitive for each of them.
    assembly: Assembly,
    owners: Vec<u32>,
    shaded: Shaded,
}

fn stage<'a>(work: &Work<'a>) -> &'a Mesh {
    work.stages().0.mesh.as_ref().expect("only a pipeline with a mesh shader comes here")
}

fn invocations(shader: &Shader) -> usize {
    shader.interface().workgroup_size.iter().product::<u32>() as usize
}

impl Meshes {
    /// Workgroup number `index` of `groups`, with room for all that `shader` writes but its payload.
    fn workgroup(
        &mut self,
        shader: &Shader,
        inputs: &VertexInputs,
        MeshGroups { count, first }: MeshGroups,
        index: u32,
        payload: *mut u32,
    ) -> MeshWorkgroup {
        grow(&mut self.memory, shader.interface().workgroup_bytes.div_ceil(16) as usize);
        let id = [first.wrapping_add(index % count[0]), index / count[0] % count[1], index / (count[0] * count[1])];
        MeshWorkgroup {
            workgroup: Workgroup { table: inputs.table, memory: self.memory.as_mut_ptr().cast(), id, count },
            inputs,
            payload: payload.cast(),
            vertices: self.vertices.as_mut_ptr(),
            primitives: self.primitives.as_mut_ptr(),
            corners: self.corners.as_mut_ptr(),
        }
    }

    /// Runs the tasks of a family. One that asks for more workgroups than the limits allow launches none.
    pub fn run_tasks(&mut self, work: &mut Work, family: &mut Family, words: &mut [u32]) -> Result<()> {
        let (stage, draw, piece) = (stage(work), work.stages().1, work.piece);
        let (Some(shader), Some(routine)) = (&stage.task, &draw.routines.task) else { return Ok(()) };
        let inputs = work.inputs(draw.tables.task);
        for (nth, index) in (piece.first..piece.first + piece.count).enumerate() {
            let (own, mut count) = (&mut words[nth * stage.task_words..], [0; 3]);
            // The mesh shader may declare more of the payload than the task shader, which clears only its own.
            own[PAYLOAD_WORD + shader.interface().payload_bytes as usize / 4..stage.task_words].fill(0);
            let group = self.workgroup(shader, &inputs, draw.groups, index, own[PAYLOAD_WORD..].as_mut_ptr());
            // SAFETY: the payload and the memory have room, and the draw list keeps the table alive.
            work.run(Some(shader), |scratch, stop| count = unsafe { routine.run_task(&group, scratch, stop) })?;
            own[..3].copy_from_slice(&count);
            family.children.push(MeshGroups { count, first: 0 }.total().unwrap_or(0));
        }
        work.count(Statistic::TaskInvocations, piece.count as usize * invocations(shader));
        Ok(())
    }

    /// Runs the mesh workgroups of a piece, and hands their primitives on.
    pub fn run(&mut self, work: &mut Work, wave: &Wave, outlet: &mut Outlet) -> Result<()> {
        let (stage, piece) = (stage(work), work.piece);
        let interface = stage.shader.interface();
        let [vertices, primitives] = [interface.output_vertices, interface.output_primitives].map(|n| n as usize);
        grow(&mut self.vertices, vertices * stage.key.vertex.words());
        grow(&mut self.primitives, primitives * stage.key.primitive.words());
        grow(&mut self.corners, 3 * primitives);
        work.count(Statistic::MeshInvocations, piece.count as usize * invocations(&stage.shader));
        if stage.task.is_none() {
            grow(&mut self.no_payload, stage.task_words);
            let (groups, payload) = (work.stages().1.groups, self.no_payload.as_ptr());
            return self.run_groups(work, groups, piece.first..piece.first + piece.count, payload, outlet);
        }
        let (family, words) = wave.family(piece.family);
        children_of(family, piece).try_for_each(|(task, taken)| {
            let own = &words[task as usize * stage.task_words..];
            let groups = MeshGroups { count: [own[0], own[1], own[2]], first: 0 };
            self.run_groups(work, groups, taken, own[PAYLOAD_WORD..].as_ptr(), outlet)
        })
    }

    fn run_groups(
        &mut self,
        work: &mut Work,
        groups: MeshGroups,
        taken: Range<u32>,
        payload: *const u32,
        outlet: &mut Outlet,
    ) -> Result<()> {
        let (stage, draw) = (stage(work), work.stages().1);
        let Some(routine) = &draw.routines.mesh else { return Ok(()) };
        let inputs = work.inputs(draw.tables.mesh);
        for index in taken {
            let (group, mut made) = (self.workgroup(&stage.shader, &inputs, groups, index, payload.cast_mut()), [0; 2]);
            // SAFETY: every array has room for what the shader declares, and the payload is only read.
            work.run(Some(&stage.shader), |scratch, stop| made = unsafe { routine.run_mesh(&group, scratch, stop) })?;
            work.count(Statistic::MeshPrimitives, made[1] as usize);
            self.connect(work, stage, made);
            let Self { vertices, primitives, assembly, owners, shaded, .. } = self;
            if assembly.primitives > 0 {
                // SAFETY: `connect` has listed only vertices and primitives that the shader has made.
                unsafe { work.project(assembly, [vertices, primitives, owners], shaded)? };
                outlet.rasterize(work, assembly, shaded)?;
            }
        }
        Ok(())
    }

    /// Assembles the primitives of a mesh, but for those that it culls or that name a vertex which it lacks.
    ///
    /// Flat words come from the provoking vertex, so a primitive with outputs of its own gets a copy of that vertex.
    fn connect(&mut self, work: &Work, stage: &Mesh, [vertices, primitives]: [u32; 2]) {
        let (Self { assembly, owners, corners: given, primitives: records, .. }, topology) =
            (self, work.pipeline.topology);
        let (record, width) = (&stage.key.primitive, topology.corners() as usize);
        // The only corner of a point that is looked at is its first.
        let shared = if stage.copied_corners < width { vertices as usize } else { 0 };
        let (culls, count) = (record.position(Output::CullPrimitive), primitives as usize);
        let is_inside = |corners: &[u32]| corners.iter().fold(0, |highest, &vertex| vertex.max(highest)) < vertices;
        owners.clear();
        owners.resize(shared, 0);
        if culls.is_none() && is_inside(&given[..count * width]) {
            owners.extend(0..primitives);
        } else {
            let is_culled = |i: usize| culls.is_some_and(|word| records[i * record.words() + word] != 0);
            owners.extend(
                (0..count).filter(|&i| !is_culled(i) && is_inside(&given[i * width..][..width])).map(|i| i as u32),
            );
        }
        let kept = shared..owners.len();
        assembly.clear();
        assembly.vertices.extend(0..shared as u32);
        assembly.corners.resize(3 * kept.len(), 0);
        let all: &mut [[u32; 3]] = assembly.corners.as_chunks_mut().0;
        for (corners, &primitive) in all.iter_mut().zip(&owners[kept.clone()]) {
            *corners = topology.connect(&given[primitive as usize * width..][..3], 0, 0);
        }
        for corner in 0..stage.copied_corners {
            let copies = all.iter_mut().zip(assembly.vertices.len() as u32..);
            assembly.vertices.extend(copies.map(|(corners, copy)| std::mem::replace(&mut corners[corner], copy)));
            if corner > 0 {
                owners.extend_from_within(kept.clone());
            }
        }
        assembly.seal(3);
        pad(owners);
    }
}
