//! Maps directions to cube faces, after "Cube Map Face Selection" in the Vulkan specification.

use crate::ir::{Builder, Value};

const SIGN: u32 = 1 << 31;

/// The face that a direction meets.
pub struct Face<'a> {
    b: &'a Builder,
    along_y: Value,
    along_z: Value,
    /// The sign bit of the major axis.
    sign: Value,
}

impl<'a> Face<'a> {
    /// Ties go to z, then y.
    pub fn of(b: &'a Builder, direction: [Value; 3]) -> Self {
        let [x, y, z] = direction.map(|c| b.fabs(c));
        let along_z = b.and(b.fle(x, z), b.fle(y, z));
        let along_y = b.and_not(along_z, b.fle(x, y));
        let major = b.select(along_z, direction[2], b.select(along_y, direction[1], direction[0]));
        Self { b, along_y, along_z, sign: b.and(major, SIGN) }
    }

    /// The layer of the face, 0 to 5.
    pub fn index(&self) -> Value {
        let b = self.b;
        b.or(b.or(b.and(self.along_y, 2), b.and(self.along_z, 4)), b.shr(self.sign, 31))
    }

    /// A vector along the face's s and t, and outward.
    fn rotate(&self, [x, y, z]: [Value; 3]) -> [Value; 3] {
        let (b, flip) = (self.b, |c| self.b.xor(c, self.sign));
        let s = b.select(self.along_z, flip(x), b.select(self.along_y, x, b.fneg(flip(z))));
        let t = b.select(self.along_y, flip(z), b.fneg(y));
        [s, t, flip(b.select(self.along_z, z, b.select(self.along_y, y, x)))]
    }

    /// Where `direction` meets the face, from 0 to 1.
    pub fn project(&self, direction: [Value; 3]) -> [Value; 2] {
        let (b, [s, t, outward]) = (self.b, self.rotate(direction));
        [s, t].map(|c| b.mul_add(b.fdiv(c, outward), 0.5, 0.5))
    }

    /// How fast that point moves as the direction changes by `change`.
    pub fn project_gradient(&self, direction: [Value; 3], change: [Value; 3]) -> [Value; 2] {
        let b = self.b;
        let at = self.rotate(direction);
        let by = self.rotate(change);
        let scale = b.fdiv(0.5, b.fmul(at[2], at[2]));
        [0, 1].map(|i| b.fmul(b.neg_mul_add(at[i], by[2], b.fmul(by[i], at[2])), scale))
    }
}

/// The x, y and face of a texel that may lie one step past the edge of its face, so that filtering has no seams.
/// Past a corner it is one of the three texels that meet there.
pub fn wrap(b: &Builder, [x, y, face]: [Value; 3], size: Value) -> [Value; 3] {
    let side = b.int_to_float(size);
    // In half texels from the middle of the cube.
    let [s, t] = [x, y].map(|c| b.fsub(b.int_to_float(b.iadd(b.imul(c, 2), 1)), side));
    let along_y = b.shl(face, 30);
    let along_z = b.shl(face, 29);
    let sign = b.shl(face, 31);
    let flip = |c| b.xor(c, sign);
    let direction = [
        b.select(along_z, flip(s), b.select(along_y, s, flip(side))),
        b.select(along_y, flip(side), b.fneg(t)),
        b.select(along_z, flip(side), b.select(along_y, flip(t), b.fneg(flip(s)))),
    ];
    let next = Face::of(b, direction);
    let [s, t, _] = next.rotate(direction);
    let [x, y] = [s, t].map(|c| b.sclamp(b.trunc_to_int(b.fmul(b.fadd(c, side), 0.5)), 0, b.isub(size, 1)));
    [x, y, next.index()]
}
