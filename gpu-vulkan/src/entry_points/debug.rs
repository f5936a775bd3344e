//! The entry points of debugging.

use crate::abi::{Object, destroy};
use crate::debug::{labels, markers, messenger, names};
use ash::vk::{
    CommandBuffer, DebugMarkerObjectTagInfoEXT, DebugUtilsMessengerEXT, DebugUtilsObjectTagInfoEXT, Instance, Queue,
};

super::row::entry_points! {
    Instance {
        PFN_vkCreateDebugUtilsMessengerEXT: messenger::create, Only(ext::debug_utils);
        PFN_vkDestroyDebugUtilsMessengerEXT: destroy::<Instance, DebugUtilsMessengerEXT>, Only(ext::debug_utils);
        PFN_vkSubmitDebugUtilsMessageEXT: messenger::submit, Only(ext::debug_utils);
    }
    Device {
        PFN_vkSetDebugUtilsObjectNameEXT: [unsafe 2] names::set_name, Only(ext::debug_utils);
        PFN_vkSetDebugUtilsObjectTagEXT: names::set_tag::<DebugUtilsObjectTagInfoEXT>, Only(ext::debug_utils);
        PFN_vkCmdBeginDebugUtilsLabelEXT: [unsafe 2] labels::begin::<Object<CommandBuffer>>, Only(ext::debug_utils);
        PFN_vkCmdEndDebugUtilsLabelEXT: labels::end::<Object<CommandBuffer>>, Only(ext::debug_utils);
        PFN_vkCmdInsertDebugUtilsLabelEXT: [unsafe 2] labels::insert::<Object<CommandBuffer>>, Only(ext::debug_utils);
        PFN_vkDebugMarkerSetObjectNameEXT: [unsafe 2] markers::set_name, Only(ext::debug_marker);
        PFN_vkDebugMarkerSetObjectTagEXT: names::set_tag::<DebugMarkerObjectTagInfoEXT>, Only(ext::debug_marker);
        PFN_vkCmdDebugMarkerBeginEXT: [unsafe 2] markers::begin, Only(ext::debug_marker);
        PFN_vkCmdDebugMarkerEndEXT: labels::end::<Object<CommandBuffer>>, Only(ext::debug_marker);
        PFN_vkCmdDebugMarkerInsertEXT: [unsafe 2] markers::insert, Only(ext::debug_marker);
        PFN_vkQueueBeginDebugUtilsLabelEXT: [unsafe 2] labels::begin::<Object<Queue>>, Only(ext::debug_utils);
        PFN_vkQueueEndDebugUtilsLabelEXT: labels::end::<Object<Queue>>, Only(ext::debug_utils);
        PFN_vkQueueInsertDebugUtilsLabelEXT: [unsafe 2] labels::insert::<Object<Queue>>, Only(ext::debug_utils);
    }
}
