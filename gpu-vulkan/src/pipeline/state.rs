//! Reads the fixed-function state of a `VkGraphicsPipelineCreateInfo`.
//!
//! State that the specification calls ignored may be a dangling pointer, so each is followed only where it applies.

use super::description::Description;
use super::values::{bias_unit, byte, color_write_enables, numbered, sample_locations};
use super::vertex_input;
use crate::abi::{Handle, array, extension};
use crate::error::{Error, Result};
use ash::vk::{self, DynamicState as State, ImageAspectFlags as Aspect};
use gpu_core::state::*;
use gpu_runtime::{DynamicValue, Settings};

type Info<'a> = vk::GraphicsPipelineCreateInfo<'a>;

fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

/// The aspects of the attachments that the pipeline draws to, if they are known. `has_output` says that the output
/// state, with its formats, is given.
///
/// # Safety
/// `info` follows valid usage, and does not discard its primitives.
pub unsafe fn aspects(info: &Info, has_output: bool) -> Result<Option<Aspect>> {
    // SAFETY: the render pass is null or live, and `info` has a valid chain.
    unsafe {
        if let Some(render_pass) = info.render_pass.optional() {
            let missing =
                || Error::invalid(format!("a pipeline is for subpass {}, which does not exist", info.subpass));
            return render_pass.aspects(info.subpass).ok_or_else(missing).map(Some);
        }
        if !has_output {
            return Ok(None);
        }
        let formats = extension::<vk::PipelineRenderingCreateInfo>(info.p_next).copied().unwrap_or_default();
        let colors = array(formats.p_color_attachment_formats, formats.color_attachment_count);
        let planes = colors.iter().map(|&format| (format, Aspect::COLOR));
        let planes = planes.chain([
            (formats.depth_attachment_format, Aspect::DEPTH),
            (formats.stencil_attachment_format, Aspect::STENCIL),
        ]);
        let present = planes.filter(|plane| plane.0 != vk::Format::UNDEFINED);
        Ok(Some(present.fold(Aspect::empty(), |all, plane| all | plane.1)))
    }
}

/// # Safety
/// Each method takes an `info` that follows valid usage, and in which the state that it reads is not ignored.
#[allow(clippy::missing_safety_doc, reason = "the block documents it once")]
impl Description {
    fn is_fixed(&self, states: &[State]) -> bool {
        !self.dynamic.has_any(states)
    }

    /// A structure may be left out if commands set its state, of which `dynamic` is a part.
    unsafe fn given<'a, T>(&self, state: *const T, name: &str, dynamic: State) -> Result<Option<&'a T>> {
        // SAFETY: `state` is null or points at a structure that outlives `'a`.
        match unsafe { state.as_ref() } {
            None if self.is_fixed(&[dynamic]) => {
                Err(Error::invalid(format!("a graphics pipeline has no {name} state")))
            }
            state => Ok(state),
        }
    }

    pub unsafe fn read_vertex_input(&mut self, info: &Info) -> Result {
        // SAFETY: state that a pipeline uses is null or valid, with its arrays.
        let assembly = unsafe {
            if self.is_fixed(&[State::VERTEX_INPUT_EXT])
                && let Some(input) = self.given(info.p_vertex_input_state, "vertex input", State::VERTEX_INPUT_EXT)?
            {
                self.attributes = vertex_input::read(input)?;
            }
            self.given(info.p_input_assembly_state, "input assembly", State::PRIMITIVE_TOPOLOGY)?
        };
        if let Some(assembly) = assembly {
            self.settings.switches.primitive_topology = assembly.topology;
            self.settings.switches.primitive_restart_enable = on(assembly.primitive_restart_enable);
        }
        Ok(())
    }

    pub unsafe fn read_tessellation(&mut self, info: &Info) -> Result {
        // SAFETY: `info.p_next` starts a valid chain, and state that a pipeline uses is null or valid, with its arrays.
        unsafe {
            if let Some(info) =
                self.given(info.p_tessellation_state, "tessellation", State::PATCH_CONTROL_POINTS_EXT)?
            {
                let origin = extension::<vk::PipelineTessellationDomainOriginStateCreateInfo>(info.p_next);
                self.settings.switches.patch_control_points = info.patch_control_points;
                self.settings.switches.tessellation_domain_origin =
                    origin.map(|origin| origin.domain_origin).unwrap_or_default();
            }
        }
        Ok(())
    }

