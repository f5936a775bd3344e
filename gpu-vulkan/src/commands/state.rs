//! The commands that set dynamic state.

use super::Commands;
use crate::abi::array;
use crate::pipeline::values::{bias_unit, byte, color_write_enables, numbered, sample_locations};
use crate::pipeline::vertex_input;
use ash::vk::{self, ProvokingVertexModeEXT as Provoking, TessellationDomainOrigin as Origin};
use gpu_core::state::{self, BlendEquation, FragmentSize, StencilFace};
use gpu_runtime::DynamicValue::{self, *};
use gpu_runtime::Switch;

/// Defines commands that each set one value.
macro_rules! setters {
    ($($name:ident($($arg:ident: $type:ty),*) => $value:expr;)*) => {$(
        pub fn $name(mut commands: Commands, $($arg: $type),*) {
            commands.record(|raw| raw.set($value));
        }
    )*};
}

setters! {
    line_width(width: f32) => LineWidth(width);
    line_stipple(factor: u32, pattern: u16) => LineStipple([factor, pattern.into()]);
    depth_bias(constant: f32, clamp: f32, slope: f32)
        => DepthBias(state::DepthBias { constant, clamp, slope }, state::BiasUnit::default());
    depth_bounds(min: f32, max: f32) => DepthBounds([min, max]);
    blend_constants(color: &[f32; 4]) => BlendConstants(*color);
    stencil_compare_mask(faces: vk::StencilFaceFlags, mask: u32) => StencilCompareMask(faces, mask);
    stencil_write_mask(faces: vk::StencilFaceFlags, mask: u32) => StencilWriteMask(faces, mask);
    stencil_reference(faces: vk::StencilFaceFlags, reference: u32) => StencilReference(faces, reference);
    stencil_ops(
        faces: vk::StencilFaceFlags, fail: vk::StencilOp, pass: vk::StencilOp, depth_fail: vk::StencilOp,
        compare: vk::CompareOp
    ) => StencilOp(faces, StencilFace { compare, fail, depth_fail, pass });
    primitive_topology(topology: vk::PrimitiveTopology) => Switch::PrimitiveTopology(topology).into();
    primitive_restart_enable(on: vk::Bool32) => Switch::PrimitiveRestartEnable(on != vk::FALSE).into();
    rasterizer_discard_enable(on: vk::Bool32) => Switch::RasterizerDiscardEnable(on != vk::FALSE).into();
    cull_mode(mode: vk::CullModeFlags) => Switch::CullMode(mode).into();
    front_face(face: vk::FrontFace) => Switch::FrontFace(face).into();
    depth_bias_enable(on: vk::Bool32) => Switch::DepthBiasEnable(on != vk::FALSE).into();
    depth_test_enable(on: vk::Bool32) => Switch::DepthTestEnable(on != vk::FALSE).into();
    depth_write_enable(on: vk::Bool32) => Switch::DepthWriteEnable(on != vk::FALSE).into();
    depth_compare_op(op: vk::CompareOp) => Switch::DepthCompareOp(op).into();
    depth_bounds_test_enable(on: vk::Bool32) => Switch::DepthBoundsTestEnable(on != vk::FALSE).into();
    stencil_test_enable(on: vk::Bool32) => Switch::StencilTestEnable(on != vk::FALSE).into();
    logic_op(op: vk::LogicOp) => Switch::LogicOp(op).into();
    patch_control_points(vertices: u32) => Switch::PatchControlPoints(vertices).into();
    tessellation_domain_origin(origin: Origin) => Switch::TessellationDomainOrigin(origin).into();
    rasterization_stream(stream: u32) => Switch::RasterizationStream(stream).into();
    polygon_mode(mode: vk::PolygonMode) => Switch::PolygonMode(mode).into();
    provoking_vertex_mode(vertex: Provoking) => Switch::ProvokingVertexMode(vertex).into();
    line_rasterization_mode(mode: vk::LineRasterizationModeKHR) => Switch::LineRasterizationMode(mode).into();
    line_stipple_enable(on: vk::Bool32) => Switch::LineStippleEnable(on != vk::FALSE).into();
    depth_clamp_enable(on: vk::Bool32) => Switch::DepthClampEnable(on != vk::FALSE).into();
    depth_clip_enable(on: vk::Bool32) => Switch::DepthClipEnable(Some(on != vk::FALSE)).into();
    depth_clip_negative_one_to_one(on: vk::Bool32) => Switch::DepthClipNegativeOneToOne(on != vk::FALSE).into();
    rasterization_samples(count: vk::SampleCountFlags) => Switch::RasterizationSamples(count.as_raw()).into();
    alpha_to_coverage_enable(on: vk::Bool32) => Switch::AlphaToCoverageEnable(on != vk::FALSE).into();
    alpha_to_one_enable(on: vk::Bool32) => Switch::AlphaToOneEnable(on != vk::FALSE).into();
    logic_op_enable(on: vk::Bool32) => Switch::LogicOpEnable(on != vk::FALSE).into();
    sample_locations_enable(on: vk::Bool32) => Switch::SampleLocationsEnable(on != vk::FALSE).into();
    conservative_mode(mode: vk::ConservativeRasterizationModeEXT) => Switch::ConservativeRasterizationMode(mode).into();
    fragment_shading_rate(size: &vk::Extent2D, _combiners: *const [vk::FragmentShadingRateCombinerOpKHR; 2])
        => Switch::FragmentShadingRate(FragmentSize::within(*size)).into();
}

