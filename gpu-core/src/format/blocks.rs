//! Decodes compressed blocks. Shaders never do: they sample a cache of decoded texels.

use super::codec::Codec;
use super::{Format, Numeric, astc, etc};
use ash::vk;

impl Format {
    /// Whether blocks are decoded in their codec's second way: with a sign, or with the rounding of ASTC's sRGB.
    pub fn is_block_variant(self) -> bool {
        match self.numeric() {
            Numeric::Srgb => matches!(self.codec(), Some(Codec::Astc(_))),
            numeric => numeric == Numeric::Snorm || self.vk() == vk::Format::BC6H_SFLOAT_BLOCK,
        }
    }

    /// The format that blocks are decoded to; itself if it has none.
    pub fn decoded(self) -> Self {
        use vk::Format as F;
        let [unorm, other] = match self.codec() {
            None => return self,
            // A spare channel lets the cache tell any texel from one that is missing.
            Some(Codec::Bc4) => [F::R8G8_UNORM, F::R8G8_SNORM],
            Some(Codec::Bc5) => [F::R8G8B8A8_UNORM, F::R8G8B8A8_SNORM],
            Some(Codec::Bc6) => [F::R16G16B16A16_SFLOAT; 2],
            Some(Codec::Astc(_)) => [F::R16G16B16A16_SFLOAT, F::R8G8B8A8_SRGB],
            Some(Codec::Eac(1)) => [F::R16_UNORM, F::R16_SNORM],
            Some(Codec::Eac(_)) => [F::R16G16_UNORM, F::R16G16_SNORM],
            Some(_) => [F::R8G8B8A8_UNORM, F::R8G8B8A8_SRGB],
        };
        Self::known(if self.numeric() == Numeric::Unorm { unorm } else { other })
    }

    /// Decodes a row of blocks into rows of texels that are `pitch` bytes apart and have room for whole blocks.
    pub fn decode_blocks(self, blocks: &[u8], texels: &mut [u8], pitch: usize) {
        let Some(codec) = self.codec() else { return };
        let (variant, step) = (self.is_block_variant(), (self.block()[0] * self.decoded().bytes()) as usize);
        for (i, block) in blocks.chunks_exact(self.bytes() as usize).enumerate() {
            codec.decode(block, variant, &mut texels[i * step..], pitch);
        }
    }
}

/// Writes `texel(x, y)` at byte `first` of each of 4x4 texels of `step` bytes.
fn put<const N: usize>(out: &mut [u8], [first, step, pitch]: [usize; 3], texel: impl Fn(usize, usize) -> [u8; N]) {
    for y in 0..4 {
        (0..4).for_each(|x| out[y * pitch + x * step + first..][..N].copy_from_slice(&texel(x, y)));
    }
}

impl Codec {
    /// How many channels a block has. Any others of its decoded format mean nothing.
    pub fn channels(self) -> u32 {
        match self {
            Self::Bc4 => 1,
            Self::Bc5 => 2,
            Self::Eac(channels) => channels as u32,
            Self::Bc1 { alpha: false } | Self::Etc2 { alpha: false } | Self::Bc6 => 3,
            _ => 4,
        }
    }

