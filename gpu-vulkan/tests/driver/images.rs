//! Compressed, planar and 64-bit images, and copies on the host.

use crate::compute::{COMPUTE, pipeline};
use crate::gpu::*;
use ash::vk::{self, DescriptorType as Kind, Format as F, ImageAspectFlags as Aspect, ImageCreateFlags as Flags};

/// BC1 blocks of one colour, as their two words, and that colour as RGBA8.
const RED_BLOCK: ([u32; 2], u32) = ([0xf800, 0], 0xff00_00ff);
const BLUE_BLOCK: ([u32; 2], u32) = ([0x001f, 0], 0xffff_0000);
const BC1: F = F::BC1_RGB_UNORM_BLOCK;

pub fn unbound(gpu: &Gpu, format: F, flags: Flags) -> vk::Image {
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).flags(flags);
    let info = info.extent(EXTENT.into()).mip_levels(1).array_layers(1).samples(vk::SampleCountFlags::TYPE_1);
    let usage = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
    unsafe { make!(gpu, create_image, destroy_image, info.usage(usage)) }
}

fn image(gpu: &Gpu, format: F, flags: Flags) -> vk::Image {
    let image = unbound(gpu, format, flags);
    unsafe { gpu.vk.bind_image_memory(image, gpu.memory(gpu.vk.get_image_memory_requirements(image)), 0) }.unwrap();
    image
}

pub fn view_info(image: vk::Image, format: F) -> vk::ImageViewCreateInfo<'static> {
    let info = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D).format(format);
    info.subresource_range(whole(Aspect::COLOR))
}

fn view(gpu: &Gpu, image: vk::Image, format: F) -> vk::ImageView {
    unsafe { make!(gpu, create_image_view, destroy_image_view, view_info(image, format)) }
}

/// Runs one invocation of `body`, which sees `view` as `t` and four words as `out`, and gives those.
fn run(gpu: &Gpu, (view, ty): (vk::ImageView, &str), body: &str) -> Vec<u32> {
    let kind = if ty.contains("storage") { Kind::STORAGE_IMAGE } else { Kind::SAMPLED_IMAGE };
    let ((layout, set), out) = (gpu.set(&[kind, Kind::STORAGE_BUFFER]), gpu.buffer(&[0; 4]));
    let source = format!(
        "@group(0) @binding(0) var t: texture_{ty};
        @group(0) @binding(1) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1) fn main() {{ {body} }}"
    );
    let images = [vk::DescriptorImageInfo::default().image_view(view).image_layout(GENERAL)];
    let buffers = [vk::DescriptorBufferInfo::default().buffer(out.vk).range(vk::WHOLE_SIZE)];
    let write = vk::WriteDescriptorSet::default().dst_set(set);
    let writes = [
        write.descriptor_type(kind).image_info(&images),
        write.dst_binding(1).descriptor_type(Kind::STORAGE_BUFFER).buffer_info(&buffers),
    ];
    gpu.run(|vk, commands| unsafe {
        vk.update_descriptor_sets(&writes, &[]);
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(gpu, gpu.shader(&source), layout).unwrap());
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_dispatch(commands, 1, 1, 1);
    });
    out.read()
}

/// A texel of each of the four blocks, as RGBA8.
fn quarters(gpu: &Gpu, image: vk::Image, format: F) -> Vec<u32> {
    let body = "for (var i = 0; i < 4; i++) { out[i] = pack4x8unorm(textureLoad(t, vec2i(i % 2, i / 2) * 7, 0)); }";
    run(gpu, (view(gpu, image, format), "2d<f32>"), body)
}

fn whole_copy() -> vk::BufferImageCopy {
    vk::BufferImageCopy::default().image_subresource(COLOR_LEVEL).image_extent(EXTENT.into())
}

fn upload(gpu: &Gpu, image: vk::Image, words: &[u32], region: vk::BufferImageCopy) {
    let source = gpu.buffer(words);
    gpu.run(|vk, commands| unsafe { vk.cmd_copy_buffer_to_image(commands, source.vk, image, GENERAL, &[region]) });
}

