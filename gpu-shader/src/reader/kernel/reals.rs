//! The mathematical, common and geometric functions of `OpenCL.std`, and the tests of floats.

use super::state::Kernel;
use super::uses::FIRST;
use crate::interface::Scalar;
use crate::ir::{Builder, Value};
use crate::math::Number::{self, Word};
use crate::math::precise::{Precise, scalar};
use crate::math::{self, Algebra, integer};
use crate::reader::numbers::Numbers;
use crate::reader::parse::Instruction;
use crate::reader::state::Reader;
use crate::reader::types::Numeric;
use gpu_core::Result;
use smallvec::smallvec;
use spirv::{Op, OpenclStd100Op as Cl};

const LEAST_NORMAL_HALF: f64 = 1.0 / 16384.0;

/// The encoding of a number. A half is otherwise held as a float.
pub(super) fn to_bits(b: &Builder, x: Number, numeric: Numeric) -> Number {
    if (numeric.scalar, numeric.bits) == (Scalar::Float, 16) { x.map(|x| b.float_to_half(x)) } else { x }
}

pub(super) fn from_bits(b: &Builder, x: Number, numeric: Numeric) -> Number {
    if (numeric.scalar, numeric.bits) == (Scalar::Float, 16) { x.map(|x| b.half_to_float(x)) } else { x }
}

