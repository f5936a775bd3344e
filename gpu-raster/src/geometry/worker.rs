//! One thread's part in the front end.

use super::assemble::Assembly;
use super::chunker::Part;
use super::meshes::Meshes;
use super::outlet::Outlet;
use super::patches::{self, Patches};
use super::piece::Piece;
use super::shaded::Shaded;
use super::sieve::Sieve;
use super::strips::Strips;
use super::wave::{Family, Wave};
use super::work::{Job, Work};
use gpu_core::Result;
use gpu_shader::Scratch;
use gpu_shader::routine::vertex::Projection;

/// One thread's memory for chunks.
#[derive(Default)]
pub struct GeometryWorker {
    /// Those of its current chunk.
    pub parts: Vec<Part>,
    pub outlet: Outlet,
    assembly: Assembly,
    shaded: Shaded,
    sieve: Sieve,
    projections: Vec<Projection>,
    patches: Patches,
    strips: Strips,
    meshes: Meshes,
}

impl GeometryWorker {
    /// The index buffers may have changed.
    pub fn begin_job(&mut self) {
        self.assembly.forget();
        self.sieve.begin_job();
    }

    /// Bins its parts.
    pub fn run_chunk(&mut self, job: &Job, wave: &Wave, scratch: &mut Scratch) -> Result<()> {
        for index in 0..self.parts.len() {
            match self.parts[index] {
                Part::Piece(piece) => self.run_piece(job, &piece, wave, scratch)?,
                Part::Clear(clear) => self.outlet.clear(job, clear)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn run_piece(&mut self, job: &Job, piece: &Piece, wave: &Wave, scratch: &mut Scratch) -> Result<()> {
        let Self { assembly, shaded, sieve, projections, patches, strips, meshes, outlet, .. } = self;
        let work = &mut Work::new(job, piece, projections, scratch);
        match work.pipeline.stages.as_deref() {
            Some(stages) if stages.mesh.is_some() => meshes.run(work, wave, outlet),
            Some(stages) if stages.tessellation.is_some() => patches.run(work, wave, shaded, strips, outlet),
            _ if !work.assemble(assembly) => Ok(()),
            Some(_) => {
                work.shade_vertices(assembly, shaded)?;
                strips.run(work, &shaded.records, assembly.whole_primitives(), outlet)
            }
            None => {
                let left = if sieve.thin(work, assembly, shaded)? { &sieve.thinned } else { &*assembly };
                outlet.counters.vertices += (assembly.vertex_count - left.vertex_count) as u64;
                outlet.counters.primitives += (assembly.primitives - left.primitives) as u64;
                outlet.places.kept = 0;
                if left.primitives > 0 {
                    work.shade_vertices(left, shaded)?;
                    outlet.take(work, left, shaded)?;
                }
                sieve.learn(work, assembly, outlet.places.kept);
                Ok(())
            }
        }
    }

    /// Runs the patches or the tasks of a family, which leave `words` for their children.
    pub fn run_parents(
        &mut self,
        job: &Job,
        family: &mut Family,
        words: &mut [u32],
        scratch: &mut Scratch,
    ) -> Result<()> {
        let piece = family.piece;
        let work = &mut Work::new(job, &piece, &mut self.projections, scratch);
        match work.stages().0.mesh {
            Some(_) => self.meshes.run_tasks(work, family, words),
            None => patches::control(work, &mut self.assembly, &mut self.shaded, family, words),
        }
    }
}
