//! Reductions, custom borders, anisotropy, the corners and seams of cubes, and a view's least level.

use super::AT_LEVEL;
use crate::harness::*;
use gpu_core::descriptor::{Descriptor, Sampler};
use vk::{Filter, SamplerAddressMode as Mode, SamplerReductionMode as Reduction};

fn extended(info: &vk::SamplerCreateInfo, reduction: Reduction, border: [f32; 4]) -> Descriptor {
    Descriptor::default().with_sampler(Sampler::extended(info, reduction, border.map(f32::to_bits)).unwrap())
}

fn colors(shape: &str, view: Descriptor, sampler: Descriptor, expression: &str, queries: &[Query]) -> Vec<[f32; 4]> {
    let declaration = format!("var t: texture_{shape}<f32>");
    Gpu::new().evaluate(&[(&declaration, &[view]), ("var s: sampler", &[sampler])], expression, queries)
}

fn reds(shape: &str, view: Descriptor, sampler: Descriptor, expression: &str, queries: &[Query]) -> Vec<f32> {
    colors(shape, view, sampler, expression, queries).into_iter().map(|color| color[0]).collect()
}

fn at(point: [f32; 3], lod: f32) -> Query {
    [[point[0], point[1], point[2], 0.0], [lod; 4], [0.0; 4]]
}

/// Each level holds its own number.
fn numbered_levels() -> Image {
    let (image, mut gpu) = (Image::shaped(R32F, [64, 64, 1], 7, 1, 1), Gpu::new());
    (0..7).for_each(|level| gpu.clear(&image.level(level), [(level as f32).to_bits(); 4]));
    image
}

#[test]
fn reductions_take_the_extreme_of_the_texels_that_have_weight() {
    let image = Image::filled(vk::Format::R8_UNORM, [2, 2], &[51u8, 255, 0, 102]);
    let queries = [[0.5, 0.5], [0.4, 0.25], [0.25, 0.25]].map(|[s, t]| at([s, t, 0.0], 0.0));
    for (reduction, expected) in [(Reduction::MIN, [0, 51, 51]), (Reduction::MAX, [255, 255, 51])] {
        let sampler = extended(&sampler_info(Filter::LINEAR, Mode::REPEAT), reduction, [0.0; 4]);
        let found = reds("2d", image.view(), sampler, AT_LEVEL, &queries);
        assert_eq!(found.iter().map(|red| (red * 255.0).round() as u32).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_custom_border_is_clamped_to_the_format() {
    let info = sampler_info(Filter::LINEAR, Mode::CLAMP_TO_BORDER).border_color(vk::BorderColor::FLOAT_CUSTOM_EXT);
    let sampler = extended(&info, Reduction::WEIGHTED_AVERAGE, [0.25, 3.0, -2.0, 0.5]);
    for (format, expected) in [(RGBA32F, [0.25, 3.0, -2.0, 0.5]), (vk::Format::R8G8_UNORM, [0.25, 1.0, 0.0, 1.0])] {
        let view = Image::new(format, [2, 2], 1).view();
        assert_eq!(colors("2d", view, sampler, AT_LEVEL, &[at([-1.0; 3], 0.0)]), [expected]);
    }
}

fn anisotropic(most: f32) -> Descriptor {
    let info = sampler_info(Filter::LINEAR, Mode::REPEAT).mipmap_mode(vk::SamplerMipmapMode::LINEAR);
    sampler(&info.anisotropy_enable(true).max_anisotropy(most))
}

/// A footprint of this many texels of a 64x64 image, at the middle of texel 8, 8.
fn footprint([across, down]: [f32; 2]) -> Query {
    [[8.5 / 64.0; 4], [across / 64.0, 0.0, 0.0, 0.0], [0.0, down / 64.0, 0.0, 0.0]]
}

const WITH_GRADIENTS: &str = "textureSampleGrad(t, s, p.xy, q.xy, r.xy)";

#[test]
fn anisotropy_takes_the_level_of_the_shorter_side_up_to_its_limit() {
    let queries = [[4.0, 4.0], [8.0, 2.0], [2.0, 32.0], [0.5, 0.1]].map(footprint);
    assert_eq!(reds("2d", numbered_levels().view(), anisotropic(4.0), WITH_GRADIENTS, &queries), [2.0, 1.0, 3.0, 0.0]);
}

#[test]
fn anisotropy_also_applies_to_the_nearest_filters() {
    let info = vk::SamplerCreateInfo::default().anisotropy_enable(true).max_anisotropy(8.0);
    assert!(sampler(&info).sampler.class.is_anisotropic());
}

#[test]
fn anisotropy_averages_along_the_longer_side_whatever_other_lanes_do() {
    let column: Vec<f32> = pixels([64, 64]).map(|[x, _]| f32::from(x == 8)).collect();
    let view = Image::filled(R32F, [64, 64], &column).view();
    let queries = [[1.0, 1.0], [4.0, 1.0], [1.0, 4.0], [16.0, 1.0], [5.0, 1.0]].map(footprint);
    let found = reds("2d", view, anisotropic(16.0), WITH_GRADIENTS, &queries);
    assert_eq!(found, [1.0, 0.25, 1.0, 0.0625, 0.2]);
}

#[test]
fn a_cubes_corner_is_the_mean_of_three_faces_unless_it_has_seams() {
    let image = Image::shaped(R32F, [2, 2, 1], 1, 6, 1);
    upload(image.surface(), &[3.0f32, 0.0, 6.0, 0.0, 12.0, 0.0].map(|face| [face; 4]));
    let (info, expression) =
        (sampler_info(Filter::LINEAR, Mode::CLAMP_TO_EDGE), "textureSampleLevel(t, s, p.xyz, 0.0)");
    let corner = |info| reds("cube", image.view(), sampler(&info), expression, &[at([1.0; 3], 0.0)])[0];
    assert!((corner(info) - 7.0).abs() < 0.01, "{}", corner(info));
    assert_eq!(corner(info.flags(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT)), 12.0);
}

#[test]
fn a_views_least_level_lifts_samples_and_empties_fetches() {
    let image = numbered_levels();
    let mut view = image.texture(image.whole_range(), Default::default());
    view.set_min_lod(2.5);
    let (view, queries) = (texture(view), [1.0, 2.0, 4.0].map(|lod| at([0.0; 3], lod)));
    assert_eq!(reds("2d", view, anisotropic(1.0), AT_LEVEL, &queries), [2.5, 2.5, 4.0]);
    assert_eq!(reds("2d", view, anisotropic(1.0), "textureLoad(t, vec2i(), i32(q.x))", &queries), [0.0, 2.0, 4.0]);
}
