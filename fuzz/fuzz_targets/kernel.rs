//! Any module of kernels is an error, or compiles.

#![no_main]

mod mutation;

use gpu_shader::observe::Observer;
use gpu_shader::reader::kernel::{BUFFER_ADDRESSES, Program, Variant};
use gpu_shader::routine::compute::ComputeRoutine;
use gpu_shader::{Backend, Options};
use std::sync::Arc;

/// Larger kernels are valid, but take the fuzzer's time and show it nothing new.
const MAX_COMPILED: usize = 5000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let module = mutation::words(input);
    let Ok(program) = Program::read(&module, &[]) else { return };
    // The word that names the generator means nothing, and so makes the choices.
    let (index, [has_overlap, is_ragged, is_far]) = (module[2] as usize / 8, [1, 2, 4].map(|bit| module[2] & bit != 0));
    let (index, observer) = (index % program.kernels.len(), Observer { checks: false, sink: Arc::new(drop) });
    let parameters = BUFFER_ADDRESSES.step_by(1 << 16).zip(&program.kernels[index].parameters);
    let arguments =
        parameters.map(|(address, parameter)| if parameter.kind.is_buffer() { address } else { 64 }).collect();
    let variant = Variant { local_size: [6, 2, 1], arguments, has_overlap, is_ragged, is_far };
    if let Ok(compiled) = program.compile(index, &variant, &observer)
        && compiled.shader.cost() <= MAX_COMPILED
    {
        ComputeRoutine::new(&compiled.shader, &Default::default(), &Options::new(Backend::best()))
            .expect("there is memory");
    }
});
