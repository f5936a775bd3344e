//! Branches, loops, switches, calls and phis, with lanes that take different paths.

use crate::running::{each_form, run};
use crate::sources::{assembly, wgsl};

const INVOCATIONS: u32 = 32;

/// Checks a shader that replaces each word `i` of its buffer, which holds `i`, by `expected(i)`.
#[track_caller]
fn maps(module: &[u32], expected: impl Fn(u32) -> u32) {
    let [found] = run(module, 1, [(0..INVOCATIONS).collect()]);
    assert_eq!(found, (0..INVOCATIONS).map(expected).collect::<Vec<_>>());
}

#[track_caller]
fn glsl_maps(functions: &str, expected: impl Fn(u32) -> u32) {
    let source = format!(
        "layout(local_size_x = {INVOCATIONS}) in;
        layout(binding = 0) buffer Words {{ uint words[]; }};
        {functions}
        void main() {{ words[gl_LocalInvocationIndex] = f(words[gl_LocalInvocationIndex]); }}"
    );
    each_form(&source).iter().for_each(|module| maps(module, &expected));
}

/// `body` starts with `%x` loaded, and ends in a block with `%result` defined.
#[track_caller]
fn assembly_maps(body: &str, expected: impl Fn(u32) -> u32) {
    let constants: String = (0..10).map(|n| format!("%u{n} = OpConstant %uint {n}\n")).collect();
    let source = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %index
        OpExecutionMode %main LocalSize {INVOCATIONS} 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %array ArrayStride 4
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        OpDecorate %group DescriptorSet 0
        OpDecorate %group Binding 0
        %group = OpDecorationGroup
        OpGroupDecorate %group %words
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %array = OpTypeRuntimeArray %uint
        %Block = OpTypeStruct %array
        %BlockPointer = OpTypePointer StorageBuffer %Block
        %WordPointer = OpTypePointer StorageBuffer %uint
        %InputPointer = OpTypePointer Input %uint
        %LocalPointer = OpTypePointer Function %uint
        {constants}
        %words = OpVariable %BlockPointer StorageBuffer
        %index = OpVariable %InputPointer Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %local = OpVariable %LocalPointer Function %u7
        %i = OpLoad %uint %index
        %word = OpAccessChain %WordPointer %words %u0 %i
        %x = OpLoad %uint %word
        {body}
        OpStore %word %result
        OpReturn
        OpFunctionEnd"#
    );
    maps(&assembly(&source), expected);
}

fn nested_exits(x: u32) -> u32 {
    let mut sum = 0;
    for i in 0..x {
        if i % 3 == 1 {
            continue;
        }
        for j in 0.. {
            if j > i % 4 {
                break;
            }
            if sum > 150 + x {
                return sum + 1000 * j;
            }
            sum += i + j;
        }
        if x.is_multiple_of(5) && i > 5 {
            break;
        }
    }
    sum
}

#[test]
fn wgsl_leaves_nested_loops_lane_by_lane() {
    let source = "
        @group(0) @binding(0) var<storage, read_write> words: array<u32>;
        fn f(x: u32) -> u32 {
            var sum = 0u;
            for (var i = 0u; i < x; i++) {
                switch i % 3 { case 1: { continue; } default: {} }
                var j = 0u;
                loop {
                    if sum > 150 + x { return sum + 1000 * j; }
                    sum += i + j;
                    continuing { j++; break if j > i % 4; }
                }
                if x % 5 == 0 && i > 5 { break; }
            }
            return sum;
        }
        @compute @workgroup_size(32) fn main(@builtin(local_invocation_index) i: u32) {
            words[i] = f(words[i]) + f(words[i] / 2);
        }";
    maps(&wgsl(source), |x| nested_exits(x) + nested_exits(x / 2));
}

#[test]
fn glsl_leaves_nested_loops_lane_by_lane() {
    let source = "uint f(uint x) {
        uint sum = 0;
        for (uint i = 0; i < x; i++) {
            if (i % 3 == 1) continue;
            uint j = 0;
            do {
                if (sum > 150 + x) return sum + 1000 * j;
                sum += i + j;
            } while (++j <= i % 4);
            if (x % 5 == 0 && i > 5) break;
        }
        return sum;
    }";
    glsl_maps(source, nested_exits);
}

#[test]
fn cases_fall_through_and_past_the_default() {
    let source = "uint f(uint x) {
        uint sum = 0;
        for (uint i = 0; i < 2; i++) {
            switch ((x + i) % 8) {
                case 5: sum += 1;
                default: sum += 10;
                case 0: case 1: sum += 100; if (x > 15) break;
                case 2: sum += 1000; break;
                case 3: continue;
                case 4: return sum + 7;
            }
            sum *= 2;
        }
        return sum;
    }";
    glsl_maps(source, |x| {
        let (tail, mut sum) = (if x > 15 { 100 } else { 1100 }, 0);
        for i in 0..2 {
            sum += match (x + i) % 8 {
                5 => 11 + tail,
                0 | 1 => tail,
                2 => 1000,
                3 => continue,
                4 => return sum + 7,
                _ => 10 + tail,
            };
            sum *= 2;
        }
        sum
    });
}

