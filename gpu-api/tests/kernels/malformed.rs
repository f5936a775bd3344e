//! Damaged and oversized modules are errors, or run harmlessly.

use crate::*;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::time::Duration;

/// Runs the first kernel of a module with whatever fits its parameters.
fn attempt(device: &Device, module: &[u8]) -> Result<()> {
    let program = device.create_kernel_program_with_printer(&ShaderModule::from_spirv(module)?, |_| {})?;
    let kernel = program.kernel(program.kernels()[0].name())?;
    let argument = |parameter: &Parameter| match parameter.kind {
        ParameterKind::Local => Ok(Argument::local(64)),
        ParameterKind::Value(size) => Ok(Argument::bytes(&vec![3; size as usize])),
        _ => device.create_buffer_from(&[0x0102_0304u32; 40]).map(|buffer| Argument::buffer(&buffer)),
    };
    let arguments = kernel.info().parameters().iter().map(argument).collect::<Result<Vec<_>>>()?;
    run(device, &kernel, &NdRange::new([24]).local_size([12]), &arguments)
}

fn mutate(seed: &[u8], rounds: usize) {
    let rounds = std::env::var("TILEPIPE_TEST_SEEDS").map_or(rounds, |count| count.parse().unwrap());
    let new_device = || Device::with_desc(&DeviceDesc::new().timeout(Duration::from_millis(20))).unwrap();
    let (seed, mut rng): (Vec<u32>, _) = (bytemuck::pod_collect_to_vec(seed), SmallRng::seed_from_u64(1));
    let (mut device, mut survivors) = (new_device(), 0);
    attempt(&device, bytemuck::cast_slice(&seed)).unwrap();
    for _ in 0..rounds {
        let mut words = seed.clone();
        for _ in 0..rng.random_range(1..3) {
            let at = rng.random_range(0..words.len());
            words[at] = match rng.random_range(0..6) {
                0 => words[at] ^ 1 << rng.random_range(0..32),
                1 => [0, 1, 16, 64, 1 << 31, u32::MAX][rng.random_range(0..6)],
                2 => words[at].wrapping_add_signed(rng.random_range(-3..4)),
                // Another opcode of the same length, or another id.
                _ if words[at] >> 16 != 0 => words[at] & !0xffff | rng.random_range(0..404),
                _ => rng.random_range(0..seed[3]),
            };
        }
        match attempt(&device, bytemuck::cast_slice(&words)) {
            Ok(()) => survivors += 1,
            Err(Error::DeviceLost(cause)) => {
                assert!(cause.contains("CPU time"), "{cause}");
                device = new_device();
            }
            Err(_) => {}
        }
    }
    assert!((rounds / 20..rounds * 9 / 10).contains(&survivors), "{survivors} survivors say little");
}

#[test]
fn a_cut_or_mutated_module_is_an_error_or_harmless() {
    let (device, seed) = (Device::new().unwrap(), include_bytes!("../../examples/kernel.spv"));
    assert!((0..seed.len()).all(|length| attempt(&device, &seed[..length]).is_err()));
    mutate(seed, 600);
}

#[test]
fn so_is_one_with_every_kind_of_instruction() {
    for build in [BUILDS[1], BUILDS[2]] {
        mutate(&opencl::compile(include_str!("sources/everything.cl"), &format!("{build} -cl-std=CL2.0")), 300);
    }
}

/// A kernel with these blocks, in which `%maybe` is a condition and `%out` a pointer. It starts at `%b0`.
fn with_blocks(blocks: impl Iterator<Item = String>) -> Result<()> {
    let text = format!(
        "OpCapability Kernel OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k \"k\"
        %void = OpTypeVoid %bool = OpTypeBool %uint = OpTypeInt 32 0 %pointer = OpTypePointer CrossWorkgroup %uint
        %type = OpTypeFunction %void %pointer %k = OpFunction %void None %type %out = OpFunctionParameter %pointer
        %first = OpLabel %word = OpLoad %uint %out %maybe = OpIEqual %bool %word %word OpBranch %b0
        {} %end = OpLabel OpReturn OpFunctionEnd",
        blocks.collect::<String>()
    );
    let module = ShaderModule::from_spirv(&opencl::assemble(&text))?;
    Device::new()?.create_kernel_program(&module)?.kernel("k").map(drop)
}

#[test]
fn long_and_tangled_control_flow_is_read_or_refused_at_once() {
    const COUNT: usize = 30_000;
    let name = |index: usize| if index < COUNT { format!("%b{index}") } else { "%end".into() };
    let graph = |other: &dyn Fn(usize) -> usize| {
        with_blocks(
            (0..COUNT)
                .map(|i| format!("%b{i} = OpLabel OpBranchConditional %maybe {} {}\n", name(i + 1), name(other(i)))),
        )
    };
    graph(&|_| COUNT).unwrap();
    graph(&|i| i).unwrap();
    // Pairs of blocks that can each be entered at both.
    graph(&|i| [i + 2, COUNT, i - usize::from(i > 0)][i % 3]).unwrap();
    refused(graph(&|i| i.saturating_sub(1)), "limit");
}
