//! Wild indices, coordinates and positions reach nothing outside their own resource.

mod buffers;
mod guarded;
mod images;

use crate::harness::*;
use gpu_core::descriptor::Descriptor;
use gpu_raster::Pass;

const SIZE: [u32; 2] = [70, 67];
const WILD_FLOATS: [f32; 12] =
    [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, 1e-40, -0.0, 1e9, -3e9, 4e6, 0.5, -1.0];
const WILD_WORDS: [u32; 10] = [u32::MAX, 1 << 31, (1 << 31) - 1, 1 << 30, (1 << 28) + 1, 1 << 16, 100, 9, 1, 0];

fn wild_queries(rng: &mut SmallRng, values: &[f32]) -> Vec<Query> {
    (0..600).map(|_| from_fn(|_| from_fn(|_| *values.choose(rng).unwrap()))).collect()
}

#[test]
fn wild_coordinates_sample_only_the_view() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(1));
    let shapes = [
        ("2d", [5, 3, 1], 1, "textureSampleGrad(t, s, p.xy, q.xy, r.xy)"),
        ("2d", [8, 8, 1], 1, "textureGather(0, t, s, p.xy, vec2i(-8, 7))"),
        ("2d_array", [5, 4, 1], 2, "textureSampleLevel(t, s, p.xy, bitcast<i32>(p.z), q.x)"),
        ("3d", [4, 3, 5], 1, "textureSampleLevel(t, s, p.xyz, q.x)"),
        ("cube", [4, 4, 1], 6, "textureSampleGrad(t, s, p.xyz, q.xyz, r.xyz)"),
    ];
    for (shape, extent, layers, expression) in shapes {
        for format in [RGBA8, RGBA32F] {
            // Only the view's own texels are 1.
            let skipped = u32::from(extent[2] == 1);
            let image = Image::shaped(format, extent, 3, layers + 2 * skipped, 1);
            for level in (0..2).map(|level| image.level(level)) {
                let [width, height, slices] = level.extent();
                gpu.clear(
                    &level.region([0, 0, skipped], [width, height, slices - 2 * skipped]).unwrap(),
                    [1f32.to_bits(); 4],
                );
            }
            let range = image.whole_range().level_count(2).base_array_layer(skipped).layer_count(layers);
            for case in 0..10 {
                let info = sampler_info(vk::Filter::from_raw(case % 2), vk::SamplerAddressMode::from_raw(case / 2));
                let info = info
                    .mipmap_mode(vk::SamplerMipmapMode::from_raw(case % 2))
                    .border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE);
                let declaration = format!("var t: texture_{shape}<f32>");
                let bindings = [
                    (&declaration[..], &[image.view_of(range, Default::default())][..]),
                    ("var s: sampler", &[sampler(&info)]),
                ];
                let found = gpu.evaluate::<[f32; 4]>(&bindings, expression, &wild_queries(&mut rng, &WILD_FLOATS));
                assert_same(&found, &vec![[1.0; 4]; found.len()], format!("{expression}, {format:?}, {info:?}"));
            }
        }
    }
}

#[test]
fn fetches_outside_an_image_give_zeros() {
    let (mut gpu, image) = (Gpu::new(), Image::shaped(vk::Format::R8G8B8A8_UINT, [10, 10, 1], 2, 2, 1));
    (0..2).for_each(|level| gpu.clear(&image.level(level), [7; 4]));
    let queries = wild_queries(
        &mut seeded(2),
        &[&WILD_WORDS[..], &[0, 1].repeat(10)].concat().into_iter().map(f32::from_bits).collect::<Vec<_>>(),
    );
    let expression = "textureLoad(t, bitcast<vec2i>(p.xy), bitcast<i32>(p.z), bitcast<i32>(p.w))";
    let found = gpu.evaluate::<[u32; 4]>(&[("var t: texture_2d_array<u32>", &[image.view()])], expression, &queries);
    let expected = |query: &Query| {
        let [x, y, layer, level] = query[0].map(f32::to_bits);
        [if level < 2 && layer < 2 && x.max(y) < 10 >> level { 7 } else { 0 }; 4]
    };
    assert_same(&found, &queries.iter().map(expected).collect::<Vec<_>>(), "texels");
}

