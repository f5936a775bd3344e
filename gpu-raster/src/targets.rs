//! The attachments of a pass, and what has to be loaded, cleared, stored and resolved for each tile.
//!
//! A clear reaches memory only with the pixels drawn over it, and an attachment that is not stored never does, unless
//! the pass has to be flushed.

use crate::attachments::{Attachment, ClearValue, Load, Pass, Target};
use crate::rect::Rect;
use crate::resolve::{Resolve, StandIn};
use crate::tile_buffer::{Destination, TileBuffer, Window};
use gpu_core::footprint::Footprint;
use gpu_core::image::{Bricks, Surface};
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_LAYERS, SAMPLE_COUNTS, check_color_count};
use gpu_core::{Error, Result, vk};
use gpu_shader::Scratch;
use gpu_shader::context::Context;
use gpu_shader::routine::tile::{Planes, TileFormat};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

/// A pass of this size is stored past the caches, most of which it would only empty.
const UNCACHED_BYTES: usize = 16 << 20;

/// What memory must hold after a round of drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    /// Enough for the pass to go on: the tiles that were drawn to.
    Touched,
    /// Every attachment, whole.
    All,
    /// What the pass stores and resolves.
    Pass,
}

/// A clear inside a pass. It is binned as a draw is.
#[derive(Clone, Debug)]
pub struct Clear {
    pub(crate) target: Target,
    words: [u32; 4],
    pub(crate) pixels: Rect,
    /// Positions among the layers of the pass.
    pub(crate) layers: Range<usize>,
}

/// One worker's turn at one tile.
pub struct Visit {
    pub index: usize,
    pub layer: u32,
    pub pixels: Rect,
    /// The attachments that its draws touch, and those that they write.
    pub uses: u32,
    pub writes: u32,
    /// Those whose contents it replaces before anything reads them.
    pub overwritten: u32,
    pub finish: Finish,
}

struct Bound {
    target: Target,
    planes: Planes,
    surface: Surface,
    /// The words of the texel that it starts with.
    clear: Option<[u32; 4]>,
    store: bool,
    resolve: Option<(Surface, Resolve)>,
    /// It has `surface`, if the attachment has fewer samples than the pass.
    stand_in: Option<StandIn>,
}

/// The attachments of one pass.
pub struct Targets {
    pub(crate) format: TileFormat,
    pub(crate) area: Rect,
    /// The lowest row that all attachments have, or with none, that of the area.
    pub(crate) last_row: u32,
    /// The layers that are drawn to, in order, and whether they are views.
    pub(crate) layers: SmallVec<[u32; 4]>,
    pub(crate) has_views: bool,
    attachments: Vec<Bound>,
    has_fast_paths: bool,
    /// The address of each attachment's first texel, by the bit of its target, or zero.
    pub(crate) starts: [usize; MAX_COLOR_ATTACHMENTS + 2],
    /// For each tile, whether its clears and its stand-ins have reached memory. It is empty if there are none.
    is_stored: Vec<AtomicBool>,
    /// Whether a round has been drawn, and whether one has stored all the tiles.
    has_begun: AtomicBool,
    has_stored_all: AtomicBool,
}

fn check(target: Target, attachment: &Attachment, area: &Rect, layers: u32, samples: u32) -> Result<()> {
    let Attachment { surface, resolve, .. } = attachment;
    let (feature, aspect) = match target {
        Target::Color(_) => (vk::FormatFeatureFlags::COLOR_ATTACHMENT, vk::ImageAspectFlags::COLOR),
        Target::Depth => (vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT, vk::ImageAspectFlags::DEPTH),
        Target::Stencil => (vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT, vk::ImageAspectFlags::STENCIL),
    };
    if !surface.format().image_features().contains(feature) || surface.format().aspects() != aspect {
        return Err(Error::Unsupported(format!("{:?} as the attachment {target:?}", surface.format())));
    }
    if surface.samples() != samples || resolve.is_some_and(|to| (to.format(), to.samples()) != (surface.format(), 1)) {
        return Err(Error::Invalid(format!(
            "the attachment {target:?} does not match the samples or format of the others"
        )));
    }
    // A tile has to lie in one brick.
    if resolve.iter().chain([surface]).any(|surface| surface.bricks() == Some(Bricks::Deep)) {
        return Err(Error::Unsupported(format!("slices of a partly resident volume as the attachment {target:?}")));
    }
    let needed = [area.max[0] + 1, area.max[1] + 1].map(|side| side.max(1) as u32);
    resolve
        .iter()
        .chain([surface])
        .try_for_each(|surface| surface.region([0; 3], [needed[0], needed[1], layers]).map(drop))
}

