//! The front end's ways around work give what the long way does.

use crate::harness::*;
use crate::reference::texture::Texture;
use gpu_raster::Draw;
use gpu_runtime::Config;
use rand::rngs::SmallRng;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const SIZE: [u32; 2] = [96, 80];

/// Its varyings take far longer than its position.
const ORNATE: &str = "
    enable primitive_index;
    struct In { @builtin(position) position: vec4f, @location(0) color: vec4f }
    @vertex fn vertex(@location(0) position: vec4f, @location(1) color: vec4f, @builtin(instance_index) instance: u32) -> In {
        let wave = sin(cos(tan(sin(color * 3 + f32(instance)))) + exp(color) * atan(color) + asin(color / 2));
        return In(position + vec4f(f32(instance % 9), f32(instance / 9), 0, 0) * 0.01, wave);
    }
    @fragment fn fragment(in: In, @builtin(primitive_index) number: u32) -> @location(0) vec4f {
        return in.color + f32(number);
    }";

const PUSHED: &str = "
    struct Pushed { shift: vec4f, tint: vec4f }
    var<immediate> pushed: Pushed;
    @group(0) @binding(0) var<storage> scale: f32;
    @vertex fn vertex(@location(0) position: vec4f) -> @builtin(position) vec4f { return position + pushed.shift; }
    @fragment fn fragment() -> @location(0) vec4f { return pushed.tint * scale; }";

/// Small triangles of both windings. Many lie off the screen, and some cross the far plane.
fn strewn(rng: &mut SmallRng, triangles: usize) -> Vec<Vertex> {
    let mut triangle = || {
        let centre = [(); 2].map(|()| rng.random_range(-40.0..130.0));
        [(); 3].map(|()| {
            vertex(SIZE, centre.map(|c| c + rng.random_range(-6.0..6.0)), rng.random_range(0.0..1.1), rng.random())
        })
    };
    (0..triangles).flat_map(|_| triangle()).collect()
}

#[test]
fn shading_varyings_only_for_survivors_changes_no_bit() {
    let rng = &mut seeded(1);
    let shaders = Shaders::new(ORNATE);
    let indices: Vec<u32> = (0..30_000).map(|i| i % 9000).collect();
    let indexed = Call::new(&shaders, SIZE, &strewn(rng, 3000)).indexed(&indices, 2);
    let instanced = Call::new(&shaders, SIZE, &strewn(rng, 16)).with(|call| call.instances = 500);
    for call in [indexed, instanced] {
        let call = call.adding().with(|call| call.state.cull_mode = vk::CullModeFlags::BACK);
        let drawn = |change: fn(&mut Config)| {
            let image = Image::new(RGBA32F, SIZE, 1);
            Gpu::with(change).paint(&image, [call.clone()]);
            image.read::<u32>()
        };
        let plain = drawn(|config| config.fast_paths = false);
        assert!(plain.iter().any(|&word| word != 0));
        assert_same(&drawn(|config| config.warm_up_lists = 0), &plain, call.instances);
    }
}

#[test]
fn draws_that_keep_their_state_still_get_their_own_push_constants_and_buffers() {
    let rng = &mut seeded(2);
    let first = Call::new(&Shaders::new(PUSHED), SIZE, &[]).binding(&[storage(buffer(&[0.5f32]))]).adding();
    let vary = |_| {
        let triangles = rng.random_range(0..3);
        let pushed: [f32; 8] = from_fn(|i| if i == 3 { 0.0 } else { rng.random_range(0.0..0.3) });
        first.clone().with(|call| {
            call.buffers[0] = buffer(&strewn(rng, triangles));
            call.count = 3 * triangles as u32;
            call.resources.push_constants[..32].copy_from_slice(bytemuck::bytes_of(&pushed));
        })
    };
    let calls: Vec<Call> = (0..200).map(vary).collect();
    let pipelines = Pipelines::new(calls.iter()).unwrap();
    let [kept, listed_anew] = [true, false].map(|keeps_state| {
        let image = Image::new(RGBA32F, SIZE, 1);
        let pass = pass(&[image.cleared([0.0; 4])], None, None);
        // SAFETY: memory is never freed, and the calls and the pipelines outlive the work.
        let drawn = Gpu::new().finished(|executor| unsafe {
            executor.begin_pass(&pass)?;
            calls
                .iter()
                .try_for_each(|call| executor.draw(&Draw { keeps_state, ..call.draw(&pipelines) }, &call.resources))?;
            executor.end_pass()
        });
        drawn.unwrap();
        image.read::<u32>()
    });
    assert!(kept.iter().any(|&word| word != 0));
    assert_same(&kept, &listed_anew, "kept state");
}

