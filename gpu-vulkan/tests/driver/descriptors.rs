//! Pushed, inline, null and run-time arrays of descriptors, and device addresses.

use crate::compute::{COMPUTE, pipeline};
use crate::gpu::*;
use ash::vk::{self, DescriptorType as Kind};

const ALL: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL;
const SUM: &str = "
    @group(0) @binding(0) var<storage, read_write> sum: vec4u;
    @group(0) @binding(1) var<uniform> amount: vec4u;
    @compute @workgroup_size(1) fn main() { sum += amount; }";

fn layouts(
    gpu: &Gpu,
    bindings: &[(Kind, u32)],
    info: vk::DescriptorSetLayoutCreateInfo,
) -> (vk::DescriptorSetLayout, vk::PipelineLayout) {
    let describe = |(binding, &(kind, count))| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(binding)
            .descriptor_type(kind)
            .descriptor_count(count)
            .stage_flags(ALL)
    };
    let bindings: Vec<_> = (0..).zip(bindings).map(describe).collect();
    unsafe {
        let sets = [make!(gpu, create_descriptor_set_layout, destroy_descriptor_set_layout, info.bindings(&bindings))];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        (sets[0], make!(gpu, create_pipeline_layout, destroy_pipeline_layout, info))
    }
}

fn allocate(gpu: &Gpu, layout: vk::DescriptorSetLayout, variable_count: u32) -> vk::DescriptorSet {
    let (layouts, counts) = ([layout], [variable_count]);
    let mut counts = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(&counts);
    unsafe {
        let pool = make!(
            gpu,
            create_descriptor_pool,
            destroy_descriptor_pool,
            vk::DescriptorPoolCreateInfo::default().max_sets(1)
        );
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        gpu.vk.allocate_descriptor_sets(&info.push_next(&mut counts)).unwrap()[0]
    }
}

pub fn all_of(buffer: vk::Buffer) -> vk::DescriptorBufferInfo {
    vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }
}

pub fn write(binding: u32, kind: Kind, buffers: &[vk::DescriptorBufferInfo]) -> vk::WriteDescriptorSet<'_> {
    vk::WriteDescriptorSet::default().dst_binding(binding).descriptor_type(kind).buffer_info(buffers)
}

#[test]
fn a_push_keeps_what_earlier_ones_left_and_a_null_buffer_reads_zero() {
    let gpu = Gpu::new();
    let info =
        vk::DescriptorSetLayoutCreateInfo::default().flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
    let (_, layout) = layouts(&gpu, &[(Kind::STORAGE_BUFFER, 1), (Kind::UNIFORM_BUFFER, 1)], info);
    let [sum, ones, tens] = [0, 1, 10].map(|word| gpu.buffer(&[word; 4]));
    let push = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu.vk);
    gpu.run(|vk, commands| unsafe {
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, gpu.shader(SUM), layout).unwrap());
        push.cmd_push_descriptor_set(
            commands,
            COMPUTE,
            layout,
            0,
            &[write(0, Kind::STORAGE_BUFFER, &[all_of(sum.vk)])],
        );
        for amount in [ones.vk, tens.vk, vk::Buffer::null()] {
            push.cmd_push_descriptor_set(
                commands,
                COMPUTE,
                layout,
                0,
                &[write(1, Kind::UNIFORM_BUFFER, &[all_of(amount)])],
            );
            vk.cmd_dispatch(commands, 1, 1, 1);
        }
    });
    assert_eq!(sum.read(), [11; 4]);
}

#[test]
fn a_set_is_bound_again_after_a_push_and_after_a_secondary_buffer() {
    let gpu = Gpu::new();
    let bindings = [(Kind::STORAGE_BUFFER, 1), (Kind::UNIFORM_BUFFER, 1)];
    let (set_layout, layout) = layouts(&gpu, &bindings, Default::default());
    let flags = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
    let (_, push_layout) = layouts(&gpu, &bindings, vk::DescriptorSetLayoutCreateInfo::default().flags(flags));
    let [sum, ones, tens] = [0, 1, 10].map(|word| gpu.buffer(&[word; 4]));
    let buffers = [sum.vk, ones.vk, tens.vk].map(|buffer| [all_of(buffer)]);
    let writes = |amount: usize| [write(0, bindings[0].0, &buffers[0]), write(1, bindings[1].0, &buffers[amount])];
    let [of_ones, of_tens] = [1, 2].map(|amount| {
        let set = allocate(&gpu, set_layout, 0);
        unsafe { gpu.vk.update_descriptor_sets(&writes(amount).map(|write| write.dst_set(set)), &[]) };
        set
    });
    let pipeline = pipeline(&gpu, gpu.shader(SUM), layout).unwrap();
    let add = |vk: &ash::Device, commands, set| unsafe {
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline);
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_dispatch(commands, 1, 1, 1);
    };
    let secondary = gpu.record(Some(Default::default()), |vk, commands| add(vk, commands, of_tens)).unwrap();
    let push = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu.vk);
    gpu.run(|vk, commands| unsafe {
        add(vk, commands, of_ones);
        add(vk, commands, of_ones);
        vk.cmd_execute_commands(commands, &[secondary]);
        add(vk, commands, of_ones);
        push.cmd_push_descriptor_set(commands, COMPUTE, push_layout, 0, &writes(2));
        add(vk, commands, of_ones);
    });
    assert_eq!(sum.read(), [14; 4]);
}

