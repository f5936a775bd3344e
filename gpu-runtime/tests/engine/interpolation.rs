//! Clipping, and what fragments receive: varyings, depth, coordinates and derivatives.

use crate::harness::*;
use crate::reference::is_among;
use crate::reference::raster::{Hit, hit};

const SIZE: [u32; 2] = [97, 70];
/// In pixels. Snapping moves a vertex by half a subpixel, and a clipped edge may be snapped at both ends.
const NUDGE: f64 = 1.0 / 256.0;

/// Draws each triangle alone, and gives the number of pixels that were compared.
fn assert_interpolates(triangles: &[[Vertex; 3]], depth_clamp: bool) -> usize {
    let shaders = Shaders::fragment(
        "struct Out { @location(0) a: vec4f, @location(1) b: vec4f, @location(2) c: vec4f, @location(3) d: vec4f }
        @fragment fn fragment(in: In) -> Out { return Out(in.color, in.linear_color, in.flat_color, in.position); }",
    );
    let (mut gpu, mut compared) = (Gpu::new(), 0);
    let images = [(); 4].map(|()| Image::new(RGBA32F, SIZE, 1));
    for triangle in triangles {
        let mut call = Call::new(&shaders, SIZE, triangle);
        (call.state.colors, call.state.depth_clamp_enable) = (vec![OVERWRITE; 4], depth_clamp);
        gpu.render(&pass(&images.each_ref().map(|image| image.cleared([-1.0; 4])), None, None), [call]);
        let [color, linear, flat, position] = images.each_ref().map(Image::read::<[f32; 4]>);
        for (i, pixel) in pixels(SIZE).enumerate() {
            let centre = pixel.map(|c| f64::from(c) + 0.5);
            let hits = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]]
                .map(|side| hit(triangle, SIZE, from_fn(|axis| centre[axis] + side[axis] * NUDGE)));
            let is_visible = |hit: &Hit| hit.inside && (depth_clamp || (0.0..=1.0).contains(&hit.depth));
            let is_drawn = flat[i][0] >= 0.0;
            assert!(hits.iter().any(|hit| is_visible(hit) == is_drawn), "{triangle:?}: {pixel:?} drawn: {is_drawn}");
            if !hits.iter().all(is_visible) {
                continue;
            }
            // Vulkan asks for about one part in 10^5 from each operation, and there are several.
            let check = |what: &str, found: f32, of: &dyn Fn(&Hit) -> f64| {
                let holds = is_among(found.into(), hits.iter().map(of), 1e-4 * of(&hits[0]).abs().max(1.0));
                assert!(holds, "{triangle:?}: {what} at {pixel:?} is {found}, not {}", of(&hits[0]));
            };
            for channel in 0..4 {
                check("the colour", color[i][channel], &|hit| hit.color[channel]);
                check("the linear colour", linear[i][channel], &|hit| hit.linear_color[channel]);
            }
            if !depth_clamp {
                check("the depth", position[i][2], &|hit| hit.depth);
            }
            check("1/w", position[i][3], &|hit| hit.inverse_w);
            assert_eq!(flat[i], triangle[0][1]);
            assert_eq!([position[i][0], position[i][1]].map(f64::from), centre);
            compared += 1;
        }
    }
    compared
}

fn triangles(seed: u64, position: impl Fn(&mut SmallRng) -> [f32; 4]) -> Vec<[Vertex; 3]> {
    let mut rng = seeded(seed);
    (0..60).map(|_| from_fn(|_| [position(&mut rng), rng.random()])).collect()
}

/// Seen through a camera with its near plane at 0.5 and its far plane at 8, from anywhere around the eye.
fn around_the_eye(rng: &mut SmallRng) -> [f32; 4] {
    let w = rng.random_range(-4.0..10.0);
    [rng.random_range(-4.0..4.0), rng.random_range(-4.0..4.0), (w - 0.5) * 8.0 / 7.5, w]
}

#[test]
fn varyings_are_interpolated_in_perspective_linearly_or_not_at_all() {
    let inside = |rng: &mut SmallRng| {
        let w = rng.random_range(0.2..20.0);
        [rng.random_range(-1.5..1.5) * w, rng.random_range(-1.5..1.5) * w, rng.random::<f32>() * w, w]
    };
    assert!(assert_interpolates(&triangles(1, inside), false) > 20_000);
}

#[test]
fn triangles_are_clipped_at_the_near_and_far_planes() {
    assert!(assert_interpolates(&triangles(2, around_the_eye), false) > 20_000);
}

#[test]
fn with_depth_clamp_triangles_reach_up_to_the_eye() {
    assert!(assert_interpolates(&triangles(3, around_the_eye), true) > 20_000);
}

