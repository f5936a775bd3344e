//! Draws the triangles of one tile, in order.

use super::TileWorker;
use super::coverage::{self, Edges};
use crate::Engine;
use crate::counters::Counters;
use crate::draws::{DrawList, DrawState};
use crate::geometry::{Chunk, DRAW_BITS, MIRRORED, pixel_bounds, position, sample_reach};
use crate::pipeline::Shading;
use crate::rect::Rect;
use fearless_simd::{Level, Simd, dispatch};
use gpu_shader::Scratch;
use gpu_shader::routine::fragment::{FragmentCall, FragmentRoutine, Triangle};
use gpu_shader::routine::tile::TileFormat;
use gpu_shader::routine::vertex::SUBPIXELS;
use std::sync::atomic::Ordering;

/// Whose quads are in the list, and what is to be done with them.
#[derive(Clone, Copy)]
struct Current<'a> {
    draw: u32,
    state: &'a DrawState,
    routine: &'a FragmentRoutine,
    /// Whether the routine has a shader. One without serves all draws of a state at once.
    shades: bool,
    defers: bool,
    /// In the tile's pixels.
    scissor: Rect,
}

pub struct Painter<'a> {
    engine: &'a Engine,
    draws: &'a DrawList,
    format: &'a TileFormat,
    tile: [i32; 2],
    origin: [i32; 2],
    worker: &'a mut TileWorker,
    scratch: &'a mut Scratch,
    counters: &'a mut Counters,
}

fn shading(state: &DrawState) -> &Shading {
    &state.fragment.as_ref().expect("a draw with triangles has a fragment stage").shading
}

impl<'a> Painter<'a> {
    pub fn new(
        engine: &'a Engine,
        draws: &'a DrawList,
        format: &'a TileFormat,
        tile: [i32; 2],
        worker: &'a mut TileWorker,
        scratch: &'a mut Scratch,
        counters: &'a mut Counters,
    ) -> Self {
        worker.list.prepare();
        Self { engine, draws, format, tile, origin: Rect::of_tile(tile).min, worker, scratch, counters }
    }

