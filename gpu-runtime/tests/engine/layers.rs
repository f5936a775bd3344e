//! Where primitives go: layers, viewports, views, and passes with no attachment.

use crate::harness::*;
use gpu_raster::{Attachment, Pass, Target};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const SIZE: [u32; 2] = [80, 70];
const PIXELS: usize = 80 * 70;

fn layered(layers: u32, samples: u32) -> Image {
    Image::shaped(RGBA32F, [SIZE[0], SIZE[1], 1], 1, layers, samples)
}

#[test]
fn each_layer_gets_its_primitives_in_order() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(1), Shaders::flat());
    for (topology, corners) in [(vk::PrimitiveTopology::TRIANGLE_LIST, 3), (vk::PrimitiveTopology::LINE_LIST, 2)] {
        let mut corner = |i: usize| {
            let at = from_fn(|_| rng.random_range(50.0..80.0));
            vertex(SIZE, at, 0.0, [rng.random_range(-1..4) as f32, i as f32, 0.0, 0.0])
        };
        let vertices: Vec<_> = (0..2500 * corners).map(&mut corner).collect();
        let call = |shaders: &Shaders, vertices: &[Vertex]| {
            Call::new(shaders, SIZE, vertices).with(|call| call.state.primitive_topology = topology)
        };
        let image = layered(3, 1);
        gpu.paint(&image, [call(&shaders.clone().routing(&[(Output::Layer, 0)]), &vertices)]);
        for (layer, found) in image.read::<[f32; 4]>().chunks(PIXELS).enumerate() {
            // A layer that does not exist stands for the first.
            let is_own = |own: &&[Vertex]| (own[0][1][0] as usize) % 3 == layer;
            let alone = layered(1, 1);
            gpu.paint(&alone, [call(&shaders, &vertices.chunks(corners).filter(is_own).collect::<Vec<_>>().concat())]);
            assert_same(found, &alone.read(), format!("{topology:?}, layer {layer}"));
        }
    }
}

#[test]
fn the_provoking_vertex_picks_a_viewport_with_its_scissor_and_depth_range() {
    let builtins = [Builtin::ViewportIndex, Builtin::Layer, Builtin::FragCoord(2)];
    let shaders = Shaders::showing(&builtins).routing(&[(Output::ViewportIndex, 0), (Output::Layer, 1)]);
    let viewport = |i: u32| {
        let viewport = vk::Viewport::default().x(20.0 * i as f32).width(20.0).height(70.0).max_depth(i as f32 / 4.0);
        (viewport, rect(0, 0, 80, 10 * (i + 1)))
    };
    let triangle = |i: u32, others: u32| {
        let mut corners = whole_screen(0.5, [others as f32, 1.0, 0.0, 0.0]);
        corners[0][1][0] = i as f32;
        corners
    };
    // All in one draw with vertices that disagree, and then one draw each.
    for draws in [vec![[0, 1, 2, 3].map(|i| triangle(i, 2)).concat()], (0..4).map(|i| triangle(i, i).into()).collect()]
    {
        let call = |vertices: &Vec<Vertex>| {
            let mut call = Call::new(&shaders, SIZE, vertices).adding();
            ((call.values.viewport, call.values.scissor), call.more_viewports) =
                (viewport(0), (1..4).map(viewport).collect());
            call
        };
        let image = layered(2, 1);
        Gpu::new().paint(&image, draws.iter().map(call));
        let second = pixels(SIZE).map(|[x, y]| match x / 20 {
            i if y < 10 * (i + 1) => [1.0, i as f32, 1.0, i as f32 / 8.0],
            _ => [0.0; 4],
        });
        let expected: Vec<_> = vec![[0.0; 4]; PIXELS].into_iter().chain(second).collect();
        assert_same(&image.read(), &expected, format!("{} draws", draws.len()));
    }
}

