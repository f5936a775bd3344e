//! Recorded commands, as plain data.
//!
//! A [`Command`] is 32 bytes, so that a frame of many draws stays in cache. What does not fit lies in the side arrays
//! of its [`Stream`].

use super::{ClearValue, ComputePipeline, DescriptorSet, DynamicValue, Event, GraphicsPipeline};
use super::{KernelCall, QueryPool, Ref, StructureCommand, invalid, reserve, try_push};
use crate::arguments::{BindPoint, DrawArgs, DrawKind};
use crate::execute::Blit;
use crate::generated::{CommandsLayout, ExecutionSet, Sequences};
use crate::launch::Launch;
use crate::rays::RayPipeline;
use crate::resource::Image;
use crate::set_layout::SetLayout;
use crate::shader_object::ShaderObject;
use crate::trace::Mark;
use gpu_core::descriptor::heap::{Heap, HeapKind};
use gpu_core::image::{BlockRegion, Blocks, Surface};
use gpu_core::limits::MAX_CAPTURE_BUFFERS;
use gpu_core::memory::Span;
use gpu_core::state::VertexAttribute;
use gpu_core::{Result, vk};
use gpu_raster::{MeshGroups, Pass, Target};
use gpu_ray::{Property, Structure};
use gpu_shader::Stage;
use std::ops::Range;
use std::sync::Arc;

/// A run of [`Stream::words`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Words {
    start: u32,
    len: u32,
}

/// For each capture buffer, the word that holds its offset between captures, if there is one.
pub(crate) type CaptureCounters = [Option<Span>; MAX_CAPTURE_BUFFERS];

#[derive(Clone, Copy)]
pub(crate) enum Command {
    BindGraphics(Ref<GraphicsPipeline>),
    BindCompute(Ref<ComputePipeline>),
    BindRays(Ref<RayPipeline>),
    BindSet {
        point: BindPoint,
        index: u8,
        set: Ref<DescriptorSet>,
        offsets: Words,
    },
    /// One stage, and its shader if it has one.
    BindShader(Stage, Option<Ref<ShaderObject>>),
    /// A set that lies in a buffer, at a device address.
    BindSetMemory {
        point: BindPoint,
        index: u8,
        layout: Ref<SetLayout>,
        address: u64,
    },
    BindHeap(HeapKind, Heap),
    PushConstants {
        points: u8,
        first_word: u32,
        words: Words,
    },
    BindVertexBuffer {
        binding: u8,
        memory: Span,
    },
    BindIndexBuffer {
        index_bytes: u8,
        memory: Span,
    },
    /// It holds until an index buffer is bound.
    SetRestartIndex(u32),
    BindCaptureBuffer {
        index: u8,
        memory: Span,
    },
    /// Skips draws, dispatches and clears of attachments if the word is zero, or with `inverted` if it is not.
    BeginCondition {
        word: Span,
        inverted: bool,
    },
    EndCondition,
    Set(DynamicValue),
    /// A run of [`Stream::attributes`].
    SetAttributes {
        start: usize,
        len: usize,
    },
    Draw {
        indexed: bool,
        args: DrawArgs,
    },
    DrawMesh(MeshGroups),
    DrawIndirect {
        kind: DrawKind,
        memory: Span,
        count: u32,
        stride: u32,
    },
    Dispatch {
        base: [u32; 3],
        count: [u32; 3],
    },
    DispatchIndirect(Span),
    CallKernel(Ref<KernelCall>),
    /// An index into [`Stream::passes`].
    BeginPass(usize),
    /// The same, for a pass that does not say which of its attachments shaders read.
    BeginRendering(usize),
    EndPass,
    /// A barrier inside a pass.
    Flush,
    /// A barrier outside passes.
    Barrier,
    SetEvent(Ref<Event>, bool),
    WaitEvent(Ref<Event>),
    BeginQuery {
        pool: Ref<QueryPool>,
        index: u32,
        stream: u8,
    },
    EndQuery(Ref<QueryPool>, u32),
    ResetQueries {
        pool: Ref<QueryPool>,
        first: u32,
        count: u32,
    },
    Execute(Ref<Stream>),
    /// An index into [`Stream::marks`].
    Mark(usize),
    /// An index into [`Stream::large`].
    Large(usize),
}

const _: () = assert!(size_of::<Command>() <= 32);

