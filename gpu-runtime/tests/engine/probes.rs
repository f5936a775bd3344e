//! Conservative triangles, and samples at locations that the program chooses.

use crate::harness::*;
use crate::reference::raster::{Point, area, covers};

/// It has several tiles, and its pixels map to clip space exactly.
const SIZE: [u32; 2] = [128, 64];

fn random_triangle(rng: &mut SmallRng) -> [Point; 3] {
    let centre: Point = SIZE.map(|side| rng.random_range(0..i64::from(side) * 256));
    let reach = *[40, 300, 2000, 20_000].choose(rng).unwrap();
    let grid = *[1, 128].choose(rng).unwrap();
    from_fn(|_| centre.map(|c| (c + rng.random_range(-reach..reach)) / grid * grid))
}

/// How often each sample is drawn.
fn counts(triangles: &[[Point; 3]], samples: u32, change: impl FnOnce(&mut Call)) -> Vec<f32> {
    let corner = |point: &Point| vertex(SIZE, point.map(|c| c as f64 / 256.0), 0.5, [1.0; 4]);
    let vertices: Vec<Vertex> = triangles.as_flattened().iter().map(corner).collect();
    let image = Image::new(R32F, SIZE, samples);
    Gpu::new().paint(&image, [Call::new(&Shaders::flat(), SIZE, &vertices).adding().with(change)]);
    image.read()
}

/// Whether no axis and no side parts a triangle from a pixel that is one subpixel larger all round.
fn touches(corners @ [a, b, c]: [Point; 3], pixel: [u32; 2]) -> bool {
    let low = pixel.map(|c| i64::from(c) * 256 - 1);
    let square = [[0, 0], [258, 0], [0, 258], [258, 258]].map(|[x, y]| [low[0] + x, low[1] + y]);
    let overlaps = |axis: usize| {
        corners.iter().any(|at| at[axis] > low[axis]) && corners.iter().any(|at| at[axis] <= low[axis] + 258)
    };
    let reaches = |(from, to)| square.iter().any(|&at| area([from, to, at]) * area(corners).signum() >= 0);
    area(corners) != 0 && overlaps(0) && overlaps(1) && [(a, b), (b, c), (c, a)].into_iter().all(reaches)
}

#[test]
fn a_conservative_triangle_covers_every_sample_of_each_pixel_that_it_touches() {
    for samples in [1, 4] {
        let mut rng = seeded(samples.into());
        let triangles: Vec<_> = (0..120).map(|_| random_triangle(&mut rng)).collect();
        let plane =
            pixels(SIZE).map(|pixel| triangles.iter().filter(|&&corners| touches(corners, pixel)).count() as f32);
        let expected = plane.collect::<Vec<_>>().repeat(samples as usize);
        assert_same(&counts(&triangles, samples, |call| call.state.is_conservative = true), &expected, samples);
    }
}

#[test]
fn samples_are_covered_where_the_program_puts_them() {
    for samples in [1, 2, 4, 8] {
        let mut rng = seeded(samples.into());
        let triangles: Vec<_> = (0..120).map(|_| random_triangle(&mut rng)).collect();
        let locations: [[u8; 2]; 8] = from_fn(|_| from_fn(|_| rng.random_range(0..16)));
        let mut expected = Vec::new();
        for location in &locations[..samples as usize] {
            let points = pixels(SIZE).map(|pixel| from_fn(|i| i64::from(pixel[i]) * 256 + i64::from(location[i]) * 16));
            expected.extend(points.map(|at| triangles.iter().filter(|&&corners| covers(corners, at)).count() as f32));
        }
        assert_same(
            &counts(&triangles, samples, |call| call.state.sample_locations = Some(locations)),
            &expected,
            samples,
        );
    }
}

#[test]
fn depth_is_taken_at_the_chosen_locations() {
    let slope = [[0.0, 0.0], [2.0, 0.0], [0.0, 4.0]].map(|at| vertex([1, 1], at, at[0] as f32 / 2.0, [0.0; 4]));
    let depth = Image::new(D32, [1, 1], 2);
    let call = Call::new(&Shaders::flat(), [1, 1], &slope).depth_tested(vk::CompareOp::ALWAYS);
    let locations = from_fn(|sample| [[2, 3], [12, 9]][sample % 2]);
    Gpu::new().render(
        &pass(&[], Some(depth.kept()), None),
        [call.with(|call| call.state.sample_locations = Some(locations))],
    );
    assert_eq!(depth.read::<f32>(), [1.0 / 16.0, 6.0 / 16.0]);
}
