//! Lays the tiles over a window's pixels, each as red as it was slow.

use super::caption::OPAQUE;
use gpu_api::{TileCost, vk};
use std::collections::BTreeMap;

/// Shows the passes that cover the whole picture, against the slowest tile.
pub fn draw_tiles(pixels: &mut [u32], [width, height]: [u32; 2], costs: &[TileCost]) {
    let mut seconds = BTreeMap::<[u32; 4], f32>::new();
    for cost in costs.iter().filter(|cost| cost.render_area == vk::Extent2D { width, height }.into()) {
        let vk::Rect2D { offset, extent } = cost.pixels;
        *seconds.entry([offset.x as u32, offset.y as u32, extent.width, extent.height]).or_default() +=
            cost.time.as_secs_f32();
    }
    let slowest = seconds.values().copied().fold(f32::MIN_POSITIVE, f32::max);
    for ([left, top, across, down], seconds) in seconds {
        let heat = (127.0 * seconds / slowest) as u32;
        let tint = (heat << 16) | ((127 - heat) / 2);
        for (x, y) in (0..down).flat_map(|y| (0..across).map(move |x| (x, y))) {
            let pixel = &mut pixels[((top + y) * width + left + x) as usize];
            *pixel = OPAQUE | if x == 0 || y == 0 { 0 } else { (*pixel >> 1 & 0x7f7f7f) + tint };
        }
    }
}
