//! Goes through the primitives of one tile, and gives the quads of those that may be visible to the [`Painter`].

use super::coverage::{Area, Shape, corners_in};
use super::near_first::{Cluster, Extent};
use super::painter::{Canvas, Current, Painter};
use super::set_up::{SetUp, Setting};
use crate::bins::id::{CLEAR, DRAW_BITS, SOURCE_BITS};
use crate::bounds::{box_bounds, sample_reach};
use crate::depth_order::DepthOrder;
use crate::rect::Rect;
use crate::simd::{prefetch, with_simd};
use crate::stroke::Stroke;
use fearless_simd::Simd;
use gpu_core::state::FragmentSize;
use gpu_shader::ir::LANES;
use gpu_shader::routine::fragment::{FILLED_ROWS, Figure, Triangle};
use gpu_shader::routine::tile::TILE_SIZE;
use gpu_shader::routine::vertex::ScreenVertex;

/// How many words of a vertex are fetched ahead.
const PREFETCHED_WORDS: usize = 12;

impl<'a> Painter<'a> {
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
            unread.iter().take(LANES).for_each(|triangle| self.prefetch_vertices(triangle));
            for (start, eight) in (0..).step_by(LANES).zip(triangles.chunks(LANES)) {
                let later = unread.get(start + LANES..).unwrap_or_default();
                self.eight_primitives::<S, SAMPLES>(simd, &mut current, eight, later, reach);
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

    /// Draws up to eight primitives with one state, and fetches the vertices of as many `later` ones.
    #[inline(always)]
    fn eight_primitives<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        current: &mut Current<'a>,
        triangles: &[&Triangle],
        later: &[&Triangle],
        reach: [i32; 2],
    ) {
        self.turn_to(current, triangles[0]);
        let is_usual = current.figure == Figure::Triangle && current.probe.is_none() && self.context.fast_paths();
        let setting = Setting { origin: self.pixels.min, scissor: current.scissor, reach, order: current.skips };
        // SAFETY: the arena holds the vertices for as long as their chunk is in use.
        let set_up = if is_usual { Some(unsafe { SetUp::<SAMPLES>::new(simd, triangles, &setting) }) } else { None };
        for (lane, triangle) in (0..LANES).zip(triangles) {
            later.get(lane).inspect(|later| self.prefetch_vertices(later));
            self.turn_to(current, triangle);
            let Some(set_up) = set_up.as_ref().filter(|set_up| set_up.has_edges(lane)) else {
                self.any_primitive::<S, SAMPLES>(simd, current, triangle, reach);
                continue;
            };
            let area = set_up.area(lane);
            let nearest = current.skips.map(|order| (order, set_up.nearest(lane)));
            if set_up.is_present(lane) && self.needs_quads::<SAMPLES>(current, triangle, &area, nearest) {
                let count = set_up.edges(lane).quads(simd, &area, self.canvas.list.room());
                self.take_quads::<S, SAMPLES>(simd, current, triangle, count, nearest);
            }
        }
    }

    /// Draws a point, a line or a triangle of any size.
    #[inline(always)]
    fn any_primitive<S: Simd, const SAMPLES: usize>(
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
        let area = Area { pixels, is_cut: pixels != bounds };
        let nearest = current.skips.map(|order| (order, order.nearest([a.z, b.z, c.z])));
        if pixels.is_empty() || !self.needs_quads::<SAMPLES>(current, triangle, &area, nearest) {
            return;
        }
        let room = self.canvas.list.room();
        let count = match current.probe {
            Some(probe) => shape.probed_quads::<SAMPLES>(probe, &area, room),
            None => shape.quads::<S, SAMPLES>(simd, &area, room),
        };
        self.take_quads::<S, SAMPLES>(simd, current, triangle, count, nearest);
    }

    /// False for a primitive that is hidden, or that this has drawn without looking for its quads.
    #[inline(always)]
    fn needs_quads<const SAMPLES: usize>(
        &mut self,
        current: &mut Current<'a>,
        triangle: &Triangle,
        area: &Area,
        nearest: Option<(DepthOrder, i32)>,
    ) -> bool {
        if nearest.is_some_and(|(order, nearest)| self.coarse_depth.hides(order, nearest, &area.pixels)) {
            self.counters.hidden += 1;
            return false;
        }
        let Rect { min: [left, top], max: [right, bottom] } = area.pixels;
        let has_whole_squares = (bottom as u32 + 1).is_multiple_of(FILLED_ROWS);
        // One branch, since each test alone would be a coin's toss.
        let has_first_rows = (left == 0) & (top == 0) & (right == TILE_SIZE as i32 - 1) & has_whole_squares;
        !(has_first_rows && self.fill::<SAMPLES>(current, triangle, &area.pixels))
    }

    /// Passes on those of the first `count` quads of the list's room that may be visible.
    #[inline(always)]
    fn take_quads<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        current: &mut Current<'a>,
        triangle: &Triangle,
        mut count: usize,
        nearest: Option<(DepthOrder, i32)>,
    ) {
        let Canvas { list, deferred, buffer, .. } = &mut *self.canvas;
        let room = list.room();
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

    /// Runs a triangle on a ready list of quads if it covers `rows`, which are the first of the tile. It says whether it has.
    #[inline(never)]
    fn fill<const SAMPLES: usize>(&mut self, current: &mut Current<'a>, triangle: &Triangle, rows: &Rect) -> bool {
        let is_plain = current.figure == Figure::Triangle && current.probe.is_none() && !current.defers;
        // A shader is spared the quads that are hidden, and could tell if its list were cut short.
        let needs_list = current.routines.shade() && (current.skips.is_some() || !self.canvas.list.is_empty());
        if !is_plain || needs_list || !self.context.fast_paths() {
            return false;
        }
        // SAFETY: the arena holds the vertices for as long as their chunk is in use.
        let vertices = unsafe { triangle.corners.map(|vertex| *vertex.cast::<ScreenVertex>()) };
        if !Shape::Triangle(corners_in(&self.pixels, vertices)).covers::<SAMPLES>(rows) {
            return false;
        }
        let count = rows.area() / 4;
        let quads_each = (self.quads_each + count) / 2;
        let filling = current.routines.choose_filling(self.context);
        let routine = filling.unwrap_or_else(|| current.routines.choose(self.context, quads_each));
        if routine.fragment_size() != FragmentSize::PIXEL {
            return false;
        }
        self.run(current);
        self.quads_each = quads_each;
        current.routine = routine;
        self.coarse_depth.missed(count);
        self.canvas.list.commit_whole_rows::<SAMPLES>(triangle, count);
        self.run(current);
        true
    }
}
