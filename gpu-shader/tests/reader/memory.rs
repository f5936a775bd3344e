//! Layouts, variables, atomics, barriers, invocation ids and specialization.

use crate::running::{each_form, run, run_specialized};
use crate::sources::{glsl, glsl_for, wgsl};
use gpu_shader::interface::Stage;
use gpu_shader::ir::Op;
use gpu_shader::reader::read;

fn float_bits(floats: impl IntoIterator<Item = f32>) -> Vec<u32> {
    floats.into_iter().map(f32::to_bits).collect()
}

#[test]
fn invocation_ids_fit_every_shape_of_workgroup() {
    for [x, y, z] in
        [[1, 1, 1], [16, 2, 3], [4, 4, 2], [2, 2, 5], [4, 3, 2], [3, 5, 2], [1, 24, 2], [12, 1, 1], [2, 1, 3]]
    {
        let source = format!(
            "@group(0) @binding(0) var<storage, read_write> ids: array<vec4u>;
            @compute @workgroup_size({x}, {y}, {z}) fn main(@builtin(local_invocation_index) index: u32,
                @builtin(global_invocation_id) global: vec3u, @builtin(workgroup_id) group: vec3u,
                @builtin(num_workgroups) groups: vec3u) {{
                ids[group.x * {x} * {y} * {z} + index] = vec4u(global, groups.x);
            }}"
        );
        let count = x * y * z;
        let [found] = run(&wgsl(&source), 2, [vec![0; 8 * count as usize]]);
        let ids = (0..2).flat_map(|group| (0..count).flat_map(move |i| [group * x + i % x, i / x % y, i / (x * y), 2]));
        assert_eq!(found, ids.collect::<Vec<_>>(), "{x}x{y}x{z}");
    }
}

#[test]
fn small_and_large_arrays_start_as_zeros_and_take_any_index() {
    for size in [5, 100] {
        let source = format!(
            "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
            fn fill(table: ptr<function, array<vec2u, {size}>>, x: u32) {{
                for (var i = 0u; i < x % {size}; i++) {{ (*table)[i][i % 2] += x + i; }}
            }}
            @compute @workgroup_size(16) fn main(@builtin(local_invocation_index) lane: u32) {{
                let x = words[lane];
                var sum = 0u;
                for (var round = 0u; round <= x % 2; round++) {{
                    var table: array<vec2u, {size}>;
                    fill(&table, x);
                    sum += table[x % 3].x + 1000 * table[3].y;
                }}
                words[lane] = sum;
            }}"
        );
        let inputs = (0..16).map(|lane| 7 * lane);
        let [found] = run(&wgsl(&source), 1, [inputs.clone().collect()]);
        let entry = |x: u32, i: u32, component: u32| if i < x % size && i % 2 == component { x + i } else { 0 };
        let expected = inputs.map(|x| (1 + x % 2) * (entry(x, x % 3, 0) + 1000 * entry(x, 3, 1)));
        assert_eq!(found, expected.collect::<Vec<_>>(), "{size} elements");
    }
}

#[test]
fn a_workgroup_scans_through_barriers_and_atomics() {
    let source = "
        @group(0) @binding(0) var<storage, read_write> words: array<u32>;
        @group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>, 2>;
        var<workgroup> odd: atomic<u32>;
        var<workgroup> sums: array<u32, 20>;
        @compute @workgroup_size(20) fn main(@builtin(local_invocation_index) i: u32,
            @builtin(global_invocation_id) global: vec3u) {
            sums[i] = words[global.x];
            atomicAdd(&odd, sums[i] % 2);
            for (var step = 1u; step < 20; step *= 2) {
                workgroupBarrier();
                var before = 0u;
                if i >= step { before = sums[i - step]; }
                workgroupBarrier();
                sums[i] += before;
            }
            words[global.x] = sums[i];
            atomicAdd(&totals[0], atomicLoad(&odd));
            atomicStore(&totals[1], arrayLength(&words));
        }";
    let [words, totals] = run(&wgsl(source), 2, [(0..40).collect(), vec![0; 2]]);
    assert_eq!(words, (0..40).map(|i| (i / 20 * 20..=i).sum()).collect::<Vec<u32>>());
    assert_eq!(totals, [400, 40]);
}

#[test]
fn additions_to_a_row_of_workgroup_memory_reach_only_the_active_lanes_inside_it() {
    let source = "
        @group(0) @binding(0) var<storage, read_write> words: array<u32>;
        var<workgroup> counts: array<atomic<u32>, 20>;
        @compute @workgroup_size(20) fn main(@builtin(local_invocation_index) i: u32) {
            atomicAdd(&counts[i], i);
            if i != 10 { words[i] = atomicAdd(&counts[i], 100); }
            words[20 + i] = atomicLoad(&counts[i]);
        }";
    let [words] = run(&wgsl(source), 1, [vec![7; 40]]);
    let (before, after) =
        ((0..20).map(|i| if i == 10 { 7 } else { i }), (0..20).map(|i| if i == 10 { i } else { i + 100 }));
    assert_eq!(words, before.chain(after).collect::<Vec<u32>>());
}

