//! Numbers of 64 bits and halves, against Rust's. The builder folds constants, so no back end is needed.

use gpu_shader::ir::Builder;
use gpu_shader::math::Number::{self, Word};
use gpu_shader::math::{self, Rounding, division, integer};
use half::f16;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

type Emitter = fn(&Builder, Number, Number) -> Number;
type Exact = fn(u64, u64) -> u64;

/// Numbers of every length, many of them next to a power of two.
fn numbers(count: usize) -> Vec<u64> {
    let mut rng = SmallRng::seed_from_u64(3);
    let mut number = |kind: usize| match kind % 4 {
        0 => rng.random::<u64>() >> rng.random_range(0..64),
        1 => (rng.random::<i64>() >> rng.random_range(0..64)) as u64,
        2 => (1u64 << rng.random_range(0..64)).wrapping_add_signed(rng.random_range(-1..2)),
        _ => (rng.random::<u64>() >> 39 << rng.random_range(0..40)) + rng.random_range(0..2),
    };
    (0..count).map(&mut number).chain([0, 1, u64::MAX, 1 << 63]).collect()
}

fn check(name: &str, pairs: impl Iterator<Item = [u64; 2]>, emit: Emitter, exact: Exact) {
    for [x, y] in pairs {
        let b = &Builder::new();
        let found = emit(b, Number::constant(b, true, x), Number::constant(b, true, y)).known(b);
        assert_eq!(found, Some(exact(x, y)), "{name}({x:#x}, {y:#x})");
    }
}

#[test]
fn long_integers_agree_with_rust() {
    fn signed(x: u64, y: u64, op: fn(i128, i128) -> i128) -> u64 {
        if y == 0 { u64::MAX } else { op((x as i64).into(), (y as i64).into()) as u64 }
    }
    let operations: [(&str, Emitter, Exact); 16] = [
        ("add", integer::add, u64::wrapping_add),
        ("sub", integer::sub, u64::wrapping_sub),
        ("mul", integer::mul, u64::wrapping_mul),
        ("udiv", division::udiv, |x, y| x.checked_div(y).unwrap_or(u64::MAX)),
        ("urem", division::urem, |x, y| x.checked_rem(y).unwrap_or(u64::MAX)),
        ("sdiv", division::sdiv, |x, y| signed(x, y, |x, y| x / y)),
        ("srem", division::srem, |x, y| signed(x, y, |x, y| x % y)),
        ("smod", division::smod, |x, y| signed(x, y, |x, y| (x % y + y) % y)),
        ("umin", integer::umin, u64::min),
        ("smax", integer::smax, |x, y| (x as i64).max(y as i64) as u64),
        ("shl", |b, x, y| integer::shl(b, x, y.low()), |x, y| x.wrapping_shl(y as u32)),
        ("shr", |b, x, y| integer::shr(b, x, y.low(), false), |x, y| x.wrapping_shr(y as u32)),
        ("sar", |b, x, y| integer::shr(b, x, y.low(), true), |x, y| (x as i64).wrapping_shr(y as u32) as u64),
        (
            "umul_high",
            |b, x, y| integer::mul_high(b, x, y, false),
            |x, y| ((u128::from(x) * u128::from(y)) >> 64) as u64,
        ),
        (
            "smul_high",
            |b, x, y| integer::mul_high(b, x, y, true),
            |x, y| ((i128::from(x as i64) * i128::from(y as i64)) >> 64) as u64,
        ),
        (
            "saturating_add",
            |b, x, y| integer::saturating_add(b, x, y, true),
            |x, y| (x as i64).saturating_add(y as i64) as u64,
        ),
    ];
    let numbers = numbers(20);
    for (name, emit, exact) in operations {
        check(name, numbers.iter().flat_map(|&x| numbers.iter().map(move |&y| [x, y])), emit, exact);
    }
}

#[test]
fn conversions_round_once() {
    let conversions: [(&str, Emitter, Exact); 6] = [
        (
            "u64 to f32",
            |b, x, _| Word(math::integer_to_float(b, x, false, Rounding::Nearest)),
            |x, _| (x as f32).to_bits().into(),
        ),
        (
            "i64 to f32",
            |b, x, _| Word(math::integer_to_float(b, x, true, Rounding::Nearest)),
            |x, _| (x as i64 as f32).to_bits().into(),
        ),
        ("u64 to f64", |b, x, _| math::integer_to_double(b, x, false, Rounding::Nearest), |x, _| (x as f64).to_bits()),
        (
            "i64 to f64",
            |b, x, _| math::integer_to_double(b, x, true, Rounding::Nearest),
            |x, _| (x as i64 as f64).to_bits(),
        ),
        ("f64 to i64", |b, _, y| math::float_to_integer(b, y, true, true), |_, y| f64::from_bits(y) as i64 as u64),
        (
            "f64 to u64",
            |b, _, y| math::float_to_integer(b, y.with_top(b.fabs(y.top())), true, false),
            |_, y| f64::from_bits(y).abs() as u64,
        ),
    ];
    for (name, emit, exact) in conversions {
        check(name, numbers(400).into_iter().map(|x| [x, (x as i64 as f64 / 1.3).to_bits()]), emit, exact);
    }
}

#[test]
fn a_double_far_outside_a_word_gives_the_nearest_limit() {
    let b = &Builder::new();
    for x in [2_147_483_647.9, 2_147_483_648.0, 4_294_967_296.5, 1e200, f64::INFINITY, -5e9, -1e200] {
        let word = |signed| math::float_to_integer(b, Number::constant(b, true, x.to_bits()), false, signed).low();
        assert_eq!([true, false].map(|signed| b.constant(word(signed))), [Some(x as i32 as u32), Some(x as u32)]);
    }
}

#[test]
fn a_double_becomes_the_nearest_half_or_the_next_toward_zero() {
    use Rounding::{Nearest, TowardZero};
    let (b, step) = (&Builder::new(), f64::from(f16::EPSILON));
    let half = |x: f64, rounding: Rounding| {
        f64::from(f32::from_bits(b.constant(rounding.to_half(b, Number::constant(b, true, x.to_bits()))).unwrap()))
    };
    assert_eq!([half(1.0 + step / 2.0, Nearest), half(1.0 + step / 2.0 + 1e-12, Nearest)], [1.0, 1.0 + step]);
    assert_eq!(
        [half(-1.0 - step + 1e-12, TowardZero), half(1e300, TowardZero), half(1e300, Nearest)],
        [-1.0, 65504.0, f64::INFINITY]
    );
}
