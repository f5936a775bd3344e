//! A wgpu program that takes a GPU if the machine has one, and else tilepipe. It draws a triangle and reads it back.

use wgpu::{BufferUsages, TextureUsages};

const SIDE: u32 = 64;
const SHADERS: &str = "
    @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4f(array(vec2f(-1, -1), vec2f(1, -1), vec2f(-1, 1))[i], 0, 1);
    }
    @fragment fn paint() -> @location(0) vec4f { return vec4f(1, 0.2, 0, 1); }";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn draw(adapter: &wgpu::Adapter) -> Result<Vec<[u8; 4]>> {
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let source = wgpu::ShaderSource::Wgsl(SHADERS.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (4 * SIDE * SIDE).into(),
        usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let view = &texture.create_view(&Default::default());
    let color =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let mut pass = encoder
        .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() });
    pass.set_pipeline(&pipeline);
    pass.draw(0..3, 0..1);
    drop(pass);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);

    buffer.map_async(wgpu::MapMode::Read, .., |mapped| mapped.expect("the buffer is for reading"));
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(buffer.get_mapped_range(..)?.as_chunks().0.into())
}

fn main() -> Result<()> {
    let found = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()));
    let adapter = match found {
        Ok(gpu) if gpu.get_info().device_type != wgpu::DeviceType::Cpu => gpu,
        _ => vulkan_tilepipe::wgpu_adapter()?.1,
    };
    let pixels = draw(&adapter)?;
    println!("{} drew {} pixels", adapter.get_info().name, pixels.iter().filter(|pixel| pixel[3] > 0).count());
    Ok(())
}

#[test]
fn tilepipe_draws_the_triangle_and_shows_wgpu_its_whole_device() -> Result<()> {
    let (_, adapter) = vulkan_tilepipe::wgpu_adapter()?;
    let info = adapter.get_info();
    assert_eq!((&*info.name, &*info.driver), ("tilepipe", "tilepipe"));
    let wanted = wgpu::Features::SUBGROUP | wgpu::Features::SHADER_F16 | wgpu::Features::EXPERIMENTAL_RAY_QUERY;
    assert_eq!(adapter.features() & wanted, wanted);
    let pixels = draw(&adapter)?;
    let side = SIDE as usize;
    assert_eq!([pixels[side - 1], pixels[side * (side - 1)]], [[0; 4], [255, 51, 0, 255]]);
    Ok(())
}
