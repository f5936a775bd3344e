//! The lines and the outlines of polygons that need vertices of their own: because they are clipped, or because they
//! are drawn as quadrilaterals of two triangles.

use super::clip::{Primitive, Vertex};
use super::cull::double_area;
use super::line::Segment;
use super::shaded::{Shaded, position};
use super::sink::Sink;
use crate::pipeline::Shape;
use crate::stroke::{half, limit_size};
use gpu_core::Result;
use gpu_shader::routine::fragment::{Figure, Outline, Triangle};
use gpu_shader::routine::vertex::{GUARD_BAND, SUBPIXELS};
use smallvec::SmallVec;

/// Corner `i` is a copy of `ends[i / 2]` that is moved by `shifts[i]` and then changed by `finish(i, words)`. Corners 0
/// and 3 are opposite. Nothing is kept of one that covers no sample.
#[inline(always)]
fn quadrilateral(
    sink: &mut Sink,
    face: u32,
    ends: [&[u32]; 2],
    shifts: [[i32; 2]; 4],
    finish: impl Fn(usize, &mut [u32]),
) -> Result<()> {
    let place =
        |i: usize, axis: usize| (position(ends[i / 2])[axis] + shifts[i][axis]).clamp(GUARD_BAND[0], GUARD_BAND[1]);
    let at = [0, 1, 2, 3].map(|i| [place(i, 0), place(i, 1)]);
    let judge = |corners| sink.culler.judge(corners, 0, Some(face));
    let halves = [judge([at[0], at[1], at[2]]), judge([at[1], at[3], at[2]])];
    if halves.iter().all(Option::is_none) {
        return Ok(());
    }
    let mut kept = [std::ptr::null(); 4];
    for i in 0..4 {
        let words = sink.copy(ends[i / 2])?;
        (words[0], words[1]) = (at[i][0] as u32, at[i][1] as u32);
        finish(i, words);
        kept[i] = words.as_ptr();
    }
    for (half, corners) in halves.into_iter().zip([[kept[0], kept[1], kept[2]], [kept[1], kept[3], kept[2]]]) {
        half.into_iter().try_for_each(|verdict| sink.push(&corners, verdict))?;
    }
    Ok(())
}

fn square(sink: &mut Sink, face: u32, centre: &[u32], size: f32) -> Result<()> {
    let (half, words) = (half(limit_size(size)), sink.state.pipeline().point_coord_words);
    quadrilateral(
        sink,
        face,
        [centre; 2],
        [[-half, -half], [half, -half], [-half, half], [half, half]],
        |corner, vertex| {
            for (axis, word) in words.into_iter().enumerate() {
                word.into_iter().for_each(|word| vertex[word] = ((corner >> axis & 1) as f32).to_bits());
            }
        },
    )
}

fn segment(sink: &mut Sink, face: u32, ends: &mut [Vertex; 2], stippled_pixels: &mut f64) -> Result<()> {
    if sink.state.pipeline().outline.figure == Figure::Line {
        let Some(tiles) = sink.judge_line(ends.each_ref().map(|end| position(end))) else { return Ok(()) };
        let [from, to] = [sink.keep(&ends[0])?.0, sink.keep(&ends[1])?.0];
        return sink.line([from, to, from], face, tiles);
    }
    let Some(segment) = Segment::new(sink.state, ends, stippled_pixels) else { return Ok(()) };
    quadrilateral(sink, face, [&ends[0], &ends[1]], segment.shifts(), |corner, vertex| segment.finish(corner, vertex))
}

/// `stippled_pixels` is how far the pattern has come, before and after.
pub fn line(sink: &mut Sink, shaded: &Shaded, indices: [u32; 3], stippled_pixels: &mut f64) -> Result<()> {
    let line = Primitive { state: sink.state, shaded, provoking: indices[0], indices: &indices[1..] };
    if line.is_whole() {
        return segment(
            sink,
            Triangle::FRONT,
            &mut [line.unmoved(indices[1]), line.unmoved(indices[2])],
            stippled_pixels,
        );
    }
    match &line.clip()[..] {
        [from, to] => segment(sink, Triangle::FRONT, &mut [line.vertex(from), line.vertex(to)], stippled_pixels),
        _ => Ok(()),
    }
}

/// The greater change of depth from pixel to pixel, along x or along y.
fn depth_slope(corners: [&Vertex; 3]) -> f32 {
    let area = double_area(corners.map(|corner| position(corner))) as f64;
    let rise = |i: usize| f64::from(f32::from_bits(corners[i][2])) - f64::from(f32::from_bits(corners[0][2]));
    let run = |i: usize, axis: usize| f64::from(position(corners[i])[axis] - position(corners[0])[axis]);
    let [x, y] = [0, 1].map(|axis| (rise(1) * run(2, axis) - rise(2) * run(1, axis)).abs());
    if area == 0.0 { 0.0 } else { (x.max(y) / area.abs() * f64::from(SUBPIXELS)) as f32 }
}

/// The edges or the corners of what clipping leaves of a triangle, if it is not culled.
pub fn outline(sink: &mut Sink, shaded: &Shaded, indices: [u32; 3]) -> Result<()> {
    let triangle = Primitive { state: sink.state, shaded, provoking: indices[0], indices: &indices };
    let (points, pipeline) = (triangle.clip(), triangle.state.pipeline());
    let mut corners: SmallVec<[Vertex; 3]> = points.iter().map(|point| triangle.vertex(point)).collect();
    let fan = (2..corners.len()).map(|i| [&corners[0], &corners[i - 1], &corners[i]]);
    let area = |part: [&Vertex; 3]| double_area(part.map(|corner| position(corner)));
    let Some(face) = sink.culler.face(fan.clone().map(area).sum()) else { return Ok(()) };
    if pipeline.outline.has_slope {
        let slope = fan.max_by_key(|&part| area(part).abs()).map_or(0.0, depth_slope);
        corners.iter_mut().for_each(|corner| corner[4 + Outline::SLOPE] = slope.to_bits());
    }
    let mut stippled_pixels = 0.0;
    (0..corners.len()).try_for_each(|i| match (pipeline.shape, points[i].unmoved) {
        (Shape::Points, Some(index)) => square(sink, face, &corners[i], shaded.point_sizes[index as usize]),
        (Shape::Points, None) => Ok(()),
        _ => {
            segment(sink, face, &mut [i, (i + 1) % corners.len()].map(|end| corners[end].clone()), &mut stippled_pixels)
        }
    })
}
