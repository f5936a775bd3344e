//! Operations on doubles. A double is two words in each lane; to compute, its eight lanes are zipped into two *rows*
//! of four doubles, as AVX2 wants them. Folding removes the unzipping and zipping between two operations.
//!
//! A row is not lane-wise, so it must never pass through a variable or a select.

use super::{Builder, LANES, Lanes, Op, Value};
use std::array::from_fn;

const QUIET: u64 = 1 << 51;
const DEFAULT_NAN: u64 = 0xfff8 << 48;
/// How many more bits the fraction of a double has than that of a float.
const EXTRA_BITS: u32 = 29;

type Row = [f64; LANES / 2];

macro_rules! doubles {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),+) => $eval:expr,)+) => {
        /// An operation on rows. NaNs behave as they do for floats.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Double { $($(#[$doc])* $name,)+ }

        impl Double {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// How many arguments it takes.
            pub fn arity(self) -> usize {
                match self { $(Self::$name => [$(stringify!($arg)),+].len(),)+ }
            }

            /// The result, given each argument by its position.
            #[inline(always)]
            pub fn eval(self, arg: impl Fn(usize) -> Lanes) -> Lanes {
                match self { $(Self::$name => { let [$($arg),+] = from_fn(arg); $eval })+ }
            }
        }
    };
}

doubles! {
    /// The row of lanes 0, 1, 4 and 5.
    ZipFirst(low, high) => from_fn(|i| [low, high][i % 2][(i & 4) + i % 4 / 2]),
    /// The row of lanes 2, 3, 6 and 7.
    ZipSecond(low, high) => from_fn(|i| [low, high][i % 2][(i & 4) + i % 4 / 2 + 2]),
    /// The low word of each lane.
    LowWords(first, second) => from_fn(|i| [first, second][i % 4 / 2][(i & 4) + i % 2 * 2]),
    /// The high word of each lane.
    HighWords(first, second) => from_fn(|i| [first, second][i % 4 / 2][(i & 4) + i % 2 * 2 + 1]),
    /// The floats in words 0 to 3, as a row.
    Widen(x) => bytemuck::cast(from_fn::<_, 4, _>(|i| widen(x[i]))),
    /// A row as floats in words 0 to 3, ties to even, with zeros above.
    Narrow(x) => from_fn(|i| row(x).get(i).map_or(0, |&x| narrow(x))),
    /// The square root.
    Sqrt(x) => arithmetic([x], |[x]| x.sqrt()),
    /// Rounds down.
    Floor(x) => arithmetic([x], |[x]| x.floor()),
    /// Rounds up.
    Ceil(x) => arithmetic([x], |[x]| x.ceil()),
    /// Rounds toward zero.
    Trunc(x) => arithmetic([x], |[x]| x.trunc()),
    /// Rounds to the nearest whole number, ties to even.
    Round(x) => arithmetic([x], |[x]| x.round_ties_even()),
    /// `x + y`.
    Add(x, y) => arithmetic([x, y], |[x, y]| x + y),
    /// `x - y`.
    Sub(x, y) => arithmetic([x, y], |[x, y]| x - y),
    /// `x * y`.
    Mul(x, y) => arithmetic([x, y], |[x, y]| x * y),
    /// `x / y`.
    Div(x, y) => arithmetic([x, y], |[x, y]| x / y),
    /// `x` if it is less than `y`, else `y`.
    Min(x, y) => each([x, y], |[x, y]| if x < y { x } else { y }.to_bits()),
    /// `x` if it is greater than `y`, else `y`.
    Max(x, y) => each([x, y], |[x, y]| if x > y { x } else { y }.to_bits()),
    /// `x == y`, as 64 equal bits.
    Eq(x, y) => each([x, y], |[x, y]| mask(x == y)),
    /// `x != y`, as 64 equal bits.
    Ne(x, y) => each([x, y], |[x, y]| mask(x != y)),
    /// `x < y`, as 64 equal bits.
    Lt(x, y) => each([x, y], |[x, y]| mask(x < y)),
    /// `x <= y`, as 64 equal bits.
    Le(x, y) => each([x, y], |[x, y]| mask(x <= y)),
    /// `x * y + z`, rounded once.
    MulAdd(x, y, z) => arithmetic([x, y, z], |[x, y, z]| x.mul_add(y, z)),
    /// `x * y - z`, rounded once.
    MulSub(x, y, z) => arithmetic([x, y, z], |[x, y, z]| x.mul_add(y, -z)),
    /// `z - x * y`, rounded once.
    NegMulAdd(x, y, z) => arithmetic([x, y, z], |[x, y, z]| (-x).mul_add(y, z)),
}

