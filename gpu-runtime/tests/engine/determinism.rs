//! One image everywhere: random scenes give the same bits whatever the threads, the back end and the fast paths.

use crate::harness::*;
use crate::reference::texture::Texture;
use gpu_core::state::{DepthBias, StencilFace, StencilValues};
use gpu_raster::{Attachment, Pass, Target};
use gpu_runtime::{Backend, Config};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const SIZE: [u32; 2] = [139, 75];
/// Scenes from this seed on have two layers or views.
const FIRST_LAYERED_SEED: u64 = 100;
/// Long and opaque, which hides surfaces before it shades them; then short, discarding, looping, and with derivatives.
const BODIES: [&str; 6] = [
    "let c = textureSample(t, s, in.color.xy * 3.0) + sin(in.linear_color * 9.0) * pow(abs(in.color), in.flat_color);",
    "let c = normalize(exp(in.color) + cos(in.position * 0.1) * log(in.flat_color + 2.0)) * in.position.w;",
    "let c = in.color;",
    "let c = textureSample(t, s, in.color.zw); if c.a < 0.4 { discard; }",
    "var c = in.color; for (var i = 0.0; i < in.color.x * 6.0; i += 1.0) { c = fract(c.yzwx * 1.7 + 0.1); }",
    "let c = fract(fwidth(in.color) * 40.0 + atan(in.position.z) + tanh(in.flat_color));",
];

fn shaders() -> [Shaders; 6] {
    BODIES.map(|body| {
        Shaders::fragment(&format!(
            "@group(0) @binding(0) var t: texture_2d<f32>;
            @group(0) @binding(1) var s: sampler;
            struct Out {{ @location(0) first: vec4f, @location(1) second: vec4f }}
            @fragment fn fragment(in: In) -> Out {{ {body} return Out(c, c.wzyx); }}"
        ))
    })
}

fn random_vertices(rng: &mut SmallRng) -> Vec<Vertex> {
    let (triangles, reach) = *[(2, 2.5), (2, 400.0), (12, 0.5), (150, 0.08), (2500, 0.015)].choose(rng).unwrap();
    random_triangles(rng, triangles, reach)
}

fn random_triangles(rng: &mut SmallRng, triangles: u32, reach: f32) -> Vec<Vertex> {
    let mut triangle = |_| {
        let centre: [f32; 3] = [rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0), rng.random()];
        from_fn::<_, 3, _>(|_| {
            let ([x, y], w) = (from_fn(|i| centre[i] + rng.random_range(-reach..reach)), rng.random_range(0.5..2.0));
            [[x * w, y * w, (centre[2] + rng.random_range(-0.2..0.2)) * w, w], rng.random()]
        })
    };
    (0..triangles).flat_map(&mut triangle).collect()
}

fn random_call(rng: &mut SmallRng, shaders: &[Shaders], counter: &Arc<AtomicU64>) -> Call {
    use vk::CompareOp as Op;
    let kind = *[0, 0, 1, 1, 2, 3, 4, 5].choose(rng).unwrap();
    let op = *[Op::LESS, Op::LESS, Op::LESS, Op::LESS_OR_EQUAL, Op::GREATER, Op::ALWAYS].choose(rng).unwrap();
    let mut call = Call::new(&shaders[kind], SIZE, &random_vertices(rng)).depth_tested(op);
    let state = &mut call.state;
    state.colors = vec![OVERWRITE; 2];
    match rng.random_range(0..20) {
        0..3 => state.colors.fill(blended(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA)),
        3 => state.colors[0].write_mask = vk::ColorComponentFlags::G,
        4 => state.depth_stencil.depth_write = false,
        5 => state.depth_stencil.depth_test = None,
        6 => state.alpha_to_coverage_enable = true,
        7 => state.sample_mask = 0b1011,
        8 => (state.depth_bias_enable, state.depth_clamp_enable) = (true, true),
        9 => state.cull_mode = vk::CullModeFlags::BACK,
        10 => state.primitive_topology = vk::PrimitiveTopology::LINE_LIST,
        11 | 12 => {
            let face = StencilFace {
                compare: Op::GREATER,
                pass: vk::StencilOp::INCREMENT_AND_WRAP,
                fail: vk::StencilOp::ZERO,
                depth_fail: vk::StencilOp::INVERT,
            };
            state.depth_stencil.stencil = Some([face; 2]);
        }
        13 => call.values.scissor = rect(rng.random_range(0..70), rng.random_range(0..30), 67, 41),
        14 => call.occlusion = Some(counter.clone()),
        _ => {}
    }
    call.values.stencil = [StencilValues { reference: 2, compare_mask: 3, write_mask: 0xff }; 2];
    call.values.depth_bias = DepthBias { constant: 300.0, clamp: 0.0, slope: -1.5 };
    call
}

