//! The execution modes of a fragment shader: coordinates, early tests, depth promises and interlocks.

use crate::harness::*;
use gpu_core::state::{StencilFace, StencilValues};
use vk::CompareOp;

const SIZE: [u32; 2] = [72, 70];

fn shaders(source: &str) -> Shaders {
    Shaders { fragment: Some(glsl_fragment(source)), ..Shaders::flat() }
}

/// Triangles of all sizes that overlap, whose red is their number.
fn scattered(seed: u64, count: u32) -> Vec<Vertex> {
    let mut rng = seeded(seed);
    let mut triangle = |number: u32| {
        // Small ones come in clusters, so that those in one batch overlap.
        let (centre, reach) = (f64::from(number / 16 * 29 % 70), *[2.0, 2.0, 4.0, 60.0].choose(&mut rng).unwrap());
        [(); 3].map(|()| {
            let at = from_fn(|_| centre + rng.random_range(-reach..reach));
            vertex(SIZE, at, rng.random_range(0.2..0.8), [number as f32, 0.0, 0.0, 0.0])
        })
    };
    (1..=count).flat_map(&mut triangle).collect()
}

#[test]
fn early_tests_run_ahead_of_stores_and_of_an_exported_depth() {
    for (mode, runs, depths) in
        [("", 4, [0.25, 0.25, 0.25, 0.25]), ("layout(early_fragment_tests) in;", 2, [0.5, 0.5, 0.3, 0.3])]
    {
        let shaders = shaders(&format!(
            "{mode} layout(binding = 0) buffer Count {{ uint count; }};
            void main() {{ atomicAdd(count, 1u); gl_FragDepth = 0.25; }}"
        ));
        let (depth, count) = (Image::filled(D32, [4, 1], &[0.9f32, 0.9, 0.3, 0.3]), buffer(&[0u32]));
        let call = Call::new(&shaders, [4, 1], &whole_screen(0.5, [0.0; 4])).depth_tested(CompareOp::LESS);
        Gpu::new().render(&pass(&[], Some(depth.kept()), None), [call.binding(&[storage(count)])]);
        assert_eq!((read::<u32>(count)[0], depth.read::<f32>()), (runs, depths.to_vec()), "{mode}");
    }
}

#[test]
fn post_depth_coverage_leaves_out_the_samples_that_failed() {
    for (mode, expected) in [("early_fragment_tests", 0b1111), ("post_depth_coverage", 0b1010)] {
        let shaders = shaders(&format!(
            "#extension GL_ARB_post_depth_coverage : require
            layout({mode}) in;
            layout(binding = 0) buffer Mask {{ int mask; }};
            void main() {{ mask = gl_SampleMaskIn[0]; }}"
        ));
        let (depth, mask) = (Image::new(D32, [1, 1], 4), buffer(&[0u32]));
        let call = |z| {
            Call::new(&shaders, [1, 1], &whole_screen(z, [0.0; 4]))
                .depth_tested(CompareOp::LESS)
                .binding(&[storage(mask)])
        };
        let calls = [call(0.2).with(|call| call.state.sample_mask = 0b0101), call(0.5)];
        let calls = calls.map(|call| call.with(|call| call.state.rasterization_samples = 4));
        Gpu::new().render(&pass(&[], Some(depth.cleared([1.0; 4])), None), calls);
        assert_eq!(read::<u32>(mask), [expected], "{mode}");
    }
}

/// The numbers and the depths that stay of scattered triangles, whose shader moves them by `shift` on odd columns.
fn draw_shifted(gpu: &mut Gpu, promise: &str, shift: f32, op: CompareOp, samples: u32) -> (Vec<u32>, Vec<u32>) {
    let shaders = shaders(&format!(
        "layout(depth_{promise}) out float gl_FragDepth;
        layout(location = 1) flat in vec4 number;
        layout(location = 0) out vec4 color;
        void main() {{ color = number; gl_FragDepth = gl_FragCoord.z + (int(gl_FragCoord.x) % 2) * {shift:?}; }}"
    ));
    let (color, depth) = (Image::new(R32F, SIZE, samples), Image::new(D32, SIZE, samples));
    let call = Call::new(&shaders, SIZE, &scattered(1, 400))
        .depth_tested(op)
        .with(|call| call.state.rasterization_samples = samples);
    let farthest = if op == CompareOp::GREATER { 0.0 } else { 1.0 };
    gpu.render(&pass(&[color.cleared([0.0; 4])], Some(depth.cleared([farthest; 4])), None), [call]);
    (color.read(), depth.read())
}

#[test]
fn a_depth_promise_that_is_kept_changes_no_pixel() {
    let mut gpu = Gpu::new();
    for (promise, shift) in [("greater", 0.1), ("less", -0.1), ("unchanged", 0.0)] {
        for (op, samples) in [(CompareOp::LESS, 1), (CompareOp::GREATER, 1), (CompareOp::LESS_OR_EQUAL, 4)] {
            let [found, expected] = [promise, "any"].map(|promise| draw_shifted(&mut gpu, promise, shift, op, samples));
            assert_same(&found.0, &expected.0, format_args!("colours of {promise} under {op:?}"));
            assert_same(&found.1, &expected.1, format_args!("depths of {promise} under {op:?}"));
        }
    }
}

