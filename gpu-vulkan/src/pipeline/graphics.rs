//! Makes a graphics pipeline, or a library of some of its four parts.
//!
//! A library holds shaders that are read, and state. Code is generated at the first draw whatever the pipeline came
//! from, so linking only joins these, and a linked pipeline is as fast as any other.

use super::description::{Description, Pipeline};
use super::stages::Rules;
use super::state;
use super::values::color_locations;
use crate::abi::{Handle, array, extension};
use crate::error::{Error, Result};
use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, ImageAspectFlags as Aspect, ShaderStageFlags as Flags};
use gpu_runtime::{DynamicStates, GraphicsPipeline, ShaderReader, Shaders, Stage};
use std::sync::Arc;

const INPUT: Parts = Parts::VERTEX_INPUT_INTERFACE;
const GEOMETRY: Parts = Parts::PRE_RASTERIZATION_SHADERS;
const FRAGMENT: Parts = Parts::FRAGMENT_SHADER;
const OUTPUT: Parts = Parts::FRAGMENT_OUTPUT_INTERFACE;

impl Description {
    fn adopt(&mut self, other: &Self) {
        self.parts |= other.parts;
        self.dynamic.adopt(other.dynamic, other.parts);
        self.settings.adopt(&other.settings, other.parts);
        self.attributes.extend(&other.attributes);
        self.shaders.extend_from_slice(&other.shaders);
    }

    fn has(&self, stage: Stage) -> bool {
        self.shaders.iter().any(|shader| shader.stage() == stage)
    }

    /// Reads the fragment shader, or all the others.
    ///
    /// # Safety
    /// `info` follows valid usage, and has that part.
    unsafe fn read_shaders(
        &mut self,
        info: &vk::GraphicsPipelineCreateInfo,
        part: Parts,
        reader: &Arc<ShaderReader>,
    ) -> Result {
        // SAFETY: `info` has a valid chain and its count of stages, whose modules are null or live.
        unsafe {
            let rules = Rules::of_pipeline(info.p_next, info.flags);
            let views_are_devices = rules.flags.contains(vk::PipelineCreateFlags::VIEW_INDEX_FROM_DEVICE_INDEX);
            let all = array(info.p_stages, info.stage_count).iter();
            for info in all.filter(|info| (info.stage == Flags::FRAGMENT) == (part == FRAGMENT)) {
                let shader = rules.shader(info, reader, &self.label)?;
                self.shaders.push(if views_are_devices { shader.with_view_index_of_device() } else { shader });
            }
        }
        Ok(())
    }

    /// Reads `self.parts`, but for what the others, of its own or of the `linked` libraries, make idle.
    ///
    /// # Safety
    /// `info` follows valid usage, and has those parts.
    unsafe fn read(
        &mut self,
        info: &vk::GraphicsPipelineCreateInfo,
        linked: &Self,
        reader: &Arc<ShaderReader>,
    ) -> Result {
        let parts = self.parts;
        // SAFETY: the caller's promise, and each pointer is followed only where the specification makes it valid.
        unsafe {
            if let Some(info) = info.p_dynamic_state.as_ref().filter(|_| !parts.is_empty()) {
                self.dynamic = DynamicStates::new(array(info.p_dynamic_states, info.dynamic_state_count))?;
            }
            if parts.contains(GEOMETRY) {
                self.read_shaders(info, GEOMETRY, reader)?;
                self.read_rasterization(info)?;
                if self.has(Stage::TessellationControl) {
                    self.read_tessellation(info)?;
                }
            }
            if parts.contains(INPUT) && !self.has(Stage::Mesh) && !linked.has(Stage::Mesh) {
                self.read_vertex_input(info)?;
            }
            if self.settings.switches.rasterizer_discard_enable || linked.settings.switches.rasterizer_discard_enable {
                return Ok(());
            }
            if parts.contains(GEOMETRY) {
                self.read_viewports(info)?;
            }
            if !parts.intersects(FRAGMENT | OUTPUT) {
                return Ok(());
            }
            let aspects = state::aspects(info, parts.contains(OUTPUT))?;
            if parts.contains(FRAGMENT) {
                self.read_shaders(info, FRAGMENT, reader)?;
                if aspects.is_none_or(|aspects| aspects.intersects(Aspect::DEPTH | Aspect::STENCIL)) {
                    self.read_depth_stencil(info, aspects.is_some())?;
                }
            }
            if parts.contains(OUTPUT) {
                self.read_multisample(info)?;
                if let Some(locations) = extension(info.p_next).filter(|_| vk::Handle::is_null(info.render_pass)) {
                    self.settings.set(color_locations(locations));
                }
                if aspects.is_some_and(|aspects| aspects.contains(Aspect::COLOR)) {
                    self.read_blend(info)?;
                }
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<GraphicsPipeline> {
        let Self { label, dynamic, settings, attributes, shaders, .. } = self;
        let state = dynamic.fixed_switches(settings.switches).state(attributes);
        Ok(GraphicsPipeline::new(label, Shaders::from_stages(shaders)?, state, settings, dynamic)?)
    }
}

/// # Safety
/// `info` follows valid usage.
pub unsafe fn create(info: &vk::GraphicsPipelineCreateInfo, reader: &Arc<ShaderReader>) -> Result<Pipeline> {
    // SAFETY: the libraries and the state that this kind of pipeline uses are there and live.
    unsafe {
        let is_library =
            Rules::of_pipeline(info.p_next, info.flags).flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR);
        let libraries = extension::<vk::PipelineLibraryCreateInfoKHR>(info.p_next);
        let libraries = libraries.map_or(&[][..], |all| array(all.p_libraries, all.library_count));
        let mut whole = Description::default();
        for library in libraries {
            let Pipeline::Library(library) = library.get() else {
                return Err(Error::invalid("a graphics pipeline is linked from a pipeline that is not a library"));
            };
            whole.adopt(library);
        }
        let parts = match extension::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
            Some(named) => named.flags,
            None if is_library || !libraries.is_empty() => Parts::empty(),
            None => INPUT | GEOMETRY | FRAGMENT | OUTPUT,
        };
        let mut own = Description {
            label: whole.label.clone(),
            parts: parts & !whole.parts,
            dynamic: Default::default(),
            settings: Default::default(),
            attributes: Vec::new(),
            shaders: Vec::new(),
        };
        own.read(info, &whole, reader)?;
        whole.adopt(&own);
        Ok(if is_library { Pipeline::Library(whole) } else { Pipeline::Graphics(whole.finish()?) })
    }
}