/// Few depths make ties, in which the order decides. Those a step of 16 bits apart may tie only once they are stored.
#[test]
fn drawing_the_nearer_objects_first_changes_no_bit() {
    use vk::CompareOp as Op;
    let cut_out = Shaders::fragment(
        "@fragment fn fragment(in: In) -> @location(0) vec4f {
            if fract(in.position.x * in.flat_color.x) < 0.3 { discard; }
            return in.flat_color;
        }",
    );
    for seed in 0..24 {
        let rng = &mut seeded(seed);
        let shaders = [Shaders::flat(), Shaders::costly_flat(), cut_out.clone()][seed as usize % 3].clone();
        let (op, cleared) =
            [(Op::LESS, 1.0), (Op::LESS_OR_EQUAL, 1.0), (Op::GREATER, 0.0), (Op::GREATER_OR_EQUAL, 0.0)]
                [seed as usize % 4];
        let format = *[vk::Format::D16_UNORM, D32].choose(rng).unwrap();
        let first = Call::new(&shaders, SIZE, &[]).depth_tested(op);
        let object = |_| {
            let mut depth = || rng.random_range(0..=8) as f32 / 8.0 * 0.99 + rng.random_range(0..3) as f32 / 200_000.0;
            let depths = [depth(), depth()];
            let mut card = |z| {
                let area = rect(rng.random_range(-20..90), rng.random_range(-20..70), rng.random_range(2..60), 40);
                rectangle(SIZE, area, z, rng.random())
            };
            let vertices = [card(depths[0]), card(depths[1])].concat();
            first.clone().with(|call| (call.buffers[0], call.count) = (buffer(&vertices), 12))
        };
        let calls: Vec<Call> = (0..150).map(object).collect();
        let [sorted, plain] = [true, false].map(|fast_paths| {
            let [color, depth] = [RGBA8, format].map(|format| Image::new(format, SIZE, 1));
            let pass = pass(&[color.cleared([0.0; 4])], Some(depth.cleared([cleared; 4])), None);
            Gpu::with(|config| config.fast_paths = fast_paths).render(&pass, calls.clone());
            [color.read::<u8>(), depth.read()].concat()
        });
        assert_same(&sorted, &plain, seed);
    }
}

#[test]
fn a_hot_compute_shader_gives_the_bits_of_a_cold_one() {
    const BLUR: &str = "
        @group(0) @binding(0) var t: texture_2d<f32>;
        @group(0) @binding(1) var s: sampler;
        @group(0) @binding(2) var<storage, read_write> sums: array<vec4f>;
        var<workgroup> row: array<vec4f, 32>;
        @compute @workgroup_size(16, 2)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) own: u32) {
            for (var tap = 0u; tap <= id.x % 5; tap++) {
                row[own] += textureSampleLevel(t, s, vec2f(id.xy + tap) / 29.0, f32(tap) / 2.0);
            }
            workgroupBarrier();
            sums[id.x * 2 + id.y] = row[own] + row[31 - own] + textureLoad(t, id.xy, 0);
        }";
    let texture = Texture::random(&mut seeded(3), RGBA8, [32, 20, 1], 5, 1).image;
    let sampler = sampler(&sampler_info(vk::Filter::LINEAR, vk::SamplerAddressMode::REPEAT));
    let [hot, cold] = [0, usize::MAX].map(|lists| {
        let sums = buffer(&[0u32; 4 * 32 * 3]);
        let resources = Resources::of(&[texture.view(), sampler, storage(sums)]);
        Gpu::with(|config| config.warm_up_lists = lists).dispatch(BLUR, &resources, 3);
        read::<u32>(sums)
    });
    assert!(cold.iter().any(|&word| word != 0));
    assert_same(&hot, &cold, "hot");
}

/// Additions past the end are dropped. Only the smaller buffers are summed by each thread on its own.
#[test]
fn a_hot_shader_that_only_adds_loses_no_addition() {
    const COUNT: &str = "
        @group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            atomicAdd(&counts[0], 1u);
            if id.x % 3 != 0 { atomicAdd(&counts[id.x * 7 % 2500], id.x); }
        }";
    const GROUPS: u32 = 700;
    for words in [1, 258, 2048, 2049, 3000] {
        let mut expected = vec![5u32; words];
        expected[0] += 64 * GROUPS;
        for id in (0..64 * GROUPS).filter(|id| id % 3 != 0) {
            expected.get_mut(id as usize * 7 % 2500).into_iter().for_each(|count| *count += id);
        }
        let counts = buffer(&vec![5u32; words]);
        let mut gpu = Gpu::with(|config| (config.warm_up_lists, config.threads) = (0, 3));
        gpu.dispatch(COUNT, &Resources::of(&[storage(counts)]), GROUPS);
        assert_same(&read::<u32>(counts), &expected, words);
    }
}

