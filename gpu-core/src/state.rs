//! The fixed-function state of a draw, as plain data.
//!
//! [`FixedState`] shapes generated code and keys its variants. [`DynamicValues`] only feeds it.

use crate::format::Format;
use crate::limits::MAX_COLOR_ATTACHMENTS;
use ash::vk;

/// One vertex attribute, with the stride and rate of its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VertexAttribute {
    /// The shader's location.
    pub location: u32,
    /// The vertex buffer.
    pub binding: u32,
    /// The format in memory.
    pub format: Format,
    /// Bytes from the start of an element.
    pub offset: u32,
    /// Bytes from one element to the next.
    pub stride: u32,
    /// Whether the instance, rather than the vertex, picks the element.
    pub per_instance: bool,
    /// How many instances share an element. With 0 all do; without `per_instance` it is 1.
    pub divisor: u32,
}

/// The stencil test of one face.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StencilFace {
    /// The comparison of the reference with the stored value.
    pub compare: vk::CompareOp,
    /// Applied where the stencil test fails.
    pub fail: vk::StencilOp,
    /// Applied where only the depth test fails.
    pub depth_fail: vk::StencilOp,
    /// Applied where both pass.
    pub pass: vk::StencilOp,
}

/// The depth and stencil tests. A test whose attachment is absent passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DepthStencilState {
    /// The depth comparison, if the test is on.
    pub depth_test: Option<vk::CompareOp>,
    /// Whether a passing sample writes its depth. It has no effect with the test off.
    pub depth_write: bool,
    /// Whether the stored depth must lie within [`DynamicValues::depth_bounds`].
    pub depth_bounds: bool,
    /// The front and back stencil tests, if they are on.
    pub stencil: Option<[StencilFace; 2]>,
}

/// `op(source * src, destination * dst)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlendEquation {
    /// The factor of the shader's output.
    pub src: vk::BlendFactor,
    /// The factor of the attachment's value.
    pub dst: vk::BlendFactor,
    /// How the two combine.
    pub op: vk::BlendOp,
}

/// How a draw writes one colour attachment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ColorState {
    /// The equations of colour and of alpha, if blending is on.
    pub blend: Option<[BlendEquation; 2]>,
    /// The channels that are written.
    pub write_mask: vk::ColorComponentFlags,
}

/// How the advanced blend operations read their colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AdvancedBlend {
    /// Whether the shader's colour is already multiplied by its alpha.
    pub src_premultiplied: bool,
    /// Whether the attachment's is.
    pub dst_premultiplied: bool,
    /// How the parts of a pixel that the two alphas stand for overlap.
    pub overlap: vk::BlendOverlapEXT,
}

impl Default for AdvancedBlend {
    fn default() -> Self {
        Self { src_premultiplied: true, dst_premultiplied: true, overlap: vk::BlendOverlapEXT::UNCORRELATED }
    }
}

/// For each colour attachment, the location of the output that it takes, if it takes one. By default that is its own index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColorLocations(pub [Option<u8>; MAX_COLOR_ATTACHMENTS]);

impl Default for ColorLocations {
    fn default() -> Self {
        Self(std::array::from_fn(|index| Some(index as u8)))
    }
}

/// Where each sample lies in its pixel, in sixteenths.
pub type SampleLocations = [[u8; 2]; 8];

/// The pixels that one invocation of a fragment shader colours, across and down. Each is 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FragmentSize([u8; 2]);

impl FragmentSize {
    /// One pixel.
    pub const PIXEL: Self = Self([1, 1]);
    /// The longest side.
    pub const MAX_SIDE: u32 = 2;

    /// The largest that fits in `extent`.
    pub fn within(extent: vk::Extent2D) -> Self {
        Self([extent.width, extent.height].map(|side| side.clamp(1, Self::MAX_SIDE) as u8))
    }

    /// The width and the height.
    #[inline]
    pub fn sides(self) -> [u32; 2] {
        self.0.map(u32::from)
    }

    /// How many pixels it has.
    #[inline]
    pub fn pixels(self) -> u32 {
        self.sides().into_iter().product()
    }
}

impl Default for FragmentSize {
    fn default() -> Self {
        Self::PIXEL
    }
}