#[test]
fn stores_outside_an_image_or_a_buffer_are_dropped() {
    let wgsl = "
        @group(0) @binding(0) var<storage> wild: array<u32>;
        @group(0) @binding(1) var t: texture_storage_2d_array<r32uint, write>;
        @group(0) @binding(2) var counts: texture_storage_2d<r32uint, atomic>;
        @group(0) @binding(3) var<storage, read_write> words: array<u32>;
        @compute @workgroup_size(10, 10, 10) fn main(@builtin(local_invocation_id) id: vec3u) {
            textureStore(t, vec2u(wild[id.x], wild[id.y]), wild[id.z], vec4u(1));
            textureAtomicAdd(counts, vec2u(wild[id.x], wild[id.y]), 1u);
            words[wild[id.x]] = 1;
        }";
    let (image, counts) =
        (Image::shaped(vk::Format::R32_UINT, [9, 9, 1], 1, 3, 1), Image::new(vk::Format::R32_UINT, [9, 1], 1));
    let (middle, words) =
        (image.view_of(image.whole_range().base_array_layer(1).layer_count(1), Default::default()), buffer(&[0u32; 9]));
    Gpu::new().dispatch(
        wgsl,
        &Resources::of(&[storage(buffer(&WILD_WORDS)), middle, counts.view(), storage(words)]),
        1,
    );
    assert_same(
        &image.read(),
        &(0..243).map(|i| u32::from(matches!(i, 81 | 82 | 90 | 91))).collect::<Vec<_>>(),
        "texels",
    );
    assert_eq!(counts.read::<u32>(), [10, 10, 0, 0, 0, 0, 0, 0, 0]);
    [image.memory, counts.memory, words].into_iter().for_each(assert_fenced);
    assert_eq!(read::<u32>(words)[..2], [1, 1]);
}

#[test]
fn missing_descriptors_and_wild_elements_read_as_something_bound_or_zero() {
    let (mut gpu, image) = (Gpu::new(), Image::filled(R32F, [1, 1], &[3.0f32]));
    let bindings = [
        ("var t: binding_array<texture_2d<f32>, 3>", &[image.view(), Descriptor::default()][..]),
        ("var<storage> absent: array<f32>", &[]),
        ("var mistaken: texture_2d<f32>", &[storage(buffer(&[5.0f32; 64]))]),
    ];
    let expression = "vec4f(textureLoad(t[group.x * group.x * group.x], vec2i(), 0).x, absent[id.x], textureLoad(mistaken, vec2i(), 0).xy)";
    let found = gpu.evaluate::<[f32; 4]>(&bindings, expression, &[[[0.0; 4]; 3]; 400]);
    assert_eq!([found[0], found[8]], [[3.0, 0.0, 0.0, 0.0], [0.0; 4]]);
    assert!(found.iter().all(|found| [[3.0, 0.0, 0.0, 0.0], [0.0; 4]].contains(found)));
}

