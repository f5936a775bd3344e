//! Vectors and matrices: everything that is a sum of products.

use super::SIGN_BIT;
use super::float::inverse_sqrt;
use crate::ir::{Builder, Operand, Value};
use smallvec::SmallVec;

type Vector = SmallVec<[Value; 4]>;

/// A matrix of at least one row and one column, stored column by column.
#[derive(Clone, Debug)]
pub struct Matrix {
    words: SmallVec<[Value; 16]>,
    rows: usize,
}

impl Matrix {
    /// The matrix whose columns, of `rows` words each, follow one another in `words`.
    pub fn new(words: &[Value], rows: usize) -> Self {
        Self { words: words.into(), rows }
    }

    fn from_fn(columns: usize, rows: usize, at: impl Fn(usize, usize) -> Value) -> Self {
        Self { words: (0..columns * rows).map(|word| at(word / rows, word % rows)).collect(), rows }
    }

    /// The columns, one after another.
    pub fn words(&self) -> &[Value] {
        &self.words
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.words.len() / self.rows
    }

    fn at(&self, column: usize, row: usize) -> Value {
        self.words[column * self.rows + row]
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

/// Emits sums of products. The vectors of one call have the same, non-zero, length.
#[derive(Clone, Copy)]
pub struct Algebra<'a> {
    /// Where they go.
    pub b: &'a Builder,
    /// Whether a product and a sum may share one rounding.
    pub fuses: bool,
}

impl Algebra<'_> {
    /// `x * y + z`.
    pub fn mul_add(self, x: Value, y: impl Operand, z: impl Operand) -> Value {
        if self.fuses { self.b.mul_add(x, y, z) } else { self.b.fadd(self.b.fmul(x, y), z) }
    }

    /// `z - x * y`.
    pub fn neg_mul_add(self, x: Value, y: impl Operand, z: impl Operand) -> Value {
        if self.fuses { self.b.neg_mul_add(x, y, z) } else { self.b.fsub(z, self.b.fmul(x, y)) }
    }

    /// `x * (1 - t) + y * t`, which is exact at both ends.
    pub fn mix(self, x: Value, y: Value, t: Value) -> Value {
        let kept = if self.fuses { self.b.neg_mul_add(x, t, x) } else { self.b.fmul(x, self.b.fsub(1f32, t)) };
        self.mul_add(y, t, kept)
    }

    /// The Hermite step from 0 at `low` to 1 at `high`.
    pub fn smoothstep(self, low: Value, high: Value, x: Value) -> Value {
        let b = self.b;
        let t = b.fclamp(b.fdiv(b.fsub(x, low), b.fsub(high, low)), 0f32, 1f32);
        b.fmul(b.fmul(t, t), self.neg_mul_add(t, 2f32, 3f32))
    }

    fn sum_of_products(self, count: usize, factors: impl Fn(usize) -> (Value, Value)) -> Value {
        let (x, y) = factors(0);
        (1..count).map(factors).fold(self.b.fmul(x, y), |sum, (x, y)| self.mul_add(x, y, sum))
    }

    /// The dot product.
    pub fn dot(self, x: &[Value], y: &[Value]) -> Value {
        self.sum_of_products(x.len(), |i| (x[i], y[i]))
    }

    /// The Euclidean length.
    pub fn length(self, x: &[Value]) -> Value {
        if let &[scalar] = x { self.b.fabs(scalar) } else { self.b.sqrt(self.dot(x, x)) }
    }

    /// `x` over its length.
    pub fn normalize(self, x: &[Value]) -> Vector {
        let scale = inverse_sqrt(self.b, self.dot(x, x));
        x.iter().map(|&x| self.b.fmul(x, scale)).collect()
    }

    /// The cross product.
    pub fn cross(self, x: [Value; 3], y: [Value; 3]) -> Vector {
        [(1, 2), (2, 0), (0, 1)].iter().map(|&(i, j)| self.neg_mul_add(x[j], y[i], self.b.fmul(x[i], y[j]))).collect()
    }

    /// `normal` if `incident` runs against `reference`, and its opposite otherwise.
    pub fn face_forward(self, normal: &[Value], incident: &[Value], reference: &[Value]) -> Vector {
        let flip = self.b.and_not(self.b.flt(self.dot(reference, incident), 0f32), SIGN_BIT);
        normal.iter().map(|&x| self.b.xor(x, flip)).collect()
    }

    /// `incident` mirrored at the surface with this unit normal.
    pub fn reflect(self, incident: &[Value], normal: &[Value]) -> Vector {
        let twice = self.b.fmul(self.dot(normal, incident), 2f32);
        incident.iter().zip(normal).map(|(&i, &n)| self.neg_mul_add(twice, n, i)).collect()
    }

    /// `incident` bent by the ratio of indices `eta`; zero on total reflection.
    pub fn refract(self, incident: &[Value], normal: &[Value], eta: Value) -> Vector {
        let (b, cosine) = (self.b, self.dot(normal, incident));
        let k = self.neg_mul_add(b.fmul(eta, eta), self.neg_mul_add(cosine, cosine, 1f32), 1f32);
        let along_normal = self.mul_add(eta, cosine, b.sqrt(k));
        let bend = |(&i, &n)| b.select(b.flt(k, 0f32), 0f32, self.neg_mul_add(along_normal, n, b.fmul(eta, i)));
        incident.iter().zip(normal).map(bend).collect()
    }

    /// The product of `left` and a matrix with as many rows as it has columns.
    pub fn product(self, left: &Matrix, right: &Matrix) -> Matrix {
        Matrix::from_fn(right.columns(), left.rows, |column, row| {
            self.sum_of_products(right.rows, |i| (left.at(i, row), right.at(column, i)))
        })
    }

    /// The determinant of a square matrix, expanded along its first column. The builder merges equal minors.
    pub fn determinant(self, matrix: &Matrix) -> Value {
        if matrix.rows == 1 {
            return matrix.at(0, 0);
        }
        let minor = |row| self.determinant(&matrix.without(0, row));
        (1..matrix.rows).fold(self.b.fmul(matrix.at(0, 0), minor(0)), |sum, row| match row % 2 {
            0 => self.mul_add(matrix.at(0, row), minor(row), sum),
            _ => self.neg_mul_add(matrix.at(0, row), minor(row), sum),
        })
    }

    /// The inverse of a square matrix of at least two rows, by its cofactors.
    pub fn inverse(self, matrix: &Matrix) -> Matrix {
        let scale = self.b.fdiv(1f32, self.determinant(matrix));
        let scales = [scale, self.b.fneg(scale)];
        Matrix::from_fn(matrix.rows, matrix.rows, |column, row| {
            self.b.fmul(self.determinant(&matrix.without(row, column)), scales[(column + row) % 2])
        })
    }
}
