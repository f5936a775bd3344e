//! Records draws, dispatches and the state that they use.

use super::bound::is_repeated;
use super::slot;
use crate::arguments::{BindPoint, DrawArgs, DrawKind, index_bytes};
use crate::command::{Command, LargeCommand};
use crate::{Buffer, ClearValue, CommandBuffer, ComputePipeline, DescriptorSet, DynamicValue};
use crate::{GraphicsPipeline, SetLayout, invalid, reserve, try_box, try_push};
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_DESCRIPTOR_SETS, MAX_PUSH_CONSTANT_BYTES, MAX_VERTEX_BUFFERS};
use gpu_core::memory::Span;
use gpu_core::state::VertexAttribute;
use gpu_core::{Result, vk};
use gpu_raster::{MeshGroups, Target};
use std::sync::Arc;

#[inline]
pub(super) fn part(buffer: Option<&Buffer>, offset: u64, size: u64) -> Span {
    buffer.map_or(Span::EMPTY, |buffer| buffer.memory().clamped(offset, size))
}

impl CommandBuffer {
    /// Picks the pipeline of later draws.
    #[inline]
    pub fn bind_graphics_pipeline(&mut self, pipeline: &GraphicsPipeline) -> Result<()> {
        if is_repeated(&mut self.bound.graphics, pipeline.into()) {
            return Ok(());
        }
        self.stream.push(Command::BindGraphics(pipeline.into()))
    }

    /// Picks the pipeline of later dispatches.
    #[inline]
    pub fn bind_compute_pipeline(&mut self, pipeline: &ComputePipeline) -> Result<()> {
        self.stream.push(Command::BindCompute(pipeline.into()))
    }

    /// Binds `set` as set number `index`, with one offset for each of its dynamic buffers.
    #[inline]
    pub fn bind_set(&mut self, point: BindPoint, index: u32, set: &DescriptorSet, offsets: &[u32]) -> Result<()> {
        let index = slot("descriptor set", index, MAX_DESCRIPTOR_SETS)?;
        if offsets.len() != set.dynamic_count() {
            return invalid(format!(
                "set {index} needs {} dynamic offsets, not {}",
                set.dynamic_count(),
                offsets.len()
            ));
        }
        let bound = &mut self.bound.sets[point as usize][usize::from(index)];
        if !offsets.is_empty() {
            *bound = None;
        } else if is_repeated(bound, set.into()) {
            return Ok(());
        }
        let offsets = self.stream.store(bytemuck::cast_slice(offsets))?;
        self.stream.push(Command::BindSet { point, index, set: set.into(), offsets })
    }

    /// Binds a new set as set number `index`: what the last push left there, changed by `write`.
    pub fn push_set(
        &mut self,
        point: BindPoint,
        index: u32,
        layout: &Arc<SetLayout>,
        write: impl FnOnce(&DescriptorSet) -> Result<()>,
    ) -> Result<()> {
        let slot = slot("descriptor set", index, MAX_DESCRIPTOR_SETS)?;
        let sets = &mut self.stream.pushed_sets;
        let last_push = &mut self.last_push[point as usize];
        let mut set = try_box(DescriptorSet::new(layout, 0)?)?;
        if let Some((_, earlier)) = last_push.filter(|last| last.0 == index) {
            set.inherit(&sets[earlier]);
        }
        write(&set)?;
        let position = try_push(sets, set)?;
        *last_push = Some((index, position));
        let set = (&*sets[position]).into();
        self.bound.sets[point as usize][usize::from(slot)] = None;
        self.stream.push(Command::BindSet { point, index: slot, set, offsets: Default::default() })
    }

    /// Sets whole words of the push constants of the pipelines that have any of `stages`.
    #[inline]
    pub fn push_constants(&mut self, stages: vk::ShaderStageFlags, offset: u32, bytes: &[u8]) -> Result<()> {
        if !offset.is_multiple_of(4) || u64::from(offset) + bytes.len() as u64 > MAX_PUSH_CONSTANT_BYTES as u64 {
            let len = bytes.len();
            return invalid(format!("{len} bytes at {offset} are not words of the push constants"));
        }
        let words = self.stream.store(bytes)?;
        let point = |point: BindPoint, own| u8::from(stages.intersects(own)) << point as u8;
        let (compute, rays) = (vk::ShaderStageFlags::COMPUTE, crate::rays::STAGES);
        let points = point(BindPoint::Compute, compute)
            | point(BindPoint::Rays, rays)
            | point(BindPoint::Graphics, !(compute | rays));
        self.stream.push(Command::PushConstants { points, first_word: offset / 4, words })
    }

    /// Binds `size` bytes of a vertex buffer, or none, from `offset` on.
    #[inline]
    pub fn bind_vertex_buffer(&mut self, binding: u32, buffer: Option<&Buffer>, offset: u64, size: u64) -> Result<()> {
        let binding = slot("vertex buffer", binding, MAX_VERTEX_BUFFERS)?;
        let memory = part(buffer, offset, size);
        if is_repeated(&mut self.bound.vertex_buffers[usize::from(binding)], memory) {
            return Ok(());
        }
        self.stream.push(Command::BindVertexBuffer { binding, memory })
    }

    /// Binds `size` bytes of an index buffer, or none, from `offset` on.
    #[inline]
    pub fn bind_index_buffer(
        &mut self,
        buffer: Option<&Buffer>,
        offset: u64,
        size: u64,
        index_type: vk::IndexType,
    ) -> Result<()> {
        let index_bytes = index_bytes(index_type)?;
        let memory = part(buffer, offset, size);
        if is_repeated(&mut self.bound.indices, (memory, index_bytes)) {
            return Ok(());
        }
        self.stream.push(Command::BindIndexBuffer { index_bytes, memory })
    }

