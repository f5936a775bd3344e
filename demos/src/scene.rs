//! What a scene is given and must do, and the pieces that all scenes share.

use crate::camera::{Camera, Viewpoint};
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

    /// Points that the first view should be as near to as it can, with all of them in it.
    fn outline(&self) -> &[Vec3] {
        &[]
    }

    /// The samples in a pixel.
    fn samples(&self) -> u32 {
        1
    }

    /// The format of its colour attachment, in the byte order of a window. With this one the shaders apply a curve.
    fn color_format(&self) -> vk::Format {
        vk::Format::B8G8R8A8_UNORM
    }

    /// Whether the next frame may differ from the last, even if the camera rests.
    fn is_changing(&self) -> bool {
        true
    }

    /// The frames that it takes to make a finished picture.
    fn frames_to_settle(&self) -> u32 {
        1
    }

    /// Its own cameras, if it has any.
    fn own_cameras(&mut self) -> Option<&mut dyn OwnCameras> {
        None
    }

    /// Records one frame. Set 0 is bound, and holds the `view` of `view.wgsl`.
    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> anyhow::Result<()>;
}

/// The cameras that are part of a scene.
pub trait OwnCameras {
    /// How many there are.
    fn count(&self) -> usize;

    /// The one to start with, if not the one that orbits.
    fn first(&self) -> Option<usize>;

    /// What one of them sees at a time.
    fn viewpoint(&mut self, camera: usize, seconds: f32, aspect: f32) -> anyhow::Result<Viewpoint>;
}

/// A module of `parts`, after the declarations that every scene has.
pub(crate) fn shaders(parts: &[&str]) -> Result<ShaderModule> {
    let common = [
        "enable wgpu_binding_array, wgpu_mesh_shader, wgpu_ray_tracing_pipeline, primitive_index;",
        include_str!("shaders/view.wgsl"),
    ];
    ShaderModule::from_wgsl(&[&common, parts].concat().concat())
}

/// A pipeline whose three vertices run `fragment` on every pixel that nothing else has covered.
pub(crate) fn backdrop(device: &Device, module: &ShaderModule, fragment: &str) -> Result<GraphicsPipeline> {
    let desc = GraphicsPipelineDesc::new(&module.vertex("cover")?).fragment(&module.fragment(fragment)?);
    device.create_graphics_pipeline(&desc.depth_test(vk::CompareOp::LESS_OR_EQUAL, false))
}
