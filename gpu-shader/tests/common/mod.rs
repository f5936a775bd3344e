//! Runs compute shaders over plain words, with no pipeline around them.

use gpu_core::descriptor::Descriptor;
use gpu_core::memory::Allocation;
use gpu_shader::routine::compute::{ComputeRoutine, Dispatch};
use gpu_shader::routine::resources::TABLE_PADDING;
use gpu_shader::{Backend, Options, Scratch, Shader};
use std::sync::atomic::AtomicBool;

/// The plainest way to run a shader first, then each faster one.
pub fn every_way() -> [Options; 4] {
    [(Backend::Interpreter, false), (Backend::Interpreter, true), (Backend::Jit, false), (Backend::Jit, true)]
        .map(|(backend, optimize)| Options { optimize, ..Options::new(backend) })
}

/// Runs `groups` workgroups along x, with `buffers[i]` at binding `i`, and gives the buffers afterwards.
pub fn run_with(options: &Options, shader: &Shader, buffers: &[Vec<u32>], push: &[u32], groups: u32) -> Vec<Vec<u32>> {
    let allocate = |bytes: usize| Allocation::new(bytes as u64).unwrap();
    let memory: Vec<_> = buffers.iter().map(|words| allocate(4 * words.len())).collect();
    let mut descriptors = vec![Descriptor::EMPTY; buffers.len()];
    descriptors.iter_mut().zip(&memory).for_each(|(descriptor, memory)| descriptor.buffer = memory.span());
    let interface = shader.interface();
    let bound =
        |i: usize| &descriptors[interface.bindings[i].binding as usize..][..interface.bindings[i].count as usize];
    let mut table: Vec<u64> =
        (0..interface.bindings.len()).map(|i| bound(i).as_ptr().expose_provenance() as u64).collect();
    table.resize(table.len() + (256 + TABLE_PADDING) / 8, 0);
    bytemuck::cast_slice_mut(&mut table[interface.bindings.len()..])[..push.len()].copy_from_slice(push);
    let routine = ComputeRoutine::new(shader, &shader.texture_classes(bound), options).unwrap();
    assert_eq!(routine.backend(), options.backend, "there is no JIT here to compare with the interpreter");
    // SAFETY: everything that the table points at lives to the end of this function, and no other thread sees it.
    unsafe {
        memory
            .iter()
            .zip(buffers)
            .for_each(|(memory, words)| memory.span().bytes_mut().copy_from_slice(bytemuck::cast_slice(words)));
        let shared = allocate(interface.workgroup_bytes as usize);
        let dispatch = Dispatch { table: table.as_ptr().cast(), base: [0; 3], count: [groups, 1, 1] };
        let mut scratch = Scratch::default();
        scratch.begin_job();
        routine.run(
            &dispatch,
            0..routine.calls(dispatch.count),
            shared.span().start(),
            &mut scratch,
            &AtomicBool::new(false),
        );
        memory.iter().map(|memory| bytemuck::cast_slice(memory.span().bytes()).to_vec()).collect()
    }
}

/// As [`run_with`], in every way; they must agree bit for bit.
pub fn run(shader: &Shader, buffers: &[Vec<u32>], push: &[u32], groups: u32) -> Vec<Vec<u32>> {
    let [plain, others @ ..] = every_way();
    let expected = run_with(&plain, shader, buffers, push, groups);
    for options in others {
        assert_eq!(run_with(&options, shader, buffers, push, groups), expected, "{options:?}");
    }
    expected
}
