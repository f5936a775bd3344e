//! Reads a `VkGraphicsPipelineCreateInfo`.
//!
//! State that the specification calls ignored may be a dangling pointer, so each is followed only where it applies.
//! State that has no effect is left at its default, so that equal pipelines share generated code.

use crate::abi::{Handle, array};
use crate::error::{Error, Result, refuse};
use ash::vk::{self, ImageAspectFlags as Aspect};
use gpu_api::raw::{DynamicStates, GraphicsPipeline, Stage};
use gpu_core::format::Format;
use gpu_core::limits::{MAX_VERTEX_BUFFERS, SAMPLE_COUNTS};
use gpu_core::state::*;

/// # Safety
/// `state` is null or valid through `'a`.
unsafe fn required<'a, T>(state: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { state.as_ref() }.ok_or_else(|| Error::invalid(format!("a graphics pipeline has no {name} state")))
}

fn attribute(
    info: &vk::VertexInputAttributeDescription,
    buffers: &[vk::VertexInputBindingDescription],
) -> Result<VertexAttribute> {
    let vk::VertexInputAttributeDescription { location, binding, format, offset } = *info;
    let format = Format::new(format)?;
    if !format.buffer_features().contains(vk::FormatFeatureFlags::VERTEX_BUFFER) {
        return Err(Error::unsupported(format!("a vertex attribute of format {format:?}")));
    }
    let buffer = buffers.iter().find(|buffer| buffer.binding == binding && (binding as usize) < MAX_VERTEX_BUFFERS);
    let buffer =
        buffer.ok_or_else(|| Error::invalid(format!("attribute {location} has no vertex buffer {binding}")))?;
    let per_instance = buffer.input_rate == vk::VertexInputRate::INSTANCE;
    Ok(VertexAttribute { location, binding, format, offset, stride: buffer.stride, per_instance, divisor: 1 })
}

fn color(info: &vk::PipelineColorBlendAttachmentState) -> Result<ColorState> {
    let blend = (info.blend_enable != vk::FALSE).then_some([
        BlendEquation { src: info.src_color_blend_factor, dst: info.dst_color_blend_factor, op: info.color_blend_op },
        BlendEquation { src: info.src_alpha_blend_factor, dst: info.dst_alpha_blend_factor, op: info.alpha_blend_op },
    ]);
    for BlendEquation { src, dst, op } in blend.into_iter().flatten() {
        let dual_source = src.max(dst) >= vk::BlendFactor::SRC1_COLOR;
        refuse(&[(dual_source, "dual-source blending"), (op > vk::BlendOp::MAX, "advanced blending")])?;
    }
    Ok(ColorState { blend, write_mask: info.color_write_mask })
}

fn depth_stencil(info: &vk::PipelineDepthStencilStateCreateInfo, aspects: Aspect) -> Result<DepthStencilState> {
    refuse(&[(info.depth_bounds_test_enable != vk::FALSE, "the depth bounds test")])?;
    let face = |face: vk::StencilOpState| StencilFace {
        compare: face.compare_op,
        fail: face.fail_op,
        depth_fail: face.depth_fail_op,
        pass: face.pass_op,
    };
    let tests_depth = info.depth_test_enable != vk::FALSE && aspects.contains(Aspect::DEPTH);
    let tests_stencil = info.stencil_test_enable != vk::FALSE && aspects.contains(Aspect::STENCIL);
    Ok(DepthStencilState {
        depth_test: tests_depth.then_some(info.depth_compare_op),
        depth_bounds: false,
        depth_write: tests_depth && info.depth_write_enable != vk::FALSE,
        stencil: tests_stencil.then(|| [info.front, info.back].map(face)),
    })
}

/// Reads the state up to the rasterizer.
///
/// # Safety
/// `info` follows valid usage.
unsafe fn geometry_state(info: &vk::GraphicsPipelineCreateInfo) -> Result<(FixedState, DynamicValues)> {
    // SAFETY: the caller's promise.
    let (buffers, attributes, assembly, raster) = unsafe {
        let input = required(info.p_vertex_input_state, "vertex input")?;
        (
            array(input.p_vertex_binding_descriptions, input.vertex_binding_description_count),
            array(input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count),
            required(info.p_input_assembly_state, "input assembly")?,
            required(info.p_rasterization_state, "rasterization")?,
        )
    };
    if assembly.topology > vk::PrimitiveTopology::TRIANGLE_FAN {
        return Err(Error::unsupported(format!("the topology {:?}", assembly.topology)));
    }
    if raster.polygon_mode != vk::PolygonMode::FILL {
        return Err(Error::unsupported(format!("the polygon mode {:?}", raster.polygon_mode)));
    }
    let state = FixedState {
        attributes: attributes.iter().map(|info| attribute(info, buffers)).collect::<Result<_>>()?,
        topology: assembly.topology,
        primitive_restart: assembly.primitive_restart_enable != vk::FALSE,
        rasterizer_discard: raster.rasterizer_discard_enable != vk::FALSE,
        cull_mode: raster.cull_mode,
        front_face: raster.front_face,
        depth_clamp: raster.depth_clamp_enable != vk::FALSE,
        depth_bias: raster.depth_bias_enable != vk::FALSE,
        ..Default::default()
    };
    let depth_bias = DepthBias {
        constant: raster.depth_bias_constant_factor,
        clamp: raster.depth_bias_clamp,
        slope: raster.depth_bias_slope_factor,
    };
    Ok((state, DynamicValues { line_width: raster.line_width, depth_bias, ..Default::default() }))
}

