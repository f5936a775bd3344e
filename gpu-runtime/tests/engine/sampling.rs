//! Samplers: filters, address modes, borders, levels of detail, offsets, gathers and depth comparison.

mod extended;
mod twins;
mod ycbcr;

use crate::harness::*;
use crate::reference::compare_ops;
use crate::reference::texture::{Lookup, Texture};
use gpu_core::format::Format;
use vk::{Filter, SamplerAddressMode as Mode, SamplerMipmapMode as Mipmap};

const FILTERS: [Filter; 2] = [Filter::NEAREST, Filter::LINEAR];
const MODES: [Mode; 5] =
    [Mode::REPEAT, Mode::MIRRORED_REPEAT, Mode::CLAMP_TO_EDGE, Mode::CLAMP_TO_BORDER, Mode::MIRROR_CLAMP_TO_EDGE];
const AT_LEVEL: &str = "textureSampleLevel(t, s, p.xy, q.x)";

/// `p` is the point, and `q.x` the level of detail. Batches that stay inside the image, or on one level, come too:
/// the engine takes shorter ways for them.
pub fn queries(rng: &mut SmallRng) -> Vec<Query> {
    let mut query = |i: usize| {
        let point = from_fn(|_| match i / 16 {
            0 => rng.random_range(0.3..0.7),
            1 => *[-1.0, -1e-9, 0.0, 0.5, 1.0, 2.0].choose(rng).unwrap(),
            2 => rng.random_range(-0.2..1.2),
            _ => rng.random_range(-3.0..4.0),
        });
        let lod = if i % 32 < 8 { (i / 32) as f32 } else { rng.random_range(-1.0..5.0) };
        [point, [lod, rng.random_range(-0.2..1.2), 0.0, 0.0], [0.0; 4]]
    };
    (0..96).map(&mut query).collect()
}

pub fn lookup(axes: usize, [p, q, _]: Query) -> Lookup {
    Lookup { axes, at: from_fn(|i| p[i].into()), lod: q[0].into(), ..Default::default() }
}

fn evaluate(
    gpu: &mut Gpu,
    texture: &Texture,
    info: &vk::SamplerCreateInfo,
    expression: &str,
    queries: &[Query],
) -> Vec<[u32; 4]> {
    let (t, s) = match info.compare_enable {
        0 => (format!("var t: texture_2d<{}>", texture.codec.scalar()), "var s: sampler"),
        _ => ("var t: texture_depth_2d".into(), "var s: sampler_comparison"),
    };
    gpu.evaluate(&[(&t, &[texture.image.view()]), (s, &[sampler(info)])], expression, queries)
}

fn assert_samples(gpu: &mut Gpu, rng: &mut SmallRng, texture: &Texture, info: &vk::SamplerCreateInfo) {
    let queries = queries(rng);
    for (&query, found) in queries.iter().zip(evaluate(gpu, texture, info, AT_LEVEL, &queries)) {
        texture.assert_sample(info, &lookup(2, query), found);
    }
}

#[test]
fn every_filterable_format_is_filtered_trilinearly() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(1));
    let filterable = |f: &Format| f.image_features().contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR);
    for format in Format::all()
        .filter(filterable)
        .filter(|f| f.is_plain() && !f.aspects().contains(vk::ImageAspectFlags::STENCIL))
    {
        let texture = Texture::random(&mut rng, format.vk(), [11, 6, 1], 4, 1);
        for mode in [Mode::REPEAT, Mode::CLAMP_TO_EDGE] {
            assert_samples(
                &mut gpu,
                &mut rng,
                &texture,
                &sampler_info(Filter::LINEAR, mode).mipmap_mode(Mipmap::LINEAR),
            );
        }
    }
}

#[test]
fn each_axis_follows_its_own_address_mode() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(2));
    for (format, extent) in [(RGBA8, [16, 8, 1]), (RGBA8, [1, 3, 1]), (vk::Format::R16G16_SFLOAT, [7, 5, 1])] {
        let texture = Texture::random(&mut rng, format, extent, 1, 1);
        for (i, filter) in (0..10).flat_map(|i| FILTERS.map(|filter| (i, filter))) {
            let info = sampler_info(filter, MODES[i % 5]).address_mode_v(MODES[(i + i / 5) % 5]);
            assert_samples(&mut gpu, &mut rng, &texture, &info.border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE));
        }
    }
}

#[test]
fn float_borders_replace_the_channels_that_a_format_has() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(3));
    for format in [RGBA8, vk::Format::R8G8_SNORM, vk::Format::B8G8R8A8_SRGB, vk::Format::D16_UNORM] {
        let texture = Texture::random(&mut rng, format, [5, 4, 1], 1, 1);
        for (border, filter) in [0, 2, 4].into_iter().flat_map(|border| FILTERS.map(|filter| (border, filter))) {
            let info = sampler_info(filter, Mode::CLAMP_TO_BORDER).border_color(vk::BorderColor::from_raw(border));
            assert_samples(&mut gpu, &mut rng, &texture, &info);
        }
    }
}

