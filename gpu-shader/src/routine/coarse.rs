//! Shades fragments of several pixels, after "Fragment Shading Rates" in the Vulkan specification.
//!
//! A quad of such fragments is a *block* of quads of pixels, and a batch is two blocks. Tests and writes go pixel by
//! pixel, in *parts*: each has the same quad of both blocks. The shader runs once between them.

use super::batch::{Batch, Sample, any_sample};
use super::link::Linker;
use super::output::PerSample;
use crate::ir::{Builder, LANES, QUAD_LANES, Value};
use gpu_core::state::FragmentSize;

/// Where a lane lies in its quad.
fn place_in_quad(lane: u32) -> [u32; 2] {
    [lane % 2, lane / 2 % 2]
}

/// The lane at `[x, y]` of the quad that `lane` is in.
fn lane_at(lane: u32, [x, y]: [u32; 2]) -> u32 {
    lane - lane % QUAD_LANES + 2 * y + x
}

/// The lane of the fragment that has the pixel in `lane` of `part`.
fn fragment_lane(size: FragmentSize, part: u32, lane: u32) -> u32 {
    let [width, height] = size.sides();
    let [x, y] = place_in_quad(lane);
    lane_at(lane, [(part % width * 2 + x) / width, (part / width * 2 + y) / height])
}

/// Where the pixel at `[right, down]` of the fragment in `lane` is among the lanes of all parts.
fn pixel_lane(size: FragmentSize, [right, down]: [u32; 2], lane: u32) -> u32 {
    let [width, height] = size.sides();
    let [across, below] = place_in_quad(lane);
    let [x, y] = [across * width + right, below * height + down];
    (y / 2 * width + x / 2) * LANES as u32 + lane_at(lane, [x % 2, y % 2])
}

/// The pixels of a fragment, row by row.
fn pixels(size: FragmentSize) -> impl Iterator<Item = [u32; 2]> + Clone {
    let [width, _] = size.sides();
    (0..size.pixels()).map(move |pixel| [pixel % width, pixel / width])
}

/// The coverage of each sample of each pixel of the fragments, from that of each part.
fn gather<'a>(b: &Builder, size: FragmentSize, parts: impl Iterator<Item = &'a PerSample>) -> Vec<Value> {
    let mut ballots: Vec<Value> = Vec::new();
    for (part, covered) in (0..).zip(parts) {
        ballots.resize(covered.len(), b.word(0));
        for (all, &covered) in ballots.iter_mut().zip(covered) {
            *all = b.or(*all, b.shl(b.ballot(covered), part * LANES as u32));
        }
    }
    let of_pixel =
        |pixel| ballots.iter().map(move |&all| b.shl(all, b.lanes(|lane| 31 - pixel_lane(size, pixel, lane))));
    pixels(size).flat_map(of_pixel).collect()
}

/// The samples of all pixels of a fragment, as seen from its centre.
fn samples_of_fragment(b: &Builder, size: FragmentSize, of_pixel: &[Sample]) -> Vec<Sample> {
    let mut samples = Vec::new();
    for pixel in pixels(size) {
        let from_centre = |axis: usize| pixel[axis] as f32 - (size.sides()[axis] - 1) as f32 / 2.0;
        let moved = |sample: &Sample| [0, 1].map(|axis| b.fadd(sample.offset[axis], from_centre(axis)));
        samples.extend(of_pixel.iter().map(|sample| Sample { offset: moved(sample), ..*sample }));
    }
    samples
}

/// Tests, shades and writes the parts of one batch, each with the samples that its triangle covers.
pub fn shade(parts: &[(Batch, PerSample)], linker: &Linker) {
    let (first, _) = parts[0];
    let b = first.b;
    let size = first.key.fragment_size;
    let admitted: Vec<_> = parts.iter().map(|(part, covered)| part.before_shader(linker.shader, covered)).collect();
    let rasterized = gather(b, size, parts.iter().map(|(_, covered)| covered));
    let live = gather(b, size, admitted.iter().map(|admitted| &admitted.live));
    let any_live = admitted.iter().fold(b.word(0), |any, admitted| b.or(any, any_sample(b, &admitted.live)));
    // How far the first pixel of a lane's fragment lies past that lane's pixel in the first part.
    let skipped = |axis: usize, lane: u32| place_in_quad(lane)[axis] * (size.sides()[axis] - 1);
    let to_centre = |axis: usize, lane: u32| skipped(axis, lane) as f32 + (size.sides()[axis] - 1) as f32 / 2.0;
    let fragments = Batch {
        pixel: [0, 1].map(|axis| b.iadd(first.pixel[axis], b.lanes(|lane| skipped(axis, lane)))),
        centre: [0, 1].map(|axis| b.fadd(first.centre[axis], b.lanes(|lane| to_centre(axis, lane).to_bits()))),
        samples: &samples_of_fragment(b, size, first.samples),
        ..first
    };
    b.when(b.any(any_live), || {
        let outputs = fragments.run_shader(linker, &rasterized, &live);
        for ((index, (part, _)), admitted) in (0..).zip(parts).zip(admitted) {
            let lanes = b.lanes(|lane| fragment_lane(size, index, lane));
            let spread = outputs.iter().map(|(&output, &value)| (output, b.permute(value, lanes)));
            part.after_shader(linker.shader, admitted, spread.collect());
        }
    });
}
