//! What is submitted to a queue.

use crate::engine::trace;
use crate::fallible::invalid;
use crate::record::{CommandBuffer, Level};
use crate::reference::Ref;
use crate::replay::Replayer;
use crate::resource::SparseBind;
use crate::sync::{Fence, Semaphore};
use gpu_core::Result;
use smallvec::SmallVec;

/// One batch of work: waits, then sparse bindings, then command buffers, then a call, then signals.
#[derive(Default)]
pub struct Submission {
    waits: SmallVec<[(Ref<Semaphore>, u64); 2]>,
    binds: Vec<SparseBind>,
    commands: SmallVec<[Ref<CommandBuffer>; 2]>,
    call: Option<Box<dyn FnOnce() + Send>>,
    signals: SmallVec<[(Ref<Semaphore>, u64); 2]>,
    fence: Option<Ref<Fence>>,
}

impl Submission {
    /// Holds the batch back until `semaphore` reaches `value`.
    pub fn wait(&mut self, semaphore: &Semaphore, value: u64) {
        self.waits.push((semaphore.into(), value));
    }

    /// Adds a change of a sparse resource.
    pub fn bind(&mut self, bind: SparseBind) {
        self.binds.push(bind);
    }

    /// Adds a finished primary command buffer.
    pub fn execute(&mut self, commands: &CommandBuffer) -> Result<()> {
        if commands.finished_level() != Some(Level::Primary) {
            return invalid("only a primary command buffer whose recording has ended well can be submitted");
        }
        if !commands.is_empty() {
            self.commands.push(commands.into());
        }
        Ok(())
    }

    /// Has the queue's thread run and drop `call` after the commands. Waiters are woken afterwards.
    pub fn call(&mut self, call: impl FnOnce() + Send + 'static) {
        self.call = Some(Box::new(call));
    }

    /// Raises `semaphore` to `value` at the end.
    pub fn signal(&mut self, semaphore: &Semaphore, value: u64) {
        self.signals.push((semaphore.into(), value));
    }

    /// Raises `fence` at the very end.
    pub fn fence(&mut self, fence: &Fence) {
        self.fence = Some(fence.into());
    }
}

/// A submission whose objects are vouched for until it has signalled.
pub(crate) struct Batch(pub Submission);

impl Batch {
    /// Whether it has nothing for a thread to do.
    pub fn is_empty(&self) -> bool {
        self.0.binds.is_empty() && self.0.commands.is_empty() && self.0.call.is_none()
    }

    /// Takes the waits if all can be had. The monitor's lock is held.
    pub fn try_start(&self) -> bool {
        // SAFETY: a batch's objects are live.
        let waits = || self.0.waits.iter().map(|&(semaphore, value)| (unsafe { semaphore.get() }, value));
        let ready = waits().all(|(semaphore, value)| semaphore.has_reached(value));
        if ready {
            waits().for_each(|(semaphore, _)| semaphore.end_wait());
        }
        ready
    }

    pub fn run(&mut self, replayer: &mut Replayer) -> Result<()> {
        for bind in std::mem::take(&mut self.0.binds) {
            // SAFETY: the earlier batches of this queue have ended, and the submitter keeps the other queue off the bytes.
            unsafe { bind.run()? };
        }
        for commands in &self.0.commands {
            // SAFETY: a batch's command buffers are live, with all that they name.
            unsafe { replayer.run(commands.get())? };
        }
        if let Some(call) = self.0.call.take() {
            call();
        }
        trace::flush();
        Ok(())
    }

    /// The monitor's lock is held.
    pub fn signal(self) {
        // SAFETY: a batch's objects are live, and none is touched after its signal.
        unsafe {
            self.0.signals.iter().for_each(|&(semaphore, value)| semaphore.get().signal(value));
            self.0.fence.iter().for_each(|fence| fence.get().signal());
        }
    }
}
