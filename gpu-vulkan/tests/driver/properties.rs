//! What the device says of itself, as programs use it.

use crate::gpu::*;
use ash::vk;

#[test]
fn twice_the_size_of_a_small_plane_holds_two() {
    let gpu = Gpu::new();
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).extent(EXTENT.into());
    let info = info.format(vk::Format::G8_B8_R8_3PLANE_420_UNORM).flags(vk::ImageCreateFlags::DISJOINT);
    let info = info.samples(vk::SampleCountFlags::TYPE_1).mip_levels(1).array_layers(1);
    let aspect = vk::ImageAspectFlags::PLANE_1;
    unsafe {
        let image = make!(gpu, create_image, destroy_image, info.usage(vk::ImageUsageFlags::TRANSFER_SRC));
        let mut plane = vk::ImagePlaneMemoryRequirementsInfo::default().plane_aspect(aspect);
        let question = vk::ImageMemoryRequirementsInfo2::default().image(image).push_next(&mut plane);
        let mut answer = vk::MemoryRequirements2::default();
        gpu.vk.get_image_memory_requirements2(&question, &mut answer);
        let needs = answer.memory_requirements;

        let mut plane = vk::BindImagePlaneMemoryInfo::default().plane_aspect(aspect);
        let second = vk::BindImageMemoryInfo::default().image(image).push_next(&mut plane);
        let second = second.memory(gpu.memory(needs.size(2 * needs.size)));
        assert_eq!(
            gpu.vk.bind_image_memory2(&[second.memory_offset(needs.size.next_multiple_of(needs.alignment))]),
            Ok(())
        );
    }
}

#[test]
fn a_mask_of_all_mesh_views_can_be_made_by_a_shift() {
    let gpu = Gpu::new();
    let mut mesh = vk::PhysicalDeviceMeshShaderPropertiesEXT::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut mesh);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut all) };
    assert!(1u32.checked_shl(mesh.max_mesh_multiview_view_count).is_some_and(|end| end > 1 << 6));
}

#[test]
fn wgpu_gets_a_1_1_device_however_the_driver_was_found() {
    let application = vk::ApplicationInfo::default().engine_name(c"wgpu-hal").api_version(vk::API_VERSION_1_3);
    let info = vk::InstanceCreateInfo::default().application_info(&application);
    unsafe {
        let instance = vulkan_tilepipe::entry().create_instance(&info, None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        assert_eq!(vk::api_version_minor(instance.get_physical_device_properties(physical).api_version), 1);
        let extensions = instance.enumerate_device_extension_properties(physical).unwrap();
        let lists = |name| extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        assert!(lists(ash::khr::ray_query::NAME) && !lists(ash::khr::driver_properties::NAME));
        instance.destroy_instance(None);
    }
}
