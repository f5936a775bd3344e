//! Shader objects, descriptors that lie in buffers and heaps, generated commands, and views that differ by the descriptor.

use crate::compute::{ADD, COMPUTE, pipeline};
use crate::gpu::*;
use crate::registry::addresses::AddressRange;
use crate::registry::{generated, heaps};
use ash::vk::{self, DescriptorType as Kind, ShaderStageFlags as Stage};

/// An entry point that ash lacks.
unsafe fn command<Function>(gpu: &Gpu, name: &std::ffi::CStr) -> Function {
    unsafe { std::mem::transmute_copy(&gpu.instance.get_device_proc_addr(gpu.vk.handle(), name.as_ptr()).unwrap()) }
}

fn address(gpu: &Gpu, buffer: &Buffer) -> u64 {
    unsafe { gpu.vk.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer.vk)) }
}

fn bind_storage(gpu: &Gpu, commands: vk::CommandBuffer, buffer: &Buffer) {
    let (layout, set) = gpu.set(&[Kind::STORAGE_BUFFER]);
    let range = [vk::DescriptorBufferInfo::default().buffer(buffer.vk).range(vk::WHOLE_SIZE)];
    let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(Kind::STORAGE_BUFFER);
    unsafe {
        gpu.vk.update_descriptor_sets(&[write.buffer_info(&range)], &[]);
        gpu.vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        gpu.vk.cmd_push_constants(commands, layout, Stage::ALL, 0, &10u32.to_ne_bytes());
    }
}

#[test]
fn a_shader_object_runs_from_its_binary_unless_that_is_damaged() {
    let gpu = Gpu::new();
    let objects = ash::ext::shader_object::Device::new(&gpu.instance, &gpu.vk);
    let create = |kind, code: &[u8]| unsafe {
        let info = vk::ShaderCreateInfoEXT::default().stage(Stage::COMPUTE).name(c"main").code_type(kind).code(code);
        objects.create_shaders(&[info], None).map(|made| made[0]).map_err(|error| error.1)
    };
    let original = create(vk::ShaderCodeTypeEXT::SPIRV, bytemuck::cast_slice(&spirv(ADD))).unwrap();
    let mut binary = unsafe { objects.get_shader_binary_data(original) }.unwrap();
    let copy = create(vk::ShaderCodeTypeEXT::BINARY, &binary).unwrap();
    let buffer = gpu.buffer(&[0; 3]);
    gpu.run(|vk, commands| unsafe {
        bind_storage(&gpu, commands, &buffer);
        for shader in [original, copy] {
            objects.cmd_bind_shaders(commands, &[Stage::COMPUTE], &[shader]);
            vk.cmd_dispatch(commands, 1, 1, 1);
        }
    });
    assert_eq!(buffer.read(), [20, 22, 0]);
    binary[100] ^= 1;
    assert_eq!(create(vk::ShaderCodeTypeEXT::BINARY, &binary), Err(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT));
    [original, copy].into_iter().for_each(|shader| unsafe { objects.destroy_shader(shader, None) });
}

#[test]
fn a_descriptor_in_a_buffer_is_read_when_the_dispatch_runs_and_may_be_garbage() {
    let gpu = Gpu::new();
    let buffers = ash::ext::descriptor_buffer::Device::new(&gpu.instance, &gpu.vk);
    let (layout, _) = gpu.set(&[Kind::STORAGE_BUFFER]);
    let add = pipeline(&gpu, gpu.shader(ADD), layout).unwrap();
    let (target, table) = (gpu.buffer(&[0; 2]), gpu.buffer(&[0xdead_beef; 64]));
    let mut sizes = vk::PhysicalDeviceDescriptorBufferPropertiesEXT::default();
    unsafe {
        gpu.instance.get_physical_device_properties2(
            gpu.physical,
            &mut vk::PhysicalDeviceProperties2::default().push_next(&mut sizes),
        );
        let range = vk::DescriptorAddressInfoEXT::default().address(address(&gpu, &target)).range(8);
        let asked = vk::DescriptorGetInfoEXT::default().ty(Kind::STORAGE_BUFFER);
        let mut descriptor = vec![0; sizes.storage_buffer_descriptor_size];
        buffers.get_descriptor(&asked.data(vk::DescriptorDataEXT { p_storage_buffer: &range }), &mut descriptor);
        gpu.run(|vk, commands| {
            vk.cmd_bind_pipeline(commands, COMPUTE, add);
            buffers.cmd_bind_descriptor_buffers(
                commands,
                &[vk::DescriptorBufferBindingInfoEXT::default().address(address(&gpu, &table))],
            );
            buffers.cmd_set_descriptor_buffer_offsets(commands, COMPUTE, layout, 0, &[0], &[0]);
            vk.cmd_push_constants(commands, layout, Stage::ALL, 0, &10u32.to_ne_bytes());
            vk.cmd_dispatch(commands, 1, 1, 1);
            vk.cmd_update_buffer(commands, table.vk, 0, &descriptor);
            vk.cmd_pipeline_barrier2(commands, &Default::default());
            vk.cmd_dispatch(commands, 1, 1, 1);
        });
    }
    assert_eq!(target.read(), [10, 11]);
}

