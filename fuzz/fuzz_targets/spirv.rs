//! Any module is an error, or compiles and gives the same bits on both back ends.

#![no_main]

#[expect(dead_code)]
#[path = "../../gpu-shader/tests/common/mod.rs"]
mod common;
mod mutation;

use gpu_shader::interface::Interface;
use gpu_shader::reader::{Bounds, read_with};
use gpu_shader::routine::compute::ComputeRoutine;
use gpu_shader::{Shader, Stage, ir};

const BUFFERS: u32 = 8;
/// Larger functions are valid, but take the fuzzer's time and show it nothing new.
const MAX_COMPILED: usize = 5000;

fn compile(function: &ir::Function, interface: Interface) {
    let [.., compiled] = common::every_way();
    let is_bound =
        interface.bindings.iter().all(|used| used.count > 0 && used.binding.saturating_add(used.count) <= BUFFERS);
    // The other stages need a pipeline, but their code also compiles as that of a workgroup.
    let workgroup_size = interface.workgroup_size.map(|size| size.max(1));
    let shader = Shader::from_ir(Stage::Compute, "main", function, Interface { workgroup_size, ..interface });
    if shader.has_loops() || !is_bound {
        ComputeRoutine::new(&shader, &Default::default(), &compiled).expect("there is memory");
        return;
    }
    let buffers: Vec<_> =
        (0..BUFFERS).map(|buffer| (0..61u32).map(|i| i.wrapping_pow(buffer + i % 9)).collect()).collect();
    common::assert_jit_agrees(&shader, &buffers, &[3, 1, 4, 1, 5], function);
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let module = mutation::words(input);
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