/// Makes the draws of a scene.
type Scene = fn(&mut SmallRng, &[Shaders], &Arc<AtomicU64>) -> Vec<Call>;

/// Few draws, each with a state of its own.
fn varied(rng: &mut SmallRng, shaders: &[Shaders], counter: &Arc<AtomicU64>) -> Vec<Call> {
    (0..16).map(|_| random_call(rng, shaders, counter)).collect()
}

/// A few states that each draw many layers of large triangles, and some small ones. Such a scene makes the engine
/// reject whole triangles by coarse depth, and change to its interleaved routines in the middle of a pass.
fn layered(rng: &mut SmallRng, shaders: &[Shaders], counter: &Arc<AtomicU64>) -> Vec<Call> {
    let states: Vec<_> = (0..3).map(|_| random_call(rng, shaders, counter)).collect();
    let layer = |i: usize| {
        let (triangles, reach) = *[(2, 2.5), (2, 2.5), (6, 0.6), (30, 0.1)].choose(rng).unwrap();
        let vertices = random_triangles(rng, triangles, reach);
        let mut call = Call { count: vertices.len() as u32, ..states[i / 10 % 3].clone() };
        call.buffers[0] = buffer(&vertices);
        call
    };
    (0..120).map(layer).collect()
}

/// As `layered`, with the rarer states on top, and often with vertices that pick a layer, a viewport and distances.
fn ornate(rng: &mut SmallRng, shaders: &[Shaders], counter: &Arc<AtomicU64>) -> Vec<Call> {
    use vk::{LineRasterizationModeKHR as Mode, PolygonMode};
    let mut calls = Vec::new();
    for _ in 0..10 {
        let mut call = random_call(rng, shaders, counter);
        let (state, mut sometimes) = (&mut call.state, || rng.random_ratio(1, 4));
        [
            state.provoking_last,
            state.depth_clip_negative_one_to_one,
            state.line_stipple_enable,
            state.alpha_to_one_enable,
        ] = from_fn(|_| sometimes());
        (state.depth_stencil.depth_bounds, state.depth_clip_enable) = (sometimes(), sometimes().then_some(false));
        (state.shaded_samples, state.logic_op) = (sometimes().then_some(2), sometimes().then_some(vk::LogicOp::XOR));
        state.polygon_mode =
            *[PolygonMode::FILL, PolygonMode::FILL, PolygonMode::LINE, PolygonMode::POINT].choose(rng).unwrap();
        state.line_rasterization_mode = Mode::from_raw(rng.random_range(0..4));
        (call.values.line_width, call.values.line_stipple, call.values.depth_bounds) = (3.0, [2, 0xf1b3], [0.3, 1.0]);
        let outputs = [Output::Layer, Output::ViewportIndex, Output::ClipDistance(1), Output::CullDistance(0)];
        let outputs: Vec<_> = outputs.into_iter().zip(0..).filter(|_| rng.random_ratio(1, 3)).collect();
        call.shaders = call.shaders.routing(&outputs);
        call.more_viewports = vec![(call.values.viewport.x(20.0).min_depth(0.25), rect(30, 5, 100, 60))];
        for (triangles, reach) in [(2, 2.5), (2, 2.5), (6, 0.6), (60, 0.1)] {
            let mut vertices = random_triangles(rng, triangles, reach);
            vertices.iter_mut().for_each(|[_, color]| *color = color.map(|channel| 2.0 * channel - 0.4));
            (call.buffers[0], call.count) = (buffer(&vertices), vertices.len() as u32);
            calls.push(call.clone());
        }
    }
    calls
}

