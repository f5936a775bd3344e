//! The functions of floats stay within the bounds of OpenCL.

use crate::*;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::f64::consts::PI;

/// An expression in `x` and `y`, its bound in ULP, and what it should give.
type Case = (&'static str, f64, fn(f64, f64) -> f64);

/// The references are those of `libm`, since MinGW's own are too far off to judge by.
const CASES: &[Case] = &[
    ("sin(x)", 4.0, |x, _| libm::sin(x)),
    ("cos(x)", 4.0, |x, _| libm::cos(x)),
    ("tan(x)", 5.0, |x, _| libm::tan(x)),
    ("asin(x)", 4.0, |x, _| libm::asin(x)),
    ("acos(x)", 4.0, |x, _| libm::acos(x)),
    ("atan(x)", 5.0, |x, _| libm::atan(x)),
    ("atan2(x, y)", 6.0, libm::atan2),
    ("atanpi(x)", 5.0, |x, _| libm::atan(x) / PI),
    ("exp(x)", 3.0, |x, _| libm::exp(x)),
    ("exp2(x)", 3.0, |x, _| libm::exp2(x)),
    ("exp10(x)", 3.0, |x, _| libm::pow(10.0, x)),
    ("expm1(x)", 3.0, |x, _| libm::expm1(x)),
    ("log(x)", 3.0, |x, _| libm::log(x)),
    ("log2(x)", 3.0, |x, _| libm::log2(x)),
    ("log10(x)", 3.0, |x, _| libm::log10(x)),
    ("log1p(x)", 2.0, |x, _| libm::log1p(x)),
    ("sinh(x)", 4.0, |x, _| libm::sinh(x)),
    ("cosh(x)", 4.0, |x, _| libm::cosh(x)),
    ("tanh(x)", 5.0, |x, _| libm::tanh(x)),
    ("pow(x, y)", 16.0, libm::pow),
    ("pown(x, -3)", 16.0, |x, _| libm::pow(x, -3.0)),
    ("rootn(x, 3)", 16.0, |x, _| libm::cbrt(x)),
    ("cbrt(x)", 2.0, |x, _| libm::cbrt(x)),
    ("erf(x)", 16.0, |x, _| libm::erf(x)),
    ("erfc(x)", 16.0, |x, _| libm::erfc(x)),
    ("hypot(x, y)", 4.0, libm::hypot),
    ("fmod(x, y)", 0.0, libm::fmod),
    ("round(x)", 0.0, |x, _| x.round()),
    ("copysign(x, y)", 0.0, f64::copysign),
    ("ldexp(frexp(x, &exponent), exponent)", 0.0, |x, _| x),
];

fn rounded(x: f64, digits: i32) -> f64 {
    match digits {
        11 => half::f16::from_f64(x).into(),
        24 => (x as f32).into(),
        _ => x,
    }
}

/// Every pair of special numbers, and then numbers of moderate and of any size.
fn operands(digits: i32) -> Vec<[f64; 2]> {
    let special = [0.0, 0.5, 1.0, 2.0, 3.0, 88.5, 1e-40, 1e22, f64::INFINITY].map(|x| [x, -x]);
    let (special, mut rng) = ([special.as_flattened(), &[f64::NAN]].concat(), SmallRng::seed_from_u64(2));
    let mut number = || {
        let reach: f64 = [2.0, 8.0, if digits == 53 { 1070.0 } else { 148.0 }][rng.random_range(0..3)];
        rng.random_range(-1.0..1.0) * rng.random_range(-reach..reach).exp2()
    };
    let pairs = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y]));
    let all = pairs.chain((0..4000).map(|_| [number(), number()]));
    all.map(|pair| pair.map(|x| rounded(x, digits))).collect()
}

#[test]
fn floats_of_each_width_are_within_their_bounds() {
    let device = Device::new().unwrap();
    for (ty, digits, least) in [("half", 11, -24), ("float", 24, -149), ("double", 53, -1074)] {
        let kernel = |(index, (expression, ..)): (usize, &Case)| {
            format!(
                "kernel void k{index}(global double *out, global double2 *in) {{
                    int exponent; {ty} x = in[get_global_id(0)].x, y = in[get_global_id(0)].y;
                    out[get_global_id(0)] = {expression};
                }}"
            )
        };
        let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".to_owned()
            + &CASES.iter().enumerate().map(kernel).collect::<String>();
        let (program, operands) =
            (device.create_kernel_program(&module(&source, BUILDS[1])).unwrap(), operands(digits));
        let (input, range) = (device.create_buffer_from(&operands).unwrap(), NdRange::new([operands.len() as u64]));
        for (index, &(expression, bound, exact)) in CASES.iter().enumerate() {
            let kernel = program.kernel(&format!("k{index}")).unwrap();
            let all = results::<f64>(&device, &kernel, &range, operands.len(), &[Argument::buffer(&input)]).unwrap();
            for (&[x, y], found) in operands.iter().zip(all) {
                let exact = exact(x, y);

                let ulp = (exact.abs().log2().floor() + f64::from(1 - digits)).max(least.into()).exp2();
                let is_same = found.to_bits() == rounded(exact, digits).to_bits() || (found.is_nan() && exact.is_nan());
                let is_close = exact != 0.0 && exact.is_finite() && (found - exact).abs() <= bound * ulp;
                assert!(is_same || is_close, "{ty} {expression} of {x:e}, {y:e} is {found:e}, not {exact:e}");
            }
        }
    }
}
