//! Views: 1D, 3D, array and cube shapes, ranges of levels and layers, swizzles, sizes, and arrays of descriptors.

use crate::harness::*;
use crate::reference::texture::{Lookup, Texture};
use crate::sampling::{lookup, queries};
use vk::{Filter, SamplerAddressMode as Mode};

fn samplers() -> impl Iterator<Item = vk::SamplerCreateInfo<'static>> {
    let mixed = |filter| {
        sampler_info(filter, Mode::MIRRORED_REPEAT).address_mode_v(Mode::REPEAT).address_mode_w(Mode::CLAMP_TO_BORDER)
    };
    let each =
        move |filter| [sampler_info(filter, Mode::REPEAT), sampler_info(filter, Mode::CLAMP_TO_EDGE), mixed(filter)];
    each(Filter::NEAREST)
        .into_iter()
        .chain(each(Filter::LINEAR).map(|info| info.mipmap_mode(vk::SamplerMipmapMode::LINEAR)))
}

fn assert_shape(shape: &str, extent: [u32; 3], layers: u32, arguments: &str, lookup: impl Fn(Query) -> Lookup) {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(1));
    for format in [RGBA8, vk::Format::R16G16B16A16_SFLOAT] {
        let texture = Texture::random(&mut rng, format, extent, 3, layers);
        for info in samplers() {
            let (declaration, queries) = (format!("var t: texture_{shape}<f32>"), queries(&mut rng));
            let bindings = [(&declaration[..], &[texture.image.view()][..]), ("var s: sampler", &[sampler(&info)])];
            let found = gpu.evaluate(&bindings, &format!("textureSampleLevel(t, s, {arguments})"), &queries);
            queries.iter().zip(found).for_each(|(&query, found)| texture.assert_sample(&info, &lookup(query), found));
        }
    }
}

#[test]
fn one_dimensional_views_are_sampled() {
    assert_shape("1d", [13, 1, 1], 1, "p.x, q.x", |query| lookup(1, query));
}

#[test]
fn three_dimensional_views_are_sampled() {
    assert_shape("3d", [6, 3, 9], 1, "p.xyz, q.x", |query| lookup(3, query));
    assert_shape("3d", [4, 5, 4], 1, "p.xyz, q.x, vec3i(1, -2, 3)", |query| Lookup {
        offset: [1, -2, 3],
        ..lookup(3, query)
    });
}

#[test]
fn array_views_clamp_their_layer() {
    assert_shape("2d_array", [7, 6, 1], 3, "p.xy, i32(p.z), q.x", |query| Lookup {
        layer: query[0][2].clamp(0.0, 2.0) as u32,
        ..lookup(2, query)
    });
}

/// The direction of a point of a face, whose `s` and `t` run from -1 to 1.
fn direction(face: u32, s: f32, t: f32) -> [f32; 3] {
    [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face as usize]
}

#[test]
fn directions_find_their_face_and_their_cube() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(2));
    let texture = Texture::random(&mut rng, RGBA8, [8, 8, 1], 2, 12);
    for (shape, cube, arguments) in
        [("cube", 0, "p.xyz, q.x"), ("cube_array", 1, "p.xyz, 1, q.x"), ("cube_array", 1, "p.xyz, 7, q.x")]
    {
        for info in samplers() {
            // A linear filter is kept from the edges, which the next test covers.
            let reach = if info.mag_filter == Filter::LINEAR { 0.74 } else { 0.99 };
            let case = |face: u32| {
                let ([s, t], length, lod) =
                    (from_fn(|_| rng.random_range(-reach..reach)), rng.random_range(0.1..9.0), rng.random());
                let ([x, y, z], at) =
                    (direction(face % 6, s, t).map(|c| c * length), [s, t, 0.0].map(|c| f64::from(c) / 2.0 + 0.5));
                (
                    [[x, y, z, 0.0], [lod; 4], [0.0; 4]],
                    Lookup { axes: 2, at, layer: 6 * cube + face % 6, lod: lod.into(), ..Default::default() },
                )
            };
            let (queries, lookups): (Vec<Query>, Vec<_>) = (0..60).map(case).unzip();
            let view = texture.image.view_of(texture.image.whole_range().layer_count(6 + 6 * cube), Default::default());
            let declaration = format!("var t: texture_{shape}<f32>");
            let bindings = [(&declaration[..], &[view][..]), ("var s: sampler", &[sampler(&info)])];
            let found = gpu.evaluate(&bindings, &format!("textureSampleLevel(t, s, {arguments})"), &queries);
            lookups.iter().zip(found).for_each(|(lookup, found)| texture.assert_sample(&info, lookup, found));
        }
    }
}