#[test]
fn triangles_clipped_at_the_guard_band_keep_their_varyings() {
    let far_out = |rng: &mut SmallRng| {
        let (w, reach) = (rng.random_range(0.5..2.0), *[1.0, 300.0, 1e5].choose(rng).unwrap());
        [rng.random_range(-reach..reach) * w, rng.random_range(-reach..reach) * w, rng.random::<f32>() * w, w]
    };
    assert!(assert_interpolates(&triangles(4, far_out), false) > 20_000);
}

#[test]
fn a_floor_that_reaches_the_horizon_is_drawn() {
    let corners = [[0.0, 0.5, 0.25, 0.5], [1.0, 0.0, 0.0, 0.0], [-0.3, 0.0, 1.0, 1.0]];
    assert!(assert_interpolates(&[corners.map(|position| [position, position.map(f32::abs)])], false) > 1000);
}

#[test]
fn a_mesh_through_the_near_plane_has_no_cracks() {
    let (mut gpu, mut rng, image) = (Gpu::new(), seeded(5), Image::new(R32F, SIZE, 4));
    // An octahedron around the eye: every ray leaves through one face, beyond the near plane.
    for case in 0..30 {
        let mut tip = |axis: usize, sign: f32| {
            let [x, y, w] =
                from_fn(|i| if i == axis { sign * rng.random_range(2.0..9.0) } else { rng.random_range(-0.4..0.4) });
            [[x, y, w - 0.05, w], [1.0; 4]]
        };
        let tips: [Vertex; 6] = from_fn(|i| tip(i / 2, [1.0, -1.0][i % 2]));
        let indices: Vec<u32> = (0..8).flat_map(|face| [0, 1, 2].map(|axis| 2 * axis + (face >> axis & 1))).collect();
        gpu.paint(&image, [Call::new(&Shaders::flat(), SIZE, &tips).indexed(&indices, 2).adding()]);
        let counts = image.read::<f32>();
        assert_same(&counts, &vec![1.0; counts.len()], case);
    }
}

#[test]
fn derivatives_hold_at_the_edges_of_small_triangles() {
    let shaders =
        Shaders::color("vec4f(dpdxFine(in.color.x), dpdyFine(in.color.x), dpdxCoarse(in.color.y), dpdy(in.color.y))");
    let (mut rng, size) = (seeded(6), [64, 64]);
    let slopes: Vec<[f32; 4]> = (0..64).map(|_| from_fn(|_| rng.random_range(1..9) as f32)).collect();
    // One triangle in each cell of eight by eight pixels, with slopes of its own.
    let triangle = |(cell, [a, b, c, d]): ([u32; 2], [f32; 4])| {
        [[0, 0], [4, 1], [1, 4]].map(|corner| {
            let [x, y] = corner.map(|c| (c + rng.random_range(0..3)) as f32);
            let at = [x + 8.0 * cell[0] as f32, y + 8.0 * cell[1] as f32].map(f64::from);
            vertex(size, at, 0.0, [a * x + b * y, c * x + d * y, 0.0, 0.0])
        })
    };
    let vertices: Vec<_> = pixels([8, 8]).zip(slopes.iter().copied()).flat_map(triangle).collect();
    let image = Image::new(RGBA32F, size, 1);
    Gpu::new().paint(&image, [Call::new(&shaders, size, &vertices)]);
    let drawn: Vec<_> = pixels(size).zip(image.read::<[f32; 4]>()).filter(|(_, found)| *found != [0.0; 4]).collect();
    assert!(drawn.len() > 300);
    for ([x, y], found) in drawn {
        let expected = slopes[(y / 8 * 8 + x / 8) as usize];
        assert!((0..4).all(|i| (found[i] - expected[i]).abs() < 1e-3), "at {x}, {y}: {found:?}, not {expected:?}");
    }
}

#[test]
fn every_location_carries_its_own_varying() {
    let each = |text: &dyn Fn(u32) -> String| (0..31).map(text).collect::<String>();
    let shaders = Shaders::new(&format!(
        "struct In {{ @builtin(position) position: vec4f, {} }}
        @vertex fn vertex(@location(0) position: vec4f, @location(1) color: vec4f) -> In {{ return In(position, {}); }}
        @fragment fn fragment(in: In) -> @location(0) vec4f {{ return array({})[u32(in.position.x)]; }}",
        each(&|i| format!("@location({i}) v{i}: vec4f,")),
        each(&|i| format!("color + {i}.0,")),
        each(&|i| format!("in.v{i},")),
    ));
    let (color, image) = ([100.0, 200.0, 300.0, 400.0], Image::new(RGBA32F, [31, 1], 1));
    Gpu::new().paint(&image, [Call::new(&shaders, [31, 1], &whole_screen(0.0, color))]);
    assert_same(&image.read(), &from_fn::<_, 31, _>(|i| color.map(|c| c + i as f32)), "varyings");
}
