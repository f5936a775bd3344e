//! Dispatches of kernels, which bring their own resources and leave the bound state alone.

use super::command::Command;
use super::{CommandBuffer, ComputePipeline, Memory};
use gpu_core::Result;
use gpu_core::descriptor::Descriptor;
use gpu_core::limits::MAX_PUSH_CONSTANT_BYTES;
use gpu_core::memory::Span;
use gpu_raster::{Binding, Bindings, Executor};
use std::sync::Arc;

/// One dispatch of a kernel, with its arguments.
pub struct KernelCall {
    pipeline: Arc<ComputePipeline>,
    groups: [u32; 3],
    buffers: Vec<Descriptor>,
    push_constants: [u8; MAX_PUSH_CONSTANT_BYTES],
    /// The first of `buffers` points here.
    _values: Memory,
}

/// Memory that holds a copy of `bytes`.
pub fn memory_from(bytes: &[u8]) -> Result<Memory> {
    let memory = Memory::new(bytes.len() as u64)?;
    // SAFETY: nothing else knows the memory yet.
    unsafe { memory.span().bytes_mut() }.copy_from_slice(bytes);
    Ok(memory)
}

impl KernelCall {
    /// The kernel's one binding gets `values`, and then `buffers`.
    pub fn new(pipeline: Arc<ComputePipeline>, groups: [u32; 3], values: &[u8], buffers: &[Span]) -> Result<Self> {
        let describe = |&span: &Span| {
            let mut descriptor = Descriptor::EMPTY;
            descriptor.buffer = span;
            descriptor
        };
        let (memory, push_constants) =
            (memory_from(values)?, std::array::from_fn(|i| values.get(i).copied().unwrap_or(0)));
        let buffers = [memory.span()].iter().chain(buffers).map(describe).collect();
        Ok(Self { pipeline, groups, buffers, push_constants, _values: memory })
    }

    /// # Safety
    /// Its buffers are live, and nothing else uses them.
    pub(super) unsafe fn run(&self, executor: &mut Executor) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { executor.dispatch_any(&self.pipeline, self, [0; 3], self.groups) }
    }
}

impl Bindings for KernelCall {
    fn binding(&self, _: u32, _: u32) -> Binding<'_> {
        Binding { descriptors: &self.buffers, changing: None, transient: false, classes: &[] }
    }

    fn push_constants(&self) -> &[u8; MAX_PUSH_CONSTANT_BYTES] {
        &self.push_constants
    }
}

impl CommandBuffer {
    /// Runs a kernel.
    pub fn call_kernel(&mut self, call: &KernelCall) -> Result<()> {
        self.outside_pass("a dispatch")?;
        self.stream.push(Command::CallKernel(call.into()))
    }
}