impl Targets {
    /// Checks that the attachments fit together.
    pub fn new(context: &Context, pass: &Pass) -> Result<Self> {
        check_color_count(pass.colors.len())?;
        let colors = pass.colors.iter().enumerate().map(|(location, attachment)| (Target::Color(location), attachment));
        let all = colors.chain([(Target::Depth, &pass.depth), (Target::Stencil, &pass.stencil)]);
        let all = all.filter_map(|(target, attachment)| Some((target, attachment.as_ref()?)));
        let samples = pass.samples.or(all.clone().next().map(|(_, first)| first.surface.samples())).unwrap_or(1);
        if !SAMPLE_COUNTS.contains(&samples) {
            return Err(Error::Unsupported(format!("a pass with {samples} samples")));
        }
        let format = TileFormat {
            samples,
            depth: pass.depth.map(|attachment| attachment.surface.format()),
            stencil: pass.stencil.is_some(),
            colors: std::array::from_fn(|i| pass.colors.get(i).copied().flatten().map(|color| color.surface.format())),
        };
        let (area, has_views) = (Rect::from_vk(pass.area), pass.view_mask != 0);
        let layers: SmallVec<_> = match has_views {
            true => (0..u32::BITS).filter(|view| pass.view_mask >> view & 1 == 1).collect(),
            false => (0..pass.layers.clamp(1, MAX_LAYERS)).collect(),
        };
        let bind = |(target, attachment): (Target, &Attachment)| {
            let lacks_samples = pass.samples.is_some() && attachment.surface.samples() == 1 && samples > 1;
            let stand_in = lacks_samples.then(|| StandIn::new(attachment.surface, samples)).transpose()?;
            let attachment = stand_in.as_ref().map_or(*attachment, |stand_in| Attachment {
                surface: stand_in.surface,
                store: false,
                resolve: attachment.store.then_some(stand_in.original),
                ..*attachment
            });
            check(target, &attachment, &area, layers[layers.len() - 1] + 1, samples)?;
            let Attachment { surface, load, store, resolve, resolve_mode } = attachment;
            let planes = match target {
                Target::Color(location) => format.color_planes(location),
                Target::Depth => format.depth_planes(),
                Target::Stencil => format.stencil_planes(),
            };
            let resolve =
                resolve.map(|to| Resolve::new(context, resolve_mode, &surface).map(|how| (to, how))).transpose()?;
            let clear =
                if let Load::Clear(value) = load { Some(context.clear_words(surface.format(), value)) } else { None };
            Ok(Bound { target, planes, surface, clear, store, resolve, stand_in })
        };
        let attachments: Vec<_> = all.map(bind).collect::<Result<_>>()?;
        let height = attachments.iter().map(|bound| bound.surface.extent()[1]).min();
        let last_row = height.map_or(area.max[1] as u32, |height| height.saturating_sub(1));
        let mut starts = [0; _];
        for bound in &attachments {
            starts[bound.target.bit().ilog2() as usize] = bound.surface.memory().start().addr();
        }
        let mut targets = Self {
            format,
            area,
            last_row,
            layers,
            has_views,
            attachments,
            has_fast_paths: context.fast_paths(),
            starts,
            is_stored: Vec::new(),
            has_begun: AtomicBool::new(false),
            has_stored_all: AtomicBool::new(false),
        };
        targets.track_clears();
        Ok(targets)
    }

