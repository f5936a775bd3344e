//! Tiles, in few bytes.

use crate::rect::Rect;

/// One tile of one layer. They are ordered as they lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub layer: u16,
    pub y: u8,
    pub x: u8,
}

impl Place {
    #[inline]
    pub fn new(layer: u32, [x, y]: [i32; 2]) -> Self {
        Self { layer: layer as u16, y: y as u8, x: x as u8 }
    }

    #[inline]
    pub fn tile(self) -> [i32; 2] {
        [self.x.into(), self.y.into()]
    }
}

/// The lowest x and y and the highest x and y of some tiles.
#[derive(Clone, Copy, Debug, Default)]
pub struct TileBox(pub [u8; 4]);

impl TileBox {
    #[inline]
    pub fn new(tiles: &Rect) -> Self {
        Self([tiles.min[0], tiles.min[1], tiles.max[0], tiles.max[1]].map(|c| c as u8))
    }

    #[inline]
    pub fn rect(self) -> Rect {
        let [left, top, right, bottom] = self.0.map(i32::from);
        Rect { min: [left, top], max: [right, bottom] }
    }
}
