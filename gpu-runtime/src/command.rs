//! Recorded commands, as plain data.
//!
//! A [`Command`] is 32 bytes, so that a frame of many draws stays in cache. What does not fit lies in the side arrays
//! of its [`Stream`].

use super::{ClearValue, ComputePipeline, DescriptorSet, DynamicValue, Event, GraphicsPipeline};
use super::{KernelCall, QueryPool, Ref, StructureCommand, invalid, reserve, try_push};
use crate::execute::Blit;
use crate::launch::Launch;
use crate::rays::RayPipeline;
use crate::trace::Mark;
use gpu_core::image::{BlockRegion, Blocks, Surface};
use gpu_core::limits::MAX_CAPTURE_BUFFERS;
use gpu_core::memory::Span;
use gpu_core::state::VertexAttribute;
use gpu_core::{Result, vk};
use gpu_raster::{MeshGroups, Pass, Target};
use gpu_ray::{Property, Structure};
use std::ops::Range;

/// The kind of pipeline that descriptor sets are bound for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindPoint {
    /// Draws.
    Graphics,
    /// Dispatches.
    Compute,
    /// Launches of rays.
    Rays,
}

impl BindPoint {
    pub(crate) const COUNT: usize = 3;
}

/// A run of [`Stream::words`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Words {
    start: u32,
    len: u32,
}

/// The numbers of one draw.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawArgs {
    /// The first vertex or index.
    pub first: u32,
    /// How many of them.
    pub count: u32,
    /// Added to every index.
    pub vertex_offset: i32,
    /// The first instance.
    pub first_instance: u32,
    /// How many instances.
    pub instances: u32,
    /// Its position among the draws of its command.
    pub index: u32,
}

/// Which numbers an indirect draw reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrawKind {
    /// A `VkDrawIndirectCommand`.
    Vertices,
    /// A `VkDrawIndexedIndirectCommand`.
    Indices,
    /// Three counts of task or mesh workgroups.
    Groups,
    /// One count of them, and the first.
    GroupRange,
}

impl DrawKind {
    /// The size of one draw's numbers.
    pub fn bytes(self) -> usize {
        match self {
            Self::Vertices => size_of::<vk::DrawIndirectCommand>(),
            Self::Indices => size_of::<vk::DrawIndexedIndirectCommand>(),
            Self::Groups => size_of::<vk::DrawMeshTasksIndirectCommandEXT>(),
            Self::GroupRange => size_of::<vk::DrawMeshTasksIndirectCommandNV>(),
        }
    }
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
    EndPass,
    Flush,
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
