//! The state that either a pipeline or a command may set.

use super::{Switch, Switches};
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_VERTEX_BUFFERS, MAX_VIEWPORTS};
use gpu_core::state::{AdvancedBlend, BiasUnit, BlendEquation, ColorLocations, DepthBias, DynamicValues, StencilFace};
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
    DepthBias(DepthBias, BiasUnit),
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
    StencilOp(vk::StencilFaceFlags, StencilFace),
    /// The stride of this vertex buffer.
    Stride(u8, u32),
    /// One of the rest.
    Switch(Switch),
    /// Whether this colour attachment is blended.
    ColorBlendEnable(u8, bool),
    /// The equations of this attachment's colour and alpha.
    ColorBlendEquation(u8, [BlendEquation; 2]),
    /// The advanced operation of this attachment, in place of its equations.
    ColorBlendAdvanced(u8, vk::BlendOp, AdvancedBlend),
    /// Which outputs the attachments take.
    ColorLocations(ColorLocations),
    /// The channels of this attachment that are written.
    ColorWriteMask(u8, vk::ColorComponentFlags),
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

impl From<Switch> for DynamicValue {
    fn from(switch: Switch) -> Self {
        Self::Switch(switch)
    }
}

impl DynamicValue {
    /// Whether a draw may need other code after it.
    #[inline]
    pub(crate) fn shapes_code(self) -> bool {
        use DynamicValue::*;
        let places = matches!(self, Viewport(..) | Scissor(..) | ViewportCount(_));
        let stencil = matches!(self, StencilCompareMask(..) | StencilWriteMask(..) | StencilReference(..));
        let others = matches!(self, LineWidth(_) | LineStipple(_) | DepthBias(..) | DepthBounds(_) | BlendConstants(_));
        !(places || stencil || others)
    }

    /// Fails if it names a viewport, a vertex buffer or an attachment that cannot exist.
    #[inline]
    pub fn check(self) -> Result<Self> {
        let (what, count, limit) = match self {
            Self::Viewport(index, _) | Self::Scissor(index, _) => ("viewports", usize::from(index) + 1, MAX_VIEWPORTS),
            Self::ViewportCount(count) => ("viewports", count.into(), MAX_VIEWPORTS),
            Self::Stride(binding, _) => ("vertex buffers", usize::from(binding) + 1, MAX_VERTEX_BUFFERS),
            Self::ColorBlendEnable(index, _)
            | Self::ColorBlendEquation(index, _)
            | Self::ColorBlendAdvanced(index, ..)
            | Self::ColorWriteMask(index, _) => ("colour attachments", usize::from(index) + 1, MAX_COLOR_ATTACHMENTS),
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
            DepthBias(bias, unit) => (values.depth_bias, values.depth_bias_unit) = (bias, unit),
            DepthBounds(bounds) => values.depth_bounds = bounds,
            BlendConstants(color) => values.blend_constants = color,
            StencilCompareMask(named, mask) => faces(named, &mut values.stencil).for_each(|f| f.compare_mask = mask),
            StencilWriteMask(named, mask) => faces(named, &mut values.stencil).for_each(|f| f.write_mask = mask),
            StencilReference(named, value) => faces(named, &mut values.stencil).for_each(|f| f.reference = value),
            StencilOp(named, ops) => faces(named, &mut switches.stencil_op).for_each(|face| *face = ops),
            Stride(binding, stride) => self.strides[usize::from(binding)] = stride,
            Switch(switch) => switches.set(switch),
            ColorBlendEnable(index, on) => switches.color_blend_enable[usize::from(index)] = on,
            ColorBlendEquation(index, both) => switches.color_blend_equation[usize::from(index)] = Some(both),
            ColorBlendAdvanced(index, op, how) => {
                let equation = BlendEquation { src: vk::BlendFactor::ONE, dst: vk::BlendFactor::ZERO, op };
                switches.color_blend_equation[usize::from(index)] = Some([equation; 2]);
                switches.advanced_blend[usize::from(index)] = how;
            }
            ColorLocations(locations) => switches.color_locations = locations,
            ColorWriteMask(index, mask) => switches.color_write_mask[usize::from(index)] = mask,
        }
    }
}
