//! The modes of lines, their stipple, and polygons that are drawn as edges or corners.

use crate::harness::*;
use gpu_core::state::DepthBias;
use vk::{LineRasterizationModeKHR as Mode, PolygonMode, PrimitiveTopology as Topology};

const SIZE: [u32; 2] = [64, 64];
const PIXELS: usize = 64 * 64;

fn drawn(gpu: &mut Gpu, samples: u32, call: Call) -> Vec<[f32; 4]> {
    let image = Image::new(RGBA32F, SIZE, samples);
    gpu.paint(&image, [call.adding()]);
    image.read()
}

fn strip(points: &[[f64; 2]], mode: Mode, width: f32) -> Call {
    let vertices: Vec<_> = points.iter().map(|&at| vertex(SIZE, at, 0.0, [1.0; 4])).collect();
    let mut call = Call::new(&Shaders::flat(), SIZE, &vertices);
    (call.state.primitive_topology, call.state.line_rasterization_mode, call.values.line_width) =
        (Topology::LINE_STRIP, mode, width);
    call
}

/// Off the grid of sixteenths, so that few samples lie on an edge.
fn random_ends(rng: &mut SmallRng) -> [[f64; 2]; 2] {
    from_fn(|_| from_fn(|axis| f64::from(rng.random_range(8 * 16..56 * 16)) / 16.0 + [1.0, 3.0][axis] / 256.0))
}

#[test]
fn a_rectangular_line_covers_its_rectangle_and_a_smooth_one_fades_at_its_sides_and_ends() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(1));
    for (mode, width) in [(Mode::RECTANGULAR, 1.0), (Mode::RECTANGULAR, 6.5), (Mode::RECTANGULAR_SMOOTH, 3.0)].repeat(5)
    {
        let [from, to] = random_ends(&mut rng);
        let (run, length) = ([to[0] - from[0], to[1] - from[1]], (to[0] - from[0]).hypot(to[1] - from[1]));
        for (pixel, found) in pixels(SIZE).zip(drawn(&mut gpu, 1, strip(&[from, to], mode, width))) {
            let [x, y] = [0, 1].map(|axis| f64::from(pixel[axis]) + 0.5 - from[axis]);
            let (along, across) = ((x * run[0] + y * run[1]) / length, (x * run[1] - y * run[0]).abs() / length);
            let inside = f64::from(width) / 2.0 - across;
            let expected = if mode == Mode::RECTANGULAR {
                f64::from(inside > 0.0 && (0.0..length).contains(&along))
            } else {
                let overlap = (along + 0.5).min(length) - (along - 0.5).max(0.0);
                (inside + 0.5).clamp(0.0, 1.0) * overlap.max(0.0)
            };
            let is_on_edge = [inside, along, along - length].iter().any(|distance| distance.abs() < 0.01);
            assert!(is_on_edge || (f64::from(found[3]) - expected).abs() < 0.01, "{from:?} to {to:?}: {pixel:?}");
        }
    }
}

#[test]
fn the_alpha_of_a_smooth_line_adds_up_to_its_area_however_short_it_is() {
    let mut gpu = Gpu::new();
    for length in [0.25, 0.75, 1.0, 5.5] {
        let line = strip(&[[9.625, 7.25], [9.625 + length, 7.25]], Mode::RECTANGULAR_SMOOTH, 2.0);
        let area: f32 = drawn(&mut gpu, 1, line).iter().map(|pixel| pixel[3]).sum();
        assert!((f64::from(area) - 2.0 * length).abs() < 0.001, "{area} for a length of {length}");
    }
}

/// Whether a line passes through the diamond of a pixel and ends outside it, unless that is too close to call.
fn leaves_diamond([from, to]: [[f64; 2]; 2], pixel: [f64; 2]) -> Option<bool> {
    let distance = |t: f64| (0..2).map(|i| (from[i] + t * (to[i] - from[i]) - pixel[i] - 0.5).abs()).sum::<f64>();
    let crossings = [0, 1].map(|i| ((pixel[i] + 0.5 - from[i]) / (to[i] - from[i])).clamp(0.0, 1.0));
    let nearest = distance(crossings[0]).min(distance(crossings[1]));
    ((nearest - 0.5).abs() > 0.01).then_some(nearest < 0.5 && distance(1.0) > 0.5)
}

#[test]
fn a_bresenham_line_covers_all_samples_of_the_pixels_whose_diamonds_it_leaves() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(2));
    for (samples, width) in [(1, 1), (4, 1), (1, 2), (8, 3)].repeat(8) {
        let mut ends = random_ends(&mut rng);
        let found = drawn(&mut gpu, samples, strip(&ends, Mode::BRESENHAM, width as f32 + 0.2));
        let minor = usize::from((ends[1][0] - ends[0][0]).abs() >= (ends[1][1] - ends[0][1]).abs());
        ends.iter_mut().for_each(|end| end[minor] -= f64::from(width - 1) / 2.0);
        for (pixel, found) in pixels(SIZE).cycle().zip(found) {
            let row = |row: u32| from_fn(|axis| f64::from(pixel[axis]) - f64::from(row * u32::from(axis == minor)));
            let count: Option<u32> = (0..width).map(|i| leaves_diamond(ends, row(i)).map(u32::from)).sum();
            assert!(count.is_none_or(|count| found[0] == count as f32), "{ends:?}, width {width}: {pixel:?}");
        }
    }
}

