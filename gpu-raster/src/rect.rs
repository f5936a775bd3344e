//! Rectangles of pixels or of tiles.

use gpu_core::limits::MAX_IMAGE_SIZE;
use gpu_core::vk;
use gpu_shader::routine::tile::TILE_SIZE;

/// From `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub min: [i32; 2],
    pub max: [i32; 2],
}

impl Rect {
    pub const EMPTY: Self = Self { min: [0; 2], max: [-1; 2] };

    /// The part of `rect` that the largest image can have.
    pub fn from_vk(rect: vk::Rect2D) -> Self {
        let (start, size) = ([rect.offset.x, rect.offset.y], [rect.extent.width, rect.extent.height]);
        let end = [0, 1].map(|i| start[i].saturating_add_unsigned(size[i]).clamp(0, MAX_IMAGE_SIZE as i32));
        Self { min: start.map(|c| c.max(0)), max: end.map(|c| c - 1) }
    }

    pub fn to_vk(self) -> vk::Rect2D {
        let ([x, y], [width, height]) = (self.min, self.size().map(|side| side as u32));
        vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } }
    }

    /// The pixels whose centres are in the viewport.
    pub fn of_viewport(v: &vk::Viewport) -> Self {
        let ends = [[v.x, v.x + v.width], [v.y, v.y + v.height]];
        let pixel = |edge: f32| ((edge - 0.5).ceil() as i32).clamp(0, MAX_IMAGE_SIZE as i32);
        Self { min: ends.map(|[a, b]| pixel(a.min(b))), max: ends.map(|[a, b]| pixel(a.max(b)) - 1) }
    }

    /// The pixels of a tile.
    #[inline]
    pub fn of_tile(tile: [i32; 2]) -> Self {
        let min = tile.map(|c| c * TILE_SIZE as i32);
        Self { min, max: min.map(|c| c + TILE_SIZE as i32 - 1) }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.max[0] < self.min[0] || self.max[1] < self.min[1]
    }

    #[inline]
    pub fn contains(&self, [x, y]: [i32; 2]) -> bool {
        (self.min[0]..=self.max[0]).contains(&x) && (self.min[1]..=self.max[1]).contains(&y)
    }

    #[inline]
    pub fn intersect(&self, other: &Self) -> Self {
        Self { min: [0, 1].map(|i| self.min[i].max(other.min[i])), max: [0, 1].map(|i| self.max[i].min(other.max[i])) }
    }

    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self { min: [0, 1].map(|i| self.min[i].min(other.min[i])), max: [0, 1].map(|i| self.max[i].max(other.max[i])) }
    }

    /// The same pixels, counted from `origin`.
    #[inline]
    pub fn relative_to(&self, origin: [i32; 2]) -> Self {
        Self { min: [0, 1].map(|i| self.min[i] - origin[i]), max: [0, 1].map(|i| self.max[i] - origin[i]) }
    }

    /// The tiles that these pixels touch.
    #[inline]
    pub fn tiles(&self) -> Self {
        Self { min: self.min.map(|c| c >> TILE_SIZE.ilog2()), max: self.max.map(|c| c >> TILE_SIZE.ilog2()) }
    }

    #[inline]
    pub fn size(&self) -> [usize; 2] {
        [0, 1].map(|i| (self.max[i] + 1 - self.min[i]).max(0) as usize)
    }

    #[inline]
    pub fn area(&self) -> usize {
        self.size()[0] * self.size()[1]
    }

    /// The position of a point inside, row by row.
    #[inline]
    pub fn index_of(&self, [x, y]: [i32; 2]) -> usize {
        (y - self.min[1]) as usize * self.size()[0] + (x - self.min[0]) as usize
    }

    /// The reverse of `index_of`.
    pub fn point_at(&self, index: usize) -> [i32; 2] {
        [self.min[0] + (index % self.size()[0]) as i32, self.min[1] + (index / self.size()[0]) as i32]
    }
}
