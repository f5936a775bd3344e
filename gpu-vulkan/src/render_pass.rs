//! Render passes and framebuffers. Subpasses run one after another, so their dependencies need no reading.

use crate::abi::{Allocator, Handle, Object, Out, array, extension};
use crate::error::Result;
use ash::vk;
use gpu_core::format::Format;
use gpu_runtime::{AttachmentDesc, Framebuffer, RenderPass, SubpassDesc};

/// An imageless framebuffer has no views of its own.
pub struct MaybeImageless {
    pub views: Framebuffer,
    pub is_imageless: bool,
}

/// Reads either version of the two structures, whose fields have the same names.
macro_rules! render_pass {
    ($info:expr, $finish_subpass:expr) => {{
        let mut attachments = Vec::new();
        for info in array($info.p_attachments, $info.attachment_count) {
            // Another attachment may read the same memory later.
            let aliased = info.flags.contains(vk::AttachmentDescriptionFlags::MAY_ALIAS);
            attachments.push(AttachmentDesc {
                format: Format::new(info.format)?,
                clear: info.load_op == vk::AttachmentLoadOp::CLEAR,
                store: aliased || info.store_op != vk::AttachmentStoreOp::DONT_CARE,
                clear_stencil: info.stencil_load_op == vk::AttachmentLoadOp::CLEAR,
                store_stencil: aliased || info.stencil_store_op != vk::AttachmentStoreOp::DONT_CARE,
            });
        }
        let mut subpasses = Vec::new();
        for (position, info) in array($info.p_subpasses, $info.subpass_count).iter().enumerate() {
            let [inputs, colors, resolves, depth_stencil] = [
                array(info.p_input_attachments, info.input_attachment_count),
                array(info.p_color_attachments, info.color_attachment_count),
                array(info.p_resolve_attachments, info.color_attachment_count),
                array(info.p_depth_stencil_attachment, 1),
            ]
            .map(|references| references.iter().map(|reference| used(reference.attachment)));
            let subpass = SubpassDesc {
                inputs: inputs.flatten().collect(),
                colors: colors.collect(),
                resolves: resolves.collect(),
                depth_stencil: depth_stencil.flatten().next(),
                ..Default::default()
            };
            subpasses.push($finish_subpass(position, info, subpass));
        }
        RenderPass::new(&attachments, &subpasses)?
    }};
}

fn used(attachment: u32) -> Option<u32> {
    (attachment != vk::ATTACHMENT_UNUSED).then_some(attachment)
}

/// The samples that a pass draws with, if its chain lets attachments have just one.
///
/// # Safety
/// `next` is null or starts a valid chain.
pub unsafe fn added_samples(next: *const std::ffi::c_void) -> Option<u32> {
    // SAFETY: `next` is null or starts a valid chain.
    let info = unsafe { extension::<vk::MultisampledRenderToSingleSampledInfoEXT>(next) }?;
    (info.multisampled_render_to_single_sampled_enable != vk::FALSE).then(|| info.rasterization_samples.as_raw())
}

pub unsafe fn create(
    _: vk::Device,
    info: &vk::RenderPassCreateInfo,
    allocator: Allocator,
    out: Out<vk::RenderPass>,
) -> Result {
    // SAFETY: `info` has a valid chain, and each of its arrays has its count of elements.
    unsafe {
        let multiview = extension::<vk::RenderPassMultiviewCreateInfo>(info.p_next);
        let masks = multiview.map_or(&[][..], |views| array(views.p_view_masks, views.subpass_count));
        let finish = |position: usize, _, subpass| SubpassDesc {
            view_mask: masks.get(position).copied().unwrap_or(0),
            ..subpass
        };
        out.create(allocator, render_pass!(info, finish))
    }
}

pub unsafe fn create2(
    _: vk::Device,
    info: &vk::RenderPassCreateInfo2,
    allocator: Allocator,
    out: Out<vk::RenderPass>,
) -> Result {
    // SAFETY: `info` and its subpasses have valid chains, and each array has its count of elements.
    unsafe {
        let finish = |_, info: &vk::SubpassDescription2, subpass| {
            let resolve =
                extension::<vk::SubpassDescriptionDepthStencilResolve>(info.p_next).copied().unwrap_or_default();
            SubpassDesc {
                view_mask: info.view_mask,
                depth_stencil_resolve: resolve
                    .p_depth_stencil_resolve_attachment
                    .as_ref()
                    .and_then(|to| used(to.attachment)),
                resolve_modes: [resolve.depth_resolve_mode, resolve.stencil_resolve_mode],
                samples: added_samples(info.p_next),
                ..subpass
            }
        };
        out.create(allocator, render_pass!(info, finish))
    }
}

pub unsafe fn create_framebuffer(
    _: vk::Device,
    info: &vk::FramebufferCreateInfo,
    allocator: Allocator,
    out: Out<vk::Framebuffer>,
) -> Result {
    let is_imageless = info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS);
    let count = if is_imageless { 0 } else { info.attachment_count };
    // SAFETY: `info.p_attachments` has `count` elements, and each handle is live.
    let views = unsafe { array(info.p_attachments, count).iter().map(|view| view.get()) };
    out.create(allocator, MaybeImageless { views: Framebuffer::new(views, info.layers)?, is_imageless })
}

const GRANULARITY: vk::Extent2D = vk::Extent2D { width: 1, height: 1 };

pub fn granularity(_: vk::Device, _: Object<vk::RenderPass>, out: Out<vk::Extent2D>) {
    out.set(GRANULARITY);
}

pub fn rendering_granularity(_: vk::Device, _: &vk::RenderingAreaInfoKHR, out: Out<vk::Extent2D>) {
    out.set(GRANULARITY);
}
