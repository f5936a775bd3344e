//! Render passes and framebuffers, and the lowering of each subpass to one [`Pass`].
//!
//! An attachment is cleared at its first use, and stored wherever a later subpass or its store op needs it.

use super::resource::Planes;
use super::{ClearValue, ImageView, invalid};
use gpu_core::format::Format;
use gpu_core::image::Surface;
use gpu_core::limits::MAX_COLOR_ATTACHMENTS;
use gpu_core::{Result, vk};
use gpu_raster::{Attachment, Load, Pass};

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
}

impl SubpassDesc {
    fn attachments(&self) -> impl Iterator<Item = &u32> {
        self.colors.iter().chain(&self.resolves).flatten().chain(&self.inputs).chain(&self.depth_stencil)
    }
}

/// What a subpass does with one plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PlaneUse {
    attachment: usize,
    clear: bool,
    store: bool,
    resolve: Option<usize>,
}

#[derive(Debug)]
struct Subpass {
    colors: Vec<Option<PlaneUse>>,
    depth: Option<PlaneUse>,
    stencil: Option<PlaneUse>,
    reads_own_clear: bool,
}

/// A sequence of subpasses over some attachments.
#[derive(Debug)]
pub struct RenderPass {
    formats: Vec<Format>,
    subpasses: Vec<Subpass>,
    clear_count: usize,
}

impl RenderPass {
    /// Decides the load and store of each attachment in each subpass.
    pub fn new(attachments: &[AttachmentDesc], subpasses: &[SubpassDesc]) -> Result<Self> {
        if subpasses.is_empty() {
            return invalid("a render pass has no subpass");
        }
        if let Some(index) = subpasses.iter().flat_map(|s| s.attachments()).find(|i| **i as usize >= attachments.len())
        {
            return invalid(format!("a subpass uses attachment {index} of {}", attachments.len()));
        }
        if let Some(wide) = subpasses.iter().find(|subpass| subpass.colors.len() > MAX_COLOR_ATTACHMENTS) {
            return invalid(format!("{} colour attachments; the limit is {MAX_COLOR_ATTACHMENTS}", wide.colors.len()));
        }
        let mut clear_count = 0;
        let plan = |(position, subpass): (usize, &SubpassDesc)| {
            let mut reads_own_clear = false;
            let mut plane = |index: Option<u32>, aspect, resolve: Option<u32>| {
                let (index, attachment) = (index?, index? as usize);
                let desc = attachments[attachment];
                desc.format.plane(aspect)?;
                let (clear, store) = match aspect {
                    vk::ImageAspectFlags::STENCIL => (desc.clear_stencil, desc.store_stencil),
                    _ => (desc.clear, desc.store),
                };
                let used_in = |others: &[SubpassDesc]| others.iter().any(|s| s.attachments().any(|i| *i == index));
                let clear = clear && !used_in(&subpasses[..position]);
                let store = store || used_in(&subpasses[position + 1..]);
                if clear {
                    clear_count = clear_count.max(attachment + 1);
                    reads_own_clear |= subpass.inputs.contains(&index);
                }
                Some(PlaneUse { attachment, clear, store, resolve: resolve.map(|i| i as usize) })
            };
            let resolves = subpass.resolves.iter().copied().chain(std::iter::repeat(None));
            let colors = subpass.colors.iter().zip(resolves);
            let colors = colors.map(|(&color, resolve)| plane(color, vk::ImageAspectFlags::COLOR, resolve)).collect();
            let depth = plane(subpass.depth_stencil, vk::ImageAspectFlags::DEPTH, None);
            let stencil = plane(subpass.depth_stencil, vk::ImageAspectFlags::STENCIL, None);
            Subpass { colors, depth, stencil, reads_own_clear }
        };
        let subpasses = subpasses.iter().enumerate().map(plan).collect();
        Ok(Self { formats: attachments.iter().map(|desc| desc.format).collect(), subpasses, clear_count })
    }

    /// How many subpasses there are.
    pub fn subpass_count(&self) -> u32 {
        self.subpasses.len() as u32
    }

    /// The aspects that a subpass draws to, if it exists.
    pub fn aspects(&self, subpass: u32) -> Option<vk::ImageAspectFlags> {
        use vk::ImageAspectFlags as Aspect;
        let Subpass { colors, depth, stencil, .. } = self.subpasses.get(subpass as usize)?;
        let color = colors.iter().flatten().next().copied();
        let planes = [(color, Aspect::COLOR), (*depth, Aspect::DEPTH), (*stencil, Aspect::STENCIL)];
        Some(planes.into_iter().filter(|plane| plane.0.is_some()).fold(Aspect::empty(), |all, plane| all | plane.1))
    }

