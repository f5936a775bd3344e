//! The order in which a binned triangle lists its corners.
//!
//! Depth and varyings are interpolated from the first corner, and their rounding follows the order. So the order
//! depends only on where the corners are: a mesh that holds a triangle in both windings gets one depth for both.

use gpu_shader::routine::fragment::Triangle;

/// One of the six orders of three corners: twice the corner that comes first, plus one if the winding is reversed.
/// The area is positive afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order(pub u32);

/// For each order, the corner at each place, and the bits of an `id` that give the place of corner 0.
/// There are eight entries, so that a masked index needs no check.
static ORDERS: [([u8; 3], u32); 8] = {
    let mut orders = [([0, 1, 2], 0); 8];
    let mut order = 0;
    while order < 6 {
        let first = order / 2;
        let second = (first + 1 + order % 2) % 3;
        let third = 3 - first - second;
        let provoking = (second == 0) as u32 + 2 * (third == 0) as u32;
        orders[order as usize] = ([first, second, third], provoking << Triangle::PROVOKING_SHIFT);
        order += 1;
    }
    orders
};

impl Order {
    /// The bits that an order takes.
    pub const BITS: u32 = 7;

    /// Begins with corner `first` of a triangle whose signed area is `area`.
    #[inline]
    pub fn new(first: usize, area: i64) -> Self {
        Self(2 * first as u32 + u32::from(area < 0))
    }

    /// The highest corner, or the left one of two that are level.
    #[inline]
    pub fn top_corner(corners: [[i32; 2]; 3]) -> usize {
        let [a, b, c] = corners.map(|[x, y]| (i64::from(y) << 32) + i64::from(x));
        if c < a.min(b) { 2 } else { usize::from(b < a) }
    }

    /// Puts what belongs to three corners in this order.
    #[inline]
    pub fn apply<T: Copy>(self, corners: &[T; 3]) -> [T; 3] {
        ORDERS[(self.0 & Self::BITS) as usize].0.map(|corner| corners[usize::from(corner).min(2)])
    }

    /// The bits of a [`Triangle::id`] that say where corner 0, the provoking one, has gone.
    #[inline]
    pub fn provoking_bits(self) -> u32 {
        ORDERS[(self.0 & Self::BITS) as usize].1
    }
}
