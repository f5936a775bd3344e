//! What tables are made from.

use gpu_core::descriptor::DescriptorCell;
use gpu_core::descriptor::heap::Heap;
use gpu_core::limits::MAX_PUSH_CONSTANT_BYTES;

/// The elements of one binding.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    /// Empty where nothing is bound.
    pub descriptors: &'a [DescriptorCell],
    /// Whether they may move or change before the pass ends, as those with dynamic offsets do. They are then copied.
    pub transient: bool,
}

/// The resources that are bound at a draw or dispatch.
pub trait Bindings: Sync {
    /// Binding number `binding` of set `set`.
    fn binding(&self, set: u32, binding: u32) -> Binding<'_>;

    /// The push constants.
    fn push_constants(&self) -> &[u8; MAX_PUSH_CONSTANT_BYTES];

    /// Whether later commands may write the memory of the descriptors. Short arrays are then copied.
    fn lie_in_buffers(&self) -> bool {
        false
    }

    /// The heap of resources and that of samplers. No work that writes them is running.
    fn heaps(&self) -> [Heap; 2] {
        [Heap::default(); 2]
    }

    /// The device address of the shader's data in a binding table.
    fn shader_record(&self) -> u64 {
        0
    }
}