    pub unsafe fn read_rasterization(&mut self, info: &Info) -> Result {
        // SAFETY: `info.p_next` starts a valid chain.
        if let Some(rate) = unsafe { extension::<vk::PipelineFragmentShadingRateStateCreateInfoKHR>(info.p_next) } {
            // The combiners must keep this rate, since primitives and attachments have none.
            self.settings.switches.fragment_size = FragmentSize::within(rate.fragment_size);
        }
        // SAFETY: state that a pipeline uses is null or valid, with its arrays.
        let info = unsafe { self.given(info.p_rasterization_state, "rasterization", State::POLYGON_MODE_EXT)? };
        let Some(info) = info else { return Ok(()) };
        let discards = on(info.rasterizer_discard_enable) && self.is_fixed(&[State::RASTERIZER_DISCARD_ENABLE]);
        let Settings { values, switches, .. } = &mut self.settings;
        (switches.rasterizer_discard_enable, switches.depth_bias_enable) = (discards, on(info.depth_bias_enable));
        (switches.cull_mode, switches.front_face) = (info.cull_mode, info.front_face);
        (switches.polygon_mode, switches.depth_clamp_enable) = (info.polygon_mode, on(info.depth_clamp_enable));
        values.line_width = info.line_width;
        values.depth_bias = DepthBias {
            constant: info.depth_bias_constant_factor,
            clamp: info.depth_bias_clamp,
            slope: info.depth_bias_slope_factor,
        };
        // SAFETY: `info.p_next` starts a valid chain.
        unsafe {
            values.depth_bias_unit = bias_unit(info.p_next);
            let clip = extension::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(info.p_next);
            switches.depth_clip_enable = clip.map(|clip| on(clip.depth_clip_enable));
            let conservative = extension::<vk::PipelineRasterizationConservativeStateCreateInfoEXT>(info.p_next);
            switches.conservative_rasterization_mode =
                conservative.map(|conservative| conservative.conservative_rasterization_mode).unwrap_or_default();
            let stream = extension::<vk::PipelineRasterizationStateStreamCreateInfoEXT>(info.p_next);
            switches.rasterization_stream = stream.map_or(0, |stream| stream.rasterization_stream);
            let provoking = extension::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT>(info.p_next);
            switches.provoking_vertex_mode =
                provoking.map(|provoking| provoking.provoking_vertex_mode).unwrap_or_default();
            if let Some(lines) = extension::<vk::PipelineRasterizationLineStateCreateInfoKHR>(info.p_next) {
                (switches.line_rasterization_mode, switches.line_stipple_enable) =
                    (lines.line_rasterization_mode, on(lines.stippled_line_enable));
                values.line_stipple = [lines.line_stipple_factor, lines.line_stipple_pattern.into()];
            }
        }
        Ok(())
    }

    pub unsafe fn read_viewports(&mut self, info: &Info) -> Result {
        // SAFETY: state that a pipeline uses is null or valid, with its arrays.
        let info = unsafe { self.given(info.p_viewport_state, "viewport", State::VIEWPORT_WITH_COUNT)? };
        let Some(info) = info else { return Ok(()) };
        let fixed = |states: &[State], count| if self.is_fixed(states) { count } else { 0 };
        // SAFETY: each array that is not dynamic has its count of elements, and the chain is valid.
        let (viewports, scissors, control) = unsafe {
            (
                array(info.p_viewports, fixed(&[State::VIEWPORT, State::VIEWPORT_WITH_COUNT], info.viewport_count)),
                array(info.p_scissors, fixed(&[State::SCISSOR, State::SCISSOR_WITH_COUNT], info.scissor_count)),
                extension::<vk::PipelineViewportDepthClipControlCreateInfoEXT>(info.p_next),
            )
        };
        self.settings.switches.depth_clip_negative_one_to_one =
            control.is_some_and(|control| on(control.negative_one_to_one));
        let rectangles =
            numbered(0, viewports, DynamicValue::Viewport).chain(numbered(0, scissors, DynamicValue::Scissor));
        self.set_all(rectangles.chain([DynamicValue::ViewportCount(byte(info.viewport_count))]))
    }

    pub unsafe fn read_multisample(&mut self, info: &Info) -> Result {
        // SAFETY: state that a pipeline uses is null or valid, with its arrays.
        let info = unsafe { self.given(info.p_multisample_state, "multisample", State::RASTERIZATION_SAMPLES_EXT)? };
        let Some(info) = info else { return Ok(()) };
        if self.is_fixed(&[State::SAMPLE_MASK_EXT]) {
            // SAFETY: the mask is null or has a word for the first 32 samples.
            self.settings.switches.sample_mask = unsafe { info.p_sample_mask.as_ref() }.copied().unwrap_or(u32::MAX);
        }
        // SAFETY: `info.p_next` starts a valid chain.
        if let Some(custom) = unsafe { extension::<vk::PipelineSampleLocationsStateCreateInfoEXT>(info.p_next) } {
            self.settings.switches.sample_locations_enable = on(custom.sample_locations_enable);
            let may_be_used =
                on(custom.sample_locations_enable) || !self.is_fixed(&[State::SAMPLE_LOCATIONS_ENABLE_EXT]);
            if may_be_used && self.is_fixed(&[State::SAMPLE_LOCATIONS_EXT]) {
                // SAFETY: locations that may be used are there.
                self.settings.switches.sample_locations = unsafe { sample_locations(&custom.sample_locations_info) };
            }
        }
        let switches = &mut self.settings.switches;
        switches.rasterization_samples = info.rasterization_samples.as_raw();
        switches.min_sample_shading = on(info.sample_shading_enable).then_some(info.min_sample_shading);
        (switches.alpha_to_coverage_enable, switches.alpha_to_one_enable) =
            (on(info.alpha_to_coverage_enable), on(info.alpha_to_one_enable));
        Ok(())
    }