#[test]
fn an_inline_block_is_a_uniform_buffer() {
    let gpu = Gpu::new();
    let (set, layout) =
        layouts(&gpu, &[(Kind::STORAGE_BUFFER, 1), (Kind::INLINE_UNIFORM_BLOCK, 16)], Default::default());
    let (set, sum) = (allocate(&gpu, set, 0), gpu.buffer(&[1; 4]));
    let mut block = vk::WriteDescriptorSetInlineUniformBlock::default().data(bytemuck::cast_slice(&[5u32, 6]));
    let inline =
        write(1, Kind::INLINE_UNIFORM_BLOCK, &[]).dst_array_element(4).descriptor_count(8).push_next(&mut block);
    gpu.run(|vk, commands| unsafe {
        vk.update_descriptor_sets(
            &[write(0, Kind::STORAGE_BUFFER, &[all_of(sum.vk)]).dst_set(set), inline.dst_set(set)],
            &[],
        );
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, gpu.shader(SUM), layout).unwrap());
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(sum.read(), [1, 6, 7, 1]);
}

#[test]
fn a_run_time_array_written_after_its_bind_ends_at_its_count() {
    let source = "#extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Count { uint count; } counts[];
        void main() { atomicAdd(counts[nonuniformEXT(gl_LocalInvocationIndex)].count, 1); }";
    let (gpu, flags) = (
        Gpu::new(),
        [vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT | vk::DescriptorBindingFlags::UPDATE_AFTER_BIND],
    );
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let (set, layout) = layouts(
        &gpu,
        &[(Kind::STORAGE_BUFFER, 500_000)],
        vk::DescriptorSetLayoutCreateInfo::default().push_next(&mut flags),
    );
    let (set, counts) = (allocate(&gpu, set, 3), [(); 3].map(|()| gpu.buffer(&[0])));
    gpu.run(|vk, commands| unsafe {
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, gpu.glsl("comp", source), layout).unwrap());
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_dispatch(commands, 1, 1, 1);
        let buffers = counts.each_ref().map(|buffer| all_of(buffer.vk));
        vk.update_descriptor_sets(&[write(0, Kind::STORAGE_BUFFER, &buffers).dst_set(set)], &[]);
    });
    assert_eq!(counts.map(|buffer| buffer.read()[0]), [1, 1, 6]);
}

#[test]
fn the_index_of_a_buffer_may_vary_without_saying_so() {
    let source = "layout(local_size_x = 3) in;
        layout(binding = 0) buffer Word { uint word; } words[3];
        void main() { words[gl_LocalInvocationIndex].word += gl_LocalInvocationIndex; }";
    let gpu = Gpu::new();
    let (set, layout) = layouts(&gpu, &[(Kind::STORAGE_BUFFER, 3)], Default::default());
    let (set, words) = (allocate(&gpu, set, 0), [10, 20, 30].map(|word| gpu.buffer(&[word])));
    gpu.run(|vk, commands| unsafe {
        let buffers = words.each_ref().map(|buffer| all_of(buffer.vk));
        vk.update_descriptor_sets(&[write(0, Kind::STORAGE_BUFFER, &buffers).dst_set(set)], &[]);
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, gpu.glsl("comp", source), layout).unwrap());
        vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
        vk.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(words.map(|buffer| buffer.read()[0]), [10, 21, 32]);
}

