//! Images of which only some bricks have memory.

use crate::compute::{COMPUTE, pipeline};
use crate::gpu::*;
use ash::vk::{self, ImageUsageFlags as Usage};

const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;
const RGBA8: vk::Format = vk::Format::R8G8B8A8_UNORM;
const BLOCK: u64 = 64 << 10;

/// Three bricks across, of which the last is cut, and two down.
struct Sparse<'a> {
    gpu: &'a Gpu,
    image: vk::Image,
    view: vk::ImageView,
    size: [u32; 2],
    brick: [u32; 2],
}

impl<'a> Sparse<'a> {
    fn new(gpu: &'a Gpu, format: vk::Format, usage: Usage, brick: [u32; 2]) -> Self {
        let size = [2 * brick[0] + 40, 2 * brick[1]];
        let flags = vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_RESIDENCY;
        let info = vk::ImageCreateInfo::default().flags(flags).image_type(vk::ImageType::TYPE_2D).format(format);
        let info = info.extent(extent(size)).mip_levels(3).array_layers(1).samples(vk::SampleCountFlags::TYPE_1);
        let usage = usage | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        unsafe {
            let image = make!(gpu, create_image, destroy_image, info.usage(usage));
            let [needs] = gpu.vk.get_image_sparse_memory_requirements(image)[..] else { panic!("it has one aspect") };
            assert_eq!(needs.format_properties.image_granularity, extent(brick));
            assert_eq!((needs.image_mip_tail_first_lod, needs.image_mip_tail_offset), (2, 8 * BLOCK));
            let info = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D);
            let view =
                make!(gpu, create_image_view, destroy_image_view, info.format(format).subresource_range(whole(COLOR)));
            Self { gpu, image, view, size, brick }
        }
    }

    fn memory(&self, blocks: u64) -> vk::DeviceMemory {
        unsafe {
            let kind = self.gpu.vk.get_image_memory_requirements(self.image).memory_type_bits.ilog2();
            let info = vk::MemoryAllocateInfo::default().allocation_size(blocks * BLOCK).memory_type_index(kind);
            make!(self.gpu, allocate_memory, free_memory, info)
        }
    }

    /// Binds the bricks of the first level from this column and row on, up to the far corner.
    fn bind(&self, first: [u32; 2], memory: vk::DeviceMemory) {
        let [x, y] = [0, 1].map(|axis| first[axis] * self.brick[axis]);
        let bind = vk::SparseImageMemoryBind::default().subresource(vk::ImageSubresource::default().aspect_mask(COLOR));
        let bind = bind.offset(vk::Offset3D { x: x as i32, y: y as i32, z: 0 });
        let binds = [bind.extent(extent([self.size[0] - x, self.size[1] - y])).memory(memory)];
        let images = [vk::SparseImageMemoryBindInfo::default().image(self.image).binds(&binds)];
        let batch = vk::BindSparseInfo::default().image_binds(&images);
        unsafe { self.gpu.vk.queue_bind_sparse(self.gpu.queue, &[batch], vk::Fence::null()) }.unwrap();
    }

    fn copy(&self) -> [vk::BufferImageCopy; 1] {
        [vk::BufferImageCopy::default().image_subresource(COLOR_LEVEL).image_extent(extent(self.size))]
    }

    fn write(&self, words: &[u32]) {
        let buffer = self.gpu.buffer(words);
        self.gpu.run(|vk, commands| unsafe {
            vk.cmd_copy_buffer_to_image(commands, buffer.vk, self.image, GENERAL, &self.copy());
        });
    }

    fn read(&self) -> Vec<u32> {
        let buffer = self.gpu.buffer(&vec![0xdead; (self.size[0] * self.size[1]) as usize]);
        self.gpu.run(|vk, commands| unsafe {
            vk.cmd_copy_image_to_buffer(commands, self.image, GENERAL, buffer.vk, &self.copy());
        });
        buffer.read()
    }

    /// At each point, in texels: whether a fetch, a linear sample and a gather are resident, and the fetched texel.
    fn probe(&self, points: &[[f32; 2]]) -> Vec<([bool; 3], u32)> {
        const PROBE: &str = "#extension GL_ARB_sparse_texture2 : require
            layout(binding = 0) uniform sampler2D image;
            layout(binding = 1) buffer Words { uvec4 words[]; };
            void main() {
                vec2 point = uintBitsToFloat(words[gl_GlobalInvocationID.x].xy);
                vec2 place = point / vec2(textureSize(image, 0));
                vec4 fetched, other;
                words[gl_GlobalInvocationID.x] = uvec4(
                    sparseTexelsResidentARB(sparseTexelFetchARB(image, ivec2(point), 0, fetched)),
                    sparseTexelsResidentARB(sparseTextureLodARB(image, place, 0.0, other)),
                    sparseTexelsResidentARB(sparseTextureGatherARB(image, place, other, 3)),
                    packUnorm4x8(fetched));
            }";
        let gpu = self.gpu;
        let kinds = [vk::DescriptorType::COMBINED_IMAGE_SAMPLER, vk::DescriptorType::STORAGE_BUFFER];
        let (layout, set) = gpu.set(&kinds);
        let pipeline = pipeline(gpu, gpu.glsl("comp", PROBE), layout).unwrap();
        let words: Vec<u32> = points.iter().flat_map(|[x, y]| [x.to_bits(), y.to_bits(), 0, 0]).collect();
        let buffer = gpu.buffer(&words);
        let linear = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR);
        let sampler = unsafe { make!(gpu, create_sampler, destroy_sampler, linear) };
        let images = [vk::DescriptorImageInfo { sampler, image_view: self.view, image_layout: GENERAL }];
        let buffers = [vk::DescriptorBufferInfo { buffer: buffer.vk, offset: 0, range: vk::WHOLE_SIZE }];
        let write =
            |i: u32| vk::WriteDescriptorSet::default().dst_set(set).dst_binding(i).descriptor_type(kinds[i as usize]);
        gpu.run(|vk, commands| unsafe {
            vk.update_descriptor_sets(&[write(0).image_info(&images), write(1).buffer_info(&buffers)], &[]);
            vk.cmd_bind_pipeline(commands, COMPUTE, pipeline);
            vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
            vk.cmd_dispatch(commands, points.len() as u32, 1, 1);
        });
        buffer.read().chunks(4).map(|words| ([0, 1, 2].map(|i| words[i] != 0), words[3])).collect()
    }
}

