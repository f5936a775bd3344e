//! Reads a `VkGraphicsPipelineCreateInfo`.
//!
//! State that the specification calls ignored may be a dangling pointer, so each is followed only where it applies.

use super::vertex_input;
use crate::abi::{Handle, array, extension};
use crate::commands::state::{byte, numbered, unwritten_colors};
use crate::error::{Error, Result};
use ash::vk::{self, DynamicState as State, ImageAspectFlags as Aspect};
use gpu_api::raw::{DynamicStates, DynamicValue, GraphicsPipeline, Label, Settings, ShaderReader, Stage};
use gpu_core::limits::SAMPLE_COUNTS;
use gpu_core::state::*;
use std::sync::Arc;

/// # Safety
/// `state` is null or valid through `'a`.
unsafe fn required<'a, T>(state: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { state.as_ref() }.ok_or_else(|| Error::invalid(format!("a graphics pipeline has no {name} state")))
}

fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

fn color(info: &vk::PipelineColorBlendAttachmentState) -> ColorState {
    let blend = on(info.blend_enable).then_some([
        BlendEquation { src: info.src_color_blend_factor, dst: info.dst_color_blend_factor, op: info.color_blend_op },
        BlendEquation { src: info.src_alpha_blend_factor, dst: info.dst_alpha_blend_factor, op: info.alpha_blend_op },
    ]);
    ColorState { blend, write_mask: info.color_write_mask }
}

/// The state read so far. Each method takes a structure that follows valid usage.
#[derive(Default)]
struct Reader {
    dynamic: DynamicStates,
    state: FixedState,
    settings: Settings,
}

impl Reader {
    fn is_fixed(&self, states: &[State]) -> bool {
        !self.dynamic.has_any(states)
    }

    /// # Safety
    /// `info` follows valid usage.
    unsafe fn vertex_input(&mut self, info: &vk::GraphicsPipelineCreateInfo) -> Result {
        // SAFETY: the caller's promise.
        let assembly = unsafe {
            if self.is_fixed(&[State::VERTEX_INPUT_EXT]) {
                self.state.attributes = vertex_input::read(required(info.p_vertex_input_state, "vertex input")?)?;
            }
            required(info.p_input_assembly_state, "input assembly")?
        };
        let switches = &mut self.settings.switches;
        (switches.topology, switches.primitive_restart) = (assembly.topology, on(assembly.primitive_restart_enable));
        Ok(())
    }

    /// # Safety
    /// `info` follows valid usage.
    unsafe fn rasterization(&mut self, info: &vk::PipelineRasterizationStateCreateInfo) {
        let discards = on(info.rasterizer_discard_enable) && self.is_fixed(&[State::RASTERIZER_DISCARD_ENABLE]);
        let (state, Settings { values, switches, .. }) = (&mut self.state, &mut self.settings);
        (switches.rasterizer_discard, switches.biases_depth) = (discards, on(info.depth_bias_enable));
        (switches.cull_mode, switches.front_face) = (info.cull_mode, info.front_face);
        (state.polygon_mode, state.depth_clamp) = (info.polygon_mode, on(info.depth_clamp_enable));
        values.line_width = info.line_width;
        values.depth_bias = DepthBias {
            constant: info.depth_bias_constant_factor,
            clamp: info.depth_bias_clamp,
            slope: info.depth_bias_slope_factor,
        };
        // SAFETY: the caller's promise.
        unsafe {
            let clip = extension::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(info.p_next);
            state.depth_clip = clip.map(|clip| on(clip.depth_clip_enable));
            let provoking = extension::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT>(info.p_next);
            state.provoking_last =
                provoking.is_some_and(|p| p.provoking_vertex_mode == vk::ProvokingVertexModeEXT::LAST_VERTEX);
            if let Some(lines) = extension::<vk::PipelineRasterizationLineStateCreateInfoKHR>(info.p_next) {
                (state.line_mode, state.line_stipple) = (lines.line_rasterization_mode, on(lines.stippled_line_enable));
                values.line_stipple = [lines.line_stipple_factor, lines.line_stipple_pattern.into()];
            }
        }
    }

