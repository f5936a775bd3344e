//! Draws the Mandelbrot set with a fragment shader written in Rust, and saves it as `mandelbrot.png`.

use gpu_api::pixel::{ConstantBuffer, Execution, Interface, Register, Sampler};
use gpu_api::{
    Attachment, Device, GraphicsPipelineDesc, ImageDesc, PixelShader, RenderPassDesc, Shader, ShaderModule, vk,
};

const COVER: &str = "
    struct Corner { @builtin(position) position: vec4f, @location(0) point: vec2f }

    @vertex fn cover(@builtin(vertex_index) i: u32) -> Corner {
        let at = vec2f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1);
        return Corner(vec4f(at, 0, 1), at * vec2f(1.6, 1.2) - vec2f(0.6, 0));
    }";

#[derive(Debug)]
struct Mandelbrot(Interface);

impl PixelShader for Mandelbrot {
    fn interface(&self) -> &Interface {
        &self.0
    }

    fn execute(&self, inputs: &[Register], _: &[ConstantBuffer], _: &mut dyn Sampler) -> gpu_api::Result<Execution> {
        let [re, im, ..] = inputs[0].map(f32::from_bits);
        let orbit = std::iter::successors(Some((re, im)), |(x, y)| Some((x * x - y * y + re, 2.0 * x * y + im)));
        let glow = orbit.take(64).position(|(x, y)| x * x + y * y > 4.0).map_or(0.0, |steps| steps as f32 / 32.0);
        Ok(Execution::new([[glow, glow * glow, 0.5 * glow.sqrt(), 1.0].map(f32::to_bits)]))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new()?;
    let fragment = Shader::from_pixel_shader(Mandelbrot(Interface::new().varying(0, 2).color(0)))?;
    let vertex = ShaderModule::from_wgsl(COVER)?.vertex("cover")?;
    let pipeline = device.create_graphics_pipeline(&GraphicsPipelineDesc::new(&vertex).fragment(&fragment))?;
    let image = device.create_image(&ImageDesc::new_2d(vk::Format::R8G8B8A8_SRGB, 640, 480))?;

    let mut recorder = device.record();
    recorder.render_pass(&RenderPassDesc::new().color(Attachment::new(&image)), |pass| {
        pass.bind_pipeline(&pipeline)?;
        pass.draw(0..3, 0..1)
    })?;
    device.submit(&recorder.finish()?)?;
    Ok(image.save_png("mandelbrot.png")?)
}
