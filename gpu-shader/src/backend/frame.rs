//! Calls of one subgroup that return at each barrier, and go on when they are asked to.

use super::call::{Call, Workspace};
use super::{Code, Pulse, Routine};
use std::sync::atomic::{AtomicBool, Ordering};

/// The memory of such a call, which holds all that lives across a barrier.
#[derive(Default)]
pub struct Frame {
    workspace: Workspace,
    /// Where the call goes on, in the terms of its back end.
    position: Option<usize>,
    /// The routine and the table of its last call, whose preambles it still holds.
    last_draw: Option<(u64, usize)>,
}

impl Frame {
    /// From now on, what a table holds may differ from what it held before.
    pub fn begin_job(&mut self) {
        self.last_draw = None;
    }

    /// Forgets a call that is suspended, so that the next one starts afresh.
    pub fn abandon(&mut self) {
        if self.position.take().is_some() {
            self.workspace.distrust_zeros();
        }
    }
}

impl Routine {
    /// Runs to the next barrier, from where `frame` is suspended or else from the start. Says whether it is suspended.
    ///
    /// # Safety
    /// As for [`Self::call`], with a job of the frame. A suspended frame was suspended by this routine, with the same
    /// argument and table.
    #[inline]
    pub unsafe fn advance(
        &self,
        [argument, table]: [*const u8; 2],
        frame: &mut Frame,
        pulse: &Pulse,
        stop: &AtomicBool,
    ) -> bool {
        let Some((rows, zeroed)) = frame.workspace.reserve(self.frame_rows, self.zeroed_bytes) else {
            Call::give_up(stop, pulse);
            return false;
        };
        let call = Call { argument, table, zeroed, zeroed_bytes: self.zeroed_bytes, stop, pulse };
        let draw = (self.serial, table.addr());
        #[cfg_attr(not(has_jit), expect(unused_variables, reason = "it has no preambles"))]
        let is_same_draw = frame.last_draw.replace(draw) == Some(draw);
        // SAFETY: the caller's promise. The memory of a suspended frame is large enough already, and so stays in place.
        frame.position = unsafe {
            match &self.code {
                Code::Interpreted(program) => program.advance(&call, rows, frame.position),
                #[cfg(has_jit)]
                Code::Native(program) => program.advance(&call, rows, frame.position, is_same_draw),
            }
        };
        if self.zeroed_bytes > 0 && frame.position.is_none() && stop.load(Ordering::Relaxed) {
            frame.workspace.distrust_zeros();
        }
        frame.position.is_some()
    }
}