#[test]
fn a_device_address_reaches_its_buffer() {
    let source = "#extension GL_EXT_buffer_reference : require
        layout(local_size_x = 4) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
        layout(push_constant) uniform Push { Words words; };
        void main() { words.at[gl_LocalInvocationIndex] = 7; }";
    let gpu = Gpu::new();
    let (layout, buffer) = (gpu.set(&[]).0, gpu.buffer(&[0; 3]));
    gpu.run(|vk, commands| unsafe {
        let address = vk.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer.vk)) + 4;
        vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(&gpu, gpu.glsl("comp", source), layout).unwrap());
        vk.cmd_push_constants(commands, layout, ALL, 0, &address.to_ne_bytes());
        vk.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(buffer.read(), [0, 7, 7]);
}

/// A set of one array of storage buffers, whose unused elements any thread may write at any time.
fn bindless(gpu: &Gpu, count: u32) -> (vk::DescriptorSetLayout, vk::PipelineLayout) {
    use vk::DescriptorBindingFlags as Flags;
    let flags = [Flags::UPDATE_AFTER_BIND | Flags::UPDATE_UNUSED_WHILE_PENDING | Flags::PARTIALLY_BOUND];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let info = vk::DescriptorSetLayoutCreateInfo::default().push_next(&mut flags);
    layouts(gpu, &[(Kind::STORAGE_BUFFER, count)], info)
}

fn write_element(vk: &ash::Device, set: vk::DescriptorSet, index: u32, buffer: vk::Buffer) {
    let buffers = [all_of(buffer)];
    let write = write(0, Kind::STORAGE_BUFFER, &buffers).dst_set(set).dst_array_element(index);
    unsafe { vk.update_descriptor_sets(&[write], &[]) };
}

/// Adds one to each buffer whose index is that of a workgroup.
fn counter(gpu: &Gpu, layout: vk::PipelineLayout, count: u32) -> vk::Pipeline {
    let source = format!(
        "layout(binding = 0) buffer Count {{ uint count; }} counts[{count}];
        void main() {{ atomicAdd(counts[gl_WorkGroupID.x].count, 1); }}"
    );
    pipeline(gpu, gpu.glsl("comp", &source), layout).unwrap()
}

#[test]
fn threads_write_different_elements_of_a_new_set() {
    // A long array makes the first write slow, so that the other thread's falls into it.
    const COUNT: u32 = 100_000;
    const WRITTEN: u32 = 2000;
    const ROUNDS: u32 = 16;
    let gpu = Gpu::new();
    let (set_layout, layout) = bindless(&gpu, COUNT);
    let pipeline = counter(&gpu, layout, COUNT);
    let counts = [(); 2].map(|()| gpu.buffer(&[0]));
    for _ in 0..ROUNDS {
        let set = allocate(&gpu, set_layout, 0);
        let start = &std::sync::Barrier::new(2);
        let vk = &gpu.vk;
        std::thread::scope(|scope| {
            for (first, buffer) in [(0, counts[0].vk), (1, counts[1].vk)] {
                scope.spawn(move || {
                    start.wait();
                    (first..WRITTEN).step_by(2).for_each(|index| write_element(vk, set, index, buffer));
                });
            }
        });
        gpu.run(|vk, commands| unsafe {
            vk.cmd_bind_pipeline(commands, COMPUTE, pipeline);
            vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
            vk.cmd_dispatch(commands, WRITTEN, 1, 1);
        });
    }
    assert_eq!(counts.map(|buffer| buffer.read()[0]), [ROUNDS * WRITTEN / 2; 2]);
}

#[test]
fn unused_elements_are_written_while_the_queue_runs() {
    const DISPATCHES: u32 = 500;
    let gpu = Gpu::new();
    for count in [4, 100] {
        let (set_layout, layout) = bindless(&gpu, count);
        let pipeline = counter(&gpu, layout, count);
        let set = allocate(&gpu, set_layout, 0);
        let [used, unused] = [(); 2].map(|()| gpu.buffer(&[0]));
        write_element(&gpu.vk, set, 0, used.vk);
        let fence = gpu.submit(|vk, commands| unsafe {
            vk.cmd_bind_pipeline(commands, COMPUTE, pipeline);
            for _ in 0..DISPATCHES {
                vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
                vk.cmd_dispatch(commands, 1, 1, 1);
            }
        });
        while !unsafe { gpu.vk.get_fence_status(fence) }.unwrap() {
            (1..count).for_each(|index| write_element(&gpu.vk, set, index, unused.vk));
        }
        assert_eq!([used.read(), unused.read()], [[DISPATCHES], [0]]);
    }
}
