//! What a shader controls, and what a set has forgotten, cannot harm the process.

use crate::compute::{ADD, COMPUTE, pipeline};
use crate::gpu::*;
use crate::images::{unbound, view_info};
use ash::vk::{self, DescriptorType as Kind};

/// A set whose bindings are partially bound arrays of two, and its pipeline layout.
fn partial_set(gpu: &Gpu, kinds: [Kind; 2]) -> (vk::PipelineLayout, vk::DescriptorSet) {
    let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(2).stage_flags(vk::ShaderStageFlags::ALL);
    let bindings = [0, 1].map(|i| binding.binding(i).descriptor_type(kinds[i as usize]));
    let flags = [vk::DescriptorBindingFlags::PARTIALLY_BOUND; 2];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let sizes = kinds.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 2 });
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut flags);
        let layouts = [make!(gpu, create_descriptor_set_layout, destroy_descriptor_set_layout, info)];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = make!(gpu, create_descriptor_pool, destroy_descriptor_pool, info);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
        (
            make!(gpu, create_pipeline_layout, destroy_pipeline_layout, layout),
            gpu.vk.allocate_descriptor_sets(&info).unwrap()[0],
        )
    }
}

#[test]
fn a_partially_bound_set_outlives_what_it_names() {
    let source = "
        enable wgpu_binding_array;
        struct Words { at: array<u32> }
        @group(0) @binding(0) var<storage, read_write> data: binding_array<Words, 2>;
        @group(0) @binding(1) var t: binding_array<texture_2d<u32>, 2>;
        @compute @workgroup_size(1) fn main() {
            let wild = data[0].at[0];
            data[0].at[0] = 1 + data[wild].at[9] + textureLoad(t[wild], vec2i(), 0).x + textureLoad(t[0], vec2i(), 0).x;
            data[wild].at[0] = 5;
        }";
    let (gpu, format) = (Gpu::new(), vk::Format::R32_UINT);
    let ((layout, set), out) = (partial_set(&gpu, [Kind::STORAGE_BUFFER, Kind::SAMPLED_IMAGE]), gpu.buffer(&[77]));
    gpu.run(|vk, commands| unsafe {
        // Large enough to be a mapping of its own, which freeing would remove.
        let memory = vk.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(1 << 20), None).unwrap();
        let (buffer, image) = (
            vk.create_buffer(&vk::BufferCreateInfo::default().size(64), None).unwrap(),
            unbound(&gpu, format, Default::default()),
        );
        vk.bind_buffer_memory(buffer, memory, 0).unwrap();
        vk.bind_image_memory(image, memory, 4096).unwrap();
        let view = vk.create_image_view(&view_info(image, format), None).unwrap();
        let buffers =
            [out.vk, buffer].map(|buffer| vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE });
        let (images, write) =
            ([vk::DescriptorImageInfo::default().image_view(view)], vk::WriteDescriptorSet::default().dst_set(set));
        let of_image =
            write.dst_binding(1).dst_array_element(1).descriptor_type(Kind::SAMPLED_IMAGE).image_info(&images);
        vk.update_descriptor_sets(&[write.descriptor_type(Kind::STORAGE_BUFFER).buffer_info(&buffers), of_image], &[]);
        vk.destroy_image_view(view, None);
        vk.destroy_buffer(buffer, None);
        vk.free_memory(memory, None);
        let copy = vk::CopyDescriptorSet::default().src_set(set).src_binding(1).src_array_element(1);
        vk.update_descriptor_sets(&[], &[copy.dst_set(set).dst_binding(1).descriptor_count(1)]);
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, gpu.shader(source), layout).unwrap());
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(out.read(), [1]);
}

#[test]
fn wild_device_addresses_stay_inside_the_buffer_that_they_name() {
    let source = "
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(local_size_x = 64) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
        layout(push_constant) uniform Push { uvec2 own; };
        void main() {
            uint i = gl_GlobalInvocationID.x, hash = i * 2654435761u;
            // Other tests have the low slots.
            uint slot = i % 4 == 0 ? 0 : i % 4 == 1 ? hash | 0x20000 : own.y;
            Words wild = Words(uvec2(own.x + 16 + (hash >> i % 32 + 1 & ~3u), slot));
            wild.at[0] = 7;
            if (wild.at[0] + atomicAdd(wild.at[1], 1) != 0) { Words(own).at[0] = 0; }
            if (i == 0) { Words(own).at[3] = 2; }
        }";
    let gpu = Gpu::new();
    let (layout, memory) = (gpu.set(&[]).0, gpu.memory(vk::MemoryRequirements::default().size(4096)));
    let info = vk::BufferCreateInfo::default().size(16).usage(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
    let words = unsafe { gpu.vk.map_memory(memory, 0, 4096, Default::default()) }.unwrap().cast::<[u32; 1024]>();
    gpu.run(|vk, commands| unsafe {
        let buffer = make!(gpu, create_buffer, destroy_buffer, info);
        vk.bind_buffer_memory(buffer, memory, 64).unwrap();
        words.write([1; _]);
        let address = vk.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, gpu.glsl("comp", source), layout).unwrap());
        vk.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, &address.to_ne_bytes());
        vk.cmd_dispatch(commands, 64, 1, 1);
    });
    assert_eq!(unsafe { *words }, std::array::from_fn(|i| if i == 16 + 3 { 2 } else { 1 }));
}

#[test]
fn a_wild_indirect_dispatch_does_nothing_or_loses_the_device() {
    let lost = Err(vk::Result::ERROR_DEVICE_LOST);
    for (groups, expected) in [([u32::MAX, 0, u32::MAX], Ok(())), ([u32::MAX; 3], lost), ([1, 1, 1 << 16], lost)] {
        let gpu = Gpu::new();
        let ((layout, set), groups) = (gpu.set(&[Kind::STORAGE_BUFFER]), gpu.buffer(&groups));
        let fence = gpu.submit(|vk, commands| unsafe {
            vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, gpu.shader(ADD), layout).unwrap());
            vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
            vk.cmd_dispatch_indirect(commands, groups.vk, 0);
        });
        assert_eq!(gpu.wait(fence), expected);
    }
}
