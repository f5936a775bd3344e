//! Which samples triangles cover: the fill rule, facing, scissors and viewports.

use crate::harness::*;
use crate::reference::raster::{Point, area, covers, sample_offsets, sample_points};
use std::f64::consts::TAU;

/// Several tiles, the last of them partial.
const SIZE: [u32; 2] = [150, 99];
/// Powers of two, so that a vertex lands on exactly the subpixel that it was meant for.
const VIEWPORT: [u32; 2] = [256, 128];

fn snapped(point: Point, color: f32) -> Vertex {
    vertex(VIEWPORT, point.map(|c| c as f64 / 256.0), 0.5, [color; 4])
}

fn drawn(gpu: &mut Gpu, samples: u32, call: Call) -> Vec<f32> {
    let image = Image::new(R32F, SIZE, samples);
    gpu.paint(&image, [call.adding()]);
    assert_fenced(image.memory);
    image.read()
}

/// A point near `centre`; often a sample or a pixel's corner, where the fill rule decides.
fn near(rng: &mut SmallRng, centre: Point, reach: i64, samples: u32) -> Point {
    let point = centre.map(|c| c + rng.random_range(-reach..=reach));
    let offset = *sample_offsets(samples).choose(rng).unwrap();
    *[point, point.map(|c| c & !255), from_fn(|i| (point[i] & !255) + offset[i])].choose(rng).unwrap()
}

/// A closed fan around a point of the image, whose rim is `radii` viewports away.
fn assert_fans_cover_once(radii: std::ops::Range<f64>) {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(1), Shaders::flat());
    for (case, samples) in (0..40).zip([1, 4].into_iter().cycle()) {
        let (hub, spokes) =
            (snapped(near(&mut rng, [75 << 8, 50 << 8], 45 << 8, samples), 1.0), rng.random_range(8..60));
        let (turn, scale) = (if rng.random() { TAU } else { -TAU }, rng.random_range(radii.start.ln()..radii.end.ln()));
        let mut vertices = vec![hub];
        vertices.extend((0..spokes).map(|spoke| {
            let angle = (f64::from(spoke) + rng.random_range(0.0..0.9) * f64::from(case % 3 != 0)) / f64::from(spokes);
            let (radius, w) =
                (scale.exp() * rng.random_range(1.0..3.0), [1.0, rng.random_range(0.5..2.0)][case % 4 / 2]);
            let [x, y] = [(angle * turn).cos(), (angle * turn).sin()].map(|c| (c * radius) as f32);
            [[(hub[0][0] + x) * w, (hub[0][1] + y) * w, 0.5 * w, w], [1.0; 4]]
        }));
        vertices.push(vertices[1]);
        let mut call = Call::new(&shaders, VIEWPORT, &vertices);
        call.state.primitive_topology = vk::PrimitiveTopology::TRIANGLE_FAN;
        let counts = drawn(&mut gpu, samples, call);
        assert_same(&counts, &vec![1.0; counts.len()], format!("fan {case} of radius {:e}", scale.exp()));
    }
}

#[test]
fn a_fan_covers_each_sample_once() {
    assert_fans_cover_once(4.0..15.0);
}

#[test]
fn a_fan_that_crosses_the_guard_band_covers_each_sample_once() {
    assert_fans_cover_once(30.0..3000.0);
}

#[test]
fn a_fan_far_outside_the_guard_band_covers_each_sample_once() {
    assert_fans_cover_once(1e4..1e36);
}

#[test]
fn one_huge_triangle_covers_each_sample_once() {
    let (mut gpu, shaders) = (Gpu::new(), Shaders::flat());
    for scale in (1..37).map(|power| 10f32.powi(power)) {
        for corners in
            [[[-1.0, -0.9], [1.1, -0.7], [0.1, 1.3]], [[-2.0 / scale; 2], [1.0, -2.0 / scale], [-2.0 / scale, 1.0]]]
        {
            let vertices = corners.map(|[x, y]| [[x * scale, y * scale, 0.5, 1.0], [1.0; 4]]);
            let counts = drawn(&mut gpu, 1, Call::new(&shaders, SIZE, &vertices));
            assert_same(&counts, &vec![1.0; counts.len()], format!("{corners:?} times {scale:e}"));
        }
    }
}

