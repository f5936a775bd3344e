//! Runs compute shaders over plain words, with no pipeline around them.

use gpu_core::descriptor::{Descriptor, DescriptorCell};
use gpu_core::directory::{BufferEntry, Directory};
use gpu_core::memory::{Allocation, Backing};
use gpu_shader::environment::Environment;
use gpu_shader::routine::compute::{ComputeRoutine, Dispatch};
use gpu_shader::routine::resources::TABLE_PADDING;
use gpu_shader::{Backend, Options, Scratch, Shader, Style};
use std::fmt::Display;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

pub static DIRECTORY: LazyLock<Arc<Directory>> = LazyLock::new(|| Directory::new().unwrap());

/// The plainest way to run a shader first, then each faster one. The last two differ only on a CPU with AVX-512.
pub fn every_way() -> [Options; 5] {
    let plain = Style::default();
    let fast = Style { optimize: true, ..plain };
    let ways = [
        (Backend::Interpreter, plain),
        (Backend::Interpreter, fast),
        (Backend::Jit, plain),
        (Backend::Jit, Style { keeps_to_avx2: true, ..fast }),
        (Backend::Jit, fast),
    ];
    ways.map(|(backend, style)| Options { style, ..Options::new(backend) })
}

/// Runs `groups` workgroups along x, with `buffers[i]` at binding `i`. No other thread uses those.
pub fn run_on(options: &Options, shader: &Shader, buffers: &[Backing], push: &[u32], groups: u32) {
    let entries: Vec<_> = buffers.iter().map(|memory| BufferEntry::new(&DIRECTORY, memory.clone()).unwrap()).collect();
    let descriptors: Vec<DescriptorCell> =
        entries.iter().map(|entry| Descriptor::of_buffer(entry.address(), u64::MAX).into()).collect();
    let interface = shader.interface();
    let bound =
        |i: usize| &descriptors[interface.bindings[i].binding as usize..][..interface.bindings[i].count as usize];
    let environment = Environment::new(DIRECTORY.clone());
    let mut table = vec![(&raw const environment).expose_provenance() as u64];
    table.extend((0..interface.bindings.len()).map(|i| bound(i).as_ptr().expose_provenance() as u64));
    table.resize(table.len() + (256 + TABLE_PADDING) / 8, 0);
    bytemuck::cast_slice_mut(&mut table[shader.push_constant_offset() / 8..])[..push.len()].copy_from_slice(push);
    let classes = shader.texture_classes(&DIRECTORY, bound).with_heat(options.style.optimize);
    let routine = ComputeRoutine::new(shader, &classes, options).unwrap();
    assert_eq!(routine.backend(), options.backend, "there is no JIT here to compare with the interpreter");
    let shared = Allocation::new(interface.workgroup_bytes.into()).unwrap();
    let dispatch = Dispatch { table: table.as_ptr().cast(), base: [0; 3], count: [groups, 1, 1] };
    let mut scratch = Scratch::default();
    scratch.begin_job();
    let calls = 0..routine.calls(dispatch.count);
    // SAFETY: everything that the table points at lives to the end of this function, and no other thread sees it.
    unsafe { routine.run(&dispatch, calls, shared.span().start(), &mut scratch, &AtomicBool::new(false)) };
}

/// As [`run_on`], with copies of `buffers`, which it gives afterwards.
pub fn run_with(options: &Options, shader: &Shader, buffers: &[Vec<u32>], push: &[u32], groups: u32) -> Vec<Vec<u32>> {
    let memory: Vec<Backing> =
        buffers.iter().map(|words| Allocation::holding(bytemuck::cast_slice(words)).unwrap().into()).collect();
    run_on(options, shader, &memory, push, groups);
    // SAFETY: no shader runs any more.
    memory.iter().map(|memory| bytemuck::cast_slice(unsafe { memory.span.bytes() }).to_vec()).collect()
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

/// Asserts that the optimising JIT gives the bits of the interpreter, with each set of instructions.
pub fn assert_jit_agrees(shader: &Shader, buffers: &[Vec<u32>], push: &[u32], context: impl Display) {
    let [_, interpreted, _, compiled @ ..] = every_way();
    let expected = run_with(&interpreted, shader, buffers, push, 1);
    for options in compiled {
        assert_eq!(run_with(&options, shader, buffers, push, 1), expected, "{options:?}, {context}");
    }
}
