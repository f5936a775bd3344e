//! The state that either a pipeline or a command may set.

use super::Switches;
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_VERTEX_BUFFERS, MAX_VIEWPORTS};
use gpu_core::state::{BlendEquation, DepthBias, DynamicValues, StencilFace};
use gpu_core::{Result, vk};

/// One setting, as a command gives it.
#[derive(Clone, Copy, Debug)]
pub enum DynamicValue {
    /// The viewport with this index.
    Viewport(u8, vk::Viewport),
    /// The scissor with this index.
    Scissor(u8, vk::Rect2D),
    /// How many viewports there are.
    ViewportCount(u8),
    /// The width of lines.
    LineWidth(f32),
    /// The pixels for each bit of a line's pattern, and the pattern.
    LineStipple([u32; 2]),
    /// The depth bias.
    DepthBias(DepthBias),
    /// The least and the greatest stored depth that pass.
    DepthBounds([f32; 2]),
    /// The constant colour of blending.
    BlendConstants([f32; 4]),
    /// The stencil bits that these faces compare.
    StencilCompareMask(vk::StencilFaceFlags, u32),
    /// The stencil bits that these faces write.
    StencilWriteMask(vk::StencilFaceFlags, u32),
    /// The stencil reference of these faces.
    StencilReference(vk::StencilFaceFlags, u32),
    /// The stencil test of these faces.
    StencilOps(vk::StencilFaceFlags, StencilFace),
    /// The stride of this vertex buffer.
    Stride(u8, u32),
    /// How vertices form primitives.
    Topology(vk::PrimitiveTopology),
    /// Whether the highest index starts anew.
    PrimitiveRestart(bool),
    /// Whether nothing is rasterized.
    RasterizerDiscard(bool),
    /// The faces that are dropped.
    CullMode(vk::CullModeFlags),
    /// The winding of a front face.
    FrontFace(vk::FrontFace),
    /// Whether depth is biased.
    BiasesDepth(bool),
    /// Whether depth is tested.
    TestsDepth(bool),
    /// Whether depth is written.
    WritesDepth(bool),
    /// The depth comparison.
    DepthCompare(vk::CompareOp),
    /// Whether the depth bounds apply.
    BoundsDepth(bool),
    /// Whether stencil is tested.
    TestsStencil(bool),
    /// The logic operation, if the pipeline has one.
    LogicOp(vk::LogicOp),
    /// A bit for each colour attachment that is not written.
    UnwrittenColors(u32),
    /// The vertices of a patch.
    PatchSize(u32),
    /// Whether the tessellation domain has its origin at the lower left.
    DomainStartsBelow(bool),
    /// The stream of the geometry shader that is rasterized.
    Stream(u32),
    /// Whether triangles are filled.
    PolygonMode(vk::PolygonMode),
    /// Whether the last vertex gives flat values.
    ProvokesLast(bool),
    /// How lines cover samples.
    LineMode(vk::LineRasterizationModeKHR),
    /// Whether lines are stippled.
    StipplesLines(bool),
    /// Whether depth is clamped.
    ClampsDepth(bool),
    /// Whether primitives are clipped in depth.
    ClipsDepth(bool),
    /// Whether clip-space depth starts at -w.
    NegativeOneToOne(bool),
    /// The samples of a pixel.
    Samples(u32),
    /// The samples that may be covered.
    SampleMask(u32),
    /// Whether alpha limits coverage.
    AlphaToCoverage(bool),
    /// Whether alpha is replaced by one.
    AlphaToOne(bool),
    /// Whether the logic operation applies.
    UsesLogicOp(bool),
    /// Whether this colour attachment is blended.
    Blends(u8, bool),
    /// The equations of this attachment's colour and alpha.
    Equations(u8, [BlendEquation; 2]),
    /// The channels of this attachment that are written.
    WriteMask(u8, vk::ColorComponentFlags),
}

/// All the settings.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The numbers, with the first viewport.
    pub values: DynamicValues,
    /// What shapes code.
    pub switches: Switches,
    pub(crate) viewport_count: u8,
    pub(crate) more_viewports: [(vk::Viewport, vk::Rect2D); MAX_VIEWPORTS - 1],
    pub(crate) strides: [u32; MAX_VERTEX_BUFFERS],
}

impl Default for Settings {
    fn default() -> Self {
        Self::from(DynamicValues { line_width: 1.0, ..Default::default() })
    }
}

impl From<DynamicValues> for Settings {
    fn from(values: DynamicValues) -> Self {
        let (switches, more_viewports, strides) = Default::default();
        Self { values, switches, viewport_count: 1, more_viewports, strides }
    }
}

fn faces<T>(named: vk::StencilFaceFlags, both: &mut [T; 2]) -> impl Iterator<Item = &mut T> {
    let faces = [vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK].into_iter().zip(both);
    faces.filter(move |face| named.contains(face.0)).map(|face| face.1)
}

