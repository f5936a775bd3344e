//! The tessellation stages. Control shaders run in a wave, and the points of a chunk's patches are evaluated together.

use super::assemble::{Assembly, pad};
use super::outlet::Outlet;
use super::shaded::Shaded;
use super::strips::Strips;
use super::wave::{Family, Wave, children_of};
use super::work::Work;
use crate::stages::Tessellation;
use crate::statistics::Statistic;
use crate::tessellator::{Levels, Pattern, Patterns};
use gpu_core::Result;
use gpu_core::memory::OVERREAD_BYTES;
use gpu_shader::ir::LANES;
use gpu_shader::routine::tessellation::{ControlBatch, EvaluationBatch};

/// Marks a point that the part of a patch has not used yet.
const UNUSED: u32 = u32::MAX;

fn stage<'a>(work: &Work<'a>) -> &'a Tessellation {
    work.stages().0.tessellation.as_ref().expect("only a pipeline that tessellates has patches")
}

/// A family's words hold the records of this many patches, and from the result on those of their vertices.
fn first_vertex_word(stage: &Tessellation, patches: usize) -> usize {
    patches.next_multiple_of(LANES) * stage.control_key.output.patch.words()
}

fn levels(stage: &Tessellation, words: &[u32], patch: usize) -> Option<Levels> {
    let record = &words[patch * stage.control_key.output.patch.words()..];
    stage.tessellator.levels(&std::array::from_fn(|i| f32::from_bits(record[i])))
}

/// Runs the vertex and the control shader for a family. `assembly` and `shaded` are only memory.
pub fn control(
    work: &mut Work,
    assembly: &mut Assembly,
    shaded: &mut Shaded,
    family: &mut Family,
    words: &mut [u32],
) -> Result<()> {
    let (stage, draw) = (stage(work), work.stages().1);
    let (Some(routine), true) = (&draw.routines.control, work.assemble(assembly)) else { return Ok(()) };
    work.shade_vertices(assembly, shaded)?;
    assembly.corners.reserve(OVERREAD_BYTES / 4);
    let (patches, vertices) = words.split_at_mut(first_vertex_word(stage, assembly.primitives));
    let batch = ControlBatch {
        inputs: &work.inputs(draw.tables.control),
        records: shaded.records.as_ptr(),
        corners: assembly.corners.as_ptr(),
        vertices: vertices.as_mut_ptr(),
        patches: patches.as_mut_ptr(),
        count: assembly.primitives as u32,
        first_primitive: assembly.first_primitive,
    };
    // SAFETY: the wave has room for whole batches of patches, and the corners name vertices that were just recorded.
    work.run(Some(&stage.control), |scratch, stop| unsafe { routine.run(&batch, scratch, stop) })?;
    work.count(Statistic::ControlPatches, assembly.primitives);
    let primitives = |patch| levels(stage, patches, patch).map_or(0, |levels| stage.tessellator.primitives(&levels));
    family.children.extend((0..assembly.primitives).map(primitives));
    family.first_primitive = assembly.first_primitive;
    Ok(())
}

/// The points and the primitives of some divided patches.
#[derive(Default)]
struct Points {
    /// Its `vertices` are the patch of each point.
    assembly: Assembly,
    coordinates: [Vec<f32>; 2],
    /// Where each point of a pattern went.
    places: Vec<u32>,
}

impl Points {
    /// Adds these primitives of a pattern, and the points that they use.
    fn add(&mut self, patch: u32, pattern: &Pattern, primitives: &[[u32; 3]]) {
        let Self { assembly, coordinates, places } = self;
        if primitives.len() == pattern.corners.len() {
            let first = coordinates[0].len() as u32;
            assembly.corners.extend(primitives.as_flattened().iter().map(|point| first + point));
            coordinates.iter_mut().zip(&pattern.coordinates).for_each(|(all, own)| all.extend_from_slice(own));
        } else {
            places.clear();
            places.resize(pattern.coordinates[0].len(), UNUSED);
            assembly.corners.extend(primitives.as_flattened().iter().map(|&point| {
                let place = &mut places[point as usize];
                if *place == UNUSED {
                    *place = coordinates[0].len() as u32;
                    (0..2).for_each(|axis| coordinates[axis].push(pattern.coordinates[axis][point as usize]));
                }
                *place
            }));
        }
        assembly.vertices.resize(coordinates[0].len(), patch);
    }
}

/// One thread's memory for dividing patches.
#[derive(Default)]
pub struct Patches {
    patterns: Patterns,
    points: Points,
}

impl Patches {
    /// Divides and evaluates a piece, and hands its primitives on. `shaded` is only memory.
    pub fn run(
        &mut self,
        work: &mut Work,
        wave: &Wave,
        shaded: &mut Shaded,
        strips: &mut Strips,
        outlet: &mut Outlet,
    ) -> Result<()> {
        let ((stages, draw), stage, (family, words)) = (work.stages(), stage(work), wave.family(work.piece.family));
        let Some(routine) = &draw.routines.evaluation else { return Ok(()) };
        self.points.assembly.clear();
        self.points.coordinates.iter_mut().for_each(Vec::clear);
        for (patch, taken) in children_of(family, work.piece) {
            let levels = levels(stage, words, patch as usize).expect("a patch with children is not discarded");
            let pattern = self.patterns.get(&stage.tessellator, levels, work.job.context.fast_paths());
            self.points.add(patch, pattern, &pattern.corners[taken.start as usize..taken.end as usize]);
        }
        let Points { assembly, coordinates, .. } = &mut self.points;
        assembly.seal(3);
        coordinates.iter_mut().for_each(pad);
        let inputs = work.inputs(draw.tables.evaluation);
        let batch = EvaluationBatch {
            shaded: work.batch(&inputs, &stage.evaluation_key.recording, assembly, shaded),
            coordinates: coordinates.each_ref().map(|all| all.as_ptr()),
            vertices: words[first_vertex_word(stage, family.children.len())..].as_ptr(),
            patches: words.as_ptr(),
            first_primitive: family.first_primitive,
        };
        // SAFETY: the arrays are padded to whole batches, and each point names a patch of the family.
        work.run(Some(&stage.evaluation), |scratch, stop| unsafe { routine.run(&batch, scratch, stop) })?;
        work.count(Statistic::EvaluationInvocations, assembly.vertex_count);
        if stages.geometry.is_none() {
            return outlet.take(work, assembly, shaded);
        }
        let primitive = |i| {
            let [a, b, c] = stage.tessellator.topology.in_order(assembly.corners(i));
            (family.first_primitive + assembly.vertices[a as usize], [a, b, c, c, c, c])
        };
        strips.run(work, &shaded.records, (0..assembly.primitives).map(primitive), outlet)
    }
}
