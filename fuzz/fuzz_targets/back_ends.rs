//! The JIT and the interpreter give the same bits for any generated program.

#![no_main]

#[expect(dead_code)]
#[path = "../../gpu-shader/tests/common/mod.rs"]
mod common;
#[path = "../../gpu-shader/tests/common/programs.rs"]
mod programs;

use rand::RngCore;

/// Makes each choice from two bytes of the input, and from zeros once that is used up, which ends the program.
struct Choices<'a>(std::slice::Iter<'a, u8>);

impl RngCore for Choices<'_> {
    fn next_u32(&mut self) -> u32 {
        let [high, low] = [(); 2].map(|()| self.0.next().copied().unwrap_or(0));
        u32::from_be_bytes([high, low, high, low])
    }

    fn next_u64(&mut self) -> u64 {
        u64::from(self.next_u32()) * 0x1_0000_0001
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        bytes.fill_with(|| self.next_u32() as u8);
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for freedom in [programs::Freedom::Any, programs::Freedom::Interleaved] {
        let (function, buffers) = programs::generate(Choices(input.iter()), freedom);
        common::assert_jit_agrees(&programs::shader(&function), &buffers, &[], &function);
    }
});
