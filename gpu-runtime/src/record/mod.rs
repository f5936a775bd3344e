//! Command buffers: checks each command once, and appends it to a [`Stream`].
//!
//! A command that fails may be partly recorded. The buffer is then fit only to be begun again. A refused
//! allocation is such a failure, so nothing here allocates in a way that aborts.

mod bound;
mod capture;
mod programs;
mod rays;
mod structure;
mod transfer;
mod work;

use super::command::{Command, LargeCommand, Stream};
use super::render_pass::plane_value;
use super::{
    Buffer, ClearValue, Event, Framebuffer, QueryPool, RenderPass, Rendering, invalid, trace, try_collect, try_push,
};
use crate::arguments::BindPoint;
use bound::Bound;
use gpu_core::limits::MAX_STREAMS;
use gpu_core::{Result, vk};
use std::collections::VecDeque;

/// How deep secondary command buffers may run each other.
pub const MAX_NESTING: u32 = 64;

/// Where a command buffer runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// On the queue.
    #[default]
    Primary,
    /// In another buffer, outside render passes.
    Secondary,
    /// In another buffer, inside a subpass.
    SecondaryInPass,
}

/// A list of commands. It notes the addresses of the objects that they name, and keeps none alive.
#[derive(Default)]
pub struct CommandBuffer {
    pub(super) stream: Stream,
    level: Level,
    is_finished: bool,
    /// Inside a render pass: where the passes of the current subpass, and of each later one, end in the stream's.
    subpass: Option<VecDeque<usize>>,
    /// By bind point: the set number and the index in the stream's pushed sets of the last push.
    last_push: [Option<(u32, usize)>; BindPoint::COUNT],
    bound: Bound,
}

impl CommandBuffer {
    /// Forgets all commands and starts anew, keeping the storage.
    pub fn begin(&mut self, level: Level) {
        self.stream.clear();
        (self.level, self.is_finished, self.subpass, self.last_push) = (level, false, None, [None; _]);
        self.bound = Bound::default();
    }

    /// Ends the recording.
    pub fn end(&mut self) -> Result<()> {
        if self.subpass.is_some() {
            return invalid("a command buffer ends inside a render pass");
        }
        self.is_finished = true;
        Ok(())
    }

    /// Whether running it would do nothing.
    pub fn is_empty(&self) -> bool {
        self.stream.commands.is_empty()
    }

    pub(super) fn finished_level(&self) -> Option<Level> {
        self.is_finished.then_some(self.level)
    }

    #[inline]
    fn is_in_pass(&self) -> bool {
        self.subpass.is_some() || self.level == Level::SecondaryInPass
    }

    #[inline]
    fn inside_pass(&self, what: &str) -> Result<()> {
        if self.is_in_pass() { Ok(()) } else { invalid(format!("{what} is recorded outside a render pass")) }
    }

    #[inline]
    pub(super) fn outside_pass(&self, what: &str) -> Result<()> {
        if self.is_in_pass() { invalid(format!("{what} is recorded inside a render pass")) } else { Ok(()) }
    }

    /// Begins the first subpass. A depth and stencil attachment's clear value holds the two in its first two words.
    pub fn begin_render_pass(
        &mut self,
        render_pass: &RenderPass,
        framebuffer: &Framebuffer,
        area: vk::Rect2D,
        clears: &[ClearValue],
    ) -> Result<()> {
        self.outside_pass("the start of a render pass")?;
        let start = self.stream.passes.len();
        let ends = render_pass.lower(framebuffer, area, clears, &mut self.stream.passes)?;
        self.stream.push_passes(start..self.subpass.insert(ends.into())[0])
    }

    /// Begins a render pass of one subpass.
    pub fn begin_rendering(&mut self, rendering: &Rendering) -> Result<()> {
        self.outside_pass("the start of a render pass")?;
        let index = try_push(&mut self.stream.passes, rendering.lower()?)?;
        self.subpass = Some(try_collect(std::iter::once(index + 1))?.into());
        self.stream.push(Command::BeginRendering(index))
    }

    /// Moves on to the next subpass.
    pub fn next_subpass(&mut self) -> Result<()> {
        let next = self.subpass.as_mut().and_then(|ends| Some(ends.pop_front()?..*ends.front()?));
        let Some(passes) = next else { return invalid("there is no next subpass") };
        self.stream.push(Command::EndPass)?;
        self.stream.push_passes(passes)
    }

    /// Ends the last subpass.
    pub fn end_render_pass(&mut self) -> Result<()> {
        match self.subpass.take() {
            Some(ends) if ends.len() == 1 => self.stream.push(Command::EndPass),
            _ => invalid("a render pass is ended outside its last subpass"),
        }
    }