    /// Whether the pass stores so much that little of it would stay in the caches.
    fn outgrows_caches(&self) -> bool {
        let stored = self.attachments.iter().filter(|bound| bound.store);
        let pixel_bytes: u32 = stored.map(|bound| bound.surface.format().bytes() * self.format.samples).sum();
        self.has_fast_paths && self.area.area() * self.layers.len() * pixel_bytes as usize >= UNCACHED_BYTES
    }

    fn track_clears(&mut self) {
        if self.attachments.iter().any(|bound| bound.clear.is_some() || bound.stand_in.is_some()) {
            self.is_stored.resize_with(self.tile_count(), AtomicBool::default);
        }
    }

    /// The same pass with other samples. It has no attachments.
    #[must_use]
    pub fn with_samples(&self, samples: u32) -> Self {
        Self {
            format: TileFormat { samples, ..self.format },
            layers: self.layers.clone(),
            attachments: Vec::new(),
            is_stored: Vec::new(),
            has_begun: AtomicBool::new(false),
            has_stored_all: AtomicBool::new(false),
            ..*self
        }
    }

    /// The samples in a pixel.
    #[inline]
    pub fn samples(&self) -> u32 {
        self.format.samples
    }

    /// The pixels that may change.
    pub fn render_area(&self) -> vk::Rect2D {
        self.area.to_vk()
    }

    /// The tiles of all layers.
    pub(crate) fn tile_count(&self) -> usize {
        if self.area.is_empty() { 0 } else { self.area.tiles().area() * self.layers.len() }
    }

    /// What it takes to load all the tiles.
    pub fn bytes(&self) -> usize {
        let pixel_bytes: u32 = self.attachments.iter().map(|bound| bound.surface.format().bytes()).sum();
        self.area.area() * self.layers.len() * (pixel_bytes * self.format.samples) as usize
    }

    fn surfaces(&self) -> impl Iterator<Item = &Surface> {
        let resolved = self.attachments.iter().filter_map(|bound| Some(&bound.resolve.as_ref()?.0));
        let originals = self.attachments.iter().filter_map(|bound| Some(&bound.stand_in.as_ref()?.original));
        self.attachments.iter().map(|bound| &bound.surface).chain(resolved).chain(originals)
    }

    pub(crate) fn add_to(&self, footprint: &mut Footprint) {
        self.surfaces().for_each(|surface| footprint.add(surface.addresses(), true));
    }

    /// Notes that a round will leave memory as `finish` asks, and says whether it has to visit the tiles in which
    /// nothing is drawn.
    pub(crate) fn begin_round(&self, finish: Finish) -> bool {
        self.has_begun.store(true, Ordering::Relaxed);
        let has_clear = |bound: &Bound| bound.clear.is_some() && !self.has_stored_all.load(Ordering::Relaxed);
        let needs_all = self.attachments.iter().any(|bound| match finish {
            Finish::Touched => false,
            Finish::All => has_clear(bound),
            Finish::Pass => (bound.store && has_clear(bound)) || bound.resolve.is_some(),
        });
        self.has_stored_all.fetch_or(needs_all, Ordering::Relaxed);
        needs_all
    }

    /// Whether a last round that begins now would have nothing to do in an empty tile but to write its clears.
    pub(crate) fn only_clears_empty_tiles(&self) -> bool {
        let is_plain = |bound: &Bound| bound.stand_in.is_none() && (bound.resolve.is_none() || bound.clear.is_some());
        let has_clear = self.attachments.iter().any(|bound| bound.clear.is_some());
        self.has_fast_paths
            && self.surfaces().all(|surface| surface.bricks().is_none())
            && !self.has_begun.load(Ordering::Relaxed)
            && has_clear
            && self.attachments.iter().all(is_plain)
    }

