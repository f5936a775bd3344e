//! Arithmetic on bounds and transforms. Bounds err on the large side, by enough to hide no hit.

use crate::Matrix;
use crate::tree::{Bounds, NOWHERE, Tree, WIDTH};

/// The triangle test moves a vertex by a few roundings of the triangle's size. Bounds grow by this share to hold that.
const PRIMITIVE_MARGIN: f32 = 1.0 / (1 << 20) as f32;
/// Moving a ray into an instance rounds by a share of its coordinates, too.
const INSTANCE_MARGIN: f32 = 1.0 / (1 << 19) as f32;

/// The lesser, and `b` if either is NaN. Unlike `f32::min` it is one instruction, and the same on every host.
#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn union(a: Bounds, b: Bounds) -> Bounds {
    std::array::from_fn(|axis| [lesser(a[axis][0], b[axis][0]), greater(a[axis][1], b[axis][1])])
}

#[inline(always)]
pub fn triangle_bounds([a, b, c]: &[[f32; 3]; 3]) -> Bounds {
    std::array::from_fn(|i| [lesser(lesser(a[i], b[i]), c[i]), greater(greater(a[i], b[i]), c[i])])
}

/// Grows `bounds` by a share of their size, and by at least one step of each coordinate.
#[inline(always)]
pub fn with_margin(bounds: Bounds) -> Bounds {
    let size = bounds.iter().fold(0.0, |size, [least, greatest]| greater(greatest - least, size));
    let margin = |plane: f32| size * PRIMITIVE_MARGIN + plane.abs() * f32::EPSILON + 1e-30;
    match bounds[0][0] <= bounds[0][1] {
        true => bounds.map(|[low, high]| [greater(low - margin(low), f32::MIN), lesser(high + margin(high), f32::MAX)]),
        false => NOWHERE,
    }
}

#[inline(always)]
pub fn is_finite(numbers: &[f32]) -> bool {
    numbers.iter().fold(true, |all, number| all & number.is_finite())
}

pub fn inverse(matrix: &Matrix) -> Option<Matrix> {
    let rows = matrix.map(|row| row.map(f64::from));
    let cofactor = |row: usize, column: usize| {
        let ([a, b], [i, j]) = ([rows[(row + 1) % 3], rows[(row + 2) % 3]], [(column + 1) % 3, (column + 2) % 3]);
        a[i] * b[j] - a[j] * b[i]
    };
    let scale = 1.0 / (0..3).map(|column| rows[0][column] * cofactor(0, column)).sum::<f64>();
    let inverse = [0, 1, 2].map(|row| {
        let [x, y, z] = [0, 1, 2].map(|column| cofactor(column, row) * scale);
        [x, y, z, -(x * rows[0][3] + y * rows[1][3] + z * rows[2][3])].map(|number| number as f32 + 0.0)
    });
    is_finite(inverse.as_flattened()).then_some(inverse)
}

/// The bounds of `bottom` under `matrix`. Those of the root's children are tighter than the root's, once turned.
pub fn placed_bounds(bottom: &Tree, matrix: &Matrix) -> Option<Bounds> {
    let root = bottom.node(0)?;
    let place = |bounds: Bounds| {
        matrix.map(|row| {
            let (mut least, mut greatest, mut reach) = (row[3], row[3], row[3].abs());
            for (factor, [low, high]) in row.into_iter().zip(bounds) {
                let (a, b) = (factor * low, factor * high);
                (least, greatest) = (least + lesser(a, b), greatest + greater(a, b));
                reach += greater(a.abs(), b.abs());
            }
            [greater(least - reach * INSTANCE_MARGIN, f32::MIN), lesser(greatest + reach * INSTANCE_MARGIN, f32::MAX)]
        })
    };
    let children = (0..WIDTH).map(|child| root.bounds(child)).filter(|bounds| bounds[0][0] <= bounds[0][1]);
    children.map(place).reduce(union)
}