fn set_all(mut commands: Commands, values: impl IntoIterator<Item = DynamicValue>) {
    commands.record(|raw| values.into_iter().try_for_each(|value| raw.set(value)));
}

pub unsafe fn viewports(commands: Commands, first: u32, count: u32, viewports: *const vk::Viewport) {
    // SAFETY: `viewports` has `count` elements.
    set_all(commands, numbered(first, unsafe { array(viewports, count) }, Viewport));
}

pub unsafe fn scissors(commands: Commands, first: u32, count: u32, scissors: *const vk::Rect2D) {
    // SAFETY: `scissors` has `count` elements.
    set_all(commands, numbered(first, unsafe { array(scissors, count) }, Scissor));
}

pub unsafe fn all_viewports(mut commands: Commands, count: u32, all: *const vk::Viewport) {
    commands.record(|raw| raw.set(ViewportCount(byte(count))));
    // SAFETY: the array has `count` elements.
    unsafe { viewports(commands, 0, count, all) }
}

pub unsafe fn all_scissors(commands: Commands, count: u32, all: *const vk::Rect2D) {
    // SAFETY: the array has `count` elements.
    unsafe { scissors(commands, 0, count, all) }
}

pub unsafe fn color_writes(commands: Commands, count: u32, writes: *const vk::Bool32) {
    // SAFETY: `writes` has `count` elements.
    set_all(commands, [color_write_enables(unsafe { array(writes, count) })]);
}

pub unsafe fn sample_mask(commands: Commands, _: vk::SampleCountFlags, mask: *const u32) {
    // SAFETY: `mask` is null or has a word for the first 32 samples.
    set_all(commands, [Switch::SampleMask(unsafe { mask.as_ref() }.copied().unwrap_or(u32::MAX)).into()]);
}

pub unsafe fn blends(commands: Commands, first: u32, count: u32, blends: *const vk::Bool32) {
    // SAFETY: `blends` has `count` elements.
    set_all(
        commands,
        numbered(first, unsafe { array(blends, count) }, |index, on| ColorBlendEnable(index, on != vk::FALSE)),
    );
}

pub unsafe fn equations(commands: Commands, first: u32, count: u32, all: *const vk::ColorBlendEquationEXT) {
    let value = |index, e: vk::ColorBlendEquationEXT| {
        let color =
            BlendEquation { src: e.src_color_blend_factor, dst: e.dst_color_blend_factor, op: e.color_blend_op };
        let alpha =
            BlendEquation { src: e.src_alpha_blend_factor, dst: e.dst_alpha_blend_factor, op: e.alpha_blend_op };
        ColorBlendEquation(index, [color, alpha])
    };
    // SAFETY: `all` has `count` elements.
    set_all(commands, numbered(first, unsafe { array(all, count) }, value));
}

pub unsafe fn advanced_blends(commands: Commands, first: u32, count: u32, all: *const vk::ColorBlendAdvancedEXT) {
    let value = |index, blend: vk::ColorBlendAdvancedEXT| {
        let how = state::AdvancedBlend {
            src_premultiplied: blend.src_premultiplied != vk::FALSE,
            dst_premultiplied: blend.dst_premultiplied != vk::FALSE,
            overlap: blend.blend_overlap,
        };
        ColorBlendAdvanced(index, blend.advanced_blend_op, how)
    };
    // SAFETY: `all` has `count` elements.
    set_all(commands, numbered(first, unsafe { array(all, count) }, value));
}

pub unsafe fn depth_bias2(commands: Commands, info: &vk::DepthBiasInfoEXT) {
    let bias = state::DepthBias {
        constant: info.depth_bias_constant_factor,
        clamp: info.depth_bias_clamp,
        slope: info.depth_bias_slope_factor,
    };
    // SAFETY: `info.p_next` starts a valid chain.
    set_all(commands, [DepthBias(bias, unsafe { bias_unit(info.p_next) })]);
}

pub unsafe fn write_masks(commands: Commands, first: u32, count: u32, masks: *const vk::ColorComponentFlags) {
    // SAFETY: `masks` has `count` elements.
    set_all(commands, numbered(first, unsafe { array(masks, count) }, ColorWriteMask));
}

pub unsafe fn locations_of_samples(commands: Commands, info: &vk::SampleLocationsInfoEXT) {
    // SAFETY: `info` has its count of locations.
    set_all(commands, [Switch::SampleLocations(unsafe { sample_locations(info) }).into()]);
}

/// The limit is zero, so there is no other size.
pub fn extra_overestimation(_: Commands, _size: f32) {}

/// Shaders read an attachment's memory, which every barrier in a pass brings up to date, so a loop needs no notice.
pub fn feedback_loop(_: Commands, _: vk::ImageAspectFlags) {}

pub unsafe fn vertex_input(
    mut commands: Commands,
    buffer_count: u32,
    buffers: *const vk::VertexInputBindingDescription2EXT,
    attribute_count: u32,
    attributes: *const vk::VertexInputAttributeDescription2EXT,
) {
    // SAFETY: `buffers` has `buffer_count` elements, and `attributes` has `attribute_count` elements.
    let (buffers, attributes) = unsafe { (array(buffers, buffer_count), array(attributes, attribute_count)) };
    commands.record(|raw| {
        buffers.iter().try_for_each(|buffer| raw.set(Stride(byte(buffer.binding), buffer.stride)))?;
        raw.set_attributes(&vertex_input::attributes(buffers, attributes.iter().copied())?)
    });
}
