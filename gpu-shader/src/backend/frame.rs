//! Calls of one subgroup that return at each barrier, and go on when they are asked to.

use super::{Code, Pulse, Routine, Row, grown};
use std::sync::atomic::AtomicBool;

/// The memory of such a call, which holds all that lives across a barrier.
#[derive(Default)]
pub struct Frame {
    rows: Vec<Row>,
    /// Where the call goes on, in the terms of its back end.
    position: Option<usize>,
}

impl Frame {
    /// Forgets a call that is suspended, so that the next one starts afresh.
    pub fn abandon(&mut self) {
        self.position = None;
    }
}

impl Routine {
    /// Runs to the next barrier, from where `frame` is suspended or else from the start. Says whether it is suspended.
    ///
    /// # Safety
    /// As for [`Self::call`]. A suspended frame was suspended by this routine, with the same argument.
    #[inline]
    pub unsafe fn advance(&self, argument: *const u8, frame: &mut Frame, pulse: &Pulse, stop: &AtomicBool) -> bool {
        let Frame { rows, position } = frame;
        // SAFETY: the caller's promise. The rows of a suspended frame are long enough already, and so stay in place.
        *position = unsafe {
            match &self.0 {
                Code::Interpreted(program) => {
                    program.advance(argument, grown(rows, program.frame_rows), *position, pulse, stop)
                }
                #[cfg(all(target_arch = "x86_64", unix))]
                Code::Native(program) => {
                    program.advance(argument, grown(rows, program.frame_rows), *position, pulse, stop)
                }
            }
        };
        position.is_some()
    }
}
