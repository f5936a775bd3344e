//! Render passes and framebuffers, and the lowering of each subpass to [`Pass`]es.
//!
//! Each view of an attachment is cleared at its first use, and stored wherever a later subpass or its store op needs it.

use super::resource::Planes;
use super::{ClearValue, ImageView, invalid, try_collect, try_collect_results, try_push};
use gpu_core::format::Format;
use gpu_core::image::Surface;
use gpu_core::limits::check_color_count;
use gpu_core::{Result, vk};
use gpu_raster::{Attachment, Load, Pass};
use vk::ImageAspectFlags as Aspect;

/// One attachment of a [`RenderPass`].
#[derive(Clone, Copy, Debug)]
pub struct AttachmentDesc {
    /// The format of its view.
    pub format: Format,
    /// Whether colour or depth is cleared. What is not cleared is kept.
    pub clear: bool,
    /// Whether colour or depth is needed after the render pass.
    pub store: bool,
    /// As `clear`, for stencil.
    pub clear_stencil: bool,
    /// As `store`, for stencil.
    pub store_stencil: bool,
}

/// The attachments of one subpass, by index.
#[derive(Clone, Debug, Default)]
pub struct SubpassDesc {
    /// Those that shaders read.
    pub inputs: Vec<u32>,
    /// By location.
    pub colors: Vec<Option<u32>>,
    /// One for each colour attachment, or none at all.
    pub resolves: Vec<Option<u32>>,
    /// The depth and stencil attachment.
    pub depth_stencil: Option<u32>,
    /// Where depth and stencil are resolved to.
    pub depth_stencil_resolve: Option<u32>,
    /// How depth is resolved, and how stencil is.
    pub resolve_modes: [vk::ResolveModeFlags; 2],
    /// As [`Pass::samples`].
    pub samples: Option<u32>,
    /// The views that are drawn; 0 without multiview.
    pub view_mask: u32,
}

impl SubpassDesc {
    fn attachments(&self) -> impl Iterator<Item = u32> {
        let depth_stencil = self.depth_stencil.into_iter().chain(self.depth_stencil_resolve);
        self.colors.iter().chain(&self.resolves).flatten().chain(&self.inputs).copied().chain(depth_stencil)
    }
}

/// What a pass does with one plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PlaneUse {
    attachment: usize,
    clear: bool,
    store: bool,
    resolve: Option<usize>,
    resolve_mode: vk::ResolveModeFlags,
}

/// A [`Pass`] with indices in place of memory.
#[derive(Debug, Default)]
struct Plan {
    colors: Vec<Option<PlaneUse>>,
    depth: Option<PlaneUse>,
    stencil: Option<PlaneUse>,
    view_mask: u32,
    samples: Option<u32>,
}

impl Plan {
    fn clearing(attachment: usize, aspect: Aspect, view_mask: u32) -> Self {
        let resolve_mode = vk::ResolveModeFlags::NONE;
        let plane = Some(PlaneUse { attachment, clear: true, store: true, resolve: None, resolve_mode });
        match aspect {
            Aspect::DEPTH => Self { depth: plane, view_mask, ..Default::default() },
            Aspect::STENCIL => Self { stencil: plane, view_mask, ..Default::default() },
            _ => Self { colors: vec![plane], view_mask, ..Default::default() },
        }
    }
}

/// Plans the subpasses in order.
struct Planner<'a> {
    attachments: &'a [AttachmentDesc],
    /// For each attachment, the last subpass that uses it.
    last_use: Vec<usize>,
    /// For each attachment, the views that earlier subpasses have used. Without multiview there is one.
    used_views: Vec<u32>,
}

