//! The one light, and the map of its shadows.

use glam::{Mat4, Vec3};
use gpu_api::{
    Attachment, DescriptorSet, Device, ImageDesc, Recorder, RenderPass, RenderPassDesc, Result, SamplerDesc, vk,
};

/// The shading that goes with it.
pub const LIGHTING: &str = include_str!("shaders/lighting.wgsl");
const MAP_SIZE: u32 = 1024;
const DIRECTION: Vec3 = Vec3::new(-0.62, 0.68, 0.39);

/// Set 1 of `lighting.wgsl`.
pub struct Sun {
    targets: RenderPassDesc,
    set: DescriptorSet,
}

impl Sun {
    /// A sun under which things within `radius` of `centre` cast shadows.
    pub fn new(device: &Device, centre: Vec3, radius: f32) -> Result<Self> {
        let direction = DIRECTION.normalize();
        // The map reaches far behind the casters, to take in the ground that their shadows fall on.
        let projection = Mat4::orthographic_rh(-radius, radius, -radius, radius, -radius, 4.0 * radius);
        let matrix = projection * Mat4::look_to_rh(centre, -direction, Vec3::Y);
        let texel = 2.0 * radius / MAP_SIZE as f32;
        let uniforms = [matrix.x_axis, matrix.y_axis, matrix.z_axis, matrix.w_axis, direction.extend(texel)];
        let map = device.create_image(&ImageDesc::new_2d(vk::Format::D16_UNORM, MAP_SIZE, MAP_SIZE))?;
        let sampler = SamplerDesc::linear().address_modes([vk::SamplerAddressMode::CLAMP_TO_EDGE; 3]);
        let sampler = device.create_sampler(&sampler.compare(vk::CompareOp::LESS_OR_EQUAL))?;
        let set = device.descriptor_set().buffer(0, &device.create_buffer_from(&uniforms)?);
        let targets = RenderPassDesc::new().depth_stencil(Attachment::new(&map).clear_depth_stencil(1.0, 0));
        Ok(Self { targets, set: set.image(1, &map).sampler(2, &sampler).build()? })
    }

    /// Draws the shadow map, and leaves the sun bound.
    pub fn cast(&self, recorder: &mut Recorder, casters: impl FnOnce(&mut RenderPass) -> Result<()>) -> Result<()> {
        recorder.bind_set(1, &self.set)?;
        recorder.render_pass(&self.targets, casters)
    }
}
