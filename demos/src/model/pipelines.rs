//! Makes a pipeline for each kind of part, when it is first drawn.

use super::environment::LOBES;
use super::material::Traits;
use super::parts::Part;
use super::primitive::Primitive;
use super::properties::{declarations, layer_bit};
use crate::scene::{backdrop, shaders};
use gpu_api::{Blend, Device, GraphicsPipeline, GraphicsPipelineDesc, Result, ShaderModule, vk};
use std::collections::HashMap;

/// All that shapes a pipeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    traits: Traits,
    topology: vk::PrimitiveTopology,
    has_normals: bool,
    has_tangents: bool,
    is_mirrored: bool,
    cull: vk::CullModeFlags,
}

pub struct Pipelines {
    device: Device,
    module: ShaderModule,
    made: HashMap<Kind, GraphicsPipeline>,
    pub backdrop: GraphicsPipeline,
}

impl Pipelines {
    pub fn new(device: &Device) -> Result<Self> {
        let module = shaders(&[
            &declarations(),
            LOBES,
            include_str!("../shaders/model/surface.wgsl"),
            include_str!("../shaders/model/film.wgsl"),
            include_str!("../shaders/model/model.wgsl"),
        ])?;
        let backdrop = backdrop(device, &module, "backdrop")?;
        Ok(Self { device: device.clone(), module, made: HashMap::new(), backdrop })
    }

    /// The pipelines that draw `part`, one after the other.
    pub fn of(&mut self, part: &Part, is_mirrored: bool) -> Result<Vec<GraphicsPipeline>> {
        let Primitive { topology, has_normals, has_tangents, .. } = *part.primitive;
        let mut traits = part.material.traits;
        if !has_normals && !part.primitive.has_faces() {
            traits.layers |= layer_bit("UNLIT");
        }
        let culls: &[_] = match traits.is_double_sided {
            // The far side of a see-through thing must be blended first.
            true if traits.is_blended && part.primitive.has_faces() => {
                &[vk::CullModeFlags::FRONT, vk::CullModeFlags::BACK]
            }
            true => &[vk::CullModeFlags::NONE],
            false => &[vk::CullModeFlags::BACK],
        };
        culls
            .iter()
            .map(|&cull| self.get(Kind { traits, topology, has_normals, has_tangents, is_mirrored, cull }))
            .collect()
    }

    fn get(&mut self, kind: Kind) -> Result<GraphicsPipeline> {
        if let Some(pipeline) = self.made.get(&kind) {
            return Ok(pipeline.clone());
        }
        let traits = kind.traits;
        let module = self
            .module
            .specialize_by_name("layers", traits.layers)?
            .specialize_by_name("maps", traits.maps)?
            .specialize_by_name("second_maps", traits.second_maps)?
            .specialize_by_name("is_masked", traits.is_masked)?
            .specialize_by_name("is_blended", traits.is_blended)?
            .specialize_by_name("has_normals", kind.has_normals)?
            .specialize_by_name("has_tangents", kind.has_tangents)?;
        let front = if kind.is_mirrored { vk::FrontFace::CLOCKWISE } else { vk::FrontFace::COUNTER_CLOCKWISE };
        let desc = GraphicsPipelineDesc::new(&module.vertex("place")?)
            .fragment(&module.fragment("paint")?)
            .vertex_buffer(Primitive::layout())
            .topology(kind.topology)
            .cull(kind.cull, front)
            .depth_test(vk::CompareOp::LESS_OR_EQUAL, !traits.is_blended);
        let desc = if traits.is_blended { desc.blend(0, Blend::ALPHA) } else { desc };
        let pipeline = self.device.create_graphics_pipeline(&desc)?;
        Ok(self.made.entry(kind).or_insert(pipeline).clone())
    }
}
