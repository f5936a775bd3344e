//! How vertices become primitives: topologies, restart, instances, points and lines.

use crate::harness::*;
use gpu_core::state::VertexAttribute;
use gpu_shader::interface::Interface;
use gpu_shader::ir::{Builder, Builtin, Output, StageOp};
use gpu_shader::{Shader, Stage};
use vk::PrimitiveTopology as Topology;

const SIZE: [u32; 2] = [128, 128];
const RESTART: u32 = u32::MAX;

fn drawn(gpu: &mut Gpu, calls: impl IntoIterator<Item = Call>) -> Vec<[f32; 4]> {
    let image = Image::new(RGBA32F, SIZE, 1);
    gpu.paint(&image, calls);
    image.read()
}

/// The list that draws the same, with the same provoking vertices and windings.
fn as_list(topology: Topology, indices: &[u32]) -> Vec<u32> {
    let primitives = |run: &[u32]| -> Vec<u32> {
        let starts = |corners: usize| 0..run.len().saturating_sub(corners - 1);
        match topology {
            Topology::LINE_STRIP => starts(2).flat_map(|i| [run[i], run[i + 1]]).collect(),
            Topology::TRIANGLE_STRIP => {
                starts(3).flat_map(|i| [run[i], run[i + 1 + i % 2], run[i + 2 - i % 2]]).collect()
            }
            _ => starts(3).flat_map(|i| [run[i + 1], run[i + 2], run[0]]).collect(),
        }
    };
    indices.split(|&index| index == RESTART).flat_map(primitives).collect()
}

#[test]
fn strips_and_fans_draw_what_their_lists_do_across_chunks_and_restarts() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(1), Shaders::flat());
    let vertices: Vec<_> = (0..250)
        .map(|i| vertex(SIZE, from_fn(|_| rng.random_range(50.0..80.0)), 0.0, [1.0, i as f32, 0.0, 0.0]))
        .collect();
    let lists = [Topology::LINE_LIST, Topology::TRIANGLE_LIST, Topology::TRIANGLE_LIST];
    for (topology, list) in
        [Topology::LINE_STRIP, Topology::TRIANGLE_STRIP, Topology::TRIANGLE_FAN].into_iter().zip(lists)
    {
        // Restarts at random, and then at each place around the end of a chunk of any likely size.
        let around_chunks = (0..6).map(|shift| (0.0, 2045 + shift, 2));
        for (chance, place, index_bytes) in [(0.0, 0, 4), (0.3, 0, 1), (0.001, 0, 2)].into_iter().chain(around_chunks) {
            let mut index = |i| if i == place || rng.random_bool(chance) { RESTART } else { rng.random_range(0..250) };
            let indices: Vec<u32> = (0..4500).map(&mut index).collect();
            let call =
                Call::new(&shaders, SIZE, &vertices).adding().with(|c| c.state.cull_mode = vk::CullModeFlags::BACK);
            let mut strip = call.clone().indexed(&[&[7, RESTART, 9], &indices[..]].concat(), index_bytes);
            (strip.state.primitive_topology, strip.state.primitive_restart_enable, strip.first, strip.count) =
                (topology, true, 3, 4500);
            let expected = drawn(
                &mut gpu,
                [call.indexed(&as_list(topology, &indices), 4).with(|c| c.state.primitive_topology = list)],
            );
            assert!(expected.iter().any(|pixel| pixel[0] > 10.0));
            assert_same(&drawn(&mut gpu, [strip]), &expected, format!("{topology:?}, {chance}, {place}"));
        }
    }
}

/// The vertices of each primitive in the order of the specification, and which of them provokes if the last does.
fn primitives_of(topology: Topology, run: &[u32]) -> Vec<(Vec<u32>, usize)> {
    let nth = |i: usize| {
        let (elements, needed, last) = match topology {
            Topology::POINT_LIST => (vec![i], i, 0),
            Topology::LINE_LIST => (vec![2 * i, 2 * i + 1], 2 * i + 1, 1),
            Topology::LINE_STRIP => (vec![i, i + 1], i + 1, 1),
            Topology::TRIANGLE_LIST => (vec![3 * i, 3 * i + 1, 3 * i + 2], 3 * i + 2, 2),
            Topology::TRIANGLE_STRIP => (vec![i, i + 1 + i % 2, i + 2 - i % 2], i + 2, 2 - i % 2),
            Topology::TRIANGLE_FAN => (vec![i + 1, i + 2, 0], i + 2, 1),
            Topology::LINE_LIST_WITH_ADJACENCY => (vec![4 * i + 1, 4 * i + 2], 4 * i + 3, 1),
            Topology::LINE_STRIP_WITH_ADJACENCY => (vec![i + 1, i + 2], i + 3, 1),
            Topology::TRIANGLE_LIST_WITH_ADJACENCY => (vec![6 * i, 6 * i + 2, 6 * i + 4], 6 * i + 5, 2),
            _ => (vec![2 * i, 2 * (i + 1 + i % 2), 2 * (i + 2 - i % 2)], 2 * i + 5, 2 - i % 2),
        };
        (needed < run.len()).then(|| (elements.iter().map(|&element| run[element]).collect(), last))
    };
    (0..).map_while(nth).collect()
}

