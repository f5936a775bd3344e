//! ASTC blocks of the low dynamic range profile, after the Khronos Data Format Specification.
//!
//! It is our own because `astc-decode` gets some valid blocks wrong, and has no sRGB mode.

mod sequence;

use sequence::{Range, field};
use std::array::from_fn;

/// What a block that is not valid decodes to.
const ERROR: [u16; 4] = [u16::MAX, 0, u16::MAX, u16::MAX];
const MAX_WEIGHTS: usize = 64;
const MAX_COMPONENTS: usize = 18;

type Rgba = [i32; 4];

/// The grid of weights.
struct Grid {
    size: [u32; 2],
    planes: u32,
    range: Range,
}

impl Grid {
    fn new(mode: u32) -> Option<Self> {
        let (a, b, mut flags) = (mode >> 5 & 3, mode >> 7 & 3, mode >> 9);
        let size = match (mode & 3, mode >> 2 & 3, b) {
            (0, 0, _) => return None,
            (0, _, 0) => [12, a + 2],
            (0, _, 1) => [a + 2, 12],
            (0, _, 2) => [a + 6, std::mem::take(&mut flags) + 6],
            (0, ..) => *[[6, 10], [10, 6]].get(a as usize)?,
            (_, 0, _) => [b + 4, a + 2],
            (_, 1, _) => [b + 8, a + 2],
            (_, 2, _) => [a + 2, b + 8],
            (_, _, 0 | 1) => [a + 2, b + 6],
            _ => [b, a + 2],
        };
        let precision = if mode & 3 == 0 { mode >> 2 & 3 } else { mode & 3 } << 1 | mode >> 4 & 1;
        let range = Range::all().nth((precision - 2 + 6 * (flags & 1)) as usize)?;
        Some(Self { size, planes: 1 + (flags >> 1), range })
    }

    /// The weights around a texel of a block of `block` texels: where each is, and its share out of 16.
    fn around(&self, block: [u32; 2], texel: [u32; 2]) -> [(usize, u32); 4] {
        let [s, t] = from_fn(|i| ((1024 + block[i] / 2) / (block[i] - 1) * texel[i] * (self.size[i] - 1) + 32) >> 6);
        let (first, right, down) = ((s >> 4) + (t >> 4) * self.size[0], s & 15, t & 15);
        let both = (right * down + 8) >> 4;
        [(0, 16 + both - right - down), (1, right - both), (self.size[0], down - both), (self.size[0] + 1, both)]
            .map(|(step, share)| (((first + step) * self.planes) as usize, share))
    }
}

/// The two colours of a partition. `None` for the modes of the high dynamic range profile.
fn endpoints(mode: u32, components: &[u8]) -> Option<[Rgba; 2]> {
    let v: [i32; 8] = from_fn(|i| components.get(i).map_or(255, |&c| c.into()));
    // In the modes with offsets, each base borrows its top bit from its offset.
    let pair = |i: usize| match mode & 1 == 1 && 2 * i < components.len() {
        true => {
            let base = v[2 * i] >> 1 | v[2 * i + 1] & 0x80;
            [base, base + (v[2 * i + 1] << 25 >> 26)]
        }
        false => [v[2 * i], v[2 * i + 1]],
    };
    let colors = match mode {
        1 => {
            let dark = v[0] >> 2 | v[1] & 0xc0;
            [dark, dark + (v[1] & 0x3f)].map(|grey| [grey, grey, grey, 255])
        }
        0 | 4 | 5 => from_fn(|end| [0, 0, 0, 1].map(|i| pair(i)[end])),
        6 | 10 => [from_fn(|i| if i < 3 { (v[i] * v[3]) >> 8 } else { v[4] }), [v[0], v[1], v[2], v[5]]],
        8 | 9 | 12 | 13 => {
            let [first, second]: [Rgba; 2] = from_fn(|end| from_fn(|i| pair(i)[end]));
            let toward_blue = |[r, g, b, a]: Rgba| [(r + b) >> 1, (g + b) >> 1, b, a];
            let is_in_order = second[..3].iter().sum::<i32>() >= first[..3].iter().sum();
            if is_in_order { [first, second] } else { [second, first].map(toward_blue) }
        }
        _ => return None,
    };
    Some(colors.map(|color| color.map(|c| c.clamp(0, 255))))
}

/// The partition of each texel.
fn partitions(seed: u32, count: u32, is_small: bool) -> impl Fn([u32; 2]) -> usize {
    let mut hash = seed + (count - 1) * 1024;
    hash = (hash ^ hash >> 15).wrapping_mul(0xeede_0891);
    hash = (hash ^ hash >> 5).wrapping_mul(0x1_0001);
    hash ^= hash >> 7;
    hash ^= hash >> 3;
    hash ^= hash << 6;
    hash ^= hash >> 17;
    let shifts = [if count == 3 { 6 } else { 5 }, if seed & 2 == 0 { 5 } else { 4 }];
    let slopes: [u32; 8] =
        from_fn(|i| (hash >> (4 * i) & 15).pow(2) >> shifts[(i + seed as usize) % 2] << u32::from(is_small));
    move |[x, y]| {
        let height = |&i: &usize| (slopes[2 * i] * x + slopes[2 * i + 1] * y + (hash >> (14 - 4 * i))) & 63;
        (0..count as usize).rev().max_by_key(height).unwrap_or(0)
    }
}

