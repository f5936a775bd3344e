//! Records shader objects, descriptors that lie in buffers, and commands whose arguments do.

use super::bound::Bound;
use super::{CommandBuffer, slot};
use crate::arguments::BindPoint;
use crate::command::{Command, LargeCommand};
use crate::fallible::{invalid, try_push};
use crate::generated::{CommandsLayout, ExecutionSet, Sequences};
use crate::resource::{Buffer, Image};
use crate::set_layout::SetLayout;
use crate::shader_object::ShaderObject;
use gpu_core::Result;
use gpu_core::descriptor::heap::{Heap, HeapKind};
use gpu_core::limits::MAX_DESCRIPTOR_SETS;
use gpu_shader::Stage;
use std::sync::Arc;

impl CommandBuffer {
    /// Picks the shader of one stage, or none, in place of a pipeline.
    pub fn bind_shader(&mut self, stage: Stage, shader: Option<&ShaderObject>) -> Result<()> {
        if let Some(found) = shader.map(ShaderObject::stage).filter(|&found| found != stage) {
            return invalid(format!("a {found} shader is bound as the {stage} stage"));
        }
        self.bound.graphics = None;
        self.stream.push(Command::BindShader(stage, shader.map(Into::into)))
    }

    /// Binds the descriptors at a device address as set number `index`.
    pub fn bind_set_memory(
        &mut self,
        point: BindPoint,
        index: u32,
        layout: &Arc<SetLayout>,
        address: u64,
    ) -> Result<()> {
        /// A pipeline layout has few sets, which draw after draw binds again.
        const RECENT: usize = MAX_DESCRIPTOR_SETS;
        let index = slot("descriptor set", index, MAX_DESCRIPTOR_SETS)?;
        if !self.stream.layouts.iter().rev().take(RECENT).any(|kept| Arc::ptr_eq(kept, layout)) {
            try_push(&mut self.stream.layouts, layout.clone())?;
        }
        self.bound.sets[point as usize][usize::from(index)] = None;
        self.stream.push(Command::BindSetMemory { point, index, layout: (&**layout).into(), address })
    }

    /// Binds a descriptor heap, for all kinds of pipelines.
    pub fn bind_heap(&mut self, kind: HeapKind, heap: Heap) -> Result<()> {
        self.stream.push(Command::BindHeap(kind, heap))
    }

    /// Runs sequences of commands. What they bind stays bound.
    pub fn run_sequences(
        &mut self,
        layout: &CommandsLayout,
        set: Option<&ExecutionSet>,
        sequences: Sequences,
    ) -> Result<()> {
        match layout.point {
            BindPoint::Graphics => self.inside_pass("a draw")?,
            BindPoint::Compute | BindPoint::Rays => self.outside_pass("a dispatch")?,
        }
        self.bound = Bound::default();
        self.stream.push_large(LargeCommand::Generated(layout.into(), set.map(Into::into), sequences))
    }

    /// Makes `count` copies between device addresses, or from them to `image`. Their arguments lie `stride` bytes apart.
    pub fn copy_listed(&mut self, list: &Buffer, count: u32, stride: u64, image: Option<&Image>) -> Result<()> {
        self.outside_pass("a transfer")?;
        self.stream.push_large(LargeCommand::CopyListed {
            list: list.memory(),
            count,
            stride,
            image: image.map(Into::into),
        })
    }
}