#[test]
fn every_topology_numbers_its_primitives_and_can_take_flat_values_from_their_last_vertex() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(4));
    let numbered = Shaders::new(
        "enable primitive_index;
        struct In { @builtin(position) position: vec4f, @location(0) @interpolate(flat) color: vec4f }
        @vertex fn vertex(@location(0) position: vec4f, @location(1) color: vec4f) -> In { return In(position, color); }
        @fragment fn fragment(in: In, @builtin(primitive_index) id: u32) -> @location(0) vec4f {
            return vec4f(in.color.xy, f32(id), 0.0);
        }",
    );
    let vertices: Vec<_> = (0..250)
        .map(|i| vertex(SIZE, from_fn(|_| rng.random_range(50.0..70.0)), 0.0, [1.0, i as f32, 0.0, 0.0]))
        .collect();
    let lists = [Topology::POINT_LIST, Topology::LINE_LIST, Topology::TRIANGLE_LIST];
    for (topology, restarts) in
        (0..10).map(Topology::from_raw).flat_map(|topology| [(topology, false), (topology, true)])
    {
        let mut index = |_| if restarts && rng.random_bool(0.05) { RESTART } else { rng.random_range(0..250) };
        let indices: Vec<u32> = (0..if restarts { 4500 } else { 13000 }).map(&mut index).collect();
        let primitives: Vec<_> =
            indices.split(|&i| i == RESTART).flat_map(|run| primitives_of(topology, run)).collect();
        let painted = |(id, (own, last)): (usize, &(Vec<u32>, usize))| {
            own.iter().map(|&i| [vertices[i as usize][0], [1.0, own[*last] as f32, id as f32, 0.0]]).collect::<Vec<_>>()
        };
        let plain =
            Call::new(&Shaders::flat(), SIZE, &primitives.iter().enumerate().flat_map(painted).collect::<Vec<_>>());
        let mut calls = [Call::new(&numbered, SIZE, &vertices).indexed(&indices, 2), plain].map(Call::adding);
        calls.iter_mut().for_each(|call| call.state.cull_mode = vk::CullModeFlags::BACK);
        let state = &mut calls[0].state;
        (state.primitive_topology, state.primitive_restart_enable, state.provoking_last) = (topology, restarts, true);
        calls[1].state.primitive_topology = lists[primitives[0].0.len() - 1];
        let [found, expected] = calls.map(|call| drawn(&mut gpu, [call]));
        assert!(expected.iter().any(|pixel| pixel[0] > 10.0));
        assert_same(&found, &expected, format!("{topology:?}, restarts: {restarts}"));
    }
}

#[test]
fn instances_share_elements_by_their_divisor_and_a_distant_element_reads_as_zero() {
    let numbers = buffer(&from_fn::<_, 20, _>(|i| [1.0, i as f32, 0.0, 0.0]));
    let sum = |first_instance: u32, divisor: u32| {
        let mut call = Call::new(&Shaders::flat(), SIZE, &whole_screen(0.0, [0.0; 4])).adding();
        let color = &mut call.state.attributes[1];
        *color = VertexAttribute { binding: 1, offset: 0, stride: 16, per_instance: true, divisor, ..*color };
        (call.buffers[1], call.first_instance, call.instances) = (numbers, first_instance, 7);
        drawn(&mut Gpu::new(), [call])[0][1]
    };
    assert_eq!([sum(5, 0), sum(5, 3), sum(5, u32::MAX), sum(1 << 28, 1)], [35.0, 40.0, 35.0, 0.0]);
}

