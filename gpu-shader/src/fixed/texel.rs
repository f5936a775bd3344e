//! Converts between the words of a texel and its four components.

use crate::ir::{Builder, Value};
use gpu_core::format::{Channel, Format, Numeric};
use smallvec::SmallVec;
use std::array::from_fn;

/// The words that hold a texel.
pub type Words = SmallVec<[Value; 4]>;
/// Red, green, blue and alpha: floats, or integers for an integer format.
pub type Color = [Value; 4];

/// Adding this to a float in 0..2^23 leaves its nearest integer in the low bits.
const ROUNDER: f32 = 8_388_608.0;
/// The linear value of an sRGB code above 10, within 0.06 of a code, and exact at 255.
const SRGB_DECODE: &[f32] = &[0.001079473, 0.000108311535, 8.695238e-06, 3.110422e-08, -2.5981797e-11];
/// The sRGB value in the square root of the linear one, within 0.09 of a code.
const SRGB_ENCODE: &[f32] = &[-0.039_980_955, 1.514_827_2, -1.380_161_2, 1.966_557_4, -1.544_358_2, 0.483_115_87];

fn low_bits(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}

/// The bits of a channel, as an unsigned integer.
pub fn unsigned(b: &Builder, words: &[Value], Channel { offset, bits }: Channel) -> Value {
    match (words[offset as usize / 32], offset % 32, bits) {
        (word, shift @ (8 | 16), 8) => b.pick_bytes(word, 0x8080_8000 | (shift / 8)),
        (word, shift, _) => b.and(b.shr(word, shift), low_bits(bits)),
    }
}

fn signed(b: &Builder, words: &[Value], Channel { offset, bits }: Channel) -> Value {
    b.sar(b.shl(words[offset as usize / 32], 32 - offset % 32 - bits), 32 - bits)
}

/// `integer / max`, exactly 1 at `max`.
pub fn normalize(b: &Builder, integer: Value, max: u32) -> Value {
    let x = b.int_to_float(integer);
    let max = max as f32;
    // Only narrow channels leave room for a reciprocal's extra rounding.
    if max < 65536.0 && max * max.recip() == 1.0 { b.fmul(x, max.recip()) } else { b.fdiv(x, max) }
}

fn decode_channel(b: &Builder, numeric: Numeric, words: &[Value], channel: Channel) -> Value {
    let bits = channel.bits;
    let word = words[channel.offset as usize / 32];
    match numeric {
        Numeric::Unorm => normalize(b, unsigned(b, words, channel), low_bits(bits)),
        Numeric::Snorm => b.fmax(normalize(b, signed(b, words, channel), low_bits(bits - 1)), -1.0),
        Numeric::Srgb => {
            let code = b.int_to_float(unsigned(b, words, channel));
            b.select(b.flt(code, 10.5), b.fmul(code, 1.0 / (255.0 * 12.92)), b.polynomial(code, SRGB_DECODE))
        }
        Numeric::Uint => unsigned(b, words, channel),
        Numeric::Sint => signed(b, words, channel),
        Numeric::Uscaled => b.int_to_float(unsigned(b, words, channel)),
        Numeric::Sscaled => b.int_to_float(signed(b, words, channel)),
        Numeric::Float if bits == 32 => word,
        Numeric::Float if bits == 16 => b.half_to_float(b.shr(word, channel.offset % 32)),
        // The small floats are halves without the sign and the end of the mantissa.
        Numeric::Float => b.half_to_float(b.shl(unsigned(b, words, channel), 15 - bits)),
        Numeric::SharedExponent => {
            let scale = b.shl(b.iadd(b.shr(word, 27), 127 - 15 - 9), 23);
            b.fmul(b.int_to_float(unsigned(b, words, channel)), scale)
        }
    }
}

/// The one of a format's components: an integer or a float.
pub fn one(b: &Builder, format: Format) -> Value {
    if format.is_integer() { b.word(1) } else { b.float(1.0) }
}

/// What a shader reads for a channel that the format lacks.
pub fn missing(b: &Builder, format: Format, channel: usize) -> Value {
    if channel == 3 { one(b, format) } else { b.word(0) }
}

fn numeric_of(format: Format, channel: usize) -> Numeric {
    if channel == 3 && format.numeric() == Numeric::Srgb { Numeric::Unorm } else { format.numeric() }
}

/// The components of a texel. Bits of `words` past the texel are ignored.
pub fn decode(b: &Builder, format: Format, words: &[Value]) -> Color {
    from_fn(|i| match format.channels()[i] {
        _ if format.is_wide() => words.get(i).copied().unwrap_or_else(|| missing(b, format, i)),
        Some(channel) => decode_channel(b, numeric_of(format, i), words, channel),
        None => missing(b, format, i),
    })
}

/// `x` within the range of a channel, if that is normalized or a narrow integer.
pub fn clamp(b: &Builder, format: Format, channel: usize, x: Value) -> Value {
    let max = low_bits(format.channels()[channel].map_or(32, |channel| channel.bits.min(32)));
    match format.numeric() {
        Numeric::Unorm | Numeric::Srgb => b.fclamp(x, 0.0, 1.0),
        Numeric::Snorm => b.fclamp(x, -1.0, 1.0),
        Numeric::Uint => b.umin(x, max),
        Numeric::Sint => b.sclamp(x, !(max >> 1), max >> 1),
        _ => x,
    }
}

