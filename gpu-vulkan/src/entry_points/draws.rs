//! The entry points of draws, dispatches and dynamic state.

use crate::commands::{bind, capture, order, state, work};
use crate::physical::rasterizer;

super::row::entry_points! {
    PhysicalDevice {
        PFN_vkGetPhysicalDeviceMultisamplePropertiesEXT: rasterizer::sample_grid, Only(ext::sample_locations);
        PFN_vkGetPhysicalDeviceFragmentShadingRatesKHR: [unsafe 3] rasterizer::shading_rates, Only(khr::fragment_shading_rate);
    }
    Device {
        PFN_vkCmdSetViewport: [unsafe 4] state::viewports;
        PFN_vkCmdSetScissor: [unsafe 4] state::scissors;
        PFN_vkCmdSetLineWidth: state::line_width;
        PFN_vkCmdSetDepthBias: state::depth_bias;
        PFN_vkCmdSetBlendConstants: state::blend_constants;
        PFN_vkCmdSetDepthBounds: state::depth_bounds;
        PFN_vkCmdSetStencilCompareMask: state::stencil_compare_mask;
        PFN_vkCmdSetStencilWriteMask: state::stencil_write_mask;
        PFN_vkCmdSetStencilReference: state::stencil_reference;
        PFN_vkCmdDraw: work::draw;
        PFN_vkCmdDrawIndexed: work::draw_indexed;
        PFN_vkCmdDrawIndirect: work::draw_indirect::<{ work::VERTICES }>;
        PFN_vkCmdDrawIndexedIndirect: work::draw_indirect::<{ work::INDICES }>;
        PFN_vkCmdDispatch: work::dispatch;
        PFN_vkCmdDispatchBase: work::dispatch_base, Since(1, khr::device_group);
        PFN_vkCmdDispatchIndirect: work::dispatch_indirect;
        PFN_vkCmdDrawIndirectCount: work::draw_counted::<{ work::VERTICES }>, Since(2, khr::draw_indirect_count);
        PFN_vkCmdDrawIndexedIndirectCount: work::draw_counted::<{ work::INDICES }>, Since(2, khr::draw_indirect_count);
        PFN_vkCmdSetCullMode: state::cull_mode, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetFrontFace: state::front_face, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetPrimitiveTopology: state::primitive_topology, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetViewportWithCount: [unsafe 3] state::all_viewports, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetScissorWithCount: [unsafe 3] state::all_scissors, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetDepthTestEnable: state::depth_test_enable, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetDepthWriteEnable: state::depth_write_enable, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetDepthCompareOp: state::depth_compare_op, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetDepthBoundsTestEnable: state::depth_bounds_test_enable, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetStencilTestEnable: state::stencil_test_enable, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetStencilOp: state::stencil_ops, Since(3, ext::extended_dynamic_state);
        PFN_vkCmdSetRasterizerDiscardEnable: state::rasterizer_discard_enable, Since(3, ext::extended_dynamic_state2);
        PFN_vkCmdSetDepthBiasEnable: state::depth_bias_enable, Since(3, ext::extended_dynamic_state2);
        PFN_vkCmdSetPrimitiveRestartEnable: state::primitive_restart_enable, Since(3, ext::extended_dynamic_state2);
        PFN_vkCmdSetLogicOpEXT: state::logic_op, Only(ext::extended_dynamic_state2);
        PFN_vkCmdSetPatchControlPointsEXT: state::patch_control_points, Only(ext::extended_dynamic_state2);
        PFN_vkCmdSetVertexInputEXT: [unsafe 5] state::vertex_input, Only(ext::vertex_input_dynamic_state);
        PFN_vkCmdSetColorWriteEnableEXT: [unsafe 3] state::color_writes, Only(ext::color_write_enable);
        PFN_vkCmdSetLineStippleKHR as vkCmdSetLineStippleEXT: state::line_stipple, Only(ext::line_rasterization);
        PFN_vkCmdSetLineStippleKHR as vkCmdSetLineStipple: state::line_stipple, Since(4, khr::line_rasterization);
        PFN_vkCmdSetDepthBias2EXT: [unsafe 2] state::depth_bias2, Only(ext::depth_bias_control);
        PFN_vkCmdSetTessellationDomainOriginEXT: state::tessellation_domain_origin, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetRasterizationStreamEXT: state::rasterization_stream, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetPolygonModeEXT: state::polygon_mode, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetProvokingVertexModeEXT: state::provoking_vertex_mode, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetLineRasterizationModeEXT: state::line_rasterization_mode, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetLineStippleEnableEXT: state::line_stipple_enable, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetDepthClampEnableEXT: state::depth_clamp_enable, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetDepthClipEnableEXT: state::depth_clip_enable, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetDepthClipNegativeOneToOneEXT: state::depth_clip_negative_one_to_one, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetRasterizationSamplesEXT: state::rasterization_samples, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetSampleMaskEXT: [unsafe 3] state::sample_mask, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetAlphaToCoverageEnableEXT: state::alpha_to_coverage_enable, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetAlphaToOneEnableEXT: state::alpha_to_one_enable, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetLogicOpEnableEXT: state::logic_op_enable, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetColorBlendEnableEXT: [unsafe 4] state::blends, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetColorBlendEquationEXT: [unsafe 4] state::equations, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetColorBlendAdvancedEXT: [unsafe 4] state::advanced_blends, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetColorWriteMaskEXT: [unsafe 4] state::write_masks, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetSampleLocationsEnableEXT: state::sample_locations_enable, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetConservativeRasterizationModeEXT: state::conservative_mode, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetExtraPrimitiveOverestimationSizeEXT: state::extra_overestimation, Only(ext::extended_dynamic_state3);
        PFN_vkCmdSetSampleLocationsEXT: [unsafe 2] state::locations_of_samples, Only(ext::sample_locations);
        PFN_vkCmdSetFragmentShadingRateKHR: state::fragment_shading_rate, Only(khr::fragment_shading_rate);
        Newer as vkCmdSetPrimitiveRestartIndexEXT: bind::restart_index, Only(ext::primitive_restart_index);
        PFN_vkCmdSetAttachmentFeedbackLoopEnableEXT:
            state::feedback_loop, Only(ext::attachment_feedback_loop_dynamic_state);
        PFN_vkCmdBeginConditionalRenderingEXT: [unsafe 2] work::begin_condition, Only(ext::conditional_rendering);
        PFN_vkCmdEndConditionalRenderingEXT: work::end_condition, Only(ext::conditional_rendering);
        PFN_vkCmdDrawMultiEXT: [unsafe 6] work::draw_many, Only(ext::multi_draw);
        PFN_vkCmdDrawMultiIndexedEXT: [unsafe 7] work::draw_many_indexed, Only(ext::multi_draw);
        PFN_vkCmdDrawMeshTasksEXT: work::draw_groups, Only(ext::mesh_shader);
        PFN_vkCmdDrawMeshTasksIndirectEXT: work::draw_indirect::<{ work::GROUPS }>, Only(ext::mesh_shader);
        PFN_vkCmdDrawMeshTasksIndirectCountEXT: work::draw_counted::<{ work::GROUPS }>, Only(ext::mesh_shader);
        PFN_vkCmdDrawMeshTasksNV: work::draw_group_range, Only(nv::mesh_shader);
        PFN_vkCmdDrawMeshTasksIndirectNV: work::draw_indirect::<{ work::GROUP_RANGE }>, Only(nv::mesh_shader);
        PFN_vkCmdDrawMeshTasksIndirectCountNV: work::draw_counted::<{ work::GROUP_RANGE }>, Only(nv::mesh_shader);
        PFN_vkCmdBindTransformFeedbackBuffersEXT: [unsafe 6] capture::bind_buffers, Only(ext::transform_feedback);
        PFN_vkCmdBeginTransformFeedbackEXT: [unsafe 5] capture::switch::<true>, Only(ext::transform_feedback);
        PFN_vkCmdEndTransformFeedbackEXT: [unsafe 5] capture::switch::<false>, Only(ext::transform_feedback);
        PFN_vkCmdDrawIndirectByteCountEXT: capture::draw, Only(ext::transform_feedback);
        PFN_vkCmdBeginQueryIndexedEXT: order::begin_stream_query, Only(ext::transform_feedback);
        PFN_vkCmdEndQueryIndexedEXT: order::end_stream_query, Only(ext::transform_feedback);
    }
}