#[test]
fn cubes_are_filtered_across_their_edges() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(3));
    let texture = Texture::random(&mut rng, RGBA8, [4, 4, 1], 1, 6);
    let centre = |c: u32| (c as f32 + 0.5) / 2.0 - 1.0;
    let texels =
        (0..6).flat_map(|face| pixels([4, 4]).map(move |[x, y]| (direction(face, centre(x), centre(y)), [x, y, face])));
    let texels: Vec<_> = texels.collect();
    // On an edge, level with a texel's centre, the two nearest texels count half each.
    let on_edges = |face| {
        (0..4)
            .map(centre)
            .flat_map(move |c| [(c, -1.0), (c, 1.0), (-1.0, c), (1.0, c)].map(|(s, t)| direction(face, s, t)))
    };
    let queries: Vec<Query> = (0..6).flat_map(on_edges).map(|[x, y, z]| [[x, y, z, 0.0]; 3]).collect();
    let bindings = [
        ("var t: texture_cube<f32>", &[texture.image.view()][..]),
        ("var s: sampler", &[sampler(&sampler_info(Filter::LINEAR, Mode::CLAMP_TO_BORDER))]),
    ];
    for ([p, ..], found) in
        queries.iter().zip(gpu.evaluate::<[f32; 4]>(&bindings, "textureSampleLevel(t, s, p.xyz, 0.0)", &queries))
    {
        let near = texels.iter().filter(|(at, _)| (0..3).map(|i| (at[i] - p[i]).abs()).sum::<f32>() < 0.3);
        let near: Vec<_> = near.map(|&(_, texel)| texture.levels[0].at(texel)).collect();
        assert_eq!(near.len(), 2);
        assert!(
            (0..4).all(|i| (f64::from(found[i]) - (near[0][i] + near[1][i]) / 2.0).abs() < 1.0 / 256.0),
            "{p:?}: {found:?} of {near:?}"
        );
    }
}

#[test]
fn cube_gradients_are_measured_on_the_face() {
    let image = Image::shaped(R32F, [32, 32, 1], 6, 6, 1);
    let mut gpu = Gpu::new();
    (0..6).for_each(|level| gpu.clear(&image.level(level), [(level as f32).to_bits(); 4]));
    let query = |i: u32| {
        let (face, step) = (i % 6, (0.25 * i as f32).exp2() / 16.0);
        let (here, there) = (
            direction(face, 0.2, -0.4),
            direction(face, 0.2 + step * (i / 6 % 2) as f32, -0.4 + step * (1 - i / 6 % 2) as f32),
        );
        [from_fn(|c| 3.0 * here[c % 3]), from_fn(|c| 3.0 * (there[c % 3] - here[c % 3])), from_fn(|c| here[c % 3])]
    };
    let info = sampler_info(Filter::LINEAR, Mode::REPEAT).mipmap_mode(vk::SamplerMipmapMode::LINEAR);
    let bindings = [("var t: texture_cube<f32>", &[image.view()][..]), ("var s: sampler", &[sampler(&info)])];
    let found = gpu.evaluate::<[f32; 4]>(
        &bindings,
        "textureSampleGrad(t, s, p.xyz, q.xyz, r.xyz)",
        &(0..20).map(query).collect::<Vec<_>>(),
    );
    for (i, [level, ..]) in found.into_iter().enumerate() {
        assert!((level - 0.25 * i as f32).abs() < 1.0 / 256.0, "case {i} read level {level}");
    }
}