/// Adds the state after the rasterizer.
///
/// # Safety
/// `info` follows valid usage, and does not discard its primitives.
unsafe fn add_fragment_state(
    info: &vk::GraphicsPipelineCreateInfo,
    dynamic: DynamicStates,
    state: &mut FixedState,
    values: &mut DynamicValues,
) -> Result {
    // SAFETY: the caller's promise, and each pointer is followed only where the specification makes it valid.
    unsafe {
        let render_pass = info.render_pass.optional().ok_or_else(|| Error::unsupported("dynamic rendering"))?;
        let missing = || Error::invalid(format!("a pipeline is for subpass {}, which does not exist", info.subpass));
        let aspects = render_pass.aspects(info.subpass).ok_or_else(missing)?;
        let viewports = required(info.p_viewport_state, "viewport")?;
        let multisample = required(info.p_multisample_state, "multisample")?;
        let samples = multisample.rasterization_samples.as_raw();
        if !SAMPLE_COUNTS.contains(&samples) {
            return Err(Error::unsupported(format!("rasterization with {samples} samples")));
        }
        refuse(&[
            (viewports.viewport_count > 1, "more than one viewport"),
            (multisample.sample_shading_enable != vk::FALSE, "sample shading"),
            (multisample.alpha_to_one_enable != vk::FALSE, "alpha to one"),
            (samples > 1 && aspects.is_empty(), "multisampling in a subpass without attachments"),
        ])?;
        if !dynamic.contains(vk::DynamicState::VIEWPORT) {
            values.viewport = *required(viewports.p_viewports, "viewport")?;
        }
        if !dynamic.contains(vk::DynamicState::SCISSOR) {
            values.scissor = *required(viewports.p_scissors, "scissor")?;
        }
        state.sample_mask = multisample.p_sample_mask.as_ref().copied().unwrap_or(u32::MAX);
        state.alpha_to_coverage = multisample.alpha_to_coverage_enable != vk::FALSE;
        if aspects.intersects(Aspect::DEPTH | Aspect::STENCIL) {
            let tests = required(info.p_depth_stencil_state, "depth and stencil")?;
            state.depth_stencil = depth_stencil(tests, aspects)?;
            values.stencil =
                [tests.front, tests.back].map(|vk::StencilOpState { reference, compare_mask, write_mask, .. }| {
                    StencilValues { reference, compare_mask, write_mask }
                });
        }
        if aspects.contains(Aspect::COLOR) {
            let blend = required(info.p_color_blend_state, "colour blend")?;
            refuse(&[(blend.logic_op_enable != vk::FALSE, "a logic operation")])?;
            state.colors =
                array(blend.p_attachments, blend.attachment_count).iter().map(color).collect::<Result<_>>()?;
            values.blend_constants = blend.blend_constants;
        }
    }
    Ok(())
}

/// # Safety
/// `info` follows valid usage.
pub unsafe fn create(info: &vk::GraphicsPipelineCreateInfo) -> Result<GraphicsPipeline> {
    // SAFETY: the caller's promise.
    unsafe {
        let dynamic = info.p_dynamic_state.as_ref().map(|info| array(info.p_dynamic_states, info.dynamic_state_count));
        let dynamic = DynamicStates::new(dynamic.unwrap_or_default())?;
        let (mut state, mut values) = geometry_state(info)?;
        if !state.rasterizer_discard {
            add_fragment_state(info, dynamic, &mut state, &mut values)?;
        }
        let (mut vertex, mut fragment) = (None, None);
        for stage in array(info.p_stages, info.stage_count) {
            match stage.stage {
                vk::ShaderStageFlags::VERTEX => vertex = Some(super::shader(stage, Stage::Vertex)?),
                vk::ShaderStageFlags::FRAGMENT if state.rasterizer_discard => {}
                vk::ShaderStageFlags::FRAGMENT => fragment = Some(super::shader(stage, Stage::Fragment)?),
                other => return Err(Error::unsupported(format!("the shader stage {other:?}"))),
            }
        }
        let vertex = vertex.ok_or_else(|| Error::invalid("a graphics pipeline has no vertex shader"))?;
        Ok(GraphicsPipeline::new(vertex, fragment, state, values, dynamic)?)
    }
}