#[test]
fn the_highest_index_is_a_vertex_when_restart_is_off() {
    let mut vertices = vec![[[0.0; 4]; 2]; 253];
    vertices.extend(whole_screen(0.0, [1.0; 4]));
    let mut call = Call::new(&Shaders::flat(), SIZE, &vertices).indexed(&[253, 254, 255], 1);
    call.state.primitive_topology = Topology::TRIANGLE_STRIP;
    assert!(drawn(&mut Gpu::new(), [call]).iter().all(|&pixel| pixel == [1.0; 4]));
}

#[test]
fn indices_offsets_and_instances_reach_the_vertex_shader() {
    let shaders = Shaders::new(
        "struct In { @builtin(position) position: vec4f, @location(0) @interpolate(flat) color: vec4f }
        @vertex fn vertex(
            @builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32,
            @location(0) own: f32, @location(1) of_instance: f32,
        ) -> In {
            let at = vec2f(f32(index), f32(instance));
            return In(vec4f((at + 0.5) / 64.0 - 1.0, 0.0, 1.0), vec4f(at, own, of_instance));
        }
        @fragment fn fragment(in: In) -> @location(0) vec4f { return in.color; }",
    );
    let mut call = Call::new(&shaders, SIZE, &[]).adding();
    let attribute = VertexAttribute {
        location: 0,
        binding: 5,
        format: format(R32F),
        offset: 4,
        stride: 12,
        per_instance: false,
        divisor: 1,
    };
    call.state.attributes =
        vec![attribute, VertexAttribute { location: 1, binding: 31, stride: 4, per_instance: true, ..attribute }];
    let numbers = buffer(&from_fn::<f32, 400, _>(|i| i as f32));
    (call.buffers[5], call.buffers[31], call.state.primitive_topology) = (numbers, numbers, Topology::POINT_LIST);
    (call.first_instance, call.instances) = (9, 101);
    let plain = call.clone().with(|call| (call.first, call.count) = (3, 21));
    let indexed = call.indexed(&[0, 140, 90, 100, 91], 2).with(|c| (c.first, c.count, c.vertex_offset) = (1, 4, -30));
    let expected = |[x, y]: [u32; 2]| {
        let is_drawn = (9..110).contains(&y) && matches!(x, 3..24 | 110 | 60 | 70 | 61);
        [x, y, 3 * x + 1, y + 1].map(|n| if is_drawn { n as f32 } else { 0.0 })
    };
    assert_same(&drawn(&mut Gpu::new(), [plain, indexed]), &pixels(SIZE).map(expected).collect::<Vec<_>>(), "points");
}

#[test]
fn a_vertex_shader_with_effects_runs_only_for_the_indices_given() {
    let shaders = Shaders::new(
        "@group(0) @binding(0) var<storage, read_write> seen: array<u32>;
        @vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            seen[index] = 1;
            return vec4f();
        }
        @fragment fn fragment() {}",
    );
    for discard in [false, true] {
        let seen = buffer(&[0u32; 9]);
        let call = Call::new(&shaders, SIZE, &[]).indexed(&[1, 2, 4, 4, 7, 2], 2).binding(&[storage(seen)]);
        drawn(&mut Gpu::new(), [call.with(|call| call.state.rasterizer_discard_enable = discard)]);
        assert_eq!(read::<u32>(seen), [0, 1, 1, 0, 1, 0, 0, 1, 0]);
    }
}

/// WGSL has neither point sizes nor point coordinates. A vertex's red is its size.
fn point_shaders() -> Shaders {
    let b = Builder::new();
    for i in 0..4 {
        b.stage(StageOp::Output(Output::Position(i)), &[b.stage(StageOp::Input(i), &[])]);
    }
    b.stage(StageOp::Output(Output::PointSize), &[b.stage(StageOp::Input(4), &[])]);
    let vertex = Shader::from_ir(Stage::Vertex, "points", &b.finish(), Interface::default());
    let b = Builder::new();
    let [s, t] = [0, 1].map(|axis| b.stage(StageOp::Builtin(Builtin::PointCoord(axis)), &[]));
    for (slot, value) in (0..).zip([s, t, b.float(0.0), b.float(1.0)]) {
        b.stage(StageOp::Output(Output::Slot(slot)), &[value]);
    }
    Shaders { vertex, fragment: Some(Shader::from_ir(Stage::Fragment, "points", &b.finish(), Interface::default())) }
}

