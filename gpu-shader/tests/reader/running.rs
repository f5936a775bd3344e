//! Runs a compute shader on both back ends.

use crate::sources::{glsl, glsl_for, optimized};
use gpu_shader::ir::validate;
use gpu_shader::reader::read;
use gpu_shader::{Shader, Stage};

/// A GLSL compute shader as old SPIR-V, as new SPIR-V, and optimised into phis.
pub fn each_form(source: &str) -> [Vec<u32>; 3] {
    let plain = glsl("comp", source);
    [optimized(&plain), plain, glsl_for("vulkan1.3", "comp", source)]
}

/// A GLSL compute shader that needs new SPIR-V: as it is compiled, and optimised into phis.
pub fn each_form_of(source: &str) -> [Vec<u32>; 2] {
    let plain = glsl_for("vulkan1.3", "comp", source);
    [optimized(&plain), plain]
}

/// The contents of `buffers`, which are the bindings of set 0, after `groups` workgroups along x.
pub fn run<const N: usize>(module: &[u32], groups: u32, buffers: [Vec<u32>; N]) -> [Vec<u32>; N] {
    run_specialized(module, &[], groups, buffers)
}

/// As [`run`], with values for specialization constants.
pub fn run_specialized<const N: usize>(
    module: &[u32],
    specialization: &[(u32, u64)],
    groups: u32,
    buffers: [Vec<u32>; N],
) -> [Vec<u32>; N] {
    let (function, interface) = read(module, Stage::Compute, "main", specialization).unwrap();
    validate(&function, false).unwrap();
    let shader = Shader::from_ir(Stage::Compute, "main", &function, interface);
    crate::common::run(&shader, &buffers, &[], groups).try_into().unwrap()
}
