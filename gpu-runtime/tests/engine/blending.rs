//! Blending, write masks and several targets.

use crate::harness::*;
use crate::reference::codec::Codec;
use crate::reference::is_among;
use gpu_core::format::Format;
use gpu_core::state::{AdvancedBlend, BlendEquation, ColorState};
use vk::{BlendFactor as Factor, BlendOp};

const SIZE: [u32; 2] = [9, 6];
const TEXELS: usize = 9 * 6;
type Color = [f64; 4];

fn factor(factor: Factor, [src, dst, constant]: [Color; 3], i: usize) -> f64 {
    let name = format!("{factor:?}");
    let plain = match name.trim_start_matches("ONE_MINUS_") {
        "ZERO" => 0.0,
        "SRC_COLOR" => src[i],
        "DST_COLOR" => dst[i],
        "SRC_ALPHA" => src[3],
        "DST_ALPHA" => dst[3],
        "CONSTANT_COLOR" => constant[i],
        "CONSTANT_ALPHA" => constant[3],
        "SRC_ALPHA_SATURATE" if i < 3 => src[3].min(1.0 - dst[3]),
        _ => 1.0,
    };
    if name.starts_with("ONE_MINUS_") { 1.0 - plain } else { plain }
}

fn blend(equation: BlendEquation, inputs: [Color; 3], i: usize) -> f64 {
    let (src, dst) = (inputs[0][i], inputs[1][i]);
    let (src_term, dst_term) = (src * factor(equation.src, inputs, i), dst * factor(equation.dst, inputs, i));
    match equation.op {
        BlendOp::ADD => src_term + dst_term,
        BlendOp::SUBTRACT => src_term - dst_term,
        BlendOp::REVERSE_SUBTRACT => dst_term - src_term,
        BlendOp::MIN => src.min(dst),
        _ => src.max(dst),
    }
}

/// Draws random colours over random texels of up to eight targets at once.
fn assert_blends(gpu: &mut Gpu, rng: &mut SmallRng, targets: &[(vk::Format, ColorState)]) {
    let each = |text: &dyn Fn(usize) -> String| (0..targets.len()).map(text).collect::<String>();
    let shaders = Shaders::fragment(&format!(
        "@group(0) @binding(0) var<storage> colors: array<vec4f>;
        struct Out {{ {} }}
        @fragment fn fragment(in: In) -> Out {{
            let pixel = u32(in.position.y) * 9 + u32(in.position.x);
            return Out({});
        }}",
        each(&|i| format!("@location({i}) c{i}: vec4f,")),
        each(&|i| format!("colors[pixel + {i}],")),
    ));
    let mut color = || -> [f32; 4] {
        from_fn(|_| *[0.0, 1.0, rng.random(), rng.random(), rng.random_range(-1.2..1.2)].choose(rng).unwrap())
    };
    let (constant, sources) = (color(), (0..TEXELS + 8).map(|_| color()).collect::<Vec<_>>());
    let before: Vec<_> =
        targets.iter().map(|&(format, _)| Codec::new(format).random(rng, TEXELS, |x| x.abs() <= 1.0)).collect();
    let images: Vec<_> =
        targets.iter().zip(&before).map(|(&(format, _), bytes)| Image::filled(format, SIZE, bytes)).collect();
    let mut call = Call::new(&shaders, SIZE, &whole_screen(0.0, [0.0; 4])).binding(&[storage(buffer(&sources))]);
    (call.state.colors, call.values.blend_constants) = (targets.iter().map(|&(_, state)| state).collect(), constant);
    gpu.render(&pass(&images.iter().map(Image::kept).collect::<Vec<_>>(), None, None), [call]);

    for (target, &(format, state)) in targets.iter().enumerate() {
        let (codec, after) = (Codec::new(format), images[target].read::<u8>());
        let (low, high) = match codec.numeric.as_str() {
            "UNORM" | "SRGB" => (0.0, 1.0),
            "SNORM" => (-1.0, 1.0),
            _ => (f64::MIN, f64::MAX),
        };
        for (pixel, (old, new)) in before[target].chunks(codec.bytes).zip(after.chunks(codec.bytes)).enumerate() {
            let [src, constant] =
                [sources[pixel + target], constant].map(|color| color.map(|x| f64::from(x).clamp(low, high)));
            let inputs = [src, codec.decode(old), constant];
            for i in (0..4).filter(|&i| codec.has(i)) {
                if state.write_mask.as_raw() >> i & 1 == 0 {
                    assert_eq!(codec.code(new, i), codec.code(old, i), "{format:?}, {state:?}: channel {i} is masked");
                    continue;
                }
                let expected = state.blend.map_or(src[i], |equations| blend(equations[i / 3], inputs, i));
                let expected = expected.clamp(if codec.numeric == "UFLOAT" { 0.0 } else { low }, high);
                // The error in reading an sRGB destination can stand out of a small difference.
                let slack = 1e-6 + if codec.numeric == "SRGB" { 2.0 * codec.read_error(i, inputs[1][i]) } else { 0.0 };
                let holds = is_among(expected, codec.neighbours(new, i).into_iter().filter(|x| !x.is_nan()), slack);
                assert!(
                    holds,
                    "{format:?}, {state:?}, {inputs:?}: channel {i} is {}, not {expected}",
                    codec.decode(new)[i]
                );
            }
        }
    }
}

