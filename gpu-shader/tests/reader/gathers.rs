//! The six ways to take another lane's value, for every type, while some lanes are switched off.

use crate::running::{each_form_of, run};
use crate::sources::wgsl;

const LANES: usize = 8;
const ACTIVE: [usize; 5] = [1, 2, 3, 5, 7];
const SKIPPED: u32 = 0xdead;

/// A function, its further arguments, and the lane that it reads for a lane.
type Gather = (&'static str, &'static str, fn(usize) -> usize);

const GATHERS: [Gather; 6] = [
    ("subgroupBroadcastFirst", "", |_| ACTIVE[0]),
    ("subgroupBroadcast", ", 5u", |_| 5),
    ("subgroupShuffle", ", (i * 3u) % 8u", |lane| lane * 3 % 8),
    ("subgroupShuffleDown", ", 2u", |lane| lane + 2),
    ("subgroupShuffleUp", ", 1u", |lane| lane - 1),
    ("subgroupShuffleXor", ", 6u", |lane| lane ^ 6),
];

/// Component `c` of a lane's value is made from this, and gives it back.
fn number(lane: usize, component: usize) -> u32 {
    (10 * component + lane + 1) as u32
}

/// A scalar type, the name of its vectors, how it is made from the number `N`, and how `X` gives that back.
type Type = [&'static str; 4];

/// The statements that store each component of each gather of each size, and what the active lanes should store.
fn cases([scalar, vector, make, back]: Type, declare: impl Fn(&str) -> String) -> (String, Vec<[Option<u32>; LANES]>) {
    let (mut code, mut expected) = (String::new(), Vec::new());
    for (size, (function, arguments, source)) in (1..=4).flat_map(|size| GATHERS.map(|gather| (size, gather))) {
        let ty = if size == 1 { scalar.into() } else { vector.replace('#', &size.to_string()) };
        let parts: Vec<_> = (0..size).map(|c| make.replace('N', &format!("(i + {}u)", number(0, c)))).collect();
        code += &format!("{{ {} = {function}({ty}({}){arguments});", declare(&ty), parts.join(", "));
        for component in 0..size {
            let x = if size == 1 { "v".into() } else { format!("v[{component}]") };
            code += &format!("results[{}u + i] = {};", LANES * expected.len(), back.replace('X', &x));
            let value = |lane| number(lane, component) % if scalar == "bool" { 2 } else { u32::MAX };
            // What a lane reads from one that is switched off is undefined.
            expected.push(std::array::from_fn(|lane| match ACTIVE.contains(&lane) {
                true => ACTIVE.contains(&source(lane)).then(|| value(source(lane))),
                false => Some(SKIPPED),
            }));
        }
        code += "}\n";
    }
    (code, expected)
}

fn check(module: &[u32], expected: &[[Option<u32>; LANES]], ty: &str) {
    let [found] = run(module, 1, [vec![SKIPPED; LANES * expected.len()]]);
    for (index, (found, expected)) in found.iter().zip(expected.as_flattened()).enumerate() {
        assert_eq!(*found, expected.unwrap_or(*found), "{ty}, result {}, lane {}", index / LANES, index % LANES);
    }
}

fn condition() -> String {
    ACTIVE.map(|lane| format!("i == {lane}u")).join(" || ")
}

#[test]
fn each_gather_moves_every_type_of_spirv() {
    let types: [Type; 12] = [
        ["bool", "bvec#", "N % 2u == 1u", "uint(X)"],
        ["int8_t", "i8vec#", "-int(N)", "uint(-int(X))"],
        ["uint8_t", "u8vec#", "N + 128u", "uint(X) - 128u"],
        ["int16_t", "i16vec#", "-int(N) * 256", "uint(int(X) / -256)"],
        ["uint16_t", "u16vec#", "N * 1024u", "uint(X) / 1024u"],
        ["int", "ivec#", "-int(N)", "uint(-X)"],
        ["uint", "uvec#", "N", "X"],
        ["int64_t", "i64vec#", "int64_t(N) * -0x100000001l", "uint(-X) & uint(-X >> 32)"],
        ["uint64_t", "u64vec#", "uint64_t(N) * 0x100000001ul", "uint(X) & uint(X >> 32)"],
        ["float16_t", "f16vec#", "N", "uint(X)"],
        ["float", "vec#", "N", "uint(X)"],
        ["double", "dvec#", "double(N) * 1.000000001lf", "uint(fract(X) * 1e9lf + 0.5lf) & uint(X)"],
    ];
    let subgroups = ["ballot", "shuffle", "shuffle_relative"].map(|kind| format!("KHR_shader_subgroup_{kind}"));
    let widths = ["int8", "int16", "int64", "float16"].map(|ty| format!("EXT_shader_subgroup_extended_types_{ty}"));
    let names = subgroups.into_iter().chain(widths).chain(["EXT_shader_explicit_arithmetic_types".into()]);
    let extensions: String = names.map(|name| format!("#extension GL_{name} : require\n")).collect();
    for ty in types {
        let (code, expected) = cases(ty, |ty| format!("{ty} v"));
        let source = format!(
            "{extensions} layout(local_size_x = 8) in;
            layout(binding = 0) buffer Results {{ uint results[]; }};
            void main() {{ uint i = gl_SubgroupInvocationID; if ({}) {{ {code} }} }}",
            condition()
        );
        each_form_of(&source).iter().for_each(|module| check(module, &expected, ty[0]));
    }
}

#[test]
fn each_gather_moves_every_type_of_wgsl() {
    let types: [Type; 7] = [
        ["i32", "vec#i", "-i32(N)", "u32(-X)"],
        ["u32", "vec#u", "N", "X"],
        ["i64", "vec#<i64>", "i64(N) * -0x100000001li", "u32(-X) & u32(-X >> 32u)"],
        ["u64", "vec#<u64>", "u64(N) * 0x100000001lu", "u32(X) & u32(X >> 32u)"],
        ["f16", "vec#h", "f16(N)", "u32(X)"],
        ["f32", "vec#f", "f32(N)", "u32(X)"],
        ["f64", "vec#<f64>", "f64(N) * 1.000000001lf", "u32(fract(X) * 1e9lf + 0.5lf) & u32(X)"],
    ];
    for ty in types {
        let (code, expected) = cases(ty, |_| "let v".into());
        let source = format!(
            "enable f16; enable wgpu_f64;
            @group(0) @binding(0) var<storage, read_write> results: array<u32>;
            @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {{ if {} {{ {code} }} }}",
            condition()
        );
        check(&wgsl(&source), &expected, ty[0]);
    }
}