fn row(lanes: Lanes) -> Row {
    bytemuck::cast(lanes)
}

fn mask(holds: bool) -> u64 {
    u64::from(holds).wrapping_neg()
}

#[inline(always)]
fn each<const N: usize>(args: [Lanes; N], op: impl Fn([f64; N]) -> u64) -> Lanes {
    bytemuck::cast(from_fn::<_, 4, _>(|i| op(args.map(|arg| row(arg)[i]))))
}

#[inline(always)]
fn arithmetic<const N: usize>(args: [Lanes; N], op: impl Fn([f64; N]) -> f64) -> Lanes {
    each(args, |operands| double(op(operands), operands))
}

/// The bits of `result`, with the NaN that x86 gives.
#[inline(always)]
pub(super) fn double<const N: usize>(result: f64, operands: [f64; N]) -> u64 {
    if !result.is_nan() {
        return result.to_bits();
    }
    operands.into_iter().find(|x| x.is_nan()).map_or(DEFAULT_NAN, |nan| nan.to_bits() | QUIET)
}

fn widen(bits: u32) -> u64 {
    let nan = u64::from(bits >> 31) << 63 | u64::from(bits) << EXTRA_BITS | DEFAULT_NAN & u64::MAX >> 1;
    if f32::from_bits(bits).is_nan() { nan } else { f64::from(f32::from_bits(bits)).to_bits() }
}

fn narrow(x: f64) -> u32 {
    let nan = ((x.to_bits() >> 63) << 31 | (x.to_bits() | QUIET) >> EXTRA_BITS & 0x7fff_ffff) as u32;
    if x.is_nan() { nan } else { (x as f32).to_bits() }
}

/// The argument that zipping or unzipping `x` and `y` gives back, if the opposite made them.
pub(super) fn undo(b: &Builder, op: Double, x: Value, y: Value) -> Option<Value> {
    use Double::*;
    let (makers, position) = match op {
        ZipFirst | ZipSecond => ([LowWords, HighWords], usize::from(op == ZipSecond)),
        LowWords | HighWords => ([ZipFirst, ZipSecond], usize::from(op == HighWords)),
        _ => return None,
    };
    let (x, y) = (b.inst(x), b.inst(y));
    let is_opposite = [x.op, y.op] == makers.map(Op::Double) && x.args == y.args;
    // A row from a closed construct would have to pass through a variable.
    is_opposite.then(|| x.args[position]).filter(|&original| b.is_visible(original))
}

impl Builder {
    fn rows(&self, words: [Value; 2]) -> [Value; 2] {
        [Double::ZipFirst, Double::ZipSecond].map(|op| self.emit(Op::Double(op), &words))
    }

    fn unzip(&self, rows: [Value; 2]) -> [Value; 2] {
        [Double::LowWords, Double::HighWords].map(|op| self.emit(Op::Double(op), &rows))
    }

    /// The arithmetic `op` on doubles, each its low and its high word. A comparison gives its condition twice.
    pub fn double<const N: usize>(&self, op: Double, args: [[Value; 2]; N]) -> [Value; 2] {
        let rows = args.map(|words| self.rows(words));
        self.unzip([0, 1].map(|half| self.emit(Op::Double(op), &rows.map(|rows| rows[half]))))
    }

    /// A float as a double.
    pub fn float_to_double(&self, x: Value) -> [Value; 2] {
        let orders: [Lanes; 2] = [[0, 1, 4, 5, 0, 1, 4, 5], [2, 3, 6, 7, 2, 3, 6, 7]];
        self.unzip(orders.map(|order| self.emit(Op::Double(Double::Widen), &[self.permute(x, order)])))
    }

    /// A double as a float, ties to even.
    pub fn double_to_float(&self, x: [Value; 2]) -> Value {
        let orders: [Lanes; 2] = [[0, 1, 4, 4, 2, 3, 4, 4], [4, 4, 0, 1, 4, 4, 2, 3]];
        let floats = self.rows(x).map(|row| self.emit(Op::Double(Double::Narrow), &[row]));
        self.or(self.permute(floats[0], orders[0]), self.permute(floats[1], orders[1]))
    }
}
