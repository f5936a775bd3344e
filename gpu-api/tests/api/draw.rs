//! Render passes.

use super::*;

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];

#[test]
fn wgsl_points_up_and_winds_as_seen() -> Result<()> {
    let device = Device::new()?;
    let (target, desc) = (image(&device, RGBA8), placed("fill"));
    let pipeline = device.create_graphics_pipeline(&desc.cull(vk::CullModeFlags::BACK, Default::default()))?;
    let corners = [[-3.0f32, 0.0], [3.0, 0.0], [0.0, 3.0], [0.0, -3.0]].map(glam::Vec2::from);
    run(&device, |recorder| {
        recorder.render_pass(&onto(&target), |pass| {
            pass.bind_pipeline(&pipeline)?;
            pass.bind_vertex_buffer(0, &device.create_buffer_from(&corners)?)?;
            pass.bind_index_buffer(&device.create_buffer_from(&[0u16, 1, 2, 0, 1, 3])?, vk::IndexType::UINT16)?;
            paint(pass, RED, 0.0)?;
            pass.draw_indexed(0..6, 0, 0..1)
        })
    })?;
    assert_eq!(target.read::<[u8; 4]>()?, [[[255, 0, 0, 255]; PIXELS / 2], [[0; 4]; PIXELS / 2]].concat());
    Ok(())
}

#[test]
fn depth_hides_and_samples_are_counted_afresh_on_each_run() -> Result<()> {
    let device = Device::new()?;
    let (color, depth) = (image(&device, RGBA8), image(&device, vk::Format::D32_SFLOAT_S8_UINT));
    let pipeline = device.create_graphics_pipeline(&stages("cover", "fill").depth_test(vk::CompareOp::LESS, true))?;
    let (mut recorder, targets) =
        (device.record(), onto(&color).depth_stencil(Attachment::new(&depth).clear_depth_stencil(1.0, 3)));
    let (near, far) = recorder.render_pass(&targets, |pass| {
        pass.bind_pipeline(&pipeline)?;
        paint(pass, GREEN, 0.25)?;
        let near = pass.count_samples(|pass| pass.draw_indirect(&device.create_buffer_from(&[3u32, 1, 0, 0])?, 1))?;
        paint(pass, RED, 0.5)?;
        Ok((near, pass.count_samples(|pass| pass.draw(0..3, 0..1))?))
    })?;
    refused(near.read(), "before its command buffer is submitted");
    let commands = recorder.finish()?;
    device.submit(&commands)?;
    device.submit(&commands)?;
    assert_eq!((near.read()?, far.read()?), (PIXELS as u64, 0));
    assert_eq!(color.read::<[u8; 4]>()?, [[0, 255, 0, 255]; PIXELS]);
    assert_eq!(depth.aspect(vk::ImageAspectFlags::DEPTH)?.read::<f32>()?, [0.25; PIXELS]);
    assert_eq!(depth.aspect(vk::ImageAspectFlags::STENCIL)?.read::<u8>()?, [3; PIXELS]);
    Ok(())
}

#[test]
fn a_blend_inside_a_scissor_is_resolved() -> Result<()> {
    let device = Device::new()?;
    let samples = device.create_image(&ImageDesc::new_2d(RGBA8, SIDE, SIDE).samples(4))?;
    let (resolved, desc) = (image(&device, RGBA8), stages("cover", "fill").blend(0, Blend::ALPHA));
    let targets = RenderPassDesc::new().color(Attachment::new(&samples).clear(GREEN).discard().resolve_to(&resolved));
    run(&device, |recorder| {
        recorder.render_pass(&targets, |pass| {
            pass.bind_pipeline(&device.create_graphics_pipeline(&desc)?)?;
            pass.set_scissor(vk::Extent2D { width: 1, height: 1 }.into())?;
            paint(pass, [1.0, 0.0, 0.0, 0.2], 0.0)?;
            pass.draw(0..3, 0..1)
        })
    })?;
    assert_eq!(resolved.read::<[u8; 4]>()?[..2], [[51, 204, 0, 255], [0, 255, 0, 255]]);
    Ok(())
}

#[test]
fn one_layer_is_sampled_while_another_is_drawn() -> Result<()> {
    let device = Device::new()?;
    let both = device.create_image(&ImageDesc::new_2d(RGBA8, SIDE, SIDE).layers(2))?;
    let (source, target, texels) = (both.layers(1..2)?, both.layers(0..1)?, Vec::from_iter(0..=255u8));
    source.write(&texels)?;
    let set = device.descriptor_set().image(0, &source).sampler(1, &device.create_sampler(&SamplerDesc::nearest())?);
    run(&device, |recorder| {
        recorder.render_pass(&onto(&target), |pass| {
            pass.bind_pipeline(&device.create_graphics_pipeline(&stages("cover", "copy"))?)?;
            pass.bind_set(0, &set.build()?)?;
            paint(pass, RED, 0.0)?;
            pass.draw(0..3, 0..1)
        })
    })?;
    assert_eq!(target.read::<u8>()?, texels);
    Ok(())
}

#[test]
fn profiled_tiles_cover_their_pass_once() {
    let device = Device::new().unwrap();
    let target = device.create_image(&ImageDesc::new_2d(RGBA8, 100, 70)).unwrap();
    let mut recorder = device.record();
    let cleared = RenderPassDesc::new().color(Attachment::new(&target).clear([0.0; 4]));
    recorder.render_pass(&cleared, |_| Ok(())).unwrap();
    let commands = recorder.finish().unwrap();
    device.submit(&commands).unwrap();
    let costs = device.profile_tiles(&commands).unwrap();
    let mut tiles: Vec<_> =
        costs.iter().map(|cost| (cost.pixels.offset.x, cost.pixels.offset.y, cost.pixels.extent.width)).collect();
    tiles.sort();
    assert_eq!(tiles, [(0, 0, 64), (0, 64, 64), (64, 0, 36), (64, 64, 36)]);
}

#[test]
fn the_callers_float_mode_changes_no_bit_and_is_kept() {
    use gpu_core::float_mode::FloatMode;
    let source = "
        fn divide(x: f32, y: f32) -> f32 { return x / y; }
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(5.0f / 6.0f, divide(5.0, 6.0), divide(1e-39, 2.0), sin(at.x) * at.y * 1e-39);
        }";
    let draw = || -> Result<_> {
        let (device, shader) = (Device::new()?, ShaderModule::from_wgsl(source)?.fragment("main")?);
        let (target, cleared) = (image(&device, vk::Format::R32G32B32A32_SFLOAT), image(&device, RGBA8));
        let pipeline = device.create_graphics_pipeline(&stages("cover", "fill").fragment(&shader))?;
        run(&device, |recorder| {
            recorder
                .render_pass(&RenderPassDesc::new().color(Attachment::new(&cleared).clear([0.001; 4])), |_| Ok(()))?;
            recorder.render_pass(&onto(&target), |pass| {
                pass.bind_pipeline(&pipeline)?;
                paint(pass, RED, 0.0)?;
                pass.draw(0..3, 0..1)
            })
        })?;
        Ok((target.read::<u32>()?, cleared.read::<u32>()?, FloatMode::current()))
    };
    // SAFETY: that the library computes only in the default mode is what this tests.
    let (usual, unusual) = (draw().unwrap(), unsafe { FloatMode::UNUSUAL.during(draw) }.unwrap());
    assert_eq!(unusual, (usual.0, usual.1, FloatMode::UNUSUAL));
}
