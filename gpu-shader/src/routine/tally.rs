//! Sums that a thread keeps to itself for a run of workgroups.
//!
//! Threads that add to the same few words spend their time passing cache lines around. If a shader only adds to a small
//! buffer, and never looks at it, nothing can tell that the additions arrive later and together.

use super::resources::BINDINGS_OFFSET;
use crate::Shader;
use crate::environment::Environment;
use crate::ir::{Address, Atomic, AtomicOp, Builder, Function, Inst, Memory, Op, Ordering, StageOp, Value};
use gpu_core::descriptor::DescriptorCell;
use gpu_core::memory::OVERREAD_BYTES;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A larger buffer takes too long to clear and to hand in, and threads seldom meet in it.
const MAX_BYTES: usize = 8192;
const ADDITION: Atomic = Atomic { op: AtomicOp::Add, memory: Memory::Shared, ordering: Ordering::Relaxed };

/// A sum for each word of the buffer, padded as a span is.
pub type Sums = [u32; (MAX_BYTES + OVERREAD_BYTES) / size_of::<u32>()];

/// The entry of `Interface::bindings` that a shader only adds to.
#[derive(Clone, Copy)]
pub struct Tally(u16);

/// The binding that an access reaches, if it is known to be no other.
fn binding_of(function: &Function, access: &Inst) -> Option<u16> {
    let Op::Stage(StageOp::Buffer(binding)) = function[access.args[0]].op else { return None };
    Some(binding)
}

fn adds_words(inst: &Inst) -> bool {
    inst.op == Op::Atomic(ADDITION) && inst.results() == 1
}

impl Tally {
    /// That of `shader`, if it has one.
    pub fn of(shader: &Shader) -> Option<Self> {
        let function = &shader.0.function;
        let binding = binding_of(function, function.insts.iter().find(|inst| adds_words(inst))?)?;
        let could_tell = |inst: &Inst| {
            let uses_old_word = inst.args.iter().any(|&arg| adds_words(&function[arg]));
            uses_old_word
                || match inst.op {
                    Op::Atomic(Atomic { memory: Memory::Shared, .. }) => {
                        !adds_words(inst) || binding_of(function, inst) != Some(binding)
                    }
                    Op::Load { memory: Memory::Shared, .. } | Op::Store { memory: Memory::Shared, .. } => {
                        binding_of(function, inst).is_none_or(|other| other == binding)
                    }
                    Op::Stage(StageOp::Image(_)) => !inst.op.is_pure(),
                    Op::Fence(_) | Op::Host(_) => true,
                    _ => false,
                }
        };
        let is_one_buffer = shader.interface().bindings[usize::from(binding)].count == 1;
        (is_one_buffer && !function.insts.iter().any(could_tell)).then_some(Self(binding))
    }

    /// Says whether `inst` is one of the additions, and if so emits it with these arguments: to the [`Sums`] at `sums`
    /// if the buffer is small, and else to the buffer.
    pub fn link(b: &Builder, inst: &Inst, args: &[Value], sums: Value) -> bool {
        if !adds_words(inst) {
            return false;
        }
        let add = |base: Value, memory: Memory| -> [Value; 0] {
            let at = Address { base, offset: args[1], limit: args[2], memory };
            b.atomic(AtomicOp::Add, Ordering::Relaxed, at, args[3], [&args[4..5], &args[5..6]]);
            []
        };
        let is_small = b.ult(args[2], MAX_BYTES as u32 + 1);
        b.branch(is_small, || add(sums, Memory::Exclusive), || add(args[0], Memory::Shared));
        true
    }

    /// Adds `sums` to the buffer.
    ///
    /// # Safety
    /// `table` is the shader's, and its resources are live.
    pub unsafe fn hand_in(self, sums: &Sums, table: *const u8) {
        // SAFETY: a table starts with the environment, and has a pointer to one descriptor for this binding.
        let (environment, descriptor) = unsafe {
            let bindings = table.add(BINDINGS_OFFSET).cast::<&DescriptorCell>();
            (*table.cast::<&Environment>(), (*bindings.add(self.0.into())).get())
        };
        let buffer = environment.directory.buffer(descriptor.address, descriptor.range);
        let start = buffer.start().cast::<u32>();
        if !start.is_aligned() {
            // Vulkan forbids such an offset, so the additions may be dropped.
            return;
        }
        let words = sums.iter().take(buffer.len() / size_of::<u32>()).enumerate();
        for (word, &sum) in words.filter(|(_, sum)| **sum != 0) {
            // SAFETY: the word is aligned, and lies in a live buffer, which shaders change only by atomics.
            unsafe { AtomicU32::from_ptr(start.add(word)) }.fetch_add(sum, Relaxed);
        }
    }
}
