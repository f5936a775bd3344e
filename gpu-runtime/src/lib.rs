//! Devices and their queues, command buffers, and the scheduler that runs those. The driver and the safe API both stand
//! on it.
//!
//! Like Vulkan, it retains nothing. Objects name each other by address. Creating and recording are safe, since they only
//! note addresses and check ranges; [`Queue::submit`] is where the caller vouches that all of them are still in place.
//!
//! This crate is internal to tilepipe and has no stable interface. Programs use `gpu-api`.

mod arguments;
mod command;
mod descriptor;
mod device;
mod dynamic_states;
mod engine;
mod execute;
mod fallible;
mod generated;
mod kernel;
mod launch;
mod monitor;
mod payload;
mod pipeline;
mod query;
mod queue;
pub mod rays;
mod reader;
mod record;
mod reference;
mod render_pass;
mod rendering;
mod replay;
mod resource;
mod schedule;
mod set_layout;
mod settings;
mod shader_object;
mod structure;
mod submission;
mod switches;
mod sync;

pub use crate::set_layout::Element;
pub use arguments::{BindPoint, DrawArgs, DrawKind};
pub use descriptor::{DescriptorSet, Resource};
pub use device::Device;
pub use dynamic_states::DynamicStates;
pub use engine::{Config, Engine, TileCost, TileCosts, trace};
pub use execute::{Blit, ComputePipeline, Executor};
use fallible::try_box;
pub use fallible::{catch_panic, try_collect, try_collect_results};
pub use generated::{CommandsLayout, ExecutionSet, Program, Sequences, Token};
pub use gpu_core::descriptor::Sampler;
pub use gpu_core::directory::Directory;
pub use gpu_core::memory::{Allocation as Memory, Backing};
pub use gpu_core::report::error as report;
pub use gpu_raster::{ClearValue, MeshGroups, Shaders};
pub use gpu_shader::context::Label;
pub use gpu_shader::interface::{Resource as ShaderResource, ResourceKind as ShaderResourceKind};
pub use gpu_shader::reader::Bounds;
pub use gpu_shader::{Backend, Shader, Stage};
pub use kernel::KernelCall;
pub use launch::Launch;
pub use monitor::QueueFamily;
pub use payload::Payload;
pub use pipeline::GraphicsPipeline;
pub use query::{QueryKind, QueryPool};
pub use queue::Queue;
pub use reader::ShaderReader;
pub use record::{CommandBuffer, Level, MAX_NESTING};
pub use render_pass::{AttachmentDesc, Framebuffer, RenderPass, SubpassDesc};
pub use rendering::{Rendering, RenderingAttachment};
pub use resource::SparseBind;
pub use resource::{Buffer, BufferView, Image, ImageView};
pub use set_layout::{BindingDesc, SetLayout};
pub use settings::{DynamicValue, Settings};
pub use shader_object::{GraphicsShader, ShaderObject};
pub use structure::StructureCommand;
pub use submission::Submission;
pub use switches::{Switch, Switches};
pub use sync::{Event, Fence, Semaphore};

use fallible::{invalid, reserve, try_push};
use reference::Ref;
