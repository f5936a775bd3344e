//! Paints a round that has been binned.

use crate::binning::Round;
use crate::bins::Bins;
use crate::bins::place::Place;
use crate::counters::Counters;
use crate::draws::DrawList;
use crate::rect::Rect;
use crate::targets::{Finish, Targets, Visit};
use crate::worker::Worker;
use gpu_core::directory::Directory;
use gpu_core::footprint::Footprint;
use gpu_core::vk;
use gpu_shader::context::Context;
use std::sync::Arc;

/// A tile of a shader that is shorter than this takes about as long as waking a thread.
const CHEAP_SHADER_COST: usize = 200;
/// So do this many triangles.
const FEW_TRIANGLES: u64 = 1000;

/// Up to this many empty tiles in a row are cleared as one. Memory takes long rows twice as fast as those of a tile.
const STRIP_TILES: i32 = 16;

/// A round with all that painting it needs. Its tiles can be painted in any order, by any threads.
pub struct Painting {
    targets: Arc<Targets>,
    draws: Arc<DrawList>,
    round: Round,
    finish: Finish,
    /// The tiles to visit, unless that is all of them.
    places: Option<Vec<Place>>,
    /// The attachments that its draws touch, and those that they write.
    uses: u32,
    writes: u32,
    /// Whether a tile with no triangle needs nothing but its clears written.
    clears_strips: bool,
}

impl Painting {
    /// `round` was binned from `draws`, for `targets`. Earlier rounds of the pass are painted before this one.
    pub fn new(targets: Arc<Targets>, draws: Arc<DrawList>, round: Round, finish: Finish) -> Self {
        let cleared = draws.clears.iter().fold(0, |all, (_, clear)| all | clear.target.bit());
        let stages = || draws.states.iter().filter_map(|state| state.fragment.as_ref());
        let uses = stages().fold(cleared, |all, stage| all | stage.uses);
        let writes = stages().fold(cleared, |all, stage| all | stage.writes);
        let reach: usize = round.bins().iter().map(Bins::reach).sum();
        let clears_strips = finish == Finish::Pass && targets.only_clears_empty_tiles();
        let visits_all = targets.begin_round(finish) || reach >= targets.tile_count();
        let places = (!visits_all).then(|| {
            let mut places: Vec<Place> = round.bins().iter().flat_map(Bins::places).collect();
            places.sort_unstable();
            places.dedup();
            places
        });
        Self { targets, draws, round, finish, places, uses, writes, clears_strips }
    }

    /// How many tiles it has to visit.
    pub fn tile_count(&self) -> usize {
        self.places.as_ref().map_or_else(|| self.targets.tile_count(), Vec::len)
    }

    /// Whether a single tile may take much longer than waking a thread does.
    pub fn has_costly_tiles(&self) -> bool {
        let mut shaders = self.draws.states.iter().filter_map(|state| state.pipeline().fragment.as_ref());
        self.round.counters.binned > FEW_TRIANGLES
            || shaders.any(|shader| shader.has_loops() || shader.calls_out() || shader.cost() > CHEAP_SHADER_COST)
    }

    /// What it draws to.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// All that it may touch.
    pub fn footprint(&self, directory: &Directory) -> Footprint {
        let mut footprint = Footprint::default();
        self.targets.add_to(&mut footprint);
        self.draws.add_fragments_to(&mut footprint, directory);
        footprint
    }

    /// Paints the tile with this number, and gives its pixels.
    ///
    /// # Safety
    /// The attachments are alive. Nothing else uses the footprint, and no other call has the same number.
    pub unsafe fn paint(
        &self,
        context: &Context,
        worker: &mut Worker,
        number: usize,
        counters: &mut Counters,
    ) -> vk::Rect2D {
        let targets = &*self.targets;
        let grid = targets.area.tiles();
        let (index, place) = match &self.places {
            Some(places) => {
                let place = places[number];
                let earlier_layers = targets.layers.partition_point(|&layer| layer < place.layer.into());
                (earlier_layers * grid.area() + grid.index_of(place.tile()), place)
            }
            None => (number, Place::new(targets.layers[number / grid.area()], grid.point_at(number % grid.area()))),
        };
        let pixels = Rect::of_tile(place.tile());
        if self.clears_strips && worker.tiles.finds_nothing(self.round.bins(), place) {
            if let Some(strip) = self.empty_strip_from(place, worker) {
                // SAFETY: the calls for the other tiles of the strip leave them alone.
                unsafe { targets.clear_empty_tiles(place.layer.into(), &strip) };
            }
            return pixels.intersect(&targets.area).to_vk();
        }
        let Self { uses, writes, finish, .. } = *self;
        let visit = Visit { index, layer: place.layer.into(), pixels, uses, writes, overwritten: 0, finish };
        let scene = (context, targets, &*self.draws);
        // SAFETY: the round holds its arena, and the caller gives this tile to one worker.
        unsafe { worker.tiles.visit(scene, (self.round.bins(), place), visit, &mut worker.scratch, counters) };
        pixels.intersect(&targets.area).to_vk()
    }

    /// The pixels of the empty tiles that begin at the empty `place`, unless it belongs to a strip that begins earlier.
    fn empty_strip_from(&self, place: Place, worker: &mut Worker) -> Option<Rect> {
        let grid = self.targets.area.tiles();
        let [first, y] = place.tile();
        let mut is_empty = |x: i32| {
            grid.contains([x, y])
                && worker.tiles.finds_nothing(self.round.bins(), Place::new(place.layer.into(), [x, y]))
        };
        if first % STRIP_TILES != 0 && is_empty(first - 1) {
            return None;
        }
        let later = (first + 1..).take_while(|&x| x % STRIP_TILES != 0 && is_empty(x));
        let last = later.last().unwrap_or(first);
        Some(Rect::of_tile([first, y]).union(&Rect::of_tile([last, y])))
    }

    /// What can be used again once it is painted.
    pub fn into_parts(self) -> (Round, Arc<DrawList>) {
        (self.round, self.draws)
    }
}
