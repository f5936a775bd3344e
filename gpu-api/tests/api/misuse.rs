//! Each mistake is an error that names its cause.

use super::*;

fn in_pass(device: &Device, target: &Image, draws: impl FnOnce(&mut RenderPass) -> Result<()>) -> Result<()> {
    device.record().render_pass(&onto(target), draws)
}

#[test]
fn shader_errors_quote_their_line() {
    refused(ShaderModule::from_wgsl("\nfn f() { let x = nonesuch; }"), "fn f() { let x = nonesuch; }");
    refused(ShaderModule::from_wgsl("fn f() -> u32 {\n  return 1.5f;\n}"), "return 1.5f");
    refused(module().vertex("fill"), "no Vertex entry point called \"fill\"");
}

#[test]
fn resources_check_their_ranges() -> Result<()> {
    let device = Device::new()?;
    let (buffer, color) = (device.create_buffer(10)?, image(&device, RGBA8));
    refused(Device::with_desc(&DeviceDesc::new().threads(0)), "1 to 1024 threads");
    refused(device.create_buffer(u64::MAX), "out of memory");
    refused(buffer.slice(8..=u64::MAX), "not in a buffer of 10");
    refused(buffer.slice(2..), "multiple of 4");
    refused(buffer.write(&[0u32; 3]), "past the end");
    refused(buffer.read::<u32>(), "whole number");
    refused(buffer.read::<()>(), "whole number");
    refused(device.create_image(&ImageDesc::new_2d(RGBA8, 0, 0).all_levels()), "width is 0");
    refused(device.create_image(&ImageDesc::new_2d(vk::Format::G8B8G8R8_422_UNORM, 4, 4)), "G8B8G8R8_422_UNORM");
    refused(color.levels(1..2), "levels 1..2");
    refused(color.write(&[0u8; 3]), "256 bytes, not 3");
    refused(image(&device, vk::Format::D24_UNORM_S8_UINT).read::<u8>(), "Image::aspect");
    refused(device.create_sampler(&SamplerDesc::linear().lod(0.0, f32::NAN..=1.0)), "are empty");
    refused(device.record().copy_buffer(&buffer.slice(..8)?, &buffer), "overlap");
    refused(device.record().copy_image_to_buffer(&color, &buffer), "past the end");
    refused(device.record().blit_image(&color, &image(&device, vk::Format::R8_UINT), vk::Filter::NEAREST), "R8_UINT");
    refused(Device::new()?.record().fill_buffer(&buffer, 0), "another device");
    refused(Device::new()?.submit(&device.record().finish()?), "another device");
    Ok(())
}

#[test]
fn stages_must_match() -> Result<()> {
    let device = Device::new()?;
    let create = |desc: GraphicsPipelineDesc| device.create_graphics_pipeline(&desc);
    let fed = |format| stages("place", "fill").vertex_buffer(VertexLayout::per_vertex(8).attribute(0, format, 0));
    refused(create(stages("cover", "tint")), "location 3");
    refused(create(stages("place", "fill")), "location 0, which has no attribute");
    refused(create(fed(vk::Format::R32G32_UINT)), "the shader reads Float");
    refused(create(fed(vk::Format::R32G32B32_SFLOAT)), "past the stride");
    refused(create(placed("fill").depth_test(vk::CompareOp::from_raw(99), true)), "99 is no comparison");
    refused(create(placed("fill").blend(8, Blend::ADD)), "colour attachment 8");
    refused(device.create_compute_pipeline(&module().fragment("fill")?), "Fragment shader");
    Ok(())
}

#[test]
fn bindings_must_fit_and_recording_goes_on() -> Result<()> {
    let device = Device::new()?;
    let (add, words, mut recorder) = (kernel(&device, "add"), device.create_buffer_from(&[2u32; 8])?, device.record());
    refused(recorder.dispatch(&add, [1; 3]), "no set is bound");
    let mut dispatch = |set: DescriptorSetBuilder| {
        recorder.bind_set(0, &set.buffer(0, &words.slice(..16)?).build()?)?;
        recorder.dispatch(&add, [1; 3])
    };
    let set = || device.descriptor_set();
    refused(dispatch(set()), "UNIFORM_BUFFER at set 0, binding 1 (\"step\"), but the set has no such binding");
    refused(dispatch(set().image(1, &image(&device, RGBA8))), "the set has an image");
    refused(dispatch(set().buffer(1, &device.create_buffer(4)?)), "4 of its 16 bytes");
    refused(dispatch(set().buffer(1, &words.slice(4..)?)), "multiple of 16");
    refused(dispatch(set().buffer(1, &words)), "the same memory");
    dispatch(set().buffer(1, &words.slice(16..)?))?;
    refused(recorder.dispatch(&add, [1 << 16, 1, 1]), "65535");
    refused(recorder.bind_set(8, &set().build()?), "descriptor set 8");
    device.submit(&recorder.finish()?)?;
    assert_eq!(words.read::<[u32; 4]>()?, [[4; 4], [2; 4]]);
    Ok(())
}

