//! ASTC's integer sequences, which pack numbers whose range is not a power of two.

use std::array::from_fn;

/// A range of `radix << bits` numbers, with a radix of 1, 3 or 5.
#[derive(Clone, Copy)]
pub struct Range {
    radix: u32,
    bits: u32,
}

/// How many numbers each range has.
const LEVELS: [u32; 21] = [2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 256];

/// `count` bits of `x`, from bit `low` up.
pub fn field(x: u128, low: u32, count: u32) -> u32 {
    x.unbounded_shr(low) as u32 & ((1 << count) - 1)
}

fn trits(packed: u32) -> [u32; 5] {
    let (rest, fourth, fifth) = match (packed >> 2 & 7, packed >> 5 & 3) {
        (7, _) => (packed >> 5 << 2 | packed & 3, 2, 2),
        (_, 3) => (packed & 31, packed >> 7, 2),
        (_, fourth) => (packed & 31, fourth, packed >> 7),
    };
    match (rest & 3, rest >> 2 & 3) {
        (3, middle) => [middle.min(2), rest >> 4, 2, fourth, fifth],
        (low, 3) => [low, 2, 2, fourth, fifth],
        (low, middle) => [low, middle, rest >> 4, fourth, fifth],
    }
}

fn quints(packed: u32) -> [u32; 5] {
    let (rest, third) = match (packed >> 1 & 3, packed >> 5) {
        (3, 0) => return [4, 4, if packed & 1 == 1 { 4 } else { packed >> 3 }, 0, 0],
        (3, high) => (packed & 0b11001 | (3 - high) << 1, 4),
        (_, high) => (packed & 31, high),
    };
    if rest & 7 == 5 { [rest >> 3, 4, third, 0, 0] } else { [rest & 7, rest >> 3, third, 0, 0] }
}

impl Range {
    /// The ranges, from the smallest.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        LEVELS.iter().map(|&levels| Self { radix: levels >> levels.trailing_zeros(), bits: levels.trailing_zeros() })
    }

    /// The bits that follow each number of a group, and together hold the group's trits or quints.
    fn shared_bits(self) -> &'static [u32] {
        match self.radix {
            3 => &[2, 2, 1, 2, 1],
            5 => &[3, 2, 2],
            _ => &[0],
        }
    }

    /// The bits of a sequence of `count` numbers.
    pub fn size(self, count: u32) -> u32 {
        let shared = self.shared_bits();
        count * self.bits + (count * shared.iter().sum::<u32>()).div_ceil(shared.len() as u32)
    }

    /// Fills `out` from the sequence in the low bits of `stream`. `unquantize` gets each trit or quint and low bits.
    pub fn read(self, stream: u128, out: &mut [u8], unquantize: impl Fn(Self, u32, u32) -> u32) {
        let (shared, mut at) = (self.shared_bits(), 0);
        for group in out.chunks_mut(shared.len()) {
            let (mut packed, mut packed_bits) = (0, 0);
            // A group that is cut short has zeros for its missing bits.
            let low: [u32; 5] = from_fn(|i| {
                let Some(&more) = shared.get(i).filter(|_| i < group.len()) else { return 0 };
                let low = field(stream, at, self.bits);
                packed |= field(stream, at + self.bits, more) << packed_bits;
                (at, packed_bits) = (at + self.bits + more, packed_bits + more);
                low
            });
            let high = if self.radix == 3 { trits(packed) } else { quints(packed) };
            group.iter_mut().enumerate().for_each(|(i, number)| *number = unquantize(self, high[i], low[i]) as u8);
        }
    }

    /// `low` repeated through `width` bits.
    fn replicate(self, low: u32, width: u32) -> u32 {
        let copies = width.div_ceil(self.bits);
        (0..copies).fold(0, |all, _| all << self.bits | low) >> (copies * self.bits - width)
    }

    /// A component of an endpoint, from 0 to 255.
    pub fn color(self, high: u32, low: u32) -> u32 {
        let x = low >> 1;
        let (spread, scale) = match (self.radix, self.bits) {
            (1, _) => return self.replicate(low, 8),
            (3, 1) => (0, 204),
            (3, 2) => (x * 0x116, 93),
            (3, 3) => (x << 7 | x << 2 | x, 44),
            (3, 4) => (x << 6 | x, 22),
            (3, 5) => (x << 5 | x >> 2, 11),
            (3, _) => (x << 4 | x >> 4, 5),
            (_, 1) => (0, 113),
            (_, 2) => (x * 0x10c, 54),
            (_, 3) => (x << 7 | x << 1 | x >> 1, 26),
            (_, 4) => (x << 6 | x >> 1, 13),
            _ => (x << 5 | x >> 3, 6),
        };
        ((high * scale + spread) >> 2) ^ ((low & 1) * 0xff)
    }

    /// A weight, from 0 to 64.
    pub fn weight(self, high: u32, low: u32) -> u32 {
        let (x, mirrored) = (low >> 1, |spread: u32, scale: u32| ((high * scale + spread) >> 2) ^ ((low & 1) * 0x3f));
        let weight = match (self.radix, self.bits) {
            (1, _) => self.replicate(low, 6),
            (radix, 0) => return high * 64 / (radix - 1),
            (3, 1) => mirrored(0, 50),
            (3, 2) => mirrored(x * 0x45, 23),
            (3, _) => mirrored(x << 5 | x, 11),
            (_, 1) => mirrored(0, 28),
            _ => mirrored(x * 0x42, 13),
        };
        weight + u32::from(weight > 32)
    }
}
