//! Calls of Rust for each lane, and the functions of that kind which `libm` lacks.

use super::Precise;
use crate::ir::{LANES, Lanes, Memory, Op, TRUE, Value};
use crate::math::Number::{self, Pair};
use std::f64::consts::PI;

/// A function of one or two doubles.
pub type Function = fn(f64, f64) -> f64;

/// The lanes that count, and the low and the high words of two operands. The result replaces the first.
type Call = [Lanes; 5];

/// A `HostFunction`.
///
/// # Safety
/// `function` is the address of a [`Function`], and `call` points at a [`Call`].
unsafe extern "C" fn run(function: usize, call: *mut u8, _: *mut u8, _: bool) {
    // SAFETY: `function` is the address of a `Function`, and `call` points at a `Call`.
    let (function, call) = unsafe {
        (
            std::mem::transmute::<*const (), Function>(std::ptr::with_exposed_provenance(function)),
            &mut *call.cast::<Call>(),
        )
    };
    let lanes = call[0];
    for lane in (0..LANES).filter(|&lane| (lanes[lane] as i32) < 0) {
        let operand = |row: usize| f64::from_bits(u64::from(call[row + 1][lane]) << 32 | u64::from(call[row][lane]));
        let result = function(operand(1), operand(3));
        // Which NaN comes out depends on the host.
        let bits = if result.is_nan() { f64::NAN } else { result }.to_bits();
        [call[1][lane], call[2][lane]] = [bits as u32, (bits >> 32) as u32];
    }
}

impl Precise<'_> {
    fn call(self, function: Function, lanes: Value, x: Number, y: Number) -> Number {
        let b = self.b;
        let call = b
            .offset(b.emit(Op::Private, &[]), *self.rows.0.get_or_init(|| b.reserve_private(size_of::<Call>() as u32)));
        let row = |row: usize| b.row(call, (row * size_of::<Lanes>()) as u32, Memory::Exclusive);
        for (index, word) in
            [lanes].into_iter().chain([x, y].into_iter().flat_map(|x| self.widen(x).pair(b))).enumerate()
        {
            b.store(row(index), 4, TRUE, &[word]);
        }
        b.host(run, (function as *const ()).expose_provenance(), [call, call]);
        self.narrow(Pair([1, 2].map(|index| b.load(row(index), 4)[0])), x)
    }

    /// `function` in doubles, as wide as `x`.
    pub fn lane_by_lane(self, function: Function, x: Number, y: Number) -> Number {
        self.call(function, self.b.active(), x, y)
    }

    /// `function` of `x` and `y` where `is_hard` holds, and `easy` elsewhere.
    pub(super) fn or_lane_by_lane(
        self,
        easy: Number,
        is_hard: Value,
        function: Function,
        [x, y]: [Number; 2],
    ) -> Number {
        let lanes = self.b.and(is_hard, self.b.active());
        let mixed = || self.select(is_hard, self.call(function, lanes, x, y), easy).words();
        match self.b.constant(is_hard) {
            Some(0) => easy,
            _ => Number::from_words(&self.b.branch(self.b.any(lanes), mixed, || easy.words())),
        }
    }
}

/// `sin(π x)`.
pub fn sin_pi(x: f64) -> f64 {
    // These steps are exact.
    let turn = x - 2.0 * (x / 2.0).round_ties_even();
    match turn.abs().min(1.0 - turn.abs()) {
        0.0 => 0f64.copysign(x),
        near => libm::sin(PI * near).copysign(turn),
    }
}

/// `cos(π x)`.
pub fn cos_pi(x: f64) -> f64 {
    match (x - 2.0 * (x / 2.0).round_ties_even()).abs() {
        turn @ ..0.25 => libm::cos(PI * turn),
        turn => libm::sin(PI * (0.5 - turn)),
    }
}

/// Root `n` of `x`.
pub fn root(x: f64, n: f64) -> f64 {
    let is_odd = n % 2.0 != 0.0;
    if n == 0.0 || (x < 0.0 && !is_odd) {
        return f64::NAN;
    }
    // A large logarithm would magnify the rounding of the exponent, so that is made up for.
    let exponent = 1.0 / n;
    let mut root = libm::pow(x.abs(), exponent);
    let lost = libm::fma(-exponent, n, 1.0) / n;
    if root.is_normal() {
        root += root * (lost * libm::log(x.abs()));
    }
    if is_odd { root.copysign(x) } else { root }
}

/// The sign of the gamma function, or zero at a pole.
pub fn gamma_sign(x: f64) -> f64 {
    if x <= 0.0 && x.fract() == 0.0 { 0.0 } else { libm::lgamma_r(x).1.into() }
}
