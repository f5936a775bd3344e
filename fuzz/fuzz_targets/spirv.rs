//! Any module is an error, or compiles and gives the same bits on both back ends.

#![no_main]

#[expect(dead_code)]
#[path = "../../gpu-shader/tests/common/mod.rs"]
mod common;

use gpu_shader::interface::Interface;
use gpu_shader::reader::{Bounds, read_with};
use gpu_shader::routine::compute::ComputeRoutine;
use gpu_shader::{Shader, Stage, ir};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const HEADER_WORDS: usize = 5;
const BUFFERS: u32 = 8;
/// Larger functions are valid, but take the fuzzer's time and show it nothing new.
const MAX_COMPILED: usize = 5000;

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned).collect()
}

fn compile(function: &ir::Function, interface: Interface) {
    let [_, interpreted, _, compiled] = common::every_way();
    let is_bound =
        interface.bindings.iter().all(|used| used.count > 0 && used.binding.saturating_add(used.count) <= BUFFERS);
    // The other stages need a pipeline, but their code also compiles as that of a workgroup.
    let workgroup_size = interface.workgroup_size.map(|size| size.max(1));
    let shader = Shader::from_ir(Stage::Compute, "main", function, Interface { workgroup_size, ..interface });
    if shader.has_loops() || !is_bound {
        ComputeRoutine::new(&shader, &Default::default(), &compiled);
        return;
    }
    let buffers: Vec<_> =
        (0..BUFFERS).map(|buffer| (0..61u32).map(|i| i.wrapping_pow(buffer + i % 9)).collect()).collect();
    let run = |options| common::run_with(&options, &shader, &buffers, &[3, 1, 4, 1, 5], 1);
    assert_eq!(run(compiled), run(interpreted), "{function}");
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let module = words(input);
    let bounds = if module.get(2).is_some_and(|generator| generator % 2 == 0) { Bounds::Exact } else { Bounds::Safe };
    use Stage::*;
    for stage in [Compute, Fragment, Vertex, TessellationControl, TessellationEvaluation, Geometry, Task, Mesh] {
        if let Ok((function, interface)) = read_with(&module, stage, "main", &[], bounds) {
            ir::validate(&function, false).unwrap();
            // A workgroup has no pointer to what task and mesh shaders share with the engine.
            if function.insts.len() <= MAX_COMPILED && !matches!(stage, Task | Mesh) {
                compile(&function, interface);
            }
        }
    }
});

/// Changes one instruction and keeps the others whole, which few changes of bytes would.
fn mutate(module: &[u32], rng: &mut SmallRng) -> Option<Vec<u32>> {
    let (header, mut rest) = module.split_at_checked(HEADER_WORDS)?;
    let mut code = Vec::new();
    while let Some(first) = rest.first() {
        code.push(rest.split_off(..(first >> 16).max(1) as usize)?.to_vec());
    }
    let (other, at) = (code.choose(rng)?.clone(), rng.random_range(0..code.len()));
    let inst = &mut code[at];
    let operand = rng.random_range(0..inst.len()).max(1);
    match rng.random_range(0..12) {
        0 => _ = code.remove(at),
        1 => code.insert(at, other),
        2 => inst[0] = inst[0] & !0xffff | other[0] & 0xffff,
        3 => inst[0] = inst[0] & !0xffff | rng.random_range(0..404),
        4 => inst[0] = inst[0].wrapping_add_signed(rng.random_range(-4..5)),
        5 => *inst.get_mut(operand)? = *[0, 1, 8, 16, 32, 64, 1 << 16, 1 << 31, u32::MAX].choose(rng)?,
        6 | 7 => *inst.get_mut(operand)? = inst.get(operand)?.wrapping_add_signed(rng.random_range(-6..7)),
        8 | 9 => *inst.get_mut(operand)? = *other.get(operand)?,
        _ => *inst.get_mut(operand)? = rng.random_range(0..=header[3]),
    }
    Some([header, &code.concat()].concat())
}

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = SmallRng::seed_from_u64(seed.into());
    match mutate(&words(&bytes[..size]), &mut rng).filter(|module| 4 * module.len() <= max_size && seed % 8 != 0) {
        Some(module) => {
            bytes[..4 * module.len()].copy_from_slice(bytemuck::cast_slice(&module));
            4 * module.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(bytes, size, max_size),
    }
});
