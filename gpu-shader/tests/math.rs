//! The maths library against `f64` and Rust's integers. The builder folds constant lanes, so no back end is needed.

use gpu_shader::ir::{Builder, LANES, Value};
use gpu_shader::math::Number::Word;
use gpu_shader::math::{self, Algebra, Matrix, Normalized, Number, integer};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::f32::consts::PI;

type Unary = fn(&Builder, Value) -> Value;
type Binary = fn(&Builder, Value, Value) -> Value;

const SAMPLES: usize = 40_000;

fn rng() -> SmallRng {
    SmallRng::seed_from_u64(7)
}

/// `emit` on each row, eight rows at a time.
fn fold<const N: usize>(rows: &[[u32; N]], emit: impl Fn(&Builder, [Value; N]) -> Value) -> Vec<u32> {
    let batch = |rows: &[[u32; N]]| {
        let b = Builder::new();
        let result = emit(&b, std::array::from_fn(|i| b.lanes(|lane| rows[lane as usize % rows.len()][i])));
        b.function().constant_lanes(result).expect("constants fold")[..rows.len()].to_vec()
    };
    rows.chunks(LANES).flat_map(batch).collect()
}

fn floats(emit: Unary, inputs: &[f32]) -> Vec<f32> {
    let rows: Vec<_> = inputs.iter().map(|x| [x.to_bits()]).collect();
    fold(&rows, |b, [x]| emit(b, x)).into_iter().map(f32::from_bits).collect()
}

fn float_pairs(emit: Binary, inputs: &[[f32; 2]]) -> Vec<f32> {
    let rows: Vec<_> = inputs.iter().map(|row| row.map(f32::to_bits)).collect();
    fold(&rows, |b, [x, y]| emit(b, x, y)).into_iter().map(f32::from_bits).collect()
}

fn evenly(low: f32, high: f32) -> Vec<f32> {
    let mut rng = rng();
    (0..SAMPLES).map(|_| rng.random_range(f64::from(low)..f64::from(high)) as f32).chain([low, high]).collect()
}

/// Positive floats with evenly spread exponents.
fn by_exponent(low: f32, high: f32) -> Vec<f32> {
    let mut rng = rng();
    (0..SAMPLES).map(|_| f32::from_bits(rng.random_range(low.to_bits()..=high.to_bits()))).collect()
}

fn both_signs(inputs: Vec<f32>) -> Vec<f32> {
    inputs.into_iter().enumerate().map(|(i, x)| if i % 2 == 0 { x } else { -x }).collect()
}

fn ulp(exact: f64) -> f64 {
    (exact.abs().log2().floor() - 23.0).exp2()
}

/// Checks that the error is at most `bound`, in units of `unit(x, exact)`.
fn check(name: &str, emit: Unary, exact: fn(f64) -> f64, inputs: &[f32], unit: fn(f64, f64) -> f64, bound: f64) {
    let error = |(&x, found): (&f32, f32)| {
        let expected = exact(x.into());
        let error = (f64::from(found) - expected).abs();
        (if error == 0.0 { 0.0 } else { (error / unit(x.into(), expected)).abs() }, x)
    };
    let (worst, at) = inputs.iter().zip(floats(emit, inputs)).map(error).max_by(|x, y| x.0.total_cmp(&y.0)).unwrap();
    println!("{name}: {worst:.3e} at {at:e}");
    assert!(worst <= bound, "{name} is off by {worst} at {at}");
}

const ABSOLUTE: fn(f64, f64) -> f64 = |_, _| 1.0;
const RELATIVE: fn(f64, f64) -> f64 = |_, exact| exact;
const ULP: fn(f64, f64) -> f64 = |_, exact| ulp(exact);

#[test]
fn exponentials_meet_their_bounds() {
    for inputs in [evenly(-126.0, 127.99), evenly(-1.0, 1.0), both_signs(by_exponent(1e-10, 1.0))] {
        check("exp2", math::exp2, f64::exp2, &inputs, ULP, 3.0);
    }
    for inputs in [evenly(-87.0, 88.7), evenly(-1.0, 1.0), both_signs(by_exponent(1e-10, 1.0))] {
        check("exp", math::exp, f64::exp, &inputs, |x, exact| (3.0 + 2.0 * x.abs()) * ulp(exact), 1.0);
    }
}

