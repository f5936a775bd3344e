//! Hands the loader a driver that is part of the program, with `VK_LUNARG_direct_driver_loading`.
//!
//! The machine's own devices and layers stay, and tilepipe joins them. An older loader lacks the extension.

use ash::vk;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A program in another language opens the library that it ships, and looks this function up.
    let find = vulkan_tilepipe::vk_icdGetInstanceProcAddr;
    let drivers = [vk::DirectDriverLoadingInfoLUNARG::default().pfn_get_instance_proc_addr(Some(find))];
    let mode = vk::DirectDriverLoadingModeLUNARG::INCLUSIVE;
    let mut bundled = vk::DirectDriverLoadingListLUNARG::default().mode(mode).drivers(&drivers);
    let extensions = [ash::lunarg::direct_driver_loading::NAME.as_ptr()];
    let info = vk::InstanceCreateInfo::default().enabled_extension_names(&extensions).push_next(&mut bundled);
    // SAFETY: the library is the Vulkan loader, the info is valid, and the instance is destroyed after its last use.
    unsafe {
        let entry = ash::Entry::load()?;
        let instance = entry.create_instance(&info, None)?;
        let devices = instance.enumerate_physical_devices()?.into_iter();
        let best = devices
            .map(|device| instance.get_physical_device_properties(device))
            .min_by_key(|properties| properties.device_type == vk::PhysicalDeviceType::CPU)
            .ok_or("there is no device")?;
        println!("chose {:?}", best.device_name_as_c_str()?);
        instance.destroy_instance(None);
    }
    Ok(())
}
