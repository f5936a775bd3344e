//! Draws the triangles of one tile, in order.

use super::blocks::Blocks;
use super::coarse_depth::CoarseDepth;
use super::coverage::{Area, Shape, corners_in};
use super::deferred::Deferred;
use super::near_first::{Cluster, Extent};
use super::quads::QuadList;
use crate::attachments::Target;
use crate::bins::id::{CLEAR, DRAW_BITS, SOURCE_BITS};
use crate::bounds::{box_bounds, sample_reach};
use crate::counters::Counters;
use crate::depth_order::DepthOrder;
use crate::draws::{DrawList, DrawState};
use crate::fragment_stage::{FragmentStage, Shading};
use crate::probe::Probe;
use crate::rect::Rect;
use crate::simd::{prefetch, with_simd};
use crate::stroke::Stroke;
use crate::targets::{Targets, Visit};
use crate::tiers::Routines;
use crate::tile_buffer::{Destination, TileBuffer};
use fearless_simd::Simd;
use gpu_core::state::FragmentSize;
use gpu_shader::Scratch;
use gpu_shader::context::{Context, Table};
use gpu_shader::routine::fragment::{Figure, FragmentCall, FragmentRoutine, Triangle};
use gpu_shader::routine::tile::{PLANE_QUADS, TILE_QUADS, TileFormat};
use gpu_shader::routine::vertex::ScreenVertex;
use std::sync::atomic::Ordering;

/// How many triangles ahead vertices are fetched, and how many of their words.
const LOOKAHEAD: usize = 8;
const PREFETCHED_WORDS: usize = 12;

/// What all the tiles of a round share.
pub type Scene<'a> = (&'a Context, &'a Targets, &'a DrawList);

/// What one thread paints with.
#[derive(Default)]
pub struct Canvas {
    pub buffer: TileBuffer,
    pub deferred: Deferred,
    list: QuadList,
    blocks: Blocks,
}

/// Whose quads are in the list, and what is to be done with them.
#[derive(Clone, Copy)]
struct Current<'a> {
    /// The draw and the chunk.
    source: u32,
    table: Table,
    state: &'a DrawState,
    /// What the list is being filled for.
    routine: &'a FragmentRoutine,
    /// What `routine` is chosen from. One without a shader serves all draws of a state at once.
    routines: Routines<'a>,
    defers: bool,
    figure: Figure,
    /// It is none where the standard locations give the same.
    probe: Option<&'a Probe>,
    /// The order of the depth test, if hidden triangles can be skipped.
    skips: Option<DepthOrder>,
    /// In the tile's pixels.
    scissor: Rect,
}

