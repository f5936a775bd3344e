//! Dispatches of kernels, which bring their own resources and leave the bound state alone.

use crate::execute::{ComputePipeline, Executor};
use crate::fallible::invalid;
use crate::resource::Buffer;
use gpu_core::descriptor::DescriptorCell;
use gpu_core::directory::Directory;
use gpu_core::limits::{MAX_PUSH_CONSTANT_BYTES, MAX_SIGNED_RANGE};
use gpu_core::{Result, vk};
use gpu_shader::context::{Binding, Bindings};
use std::sync::Arc;

/// One dispatch of a kernel, with its arguments.
pub struct KernelCall {
    pipeline: Arc<ComputePipeline>,
    groups: [u32; 3],
    descriptors: Vec<DescriptorCell>,
    push_constants: [u8; MAX_PUSH_CONSTANT_BYTES],
    /// These keep the slots that the descriptors name.
    _buffers: Vec<Buffer>,
}

impl KernelCall {
    /// The kernel's one binding gets `values`, and then `buffers`.
    pub fn new(
        directory: &Arc<Directory>,
        pipeline: Arc<ComputePipeline>,
        groups: [u32; 3],
        values: &[u8],
        buffers: impl IntoIterator<Item = Buffer>,
    ) -> Result<Self> {
        let buffers: Vec<Buffer> = [Buffer::holding(directory, values)?].into_iter().chain(buffers).collect();
        if let Some(large) = buffers.iter().find(|buffer| buffer.size() > MAX_SIGNED_RANGE) {
            return invalid(format!("a kernel's buffer has {} bytes; the limit is {MAX_SIGNED_RANGE}", large.size()));
        }
        let descriptors = buffers.iter().map(|buffer| buffer.descriptor(0, vk::WHOLE_SIZE).into()).collect();
        let push_constants = std::array::from_fn(|i| values.get(i).copied().unwrap_or(0));
        Ok(Self { pipeline, groups, descriptors, push_constants, _buffers: buffers })
    }

    /// # Safety
    /// Its buffers are live, and nothing else uses them.
    pub(super) unsafe fn run(&self, executor: &mut Executor) -> Result<()> {
        // SAFETY: its buffers are live, and nothing else uses them.
        unsafe { executor.dispatch_any(&self.pipeline, self, [0; 3], self.groups) }
    }
}

impl Bindings for KernelCall {
    fn binding(&self, _: u32, _: u32) -> Binding<'_> {
        Binding { descriptors: &self.descriptors, transient: false }
    }

    fn push_constants(&self) -> &[u8; MAX_PUSH_CONSTANT_BYTES] {
        &self.push_constants
    }
}
