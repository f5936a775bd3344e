//! Checks an image against the type that a shader declares for it.

use crate::{Image, raw};
use gpu_core::format::{Format, Numeric};
use gpu_shader::fixed::image::misfit;
use gpu_shader::interface::{DeclaredImage, Scalar};
use gpu_shader::ir::Dim;
use std::sync::Arc;

/// An image as a descriptor set holds it.
pub(crate) struct BoundImage {
    /// That of its one aspect.
    pub format: Format,
    pub view: Arc<raw::ImageView>,
    is_volume: bool,
}

fn describe(scalar: Scalar, is_wide: bool) -> String {
    let width = if is_wide { "64-bit " } else { "" };
    match scalar {
        Scalar::Sint => format!("{width}signed integers"),
        Scalar::Uint => format!("{width}unsigned integers"),
        _ => format!("{width}floats"),
    }
}

impl BoundImage {
    pub fn new(image: &Image) -> crate::Result<Self> {
        Ok(Self { format: image.plane_format()?, view: Arc::new(image.raw_view()?), is_volume: image.raw.is_3d() })
    }

    /// Why a shader cannot use it as `declared`, if it cannot.
    pub fn mismatch(&self, declared: DeclaredImage) -> Option<String> {
        let texture = self.view.texture();
        let wrong_shape = match (declared.dim == Dim::D3, self.is_volume) {
            (true, false) => Some("is flat"),
            (false, true) => Some("is a volume"),
            _ => misfit(declared.dim, declared.arrayed, texture),
        };
        if let Some(found) = wrong_shape {
            let shape = match declared.dim {
                Dim::D1 => "1D",
                Dim::D2 => "2D",
                Dim::D3 => "3D",
                Dim::Cube => "a cube",
            };
            return Some(format!("it is declared as {shape} and the image {found}"));
        }
        if texture.samples > 1 && !declared.multisampled {
            return Some(format!("it is declared with one sample and the image has {}", texture.samples));
        }
        type_mismatch(self.format, declared)
    }
}

/// Why texels of `format` are not the numbers that a shader has `declared`, if they are not.
pub(crate) fn type_mismatch(format: Format, declared: DeclaredImage) -> Option<String> {
    let scalar = match format.numeric() {
        Numeric::Sint => Scalar::Sint,
        Numeric::Uint => Scalar::Uint,
        _ => Scalar::Float,
    };
    (scalar != declared.scalar || format.is_wide() != declared.is_wide).then(|| {
        let wanted = describe(declared.scalar, declared.is_wide);
        format!("it is declared with {wanted} and {format:?} gives {}", describe(scalar, format.is_wide()))
    })
}
