//! Subgroup operations, with some lanes switched off and a last subgroup that is not full.

use crate::running::{each_form, run};
use crate::sources::wgsl;

const INVOCATIONS: usize = 20;
const SKIPPED: u32 = 0xdead;

/// What one invocation sees.
struct View {
    lane: usize,
    /// The lanes that run, and the inputs of all eight.
    active: Vec<usize>,
    x: [u32; 8],
}

impl View {
    fn values(&self, includes: impl Fn(usize) -> bool) -> impl Iterator<Item = u32> {
        self.active.iter().filter(move |&&lane| includes(lane)).map(|&lane| self.x[lane])
    }

    fn all(&self) -> impl Iterator<Item = u32> {
        self.values(|_| true)
    }

    fn odd_lanes(&self) -> u32 {
        self.active.iter().map(|&lane| (self.x[lane] % 2) << lane).sum()
    }
}

type Case = (&'static str, fn(&View) -> u32);

fn input(invocation: usize) -> u32 {
    (invocation as u32 * 37 + 12) % 50
}

/// The shader stores case `c` of invocation `i` in word `c * INVOCATIONS + i`, unless it skips multiples of three.
#[track_caller]
fn check(module: &[u32], diverges: bool, cases: &[Case]) {
    let buffers = [(0..INVOCATIONS).map(input).collect(), vec![SKIPPED; INVOCATIONS * cases.len()]];
    let [_, found] = run(module, 1, buffers);
    let runs = |invocation: usize| invocation < INVOCATIONS && !(diverges && input(invocation).is_multiple_of(3));
    for ((expression, expected), found) in cases.iter().zip(found.chunks(INVOCATIONS)) {
        let result = |invocation: usize| {
            let first = invocation / 8 * 8;
            let active = (0..8).filter(|lane| runs(first + lane)).collect();
            let view = View { lane: invocation % 8, active, x: std::array::from_fn(|lane| input(first + lane)) };
            if runs(invocation) { expected(&view) } else { SKIPPED }
        };
        assert_eq!(found, (0..INVOCATIONS).map(result).collect::<Vec<_>>(), "{expression}");
    }
}

fn stores(cases: &[Case], cast: &str) -> String {
    let store =
        |(c, (expression, _)): (usize, &Case)| format!("results[{} + i] = {cast}({expression});\n", c * INVOCATIONS);
    cases.iter().enumerate().map(store).collect()
}

#[track_caller]
fn check_glsl(diverges: bool, cases: &[Case]) {
    let kinds = ["vote", "ballot", "arithmetic", "shuffle", "shuffle_relative", "clustered", "quad"];
    let extensions = kinds.map(|kind| format!("#extension GL_KHR_shader_subgroup_{kind} : require\n")).concat();
    let source = format!(
        "{extensions} layout(local_size_x = {INVOCATIONS}) in;
        layout(binding = 0) buffer Inputs {{ uint inputs[]; }};
        layout(binding = 1) buffer Results {{ uint results[]; }};
        void main() {{
            uint i = gl_LocalInvocationIndex, x = inputs[i], lane = gl_SubgroupInvocationID;
            if ({diverges} && x % 3 == 0) return;
            uvec4 odd = subgroupBallot(x % 2 == 1);
            {}
        }}",
        stores(cases, "uint")
    );
    each_form(&source).iter().for_each(|module| check(module, diverges, cases));
}

#[test]
fn wgsl_sees_only_the_active_lanes() {
    let cases: &[Case] = &[
        ("subgroupAdd(x)", |v| v.all().sum()),
        ("subgroupExclusiveAdd(x)", |v| v.values(|lane| lane < v.lane).sum()),
        ("subgroupBroadcastFirst(x)", |v| v.x[v.active[0]]),
        ("subgroupBallot(x % 2 == 1).x", View::odd_lanes),
    ];
    let source = format!(
        "@group(0) @binding(0) var<storage> inputs: array<u32>;
        @group(0) @binding(1) var<storage, read_write> results: array<u32>;
        @compute @workgroup_size({INVOCATIONS}) fn main(@builtin(local_invocation_index) i: u32) {{
            let x = inputs[i];
            if x % 3 != 0 {{ {} }}
        }}",
        stores(cases, "u32")
    );
    check(&wgsl(&source), true, cases);
}

#[test]
fn votes_and_ballots_see_only_the_active_lanes() {
    let cases: &[Case] = &[
        ("subgroupElect()", |v| (v.lane == v.active[0]).into()),
        ("subgroupAll(x % 3 != 0)", |_| 1),
        ("subgroupAny(x % 3 == 0)", |_| 0),
        ("subgroupAny(x > 45)", |v| v.all().any(|x| x > 45).into()),
        ("subgroupAllEqual(uvec2(x % 3 == 0, 4))", |_| 1),
        ("subgroupAllEqual(uvec2(4, x))", |v| (v.active.len() == 1).into()),
        ("subgroupAllEqual(uintBitsToFloat(x << 31))", |_| 1),
        ("odd.x + odd.y + odd.w", View::odd_lanes),
        ("subgroupInverseBallot(odd)", |v| v.x[v.lane] % 2),
        ("subgroupBallotBitExtract(odd, 7 - lane)", |v| v.odd_lanes() >> (7 - v.lane) & 1),
        ("subgroupBallotBitCount(~odd)", |v| 8 - v.odd_lanes().count_ones()),
        ("subgroupBallotInclusiveBitCount(odd)", |v| v.values(|lane| lane <= v.lane).map(|x| x % 2).sum()),
        ("subgroupBallotExclusiveBitCount(odd)", |v| v.values(|lane| lane < v.lane).map(|x| x % 2).sum()),
        ("subgroupBallotFindLSB(subgroupBallot(true))", |v| v.active[0] as u32),
        ("subgroupBallotFindMSB(subgroupBallot(true))", |v| v.active[v.active.len() - 1] as u32),
        ("gl_SubgroupGtMask.x << 8 | gl_SubgroupLtMask.x", |v| (0xfe00 << v.lane & 0xff00) | ((1 << v.lane) - 1)),
        ("gl_SubgroupGeMask.x & gl_SubgroupLeMask.x ^ gl_SubgroupEqMask.x", |_| 0),
        ("gl_NumSubgroups * 10 + gl_SubgroupSize", |_| 38),
    ];
    check_glsl(true, cases);
}

#[test]
fn arithmetic_sees_only_the_active_lanes() {
    let cases: &[Case] = &[
        ("subgroupAdd(vec2(1, x)).y", |v| v.all().sum()),
        ("subgroupMul(x | 1)", |v| v.all().fold(1, |product, x| product.wrapping_mul(x | 1))),
        ("subgroupMin(int(x) - 20)", |v| v.all().min().unwrap().wrapping_sub(20)),
        ("subgroupMax(int(x) - 99)", |v| v.all().max().unwrap().wrapping_sub(99)),
        ("subgroupMin(float(x))", |v| v.all().min().unwrap()),
        ("subgroupInclusiveMax(x)", |v| v.values(|lane| lane <= v.lane).max().unwrap()),
        ("subgroupExclusiveMin(x)", |v| v.values(|lane| lane < v.lane).min().unwrap_or(u32::MAX)),
        ("subgroupExclusiveMul(float(x % 3))", |v| v.values(|lane| lane < v.lane).map(|x| x % 3).product()),
        ("subgroupInclusiveXor(x)", |v| v.values(|lane| lane <= v.lane).fold(0, |all, x| all ^ x)),
        ("subgroupAnd(x % 3 != 0)", |_| 1),
        ("subgroupClusteredAdd(x, 4)", |v| v.values(|lane| lane / 4 == v.lane / 4).sum()),
        ("subgroupClusteredOr(x, 2)", |v| v.values(|lane| lane / 2 == v.lane / 2).fold(0, |all, x| all | x)),
    ];
    check_glsl(true, cases);
}

#[test]
fn shuffles_read_the_lane_that_they_name() {
    let cases: &[Case] = &[
        ("subgroupBroadcast(x, 2)", |v| v.x[2]),
        ("subgroupShuffle(x, x % 4)", |v| v.x[v.x[v.lane] as usize % 4]),
        ("subgroupShuffleXor(x, 3)", |v| v.x[v.lane ^ 3]),
        ("mix(0u, subgroupShuffleUp(x, 2), lane >= 2)", |v| if v.lane >= 2 { v.x[v.lane - 2] } else { 0 }),
        ("mix(0u, subgroupShuffleDown(x, 1), lane < 3)", |v| if v.lane < 3 { v.x[v.lane + 1] } else { 0 }),
        ("subgroupQuadBroadcast(x, 1)", |v| v.x[v.lane / 4 * 4 + 1]),
        ("subgroupQuadSwapHorizontal(x)", |v| v.x[v.lane ^ 1]),
        ("subgroupQuadSwapVertical(x)", |v| v.x[v.lane ^ 2]),
        ("subgroupQuadSwapDiagonal(x)", |v| v.x[v.lane ^ 3]),
    ];
    check_glsl(false, cases);
}

#[test]
fn the_clocks_run_forward_and_are_one_for_a_subgroup() {
    let module = crate::sources::glsl(
        "comp",
        "#extension GL_EXT_shader_realtime_clock : require
        #extension GL_ARB_shader_clock : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Times { uvec2 times[8][2]; uint trips, x; };
        void main() {
            times[gl_LocalInvocationIndex][0] = clock2x32ARB();
            for (uint i = 0; i < trips; i++) x = x * 3 + i;
            times[gl_LocalInvocationIndex][1] = clockRealtime2x32EXT();
        }",
    );
    let shader = gpu_shader::Shader::from_spirv(&module, gpu_shader::Stage::Compute, "main", &[]).unwrap();
    let words = [vec![0; 32], vec![10_000, 0]].concat();
    for options in crate::common::every_way() {
        let found = crate::common::run_with(&options, &shader, std::slice::from_ref(&words), &[], 1).remove(0);
        let times: Vec<u64> = found[..32].chunks(2).map(|time| u64::from(time[1]) << 32 | u64::from(time[0])).collect();
        assert!(times[0] < times[1] && times.chunks(2).all(|lane| lane == &times[..2]), "{times:?}");
    }
}
