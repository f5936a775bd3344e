//! The commands that set dynamic state.

use super::Commands;
use crate::abi::array;
use crate::pipeline::vertex_input;
use ash::vk::{self, ProvokingVertexModeEXT as Provoking, TessellationDomainOrigin as Origin};
use gpu_core::state::{self, BlendEquation, StencilFace};
use gpu_runtime::DynamicValue::{self, *};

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
    depth_bias(constant: f32, clamp: f32, slope: f32) => DepthBias(state::DepthBias { constant, clamp, slope });
    depth_bounds(min: f32, max: f32) => DepthBounds([min, max]);
    blend_constants(color: &[f32; 4]) => BlendConstants(*color);
    stencil_compare_mask(faces: vk::StencilFaceFlags, mask: u32) => StencilCompareMask(faces, mask);
    stencil_write_mask(faces: vk::StencilFaceFlags, mask: u32) => StencilWriteMask(faces, mask);
    stencil_reference(faces: vk::StencilFaceFlags, reference: u32) => StencilReference(faces, reference);
    stencil_ops(
        faces: vk::StencilFaceFlags, fail: vk::StencilOp, pass: vk::StencilOp, depth_fail: vk::StencilOp,
        compare: vk::CompareOp
    ) => StencilOps(faces, StencilFace { compare, fail, depth_fail, pass });
    topology(topology: vk::PrimitiveTopology) => Topology(topology);
    primitive_restart(on: vk::Bool32) => PrimitiveRestart(on != vk::FALSE);
    rasterizer_discard(on: vk::Bool32) => RasterizerDiscard(on != vk::FALSE);
    cull_mode(mode: vk::CullModeFlags) => CullMode(mode);
    front_face(face: vk::FrontFace) => FrontFace(face);
    biases_depth(on: vk::Bool32) => BiasesDepth(on != vk::FALSE);
    tests_depth(on: vk::Bool32) => TestsDepth(on != vk::FALSE);
    writes_depth(on: vk::Bool32) => WritesDepth(on != vk::FALSE);
    depth_compare(op: vk::CompareOp) => DepthCompare(op);
    bounds_depth(on: vk::Bool32) => BoundsDepth(on != vk::FALSE);
    tests_stencil(on: vk::Bool32) => TestsStencil(on != vk::FALSE);
    logic_op(op: vk::LogicOp) => LogicOp(op);
    patch_size(vertices: u32) => PatchSize(vertices);
    domain_origin(origin: Origin) => DomainStartsBelow(origin == Origin::LOWER_LEFT);
    stream(stream: u32) => Stream(stream);
    polygon_mode(mode: vk::PolygonMode) => PolygonMode(mode);
    provoking_vertex(vertex: Provoking) => ProvokesLast(vertex == Provoking::LAST_VERTEX);
    line_mode(mode: vk::LineRasterizationModeKHR) => LineMode(mode);
    stipples_lines(on: vk::Bool32) => StipplesLines(on != vk::FALSE);
    clamps_depth(on: vk::Bool32) => ClampsDepth(on != vk::FALSE);
    clips_depth(on: vk::Bool32) => ClipsDepth(on != vk::FALSE);
    negative_one_to_one(on: vk::Bool32) => NegativeOneToOne(on != vk::FALSE);
    samples(count: vk::SampleCountFlags) => Samples(count.as_raw());
    alpha_to_coverage(on: vk::Bool32) => AlphaToCoverage(on != vk::FALSE);
    alpha_to_one(on: vk::Bool32) => AlphaToOne(on != vk::FALSE);
    uses_logic_op(on: vk::Bool32) => UsesLogicOp(on != vk::FALSE);
}

/// An index or a count that stays too large if it was.
pub fn byte(number: u32) -> u8 {
    number.try_into().unwrap_or(u8::MAX)
}

/// The values that set `items`, numbered from `first`.
pub fn numbered<T: Copy>(
    first: u32,
    items: &[T],
    value: fn(u8, T) -> DynamicValue,
) -> impl Iterator<Item = DynamicValue> {
    (0..).zip(items).map(move |(i, &item)| value(byte(first.saturating_add(i)), item))
}

