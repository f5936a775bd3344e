//! The attachments of a pass, and what has to be loaded, cleared, stored and resolved for each tile.
//!
//! A clear reaches memory only with the pixels drawn over it, and an attachment that is not stored never does, unless
//! the pass has to be flushed.

use super::buffer::{TileBuffer, Window};
use crate::rect::Rect;
use crate::{Attachment, ClearValue, Engine, Load, Pass, Target};
use gpu_core::image::Surface;
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_LAYERS, check_color_count};
use gpu_core::{Error, Result, vk};
use gpu_shader::Scratch;
use gpu_shader::fixed::texel::encode_constant;
use gpu_shader::routine::tile::{Planes, TileFormat};
use gpu_shader::routine::transfer::TileResolveRoutine;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The number of an attachment's bit.
pub fn slot(target: Target) -> usize {
    match target {
        Target::Color(location) => location,
        Target::Depth => MAX_COLOR_ATTACHMENTS,
        Target::Stencil => MAX_COLOR_ATTACHMENTS + 1,
    }
}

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

/// One worker's turn at one tile.
pub struct Visit {
    pub index: usize,
    pub layer: u32,
    pub pixels: Rect,
    /// The attachments that its draws touch, and those that they write.
    pub uses: u32,
    pub writes: u32,
    pub finish: Finish,
}

/// How the samples of a tile become one, in the planes of the first.
enum Resolve {
    First,
    Mean(Arc<TileResolveRoutine>),
    /// For depth and stencil, whose words are in the order of their values.
    Least,
    Greatest,
}

impl Resolve {
    fn new(engine: &Engine, mode: vk::ResolveModeFlags, surface: &Surface) -> Result<Self> {
        let compile =
            |&(format, samples): &_| TileResolveRoutine::new(format, samples, &engine.shader_options()).map(Arc::new);
        Ok(match mode {
            vk::ResolveModeFlags::SAMPLE_ZERO => Self::First,
            vk::ResolveModeFlags::MIN => Self::Least,
            vk::ResolveModeFlags::MAX => Self::Greatest,
            _ => Self::Mean(engine.routines.tile_resolves.get((surface.format(), surface.samples()), compile)?),
        })
    }
}

struct Bound {
    target: Target,
    planes: Planes,
    surface: Surface,
    /// The words of the texel that it starts with.
    clear: Option<[u32; 4]>,
    store: bool,
    resolve: Option<(Surface, Resolve)>,
}

pub struct Targets {
    pub format: TileFormat,
    pub area: Rect,
    /// The lowest row that all attachments have, or with none, that of the area.
    pub last_row: u32,
    /// The layers that are drawn to, in order, and whether they are views.
    pub layers: SmallVec<[u32; 4]>,
    pub has_views: bool,
    attachments: Vec<Bound>,
    /// For each tile, whether its clears have reached memory.
    is_stored: Vec<AtomicBool>,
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
    let needed = [area.max[0] + 1, area.max[1] + 1].map(|side| side.max(1) as u32);
    resolve
        .iter()
        .chain([surface])
        .try_for_each(|surface| surface.region([0; 3], [needed[0], needed[1], layers]).map(drop))
}

impl Targets {
    pub fn new(engine: &Engine, pass: &Pass) -> Result<Self> {
        check_color_count(pass.colors.len())?;
        let colors = pass.colors.iter().enumerate().map(|(location, attachment)| (Target::Color(location), attachment));
        let all = colors.chain([(Target::Depth, &pass.depth), (Target::Stencil, &pass.stencil)]);
        let all = all.filter_map(|(target, attachment)| Some((target, attachment.as_ref()?)));
        let format = TileFormat {
            samples: all.clone().next().map_or(1, |(_, attachment)| attachment.surface.samples()),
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
            check(target, attachment, &area, layers[layers.len() - 1] + 1, format.samples)?;
            let Attachment { surface, load, store, resolve, resolve_mode } = *attachment;
            let planes = match target {
                Target::Color(location) => format.color_planes(location),
                Target::Depth => format.depth_planes(),
                Target::Stencil => format.stencil_planes(),
            };
            let resolve =
                resolve.map(|to| Resolve::new(engine, resolve_mode, &surface).map(|how| (to, how))).transpose()?;
            let clear =
                if let Load::Clear(value) = load { Some(encode_constant(surface.format(), value)) } else { None };
            Ok(Bound { target, planes, surface, clear, store, resolve })
        };
        let attachments: Vec<_> = all.map(bind).collect::<Result<_>>()?;
        let tiles = if attachments.is_empty() { 0 } else { area.tiles().area() * layers.len() };
        let is_stored = (0..tiles).map(|_| AtomicBool::new(false)).collect();
        let height = attachments.iter().map(|bound| bound.surface.extent()[1]).min();
        let last_row = height.map_or(area.max[1] as u32, |height| height.saturating_sub(1));
        Ok(Self { format, area, last_row, layers, has_views, attachments, is_stored })
    }

