//! A golden-image test of a fragment shader. tilepipe draws the same bits everywhere, so it needs no tolerance.
//!
//! `TILEPIPE_ACCEPT=1` rewrites the picture.

use gpu_api::{Attachment, Device, GraphicsPipelineDesc, ImageDesc, RenderPassDesc, ShaderModule, vk};

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/golden.png");
const SHADERS: &str = "
    @vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1, 0, 1);
    }

    @fragment fn rings(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(0.5 + 0.5 * cos(length(at.xy - 16) * 0.7 + vec3f(0, 2, 4)), 1);
    }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new()?;
    let module = ShaderModule::from_wgsl(SHADERS)?;
    let stages = GraphicsPipelineDesc::new(&module.vertex("cover")?).fragment(&module.fragment("rings")?);
    let pipeline = device.create_graphics_pipeline(&stages)?;
    let image = device.create_image(&ImageDesc::new_2d(vk::Format::R8G8B8A8_UNORM, 32, 32))?;

    let mut recorder = device.record();
    recorder.render_pass(&RenderPassDesc::new().color(Attachment::new(&image)), |pass| {
        pass.bind_pipeline(&pipeline)?;
        pass.draw(0..3, 0..1)
    })?;
    device.submit(&recorder.finish()?)?;

    image.check_golden(GOLDEN)?;
    Ok(())
}