fn equation(src: i32, dst: i32, op: i32) -> BlendEquation {
    BlendEquation { src: Factor::from_raw(src % 15), dst: Factor::from_raw(dst % 15), op: BlendOp::from_raw(op % 5) }
}

fn blendable() -> Vec<vk::Format> {
    Format::all()
        .filter(|f| f.image_features().contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND))
        .map(Format::vk)
        .collect()
}

#[test]
fn every_pair_of_factors_and_every_operation_blends() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(1));
    let pairs = (0..225).map(|i| [equation(i, i / 15, i % 4 % 3), equation(i / 15 + 4, i + 7, i % 7)]);
    let operations = (0..75).map(|i| [equation(i, i + 6, i / 15), equation(i + 3, i, i / 15 + 1)]);
    let states: Vec<_> =
        pairs.chain(operations).map(|equations| ColorState { blend: Some(equations), ..OVERWRITE }).collect();
    for format in [RGBA8, RGBA32F] {
        for states in states.chunks(8) {
            assert_blends(&mut gpu, &mut rng, &states.iter().map(|&state| (format, state)).collect::<Vec<_>>());
        }
    }
}

#[test]
fn every_blendable_format_blends() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(2));
    for format in blendable() {
        let over = blended(Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA);
        let common = [
            over,
            blended(Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA),
            blended(Factor::ONE, Factor::ONE),
            blended(Factor::DST_ALPHA, Factor::SRC_COLOR),
        ];
        assert_blends(&mut gpu, &mut rng, &common.map(|state| (format, state)));
        assert_blends(&mut gpu, &mut rng, &[(format, over)]);
    }
}

#[test]
fn write_masks_keep_the_other_channels_of_mixed_targets() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(3));
    let mut target = |(i, format): (u32, vk::Format)| {
        let blend =
            rng.random::<bool>().then(|| from_fn(|_| equation(rng.random_range(0..15), rng.random_range(0..15), 0)));
        (format, ColorState { blend, write_mask: vk::ColorComponentFlags::from_raw(i % 16) })
    };
    let targets: Vec<_> = (0..).zip([vec![RGBA8; 16], blendable().repeat(3)].concat()).map(&mut target).collect();
    targets.chunks(7).for_each(|targets| assert_blends(&mut gpu, &mut rng, targets));
}

#[test]
fn targets_may_be_absent_unwritten_or_integer() {
    let shaders = Shaders::fragment(
        "struct Out { @location(0) a: vec4f, @location(1) b: vec4u, @location(3) c: f32 }
        @fragment fn fragment(in: In) -> Out { return Out(vec4f(1.0), vec4u(7), 5.0); }",
    );
    let images = [vk::Format::R32_UINT, R32F, R32F].map(|format| Image::new(format, SIZE, 1));
    let mut pass = pass(&images.each_ref().map(|image| image.cleared([2.0; 4])), None, None);
    pass.colors.insert(0, None);
    let mut call = Call::new(&shaders, SIZE, &whole_screen(0.0, [0.0; 4]));
    let adding = blended(Factor::ONE, Factor::ONE);
    call.state.colors = vec![adding, OVERWRITE, ColorState::default(), adding];
    Gpu::new().render(&pass, [call]);
    for (image, expected) in images.iter().zip([7, 2f32.to_bits(), 7f32.to_bits()]) {
        assert_same(&image.read(), &[expected; TEXELS], expected);
    }
}