#[test]
fn arguments_and_results_of_every_shape_pass_through_calls() {
    let source = "
        struct Pair { uint low; uvec2 high; };
        uint calls = 5;
        bool count(bool answer) { calls++; return answer; }
        Pair split(uint x) { if (x % 2 == 0) return Pair(x, uvec2(1, 2)); return Pair(3, uvec2(x, 4)); }
        void swap(inout uint a, inout uint b) { uint t = a; a = b; b = t; }
        uint f(uint x) {
            Pair p = split(x);
            for (uint i = 0; i < x % 3; i++) swap(p.low, p.high.x);
            bool both = count(x > 9) && count(x < 20);
            return p.low + 100 * p.high[x / 16] + 10000 * calls + (both ? 100000 : 0);
        }";
    glsl_maps(source, |x| {
        let [low, first, second] = if x % 2 == 0 { [x, 1, 2] } else { [3, x, 4] };
        let (low, first) = if x % 3 == 1 { (first, low) } else { (low, first) };
        low + 100 * if x < 16 { first } else { second } + [60_000, 170_000, 70_000, 70_000][x as usize / 10]
    });
}

#[test]
fn phis_of_a_single_block_loop_swap_in_parallel() {
    let body = "
        OpBranch %loop
        %loop = OpLabel
        %a = OpPhi %uint %u1 %entry %b %loop
        %b = OpPhi %uint %u2 %entry %a %loop
        %n = OpPhi %uint %u0 %entry %more %loop
        %more = OpIAdd %uint %n %u1
        %again = OpULessThan %bool %n %x
        OpLoopMerge %done %loop None
        OpBranchConditional %again %loop %done
        %done = OpLabel
        %scaled = OpIMul %uint %n %u4
        %result = OpIAdd %uint %scaled %a";
    assembly_maps(body, |x| 4 * x + 1 + x % 2);
}

#[test]
fn the_sides_of_a_selection_may_meet_before_its_merge() {
    let body = "
        %small = OpULessThan %bool %x %u5
        OpSelectionMerge %merge None
        OpBranchConditional %small %left %right
        %left = OpLabel
        %tiny = OpULessThan %bool %x %u2
        OpBranchConditional %tiny %merge %both
        %right = OpLabel
        OpCopyMemory %local %word
        OpBranch %both
        %both = OpLabel
        %side = OpPhi %uint %u3 %left %u4 %right
        %kept = OpLoad %uint %local
        %product = OpIMul %uint %side %kept
        OpBranch %merge
        %merge = OpLabel
        %result = OpPhi %uint %u9 %left %product %both";
    assembly_maps(body, |x| [9, 9, 21, 21, 21].get(x as usize).copied().unwrap_or(4 * x));
}

#[test]
fn cases_fall_through_whatever_the_order_of_their_blocks() {
    let body = "
        OpSelectionMerge %merge None
        OpSwitch %x %merge 1 %first 2 %second 9 %second
        %second = OpLabel
        %carried = OpPhi %uint %u3 %entry %u5 %first
        OpBranch %merge
        %first = OpLabel
        OpBranch %second
        %merge = OpLabel
        %result = OpPhi %uint %u8 %entry %carried %second";
    assembly_maps(body, |x| match x {
        1 => 5,
        2 | 9 => 3,
        _ => 8,
    });
}

/// A scope for each case would make the passes quadratic.
#[test]
fn a_long_switch_does_not_nest() {
    let cases: String = (0..600).map(|i| format!("case {i}u: {{ s = x * {i}u + 1u; }}")).collect();
    let module = wgsl(&format!(
        "@group(0) @binding(0) var<storage, read_write> w: array<u32>;
        @compute @workgroup_size(32) fn main(@builtin(local_invocation_index) i: u32) {{
            let x = w[i] * 20u; var s = 0u;
            switch x {{ {cases} default: {{ s = 7u; }} }}
            w[i] = s;
        }}"
    ));
    let (function, _) = gpu_shader::reader::read(&module, gpu_shader::Stage::Compute, "main", &[]).unwrap();
    let depths = function.insts.iter().scan(0, |depth, inst| {
        *depth += i32::from(inst.op.opens()) - i32::from(inst.op == gpu_shader::ir::Op::End);
        Some(*depth)
    });
    assert!(depths.max() < Some(8));
    maps(&module, |i| if i < 30 { 400 * i * i + 1 } else { 7 });
}
