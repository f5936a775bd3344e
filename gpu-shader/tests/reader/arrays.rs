//! Local arrays, tables of constants, and copies of either.

use crate::running::{each_form, run};
use crate::sources::{glsl, wgsl};
use gpu_shader::{Shader, Stage};

const HEADER: &str = "layout(local_size_x = 16) in; layout(binding = 0) buffer B { uint words[]; };";

/// How many instructions the shader has once it is optimised.
fn cost(module: &[u32]) -> usize {
    Shader::from_spirv(module, Stage::Compute, "main", &[]).unwrap().cost()
}

#[test]
fn a_table_of_any_size_is_one_load() {
    let entry = |index: u32| index.wrapping_mul(2_654_435_761);
    for size in [3, 40, 40_000] {
        let entries: Vec<String> = (0..size).map(|index| format!("{}u", entry(index))).collect();
        let source = format!(
            "{HEADER} const uint TABLE[{size}] = uint[]({});
            void main() {{ uint i = gl_GlobalInvocationID.x; words[i] = TABLE[words[i]]; }}",
            entries.join(",")
        );
        let module = glsl("comp", &source);
        let indices: Vec<u32> = (0..32).map(|i| i * i * i * 3).collect();
        let [found] = run(&module, 2, [indices.clone()]);
        assert_eq!(found, indices.iter().map(|&index| entry(index.min(size - 1))).collect::<Vec<_>>());
        assert!(cost(&module) < 60, "{} instructions for {size} entries", cost(&module));
    }
}

#[test]
fn an_array_that_starts_as_a_table_may_change() {
    let entries: Vec<String> = (0..100).map(|index| format!("{index}u")).collect();
    let source = format!(
        "{HEADER} void main() {{
            uint i = gl_GlobalInvocationID.x, own[100] = uint[]({});
            own[2 * i] += 1000;
            words[i] = own[i] + own[2 * i];
        }}",
        entries.join(",")
    );
    let expected: Vec<u32> = (0..32).map(|i| 3 * i + if i == 0 { 2000 } else { 1000 }).collect();
    for module in each_form(&source) {
        assert_eq!(run(&module, 2, [vec![0; 32]])[0], expected);
    }
}

#[test]
fn each_invocation_finds_zeros_in_an_array_of_any_size() {
    for size in [8, 200, 1 << 18] {
        let source = format!(
            "{HEADER} void main() {{
                uint i = gl_GlobalInvocationID.x, own[{size}], place = {size} - 1 - i % 8;
                uint before = own[place] + own[words[i]];
                if (i % 3 != 0) own[place] = i;
                own[words[i] + 1] += 0;
                words[i] = before + own[place];
            }}"
        );
        let [found] = run(&glsl("comp", &source), 3, [vec![0; 48]]);
        assert_eq!(found, (0..48).map(|i| if i % 3 == 0 { 0 } else { i }).collect::<Vec<_>>(), "{size} words");
    }
}

#[test]
fn a_declaration_in_a_loop_gives_zeros_on_each_trip() {
    let module = wgsl(
        "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
        fn count(place: u32) -> u32 { var own: array<u32, 100>; own[place] += 1u; return own[place]; }
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
            var sum = 0u;
            for (var trip = 0u; trip < words[i]; trip++) { sum += count(90u + i); }
            words[i] = sum;
        }",
    );
    assert_eq!(run(&module, 1, [(0..8).collect()])[0], (0..8).collect::<Vec<_>>());
}

#[test]
fn an_array_of_a_uniform_buffer_is_not_copied_to_be_indexed() {
    let source = format!(
        "{HEADER} struct Light {{ uint kind; uvec2 place; }}; layout(binding = 1) uniform U {{ Light lights[256]; }};
        uint pick(Light all[256], uint i) {{ return all[i].kind + all[i].place.y; }}
        void main() {{ uint i = gl_GlobalInvocationID.x; words[i] = pick(lights, words[i]); }}"
    );
    let module = glsl("comp", &source);
    let [found, _] = run(&module, 1, [(0..16).map(|i| 17 * i).collect(), (0..1024).collect()]);
    assert_eq!(found, (0..16).map(|i| 2 * 4 * 17 * i + 3).collect::<Vec<_>>());
    assert!(cost(&module) < 80, "{} instructions", cost(&module));
}