#[test]
fn the_level_of_detail_chooses_levels_and_filters() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(4));
    for (format, levels) in [(RGBA8, 5), (R32F, 3), (RGBA8, 1)] {
        let texture = Texture::random(&mut rng, format, [19, 6, 1], levels, 1);
        for case in 0..16 {
            let info = sampler_info(FILTERS[case & 1], MODES[case >> 3 << 1]).min_filter(FILTERS[case >> 1 & 1]);
            let info = info.mipmap_mode([Mipmap::NEAREST, Mipmap::LINEAR][case >> 2 & 1]);
            for (bias, min, max) in [(0.0, 0.0, 1000.0), (-0.7, 0.0, 0.25), (1.3, 1.2, 2.6)] {
                assert_samples(&mut gpu, &mut rng, &texture, &info.mip_lod_bias(bias).min_lod(min).max_lod(max));
            }
        }
    }
}

#[test]
fn all_fifteen_levels_are_reached() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(5));
    let (texture, info) = (
        Texture::random(&mut rng, RGBA8, [16384, 1, 1], 15, 1),
        sampler_info(Filter::LINEAR, Mode::REPEAT).mipmap_mode(Mipmap::LINEAR),
    );
    let queries: Vec<Query> = (0..64).map(|i| [rng.random(), [(i * 7 % 64) as f32 / 4.0; 4], [0.0; 4]]).collect();
    for (&query, found) in queries.iter().zip(evaluate(&mut gpu, &texture, &info, AT_LEVEL, &queries)) {
        texture.assert_sample(&info, &lookup(2, query), found);
    }
}

#[test]
fn gradients_give_the_level_of_the_longer_one() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(6));
    let texture = Texture::random(&mut rng, RGBA8, [32, 16, 1], 6, 1);
    let info = sampler_info(Filter::LINEAR, Mode::REPEAT).mipmap_mode(Mipmap::LINEAR);
    let mut queries = queries(&mut rng);
    // Along one axis each, where Vulkan leaves no room in the length.
    for (i, query) in queries.iter_mut().enumerate() {
        let [long, short] = [query[1][0].exp2(), -query[1][0].exp2() * rng.random::<f32>()];
        query[2] = [
            [long / 32.0, 0.0, 0.0, short / 16.0],
            [short / 32.0, 0.0, 0.0, -long / 16.0],
            [0.0, long / 16.0, 0.0, 0.0],
        ][i % 3];
    }
    let found = evaluate(&mut gpu, &texture, &info, "textureSampleGrad(t, s, p.xy, r.xy, r.zw)", &queries);
    queries.iter().zip(found).for_each(|(&query, found)| texture.assert_sample(&info, &lookup(2, query), found));
}

#[test]
fn fragments_take_their_level_from_their_quad() {
    let (mut gpu, mut rng, size) = (Gpu::new(), seeded(7), [16, 16]);
    let shaders = Shaders::fragment(
        "@group(0) @binding(0) var t: texture_2d<f32>;
        @group(0) @binding(1) var s: sampler;
        @fragment fn fragment(in: In) -> @location(0) vec4f {
            if u32(in.position.x + in.position.y) % 5 == 0 { discard; }
            return textureSampleBias(t, s, in.position.yx * in.flat_color.xy, in.flat_color.z);
        }",
    );
    let (texture, image) =
        (Texture::random(&mut rng, vk::Format::R8G8B8A8_SRGB, [64, 32, 1], 7, 1), Image::new(RGBA32F, size, 1));
    let info = sampler_info(Filter::LINEAR, Mode::REPEAT).mipmap_mode(Mipmap::LINEAR).mip_lod_bias(0.25);
    for _ in 0..12 {
        let ([u, v], bias) = (from_fn(|_| rng.random_range(-8.0..-2.0f32).exp2()), rng.random_range(-1.0..1.0));
        let call = Call::new(&shaders, size, &rectangle(size, rect(0, 0, 16, 16), 0.0, [u, v, bias, 0.0]));
        gpu.paint(&image, [call.binding(&[texture.image.view(), sampler(&info)])]);
        for ([x, y], found) in pixels(size).zip(image.read()).filter(|([x, y], _)| (x + y + 1) % 5 != 0) {
            let lod = (u * 64.0).max(v * 32.0).log2() + bias;
            let query = [[(y as f32 + 0.5) * u, (x as f32 + 0.5) * v, 0.0, 0.0], [lod; 4], [0.0; 4]];
            texture.assert_sample(&info, &lookup(2, query), found);
        }
    }
}

#[test]
fn offsets_move_by_texels_of_the_level_before_wrapping() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(8));
    let texture = Texture::random(&mut rng, RGBA8, [13, 9, 1], 3, 1);
    for (mode, filter) in MODES.into_iter().flat_map(|mode| FILTERS.map(|filter| (mode, filter))) {
        for [x, y] in [[-8, 7], [1, 0]] {
            let (info, queries) = (sampler_info(filter, mode), queries(&mut rng));
            let expression = format!("textureSampleLevel(t, s, p.xy, q.x, vec2i({x}, {y}))");
            for (&query, found) in queries.iter().zip(evaluate(&mut gpu, &texture, &info, &expression, &queries)) {
                texture.assert_sample(&info, &Lookup { offset: [x, y, 0], ..lookup(2, query) }, found);
            }
        }
    }
}

