//! Records the dispatches of kernels.

use super::Recorder;
use crate::hazard::{Role, Scope};
use crate::{Argument, Kernel, NdRange, Result};
use std::sync::Arc;

impl Recorder {
    /// Runs `kernel` once for each work-item of `range`. Descriptor sets and push constants play no part.
    ///
    /// The first dispatch with a new local size, or new sizes of local arguments, compiles the kernel for them.
    pub fn dispatch_kernel(&mut self, kernel: &Kernel, range: &NdRange, arguments: &[Argument]) -> Result<()> {
        self.device.check_owns(&kernel.loaded.globals.device, "the kernel")?;
        let (call, mut scope) = (kernel.prepare(range, arguments)?, Scope::default());
        for (buffer, is_written) in kernel.buffers(arguments) {
            self.use_buffer(buffer)?;
            scope.add(
                buffer.region(),
                if is_written { Role::WrittenStorage } else { Role::Input("a constant argument") },
            )?;
        }
        let Some(call) = call.map(Arc::new) else { return Ok(()) };
        self.recording.retain(&call);
        self.recording.commands.call_kernel(&call)
    }
}
