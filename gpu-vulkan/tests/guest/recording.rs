//! Recording when the heap runs out, at each allocation in turn.

use crate::gpu::*;
use crate::heap::refusals_after;
use crate::process::in_children;
use ash::{ext, khr, vk};

/// Refuses the first allocation of `record`, then the second, and so on until there is none to refuse.
fn starve(gpu: &Gpu, record: impl Fn(&ash::Device, vk::CommandBuffer)) {
    for allowed in 0.. {
        let mut refusals = 0;
        let ended = gpu.record(None, |vk, commands| {
            refusals = refusals_after(allowed, || (0..3).for_each(|_| record(vk, commands)));
        });
        if refusals == 0 {
            assert!(allowed > 0 && ended.is_ok(), "{ended:?}");
            return;
        }
        assert_eq!(ended, Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY));
        assert_eq!(refusals, 1, "recording goes on after a failure");
    }
}

fn starve_render_passes(gpu: &Gpu) {
    let image = gpu.image(RGBA8, 1);
    let attachments = [vk::AttachmentDescription::default().format(RGBA8).samples(image.samples)];
    let colors = [vk::AttachmentReference::default()];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors); 2];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    let pass = unsafe { make!(gpu, create_render_pass, destroy_render_pass, info) };
    let info = vk::FramebufferCreateInfo::default().flags(vk::FramebufferCreateFlags::IMAGELESS).layers(1);
    let framebuffer = unsafe { make!(gpu, create_framebuffer, destroy_framebuffer, info.render_pass(pass)) };
    starve(gpu, |vk, commands| unsafe {
        let views = [image.view];
        let mut views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
        let clears = [vk::ClearValue::default(); 40];
        let info = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).clear_values(&clears);
        vk.cmd_begin_render_pass(commands, &info.push_next(&mut views), vk::SubpassContents::INLINE);
        vk.cmd_next_subpass(commands, vk::SubpassContents::INLINE);
        vk.cmd_end_render_pass(commands);
    });
}

fn starve_draws(gpu: &Gpu) {
    let colors = [vk::RenderingAttachmentInfo::default().image_view(gpu.image(RGBA8, 1).view)];
    let info = vk::RenderingInfo::default().render_area(EXTENT.into()).layer_count(1).color_attachments(&colors);
    let input = ext::vertex_input_dynamic_state::Device::new(&gpu.instance, &gpu.vk);
    let capture = ext::transform_feedback::Device::new(&gpu.instance, &gpu.vk);
    let counter = gpu.buffer(&[0]).vk;
    starve(gpu, |vk, commands| unsafe {
        vk.cmd_begin_rendering(commands, &info);
        let attribute = vk::VertexInputAttributeDescription2EXT::default().format(RGBA8);
        input.cmd_set_vertex_input(commands, &[Default::default()], &[attribute]);
        (capture.fp().cmd_begin_transform_feedback_ext)(commands, 0, 1, &counter, &0);
        vk.cmd_draw(commands, 3, 1, 0, 0);
        (capture.fp().cmd_end_transform_feedback_ext)(commands, 0, 1, &counter, &0);
        vk.cmd_end_rendering(commands);
    });
}

fn starve_pushes(gpu: &Gpu) {
    let kind = vk::DescriptorType::STORAGE_BUFFER;
    let layout = gpu.set(&[kind]).0;
    let push = khr::push_descriptor::Device::new(&gpu.instance, &gpu.vk);
    let buffers = [vk::DescriptorBufferInfo::default().buffer(gpu.buffer(&[0]).vk).range(4)];
    let writes = [vk::WriteDescriptorSet::default().descriptor_type(kind).buffer_info(&buffers)];
    starve(gpu, |vk, commands| unsafe {
        push.cmd_push_descriptor_set(commands, vk::PipelineBindPoint::COMPUTE, layout, 0, &writes);
        vk.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, &[0; 16]);
    });
}

fn starve_copies(gpu: &Gpu) {
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).extent(EXTENT.into());
    let info = info.format(vk::Format::BC1_RGB_UNORM_BLOCK).samples(vk::SampleCountFlags::TYPE_1);
    let info = info.mip_levels(1).array_layers(1).usage(vk::ImageUsageFlags::TRANSFER_DST);
    let image = unsafe { make!(gpu, create_image, destroy_image, info) };
    unsafe { gpu.vk.bind_image_memory(image, gpu.memory(gpu.vk.get_image_memory_requirements(image)), 0) }.unwrap();
    let blocks = gpu.buffer(&[0; PIXELS]).vk;
    let regions = [vk::BufferImageCopy::default().image_subresource(COLOR_LEVEL).image_extent(EXTENT.into())];
    starve(gpu, |vk, commands| unsafe { vk.cmd_copy_buffer_to_image(commands, blocks, image, GENERAL, &regions) });
}

fn starve_builds(gpu: &Gpu) {
    let structures = khr::acceleration_structure::Device::new(&gpu.instance, &gpu.vk);
    let data = vk::AccelerationStructureGeometryDataKHR { aabbs: Default::default() };
    let boxes =
        [vk::AccelerationStructureGeometryKHR::default().geometry_type(vk::GeometryTypeKHR::AABBS).geometry(data)];
    let info = vk::AccelerationStructureBuildGeometryInfoKHR::default();
    let info = info.ty(vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL).geometries(&boxes);
    let range = vk::AccelerationStructureBuildRangeInfoKHR::default();
    // ash's own wrapper allocates.
    starve(gpu, |_, commands| unsafe {
        (structures.fp().cmd_build_acceleration_structures_khr)(commands, 1, &info, &std::ptr::from_ref(&range));
    });
}

#[test]
fn each_refused_allocation_ends_the_recording_with_an_error() {
    let body = |_| {
        let gpu = Gpu::new();
        starve_render_passes(&gpu);
        starve_draws(&gpu);
        starve_pushes(&gpu);
        starve_copies(&gpu);
        starve_builds(&gpu);
    };
    in_children(1, body, |errors| assert!(errors.lines().all(|line| line.contains("out of memory")), "{errors}"));
}
