//! The rarer ends of a fragment: logic operations, a second colour, alpha to one, depth bounds and stencil export.

use crate::harness::*;
use gpu_core::state::{StencilFace, StencilValues};
use gpu_shader::ir::{Builder, StageOp};
use gpu_shader::{Shader, Stage};
use vk::BlendFactor as Factor;

const SIZE: [u32; 2] = [4, 1];

/// A draw over all pixels, whose fragment shader writes these words.
fn writing(outputs: impl IntoIterator<Item = (Output, u32)>) -> Call {
    let b = Builder::new();
    outputs.into_iter().for_each(|(output, word)| _ = b.stage(StageOp::Output(output), &[b.word(word)]));
    let fragment = Some(Shader::from_ir(Stage::Fragment, "constants", &b.finish(), Default::default()));
    Call::new(&Shaders { fragment, ..Shaders::flat() }, SIZE, &whole_screen(0.5, [0.0; 4]))
}

fn color(output: fn(u8) -> Output, channels: [f32; 4]) -> impl Iterator<Item = (Output, u32)> {
    (0..).map(output).zip(channels.map(f32::to_bits)).take(4)
}

#[test]
fn logic_operations_combine_bits_and_leave_floats_alone() {
    let (s, d, mut gpu) = (0b0101_1100u8, 0b0011_1010u8, Gpu::new());
    let results =
        [0, s & d, s & !d, s, !s & d, d, s ^ d, s | d, !(s | d), !(s ^ d), !d, s | !d, !s, !s | d, !(s & d), 255];
    for (op, expected) in (0..).map(vk::LogicOp::from_raw).zip(results) {
        let (bytes, floats) = (Image::filled(RGBA8, SIZE, &[d; 16]), Image::filled(R32F, SIZE, &[3f32; 4]));
        let call =
            writing(color(Output::Slot, [f32::from(s) / 255.0; 4])).adding().with(|c| c.state.logic_op = Some(op));
        [&bytes, &floats].into_iter().for_each(|image| gpu.render(&pass(&[image.kept()], None, None), [call.clone()]));
        assert_eq!((bytes.read(), floats.read()), (vec![expected; 16], vec![f32::from(s) / 255.0; 4]), "{op:?}");
    }
}

#[test]
fn the_second_colour_is_a_factor_and_its_alpha_can_become_one() {
    let outputs = color(Output::Slot, [8.0; 4]).chain(color(Output::SecondColor, [0.5, 0.25, 0.125, 0.75]));
    let call =
        writing(outputs).with(|c| c.state.colors = vec![blended(Factor::SRC1_COLOR, Factor::ONE_MINUS_SRC1_ALPHA)]);
    for (alpha_to_one, expected) in [(false, [8.0, 6.0, 5.0, 10.0]), (true, [4.0, 2.0, 1.0, 1.0])] {
        let image = Image::new(RGBA32F, SIZE, 1);
        let call = call.clone().with(|call| call.state.alpha_to_one_enable = alpha_to_one);
        Gpu::new().render(&pass(&[image.cleared([16.0; 4])], None, None), [call]);
        assert_eq!(image.read::<[f32; 4]>(), [expected; 4]);
    }
}

#[test]
fn a_sample_outside_the_depth_bounds_changes_nothing_and_others_take_the_shaders_stencil() {
    let depths = [
        Image::filled(D32, SIZE, &[0.1f32, 0.2, 0.6, 0.7]),
        Image::filled(vk::Format::D16_UNORM, SIZE, &[13106u16, 13107, 39321, 39322]),
    ];
    for depth in depths {
        let mut call = writing([(Output::Slot(0), 1f32.to_bits()), (Output::StencilReference, 0x1_42)]);
        let (replace, compare) = (vk::StencilOp::REPLACE, vk::CompareOp::GREATER);
        call.state.depth_stencil.stencil =
            Some([StencilFace { compare, fail: replace, depth_fail: replace, pass: replace }; 2]);
        call.values.stencil = [StencilValues { reference: 0, compare_mask: 0xff, write_mask: 0xff }; 2];
        (call.state.depth_stencil.depth_bounds, call.values.depth_bounds) = (true, [0.2, 0.6]);
        let (color, stencil) = (Image::new(R32F, SIZE, 1), Image::filled(S8, SIZE, &[7u8, 7, 0x50, 7]));
        Gpu::new().render(&pass(&[color.kept()], Some(depth.kept()), Some(stencil.kept())), [call]);
        assert_eq!((color.read::<f32>(), stencil.read::<u8>()), (vec![0.0, 1.0, 0.0, 0.0], vec![7, 0x42, 0x42, 7]));
    }
}