#[test]
fn push_data_picks_a_descriptor_of_a_heap_and_a_wild_index_picks_none() {
    type Write =
        unsafe extern "system" fn(vk::Device, u32, &heaps::ResourceDescriptorInfo, &heaps::HostRange) -> vk::Result;
    type Record<Info> = unsafe extern "system" fn(vk::CommandBuffer, &Info);
    const STRIDE_WORDS: usize = 64;
    let gpu = Gpu::new();
    let targets = [(); 2].map(|()| gpu.buffer(&[0; 2]));
    let host_range =
        |words: &mut [u32]| heaps::HostRange { address: words.as_mut_ptr().cast(), size: size_of_val(words) };
    let mut words = [0; 2 * STRIDE_WORDS];
    for (target, place) in targets.iter().zip(words.chunks_mut(STRIDE_WORDS)) {
        let range = AddressRange { address: address(&gpu, target), size: 8 };
        let info = heaps::ResourceDescriptorInfo {
            ty: Kind::STORAGE_BUFFER,
            p_data: (&raw const range).cast(),
            ..Default::default()
        };
        unsafe {
            command::<Write>(&gpu, c"vkWriteResourceDescriptorsEXT")(gpu.vk.handle(), 1, &info, &host_range(place))
        }
        .result()
        .unwrap();
    }
    let range = AddressRange { address: address(&gpu, &gpu.buffer(&words)), size: size_of_val(&words) as u64 };
    let mut mapping = heaps::Mapping {
        binding_count: 1,
        resource_mask: !0,
        source: heaps::sources::PUSH_INDEX,
        ..Default::default()
    };
    mapping.data.direct.index_offset = 4;
    mapping.data.direct.index_stride = 4 * STRIDE_WORDS as u32;
    let mappings = heaps::MappingInfo { mapping_count: 1, p_mappings: &mapping, ..Default::default() };
    let stage = vk::PipelineShaderStageCreateInfo { p_next: (&raw const mappings).cast(), ..Default::default() };
    let stage = stage.stage(Stage::COMPUTE).name(c"main").module(gpu.shader(ADD));
    let flags = vk::PipelineCreateFlags2KHR::from_raw(heaps::PIPELINE_USES_HEAPS);
    let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(flags);
    let infos = [vk::ComputePipelineCreateInfo::default().stage(stage).push_next(&mut flags)];
    gpu.run(|vk, commands| unsafe {
        let add = vk.create_compute_pipelines(Default::default(), &infos, None).unwrap()[0];
        gpu.at_end(move |vk| vk.destroy_pipeline(add, None));
        vk.cmd_bind_pipeline(commands, COMPUTE, add);
        command::<Record<_>>(&gpu, c"vkCmdBindResourceHeapEXT")(
            commands,
            &heaps::BindHeapInfo { range, ..Default::default() },
        );
        for mut amount_and_index in [[10, 1], [20, 0], [30, 1 << 20]] {
            let info = heaps::PushDataInfo { data: host_range(&mut amount_and_index), ..Default::default() };
            command::<Record<_>>(&gpu, c"vkCmdPushDataEXT")(commands, &info);
            vk.cmd_dispatch(commands, 1, 1, 1);
        }
    });
    assert_eq!(targets.map(|target| target.read()), [[20, 21], [10, 11]]);
}

