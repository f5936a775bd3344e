//! Runs the quads of one tile through the routines of their draws, in order.

use super::blocks::Blocks;
use super::coarse_depth::CoarseDepth;
use super::deferred::Deferred;
use super::quads::QuadList;
use crate::attachments::Target;
use crate::bins::id::{DRAW_BITS, SOURCE_BITS};
use crate::counters::Counters;
use crate::depth_order::DepthOrder;
use crate::draws::{DrawList, DrawState};
use crate::fragment_stage::{FragmentStage, Shading};
use crate::probe::Probe;
use crate::rect::Rect;
use crate::simd::{prefetch, with_simd};
use crate::targets::{Targets, Visit};
use crate::tiers::Routines;
use crate::tile_buffer::{Destination, TileBuffer};
use fearless_simd::Simd;
use gpu_core::state::FragmentSize;
use gpu_shader::Scratch;
use gpu_shader::context::{Context, Table};
use gpu_shader::routine::fragment::{Figure, FragmentCall, FragmentRoutine, Triangle};
use gpu_shader::routine::tile::{PLANE_QUADS, TileFormat};
use std::sync::atomic::Ordering;

/// What all the tiles of a round share.
pub type Scene<'a> = (&'a Context, &'a Targets, &'a DrawList);

/// What one thread paints with.
#[derive(Default)]
pub struct Canvas {
    pub buffer: TileBuffer,
    pub deferred: Deferred,
    pub list: QuadList,
    blocks: Blocks,
}

/// Whose quads are in the list, and what is to be done with them.
#[derive(Clone, Copy)]
pub struct Current<'a> {
    /// The draw and the chunk.
    source: u32,
    table: Table,
    pub state: &'a DrawState,
    /// What the list is being filled for.
    pub routine: &'a FragmentRoutine,
    /// What `routine` is chosen from. One without a shader serves all draws of a state at once.
    pub routines: Routines<'a>,
    pub defers: bool,
    pub figure: Figure,
    /// It is none where the standard locations give the same.
    pub probe: Option<&'a Probe>,
    /// The order of the depth test, if hidden triangles can be skipped.
    pub skips: Option<DepthOrder>,
    /// In the tile's pixels.
    pub scissor: Rect,
}

pub struct Painter<'a> {
    pub context: &'a Context,
    pub draws: &'a DrawList,
    targets: &'a Targets,
    pub format: &'a TileFormat,
    pub pixels: Rect,
    last_row: u32,
    layer: u32,
    view: u32,
    /// A running mean of the quads in a shaded triangle.
    pub quads_each: usize,
    pub coarse_depth: CoarseDepth,
    destination: Option<Destination>,
    pub canvas: &'a mut Canvas,
    scratch: &'a mut Scratch,
    pub counters: &'a mut Counters,
}

fn stage(state: &DrawState) -> &FragmentStage {
    state.fragment.as_ref().expect("a draw with triangles has a fragment stage")
}

impl<'a> Painter<'a> {
    pub fn new(
        (context, targets, draws): Scene<'a>,
        visit: &Visit,
        canvas: &'a mut Canvas,
        scratch: &'a mut Scratch,
        counters: &'a mut Counters,
    ) -> Self {
        canvas.list.prepare();
        Self {
            context,
            draws,
            targets,
            format: &targets.format,
            pixels: visit.pixels,
            last_row: targets.last_row,
            layer: visit.layer,
            view: if targets.has_views { visit.layer } else { 0 },
            quads_each: 0,
            coarse_depth: CoarseDepth::unknown(),
            destination: targets.destination(visit),
            canvas,
            scratch,
            counters,
        }
    }

    pub fn clear(&mut self, index: u32) {
        let (_, clear) = &self.draws.clears[index as usize];
        self.targets.clear_in_tile(clear, &self.pixels, &mut self.canvas.buffer);
        if clear.target == Target::Depth {
            self.coarse_depth.before_writes(None);
        }
    }

    /// Makes the draw of this triangle the current one.
    #[inline(always)]
    pub fn turn_to(&mut self, current: &mut Current<'a>, triangle: &Triangle) {
        if triangle.id & SOURCE_BITS != current.source {
            self.switch(current, triangle.id & SOURCE_BITS);
        }
    }

    /// Where a round ends depends on the threads, so no batch that a shader sees spans two chunks.
    fn switch(&mut self, current: &mut Current<'a>, source: u32) {
        let side = self.draws.fragment_sides[(source & DRAW_BITS) as usize];
        let keeps_state = std::ptr::eq(current.state, &self.draws.states[side.state as usize]);
        if current.routines.shade() || !keeps_state {
            self.run(current);
        }
        if keeps_state {
            (current.source, current.table) = (source, side.table);
            prefetch(side.table.0);
        } else {
            *current = self.begin(source);
        }
    }