/// The state that a graphics pipeline fixes, with all that is idle at its default. Equal work thus has equal state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FixedState {
    /// The vertex attributes.
    pub attributes: Vec<VertexAttribute>,
    /// How vertices form primitives.
    pub primitive_topology: vk::PrimitiveTopology,
    /// Whether the highest index starts a new strip or fan.
    pub primitive_restart_enable: bool,
    /// The vertices of a patch, where the topology is a list of patches.
    pub patch_control_points: u32,
    /// Whether the tessellation domain has its origin at the lower left, as in OpenGL, which reverses the winding.
    pub lower_left_domain: bool,
    /// The stream of a geometry shader that is rasterized.
    pub rasterization_stream: u32,
    /// Whether primitives are dropped before they are rasterized.
    pub rasterizer_discard_enable: bool,
    /// The faces that are dropped.
    pub cull_mode: vk::CullModeFlags,
    /// The winding of a front face.
    pub front_face: vk::FrontFace,
    /// Whether triangles are filled, or drawn as their edges or corners.
    pub polygon_mode: vk::PolygonMode,
    /// Whether the last vertex of a primitive, rather than the first, gives its flat values.
    pub provoking_last: bool,
    /// How lines cover samples.
    pub line_rasterization_mode: vk::LineRasterizationModeKHR,
    /// Whether [`DynamicValues::line_stipple`] applies.
    pub line_stipple_enable: bool,
    /// Whether depth is clamped to the viewport's range.
    pub depth_clamp_enable: bool,
    /// Whether primitives are clipped in depth. By default they are where depth is not clamped.
    pub depth_clip_enable: Option<bool>,
    /// Whether clip-space depth starts at -w, as in OpenGL, rather than at 0.
    pub depth_clip_negative_one_to_one: bool,
    /// Whether [`DynamicValues::depth_bias`] applies.
    pub depth_bias_enable: bool,
    /// Whether a filled triangle covers all samples of each pixel that it touches.
    pub is_conservative: bool,
    /// The pixels that share an invocation, where nothing calls for one each.
    pub fragment_size: FragmentSize,
    /// Where samples lie, unless they have the standard locations.
    pub sample_locations: Option<SampleLocations>,
    /// Whether input attachments show what earlier fragments of the pass have written, with no barrier.
    pub reads_in_order: bool,
    /// The samples of a pixel, in a pass with no attachments.
    pub rasterization_samples: u32,
    /// The fewest invocations for a fully covered pixel, if sample shading is on.
    pub shaded_samples: Option<u32>,
    /// The samples that may be covered.
    pub sample_mask: u32,
    /// Whether the first output's alpha limits coverage.
    pub alpha_to_coverage_enable: bool,
    /// Whether alpha is then replaced by one.
    pub alpha_to_one_enable: bool,
    /// Combines bits in place of blending, which it turns off.
    pub logic_op: Option<vk::LogicOp>,
    /// For each attachment whose equations have an advanced operation, which takes no factors.
    pub advanced_blend: [AdvancedBlend; MAX_COLOR_ATTACHMENTS],
    /// Which outputs the attachments take.
    pub color_locations: ColorLocations,
    /// The depth and stencil tests.
    pub depth_stencil: DepthStencilState,
    /// One for each colour attachment; an attachment past the end is not written.
    pub colors: Vec<ColorState>,
}

impl Default for FixedState {
    fn default() -> Self {
        Self {
            attributes: Vec::new(),
            primitive_topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            primitive_restart_enable: false,
            patch_control_points: 3,
            lower_left_domain: false,
            rasterization_stream: 0,
            rasterizer_discard_enable: false,
            cull_mode: vk::CullModeFlags::NONE,
            front_face: vk::FrontFace::COUNTER_CLOCKWISE,
            polygon_mode: vk::PolygonMode::FILL,
            provoking_last: false,
            line_rasterization_mode: vk::LineRasterizationModeKHR::DEFAULT,
            line_stipple_enable: false,
            depth_clamp_enable: false,
            depth_clip_enable: None,
            depth_clip_negative_one_to_one: false,
            depth_bias_enable: false,
            is_conservative: false,
            fragment_size: FragmentSize::PIXEL,
            sample_locations: None,
            reads_in_order: false,
            rasterization_samples: 1,
            shaded_samples: None,
            sample_mask: u32::MAX,
            alpha_to_coverage_enable: false,
            alpha_to_one_enable: false,
            logic_op: None,
            advanced_blend: Default::default(),
            color_locations: ColorLocations::default(),
            depth_stencil: DepthStencilState::default(),
            colors: Vec::new(),
        }
    }
}

/// The numbers of one face's stencil test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct StencilValues {
    /// Compared with the stored value, and written by `REPLACE`.
    pub reference: u32,
    /// The bits that are compared.
    pub compare_mask: u32,
    /// The bits that are written.
    pub write_mask: u32,
}

/// The offset that is added to the depth of a triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct DepthBias {
    /// In units of the smallest depth difference.
    pub constant: f32,
    /// The largest magnitude; 0 for no limit.
    pub clamp: f32,
    /// In units of the triangle's depth slope.
    pub slope: f32,
}

/// What [`DepthBias::constant`] counts, after `VK_EXT_depth_bias_control`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum BiasUnit {
    /// A difference that the format always tells apart: two steps of a fixed-point one.
    #[default]
    Resolvable,
    /// Exactly one step of the format.
    Step,
    /// One step of a fixed-point format with as many bits.
    FixedStep,
    /// Depth itself.
    Depth,
}

/// The numbers that may change from draw to draw with no new code.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct DynamicValues {
    /// The first viewport; its height may be negative.
    pub viewport: vk::Viewport,
    /// The first scissor.
    pub scissor: vk::Rect2D,
    /// The width of lines, in pixels.
    pub line_width: f32,
    /// The depth bias.
    pub depth_bias: DepthBias,
    /// The unit of its constant.
    pub depth_bias_unit: BiasUnit,
    /// The constant colour of blending.
    pub blend_constants: [f32; 4],
    /// Front and back.
    pub stencil: [StencilValues; 2],
    /// The least and the greatest stored depth that pass.
    pub depth_bounds: [f32; 2],
    /// The pixels for each bit of the pattern, and the 16-bit pattern.
    pub line_stipple: [u32; 2],
}

impl PartialEq for DynamicValues {
    /// Compares bits, so that a value always equals its copy.
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: every field is made of 32-bit numbers, so there is no padding; `transmute` checks the size.
        let words = |values: &Self| unsafe { std::mem::transmute::<Self, [u32; 29]>(*values) };
        words(self) == words(other)
    }
}
