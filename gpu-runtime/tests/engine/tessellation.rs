//! The tessellator and its execution modes, seen through the coordinates that transform feedback captures.

use crate::harness::*;
use std::collections::{HashMap, HashSet};

/// Four outer levels, then two inner ones.
type Levels = [f32; 6];
/// `gl_TessCoord`, and then the patch.
type Point = [f32; 4];

const SPACINGS: [&str; 3] = ["equal_spacing", "fractional_even_spacing", "fractional_odd_spacing"];

/// A draw with a patch for each entry of a storage buffer of levels.
fn patches(vertices: u32, modes: &str, body: &str) -> Call {
    let control = format!(
        "layout(vertices = {vertices}) out;
        layout(binding = 0) readonly buffer Given {{ float levels[]; }};
        layout(location = 0) out float number[];
        void main() {{
            number[gl_InvocationID] = gl_InvocationID + 1;
            for (int i = 0; i < 4; i++) gl_TessLevelOuter[i] = levels[6 * gl_PrimitiveID + i];
            for (int i = 0; i < 2; i++) gl_TessLevelInner[i] = levels[6 * gl_PrimitiveID + 4 + i];
        }}"
    );
    let evaluation = format!(
        "layout({modes}) in;
        layout(location = 0) in float number[];
        layout(location = 1, xfb_offset = 0) out vec4 point;
        void main() {{ point = vec4(gl_TessCoord, gl_PrimitiveID); {body} }}"
    );
    Call::new(&Shaders::flat(), [1, 1], &[])
        .staged(glsl(Stage::TessellationControl, &control))
        .staged(glsl(Stage::TessellationEvaluation, &evaluation))
        .with(|call| {
            (call.state.primitive_topology, call.state.patch_control_points) = (vk::PrimitiveTopology::PATCH_LIST, 1)
        })
}

fn leveled(call: &Call, levels: &[Levels]) -> Call {
    call.clone().binding(&[storage(buffer(levels))]).with(|call| call.count = levels.len() as u32)
}

fn divide(modes: &str, levels: &[Levels]) -> Vec<Point> {
    Gpu::new().captured(leveled(&patches(1, modes, ""), levels), 30_000 * levels.len().min(40))
}

/// The lengths of the segments of one isoline for each level, in any unit.
fn assert_segments(spacing: &str, cases: &[(f32, &[f32])]) {
    let levels: Vec<Levels> = cases.iter().map(|&(level, _)| [1.0, level, 0.0, 0.0, 0.0, 0.0]).collect();
    let points = divide(&format!("isolines, {spacing}"), &levels);
    for (line, (level, shares)) in points.chunk_by(|a, b| a[3] == b[3]).zip(cases) {
        let (lengths, whole) = (line.chunks(2).map(|ends| ends[1][0] - ends[0][0]), shares.iter().sum::<f32>());
        assert_eq!(lengths.len(), shares.len(), "level {level}");
        assert!(lengths.zip(*shares).all(|(length, share)| (length - share / whole).abs() < 1e-6), "{level}: {line:?}");
    }
    assert_eq!(points.len(), cases.iter().map(|case| 2 * case.1.len()).sum());
}

fn double_area([a, b, c]: &[Point; 3]) -> f64 {
    let [x, y] = [b, c].map(|to| [0, 1].map(|axis| f64::from(to[axis]) - f64::from(a[axis])));
    x[0] * y[1] - x[1] * y[0]
}

fn areas(points: &[Point]) -> Vec<f64> {
    points.as_chunks().0.iter().map(|triangle| double_area(triangle) / 2.0).collect()
}

fn distinct(points: &[Point]) -> HashSet<[u32; 4]> {
    points.iter().map(|point| point.map(f32::to_bits)).collect()
}

#[test]
fn equal_spacing_rounds_up_to_equal_segments() {
    assert_segments(SPACINGS[0], &[(0.2, &[1.0]), (2.5, &[1.0; 3]), (3.5, &[1.0; 4]), (1e9, &[1.0; 64])]);
}

#[test]
fn fractional_even_spacing_has_two_short_segments_among_an_even_number() {
    assert_segments(SPACINGS[1], &[(0.2, &[1.0; 2]), (2.5, &[7.0, 1.0, 1.0, 7.0]), (6.0, &[1.0; 6])]);
}

#[test]
fn fractional_odd_spacing_has_two_short_segments_among_an_odd_number() {
    assert_segments(SPACINGS[2], &[(1.0, &[1.0]), (3.5, &[6.0, 1.0, 6.0, 1.0, 6.0]), (64.0, &[1.0; 63])]);
    assert_segments(SPACINGS[2], &[(5.5, &[26.0, 5.0, 26.0, 26.0, 26.0, 5.0, 26.0])]);
}