impl Planner<'_> {
    /// The views in which `subpass` has to clear a plane, and whether the plane is needed after the render pass.
    fn ops(&self, subpass: &SubpassDesc, attachment: usize, aspect: Aspect) -> Option<(u32, bool)> {
        let desc = self.attachments[attachment];
        desc.format.plane(aspect)?;
        let (clear, store) = match aspect {
            Aspect::STENCIL => (desc.clear_stencil, desc.store_stencil),
            _ => (desc.clear, desc.store),
        };
        Some((if clear { subpass.view_mask.max(1) & !self.used_views[attachment] } else { 0 }, store))
    }

    /// The last plan has the draws. Those before it make the clears that it cannot.
    fn plan(&mut self, position: usize, subpass: &SubpassDesc) -> Vec<Plan> {
        let (mut plans, view_mask) = (Vec::new(), subpass.view_mask);
        let mut clear_first = |attachment, aspect, views: u32| {
            plans.extend((views != 0).then(|| Plan::clearing(attachment, aspect, views & view_mask)));
        };
        let mut plane = |index: Option<u32>, aspect, resolve: Option<u32>, resolve_mode: vk::ResolveModeFlags| {
            let target = resolve.map(|index| index as usize);
            let ops = index.and_then(|index| self.ops(subpass, index as usize, aspect));
            let resolve = target.filter(|_| ops.is_some() && !resolve_mode.is_empty());
            if let Some(spared) = target.filter(|_| resolve.is_none()) {
                clear_first(spared, aspect, self.ops(subpass, spared, aspect).map_or(0, |ops| ops.0));
            }
            let (attachment, (views, store)) = (index? as usize, ops?);
            // Inputs are read from memory, so their clears cannot wait in the tile.
            let clear = views == view_mask.max(1) && !subpass.inputs.contains(&index?);
            clear_first(attachment, aspect, if clear { 0 } else { views });
            let store = store || self.last_use[attachment] > position;
            Some(PlaneUse { attachment, clear, store, resolve, resolve_mode })
        };
        let resolves = subpass.resolves.iter().copied().chain(std::iter::repeat(None));
        let color = |(&color, resolve)| plane(color, Aspect::COLOR, resolve, vk::ResolveModeFlags::AVERAGE);
        let colors = subpass.colors.iter().zip(resolves).map(color).collect();
        let [depth_mode, stencil_mode] = subpass.resolve_modes;
        let depth = plane(subpass.depth_stencil, Aspect::DEPTH, subpass.depth_stencil_resolve, depth_mode);
        let stencil = plane(subpass.depth_stencil, Aspect::STENCIL, subpass.depth_stencil_resolve, stencil_mode);
        plans.push(Plan { colors, depth, stencil, view_mask, samples: subpass.samples });
        subpass.attachments().for_each(|index| self.used_views[index as usize] |= view_mask.max(1));
        plans
    }
}

/// A sequence of subpasses over some attachments.
#[derive(Debug)]
pub struct RenderPass {
    attachment_count: usize,
    subpasses: Vec<Vec<Plan>>,
}

impl RenderPass {
    /// Decides the load and store of each attachment in each subpass.
    pub fn new(attachments: &[AttachmentDesc], subpasses: &[SubpassDesc]) -> Result<Self> {
        if subpasses.is_empty() {
            return invalid("a render pass has no subpass");
        }
        let mut last_use = vec![0; attachments.len()];
        for (position, subpass) in subpasses.iter().enumerate() {
            check_color_count(subpass.colors.len())?;
            for index in subpass.attachments() {
                match last_use.get_mut(index as usize) {
                    Some(last) => *last = position,
                    None => return invalid(format!("a subpass uses attachment {index} of {}", attachments.len())),
                }
            }
        }
        let mut planner = Planner { attachments, last_use, used_views: vec![0; attachments.len()] };
        let subpasses = subpasses.iter().enumerate().map(|(position, subpass)| planner.plan(position, subpass));
        Ok(Self { attachment_count: attachments.len(), subpasses: subpasses.collect() })
    }

    /// The aspects that a subpass draws to, if it exists.
    pub fn aspects(&self, subpass: u32) -> Option<Aspect> {
        let Plan { colors, depth, stencil, .. } = self.subpasses.get(subpass as usize)?.last()?;
        let color = colors.iter().flatten().next().copied();
        let planes = [(color, Aspect::COLOR), (*depth, Aspect::DEPTH), (*stencil, Aspect::STENCIL)];
        Some(planes.into_iter().filter(|plane| plane.0.is_some()).fold(Aspect::empty(), |all, plane| all | plane.1))
    }

    /// Adds the passes of every subpass to `passes`, and gives where each subpass's end.
    pub(crate) fn lower(
        &self,
        framebuffer: &Framebuffer,
        area: vk::Rect2D,
        clears: &[ClearValue],
        passes: &mut Vec<Pass>,
    ) -> Result<Vec<usize>> {
        if framebuffer.attachments.len() != self.attachment_count {
            let (has, needs) = (framebuffer.attachments.len(), self.attachment_count);
            return invalid(format!("the framebuffer has {has} attachments and the render pass {needs}"));
        }
        let attach = |plane: Option<PlaneUse>, aspect| {
            let Some(PlaneUse { attachment, clear, store, resolve, resolve_mode }) = plane else { return Ok(None) };
            let load = match clears.get(attachment) {
                _ if !clear => Load::Keep,
                Some(&value) => Load::Clear(plane_value(aspect, value)),
                None => return invalid(format!("attachment {attachment} is cleared, but has no clear value")),
            };
            let surface = |index: usize| framebuffer.attachments[index].get(aspect);
            let resolve = resolve.and_then(surface);
            Ok(surface(attachment).map(|surface| Attachment { surface, load, store, resolve, resolve_mode }))
        };
        let lower = |plans: &Vec<Plan>| {
            for Plan { colors, depth, stencil, view_mask, samples } in plans {
                let pass = checked(Pass {
                    area,
                    layers: framebuffer.layers,
                    view_mask: *view_mask,
                    samples: *samples,
                    colors: try_collect_results(colors.iter().map(|color| attach(*color, Aspect::COLOR)))?,
                    depth: attach(*depth, Aspect::DEPTH)?,
                    stencil: attach(*stencil, Aspect::STENCIL)?,
                })?;
                try_push(passes, pass)?;
            }
            Ok(passes.len())
        };
        try_collect_results(self.subpasses.iter().map(lower))
    }
}

