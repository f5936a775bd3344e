//! Where and when the callbacks of messengers run.

use crate::gpu::Gpu;
use crate::process::in_children;
use ash::vk;
use std::ffi::c_void;
use std::sync::Mutex;
use std::thread::ThreadId;

/// What a callback has heard, and on which threads.
struct Listener<'a> {
    gpu: &'a Gpu,
    heard: Mutex<Vec<(ThreadId, String)>>,
}

unsafe extern "system" fn note(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    listener: *mut c_void,
) -> vk::Bool32 {
    let listener = unsafe { &*listener.cast::<Listener>() };
    let text = unsafe { (*data).message_as_c_str() }.unwrap().to_string_lossy().into_owned();
    listener.heard.lock().unwrap().push((std::thread::current().id(), text));
    // This would hang under the queue's lock.
    let _ = unsafe { listener.gpu.vk.device_wait_idle() };
    vk::FALSE
}

/// The messages that have arrived by the end of `work`, all of which must have come on this thread.
fn messages(gpu: &Gpu, work: impl FnOnce()) -> Vec<String> {
    let utils = ash::ext::debug_utils::Instance::new(&gpu.entry, &gpu.instance);
    let listener = Listener { gpu, heard: Mutex::default() };
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(!vk::DebugUtilsMessageSeverityFlagsEXT::empty())
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::GENERAL)
        .pfn_user_callback(Some(note))
        .user_data((&raw const listener).cast_mut().cast());
    let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) }.unwrap();
    work();
    let heard = std::mem::take(&mut *listener.heard.lock().unwrap());
    unsafe { utils.destroy_debug_utils_messenger(messenger, None) };
    assert!(heard.iter().all(|(thread, _)| *thread == std::thread::current().id()));
    heard.into_iter().map(|(_, text)| text).collect()
}

#[test]
fn the_loss_of_a_device_is_heard_within_the_wait_and_under_no_lock() {
    let body = |_| {
        let gpu = Gpu::new();
        let heard = messages(&gpu, || {
            // Nothing is bound, which only the queue's thread finds out.
            let fence = gpu.submit(|vk, commands| unsafe { vk.cmd_dispatch(commands, 1, 1, 1) });
            assert_eq!(gpu.wait(fence), Err(vk::Result::ERROR_DEVICE_LOST));
        });
        assert!(matches!(&heard[..], [only] if only.contains("the device is lost")), "{heard:?}");
    };
    in_children(1, body, |errors| assert_eq!(errors.lines().count(), 1, "{errors}"));
}

#[test]
fn a_flood_of_prints_is_cut_short_and_counted_but_an_error_gets_through() {
    use gpu_core::report::{self, Level};
    const PRINTS: usize = 5000;
    let body = |_| {
        let gpu = Gpu::new();
        let heard = messages(&gpu, || {
            // Like a worker, this thread makes no Vulkan call.
            let flood = || {
                (0..PRINTS).for_each(|_| report::say(Level::Output, &"x".repeat(1000)));
                report::error(&"the last word");
            };
            std::thread::spawn(flood).join().unwrap();
            unsafe { gpu.vk.device_wait_idle() }.unwrap();
        });
        let [prints @ .., error, warning] = &heard[..] else { panic!("{heard:?}") };
        assert_eq!(error, "the last word");
        assert!(warning.starts_with(&format!("{} messages found no room", PRINTS - prints.len())), "{warning}");
    };
    in_children(1, body, |errors| assert_eq!(errors.lines().count(), PRINTS + 1));
}