/// Every byte of every attachment, and the occlusion count.
fn render(gpu: &mut Gpu, shaders: &[Shaders], scene: Scene, seed: u64) -> Vec<Vec<u8>> {
    use vk::Format as F;
    let (rng, samples, counter) =
        (&mut seeded(seed), [1, 4, 1, 8, 1, 4, 2][seed as usize % 7], Arc::new(AtomicU64::new(0)));
    let (layers, view_mask) = if seed < FIRST_LAYERED_SEED { (1, 0) } else { (2, [0, 0, 0b11][seed as usize % 3]) };
    let image = |format, samples| Image::shaped(format, [SIZE[0], SIZE[1], 1], 1, layers, samples);
    let first = [RGBA8, F::B8G8R8A8_SRGB, RGBA32F][seed as usize % 3];
    let formats = [first, F::R16G16_SFLOAT, *[F::D16_UNORM, F::X8_D24_UNORM_PACK32, D32].choose(rng).unwrap(), S8];
    let ([color, second, depth, stencil], resolved) = (formats.map(|format| image(format, samples)), image(first, 1));
    let info =
        sampler_info(vk::Filter::LINEAR, vk::SamplerAddressMode::REPEAT).mipmap_mode(vk::SamplerMipmapMode::LINEAR);
    let descriptors = [Texture::random(rng, first, [32, 20, 1], 5, 1).image.view(), sampler(&info)];
    let mut steps: Vec<Step> =
        scene(rng, shaders, &counter).into_iter().map(|call| call.binding(&descriptors).into()).collect();
    let cleared = vk::ClearRect { rect: rect(31, 9, 70, 33), base_array_layer: 0, layer_count: 1 };
    steps.insert(rng.random_range(0..16), Step::Clear(Target::Depth, [0.7f32.to_bits(); 4], cleared));
    let main = Attachment { resolve: (samples > 1).then(|| resolved.surface()), ..color.cleared([0.2; 4]) };
    let colors = [main, second.cleared([0.0; 4])];
    let pass = pass(&colors[..1 + seed as usize / 2 % 2], Some(depth.cleared([1.0; 4])), Some(stencil.kept()));
    gpu.render(&Pass { view_mask, ..pass }, steps);
    let mut outputs: Vec<Vec<u8>> = [color, second, depth, stencil, resolved].iter().map(Image::read).collect();
    outputs.push(counter.load(Ordering::Relaxed).to_le_bytes().into());
    outputs
}

fn assert_same_bits(scene: Scene, seeds: std::ops::Range<u64>, changes: &[fn(&mut Config)]) {
    let (shaders, mut plain) = (shaders(), Gpu::with(|config| (*config, config.threads) = (Config::default(), 1)));
    let with = |change: &fn(&mut Config)| {
        Gpu::with(|config| {
            *config = Config::default();
            change(config);
        })
    };
    let mut others: Vec<_> = changes.iter().map(with).collect();
    for seed in seeds {
        let expected = render(&mut plain, &shaders, scene, seed);
        assert!(expected[0].chunks(4).collect::<std::collections::HashSet<_>>().len() > 500, "scene {seed} is empty");
        for (change, gpu) in others.iter_mut().enumerate() {
            for (output, (found, expected)) in render(gpu, &shaders, scene, seed).iter().zip(&expected).enumerate() {
                assert_same(found, expected, format!("scene {seed}, setting {change}, output {output}"));
            }
        }
    }
}

#[test]
fn threads_and_the_bin_cap_change_no_bit() {
    assert_same_bits(varied, 0..6, &[|c| c.threads = 2, |c| c.threads = 7, |c| (c.threads, c.bin_cap_bytes) = (3, 1)]);
}

#[test]
fn fast_paths_change_no_bit() {
    assert_same_bits(varied, 6..24, &[|c| c.fast_paths = false, |c| c.warm_up_lists = 0]);
}

#[test]
fn the_paths_that_a_heavy_scene_earns_change_no_bit() {
    assert_same_bits(layered, 40..52, &[|c| c.fast_paths = false, |c| c.threads = 7, |c| c.warm_up_lists = 0]);
}

#[test]
fn the_rarer_states_keep_all_paths_alike() {
    let changes: [fn(&mut Config); 3] =
        [|c| c.fast_paths = false, |c| c.warm_up_lists = 0, |c| (c.threads, c.bin_cap_bytes) = (3, 1)];
    assert_same_bits(ornate, FIRST_LAYERED_SEED..FIRST_LAYERED_SEED + 7, &changes);
}

