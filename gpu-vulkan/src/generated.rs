//! Device-generated commands. The queue reads their arguments as it runs them, so there is nothing to preprocess.

use crate::abi::{Allocator, Handle, Object, Out, array};
use crate::error::{Error, Result};
use crate::pipeline::description::Pipeline;
use crate::registry::generated::*;
use crate::resource::requirements as requirements_of;
use ash::vk;
use gpu_runtime::{CommandsLayout, DrawKind, ExecutionSet, Program, Sequences, Token};
use std::ffi::c_void;

/// # Safety
/// `info` follows valid usage.
unsafe fn token(info: &CommandsLayoutToken) -> Result<(u32, Token)> {
    // SAFETY: the data of a token is the structure that its type names.
    let token = unsafe {
        let range = || *info.p_data.cast::<vk::PushConstantRange>();
        let word = || *info.p_data.cast::<u32>();
        match info.ty {
            tokens::EXECUTION_SET => match &*info.p_data.cast::<ExecutionSetToken>() {
                ExecutionSetToken { ty: SET_OF_PIPELINES, .. } => Token::Bind(1),
                shaders => Token::Bind(shaders.shader_stages.as_raw().count_ones()),
            },
            tokens::PUSH_CONSTANT | tokens::PUSH_DATA => Token::Push { offset: range().offset, size: range().size },
            tokens::SEQUENCE_INDEX | tokens::PUSH_DATA_SEQUENCE_INDEX => Token::SequenceIndex(range().offset),
            tokens::INDEX_BUFFER => Token::IndexBuffer { is_dxgi: word() == DXGI_INDEX_BUFFER },
            tokens::VERTEX_BUFFER => Token::VertexBuffer(word()),
            tokens::DRAW => Token::Draw(DrawKind::Vertices),
            tokens::DRAW_INDEXED => Token::Draw(DrawKind::Indices),
            tokens::DRAW_MESH_TASKS => Token::Draw(DrawKind::Groups),
            tokens::DRAW_MESH_TASKS_NV => Token::Draw(DrawKind::GroupRange),
            tokens::DRAW_COUNT => Token::DrawMany(DrawKind::Vertices),
            tokens::DRAW_INDEXED_COUNT => Token::DrawMany(DrawKind::Indices),
            tokens::DRAW_MESH_TASKS_COUNT => Token::DrawMany(DrawKind::Groups),
            tokens::DRAW_MESH_TASKS_COUNT_NV => Token::DrawMany(DrawKind::GroupRange),
            tokens::DISPATCH => Token::Dispatch,
            tokens::TRACE_RAYS2 => Token::TraceRays,
            other => return Err(Error::unsupported(format!("the token {other} of generated commands"))),
        }
    };
    Ok((info.offset, token))
}

pub unsafe fn create_layout(
    _: vk::Device,
    info: &CommandsLayoutCreateInfo,
    allocator: Allocator,
    out: Out<IndirectCommandsLayout>,
) -> Result {
    // SAFETY: `info` has its count of tokens, each with its data.
    let tokens = unsafe { array(info.p_tokens, info.token_count).iter().map(|info| token(info)) };
    out.create(allocator, CommandsLayout::new(tokens.collect::<Result<_>>()?, info.stride)?)
}

fn program(pipeline: &Pipeline) -> gpu_core::Result<Program> {
    match pipeline {
        Pipeline::Graphics(pipeline) => Ok(pipeline.into()),
        Pipeline::Compute(pipeline) => Ok(pipeline.into()),
        Pipeline::Rays(pipeline) => Ok(pipeline.into()),
        Pipeline::Library(library) => {
            Err(gpu_core::Error::Invalid(format!("{} is a library, and cannot be bound", library.label)))
        }
    }
}

pub unsafe fn create_set(
    _: vk::Device,
    info: &ExecutionSetCreateInfo,
    allocator: Allocator,
    out: Out<IndirectExecutionSet>,
) -> Result {
    let set = ExecutionSet::default();
    // SAFETY: the type says which structure `info` points at, and all that this names is live.
    unsafe {
        if info.ty == SET_OF_PIPELINES {
            set.set(0, program((*info.p_info.cast::<ExecutionSetPipelineInfo>()).initial_pipeline.get())?);
        } else {
            let info = &*info.p_info.cast::<ExecutionSetShaderInfo>();
            for (index, shader) in (0..).zip(array(info.p_initial_shaders, info.shader_count)) {
                set.set(index, (&shader.get().raw).into());
            }
        }
    }
    out.create(allocator, set)
}

pub unsafe fn write_pipelines(
    device: Object<vk::Device>,
    set: Object<IndirectExecutionSet>,
    count: u32,
    writes: *const WriteExecutionSetPipeline,
) {
    // SAFETY: `writes` has `count` elements, each with a live pipeline.
    device.settle(unsafe {
        array(writes, count)
            .iter()
            .try_for_each(|write| program(write.pipeline.get()).map(|program| set.set(write.index, program)))
    });
}

pub unsafe fn write_shaders(
    _: vk::Device,
    set: Object<IndirectExecutionSet>,
    count: u32,
    writes: *const WriteExecutionSetShader,
) {
    // SAFETY: `writes` has `count` elements, each with a live shader.
    unsafe { array(writes, count).iter().for_each(|write| set.set(write.index, (&write.shader.get().raw).into())) }
}

pub fn requirements(_: vk::Device, _info: *const c_void, out: &mut vk::MemoryRequirements2) {
    out.memory_requirements = requirements_of(0, false);
}

pub fn preprocess(_: vk::CommandBuffer, _: *const GeneratedCommandsInfo, _state: vk::CommandBuffer) {}

pub unsafe fn execute(
    mut commands: Object<vk::CommandBuffer>,
    _is_preprocessed: vk::Bool32,
    info: &GeneratedCommandsInfo,
) {
    let sequences = Sequences {
        address: info.address,
        max_count: info.max_sequence_count,
        count_address: info.sequence_count_address,
        max_draws: info.max_draw_count,
    };
    // SAFETY: the layout is live, and the set is null or live.
    let (layout, set) = unsafe { (info.layout.get(), info.execution_set.optional()) };
    commands.record(|raw| raw.run_sequences(layout, set, sequences));
}
