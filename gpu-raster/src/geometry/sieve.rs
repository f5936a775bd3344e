//! Shades varyings only for the vertices of triangles that culling leaves.
//!
//! A routine that makes positions alone runs first. The survivors then have theirs made again, with their varyings, so
//! this pays only where enough are culled. Both routines give a position the same bits, and so the choice never shows.

use super::assemble::{Assembly, pad};
use super::cull::{Culler, Survivor};
use super::shaded::Shaded;
use super::work::Work;
use crate::pipeline::Shape;
use gpu_core::Result;
use gpu_shader::routine::vertex::VertexRoutine;
use std::sync::Arc;

/// A piece with fewer vertices gains less than a second call costs.
const MIN_VERTICES: usize = 64;
/// What it takes to thin out a batch of vertices, in instructions.
const THINNING_COST: usize = 100;

#[derive(Default)]
pub struct Sieve {
    /// The state of the last piece, by its address, and the routine that is to run first for the next.
    choice: Option<(usize, Arc<VertexRoutine>)>,
    survivors: Vec<Survivor>,
    /// The triangles that are left, with just their vertices.
    pub thinned: Assembly,
    /// For each vertex, its place among those, or [`UNUSED`].
    places: Vec<u32>,
}

const UNUSED: u32 = u32::MAX;

/// Whether nothing could tell that some vertices of a piece were left out.
#[inline]
fn may_leave_out(work: &Work, assembly: &Assembly) -> bool {
    let pipeline = work.pipeline;
    assembly.vertex_count >= MIN_VERTICES
        && pipeline.has_inert_vertices
        && pipeline.shape == Shape::Triangles
        && !pipeline.vertex_key.carried.is_empty()
        && work.record.viewports == 1
        && !work.state.observers().any()
        && work.job.context.fast_paths()
}

impl Sieve {
    /// The states of another list may have the same addresses.
    pub fn begin_job(&mut self) {
        self.choice = None;
    }

    /// Decides for the next piece, from how many vertices of this one were `kept`.
    #[inline]
    pub fn learn(&mut self, work: &Work, assembly: &Assembly, kept: usize) {
        let all = assembly.vertex_count;
        let Some(whole) = work.state.vertex.as_ref().filter(|_| may_leave_out(work, assembly)) else { return };
        let state = std::ptr::from_ref(work.state).addr();
        let known = self.choice.take().filter(|choice| choice.0 == state).map(|choice| choice.1);
        if 3 * kept > 2 * all {
            return;
        }
        let key = (work.state.vertex_classes(), work.state.packs_instances());
        let routine = known.or_else(|| work.pipeline.position_routine(work.job.context, key, all - kept));
        let pays = |routine: &Arc<VertexRoutine>| (routine.cost() + THINNING_COST) * all < whole.cost() * (all - kept);
        self.choice = routine.filter(pays).map(|routine| (state, routine));
    }

    /// Culls a piece into [`Self::thinned`], if that is likely to pay. It says whether it has.
    #[inline]
    pub fn thin(&mut self, work: &mut Work, assembly: &Assembly, shaded: &mut Shaded) -> Result<bool> {
        let is_chosen = |choice: &&(usize, _)| choice.0 == std::ptr::from_ref(work.state).addr();
        let Some((_, routine)) = self.choice.as_ref().filter(is_chosen).filter(|_| may_leave_out(work, assembly))
        else {
            return Ok(false);
        };
        work.shade_positions(routine, assembly, shaded)?;
        let culler = Culler::new(work.state, work.job.targets.samples());
        let survivors = culler.survivors(assembly, shaded, true, &mut self.survivors);
        let Self { thinned, places, .. } = self;
        thinned.clear();
        thinned.later_instances.clear();
        places.clear();
        places.resize(assembly.vertex_count, UNUSED);
        for survivor in survivors {
            thinned.numbers.push(assembly.number_of(survivor.primitive));
            thinned.corners.extend(assembly.corners(survivor.primitive as usize));
        }
        thinned.corners.iter().for_each(|&corner| places[corner as usize] = 0);
        // Every vertex is written, and only a used one is counted, since a branch would be a coin's toss.
        thinned.vertices.resize(assembly.vertex_count + 1, 0);
        let mut count = 0;
        for (place, &vertex) in places.iter_mut().zip(&assembly.vertices) {
            thinned.vertices[count as usize] = vertex;
            let is_used = *place != UNUSED;
            *place |= count;
            count += u32::from(is_used);
        }
        thinned.vertices.truncate(count as usize);
        thinned.corners.iter_mut().for_each(|corner| *corner = places[*corner as usize]);
        if work.state.packs_instances() {
            let used = assembly.later_instances.iter().zip(&*places).filter(|&(_, &place)| place != UNUSED);
            thinned.later_instances.extend(used.map(|(&instance, _)| instance));
            pad(&mut thinned.later_instances);
        }
        thinned.seal(3);
        Ok(true)
    }
}