    /// # Safety
    /// `info` follows valid usage.
    unsafe fn viewports(&mut self, info: &vk::PipelineViewportStateCreateInfo) -> Result {
        let fixed = |states: &[State], count| if self.is_fixed(states) { count } else { 0 };
        // SAFETY: the caller's promise; what is dynamic is not read.
        let (viewports, scissors, control) = unsafe {
            (
                array(info.p_viewports, fixed(&[State::VIEWPORT, State::VIEWPORT_WITH_COUNT], info.viewport_count)),
                array(info.p_scissors, fixed(&[State::SCISSOR, State::SCISSOR_WITH_COUNT], info.scissor_count)),
                extension::<vk::PipelineViewportDepthClipControlCreateInfoEXT>(info.p_next),
            )
        };
        self.state.negative_one_to_one = control.is_some_and(|control| on(control.negative_one_to_one));
        let rectangles =
            numbered(0, viewports, DynamicValue::Viewport).chain(numbered(0, scissors, DynamicValue::Scissor));
        for value in rectangles.chain([DynamicValue::ViewportCount(byte(info.viewport_count))]) {
            self.settings.set(value.check()?);
        }
        Ok(())
    }

    /// # Safety
    /// `info` follows valid usage.
    unsafe fn multisample(&mut self, info: &vk::PipelineMultisampleStateCreateInfo) -> Result {
        let (state, samples) = (&mut self.state, info.rasterization_samples.as_raw());
        if !SAMPLE_COUNTS.contains(&samples) {
            return Err(Error::unsupported(format!("rasterization with {samples} samples")));
        }
        let shaded = ((info.min_sample_shading * samples as f32).ceil() as u32).clamp(1, samples);
        (state.samples, state.shaded_samples) = (samples, on(info.sample_shading_enable).then_some(shaded));
        // SAFETY: the caller's promise.
        state.sample_mask = unsafe { info.p_sample_mask.as_ref() }.copied().unwrap_or(u32::MAX);
        (state.alpha_to_coverage, state.alpha_to_one) =
            (on(info.alpha_to_coverage_enable), on(info.alpha_to_one_enable));
        Ok(())
    }

    fn depth_stencil(&mut self, info: &vk::PipelineDepthStencilStateCreateInfo) {
        let (Settings { values, switches, .. }, faces) = (&mut self.settings, [info.front, info.back]);
        (switches.tests_depth, switches.writes_depth) = (on(info.depth_test_enable), on(info.depth_write_enable));
        (switches.depth_compare, switches.bounds_depth) = (info.depth_compare_op, on(info.depth_bounds_test_enable));
        switches.tests_stencil = on(info.stencil_test_enable);
        switches.stencil_ops = faces.map(|face| StencilFace {
            compare: face.compare_op,
            fail: face.fail_op,
            depth_fail: face.depth_fail_op,
            pass: face.pass_op,
        });
        values.depth_bounds = [info.min_depth_bounds, info.max_depth_bounds];
        values.stencil = faces.map(|vk::StencilOpState { reference, compare_mask, write_mask, .. }| StencilValues {
            reference,
            compare_mask,
            write_mask,
        });
    }

    /// # Safety
    /// `info` follows valid usage.
    unsafe fn blend(&mut self, info: &vk::PipelineColorBlendStateCreateInfo) {
        self.state.logic_op = on(info.logic_op_enable).then_some(info.logic_op);
        (self.settings.switches.logic_op, self.settings.values.blend_constants) = (info.logic_op, info.blend_constants);
        // SAFETY: the caller's promise.
        unsafe {
            self.state.colors = array(info.p_attachments, info.attachment_count).iter().map(color).collect();
            let writes = extension::<vk::PipelineColorWriteCreateInfoEXT>(info.p_next);
            if let Some(writes) = writes.filter(|_| self.is_fixed(&[State::COLOR_WRITE_ENABLE_EXT])) {
                self.settings.set(unwritten_colors(array(writes.p_color_write_enables, writes.attachment_count)));
            }
        }
    }

