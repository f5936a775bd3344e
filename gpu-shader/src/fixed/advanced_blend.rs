//! The operations of "Advanced Blend Operations" in the Vulkan specification.
//!
//! Most of them cut the pixel into the part that both colours cover, and the parts that only one covers. The operation
//! says what each part shows. The rest work on premultiplied colours, channel by channel.

use super::texel::Color;
use crate::ir::{Builder, Value};
use gpu_core::format::{Format, Numeric};
use gpu_core::state::AdvancedBlend;
use gpu_core::vk::{BlendOp as Op, BlendOverlapEXT as Overlap};
use std::array::from_fn;

type Rgb = [Value; 3];

const LUMINOSITY: [f32; 3] = [0.30, 0.59, 0.11];

/// Whether `op` is one of them.
pub fn is_advanced(op: Op) -> bool {
    (Op::ZERO_EXT.as_raw()..=Op::BLUE_EXT.as_raw()).contains(&op.as_raw())
}

/// Whether the part of both colours, that of the source alone and that of the destination alone show anything.
fn shown_parts(op: Op) -> [bool; 3] {
    match op {
        Op::ZERO_EXT => [false; 3],
        Op::SRC_EXT | Op::DST_ATOP_EXT => [true, true, false],
        Op::DST_EXT | Op::SRC_ATOP_EXT | Op::INVERT_EXT | Op::INVERT_RGB_EXT => [true, false, true],
        Op::SRC_IN_EXT | Op::DST_IN_EXT => [true, false, false],
        Op::SRC_OUT_EXT => [false, true, false],
        Op::DST_OUT_EXT => [false, false, true],
        Op::XOR_EXT => [false, true, true],
        _ => [true; 3],
    }
}

/// The areas of those parts, given both alphas.
fn areas(b: &Builder, overlap: Overlap, s: Value, d: Value) -> [Value; 3] {
    let both = match overlap {
        Overlap::CONJOINT => b.fmin(s, d),
        Overlap::DISJOINT => b.fmax(b.fsub(b.fadd(s, d), 1.0), 0.0),
        _ => b.fmul(s, d),
    };
    [both, b.fsub(s, both), b.fsub(d, both)]
}

/// One channel of the part that both cover, for the operations that treat channels alike.
fn mix_channel(b: &Builder, op: Op, s: Value, d: Value) -> Value {
    let (rest, twice) = (|x| b.fsub(1.0, x), |x| b.fadd(x, x));
    let hard_light = |s, d| b.select(b.fle(s, 0.5), b.fmul(twice(s), d), b.neg_mul_add(twice(rest(s)), rest(d), 1.0));
    let dodge = |room| b.select(b.flt(0.0, room), b.fmin(b.fdiv(d, room), 1.0), 1.0);
    let burn = |room| b.select(b.flt(0.0, room), rest(b.fmin(b.fdiv(rest(d), room), 1.0)), 0.0);
    let signed = b.fsub(twice(s), 1.0);
    match op {
        Op::SRC_EXT | Op::SRC_OVER_EXT | Op::SRC_IN_EXT | Op::SRC_ATOP_EXT => s,
        Op::MULTIPLY_EXT => b.fmul(s, d),
        Op::SCREEN_EXT => b.neg_mul_add(s, d, b.fadd(s, d)),
        Op::OVERLAY_EXT => hard_light(d, s),
        Op::HARDLIGHT_EXT => hard_light(s, d),
        Op::DARKEN_EXT => b.fmin(s, d),
        Op::LIGHTEN_EXT => b.fmax(s, d),
        Op::COLORDODGE_EXT => b.select(b.fle(d, 0.0), 0.0, dodge(rest(s))),
        Op::COLORBURN_EXT => b.select(b.fle(1.0, d), 1.0, burn(s)),
        Op::SOFTLIGHT_EXT => {
            let lift = b.select(b.fle(d, 0.25), b.polynomial(d, &[0.0, 3.0, -12.0, 16.0]), b.fsub(b.sqrt(d), d));
            b.mul_add(signed, b.select(b.fle(s, 0.5), b.fmul(d, rest(d)), lift), d)
        }
        Op::DIFFERENCE_EXT => b.fabs(b.fsub(d, s)),
        Op::EXCLUSION_EXT => b.neg_mul_add(twice(s), d, b.fadd(s, d)),
        Op::INVERT_EXT => rest(d),
        Op::INVERT_RGB_EXT => b.fmul(s, rest(d)),
        Op::LINEARDODGE_EXT => b.fmin(b.fadd(s, d), 1.0),
        Op::LINEARBURN_EXT => b.fmax(b.fsub(b.fadd(s, d), 1.0), 0.0),
        Op::VIVIDLIGHT_EXT => b.select(b.flt(s, 0.5), burn(twice(s)), dodge(twice(rest(s)))),
        Op::LINEARLIGHT_EXT => b.fclamp(b.fadd(signed, d), 0.0, 1.0),
        Op::PINLIGHT_EXT => b.select(b.flt(d, signed), b.fmax(signed, 0.0), b.fmin(twice(s), d)),
        _ => d,
    }
}

/// The sum at which a hard mix turns from zero to one. A stored colour may be half a code below the one that was drawn.
fn hard_mix_threshold(format: Format, channel: usize) -> f32 {
    match (format.numeric(), format.channels()[channel]) {
        (Numeric::Unorm, Some(channel)) => 1.0 - 0.5 / ((1u32 << channel.bits) - 1) as f32,
        _ => 1.0,
    }
}

fn luminosity(b: &Builder, color: Rgb) -> Value {
    (0..3).fold(b.word(0), |sum, i| b.mul_add(color[i], LUMINOSITY[i], sum))
}