impl DynamicValue {
    /// Whether a draw may need other code after it.
    #[inline]
    pub(crate) fn shapes_code(self) -> bool {
        use DynamicValue::*;
        let places = matches!(self, Viewport(..) | Scissor(..) | ViewportCount(_));
        let stencil = matches!(self, StencilCompareMask(..) | StencilWriteMask(..) | StencilReference(..));
        let others = matches!(self, LineWidth(_) | LineStipple(_) | DepthBias(_) | DepthBounds(_) | BlendConstants(_));
        !(places || stencil || others)
    }

    /// Fails if it names a viewport, a vertex buffer or an attachment that cannot exist.
    #[inline]
    pub fn check(self) -> Result<Self> {
        let (what, count, limit) = match self {
            Self::Viewport(index, _) | Self::Scissor(index, _) => ("viewports", usize::from(index) + 1, MAX_VIEWPORTS),
            Self::ViewportCount(count) => ("viewports", count.into(), MAX_VIEWPORTS),
            Self::Stride(binding, _) => ("vertex buffers", usize::from(binding) + 1, MAX_VERTEX_BUFFERS),
            Self::Blends(index, _) | Self::Equations(index, _) | Self::WriteMask(index, _) => {
                ("colour attachments", usize::from(index) + 1, MAX_COLOR_ATTACHMENTS)
            }
            _ => return Ok(self),
        };
        if count <= limit { Ok(self) } else { super::invalid(format!("more than {limit} {what}")) }
    }
}

impl Settings {
    /// Takes a value that has passed [`DynamicValue::check`].
    pub fn set(&mut self, value: DynamicValue) {
        use DynamicValue::*;
        let Self { values, switches, .. } = self;
        match value {
            Viewport(0, viewport) => values.viewport = viewport,
            Viewport(index, viewport) => self.more_viewports[usize::from(index) - 1].0 = viewport,
            Scissor(0, scissor) => values.scissor = scissor,
            Scissor(index, scissor) => self.more_viewports[usize::from(index) - 1].1 = scissor,
            ViewportCount(count) => self.viewport_count = count.max(1),
            LineWidth(width) => values.line_width = width,
            LineStipple(stipple) => values.line_stipple = stipple,
            DepthBias(bias) => values.depth_bias = bias,
            DepthBounds(bounds) => values.depth_bounds = bounds,
            BlendConstants(color) => values.blend_constants = color,
            StencilCompareMask(named, mask) => faces(named, &mut values.stencil).for_each(|f| f.compare_mask = mask),
            StencilWriteMask(named, mask) => faces(named, &mut values.stencil).for_each(|f| f.write_mask = mask),
            StencilReference(named, value) => faces(named, &mut values.stencil).for_each(|f| f.reference = value),
            StencilOps(named, ops) => faces(named, &mut switches.stencil_ops).for_each(|face| *face = ops),
            Stride(binding, stride) => self.strides[usize::from(binding)] = stride,
            Topology(topology) => switches.topology = topology,
            PrimitiveRestart(on) => switches.primitive_restart = on,
            RasterizerDiscard(on) => switches.rasterizer_discard = on,
            CullMode(mode) => switches.cull_mode = mode,
            FrontFace(face) => switches.front_face = face,
            BiasesDepth(on) => switches.biases_depth = on,
            TestsDepth(on) => switches.tests_depth = on,
            WritesDepth(on) => switches.writes_depth = on,
            DepthCompare(op) => switches.depth_compare = op,
            BoundsDepth(on) => switches.bounds_depth = on,
            TestsStencil(on) => switches.tests_stencil = on,
            LogicOp(op) => switches.logic_op = op,
            UnwrittenColors(bits) => switches.unwritten_colors = bits,
            PatchSize(vertices) => switches.patch_size = vertices,
            DomainStartsBelow(on) => switches.domain_starts_below = on,
            Stream(stream) => switches.stream = stream,
            PolygonMode(mode) => switches.polygon_mode = mode,
            ProvokesLast(on) => switches.provokes_last = on,
            LineMode(mode) => switches.line_mode = mode,
            StipplesLines(on) => switches.stipples_lines = on,
            ClampsDepth(on) => switches.clamps_depth = on,
            ClipsDepth(on) => switches.clips_depth = Some(on),
            NegativeOneToOne(on) => switches.negative_one_to_one = on,
            Samples(count) => switches.samples = Some(count),
            SampleMask(mask) => switches.masked_samples = !mask,
            AlphaToCoverage(on) => switches.alpha_to_coverage = on,
            AlphaToOne(on) => switches.alpha_to_one = on,
            UsesLogicOp(on) => switches.uses_logic_op = on,
            Blends(index, on) => switches.blends[usize::from(index)] = on,
            Equations(index, both) => switches.equations[usize::from(index)] = Some(both),
            WriteMask(index, mask) => switches.write_masks[usize::from(index)] = mask,
        }
    }
}
