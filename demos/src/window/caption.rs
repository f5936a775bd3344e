//! Writes the frame time into the corner of a window's pixels.

const GLYPH_ROWS: usize = 5;
/// Three columns and a gap.
const ADVANCE: usize = 4;
const MARGIN: usize = 2;
/// Some compositors take the top byte of a pixel as its alpha.
pub const OPAQUE: u32 = 0xff00_0000;

/// One octal digit for each row, from the top.
fn glyph(character: char) -> u32 {
    const DIGITS: [u32; 10] =
        [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717];
    match character {
        '.' => 0o00002,
        'M' => 0o57755,
        'S' => 0o34216,
        digit => digit.to_digit(10).map_or(0, |digit| DIGITS[digit as usize]),
    }
}

/// Draws white on a darkened box, with dots of `scale` pixels. What does not fit is cut off.
pub fn draw_milliseconds(pixels: &mut [u32], width: usize, scale: usize, milliseconds: f32) {
    let glyphs: Vec<u32> = format!("{milliseconds:.1} MS").chars().map(glyph).collect();
    let is_lit = |x: usize, y: usize| {
        let (x, y) = ((x / scale).checked_sub(MARGIN)?, (y / scale).checked_sub(MARGIN)?);
        let row = glyphs.get(x / ADVANCE)? >> (3 * (GLYPH_ROWS - 1).checked_sub(y)?);
        Some(row & (4 >> (x % ADVANCE)) != 0)
    };
    let size = [glyphs.len() * ADVANCE - 1, GLYPH_ROWS].map(|dots| (dots + 2 * MARGIN) * scale);
    for (y, row) in pixels.chunks_exact_mut(width).take(size[1]).enumerate() {
        for (x, pixel) in row.iter_mut().take(size[0]).enumerate() {
            *pixel = if is_lit(x, y) == Some(true) { u32::MAX } else { OPAQUE | (*pixel >> 2 & 0x3f3f3f) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tiny_window_shows_the_start() {
        let mut pixels = [0; 6 * 4];
        draw_milliseconds(&mut pixels, 6, 1, 7.0);
        assert_eq!(pixels.map(|pixel| pixel & 1)[12..], [0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 1, 0]);
    }
}