pub(super) fn classify(r: &mut Reader, inst: Instruction) -> Result<()> {
    let b = r.b;
    let a = Algebra::new(r.b);
    let least_normal = match r.numeric_of(inst.word(2)?)?.bits {
        16 => LEAST_NORMAL_HALF,
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    let is_finite = |x| a.lt(a.abs(x), a.constant(x, f64::INFINITY));
    let unary = |test: &dyn Fn(Number) -> Value| r.map(inst, 2, None, &|[x]| Word(test(x)));
    let binary = |test: &dyn Fn(Number, Number) -> Value| r.map(inst, 2, None, &|[x, y]| Word(test(x, y)));
    let numbers = match inst.op {
        Op::IsFinite => unary(&is_finite),
        Op::IsNormal => unary(&|x| b.and(is_finite(x), a.le(a.constant(x, least_normal), a.abs(x)))),
        Op::SignBitSet => unary(&|x| b.sar(x.top(), 31)),
        Op::LessOrGreater => binary(&|x, y| b.or(a.lt(x, y), a.lt(y, x))),
        Op::Ordered => binary(&|x, y| b.and(a.eq(x, x), a.eq(y, y))),
        _ => binary(&|x, y| b.or(a.ne(x, x), a.ne(y, y))),
    }?;
    r.define_numbers(inst, &numbers)
}

/// The quick functions of shaders, which are good enough where a program asks for no precision.
fn native_rule(op: Cl) -> Option<fn(&Builder, Value) -> Value> {
    Some(match op {
        Cl::native_sin => math::sin,
        Cl::native_cos => math::cos,
        Cl::native_tan => math::tan,
        Cl::native_exp => math::exp,
        Cl::native_exp2 => math::exp2,
        Cl::native_log => math::log,
        Cl::native_log2 => math::log2,
        _ => return None,
    })
}

fn unary_rule(op: Cl) -> Option<fn(Precise, Number) -> Number> {
    use Cl::*;
    Some(match op {
        sin | half_sin | native_sin => |p, x| p.sin(x),
        cos | half_cos | native_cos => |p, x| p.cos(x),
        tan | half_tan | native_tan => |p, x| p.tan(x),
        asin => |p, x| p.asin(x),
        acos => |p, x| p.acos(x),
        atan => |p, x| p.atan2(x, p.a.constant(x, 1.0)),
        exp | half_exp | native_exp => |p, x| p.exp(x),
        exp2 | half_exp2 | native_exp2 => |p, x| p.exp2(x),
        exp10 | half_exp10 | native_exp10 => |p, x| p.exp10(x),
        expm1 => |p, x| p.expm1(x),
        log | half_log | native_log => |p, x| p.log(x),
        log2 | half_log2 | native_log2 => |p, x| p.log2(x),
        log10 | half_log10 | native_log10 => |p, x| p.log10(x),
        log1p => |p, x| p.log1p(x),
        sinh => |p, x| p.sinh(x),
        cosh => |p, x| p.cosh(x),
        tanh => |p, x| p.tanh(x),
        erf => |p, x| p.erf(x),
        erfc => |p, x| p.erfc(x),
        round => |p, x| p.round_away(x),
        logb => |p, x| p.logb(x),
        ilogb => |p, x| Word(p.ilogb(x)),
        sign => |p, x| p.sign(x),
        _ => return None,
    })
}

/// The functions that programs seldom lean on, which run lane by lane.
fn scalar_rule(op: Cl) -> Option<scalar::Function> {
    use Cl::*;
    use std::f64::consts::PI;
    Some(match op {
        asinh => |x, _| libm::asinh(x),
        acosh => |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        atanh => |x, _| libm::atanh(x),
        asinpi => |x, _| libm::asin(x) / PI,
        acospi => |x, _| libm::acos(x) / PI,
        atanpi => |x, _| libm::atan(x) / PI,
        sinpi => |x, _| scalar::sin_pi(x),
        cospi => |x, _| scalar::cos_pi(x),
        tanpi => |x, _| scalar::sin_pi(x) / scalar::cos_pi(x),
        cbrt => |x, _| libm::cbrt(x),

        tgamma => |x, _| libm::tgamma(x),
        lgamma | lgamma_r => |x, _| libm::lgamma(x),
        atan2pi => |y, x| libm::atan2(y, x) / PI,
        remainder | remquo => libm::remainder,
        _ => return None,
    })
}

/// What rounds as the float controls say, or not at all.
fn plain_rule(op: Cl) -> Option<fn(Algebra, &[Number]) -> Number> {
    use Cl::*;
    Some(match op {
        ceil => |a, x| a.ceil(x[0]),
        floor => |a, x| a.floor(x[0]),
        trunc => |a, x| a.trunc(x[0]),
        rint => |a, x| a.round(x[0]),
        fabs => |a, x| a.abs(x[0]),
        sqrt | half_sqrt | native_sqrt => |a, x| a.sqrt(x[0]),
        rsqrt | half_rsqrt | native_rsqrt => |a, x| a.inverse_sqrt(x[0]),
        half_recip | native_recip => |a, x| a.div(a.constant(x[0], 1.0), x[0]),
        degrees => |a, x| a.mul(x[0], a.constant(x[0], 1f64.to_degrees())),
        radians => |a, x| a.mul(x[0], a.constant(x[0], 1f64.to_radians())),
        half_divide | native_divide => |a, x| a.div(x[0], x[1]),
        fmin | fmin_common => |a, x| Algebra { is_strict: false, ..a }.min_number(x[0], x[1]),
        fmax | fmax_common => |a, x| Algebra { is_strict: false, ..a }.max_number(x[0], x[1]),
        fdim => |a, x| Number::select(a.b, a.le(x[0], x[1]), a.constant(x[0], 0.0), a.sub(x[0], x[1])),
        step => |a, x| Number::select(a.b, a.lt(x[1], x[0]), a.constant(x[0], 0.0), a.constant(x[0], 1.0)),
        fma => |a, x| a.fused_mul_add(x[0], x[1], x[2]),
        // This is how clang asks for a contraction, whatever the kernel's mode.
        mad => |a, x| a.fused_mul_add(x[0], x[1], x[2]),
        mix => |a, x| a.mul_add(a.sub(x[1], x[0]), x[2], x[0]),
        smoothstep => |a, x| a.smoothstep(x[0], x[1], x[2]),
        fclamp => |a, x| {
            let a = Algebra { is_strict: false, ..a };
            a.min_number(a.max_number(x[0], x[1]), x[2])
        },
        _ => return None,
    })
}

impl Kernel<'_> {
    /// `OpFRem` and `OpFMod`, which are exact in a kernel.
    pub(super) fn remainder(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let b = r.b;
        let p = Precise::new(r.b, &self.rows);
        let numbers = r.map(inst, 2, None, &|[x, y]| {
            let rest = p.fmod(x, y);
            let has_other_sign = b.and(b.xor(rest.top(), y.top()), p.a.ne(rest, p.a.constant(x, 0.0)));
            if inst.op == Op::FRem {
                rest
            } else {
                p.copysign(Number::select(b, has_other_sign, p.a.add(rest, y), rest), y)
            }
        })?;
        r.define_numbers(inst, &numbers)
    }

    pub(super) fn real_function(&self, r: &mut Reader, inst: Instruction, op: Cl) -> Result<()> {
        let numbers = match op {
            Cl::fract | Cl::modf | Cl::frexp | Cl::sincos | Cl::lgamma_r | Cl::remquo => {
                self.two_results(r, inst, op)?
            }
            _ if op >= Cl::cross => self.geometric(r, inst, op)?,
            _ => self.componentwise(r, inst, op)?,
        };
        r.define_numbers(inst, &numbers)
    }

    fn componentwise(&self, r: &Reader, inst: Instruction, op: Cl) -> Result<Numbers> {
        use Cl::*;
        let b = r.b;
        let a = r.algebra(inst)?;
        let p = Precise::new(r.b, &self.rows);
        let numeric = r.numeric(r.result_type(inst)?)?;
        let arity = match op {
            fma | mad | mix | smoothstep | fclamp => 3,
            atan2 | atan2pi | copysign | fdim | fmax | fmin | fmax_common | fmin_common | fmod | hypot | ldexp => 2,
            maxmag | minmag | nextafter | pow | pown | powr | half_powr | native_powr | rootn | remainder | remquo => 2,
            half_divide | native_divide | step => 2,
            _ => 1,
        };
        let operands =
            (0..arity).map(|index| r.numbers(inst.word(FIRST + index)?, None)).collect::<Result<Vec<_>>>()?;
        // The translator leaves the scalar exponent of `ldexp` and the like as it is.
        let count = operands.iter().map(|operand| operand.len()).max().unwrap_or(0);
        ensure!(operands.iter().all(|operand| [1, count].contains(&operand.len())), "its operands differ in length");
        let each = |component: usize| {
            let all: Numbers = operands.iter().map(|operand| operand[component % operand.len()]).collect();
            let x = all[0];
            let y = all[arity.min(2) - 1];
            Ok(match (op, native_rule(op).filter(|_| !x.is_pair()), unary_rule(op), scalar_rule(op), plain_rule(op)) {
                (_, Some(rule), ..) => Word(rule(b, x.low())),
                (_, _, Some(rule), ..) => rule(p, x),
                (.., Some(function), _) => p.lane_by_lane(function, x, y),
                (.., Some(rule)) => rule(a, &all),
                (native_powr, ..) if !x.is_pair() => Word(math::pow(b, x.low(), y.low())),
                (powr | half_powr | native_powr, ..) => p.powr(x, y),
                (pow, ..) => p.pow(x, y),
                (pown, ..) => p.pow(x, p.whole_number(y.low())),
                (rootn, ..) => p.lane_by_lane(scalar::root, x, p.whole_number(y.low())),
                (atan2, ..) => p.atan2(x, y),
                (copysign, ..) => p.copysign(x, y),
                (fmod, ..) => p.fmod(x, y),
                (hypot, ..) => p.hypot(x, y),
                (ldexp, ..) => a.ldexp(x, y.low()),
                (maxmag | minmag, ..) => p.by_magnitude(x, y, op == maxmag),
                (nextafter, ..) => next_after(p, x, y, numeric),
                (nan, ..) => a.constant(integer::resize(b, x, numeric.is_pair(), false), f64::NAN),
                _ => unsupported!("{op:?} of OpenCL.std"),
            })
        };
        (0..count).map(each).collect()
    }

    /// The second result goes through a pointer, which is the last operand.
    fn two_results(&self, r: &mut Reader, inst: Instruction, op: Cl) -> Result<Numbers> {
        let b = r.b;
        let p = Precise::new(r.b, &self.rows);
        let bits = r.numeric_of(inst.word(FIRST)?)?.bits;
        let last = FIRST + usize::from(op == Cl::remquo);
        let whole = |function, x, y| math::float_to_integer(b, p.lane_by_lane(function, x, y), false, true);
        let split = |(x, y): (Number, Number)| match op {
            Cl::fract => p.fract(x, bits),
            Cl::modf => p.a.modf(x),
            Cl::frexp => p.frexp(x),
            Cl::sincos => (p.sin(x), p.cos(x)),
            Cl::lgamma_r => (p.lane_by_lane(|x, _| libm::lgamma(x), x, x), whole(|x, _| scalar::gamma_sign(x), x, x)),
            _ => (p.lane_by_lane(libm::remainder, x, y), whole(|x, y| (libm::remquo(x, y).1 % 128).into(), x, y)),
        };
        let pairs = r.numbers(inst.word(FIRST)?, None)?.into_iter().zip(r.numbers(inst.word(last)?, None)?);
        let (first, second): (Numbers, Numbers) = pairs.map(split).unzip();
        let pointer = self.pointer(r, inst.word(last + 1)?)?;
        self.store(r, pointer, &r.fit(pointer.ty, &second)?)?;
        Ok(first)
    }

    fn geometric(&self, r: &Reader, inst: Instruction, op: Cl) -> Result<Numbers> {
        let a = r.algebra(inst)?;
        let p = Precise::new(r.b, &self.rows);
        let x = match op {
            Cl::distance | Cl::fast_distance => r.map(inst, FIRST, None, &|[x, y]| a.sub(x, y))?,
            _ => r.numbers(inst.word(FIRST)?, None)?,
        };
        Ok(match op {
            Cl::length | Cl::distance => smallvec![p.length(&x)],
            Cl::fast_length | Cl::fast_distance => smallvec![a.length(&x)],
            Cl::normalize => p.normalize(&x),
            Cl::fast_normalize => p.normalize_in_range(&x),
            _ => {
                let [_, y] = r.operands(inst, FIRST, None)?;
                let (Some(&left), Some(&right)) = (x.first_chunk(), y.first_chunk()) else {
                    invalid!("the vectors have {} components, not 3 or 4", x.len())
                };
                a.cross(left, right).into_iter().chain(x[3..].iter().map(|&x| a.constant(x, 0.0))).collect()
            }
        })
    }
}

fn next_after(p: Precise, x: Number, toward: Number, numeric: Numeric) -> Number {
    let a = p.a;
    let b = p.a.b;
    // Zero counts as the zero on the side that it leaves to.
    let from = Number::select(b, a.eq(x, a.constant(x, 0.0)), p.copysign(x, toward), x);
    let step = Word(b.or(b.sar(b.xor(a.lt(toward, x), from.top()), 31), 1));
    let moved = integer::add(b, to_bits(b, from, numeric), integer::resize(b, step, x.is_pair(), true));
    let result = Number::select(b, a.eq(x, toward), toward, from_bits(b, moved, numeric));
    Number::select(b, b.or(a.ne(x, x), a.ne(toward, toward)), a.add(x, toward), result)
}
