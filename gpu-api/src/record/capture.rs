//! Transform feedback: vertices written to buffers, and drawn from there.

use super::RenderPass;
use crate::hazard::Role;
use crate::{Buffer, Result, ensure, vk};
use gpu_core::limits::MAX_CAPTURE_BUFFERS;
use std::ops::Range;

impl RenderPass<'_> {
    /// Writes the vertices of `draws` to `buffers`, from their starts, as the last stage before the fragment shader says
    /// with `xfb_buffer`, `xfb_offset` and `xfb_stride`. Primitives are whole and in order, and stop where a buffer is full.
    ///
    /// The result has a `u32` for each buffer: the bytes that were written to it.
    pub fn capture(&mut self, buffers: &[&Buffer], draws: impl FnOnce(&mut Self) -> Result<()>) -> Result<Buffer> {
        let count = buffers.len();
        ensure!(self.capture_buffers == 0, "vertices are already being captured");
        ensure!(
            (1..=MAX_CAPTURE_BUFFERS).contains(&count),
            "a capture takes 1 to {MAX_CAPTURE_BUFFERS} buffers, not {count}"
        );
        let sizes = self.recorder.device.create_buffer((count * size_of::<u32>()) as u64)?;
        for buffer in buffers.iter().copied().chain([&sizes]) {
            self.use_buffer(buffer, Role::Capture)?;
        }
        for index in 0..MAX_CAPTURE_BUFFERS {
            let buffer = buffers.get(index).map(|buffer| &buffer.raw);
            self.commands().bind_capture_buffer(index as u32, buffer, 0, vk::WHOLE_SIZE)?;
        }
        self.commands().begin_capture(0, &[])?;
        (self.capture_buffers, self.is_checked) = (count, false);
        let result = draws(self);
        self.capture_buffers = 0;
        let counters: Vec<_> = (0..sizes.size()).step_by(size_of::<u32>()).map(|at| Some((&sizes.raw, at))).collect();
        self.commands().end_capture(0, &counters)?;
        result.map(|()| sizes)
    }

    /// Draws the vertices at the start of vertex buffer 0 that take as many bytes as the first `u32` of `size` says. With
    /// the result of [`Self::capture`] in an earlier pass, these are the captured vertices.
    pub fn draw_captured(&mut self, size: &Buffer, instances: Range<u32>) -> Result<()> {
        let count = super::pass::count("instances", &instances)?;
        self.check_draw(0, instances.end)?;
        let stride = self.bound_pipeline()?.first_stride;
        ensure!(stride > 0, "captured vertices are drawn by a pipeline whose vertex buffer 0 has no stride");
        self.use_buffer(size, Role::Input("the size of a capture"))?;
        self.commands().draw_captured((&size.raw, 0), 0, stride, count, instances.start)
    }
}
