//! Blending and logic operations, after "The Framebuffer" in the Vulkan specification.

use super::advanced_blend::{self, is_advanced};
use super::packed_blend;
use super::texel::{self, Color, Words};
use crate::ir::{Builder, Value};
use gpu_core::format::{Format, Numeric};
use gpu_core::state::{AdvancedBlend, BlendEquation};
use gpu_core::vk::{BlendFactor as Factor, BlendOp, LogicOp};
use std::array::from_fn;

/// Whether this equation can be built.
pub fn is_supported(equation: &BlendEquation) -> bool {
    let factors = Factor::ZERO.as_raw()..=Factor::ONE_MINUS_SRC1_ALPHA.as_raw();
    [equation.src, equation.dst].iter().all(|factor| factors.contains(&factor.as_raw()))
        && ((BlendOp::ADD.as_raw()..=BlendOp::MAX.as_raw()).contains(&equation.op.as_raw()) || is_advanced(equation.op))
}

struct Inputs<'a> {
    b: &'a Builder,
    src: Color,
    second: Color,
    dst: Color,
    constant: Color,
}

impl Inputs<'_> {
    /// `None` for zero, which makes its term vanish even where the colour is not finite.
    fn factor(&self, factor: Factor, i: usize) -> Option<Value> {
        let Self { b, src, second, dst, constant } = *self;
        let rest = |x| b.fsub(1.0, x);
        Some(match factor {
            Factor::ONE => b.float(1.0),
            Factor::SRC_COLOR => src[i],
            Factor::ONE_MINUS_SRC_COLOR => rest(src[i]),
            Factor::DST_COLOR => dst[i],
            Factor::ONE_MINUS_DST_COLOR => rest(dst[i]),
            Factor::SRC_ALPHA => src[3],
            Factor::ONE_MINUS_SRC_ALPHA => rest(src[3]),
            Factor::DST_ALPHA => dst[3],
            Factor::ONE_MINUS_DST_ALPHA => rest(dst[3]),
            Factor::CONSTANT_COLOR => constant[i],
            Factor::ONE_MINUS_CONSTANT_COLOR => rest(constant[i]),
            Factor::CONSTANT_ALPHA => constant[3],
            Factor::ONE_MINUS_CONSTANT_ALPHA => rest(constant[3]),
            Factor::SRC_ALPHA_SATURATE if i == 3 => b.float(1.0),
            Factor::SRC_ALPHA_SATURATE => b.fmin(src[3], rest(dst[3])),
            Factor::SRC1_COLOR => second[i],
            Factor::ONE_MINUS_SRC1_COLOR => rest(second[i]),
            Factor::SRC1_ALPHA => second[3],
            Factor::ONE_MINUS_SRC1_ALPHA => rest(second[3]),
            _ => return None,
        })
    }

    fn channel(&self, equation: BlendEquation, i: usize) -> Value {
        let b = self.b;
        let src = self.src[i];
        let dst = self.dst[i];
        let source = self.factor(equation.src, i).map_or(b.word(0), |factor| b.fmul(src, factor));
        match (equation.op, self.factor(equation.dst, i)) {
            (BlendOp::MIN, _) => b.fmin(src, dst),
            (BlendOp::MAX, _) => b.fmax(src, dst),
            (BlendOp::ADD, Some(factor)) => b.mul_add(dst, factor, source),
            (BlendOp::SUBTRACT, Some(factor)) => b.neg_mul_add(dst, factor, source),
            (BlendOp::REVERSE_SUBTRACT, Some(factor)) => b.mul_sub(dst, factor, source),
            (BlendOp::REVERSE_SUBTRACT, None) => b.fsub(0.0, source),
            _ => source,
        }
    }
}

/// Whether the result lies between source and destination, give or take a rounding too small to change a code.
fn is_convex(equation: BlendEquation, channel: usize) -> bool {
    let over = equation.src == Factor::SRC_ALPHA || (channel == 3 && equation.src == Factor::ONE);
    equation.op == BlendOp::ADD && over && equation.dst == Factor::ONE_MINUS_SRC_ALPHA
}

/// The words of the first of `sources` blended over the texel `old`, by the equations of colour and of alpha.
/// An advanced operation of colour serves alpha too.
pub fn blend(
    b: &Builder,
    format: Format,
    equations: [BlendEquation; 2],
    advanced: AdvancedBlend,
    sources: [Color; 2],
    constant: Color,
    old: &[Value],
) -> Words {
    let lowest = match format.numeric() {
        Numeric::Unorm | Numeric::Srgb => Some(0.0),
        Numeric::Snorm => Some(-1.0),
        _ => None,
    };
    let clamp = |x| lowest.map_or(x, |lowest| b.fclamp(x, lowest, 1.0));
    let [src, second] = sources.map(|color| color.map(clamp));
    if packed_blend::serves(format, equations) {
        let are_convex = (0..4).all(|channel| is_convex(equations[channel / 3], channel));
        return [packed_blend::blend(b, format, (equations, are_convex), src, old[0])][..].into();
    }
    let inputs = Inputs { b, src, second, dst: texel::decode(b, format, old), constant: constant.map(clamp) };
    if is_advanced(equations[0].op) {
        let blended = advanced_blend::blend(b, format, equations[0].op, advanced, src, inputs.dst);
        return texel::encode(b, format, blended.map(clamp), true);
    }
    let blended = from_fn(|i| {
        let x = inputs.channel(equations[i / 3], i);
        if is_convex(equations[i / 3], i) { x } else { clamp(x) }
    });
    texel::encode(b, format, blended, true)
}

/// The words of `src` combined with those of the texel `old`. Floats and sRGB pass unchanged.
pub fn combine_bits(b: &Builder, format: Format, op: LogicOp, src: Color, old: &[Value]) -> Words {
    let words = texel::encode(b, format, src, false);
    if !matches!(format.numeric(), Numeric::Unorm | Numeric::Snorm | Numeric::Uint | Numeric::Sint) {
        return words;
    }
    // The number of an operation is its truth table.
    let combine = |((&s, &d), used): ((&Value, &Value), u32)| {
        let terms = [b.and(s, d), b.and_not(d, s), b.and_not(s, d), b.and_not(b.or(s, d), used)];
        let chosen = terms.into_iter().enumerate().filter(|(bit, _)| op.as_raw() >> bit & 1 == 1);
        chosen.fold(b.word(0), |all, (_, term)| b.or(all, term))
    };
    words.iter().zip(old).zip(texel::channel_bits(format, 0xf)).map(combine).collect()
}
