//! The safe, Vulkan-like Rust API of tilepipe, a software GPU.
//!
//! A [`Device`] makes [`Buffer`]s, [`Image`]s, pipelines and [`DescriptorSet`]s. A [`Recorder`] turns commands into a
//! [`CommandBuffer`], and the device runs those in order on its own threads.
//!
//! - Objects are cheap to clone, and any of them may be dropped at any time: work keeps what it needs.
//! - There are no barriers, layouts or usage flags. Each command sees all that earlier ones did.
//! - Reading or writing a resource first waits for the submitted work that uses it.
//! - Misuse is an [`Error`] that names the cause, from the call that shows it.
//!
//! ```
//! use gpu_api::{Device, ShaderModule};
//!
//! let device = Device::new()?;
//! let module = ShaderModule::from_wgsl(
//!     "@group(0) @binding(0) var<storage, read_write> numbers: array<u32>;
//!      @compute @workgroup_size(4)
//!      fn square(@builtin(global_invocation_id) id: vec3u) { numbers[id.x] *= numbers[id.x]; }",
//! )?;
//! let pipeline = device.create_compute_pipeline(&module.compute("square")?)?;
//! let numbers = device.create_buffer_from(&[1u32, 2, 3, 4])?;
//! let set = device.descriptor_set().buffer(0, &numbers).build()?;
//!
//! let mut recorder = device.record();
//! recorder.bind_set(0, &set)?;
//! recorder.dispatch(&pipeline, [1, 1, 1])?;
//! device.submit(&recorder.finish()?)?;
//! assert_eq!(numbers.read::<u32>()?, [1, 4, 9, 16]);
//! # Ok::<(), gpu_api::Error>(())
//! ```

use gpu_runtime as raw;

mod buffer;
mod constant;
mod descriptor;
mod device;
mod hazard;
mod image;
mod image_type;
mod kernel;
mod name;
#[cfg(feature = "png")]
mod picture;
mod pipeline;
mod query;
mod ray_pipeline;
mod record;
mod sampler;
mod shader;
mod stages;
mod structure;
mod teardown;
#[cfg(feature = "wgsl")]
mod wgsl;

pub use crate::constant::Constant;
pub use buffer::Buffer;
pub use descriptor::{DescriptorSet, DescriptorSetBuilder};
pub use device::{Backend, Device, DeviceDesc, Fence};
pub use gpu_core::{Error, Result, vk};
pub use gpu_runtime::TileCost;
pub use gpu_shader::pixel::{self, PixelShader, ProgramShader};
pub use image::{Image, ImageDesc, TexelBox};
pub use kernel::{Argument, Kernel, KernelInfo, KernelProgram, NdRange, Parameter, ParameterKind};
pub use pipeline::{Blend, ComputePipeline, GraphicsPipeline, GraphicsPipelineDesc, VertexLayout};
pub use query::{CaptureCounts, PipelineStatistics, Query};
pub use ray_pipeline::{RayPipeline, RayPipelineDesc, ShaderGroup};
pub use record::{Attachment, CommandBuffer, Recorder, RenderPass, RenderPassDesc};
pub use sampler::{Sampler, SamplerDesc};
pub use shader::{ExecutionMode, Shader, ShaderBinding, ShaderModule};
pub use structure::{BottomLevel, Geometry, Instance, TopLevel};

/// Returns an [`Error::Invalid`] with a formatted cause, unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($cause:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::Invalid(format!($($cause)+)));
        }
    };
}
use ensure;
