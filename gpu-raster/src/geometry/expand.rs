//! Draws a point as a square and a line as a parallelogram, each of two triangles.

use super::Shaded;
use super::clip::{self, Vertex};
use super::sink::Sink;
use gpu_core::Result;
use gpu_core::limits::MAX_POINT_SIZE;
use gpu_shader::Carried;
use gpu_shader::routine::vertex::{GUARD_BAND, SUBPIXELS, ScreenVertex};

/// Half a point's size or a line's width, in subpixels.
fn half_size(pixels: f32) -> i32 {
    let pixels = if pixels.is_nan() { 1.0 } else { pixels.clamp(1.0, MAX_POINT_SIZE) };
    (pixels * (SUBPIXELS / 2) as f32).round_ties_even() as i32
}

/// `corner(i)` gives a vertex and its shift. Corners 0 and 3 are opposite.
fn quadrilateral(sink: &mut Sink, corner: impl Fn(usize) -> (Vertex, [i32; 2])) -> Result<()> {
    let mut keep = |i| {
        let (mut vertex, shift) = corner(i);
        (0..2).for_each(|axis| {
            vertex[axis] = (vertex[axis] as i32 + shift[axis]).clamp(GUARD_BAND[0], GUARD_BAND[1]) as u32
        });
        sink.keep(&vertex)
    };
    let corners = [keep(0)?, keep(1)?, keep(2)?, keep(3)?];
    sink.triangle([corners[0], corners[1], corners[2]]);
    sink.triangle([corners[1], corners[3], corners[2]]);
    Ok(())
}

pub fn point(sink: &mut Sink, shaded: &Shaded, index: u32) -> Result<()> {
    let (centre, half, state) = (shaded.vertex(index), half_size(shaded.point_sizes[index as usize]), sink.state);
    if centre[0] as i32 == ScreenVertex::NEEDS_CLIPPING {
        return Ok(());
    }
    quadrilateral(sink, |corner| {
        let (mut vertex, side) = (Vertex::from_slice(centre), [corner & 1, corner >> 1]);
        for (word, carried) in vertex[4..].iter_mut().zip(&state.pipeline().vertex_key.carried) {
            if let Carried::PointCoord(axis) = *carried {
                *word = (side[usize::from(axis)] as f32).to_bits();
            }
        }
        (vertex, side.map(|side| [-half, half][side]))
    })
}

pub fn line(sink: &mut Sink, shaded: &Shaded, indices: [u32; 2]) -> Result<()> {
    let (mut ends, half) = (clip::vertices(sink.state, shaded, &indices), half_size(sink.state.values.line_width));
    let (Some(from), Some(to)) = (ends.next(), ends.next()) else { return Ok(()) };
    let [across, down] = [0, 1].map(|axis| (from[axis] as i32).abs_diff(to[axis] as i32));
    let widening = if across >= down { [0, half] } else { [half, 0] };
    quadrilateral(sink, |corner| ([&from, &to][corner >> 1].clone(), widening.map(|c| [-c, c][corner & 1])))
}
