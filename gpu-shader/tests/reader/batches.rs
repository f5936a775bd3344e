//! What the lanes of a batch share: small workgroups, workgroup memory, and the addresses of atomics.

use crate::running::run;
use crate::sources::wgsl;
use gpu_shader::{Shader, Stage};

const BUFFER: &str = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;";

#[test]
fn small_workgroups_keep_their_own_ids() {
    for [width, height] in [[1, 1], [2, 1], [1, 3], [2, 2], [3, 2], [8, 1]] {
        let size = width * height;
        let module = wgsl(&format!(
            "{BUFFER} @compute @workgroup_size({width}, {height})
            fn main(
                @builtin(workgroup_id) group: vec3u,
                @builtin(local_invocation_id) local: vec3u,
                @builtin(local_invocation_index) index: u32,
            ) {{
                words[group.x * {size}u + index] += 1000u + 100u * group.x + 10u * local.y + local.x;
            }}"
        ));
        let groups = 11;
        let own =
            |i: u32| if i < groups * size { 1000 + 100 * (i / size) + 10 * (i % size / width) + i % width } else { 0 };
        assert_eq!(
            run(&module, groups, [vec![0; 128]])[0],
            (0..128).map(own).collect::<Vec<_>>(),
            "{width} by {height}"
        );
    }
}

#[test]
fn a_small_workgroup_that_looks_at_its_subgroup_has_one_to_itself() {
    let module = wgsl(&format!(
        "{BUFFER} @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {{
            words[id.x] = subgroupAdd(id.x);
        }}"
    ));
    assert_eq!(run(&module, 3, [vec![0; 6]])[0], [1, 1, 5, 5, 9, 9]);
}

#[test]
fn only_a_loop_that_is_steered_by_changing_memory_may_wait() {
    let never_waits = |body: &str| {
        let module = wgsl(&format!(
            "{BUFFER} var<workgroup> tile: array<u32, 16>;
            @group(0) @binding(1) var<storage, read_write> total: atomic<u32>;
            @compute @workgroup_size(16) fn main(@builtin(local_invocation_index) own: u32) {{
                var sum = 0u;
                let trips = words[16];
                tile[own] = words[own];
                workgroupBarrier();
                for (var i = 0u; i < trips; i++) {{ {body} }}
                if sum > 3u {{ atomicAdd(&total, sum); }}
            }}"
        ));
        Shader::from_spirv(&module, Stage::Compute, "main", &[]).unwrap().never_waits()
    };
    assert!(never_waits("sum += tile[i % 16u];"));
    assert!(!never_waits("if tile[0] == 0u { i = 0u; } else { words[i] = 1u; } sum += i;"));
    assert!(!never_waits("if sum == 7u { break; } sum += tile[i % 16u];"));
}

#[test]
fn a_workgroup_of_one_may_wait_for_the_one_before() {
    let module = wgsl(
        "@group(0) @binding(0) var<storage, read_write> flags: array<atomic<u32>>;
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) group: vec3u) {
            while atomicLoad(&flags[group.x]) == 0u {}
            atomicStore(&flags[group.x + 1u], atomicLoad(&flags[group.x]) + 1u);
        }",
    );
    assert_eq!(run(&module, 4, [vec![1, 0, 0, 0, 0]])[0], [1, 2, 3, 4, 5]);
}

#[test]
fn each_workgroup_finds_zeros_wherever_the_last_one_wrote() {
    // With the loop, two subgroups run in step.
    for write in
        ["found.x += atomicAdd(all[place + 100].y, 7);", "for (uint k = 0; k < words[i]; k++) all[place + k].z = 7;"]
    {
        let source = format!(
            "layout(local_size_x = 16) in; layout(binding = 0) buffer B {{ uint words[]; }};
            shared uint first; shared uvec4 all[4095];
            void main() {{
                uint i = gl_GlobalInvocationID.x, place = gl_LocalInvocationIndex * 256 + 127;
                uvec4 found = all[place];
                all[place] = uvec4(i + 1);
                {write}
                words[i] = found.x + found.w + first;
            }}"
        );
        assert_eq!(run(&crate::sources::glsl("comp", &source), 3, [vec![1; 48]])[0], [0; 48], "{write}");
    }
}

#[test]
fn atomics_on_one_address_give_what_turns_would() {
    type Operation = fn(u32, u32) -> u32;
    let operations: [(&str, Operation); 7] = [
        ("Add", u32::wrapping_add),
        ("Min", u32::min),
        ("Max", u32::max),
        ("And", |x, y| x & y),
        ("Or", |x, y| x | y),
        ("Xor", |x, y| x ^ y),
        ("Exchange", |_, y| y),
    ];
    for (name, operation) in operations {
        let module = wgsl(&format!(
            "{BUFFER} @group(0) @binding(1) var<storage, read_write> total: atomic<u32>;
            @compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {{
                if id.x % 3u != 1u {{ words[id.x] = atomic{name}(&total, words[id.x]); }}
            }}"
        ));
        let operands: Vec<u32> = (1..=16u32).map(|i| i.wrapping_mul(2_654_435_761)).collect();
        let mut total = 0x7f0f_f0f7;
        let found = run(&module, 2, [operands.clone(), vec![total]]);
        let mut olds = operands.clone();
        for (_, word) in olds.iter_mut().enumerate().filter(|(i, _)| i % 3 != 1) {
            (*word, total) = (total, operation(total, *word));
        }
        assert_eq!(found, [olds, vec![total]], "{name}");
    }
}
