//! Transform feedback, the primitives that geometry shaders are given, and the counts that queries read.

use crate::harness::*;
use gpu_raster::{Capture, Statistic, Statistics};
use gpu_shader::Shader;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use vk::PrimitiveTopology as Topology;

const RESTART: u32 = u32::MAX;

fn numbering(qualifier: &str) -> Shader {
    let source = format!("layout(location = 0 {qualifier}) out uint n; void main() {{ n = gl_VertexIndex; }}");
    glsl(Stage::Vertex, &source)
}

fn numbered(vertex: &Shader, topology: Topology, count: u32) -> Call {
    let call = Call::new(&Shaders::flat(), [1, 1], &[]).staged(vertex.clone());
    call.with(|call| {
        (call.state.primitive_topology, call.state.rasterizer_discard_enable, call.count) = (topology, true, count)
    })
}

/// Runs a draw twice under one capture, and gives what it has counted and the offsets that it has reached.
fn twice(call: &Call, capture: Capture) -> (Arc<Statistics>, Vec<u32>) {
    let (statistics, reached, draw) = (Arc::<Statistics>::default(), buffer(&[0u32; 4]), Step::from(call.clone()));
    let (count, begin) = (Step::Count(statistics.clone()), Step::BeginCapture(capture));
    let steps = [draw.clone(), count, begin, draw.clone(), Step::Flush, draw.clone(), Step::EndCapture(reached), draw];
    Gpu::new().paint(&Image::new(RGBA8, [1, 1], 1), steps);
    (statistics, read(reached))
}

fn stream(statistics: &Statistics, stream: usize) -> [u64; 3] {
    let counts = &statistics.streams[stream];
    [&counts.generated, &counts.needed, &counts.written].map(|count| count.load(Relaxed))
}

#[test]
fn only_a_shader_in_xfb_mode_is_captured() {
    let mut module =
        glsl_module(Stage::Vertex, "layout(location = 0, xfb_offset = 0) out uint n; void main() { n = 7; }");
    let captured = |module: &[u32]| {
        Gpu::new().captured::<u32>(numbered(&shader(module, Stage::Vertex, "main"), Topology::POINT_LIST, 2), 9)
    };
    assert_eq!(captured(&module), [7, 7]);
    let (op_execution_mode, xfb) = (3 << 16 | 16, 11);
    let at = module.windows(3).position(|words| [words[0], words[2]] == [op_execution_mode, xfb]).unwrap();
    module.drain(at..at + 3);
    assert_eq!(captured(&module), []);
}

#[test]
fn captured_primitives_keep_their_winding_and_their_provoking_vertex() {
    let cases: [(_, &[u32], &[u32]); 5] = [
        (Topology::LINE_STRIP, &[0, 1, 1, 2, 2, 3], &[0, 1, 1, 2, 2, 3]),
        (Topology::LINE_LIST_WITH_ADJACENCY, &[1, 2], &[1, 2]),
        (Topology::TRIANGLE_LIST, &[0, 1, 2], &[0, 1, 2]),
        (Topology::TRIANGLE_STRIP, &[0, 1, 2, 1, 3, 2], &[0, 1, 2, 2, 1, 3]),
        (Topology::TRIANGLE_FAN, &[1, 2, 0, 2, 3, 0], &[0, 1, 2, 0, 2, 3]),
    ];
    let (vertex, mut gpu) = (numbering(", xfb_offset = 0"), Gpu::new());
    for (topology, first, last) in cases {
        for (provoking_last, expected) in [(false, first), (true, last)] {
            let call = numbered(&vertex, topology, 4).with(|call| call.state.provoking_last = provoking_last);
            assert_eq!(gpu.captured::<u32>(call, 99), expected, "{topology:?}");
        }
    }
}

#[test]
fn a_primitive_is_written_only_if_it_fits_every_buffer() {
    let vertex = glsl(
        Stage::Vertex,
        "layout(location = 0, xfb_buffer = 0, xfb_offset = 4, xfb_stride = 12) out uint sparse;
        layout(location = 1, xfb_buffer = 3, xfb_offset = 0) out uint dense;
        void main() { sparse = gl_VertexIndex; dense = 10 + gl_VertexIndex; }",
    );
    let mut capture = Capture { offsets: [4, 0, 0, 8], ..Capture::default() };
    (capture.buffers[0], capture.buffers[3]) = (buffer(&[99u32; 30]), buffer(&[99u32; 9]));
    let (statistics, reached) = twice(&numbered(&vertex, Topology::LINE_LIST, 5), capture);
    assert_eq!((stream(&statistics, 0), reached), ([6, 4, 3], vec![4 + 6 * 12, 0, 0, 8 + 6 * 4]));
    assert_eq!(read::<u32>(capture.buffers[3]), [99, 99, 10, 11, 12, 13, 10, 11, 99]);
    let sparse = (0..30).map(|word| if word % 3 == 2 && word < 18 { word / 3 % 4 } else { 99 });
    assert_eq!(read::<u32>(capture.buffers[0]), sparse.collect::<Vec<_>>());
}

