//! ETC2 and EAC blocks, after the Khronos Data Format Specification. A block is one big-endian number.
//!
//! The decoders on crates.io cut EAC's 11 bits to 8.

use std::array::from_fn;

/// The small and the large step of each table of the individual and differential modes.
const STEPS: [[i32; 2]; 8] = [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];
/// The distances of the T and H modes.
const DISTANCES: [i32; 8] = [3, 6, 11, 16, 23, 32, 41, 64];
/// The upward half of each EAC table. The downward half is one further from zero.
const EAC_STEPS: [[i32; 4]; 16] = [
    [2, 5, 8, 14],
    [2, 6, 9, 12],
    [1, 4, 7, 12],
    [1, 3, 5, 12],
    [2, 5, 7, 11],
    [2, 6, 8, 10],
    [3, 6, 7, 10],
    [2, 4, 7, 10],
    [1, 5, 7, 9],
    [1, 4, 7, 9],
    [1, 3, 7, 9],
    [1, 4, 6, 9],
    [2, 3, 6, 9],
    [0, 1, 2, 9],
    [3, 5, 7, 8],
    [2, 4, 6, 8],
];

type Rgb = [i32; 3];

/// The bits of the ranges, each its highest and its lowest bit, joined in order.
fn bits<const N: usize>(block: u64, ranges: [(u32, u32); N]) -> i32 {
    let join = |all: u64, (high, low): (u32, u32)| all << (high - low + 1) | block << (63 - high) >> (63 - high + low);
    ranges.into_iter().fold(0, join) as i32
}

/// From `width` bits to 8.
fn widen(x: i32, width: u32) -> i32 {
    x << (8 - width) | x >> (2 * width - 8)
}

fn opaque([r, g, b]: Rgb, step: i32) -> [u8; 4] {
    [r + step, g + step, b + step, 255].map(|c| c.clamp(0, 255) as u8)
}

enum Mode {
    /// The four colours of each half of the block.
    Palettes([[[u8; 4]; 4]; 2]),
    /// The colours at the origin, four texels to the right, and four down.
    Planar([Rgb; 3]),
}

fn t_palette(block: u64) -> [[u8; 4]; 4] {
    let first = [bits(block, [(60, 59), (57, 56)]), bits(block, [(55, 52)]), bits(block, [(51, 48)])];
    let second = [44, 40, 36].map(|low| bits(block, [(low + 3, low)]));
    let distance = DISTANCES[bits(block, [(35, 34), (32, 32)]) as usize];
    [(first, 0), (second, distance), (second, 0), (second, -distance)].map(|(c, d)| opaque(c.map(|c| widen(c, 4)), d))
}

fn h_palette(block: u64) -> [[u8; 4]; 4] {
    let first = [bits(block, [(62, 59)]), bits(block, [(58, 56), (52, 52)]), bits(block, [(51, 51), (49, 47)])];
    let second = [43, 39, 35].map(|low| bits(block, [(low + 3, low)]));
    let distance = DISTANCES[2 * bits(block, [(34, 34), (32, 32)]) as usize + usize::from(first >= second)];
    [(first, 1), (first, -1), (second, 1), (second, -1)]
        .map(|(c, sign)| opaque(c.map(|c| widen(c, 4)), sign * distance))
}

fn plane(block: u64) -> [Rgb; 3] {
    [
        [bits(block, [(62, 57)]), bits(block, [(56, 56), (54, 49)]), bits(block, [(48, 48), (44, 43), (41, 39)])],
        [bits(block, [(38, 34), (32, 32)]), bits(block, [(31, 25)]), bits(block, [(24, 19)])],
        [bits(block, [(18, 13)]), bits(block, [(12, 6)]), bits(block, [(5, 0)])],
    ]
    .map(|[r, g, b]| [widen(r, 6), widen(g, 7), widen(b, 6)])
}

fn mode(block: u64, is_differential: bool, has_holes: bool) -> Mode {
    let halves = |bases: [Rgb; 2]| {
        Mode::Palettes(from_fn(|half| {
            let [small, large] = STEPS[(block >> (37 - 3 * half) & 7) as usize];
            [if has_holes { 0 } else { small }, large, -small, -large].map(|step| opaque(bases[half], step))
        }))
    };
    if !is_differential {
        return halves([4, 0].map(|half| [56, 48, 40].map(|low| widen((block >> (low + half) & 15) as i32, 4))));
    }
    let first = [59, 51, 43].map(|low| bits(block, [(low + 4, low)]));
    let second: Rgb = from_fn(|i| first[i] + ((block >> (56 - 8 * i)) as i32).wrapping_shl(29).wrapping_shr(29));
    // A sum that does not fit selects one of the modes that ETC2 added.
    match second.iter().position(|c| !(0..32).contains(c)) {
        Some(0) => Mode::Palettes([t_palette(block); 2]),
        Some(1) => Mode::Palettes([h_palette(block); 2]),
        Some(_) => Mode::Planar(plane(block)),
        None => halves([first, second].map(|base| base.map(|c| widen(c, 5)))),
    }
}

/// The texel at each x and y. With `punches_through`, the differential bit says whether the block is opaque.
pub fn color(block: u64, punches_through: bool) -> impl Fn(usize, usize) -> [u8; 4] {
    let (flag, is_flipped) = (block >> 33 & 1 == 1, block >> 32 & 1 == 1);
    let has_holes = punches_through && !flag;
    let mode = mode(block, flag || punches_through, has_holes);
    move |x, y| match &mode {
        Mode::Planar([origin, right, down]) => {
            let along = |i: usize| x as i32 * (right[i] - origin[i]) + y as i32 * (down[i] - origin[i]);
            opaque(from_fn(|i| (along(i) + 4 * origin[i] + 2) >> 2), 0)
        }
        Mode::Palettes(halves) => match (block >> (4 * x + y + 15) & 2 | block >> (4 * x + y) & 1) as usize {
            2 if has_holes => [0; 4],
            index => halves[if is_flipped { y } else { x } / 2][index],
        },
    }
}

/// The step of a texel of an EAC block, and the block's multiplier.
fn eac_step(block: u64, x: usize, y: usize) -> (i32, i32) {
    let index = (block >> (45 - 3 * (4 * x + y)) & 7) as usize;
    let step = EAC_STEPS[bits(block, [(51, 48)]) as usize][index % 4];
    (if index < 4 { -1 - step } else { step }, bits(block, [(55, 52)]))
}

/// A texel of an 8-bit EAC block.
pub fn alpha(block: u64, x: usize, y: usize) -> u8 {
    let (step, multiplier) = eac_step(block, x, y);
    (bits(block, [(63, 56)]) + step * multiplier).clamp(0, 255) as u8
}

/// A texel of an 11-bit EAC block, widened to 16.
pub fn channel(block: u64, signed: bool, x: usize, y: usize) -> u16 {
    let ((step, multiplier), base) = (eac_step(block, x, y), bits(block, [(63, 56)]));
    let change = step * (8 * multiplier).max(1);
    if signed {
        let value = (8 * i32::from(base as i8).max(-127) + change).clamp(-1023, 1023);
        (value.signum() * (value.abs() << 5 | value.abs() >> 5)) as u16
    } else {
        let value = (8 * base + 4 + change).clamp(0, 2047);
        (value << 5 | value >> 6) as u16
    }
}
