//! The parallelogram that a line covers when it is widened along its minor axis, after "Line Segments" in the Vulkan
//! specification.
//!
//! A Bresenham line is the same with a whole width, and with its ends moved so that it covers just the pixels whose
//! diamonds it leaves.

use crate::bounds::box_bounds;
use crate::rect::Rect;
use gpu_core::limits::{MAX_POINT_SIZE, SUBPIXEL_BITS};
use gpu_core::vk::LineRasterizationModeKHR as Mode;
use gpu_shader::routine::vertex::SUBPIXELS;

/// A point's size or a line's width within its limits, in pixels.
#[inline]
pub fn limit_size(pixels: f32) -> f32 {
    if pixels.is_nan() { 1.0 } else { pixels.clamp(1.0, MAX_POINT_SIZE) }
}

/// Half of that many pixels, in subpixels.
#[inline]
pub fn half(pixels: f32) -> i32 {
    (pixels * (SUBPIXELS / 2) as f32).round_ties_even() as i32
}

/// The first column along `major` whose diamond a line has yet to leave at `at`, going in `direction`.
#[inline]
fn next_column(at: [i32; 2], major: usize, direction: i32) -> i32 {
    let offset = at.map(|c| (c & (SUBPIXELS - 1)) - SUBPIXELS / 2);
    // Ties are broken by moving the point a little to the left.
    let is_inside = offset[0].abs() + offset[1].abs() - i32::from(offset[0] > 0) < SUBPIXELS / 2;
    let is_past_centre = (offset[major] > 0) == (direction > 0);
    (at[major] >> SUBPIXEL_BITS) + if is_past_centre && !is_inside { direction } else { 0 }
}

/// How the lines of a draw are widened.
#[derive(Clone, Copy, Debug)]
pub struct Pen {
    /// From the middle to a side, in subpixels.
    pub half_width: i32,
    follows_diamonds: bool,
}

impl Pen {
    pub fn new(width: f32, mode: Mode) -> Self {
        let follows_diamonds = mode == Mode::BRESENHAM;
        let width = if follows_diamonds { limit_size(width).round() } else { limit_size(width) };
        Self { half_width: half(width), follows_diamonds }
    }
}

/// One line. Each of its points is a coordinate along the major axis and one along the minor, in subpixels.
#[derive(Clone, Copy, Debug)]
pub struct Stroke {
    /// Whether the major axis is y.
    is_steep: bool,
    /// The one with the lower major coordinate comes first.
    ends: [[i32; 2]; 2],
    /// Where along the major axis it starts and stops.
    pub span: [i32; 2],
    pen: Pen,
}

impl Stroke {
    /// The line between two places on the screen.
    #[inline(always)]
    pub fn new([from, to]: [[i32; 2]; 2], pen: Pen) -> Self {
        let is_steep = (to[1] - from[1]).abs() > (to[0] - from[0]).abs();
        let turned = |[x, y]: [i32; 2]| std::hint::select_unpredictable(is_steep, [y, x], [x, y]);
        let [first, second] = [turned(from), turned(to)];
        let is_backwards = second[0] < first[0];
        let ends = std::hint::select_unpredictable(is_backwards, [second, first], [first, second]);
        let mut span = [ends[0][0], ends[1][0]];
        if pen.follows_diamonds && span[0] < span[1] {
            span = ends.map(|[along, across]| {
                // It is the first row of a wide line that follows the rule.
                let at = turned([along, across - (pen.half_width - SUBPIXELS / 2)]);
                let column = next_column(at, is_steep.into(), if is_backwards { -1 } else { 1 });
                (column + i32::from(is_backwards)) * SUBPIXELS
            });
        }
        Self { is_steep, ends, span, pen }
    }

    #[inline(always)]
    fn on_screen(&self, [along, across]: [i32; 2]) -> [i32; 2] {
        std::hint::select_unpredictable(self.is_steep, [across, along], [along, across])
    }

    /// The pixels that it may cover. There are none if it has no length.
    #[inline(always)]
    pub fn bounds(&self, reach: [i32; 2]) -> Rect {
        let [[_, first], [_, second]] = self.ends;
        // A Bresenham line may go on for a pixel past an end.
        let margin = self.pen.half_width + if self.pen.follows_diamonds { SUBPIXELS } else { 0 };
        let low = self.on_screen([self.span[0], first.min(second) - margin]);
        let high = self.on_screen([self.span[1], first.max(second) + margin]);
        if self.span[0] < self.span[1] { box_bounds(low, high, reach) } else { Rect::EMPTY }
    }

    /// Two points on each of its four sides, in the order in which a triangle of positive area has its corners.
    #[inline(always)]
    pub fn sides(&self) -> [[[i32; 2]; 2]; 4] {
        let [[start, first], [end, second]] = self.ends;
        let half = self.pen.half_width;
        let side = |from: [i32; 2], to: [i32; 2]| {
            // Exchanging the axes reverses the winding.
            let [from, to] = [self.on_screen(from), self.on_screen(to)];
            std::hint::select_unpredictable(self.is_steep, [to, from], [from, to])
        };
        [
            side([start, first - half], [end, second - half]),
            side([self.span[1], 0], [self.span[1], 1]),
            side([end, second + half], [start, first + half]),
            side([self.span[0], 1], [self.span[0], 0]),
        ]
    }
}
