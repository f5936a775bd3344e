//! Fills, updates, copies, clears and blits.

use crate::gpu::*;
use ash::vk;

#[test]
fn buffers_are_filled_updated_and_copied_in_order() {
    let gpu = Gpu::new();
    let (first, second) = (gpu.buffer(&[0; 6]), gpu.buffer(&[9; 4]));
    gpu.run(|vk, commands| unsafe {
        vk.cmd_fill_buffer(commands, first.vk, 4, vk::WHOLE_SIZE, 7);
        vk.cmd_update_buffer(commands, first.vk, 8, bytemuck::cast_slice(&[1u32, 2]));
        vk.cmd_copy_buffer(commands, first.vk, second.vk, &[vk::BufferCopy { src_offset: 8, dst_offset: 4, size: 12 }]);
    });
    assert_eq!((first.read(), second.read()), (vec![0, 7, 1, 2, 7, 7], vec![9, 1, 2, 7]));
}

#[test]
fn a_region_travels_through_two_images() {
    let gpu = Gpu::new();
    let (source, first, second) = (gpu.buffer(&[0, 1, 2, 0, 3, 4]), gpu.image(RGBA8, 1), gpu.image(RGBA8, 1));
    let extent = vk::Extent3D { width: 2, height: 2, depth: 1 };
    let upload = vk::BufferImageCopy::default().buffer_offset(4).buffer_row_length(3).image_subresource(COLOR_LEVEL);
    let copy = vk::ImageCopy::default().src_subresource(COLOR_LEVEL).dst_subresource(COLOR_LEVEL).extent(extent);
    gpu.run(|vk, commands| unsafe {
        let white = vk::ClearColorValue { float32: [1.0; 4] };
        vk.cmd_clear_color_image(commands, second.vk, GENERAL, &white, &[whole(vk::ImageAspectFlags::COLOR)]);
        vk.cmd_copy_buffer_to_image(commands, source.vk, first.vk, GENERAL, &[upload.image_extent(extent)]);
        let copy = copy.dst_offset(vk::Offset3D { x: 3, y: 1, z: 0 });
        vk.cmd_copy_image(commands, first.vk, GENERAL, second.vk, GENERAL, &[copy]);
    });
    let mut expected = [u32::MAX; PIXELS];
    [expected[11], expected[12], expected[19], expected[20]] = [1, 2, 3, 4];
    assert_eq!(gpu.read(second), expected);
}

#[test]
fn depth_and_stencil_are_cleared_apart() {
    use vk::ImageAspectFlags as Aspect;
    let gpu = Gpu::new();
    let image = gpu.image(vk::Format::D32_SFLOAT_S8_UINT, 1);
    let (value, range) =
        (vk::ClearDepthStencilValue { depth: 0.25, stencil: 3 }, whole(Aspect::DEPTH | Aspect::STENCIL));
    gpu.run(|vk, commands| unsafe { vk.cmd_clear_depth_stencil_image(commands, image.vk, GENERAL, &value, &[range]) });
    assert_eq!(gpu.read_aspect(image, Aspect::DEPTH, PIXELS), [0.25f32.to_bits(); PIXELS]);
    assert_eq!(gpu.read_aspect(image, Aspect::STENCIL, PIXELS / 4), [0x0303_0303; PIXELS / 4]);
}

#[test]
fn a_blit_mirrors() {
    let gpu = Gpu::new();
    let texels: Vec<u32> = (0..PIXELS as u32).collect();
    let (source, first, second) = (gpu.buffer(&texels), gpu.image(RGBA8, 1), gpu.image(RGBA8, 1));
    let upload = vk::BufferImageCopy::default().image_subresource(COLOR_LEVEL).image_extent(EXTENT.into());
    let [near, far] = [(0, 0), (SIDE as i32, 1)].map(|(side, z)| vk::Offset3D { x: side, y: side, z });
    let blit = vk::ImageBlit::default().src_subresource(COLOR_LEVEL).dst_subresource(COLOR_LEVEL);
    let blit = blit.src_offsets([near, far]).dst_offsets([far.z(0), near.z(1)]);
    gpu.run(|vk, commands| unsafe {
        vk.cmd_copy_buffer_to_image(commands, source.vk, first.vk, GENERAL, &[upload]);
        vk.cmd_blit_image(commands, first.vk, GENERAL, second.vk, GENERAL, &[blit], vk::Filter::NEAREST);
    });
    assert!(gpu.read(second).iter().eq(texels.iter().rev()));
}