/// If the pixels are meant to change, replace the table by the one that the failure prints.
#[test]
fn scenes_keep_their_hashes_in_every_setting() {
    let expected = [(0, 4090516889), (1, 3101099451), (102, 1699443607), (104, 107539608)];
    let settings = [(1, Backend::best(), true), (2, Backend::best(), false), (7, Backend::Interpreter, true)];
    for (threads, backend, fast_paths) in settings {
        let mut gpu =
            Gpu::with(|config| (config.threads, config.backend, config.fast_paths) = (threads, backend, fast_paths));
        let found = expected.map(|(seed, _)| {
            let scene = if seed < FIRST_LAYERED_SEED { varied } else { ornate };
            (seed, crc32fast::hash(&render(&mut gpu, &shaders(), scene, seed).concat()))
        });
        assert_eq!(found, expected, "{threads} threads, {backend:?}, fast paths: {fast_paths}");
    }
}

#[test]
fn the_back_end_changes_no_bit() {
    assert_same_bits(
        varied,
        30..34,
        &[
            |c| (c.backend, c.warm_up_lists) = (Backend::Interpreter, 0),
            |c| (c.backend, c.fast_paths) = (Backend::Interpreter, false),
        ],
    );
}

/// Deep overdraw in one direction, where whole triangles and quads are rejected before any routine sees them.
#[test]
fn rejecting_hidden_triangles_early_changes_no_bit() {
    use vk::CompareOp as Op;
    let (shaders, mut gpus) = (shaders(), [true, false].map(|fast| Gpu::with(|config| config.fast_paths = fast)));
    for seed in 0..12 {
        let format = [vk::Format::D16_UNORM, vk::Format::X8_D24_UNORM_PACK32, D32][seed % 3];
        let (op, farthest) =
            [(Op::LESS, 1.0), (Op::LESS_OR_EQUAL, 1.0), (Op::GREATER, 0.0), (Op::GREATER_OR_EQUAL, 0.0)][seed % 4];
        let [fast, plain] = gpus.each_mut().map(|gpu| {
            let (rng, samples) = (&mut seeded(seed as u64), [1, 4][seed / 6]);
            let [color, depth] = [RGBA8, format].map(|format| Image::new(format, SIZE, samples));
            let call = |i: usize| {
                let mut vertices = random_vertices(rng);
                // Flat triangles on a few depths make ties, which only the right comparison gets right.
                for triangle in vertices.chunks_mut(3).step_by(2) {
                    let z = rng.random_range(3..6) as f32 / 8.0;
                    triangle.iter_mut().for_each(|[position, _]| position[2] = z * position[3]);
                }
                Call::new(&shaders[1 + i % 2], SIZE, &vertices)
                    .depth_tested(if i == 20 { Op::ALWAYS } else { op })
                    .into()
            };
            let steps: Vec<Step> = (0..30).map(call).collect();
            gpu.render(&pass(&[color.cleared([0.2; 4])], Some(depth.cleared([farthest; 4])), None), steps);
            [color.read::<u8>(), depth.read()].concat()
        });
        assert_same(&fast, &plain, format!("scene {seed}"));
    }
}

#[test]
fn subgroups_of_fragments_do_not_depend_on_the_threads_or_the_bin_cap() {
    let shaders = Shaders::color("in.color + subgroupAdd(in.color) + subgroupShuffleXor(in.flat_color, 4u)");
    let call =
        Call::new(&shaders, SIZE, &random_triangles(&mut seeded(1), 9000, 0.03)).depth_tested(vk::CompareOp::LESS);
    let drawn = |(threads, cap)| {
        let (color, depth) = (Image::new(RGBA32F, SIZE, 1), Image::new(D32, SIZE, 1));
        let pass = pass(&[color.cleared([0.0; 4])], Some(depth.cleared([1.0; 4])), None);
        Gpu::with(|config| (config.threads, config.bin_cap_bytes) = (threads, cap)).render(&pass, [call.clone()]);
        color.read::<u32>()
    };
    let expected = drawn((1, usize::MAX));
    for setting in [(7, usize::MAX), (1, 1), (3, 200_000)] {
        assert_same(&drawn(setting), &expected, format!("{setting:?}"));
    }
}
