//! Passes the driver's messages to the application's callbacks. Every messenger of the process hears all of them.

use crate::abi::{Allocator, Handle, Out};
use crate::error::Result;
use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
use gpu_core::report::{self, Level};
use parking_lot::RwLock;
use std::ffi::CString;

/// The lock is held during callbacks, so none is made after its messenger is destroyed.
static MESSENGERS: RwLock<Vec<vk::DebugUtilsMessengerEXT>> = RwLock::new(Vec::new());

pub struct Messenger {
    severities: Severity,
    kinds: Kind,
    callback: vk::PFN_vkDebugUtilsMessengerCallbackEXT,
    user_data: *mut std::ffi::c_void,
}

pub fn create(
    _: vk::Instance,
    info: &vk::DebugUtilsMessengerCreateInfoEXT,
    _: Allocator,
    out: Out<vk::DebugUtilsMessengerEXT>,
) -> Result {
    let (severities, kinds) = (info.message_severity, info.message_type);
    let messenger =
        Handle::create(Messenger { severities, kinds, callback: info.pfn_user_callback, user_data: info.p_user_data })?;
    report::listen(hear);
    MESSENGERS.write().push(messenger);
    out.set(messenger);
    Ok(())
}

pub fn destroy(_: vk::Instance, messenger: vk::DebugUtilsMessengerEXT, _: Allocator) {
    MESSENGERS.write().retain(|other| *other != messenger);
    // SAFETY: valid usage, and nothing can find it any more.
    unsafe { messenger.destroy() }
}

fn deliver(severity: Severity, kinds: Kind, data: &vk::DebugUtilsMessengerCallbackDataEXT) {
    for messenger in MESSENGERS.read_recursive().iter() {
        // SAFETY: a listed messenger is live, and its callback takes these arguments on any thread.
        unsafe {
            let Messenger { severities, kinds: wanted, callback, user_data } = *messenger.get();
            if let Some(callback) = callback.filter(|_| severities.intersects(severity) && wanted.intersects(kinds)) {
                callback(severity, kinds, data, user_data);
            }
        }
    }
}

pub fn submit(_: vk::Instance, severity: Severity, kinds: Kind, data: &vk::DebugUtilsMessengerCallbackDataEXT) {
    deliver(severity, kinds, data);
}

fn hear(level: Level, message: &str) {
    let (severity, kinds) = match level {
        Level::Output => (Severity::INFO, Kind::GENERAL),
        Level::Warning => (Severity::WARNING, Kind::GENERAL),
        Level::Error => (Severity::ERROR, Kind::GENERAL | Kind::VALIDATION),
    };
    let message = CString::new(message.replace('\0', "\\0")).expect("no zero byte is left");
    deliver(
        severity,
        kinds,
        &vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(c"tilepipe").message(&message),
    );
}