#[test]
fn logarithms_meet_their_bounds() {
    check("log2 near 1", math::log2, f64::log2, &evenly(0.5, 2.0), ABSOLUTE, (-22f64).exp2());
    check("log near 1", math::log, f64::ln, &evenly(0.5, 2.0), ABSOLUTE, (-22f64).exp2());
    let far = [by_exponent(f32::MIN_POSITIVE, 0.5), by_exponent(2.0, f32::MAX), evenly(0.1, 0.5), evenly(2.0, 9.0)];
    check("log2", math::log2, f64::log2, &far.concat(), ULP, 1.5);
    check("log", math::log, f64::ln, &far.concat(), ULP, 2.5);
    check("inverse_sqrt", math::inverse_sqrt, |x| 1.0 / x.sqrt(), &by_exponent(1e-37, 1e38), ULP, 1.5);
}

#[test]
fn powers_of_two_and_limits_are_exact() {
    let exponents: Vec<f32> = (-126..128).map(|n| n as f32).collect();
    let powers: Vec<f32> = exponents.iter().map(|n| n.exp2()).collect();
    assert_eq!(floats(math::exp2, &exponents), powers);
    assert_eq!(floats(math::log2, &powers), exponents);
    let inf = f32::INFINITY;
    assert_eq!(floats(math::exp2, &[128.0, 1e30, inf, -150.0, -1e30, -inf]), [inf, inf, inf, 0.0, 0.0, 0.0]);
    assert_eq!(floats(math::log2, &[0.0, -0.0, inf]), [-inf, -inf, inf]);
    assert_eq!(floats(math::tanh, &[100.0, -inf, 0.0]), [1.0, -1.0, 0.0]);
    assert_eq!(floats(math::atan, &[inf, -inf, 0.0]), [PI / 2.0, -PI / 2.0, 0.0]);
    assert_eq!([math::sin, math::cos, math::exp, math::cosh].map(|emit| floats(emit, &[0.0])[0]), [0.0, 1.0, 1.0, 1.0]);
    assert!(floats(math::log2, &[-1.0])[0].is_nan());
    assert!(
        floats(math::exp, &by_exponent(1e-12, 1e-3).iter().map(|x| -x).collect::<Vec<_>>()).iter().all(|&y| y <= 1.0)
    );
    for emit in [math::exp2, math::log2, math::sin, math::cos, math::tan, math::atan, math::asin, math::tanh] {
        assert!(floats(emit, &[f32::NAN])[0].is_nan());
    }
}

#[test]
fn pow_is_precise_and_has_exact_corners() {
    let inf = f32::INFINITY;
    let corners = [[0.0, 0.0], [inf, 0.0], [7.5, 0.0], [1.0, inf], [1.0, -3.3], [0.0, 1e-3], [0.0, -0.7], [inf, 0.3]];
    assert_eq!(float_pairs(math::pow, &corners), [1.0, 1.0, 1.0, 1.0, 1.0, 0.0, inf, inf]);
    let mut rng = rng();
    let random = (0..SAMPLES).map(|_| [rng.random_range(0.01..10.0), rng.random_range(-8.0..8.0)]);
    // Eight equal exponents are a constant, which takes the paths that multiply.
    let constant = [0.0, 0.5, -0.5, 1.0, 1.5, 2.0, 5.0, -1.0, -2.0, 13.0, 64.0, 2.2]
        .into_iter()
        .flat_map(|y| (0..LANES).map(move |i| [0.3 + 0.21 * i as f32, y]));
    let inputs: Vec<[f32; 2]> = random.chain(constant).collect();
    for (&[x, y], found) in inputs.iter().zip(float_pairs(math::pow, &inputs)) {
        let (exact, exponent) = (f64::from(x).powf(y.into()), f64::from(y * x.log2()).abs());
        let inherited = (3.0 + 4.0 * exponent + 2.0 * f64::from(y.abs())) * ulp(exact);
        assert!((f64::from(found) - exact).abs() <= inherited, "pow({x}, {y}) is {found}, not {exact}");
    }
}

