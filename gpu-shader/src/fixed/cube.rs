//! Maps directions to cube faces, after "Cube Map Face Selection" in the Vulkan specification.

use crate::ir::{Builder, Lanes, Value};
use std::sync::LazyLock;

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

/// The x, y and face of a texel that lies one step past the edge of its face, by way of its direction.
fn reproject(b: &Builder, [x, y, face]: [Value; 3], size: Value) -> [Value; 3] {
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

/// The bits of a *crossing*, which says where a step over an edge leads. The lowest three are the face.
const RUNS_ALONG_X: u32 = 7;
const RUNS_BACKWARDS: u32 = 6;
const IS_AT_FAR_SIDE: u32 = 5;

/// For each face, a byte with the crossing of its left, right, upper and lower edge.
static CROSSINGS: LazyLock<Lanes> = LazyLock::new(|| {
    const SIZE: i32 = 4;
    let b = &Builder::new();
    let mut crossings = Lanes::default();
    // The second texel along each edge shows both the axis and the way that the edge runs on the next face.
    for (edge, start) in [[-1, 1], [SIZE, 1], [1, -1], [1, SIZE]].into_iter().enumerate() {
        let [x, y] = start.map(|coordinate| b.word(coordinate as u32));
        let found = reproject(b, [x, y, b.lanes(|lane| lane % 6)], b.word(SIZE as u32));
        let [x, y, face] = found.map(|value| b.function().constant_lanes(value).expect("constants fold"));
        for (lane, crossings) in crossings.iter_mut().enumerate() {
            let runs_along_x = matches!(x[lane], 1 | 2);
            let [along, across] = if runs_along_x { [x[lane], y[lane]] } else { [y[lane], x[lane]] };
            let flags = [(runs_along_x, RUNS_ALONG_X), (along == 2, RUNS_BACKWARDS), (across != 0, IS_AT_FAR_SIDE)];
            let crossing = flags.into_iter().fold(face[lane], |all, (holds, bit)| all | u32::from(holds) << bit);
            *crossings |= crossing << (8 * edge);
        }
    }
    crossings
});

/// The x, y and face of a texel that may lie past the edge of its face, so that filtering has no seams.
/// Past a corner it is one of the three texels that meet there.
pub fn wrap(b: &Builder, [x, y]: [Value; 2], face: Value, size: Value) -> [Value; 3] {
    let last = b.isub(size, 1);
    let [has_x, has_y] = [x, y].map(|coordinate| b.ieq(b.umin(coordinate, last), coordinate));
    let edge_shift = b.select(has_x, b.select(y, 16, 24), b.select(x, 0, 8));
    let crossing = b.shr(b.permute(b.lanes(|lane| CROSSINGS[lane as usize]), face), edge_shift);
    let flag = |bit: u32| b.is_negative(b.shl(crossing, 31 - bit));
    let along = b.sclamp(b.select(has_x, x, y), 0, last);
    let along = b.select(flag(RUNS_BACKWARDS), b.isub(last, along), along);
    let across = b.and(flag(IS_AT_FAR_SIDE), last);
    let stays = b.and(has_x, has_y);
    [
        b.select(stays, x, b.select(flag(RUNS_ALONG_X), along, across)),
        b.select(stays, y, b.select(flag(RUNS_ALONG_X), across, along)),
        b.select(stays, face, b.and(crossing, 7)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_over_an_edge_leads_where_its_direction_points() {
        let b = &Builder::new();
        let face = b.lanes(|lane| lane % 6);
        for size in [1, 2, 7, 256] {
            for (along, past) in (0..size).flat_map(|along| [(along, u32::MAX), (along, size), (along, 0)]) {
                for [x, y] in [[along, past], [past, along]].map(|texel| texel.map(|coordinate| b.word(coordinate))) {
                    assert_eq!(wrap(b, [x, y], face, b.word(size)), reproject(b, [x, y, face], b.word(size)));
                }
            }
        }
    }
}