#[test]
fn streams_fill_their_own_buffers_and_one_of_them_is_drawn() {
    let geometry = glsl(
        Stage::Geometry,
        "layout(points, invocations = 2) in;
        layout(points, max_vertices = 3) out;
        layout(location = 0) in uint n[];
        layout(location = 3, stream = 0, xfb_buffer = 1, xfb_offset = 0) out uint a;
        layout(location = 4, stream = 3, xfb_buffer = 0, xfb_offset = 0) out uint b;
        void main() {
            gl_Position = vec4(0, 0, 0, 1);
            b = 10 * n[0] + gl_InvocationID; EmitStreamVertex(3);
            a = n[0]; EmitStreamVertex(0);
            b = 77; EmitStreamVertex(3);
        }",
    );
    let mut capture = Capture::default();
    (capture.buffers[0], capture.buffers[1]) = (buffer(&[0u32; 6]), buffer(&[9u32; 9]));
    for (drawn, clipped) in [(0, 12), (3, 24), (1, 0)] {
        let call = numbered(&numbering(""), Topology::POINT_LIST, 2).staged(geometry.clone());
        let (statistics, _) = twice(&call.with(|call| call.state.rasterization_stream = drawn), capture);
        assert_eq!([0, 1, 3].map(|i| stream(&statistics, i)), [[12, 8, 8], [0; 3], [24, 16, 6]]);
        assert_eq!(read::<u32>(capture.buffers[0]), [0, 77, 1, 77, 10, 77]);
        assert_eq!(read::<u32>(capture.buffers[1]), [0, 0, 1, 1, 0, 0, 1, 1, 9]);
        use Statistic::*;
        let counted = [InputVertices, InputPrimitives, GeometryInvocations, GeometryPrimitives, ClippingInvocations];
        assert_eq!(counted.map(|statistic| statistics.get(statistic)), [6, 6, 12, 36, clipped]);
    }
}

#[test]
fn without_a_geometry_shader_only_stream_zero_has_anything_to_draw() {
    for (drawn, expected) in [(0, 1.0), (1, 0.0)] {
        let image = Image::new(R32F, [4, 4], 1);
        let call = Call::new(&Shaders::flat(), [4, 4], &whole_screen(0.5, [1.0; 4]));
        Gpu::new().paint(&image, [call.with(|call| call.state.rasterization_stream = drawn)]);
        assert_eq!(image.read::<f32>(), [expected; 16]);
    }
}

/// The strips are long and many, so that chunks end at every place in one.
#[test]
fn strips_with_adjacency_find_their_neighbours_across_chunks_and_restarts() {
    let geometry = glsl(
        Stage::Geometry,
        "layout(triangles_adjacency) in;
        layout(points, max_vertices = 200) out;
        layout(location = 0) in uint n[];
        layout(location = 3, xfb_offset = 0) out uint seen;
        void main() { for (int i = 0; i < 7; i++) { seen = i < 6 ? n[i] : gl_PrimitiveIDIn; EmitVertex(); } }",
    );
    let (rng, mut indices, mut expected) = (&mut seeded(2), Vec::new(), Vec::new());
    for _ in 0..200 {
        let (first, length) = (indices.len() as u32, rng.random_range(0..60u32));
        let triangles = length.saturating_sub(4) / 2;
        for i in 0..triangles {
            let (before, after) = (if i == 0 { 1 } else { 2 * i - 2 }, 2 * i + if i + 1 == triangles { 5 } else { 6 });
            let [even, odd] =
                [[before, 2 * i + 2, after, 2 * i + 4, 2 * i + 3], [2 * i + 3, 2 * i + 4, after, 2 * i + 2, before]];
            let id = expected.len() as u32 / 7;
            expected.extend([2 * i].into_iter().chain([even, odd][i as usize % 2]).map(|n| first + n).chain([id]));
        }
        indices.extend((first..first + length).chain([RESTART]));
    }
    let call =
        numbered(&numbering(""), Topology::TRIANGLE_STRIP_WITH_ADJACENCY, 0).staged(geometry).indexed(&indices, 4);
    let found = Gpu::new().captured(call.with(|call| call.state.primitive_restart_enable = true), expected.len() + 7);
    assert_same(&found, &expected, "vertices");
}

#[test]
fn fragment_invocations_are_counted_by_pixel() {
    let (size, statistics) = ([90, 70], Arc::<Statistics>::default());
    let call = Call::new(&Shaders::flat(), size, &whole_screen(0.0, [1.0; 4]));
    Gpu::new().paint(&Image::new(RGBA8, size, 4), [Step::Count(statistics.clone()), call.into()]);
    assert_eq!([Statistic::VertexInvocations, Statistic::FragmentInvocations].map(|s| statistics.get(s)), [3, 6300]);
}