#[test]
fn circular_functions_meet_their_bounds() {
    for inputs in [evenly(-PI, PI), evenly(-1e4, 1e4)] {
        check("sin", math::sin, f64::sin, &inputs, ABSOLUTE, 1.2e-6);
        check("cos", math::cos, f64::cos, &inputs, ABSOLUTE, 3e-7);
    }
    check("small sin", math::sin, f64::sin, &by_exponent(1e-20, 0.1), RELATIVE, 3e-7);
    check("tan", math::tan, f64::tan, &evenly(-1.5, 1.5), RELATIVE, 4e-6);
    for emit in [math::sin, math::cos] {
        assert!(floats(emit, &both_signs(by_exponent(1.0, f32::MAX))).iter().all(|y| y.abs() <= 1.0));
    }
    check("atan", math::atan, f64::atan, &both_signs(by_exponent(1e-6, 1e6)), RELATIVE, 1e-6);
    check("asin", math::asin, f64::asin, &evenly(-1.0, 1.0), RELATIVE, 1.2e-6);
    check("acos", math::acos, f64::acos, &evenly(-1.0, 1.0), RELATIVE, 1.2e-6);
    let axes = [[0.0, 1.0], [0.0, -1.0], [1.0, 0.0], [-1.0, 0.0], [0.0, 0.0]];
    let points: Vec<[f32; 2]> = evenly(-5.0, 5.0).chunks(2).map(|xy| [xy[0], xy[1]]).chain(axes).collect();
    for (&[y, x], found) in points.iter().zip(float_pairs(math::atan2, &points)) {
        let exact = f64::from(y).atan2(x.into());
        assert!((f64::from(found) - exact).abs() <= 1.2e-6 * exact.abs(), "atan2({y}, {x}) is {found}");
    }
}

#[test]
fn hyperbolic_functions_keep_their_relative_precision() {
    let inputs = both_signs([by_exponent(1e-10, 88.7), evenly(0.01, 3.0)].concat());
    check("sinh", math::sinh, f64::sinh, &inputs, RELATIVE, 5e-6);
    check("cosh", math::cosh, f64::cosh, &inputs, RELATIVE, 5e-6);
    assert_eq!([math::sinh, math::cosh].map(|emit| floats(emit, &[89.0])[0]), [f32::INFINITY; 2]);
    check("tanh", math::tanh, f64::tanh, &inputs, RELATIVE, 2e-6);
    check("asinh", math::asinh, f64::asinh, &both_signs(by_exponent(1e-10, 3e38)), RELATIVE, 2e-6);
    check("acosh", math::acosh, f64::acosh, &by_exponent(1.01, 3e38), RELATIVE, 2e-6);
    check("atanh", math::atanh, f64::atanh, &evenly(-0.9999, 0.9999), RELATIVE, 2e-6);
}

/// Words of every magnitude, and the ones next to powers of two.
fn words() -> Vec<u32> {
    let mut rng = rng();
    let edges = (0..32).flat_map(|bit| [(1u32 << bit) - 1, 1 << bit, (1 << bit) + 1]).chain([7, 10, 250, 641]);
    let magnitudes: Vec<u32> = edges.chain((0..60).map(|_| rng.random::<u32>() >> rng.random_range(0..32))).collect();
    magnitudes.iter().copied().chain(magnitudes.iter().map(|x| x.wrapping_neg())).collect()
}

#[test]
fn division_agrees_with_rust() {
    type Exact = fn(u32, u32) -> u32;
    let floored: Exact = |x, y| {
        let (x, y) = (i64::from(x as i32), i64::from(y as i32));
        ((x % y + y) % y) as u32
    };
    let operations: [(&str, Binary, Exact); 5] = [
        ("udiv", math::udiv, |x, y| x / y),
        ("urem", math::urem, |x, y| x % y),
        ("sdiv", math::sdiv, |x, y| (x as i32).wrapping_div(y as i32) as u32),
        ("srem", math::srem, |x, y| (x as i32).wrapping_rem(y as i32) as u32),
        ("smod", math::smod, floored),
    ];
    let words = words();
    let words = &words[..words.len() / LANES * LANES];
    let all_pairs = || words.iter().flat_map(|&outer| words.iter().map(move |&inner| [inner, outer]));
    // A divisor is constant within a batch in the first order, and varies in the second.
    let rows: Vec<[u32; 2]> = all_pairs()
        .chain(all_pairs().map(|[y, x]| [x, y]))
        .chain(all_pairs().map(|[x, y]| [(x - x % y.max(1)).wrapping_sub(x & 1), y]))
        .collect();
    for (name, emit, exact) in operations {
        for (&[x, y], found) in rows.iter().zip(fold(&rows, |b, [x, y]| emit(b, x, y))) {
            assert_eq!(found, if y == 0 { u32::MAX } else { exact(x, y) }, "{name}({x}, {y})");
        }
    }
}