/// The commands whose work dwarfs their size.
#[derive(Clone, Copy)]
pub(crate) enum LargeCommand {
    /// Draws as many times as the word in `count` says, up to `max_count`.
    DrawCounted {
        kind: DrawKind,
        memory: Span,
        stride: u32,
        count: Span,
        max_count: u32,
    },
    /// Draws the vertices, `stride` bytes each, that lie between `start` and the offset in `counter`.
    DrawCaptured {
        counter: Span,
        start: u32,
        stride: u32,
        first_instance: u32,
        instances: u32,
    },
    TraceRays(Launch),
    Generated(Ref<CommandsLayout>, Option<Ref<ExecutionSet>>, Sequences),
    /// Copies whose arguments lie in `list`, between buffers or to an image.
    CopyListed {
        list: Span,
        count: u32,
        stride: u64,
        image: Option<Ref<Image>>,
    },
    BeginCapture(CaptureCounters),
    EndCapture(CaptureCounters),
    ClearAttachment(Target, ClearValue, vk::ClearRect),
    CopyBuffer {
        from: Span,
        to: Span,
    },
    FillBuffer(Span, u32),
    UpdateBuffer(Span, Words),
    CopyTexels {
        from: Surface,
        to: Surface,
    },
    ClearTexels(Surface, ClearValue),
    /// It follows a copy to a compressed image.
    BlocksWritten(Ref<Blocks>, BlockRegion),
    Blit(Blit),
    /// Its source is these whole slices of a compressed image.
    BlitBlocks(Blit, Ref<Blocks>, BlockRegion),
    Resolve {
        from: Surface,
        to: Surface,
    },
    /// An index into [`Stream::structures`].
    Structures(usize),
    Measure {
        structure: Structure,
        property: Property,
        pool: Ref<QueryPool>,
        index: u32,
    },
    CopyQueries {
        pool: Ref<QueryPool>,
        first: u32,
        count: u32,
        to: Span,
        stride: u64,
        flags: vk::QueryResultFlags,
    },
}

/// The contents of a command buffer.
#[derive(Default)]
pub(crate) struct Stream {
    pub commands: Vec<Command>,
    pub large: Vec<LargeCommand>,
    pub passes: Vec<Pass>,
    pub marks: Vec<Mark>,
    pub structures: Vec<StructureCommand>,
    pub attributes: Vec<VertexAttribute>,
    /// The sets that pushes of descriptors have made. Commands hold their addresses.
    #[expect(clippy::vec_box, reason = "a set must not move")]
    pub pushed_sets: Vec<Box<DescriptorSet>>,
    /// The layouts of the sets that lie in buffers. A program may destroy its own as soon as it has recorded.
    pub layouts: Vec<Arc<SetLayout>>,
    /// How deep the secondary buffers that it runs nest.
    pub depth: u32,
    words: Vec<u32>,
}

impl Stream {
    pub fn clear(&mut self) {
        self.commands.clear();
        self.large.clear();
        self.passes.clear();
        self.marks.clear();
        self.structures.clear();
        self.attributes.clear();
        self.pushed_sets.clear();
        self.layouts.clear();
        self.depth = 0;
        self.words.clear();
    }

    #[inline]
    pub fn push(&mut self, command: Command) -> Result<()> {
        try_push(&mut self.commands, command).map(drop)
    }

    pub fn push_large(&mut self, command: LargeCommand) -> Result<()> {
        let index = try_push(&mut self.large, command)?;
        self.push(Command::Large(index))
    }

    /// Begins the last of `passes`, after running the others, which have no draws.
    pub fn push_passes(&mut self, passes: Range<usize>) -> Result<()> {
        passes.clone().try_for_each(|index| {
            self.push(Command::BeginPass(index))?;
            if index + 1 < passes.end { self.push(Command::EndPass) } else { Ok(()) }
        })
    }

    /// Keeps `bytes`, which need no alignment but must be whole words.
    #[inline]
    pub fn store(&mut self, bytes: &[u8]) -> Result<Words> {
        let (words, rest) = bytes.as_chunks();
        if !rest.is_empty() {
            return invalid(format!("a command carries {} bytes, which is not a multiple of 4", bytes.len()));
        }
        let Ok(end) = u32::try_from(self.words.len() + words.len()) else {
            return invalid("a command buffer carries more than 16 GiB of data");
        };
        reserve(&mut self.words, words.len())?;
        self.words.extend(words.iter().map(|word| u32::from_ne_bytes(*word)));
        Ok(Words { start: end - words.len() as u32, len: words.len() as u32 })
    }

    #[inline]
    pub fn words(&self, run: Words) -> &[u32] {
        &self.words[run.start as usize..][..run.len as usize]
    }
}
