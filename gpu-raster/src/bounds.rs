//! The pixels that a primitive may cover.

use crate::rect::Rect;
use gpu_core::limits::SUBPIXEL_BITS;
use gpu_shader::routine::tile::sample_positions;
use gpu_shader::routine::vertex::SUBPIXELS;

/// The lowest and the highest coordinate of a sample inside its pixel, in subpixels.
pub fn sample_reach(samples: u32) -> [i32; 2] {
    let coordinates = || sample_positions(samples).iter().flatten().map(|&sixteenths| sixteenths * (SUBPIXELS / 16));
    [coordinates().min().unwrap_or(0), coordinates().max().unwrap_or(0)]
}

/// The pixels that have a sample inside a box of subpixels. The fill rule leaves out its right and bottom sides.
#[inline(always)]
pub fn box_bounds(low: [i32; 2], high: [i32; 2], [lowest, highest]: [i32; 2]) -> Rect {
    let min = low.map(|c| (c - highest + SUBPIXELS - 1) >> SUBPIXEL_BITS);
    Rect { min, max: high.map(|c| (c - lowest - 1) >> SUBPIXEL_BITS) }
}

/// The same for the box around a triangle.
#[inline(always)]
pub fn pixel_bounds([a, b, c]: [[i32; 2]; 3], reach: [i32; 2]) -> Rect {
    box_bounds([0, 1].map(|i| a[i].min(b[i]).min(c[i])), [0, 1].map(|i| a[i].max(b[i]).max(c[i])), reach)
}

/// The same for a point whose sides are `half` from its centre.
#[inline(always)]
pub fn point_bounds([x, y]: [i32; 2], half: i32, reach: [i32; 2]) -> Rect {
    box_bounds([x - half, y - half], [x + half, y + half], reach)
}