#[test]
fn draws_clears_and_resolves_reach_every_view_and_no_other_layer() {
    let shaders = Shaders::new(
        "struct In { @builtin(position) position: vec4f, @location(0) @interpolate(flat) view: u32 }
        @vertex fn vertex(@location(0) position: vec4f, @builtin(view_index) view: u32) -> In { return In(position, view); }
        @fragment fn fragment(in: In, @builtin(view_index) view: u32) -> @location(0) vec4f {
            return vec4f(f32(in.view), f32(view), 0.0, 0.0);
        }",
    );
    let (samples, resolved) = (layered(4, 2), layered(4, 1));
    upload(resolved.surface(), &vec![[9f32; 4]; 4 * PIXELS]);
    let color = Attachment { resolve: Some(resolved.surface()), ..samples.cleared([5.0; 4]) };
    let (drawn, cleared) = (rect(10, 10, 60, 58), rect(0, 0, 20, 20));
    let clear = vk::ClearRect { rect: cleared, base_array_layer: 0, layer_count: 1 };
    let steps = [
        Call::new(&shaders, SIZE, &rectangle(SIZE, drawn, 0.0, [0.0; 4])).into(),
        Step::Clear(Target::Color(0), [7f32.to_bits(); 4], clear),
    ];
    Gpu::new().render(&Pass { view_mask: 0b1010, layers: 1, ..pass(&[color], None, None) }, steps);
    let expected = (0..4).flat_map(|layer| {
        pixels(SIZE).map(move |pixel| match layer {
            0 | 2 => [9.0; 4],
            _ if contains(cleared, pixel) => [7.0; 4],
            _ if contains(drawn, pixel) => [layer as f32, layer as f32, 0.0, 0.0],
            _ => [5.0; 4],
        })
    });
    assert_same(&resolved.read(), &expected.collect::<Vec<_>>(), "views");
}

#[test]
fn an_input_attachment_is_read_at_the_view_and_the_sample() {
    let fragment = glsl_fragment(
        "layout(input_attachment_index = 0, binding = 0) uniform subpassInputMS source;
        layout(location = 0) out vec4 color;
        void main() { color = subpassLoad(source, gl_SampleID); }",
    );
    let (source, target) = (layered(2, 4), layered(2, 4));
    let texels: Vec<_> = (0..8 * PIXELS).map(|i| [i as f32; 4]).collect();
    upload(source.surface(), &texels);
    let shaders = Shaders { fragment: Some(fragment), ..Shaders::flat() };
    let call = Call::new(&shaders, SIZE, &whole_screen(0.0, [0.0; 4])).binding(&[source.view()]);
    Gpu::new().render(&Pass { view_mask: 0b11, ..pass(&[target.kept()], None, None) }, [call]);
    assert_same(&target.read(), &texels, "copied samples");
}

#[test]
fn each_draw_of_a_pass_without_attachments_has_its_own_samples() {
    let shaders = Shaders::flat().routing(&[(Output::Layer, 0)]);
    let counters = [8, 1, 4, 2].map(|samples| (samples, Arc::new(AtomicU64::new(0))));
    let call = |(samples, counter): &(u32, Arc<AtomicU64>)| {
        let mut call = Call::new(&shaders, SIZE, &whole_screen(0.0, [2.0; 4]));
        (call.state.rasterization_samples, call.occlusion) = (*samples, Some(counter.clone()));
        call
    };
    Gpu::new().render(&Pass { area: rect(0, 0, 80, 70), layers: 3, ..Default::default() }, counters.iter().map(call));
    for (samples, counter) in counters {
        assert_eq!(counter.load(Ordering::Relaxed), u64::from(samples) * PIXELS as u64);
    }
}

#[test]
fn a_view_index_that_is_taken_from_the_device_is_zero() {
    let mut shaders = Shaders::new(
        "@vertex fn vertex(@location(0) position: vec4f) -> @builtin(position) vec4f { return position; }
        @fragment fn fragment(@builtin(view_index) view: u32) -> @location(0) vec4f { return vec4f(f32(view + 1)); }",
    );
    shaders.fragment = shaders.fragment.map(|shader| shader.with_view_index_of_device());
    let image = layered(2, 1);
    let call = Call::new(&shaders, SIZE, &whole_screen(0.0, [0.0; 4]));
    Gpu::new().render(&Pass { view_mask: 0b11, layers: 1, ..pass(&[image.cleared([5.0; 4])], None, None) }, [call]);
    assert_same(&image.read(), &vec![[1f32; 4]; 2 * PIXELS], "views");
}