#[test]
fn blocks_follow_their_strides_and_majorness() {
    let source = "
        struct Item { float weight; vec3 place; };
        layout(binding = 0, std140) uniform Source { float scales[2]; layout(row_major) mat2x3 rows; Item item; };
        layout(binding = 1, std430) buffer Target { int one; float copies[2]; mat2x3 columns; Item copy; vec3 picked; vec2 tail[]; };
        void main() {
            copies = scales;
            columns = rows;
            copy = item;
            picked = rows[one] + rows * vec2(10, 0);
            tail[tail.length() - 1] = vec3(1, 0, 1) * rows + rows[one][one + 1];
        }";
    for module in each_form(source) {
        let mut target = vec![0; 29];
        target[0] = 1;
        let [_, found] = run(&module, 1, [float_bits((0..28).map(|x| x as f32)), target]);
        let expected = [
            [0.0, 0.0, 4.0, 0.0],
            [8.0, 12.0, 16.0, 0.0],
            [9.0, 13.0, 17.0, 0.0],
            [20.0, 0.0, 0.0, 0.0],
            [24.0, 25.0, 26.0, 0.0],
            [89.0, 133.0, 177.0, 0.0],
            [0.0, 0.0, 41.0, 43.0],
        ];
        assert_eq!(found[1..28], float_bits(expected.concat())[1..]);
    }
}

#[test]
fn every_atomic_gives_the_old_word() {
    let source = "
        layout(local_size_x = 12) in;
        layout(binding = 0) buffer Words { uint u[7]; int s[2]; uint old[]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            if (i % 4 == 0) return;
            old[i] = atomicAdd(u[0], 2);
            atomicAnd(u[1], ~(1u << i)); atomicOr(u[2], 1u << i); atomicXor(u[3], 3u << i);
            atomicMax(u[4], -i); atomicMin(u[5], i + 4);
            atomicCompSwap(u[6], 100, 55);
            atomicMin(s[0], -int(i)); atomicMax(s[1], 5 - int(i));
        }";
    for module in each_form(source) {
        let [mut found] = run(&module, 1, [[vec![100, 0xfff, 0, 0, 9, 9, 100, 0, 0], vec![0; 12]].concat()]);
        assert_eq!(found[..9], [118, 0x111, 0xeee, 0x1332, u32::MAX, 5, 55, -11i32 as u32, 4]);
        found[9..].sort();
        assert_eq!(found[9..], [0, 0, 0, 100, 102, 104, 106, 108, 110, 112, 114, 116]);
    }
}

#[test]
fn wild_indices_touch_nothing_else() {
    let source = "
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Words { uint words[]; };
        shared uint first[8], second[8];
        void main() {
            uint small[3] = uint[](1, 2, 3), large[50], neighbour[50], i = gl_LocalInvocationIndex, wild = words[i];
            second[i] = 20;
            neighbour[i] = 300;
            small[wild] = 9; large[wild] = 9; first[wild] = 9; words[wild] = 9;
            words[i] = small[1] + small[2] + second[i] + neighbour[i] + first[wild] + words[wild];
        }";
    let [found] = run(&glsl("comp", source), 1, [vec![8, 9, 50, 53, 1000, 1 << 20, 1 << 29, 0x1234_5678]]);
    // An index past a local array means its last element.
    assert_eq!(found, [2 + 9 + 20 + 300; 8]);
}

#[test]
fn specialization_sets_sizes_branches_and_expressions() {
    let source = "
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int COUNT = 2;
        layout(constant_id = 2) const bool NEGATE = false;
        layout(constant_id = 3) const float SCALE = 1.5;
        const int LENGTH = COUNT * 3 / 2 + (NEGATE ? 1 : 0);
        layout(binding = 0) buffer Words { int words[]; };
        shared int table[LENGTH];
        void main() {
            int x = int(SCALE * 10.0) + 100 * table.length() + 1000 * int(gl_WorkGroupSize.x);
            if (NEGATE) x = -x;
            words[gl_LocalInvocationIndex] = x;
        }";
    // The first has a `WorkgroupSize` constant, and the second `LocalSizeId`.
    for module in ["vulkan1.0", "vulkan1.3"].map(|target| glsl_for(target, "comp", source)) {
        assert_eq!(run(&module, 1, [vec![0; 4]]), [[1315, 0, 0, 0]]);
        let values = [(0, 3), (1, 5), (2, 1), (3, 2.5f32.to_bits().into()), (9, 9)];
        assert_eq!(run_specialized(&module, &values, 1, [vec![0; 4]]), [[-3825, -3825, -3825, 0].map(|x| x as u32)]);
    }
}