#[test]
fn advanced_operations_weigh_the_parts_of_a_pixel() {
    use vk::{BlendOp as Op, BlendOverlapEXT as Overlap};
    let how = |premultiplied, overlap| AdvancedBlend {
        src_premultiplied: premultiplied,
        dst_premultiplied: premultiplied,
        overlap,
    };
    // Without their alphas, the colours are (1, 0.5, 0) and (0.5, 0.5, 1).
    let (src, dst) = ([0.5, 0.25, 0.0, 0.5], [0.375, 0.375, 0.75, 0.75]);
    let cases = [
        (Op::MULTIPLY_EXT, AdvancedBlend::default(), [0.5, 0.343_75, 0.375, 0.875]),
        (Op::DIFFERENCE_EXT, how(true, Overlap::CONJOINT), [0.375, 0.125, 0.75, 0.75]),
        (Op::XOR_EXT, how(true, Overlap::DISJOINT), [0.5, 0.375, 0.5, 0.75]),
        (Op::HSL_LUMINOSITY_EXT, how(true, Overlap::CONJOINT), [0.397_472, 0.397_472, 0.75, 0.75]),
        (Op::SRC_IN_EXT, how(false, Overlap::UNCORRELATED), [0.5, 0.25, 0.0, 0.375]),
        (Op::PLUS_EXT, how(false, Overlap::UNCORRELATED), [0.425, 0.325, 0.45, 1.25]),
    ];
    for (op, how, expected) in cases {
        let blend = Some([BlendEquation { src: Factor::ZERO, dst: Factor::ZERO, op }; 2]);
        let mut call = Call::new(&Shaders::flat(), [1, 1], &whole_screen(0.0, src));
        (call.state.colors, call.state.advanced_blend) = (vec![ColorState { blend, ..OVERWRITE }], [how; _]);
        let image = Image::new(RGBA32F, [1, 1], 1);
        Gpu::new().render(&pass(&[image.cleared(dst)], None, None), [call]);
        let found = image.read::<f32>();
        assert!(found.iter().zip(expected).all(|(x, y): (_, f32)| (x - y).abs() < 1e-5), "{op:?}: {found:?}");
    }
}

#[test]
fn a_hard_mix_of_bytes_is_white_where_the_colours_add_up_to_one() {
    let mut gpu = Gpu::new();
    let blend = Some([BlendEquation { src: Factor::ZERO, dst: Factor::ZERO, op: vk::BlendOp::HARDMIX_EXT }; 2]);
    for code in 0..255 {
        // The three channels add up to one, to one code less, and to one but for the rounding of the stored 0.75.
        let [own, rest, less] = [code, 255 - code, 254 - code].map(|code| code as f32 / 255.0);
        let mut call = Call::new(&Shaders::flat(), [1, 1], &whole_screen(0.0, [own, own, 0.25, 1.0]));
        call.state.colors = vec![ColorState { blend, ..OVERWRITE }];
        let image = Image::new(RGBA8, [1, 1], 1);
        gpu.render(&pass(&[image.cleared([rest, less, 0.75, 1.0])], None, None), [call]);
        assert_eq!(image.read::<u8>(), [255, 0, 255, 255], "code {code}");
    }
}

#[test]
fn the_usual_blends_of_bytes_have_their_precision() {
    const FACTORS: [Factor; 4] = [Factor::ZERO, Factor::ONE, Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA];
    let (gpu, rng) = (&mut Gpu::new(), &mut seeded(7));
    let equation = |i: usize| BlendEquation { op: BlendOp::ADD, src: FACTORS[i % 4], dst: FACTORS[i / 4 % 4] };
    for color in 0..16 {
        let target = |i: usize| {
            let blend = Some([equation(color), equation(color + 2 * i + 1)]);
            ([RGBA8, vk::Format::B8G8R8A8_UNORM][i % 2], ColorState { blend, ..OVERWRITE })
        };
        assert_blends(gpu, rng, &from_fn::<_, 8, _>(target));
    }
}
