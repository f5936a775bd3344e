//! Keeps drops that wait for a device off the threads that it waits for.
//!
//! A `PixelShader` or a kernel's printer runs on a device's threads, and may drop the last handle of anything there.

use gpu_core::os::threads;
use gpu_core::owner::Owner;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

/// A drop may run finalizers, and so read and compile kernels.
const STACK_BYTES: usize = 2 << 20;

/// Owns a value whose drop waits for a device. On the thread of any device, a new thread drops it, and until then
/// it stays in place. That takes an `Arc`: to move a `Box` is to claim that nothing else points into it.
pub(crate) struct WaitsOnDrop<T: Send + Sync + 'static>(Option<Arc<T>>);

impl<T: Send + Sync> WaitsOnDrop<T> {
    pub fn new(value: T) -> Self {
        Self(Some(Arc::new(value)))
    }
}

impl<T: Send + Sync> Deref for WaitsOnDrop<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_deref().expect("it is taken only by the drop")
    }
}

impl<T: Send + Sync> Drop for WaitsOnDrop<T> {
    fn drop(&mut self) {
        if Owner::of_this_thread().is_none() {
            return;
        }
        // If there is no thread to be had, the value has to leak, since running work may still use it.
        let value = ManuallyDrop::new(self.0.take());
        let spawned = threads::spawn("tilepipe-drop", STACK_BYTES, threads::Start::Anywhere, move || {
            drop(ManuallyDrop::into_inner(value))
        });
        if let Err(error) = spawned {
            gpu_core::report::warn(&format!("an object that a shader or a printer dropped is never freed: {error}"));
        }
    }
}