pub struct Painter<'a> {
    context: &'a Context,
    draws: &'a DrawList,
    targets: &'a Targets,
    format: &'a TileFormat,
    pixels: Rect,
    last_row: u32,
    layer: u32,
    view: u32,
    /// A running mean of the quads in a shaded triangle.
    quads_each: usize,
    coarse_depth: CoarseDepth,
    destination: Option<Destination>,
    canvas: &'a mut Canvas,
    scratch: &'a mut Scratch,
    counters: &'a mut Counters,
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

    /// Draws the clusters of `list`.
    ///
    /// # Safety
    /// The vertices of the triangles are alive.
    pub unsafe fn paint(&mut self, list: &[&Triangle], clusters: &[Cluster]) {
        let has_clears = |cluster: &Cluster| list[cluster.triangles.start].id & DRAW_BITS == CLEAR;
        for clusters in clusters.chunk_by(|last, next| !has_clears(last) && !has_clears(next)) {
            match self.format.samples {
                _ if has_clears(&clusters[0]) => {
                    list[clusters[0].triangles.clone()].iter().for_each(|entry| self.clear(entry.primitive));
                }
                1 => with_simd!(simd => self.paint_with::<_, 1>(simd, list, clusters)),
                2 => with_simd!(simd => self.paint_with::<_, 2>(simd, list, clusters)),
                4 => with_simd!(simd => self.paint_with::<_, 4>(simd, list, clusters)),
                _ => with_simd!(simd => self.paint_with::<_, 8>(simd, list, clusters)),
            }
        }
    }

    fn clear(&mut self, index: u32) {
        let (_, clear) = &self.draws.clears[index as usize];
        self.targets.clear_in_tile(clear, &self.pixels, &mut self.canvas.buffer);
        if clear.target == Target::Depth {
            self.coarse_depth.before_writes(None);
        }
    }

    /// Paints clusters that have no clears.
    #[inline(always)]
    fn paint_with<S: Simd, const SAMPLES: usize>(&mut self, simd: S, list: &[&Triangle], clusters: &[Cluster]) {
        let mut current = self.begin(list[clusters[0].triangles.start].id & SOURCE_BITS);
        let reach = sample_reach(SAMPLES as u32);
        for cluster in clusters {
            if cluster.extent.is_some_and(|extent| self.is_hidden(extent, reach)) {
                self.counters.hidden += cluster.triangles.len() as u64;
                continue;
            }
            let triangles = &list[cluster.triangles.clone()];
            // Sorting has just read the vertices.
            let unread = if cluster.extent.is_none() { &list[cluster.triangles.start..] } else { &[] };
            unread.iter().take(LOOKAHEAD).for_each(|triangle| self.prefetch_vertices(triangle));
            for (i, triangle) in triangles.iter().enumerate() {
                if let Some(later) = unread.get(i + LOOKAHEAD) {
                    self.prefetch_vertices(later);
                }
                if triangle.id & SOURCE_BITS != current.source {
                    self.switch(&mut current, triangle.id & SOURCE_BITS);
                }
                self.triangle::<S, SAMPLES>(simd, &mut current, triangle, reach);
            }
        }
        self.run(&current);
        self.shade_deferred();
    }

    #[inline(always)]
    fn is_hidden(&self, Extent { low, high, order, nearest }: Extent, reach: [i32; 2]) -> bool {
        let pixels = box_bounds(low, high, reach).intersect(&self.pixels).relative_to(self.pixels.min);
        pixels.is_empty() || self.coarse_depth.hides(order, nearest, &pixels)
    }

    #[inline(always)]
    fn prefetch_vertices(&self, triangle: &Triangle) {
        for vertex in triangle.corners {
            prefetch(vertex);
            prefetch(vertex.wrapping_add(PREFETCHED_WORDS - 1));
        }
        prefetch(self.draws.fragment_sides.as_ptr().wrapping_add((triangle.id & DRAW_BITS) as usize));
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

    fn begin(&mut self, source: u32) -> Current<'a> {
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

    #[inline(always)]
    fn triangle<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        current: &mut Current<'a>,
        triangle: &Triangle,
        reach: [i32; 2],
    ) {
        // SAFETY: the arena holds the vertices for as long as their chunk is in use.
        let [a, b, c] = unsafe { triangle.corners.map(|vertex| *vertex.cast::<ScreenVertex>()) };
        let corners = corners_in(&self.pixels, [a, b, c]);
        let shape = match current.figure {
            Figure::Triangle => Shape::Triangle(corners),
            Figure::Line => Shape::Line(Stroke::new([corners[0], corners[1]], current.state.pen)),
            Figure::Point => {
                // SAFETY: the vertex of a point has this word.
                Shape::Point(corners[0], unsafe { *triangle.corners[0].add(Figure::HALF_SIDE_WORD) } as i32)
            }
        };
        let reach = current.probe.map_or(reach, |probe| probe.reach(SAMPLES as u32));
        let bounds = shape.bounds(reach).intersect(&Rect::of_tile([0, 0]));
        let pixels = bounds.intersect(&current.scissor);
        if pixels.is_empty() {
            return;
        }
        let nearest = current.skips.map(|order| (order, order.nearest([a.z, b.z, c.z])));
        if nearest.is_some_and(|(order, nearest)| self.coarse_depth.hides(order, nearest, &pixels)) {
            self.counters.hidden += 1;
            return;
        }
        let is_plain = nearest.is_none() && !current.defers && current.probe.is_none();
        if pixels == Rect::of_tile([0, 0])
            && is_plain
            && shape.covers::<SAMPLES>(&pixels)
            && self.fill::<SAMPLES>(current, triangle)
        {
            return;
        }
        let Canvas { list, deferred, buffer, .. } = &mut *self.canvas;
        let room = list.room();
        let area = Area { pixels, is_cut: pixels != bounds };
        let mut count = match current.probe {
            Some(probe) => shape.probed_quads::<SAMPLES>(probe, &area, room),
            None => shape.quads::<S, SAMPLES>(simd, &area, room),
        };
        self.coarse_depth.missed(count);
        if let Some((order, nearest)) = nearest.filter(|_| current.routines.shade() || current.defers) {
            let planes = buffer.quads_from(self.format.depth_planes().plane(0, 0));
            count = order.drop_hidden::<S, SAMPLES, _>(simd, nearest, planes, (room, count));
        }
        if count == 0 {
            return;
        }
        let id =
            if current.defers { deferred.push(triangle, &room[..count], self.format, buffer) } else { triangle.id };
        self.commit(current, triangle, id, count);
        if self.canvas.list.is_empty() && self.canvas.deferred.is_full() {
            self.shade_deferred();
        }
    }

    /// Runs a triangle that covers the tile on a ready list of quads, and says whether it could.
    #[inline(never)]
    fn fill<const SAMPLES: usize>(&mut self, current: &mut Current<'a>, triangle: &Triangle) -> bool {
        if !self.canvas.list.is_empty() || !self.context.fast_paths() {
            return false;
        }
        let quads_each = (self.quads_each + TILE_QUADS) / 2;
        let routine = current.routines.choose(self.context, quads_each);
        if routine.fragment_size() != FragmentSize::PIXEL {
            return false;
        }
        (self.quads_each, current.routine) = (quads_each, routine);
        self.canvas.list.commit_whole_tile::<SAMPLES>(triangle, triangle.id);
        self.run(current);
        true
    }

    /// Keeps the quads in the list's room, and runs the list if it is full.
    #[inline(always)]
    fn commit(&mut self, current: &mut Current<'a>, triangle: *const Triangle, id: u32, mut count: usize) {
        self.quads_each = (self.quads_each + count) / 2;
        if self.canvas.list.is_empty() {
            current.routine = current.routines.choose(self.context, self.quads_each);
        }
        if current.routine.fragment_size() != FragmentSize::PIXEL {
            count = self.canvas.blocks.group(current.routine.fragment_size(), self.canvas.list.room(), count);
        }
        self.canvas.list.commit(triangle, id, count, current.routine.group());
        if self.canvas.list.is_full() {
            self.run(current);
        }
    }

    /// Runs the list through the current routine, and empties it.
    fn run(&mut self, current: &Current) {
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
    fn shade_deferred(&mut self) {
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