#[test]
fn a_point_is_a_square_with_coordinates_across_it() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(2), point_shaders());
    for size in [1.0, 2.0, 3.0, 7.5, 64.0, 256.0] {
        let centre: [f64; 2] = from_fn(|_| f64::from(rng.random_range(0..128 * 8)) / 8.0 + 1.0 / 64.0);
        let mut call = Call::new(&shaders, SIZE, &[vertex(SIZE, centre, 0.5, [size as f32; 4])]);
        (call.state.primitive_topology, call.state.cull_mode) =
            (Topology::POINT_LIST, vk::CullModeFlags::FRONT_AND_BACK);
        for (pixel, found) in pixels(SIZE).zip(drawn(&mut gpu, [call.adding()])) {
            let at = [0, 1].map(|axis| 0.5 + (f64::from(pixel[axis]) + 0.5 - centre[axis]) / size);
            let expected = if at.iter().all(|c| (0.0..1.0).contains(c)) { [at[0], at[1], 0.0, 1.0] } else { [0.0; 4] };
            let holds = (0..4).all(|i| (f64::from(found[i]) - expected[i]).abs() < 1e-5);
            assert!(holds, "size {size} at {centre:?}: {pixel:?} is {found:?}, not {expected:?}");
        }
    }
}

#[test]
fn a_point_outside_the_depth_range_is_dropped() {
    let points = [-0.1, 0.0, 1.0, 1.1].map(|z| vertex(SIZE, [9.5, 9.5], z, [1.0; 4]));
    let call =
        Call::new(&Shaders::flat(), SIZE, &points).adding().with(|c| c.state.primitive_topology = Topology::POINT_LIST);
    assert_eq!(drawn(&mut Gpu::new(), [call]).iter().map(|pixel| pixel[0]).sum::<f32>(), 2.0);
}

fn line(ends: [Vertex; 2], width: f32) -> Call {
    let mut call = Call::new(&Shaders::color("vec4f(1.0, in.color.x, in.flat_color.x, 0.0)"), SIZE, &ends).adding();
    (call.state.primitive_topology, call.values.line_width) = (Topology::LINE_LIST, width);
    call
}

#[test]
fn a_line_is_a_parallelogram_whose_varyings_change_along_it() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(3));
    for width in [1.0, 1.0, 2.0, 5.0].repeat(8) {
        let ends: [[f64; 2]; 2] =
            from_fn(|_| from_fn(|_| f64::from(rng.random_range(0..128 * 16)) / 16.0 + 1.0 / 64.0));
        let major = usize::from((ends[1][1] - ends[0][1]).abs() > (ends[1][0] - ends[0][0]).abs());
        let call = line([0, 1].map(|i| vertex(SIZE, ends[i], 0.5, [i as f32 + 2.0; 4])), width);
        for (pixel, found) in pixels(SIZE).zip(drawn(&mut gpu, [call])) {
            let offset = [0, 1].map(|axis| f64::from(pixel[axis]) + 0.5 - ends[0][axis]);
            let t = offset[major] / (ends[1][major] - ends[0][major]);
            let outside =
                (offset[1 - major] - t * (ends[1][1 - major] - ends[0][1 - major])).abs() - f64::from(width) / 2.0;
            let expected = if (0.0..1.0).contains(&t) && outside < 0.0 { [1.0, 2.0 + t, 2.0] } else { [0.0; 3] };
            let holds = outside.abs() < 1e-9 || (0..3).all(|i| (f64::from(found[i]) - expected[i]).abs() < 1e-4);
            assert!(holds, "{ends:?}, width {width}: {pixel:?} is {found:?}, not {expected:?}");
        }
    }
}

#[test]
fn lines_are_clipped_at_the_depth_range_and_the_guard_band() {
    let mut gpu = Gpu::new();
    let y = 10.5 / 64.0 - 1.0;
    let cases = [
        ([-1.0, 1.0], [-0.5, 1.5], 32..96),
        ([1.0, -1.0], [-1.0, 1.0], 0..64),
        ([-1e9, 1e25], [0.5; 2], 0..128),
        ([0.0, 1e25], [0.5; 2], 64..128),
    ];
    for (x, z, columns) in cases {
        let found = drawn(&mut gpu, [line([0, 1].map(|i| [[x[i], y, z[i], 1.0], [i as f32 + 2.0; 4]]), 1.0)]);
        let expected = pixels(SIZE).map(|[x, y]| if y == 10 && columns.contains(&x) { [1.0, 2.0] } else { [0.0; 2] });
        let found: Vec<_> = found.iter().map(|pixel| [pixel[0], pixel[2]]).collect();
        assert_same(&found, &expected.collect::<Vec<_>>(), format!("x {x:?}, z {z:?}"));
    }
}
