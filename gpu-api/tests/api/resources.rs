//! Parts of images, compressed images, texel buffers, dynamic offsets and anisotropy.

use super::*;

const BC1: vk::Format = vk::Format::BC1_RGBA_UNORM_BLOCK;

/// A block of BC1 that has one colour, given as five, six and five bits.
fn block(color: u16) -> [u16; 4] {
    [color, 0, 0, 0]
}

fn drawn_with(device: &Device, picture: &Image) -> Result<Vec<[u8; 4]>> {
    let target = image(device, RGBA8);
    let pipeline = device.create_graphics_pipeline(&stages("cover", "copy"))?;
    let sampler = device.create_sampler(&SamplerDesc::nearest())?;
    let set = device.descriptor_set().image(0, picture).sampler(1, &sampler).build()?;
    run(device, |recorder| {
        recorder.bind_set(0, &set)?;
        recorder.render_pass(&onto(&target), |pass| {
            paint(pass, [0.0; 4], 0.0)?;
            pass.bind_pipeline(&pipeline)?;
            pass.draw(0..3, 0..1)
        })
    })?;
    target.read()
}

#[test]
fn a_compressed_image_shows_each_write() -> Result<()> {
    const RED: [u8; 4] = [255, 0, 0, 255];
    const BLUE: [u8; 4] = [0, 0, 255, 255];
    let device = Device::new()?;
    let picture = image(&device, BC1);
    picture.write(&[block(0xf800); 4])?;
    assert_eq!(drawn_with(&device, &picture)?, [RED; PIXELS]);

    picture.write_box(TexelBox::new_2d([4, 0], [4, 4]), &[block(0x001f)])?;
    let expected: Vec<_> = (0..PIXELS).map(|i| if i % 8 >= 4 && i / 8 < 4 { BLUE } else { RED }).collect();
    assert_eq!(drawn_with(&device, &picture)?, expected);
    let blitted = image(&device, RGBA8);
    run(&device, |recorder| recorder.blit_image(&picture, &blitted, vk::Filter::NEAREST))?;
    assert_eq!(blitted.read::<[u8; 4]>()?, expected);
    assert_eq!(picture.read::<[u16; 4]>()?, [0xf800, 0x001f, 0xf800, 0xf800].map(block));

    refused(picture.write_box(TexelBox::new_2d([2, 0], [4, 4]), &[block(0)]), "cut the 4x4 blocks");
    refused(run(&device, |recorder| recorder.blit_image(&blitted, &picture, vk::Filter::NEAREST)), "cannot be blitted");
    refused(run(&device, |recorder| recorder.render_pass(&onto(&picture), |_| Ok(()))), "BC1");
    Ok(())
}

#[test]
fn a_box_is_copied_within_its_image_and_to_another() -> Result<()> {
    let device = Device::new()?;
    let desc = ImageDesc::new_2d(vk::Format::R8_UINT, 4, 2);
    let [first, second] = [device.create_image(&desc)?, device.create_image(&desc)?];
    first.write(&[1u8, 2, 3, 4, 5, 6, 7, 8])?;
    let corner = TexelBox::new_2d([0, 0], [2, 1]);
    run(&device, |recorder| {
        recorder.copy_box(&first, corner, &first, [2, 1, 0])?;
        recorder.copy_box(&first, TexelBox::new_2d([1, 1], [3, 1]), &second, [0, 0, 0])
    })?;
    assert_eq!(first.read_box::<u8>(TexelBox::new_2d([2, 0], [2, 2]))?, [3, 4, 1, 2]);
    assert_eq!(second.read::<u8>()?, [6, 1, 2, 0, 0, 0, 0, 0]);
    refused(run(&device, |recorder| recorder.copy_box(&first, corner, &first, [1, 0, 0])), "overlap");
    refused(run(&device, |recorder| recorder.copy_box(&first, corner, &second, [3, 0, 0])), "not inside");
    refused(first.read_box::<u8>(TexelBox::new_2d([u32::MAX, 0], [2, 1])), "not inside");
    Ok(())
}