    pub fn begin(&mut self, source: u32) -> Current<'a> {
        let (state, table) =
            (self.draws.state_of(source & DRAW_BITS), self.draws.fragment_sides[(source & DRAW_BITS) as usize].table);
        let (routines, defers) = match &stage(state).shading {
            Shading::Tests(tests) => (Routines::Tests(tests), false),
            Shading::Deferred { tests, .. } => (Routines::Tests(tests), true),
            Shading::InOrder(shader) => {
                self.shade_deferred();
                (Routines::Shader(shader), false)
            }
        };
        let scissor = state.scissor.intersect(&self.pixels).relative_to(self.pixels.min);
        let stage = stage(state);
        if stage.writes & Target::Depth.bit() != 0 {
            self.coarse_depth.before_writes(stage.depth_order);
        }
        let probe = &state.pipeline().probe;
        let is_standard = *probe == Probe::Standard || (*probe == Probe::Centre && self.format.samples == 1);
        Current {
            source,
            table,
            state,
            routine: routines.choose(self.context, 0),
            routines,
            defers,
            figure: state.pipeline().outline.figure,
            probe: (!is_standard).then_some(probe),
            skips: stage.depth_order.filter(|_| stage.skips_hidden),
            scissor,
        }
    }

    /// Keeps the quads in the list's room, and runs the list if it is full.
    #[inline(always)]
    pub fn commit(&mut self, current: &mut Current<'a>, triangle: *const Triangle, id: u32, mut count: usize) {
        self.quads_each = (self.quads_each + count) / 2;
        if self.canvas.list.is_empty() {
            current.routine = current.routines.choose(self.context, self.quads_each);
        }
        if current.routine.fragment_size() != FragmentSize::PIXEL {
            count = self.canvas.blocks.group(current.routine.fragment_size(), self.canvas.list.room(), count);
        }
        self.canvas.list.commit(triangle, id, count, current.routine.group(), current.routine.prefers_padding());
        if self.canvas.list.is_full() {
            self.run(current);
        }
    }

    /// Runs the list through the current routine, and empties it.
    pub fn run(&mut self, current: &Current) {
        let Canvas { list, buffer, .. } = &mut *self.canvas;
        let quads = list.seal(current.routine.group()) as u64;
        if quads == 0 {
            return;
        }
        *if current.routines.shade() { &mut self.counters.shaded_quads } else { &mut self.counters.tested_quads } +=
            quads;
        self.destination.iter_mut().for_each(Destination::fetch_some);
        let mut call = FragmentCall {
            tile: buffer.quads_from(0).as_mut_ptr(),
            runs: list.runs.as_ptr(),
            quads: list.quads().as_ptr(),
            table: current.table.0,
            values: &current.state.values,
            attachments: &self.targets.starts,
            run_count: list.runs.len() as u32,
            origin: self.pixels.min.map(|c| c as u32),
            last_row: self.last_row,
            layer: self.layer,
            view: self.view,
            passed: [0; _],
        };
        let (context, pipeline) = (self.context, current.state.pipeline());
        // SAFETY: the routine was made for this tile format and this draw's vertices and textures, which are alive.
        context.shade(&pipeline.label, pipeline.fragment.as_ref(), self.scratch, |scratch| unsafe {
            current.routine.execute_lanes(&mut call, scratch, context.stop_flag())
        });
        if let Some(counter) = current.state.occlusion() {
            counter.fetch_add(call.passed.into_iter().map(u64::from).sum(), Ordering::Relaxed);
        }
        if let Some(statistics) = current.state.statistics().filter(|_| !current.defers && pipeline.fragment.is_some())
        {
            statistics.count_fragments(list.quads(), pipeline.shades_samples(), current.routine.fragment_size());
        }
        list.clear();
        if let Some(order) = current.skips {
            let planes = &buffer.quads_from(self.format.depth_planes().plane(0, 0))
                [..self.format.samples as usize * PLANE_QUADS];
            self.coarse_depth.refresh_if_due(order, planes);
        }
    }

    /// The list is empty before and after.
    pub fn shade_deferred(&mut self) {
        match self.format.samples {
            _ if self.canvas.deferred.triangles.is_empty() => {}
            1 => with_simd!(simd => self.shade_visible::<_, 1>(simd)),
            2 => with_simd!(simd => self.shade_visible::<_, 2>(simd)),
            4 => with_simd!(simd => self.shade_visible::<_, 4>(simd)),
            _ => with_simd!(simd => self.shade_visible::<_, 8>(simd)),
        }
    }

    #[inline(always)]
    fn shade_visible<S: Simd, const SAMPLES: usize>(&mut self, simd: S) {
        let mut deferred = std::mem::take(&mut self.canvas.deferred);
        for waiting in deferred.triangles.chunk_by(|a, b| a.draw == b.draw) {
            let (source, state) = (waiting[0].draw, self.draws.state_of(waiting[0].draw));
            let table = self.draws.fragment_sides[source as usize].table;
            let Shading::Deferred { shader, .. } = &stage(state).shading else { unreachable!("only these draws wait") };
            let mut current = Current {
                source,
                table,
                state,
                routine: shader.choose(self.context, 0),
                routines: Routines::Shader(shader),
                defers: false,
                figure: Figure::Triangle,
                probe: None,
                skips: None,
                scissor: state.scissor,
            };
            for waiting in waiting {
                let Canvas { list, buffer, .. } = &mut *self.canvas;
                let ids = buffer.quads_from(self.format.ids().plane(0, 0));
                let count = deferred.visible::<S, SAMPLES>(simd, waiting, ids, list.room());
                if count > 0 {
                    self.commit(&mut current, waiting.triangle, waiting.id, count);
                }
            }
            self.run(&current);
        }
        deferred.clear();
        self.canvas.deferred = deferred;
    }
}