/// A tile that is wrongly not loaded shows the texels of the one that its thread painted before.
#[test]
fn a_tile_is_loaded_unless_its_first_triangle_replaces_all_of_it() {
    const SIZE: [u32; 2] = [200, 150];
    let cut_out = Shaders::fragment(
        "@fragment fn fragment(in: In) -> @location(0) vec4f {
            if fract(in.position.x * in.flat_color.x) < 0.3 { discard; }
            return in.flat_color;
        }",
    );
    let changes: [&dyn Fn(&mut Call); 10] = [
        &|_| {},
        &|call| call.shaders = cut_out.clone(),
        &|call| call.values.scissor = rect(3, 0, 150, 140),
        &|call| call.state.colors[0].write_mask = vk::ColorComponentFlags::G,
        &|call| call.state.colors[0] = blended(vk::BlendFactor::ONE, vk::BlendFactor::SRC_ALPHA),
        &|call| call.state.logic_op = Some(vk::LogicOp::XOR),
        &|call| call.state.sample_mask = 0b0110,
        &|call| call.state.alpha_to_coverage_enable = true,
        &|call| call.state.polygon_mode = vk::PolygonMode::LINE,
        &|call| call.state.depth_stencil.depth_test = Some(vk::CompareOp::LESS),
    ];
    for seed in 0..40 {
        let rng = &mut seeded(seed);
        let samples = *[1, 4].choose(rng).unwrap();
        let corners = [[-90.0, -20.0], [400.0, -40.0], [10.0, 300.0]];
        let corners = corners.map(|at: [f64; 2]| at.map(|c| c + rng.random_range(-60.0..60.0)));
        let triangle = corners.map(|at| vertex(SIZE, at, 0.5, [0.2, 0.4, 0.6, 0.5]));
        let call = Call::new(&Shaders::flat(), SIZE, &triangle).with(changes[seed as usize % changes.len()]);
        let before: Vec<u32> = (0..SIZE[0] * SIZE[1] * samples).map(|_| rng.random()).collect();
        let [fast, plain] = [true, false].map(|fast_paths| {
            let [color, depth] = [RGBA8, D32].map(|format| Image::new(format, SIZE, samples));
            upload(color.surface(), &before);
            let pass = pass(&[color.kept()], Some(depth.cleared([0.25; 4])), None);
            Gpu::with(|config| config.fast_paths = fast_paths).render(&pass, [call.clone()]);
            color.read::<u32>()
        });
        assert_same(&fast, &plain, seed);
    }
}

/// The image ends inside its last row of tiles, and the scissor at any row of pixels.
#[test]
fn triangles_that_cover_whole_rows_of_a_tile_get_the_bits_of_any_other() {
    const SIZE: [u32; 2] = [150, 104];
    let placed = Shaders::fragment(
        "@fragment fn fragment(in: In) -> @location(0) vec4f { return fract(in.position * 0.037 + in.color); }",
    );
    let changes: [&dyn Fn(&mut Call); 6] = [
        &|_| {},
        &|call| call.state.colors[0] = blended(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA),
        &|call| call.state.sample_mask = 0b0101,
        &|call| call.state.shaded_samples = Some(4),
        &|call| *call = call.clone().depth_tested(vk::CompareOp::LESS),
        &|call| {
            *call = call.clone().depth_tested(vk::CompareOp::LESS);
            call.state.colors[0].write_mask = vk::ColorComponentFlags::empty();
        },
    ];
    for seed in 0..24 {
        let rng = &mut seeded(seed);
        let samples = *[1, 4].choose(rng).unwrap();
        let mut triangle = || {
            let corners = [[-90.0, -20.0], [400.0, -40.0], [10.0, 300.0]];
            corners.map(|at: [f64; 2]| {
                let w = *[1.0, 1.0, 1.7].choose(rng).unwrap();
                let [position, color] =
                    vertex(SIZE, at.map(|c| c + rng.random_range(-60.0..60.0)), rng.random(), rng.random());
                [position.map(|c| c * w), color]
            })
        };
        let vertices: Vec<Vertex> = (0..6).flat_map(|_| triangle()).collect();
        let mut call = Call::new(&placed, SIZE, &vertices).with(changes[seed as usize % changes.len()]);
        call.values.scissor = rect(0, 0, SIZE[0], *[SIZE[1], SIZE[1], 100, 102, 103].choose(rng).unwrap());
        let drawn = |change: fn(&mut Config)| {
            let [color, depth] = [RGBA8, D32].map(|format| Image::new(format, SIZE, samples));
            let counter = Arc::new(AtomicU64::new(0));
            let pass = pass(&[color.cleared([0.5; 4])], Some(depth.cleared([1.0; 4])), None);
            Gpu::with(change).render(&pass, [Call { occlusion: Some(counter.clone()), ..call.clone() }]);
            let passed = counter.load(Ordering::Relaxed);
            assert!(passed > 0);
            [color.read::<u32>(), depth.read(), vec![passed as u32]].concat()
        };
        let plain = drawn(|config| config.fast_paths = false);
        assert_same(&drawn(|config| config.warm_up_lists = 0), &plain, seed);
    }
}
