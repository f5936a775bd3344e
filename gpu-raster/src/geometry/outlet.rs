//! Where the primitives of the last stage go: to queries, to transform feedback, and to the bins.

use super::assemble::Assembly;
use super::capture::Captor;
use super::corners::Unshared;
use super::cull::Survivor;
use super::expand;
use super::figures::{self, Lines};
use super::shaded::Shaded;
use super::sink::Sink;
use super::triangles::{self, Places};
use super::work::{Job, Work};
use crate::bins::id::{CHUNK_SHIFT, CLEAR, note};
use crate::bins::place::TileBox;
use crate::bins::{Bins, Slab};
use crate::counters::Counters;
use crate::pipeline::Shape;
use crate::statistics::Statistic;
use gpu_core::Result;
use gpu_core::arena::Cursor;
use gpu_shader::routine::fragment::Figure;
use std::sync::atomic::Ordering::Relaxed;

/// What one thread has made of its current chunk.
#[derive(Default)]
pub struct Outlet {
    /// The place of the chunk in its round.
    pub order: u32,
    /// These two belong to the round, and are here only during a chunk.
    pub bins: Bins,
    pub cursor: Cursor,
    pub captor: Captor,
    pub counters: Counters,
    survivors: Vec<Survivor>,
    pub places: Places,
    lines: Lines,
    unshared: Unshared,
    /// How far the stipple pattern of the current strip has come.
    pub stippled_pixels: f64,
}

impl Outlet {
    pub fn begin_chunk(&mut self, order: u32, stippled_pixels: f64) {
        self.captor.runs.clear();
        self.order = order;
        self.stippled_pixels = stippled_pixels;
    }

    /// Bins the clear at this place in the draw list.
    pub fn clear(&mut self, job: &Job, index: u32) -> Result<()> {
        let (_, clear) = &job.draws.clears[index as usize];
        let entry = note(self.order << CHUNK_SHIFT | CLEAR, index);
        job.targets.layers[clear.layers.clone()].iter().try_for_each(|&layer| {
            self.bins.layer = layer;
            self.bins.push(job.arena, entry, TileBox::new(&clear.pixels.tiles()), || Slab::EVERYWHERE)
        })
    }

    /// Takes the primitives of a vertex or an evaluation shader.
    #[inline]
    pub fn take(&mut self, work: &Work, assembly: &Assembly, shaded: &Shaded) -> Result<()> {
        if work.state.observers().any() {
            self.observe(work, 0, assembly, &shaded.records, |vertex| vertex)?;
        }
        self.rasterize(work, assembly, shaded)
    }

    /// Counts and captures primitives of one stream. `record_of` says which of `records` a vertex has.
    #[inline(never)]
    pub fn observe(
        &mut self,
        work: &Work,
        stream: usize,
        assembly: &Assembly,
        records: &[u32],
        record_of: impl Fn(u32) -> u32,
    ) -> Result<()> {
        if let Some(statistics) = work.state.statistics() {
            statistics.streams[stream].generated.fetch_add(assembly.primitives as u64, Relaxed);
        }
        if !work.state.observers().captures {
            return Ok(());
        }
        self.captor.keep(work, stream, assembly, records, record_of, &mut self.cursor)
    }

    /// Culls, clips and bins primitives.
    #[inline]
    pub fn rasterize(&mut self, work: &Work, assembly: &Assembly, shaded: &Shaded) -> Result<()> {
        if work.pipeline.names_corners {
            self.bin_unshared(work, assembly, shaded)
        } else {
            self.bin(work, assembly, shaded)
        }
    }

    #[inline(never)]
    fn bin_unshared(&mut self, work: &Work, assembly: &Assembly, shaded: &Shaded) -> Result<()> {
        let mut unshared = std::mem::take(&mut self.unshared);
        unshared.fill(work.pipeline, assembly, shaded);
        let result = self.bin(work, &unshared.assembly, &unshared.shaded);
        self.unshared = unshared;
        result
    }

    fn bin(&mut self, work: &Work, assembly: &Assembly, shaded: &Shaded) -> Result<()> {
        let &Work { job, record, state, pipeline, .. } = work;
        if !pipeline.feeds_drawn_stream() {
            return Ok(());
        }
        let has_viewports = record.viewports > 1;
        self.counters.vertices += assembly.vertex_count as u64;
        self.counters.primitives += assembly.primitives as u64;
        work.count(Statistic::ClippingInvocations, assembly.primitives);
        work.count(Statistic::ClippingPrimitives, assembly.primitives);
        if pipeline.state.rasterizer_discard_enable || (state.fragment.is_none() && !has_viewports) {
            return Ok(());
        }
        let mut sink = Sink::new(job, self.order, record.side, &mut self.cursor, &mut self.bins);
        let (layered, routes) = (pipeline.picks_layer && job.layers > 1, &shaded.routes[..assembly.vertex_count]);
        if !layered {
            sink.bins.layer = record.view.into();
        }
        let shares_viewport = !has_viewports || routes.iter().all(|route| route.viewport == routes[0].viewport);
        if pipeline.shape == Shape::Triangles && shares_viewport {
            if has_viewports {
                sink.set_viewport(routes[0].viewport);
            }
            let survivors = sink.culler.survivors(assembly, shaded, job.context.fast_paths(), &mut self.survivors);
            self.counters.clipped += self.places.bin(&mut sink, survivors, (assembly, shaded), layered)?;
            return Ok(());
        }
        self.lines.begin_piece(assembly.vertex_count);
        for primitive in 0..assembly.primitives as u32 {
            let corners = assembly.corners(primitive as usize);
            sink.primitive = assembly.number_of(primitive);
            if has_viewports {
                sink.set_viewport(routes[corners[0] as usize].viewport);
            }
            if layered {
                sink.bins.layer = routes[corners[0] as usize].layer.into();
            }
            match (pipeline.outline.figure, pipeline.topology.corners(), pipeline.shape) {
                (Figure::Point, ..) => figures::point(&mut sink, shaded, corners[0])?,
                (Figure::Line, 2, _) => self.lines.line(&mut sink, shaded, corners)?,
                (Figure::Line, ..) => self.lines.outline(&mut sink, shaded, corners)?,
                (_, 2, _) => {
                    if !pipeline.stipples_strips() || assembly.strip_heads.binary_search(&primitive).is_ok() {
                        self.stippled_pixels = 0.0;
                    }
                    expand::line(&mut sink, shaded, corners, &mut self.stippled_pixels)?;
                }
                (.., Shape::Triangles) => triangles::visible_part(&mut sink, shaded, corners)?,
                _ => expand::outline(&mut sink, shaded, corners)?,
            }
        }
        Ok(())
    }
}