/// Whether all triangles have a positive area in (u, v), from an upper and from a lower left origin.
fn is_positive(modes: &str) -> [bool; 2] {
    let call = leveled(&patches(1, modes, ""), &[[3.0, 4.0, 5.0, 2.0, 6.0, 5.0]]);
    [false, true].map(|lower_left| {
        let areas =
            areas(&Gpu::new().captured(call.clone().with(|call| call.state.lower_left_domain = lower_left), 999));
        assert!(areas.iter().all(|area| area * areas[0] > 0.0), "{modes}: the windings differ");
        areas[0] > 0.0
    })
}

#[test]
fn clockwise_order_follows_the_origin() {
    assert_eq!([is_positive("triangles, cw"), is_positive("quads, cw")], [[true, false]; 2]);
}

#[test]
fn counter_clockwise_order_follows_the_origin() {
    assert_eq!([is_positive("triangles, ccw"), is_positive("quads, ccw")], [[false, true]; 2]);
}

#[test]
fn the_triangle_domain_is_barycentric_and_has_concentric_rings() {
    let points = divide("triangles, cw", &[[1.0, 1.0, 1.0, -1.0, 3.0, 64.0]]);
    assert_eq!((points.len(), areas(&points).iter().sum::<f64>()), (3 * 7, 0.5));
    assert!(points.iter().all(|[u, v, w, _]| u + v + w == 1.0));
    let ninths: HashSet<_> = points.iter().map(|point| [0, 1, 2].map(|i| (point[i] * 9.0).round() as u32)).collect();
    assert_eq!(ninths, [[9, 0, 0], [0, 9, 0], [0, 0, 9], [5, 2, 2], [2, 5, 2], [2, 2, 5]].into());
}

#[test]
fn the_quad_domain_is_a_grid_inside_its_four_edges() {
    let points = divide("quads, cw", &[[1.0, 2.0, 4.0, 8.0, 4.0, 2.0]]);
    assert_eq!(areas(&points).iter().sum::<f64>(), 1.0);
    let eighths: HashSet<_> = points.iter().map(|&[u, v, w, _]| [u, v, w].map(|c| (c * 8.0) as u32)).collect();
    let rim = [[0, 0], [4, 0], [8, 0], [8, 2], [8, 4], [8, 6]].into_iter().chain((0..=8).map(|u| [u, 8]));
    assert_eq!(eighths, rim.chain([[2, 4], [4, 4], [6, 4]]).map(|[u, v]| [u, v, 0]).collect());
}

#[test]
fn the_isoline_domain_leaves_out_its_last_line() {
    let ends = [[0.0, 0.0], [0.5, 0.0], [0.5, 0.0], [1.0, 0.0], [0.0, 0.5], [0.5, 0.5], [0.5, 0.5], [1.0, 0.5]];
    assert_eq!(divide("isolines", &[[2.0, 2.0, 0.0, 0.0, 9.0, 9.0]]), ends.map(|[u, v]| [u, v, 0.0, 0.0]));
}

#[test]
fn point_mode_gives_each_point_once() {
    let levels = [[1.0; 6], [2.0, 3.0, 1.0, 7.0, 1.0, 5.0], [5.0, 6.0, 7.0, 8.0, 9.0, 4.0], [64.0; 6]];
    for domain in ["triangles", "quads", "isolines"] {
        let (points, joined) = (divide(&format!("{domain}, point_mode"), &levels), divide(domain, &levels));
        assert_eq!(points.len(), distinct(&joined).len(), "{domain}");
        assert!(distinct(&points) == distinct(&joined), "{domain}");
    }
}

#[test]
fn output_vertices_is_the_size_of_the_patch_that_is_evaluated() {
    let body = "point = vec4(gl_PatchVerticesIn); for (int i = 0; i < gl_PatchVerticesIn; i++) point.y += number[i];";
    for (vertices, sum) in [(1, 1.0), (5, 15.0), (32, 528.0)] {
        let points: Vec<Point> = Gpu::new().captured(leveled(&patches(vertices, "isolines", body), &[[1.0; 6]]), 9);
        assert_eq!(points[0][..2], [vertices as f32, vertices as f32 + sum]);
    }
}

#[test]
fn an_outer_level_that_is_not_positive_discards_its_patch() {
    let levels = [0.0, 1.0, -3.0, f32::NAN, 1e-30].map(|level| [1.0, 1.0, level, 1.0, f32::NAN, -1.0]);
    let patches: Vec<f32> = divide("quads", &levels).iter().map(|point| point[3]).collect();
    assert_eq!(patches, [[1.0; 6], [4.0; 6]].concat());
}

