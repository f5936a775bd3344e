//! The commands that begin and end passes.

use super::{Commands, clear_words};
use crate::abi::{Handle, array, extension};
use crate::pipeline::values::color_locations;
use crate::render_pass::added_samples;
use ash::vk;
use gpu_core::Error;
use gpu_runtime::{Framebuffer, Rendering, RenderingAttachment};
use smallvec::SmallVec;

pub fn begin_render_pass(mut commands: Commands, info: &vk::RenderPassBeginInfo, _: vk::SubpassContents) {
    // SAFETY: the handles in `info` and its chain are live, and each array is as long as its count.
    commands.record(|raw| unsafe {
        let framebuffer = info.framebuffer.get();
        let given = extension::<vk::RenderPassAttachmentBeginInfo>(info.p_next).filter(|_| framebuffer.is_imageless);
        let given = given.map(|given| {
            let views = array(given.p_attachments, given.attachment_count).iter().map(|view| view.get());
            Framebuffer::new(views, framebuffer.views.layers())
        });
        let given = given.transpose()?;
        let values = array(info.p_clear_values, info.clear_value_count);
        let mut clears = SmallVec::<[_; 18]>::new();
        clears.try_reserve(values.len()).map_err(|_| Error::OutOfMemory(size_of_val(values) as u64))?;
        clears.extend(values.iter().map(clear_words));
        let framebuffer = given.as_ref().unwrap_or(&framebuffer.views);
        raw.begin_render_pass(info.render_pass.get(), framebuffer, info.render_area, &clears)
    });
}

pub fn begin_render_pass2(commands: Commands, info: &vk::RenderPassBeginInfo, subpass: &vk::SubpassBeginInfo) {
    begin_render_pass(commands, info, subpass.contents);
}

pub fn next_subpass(mut commands: Commands, _: vk::SubpassContents) {
    commands.record(|raw| raw.next_subpass());
}

pub fn next_subpass2(commands: Commands, subpass: &vk::SubpassBeginInfo, _: *const vk::SubpassEndInfo) {
    next_subpass(commands, subpass.contents);
}

pub fn end(mut commands: Commands) {
    commands.record(|raw| raw.end_render_pass());
}

pub fn end2(commands: Commands, _: *const vk::SubpassEndInfo) {
    end(commands);
}

pub fn end_rendering2(commands: Commands, _info: *const std::ffi::c_void) {
    end(commands);
}

/// A pass that is suspended stores everything, and the one that resumes it loads that.
///
/// # Safety
/// `info` follows valid usage through `'a`.
unsafe fn attachment<'a>(
    info: &vk::RenderingAttachmentInfo,
    flags: vk::RenderingFlags,
) -> Option<RenderingAttachment<'a>> {
    let [suspends, resumes] = [vk::RenderingFlags::SUSPENDING, vk::RenderingFlags::RESUMING].map(|f| flags.contains(f));
    // SAFETY: the caller's promise; without a mode, the resolve view is not followed.
    unsafe {
        let view = info.image_view.optional()?;
        let target = if suspends || info.resolve_mode.is_empty() { None } else { info.resolve_image_view.optional() };
        Some(RenderingAttachment {
            view,
            clear: (info.load_op == vk::AttachmentLoadOp::CLEAR && !resumes).then(|| clear_words(&info.clear_value)),
            store: suspends || info.store_op != vk::AttachmentStoreOp::DONT_CARE,
            resolve: target,
            resolve_mode: info.resolve_mode,
        })
    }
}

pub unsafe fn begin_rendering(mut commands: Commands, info: &vk::RenderingInfo) {
    // SAFETY: the attachments that `info` points at are there, and their views are null or live.
    unsafe {
        let attach = |plane: &vk::RenderingAttachmentInfo| attachment(plane, info.flags);
        let colors: SmallVec<[_; 8]> =
            array(info.p_color_attachments, info.color_attachment_count).iter().map(attach).collect();
        let rendering = Rendering {
            area: info.render_area,
            layers: info.layer_count,
            view_mask: info.view_mask,
            samples: added_samples(info.p_next),
            colors: &colors,
            depth: info.p_depth_attachment.as_ref().and_then(attach),
            stencil: info.p_stencil_attachment.as_ref().and_then(attach),
        };
        commands.record(|raw| raw.begin_rendering(&rendering));
    }
}

pub unsafe fn set_locations(mut commands: Commands, info: &vk::RenderingAttachmentLocationInfoKHR) {
    // SAFETY: `info` has no array, or its count of locations.
    commands.record(|raw| raw.set(unsafe { color_locations(info) }));
}

/// Shaders read input attachments through their descriptors, so the indices have no use.
pub fn set_input_indices(_: Commands, _: *const vk::RenderingInputAttachmentIndexInfoKHR) {}
