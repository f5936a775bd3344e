//! Samples through a Y'CbCr conversion. Chroma is reconstructed implicitly: each plane is filtered at its own size.

use super::sample::Sampling;
use super::texel::Color;
use super::texels::Texels;
use super::view::View;
use crate::ir::{ImageArgs, Lod, Value};
use gpu_core::descriptor::{Texture, Ycbcr};
use gpu_core::format::Component;
use std::array::from_fn;
use std::mem::offset_of;

/// The components of a format that has its chroma apart, each from its plane.
fn gather_planes(sampling: &Sampling, lod: Lod, ycbcr: Value, cosited: [bool; 2], components: [Component; 3]) -> Color {
    let view = sampling.texels.view;
    let b = view.b;
    let mut chroma_args = *sampling.args;
    for axis in (0..2).filter(|&axis| cosited[axis] && view.format.halved_chroma()[axis]) {
        let half_texel = b.fdiv(0.5, b.int_to_float(view.extent(axis)));
        chroma_args.coordinates[axis] = b.fadd(chroma_args.coordinates[axis], half_texel);
    }
    let sample = |Component { plane, format, .. }| {
        let (texture, args): (_, &ImageArgs) = match plane.checked_sub(1) {
            None => (view.texture, sampling.args),
            Some(i) => (b.offset(ycbcr, (offset_of!(Ycbcr, chroma) + i * size_of::<Texture>()) as u32), &chroma_args),
        };
        let texels = Texels { view: View { texture, format, ..view }, ..sampling.texels };
        Sampling { texels, args, ..*sampling }.sample(lod)
    };
    let [red, green, blue] = components;
    let of_red = sample(red);
    let of_blue = if blue.plane == red.plane { of_red } else { sample(blue) };
    [of_red[red.channel], sample(green)[green.channel], of_blue[blue.channel], b.float(1.0)]
}

/// A filtered and converted texel.
pub fn sample(sampling: &Sampling, lod: Lod, cosited: [bool; 2]) -> Color {
    let view = sampling.texels.view;
    let b = view.b;
    let ycbcr = view.pointer(Texture::YCBCR_OFFSET);
    let color = view.swizzle(match view.format.components() {
        Some(components) => gather_planes(sampling, lod, ycbcr, cosited, components),
        None => sampling.sample(lod),
    });
    let entry = |row: usize, column: usize| view.field(ycbcr, offset_of!(Ycbcr, matrix) + 16 * row + 4 * column);
    from_fn(|row| match row {
        3 => color[3],
        _ => (0..3).fold(entry(row, 3), |sum, column| b.mul_add(entry(row, column), color[column], sum)),
    })
}