#[test]
fn unnormalized_coordinates_count_texels() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(9));
    let texture = Texture::random(&mut rng, RGBA8, [3, 2, 1], 1, 1);
    for (mode, filter) in
        [Mode::CLAMP_TO_EDGE, Mode::CLAMP_TO_BORDER].into_iter().flat_map(|mode| FILTERS.map(|filter| (mode, filter)))
    {
        assert_samples(
            &mut gpu,
            &mut rng,
            &texture,
            &sampler_info(filter, mode).unnormalized_coordinates(true).max_lod(0.0),
        );
    }
}

/// Gathers around points that are well between texel centres, with an offset or without.
fn assert_gathers(
    gpu: &mut Gpu,
    rng: &mut SmallRng,
    texture: &Texture,
    info: &vk::SamplerCreateInfo,
    component: usize,
) {
    let size = texture.levels[0].extent;
    let corners: Vec<[i64; 2]> = (0..64).map(|_| from_fn(|_| rng.random_range(-12..20))).collect();
    let query = |corner: &[i64; 2]| {
        let [s, t] = from_fn(|i| (corner[i] as f32 + rng.random_range(0.55..1.45)) / size[i] as f32);
        [[s, t, 0.0, 0.0], [rng.random(); 4], [0.0; 4]]
    };
    let queries: Vec<Query> = corners.iter().map(query).collect();
    for (suffix, offset) in [("", [0; 3]), (", vec2i(-3, 2)", [-3, 2, 0])] {
        let expression = match info.compare_enable {
            0 => format!("textureGather({component}, t, s, p.xy{suffix})"),
            _ => format!("textureGatherCompare(t, s, p.xy, q.y{suffix})"),
        };
        for ((&[x, y], query), found) in
            corners.iter().zip(&queries).zip(evaluate(gpu, texture, info, &expression, &queries))
        {
            let reference = (info.compare_enable != 0).then_some(query[1][1].into());
            let lookup = Lookup { offset, reference, ..lookup(2, *query) };
            let expected = [[0, 1], [1, 1], [1, 0], [0, 0]]
                .map(|[i, j]| texture.texel(info, &lookup, 0, [x + i, y + j, 0])[component]);
            let found = found.map(|word| texture.codec.number(word));
            assert!(
                (0..4).all(|i| (found[i] - expected[i]).abs() < 1e-6),
                "{info:?}\n{lookup:?}: {found:?}, not {expected:?}"
            );
        }
    }
}

#[test]
fn gathers_give_four_texels_in_order() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(10));
    for (format, border) in
        [(RGBA8, 4), (vk::Format::R8G8_UINT, 5), (vk::Format::R32G32B32A32_SINT, 3), (vk::Format::R16G16B16A16_UINT, 1)]
    {
        let texture = Texture::random(&mut rng, format, [7, 4, 1], 2, 1);
        for (i, mode) in MODES.into_iter().enumerate() {
            let filter = if texture.codec.scalar() == "f32" { FILTERS[i % 2] } else { Filter::NEAREST };
            let info = sampler_info(filter, mode).border_color(vk::BorderColor::from_raw(border));
            assert_gathers(&mut gpu, &mut rng, &texture, &info, (i + border as usize) % 4);
        }
    }
}

#[test]
fn depths_are_compared_before_they_are_filtered() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(11));
    for format in [vk::Format::D16_UNORM, vk::Format::X8_D24_UNORM_PACK32, D32] {
        let texture = Texture::random(&mut rng, format, [6, 5, 1], 1, 1);
        for (i, op) in compare_ops().enumerate() {
            for filter in FILTERS {
                let info = sampler_info(filter, MODES[i % 4]).compare_enable(true).compare_op(op);
                let (info, mut queries) = (info.border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE), queries(&mut rng));
                // Texels of exactly 0 are common, so this tells the strict comparisons from the others.
                queries.iter_mut().step_by(3).for_each(|query| query[1][1] = 0.0);
                let found =
                    evaluate(&mut gpu, &texture, &info, "vec4f(textureSampleCompareLevel(t, s, p.xy, q.y))", &queries);
                for (&query, found) in queries.iter().zip(found) {
                    texture.assert_sample(
                        &info,
                        &Lookup { reference: Some(query[1][1].into()), ..lookup(2, query) },
                        found,
                    );
                }
            }
        }
        let info =
            sampler_info(Filter::NEAREST, Mode::CLAMP_TO_EDGE).compare_enable(true).compare_op(vk::CompareOp::LESS);
        assert_gathers(&mut gpu, &mut rng, &texture, &info, 0);
    }
}