    pub fn paint<'c>(&mut self, chunks: impl Iterator<Item = &'c Chunk>) {
        match self.format.samples {
            1 => dispatch!(Level::new(), simd => self.paint_with::<_, 1>(simd, chunks)),
            _ => dispatch!(Level::new(), simd => self.paint_with::<_, 4>(simd, chunks)),
        }
    }

    #[inline(always)]
    fn paint_with<'c, S: Simd, const SAMPLES: usize>(&mut self, simd: S, chunks: impl Iterator<Item = &'c Chunk>) {
        let (mut current, reach) = (None::<Current>, sample_reach(SAMPLES as u32));
        for chunk in chunks {
            for triangle in chunk.triangles_of(self.tile) {
                let draw = triangle.id & DRAW_BITS;
                if current.is_none_or(|current| current.draw != draw) {
                    current = Some(self.switch(current, draw));
                }
                let current = current.as_ref().expect("it was just set");
                self.triangle::<S, SAMPLES>(simd, current, *triangle, reach);
            }
            // Where a round ends depends on the threads, so no batch that a shader can see spans two chunks.
            if let Some(current) =
                current.as_ref().filter(|c| c.state.pipeline().fragment.as_ref().is_some_and(|s| s.crosses_quads()))
            {
                self.run(current);
            }
        }
        current.inspect(|current| self.run(current));
        self.shade_deferred();
    }

    fn switch(&mut self, previous: Option<Current<'a>>, draw: u32) -> Current<'a> {
        let state = self.draws.state_of(draw);
        match previous {
            Some(previous) if !previous.shades && std::ptr::eq(previous.state, state) => {
                return Current { draw, ..previous };
            }
            Some(previous) => self.run(&previous),
            None => {}
        }
        let (routine, shades, defers) = match shading(state) {
            Shading::Tests(routine) => (routine, false, false),
            Shading::Deferred { tests, .. } => (tests, false, true),
            Shading::InOrder(routine) => {
                self.shade_deferred();
                (routine, true, false)
            }
        };
        let scissor = state.scissor.intersect(&Rect::of_tile(self.tile)).relative_to(self.origin);
        Current { draw, state, routine, shades, defers, scissor }
    }

    #[inline(always)]
    fn triangle<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        current: &Current,
        mut triangle: Triangle,
        reach: [i32; 2],
    ) {
        let second = 1 + usize::from(triangle.id & MIRRORED != 0);
        let corners = [0, second, 3 - second].map(|corner| {
            // SAFETY: the arena holds the vertices for as long as their chunk is in use.
            let at = unsafe { position(triangle.corners[corner]) };
            [at[0] - self.origin[0] * SUBPIXELS, at[1] - self.origin[1] * SUBPIXELS]
        });
        let bounds = pixel_bounds(corners, reach).intersect(&Rect::of_tile([0, 0]));
        let pixels = bounds.intersect(&current.scissor);
        let TileWorker { list, deferred, buffer } = &mut *self.worker;
        let room = list.room();
        let mut count = Edges::<SAMPLES>::new(corners).quads(simd, &pixels, room);
        if pixels != bounds {
            count = coverage::cut(&mut room[..count], &current.scissor);
        }
        if count == 0 {
            return;
        }
        if current.defers {
            deferred.push(&mut triangle, current.draw, &room[..count], self.format, buffer);
        }
        list.commit(triangle, count);
        if list.is_full() {
            self.run(current);
            if self.worker.deferred.is_full() {
                self.shade_deferred();
            }
        }
    }

    /// Runs the list through the current routine, and empties it.
    fn run(&mut self, current: &Current) {
        let TileWorker { list, buffer, .. } = &mut *self.worker;
        let quads = list.seal() as u64;
        if quads == 0 {
            return;
        }
        *if current.shades { &mut self.counters.shaded_quads } else { &mut self.counters.tested_quads } += quads;
        let mut call = FragmentCall {
            tile: buffer.from_plane(0).as_mut_ptr(),
            runs: list.runs.as_ptr(),
            quads: list.quads.as_ptr(),
            table: self.draws.records[current.draw as usize].fragment_table.0,
            values: &current.state.values,
            run_count: list.runs.len() as u32,
            origin: self.origin.map(|c| c as u32),
            passed: [0; _],
        };
        // SAFETY: the routine was made for this tile format and this draw's vertices and textures, which are alive.
        unsafe { current.routine.execute_lanes(&mut call, self.scratch, &self.engine.stop) };
        if let Some(counter) = current.state.occlusion() {
            counter.fetch_add(call.passed.into_iter().map(u64::from).sum(), Ordering::Relaxed);
        }
        list.clear();
    }

    /// The list is empty before and after.
    fn shade_deferred(&mut self) {
        match self.format.samples {
            _ if self.worker.deferred.triangles.is_empty() => {}
            1 => dispatch!(Level::new(), simd => self.shade_visible::<_, 1>(simd)),
            _ => dispatch!(Level::new(), simd => self.shade_visible::<_, 4>(simd)),
        }
    }

    #[inline(always)]
    fn shade_visible<S: Simd, const SAMPLES: usize>(&mut self, simd: S) {
        let mut deferred = std::mem::take(&mut self.worker.deferred);
        for waiting in deferred.triangles.chunk_by(|a, b| a.draw == b.draw) {
            let (draw, state) = (waiting[0].draw, self.draws.state_of(waiting[0].draw));
            let Shading::Deferred { shader: routine, .. } = shading(state) else {
                unreachable!("only these draws wait")
            };
            let current = Current { draw, state, routine, shades: true, defers: false, scissor: state.scissor };
            for waiting in waiting {
                let TileWorker { list, buffer, .. } = &mut *self.worker;
                let ids = buffer.from_plane(self.format.ids().plane(0, 0));
                let count = deferred.visible::<S, SAMPLES>(simd, waiting, ids, list.room());
                if count > 0 {
                    list.commit(waiting.triangle, count);
                }
                if list.is_full() {
                    self.run(&current);
                }
            }
            self.run(&current);
        }
        deferred.clear();
        self.worker.deferred = deferred;
    }
}
