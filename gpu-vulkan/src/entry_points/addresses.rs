//! The entry points that name memory by its device address.

use crate::commands::addresses;
use crate::commands::work::{GROUPS, INDICES, VERTICES};

super::row::entry_points! {
    Device {
        Newer as vkCmdBindIndexBuffer3KHR: addresses::index_buffer, Only(khr::device_address_commands);
        Newer as vkCmdBindVertexBuffers3KHR: [unsafe 4] addresses::vertex_buffers, Only(khr::device_address_commands);
        Newer as vkCmdDrawIndirect2KHR: addresses::draw::<VERTICES>, Only(khr::device_address_commands);
        Newer as vkCmdDrawIndexedIndirect2KHR: addresses::draw::<INDICES>, Only(khr::device_address_commands);
        Newer as vkCmdDrawMeshTasksIndirect2EXT: addresses::draw::<GROUPS>, Only(khr::device_address_commands);
        Newer as vkCmdDrawIndirectCount2KHR: addresses::draw_counted::<VERTICES>, Only(khr::device_address_commands);
        Newer as vkCmdDrawIndexedIndirectCount2KHR:
            addresses::draw_counted::<INDICES>, Only(khr::device_address_commands);
        Newer as vkCmdDrawMeshTasksIndirectCount2EXT:
            addresses::draw_counted::<GROUPS>, Only(khr::device_address_commands);
        Newer as vkCmdDispatchIndirect2KHR: addresses::dispatch, Only(khr::device_address_commands);
        Newer as vkCmdCopyMemoryKHR: [unsafe 2] addresses::copy, Only(khr::device_address_commands);
        Newer as vkCmdCopyMemoryToImageKHR:
            [unsafe 2] addresses::copy_texels::<true>, Only(khr::device_address_commands);
        Newer as vkCmdCopyImageToMemoryKHR:
            [unsafe 2] addresses::copy_texels::<false>, Only(khr::device_address_commands);
        Newer as vkCmdUpdateMemoryKHR: [unsafe 5] addresses::update, Only(khr::device_address_commands);
        Newer as vkCmdFillMemoryKHR: addresses::fill, Only(khr::device_address_commands);
        Newer as vkCmdCopyQueryPoolResultsToMemoryKHR: addresses::copy_queries, Only(khr::device_address_commands);
        Newer as vkCmdBeginConditionalRendering2EXT: addresses::begin_condition, Only(khr::device_address_commands);
        Newer as vkCmdBindTransformFeedbackBuffers2EXT:
            [unsafe 4] addresses::capture_buffers, Only(khr::device_address_commands);
        Newer as vkCmdBeginTransformFeedback2EXT:
            [unsafe 4] addresses::switch_capture::<true>, Only(khr::device_address_commands);
        Newer as vkCmdEndTransformFeedback2EXT:
            [unsafe 4] addresses::switch_capture::<false>, Only(khr::device_address_commands);
        Newer as vkCmdDrawIndirectByteCount2EXT: addresses::draw_captured, Only(khr::device_address_commands);
        Newer as vkCreateAccelerationStructure2KHR: crate::structure::create_at, Only(khr::device_address_commands);
        Newer as vkCmdCopyMemoryIndirectKHR: addresses::copy_listed, Only(khr::copy_memory_indirect);
        Newer as vkCmdCopyMemoryToImageIndirectKHR: [unsafe 2] addresses::copy_listed_texels, Only(khr::copy_memory_indirect);
    }
}