#[test]
fn wild_indices_fetch_zeros_or_the_buffers_own_vertices() {
    let shaders = Shaders::new(
        "@group(0) @binding(0) var<storage, read_write> seen: array<atomic<u32>, 2>;
        @vertex fn vertex(@location(0) a: vec4f, @location(1) b: vec4f) -> @builtin(position) vec4f {
            let is_foreign = any(a * (a - 1.0) != vec4f()) || any(b * (b - 1.0) != vec4f());
            atomicAdd(&seen[u32(is_foreign)], 1u);
            return a;
        }
        @fragment fn fragment() {}",
    );
    let (mut gpu, image, seen) = (Gpu::new(), Image::new(R32F, SIZE, 1), buffer(&[0u32; 2]));
    let call = Call::new(&shaders, SIZE, &[[[1.0; 4]; 2]; 9]).binding(&[storage(seen)]);
    for (wild, index_bytes) in WILD_WORDS.into_iter().zip([1, 2, 4].into_iter().cycle()) {
        let indexed = call.clone().indexed(&WILD_WORDS, index_bytes).with(|call| call.count = 300);
        let per_instance = call.clone().with(|call| call.state.attributes[1].per_instance = true);
        gpu.paint(
            &image,
            [
                Call { first: wild, count: 30, ..call.clone() },
                Call { first_instance: wild, instances: 3, ..per_instance },
                Call { first: wild, ..indexed.clone() },
                Call { vertex_offset: wild as i32, ..indexed },
                call.clone().with(|call| call.buffers[0] = call.buffers[0].clamped(0, (wild % 97).into())),
            ],
        );
    }
    let seen = read::<u32>(seen);
    assert!(seen[0] > 500 && seen[1] == 0, "{seen:?}");
}

#[test]
fn wild_positions_and_viewports_stay_inside_the_scissor() {
    let (mut gpu, mut rng, scissor) = (Gpu::new(), seeded(3), rect(3, 5, 63, 60));
    let values = [&WILD_FLOATS[..], &[0.0, 0.3, 1.0, 1.0, 2.0, -0.6, 0.1, 0.9]].concat();
    for case in 0..96 {
        let samples = [1, 4][case / 6 % 2];
        let (color, depth) = (Image::new(R32F, SIZE, samples), Image::new(D32, SIZE, samples));
        let vertices: Vec<Vertex> =
            (0..240).map(|_| [from_fn(|_| *values.choose(&mut rng).unwrap()), [1.0; 4]]).collect();
        let mut call = Call::new(&Shaders::costly_flat(), SIZE, &vertices).depth_tested(vk::CompareOp::LESS_OR_EQUAL);
        (call.state.primitive_topology, call.state.depth_clamp_enable) =
            (vk::PrimitiveTopology::from_raw(case as i32 % 6), case / 12 % 2 == 1);
        (call.values.scissor, call.values.line_width) = (scissor, *values.choose(&mut rng).unwrap());
        if case >= 48 {
            let viewport = &mut call.values.viewport;
            let fields =
                [&mut viewport.x, &mut viewport.y, &mut viewport.width, &mut viewport.height, &mut viewport.max_depth];
            fields.into_iter().for_each(|field| {
                *field = *[*field, *field, *values.choose(&mut rng).unwrap()].choose(&mut rng).unwrap()
            });
        }
        let pass = Pass {
            area: rect(0, 0, SIZE[0], SIZE[1]),
            ..pass(&[color.cleared([0.0; 4])], Some(depth.cleared([1.0; 4])), None)
        };
        gpu.render(&pass, [call]);
        for ((pixel, color), z) in pixels(SIZE).cycle().zip(color.read::<f32>()).zip(depth.read::<f32>()) {
            assert!(
                if contains(scissor, pixel) { (0.0..=1.0).contains(&z) } else { (color, z) == (0.0, 1.0) },
                "case {case}: {pixel:?}"
            );
        }
        [color.memory, depth.memory].into_iter().for_each(assert_fenced);
    }
}

#[test]
fn a_triangle_with_a_nan_corner_leaves_its_neighbours_alone() {
    let (mut gpu, image) = (Gpu::new(), Image::new(R32F, SIZE, 1));
    for component in 0..4 {
        let mut vertices = [whole_screen(0.5, [1.0; 4]); 9];
        vertices[4] = whole_screen(0.5, [0.0; 4]);
        vertices[4][component % 3][0][component] = f32::NAN;
        gpu.paint(&image, [Call::new(&Shaders::flat(), SIZE, vertices.as_flattened()).adding()]);
        assert!(image.read::<f32>().iter().all(|&count| count == 8.0));
    }
}
