//! Decodes texels by the name of their format, without the engine's table.

use crate::harness::{Rng, SmallRng, from_fn, vk};

pub fn srgb_to_linear(x: f64) -> f64 {
    if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }
}

pub fn linear_to_srgb(x: f64) -> f64 {
    if x <= 0.003_130_8 { x * 12.92 } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 }
}

pub struct Codec {
    pub bytes: usize,
    /// Such as `UNORM`.
    pub numeric: String,
    /// The lowest bit and the width of red, green, blue, alpha and the shared exponent.
    fields: [Option<(u32, u32)>; 5],
}

impl Codec {
    /// Of a format with one aspect. Depth and stencil are red.
    pub fn new(format: vk::Format) -> Self {
        let name = format!("{format:?}").replace("X8_", "X8");
        let parts: Vec<&str> = name.split('_').collect();
        let widths = parts[0].split(char::is_alphabetic).skip(1).map(|digits| digits.parse::<u32>().unwrap());
        let mut listed: Vec<_> = parts[0].chars().filter(|c| c.is_alphabetic()).zip(widths).collect();
        if name.contains("PACK") {
            let words = if name.contains("_2PACK") { 2 } else { 1 };
            let per_word = listed.len() / words;
            listed.chunks_mut(per_word).for_each(<[_]>::reverse);
        }
        let (mut fields, mut offset) = ([None; 5], 0);
        for (letter, bits) in listed {
            if let Some(i) = ["RDS", "G", "B", "A", "E"].iter().position(|letters| letters.contains(letter)) {
                fields[i] = Some((offset, bits));
            }
            offset += bits;
        }
        Self { bytes: offset as usize / 8, numeric: parts[1].into(), fields }
    }

    pub fn has(&self, channel: usize) -> bool {
        self.fields[channel].is_some()
    }

    pub fn bits(&self, channel: usize) -> u32 {
        self.fields[channel].map_or(0, |(_, bits)| bits)
    }

    /// The WGSL type of a component.
    pub fn scalar(&self) -> &'static str {
        match self.numeric.as_str() {
            "UINT" => "u32",
            "SINT" => "i32",
            _ => "f32",
        }
    }

    /// The word that a shader or a clear value holds for `x`.
    pub fn word(&self, x: f64) -> u32 {
        if self.scalar() == "f32" { (x as f32).to_bits() } else { x as i64 as u32 }
    }

    /// The reverse of [`Self::word`].
    pub fn number(&self, word: u32) -> f64 {
        match self.scalar() {
            "u32" => word.into(),
            "i32" => (word as i32).into(),
            _ => f32::from_bits(word).into(),
        }
    }

    pub fn code(&self, texel: &[u8], channel: usize) -> u32 {
        let all = texel.iter().rev().fold(0u128, |all, &byte| all << 8 | u128::from(byte));
        self.fields[channel].map_or(0, |(offset, bits)| (all >> offset & ((1 << bits) - 1)) as u32)
    }

    fn value(&self, channel: usize, code: u32, exponent: u32) -> f64 {
        let bits = self.bits(channel);
        let (unsigned, signed) = (f64::from(code), f64::from((code << (32 - bits)) as i32 >> (32 - bits)));
        let max = 2f64.powi(bits as i32) - 1.0;
        match self.numeric.as_str() {
            "SRGB" if channel < 3 => srgb_to_linear(unsigned / max),
            "UNORM" | "SRGB" => unsigned / max,
            "SNORM" => (signed / ((max - 1.0) / 2.0)).max(-1.0),
            "UINT" | "USCALED" => unsigned,
            "SINT" | "SSCALED" => signed,
            "SFLOAT" if bits == 32 => f32::from_bits(code).into(),
            "SFLOAT" => half::f16::from_bits(code as u16).into(),
            _ if self.has(4) => unsigned * 2f64.powi(exponent as i32 - 24),
            _ => match (code >> (bits - 5), (unsigned / f64::from(1 << (bits - 5))).fract()) {
                (0, fraction) => fraction * 2f64.powi(-14),
                (31, fraction) => {
                    if fraction == 0.0 {
                        f64::INFINITY
                    } else {
                        f64::NAN
                    }
                }
                (exponent, fraction) => (1.0 + fraction) * 2f64.powi(exponent as i32 - 15),
            },
        }
    }

    pub fn decode(&self, texel: &[u8]) -> [f64; 4] {
        from_fn(
            |i| if self.has(i) { self.value(i, self.code(texel, i), self.code(texel, 4)) } else { f64::from(i == 3) },
        )
    }

    pub fn decode_all(&self, bytes: &[u8]) -> Vec<[f64; 4]> {
        bytes.chunks(self.bytes).map(|texel| self.decode(texel)).collect()
    }

    /// The values of a channel's code and of the codes next to it. A conversion may round either way, so what was
    /// converted lies among them.
    pub fn neighbours(&self, texel: &[u8], channel: usize) -> [f64; 3] {
        let (code, exponent) = (self.code(texel, channel), self.code(texel, 4));
        let (last, own) = (u32::MAX >> (32 - self.bits(channel)), self.value(channel, code, exponent));
        let is_signed = matches!(self.numeric.as_str(), "SNORM" | "SINT");
        [-1, 0, 1].map(|step| {
            let next = code.wrapping_add_signed(step) & last;
            // The step that wraps around leads to the far end of the range.
            let wraps = if is_signed { code ^ next == last && code != 0 && next != 0 } else { code.abs_diff(next) > 1 };
            if wraps && self.bits(channel) > 1 { own } else { self.value(channel, next, exponent) }
        })
    }

    /// The bytes of `count` texels, whose components all pass `accept`. All zeros and all ones are often among them.
    pub fn random(&self, rng: &mut SmallRng, count: usize, accept: impl Fn(f64) -> bool) -> Vec<u8> {
        let mut texel = vec![0; self.bytes];
        let mut next = || loop {
            match rng.random_range(0..16) {
                0 => texel.fill(0),
                1 => texel.fill(0xff),
                _ => rng.fill(&mut texel[..]),
            }
            if self.numeric == "SFLOAT" && self.bits(0) == 32 && rng.random() {
                texel.chunks_mut(4).for_each(|word| word.copy_from_slice(&rng.random::<f32>().to_le_bytes()));
            }
            if self.decode(&texel).into_iter().all(&accept) {
                return texel.clone();
            }
        };
        (0..count).flat_map(|_| next()).collect()
    }

    /// How far a shader's reading of the stored value `x` may be from it: the rounding of a float, or for sRGB half a
    /// code, beyond which it would be another code's value.
    pub fn read_error(&self, channel: usize, x: f64) -> f64 {
        match self.numeric.as_str() {
            "SRGB" if channel < 3 => x - srgb_to_linear(linear_to_srgb(x) - 0.5 / 255.0),
            "SRGB" | "UNORM" | "SNORM" if x.abs() != 1.0 => x.abs() * f64::from(f32::EPSILON),
            _ => 0.0,
        }
    }
}