#[test]
fn bit_operations_agree_with_rust() {
    type Exact = fn(u32) -> u32;
    let operations: [(&str, Unary, Exact); 7] = [
        ("count_ones", math::count_ones, u32::count_ones),
        ("reverse_bits", math::reverse_bits, u32::reverse_bits),
        ("find_lsb", math::find_lsb, |x| if x == 0 { u32::MAX } else { x.trailing_zeros() }),
        ("find_msb", math::find_msb, |x| x.checked_ilog2().unwrap_or(u32::MAX)),
        ("find_signed_msb", math::find_signed_msb, |x| x.min(!x).checked_ilog2().unwrap_or(u32::MAX)),
        ("uint_to_float", math::uint_to_float, |x| (x as f32).to_bits()),
        (
            "smul_high",
            |b, x| math::smul_high(b, x, b.not(x)),
            |x| ((i64::from(x as i32) * i64::from(!x as i32)) >> 32) as u32,
        ),
    ];
    let rows: Vec<[u32; 1]> = words().into_iter().map(|x| [x]).collect();
    for (name, emit, exact) in operations {
        for (&[x], found) in rows.iter().zip(fold(&rows, |b, [x]| emit(b, x))) {
            assert_eq!(found, exact(x), "{name}({x:#x})");
        }
    }
}

#[test]
fn bit_fields_of_every_size_and_place() {
    let mut rng = rng();
    let fields = (0..=32).flat_map(|count| (0..=32 - count).map(move |offset| (offset, count)));
    let rows: Vec<[u32; 4]> = fields.map(|(offset, count)| [rng.random(), rng.random(), offset, count]).collect();
    let unsigned =
        fold(&rows, |b, [x, _, offset, count]| integer::extract_bits(b, Word(x), offset, count, false).low());
    let signed = fold(&rows, |b, [x, _, offset, count]| integer::extract_bits(b, Word(x), offset, count, true).low());
    let inserted =
        fold(&rows, |b, [x, y, offset, count]| integer::insert_bits(b, Word(x), Word(y), offset, count).low());
    for (i, row) in rows.iter().enumerate() {
        let [x, y, offset, count] = row.map(i64::from);
        let (mask, field) = ((1 << count) - 1, (x >> offset) & ((1 << count) - 1));
        let sign = (2 * field) & (1 << count);
        let expected = [field, field - sign, (x & !(mask << offset)) | (y & mask) << offset].map(|x| x as u32);
        assert_eq!([unsigned[i], signed[i], inserted[i]], expected, "{row:?}");
    }
}

#[test]
fn a_float_far_outside_a_word_gives_the_nearest_limit() {
    let inputs = [4_294_967_296.0, 1e30, f32::INFINITY, -3e9, f32::NEG_INFINITY, f32::NAN, -2.5];
    let converted: Vec<u32> = floats(math::float_to_uint, &inputs).into_iter().map(f32::to_bits).collect();
    assert_eq!(converted, [u32::MAX, u32::MAX, u32::MAX, 0, 0, 0, -2i32 as u32]);
}

#[test]
fn floats_convert_and_come_apart() {
    let inputs = by_exponent(0.1, 4_294_967_040.0);
    let converted: Vec<u32> = floats(math::float_to_uint, &inputs).into_iter().map(f32::to_bits).collect();
    assert_eq!(converted, inputs.iter().map(|&x| x as u32).collect::<Vec<_>>());
    let inputs = both_signs(by_exponent(f32::MIN_POSITIVE, f32::MAX));
    let rejoin: Unary = |b, x| {
        let (significand, exponent) = algebra(b).frexp(Word(x));
        algebra(b).ldexp(significand, exponent.low()).low()
    };
    assert_eq!(floats(rejoin, &inputs), inputs);
    assert_eq!(floats(|b, x| algebra(b).ldexp(Word(x), b.word(-300i32 as u32)).low(), &[f32::MAX]), [0.0]);
    let smallest = f32::MIN_POSITIVE.next_up();
    assert_eq!(floats(|b, x| algebra(b).ldexp(Word(x), b.word(u32::MAX)).low(), &[2.0 * smallest]), [smallest]);
    assert_eq!(floats(|b, x| algebra(b).frexp(Word(x)).0.low(), &[8.0, -3.0, 0.0]), [0.5, -0.75, 0.0]);
    assert_eq!(floats(|b, x| algebra(b).modf(Word(x)).0.low(), &[2.25, -2.25, f32::INFINITY]), [0.25, -0.25, 0.0]);
    assert_eq!(floats(|b, x| algebra(b).sign(Word(x)).low(), &[2.5, -1e-9, 0.0]), [1.0, -1.0, 0.0]);
    assert_eq!(floats(math::quantize_to_half, &[1.0001, 1e-6, -1e6]), [1.0, 0.0, f32::NEG_INFINITY]);
    assert_eq!(
        float_pairs(
            |b, x, y| algebra(b).min_number(Word(x), Word(y)).low(),
            &[[f32::NAN, 2.0], [2.0, f32::NAN], [3.0, 1.0]]
        ),
        [2.0, 2.0, 1.0]
    );
}