#[test]
fn each_binding_of_a_set_moves_its_dynamic_buffers() -> Result<()> {
    let device = Device::new()?;
    let words = device.create_buffer(32)?;
    let steps = device.create_buffer_from(&[[1u32; 4], [20; 4], [300; 4]])?;
    let set = device.descriptor_set().dynamic_buffer(1, &steps, 16).dynamic_buffer(0, &words, 16).build()?;
    let add = kernel(&device, "add");
    run(&device, |recorder| {
        [[0, 0], [16, 32], [0, 16]].iter().try_for_each(|offsets| {
            recorder.bind_set_at(0, &set, offsets)?;
            recorder.dispatch(&add, [2, 1, 1])
        })
    })?;
    assert_eq!(words.read::<[u32; 4]>()?, [[21; 4], [300; 4]]);
    refused(device.record().bind_set(0, &set), "has 2 dynamic buffers");
    refused(device.record().bind_set_at(0, &set, &[32, 0]), "the limit is 16");
    refused(device.record().bind_set_at(0, &set, &[0, 4]), "not a multiple of 16");
    refused(device.descriptor_set().dynamic_buffer(0, &words, 48).build(), "48 bytes of a buffer of 32");
    Ok(())
}

#[test]
fn texel_buffers_convert_their_formats() -> Result<()> {
    let source = "#version 450
        layout(local_size_x = 2) in;
        layout(binding = 0) uniform textureBuffer from;
        layout(binding = 1, r32f) writeonly uniform imageBuffer to;
        void main() { int i = int(gl_LocalInvocationIndex); imageStore(to, i, texelFetch(from, i).gggg); }";
    let device = Device::new()?;
    let pipeline = device.create_compute_pipeline(&compile_glsl("comp", "vulkan1.0", source).compute("main")?)?;
    let from = device.create_buffer_from(&[[0u8, 255], [255, 0]])?;
    let to = device.create_buffer_from(&[7f32; 3])?;
    let convert = |format| {
        let set = device.descriptor_set().texel_buffer(0, &from, format).texel_buffer(1, &to, vk::Format::R32_SFLOAT);
        run(&device, |recorder| {
            recorder.bind_set(0, &set.build()?)?;
            recorder.dispatch(&pipeline, [1, 1, 1])
        })
    };
    convert(vk::Format::R8G8_UNORM)?;
    assert_eq!(to.read::<f32>()?, [1.0, 0.0, 7.0]);
    refused(convert(vk::Format::R8G8_UINT), "declared with floats");
    refused(convert(BC1), "a texel buffer of format");
    Ok(())
}

#[test]
fn anisotropy_keeps_a_slanted_footprint_on_the_first_level() -> Result<()> {
    let source = "@group(0) @binding(0) var picture: texture_2d<f32>;
        @group(0) @binding(1) var filtering: sampler;
        @group(0) @binding(2) var<storage, read_write> found: f32;
        @compute @workgroup_size(1) fn main() {
            found = textureSampleGrad(picture, filtering, vec2f(0.5), vec2f(0.125, 0), vec2f(0, 0.5)).x;
        }";
    let device = Device::new()?;
    let pipeline = device.create_compute_pipeline(&ShaderModule::from_wgsl(source)?.compute("main")?)?;
    let picture = device.create_image(&ImageDesc::new_2d(vk::Format::R8_UNORM, SIDE, SIDE).all_levels())?;
    picture.write(&[255u8; PIXELS])?;
    let found = device.create_buffer(4)?;
    for (probes, expected) in [(1.0, 0.0), (4.0, 1.0)] {
        let sampler = device.create_sampler(&SamplerDesc::linear().anisotropy(probes))?;
        let set = device.descriptor_set().image(0, &picture).sampler(1, &sampler).buffer(2, &found).build()?;
        run(&device, |recorder| {
            recorder.bind_set(0, &set)?;
            recorder.dispatch(&pipeline, [1, 1, 1])
        })?;
        assert_eq!(found.read::<f32>()?, [expected]);
    }
    refused(device.create_sampler(&SamplerDesc::linear().anisotropy(17.0)), "must be 1 to 16");
    Ok(())
}
