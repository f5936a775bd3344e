//! Y'CbCr conversion, after "Sampler Y'CbCr Conversion" in the Vulkan specification.
//!
//! A view and its sampler must be made with equal conversions, so the view alone carries it.

use super::class::Swizzle;
use crate::format::Format;
use ash::vk::{self, SamplerYcbcrModelConversion as Model};
use std::array::from_fn;

/// How the components of a view become red, green and blue. The default leaves them as they are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conversion {
    /// The colour model.
    pub model: Model,
    /// The range of the codes.
    pub range: vk::SamplerYcbcrRange,
    /// Puts Cr, Y', Cb and alpha in that order.
    pub components: vk::ComponentMapping,
    /// Whether chroma lies on the even luma samples rather than between two, along x and y.
    pub cosited: [bool; 2],
}

impl Conversion {
    /// Range expansion and then the model, as one affine map.
    pub(super) fn matrix(&self, format: Format, swizzle: [Swizzle; 4]) -> [[f32; 4]; 3] {
        let expand = |i: usize| {
            let channel = if let Swizzle::Channel(channel) = swizzle[i] { channel } else { i };
            let codes = f64::from(format.channels()[channel].map_or(8, |channel| channel.bits)).exp2();
            match (self.range, i == 1) {
                _ if self.model == Model::RGB_IDENTITY => (1.0, 0.0),
                (vk::SamplerYcbcrRange::ITU_FULL, true) => (1.0, 0.0),
                (vk::SamplerYcbcrRange::ITU_FULL, false) => (1.0, -0.5 * codes / (codes - 1.0)),
                (_, true) => ((codes - 1.0) / codes * 256.0 / 219.0, -16.0 / 219.0),
                (_, false) => ((codes - 1.0) / codes * 256.0 / 224.0, -128.0 / 224.0),
            }
        };
        let with_luma_shares = |red: f64, blue: f64| {
            let (green, from_cr, from_cb) = (1.0 - red - blue, 2.0 - 2.0 * red, 2.0 - 2.0 * blue);
            [[from_cr, 1.0, 0.0], [-red * from_cr / green, 1.0, -blue * from_cb / green], [0.0, 1.0, from_cb]]
        };
        let model = match self.model {
            Model::YCBCR_601 => with_luma_shares(0.299, 0.114),
            Model::YCBCR_709 => with_luma_shares(0.2126, 0.0722),
            Model::YCBCR_2020 => with_luma_shares(0.2627, 0.0593),
            _ => from_fn(|row| from_fn(|column| f64::from(row == column))),
        };
        model.map(|row| {
            let constant: f64 = (0..3).map(|i| row[i] * expand(i).1).sum();
            from_fn(|i| if i < 3 { row[i] * expand(i).0 } else { constant } as f32)
        })
    }
}