    /// Runs a finished secondary buffer.
    pub fn execute(&mut self, secondary: &Self) -> Result<()> {
        let needed = if self.is_in_pass() { Level::SecondaryInPass } else { Level::Secondary };
        if secondary.finished_level() != Some(needed) {
            return invalid(format!("only a finished {needed:?} command buffer can run here"));
        }
        if secondary.stream.depth > MAX_NESTING {
            return invalid(format!("secondary command buffers nest past the limit of {MAX_NESTING}"));
        }
        self.stream.depth = self.stream.depth.max(secondary.stream.depth + 1);
        self.bound = Bound::default();
        if secondary.is_empty() { Ok(()) } else { self.stream.push(Command::Execute((&secondary.stream).into())) }
    }

    /// Orders earlier commands before later ones. Outside a pass they already are, unless some memory has two addresses.
    pub fn barrier(&mut self) -> Result<()> {
        match self.stream.commands.last() {
            _ if self.is_in_pass() => self.stream.push(Command::Flush),
            None if self.level == Level::Primary => Ok(()),
            Some(Command::Barrier) => Ok(()),
            _ => self.stream.push(Command::Barrier),
        }
    }

    /// Marks this place in the trace, if one is being made.
    pub fn mark(&mut self, mark: impl FnOnce() -> trace::Mark) -> Result<()> {
        if !trace::is_on() {
            return Ok(());
        }
        let index = try_push(&mut self.stream.marks, mark())?;
        self.stream.push(Command::Mark(index))
    }

    /// Raises or lowers an event.
    pub fn set_event(&mut self, event: &Event, signaled: bool) -> Result<()> {
        self.outside_pass("a change of an event")?;
        self.stream.push(Command::SetEvent(event.into(), signaled))
    }

    /// Waits until an event is raised.
    pub fn wait_event(&mut self, event: &Event) -> Result<()> {
        self.barrier()?;
        self.stream.push(Command::WaitEvent(event.into()))
    }

    /// Starts to count. `stream` is the vertex stream of the kinds that have one.
    pub fn begin_query(&mut self, pool: &QueryPool, index: u32, stream: u32) -> Result<()> {
        pool.check(false, index)?;
        let stream = slot("vertex stream", stream, MAX_STREAMS)?;
        self.stream.push(Command::BeginQuery { pool: pool.into(), index, stream })
    }

    /// Stops counting.
    pub fn end_query(&mut self, pool: &QueryPool, index: u32) -> Result<()> {
        pool.check(false, index)?;
        self.stream.push(Command::EndQuery(pool.into(), index))
    }

    /// Notes the time at which all earlier commands are done.
    pub fn write_timestamp(&mut self, pool: &QueryPool, index: u32) -> Result<()> {
        pool.check(true, index)?;
        self.stream.push(Command::EndQuery(pool.into(), index))
    }

    /// Makes queries unavailable.
    pub fn reset_queries(&mut self, pool: &QueryPool, first: u32, count: u32) -> Result<()> {
        self.outside_pass("a reset of queries")?;
        pool.range(first, count).map(drop)?;
        self.stream.push(Command::ResetQueries { pool: pool.into(), first, count })
    }

    /// Writes the results of `queries` to a buffer, `stride` bytes apart.
    pub fn copy_query_results(
        &mut self,
        pool: &QueryPool,
        queries: std::ops::Range<u32>,
        buffer: &Buffer,
        offset: u64,
        stride: u64,
        flags: vk::QueryResultFlags,
    ) -> Result<()> {
        self.outside_pass("a copy of query results")?;
        let (first, count) = (queries.start, queries.len() as u32);
        pool.range(first, count).map(drop)?;
        let to = buffer.memory().range(offset, pool.results_size(count, stride, flags))?;
        self.stream.push_large(LargeCommand::CopyQueries { pool: pool.into(), first, count, to, stride, flags })
    }
}

#[inline]
pub(super) fn slot(what: &str, index: u32, count: usize) -> Result<u8> {
    if (index as usize) < count { Ok(index as u8) } else { invalid(format!("{what} {index}; there are {count}")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beginning_again_keeps_the_storage() {
        let mut commands = CommandBuffer::default();
        (0..100).for_each(|_| commands.push_constants(vk::ShaderStageFlags::ALL, 0, &[0; 16]).unwrap());
        let storage = commands.stream.commands.as_ptr();
        commands.begin(Level::Primary);
        commands.barrier().unwrap();
        assert!(commands.is_empty());
        (0..100).for_each(|_| commands.push_constants(vk::ShaderStageFlags::ALL, 0, &[0; 16]).unwrap());
        assert_eq!(commands.stream.commands.as_ptr(), storage);
    }

    #[test]
    fn misplaced_commands_are_refused() {
        let mut commands = CommandBuffer::default();
        assert_eq!(commands.draw(3, 1, 0, 0).unwrap_err().to_string(), "a draw is recorded outside a render pass");
        assert!(commands.next_subpass().is_err() && commands.end_render_pass().is_err());
        assert!(commands.push_constants(vk::ShaderStageFlags::ALL, 252, &[0; 8]).is_err());
        assert!(commands.execute(&CommandBuffer::default()).is_err());
        commands.begin(Level::SecondaryInPass);
        assert!(commands.dispatch([0; 3], [1; 3]).is_err());
    }
}
