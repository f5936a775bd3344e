//! Dispatches and the descriptors that they read.

use crate::gpu::*;
use ash::prelude::VkResult;
use ash::vk;
use gpu_core::float_mode::FloatMode;

pub const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
pub const ADD: &str = "
    @group(0) @binding(0) var<storage, read_write> words: array<u32>;
    var<immediate> amount: u32;
    @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) { words[id.x] += amount + id.x; }";

pub fn pipeline(gpu: &Gpu, module: vk::ShaderModule, layout: vk::PipelineLayout) -> VkResult<vk::Pipeline> {
    let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
    let infos = [vk::ComputePipelineCreateInfo::default().stage(stage.module(module)).layout(layout)];
    let pipeline = unsafe { gpu.vk.create_compute_pipelines(Default::default(), &infos, None) }.map_err(|e| e.1)?[0];
    gpu.at_end(move |vk| unsafe { vk.destroy_pipeline(pipeline, None) });
    Ok(pipeline)
}

#[test]
fn dynamic_offsets_move_a_buffer_between_dispatches() {
    let (gpu, kind) = (Gpu::new(), vk::DescriptorType::STORAGE_BUFFER_DYNAMIC);
    let ((layout, set), buffer) = (gpu.set(&[kind]), gpu.buffer(&[0; 12]));
    let pipeline = pipeline(&gpu, gpu.shader(ADD), layout).unwrap();
    let range = [vk::DescriptorBufferInfo { buffer: buffer.vk, offset: 16, range: 16 }];
    let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(kind).buffer_info(&range);
    gpu.run(|vk, commands| unsafe {
        vk.update_descriptor_sets(&[write], &[]);
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline);
        for (offset, amount) in [(0, 10u32), (16, 20)] {
            vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[offset]);
            vk.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, &amount.to_ne_bytes());
            vk.cmd_dispatch(commands, 2, 1, 1);
        }
    });
    assert_eq!(buffer.read(), [0, 0, 0, 0, 10, 11, 12, 13, 20, 21, 22, 23]);
}

#[test]
fn the_callers_float_mode_changes_no_bit_and_is_kept() {
    let source = "
        @group(0) @binding(0) var<storage, read_write> words: array<f32>;
        fn divide(x: f32, y: f32) -> f32 { return x / y; }
        @compute @workgroup_size(1) fn main() {
            words[0] = divide(words[0], 6.0);
            words[1] = divide(words[1], 2.0);
            words[2] = divide(5.0, 6.0);
            words[3] = divide(bitcast<f32>(4u), 2.0);
        }";
    let (gpu, kind) = (Gpu::new(), vk::DescriptorType::STORAGE_BUFFER);
    let ((layout, set), buffer, module) =
        (gpu.set(&[kind]), gpu.buffer(&[5f32.to_bits(), 4, 0, 0]), gpu.shader(source));
    let range = [vk::DescriptorBufferInfo::default().buffer(buffer.vk).range(vk::WHOLE_SIZE)];
    let dispatch = |vk: &ash::Device, commands| unsafe {
        let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(kind).buffer_info(&range);
        vk.update_descriptor_sets(&[write], &[]);
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, module, layout).unwrap());
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_dispatch(commands, 1, 1, 1);
    };
    let mode_after = || {
        gpu.run(dispatch);
        FloatMode::current()
    };
    assert_eq!(unsafe { FloatMode::UNUSUAL.during(mode_after) }, FloatMode::UNUSUAL);
    assert_eq!(buffer.read(), [(5f32 / 6.0).to_bits(), 2].repeat(2));
}

