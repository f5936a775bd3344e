//! Commands whose arguments lie in memory, after `VK_EXT_device_generated_commands`.

use crate::arguments::{BindPoint, DrawKind};
use crate::execute::ComputePipeline;
use crate::fallible::invalid;
use crate::pipeline::GraphicsPipeline;
use crate::rays::RayPipeline;
use crate::reference::Ref;
use crate::shader_object::ShaderObject;
use gpu_core::Result;
use gpu_core::limits::{MAX_PUSH_CONSTANT_BYTES, MAX_VERTEX_BUFFERS};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// One step of a sequence.
#[derive(Clone, Copy, Debug)]
pub enum Token {
    /// Binds this many members of the execution set, by their indices.
    Bind(u32),
    /// Sets `size` bytes of the push constants.
    Push {
        /// Where they go.
        offset: u32,
        /// How many there are.
        size: u32,
    },
    /// Writes the number of the sequence to the push constants, at this offset.
    SequenceIndex(u32),
    /// Binds an index buffer.
    IndexBuffer {
        /// Whether its type is a `DXGI_FORMAT`.
        is_dxgi: bool,
    },
    /// Binds this vertex buffer.
    VertexBuffer(u32),
    /// Draws once.
    Draw(DrawKind),
    /// Makes the draws whose numbers lie at another address.
    DrawMany(DrawKind),
    /// Dispatches.
    Dispatch,
    /// Launches rays.
    TraceRays,
}

/// The shape of a sequence.
#[derive(Debug)]
pub struct CommandsLayout {
    /// Each with the offset of its arguments.
    pub(crate) tokens: Vec<(u32, Token)>,
    pub(crate) stride: u32,
    pub(crate) point: BindPoint,
}

impl CommandsLayout {
    /// Sequences lie `stride` bytes apart. Each token comes with the offset of its arguments.
    pub fn new(tokens: Vec<(u32, Token)>, stride: u32) -> Result<Self> {
        let pushed = |offset: u32, size: u32| offset as usize + size as usize <= MAX_PUSH_CONSTANT_BYTES;
        let fits = |token: Token| match token {
            Token::Push { offset, size } => pushed(offset, size),
            Token::SequenceIndex(offset) => pushed(offset, 4),
            Token::VertexBuffer(binding) => (binding as usize) < MAX_VERTEX_BUFFERS,
            _ => true,
        };
        if let Some((_, token)) = tokens.iter().find(|(_, token)| !fits(*token)) {
            return invalid(format!("the generated command {token:?} passes the device's limits"));
        }
        let point = match tokens.last() {
            Some((_, Token::Draw(_) | Token::DrawMany(_))) => BindPoint::Graphics,
            Some((_, Token::Dispatch)) => BindPoint::Compute,
            Some((_, Token::TraceRays)) => BindPoint::Rays,
            _ => return invalid("a sequence of generated commands does not end in a draw, a dispatch or a launch"),
        };
        Ok(Self { tokens, stride, point })
    }
}

/// The address of something that can be bound.
#[derive(Clone, Copy)]
pub struct Program(pub(crate) Bindable);

#[derive(Clone, Copy)]
pub(crate) enum Bindable {
    Graphics(Ref<GraphicsPipeline>),
    Compute(Ref<ComputePipeline>),
    Rays(Ref<RayPipeline>),
    Shader(Ref<ShaderObject>),
}

macro_rules! programs {
    ($($variant:ident($type:ty)),*) => {$(
        impl From<&$type> for Program {
            fn from(object: &$type) -> Self {
                Self(Bindable::$variant(object.into()))
            }
        }
    )*};
}

programs!(Graphics(GraphicsPipeline), Compute(ComputePipeline), Rays(RayPipeline), Shader(ShaderObject));

/// The programs that sequences pick from. Those that are not in use may change while others run.
#[derive(Default)]
pub struct ExecutionSet(Mutex<FxHashMap<u32, Program>>);

impl ExecutionSet {
    /// Puts a program at `index`.
    pub fn set(&self, index: u32, program: Program) {
        self.0.lock().insert(index, program);
    }

    pub(crate) fn get(&self, index: u32) -> Option<Program> {
        self.0.lock().get(&index).copied()
    }
}

/// Where sequences lie.
#[derive(Clone, Copy, Debug)]
pub struct Sequences {
    /// The device address of the first.
    pub address: u64,
    /// How many there are, at most.
    pub max_count: u32,
    /// The device address of their count, or zero.
    pub count_address: u64,
    /// The most draws of a [`Token::DrawMany`].
    pub max_draws: u32,
}
