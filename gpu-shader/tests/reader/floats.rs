//! The float controls of each width, against exact arithmetic.

use crate::running::run;
use crate::sources::assembly;
use half::f16;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// The bits of a float, and those of its fraction.
#[derive(Clone, Copy, Debug)]
struct Width(u32, u32);

const WIDTHS: [Width; 3] = [Width(16, 10), Width(32, 23), Width(64, 52)];
const FLOAT: Width = WIDTHS[1];
const DOUBLE: Width = WIDTHS[2];

impl Width {
    fn encode(self, x: f64) -> u64 {
        match self.0 {
            16 => f16::from_f64(x).to_bits().into(),
            32 => (x as f32).to_bits().into(),
            _ => x.to_bits(),
        }
    }

    fn decode(self, bits: u64) -> f64 {
        match self.0 {
            16 => f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The next float that is greater.
    fn after(self, x: f64) -> f64 {
        if x < 0.0 { self.decode(self.encode(x) - 1) } else { self.decode(self.encode(x.abs()) + 1) }
    }

    /// A finite float, often at an end of the range or with few digits.
    fn random(self, rng: &mut SmallRng) -> f64 {
        let top = (1u64 << (self.0 - self.1 - 1)) - 2;
        let near = [0, top / 4, top / 2 - 3, top / 2 - 3, 3 * top / 4, top - 5][rng.random_range(0..6)];
        let exponent = near + rng.random_range(0..6);
        let fraction =
            rng.random::<u64>() >> (64 - self.1) & u64::MAX << [0, 0, self.1 - 2, self.1][rng.random_range(0..4)];
        self.decode(rng.random_range(0..2) << (self.0 - 1) | exponent << self.1 | fraction)
    }

    /// What `code` makes of each `%x`, `%y` and `%z` as `%r`. `modes` are lines ahead of the types, and `constants` follow them.
    fn compute(self, [modes, constants, code]: [&str; 3], cases: &[[f64; 3]]) -> Vec<f64> {
        let bits = self.0;
        let module = assembly(
            &format!(
                "OpCapability Shader
            %glsl = OpExtInstImport \"GLSL.std.450\"
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\" %id %cases
            OpExecutionMode %main LocalSize 8 1 1
            {modes}
            OpDecorate %id BuiltIn GlobalInvocationId
            OpDecorate %Block Block
            OpDecorate %cases DescriptorSet 0
            OpDecorate %cases Binding 0
            OpMemberDecorate %Block 0 Offset 0
            OpDecorate %Case ArrayStride 8
            OpDecorate %Cases ArrayStride 24
            %void = OpTypeVoid
            %Main = OpTypeFunction %void
            %u32 = OpTypeInt 32 0
            %i32 = OpTypeInt 32 1
            %i64 = OpTypeInt 64 1
            %f16 = OpTypeFloat 16
            %f32 = OpTypeFloat 32
            %f64 = OpTypeFloat 64
            %0 = OpConstant %u32 0
            %1 = OpConstant %u32 1
            %2 = OpConstant %u32 2
            %3 = OpConstant %u32 3
            %Id = OpTypeVector %u32 3
            %Case = OpTypeArray %T %3
            %Cases = OpTypeRuntimeArray %Case
            %Block = OpTypeStruct %Cases
            %ToId = OpTypePointer Input %Id
            %ToBlock = OpTypePointer StorageBuffer %Block
            %ToFloat = OpTypePointer StorageBuffer %T
            {constants}
            %id = OpVariable %ToId Input
            %cases = OpVariable %ToBlock StorageBuffer
            %main = OpFunction %void None %Main
            %start = OpLabel
            %ids = OpLoad %Id %id
            %i = OpCompositeExtract %u32 %ids 0
            %to_x = OpAccessChain %ToFloat %cases %0 %i %0
            %to_y = OpAccessChain %ToFloat %cases %0 %i %1
            %to_z = OpAccessChain %ToFloat %cases %0 %i %2
            %x = OpLoad %T %to_x
            %y = OpLoad %T %to_y
            %z = OpLoad %T %to_z
            {code}
            OpStore %to_x %r
            OpReturn
            OpFunctionEnd"
            )
            .replace("%T ", &format!("%f{bits} "))
            .replace("%T\n", &format!("%f{bits}\n")),
        );
        let encoded: Vec<u64> = cases.iter().flatten().map(|&x| self.encode(x)).collect();
        let [words] = run(&module, cases.len().div_ceil(8) as u32, [bytemuck::cast_slice(&encoded).to_vec()]);
        words.chunks(6).map(|case| self.decode(u64::from(case[1]) << 32 | u64::from(case[0]))).collect()
    }

    /// The bits of one result as a double, so that zeros differ.
    fn one(self, modes: &str, code: &str, case: [f64; 3]) -> u64 {
        self.compute([modes, "", code], &[case])[0].to_bits()
    }

    fn mode(self, name: &str) -> String {
        format!("OpExecutionMode %main {name} {}\n", self.0)
    }

    /// The mode for each of the other widths.
    fn mode_of_others(self, name: &str) -> String {
        WIDTHS.iter().filter(|other| other.0 != self.0).map(|other| other.mode(name)).collect()
    }
}

/// The sign of a sum of products of finite numbers, added exactly from the least power of two up.
fn sign_of(products: &[[f64; 2]]) -> Ordering {
    let split = |x: f64| {
        let exponent = (x.to_bits() >> 52 & 0x7ff) as usize;
        let digits = i128::from(x.to_bits() & u64::MAX >> 12) + if exponent > 0 { 1 << 52 } else { 0 };
        (if x < 0.0 { -digits } else { digits }, exponent.max(1))
    };
    let terms = products.iter().map(|pair| pair.map(split)).map(|[x, y]| (x.1 + y.1, x.0 * y.0));
    let mut terms: Vec<(usize, i128)> = terms.collect();
    terms.sort_unstable();
    let (mut carry, mut has_bits, mut power) = (0i128, false, 0);
    for (next, digits) in terms {
        let shift = (next - power).min(120);
        has_bits |= carry & ((1 << shift) - 1) != 0;
        (carry, power) = ((carry >> shift) + digits, next);
    }
    carry.cmp(&0).then(has_bits.cmp(&false))
}

/// How the exact result of a case compares with a finite number.
type Exact = fn([f64; 3], f64) -> Ordering;

const OPERATIONS: [(&str, Exact); 6] = [
    ("OpFAdd %T %x %y", |[x, y, _], r| sign_of(&[[x, 1.0], [y, 1.0], [r, -1.0]])),
    ("OpFSub %T %x %y", |[x, y, _], r| sign_of(&[[x, 1.0], [y, -1.0], [r, -1.0]])),
    ("OpFMul %T %x %y", |[x, y, _], r| sign_of(&[[x, y], [r, -1.0]])),
    ("OpFDiv %T %x %y", |[x, y, _], r| sign_of(&[[x, y.signum()], [-r, y.abs()]])),
    ("OpExtInst %T %glsl Sqrt %x", |[x, ..], r| if r < 0.0 { Greater } else { sign_of(&[[x, 1.0], [r, -r]]) }),
    ("OpExtInst %T %glsl Fma %x %y %z", |[x, y, z], r| sign_of(&[[x, y], [z, 1.0], [r, -1.0]])),
];

/// Whether `found` is the float of `width` that lies next to the exact result, in the `direction`.
fn is_rounded(width: Width, direction: &str, found: f64, exact: impl Fn(f64) -> Ordering) -> bool {
    let side = |r: f64| if r.is_infinite() { 0f64.total_cmp(&r) } else { exact(r) };
    match (direction, side(0.0)) {
        _ if found.is_nan() => false,
        (_, Equal) => found == 0.0,
        ("RTP", _) | ("RTZ", Less) => side(found) != Greater && side(-width.after(-found)) == Greater,
        _ => side(found) != Less && side(width.after(found)) == Less,
    }
}

/// RTZ as an execution mode, and the directions that only a decoration can ask for.
fn directions(width: Width, result: &str) -> [(&'static str, String); 3] {
    let decorated = |name| (name, format!("OpDecorate {result} FPRoundingMode {name}"));
    [("RTZ", width.mode("RoundingModeRTZ")), decorated("RTP"), decorated("RTN")]
}

#[test]
fn arithmetic_rounds_in_each_direction_over_the_whole_range() {
    let mut rng = SmallRng::seed_from_u64(1);
    for (width, (code, exact)) in WIDTHS.into_iter().flat_map(|width| OPERATIONS.map(|op| (width, op))) {
        let case = |i: usize| {
            let [x, y, z] = [(); 3].map(|()| width.random(&mut rng));
            let cancelling = width.decode(width.encode(-x * y));
            let z = if i.is_multiple_of(4) && cancelling.is_finite() { cancelling } else { z };
            [if code.contains("Sqrt") { x.abs() } else { x }, if code.contains("Div") && y == 0.0 { 3.0 } else { y }, z]
        };
        let cases: Vec<_> = (0..800).map(case).collect();
        for (direction, modes) in directions(width, "%r") {
            for (&case, found) in cases.iter().zip(width.compute([&modes, "", &format!("%r = {code}")], &cases)) {
                assert!(
                    is_rounded(width, direction, found, |r| exact(case, r)),
                    "{width:?} {direction} {code} of {case:?}: {found:e}"
                );
            }
        }
    }
}

#[test]
fn conversions_round_in_each_direction() {
    let mut rng = SmallRng::seed_from_u64(2);
    let floats: Vec<_> =
        (0..300).map(|i| [WIDTHS[i % 3].random(&mut rng) * rng.random_range(0.9..1.0), 0.0, 0.0]).collect();
    // Each integer is the sum of two doubles.
    let integer =
        |_| [(rng.random::<i32>() >> rng.random_range(0..32)) as f64 * 2f64.powi(32), rng.random::<u32>().into(), 0.0];
    let integers: Vec<_> = (0..300).map(integer).collect();
    let sum = "%high = OpConvertFToS %i64 %x\n%low = OpConvertFToS %i64 %y\n%sum = OpIAdd %i64 %high %low";
    for width in WIDTHS {
        let (bits, widen) = (width.0, if width.0 == 64 { "OpCopyObject" } else { "OpFConvert" });
        let of_integer = (format!("{sum}\n%rounded = OpConvertSToF %f{bits} %sum"), &integers);
        for (code, cases) in [(format!("%rounded = {widen} %f{bits} %x"), &floats), of_integer] {
            for (direction, modes) in directions(width, "%rounded") {
                let code = format!("{code}\n%r = {widen} %T %rounded");
                for (&case, found) in cases.iter().zip(DOUBLE.compute([&modes, "", &code], cases)) {
                    assert!(
                        is_rounded(width, direction, found, |r| OPERATIONS[0].1(case, r)),
                        "{direction} {code} of {case:?}: {found:e}"
                    );
                }
            }
        }
    }
}

#[test]
fn each_width_rounds_by_its_own_mode() {
    for width in WIDTHS {
        let (step, add) = (width.after(1.0) - 1.0, "%r = OpFAdd %T %x %y");
        let sum = |modes: String| f64::from_bits(width.one(&modes, add, [1.0, 0.75 * step, 0.0]));
        assert_eq!(sum(width.mode("RoundingModeRTE") + &width.mode_of_others("RoundingModeRTZ")), 1.0 + step);
        assert_eq!(sum(width.mode("RoundingModeRTZ") + &width.mode_of_others("RoundingModeRTE")), 1.0);
        assert_eq!(sum(width.mode("RoundingModeRTZ") + "OpDecorate %r FPRoundingMode RTE"), 1.0 + step);
        for (direction, modes) in directions(width, "%r") {
            let zero: f64 = if direction == "RTN" { -0.0 } else { 0.0 };
            assert_eq!(width.one(&modes, add, [1.0, -1.0, 0.0]), zero.to_bits());
            assert_eq!(width.one(&modes, add, [f64::INFINITY, -1.0, 0.0]), f64::INFINITY.to_bits());
        }
    }
}

#[test]
fn each_width_flushes_or_keeps_denormals_by_its_own_mode() {
    for width in WIDTHS {
        let least = width.decode(1 << width.1);
        let keeping = width.mode("DenormPreserve") + &width.mode_of_others("DenormFlushToZero");
        let flushing = width.mode("DenormFlushToZero") + &width.mode_of_others("DenormPreserve");
        let cases = [[-least, 0.5, 0.0], [least / 2.0, 8.0, 0.0], [least, 1.0, 0.0]];
        let bits = |products: &[f64]| products.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
        let products = |modes| bits(&width.compute([modes, "", "%r = OpFMul %T %x %y"], &cases));
        assert_eq!(products(&keeping), bits(&[-least / 2.0, 4.0 * least, least]), "{width:?}");
        assert_eq!(products(&flushing), bits(&[-0.0, 0.0, least]), "{width:?}");
    }
}

#[test]
fn a_denormal_compares_with_a_constant_zero_as_with_any_other() {
    let least = f64::from(f32::MIN_POSITIVE);
    let below = f64::from(f32::MIN_POSITIVE.next_down());
    let cases = [-least, -below, 0.0, below, least, f64::NAN].map(|x| [x, 0.0, 0.0]);
    let constants = "%bool = OpTypeBool\n%yes = OpConstant %T 1\n%no = OpConstant %T 0";
    let relations = ["Equal", "NotEqual", "LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual"];
    for op in ["Ord", "Unord"].into_iter().flat_map(|kind| relations.map(|relation| format!("F{kind}{relation}"))) {
        let results = |operands: &str| {
            let code = format!("%holds = Op{op} %bool {operands}\n%r = OpSelect %T %holds %yes %no");
            FLOAT.compute(["", constants, &code], &cases)
        };
        assert_eq!(results("%x %no"), results("%x %y"), "{op}");
        assert_eq!(results("%no %x"), results("%y %x"), "{op}, turned round");
    }
}

#[test]
fn comparisons_agree_with_each_other_on_denormals() {
    let least = f64::from(f32::MIN_POSITIVE);
    let pairs = [[least / 4.0, least / 2.0], [least / 2.0, 0.0], [least / 2.0, least / 2.0], [0.0, least]];
    let constants = "%bool = OpTypeBool\n%yes = OpConstant %T 1\n%no = OpConstant %T 0";
    for (op, kept, flushed) in [
        ("FOrdLessThan", [1, 0, 0, 1], [0, 0, 0, 1]),
        ("FOrdEqual", [0, 0, 1, 0], [1, 1, 1, 0]),
        ("FOrdGreaterThan", [0, 1, 0, 0], [0, 0, 0, 0]),
        ("FUnordNotEqual", [1, 1, 0, 1], [0, 0, 0, 1]),
    ] {
        let code = format!("%holds = Op{op} %bool %x %y\n%r = OpSelect %T %holds %yes %no");
        let results = |modes: &str| FLOAT.compute([modes, constants, &code], &pairs.map(|[x, y]| [x, y, 0.0]));
        assert_eq!(results(""), flushed.map(f64::from), "{op}");
        assert_eq!(results(&FLOAT.mode("DenormPreserve")), kept.map(f64::from), "{op}, preserving");
        assert_eq!(results(&FLOAT.mode("DenormFlushToZero")), flushed.map(f64::from), "{op}, flushing");
    }
}

#[test]
fn any_two_floats_are_ordered_as_if_denormals_were_zero() {
    let least = f32::MIN_POSITIVE;
    let sizes = [0.0, least / 4.0, least.next_down(), least, 1.0, f32::INFINITY, f32::NAN];
    let floats: Vec<f32> = sizes.into_iter().flat_map(|size| [size, -size]).collect();
    let flush = |x: f32| if x.is_subnormal() { 0.0 } else { x };
    let constants = "%bool = OpTypeBool\n%yes = OpConstant %T 1\n%no = OpConstant %T 0";
    let orders = [
        ("LessThan", f32::lt as fn(&f32, &f32) -> bool),
        ("LessThanEqual", f32::le),
        ("GreaterThan", f32::gt),
        ("GreaterThanEqual", f32::ge),
    ];
    for (name, holds) in orders {
        for (kind, with_nan) in [("FOrd", false), ("FUnord", true)] {
            let code = format!("%holds = Op{kind}{name} %bool %x %y\n%r = OpSelect %T %holds %yes %no");
            let pairs = || floats.iter().flat_map(|&x| floats.iter().map(move |&y| (x, y)));
            let cases: Vec<_> = pairs().map(|(x, y)| [x.into(), y.into(), 0.0]).collect();
            let right =
                pairs().map(|(x, y)| if x.is_nan() || y.is_nan() { with_nan } else { holds(&flush(x), &flush(y)) });
            let right: Vec<f64> = right.map(f64::from).collect();
            assert_eq!(FLOAT.compute(["", constants, &code], &cases), right, "{kind}{name}");
        }
    }
}

#[test]
fn constants_are_folded_under_the_same_modes() {
    let constants = "%tenth = OpSpecConstant %f64 0.1\n%narrow = OpSpecConstantOp %f32 FConvert %tenth
        %tiny = OpConstant %f32 0x1p-126";
    let fold = |mode, code| FLOAT.compute([&FLOAT.mode(mode), constants, code], &[[0.0; 3]])[0] as f32;
    assert_eq!(fold("RoundingModeRTE", "%r = OpCopyObject %T %narrow"), 0.1);
    assert_eq!(fold("RoundingModeRTZ", "%r = OpCopyObject %T %narrow"), 0.1f32.next_down());
    assert_eq!(fold("RoundingModeRTZ", "%r = OpFSub %T %narrow %tiny"), 0.1f32.next_down().next_down());
    assert_eq!(fold("DenormPreserve", "%r = OpFMul %T %narrow %tiny"), 0.1 * f32::MIN_POSITIVE);
    assert_eq!(fold("DenormFlushToZero", "%r = OpFMul %T %narrow %tiny"), 0.0);
}

#[test]
fn infinities_and_the_sign_of_zero_are_preserved_on_request() {
    for width in WIDTHS {
        let modes = width.mode("SignedZeroInfNanPreserve");
        let of = |function, case| width.one(&modes, &format!("%r = OpExtInst %T %glsl {function}"), case);
        assert_eq!(of("FMix %x %y %z", [f64::INFINITY, 1.0, 0.5]), f64::INFINITY.to_bits());
        for zeros in [[0.0, -0.0, 0.0], [-0.0, 0.0, 0.0]] {
            let found = ["FMin %x %y", "NMin %x %y", "FMax %x %y", "NMax %x %y"].map(|function| of(function, zeros));
            assert_eq!(found, [-0.0, -0.0, 0.0, 0.0].map(f64::to_bits));
        }
    }
}

#[test]
fn functions_that_preserve_infinities_and_nans_agree_with_rust_on_them() {
    type Function = fn(f64, f64) -> f64;
    let functions: [(&str, Function); 15] = [
        ("Sin %x", |x, _| x.sin()),
        ("Cos %x", |x, _| x.cos()),
        ("Tan %x", |x, _| x.tan()),
        ("Asin %x", |x, _| x.asin()),
        ("Acos %x", |x, _| x.acos()),
        ("Atan %x", |x, _| x.atan()),
        ("Sinh %x", |x, _| x.sinh()),
        ("Cosh %x", |x, _| x.cosh()),
        ("Tanh %x", |x, _| x.tanh()),
        ("Asinh %x", |x, _| x.asinh()),
        ("Acosh %x", |x, _| x.acosh()),
        ("Atanh %x", |x, _| x.atanh()),
        ("Exp %x", |x, _| x.exp()),
        ("Log %x", |x, _| x.ln()),
        ("Atan2 %x %y", f64::atan2),
    ];
    let specials = [0.0, -0.0, -1.0, 2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let cases: Vec<_> = specials.iter().flat_map(|&x| specials.map(|y| [x, y, 0.0])).collect();
    for (name, exact) in functions {
        let code = format!("%r = OpExtInst %T %glsl {name}");
        for (&[x, y, _], found) in
            cases.iter().zip(FLOAT.compute([&FLOAT.mode("SignedZeroInfNanPreserve"), "", &code], &cases))
        {
            let expected = exact(x, y);
            let is_close = found == expected || (found - expected).abs() < 1e-4;
            assert!(is_close || (found.is_nan() && expected.is_nan()), "{name} of {x} and {y}: {found}");
        }
    }
}

#[test]
fn fast_math_flags_decide_whether_a_product_is_fused() {
    let (step, code) = (f64::from(f32::EPSILON), "%product = OpFMul %T %x %y\n%r = OpFSub %T %product %z");
    let is_fused = |modes: &str| {
        FLOAT.compute([modes, "%contract = OpConstant %u32 65536", code], &[[1.0 + step, 1.0 - step, 1.0]])[0] != 0.0
    };
    // The numbers are those of FPFastMathDefault and AllowContract, which older assemblers lack.
    let default = |ty, flags| format!("!0x5014b %main !6028 {ty} {flags}\n");
    let allowed = "OpDecorate %product FPFastMathMode !65536\nOpDecorate %r FPFastMathMode !65536";
    assert!(is_fused("") && is_fused(&default("%f32", "%contract")) && is_fused(&(default("%f32", "%0") + allowed)));
    assert!(!is_fused(&default("%f32", "%0")) && !is_fused(&default("%f64", "%contract")));
    assert!(!is_fused("OpDecorate %r FPFastMathMode NotNaN"));
}