#[test]
fn attachments_must_fit() -> Result<()> {
    let device = Device::new()?;
    let (color, depth) = (image(&device, RGBA8), image(&device, vk::Format::D16_UNORM));
    let begin = |desc: RenderPassDesc| device.record().render_pass(&desc, |_| Ok(()));
    refused(begin(RenderPassDesc::new()), "no attachment");
    refused(begin(onto(&depth)), "D16_UNORM cannot be a colour attachment");
    refused(begin(onto(&color).color(Attachment::new(&color))), "the same memory");
    refused(begin(onto(&color).depth_stencil(Attachment::new(&depth).clear([0.0; 4]))), "cannot be cleared");
    let small = device.create_image(&ImageDesc::new_2d(RGBA8, 2, 2))?;
    refused(begin(onto(&color).color(Attachment::new(&small))), "in a pass of 8x8");
    refused(begin(RenderPassDesc::new().color(Attachment::new(&color).resolve_to(&small))), "only a multisampled");
    let tested = device.create_graphics_pipeline(&placed("fill").depth_test(vk::CompareOp::LESS, true))?;
    refused(in_pass(&device, &color, |pass| pass.bind_pipeline(&tested)), "the pass has none");
    let plain = device.create_graphics_pipeline(&placed("fill"))?;
    refused(in_pass(&device, &image(&device, vk::Format::R32_UINT), |pass| pass.bind_pipeline(&plain)), "writes Float");
    Ok(())
}

#[test]
fn a_draw_needs_all_that_it_reads() -> Result<()> {
    let device = Device::new()?;
    let (color, buffer) = (image(&device, RGBA8), device.create_buffer(16)?);
    in_pass(&device, &color, |pass| {
        refused(pass.draw(0..3, 0..1), "no pipeline");
        pass.bind_pipeline(&device.create_graphics_pipeline(&placed("fill"))?)?;
        refused(pass.draw(0..3, 0..1), "32 bytes of push constants");
        paint(pass, [0.0; 4], 0.0)?;
        refused(pass.draw(0..3, 0..1), "no vertex buffer 0");
        pass.bind_vertex_buffer(0, &buffer)?;
        refused(pass.draw(0..3, 0..1), "need 24 bytes of vertex buffer 0, which has 16");
        refused(pass.draw_indexed(0..3, 0, 0..1), "no index buffer");
        pass.bind_index_buffer(&buffer, vk::IndexType::UINT32)?;
        refused(pass.draw_indexed(2..5, 0, 0..1), "past the end of a buffer of 4");
        refused(pass.set_viewport(vk::Viewport::default().width(f32::NAN)), "positive width");
        pass.bind_pipeline(&device.create_graphics_pipeline(&placed("copy"))?)?;
        let sampler = device.create_sampler(&SamplerDesc::linear())?;
        pass.bind_set(0, &device.descriptor_set().image(0, &color).sampler(1, &sampler).build()?)?;
        refused(pass.draw(0..2, 0..1), "as an attachment and as a sampled image");
        Ok(())
    })
}

#[test]
fn every_element_of_a_run_time_array_is_checked() -> Result<()> {
    let source = "enable wgpu_binding_array;
        struct Pair { first: u32, second: u32 }
        @group(0) @binding(0) var<storage, read_write> pairs: binding_array<Pair>;
        @compute @workgroup_size(1) fn main() { pairs[pairs[0].first].second = 7; }";
    let device = Device::new()?;
    let pipeline = device.create_compute_pipeline(&ShaderModule::from_wgsl(source)?.compute("main")?)?;
    let dispatch = |last: &Buffer| {
        let set = device.descriptor_set().buffer(0, &device.create_buffer_from(&[1u32, 0])?).buffer(0, last).build()?;
        run(&device, |recorder| recorder.bind_set(0, &set).and_then(|()| recorder.dispatch(&pipeline, [1, 1, 1])))
    };
    refused(dispatch(&device.create_buffer(4)?), "4 of its 8 bytes");
    let last = device.create_buffer(8)?;
    dispatch(&last)?;
    assert_eq!(last.read::<u32>()?, [0, 7]);
    Ok(())
}