    /// # Safety
    /// `info` follows valid usage, and does not discard its primitives.
    unsafe fn after_rasterizer(&mut self, info: &vk::GraphicsPipelineCreateInfo) -> Result {
        // SAFETY: the caller's promise, and each pointer is followed only where the specification makes it valid.
        unsafe {
            self.viewports(required(info.p_viewport_state, "viewport")?)?;
            self.multisample(required(info.p_multisample_state, "multisample")?)?;
            let aspects = aspects(info)?;
            if aspects.intersects(Aspect::DEPTH | Aspect::STENCIL) {
                self.depth_stencil(required(info.p_depth_stencil_state, "depth and stencil")?);
            }
            if aspects.contains(Aspect::COLOR) {
                self.blend(required(info.p_color_blend_state, "colour blend")?);
            }
        }
        Ok(())
    }
}

/// The aspects of the attachments that the pipeline draws to.
///
/// # Safety
/// `info` follows valid usage, and does not discard its primitives.
unsafe fn aspects(info: &vk::GraphicsPipelineCreateInfo) -> Result<Aspect> {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(render_pass) = info.render_pass.optional() {
            let missing =
                || Error::invalid(format!("a pipeline is for subpass {}, which does not exist", info.subpass));
            return render_pass.aspects(info.subpass).ok_or_else(missing);
        }
        let formats = extension::<vk::PipelineRenderingCreateInfo>(info.p_next).copied().unwrap_or_default();
        let colors = array(formats.p_color_attachment_formats, formats.color_attachment_count);
        let planes = colors.iter().map(|&format| (format, Aspect::COLOR));
        let planes = planes.chain([
            (formats.depth_attachment_format, Aspect::DEPTH),
            (formats.stencil_attachment_format, Aspect::STENCIL),
        ]);
        Ok(planes.filter(|plane| plane.0 != vk::Format::UNDEFINED).fold(Aspect::empty(), |all, plane| all | plane.1))
    }
}

/// # Safety
/// `info` follows valid usage.
pub unsafe fn create(info: &vk::GraphicsPipelineCreateInfo, shaders: &Arc<ShaderReader>) -> Result<GraphicsPipeline> {
    // SAFETY: the caller's promise.
    unsafe {
        let dynamic = info.p_dynamic_state.as_ref().map(|info| array(info.p_dynamic_states, info.dynamic_state_count));
        let mut reader = Reader { dynamic: DynamicStates::new(dynamic.unwrap_or_default())?, ..Default::default() };
        reader.vertex_input(info)?;
        reader.rasterization(required(info.p_rasterization_state, "rasterization")?);
        if !reader.settings.switches.rasterizer_discard {
            reader.after_rasterizer(info)?;
        }
        let Reader { dynamic, mut state, settings } = reader;
        settings.switches.shape(&mut state);
        let (mut vertex, mut fragment, label) = (None, None, Label::default());
        for stage in array(info.p_stages, info.stage_count) {
            match stage.stage {
                vk::ShaderStageFlags::VERTEX => vertex = Some(super::shader(stage, Stage::Vertex, shaders, &label)?),
                vk::ShaderStageFlags::FRAGMENT if state.rasterizer_discard => {}
                vk::ShaderStageFlags::FRAGMENT => {
                    fragment = Some(super::shader(stage, Stage::Fragment, shaders, &label)?)
                }
                other => return Err(Error::unsupported(format!("the shader stage {other:?}"))),
            }
        }
        let vertex = vertex.ok_or_else(|| Error::invalid("a graphics pipeline has no vertex shader"))?;
        Ok(GraphicsPipeline::new(label, vertex, fragment, state, settings, dynamic)?)
    }
}
