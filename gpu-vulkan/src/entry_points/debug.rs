//! The entry points of debugging.

use crate::abi::{Object, destroy};
use crate::debug::{labels, messenger, names};
use ash::vk::{CommandBuffer, DebugUtilsMessengerEXT, Instance, Queue};

super::row::entry_points! {
    Instance {
        PFN_vkCreateDebugUtilsMessengerEXT: messenger::create, Only(ext::debug_utils);
        PFN_vkDestroyDebugUtilsMessengerEXT: destroy::<Instance, DebugUtilsMessengerEXT>, Only(ext::debug_utils);
        PFN_vkSubmitDebugUtilsMessageEXT: messenger::submit, Only(ext::debug_utils);
    }
    Device {
        PFN_vkSetDebugUtilsObjectNameEXT: [unsafe 2] names::set_name, Only(ext::debug_utils);
        PFN_vkSetDebugUtilsObjectTagEXT: names::set_tag, Only(ext::debug_utils);
        PFN_vkCmdBeginDebugUtilsLabelEXT: [unsafe 2] labels::begin::<Object<CommandBuffer>>, Only(ext::debug_utils);
        PFN_vkCmdEndDebugUtilsLabelEXT: labels::end::<Object<CommandBuffer>>, Only(ext::debug_utils);
        PFN_vkCmdInsertDebugUtilsLabelEXT: [unsafe 2] labels::insert::<Object<CommandBuffer>>, Only(ext::debug_utils);
        PFN_vkQueueBeginDebugUtilsLabelEXT: [unsafe 2] labels::begin::<Object<Queue>>, Only(ext::debug_utils);
        PFN_vkQueueEndDebugUtilsLabelEXT: labels::end::<Object<Queue>>, Only(ext::debug_utils);
        PFN_vkQueueInsertDebugUtilsLabelEXT: [unsafe 2] labels::insert::<Object<Queue>>, Only(ext::debug_utils);
    }
}
