//! What is unsupported or out of range is an error.

use crate::gpu::*;
use ash::vk;

#[test]
fn a_device_is_refused_what_it_lacks() {
    let gpu = Gpu::new();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    let error = |info| unsafe { gpu.instance.create_device(gpu.physical, &info, None).err() };
    let sparse = vk::PhysicalDeviceFeatures::default().sparse_residency16_samples(true);
    let mut protected = vk::PhysicalDeviceVulkan11Features::default().protected_memory(true);
    let names = [ash::khr::video_queue::NAME.as_ptr()];
    assert_eq!(error(info.enabled_features(&sparse)), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
    assert_eq!(error(info.push_next(&mut protected)), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
    assert_eq!(error(info.enabled_extension_names(&names)), Some(vk::Result::ERROR_EXTENSION_NOT_PRESENT));
}

#[test]
fn commands_of_extensions_need_their_extension() {
    let gpu = Gpu::new();
    let names = [c"vkTrimCommandPool", c"vkTrimCommandPoolKHR", c"vkQueuePresentKHR", c"vkCreateDevice"];
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let bare = unsafe {
        gpu.instance.create_device(gpu.physical, &vk::DeviceCreateInfo::default().queue_create_infos(&queues), None)
    }
    .unwrap();
    let found = |device: &ash::Device| {
        names.map(|name| unsafe { gpu.instance.get_device_proc_addr(device.handle(), name.as_ptr()).is_some() })
    };
    assert_eq!([found(&bare), found(&gpu.vk)], [[true, false, false, false], [true, true, true, false]]);
    unsafe { bare.destroy_device(None) };
}

#[test]
fn unsupported_and_huge_resources_are_errors() {
    let (gpu, format) = (Gpu::new(), vk::Format::PVRTC1_2BPP_UNORM_BLOCK_IMG);
    let image = vk::ImageCreateInfo::default().format(format).extent(EXTENT.into()).mip_levels(1).array_layers(1);
    let memory = vk::MemoryAllocateInfo::default().allocation_size(1 << 50);
    unsafe {
        let features = gpu.instance.get_physical_device_format_properties(gpu.physical, format);
        assert!(features.optimal_tiling_features.is_empty());
        assert_eq!(gpu.vk.create_image(&image, None), Err(vk::Result::ERROR_FEATURE_NOT_PRESENT));
        assert_eq!(gpu.vk.allocate_memory(&memory, None), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    }
}

#[test]
fn a_bad_command_fails_the_end_of_its_buffer() {
    let gpu = Gpu::new();
    let buffer = gpu.buffer(&[0; 4]);
    unsafe {
        let overrun = gpu.record(None, |vk, commands| vk.cmd_fill_buffer(commands, buffer.vk, 8, 12, 0));
        assert_eq!(overrun, Err(vk::Result::ERROR_UNKNOWN));
        let viewports = gpu.record(None, |vk, commands| vk.cmd_set_viewport(commands, 0, &[Default::default(); 17]));
        assert_eq!(viewports, Err(vk::Result::ERROR_UNKNOWN));
    }
}

#[test]
fn work_that_cannot_run_loses_only_its_own_device() {
    let gpu = Gpu::new();
    let fence = gpu.submit(|vk, commands| unsafe { vk.cmd_dispatch(commands, 1, 1, 1) });
    assert_eq!(gpu.wait(fence), Err(vk::Result::ERROR_DEVICE_LOST));
    assert_eq!(unsafe { gpu.vk.device_wait_idle() }, Err(vk::Result::ERROR_DEVICE_LOST));
    let other = Gpu::new();
    assert_eq!(other.wait(other.submit(|_, _| {})), Ok(()));
}