    /// `is_needed` says that there is known to be an attachment for it.
    pub unsafe fn read_depth_stencil(&mut self, info: &Info, is_needed: bool) -> Result {
        // SAFETY: state that a pipeline uses is null or valid, with its arrays.
        let info =
            match unsafe { self.given(info.p_depth_stencil_state, "depth and stencil", State::DEPTH_TEST_ENABLE) } {
                Ok(Some(info)) => info,
                Err(missing) if is_needed => return Err(missing),
                _ => return Ok(()),
            };
        let (Settings { values, switches, .. }, faces) = (&mut self.settings, [info.front, info.back]);
        (switches.depth_test_enable, switches.depth_write_enable) =
            (on(info.depth_test_enable), on(info.depth_write_enable));
        (switches.depth_compare_op, switches.depth_bounds_test_enable) =
            (info.depth_compare_op, on(info.depth_bounds_test_enable));
        // All that the flags can ask for is the order of fragments.
        switches.reads_depth_in_order = !info.flags.is_empty();
        switches.stencil_test_enable = on(info.stencil_test_enable);
        switches.stencil_op = faces.map(|face| StencilFace {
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
        Ok(())
    }

    pub unsafe fn read_blend(&mut self, info: &Info) -> Result {
        // SAFETY: state that a pipeline uses is null or valid, with its arrays.
        let info = unsafe { self.given(info.p_color_blend_state, "colour blend", State::COLOR_WRITE_MASK_EXT)? };
        let Some(info) = info else { return Ok(()) };
        let Settings { values, switches, .. } = &mut self.settings;
        (switches.logic_op_enable, switches.logic_op) = (on(info.logic_op_enable), info.logic_op);
        values.blend_constants = info.blend_constants;
        switches.reads_colors_in_order =
            info.flags.contains(vk::PipelineColorBlendStateCreateFlags::RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXT);
        // SAFETY: `info.p_next` starts a valid chain.
        if let Some(advanced) = unsafe { extension::<vk::PipelineColorBlendAdvancedStateCreateInfoEXT>(info.p_next) } {
            let how = AdvancedBlend {
                src_premultiplied: on(advanced.src_premultiplied),
                dst_premultiplied: on(advanced.dst_premultiplied),
                overlap: advanced.blend_overlap,
            };
            switches.advanced_blend = [how; _];
        }
        let parts = [State::COLOR_BLEND_ENABLE_EXT, State::COLOR_BLEND_EQUATION_EXT, State::COLOR_WRITE_MASK_EXT];
        let count = if parts.iter().any(|&part| self.is_fixed(&[part])) { info.attachment_count } else { 0 };
        // SAFETY: each array that is not dynamic has its count of elements, and the chain is valid.
        unsafe {
            for (index, color) in (0..).map(byte).zip(array(info.p_attachments, count)) {
                let equations = [
                    BlendEquation {
                        src: color.src_color_blend_factor,
                        dst: color.dst_color_blend_factor,
                        op: color.color_blend_op,
                    },
                    BlendEquation {
                        src: color.src_alpha_blend_factor,
                        dst: color.dst_alpha_blend_factor,
                        op: color.alpha_blend_op,
                    },
                ];
                self.set_all([
                    DynamicValue::ColorBlendEnable(index, on(color.blend_enable)),
                    DynamicValue::ColorBlendEquation(index, equations),
                    DynamicValue::ColorWriteMask(index, color.color_write_mask),
                ])?;
            }
            let writes = extension::<vk::PipelineColorWriteCreateInfoEXT>(info.p_next);
            let writes = writes.filter(|_| self.is_fixed(&[State::COLOR_WRITE_ENABLE_EXT]));
            self.set_all(writes.map(|all| color_write_enables(array(all.p_color_write_enables, all.attachment_count))))
        }
    }

    fn set_all(&mut self, values: impl IntoIterator<Item = DynamicValue>) -> Result {
        values
            .into_iter()
            .try_for_each(|value| value.check().map(|value| self.settings.set(value)).map_err(Error::from))
    }
}