#[test]
fn an_inner_level_of_one_has_no_inside_under_odd_spacing() {
    for (domain, triangles, whole) in [("triangles", 13, 0.5), ("quads", 18, 1.0)] {
        let points = divide(&format!("{domain}, fractional_odd_spacing, cw"), &[[3.0, 3.0, 3.0, 3.0, 1.0, 0.0]]);
        assert_eq!((points.len(), areas(&points).iter().sum::<f64>()), (3 * triangles, whole));
        let is_on_rim = |&[u, v, w, _]: &Point| u * v * if whole == 1.0 { (1.0 - u) * (1.0 - v) } else { w } == 0.0;
        assert!(points.iter().all(is_on_rim), "{domain}");
    }
}

/// Inside a patch each edge is shared by two triangles, in opposite directions. What is left is the rim, where the
/// points depend on that side's level alone and are their own mirror image.
#[test]
fn patches_are_watertight_inside_and_along_their_edges() {
    let rng = &mut seeded(1);
    let pool = [1.0, 1.000001, 1.7, 2.0, 2.000001, 3.0, 4.3, 7.0, 12.9, 62.5, 64.0];
    let levels: Vec<Levels> = (0..60).map(|_| from_fn(|i| *pool[i / 4..].choose(rng).unwrap())).collect();
    for spacing in SPACINGS {
        let mut rims: HashMap<u32, Vec<f32>> = HashMap::new();
        for (domain, whole) in [("triangles", 0.5), ("quads", 1.0)] {
            let points = divide(&format!("{domain}, {spacing}, cw"), &levels);
            assert_eq!(points.chunk_by(|a, b| a[3] == b[3]).count(), levels.len());
            for (patch, levels) in points.chunk_by(|a, b| a[3] == b[3]).zip(&levels) {
                let (case, areas) = (format!("{domain}, {spacing}, {levels:?}"), areas(patch));
                assert!(areas.iter().all(|&area| area > 0.0) && areas.iter().sum::<f64>() == whole, "{case}");
                let edges = patch.chunks(3).flat_map(|t| [0, 1, 2].map(|i| [t[i], t[(i + 1) % 3]]));
                let all: HashSet<_> = edges.clone().map(|edge| edge.map(|end| end.map(f32::to_bits))).collect();
                let mut sides = [const { Vec::new() }; 4];
                for [a, b] in edges.filter(|&[a, b]| !all.contains(&[b, a].map(|end| end.map(f32::to_bits)))) {
                    let distances = |[u, v, w, _]: Point| [u, v, if whole == 1.0 { 1.0 - u } else { w }, 1.0 - v];
                    let side = (0..4).find(|&i| distances(a)[i] == 0.0 && distances(b)[i] == 0.0).expect(&case);
                    sides[side].extend([a, b].map(|end| end[1 - side % 2]));
                }
                for (mut along, level) in sides.into_iter().zip(levels).take(if whole == 1.0 { 4 } else { 3 }) {
                    along.sort_by(f32::total_cmp);
                    assert!(along.iter().zip(along.iter().rev()).all(|(a, b)| 1.0 - a == *b), "{case}");
                    assert_eq!(rims.entry(level.to_bits()).or_insert(along.clone()), &along, "{case}");
                }
            }
        }
    }
}

#[test]
fn neighbouring_patches_cover_each_pixel_once() {
    let body = "vec2 at = (vec2(gl_PrimitiveID % 2, gl_PrimitiveID / 2) + gl_TessCoord.xy) * 1.2 - 1.2;
        gl_Position = vec4(at + 0.07 * sin(5.0 * at.yx), 0.0, 1.0);";
    let (left, top, right, bottom) = (5.3, 9.1, 17.7, 3.2);
    let levels = [[2.0, 3.0, top, left], [top, 7.0, 4.0, right], [6.0, left, bottom, 9.0], [bottom, right, 8.0, 5.0]];
    let levels = levels.map(|[a, b, c, d]| [a, b, c, d, 11.5, 8.25].map(|level| 3.0 * level));
    let one = glsl_fragment("layout(location = 0) out vec4 color; void main() { color = vec4(1.0); }");
    let call = leveled(&patches(1, "quads, fractional_odd_spacing", body), &levels).staged(one).adding();
    let (image, values) = (Image::new(R32F, [150, 110], 4), Call::new(&Shaders::flat(), [150, 110], &[]).values);
    Gpu::new().paint(&image, [call.with(|call| call.values = values)]);
    assert_same(&image.read(), &vec![1f32; 150 * 110 * 4], "counts");
}
