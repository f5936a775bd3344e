//! Clip and cull distances, and the choices of how depth clips.

use crate::harness::*;
use vk::PrimitiveTopology as Topology;

const SIZE: [u32; 2] = [64, 64];

fn drawn(call: Call) -> Vec<[f32; 4]> {
    let image = Image::new(RGBA32F, SIZE, 1);
    Gpu::new().paint(&image, [call.adding()]);
    image.read()
}

#[test]
fn a_triangle_is_cut_where_a_clip_distance_is_negative() {
    let outputs = [(Output::ClipDistance(0), 0), (Output::ClipDistance(3), 1), (Output::ClipDistance(7), 2)];
    let shaders = Shaders::showing(&[Builtin::ClipDistance(0), Builtin::ClipDistance(7)]).routing(&outputs);
    let distances = |[x, y]: [f64; 2]| [x - 10.25, y - 20.25, 90.25 - x - y, 0.0].map(|d| d as f32);
    let corners = [[0.0, 0.0], [128.0, 0.0], [0.0, 128.0]].map(|at| vertex(SIZE, at, 0.0, distances(at)));
    for (pixel, found) in pixels(SIZE).zip(drawn(Call::new(&shaders, SIZE, &corners))) {
        let own = distances(pixel.map(|c| f64::from(c) + 0.5));
        let expected = if own.iter().all(|&d| d >= 0.0) { [1.0, own[0], own[2], 0.0] } else { [0.0; 4] };
        assert!((0..4).all(|i| (found[i] - expected[i]).abs() < 1e-3), "{pixel:?} is {found:?}, not {expected:?}");
    }
}

#[test]
fn a_primitive_is_culled_only_if_one_distance_is_negative_at_every_vertex() {
    let shaders = Shaders::showing(&[]).routing(&[(Output::CullDistance(0), 0), (Output::CullDistance(1), 1)]);
    for (topology, count) in [(Topology::POINT_LIST, 1), (Topology::LINE_LIST, 2), (Topology::TRIANGLE_LIST, 3)] {
        let draw = |signs: u32| {
            let corner = |i: usize| {
                let color = from_fn(|channel| if signs >> (3 * channel + i) & 1 == 1 { -1.0 } else { 0.0 });
                vertex(SIZE, [[5.5, 5.5], [50.5, 9.5], [20.5, 60.5]][i], 0.0, color)
            };
            drawn(
                Call::new(&shaders, SIZE, &(0..count).map(corner).collect::<Vec<_>>())
                    .with(|c| c.state.primitive_topology = topology),
            )
        };
        let (whole, all) = (draw(0), (1 << count) - 1);
        assert!(whole.iter().any(|pixel| pixel[0] == 1.0));
        for signs in [0b000_001, 0b110_011, 0b000_111, 0b111_010, 0b001_110] {
            let is_culled = signs & all == all || signs >> 3 & all == all;
            let expected = if is_culled { vec![[0.0; 4]; whole.len()] } else { whole.clone() };
            assert_same(&draw(signs), &expected, format!("{topology:?}, {signs:06b}"));
        }
    }
}

#[test]
fn depth_clips_and_clamps_independently_from_either_near_plane() {
    // Clip-space depth runs from -2 at the left to 2 at the right.
    let corners =
        [([0.0, 0.0], -2.0), ([128.0, 0.0], 6.0), ([0.0, 128.0], -2.0)].map(|(at, z)| vertex(SIZE, at, z, [0.0; 4]));
    for case in 0..8 {
        let [clips, clamps, from_minus_one] = [1, 2, 4].map(|bit| case & bit != 0);
        let mut call = Call::new(&Shaders::flat(), SIZE, &corners).depth_tested(vk::CompareOp::ALWAYS);
        (call.state.depth_clip_enable, call.state.depth_clamp_enable, call.state.depth_clip_negative_one_to_one) =
            (Some(clips), clamps, from_minus_one);
        (call.values.viewport.min_depth, call.values.viewport.max_depth) = (0.25, 0.5);
        let depth = Image::new(D32, SIZE, 1);
        Gpu::new().render(&pass(&[], Some(depth.cleared([1.0; 4])), None), [call]);
        for (x, found) in (0..SIZE[0]).zip(depth.read::<f32>()) {
            let z = (x as f32 + 0.5) / 16.0 - 2.0;
            let share = if from_minus_one { 0.5 * z + 0.5 } else { z };
            let expected = match share {
                _ if clips && !(0.0..=1.0).contains(&share) => 1.0,
                _ if clamps => 0.25 + 0.25 * share.clamp(0.0, 1.0),
                _ => (0.25 + 0.25 * share).max(0.0),
            };
            assert!((found - expected).abs() < 1e-6, "case {case}: {found} at {x}, not {expected}");
        }
    }
}