/// The bits of the half float that `x / 65536` rounds down to, but that the largest `x` gives one.
fn to_half(x: u16) -> u16 {
    match x {
        0..4 => x << 8,
        u16::MAX => 0x3c00,
        _ => (x.ilog2() as u16 - 1) << 10 | x << x.leading_zeros() << 1 >> 6,
    }
}

fn constant_color(block: u128) -> Option<[u16; 4]> {
    let [left, right, top, bottom] = from_fn(|i| field(block, 12 + 13 * i as u32, 13));
    let has_extent = left & right & top & bottom == 0x1fff || (left < right && top < bottom);
    (field(block, 9, 3) == 0b110 && has_extent).then(|| from_fn(|i| field(block, 64 + 16 * i as u32, 16) as u16))
}

/// The texels of a block that has weights, if it is valid.
fn weighted(block: u128, size: [u32; 2], is_srgb: bool) -> Option<impl Fn([u32; 2]) -> [u16; 4]> {
    let (grid, count) = (Grid::new(field(block, 0, 11))?, field(block, 11, 2) + 1);
    let weight_count = grid.size[0] * grid.size[1] * grid.planes;
    let weight_bits = grid.range.size(weight_count);
    let fits = grid.size[0] <= size[0] && grid.size[1] <= size[1] && weight_count as usize <= MAX_WEIGHTS;
    if !fits || !(24..=96).contains(&weight_bits) || (count, grid.planes) == (4, 2) {
        return None;
    }
    // Weights fill the block from its top. Below them lie the modes' further bits, and the second plane's channel.
    let (mut top, class) = (128 - weight_bits, field(block, 23, 2));
    let (start, modes): (u32, [u32; 4]) = match (count, class) {
        (1, _) => (17, [field(block, 13, 4); 4]),
        (_, 0) => (29, [field(block, 25, 4); 4]),
        _ => {
            top -= 3 * count - 4;
            let bits = field(block, 25, 4) | field(block, top, 3 * count - 4) << 4;
            (29, from_fn(|i| (class - 1 + (bits >> i & 1)) << 2 | bits >> (count + 2 * i as u32) & 3))
        }
    };
    top -= 2 * (grid.planes - 1);
    let second_plane = (grid.planes == 2).then(|| field(block, top, 2) as usize);

    let (lengths, mut components) = (modes.map(|mode| 2 * (mode as usize / 4 + 1)), [0; MAX_COMPONENTS]);
    let (components, room) = (components.get_mut(..lengths[..count as usize].iter().sum())?, top.checked_sub(start)?);
    let range = Range::all().skip(4).rfind(|range| range.size(components.len() as u32) <= room)?;
    range.read(block >> start, components, Range::color);
    let mut rest = &*components;
    let colors: [_; 4] = from_fn(|i| endpoints(modes[i], rest.split_off(..lengths[i])?));

    // The padding is for neighbours past the grid's end, whose share is zero.
    let mut weights = [0; 2 * MAX_WEIGHTS];
    grid.range.read(block.reverse_bits(), &mut weights[..weight_count as usize], Range::weight);
    let partition = partitions(field(block, 13, 10), count, size[0] * size[1] < 31);
    Some(move |texel| {
        let Some([from, to]) = colors[partition(texel)] else { return ERROR };
        let around = grid.around(size, texel);
        let [own, second] = [0, 1].map(|plane| {
            (around.iter().map(|&(at, share)| u32::from(weights[at + plane]) * share).sum::<u32>() + 8) >> 4
        });
        from_fn(|i| {
            let [from, to] = [from[i] as u32, to[i] as u32].map(|c| c << 8 | if is_srgb { 0x80 } else { c });
            let weight = if second_plane == Some(i) { second } else { own };
            ((from * (64 - weight) + to * weight + 32) >> 6) as u16
        })
    })
}

/// Writes a block of `size` texels to rows that are `pitch` bytes apart: as bytes for sRGB, and otherwise as halves.
pub fn decode(block: u128, size: [u32; 2], is_srgb: bool, out: &mut [u8], pitch: usize) {
    let (texels, otherwise) = match field(block, 0, 9) {
        0x1fc => (None, constant_color(block).unwrap_or(ERROR)),
        _ => (weighted(block, size, is_srgb), ERROR),
    };
    for (y, row) in (0..size[1]).zip(out.chunks_mut(pitch)) {
        for (x, place) in (0..size[0]).zip(row.chunks_exact_mut(if is_srgb { 4 } else { 8 })) {
            let texel = texels.as_ref().map_or(otherwise, |texel| texel([x, y]));
            match is_srgb {
                true => place.copy_from_slice(&texel.map(|c| (c >> 8) as u8)),
                false => place.copy_from_slice(texel.map(|c| to_half(c).to_le_bytes()).as_flattened()),
            }
        }
    }
}