    /// Chooses the index that restarts primitives, until an index buffer is bound again.
    pub fn set_restart_index(&mut self, index: u32) -> Result<()> {
        self.bound.indices = None;
        self.stream.push(Command::SetRestartIndex(index))
    }

    /// Sets a value for the pipelines that leave it dynamic.
    #[inline]
    pub fn set(&mut self, value: DynamicValue) -> Result<()> {
        self.stream.push(Command::Set(value.check()?))
    }

    /// Sets the vertex attributes for the pipelines that leave them dynamic. Their strides are set apart.
    pub fn set_attributes(&mut self, attributes: &[VertexAttribute]) -> Result<()> {
        let (start, len) = (self.stream.attributes.len(), attributes.len());
        reserve(&mut self.stream.attributes, len)?;
        self.stream.attributes.extend(attributes);
        self.stream.push(Command::SetAttributes { start, len })
    }

    /// Draws `count` vertices.
    #[inline]
    pub fn draw(&mut self, count: u32, instances: u32, first: u32, first_instance: u32) -> Result<()> {
        self.draw_with(false, DrawArgs { first, count, vertex_offset: 0, first_instance, instances, index: 0 })
    }

    /// Draws `count` indices.
    #[inline]
    pub fn draw_indexed(
        &mut self,
        count: u32,
        instances: u32,
        first: u32,
        vertex_offset: i32,
        first_instance: u32,
    ) -> Result<()> {
        self.draw_with(true, DrawArgs { first, count, vertex_offset, first_instance, instances, index: 0 })
    }

    /// Draws vertices or indices.
    #[inline]
    pub fn draw_with(&mut self, indexed: bool, args: DrawArgs) -> Result<()> {
        self.inside_pass("a draw")?;
        self.stream.push(Command::Draw { indexed, args })
    }

    /// Runs task workgroups, or mesh workgroups if the pipeline has no task shader.
    pub fn draw_mesh(&mut self, groups: MeshGroups) -> Result<()> {
        self.inside_pass("a draw")?;
        self.stream.push(Command::DrawMesh(groups))
    }

    /// Makes `count` draws whose numbers lie `stride` bytes apart in `buffer`.
    pub fn draw_indirect(
        &mut self,
        kind: DrawKind,
        buffer: &Buffer,
        offset: u64,
        count: u32,
        stride: u32,
    ) -> Result<()> {
        self.inside_pass("a draw")?;
        let Some(last) = count.checked_sub(1) else { return Ok(()) };

        let memory = buffer.memory().range(offset, u64::from(last) * u64::from(stride) + kind.bytes() as u64)?;
        self.stream.push(Command::DrawIndirect { kind, memory, count, stride })
    }

    /// As [`Self::draw_indirect`], with as many draws as a word of a second buffer says. Each buffer comes with an offset.
    pub fn draw_counted(
        &mut self,
        kind: DrawKind,
        arguments: (&Buffer, u64),
        count: (&Buffer, u64),
        max_count: u32,
        stride: u32,
    ) -> Result<()> {
        self.inside_pass("a draw")?;
        let (memory, count) = (arguments.0.tail(arguments.1), count.0.memory().range(count.1, 4)?);
        self.stream.push_large(LargeCommand::DrawCounted { kind, memory, stride, count, max_count })
    }

    /// Makes later draws, dispatches and clears of attachments depend on a word of `buffer`: they happen if it is not
    /// zero, or with `inverted` if it is.
    pub fn begin_condition(&mut self, buffer: &Buffer, offset: u64, inverted: bool) -> Result<()> {
        self.stream.push(Command::BeginCondition { word: buffer.memory().range(offset, 4)?, inverted })
    }

    /// Ends that.
    pub fn end_condition(&mut self) -> Result<()> {
        self.stream.push(Command::EndCondition)
    }

    /// Runs `count` workgroups, numbered from `base`.
    pub fn dispatch(&mut self, base: [u32; 3], count: [u32; 3]) -> Result<()> {
        self.outside_pass("a dispatch")?;
        self.stream.push(Command::Dispatch { base, count })
    }

    /// Runs as many workgroups as three words of `buffer` say.
    pub fn dispatch_indirect(&mut self, buffer: &Buffer, offset: u64) -> Result<()> {
        self.outside_pass("a dispatch")?;
        let memory = buffer.memory().range(offset, size_of::<vk::DispatchIndirectCommand>() as u64)?;
        self.stream.push(Command::DispatchIndirect(memory))
    }

    /// Clears a rectangle of the colour attachment at `location`, or of depth and stencil, from the first two words.
    pub fn clear_attachment(
        &mut self,
        aspects: vk::ImageAspectFlags,
        location: u32,
        value: ClearValue,
        rect: vk::ClearRect,
    ) -> Result<()> {
        self.inside_pass("a clear of attachments")?;
        for aspect in gpu_core::image::each_aspect(aspects) {
            let target = match aspect {
                vk::ImageAspectFlags::DEPTH => Target::Depth,
                vk::ImageAspectFlags::STENCIL => Target::Stencil,
                _ if location == vk::ATTACHMENT_UNUSED => continue,
                _ => Target::Color(slot("colour attachment", location, MAX_COLOR_ATTACHMENTS)?.into()),
            };
            self.stream.push_large(LargeCommand::ClearAttachment(target, super::plane_value(aspect, value), rect))?;
        }
        Ok(())
    }

    /// Runs a kernel.
    pub fn call_kernel(&mut self, call: &crate::kernel::KernelCall) -> Result<()> {
        self.outside_pass("a dispatch")?;
        self.stream.push(Command::CallKernel(call.into()))
    }
}
