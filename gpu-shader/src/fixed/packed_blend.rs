//! The usual blends over texels of four unsigned normalized bytes, with two channels to a word.
//!
//! Vulkan asks for the precision of the attachment, and these have seven bits more. A code is `128 * byte`. A factor is
//! a negated fraction of 15 bits, since only so can it be exactly 1.

use super::texel::Color;
use crate::ir::{Builder, Value};
use gpu_core::format::{Format, Numeric};
use gpu_core::state::BlendEquation;
use gpu_core::vk::{BlendFactor as Factor, BlendOp};

/// The code of 1.
const FULL: u32 = 255 << 7;
/// The factor 1.
const WHOLE: u32 = 0x8000;
/// Multiplies a half into both halves of a word.
const BOTH: u32 = 0x0001_0001;
/// What makes negated codes of the even bytes of a word.
const NEGATE_EVEN: u32 = 0x0080_0080;
/// Adding this to a small float leaves its nearest integer in the low half, as a signed number.
const ROUNDER: f32 = 12_582_912.0;

/// Whether [`blend`] can serve.
pub fn serves(format: Format, equations: [BlendEquation; 2]) -> bool {
    let has_four_bytes = format.channels().iter().all(|channel| channel.is_some_and(|channel| channel.bits == 8));
    let is_usual =
        |factor| matches!(factor, Factor::ZERO | Factor::ONE | Factor::SRC_ALPHA | Factor::ONE_MINUS_SRC_ALPHA);
    let is_usual =
        |equation: &BlendEquation| equation.op == BlendOp::ADD && is_usual(equation.src) && is_usual(equation.dst);
    has_four_bytes && format.numeric() == Numeric::Unorm && equations.iter().all(is_usual)
}

/// The codes of two floats from 0 to 1.
fn pack(b: &Builder, [low, high]: [Value; 2]) -> Value {
    // The sum puts the upper half of the low one's rounder on the high one, whose own rounder makes up for that.
    let excess = (ROUNDER.to_bits() >> 16) as f32;
    b.iadd(b.mul_add(low, FULL as f32, ROUNDER), b.shl(b.mul_add(high, FULL as f32, ROUNDER - excess), 16))
}

/// The factors of both halves. `alpha` has that of the source's alpha in each.
fn factors(b: &Builder, halves: [Factor; 2], alpha: Value) -> Value {
    let [low, high] = halves.map(|factor| match factor {
        Factor::ONE => b.word(WHOLE * BOTH),
        Factor::SRC_ALPHA => alpha,
        Factor::ONE_MINUS_SRC_ALPHA => b.sub16(WHOLE * BOTH, alpha),
        _ => b.word(0),
    });
    if low == high { low } else { b.or(b.and(low, 0xffff), b.and(high, 0xffff_0000u32)) }
}

/// `src`, which lies from 0 to 1, blended over the texel `old` by the equations of colour and of alpha. Where they
/// `are_convex`, no sum passes 1.
pub fn blend(
    b: &Builder,
    format: Format,
    (equations, are_convex): ([BlendEquation; 2], bool),
    src: Color,
    old: Value,
) -> Value {
    let channel_in = |byte: u32| {
        let is_there = |&channel: &usize| format.channels()[channel].is_some_and(|own| own.offset == 8 * byte);
        (0..4).find(is_there).expect("each byte is a channel")
    };
    let alpha = b.pick_bytes(b.mul_add(src[3], -(WHOLE as f32), ROUNDER), 0x0100_0100);
    let [even, odd] = [0, 1].map(|first| {
        let channels = [first, first + 2].map(channel_in);
        let equations = channels.map(|channel| equations[channel / 3]);
        let source = pack(b, channels.map(|channel| src[channel]));
        let negated_source = b.mul_fraction16(source, factors(b, equations.map(|equation| equation.src), alpha));
        let negated_old = b.dot8(old, NEGATE_EVEN << (8 * first));
        let kept = b.mul_fraction16(negated_old, factors(b, equations.map(|equation| equation.dst), alpha));
        let mut sum = b.sub16(kept, negated_source);
        if !are_convex {
            sum = b.sub16(sum, b.excess16(sum, FULL * BOTH));
        }
        b.mul_fraction16(sum, (WHOLE >> 7) * BOTH)
    });
    b.or(even, b.shl(odd, 8))
}