fn extent([width, height]: [u32; 2]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth: 1 }
}

#[test]
fn a_shader_is_told_whether_each_texel_that_it_weighs_has_memory() {
    let gpu = Gpu::new();
    for (format, brick) in [(RGBA8, [128, 128]), (vk::Format::BC1_RGBA_UNORM_BLOCK, [512, 256])] {
        let image = Sparse::new(&gpu, format, Usage::empty(), brick);
        let [right, bottom] = brick.map(|side| side as f32);
        let points = [
            [9.5, 9.5],
            [right - 0.5, bottom + 9.5],
            [right - 0.25, 9.5],
            [right + 0.25, 9.5],
            [2.0 * right, bottom - 0.5],
        ];
        let residency = || image.probe(&points).into_iter().map(|found| found.0).collect::<Vec<_>>();
        assert_eq!(residency(), [[false; 3]; 5]);
        image.bind([0, 0], image.memory(6));
        assert_eq!(residency(), [[true; 3]; 5]);
        image.bind([1, 0], vk::DeviceMemory::null());
        let expected = [[true; 3], [true, true, false], [true, false, false], [false; 3], [false; 3]];
        assert_eq!(residency(), expected, "{format:?}");
    }
}

#[test]
fn a_brick_takes_its_texels_with_its_memory() {
    let gpu = Gpu::new();
    let image = Sparse::new(&gpu, RGBA8, Usage::empty(), [128, 128]);
    let memory = image.memory(6);
    image.bind([0, 0], memory);
    let numbers: Vec<u32> = (0..296 * 256).collect();
    image.write(&numbers);
    assert!(image.read() == numbers);
    image.bind([0, 0], vk::DeviceMemory::null());
    image.bind([1, 1], memory);
    let moved = |at: &u32| if at % 296 >= 128 && at / 296 >= 128 { at - 128 * 296 - 128 } else { 0 };
    assert!(image.read() == numbers.iter().map(moved).collect::<Vec<_>>());
    assert_eq!(image.probe(&[[260.5, 130.5]]), [([true; 3], 2 * 296 + 132)]);
}

#[test]
fn a_compressed_brick_is_decoded_again_when_its_memory_changes() {
    let gpu = Gpu::new();
    let image = Sparse::new(&gpu, vk::Format::BC1_RGBA_UNORM_BLOCK, Usage::empty(), [512, 256]);
    image.bind([0, 0], image.memory(6));
    let white_block = [0xffff, 0];
    image.write(&white_block.repeat(266 * 128));
    // This many reads fill a page of the cache.
    let texels = || image.probe(&[[600.5, 300.5]; 100]).into_iter().map(|found| found.1).collect::<Vec<_>>();
    assert_eq!(texels(), [u32::MAX; 100]);
    image.bind([1, 1], image.memory(2));
    assert_eq!(texels(), [0xff00_0000; 100]);
}

#[test]
fn passes_clears_and_blits_cross_bricks() {
    let gpu = Gpu::new();
    let image = Sparse::new(&gpu, RGBA8, Usage::COLOR_ATTACHMENT, [128, 128]);
    image.bind([0, 0], image.memory(6));
    let small = gpu.image(RGBA8, 1);
    let color = |red: f32| vk::ClearColorValue { float32: [red / 255.0, 0.0, 0.0, 0.0] };
    let attachment = vk::RenderingAttachmentInfo::default().image_view(image.view).load_op(vk::AttachmentLoadOp::CLEAR);
    let attachments = [attachment.clear_value(vk::ClearValue { color: color(2.0) })];
    let area = vk::Rect2D { offset: vk::Offset2D { x: 100, y: 70 }, extent: vk::Extent2D { width: 180, height: 100 } };
    let corners = |corners: [[i32; 3]; 2]| corners.map(|[x, y, z]| vk::Offset3D { x, y, z });
    let blit = vk::ImageBlit::default().src_subresource(COLOR_LEVEL).dst_subresource(COLOR_LEVEL);
    let blit = blit.src_offsets(corners([[0; 3], [1; 3]])).dst_offsets(corners([[120, 120, 0], [270, 140, 1]]));
    gpu.run(|vk, commands| unsafe {
        vk.cmd_clear_color_image(commands, image.image, GENERAL, &color(1.0), &[whole(COLOR)]);
        let rendering = vk::RenderingInfo::default().render_area(area).layer_count(1).color_attachments(&attachments);
        vk.cmd_begin_rendering(commands, &rendering);
        vk.cmd_end_rendering(commands);
        vk.cmd_clear_color_image(commands, small.vk, GENERAL, &color(3.0), &[whole(COLOR)]);
        vk.cmd_blit_image(commands, small.vk, GENERAL, image.image, GENERAL, &[blit], vk::Filter::NEAREST);
    });
    let expected = |at: u32| match (at % 296, at / 296) {
        (120..270, 120..140) => 3,
        (100..280, 70..170) => 2,
        _ => 1,
    };
    assert!(image.read() == (0..296 * 256).map(expected).collect::<Vec<u32>>());
}
