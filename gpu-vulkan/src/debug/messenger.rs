//! The entry points of messengers. The mailbox decides when their callbacks run.

use crate::abi::{Allocator, Out};
use crate::error::Result;
use crate::mailbox::{self, Subscription};
use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};

pub fn create(
    _: vk::Instance,
    info: &vk::DebugUtilsMessengerCreateInfoEXT,
    allocator: Allocator,
    out: Out<vk::DebugUtilsMessengerEXT>,
) -> Result {
    out.create(allocator, Subscription::new(info))
}

pub fn submit(_: vk::Instance, severity: Severity, kinds: Kind, data: &vk::DebugUtilsMessengerCallbackDataEXT) {
    mailbox::broadcast(severity, kinds, data);
}
