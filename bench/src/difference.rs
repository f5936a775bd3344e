//! How far a driver's output is from that of its peers.

use anyhow::{Context, Result, ensure};
use std::path::Path;

/// Red, green, blue and alpha.
pub type Pixel = [u8; 4];

/// The pixels of a PNG file with eight bits in each of three or four channels.
pub fn read_pixels(path: &Path) -> Result<Vec<Pixel>> {
    let mut decoder = png::Decoder::new(std::fs::File::open(path).with_context(|| path.display().to_string())?);
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let mut pixels = vec![[0; 4]; reader.output_buffer_size() / size_of::<Pixel>()];
    reader.next_frame(pixels.as_flattened_mut())?;
    Ok(pixels)
}

/// Whether no channel differs by more than 8/255.
pub fn are_pixels_close(ours: Pixel, theirs: Pixel) -> bool {
    ours.into_iter().zip(theirs).all(|(ours, theirs)| ours.abs_diff(theirs) <= 8)
}

/// Whether they differ by at most a thousandth, or that share of a large number.
pub fn are_numbers_close(ours: f32, theirs: f32) -> bool {
    (ours - theirs).abs() <= 1e-3 * theirs.abs().max(1.0)
}

/// The share of the items that are close to no peer's.
pub fn share_off<T: Copy>(ours: &[T], peers: &[Vec<T>], are_close: impl Fn(T, T) -> bool) -> Result<f64> {
    ensure!(!ours.is_empty() && peers.iter().all(|peer| peer.len() == ours.len()), "the outputs differ in size");
    let off = (0..ours.len()).filter(|&i| !peers.iter().any(|peer| are_close(ours[i], peer[i])));
    Ok(off.count() as f64 / ours.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_off_if_it_is_close_to_no_peer() {
        let peers = [vec![1.0, 2.0, 3.0, 4.0], vec![1.0, 5.0, 3.0, 4.0]];
        assert_eq!(share_off(&[1.0005, 5.0, 3.1, f32::NAN], &peers, are_numbers_close).unwrap(), 0.5);
        assert!(share_off(&[1.0], &peers, are_numbers_close).is_err());
    }
}
