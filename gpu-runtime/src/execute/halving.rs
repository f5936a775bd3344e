//! The blit that makes most mip levels: bytes to half their width and height. Each is the mean of four, so no routine
//! has to be compiled, and none has to find texels by their coordinates.

use gpu_core::format::{Format, Numeric};

/// Whether each byte of a texel is a channel that is linear in light.
pub fn suits(format: Format) -> bool {
    let has_only_bytes = format.channels().into_iter().flatten().all(|channel| channel.bits == u8::BITS);
    format.is_plain() && format.numeric() == Numeric::Unorm && has_only_bytes && matches!(format.bytes(), 1 | 2 | 4)
}

/// Makes a row from two that are twice as long, of a format that [`suits`].
pub fn halve(format: Format, rows: [&[u8]; 2], to: &mut [u8]) {
    match format.bytes() {
        1 => halve_texels::<1>(rows, to),
        2 => halve_texels::<2>(rows, to),
        _ => halve_texels::<4>(rows, to),
    }
}

fn halve_texels<const BYTES: usize>(rows: [&[u8]; 2], to: &mut [u8]) {
    /// The even bytes of a word, each with room for a sum.
    const EVEN: u32 = 0x00ff_00ff;
    const ONES: u32 = 0x0001_0001;
    // A tie goes to the even code, so that levels do not drift in brightness.
    let quarter = |sums: u32| ((sums + ONES + ((sums >> 2) & ONES)) >> 2) & EVEN;
    let word = |texel: [u8; BYTES]| u32::from_le_bytes(std::array::from_fn(|i| texel.get(i).copied().unwrap_or(0)));
    let [upper, lower] = rows.map(|row| row.as_chunks::<BYTES>().0.as_chunks::<2>().0);
    for ((upper, lower), texel) in upper.iter().zip(lower).zip(to.as_chunks_mut::<BYTES>().0) {
        let words = [word(upper[0]), word(upper[1]), word(lower[0]), word(lower[1])];
        let even = quarter(words.iter().map(|word| word & EVEN).sum());
        let odd = quarter(words.iter().map(|word| (word >> 8) & EVEN).sum());
        texel.copy_from_slice(&(even | odd << 8).to_le_bytes()[..BYTES]);
    }
}
