//! What a scene is given and must do, and the pieces that all scenes share.

use crate::camera::Camera;
use glam::{Mat4, Vec3};
use gpu_api::{Device, GraphicsPipeline, GraphicsPipelineDesc, Recorder, RenderPassDesc, Result, ShaderModule, vk};

/// One frame to draw.
pub struct Frame<'a> {
    /// Colour and depth, both cleared.
    pub(crate) targets: &'a RenderPassDesc,
    pub(crate) size: [u32; 2],
    pub(crate) to_clip: Mat4,
    pub(crate) eye: Vec3,
    pub(crate) seconds: f32,
    /// Seconds since the last frame; 0 while paused.
    pub(crate) step: f32,
}

/// Something to show.
pub trait Scene {
    /// The first view of it.
    fn camera(&self) -> Camera;

    /// The samples in a pixel.
    fn samples(&self) -> u32 {
        1
    }

    /// Records one frame. Set 0 is bound, and holds the `view` of `view.wgsl`.
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> Result<()>;
}

/// A module of `parts`, after the declarations that every scene has.
pub(crate) fn shaders(parts: &[&str]) -> Result<ShaderModule> {
    let common =
        ["enable wgpu_mesh_shader, wgpu_ray_tracing_pipeline, primitive_index;", include_str!("shaders/view.wgsl")];
    ShaderModule::from_wgsl(&[&common, parts].concat().concat())
}

/// A pipeline whose three vertices run `fragment` on every pixel that nothing else has covered.
pub(crate) fn backdrop(device: &Device, module: &ShaderModule, fragment: &str) -> Result<GraphicsPipeline> {
    let desc = GraphicsPipelineDesc::new(&module.vertex("cover")?).fragment(&module.fragment(fragment)?);
    device.create_graphics_pipeline(&desc.depth_test(vk::CompareOp::LESS_OR_EQUAL, false))
}