fn algebra(b: &Builder) -> Algebra<'_> {
    Algebra::new(b)
}

fn reals(b: &Builder, numbers: &[Number]) -> Vec<f32> {
    constants(b, &numbers.iter().map(|number| number.low()).collect::<Vec<_>>())
}

fn constants(b: &Builder, values: &[Value]) -> Vec<f32> {
    values.iter().map(|&x| f32::from_bits(b.constant(x).unwrap())).collect()
}

#[test]
fn packing_clamps_rounds_and_reverses() {
    let b = &Builder::new();
    let floats = [-2.0, -0.5, 0.2, 1.0].map(|x| b.float(x));
    assert_eq!(b.constant(math::pack_normalized(b, floats, Normalized::Signed)), Some(0x7f19_c081));
    assert_eq!(b.constant(math::pack_normalized(b, floats, Normalized::Unsigned)), Some(0xff33_0000));
    assert_eq!(constants(b, &math::unpack_normalized::<2>(b, b.word(0x7fff_8000), Normalized::Signed)), [-1.0, 1.0]);
    let bytes = math::unpack_normalized::<4>(b, b.word(0xff33_0000), Normalized::Unsigned);
    assert_eq!(constants(b, &bytes), [0.0, 0.0, 0.2, 1.0]);
    let halves = math::pack_halves(b, [floats[0], floats[3]]);
    assert_eq!(
        (b.constant(halves), constants(b, &math::unpack_halves(b, halves))),
        (Some(0x3c00_c000), vec![-2.0, 1.0])
    );
}

#[test]
fn a_matrix_times_its_inverse_is_the_identity() {
    let (b, mut rng) = (&Builder::new(), rng());
    for (size, fuses) in [(2, true), (3, false), (3, true), (4, true)] {
        let (algebra, is_diagonal) =
            (Algebra { fuses, ..Algebra::new(b) }, |word: usize| word.is_multiple_of(size + 1));
        let element = |word| Word(b.float(rng.random_range(-1.0..1.0) + if is_diagonal(word) { 4.0 } else { 0.0 }));
        let matrix = Matrix::new(&(0..size * size).map(element).collect::<Vec<_>>(), size);
        for (word, found) in reals(b, algebra.product(&matrix, &algebra.inverse(&matrix)).numbers()).iter().enumerate()
        {
            assert!((found - f32::from(u8::from(is_diagonal(word)))).abs() < 1e-6, "word {word} is {found}");
        }
    }
}

#[test]
fn geometry_has_the_right_signs() {
    let b = &Builder::new();
    let algebra = Algebra::new(b);
    let vector = |xyz: [f32; 3]| xyz.map(|x| Word(b.float(x)));
    let (up, falling) = (vector([0.0, 1.0, 0.0]), vector([0.6, -0.8, 0.0]));
    assert_eq!(reals(b, &algebra.cross(vector([1.0, 2.0, 3.0]), vector([4.0, 5.0, 7.0]))), [-1.0, 5.0, -3.0]);
    assert_eq!(reals(b, &algebra.reflect(&falling, &up)), [0.6, 0.8, 0.0]);
    assert_eq!(reals(b, &algebra.refract(&falling, &up, Word(b.float(2.0)))), [0.0; 3]);
    let bent = reals(b, &algebra.refract(&falling, &up, Word(b.float(4.0 / 3.0))));
    assert!((bent[0] - 0.8).abs() < 1e-6 && (bent[1] + 0.6).abs() < 1e-6, "{bent:?}");
    assert_eq!(reals(b, &algebra.face_forward(&up, &falling, &up)), [0.0, 1.0, 0.0]);
    assert_eq!(reals(b, &algebra.face_forward(&up, &up, &up)), [0.0, -1.0, 0.0]);
    assert_eq!(reals(b, &algebra.normalize(&vector([0.0, -4.0, 0.0]))), [0.0, -1.0, 0.0]);
    assert_eq!(reals(b, &[0.0, 1.0].map(|t| vector([1e8, 0.1, t])).map(|[x, y, t]| algebra.mix(x, y, t))), [1e8, 0.1]);
}
