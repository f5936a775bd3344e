//! Which samples a triangle covers, and what it interpolates there.

use crate::harness::{Vertex, from_fn, pixels};

/// In 256ths of a pixel.
pub type Point = [i64; 2];

/// The standard sample locations.
pub fn sample_offsets(samples: u32) -> &'static [Point] {
    match samples {
        1 => &[[128, 128]],
        2 => &[[192, 192], [64, 64]],
        4 => &[[96, 32], [224, 96], [32, 160], [160, 224]],
        _ => &[[144, 80], [112, 176], [208, 144], [80, 48], [48, 208], [16, 112], [176, 240], [240, 16]],
    }
}

/// Every sample, in the order in which an image is read.
pub fn sample_points(size: [u32; 2], samples: u32) -> Vec<Point> {
    let plane = |offset: &'static Point| pixels(size).map(move |p| from_fn(|i| i64::from(p[i]) * 256 + offset[i]));
    sample_offsets(samples).iter().flat_map(plane).collect()
}

/// Twice the area; positive if the corners run clockwise on the screen.
pub fn area([a, b, c]: [Point; 3]) -> i64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
}

/// With the top-left rule.
pub fn covers([a, b, c]: [Point; 3], point: Point) -> bool {
    let (b, c) = if area([a, b, c]) < 0 { (c, b) } else { (b, c) };
    let inside = |(from, to): (Point, Point)| {
        let (side, is_left, is_top) = (area([from, to, point]), to[1] < from[1], to[1] == from[1] && to[0] > from[0]);
        side > 0 || (side == 0 && (is_left || is_top))
    };
    area([a, b, c]) != 0 && [(a, b), (b, c), (c, a)].into_iter().all(inside)
}

/// The point of a triangle's plane that is seen in one direction.
pub struct Hit {
    /// Whether it is inside the triangle, and in front of the eye.
    pub inside: bool,
    pub depth: f64,
    pub inverse_w: f64,
    pub color: [f64; 4],
    pub linear_color: [f64; 4],
}

/// Solves for the point in homogeneous coordinates, which needs no clipping. `at` is in pixels.
pub fn hit(triangle: &[Vertex; 3], size: [u32; 2], at: [f64; 2]) -> Hit {
    let [x, y] = [0, 1].map(|axis| at[axis] * 2.0 / f64::from(size[axis]) - 1.0);
    let columns = triangle.map(|[position, _]| [position[0], position[1], position[3]].map(f64::from));
    let determinant = |[a, b, c]: [[f64; 3]; 3]| {
        (0..3).map(|i| a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3])).sum::<f64>()
    };
    let shares: [f64; 3] =
        from_fn(|i| determinant(from_fn(|j| if i == j { [x, y, 1.0] } else { columns[j] })) / determinant(columns));
    let sum = |of: &dyn Fn([[f64; 4]; 2]) -> f64| {
        (0..3).map(|i| shares[i] * of(triangle[i].map(|half| half.map(f64::from)))).sum::<f64>()
    };
    let inverse_w = sum(&|_| 1.0);
    Hit {
        inside: shares.iter().all(|&share| share >= 0.0),
        depth: sum(&|[position, _]| position[2]),
        inverse_w,
        color: from_fn(|i| sum(&|[_, color]| color[i]) / inverse_w),
        linear_color: from_fn(|i| sum(&|[position, color]| color[i] * position[3])),
    }
}