    /// Does that for whole tiles.
    ///
    /// # Safety
    /// The attachments are alive, and nothing else touches these pixels.
    pub(crate) unsafe fn clear_empty_tiles(&self, layer: u32, tiles: &Rect) {
        let pixels = tiles.intersect(&self.area);
        let is_cold = self.outgrows_caches();
        for bound in &self.attachments {
            let Some(words) = bound.clear else { continue };
            let stored = bound.store.then_some(bound.surface);
            for surface in stored.into_iter().chain(bound.resolve.as_ref().map(|&(to, _)| to)) {
                // SAFETY: the surface is alive, and the caller has these pixels to itself.
                unsafe { Window { surface, layer, origin: tiles.min, pixels, is_cold }.fill(words) };
            }
        }
    }

    /// Whether there is no attachment.
    #[inline]
    pub fn is_bare(&self) -> bool {
        self.attachments.is_empty()
    }

    /// The views that each draw is repeated for.
    #[inline]
    pub(crate) fn views(&self) -> &[u32] {
        if self.has_views { &self.layers } else { &[0] }
    }

    /// Whether the pass draws or resolves to the image that starts where `surface` does.
    pub fn writes(&self, surface: &Surface) -> bool {
        self.surfaces().any(|own| own.memory().start() == surface.memory().start())
    }

    fn bound(&self, target: Target) -> Option<&Bound> {
        self.attachments.iter().find(|bound| bound.target == target)
    }

    /// A clear of part of an attachment, unless the pass lacks that attachment or those pixels. Views take the place of
    /// the rectangle's layers.
    pub fn clear(
        &self,
        context: &Context,
        target: Target,
        value: ClearValue,
        rect: vk::ClearRect,
    ) -> Result<Option<Clear>> {
        let pixels = Rect::from_vk(rect.rect).intersect(&self.area);
        let Some(bound) = self.bound(target).filter(|_| !pixels.is_empty()) else { return Ok(None) };
        let mut layers = 0..self.layers.len();
        if !self.has_views {
            bound.surface.region([0, 0, rect.base_array_layer], [1, 1, rect.layer_count])?;
            let [first, end] =
                [0, rect.layer_count].map(|count| layers.end.min((rect.base_array_layer + count) as usize));
            layers = first..end;
        }
        Ok(Some(Clear { target, words: context.clear_words(bound.surface.format(), value), pixels, layers }))
    }

    /// Makes a clear the first contents of its attachment, if it is whole and no round is drawn yet.
    pub fn clear_on_load(&mut self, clear: &Clear) -> bool {
        let is_whole = clear.pixels == self.area && clear.layers.len() == self.layers.len();
        if !is_whole || *self.has_begun.get_mut() {
            return false;
        }
        for bound in self.attachments.iter_mut().filter(|bound| bound.target == clear.target) {
            bound.clear = Some(clear.words);
        }
        self.track_clears();
        true
    }

    /// Whether a clear reaches every pixel that the pass has in `tile`.
    pub(crate) fn covers(&self, clear: &Clear, tile: &Rect) -> bool {
        clear.pixels.intersect(tile) == self.area.intersect(tile)
    }

    /// Makes the part of a clear that lies in `tile`.
    pub(crate) fn clear_in_tile(&self, clear: &Clear, tile: &Rect, buffer: &mut TileBuffer) {
        let Some(Bound { planes, surface, .. }) = self.bound(clear.target) else { return };
        if self.covers(clear, tile) {
            buffer.clear(*planes, surface, clear.words);
        } else {
            buffer.clear_part(*planes, surface, clear.words, &clear.pixels.intersect(tile).relative_to(tile.min));
        }
    }

    fn window(&self, visit: &Visit, surface: &Surface) -> Window {
        let (origin, pixels) = (visit.pixels.min, visit.pixels.intersect(&self.area));
        let window = Window { surface: *surface, layer: visit.layer, origin, pixels, is_cold: false };
        if surface.bricks().is_some() { window.in_its_brick() } else { window }
    }

    fn pending_clear(&self, visit: &Visit, bound: &Bound) -> Option<[u32; 4]> {
        bound.clear.filter(|_| !self.is_stored[visit.index].load(Ordering::Relaxed))
    }

    fn is_not_loaded(&self, visit: &Visit, bound: &Bound) -> bool {
        visit.overwritten & bound.target.bit() != 0 || self.pending_clear(visit, bound).is_some()
    }