#[test]
fn a_broken_depth_promise_shows_the_early_test_and_still_gives_one_image() {
    let (mut fast, mut plain) = (Gpu::new(), Gpu::with(|config| config.fast_paths = false));
    let broken =
        [("greater", -0.1, CompareOp::LESS), ("less", 0.1, CompareOp::GREATER), ("unchanged", -0.1, CompareOp::LESS)];
    for (promise, shift, op) in broken {
        let found = draw_shifted(&mut fast, promise, shift, op, 1);
        assert!(found == draw_shifted(&mut plain, promise, shift, op, 1), "{promise}");
        assert!(found != draw_shifted(&mut fast, "any", shift, op, 1), "{promise}");
    }
}

#[test]
fn every_interlock_runs_overlapping_fragments_one_by_one_in_order() {
    let vertices = scattered(2, 300);
    let mut gpu = Gpu::with(|config| config.warm_up_lists = 0);
    for (scope, samples) in [("pixel", 1), ("pixel", 4), ("sample", 4), ("shading_rate", 1)] {
        for order in ["ordered", "unordered"] {
            let sample = if scope == "sample" { "gl_SampleID" } else { "0" };
            let shaders = shaders(&format!(
                "#extension GL_ARB_fragment_shader_interlock : require
                #extension GL_NV_shading_rate_image : require
                layout({scope}_interlock_{order}) in;
                layout(location = 1) flat in vec4 number;
                layout(binding = 0) coherent buffer Hashes {{ uint hashes[]; }};
                void main() {{
                    int at = (int(gl_FragCoord.y) * 72 + int(gl_FragCoord.x)) * 4 + {sample};
                    beginInvocationInterlockARB();
                    hashes[at] = hashes[at] * 31u + uint(number.x);
                    endInvocationInterlockARB();
                }}"
            ));
            let (image, [together, apart]) =
                (Image::new(R32F, SIZE, samples), [(); 2].map(|()| buffer(&[0u32; 72 * 70 * 4])));
            let call = |vertices, hashes| {
                Call::new(&shaders, SIZE, vertices)
                    .binding(&[storage(hashes)])
                    .with(|call| call.state.rasterization_samples = samples)
            };
            gpu.paint(&image, [call(&vertices, together)]);
            let single = call(&vertices, apart);
            let one_by_one = (0..300)
                .flat_map(|i| [single.clone().with(|call| (call.first, call.count) = (3 * i, 3)).into(), Step::Flush]);
            gpu.paint(&image, one_by_one);
            assert!(read::<u32>(apart).iter().any(|&hash| hash > 1 << 30), "fragments overlap");
            assert_same(&read::<u32>(together), &read::<u32>(apart), format_args!("{scope} {order}"));
        }
    }
}

#[test]
fn an_exported_stencil_reference_replaces_that_of_the_draw() {
    let source = "#extension GL_ARB_shader_stencil_export : require
        void main() { gl_FragStencilRefARB = 10 + int(gl_FragCoord.x); }";
    let mut call = Call::new(&shaders(source), [2, 1], &whole_screen(0.5, [0.0; 4]));
    let replace = StencilFace { compare: CompareOp::ALWAYS, pass: vk::StencilOp::REPLACE, ..Default::default() };
    call.state.depth_stencil.stencil = Some([replace; 2]);
    call.values.stencil = [StencilValues { reference: 3, compare_mask: 0xff, write_mask: 0xff }; 2];
    let stencil = Image::new(S8, [2, 1], 1);
    Gpu::new().render(&pass(&[], None, Some(stencil.kept())), [call]);
    assert_eq!(stencil.read::<u8>(), [10, 11]);
}

#[test]
fn ordered_input_attachments_show_what_earlier_fragments_wrote() {
    let reading = shaders(
        "layout(input_attachment_index = 0, binding = 0) uniform subpassInput own_color;
        layout(input_attachment_index = 1, binding = 1) uniform subpassInput own_depth;
        layout(input_attachment_index = 2, binding = 2) uniform subpassInput other;
        layout(location = 1) flat in vec4 number;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(subpassLoad(own_color).x + number.x, subpassLoad(own_depth).x, subpassLoad(other).x, 1); }",
    );
    let mut vertices = scattered(4, 200);
    vertices.extend([0.25, 0.75].into_iter().flat_map(|z| whole_screen(z, [0.0; 4])));
    let sums = Image::new(R32F, SIZE, 1);
    Gpu::new().paint(&sums, [Call::new(&Shaders::flat(), SIZE, &vertices).adding()]);
    let (color, depth) = (Image::new(RGBA32F, SIZE, 1), Image::new(D32, SIZE, 1));
    let call = Call::new(&reading, SIZE, &vertices).depth_tested(CompareOp::ALWAYS);
    let call = call.binding(&[color.view(), depth.view(), sums.view()]).with(|call| call.state.reads_in_order = true);
    Gpu::new().render(&pass(&[color.cleared([0.0; 4])], Some(depth.cleared([1.0; 4])), None), [call]);
    let expected: Vec<_> = sums.read::<f32>().into_iter().map(|sum| [sum, 0.25, sum, 1.0]).collect();
    assert_same(&color.read::<[f32; 4]>(), &expected, "sums");
}