#[test]
fn a_mesh_of_tiny_triangles_covers_each_sample_once() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(2), Shaders::flat());
    for (samples, cell) in [(1, 256), (4, 256), (1, 640), (4, 896)] {
        let [across, down] = SIZE.map(|side| side * 256 / cell + 4);
        let mut jittered = |c: u32| (i64::from(c) - 1) * i64::from(cell) + 128 + 32 * rng.random_range(-1..=1);
        let vertices: Vec<_> = pixels([across, down]).map(|at| snapped(at.map(&mut jittered), 1.0)).collect();
        let quad = |[x, y]: [u32; 2]| [0, 1, across, 1, across, across + 1].map(|corner| y * across + x + corner);
        let indices: Vec<_> = pixels([across - 1, down - 1]).flat_map(quad).collect();
        let counts = drawn(&mut gpu, samples, Call::new(&shaders, VIEWPORT, &vertices).indexed(&indices, 4));
        assert_same(&counts, &vec![1.0; counts.len()], format!("{samples} samples, cells of {cell}"));
    }
}

fn random_triangles(rng: &mut SmallRng, count: usize, reach: i64, samples: u32) -> Vec<[Point; 3]> {
    let mut triangle = || {
        let centre = SIZE.map(|side| rng.random_range(0..i64::from(side) * 256));
        from_fn(|_| near(rng, centre, reach, samples))
    };
    (0..count).map(|_| triangle()).collect()
}

/// Each triangle adds its own number, so that a sample given to the wrong one shows.
fn numbered(shaders: &Shaders, triangles: &[[Point; 3]]) -> Call {
    let vertices: Vec<_> = (1..).zip(triangles).flat_map(|(i, t)| t.map(|point| snapped(point, i as f32))).collect();
    Call::new(shaders, VIEWPORT, &vertices)
}

fn sums(triangles: &[[Point; 3]], samples: u32, is_drawn: impl Fn([Point; 3], Point) -> bool) -> Vec<f32> {
    let sum = |point| {
        (1..).zip(triangles).filter(|&(_, &t)| covers(t, point) && is_drawn(t, point)).map(|(i, _)| i).sum::<i32>()
    };
    sample_points(SIZE, samples).into_iter().map(|point| sum(point) as f32).collect()
}

#[test]
fn triangles_of_every_size_follow_the_top_left_rule() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(3), Shaders::flat());
    for samples in [1, 4] {
        for (count, reach) in [(300, 200), (300, 600), (100, 2000), (40, 10_000), (30, 40_000), (30, 1_900_000)] {
            let triangles = random_triangles(&mut rng, count, reach, samples);
            let found = drawn(&mut gpu, samples, numbered(&shaders, &triangles));
            assert_same(&found, &sums(&triangles, samples, |_, _| true), format!("{samples} samples, reach {reach}"));
        }
    }
}

#[test]
fn culling_and_the_facing_builtin_follow_the_winding() {
    let shaders = Shaders::fragment(
        "@fragment fn fragment(in: In, @builtin(front_facing) front: bool) -> @location(0) vec4f {
            return select(-in.flat_color, in.flat_color, front);
        }",
    );
    let (mut gpu, mut rng) = (Gpu::new(), seeded(4));
    let triangles = [400, 4000, 90_000].map(|reach| random_triangles(&mut rng, 20, reach, 1)).concat();
    for front_face in [vk::FrontFace::CLOCKWISE, vk::FrontFace::COUNTER_CLOCKWISE] {
        let [front, back] = [true, false].map(|front| {
            sums(&triangles, 1, |t, _| ((area(t) > 0) == (front_face == vk::FrontFace::CLOCKWISE)) == front)
        });
        for cull_mode in (0..4).map(vk::CullModeFlags::from_raw) {
            let [fronts, backs] =
                [vk::CullModeFlags::FRONT, vk::CullModeFlags::BACK].map(|face| f32::from(!cull_mode.contains(face)));
            let expected: Vec<_> = front.iter().zip(&back).map(|(front, back)| front * fronts - back * backs).collect();
            let mut call = numbered(&shaders, &triangles);
            (call.state.front_face, call.state.cull_mode) = (front_face, cull_mode);
            assert_same(&drawn(&mut gpu, 1, call), &expected, format!("{front_face:?}, {cull_mode:?}"));
        }
    }
}