    /// Checks all that [`Self::lower`] relies on.
    pub(crate) fn check(&self, framebuffer: &Framebuffer, area: vk::Rect2D, clear_count: usize) -> Result<()> {
        let vk::Extent2D { width, height } = framebuffer.extent;
        let fits = |offset: i32, size: u32, max: u32| offset >= 0 && offset as u64 + u64::from(size) <= max.into();
        if !fits(area.offset.x, area.extent.width, width) || !fits(area.offset.y, area.extent.height, height) {
            return invalid(format!("the render area {area:?} is not inside a framebuffer of {width}x{height}"));
        }
        if clear_count < self.clear_count {
            return invalid(format!("the render pass needs {} clear values and has {clear_count}", self.clear_count));
        }
        if framebuffer.attachments.len() != self.formats.len() {
            let (has, needs) = (framebuffer.attachments.len(), self.formats.len());
            return invalid(format!("the framebuffer has {has} attachments and the render pass {needs}"));
        }
        Ok(())
    }

    /// Whether the subpass reads, as an input, an attachment that it clears. Inputs are read from memory.
    pub(crate) fn reads_own_clear(&self, subpass: u32) -> bool {
        self.subpasses[subpass as usize].reads_own_clear
    }

    /// Fills the attachments and layers of `pass`, keeping its storage.
    pub(crate) fn lower(&self, subpass: u32, framebuffer: &Framebuffer, clears: &[ClearValue], pass: &mut Pass) {
        let attach = |plane: Option<PlaneUse>, pick: fn(&Planes) -> Option<Surface>, first_word: usize| {
            let PlaneUse { attachment, clear, store, resolve } = plane?;
            let mut load = Load::Keep;
            if clear {
                let mut value = clears[attachment];
                value[0] = value[first_word];
                load = Load::Clear(value);
            }
            let resolve = resolve.and_then(|index| pick(&framebuffer.attachments[index]));
            Some(Attachment {
                surface: pick(&framebuffer.attachments[attachment])?,
                load,
                store,
                resolve,
                resolve_mode: vk::ResolveModeFlags::AVERAGE,
            })
        };
        let Subpass { colors, depth, stencil, .. } = &self.subpasses[subpass as usize];
        pass.layers = framebuffer.layers;
        pass.colors.clear();
        pass.colors.extend(colors.iter().map(|color| attach(*color, |planes| planes.color, 0)));
        pass.depth = attach(*depth, |planes| planes.depth, 0);
        pass.stencil = attach(*stencil, |planes| planes.stencil, 1);
    }
}

/// The images that a render pass draws to.
#[derive(Debug)]
pub struct Framebuffer {
    attachments: Vec<Planes>,
    extent: vk::Extent2D,
    layers: u32,
}

impl Framebuffer {
    /// A framebuffer over `views`, each of at least this size. It needs their memory to live on, but not the views.
    pub fn new(views: &[&ImageView], extent: vk::Extent2D, layers: u32) -> Result<Self> {
        let needed = [extent.width, extent.height, layers];
        for (index, ImageView { planes, .. }) in views.iter().enumerate() {
            let size = planes.color.or(planes.depth).or(planes.stencil).map_or([0; 3], |plane| plane.extent());
            if (0..3).any(|axis| size[axis] < needed[axis]) {
                return invalid(format!(
                    "attachment {index} of {size:?} is smaller than its framebuffer of {needed:?}"
                ));
            }
        }
        Ok(Self { attachments: views.iter().map(|view| view.planes).collect(), extent, layers })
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
        let ops = |s: &Subpass| [s.colors[0], s.depth, s.stencil].map(|p| p.map(|p| (p.clear, p.store)).unwrap());
        assert_eq!(ops(&pass.subpasses[0]), [(true, true), (true, true), (false, true)]);
        assert_eq!(ops(&pass.subpasses[1]), [(true, true), (false, false), (false, true)]);
        assert!(!pass.reads_own_clear(1));
    }

    #[test]
    fn a_missing_attachment_is_named() {
        let error = RenderPass::new(&[], &[SubpassDesc { inputs: vec![2], ..Default::default() }]).unwrap_err();
        assert_eq!(error.to_string(), "a subpass uses attachment 2 of 0");
    }
}
