//! Four samples a pixel: masks, alpha to coverage, centroids, depth at each sample, and resolving.

use crate::harness::*;
use crate::reference::codec::Codec;
use crate::reference::is_among;
use crate::reference::raster::{covers, sample_points};
use gpu_raster::Attachment;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const SIZE: [u32; 2] = [32, 16];
const PIXELS: usize = 32 * 16;

/// For each pixel, the bits of the samples that are not zero.
fn masks(image: &Image) -> Vec<u32> {
    let samples = image.read::<f32>();
    (0..PIXELS)
        .map(|i| (0..).zip(samples.chunks(PIXELS)).map(|(s, plane)| u32::from(plane[i] != 0.0) << s).sum())
        .collect()
}

/// Draws to colour and depth, checks that both and the occlusion count agree, and gives each pixel's samples.
fn covered(gpu: &mut Gpu, samples: u32, call: Call) -> Vec<u32> {
    let (color, depth, counter) =
        (Image::new(R32F, SIZE, samples), Image::new(D32, SIZE, samples), Arc::new(AtomicU64::new(0)));
    let call = call.depth_tested(vk::CompareOp::GREATER).with(|call| call.occlusion = Some(counter.clone()));
    gpu.render(&pass(&[color.cleared([0.0; 4])], Some(depth.cleared([0.0; 4])), None), [call]);
    assert_same(&masks(&depth), &masks(&color), "depth and colour");
    assert_eq!(
        counter.load(Ordering::Relaxed),
        masks(&color).iter().map(|mask| u64::from(mask.count_ones())).sum::<u64>()
    );
    masks(&color)
}

#[test]
fn the_pipelines_mask_and_the_shaders_both_limit_coverage() {
    let exporting = Shaders::fragment(
        "struct Out { @location(0) color: vec4f, @builtin(sample_mask) mask: u32 }
        @fragment fn fragment(in: In) -> Out { return Out(vec4f(1.0), u32(in.position.x)); }",
    );
    let mut gpu = Gpu::new();
    for (samples, mask) in [(4, 0), (4, 0b0101), (4, 0b1110), (4, u32::MAX), (1, 1), (1, 2)] {
        for (shaders, exports) in [(&Shaders::flat(), false), (&Shaders::costly_flat(), false), (&exporting, true)] {
            let call =
                Call::new(shaders, SIZE, &whole_screen(0.5, [1.0; 4])).with(|call| call.state.sample_mask = mask);
            let expected: Vec<_> =
                pixels(SIZE).map(|[x, _]| mask & ((1 << samples) - 1) & if exports { x } else { 15 }).collect();
            assert_same(&covered(&mut gpu, samples, call), &expected, format!("{samples} samples, mask {mask:b}"));
        }
    }
}

#[test]
fn alpha_covers_its_share_of_the_samples() {
    let shaders = Shaders::color("vec4f(1.0, 1.0, 1.0, (floor(in.position.x) - 4.0) / 24.0)");
    for samples in [1, 4] {
        let call = Call::new(&shaders, SIZE, &whole_screen(0.5, [1.0; 4]))
            .with(|call| call.state.alpha_to_coverage_enable = true);
        for ([x, _], mask) in pixels(SIZE).zip(covered(&mut Gpu::new(), samples, call)) {
            let share = ((x as f32 - 4.0) / 24.0).clamp(0.0, 1.0) * samples as f32;
            assert!((mask.count_ones() as f32 - share).abs() < 1.0, "{mask:b} for {share} samples");
        }
    }
}

#[test]
fn every_quad_covers_exactly_its_share_at_any_sample_count() {
    let mut gpu = Gpu::new();
    for samples in [1, 2, 4, 8] {
        for quarters in 0..=4 {
            let triangle = whole_screen(0.5, [1.0, 1.0, 1.0, quarters as f32 / 4.0]);
            let call =
                Call::new(&Shaders::flat(), SIZE, &triangle).with(|call| call.state.alpha_to_coverage_enable = true);
            let masks = covered(&mut gpu, samples, call);
            for [x, y] in pixels(SIZE.map(|side| side - 1)) {
                let quad = pixels([2, 2]).map(|[right, down]| masks[((y + down) * SIZE[0] + x + right) as usize]);
                assert_eq!(quad.map(u32::count_ones).sum::<u32>(), quarters * samples, "at {x}, {y}");
            }
        }
    }
}

#[test]
fn an_integer_alpha_leaves_coverage_alone() {
    let shaders =
        Shaders::fragment("@fragment fn fragment(in: In) -> @location(0) vec4u { return vec4u(7, 7, 7, 0); }");
    let call =
        Call::new(&shaders, SIZE, &whole_screen(0.5, [1.0; 4])).with(|call| call.state.alpha_to_coverage_enable = true);
    let image = Image::new(vk::Format::R32_UINT, SIZE, 1);
    Gpu::new().paint(&image, [call]);
    assert!(image.read::<u32>().iter().all(|&red| red == 7));
}