fn extremes(b: &Builder, [red, green, blue]: Rgb) -> [Value; 2] {
    [b.fmin(b.fmin(red, green), blue), b.fmax(b.fmax(red, green), blue)]
}

/// `color` with the luminosity of `model`, and drawn toward that grey where it would leave 0 to 1.
fn with_luminosity(b: &Builder, color: Rgb, model: Rgb) -> Rgb {
    let shift = b.fsub(luminosity(b, model), luminosity(b, color));
    let color = color.map(|c| b.fadd(c, shift));
    let (grey, [least, most]) = (luminosity(b, color), extremes(b, color));
    let fade = |color: Rgb, condition, room, reach| {
        // A grey has nothing to fade.
        let condition = b.and(condition, b.flt(0.0, reach));
        color.map(|c| b.select(condition, b.mul_add(b.fsub(c, grey), b.fdiv(room, reach), grey), c))
    };
    let color = fade(color, b.flt(least, 0.0), grey, b.fsub(grey, least));
    fade(color, b.flt(1.0, most), b.fsub(1.0, grey), b.fsub(most, grey))
}

/// The hue of `color`, with the saturation of `model`.
fn with_saturation(b: &Builder, color: Rgb, model: Rgb) -> Rgb {
    let ([least, most], [model_least, model_most]) = (extremes(b, color), extremes(b, model));
    let scale = b.select(b.flt(least, most), b.fdiv(b.fsub(model_most, model_least), b.fsub(most, least)), 0.0);
    color.map(|c| b.fmul(b.fsub(c, least), scale))
}

fn mix(b: &Builder, format: Format, op: Op, s: Rgb, d: Rgb) -> Rgb {
    match op {
        Op::HSL_HUE_EXT => with_luminosity(b, with_saturation(b, s, d), d),
        Op::HSL_SATURATION_EXT => with_luminosity(b, with_saturation(b, d, s), d),
        Op::HSL_COLOR_EXT => with_luminosity(b, s, d),
        Op::HSL_LUMINOSITY_EXT => with_luminosity(b, d, s),
        Op::HARDMIX_EXT => from_fn(|i| b.select(b.flt(b.fadd(s[i], d[i]), hard_mix_threshold(format, i)), 0.0, 1.0)),
        _ => from_fn(|i| mix_channel(b, op, s[i], d[i])),
    }
}

/// Takes colours that are not premultiplied.
fn by_parts(b: &Builder, format: Format, op: Op, overlap: Overlap, src: Color, dst: Color) -> Color {
    let [s, d] = [src, dst].map(|[red, green, blue, _]| [red, green, blue]);
    let colors = [mix(b, format, op, s, d), s, d];
    let areas = areas(b, overlap, src[3], dst[3]);
    let shown = shown_parts(op);
    from_fn(|i| {
        let color = |part: usize| colors[part].get(i).copied().unwrap_or(b.float(1.0));
        (0..3).filter(|&part| shown[part]).fold(b.word(0), |sum, part| b.mul_add(color(part), areas[part], sum))
    })
}

/// Takes premultiplied colours.
fn by_channel(b: &Builder, op: Op, src: Color, dst: Color, i: usize) -> Value {
    let s = src[i];
    let d = dst[i];
    let is_alpha = i == 3;
    let covered = b.fmin(b.fadd(src[3], dst[3]), 1.0);
    match op {
        Op::PLUS_EXT => b.fadd(s, d),
        Op::PLUS_CLAMPED_EXT => b.fmin(b.fadd(s, d), 1.0),
        Op::PLUS_CLAMPED_ALPHA_EXT => b.fmin(b.fadd(s, d), covered),
        Op::PLUS_DARKER_EXT => b.fmax(b.fsub(covered, b.fadd(b.fsub(src[3], s), b.fsub(dst[3], d))), 0.0),
        Op::MINUS_EXT => b.fsub(d, s),
        Op::MINUS_CLAMPED_EXT => b.fmax(b.fsub(d, s), 0.0),
        Op::CONTRAST_EXT if !is_alpha => {
            let middle = b.fmul(dst[3], 0.5);
            b.mul_add(b.fsub(d, middle), b.mul_sub(s, 2.0, src[3]), middle)
        }
        Op::INVERT_OVG_EXT => b.lerp(d, if is_alpha { b.float(1.0) } else { b.fsub(1.0, d) }, src[3]),
        _ if [Op::RED_EXT, Op::GREEN_EXT, Op::BLUE_EXT].get(i) == Some(&op) => s,
        _ => d,
    }
}

/// `color` in the other form, unless it already has the one that is wanted.
fn convert(b: &Builder, color: Color, is_premultiplied: bool, premultiplied: bool) -> Color {
    let alpha = color[3];
    from_fn(|i| match (is_premultiplied, premultiplied) {
        (false, true) if i < 3 => b.fmul(color[i], alpha),
        (true, false) if i < 3 => b.select(b.feq(alpha, 0.0), 0.0, b.fdiv(color[i], alpha)),
        _ => color[i],
    })
}

/// `src` blended over `dst`, which is a texel of `format`.
pub fn blend(b: &Builder, format: Format, op: Op, how: AdvancedBlend, src: Color, dst: Color) -> Color {
    let premultiplied = op.as_raw() >= Op::PLUS_EXT.as_raw();
    let src = convert(b, src, how.src_premultiplied, premultiplied);
    let dst = convert(b, dst, how.dst_premultiplied, premultiplied);
    let result = match premultiplied {
        true => from_fn(|i| by_channel(b, op, src, dst, i)),
        false => by_parts(b, format, op, how.overlap, src, dst),
    };
    convert(b, result, true, how.dst_premultiplied)
}
