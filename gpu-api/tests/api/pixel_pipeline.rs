//! Shaders written in Rust, as the fragment stage of a pipeline.

use crate::program_shader::{BODIES, fragment};
use crate::*;
use gpu_api::pixel::{self, ConstantBuffer, Execution, Input, Interface, Register, SampleKind, SampleRequest};

const CORNERS: &str = "
    struct Corner { @builtin(position) position: vec4f, @location(0) a: vec4f, @location(2) @interpolate(flat) n: u32 }
    @vertex fn corner(@builtin(vertex_index) i: u32) -> Corner {
        let at = vec2f(f32(i & 1), f32(i >> 1));
        return Corner(vec4f(at * 2 - 1, 0, 1), vec4f(at, 1 - at), 3u);
    }";

/// Half of a float image, drawn with a texture of several levels and two rows of uniforms.
fn draw(device: &Device, shader: &Shader) -> Result<Vec<[f32; 4]>> {
    let vertex = ShaderModule::from_wgsl(CORNERS)?.vertex("corner")?;
    let pipeline = device.create_graphics_pipeline(&GraphicsPipelineDesc::new(&vertex).fragment(shader))?;
    let texture = device.create_image(&ImageDesc::new_2d(RGBA8, 32, 32).all_levels())?;
    texture.levels(0..1)?.write(&(0..1024u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect::<Vec<_>>())?;
    let (rows, sampler) = (device.create_buffer_from(&[0.25f32; 8])?, device.create_sampler(&SamplerDesc::linear())?);
    let set = device.descriptor_set().buffer(0, &rows).image(1, &texture).sampler(2, &sampler).build()?;
    let target = image(device, vk::Format::R32G32B32A32_SFLOAT);
    run(device, |recorder| {
        recorder.generate_mipmaps(&texture)?;
        recorder.bind_set(0, &set)?;
        recorder.render_pass(&onto(&target), |pass| {
            pass.bind_pipeline(&pipeline)?;
            pass.push_constants(0, &[0.5f32; 4])?;
            pass.draw(0..3, 0..1)
        })
    })?;
    target.read()
}

#[test]
fn a_program_shader_draws_what_its_compiled_form_does() {
    for device in
        [Device::new(), Device::with_desc(&DeviceDesc::new().backend(Backend::Interpreter))].map(Result::unwrap)
    {
        for body in &BODIES[..6] {
            let compiled = fragment(body);
            let through_rust = Shader::from_pixel_shader(compiled.to_program().unwrap()).unwrap();
            let [expected, found] = [compiled, through_rust].map(|shader| draw(&device, &shader).unwrap());
            assert!(expected.iter().filter(|&&pixel| pixel != [0.0; 4]).count() >= 10, "{body} draws too little");
            // Only the top left pixel of a quad sees the same neighbours both ways.
            let has_derivatives = body.contains("textureSample(");
            let compared =
                (0..PIXELS).filter(|i| !has_derivatives || (i % 2 == 0 && (i / SIDE as usize).is_multiple_of(2)));
            compared.for_each(|i| assert_eq!(found[i], expected[i], "pixel {i} of {body}"));
        }
    }
}

type Body = fn(&[Register], &[ConstantBuffer], &mut dyn pixel::Sampler) -> Result<Execution>;

#[derive(Debug)]
struct Written(Interface, Body);

impl PixelShader for Written {
    fn interface(&self) -> &Interface {
        &self.0
    }

    fn execute(
        &self,
        inputs: &[Register],
        buffers: &[ConstantBuffer],
        sampler: &mut dyn pixel::Sampler,
    ) -> Result<Execution> {
        self.1(inputs, buffers, sampler)
    }
}

fn draw_written(interface: Interface, body: Body) -> Result<Vec<[f32; 4]>> {
    draw(&Device::new()?, &Shader::from_pixel_shader(Written(interface.color(0), body))?)
}

#[test]
fn a_rust_shader_reads_its_position_buffers_and_textures_and_may_discard() {
    let interface =
        Interface::new().input(Input::Position).constant_buffer(0, 2).constant_buffer(pixel::PUSH_CONSTANTS, 1);
    let pixels = draw_written(interface.texture(1), |inputs, buffers, sampler| {
        let first_word = |slot| buffers.iter().find(|buffer| buffer.0 == slot).unwrap().1[0][0];
        let width = sampler.sample(&SampleRequest::new(1, SampleKind::Size(1)))?[0] as f32;
        let color = [inputs[0][0], first_word(0), first_word(pixel::PUSH_CONSTANTS), width.to_bits()];
        Ok(if f32::from_bits(inputs[0][0]) < 1.0 { Execution::discard() } else { Execution::new([color]) })
    });
    assert_eq!(
        pixels.unwrap()[PIXELS - SIDE as usize..][..3],
        [[0.0; 4], [1.5, 0.25, 0.5, 16.0], [2.5, 0.25, 0.5, 16.0]]
    );
}

#[test]
fn a_failing_rust_shader_loses_the_device_with_its_reason() {
    refused(draw_written(Interface::new(), |_, _, _| Err(Error::Invalid("out of ink".into()))), "out of ink");
    refused(draw_written(Interface::new(), |_, _, _| panic!("on purpose")), "panicked: on purpose");
    refused(draw_written(Interface::new(), |_, _, _| Ok(Execution::default())), "0 of its 1 outputs");
    let undeclared: Body =
        |_, _, sampler| Ok(Execution::new([sampler.sample(&SampleRequest::new(1, SampleKind::LevelCount))?]));
    refused(draw_written(Interface::new(), undeclared), "texture in slot 1 that it does not declare");
    let as_cube: Body = |_, _, sampler| {
        let mut request = SampleRequest::new(1, SampleKind::Level(0.0)).at(2, [1.0, 0.0]);
        request.view_type = vk::ImageViewType::CUBE;
        Ok(Execution::new([sampler.sample(&request)?]))
    };
    refused(draw_written(Interface::new().texture(1).sampler(2), as_cube), "slot 1 as CUBE, but that image does not");
}

#[test]
fn a_rust_shader_is_checked_like_any_other() {
    let black: Body = |_, _, _| Ok(Execution::new([[0; 4]]));
    refused(draw_written(Interface::new().varying(99, 2), black), "location below 32");
    refused(draw_written(Interface::new().varying(5, 2), black), "location 5");
    refused(draw_written(Interface::new().texture(7), black), "binding 7");
    refused(Written(Interface::new(), black).execute_quad([&[]; 4], &[], &mut |_: &SampleRequest| Ok([0; 4])), "quad");
}