#[test]
fn results_in_two_parts_reach_their_variables() {
    let source = "
        layout(binding = 0) buffer Words { float x; uint big; float f[4]; uint u[7]; };
        void main() {
            int exponent, high, low;
            f[0] = modf(x, f[1]);
            f[2] = frexp(x, exponent);
            f[3] = mod(x, 4.0);
            u[0] = uaddCarry(big, big, u[1]);
            u[2] = usubBorrow(1, big, u[3]);
            imulExtended(int(big), 8, high, low);
            u[4] = high; u[5] = low; u[6] = exponent;
        }";
    for module in each_form(source) {
        let [found] = run(&module, 1, [[vec![(-6.25f32).to_bits(), 0xc000_0001], vec![0; 11]].concat()]);
        assert_eq!(found[2..6], float_bits([-0.25, -6.0, -0.78125, 1.75]));
        assert_eq!(found[6..], [0x8000_0002, 1, 0x4000_0000, 1, -2i32 as u32, 8, 3]);
    }
}

#[test]
fn each_extended_instruction_reaches_its_function() {
    let (x, y) = (0.6f32, 1.7f32);
    #[rustfmt::skip]
    let cases = [
        ("sin(x)", x.sin()), ("cos(x)", x.cos()), ("tan(x)", x.tan()), ("asin(x)", x.asin()), ("acos(x)", x.acos()),
        ("atan(y)", y.atan()), ("atan(x, -y)", x.atan2(-y)), ("sinh(x)", x.sinh()), ("cosh(x)", x.cosh()),
        ("tanh(x)", x.tanh()), ("asinh(x)", x.asinh()), ("acosh(y)", y.acosh()), ("atanh(x)", x.atanh()),
        ("exp(x)", x.exp()), ("exp2(x)", x.exp2()), ("log(x)", x.ln()), ("log2(x)", x.log2()), ("pow(x, y)", x.powf(y)),
        ("sqrt(x)", x.sqrt()), ("inversesqrt(x)", x.powf(-0.5)), ("radians(x)", x.to_radians()),
        ("degrees(x)", x.to_degrees()), ("round(y)", 2.0), ("trunc(-y)", -1.0), ("floor(-y)", -2.0), ("ceil(x)", 1.0),
        ("fract(-y)", 0.3), ("sign(-x)", -1.0), ("abs(-x)", x), ("min(x, y)", x), ("max(x, y)", y),
        ("clamp(y, 0.0, x)", x), ("mix(1.0, y, x)", 1.42), ("step(x, y)", 1.0), ("smoothstep(0.0, 2.4, x)", 0.15625),
        ("fma(x, y, x)", 1.62), ("ldexp(x, 3)", 4.8), ("distance(vec2(x, y), vec2(3.6, 5.7))", 5.0),
        ("determinant(mat2(x, 1, 2, y))", -0.98), ("inverse(mat2(x, 1, 2, y))[1][0]", 2.0 / 0.98),
        ("(outerProduct(vec2(x, y), vec3(1, 2, 3)) * transpose(mat3x2(x, 0, 0, y, 1, 0)))[1][0]", 2.04),
        ("unpackHalf2x16(packHalf2x16(vec2(x, y))).y", 1.7001953), ("unpackUnorm4x8(packUnorm4x8(vec4(y, x, 0, 0))).y", x),
    ];
    let body: String = cases.iter().enumerate().map(|(i, (call, _))| format!("results[{i}] = {call};")).collect();
    let source = format!("layout(binding = 0) buffer Words {{ float x, y, results[]; }}; void main() {{ {body} }}");
    let [found] = run(&glsl("comp", &source), 1, [float_bits([x, y].into_iter().chain(cases.map(|_| 0.0)))]);
    for ((call, expected), found) in cases.into_iter().zip(found[2..].iter().map(|&bits| f32::from_bits(bits))) {
        assert!((found / expected - 1.0).abs() < 1e-5, "{call} is {found}, not {expected}");
    }
}

#[test]
fn a_constant_table_is_filled_once_unless_it_changes() {
    let squares: Vec<String> = (0..40).map(|x| format!("{}", x * x)).collect();
    let source = format!(
        "layout(local_size_x = 8) in;
        layout(binding = 0) buffer Words {{ uint words[]; }};
        const uint SQUARES[] = uint[]({});
        uint square(uint x) {{ return SQUARES[x]; }}
        void bump(inout uint table[40], uint x) {{ table[x]++; }}
        void main() {{
            uint x = words[gl_LocalInvocationIndex], sum = 0;
            for (uint i = 0; i < x; i++) {{
                uint copy[40] = SQUARES;
                bump(copy, x);
                sum += square(i) + copy[x];
            }}
            words[gl_LocalInvocationIndex] = sum;
        }}",
        squares.join(",")
    );
    let inputs = [0, 1, 2, 3, 10, 20, 38, 39];
    for module in each_form(&source) {
        assert_eq!(
            run(&module, 1, [inputs.to_vec()]),
            [inputs.map(|x| (0..x).map(|i| i * i + x * x + 1).sum::<u32>())]
        );
    }
    let module = glsl("comp", &source.replace("bump(copy, x);", ""));
    let (function, _) = read(&module, Stage::Compute, "main", &[]).unwrap();
    let from_the_loop = function.insts.iter().skip_while(|inst| !matches!(inst.op, Op::Loop { .. }));
    assert_eq!(from_the_loop.filter(|inst| matches!(inst.op, Op::Store { .. })).count(), 1);
}
