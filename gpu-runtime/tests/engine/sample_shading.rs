//! Every sample count, shaders that run for each sample, and inputs that are taken away from the pixel's centre.

use crate::harness::*;
use crate::reference::raster::{covers, sample_points};
use gpu_raster::Attachment;

const SIZE: [u32; 2] = [32, 16];
const PIXELS: usize = 32 * 16;
const TRIANGLE: [[i64; 2]; 3] = [[300, 170], [7900, 1300], [2500, 3900]];

/// Its colour is its position in pixels.
fn triangle(shaders: &Shaders) -> Call {
    let corner = |point: [i64; 2]| {
        let at = point.map(|c| c as f64 / 256.0);
        vertex(SIZE, at, 0.0, [at[0] as f32, at[1] as f32, 0.0, 0.0])
    };
    Call::new(shaders, SIZE, &TRIANGLE.map(corner))
}

/// `expected` gets the number of a covered sample, its position and the centre of its pixel.
fn assert_samples(call: &Call, expected: impl Fn(f32, [f32; 2], [f32; 2]) -> [f32; 4]) {
    for samples in [1, 2, 4, 8] {
        let image = Image::new(RGBA32F, SIZE, samples);
        Gpu::new().paint(&image, [call.clone()]);
        for (i, (point, found)) in sample_points(SIZE, samples).into_iter().zip(image.read::<[f32; 4]>()).enumerate() {
            let (at, centre) = (point.map(|c| c as f32 / 256.0), point.map(|c| (c >> 8) as f32 + 0.5));
            let expected = if covers(TRIANGLE, point) { expected((i / PIXELS) as f32, at, centre) } else { [0.0; 4] };
            let holds = (0..4).all(|c| (found[c] - expected[c]).abs() < 1e-4);
            assert!(holds, "{samples} samples: {point:?} is {found:?}, not {expected:?}");
        }
    }
}

#[test]
fn the_pipeline_can_move_every_input_to_the_sample() {
    let call = triangle(&Shaders::color("vec4f(in.color.xy, in.position.xy)"));
    assert_samples(&call, |_, _, [x, y]| [x, y, x, y]);
    assert_samples(&call.with(|call| call.state.shaded_samples = Some(2)), |_, [x, y], _| [x, y, x, y]);
}

#[test]
fn a_shader_that_asks_for_its_sample_runs_for_each() {
    let shaders = Shaders::new(
        "struct In {
            @builtin(position) position: vec4f,
            @location(0) centre: vec4f,
            @location(1) @interpolate(perspective, sample) own: vec4f,
        }
        @vertex fn vertex(@location(0) position: vec4f, @location(1) color: vec4f) -> In { return In(position, color, color); }
        @fragment fn fragment(in: In, @builtin(sample_index) index: u32, @builtin(sample_mask) mask: u32) -> @location(0) vec4f {
            return vec4f(in.centre.x, in.own.y, f32(index), f32(mask));
        }",
    );
    assert_samples(&triangle(&shaders), |sample, own, centre| [centre[0], own[1], sample, sample.exp2()]);
}

#[test]
fn a_shader_interpolates_where_it_likes() {
    let fragment = glsl_fragment(
        "layout(location = 0) in vec2 at;
        layout(location = 0) out vec4 color;
        void main() {
            color.x = interpolateAtOffset(at, vec2(0.25, -0.375))[gl_SampleID & 1];
            color.yzw = vec3(interpolateAtSample(at, gl_SampleID).x, interpolateAtCentroid(at).y, gl_SamplePosition.x);
        }",
    );
    assert_samples(&triangle(&Shaders { fragment: Some(fragment), ..Shaders::flat() }), |sample, own, centre| {
        [if sample % 2.0 == 0.0 { centre[0] + 0.25 } else { centre[1] - 0.375 }, own[0], own[1], own[0].fract()]
    });
}

#[test]
fn depth_and_stencil_resolve_by_each_mode() {
    use vk::ResolveModeFlags as Mode;
    type Combine = fn(&[u8]) -> f32;
    let modes: [(Mode, Combine); 4] = [
        (Mode::SAMPLE_ZERO, |own| own[0].into()),
        (Mode::MIN, |own| (*own.iter().min().unwrap()).into()),
        (Mode::MAX, |own| (*own.iter().max().unwrap()).into()),
        (Mode::AVERAGE, |own| own.iter().map(|&x| f32::from(x) / 8.0).sum()),
    ];
    let mut rng = seeded(1);
    let codes: Vec<u8> = (0..8 * PIXELS).map(|_| rng.random()).collect();
    let [depth, stencil] = [D32, S8].map(|format| Image::new(format, SIZE, 8));
    upload(depth.surface(), &codes.iter().map(|&code| f32::from(code) / 256.0).collect::<Vec<_>>());
    upload(stencil.surface(), &codes);
    for (i, (mode, combine)) in modes.into_iter().enumerate() {
        let (to, (stencil_mode, combine_stencil)) =
            ([D32, S8].map(|format| Image::new(format, SIZE, 1)), modes[(i + 1) % 3]);
        let resolved = |from: &Image, to: &Image, resolve_mode| {
            Some(Attachment { resolve: Some(to.surface()), resolve_mode, ..from.kept() })
        };
        let pass = pass(&[], resolved(&depth, &to[0], mode), resolved(&stencil, &to[1], stencil_mode));
        Gpu::new().render(&pass, [] as [Step; 0]);
        let own = (0..PIXELS).map(|pixel| from_fn::<_, 8, _>(|sample| codes[sample * PIXELS + pixel]));
        assert_same(
            &to[0].read(),
            &own.clone().map(|own| combine(&own) / 256.0).collect::<Vec<_>>(),
            format!("{mode:?}"),
        );
        assert_same(
            &to[1].read(),
            &own.map(|own| combine_stencil(&own) as u8).collect::<Vec<_>>(),
            format!("{stencil_mode:?}"),
        );
    }
}