/// `pass`, if each attachment holds its area and its layers. The engine would find out too, but only by losing the device.
pub(super) fn checked(pass: Pass) -> Result<Pass> {
    let vk::Rect2D { offset, extent } = pass.area;
    let end = |offset: i32, size: u32| u32::try_from(offset).map_or(u32::MAX, |offset| offset.saturating_add(size));
    let layers = pass.view_mask.checked_ilog2().map_or(pass.layers, |last| last + 1);
    let needed = [end(offset.x, extent.width), end(offset.y, extent.height), layers];
    let attachments = pass.colors.iter().chain([&pass.depth, &pass.stencil]).flatten();
    let sizes = attachments.flat_map(|plane| plane.resolve.into_iter().chain([plane.surface])).map(|s| s.extent());
    let too_small = { sizes }.find(|size| (0..3).any(|axis| size[axis] < needed[axis]));
    match too_small {
        Some(size) => invalid(format!("an attachment of {size:?} does not hold {layers} layers of {:?}", pass.area)),
        None => Ok(pass),
    }
}

/// The part of a clear value that one plane takes.
pub(super) fn plane_value(aspect: Aspect, value: ClearValue) -> ClearValue {
    if aspect == Aspect::STENCIL { [value[1], 0, 0, 0] } else { value }
}

impl Planes {
    pub(super) fn get(&self, aspect: Aspect) -> Option<Surface> {
        match aspect {
            Aspect::DEPTH => self.depth,
            Aspect::STENCIL => self.stencil,
            _ => self.color,
        }
    }
}

/// The images that a render pass draws to.
#[derive(Debug)]
pub struct Framebuffer {
    attachments: Vec<Planes>,
    layers: u32,
}

impl Framebuffer {
    /// A framebuffer over `views`. It needs their memory to live on, but not the views.
    pub fn new<'a>(views: impl ExactSizeIterator<Item = &'a ImageView>, layers: u32) -> Result<Self> {
        Ok(Self { attachments: try_collect(views.map(|view| view.planes))?, layers })
    }

    /// How many layers it has.
    pub fn layers(&self) -> u32 {
        self.layers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleared(format: vk::Format, store: bool) -> AttachmentDesc {
        let format = Format::new(format).unwrap();
        AttachmentDesc { format, clear: true, store, clear_stencil: false, store_stencil: true }
    }

    #[test]
    fn attachments_are_cleared_once_and_stored_while_needed() {
        let color = vk::Format::R8G8B8A8_UNORM;
        let attachments = [cleared(color, false), cleared(color, true), cleared(vk::Format::D24_UNORM_S8_UINT, false)];
        let first = SubpassDesc { colors: vec![Some(0)], depth_stencil: Some(2), ..Default::default() };
        let second = SubpassDesc { inputs: vec![0], colors: vec![Some(1)], ..first.clone() };
        let pass = RenderPass::new(&attachments, &[first, second]).unwrap();
        let ops =
            |s: &[Plan]| [s[0].colors[0], s[0].depth, s[0].stencil].map(|p| p.map(|p| (p.clear, p.store)).unwrap());
        assert_eq!(ops(&pass.subpasses[0]), [(true, true), (true, true), (false, true)]);
        assert_eq!(ops(&pass.subpasses[1]), [(true, true), (false, false), (false, true)]);
    }

    #[test]
    fn a_view_is_cleared_at_its_own_first_use() {
        let subpass = |view_mask| SubpassDesc { colors: vec![Some(0)], view_mask, ..Default::default() };
        let pass = RenderPass::new(&[cleared(vk::Format::R8_UNORM, true)], &[0b01, 0b11, 0b10].map(subpass)).unwrap();
        let clears = pass.subpasses.iter().flatten().map(|plan| (plan.view_mask, plan.colors[0].unwrap().clear));
        assert_eq!(clears.collect::<Vec<_>>(), [(0b01, true), (0b10, true), (0b11, false), (0b10, false)]);
    }

    #[test]
    fn a_missing_attachment_is_named() {
        let error = RenderPass::new(&[], &[SubpassDesc { inputs: vec![2], ..Default::default() }]).unwrap_err();
        assert_eq!(error.to_string(), "a subpass uses attachment 2 of 0");
    }
}