#[test]
fn odd_scissors_cut_at_whole_pixels() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(5), Shaders::flat());
    let huge = rect(3, 5, i32::MAX as u32 - 3, i32::MAX as u32 - 5);
    for scissor in
        [rect(1, 1, 1, 1), rect(63, 63, 2, 3), rect(7, 9, 121, 56), rect(20, 20, 0, 9), rect(149, 0, 9, 999), huge]
    {
        for samples in [1, 4] {
            let triangles = [900, 90_000].map(|reach| random_triangles(&mut rng, 15, reach, samples)).concat();
            let found = drawn(&mut gpu, samples, numbered(&shaders, &triangles).with(|c| c.values.scissor = scissor));
            let expected = sums(&triangles, samples, |_, point| contains(scissor, point.map(|c| c as u32 / 256)));
            assert_same(&found, &expected, format!("{scissor:?}, {samples} samples"));
        }
    }
}

#[test]
fn a_negative_viewport_flips_the_image_and_the_winding() {
    let (mut gpu, triangles) = (Gpu::new(), random_triangles(&mut seeded(6), 60, 6000, 1));
    let mut call = numbered(&Shaders::flat(), &triangles);
    call.values.viewport = call.values.viewport.x(-7.0).y(110.0).height(-128.0);
    call.state.cull_mode = vk::CullModeFlags::BACK;
    let moved: Vec<_> = triangles.iter().map(|t| t.map(|[x, y]| [x - 7 * 256, 110 * 256 - y])).collect();
    assert_same(&drawn(&mut gpu, 1, call), &sums(&moved, 1, |t, _| area(t) < 0), "flipped");
}

#[test]
fn triangles_end_at_the_sides_of_the_viewport() {
    let (mut gpu, shaders, inside) = (Gpu::new(), Shaders::flat(), rect(13, 21, 77, 50));
    for samples in [1, 4] {
        let mut call = Call::new(
            &shaders,
            SIZE,
            &[[-9.0, -9.0], [30.0, -9.0], [-9.0, 30.0]].map(|[x, y]| [[x, y, 0.0, 1.0], [1.0; 4]]),
        );
        call.values.viewport = call.values.viewport.x(13.0).y(21.0).width(77.0).height(50.0);
        let expected: Vec<_> = pixels(SIZE).map(|pixel| f32::from(contains(inside, pixel))).collect();
        assert_same(&drawn(&mut gpu, samples, call), &expected.repeat(samples as usize), samples);
    }
}

#[test]
fn the_far_end_of_the_largest_framebuffer_is_reached() {
    let (mut gpu, shaders) = (Gpu::new(), Shaders::flat());
    for (size, last) in [([16384, 2], rect(16381, 0, 3, 1)), ([2, 16384], rect(1, 16381, 1, 3))] {
        let (image, vertices) = (Image::new(R32F, size, 1), rectangle(size, last, 0.0, [2.0; 4]));
        let vertices = [&whole_screen(0.0, [1.0; 4])[..], &vertices].concat();
        gpu.paint(&image, [Call::new(&shaders, size, &vertices).adding()]);
        let expected: Vec<f32> = pixels(size).map(|pixel| if contains(last, pixel) { 3.0 } else { 1.0 }).collect();
        assert_same(&image.read(), &expected, format!("{size:?}"));
    }
}
