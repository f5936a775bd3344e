//! Opens a Vulkan device through `ash` with the driver linked in.

use ash::vk;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let entry = vulkan_tilepipe::entry();
    // SAFETY: every create info is valid, and each object is destroyed after its last use.
    unsafe {
        let instance = entry.create_instance(&vk::InstanceCreateInfo::default(), None)?;
        let physical = instance.enumerate_physical_devices()?[0];
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(physical, &info, None)?;
        println!("opened {:?}", instance.get_physical_device_properties(physical).device_name_as_c_str()?);
        device.destroy_device(None);
        instance.destroy_instance(None);
    }
    Ok(())
}