#[test]
fn generated_commands_push_and_dispatch_as_often_as_their_count_says() {
    use generated::{
        CommandsLayoutCreateInfo, CommandsLayoutToken, GeneratedCommandsInfo, IndirectCommandsLayout, tokens,
    };
    type Create = unsafe extern "system" fn(
        vk::Device,
        &CommandsLayoutCreateInfo,
        usize,
        &mut IndirectCommandsLayout,
    ) -> vk::Result;
    type Destroy = unsafe extern "system" fn(vk::Device, IndirectCommandsLayout, usize);
    type Execute = unsafe extern "system" fn(vk::CommandBuffer, vk::Bool32, &GeneratedCommandsInfo);
    let gpu = Gpu::new();
    let add = pipeline(&gpu, gpu.shader(ADD), gpu.set(&[Kind::STORAGE_BUFFER]).0).unwrap();
    let amount = vk::PushConstantRange::default().size(4);
    let tokens = [
        CommandsLayoutToken { ty: tokens::PUSH_CONSTANT, p_data: (&raw const amount).cast(), ..Default::default() },
        CommandsLayoutToken { ty: tokens::DISPATCH, offset: 4, ..Default::default() },
    ];
    let layout =
        CommandsLayoutCreateInfo { stride: 16, token_count: 2, p_tokens: tokens.as_ptr(), ..Default::default() };
    let mut info = GeneratedCommandsInfo {
        address: address(&gpu, &gpu.buffer([[100, 2, 1, 1], [20, 1, 1, 1], [3000, 2, 1, 1]].as_flattened())),
        size: 48,
        max_sequence_count: 3,
        sequence_count_address: address(&gpu, &gpu.buffer(&[2])),
        ..Default::default()
    };
    let target = gpu.buffer(&[0; 4]);
    unsafe {
        command::<Create>(&gpu, c"vkCreateIndirectCommandsLayoutEXT")(gpu.vk.handle(), &layout, 0, &mut info.layout)
            .result()
            .unwrap();
        gpu.run(|vk, commands| {
            vk.cmd_bind_pipeline(commands, COMPUTE, add);
            bind_storage(&gpu, commands, &target);
            command::<Execute>(&gpu, c"vkCmdExecuteGeneratedCommandsEXT")(commands, vk::FALSE, &info);
        });
        command::<Destroy>(&gpu, c"vkDestroyIndirectCommandsLayoutEXT")(gpu.vk.handle(), info.layout, 0);
    }
    assert_eq!(target.read(), [120, 122, 102, 103]);
}

#[test]
fn a_sliced_view_shows_its_slices_to_storage_and_the_whole_volume_to_sampling() {
    let source = "
        @group(0) @binding(0) var slices: texture_storage_3d<r32uint, write>;
        @group(0) @binding(1) var volume: texture_3d<u32>;
        @compute @workgroup_size(1, 1, 4) fn main(@builtin(local_invocation_id) at: vec3u) {
            textureStore(slices, at, vec4u(10 * textureDimensions(volume).z + textureDimensions(slices).z));
        }";
    let gpu = Gpu::new();
    let kinds = [Kind::STORAGE_IMAGE, Kind::SAMPLED_IMAGE];
    let (layout, set) = gpu.set(&kinds);
    let texels = gpu.buffer(&[0; 5]);
    let (format, extent) = (vk::Format::R32_UINT, vk::Extent3D { width: 1, height: 1, depth: 5 });
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_3D).format(format).extent(extent);
    let info = info.mip_levels(1).array_layers(1).samples(vk::SampleCountFlags::TYPE_1);
    let usage = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_SRC;
    gpu.run(|vk, commands| unsafe {
        let image = make!(gpu, create_image, destroy_image, info.usage(usage));
        vk.bind_image_memory(image, gpu.memory(vk.get_image_memory_requirements(image)), 0).unwrap();
        let mut slices = vk::ImageViewSlicedCreateInfoEXT::default().slice_offset(1).slice_count(2);
        let info = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_3D).format(format);
        let info = info.subresource_range(whole(vk::ImageAspectFlags::COLOR)).push_next(&mut slices);
        let view =
            [vk::DescriptorImageInfo::default().image_view(make!(gpu, create_image_view, destroy_image_view, info))];
        let write = vk::WriteDescriptorSet::default().dst_set(set).image_info(&view);
        vk.update_descriptor_sets(&[0, 1].map(|i| write.dst_binding(i).descriptor_type(kinds[i as usize])), &[]);
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, gpu.shader(source), layout).unwrap());
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_dispatch(commands, 1, 1, 1);
        let region = vk::BufferImageCopy::default().image_subresource(COLOR_LEVEL).image_extent(extent);
        vk.cmd_copy_image_to_buffer(commands, image, GENERAL, texels.vk, &[region]);
    });
    assert_eq!(texels.read(), [0, 52, 52, 0, 0]);
}