/// The value that turns off the colour attachments whose entry is false.
pub fn unwritten_colors(writes: &[vk::Bool32]) -> DynamicValue {
    UnwrittenColors((0..32).zip(writes).map(|(i, &on)| u32::from(on == vk::FALSE) << i).sum())
}

fn set_all(mut commands: Commands, values: impl IntoIterator<Item = DynamicValue>) {
    commands.record(|raw| values.into_iter().try_for_each(|value| raw.set(value)));
}

pub fn viewports(commands: Commands, first: u32, count: u32, viewports: *const vk::Viewport) {
    // SAFETY: valid usage.
    set_all(commands, numbered(first, unsafe { array(viewports, count) }, Viewport));
}

pub fn scissors(commands: Commands, first: u32, count: u32, scissors: *const vk::Rect2D) {
    // SAFETY: valid usage.
    set_all(commands, numbered(first, unsafe { array(scissors, count) }, Scissor));
}

pub fn all_viewports(mut commands: Commands, count: u32, all: *const vk::Viewport) {
    commands.record(|raw| raw.set(ViewportCount(byte(count))));
    viewports(commands, 0, count, all);
}

pub fn all_scissors(commands: Commands, count: u32, all: *const vk::Rect2D) {
    scissors(commands, 0, count, all);
}

pub fn color_writes(commands: Commands, count: u32, writes: *const vk::Bool32) {
    // SAFETY: valid usage.
    set_all(commands, [unwritten_colors(unsafe { array(writes, count) })]);
}

pub fn sample_mask(commands: Commands, _: vk::SampleCountFlags, mask: *const u32) {
    // SAFETY: valid usage.
    set_all(commands, [SampleMask(unsafe { mask.as_ref() }.copied().unwrap_or(u32::MAX))]);
}

pub fn blends(commands: Commands, first: u32, count: u32, blends: *const vk::Bool32) {
    // SAFETY: valid usage.
    set_all(commands, numbered(first, unsafe { array(blends, count) }, |index, on| Blends(index, on != vk::FALSE)));
}

pub fn equations(commands: Commands, first: u32, count: u32, all: *const vk::ColorBlendEquationEXT) {
    let value = |index, e: vk::ColorBlendEquationEXT| {
        let color =
            BlendEquation { src: e.src_color_blend_factor, dst: e.dst_color_blend_factor, op: e.color_blend_op };
        let alpha =
            BlendEquation { src: e.src_alpha_blend_factor, dst: e.dst_alpha_blend_factor, op: e.alpha_blend_op };
        Equations(index, [color, alpha])
    };
    // SAFETY: valid usage.
    set_all(commands, numbered(first, unsafe { array(all, count) }, value));
}

/// The command must exist beside `VK_EXT_blend_operation_advanced`, although its feature is not offered.
pub fn advanced_blends(mut commands: Commands, _first: u32, _count: u32, _: *const vk::ColorBlendAdvancedEXT) {
    commands.record(|_| Err(gpu_core::Error::Unsupported("extendedDynamicState3ColorBlendAdvanced".into())));
}

pub fn write_masks(commands: Commands, first: u32, count: u32, masks: *const vk::ColorComponentFlags) {
    // SAFETY: valid usage.
    set_all(commands, numbered(first, unsafe { array(masks, count) }, WriteMask));
}

/// Shaders read an attachment's memory, which every barrier in a pass brings up to date, so a loop needs no notice.
pub fn feedback_loop(_: Commands, _: vk::ImageAspectFlags) {}

pub fn vertex_input(
    mut commands: Commands,
    buffer_count: u32,
    buffers: *const vk::VertexInputBindingDescription2EXT,
    attribute_count: u32,
    attributes: *const vk::VertexInputAttributeDescription2EXT,
) {
    // SAFETY: valid usage.
    let (buffers, attributes) = unsafe { (array(buffers, buffer_count), array(attributes, attribute_count)) };
    commands.record(|raw| {
        buffers.iter().try_for_each(|buffer| raw.set(Stride(byte(buffer.binding), buffer.stride)))?;
        raw.set_attributes(&vertex_input::attributes(buffers, attributes.iter().copied())?)
    });
}