#[test]
fn blocks_are_decoded_after_copies_from_buffers_and_from_plain_images() {
    let (gpu, (red, blue)) = (Gpu::new(), (RED_BLOCK.1, BLUE_BLOCK.1));
    let [blocks, plain] = [BC1, F::R32G32_UINT].map(|format| image(&gpu, format, Flags::empty()));
    upload(&gpu, blocks, &RED_BLOCK.0.repeat(4), whole_copy());
    upload(&gpu, plain, &BLUE_BLOCK.0.repeat(PIXELS), whole_copy());
    let copy = vk::ImageCopy2::default().src_subresource(COLOR_LEVEL).dst_subresource(COLOR_LEVEL);
    let copies =
        [copy.dst_offset(vk::Offset3D { x: 4, y: 0, z: 0 }).extent(vk::Extent3D { width: 1, height: 1, depth: 1 })];
    let corners = [vk::Offset3D::default(), vk::Offset3D { x: SIDE as i32, y: SIDE as i32, z: 1 }];
    let blit = vk::ImageBlit {
        src_subresource: COLOR_LEVEL,
        src_offsets: corners,
        dst_subresource: COLOR_LEVEL,
        dst_offsets: corners,
    };
    let target = gpu.image(RGBA8, 1);
    gpu.run(|vk, commands| unsafe {
        vk.cmd_copy_image2(
            commands,
            &vk::CopyImageInfo2::default().src_image(plain).dst_image(blocks).regions(&copies),
        );
        vk.cmd_blit_image(commands, blocks, GENERAL, target.vk, GENERAL, &[blit], vk::Filter::NEAREST);
    });
    assert_eq!(quarters(&gpu, blocks, BC1), [red, blue, red, red]);
    assert_eq!(gpu.read(target)[..8], [red, red, red, red, blue, blue, blue, blue]);
}

#[test]
fn blocks_are_decoded_after_a_shader_or_a_pass_writes_them() {
    let (gpu, (red, blue)) = (Gpu::new(), (RED_BLOCK.1, BLUE_BLOCK.1));
    let image = image(&gpu, BC1, Flags::MUTABLE_FORMAT | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE | Flags::EXTENDED_USAGE);
    let blocks = view(&gpu, image, F::R32G32_UINT);
    let clear = vk::ClearValue { color: vk::ClearColorValue { uint32: [RED_BLOCK.0[0], 0, 0, 0] } };
    let target = vk::RenderingAttachmentInfo::default().image_view(blocks).load_op(vk::AttachmentLoadOp::CLEAR);
    let (targets, area) = ([target.clear_value(clear)], vk::Extent2D { width: 2, height: 2 });
    gpu.run(|vk, commands| unsafe {
        let info = vk::RenderingInfo::default().render_area(area.into()).layer_count(1);
        vk.cmd_begin_rendering(commands, &info.color_attachments(&targets));
        vk.cmd_end_rendering(commands);
    });
    assert_eq!(quarters(&gpu, image, BC1), [red; 4]);
    run(&gpu, (blocks, "storage_2d<rg32uint, write>"), "textureStore(t, vec2i(0, 1), vec4u(0x1f, 0, 0, 0));");
    assert_eq!(quarters(&gpu, image, BC1), [red, red, blue, red]);
}

#[test]
fn a_mutable_image_is_decoded_with_and_without_a_sign() {
    let gpu = Gpu::new();
    let image = image(&gpu, F::BC4_UNORM_BLOCK, Flags::MUTABLE_FORMAT);
    upload(&gpu, image, &[0x7f, 0].repeat(4), whole_copy());
    let red = |format| quarters(&gpu, image, format)[0] & 0xff;
    assert_eq!([F::BC4_UNORM_BLOCK, F::BC4_SNORM_BLOCK].map(red), [127, 255]);
}