#[test]
fn an_indirect_dispatch_reads_a_set_written_by_template() {
    let (gpu, kind) = (Gpu::new(), vk::DescriptorType::STORAGE_BUFFER);
    let ((layout, set), buffer, groups) = (gpu.set(&[kind]), gpu.buffer(&[0; 8]), gpu.buffer(&[0; 4]));
    let pipeline = pipeline(&gpu, gpu.shader(ADD), layout).unwrap();
    let data = [Default::default(), vk::DescriptorBufferInfo::default().buffer(buffer.vk).range(vk::WHOLE_SIZE)];
    let entry = vk::DescriptorUpdateTemplateEntry::default().descriptor_count(1).descriptor_type(kind);
    let entries = [entry.offset(size_of_val(&data[0]))];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
    gpu.run(|vk, commands| unsafe {
        let template = make!(gpu, create_descriptor_update_template, destroy_descriptor_update_template, info);
        vk.update_descriptor_set_with_template(set, template, data.as_ptr().cast());
        vk.cmd_update_buffer(commands, groups.vk, 4, bytemuck::cast_slice(&[3u32, 1, 1]));
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline);
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, &1u32.to_ne_bytes());
        vk.cmd_dispatch_indirect(commands, groups.vk, 4);
    });
    assert_eq!(buffer.read(), [1, 2, 3, 4, 5, 6, 0, 0]);
}

#[test]
fn texel_buffers_convert_and_stay_inside_their_views() {
    let source = "
        layout(local_size_x = 4) in;
        layout(binding = 0) uniform samplerBuffer colors;
        layout(binding = 1, rg16ui) uniform uimageBuffer pairs;
        layout(binding = 2, r32ui) uniform uimageBuffer total;
        void main() {
            int i = int(gl_GlobalInvocationID.x);
            uvec4 color = uvec4(round(texelFetch(colors, i) * 255.0));
            imageStore(pairs, i, imageLoad(pairs, i) + color.rbga);
            imageAtomicAdd(total, 0, uint(textureSize(colors) + 10 * imageSize(pairs)));
        }";
    use vk::DescriptorType as Kind;
    let (gpu, kinds) =
        (Gpu::new(), [Kind::UNIFORM_TEXEL_BUFFER, Kind::STORAGE_TEXEL_BUFFER, Kind::STORAGE_TEXEL_BUFFER]);
    let (layout, set) = gpu.set(&kinds);
    let buffer = gpu.buffer(&[9, 9, 9, 9, 0x0001_0002, 0x0003_0004, 9, 9, 0x10, 0x20, 0x30, 9, 0]);
    let views = [
        (vk::Format::B8G8R8A8_UNORM, 16, 8),
        (vk::Format::R16G16_UINT, 32, 12),
        (vk::Format::R32_UINT, 48, vk::WHOLE_SIZE),
    ];
    let pipeline = pipeline(&gpu, gpu.glsl("comp", source), layout).unwrap();
    gpu.run(|vk, commands| unsafe {
        for (binding, ((format, offset, range), kind)) in (0..).zip(views.into_iter().zip(kinds)) {
            let info = vk::BufferViewCreateInfo::default().buffer(buffer.vk).format(format).offset(offset).range(range);
            let view = [make!(gpu, create_buffer_view, destroy_buffer_view, info)];
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(kind);
            vk.update_descriptor_sets(&[write.texel_buffer_view(&view)], &[]);
        }
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline);
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(buffer.read()[8..], [0x0002_0011, 0x0004_0023, 0x30, 9, 4 * 32]);
}

#[test]
fn words_that_are_not_spirv_make_no_pipeline() {
    let gpu = Gpu::new();
    let info = vk::ShaderModuleCreateInfo::default().code(&[1, 2, 3, 4, 5, 6]);
    let module = unsafe { make!(gpu, create_shader_module, destroy_shader_module, info) };
    assert!(pipeline(&gpu, module, gpu.set(&[]).0).is_err());
}

#[test]
fn a_damaged_pipeline_cache_is_ignored() {
    let gpu = Gpu::new();
    let data_of = |initial: &[u8]| unsafe {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(initial);
        gpu.vk.get_pipeline_cache_data(make!(gpu, create_pipeline_cache, destroy_pipeline_cache, info)).unwrap()
    };
    let clean = data_of(&[]);
    assert_eq!([data_of(&clean[..7]), data_of(&[0xff; 999])], [clean.clone(), clean]);
}