    /// Whether there is no attachment.
    #[inline]
    pub fn is_bare(&self) -> bool {
        self.attachments.is_empty()
    }

    /// The views that each draw is repeated for.
    #[inline]
    pub fn views(&self) -> &[u32] {
        if self.has_views { &self.layers } else { &[0] }
    }

    /// Whether the pass draws or resolves to the image that starts where `surface` does.
    pub fn writes(&self, surface: &Surface) -> bool {
        let is_it = |own: &Surface| own.memory().start() == surface.memory().start();
        self.attachments
            .iter()
            .any(|bound| is_it(&bound.surface) || bound.resolve.as_ref().is_some_and(|to| is_it(&to.0)))
    }

    pub fn surface(&self, target: Target) -> Option<Surface> {
        self.attachments.iter().find(|bound| bound.target == target).map(|bound| bound.surface)
    }

    /// Makes a clear of these pixels and layers the attachment's first contents, if it is whole and nothing is drawn yet.
    pub fn clear_on_load(&mut self, target: Target, value: ClearValue, pixels: &Rect, layers: [u32; 2]) -> bool {
        let is_possible = *pixels == self.area
            && (self.has_views || layers == [0, self.layers.len() as u32])
            && self.is_stored.iter_mut().all(|tile| !*tile.get_mut());
        for bound in self.attachments.iter_mut().filter(|bound| is_possible && bound.target == target) {
            bound.clear = Some(encode_constant(bound.surface.format(), value));
        }
        is_possible
    }

    fn window(&self, visit: &Visit, surface: &Surface) -> Window {
        Window {
            surface: *surface,
            layer: visit.layer,
            origin: visit.pixels.min,
            pixels: visit.pixels.intersect(&self.area),
        }
    }

    fn pending_clear(&self, visit: &Visit, bound: &Bound) -> Option<[u32; 4]> {
        bound.clear.filter(|_| !self.is_stored[visit.index].load(Ordering::Relaxed))
    }

    /// Fills the buffer with what the visit needs.
    pub fn open(&self, visit: &Visit, buffer: &mut TileBuffer) {
        buffer.reserve(self.format.plane_count());
        for bound in &self.attachments {
            let (clear, is_used) = (self.pending_clear(visit, bound), visit.uses >> slot(bound.target) & 1 == 1);
            let is_resolved = visit.finish == Finish::Pass && bound.resolve.is_some();
            match clear {
                Some(words) if is_used => buffer.clear(bound.planes, &bound.surface, words),
                // SAFETY: the caller of `begin_pass` keeps the surface alive, and this worker owns the tile.
                None if is_used || is_resolved => unsafe {
                    buffer.load(bound.planes, &self.window(visit, &bound.surface))
                },
                _ => {}
            }
        }
    }

    /// Puts in memory what the visit has to leave there.
    pub fn close(&self, visit: &Visit, buffer: &mut TileBuffer, scratch: &mut Scratch, stop: &AtomicBool) {
        if self.is_bare() || (visit.finish == Finish::Touched && visit.writes == 0) {
            return;
        }
        for bound in &self.attachments {
            let (clear, is_written) = (self.pending_clear(visit, bound), visit.writes >> slot(bound.target) & 1 == 1);
            let (only_cleared, is_last) = (clear.filter(|_| !is_written), visit.finish == Finish::Pass);
            // SAFETY: as in `open`.
            unsafe {
                match only_cleared {
                    _ if is_last && !bound.store => {}
                    Some(words) => self.window(visit, &bound.surface).fill(words),
                    None if is_written => buffer.store(bound.planes, &self.window(visit, &bound.surface)),
                    None => {}
                }
                match (bound.resolve.as_ref().filter(|_| is_last), only_cleared) {
                    (Some((to, _)), Some(words)) => self.window(visit, to).fill(words),
                    (Some((to, resolve)), None) => {
                        let (first, samples) = (bound.planes.plane(0, 0), self.format.samples as usize);
                        match resolve {
                            Resolve::First => {}
                            Resolve::Mean(routine) => routine.run(buffer.quads_from(first), scratch, stop),
                            Resolve::Least => buffer.reduce(first, samples, i32::min),
                            Resolve::Greatest => buffer.reduce(first, samples, i32::max),
                        }
                        buffer.store(bound.planes, &self.window(visit, to));
                    }
                    (None, _) => {}
                }
            }
        }
        self.is_stored[visit.index].store(true, Ordering::Relaxed);
    }
}
