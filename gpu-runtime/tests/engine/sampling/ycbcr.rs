//! Y'CbCr conversion.

use super::AT_LEVEL;
use crate::harness::*;
use gpu_core::descriptor::{Conversion, Texture};
use gpu_core::image::each_aspect;
use vk::{Format as F, SamplerYcbcrModelConversion as Model};

/// Samples the middle of each texel of the first row of a 4x2 image, of which `planes` gives the bytes.
fn first_row(vk: vk::Format, planes: &[&[u8]], conversion: Conversion) -> Vec<[f32; 4]> {
    let image = Image::new(vk, [4, 2], 1);
    let surfaces: Vec<_> = each_aspect(format(vk).aspects()).map(|aspect| image.plane(aspect, 0)).collect();
    surfaces.iter().zip(planes).for_each(|(&surface, bytes)| upload(surface, bytes));
    let view = texture(Texture::converted(&surfaces, format(vk), &conversion).unwrap());
    let sampler = sampler(&sampler_info(vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE));
    let queries = [0.125, 0.375, 0.625, 0.875].map(|s| [[s, 0.25, 0.0, 0.0], [0.0; 4], [0.0; 4]]);
    Gpu::new().evaluate(&[("var t: texture_2d<f32>", &[view]), ("var s: sampler", &[sampler])], AT_LEVEL, &queries)
}

fn codes(colors: Vec<[f32; 4]>) -> Vec<[i32; 3]> {
    colors.iter().map(|color| from_fn(|i| (color[i] * 255.0).round() as i32)).collect()
}

#[test]
fn every_layout_puts_chroma_where_the_conversion_says() {
    let luma = &[1, 2, 3, 4, 0, 0, 0, 0];
    let layouts: [(_, &[&[u8]]); 4] = [
        (F::G8_B8_R8_3PLANE_420_UNORM, &[luma, &[0, 40], &[200, 100]]),
        (F::G8_B8R8_2PLANE_420_UNORM, &[luma, &[0, 200, 40, 100]]),
        (F::G8B8G8R8_422_UNORM, &[&[1, 0, 2, 200, 3, 40, 4, 100].repeat(2)]),
        (F::B8G8R8G8_422_UNORM, &[&[0, 1, 200, 2, 40, 3, 100, 4].repeat(2)]),
    ];
    for (format, planes) in layouts {
        let found = |cosited| codes(first_row(format, planes, Conversion { cosited, ..Default::default() }));
        assert_eq!(found([true; 2]), [[200, 1, 0], [150, 2, 20], [100, 3, 40], [100, 4, 40]], "{format:?}");
        assert_eq!(found([false; 2]), [[200, 1, 0], [175, 2, 10], [125, 3, 30], [100, 4, 40]], "{format:?}");
    }
}

#[test]
fn the_colour_bars_of_bt_709_come_out_as_primaries() {
    let planes = [[235, 63, 173, 32], [128, 102, 42, 240], [128, 240, 26, 118]].map(|row| row.repeat(2));
    let conversion =
        Conversion { model: Model::YCBCR_709, range: vk::SamplerYcbcrRange::ITU_NARROW, ..Default::default() };
    let found = codes(first_row(F::G8_B8_R8_3PLANE_444_UNORM, &planes.each_ref().map(Vec::as_slice), conversion));
    let expected = [[255; 3], [255, 0, 0], [0, 255, 0], [0, 0, 255]];
    assert!(found.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() <= 1), "{found:?}");
}
