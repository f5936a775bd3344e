//! The shaders that amplify: the execution modes of geometry and mesh shaders, and what passes through each stage.

mod geometry;
mod mesh;
mod observing;
mod patches;

use crate::harness::*;
use gpu_shader::Backend;

const SIZE: [u32; 2] = [8, 4];
/// Clip space from pixels of [`SIZE`], and the centre of a pixel.
const PLACES: &str = "
    vec4 corner(vec2 p) { return vec4(p / vec2(4, 2) - 1, 0, 1); }
    vec4 pixel(uint x, uint y) { return corner(vec2(x, y) + 0.5); }";
/// The corners of strips that are drawn with a shader and without.
const ZIGZAG: [[f32; 2]; 4] = [[0.3, 0.4], [1.4, 3.6], [5.6, 0.7], [7.7, 3.3]];

/// A draw that adds the first varying to each pixel. Vertex `i` has the colour `i`.
fn call(vertices: u32) -> Call {
    let vertices: Vec<Vertex> = (0..vertices).map(|i| [[0.0; 4], [i as f32; 4]]).collect();
    Call::new(&Shaders::color("in.color"), SIZE, &vertices).adding()
}

/// The red of each pixel, which is the same on both back ends, with fast paths and without.
fn reds(call: &Call) -> Vec<f32> {
    let paint = |(backend, fast_paths)| {
        let image = Image::new(RGBA32F, SIZE, 1);
        Gpu::with(|config| (config.backend, config.fast_paths) = (backend, fast_paths)).paint(&image, [call.clone()]);
        image.read::<[f32; 4]>().iter().map(|color| color[0]).collect::<Vec<_>>()
    };
    let [best, others @ ..] =
        [(Backend::best(), true), (Backend::best(), false), (Backend::Interpreter, true)].map(paint);
    others.iter().for_each(|other| assert_same(other, &best, "another back end"));
    best
}

/// The rows of [`reds`] as digits, with a dot for zero.
fn picture(call: &Call) -> String {
    let digit = |&red: &f32| if red == 0.0 { '.' } else { char::from_digit(red.round() as u32, 36).unwrap_or('?') };
    let rows: Vec<String> = reds(call).chunks(SIZE[0] as usize).map(|row| row.iter().map(digit).collect()).collect();
    rows.join(" ")
}

/// [`ZIGZAG`] as a constant of GLSL.
fn zigzag_source() -> String {
    format!("const vec2 zigzag[] = {{ {} }};", ZIGZAG.map(|[x, y]| format!("vec2({x}, {y})")).join(", "))
}

/// The picture of [`ZIGZAG`] with a vertex shader alone.
fn plain_zigzag(topology: vk::PrimitiveTopology) -> String {
    let vertices = ZIGZAG.map(|at| vertex(SIZE, at.map(f64::from), 0.0, [1.0; 4]));
    let call = Call::new(&Shaders::color("in.color"), SIZE, &vertices).adding();
    let plain = picture(&call.with(|call| call.state.primitive_topology = topology));
    assert!(plain.contains('1'));
    plain
}