#[test]
fn a_fragment_knows_its_samples_and_a_centroid_inside_them() {
    let shaders = Shaders::new(
        "struct In { @builtin(position) position: vec4f, @location(0) @interpolate(perspective, centroid) at: vec2f }
        @vertex fn vertex(@location(0) position: vec4f) -> In { return In(position, (position.xy + 1.0) * vec2f(16, 8)); }
        @fragment fn fragment(in: In, @builtin(sample_mask) mask: u32) -> @location(0) vec4f {
            return vec4f(in.at, f32(mask), 1.0);
        }",
    );
    let (triangle, image) = ([[300, 170], [7900, 1300], [2500, 3900]], Image::new(RGBA32F, SIZE, 4));
    Gpu::new().paint(
        &image,
        [Call::new(&shaders, SIZE, &triangle.map(|p| vertex(SIZE, p.map(|c| c as f64 / 256.0), 0.0, [0.0; 4])))],
    );
    let points = sample_points(SIZE, 4);
    for (i, [x, y, mask, drawn]) in image.read::<[f32; 4]>().into_iter().enumerate() {
        assert_eq!(drawn == 1.0, covers(triangle, points[i]));
        if drawn == 1.0 {
            let expected: u32 = (0..4).map(|s| u32::from(covers(triangle, points[s * PIXELS + i % PIXELS])) << s).sum();
            assert_eq!(mask, expected as f32);
            let centroid = [x, y].map(|c| (c * 256.0).round() as i64);
            assert!(covers(triangle, centroid) && centroid.map(|c| c >> 8) == points[i].map(|c| c >> 8), "{x}, {y}");
        }
    }
}

#[test]
fn depth_is_taken_at_each_sample_and_colour_at_the_centre() {
    let plane = |[x, y]: [f64; 2]| x / 128.0 + y / 256.0;
    let corners =
        [[0.0, 0.0], [64.0, 0.0], [0.0, 32.0]].map(|at| vertex(SIZE, at, plane(at) as f32, [plane(at) as f32; 4]));
    let (mut gpu, color, depth) = (Gpu::new(), Image::new(R32F, SIZE, 4), Image::new(D32, SIZE, 4));
    let call = Call::new(&Shaders::color("in.color"), SIZE, &corners).depth_tested(vk::CompareOp::LESS);
    gpu.render(&pass(&[color.cleared([0.0; 4])], Some(depth.cleared([1.0; 4])), None), [call]);
    // A shader's fetch shows that it numbers the samples as the rasterizer does.
    let queries: Vec<Query> =
        (0..4).flat_map(|s| pixels(SIZE).map(move |[x, y]| [[x, y, s, 0].map(|c| c as f32); 3])).collect();
    let bindings = [
        ("var c: texture_multisampled_2d<f32>", &[color.view()][..]),
        ("var d: texture_depth_multisampled_2d", &[depth.view()]),
    ];
    let expression = "vec4f(textureLoad(c, vec2i(p.xy), i32(p.z)).x, textureLoad(d, vec2i(p.xy), i32(p.z)), f32(textureNumSamples(c)), 0.0)";
    for (point, found) in
        sample_points(SIZE, 4).into_iter().zip(gpu.evaluate::<[f32; 4]>(&bindings, expression, &queries))
    {
        let expected = [plane(point.map(|c| (c >> 8) as f64 + 0.5)), plane(point.map(|c| c as f64 / 256.0)), 4.0];
        assert!(
            (0..3).all(|i| (f64::from(found[i]) - expected[i]).abs() < 1e-6),
            "{point:?}: {found:?}, not {expected:?}"
        );
    }
}

#[test]
fn resolving_averages_floats_and_picks_one_integer() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(1));
    use vk::Format as F;
    for format in [
        RGBA8,
        F::B8G8R8A8_SRGB,
        F::R8_SNORM,
        F::R5G6B5_UNORM_PACK16,
        F::R16G16B16A16_SFLOAT,
        F::B10G11R11_UFLOAT_PACK32,
        RGBA32F,
        F::R16G16_SINT,
    ] {
        let (codec, image) = (Codec::new(format), Image::shaped(format, [SIZE[0], SIZE[1], 1], 1, 2, 4));
        let mut bytes = codec.random(&mut rng, 8 * PIXELS, |x| codec.scalar() != "f32" || x.abs() <= 1.0);
        // The first rows have equal samples, as most pixels of a real image do.
        (1..4).for_each(|s| bytes.copy_within(..100 * codec.bytes, s * PIXELS * codec.bytes));
        upload(image.surface(), &bytes);
        let [by_pass, by_command] = [(); 2].map(|()| Image::shaped(format, [SIZE[0], SIZE[1], 1], 1, 2, 1));
        gpu.render(
            &pass(&[Attachment { resolve: Some(by_pass.surface()), ..image.kept() }], None, None),
            [] as [Step; 0],
        );
        gpu.resolve(&image.surface(), &by_command.surface());
        let samples = codec.decode_all(&bytes);
        for resolved in [by_pass, by_command] {
            for (i, texel) in resolved.read::<u8>().chunks(codec.bytes).enumerate() {
                let own: [_; 4] = from_fn(|s| samples[(i / PIXELS * 4 + s) * PIXELS + i % PIXELS]);
                let is_mean = |c: usize| {
                    let around = codec.neighbours(texel, c).into_iter().filter(|x| !x.is_nan());
                    is_among(own.iter().map(|sample| sample[c] / 4.0).sum(), around, 1e-6)
                };
                let holds = if codec.scalar() == "f32" {
                    (0..4).filter(|&c| codec.has(c)).all(is_mean)
                } else {
                    own.contains(&codec.decode(texel))
                };
                assert!(holds, "{format:?}: {own:?} became {:?}", codec.decode(texel));
            }
        }
    }
}
