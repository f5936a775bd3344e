//! Fragments of several pixels.

use crate::harness::*;
use gpu_core::state::FragmentSize;

const SIZE: [u32; 2] = [75, 70];
const SIDES: [[u32; 2]; 3] = [[2, 2], [2, 1], [1, 2]];

fn at_rate(call: Call, [width, height]: [u32; 2]) -> Call {
    call.with(|call| call.state.fragment_size = FragmentSize::within(vk::Extent2D { width, height }))
}

/// Triangles of all sizes, each with its number in red.
fn scattered() -> Vec<Vertex> {
    let mut rng = seeded(3);
    let mut triangle = |number: u32| {
        let centre = SIZE.map(|side| rng.random_range(0.0..f64::from(side)));
        let reach = *[2.0, 8.0, 50.0].choose(&mut rng).unwrap();
        [(); 3].map(|()| {
            vertex(SIZE, centre.map(|c| c + rng.random_range(-reach..reach)), rng.random(), [number as f32; 4])
        })
    };
    (1..=150).flat_map(&mut triangle).collect()
}

#[test]
fn each_sample_keeps_its_triangle_and_its_depth_and_takes_the_colour_of_its_fragment() {
    let cheap = "vec4f(in.flat_color.x, in.position.xy, dpdx(in.position.x) + 4 * dpdy(in.position.y))";
    let costly = format!("{cheap} + max(sin(in.position) * cos(in.color) + exp(sin(in.color)) - 9.0, vec4f())");
    for (expression, samples) in [(cheap, 1), (&costly, 1), (cheap, 4), (&costly, 2)] {
        let draw = |sides| {
            let (color, depth) = (Image::new(RGBA32F, SIZE, samples), Image::new(D32, SIZE, samples));
            let call = Call::new(&Shaders::color(expression), SIZE, &scattered()).depth_tested(vk::CompareOp::LESS);
            Gpu::new()
                .render(&pass(&[color.cleared([0.0; 4])], Some(depth.cleared([1.0; 4])), None), [at_rate(call, sides)]);
            (color.read::<[f32; 4]>(), depth.read::<u32>())
        };
        let (fine, fine_depths) = draw([1, 1]);
        for sides @ [width, height] in SIDES {
            let centre = |c: f32, side: u32| (c as u32 / side * side) as f32 + side as f32 / 2.0;
            let coarser = |&[number, x, y, _]: &[f32; 4]| match number {
                0.0 => [0.0; 4],
                _ => [number, centre(x, width), centre(y, height), (width + 4 * height) as f32],
            };
            let (colors, depths) = draw(sides);
            assert_same(&colors, &fine.iter().map(coarser).collect::<Vec<_>>(), format!("{sides:?}, {samples}"));
            assert_same(&depths, &fine_depths, format!("depths of {sides:?}, {samples}"));
        }
    }
}

#[test]
fn the_shader_runs_once_for_a_fragment_and_discards_all_of_it() {
    let shaders = Shaders::fragment(
        "@group(0) @binding(0) var<storage, read_write> runs: atomic<u32>;
        @fragment fn fragment(in: In) -> @location(0) vec4f {
            atomicAdd(&runs, 1);
            if in.position.x == 3 { discard; }
            return vec4f(1);
        }",
    );
    let (image, runs) = (Image::new(R32F, [7, 3], 1), buffer(&[0u32]));
    let call = Call::new(&shaders, [7, 3], &whole_screen(0.0, [0.0; 4])).binding(&[storage(runs)]);
    Gpu::new().paint(&image, [at_rate(call, [2, 2])]);
    assert_eq!(read::<u32>(runs), [4 * 2]);
    assert_eq!(image.read::<f32>(), [1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0].repeat(3));
}

#[test]
fn a_shader_sees_its_rate_which_a_sample_mask_makes_one_pixel() {
    let flags = |builtins: &[Builtin], sides, sample_mask| {
        let image = Image::new(RGBA32F, [2, 2], 2);
        let call = Call::new(&Shaders::showing(builtins), [2, 2], &whole_screen(0.0, [0.0; 4]));
        Gpu::new().paint(&image, [at_rate(call, sides).with(|call| call.state.sample_mask = sample_mask)]);
        image.read::<[f32; 4]>()[0][1]
    };
    assert_eq!(SIDES.map(|sides| flags(&[Builtin::ShadingRate], sides, !0)), [5.0, 4.0, 1.0]);
    assert_eq!(flags(&[Builtin::ShadingRate], [4, 4], !0), 5.0);
    assert_eq!(flags(&[Builtin::ShadingRate], [2, 2], 1), 0.0);
    assert_eq!(flags(&[Builtin::ShadingRate, Builtin::SampleMask], [2, 2], !0), 0.0);
}

#[test]
fn a_shader_with_an_interlock_runs_for_each_pixel() {
    let source = "#extension GL_ARB_fragment_shader_interlock : require
        layout(pixel_interlock_ordered) in;
        layout(location = 0) out float column;
        void main() { column = gl_FragCoord.x; }";
    let shaders = Shaders { fragment: Some(glsl_fragment(source)), ..Shaders::flat() };
    let image = Image::new(R32F, [2, 2], 1);
    Gpu::new().paint(&image, [at_rate(Call::new(&shaders, [2, 2], &whole_screen(0.0, [0.0; 4])), [2, 2])]);
    assert_eq!(image.read::<f32>(), [0.5, 1.5, 0.5, 1.5]);
}
