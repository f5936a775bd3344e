//! `VK_EXT_debug_marker`, the older form of labels and names.

use super::{labels, names};
use crate::abi::Object;
use crate::error::Result;
use ash::vk;

fn label<'a>(marker: &vk::DebugMarkerMarkerInfoEXT<'a>) -> vk::DebugUtilsLabelEXT<'a> {
    vk::DebugUtilsLabelEXT { p_label_name: marker.p_marker_name, ..Default::default() }
}

pub unsafe fn begin(commands: Object<vk::CommandBuffer>, marker: &vk::DebugMarkerMarkerInfoEXT) {
    // SAFETY: the name of a marker is a C string.
    unsafe { labels::begin(commands, &label(marker)) }
}

pub unsafe fn insert(commands: Object<vk::CommandBuffer>, marker: &vk::DebugMarkerMarkerInfoEXT) {
    // SAFETY: the name of a marker is a C string.
    unsafe { labels::insert(commands, &label(marker)) }
}

pub unsafe fn set_name(device: Object<vk::Device>, info: &vk::DebugMarkerObjectNameInfoEXT) -> Result {
    let named = vk::DebugUtilsObjectNameInfoEXT {
        // The types whose names are kept have the same numbers in both lists.
        object_type: vk::ObjectType::from_raw(info.object_type.as_raw()),
        object_handle: info.object,
        p_object_name: info.p_object_name,
        ..Default::default()
    };
    // SAFETY: the object is live, and the name is a C string.
    unsafe { names::set_name(device, &named) }
}
