//! What an application attaches to objects, and the messages that it gets back.

use crate::gpu::*;
use ash::vk;
use std::ffi::c_void;
use std::sync::Mutex;

type Heard = Mutex<Vec<String>>;

unsafe extern "system" fn note(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    heard: *mut c_void,
) -> vk::Bool32 {
    unsafe {
        (*heard.cast::<Heard>()).lock().unwrap().push((*data).message_as_c_str().unwrap().to_string_lossy().into())
    };
    vk::FALSE
}

/// The messages of these severities that the process gives during `work`.
fn messages(gpu: &Gpu, severities: vk::DebugUtilsMessageSeverityFlagsEXT, work: impl FnOnce()) -> String {
    let (utils, heard) = (ash::ext::debug_utils::Instance::new(&gpu.entry, &gpu.instance), Heard::default());
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(severities)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::GENERAL)
        .pfn_user_callback(Some(note))
        .user_data((&raw const heard).cast_mut().cast());
    let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) }.unwrap();
    work();
    unsafe { utils.destroy_debug_utils_messenger(messenger, None) };
    heard.into_inner().unwrap().join("\n")
}

#[test]
fn a_messenger_hears_the_cause_of_an_error() {
    use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
    let (gpu, info) = (Gpu::new(), vk::MemoryAllocateInfo::default().allocation_size(1).memory_type_index(77));
    let hears = |severity| {
        messages(&gpu, severity, || _ = unsafe { gpu.vk.allocate_memory(&info, None) }).contains("memory type 77")
    };
    assert_eq!([Severity::ERROR, Severity::INFO].map(hears), [true, false]);
}

#[test]
fn private_data_ends_with_its_object() {
    let gpu = Gpu::new();
    unsafe {
        let slot = make!(gpu, create_private_data_slot, destroy_private_data_slot, Default::default());
        for word in 1..9 {
            let fence = gpu.vk.create_fence(&Default::default(), None).unwrap();
            assert_eq!(gpu.vk.get_private_data(fence, slot), 0);
            gpu.vk.set_private_data(fence, slot, word).unwrap();
            assert_eq!(gpu.vk.get_private_data(fence, slot), word);
            gpu.vk.destroy_fence(fence, None);
        }
    }
}