#[test]
fn a_view_counts_levels_and_layers_from_its_own_first() {
    let (mut gpu, texture) = (Gpu::new(), Texture::random(&mut seeded(4), vk::Format::R16G16_UINT, [21, 12, 1], 5, 5));
    let range = texture.image.whole_range().base_mip_level(1).level_count(3).base_array_layer(2).layer_count(2);
    let bindings = [("var t: texture_2d_array<u32>", &[texture.image.view_of(range, Default::default())][..])];
    let places = (0..6).flat_map(|i| pixels([10 >> (i / 2), 6 >> (i / 2)]).map(move |[x, y]| [x, y, i % 2, i / 2]));
    let queries: Vec<Query> = places.clone().map(|place| [place.map(|c| c as f32); 3]).collect();
    let expected = places
        .clone()
        .map(|[x, y, layer, level]| texture.levels[level as usize + 1].at([x, y, layer + 2]).map(|c| c as u32));
    let found = gpu.evaluate(&bindings, "textureLoad(t, vec2i(p.xy), i32(p.z), i32(p.w))", &queries);
    assert_same(&found, &expected.collect::<Vec<_>>(), "texels");
    let found = gpu.evaluate(
        &bindings,
        "vec4u(textureDimensions(t, i32(p.w)), textureNumLayers(t), textureNumLevels(t))",
        &queries,
    );
    assert_same(&found, &places.map(|[.., level]| [10 >> level, 6 >> level, 2, 3]).collect::<Vec<[u32; 4]>>(), "sizes");
}

#[test]
fn sizes_count_depth_and_whole_cubes() {
    let mut gpu = Gpu::new();
    let (volume, cubes) = (Image::shaped(RGBA8, [9, 2, 20], 4, 1, 1), Image::shaped(RGBA8, [2, 2, 1], 1, 2046, 1));
    let bindings =
        [("var v: texture_3d<f32>", &[volume.view()][..]), ("var c: texture_cube_array<f32>", &[cubes.view()])];
    let found =
        gpu.evaluate::<[u32; 4]>(&bindings, "vec4u(textureDimensions(v, 2), textureNumLayers(c))", &[[[0.0; 4]; 3]]);
    assert_eq!(found, [[2, 1, 5, 341]]);
}

#[test]
fn storage_images_have_depth_and_layers() {
    for (shape, place, image) in [
        ("3d", "id", Image::shaped(vk::Format::R32_UINT, [10, 6, 8], 2, 1, 1)),
        ("2d_array", "id.xy, id.z", Image::shaped(vk::Format::R32_UINT, [10, 6, 1], 2, 4, 1)),
    ] {
        let wgsl = format!(
            "@group(0) @binding(0) var t: texture_storage_{shape}<r32uint, write>;
            @compute @workgroup_size(5, 3, 4) fn main(@builtin(local_invocation_id) id: vec3u) {{
                textureStore(t, {place}, vec4u(id.x + 5 * id.y + 15 * id.z));
            }}"
        );
        let view = image.view_of(image.whole_range().base_mip_level(1).level_count(1), Default::default());
        Gpu::new().dispatch(&wgsl, &Resources::of(&[view]), 1);
        assert_same(&texels(image.level(1)), &(0..60u32).collect::<Vec<_>>(), shape);
        assert!(image.read::<u32>().iter().all(|&texel| texel == 0));
    }
}

