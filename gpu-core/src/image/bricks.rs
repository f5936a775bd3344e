//! The texels of an image that may be partly resident lie in *bricks*. A brick is a box of them that fills one sparse
//! block, row by row, and has the standard shape for their size. Bricks follow each other as texels do.

use crate::format::Format;
use crate::memory::SPARSE_BLOCK_BYTES;
use ash::vk;

/// The kind of an image's bricks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bricks {
    /// Each lies in one layer.
    Flat,
    /// Each has several slices of a volume.
    Deep,
}

impl Bricks {
    /// Those of an image of this type and format, if it can be partly resident.
    pub fn of(image_type: vk::ImageType, format: Format) -> Option<Self> {
        let is_color = format.aspects() == vk::ImageAspectFlags::COLOR && !format.is_ycbcr();
        // Shaders find the brick of a texel by shifts.
        let fits = matches!(format.bytes(), 1 | 2 | 4 | 8 | 16) && matches!(format.block(), [1, 1] | [4, 4]);
        match image_type {
            vk::ImageType::TYPE_2D if is_color && fits => Some(Self::Flat),
            vk::ImageType::TYPE_3D if is_color && fits => Some(Self::Deep),
            _ => None,
        }
    }

    /// The width, height and depth of one, in texels or blocks of `bytes` each.
    pub fn sides(self, bytes: u32) -> [u32; 3] {
        let bits = SPARSE_BLOCK_BYTES.ilog2() - bytes.ilog2();
        let bits_of_sides = match self {
            Self::Flat => [bits.div_ceil(2), bits / 2, 0],
            Self::Deep => [bits.div_ceil(3), (bits + 1) / 3, bits / 3],
        };
        bits_of_sides.map(|bits| 1 << bits)
    }

    /// The same in the texels of `format`.
    pub fn texel_sides(self, format: Format) -> [u32; 3] {
        let [width, height, depth] = self.sides(format.bytes());
        let [across, down] = format.block();
        [width * across, height * down, depth]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shapes_are_the_standard_ones() {
        let flat = [[256, 256, 1], [256, 128, 1], [128, 128, 1], [128, 64, 1], [64, 64, 1]];
        let deep = [[64, 32, 32], [32, 32, 32], [32, 32, 16], [32, 16, 16], [16, 16, 16]];
        assert_eq!([1, 2, 4, 8, 16].map(|bytes| Bricks::Flat.sides(bytes)), flat);
        assert_eq!([1, 2, 4, 8, 16].map(|bytes| Bricks::Deep.sides(bytes)), deep);
    }
}
