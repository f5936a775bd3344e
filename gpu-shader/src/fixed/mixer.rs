//! Blends texels by their weights.
//!
//! Formats of 8-bit channels are blended *packed*: two channels to a word, as fractions of 15 bits. Those are
//! negated, since one instruction can scale a byte by -128 but none by 128.

use super::axis::ONE;
use super::texel::{self, Color};
use crate::ir::{Builder, Value};
use gpu_core::format::{Format, Numeric};
use gpu_core::vk::SamplerReductionMode as Reduction;
use smallvec::{SmallVec, smallvec};
use std::array::from_fn;

/// Where two bytes lie as fractions, and what stands for 1 there.
const PACKED_CHANNELS: u32 = 0x7f80_7f80;
const PACKED_ONE: u32 = 255 << 7;
/// The factors that pack the even bytes of a word.
const PACK_EVEN: u32 = 0x0080_0080;
/// The factors that give the fraction in the low half of a packed word.
const UNPACK_LOW: u32 = 0xffff;

/// A packed sRGB value `x` is `SRGB_SLOPE * x + u * u * SRGB_CURVE(u)` in linear terms, where `u` is its excess over
/// `SRGB_KNEE`. That is within a quarter of a code, and exact at both ends. All have 15 bits of fraction.
const SRGB_SLOPE: i16 = 2536;
const SRGB_KNEE: i16 = 1220;
const SRGB_CURVE: [i16; 3] = [18986, 19621, -5489];

/// A texel ready to be blended: floats, or its packed even and odd bytes.
pub type Blendable = SmallVec<[Value; 4]>;

/// Blends texels of one format.
#[derive(Clone, Copy)]
pub struct Mixer<'a> {
    pub b: &'a Builder,
    pub format: Format,
    pub reduction: Reduction,
    pub is_packed: bool,
}

impl Mixer<'_> {
    /// Whether texels of `format` can be packed.
    pub fn can_pack(format: Format) -> bool {
        let has_only_bytes = format.channels().into_iter().flatten().all(|channel| channel.bits == 8);
        has_only_bytes && matches!(format.numeric(), Numeric::Unorm | Numeric::Srgb)
    }

    /// A word with a constant for each of bytes `first` and `first + 2`: one for colour, and another for alpha.
    fn for_channels(&self, first: u32, color: i16, alpha: i16) -> u32 {
        let is_alpha = |byte: u32| self.format.channels()[3].is_some_and(|channel| channel.offset == 8 * byte);
        let [low, high] = [first, first + 2].map(|byte| if is_alpha(byte) { alpha } else { color }.cast_unsigned());
        u32::from(high) << 16 | u32::from(low)
    }

    /// Decodes bytes `first` and `first + 2`, which are `fractions`, and packs them. Alpha is linear already.
    fn linearize(&self, fractions: Value, first: u32) -> Value {
        let b = self.b;
        let excess = b.excess16(fractions, self.for_channels(first, SRGB_KNEE, i16::MAX));
        let [constant, linear, square] = SRGB_CURVE.map(|factor| self.for_channels(first, factor, factor));
        let curve = b.add16(b.mul_fraction16(excess, b.add16(b.mul_fraction16(excess, square), linear)), constant);
        let straight = b.mul_fraction16(fractions, self.for_channels(first, -SRGB_SLOPE, i16::MIN));
        b.sub16(straight, b.mul_fraction16(b.mul_fraction16(excess, curve), excess))
    }

    /// The texel with these words, ready to be blended.
    pub fn prepare(&self, words: &[Value]) -> Blendable {
        let b = self.b;
        if !self.is_packed {
            return texel::decode(b, self.format, words).into();
        }
        if self.format.numeric() != Numeric::Srgb {
            return smallvec![b.dot8(words[0], PACK_EVEN), b.dot8(words[0], PACK_EVEN << 8)];
        }
        let even = b.and(b.shl(words[0], 7), PACKED_CHANNELS);
        let odd = b.and(b.shr(words[0], 1), PACKED_CHANNELS);
        smallvec![self.linearize(even, 0), self.linearize(odd, 1)]
    }

    /// A weight as a float from 0 to 1.
    pub fn share(&self, weight: Value) -> Value {
        self.b.fmul(self.b.int_to_float(weight), 1.0 / ONE)
    }

    /// The blend of a footprint, in which bit `i` of a texel's position says which of axis `i` it has.
    pub fn blend_footprint(&self, texels: &[Blendable], weights: &[Value]) -> Blendable {
        match (texels, weights) {
            // This is the order of `Op::Bilinear`.
            ([upper_left, upper_right, lower_left, lower_right], &[across, down]) if !self.is_packed => self.blend(
                &self.blend(upper_left, lower_left, down),
                &self.blend(upper_right, lower_right, down),
                across,
            ),
            (_, [inner @ .., outer]) => {
                let (near, far) = texels.split_at(texels.len() / 2);
                self.blend(&self.blend_footprint(near, inner), &self.blend_footprint(far, inner), *outer)
            }
            (_, []) => texels[0].clone(),
        }
    }

    /// `from`, moved toward `to` by `weight` out of [`ONE`], which is below [`ONE`].
    pub fn blend(&self, from: &Blendable, to: &Blendable, weight: Value) -> Blendable {
        let b = self.b;
        let mix = |(&from, &to): (&Value, &Value)| match self.reduction {
            _ if from == to => from,
            Reduction::MIN => b.select(b.ieq(weight, 0), from, b.fmin(from, to)),
            Reduction::MAX => b.select(b.ieq(weight, 0), from, b.fmax(from, to)),
            _ if self.is_packed => {
                let in_both_halves = b.pick_bytes(weight, 0x8000_8000u32);
                b.sub16(from, b.mul_fraction16(b.sub16(from, to), b.shl(in_both_halves, 7)))
            }
            _ => b.lerp(from, to, self.share(weight)),
        };
        from.iter().zip(to).map(mix).collect()
    }

    /// `first` in the lanes where it `is_alone`, and elsewhere its `blend` with others. Only floats can tell the two
    /// apart: no weight removes a texel that is not finite.
    pub fn unless_alone(&self, is_alone: Value, first: &Blendable, blend: Blendable) -> Blendable {
        match self.format.numeric() {
            Numeric::Float => {
                first.iter().zip(blend).map(|(&own, blend)| self.b.select(is_alone, own, blend)).collect()
            }
            _ => blend,
        }
    }

    /// The components of a blend.
    pub fn finish(&self, blend: &Blendable) -> Color {
        let b = self.b;
        from_fn(|i| match self.format.channels()[i] {
            _ if !self.is_packed => blend[i],
            None => texel::missing(b, self.format, i),
            Some(channel) => {
                let byte = channel.offset / 8;
                let pair = blend[byte as usize % 2];
                texel::normalize(b, b.dot16(pair, UNPACK_LOW << (byte / 2 * 16)), PACKED_ONE)
            }
        })
    }
}