#[test]
fn swizzles_apply_to_fetches_samples_and_gathers() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(5));
    let linear = sampler(&sampler_info(Filter::LINEAR, Mode::REPEAT));
    let cases = [
        (Image::filled(vk::Format::B8G8R8A8_UNORM, [1, 1], &[153u8, 102, 51, 204]), "f32", [0.2, 0.4, 0.6, 0.8]),
        (Image::filled(vk::Format::R8G8_SINT, [1, 1], &[-5i8, 9]), "i32", [-5.0, 9.0, 0.0, 1.0]),
    ];
    for (image, scalar, texel) in cases {
        for _ in 0..8 {
            let codes: [usize; 4] = from_fn(|_| rng.random_range(0..7));
            let [r, g, b, a] = codes.map(|code| vk::ComponentSwizzle::from_raw(code as i32));
            let expected: [f32; 4] =
                from_fn(|i| [texel[i], 0.0, 1.0, texel[0], texel[1], texel[2], texel[3]][codes[i]]);
            let (declaration, view) = (
                format!("var t: texture_2d<{scalar}>"),
                image.view_of(image.whole_range(), vk::ComponentMapping { r, g, b, a }),
            );
            let gathers: String = (0..4).map(|i| format!("textureGather({i}, t, s, p.xy).x,")).collect();
            let reads =
                ["textureLoad(t, vec2i(), 0)", &format!("vec4({gathers})"), "textureSampleLevel(t, s, p.xy, 0.0)"];
            for read in &reads[..if scalar == "f32" { 3 } else { 2 }] {
                let bindings = [(&declaration[..], &[view][..]), ("var s: sampler", &[linear])];
                let found = gpu.evaluate::<[f32; 4]>(&bindings, &format!("vec4f({read})"), &[[[0.3; 4]; 3]])[0];
                assert!((0..4).all(|i| (found[i] - expected[i]).abs() < 1e-6), "{read} with {codes:?}: {found:?}");
            }
        }
    }
}

#[test]
fn arrays_of_descriptors_mix_formats_and_samplers() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(6));
    let shapes = [(RGBA8, 1), (RGBA32F, 3), (RGBA8, 1), (vk::Format::R5G6B5_UNORM_PACK16, 2)];
    let textures = shapes.map(|(format, levels)| Texture::random(&mut rng, format, [4 + levels, 4, 1], levels, 1));
    let (infos, queries): (Vec<_>, _) = (samplers().skip(1).step_by(2).collect(), queries(&mut rng));
    let bindings = [
        ("var t: binding_array<texture_2d<f32>, 4>", &textures.each_ref().map(|texture| texture.image.view())[..]),
        ("var s: binding_array<sampler, 3>", &infos.iter().map(sampler).collect::<Vec<_>>()),
    ];
    let found = gpu.evaluate(&bindings, "textureSampleLevel(t[group.x % 4], s[group.x % 3], p.xy, q.x)", &queries);
    for (i, (&query, found)) in queries.iter().zip(found).enumerate() {
        textures[i / 8 % 4].assert_sample(&infos[i / 8 % 3], &lookup(2, query), found);
    }
    let found = gpu.evaluate(&bindings, "textureSampleLevel(t[3], s[1], p.xy, q.x)", &queries);
    queries
        .iter()
        .zip(found)
        .for_each(|(&query, found)| textures[3].assert_sample(&infos[1], &lookup(2, query), found));
}

#[test]
fn one_pipeline_meets_other_textures_from_draw_to_draw() {
    let shaders = Shaders::fragment(
        "@group(0) @binding(0) var t: texture_2d<f32>;
        @fragment fn fragment(in: In) -> @location(0) vec4f { return textureLoad(t, vec2i(), 0); }",
    );
    let textures = [
        Image::filled(R32F, [1, 1], &[3.0f32]),
        Image::filled(vk::Format::R8_UNORM, [1, 1], &[255u8]),
        Image::filled(R32F, [1, 1], &[5.0f32]),
    ];
    let call = |x: i32| {
        Call::new(&shaders, [5, 1], &rectangle([5, 1], rect(x, 0, 1, 1), 0.0, [0.0; 4]))
            .binding(&[textures[x as usize % 3].view()])
    };
    let image = Image::new(R32F, [5, 1], 1);
    Gpu::new().paint(&image, (0..5).map(call));
    assert_eq!(image.read::<f32>(), [3.0, 1.0, 5.0, 3.0, 1.0]);
}
