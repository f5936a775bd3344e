//! Render passes and pipelines for the passes of a scene.

use crate::assets::Assets;
use crate::device::Device;
use crate::feature::{self, Feature};
use crate::image::Image;
use crate::launch::{self, Table};
use crate::mesh::Vertex;
use crate::scene::{Pass, Primitive, Scene, Topology, Work};
use anyhow::Result;
use ash::vk;

/// A render pass with its framebuffer and clear values.
pub struct Target {
    pub pass: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    pub area: vk::Rect2D,
    pub clears: Vec<vk::ClearValue>,
    samples: vk::SampleCountFlags,
}

/// `images` are the pass's attachments in order; one is stored only where `kept` says so.
///
/// # Safety
/// The images belong to `gpu`, have one size, and suit their places in the pass.
pub unsafe fn target(gpu: &Device, pass: &Pass, images: &[Image], kept: &[bool]) -> Result<Target> {
    // SAFETY: the caller vouches for the images, and every array outlives the call that reads it.
    unsafe {
        use vk::ImageLayout as Layout;
        let is_depth = |image: &Image| image.format == vk::Format::D32_SFLOAT;
        let describe = |(image, &kept): (&Image, &bool)| {
            vk::AttachmentDescription::default()
                .format(image.format)
                .samples(image.samples)
                .load_op(if pass.loads { vk::AttachmentLoadOp::LOAD } else { vk::AttachmentLoadOp::CLEAR })
                .store_op(if kept { vk::AttachmentStoreOp::STORE } else { vk::AttachmentStoreOp::DONT_CARE })
                .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
                .stencil_store_op(vk::AttachmentStoreOp::DONT_CARE)
                .initial_layout(if pass.loads { Layout::SHADER_READ_ONLY_OPTIMAL } else { Layout::UNDEFINED })
                .final_layout(Layout::SHADER_READ_ONLY_OPTIMAL)
        };
        let refer = |(attachment, image)| vk::AttachmentReference {
            attachment,
            layout: if is_depth(image) {
                Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL
            } else {
                Layout::COLOR_ATTACHMENT_OPTIMAL
            },
        };
        let clear = |image| match is_depth(image) {
            true => vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } },
            false => vk::ClearValue { color: vk::ClearColorValue { float32: [0.2, 0.3, 0.4, 1.0] } },
        };
        let attachments: Vec<_> = images.iter().zip(kept).map(describe).collect();
        let references: Vec<_> = (0..).zip(images).map(refer).collect();
        let (colors, rest) = references.split_at(pass.color.len());
        let mut subpass = vk::SubpassDescription::default().color_attachments(colors);
        if pass.depth.is_some() {
            subpass = subpass.depth_stencil_attachment(&rest[0]);
        }
        if pass.resolve.is_some() {
            subpass = subpass.resolve_attachments(&rest[rest.len() - 1..]);
        }
        let subpasses = [subpass];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let pass = gpu.vk.create_render_pass(&info, None)?;
        let views: Vec<_> = images.iter().map(|image| image.view).collect();
        let Image { extent, samples, range, .. } = images[0];
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
        let info = info.width(extent.width).height(extent.height).layers(range.layer_count);
        let framebuffer = gpu.vk.create_framebuffer(&info, None)?;
        Ok(Target { pass, framebuffer, area: extent.into(), clears: images.iter().map(clear).collect(), samples })
    }
}

/// The graphics pipeline of `work`, or where there is no target its compute pipeline, or its ray-tracing
/// pipeline with a binding table.
///
/// # Safety
/// The shaders match each other, `layout` and `target`.
pub unsafe fn pipeline(
    gpu: &Device,
    assets: &Assets,
    (scene, pass, work): (&Scene, &Pass, &Work),
    layout: vk::PipelineLayout,
    target: Option<&Target>,
) -> Result<(vk::Pipeline, Option<Table>)> {
    // SAFETY: the caller vouches for the interfaces, and every structure outlives the call that reads it.
    unsafe {
        let mut stages = Vec::new();
        for name in &work.shaders {
            let (stage, _) = feature::stage(name)?;
            let info = vk::ShaderModuleCreateInfo::default().code(&assets.spirv[name]);
            let module = gpu.vk.create_shader_module(&info, None)?;
            stages.push(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"));
        }
        if work.uses(Feature::RayPipelines) {
            return launch::pipeline(gpu, &stages, layout).map(|(pipeline, table)| (pipeline, Some(table)));
        }
        let cache = vk::PipelineCache::null();
        let Some(target) = target else {
            let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
            return Ok((gpu.vk.create_compute_pipelines(cache, &[info], None).map_err(|e| e.1)?[0], None));
        };

        let bindings = [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
        let (vec3, vec2) = (vk::Format::R32G32B32_SFLOAT, vk::Format::R32G32_SFLOAT);
        let attributes = [(0, vec3), (1, vec3), (2, vec2)].map(|(location, format)| {
            vk::VertexInputAttributeDescription { location, binding: 0, format, offset: location * 12 }
        });
        let mut input = vk::PipelineVertexInputStateCreateInfo::default();
        if work.mesh.is_some() {
            input = input.vertex_binding_descriptions(&bindings).vertex_attribute_descriptions(&attributes);
        }
        let (topology, points) = match (work.mesh.as_ref().map(|name| scene.mesh[name].primitive), work.topology) {
            (Some(Primitive::Quads), _) => (vk::PrimitiveTopology::PATCH_LIST, 4),
            (Some(Primitive::Points), _) | (None, Topology::Points) => (vk::PrimitiveTopology::POINT_LIST, 1),
            (None, Topology::Lines) => (vk::PrimitiveTopology::LINE_LIST, 2),
            (None, Topology::Strip) => (vk::PrimitiveTopology::TRIANGLE_STRIP, 3),
            _ => (vk::PrimitiveTopology::TRIANGLE_LIST, 3),
        };
        let topology = if work.uses(Feature::Tessellation) { vk::PrimitiveTopology::PATCH_LIST } else { topology };
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let patches = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(points);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let cull = if work.cull { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE };
        let raster = vk::PipelineRasterizationStateCreateInfo::default().cull_mode(cull).line_width(1.0);
        let raster = raster.polygon_mode(if work.wireframe { vk::PolygonMode::LINE } else { vk::PolygonMode::FILL });
        let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(target.samples);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(pass.depth.is_some())
            .depth_write_enable(!work.blend)
            .depth_compare_op(vk::CompareOp::LESS);
        let over = vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(work.blend)
            .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
            .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
            .src_alpha_blend_factor(vk::BlendFactor::ONE)
            .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let blends = vec![over; pass.color.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .tessellation_state(&patches)
            .viewport_state(&viewport)
            .dynamic_state(&dynamic)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(target.pass);
        Ok((gpu.vk.create_graphics_pipelines(cache, &[info], None).map_err(|e| e.1)?[0], None))
    }
}
