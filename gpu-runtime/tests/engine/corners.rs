//! Barycentric weights, and the values at the corners of a primitive.

use crate::harness::*;
use vk::PrimitiveTopology as Topology;

const SIZE: [u32; 2] = [32, 32];

fn shaders(color: &str) -> Shaders {
    let fragment = glsl_fragment(&format!(
        "#extension GL_EXT_fragment_shader_barycentric : require
        layout(location = 0) in vec4 smooth_color;
        layout(location = 1) pervertexEXT in vec4 at[];
        layout(location = 2) noperspective in vec4 linear_color;
        layout(location = 0) out vec4 color;
        float mixed(vec3 weights) {{ return dot(weights, vec3(at[0].x, at[1].x, at[2].x)); }}
        void main() {{ color = {color}; }}"
    ));
    Shaders { fragment: Some(fragment), ..Shaders::flat() }
}

#[test]
fn the_weights_mix_the_corners_into_what_is_interpolated_even_after_clipping() {
    let shaders =
        shaders("vec4(mixed(gl_BaryCoordEXT), smooth_color.x, mixed(gl_BaryCoordNoPerspEXT), linear_color.x)");
    let mut rng = seeded(1);
    let corner = |_| {
        let w: f32 = rng.random_range(0.5..3.0);
        [
            [rng.random_range(-w..w), rng.random_range(-w..w), rng.random_range(-0.5..w), w],
            [rng.random_range(1.0..2.0); 4],
        ]
    };
    let vertices: Vec<Vertex> = (0..30).map(corner).collect();
    let image = Image::new(RGBA32F, SIZE, 1);
    let call =
        Call::new(&shaders, SIZE, &vertices).with(|call| call.state.primitive_topology = Topology::TRIANGLE_STRIP);
    Gpu::new().paint(&image, [call]);
    let colors = image.read::<[f32; 4]>();
    assert!(colors.iter().filter(|color| color[1] > 0.0).count() > 300);
    assert!(colors.iter().all(|[a, b, c, d]| (a - b).abs() < 1e-4 && (c - d).abs() < 1e-4));
}

#[test]
fn corners_come_in_the_order_of_the_specification() {
    let shaders = shaders("vec4(at[0].x, at[1].x, at[int(smooth_color.y)].x, 1)");
    let places = [[2.5, 2.5], [29.5, 3.5], [3.5, 28.5], [28.5, 29.5]];
    let vertices: [Vertex; 4] = from_fn(|i| vertex(SIZE, places[i], 0.5, [i as f32, 2.5, 0.0, 0.0]));
    for (topology, provoking_last, expected) in [
        (Topology::TRIANGLE_STRIP, false, &[[0, 1, 2], [1, 3, 2]][..]),
        (Topology::TRIANGLE_STRIP, true, &[[0, 1, 2], [2, 1, 3]]),
        (Topology::TRIANGLE_FAN, false, &[[1, 2, 0], [2, 3, 0]]),
        (Topology::TRIANGLE_FAN, true, &[[0, 1, 2], [0, 2, 3]]),
        (Topology::LINE_STRIP, true, &[[0, 1, 1], [1, 2, 2], [2, 3, 3]]),
        (Topology::POINT_LIST, false, &[[0; 3], [1; 3], [2; 3], [3; 3]]),
    ] {
        let image = Image::new(RGBA32F, SIZE, 1);
        let call = Call::new(&shaders, SIZE, &vertices)
            .with(|call| (call.state.primitive_topology, call.state.provoking_last) = (topology, provoking_last));
        Gpu::new().paint(&image, [call]);
        let drawn = image.read::<[f32; 4]>().into_iter().filter(|color| color[3] == 1.0);
        let mut seen: Vec<[u32; 3]> = drawn.map(|color| from_fn(|i| color[i] as u32)).collect();
        seen.sort_unstable();
        seen.dedup();
        assert_eq!(seen, expected, "{topology:?}, {provoking_last}");
    }
}