#[test]
fn the_host_copies_blocks_in_across_and_out() {
    let (gpu, words) = (Gpu::new(), [RED_BLOCK.0, BLUE_BLOCK.0, [9; 2], BLUE_BLOCK.0, RED_BLOCK.0]);
    let host = ash::ext::host_image_copy::Device::new(&gpu.instance, &gpu.vk);
    let ([first, second], mut back) = ([(); 2].map(|()| image(&gpu, BC1, Flags::empty())), [[0u32; 2]; 4]);
    let write = vk::MemoryToImageCopyEXT::default().host_pointer(words.as_ptr().cast()).memory_row_length(12);
    let read = vk::ImageToMemoryCopyEXT::default().host_pointer(back.as_mut_ptr().cast());
    let across = vk::ImageCopy2::default().src_subresource(COLOR_LEVEL).dst_subresource(COLOR_LEVEL);
    let writes = [write.image_subresource(COLOR_LEVEL).image_extent(EXTENT.into())];
    let (copies, reads) =
        ([across.extent(EXTENT.into())], [read.image_subresource(COLOR_LEVEL).image_extent(EXTENT.into())]);
    unsafe {
        host.copy_memory_to_image(&vk::CopyMemoryToImageInfoEXT::default().dst_image(first).regions(&writes)).unwrap();
        let info = vk::CopyImageToImageInfoEXT::default().src_image(first).dst_image(second);
        host.copy_image_to_image(&info.regions(&copies)).unwrap();
        host.copy_image_to_memory(&vk::CopyImageToMemoryInfoEXT::default().src_image(second).regions(&reads)).unwrap();
    }
    assert_eq!(back, [RED_BLOCK.0, BLUE_BLOCK.0, BLUE_BLOCK.0, RED_BLOCK.0]);
    assert_eq!(quarters(&gpu, second, BC1), [RED_BLOCK.1, BLUE_BLOCK.1, BLUE_BLOCK.1, RED_BLOCK.1]);
}

#[test]
fn the_planes_of_a_disjoint_image_have_memory_and_views_of_their_own() {
    let gpu = Gpu::new();
    let image = unbound(&gpu, F::G8_B8R8_2PLANE_420_UNORM, Flags::DISJOINT | Flags::MUTABLE_FORMAT);
    for aspect in [Aspect::PLANE_0, Aspect::PLANE_1] {
        let (mut plane, mut needs) =
            (vk::ImagePlaneMemoryRequirementsInfo::default().plane_aspect(aspect), Default::default());
        let mut place = vk::BindImagePlaneMemoryInfo::default().plane_aspect(aspect);
        unsafe {
            let info = vk::ImageMemoryRequirementsInfo2::default().image(image).push_next(&mut plane);
            gpu.vk.get_image_memory_requirements2(&info, &mut needs);
            let info = vk::BindImageMemoryInfo::default().image(image).memory(gpu.memory(needs.memory_requirements));
            gpu.vk.bind_image_memory2(&[info.push_next(&mut place)]).unwrap();
        }
        // The second plane has 32 bytes, which are rounded up to the alignment.
        assert_eq!(needs.memory_requirements.size, 64);
    }
    let chroma = whole_copy().image_subresource(COLOR_LEVEL.aspect_mask(Aspect::PLANE_1));
    upload(&gpu, image, &[0x0605_0403; 8], chroma.image_extent(vk::Extent3D { width: 4, height: 4, depth: 1 }));
    let info = view_info(image, F::R8G8_UINT).subresource_range(whole(Aspect::PLANE_1));
    let view = unsafe { make!(gpu, create_image_view, destroy_image_view, info) };
    let body = "let c = textureLoad(t, vec2i(3), 0); out[0] = c.x; out[1] = c.y; out[2] = textureDimensions(t).x;";
    assert_eq!(run(&gpu, (view, "2d<u32>"), body), [5, 6, 4, 0]);
}

#[test]
fn an_atomic_compares_all_64_bits_of_a_texel() {
    let gpu = Gpu::new();
    let image = image(&gpu, F::R64_UINT, Flags::empty());
    let body = "textureAtomicMax(t, vec2i(1, 0), 0x300000001lu); textureAtomicMax(t, vec2i(1, 0), 0x2ffffffflu);";
    run(&gpu, (view(&gpu, image, F::R64_UINT), "storage_2d<r64uint, atomic>"), body);
    let out = gpu.buffer(&[9; 2 * PIXELS]);
    gpu.run(|vk, commands| unsafe { vk.cmd_copy_image_to_buffer(commands, image, GENERAL, out.vk, &[whole_copy()]) });
    assert_eq!(out.read()[..6], [0, 0, 1, 3, 0, 0]);
}
