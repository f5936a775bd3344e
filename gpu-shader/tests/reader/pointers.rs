//! Device addresses, variable pointers, arrays of buffers, and indices that would wrap.

use crate::common::{DIRECTORY, every_way, run_on};
use crate::running::{each_form_of, run};
use crate::sources::{assembly, wgsl};
use gpu_core::directory::BufferEntry;
use gpu_core::limits::MAX_BUFFER_BYTES;
use gpu_core::memory::{Allocation, Backing};
use gpu_shader::reader::Bounds;
use gpu_shader::{Shader, Stage};
use std::sync::Arc;

#[test]
fn each_lane_follows_its_own_address_and_a_wild_one_finds_zeros() {
    let memory = [(); 3].map(|()| Arc::new(Allocation::new(32).unwrap()));
    let [first, second, gone] =
        memory.each_ref().map(|memory| BufferEntry::addressable(&DIRECTORY, memory.clone().into()).unwrap());
    let (first, second, stale) = (first.address(), second.address(), gone.address());
    // Running work keeps the slot from the buffers of other tests.
    let _running = DIRECTORY.begin_work();
    drop(gone);
    let nodes = [[second, 1, first + 16, 20], [0, 300, first, 4000], [first, 9, first, 9]];
    for (memory, nodes) in memory.iter().zip(nodes) {
        // SAFETY: no shader runs yet.
        unsafe { memory.span().bytes_mut() }.copy_from_slice(bytemuck::bytes_of(&nodes));
    }
    let heads = [first, second + 16, first + 16, second, 0, stale, first + 32, u64::MAX - 15];
    for module in each_form_of(include_str!("../shaders/addresses.comp")) {
        let [sums] = run(&module, 1, [bytemuck::cast_slice(&heads).to_vec()]);
        assert_eq!(sums, bytemuck::cast_slice::<u64, u32>(&[301, 4001, 40, 300, 0, 0, 0, 0]));
    }
    // SAFETY: no shader runs any more.
    let visits = memory.each_ref().map(|memory| unsafe { memory.span().bytes() }[12]);
    let runs = 2 * every_way().len() as u8;
    assert_eq!(visits, [runs, runs, 0]);
}

#[test]
fn a_variable_pointer_picks_its_buffer_in_each_lane() {
    let found = run(&assembly(include_str!("../shaders/pointers.spvasm")), 1, [vec![9; 6], vec![9; 8]]);
    assert_eq!(found, [vec![9, 1, 9, 3, 9, 5], vec![0, 9, 9, 9, 4, 9, 6, 9]]);
}

#[test]
fn a_non_uniform_index_reaches_each_buffer_of_an_array() {
    for module in each_form_of(include_str!("../shaders/buffers.comp")) {
        let found = run(&module, 1, [vec![100, 0, 0, 0], vec![200, 0], vec![300, 0, 0, 0, 0]]);
        assert_eq!(found, [vec![100, 204, 204, 204], vec![200, 302], vec![300, 105, 105, 0, 0]]);
    }
}

#[test]
fn exact_bounds_keep_a_huge_index_out_of_its_buffer() {
    let module = wgsl(
        "@group(0) @binding(0) var<storage, read> starts: array<u32>;
        @group(0) @binding(1) var<storage, read_write> sums: array<u32>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
            sums[i] = starts[starts[0] + i] + starts[starts[1] + i] + starts[starts[i] | 0x40000000];
        }",
    );
    let shader = Shader::from_spirv_with(&module, Stage::Compute, "main", &[], Bounds::Exact).unwrap();
    let found = crate::common::run(&shader, &[vec![1 << 30, -6i32 as u32, 2], vec![0; 8]], &[], 1);
    assert_eq!(found[1], [0, 0, 0, 0, 0, 0, 1 << 30, -6i32 as u32]);
}

#[test]
fn every_kind_of_access_reaches_the_end_of_the_largest_buffer() {
    let module = wgsl(
        "struct Pair { a: u32, b: u32, c: u32, d: u32 }
        @group(0) @binding(0) var<storage, read_write> words: array<u32>;
        @group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
        @group(0) @binding(2) var<storage, read_write> pairs: array<Pair>;
        @group(0) @binding(3) var<storage, read_write> found: array<vec4u>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
            let start = found[8].x;
            words[start + i] = i + 1;
            atomicAdd(&counts[start], 10);
            atomicAdd(&counts[start + (i ^ 3)], 100);
            let pair = start / 4 + (i & 1);
            found[i] = vec4u(words[start + i + 1], words[start + 2], words[start + (i ^ 1)], pairs[pair].a + pairs[pair].c);
        }",
    );
    let count = (MAX_BUFFER_BYTES / 4) as u32;
    for (bounds, start) in [Bounds::Safe, Bounds::Exact]
        .into_iter()
        .flat_map(|bounds| [(1 << 29) - 4, 3 << 28, count - 11].map(|start| (bounds, start)))
    {
        let shader = Shader::from_spirv_with(&module, Stage::Compute, "main", &[], bounds).unwrap();
        for options in every_way() {
            let large = Backing::from(Allocation::sparse(MAX_BUFFER_BYTES).unwrap());
            let found = Backing::from(Allocation::holding(bytemuck::bytes_of(&[[start; 4]; 9])).unwrap());
            run_on(&options, &shader, &[large.clone(), large.clone(), large, found.clone()], &[], 1);
            let word = |i: u32| [181, 102, 103, 104, 105, 106, 107, 108, 0][i as usize];
            let expected = |i: u32| [word(i + 1), word(2), word(i ^ 1), word(i % 2 * 4) + word(i % 2 * 4 + 2)];
            // SAFETY: no shader runs any more.
            let found: &[[u32; 4]] = bytemuck::cast_slice(unsafe { found.span.bytes() });
            assert_eq!(found[..8], [0, 1, 2, 3, 4, 5, 6, 7].map(expected), "{bounds:?} from {start}, {options:?}");
        }
    }
}
