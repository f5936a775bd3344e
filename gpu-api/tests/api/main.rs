//! The safe API, used as a program would use it.

mod callbacks;
mod compute;
mod conventions;
mod draw;
mod golden;
mod image_types;
mod isolation;
mod labels;
mod lifetime;
mod misuse;
mod pixel_pipeline;
mod program_shader;
mod rays;
mod resources;
mod sanitizer;
mod stages;
mod structures;
mod watchdog;

use gpu_api::*;

const RGBA8: vk::Format = vk::Format::R8G8B8A8_UNORM;
const SIDE: u32 = 8;
const PIXELS: usize = (SIDE * SIDE) as usize;
const SHADERS: &str = "
    struct Paint { color: vec4f, depth: vec4f }
    var<immediate> paint: Paint;
    @group(0) @binding(0) var picture: texture_2d<f32>;
    @group(0) @binding(1) var nearest: sampler;
    @group(0) @binding(0) var<storage, read_write> words: array<u32>;
    @group(0) @binding(1) var<uniform> step: vec4u;

    @vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1, paint.depth.x, 1);
    }
    @vertex fn place(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
    @fragment fn fill() -> @location(0) vec4f { return paint.color; }
    @fragment fn tint(@location(3) color: vec4f) -> @location(0) vec4f { return color; }
    @fragment fn copy(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return textureSample(picture, nearest, at.xy / 8);
    }
    @compute @workgroup_size(4) fn add(@builtin(global_invocation_id) id: vec3u) { words[id.x] += step.x; }
    @compute @workgroup_size(1) fn spin() { while words[0] == 0 { words[1] += 1; } }";

fn module() -> ShaderModule {
    ShaderModule::from_wgsl(SHADERS).unwrap()
}

fn compile_glsl(stage: &str, target: &str, source: &str) -> ShaderModule {
    let words = test_modules::glsl(stage, &format!("--target-env {target}"), source);
    ShaderModule::from_spirv(bytemuck::cast_slice(&words)).unwrap()
}

fn stages(vertex: &str, fragment: &str) -> GraphicsPipelineDesc {
    GraphicsPipelineDesc::new(&module().vertex(vertex).unwrap()).fragment(&module().fragment(fragment).unwrap())
}

fn placed(fragment: &str) -> GraphicsPipelineDesc {
    stages("place", fragment).vertex_buffer(VertexLayout::per_vertex(8).attribute(0, vk::Format::R32G32_SFLOAT, 0))
}

fn kernel(device: &Device, entry: &str) -> ComputePipeline {
    device.create_compute_pipeline(&module().compute(entry).unwrap()).unwrap()
}

fn image(device: &Device, format: vk::Format) -> Image {
    device.create_image(&ImageDesc::new_2d(format, SIDE, SIDE)).unwrap()
}

fn onto(image: &Image) -> RenderPassDesc {
    RenderPassDesc::new().color(Attachment::new(image))
}

fn paint(pass: &mut RenderPass, color: [f32; 4], depth: f32) -> Result<()> {
    pass.push_constants(0, &[color, [depth; 4]])
}

fn run<T>(device: &Device, commands: impl FnOnce(&mut Recorder) -> Result<T>) -> Result<T> {
    let mut recorder = device.record();
    let result = commands(&mut recorder)?;
    device.submit(&recorder.finish()?)?;
    Ok(result)
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}