/// The channel's bits in their place in the word. With `in_range`, a normalized `x` needs no clamp.
fn encode_channel(b: &Builder, numeric: Numeric, x: Value, channel: Channel, in_range: bool) -> Value {
    let shift = channel.offset % 32;
    let max = low_bits(channel.bits);
    let unit = |x| if in_range { x } else { b.fclamp(x, 0.0, 1.0) };
    let quantize = |x| {
        let rounded = b.mul_add(x, max as f32, ROUNDER);
        // A shift of a byte or more pushes the rounder's exponent out by itself.
        b.shl(if shift >= 8 { rounded } else { b.and(rounded, max) }, shift)
    };
    let bits = match numeric {
        Numeric::Unorm if channel.bits <= 16 => return quantize(unit(x)),
        Numeric::Unorm => b.round_to_int(b.fmul(unit(x), max as f32)),
        Numeric::Srgb => {
            let x = unit(x);
            return quantize(b.select(b.flt(x, 0.003_130_8), b.fmul(x, 12.92), b.polynomial(b.sqrt(x), SRGB_ENCODE)));
        }
        Numeric::Snorm => {
            let x = b.fclamp(b.and(x, b.feq(x, x)), -1.0, 1.0);
            b.and(b.round_to_int(b.fmul(x, (max >> 1) as f32)), max)
        }
        Numeric::Uint => b.umin(x, max),
        Numeric::Sint if channel.bits == 32 => x,
        Numeric::Sint => b.and(b.sclamp(x, !(max >> 1), max >> 1), max),
        Numeric::Float if channel.bits == 32 => x,
        Numeric::Float if channel.bits == 16 => b.float_to_half(x),
        Numeric::Float => small_float(b, x, channel.bits),
        Numeric::Uscaled | Numeric::Sscaled | Numeric::SharedExponent => unreachable!("{numeric:?} is not written"),
    };
    b.shl(bits, shift)
}

/// An unsigned float of 11 or 10 bits: negative values are 0, finite ones stay finite, and NaN stays NaN.
fn small_float(b: &Builder, x: Value, bits: u32) -> Value {
    let dropped = 15 - bits;
    let infinity = 0x1f << (bits - 5);
    let half = b.float_to_half(b.fclamp(x, 0.0, 65504.0));
    let finite = b.umin(b.shr(b.iadd(half, 1u32 << (dropped - 1)), dropped), infinity - 1);
    b.select(b.feq(x, x), b.select(b.feq(x, f32::INFINITY), infinity, finite), infinity | 1)
}

fn shared_exponent(b: &Builder, color: Color) -> Value {
    let rgb: [Value; 3] = from_fn(|i| b.fclamp(color[i], 0.0, 65408.0));
    // Rounding the largest mantissa first decides whether it carries into the next exponent.
    let largest = b.iadd(b.fmax(b.fmax(rgb[0], rgb[1]), rgb[2]), 1u32 << 14);
    let exponent = b.smax(b.isub(b.shr(largest, 23), 127 - 16), 0);
    let scale = b.shl(b.isub(127 + 15 + 9, exponent), 23);
    let mantissa = |i: usize| b.shl(b.trunc_to_int(b.mul_add(rgb[i], scale, 0.5)), 9 * i as u32);
    (0..3).map(mantissa).fold(b.shl(exponent, 27), |word, bits| b.or(word, bits))
}

/// The words of a texel of an image format. With `in_range`, unsigned normalized components are within 0 and 1.
pub fn encode(b: &Builder, format: Format, color: Color, in_range: bool) -> Words {
    if format.is_wide() {
        return color[..format.words()].into();
    }
    let mut words: Words = SmallVec::from_elem(b.word(0), format.words());
    if format.numeric() == Numeric::SharedExponent {
        words[0] = shared_exponent(b, color);
        return words;
    }
    for (i, channel) in format.channels().into_iter().enumerate() {
        let Some(channel) = channel else { continue };
        let word = &mut words[channel.offset as usize / 32];
        *word = b.or(*word, encode_channel(b, numeric_of(format, i), color[i], channel, in_range));
    }
    words
}

/// For each word of a texel, the bits of the channels in `mask`, whose bit 0 is red.
pub fn channel_bits(format: Format, mask: u32) -> [u32; 4] {
    let mut bits = [0; 4];
    for (i, channel) in format.channels().into_iter().enumerate() {
        let Some(channel) = channel.filter(|_| mask >> i & 1 == 1) else { continue };
        bits[channel.offset as usize / 32] |= low_bits(channel.bits) << (channel.offset % 32);
    }
    bits
}

/// The words of a constant colour, such as a clear value. The builder's folding runs the code that shaders run.
pub fn encode_constant(format: Format, color: [u32; 4]) -> [u32; 4] {
    let b = Builder::new();
    let color = match format.numeric() {
        // Stencil values wrap rather than saturate.
        _ if format.aspects() == gpu_core::vk::ImageAspectFlags::STENCIL => color.map(|x| b.word(x & 0xff)),
        _ => color.map(|x| b.word(x)),
    };
    let words = encode(&b, format, color, false);
    from_fn(|i| words.get(i).map_or(0, |&word| b.constant(word).expect("constants fold")))
}
