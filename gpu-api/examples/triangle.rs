//! A triangle, with no window.

use gpu_api::{Attachment, Device, GraphicsPipelineDesc, ImageDesc, RenderPassDesc, ShaderModule, vk};

const SHADERS: &str = "
    struct Corner { @builtin(position) position: vec4f, @location(0) color: vec3f }

    @vertex fn corner(@builtin(vertex_index) i: u32) -> Corner {
        let positions = array(vec2f(0, 0.8), vec2f(-0.8, -0.8), vec2f(0.8, -0.8));
        let colors = array(vec3f(1, 0, 0), vec3f(0, 1, 0), vec3f(0, 0, 1));
        return Corner(vec4f(positions[i], 0, 1), colors[i]);
    }

    @fragment fn paint(corner: Corner) -> @location(0) vec4f { return vec4f(corner.color, 1); }";

/// Draws it to `triangle.png`.
pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new()?;
    let module = ShaderModule::from_wgsl(SHADERS)?;
    let stages = GraphicsPipelineDesc::new(&module.vertex("corner")?).fragment(&module.fragment("paint")?);
    let pipeline = device.create_graphics_pipeline(&stages)?;
    let image = device.create_image(&ImageDesc::new_2d(vk::Format::R8G8B8A8_SRGB, 512, 512))?;

    let mut recorder = device.record();
    let targets = RenderPassDesc::new().color(Attachment::new(&image).clear([0.0, 0.0, 0.0, 1.0]));
    recorder.render_pass(&targets, |pass| {
        pass.bind_pipeline(&pipeline)?;
        pass.draw(0..3, 0..1)
    })?;
    device.submit(&recorder.finish()?)?;

    image.save_png("triangle.png")?;
    Ok(())
}
