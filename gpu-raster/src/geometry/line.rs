//! The quadrilateral of a line that is drawn as two triangles, because it is a rectangle or its corners carry words of
//! their own.
//!
//! A smooth line is a rectangle that is half a pixel larger all round, and fades out over one pixel.

use super::clip::Vertex;
use super::shaded::position;
use crate::draws::DrawState;
use crate::stroke::{Stroke, half, limit_size};
use gpu_core::vk::LineRasterizationModeKHR as Mode;
use gpu_shader::interface::Interpolation;
use gpu_shader::routine::fragment::Outline;
use gpu_shader::routine::vertex::SUBPIXELS;

/// The bits of a stipple pattern.
const PATTERN_BITS: f64 = 16.0;

pub struct Segment {
    /// From the middle to one side, in subpixels.
    widening: [i32; 2],
    /// From the second end to where the quadrilateral ends, in subpixels. The first end moves as far the other way.
    lengthening: [i32; 2],
    /// Half the width and half the length of the quadrilateral in pixels, if the line fades out there.
    reach: Option<[f32; 2]>,
}

/// The vertex of the line through `ends` whose coordinate along `major` is `coordinate`.
fn slide(state: &DrawState, ends: &[Vertex; 2], major: usize, coordinate: i32) -> Vertex {
    let ([from, to], mut moved) = (ends.each_ref().map(|end| position(end)), ends[0].clone());
    let t = f64::from(coordinate - from[major]) / f64::from(to[major] - from[major]);
    let floats = |word: usize| ends.each_ref().map(|end| f64::from(f32::from_bits(end[word])));
    let mix = |word: usize, t: f64| ((floats(word)[0] + t * (floats(word)[1] - floats(word)[0])) as f32).to_bits();
    (0..2).for_each(|axis| moved[axis] = (from[axis] + (t * f64::from(to[axis] - from[axis])).round() as i32) as u32);
    // Past the end of a line that is nearly a point, w could change its sign.
    let t = if f32::from_bits(mix(3, t)) > 0.0 { t } else { t.clamp(0.0, 1.0) };
    (moved[2], moved[3]) = (mix(2, t), mix(3, t));
    let in_clip_space = t * floats(3)[1] / f64::from(f32::from_bits(moved[3]));
    for (word, interpolation) in (4..).zip(&state.pipeline().interpolation) {
        match interpolation {
            Interpolation::Perspective => moved[word] = mix(word, in_clip_space),
            Interpolation::Linear => moved[word] = mix(word, t),
            _ => {}
        }
    }
    moved
}

/// Moves the ends to the sides of the first and the last column, and gives the number of columns.
fn follow_diamonds(state: &DrawState, ends: &mut [Vertex; 2], major: usize) -> i32 {
    let [from, to] = ends.each_ref().map(|end| position(end));
    let [low, high] = Stroke::new([from, to], state.pen).span;
    let sides = if from[major] < to[major] { [low, high] } else { [high, low] };
    *ends = sides.map(|side| slide(state, ends, major, side));
    (high - low) / SUBPIXELS
}

impl Segment {
    /// Readies the ends; `None` if it covers nothing. `stippled_pixels` is how far the pattern has come, before and after.
    pub fn new(state: &DrawState, ends: &mut [Vertex; 2], stippled_pixels: &mut f64) -> Option<Self> {
        let (pipeline, width) = (state.pipeline(), limit_size(state.values.line_width));
        let run = [0, 1].map(|axis| f64::from(position(&ends[1])[axis] - position(&ends[0])[axis]));
        let major = usize::from(run[1].abs() > run[0].abs());
        if run[major] == 0.0 {
            return None;
        }
        let upright = |width: f32| if major == 0 { [0, half(width)] } else { [half(width), 0] };
        let fringe: f32 = if pipeline.outline.smooth { 0.5 } else { 0.0 };
        let half_width = 0.5 * width + fringe;
        let mut lengthening = [0; 2];
        let (widening, pixels) = match pipeline.state.line_rasterization_mode {
            Mode::RECTANGULAR | Mode::RECTANGULAR_SMOOTH => {
                let length = (run[0] * run[0] + run[1] * run[1]).sqrt();
                let scale = f64::from(half_width) * f64::from(SUBPIXELS) / length;
                if pipeline.outline.smooth {
                    lengthening = run.map(|c| (c * f64::from(fringe) * f64::from(SUBPIXELS) / length).round() as i32);
                }
                ([-run[1], run[0]].map(|c| (c * scale).round() as i32), length / f64::from(SUBPIXELS))
            }
            Mode::BRESENHAM => (upright(width.round()), follow_diamonds(state, ends, major).into()),
            _ => (upright(width), run[major].abs() / f64::from(SUBPIXELS)),
        };
        if pipeline.outline.stippled && pixels > 0.0 {
            let factor = f64::from(state.values.line_stipple[0].max(1));
            for (end, along) in ends.iter_mut().zip([-f64::from(fringe), pixels + f64::from(fringe)]) {
                end[4 + Outline::ALONG] = (((*stippled_pixels + along) / factor) as f32).to_bits();
            }
            *stippled_pixels = (*stippled_pixels + pixels) % (PATTERN_BITS * factor);
        }
        let reach = pipeline.outline.smooth.then_some([half_width, 0.5 * pixels as f32 + fringe]);
        (pixels > 0.0).then_some(Self { widening, lengthening, reach })
    }

    /// From the first end to its two sides, and the same for the second.
    pub fn shifts(&self) -> [[i32; 2]; 4] {
        let shift = |side: i32, end: i32| [0, 1].map(|axis| side * self.widening[axis] + end * self.lengthening[axis]);
        [shift(-1, -1), shift(1, -1), shift(-1, 1), shift(1, 1)]
    }

    /// Turns a copy of an end into the vertex at a corner, which is numbered as in [`Self::shifts`].
    #[inline]
    pub fn finish(&self, corner: usize, vertex: &mut [u32]) {
        for (axis, reach) in self.reach.into_iter().flatten().enumerate() {
            vertex[4 + Outline::FROM_MIDDLE[axis]] = [-reach, reach][corner >> axis & 1].to_bits();
            vertex[4 + Outline::REACH[axis]] = reach.to_bits();
        }
    }
}
