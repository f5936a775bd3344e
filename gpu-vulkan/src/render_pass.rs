//! Render passes and framebuffers. Subpasses run one after another, so their dependencies need no reading.

use crate::abi::{Allocator, Handle, Object, Out, array, extension};
use crate::error::{Result, refuse};
use ash::vk;
use gpu_api::raw::{AttachmentDesc, Framebuffer, RenderPass, SubpassDesc};
use gpu_core::format::Format;

fn attachment(info: &vk::AttachmentDescription) -> Result<AttachmentDesc> {
    // Another attachment may read the same memory later.
    let aliased = info.flags.contains(vk::AttachmentDescriptionFlags::MAY_ALIAS);
    Ok(AttachmentDesc {
        format: Format::new(info.format)?,
        clear: info.load_op == vk::AttachmentLoadOp::CLEAR,
        store: aliased || info.store_op != vk::AttachmentStoreOp::DONT_CARE,
        clear_stencil: info.stencil_load_op == vk::AttachmentLoadOp::CLEAR,
        store_stencil: aliased || info.stencil_store_op != vk::AttachmentStoreOp::DONT_CARE,
    })
}

/// # Safety
/// `info` follows valid usage.
unsafe fn subpass(info: &vk::SubpassDescription) -> SubpassDesc {
    let indices = |references: *const vk::AttachmentReference, count| {
        // SAFETY: the caller's promise.
        let references = unsafe { array(references, count) };
        references.iter().map(|reference| Some(reference.attachment).filter(|index| *index != vk::ATTACHMENT_UNUSED))
    };
    SubpassDesc {
        inputs: indices(info.p_input_attachments, info.input_attachment_count).flatten().collect(),
        colors: indices(info.p_color_attachments, info.color_attachment_count).collect(),
        resolves: indices(info.p_resolve_attachments, info.color_attachment_count).collect(),
        depth_stencil: indices(info.p_depth_stencil_attachment, 1).flatten().next(),
    }
}

pub fn create(_: vk::Device, info: &vk::RenderPassCreateInfo, _: Allocator, out: Out<vk::RenderPass>) -> Result {
    // SAFETY: valid usage.
    unsafe {
        let multiview = extension::<vk::RenderPassMultiviewCreateInfo>(info.p_next);
        let masks = multiview.map_or(&[][..], |views| array(views.p_view_masks, views.subpass_count));
        refuse(&[(masks.iter().any(|mask| *mask != 0), "multiview")])?;
        let attachments = array(info.p_attachments, info.attachment_count).iter().map(attachment);
        let subpasses: Vec<_> = array(info.p_subpasses, info.subpass_count).iter().map(|info| subpass(info)).collect();
        out.create(RenderPass::new(&attachments.collect::<Result<Vec<_>>>()?, &subpasses)?)
    }
}

pub fn create_framebuffer(
    _: vk::Device,
    info: &vk::FramebufferCreateInfo,
    _: Allocator,
    out: Out<vk::Framebuffer>,
) -> Result {
    refuse(&[(info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS), "an imageless framebuffer")])?;
    // SAFETY: valid usage.
    let views: Vec<_> = unsafe { array(info.p_attachments, info.attachment_count).iter().map(|v| v.get()).collect() };
    out.create(Framebuffer::new(&views, vk::Extent2D { width: info.width, height: info.height }, info.layers)?)
}

pub fn granularity(_: vk::Device, _: Object<vk::RenderPass>, out: Out<vk::Extent2D>) {
    out.set(vk::Extent2D { width: 1, height: 1 });
}
