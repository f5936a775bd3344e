//! What each format can do, derived from its row.

use super::table::Class;
use super::{Format, Numeric};
use ash::vk::{self, FormatFeatureFlags as F};

fn those_that_hold<const N: usize>(rows: [(bool, F); N]) -> F {
    rows.into_iter().fold(F::empty(), |all, (holds, features)| if holds { all | features } else { all })
}

impl Format {
    fn is_scaled(self) -> bool {
        matches!(self.numeric(), Numeric::Uscaled | Numeric::Sscaled)
    }

    /// Whether it is a plane of video, with unused low bits. Programs write those as whole 16-bit channels.
    fn is_padded(self) -> bool {
        self.channels()[0].is_some_and(|red| red.bits > 8 && red.offset + red.bits == 16 && red.offset > 0)
    }

    /// What images of this format can do. Empty for the formats that only buffers have.
    pub fn image_features(self) -> F {
        let (class, numeric) = (self.row().class, self.numeric());
        let copied = F::TRANSFER_SRC | F::TRANSFER_DST;
        let converted =
            F::MIDPOINT_CHROMA_SAMPLES | F::COSITED_CHROMA_SAMPLES | F::SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER;
        if let Class::Ycbcr { planes, .. } = class {
            let sampled = F::SAMPLED_IMAGE | F::SAMPLED_IMAGE_FILTER_LINEAR;
            return those_that_hold([(true, copied | sampled | converted), (planes > 1, F::DISJOINT)]);
        }
        if self.is_wide() {
            let is_stored = self.bytes() == 8 && self.is_integer();
            return those_that_hold([(is_stored, copied | F::STORAGE_IMAGE | F::STORAGE_IMAGE_ATOMIC)]);
        }
        if self.is_scaled() {
            return F::empty();
        }
        let drawable = class == Class::Color
            && !self.is_padded()
            && self.bytes().is_power_of_two()
            && numeric != Numeric::SharedExponent;
        // SPIR-V has no name for these two.
        let is_signed_pack =
            matches!(self.vk(), vk::Format::A2R10G10B10_SINT_PACK32 | vk::Format::A2B10G10R10_SINT_PACK32);
        let has_atomics = matches!(self.vk(), vk::Format::R32_UINT | vk::Format::R32_SINT | vk::Format::R32_SFLOAT);
        those_that_hold([
            (true, F::SAMPLED_IMAGE | F::BLIT_SRC | copied),
            (!self.is_integer(), F::SAMPLED_IMAGE_FILTER_LINEAR | F::SAMPLED_IMAGE_FILTER_MINMAX),
            (self.aspects() != vk::ImageAspectFlags::COLOR, F::DEPTH_STENCIL_ATTACHMENT | F::BLIT_DST),
            (drawable, F::COLOR_ATTACHMENT | F::BLIT_DST),
            (drawable && !self.is_integer(), F::COLOR_ATTACHMENT_BLEND),
            (drawable && numeric != Numeric::Srgb && !is_signed_pack, F::STORAGE_IMAGE),
            (drawable && numeric == Numeric::Unorm && self.channels()[2].is_some(), converted),
            (has_atomics, F::STORAGE_IMAGE_ATOMIC),
        ])
    }

    /// What buffers of this format can do.
    pub fn buffer_features(self) -> F {
        if self.row().class != Class::Color || self.numeric() == Numeric::Srgb || self.is_padded() {
            return F::empty();
        }
        let images = self.image_features();
        those_that_hold([
            (true, F::VERTEX_BUFFER),
            (!self.is_wide() && !self.is_scaled(), F::UNIFORM_TEXEL_BUFFER),
            (images.contains(F::STORAGE_IMAGE), F::STORAGE_TEXEL_BUFFER),
            (images.contains(F::STORAGE_IMAGE_ATOMIC), F::STORAGE_TEXEL_BUFFER_ATOMIC),
        ])
    }

    /// The formats that a view of a mutable image can have. With `of_blocks`, a view's texel may be a whole block.
    pub fn view_formats(self, of_blocks: bool) -> impl Iterator<Item = Self> {
        let planes = super::PLANE_ASPECTS.map(|aspect| self.plane(aspect).map(Self::bytes));
        Self::all().filter(move |view| match (self.row().class, view.row().class) {
            (Class::Color, Class::Color) => view.bytes() == self.bytes(),
            (Class::Compressed(_), Class::Color) => of_blocks && view.bytes() == self.bytes(),
            (Class::Compressed(own), Class::Compressed(other)) => own == other,
            (Class::Ycbcr { .. }, Class::Color) => planes.contains(&Some(view.bytes())),
            _ => *view == self,
        })
    }
}
