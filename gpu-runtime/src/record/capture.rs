//! Records transform feedback.

use super::slot;
use super::work::part;
use crate::command::{CaptureCounters, Command, LargeCommand};
use crate::{Buffer, CommandBuffer, invalid};
use gpu_core::Result;
use gpu_core::limits::MAX_CAPTURE_BUFFERS;

/// A word of a buffer, by its offset, that holds how many bytes of a capture buffer are filled.
pub type Counter<'a> = (&'a Buffer, u64);

fn counters(first: u32, given: &[Option<Counter>]) -> Result<CaptureCounters> {
    let mut all = CaptureCounters::default();
    for (i, counter) in (0..).zip(given) {
        let index = slot("capture buffer", first.saturating_add(i), MAX_CAPTURE_BUFFERS)?;
        all[usize::from(index)] = counter.map(|(buffer, offset)| buffer.memory().range(offset, 4)).transpose()?;
    }
    Ok(all)
}

impl CommandBuffer {
    /// Binds `size` bytes of a capture buffer, or none, from `offset` on.
    pub fn bind_capture_buffer(&mut self, index: u32, buffer: Option<&Buffer>, offset: u64, size: u64) -> Result<()> {
        let index = slot("capture buffer", index, MAX_CAPTURE_BUFFERS)?;
        self.stream.push(Command::BindCaptureBuffer { index, memory: part(buffer, offset, size) })
    }

    /// Makes later draws write to the capture buffers. Each starts at its counter, if it has one; those of the buffers
    /// from `first` on are given.
    pub fn begin_capture(&mut self, first: u32, given: &[Option<Counter>]) -> Result<()> {
        self.inside_pass("the start of transform feedback")?;
        self.stream.push_large(LargeCommand::BeginCapture(counters(first, given)?))
    }

    /// Ends that, and writes the counters.
    pub fn end_capture(&mut self, first: u32, given: &[Option<Counter>]) -> Result<()> {
        self.inside_pass("the end of transform feedback")?;
        self.stream.push_large(LargeCommand::EndCapture(counters(first, given)?))
    }

    /// Draws as many vertices of `stride` bytes as lie between the offset `start` and that in the counter.
    pub fn draw_captured(
        &mut self,
        (buffer, offset): Counter,
        start: u32,
        stride: u32,
        instances: u32,
        first_instance: u32,
    ) -> Result<()> {
        self.inside_pass("a draw")?;
        if stride == 0 {
            return invalid("a draw of captured vertices has a stride of 0");
        }
        let counter = buffer.memory().range(offset, 4)?;
        self.stream.push_large(LargeCommand::DrawCaptured { counter, start, stride, first_instance, instances })
    }
}