#[test]
fn the_pattern_runs_on_along_a_strip_and_starts_anew_with_the_next() {
    const SEGMENTS: u32 = 40_001;
    // The segments of many chunks go to and fro along row 0, and then one crosses row 1.
    let mut points: Vec<_> = (0..=SEGMENTS).map(|i| [f64::from(i % 2 * 7), 0.5]).collect();
    points.extend([[0.0, 1.5], [64.0, 1.5]]);
    let indices: Vec<u32> = (0..=SEGMENTS).chain([u32::MAX, SEGMENTS + 1, SEGMENTS + 2]).collect();
    let (factor, pattern) = (3, 0b1011_0011_1000_1101);
    let mut expected = vec![0.0; PIXELS];
    let is_set = |pixel: usize| (pattern >> (pixel / factor as usize % 16) & 1) as f32;
    (0..SEGMENTS as usize * 7).for_each(|i| expected[if i / 7 % 2 == 0 { i % 7 } else { 6 - i % 7 }] += is_set(i));
    (0..64).for_each(|x| expected[64 + x] = is_set(x));
    for mode in [Mode::RECTANGULAR, Mode::BRESENHAM] {
        // A Bresenham line that ends on the side of a diamond is a tie.
        let points: Vec<_> =
            points.iter().map(|&[x, y]| [x, y + if mode == Mode::BRESENHAM { 0.25 } else { 0.0 }]).collect();
        let mut call = strip(&points, mode, 1.0).indexed(&indices, 4);
        (call.state.line_stipple_enable, call.state.primitive_restart_enable, call.values.line_stipple) =
            (true, true, [factor, pattern]);
        // Under the small cap, the strip also spans rounds.
        for (threads, cap) in [(1, 24 << 20), (4, 24 << 20), (3, 1 << 20)] {
            let mut gpu = Gpu::with(|config| {
                config.threads = threads;
                config.bin_cap_bytes = cap;
            });
            let found: Vec<_> = drawn(&mut gpu, 1, call.clone()).iter().map(|pixel| pixel[0]).collect();
            assert_same(&found, &expected, format!("{mode:?}, {threads} threads"));
        }
    }
}

#[test]
fn an_outlined_triangle_is_its_edges_or_corners_with_its_face_and_its_flat_values() {
    let shaders = Shaders::fragment(
        "@fragment fn fragment(in: In, @builtin(front_facing) front: bool) -> @location(0) vec4f {
            return vec4f(1.0, in.flat_color.x, in.color.y, f32(front));
        }",
    );
    let corners = [[5.25, 5.25], [50.25, 9.25], [20.25, 60.25]];
    let colored =
        |first: fn(usize) -> f32| from_fn::<_, 3, _>(|i| vertex(SIZE, corners[i], 0.0, [first(i), i as f32, 0.0, 0.0]));
    let mut gpu = Gpu::new();
    for (mode, topology, indices) in [
        (PolygonMode::LINE, Topology::LINE_STRIP, &[0, 1, 2, 0][..]),
        (PolygonMode::POINT, Topology::POINT_LIST, &[0, 1, 2]),
    ] {
        let plain = Call::new(&shaders, SIZE, &colored(|_| 2.0))
            .indexed(indices, 4)
            .with(|c| c.state.primitive_topology = topology);
        let mut expected = drawn(&mut gpu, 1, plain);
        // The corners run clockwise, which is the back.
        expected.iter_mut().for_each(|pixel| pixel[3] = 0.0);
        let call = Call::new(&shaders, SIZE, &colored(|i| 2.0 + i as f32)).with(|c| c.state.polygon_mode = mode);
        assert_same(&drawn(&mut gpu, 1, call.clone()), &expected, format!("{mode:?}"));
        let culled = drawn(&mut gpu, 1, call.with(|c| c.state.cull_mode = vk::CullModeFlags::BACK));
        assert_same(&culled, &[[0.0; 4]; PIXELS], format!("{mode:?}, culled"));
    }
}

#[test]
fn the_edges_of_a_polygon_are_biased_by_its_slope() {
    let corners =
        [([8.0, 8.5], 0.25), ([56.0, 8.5], 0.25), ([8.0, 40.5], 0.75)].map(|(at, z)| vertex(SIZE, at, z, [0.0; 4]));
    let mut call = Call::new(&Shaders::showing(&[Builtin::FragCoord(2)]), SIZE, &corners);
    (call.state.polygon_mode, call.state.depth_bias_enable) = (PolygonMode::LINE, true);
    call.values.depth_bias = DepthBias { slope: 2.0, ..Default::default() };
    assert_eq!(drawn(&mut Gpu::new(), 1, call)[8 * 64 + 30], [1.0, 0.25 + 2.0 * 0.5 / 32.0, 0.0, 0.0]);
}
