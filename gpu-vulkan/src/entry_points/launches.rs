//! The entry points of ray-tracing pipelines.

use crate::commands::launch;
use crate::pipeline::rays;

super::row::entry_points! {
    Device {
        PFN_vkCreateRayTracingPipelinesKHR: [unsafe 7] rays::create, Only(khr::ray_tracing_pipeline);
        PFN_vkGetRayTracingShaderGroupHandlesKHR: [unsafe 6] rays::handles, Only(khr::ray_tracing_pipeline);
        PFN_vkGetRayTracingCaptureReplayShaderGroupHandlesKHR: [unsafe 6] rays::handles, Only(khr::ray_tracing_pipeline);
        PFN_vkGetRayTracingShaderGroupStackSizeKHR: rays::stack_size, Only(khr::ray_tracing_pipeline);
        PFN_vkCmdSetRayTracingPipelineStackSizeKHR: launch::set_stack_size, Only(khr::ray_tracing_pipeline);
        PFN_vkCmdTraceRaysKHR: launch::direct, Only(khr::ray_tracing_pipeline);
        PFN_vkCmdTraceRaysIndirectKHR: launch::sized, Only(khr::ray_tracing_pipeline);
        PFN_vkCmdTraceRaysIndirect2KHR: launch::indirect, Only(khr::ray_tracing_maintenance1);
    }
}
