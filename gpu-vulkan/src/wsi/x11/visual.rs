//! How a visual lays its pixels out, and the conversion of ours to that.

use crate::wsi::PIXEL_BYTES;
use x11rb::protocol::xproto::{ImageOrder, Setup, VisualClass};

/// Where our pixels have blue, green and red.
const OWN_MASKS: [u32; 3] = [0xff, 0xff00, 0xff_0000];

/// The pixels of a visual whose colours are not looked up in a palette.
#[derive(Clone, Copy, Debug)]
pub struct PixelLayout {
    pub depth: u8,
    pixel_bytes: usize,
    /// Each row takes a multiple of this.
    row_unit_bytes: usize,
    is_big_endian: bool,
    /// The bits of blue, green and red.
    masks: [u32; 3],
}

impl PixelLayout {
    /// None if the visual has a palette, or pixels that are not whole bytes.
    pub fn of(setup: &Setup, visual_id: u32) -> Option<Self> {
        let depths = setup.roots.iter().flat_map(|screen| &screen.allowed_depths);
        let mut visuals = depths.flat_map(|depth| depth.visuals.iter().map(|visual| (depth.depth, visual)));
        let (depth, visual) = visuals.find(|(_, visual)| visual.visual_id == visual_id)?;
        let format = setup.pixmap_formats.iter().find(|format| format.depth == depth)?;
        let has_channels = matches!(visual.class, VisualClass::TRUE_COLOR | VisualClass::DIRECT_COLOR);
        (has_channels && matches!(format.bits_per_pixel, 8 | 16 | 24 | 32)).then_some(Self {
            depth,
            pixel_bytes: usize::from(format.bits_per_pixel / 8),
            row_unit_bytes: usize::from(format.scanline_pad / 8).max(1),
            is_big_endian: setup.image_byte_order == ImageOrder::MSB_FIRST,
            masks: [visual.blue_mask, visual.green_mask, visual.red_mask],
        })
    }

    /// The bits of the depth that no colour has.
    pub fn alpha_mask(self) -> u32 {
        let all = !u32::MAX.unbounded_shl(self.depth.into());
        self.masks.iter().fold(all, |rest, mask| rest & !mask)
    }

    /// The bytes from one row of an image to the next.
    pub fn row_pitch_bytes(self, width: u32) -> usize {
        (width as usize * self.pixel_bytes).next_multiple_of(self.row_unit_bytes)
    }

    /// What turns our pixels into these, unless they are the same.
    pub fn converter(self) -> Option<Box<Converter>> {
        if self.pixel_bytes == PIXEL_BYTES as usize && self.masks == OWN_MASKS && !self.is_big_endian {
            return None;
        }
        let [blue, green, red] = self.masks;
        let table = |mask| std::array::from_fn(|value| self.in_memory_order(scaled(value as u8, mask)));
        let channels = [blue, green, red, self.alpha_mask()].map(table);
        Some(Box::new(Converter { pixel_bytes: self.pixel_bytes, channels }))
    }

    /// A word whose low bytes are those of `pixel`, in the server's order.
    fn in_memory_order(self, pixel: u32) -> u32 {
        if self.is_big_endian { pixel.swap_bytes() >> (8 * (size_of::<u32>() - self.pixel_bytes)) } else { pixel }
    }
}

/// The value in the bits of `mask` that is nearest to `value` 255ths.
fn scaled(value: u8, mask: u32) -> u32 {
    let shift = mask.trailing_zeros();
    let greatest = u64::from(mask.unbounded_shr(shift));
    let nearest = (u64::from(value) * greatest + 127) / 255;
    (nearest as u32).unbounded_shl(shift)
}

/// Turns our pixels into those of one visual.
pub struct Converter {
    pixel_bytes: usize,
    /// For blue, green, red and alpha: the bits that each value sets.
    channels: [[u32; 256]; 4],
}

impl Converter {
    pub fn convert_row(&self, from: &[u8], to: &mut [u8]) {
        match self.pixel_bytes {
            1 => self.convert::<1>(from, to),
            2 => self.convert::<2>(from, to),
            3 => self.convert::<3>(from, to),
            _ => self.convert::<4>(from, to),
        }
    }

    fn convert<const BYTES: usize>(&self, from: &[u8], to: &mut [u8]) {
        let (ours, _) = from.as_chunks::<4>();
        let (theirs, _) = to.as_chunks_mut::<BYTES>();
        for (values, place) in ours.iter().zip(theirs) {
            let parts = self.channels.iter().zip(values).map(|(table, &value)| table[usize::from(value)]);
            let pixel = parts.fold(0, |all, part| all | part);
            place.copy_from_slice(&pixel.to_le_bytes()[..BYTES]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes of full red, half green and no blue.
    fn orange(depth: u8, pixel_bytes: usize, masks: [u32; 3], is_big_endian: bool) -> Vec<u8> {
        let layout = PixelLayout { depth, pixel_bytes, row_unit_bytes: 4, is_big_endian, masks };
        let mut bytes = vec![0; pixel_bytes];
        layout.converter().unwrap().convert_row(&[0, 128, 255, 255], &mut bytes);
        bytes
    }

    #[test]
    fn each_layout_gets_its_nearest_colour_in_its_byte_order() {
        let deep = [0x3ff, 0x3ff << 10, 0x3ff << 20];
        assert_eq!(orange(30, 4, deep, false), (1023u32 << 20 | 514 << 10).to_le_bytes());
        assert_eq!(orange(32, 4, deep, false), (3u32 << 30 | 1023 << 20 | 514 << 10).to_le_bytes());
        assert_eq!(orange(16, 2, [0x1f, 0x7e0, 0xf800], true), (31u16 << 11 | 32 << 5).to_be_bytes());
        assert_eq!(orange(24, 3, OWN_MASKS, false), [0, 128, 255]);
        assert_eq!(orange(24, 4, OWN_MASKS, true), [0, 255, 128, 0]);
    }
}
