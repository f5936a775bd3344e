//! Vectors and matrices: everything that is a sum of products. The vectors of one call have the same, non-zero, length.

use super::fields::SIGN_BIT;
use super::{Algebra, Number};
use smallvec::SmallVec;

type Vector = SmallVec<[Number; 4]>;

/// A matrix of at least one row and one column, stored column by column.
#[derive(Clone, Debug)]
pub struct Matrix {
    numbers: SmallVec<[Number; 16]>,
    rows: usize,
}

impl Matrix {
    /// The matrix whose columns, of `rows` numbers each, follow one another in `numbers`.
    pub fn new(numbers: &[Number], rows: usize) -> Self {
        Self { numbers: numbers.into(), rows }
    }

    fn from_fn(columns: usize, rows: usize, at: impl Fn(usize, usize) -> Number) -> Self {
        Self { numbers: (0..columns * rows).map(|i| at(i / rows, i % rows)).collect(), rows }
    }

    /// The columns, one after another.
    pub fn numbers(&self) -> &[Number] {
        &self.numbers
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.numbers.len() / self.rows
    }

    fn at(&self, column: usize, row: usize) -> Number {
        self.numbers[column * self.rows + row]
    }

    /// Rows for columns.
    pub fn transposed(&self) -> Self {
        Self::from_fn(self.rows, self.columns(), |column, row| self.at(row, column))
    }

    fn without(&self, column: usize, row: usize) -> Self {
        let skip = |index: usize, gone: usize| index + usize::from(index >= gone);
        Self::from_fn(self.columns() - 1, self.rows - 1, |c, r| self.at(skip(c, column), skip(r, row)))
    }
}

impl Algebra<'_> {
    /// `x * (1 - t) + y * t`, which is exact at both ends.
    pub fn mix(self, x: Number, y: Number, t: Number) -> Number {
        // The shorter form makes NaN of an infinite `x`.
        let kept = match self.fuses && !self.is_strict {
            true => self.neg_mul_add(x, t, x),
            false => self.mul(x, self.sub(self.constant(t, 1.0), t)),
        };
        self.mul_add(y, t, kept)
    }

    /// The Hermite step from 0 at `low` to 1 at `high`.
    pub fn smoothstep(self, low: Number, high: Number, x: Number) -> Number {
        let [zero, one, two, three] = [0.0, 1.0, 2.0, 3.0].map(|value| self.constant(x, value));
        let t = self.clamp(self.div(self.sub(x, low), self.sub(high, low)), zero, one);
        self.mul(self.mul(t, t), self.neg_mul_add(t, two, three))
    }

    fn sum_of_products(self, count: usize, factors: impl Fn(usize) -> (Number, Number)) -> Number {
        let (x, y) = factors(0);
        (1..count).map(factors).fold(self.mul(x, y), |sum, (x, y)| self.mul_add(x, y, sum))
    }

    /// The dot product.
    pub fn dot(self, x: &[Number], y: &[Number]) -> Number {
        self.sum_of_products(x.len(), |i| (x[i], y[i]))
    }

    /// The Euclidean length.
    pub fn length(self, x: &[Number]) -> Number {
        if let &[scalar] = x { self.abs(scalar) } else { self.sqrt(self.dot(x, x)) }
    }

    /// `x` over its length.
    pub fn normalize(self, x: &[Number]) -> Vector {
        let scale = self.inverse_sqrt(self.dot(x, x));
        x.iter().map(|&x| self.mul(x, scale)).collect()
    }

    /// The cross product.
    pub fn cross(self, x: [Number; 3], y: [Number; 3]) -> Vector {
        [(1, 2), (2, 0), (0, 1)].iter().map(|&(i, j)| self.neg_mul_add(x[j], y[i], self.mul(x[i], y[j]))).collect()
    }

    /// `normal` if `incident` runs against `reference`, and its opposite otherwise.
    pub fn face_forward(self, normal: &[Number], incident: &[Number], reference: &[Number]) -> Vector {
        let flip = self.b.and_not(self.lt(self.dot(reference, incident), self.constant(normal[0], 0.0)), SIGN_BIT);
        normal.iter().map(|&x| x.with_top(self.b.xor(x.top(), flip))).collect()
    }

    /// `incident` mirrored at the surface with this unit normal.
    pub fn reflect(self, incident: &[Number], normal: &[Number]) -> Vector {
        let twice = self.mul(self.dot(normal, incident), self.constant(normal[0], 2.0));
        incident.iter().zip(normal).map(|(&i, &n)| self.neg_mul_add(twice, n, i)).collect()
    }

    /// `incident` bent by the ratio of indices `eta`; zero on total reflection.
    pub fn refract(self, incident: &[Number], normal: &[Number], eta: Number) -> Vector {
        let (cosine, [zero, one]) = (self.dot(normal, incident), [0.0, 1.0].map(|value| self.constant(eta, value)));
        let k = self.neg_mul_add(self.mul(eta, eta), self.neg_mul_add(cosine, cosine, one), one);
        let along_normal = self.mul_add(eta, cosine, self.sqrt(k));
        let bend = |(&i, &n)| {
            Number::select(self.b, self.lt(k, zero), zero, self.neg_mul_add(along_normal, n, self.mul(eta, i)))
        };
        incident.iter().zip(normal).map(bend).collect()
    }

    /// The product of `left` and a matrix with as many rows as it has columns.
    pub fn product(self, left: &Matrix, right: &Matrix) -> Matrix {
        Matrix::from_fn(right.columns(), left.rows, |column, row| {
            self.sum_of_products(right.rows, |i| (left.at(i, row), right.at(column, i)))
        })
    }

    /// The determinant of a square matrix, expanded along its first column. The builder merges equal minors.
    pub fn determinant(self, matrix: &Matrix) -> Number {
        if matrix.rows == 1 {
            return matrix.at(0, 0);
        }
        let minor = |row| self.determinant(&matrix.without(0, row));
        (1..matrix.rows).fold(self.mul(matrix.at(0, 0), minor(0)), |sum, row| match row % 2 {
            0 => self.mul_add(matrix.at(0, row), minor(row), sum),
            _ => self.neg_mul_add(matrix.at(0, row), minor(row), sum),
        })
    }

    /// The inverse of a square matrix of at least two rows, by its cofactors.
    pub fn inverse(self, matrix: &Matrix) -> Matrix {
        let scale = self.div(self.constant(matrix.at(0, 0), 1.0), self.determinant(matrix));
        let scales = [scale, self.neg(scale)];
        Matrix::from_fn(matrix.rows, matrix.rows, |column, row| {
            self.mul(self.determinant(&matrix.without(row, column)), scales[(column + row) % 2])
        })
    }
}