    #[inline]
    fn decode(self, block: &[u8], variant: bool, out: &mut [u8], pitch: usize) {
        let half = |i: usize| u64::from_be_bytes(block.as_chunks().0[i]);
        match self {
            Self::Bc1 { .. } => bcdec_rs::bc1(block, out, pitch),
            Self::Bc2 => bcdec_rs::bc2(block, out, pitch),
            Self::Bc3 => bcdec_rs::bc3(block, out, pitch),
            Self::Bc4 => {
                let mut reds = [0; 4 * 4];
                bcdec_rs::bc4(block, &mut reds, 4, variant);
                put(out, [0, 2, pitch], |x, y| [reds[4 * y + x], 0]);
            }
            Self::Bc5 => {
                let mut pairs = [[0; 2]; 4 * 4];
                bcdec_rs::bc5(block, pairs.as_flattened_mut(), 4 * 2, variant);
                put(out, [0, 4, pitch], |x, y| [pairs[4 * y + x][0], pairs[4 * y + x][1], 0, 0]);
            }
            Self::Bc6 => {
                const ONE: u16 = 0x3c00;
                let mut halves = [0; 4 * 4 * 3];
                bcdec_rs::bc6h_half(block, &mut halves, 4 * 3, variant);
                for channel in 0..4 {
                    let value = |x, y| if channel == 3 { ONE } else { halves[(4 * y + x) * 3 + channel] };
                    put(out, [2 * channel, 8, pitch], |x, y| u16::to_le_bytes(value(x, y)));
                }
            }
            Self::Bc7 => bcdec_rs::bc7(block, out, pitch),
            Self::Etc2 { alpha } => put(out, [0, 4, pitch], etc::color(half(0), alpha)),
            Self::Etc2Eac => {
                put(out, [0, 4, pitch], etc::color(half(1), false));
                put(out, [3, 4, pitch], |x, y| [etc::alpha(half(0), x, y)]);
            }
            Self::Eac(channels) => (0..channels).for_each(|i| {
                put(out, [2 * i, 2 * channels, pitch], |x, y| etc::channel(half(i), variant, x, y).to_le_bytes());
            }),
            Self::Astc(size) => {
                astc::decode(u128::from_le_bytes(block.as_chunks().0[0]), size.map(u32::from), variant, out, pitch);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Decoded;

    fn decode(format: Format, block: &[u8]) -> Vec<u8> {
        let [width, height] = format.block().map(|side| side as usize);
        let pitch = width * format.decoded().bytes() as usize;
        let mut texels = vec![0; pitch * height];
        format.decode_blocks(block, &mut texels, pitch);
        texels
    }

    #[test]
    fn any_bits_decode_inside_their_block_to_texels_that_do_not_look_missing() {
        let mut bits = 1u128;
        for format in Format::all().filter(|format| format.codec().is_some()) {
            for _ in 0..5000 {
                bits = (bits ^ bits >> 61).wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
                let texels = decode(format, &bits.to_le_bytes()[..format.bytes() as usize]);
                let decoded = format.decoded();
                let key = Decoded::key(decoded);
                let bytes = decoded.bytes() as usize;
                let is_missing =
                    |texel: &[u8]| texel.chunks(4).zip(key).any(|(word, key)| key.to_le_bytes().starts_with(word));
                let may_be_rare_colour = format.codec().is_some_and(|codec| codec.channels() > 2) && bytes == 4;
                assert!(may_be_rare_colour || !texels.chunks(bytes).any(is_missing), "{format:?} gives its own key");
            }
        }
    }

    #[test]
    fn blocks_worked_out_by_hand() {
        let first = |format, block: &[u8], bytes| decode(Format::known(format), block)[..bytes].to_vec();
        let transparent = [0, 0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff];
        assert_eq!(first(vk::Format::BC1_RGBA_UNORM_BLOCK, &transparent, 4), [0; 4]);
        // Individual mode: 0x88, 0x44 and 0x22, each raised by the smallest step of table 0.
        assert_eq!(
            first(vk::Format::ETC2_R8G8B8_UNORM_BLOCK, &[0x80, 0x40, 0x20, 0, 0, 0, 0, 0], 4),
            [138, 70, 36, 255]
        );
        // 128 * 8 + 4, lowered by 3 * 1 * 8, and widened from 11 bits.
        let widened = (1004u16 << 5 | 1004 >> 6).to_le_bytes();
        assert_eq!(first(vk::Format::EAC_R11_UNORM_BLOCK, &[128, 0x10, 0, 0, 0, 0, 0, 0], 2), widened);
        assert_eq!(first(vk::Format::ASTC_6X5_SRGB_BLOCK, &[0; 16], 4), [255, 0, 255, 255]);
        // One colour throughout: 3, 0x8000, 0x1234 and 0xffff out of 0x10000, as halves rounded down.
        let constant = (0xffff_1234_8000_0003u128 << 64 | 0xffff_ffff_ffff_fdfc).to_le_bytes();
        let halves = [0x0300, 0x3800, 0x2c8d, 0x3c00].map(u16::to_le_bytes);
        assert_eq!(first(vk::Format::ASTC_6X5_UNORM_BLOCK, &constant, 8), halves.as_flattened());
    }
}