    /// The attachment of one sample that this tile has still to be filled from.
    fn pending_original<'a>(&self, visit: &Visit, bound: &'a Bound) -> Option<&'a Surface> {
        let stand_in = bound.stand_in.as_ref().filter(|_| bound.clear.is_none())?;
        (!self.is_stored[visit.index].load(Ordering::Relaxed)).then_some(&stand_in.original)
    }

    /// Fills the buffer with what the visit needs.
    pub(crate) fn open(&self, visit: &Visit, buffer: &mut TileBuffer) {
        buffer.reserve(self.format.plane_count());
        for bound in &self.attachments {
            let (clear, is_used) = (self.pending_clear(visit, bound), visit.uses & bound.target.bit() != 0);
            let is_resolved = visit.finish == Finish::Pass && bound.resolve.is_some();
            match (clear, self.pending_original(visit, bound)) {
                _ if visit.overwritten & bound.target.bit() != 0 => {}
                (Some(words), _) if is_used => buffer.clear(bound.planes, &bound.surface, words),
                (None, Some(_)) if !is_used && visit.finish == Finish::Pass => {}
                (None, Some(original)) => {
                    // SAFETY: the caller of `begin_pass` keeps the surface alive, and this worker owns the tile.
                    unsafe { buffer.load(bound.planes, &self.window(visit, original)) };
                    for word in 0..original.format().words() {
                        buffer.repeat(bound.planes.plane(word, 0), self.format.samples as usize);
                    }
                }
                // SAFETY: the caller of `begin_pass` keeps the surface alive, and this worker owns the tile.
                (None, None) if is_used || is_resolved => unsafe {
                    buffer.load(bound.planes, &self.window(visit, &bound.surface))
                },
                _ => {}
            }
        }
    }

    /// Where the visit will store an attachment that it has not loaded.
    pub(crate) fn destination(&self, visit: &Visit) -> Option<Destination> {
        let is_written_anew =
            |bound: &&Bound| bound.store && visit.writes & bound.target.bit() != 0 && self.is_not_loaded(visit, bound);
        let bound = self.attachments.iter().find(is_written_anew).filter(|_| !self.outgrows_caches())?;
        Some(self.window(visit, &bound.surface).destination())
    }

    /// Puts in memory what the visit has to leave there.
    pub(crate) fn close(&self, visit: &Visit, buffer: &mut TileBuffer, scratch: &mut Scratch, stop: &AtomicBool) {
        if self.is_bare() || (visit.finish == Finish::Touched && visit.writes == 0) {
            return;
        }
        for bound in &self.attachments {
            let (clear, is_written) = (self.pending_clear(visit, bound), visit.writes & bound.target.bit() != 0);
            let (only_cleared, is_last) = (clear.filter(|_| !is_written), visit.finish == Finish::Pass);
            let is_only_spread = !is_written && self.pending_original(visit, bound).is_some();
            if is_only_spread && is_last {
                continue;
            }
            // A load has brought the lines into the cache, and a later round of the pass would want them there.
            let is_cold = is_last && self.is_not_loaded(visit, bound) && self.outgrows_caches();
            let own = || Window { is_cold, ..self.window(visit, &bound.surface) };
            // SAFETY: as in `open`.
            unsafe {
                match only_cleared {
                    _ if is_last && !bound.store => {}
                    Some(words) => own().fill(words),
                    None if is_written || is_only_spread => buffer.store(bound.planes, &own()),
                    None => {}
                }
                match (bound.resolve.as_ref().filter(|_| is_last), only_cleared) {
                    (Some((to, _)), Some(words)) => self.window(visit, to).fill(words),
                    (Some((to, resolve)), None) => {
                        resolve.run(buffer, bound.planes.plane(0, 0), self.format.samples as usize, scratch, stop);
                        buffer.store(bound.planes, &self.window(visit, to));
                    }
                    (None, _) => {}
                }
            }
        }
        self.is_stored.get(visit.index).inspect(|is_stored| is_stored.store(true, Ordering::Relaxed));
    }
}
