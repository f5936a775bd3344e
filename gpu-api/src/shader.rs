//! Shader modules, their entry points, and what those need from a pipeline.

use crate::constant::{Constant, Key};
use crate::raw::{self, Stage};
use crate::{Error, PixelShader, ProgramShader, Result, ensure, vk};
use gpu_core::float_mode;
use gpu_shader::interface::{Mode, Resource, ResourceKind};
use gpu_shader::reader::kernel::Program;
use std::fmt;
use std::sync::Arc;

enum Source {
    Spirv(Vec<u32>),
    #[cfg(feature = "wgsl")]
    Wgsl(Box<crate::wgsl::Wgsl>),
}

/// Shader code with any number of entry points. It serves every device.
///
/// Each language keeps its own clip space: y points up in WGSL, and down in SPIR-V.
#[derive(Clone)]
pub struct ShaderModule {
    source: Arc<Source>,
    constants: Vec<(Key, Constant)>,
}

impl fmt::Debug for ShaderModule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ShaderModule").field("constants", &self.constants).finish_non_exhaustive()
    }
}

impl ShaderModule {
    /// Takes the bytes of a `.spv` file. The code is checked as each entry point is picked.
    pub fn from_spirv(bytes: &[u8]) -> Result<Self> {
        let (words, rest) = bytes.as_chunks();
        ensure!(bytes.starts_with(&0x0723_0203u32.to_le_bytes()), "the module lacks the magic number of SPIR-V");
        ensure!(rest.is_empty(), "a SPIR-V module of {} bytes is not whole words", bytes.len());
        let words = raw::try_collect(words.iter().map(|word| u32::from_le_bytes(*word)))?;
        Ok(Self { source: Source::Spirv(words).into(), constants: Vec::new() })
    }

    /// Reads and checks WGSL. An error quotes the source line.
    ///
    /// `@group` is the descriptor set, and `var<immediate>` holds the push constants.
    #[cfg(feature = "wgsl")]
    pub fn from_wgsl(source: &str) -> Result<Self> {
        let wgsl = float_mode::with_default(|| crate::wgsl::Wgsl::parse(source.trim_start_matches('\u{feff}')))?;
        Ok(Self { source: Source::Wgsl(wgsl.into()).into(), constants: Vec::new() })
    }

    /// The same code with a value for `constant_id = id`, or for `@id(id) override`.
    #[must_use]
    pub fn specialize(&self, id: u32, value: impl Into<Constant>) -> Self {
        self.with_constant(Key::Id(id), value.into())
    }

    /// As [`Self::specialize`], for the constant that the source calls `name`. SPIR-V must have kept its names.
    pub fn specialize_by_name(&self, name: &str, value: impl Into<Constant>) -> Result<Self> {
        let known: Vec<_> = match &*self.source {
            Source::Spirv(words) => {
                gpu_shader::reader::named_constants(words)?.into_iter().map(|(name, id)| (name, Key::Id(id))).collect()
            }
            #[cfg(feature = "wgsl")]
            Source::Wgsl(wgsl) => wgsl.overrides(),
        };
        let (names, keys): (Vec<String>, Vec<Key>) = known.into_iter().unzip();
        let unknown = || Error::Invalid(format!("the module has no constant called {name:?}; it has {names:?}"));
        let position = names.iter().position(|own| own == name).ok_or_else(unknown)?;
        Ok(self.with_constant(keys[position].clone(), value.into()))
    }

    fn with_constant(&self, key: Key, value: Constant) -> Self {
        let mut constants = self.constants.clone();
        constants.retain(|(other, _)| *other != key);
        constants.push((key, value));
        Self { source: self.source.clone(), constants }
    }

    /// The vertex shader called `entry`.
    pub fn vertex(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::Vertex, entry)
    }

    /// The tessellation control shader called `entry`. WGSL has none.
    pub fn tessellation_control(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::TessellationControl, entry)
    }

    /// The tessellation evaluation shader called `entry`. WGSL has none.
    pub fn tessellation_evaluation(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::TessellationEvaluation, entry)
    }

    /// The geometry shader called `entry`. WGSL has none.
    pub fn geometry(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::Geometry, entry)
    }

    /// The task shader called `entry`. WGSL has them after `enable wgpu_mesh_shader;`.
    pub fn task(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::Task, entry)
    }

    /// The mesh shader called `entry`. WGSL has them after `enable wgpu_mesh_shader;`.
    pub fn mesh(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::Mesh, entry)
    }

    /// The fragment shader called `entry`.
    pub fn fragment(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::Fragment, entry)
    }

    /// The compute shader called `entry`.
    pub fn compute(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::Compute, entry)
    }

    /// The ray generation shader called `entry`. WGSL has them after `enable wgpu_ray_tracing_pipeline;`.
    pub fn ray_generation(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::RayGeneration, entry)
    }

    /// The intersection shader called `entry`. WGSL has none.
    pub fn intersection(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::Intersection, entry)
    }

    /// The any-hit shader called `entry`. WGSL has them after `enable wgpu_ray_tracing_pipeline;`.
    pub fn any_hit(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::AnyHit, entry)
    }

    /// The closest-hit shader called `entry`. WGSL has them after `enable wgpu_ray_tracing_pipeline;`.
    pub fn closest_hit(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::ClosestHit, entry)
    }

    /// The miss shader called `entry`. WGSL has them after `enable wgpu_ray_tracing_pipeline;`.
    pub fn miss(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::Miss, entry)
    }

    /// The callable shader called `entry`. WGSL has none.
    pub fn callable(&self, entry: &str) -> Result<Shader> {
        self.shader(Stage::Callable, entry)
    }

    fn shader(&self, stage: Stage, entry: &str) -> Result<Shader> {
        let shader =
            self.read(stage, entry, false, |words, constants| raw::Shader::from_spirv(words, stage, entry, constants))?;
        Ok(Shader(shader, Some((self.clone(), entry.into()))))
    }

    fn constant_bits(&self) -> Vec<(u32, u64)> {
        let bits = |(key, value): &(Key, Constant)| match key {
            Key::Id(id) => (*id, value.bits.into()),
            #[cfg(feature = "wgsl")]
            Key::Name(_) => unreachable!("each constant of SPIR-V has an id"),
        };
        self.constants.iter().map(bits).collect()
    }

    /// Reads it as a module of kernels.
    pub(crate) fn kernels(&self) -> Result<Program> {
        match &*self.source {
            Source::Spirv(words) => float_mode::with_default(|| Program::read(words, &self.constant_bits())),
            #[cfg(feature = "wgsl")]
            Source::Wgsl(_) => Err(Error::Invalid("WGSL has no kernels".into())),
        }
    }

    /// Gives `read` the words and the specialization constants of an entry point.
    #[cfg_attr(not(feature = "wgsl"), expect(unused_variables))]
    fn read(
        &self,
        stage: Stage,
        entry: &str,
        with_lines: bool,
        read: impl FnOnce(&[u32], &[(u32, u64)]) -> Result<raw::Shader>,
    ) -> Result<raw::Shader> {
        float_mode::with_default(|| match &*self.source {
            Source::Spirv(words) => read(words, &self.constant_bits()),
            #[cfg(feature = "wgsl")]
            Source::Wgsl(wgsl) => read(&wgsl.to_spirv(stage, entry, &self.constants, with_lines)?, &[]),
        })
    }
}

/// One entry point, read and checked.
#[derive(Clone)]
pub struct Shader(pub(crate) raw::Shader, pub(crate) Option<(ShaderModule, Arc<str>)>);

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Shader").field("stage", &self.0.stage()).finish_non_exhaustive()
    }
}

impl Shader {
    /// A fragment shader that is written in Rust. An error or a panic in it loses the device.
    pub fn from_pixel_shader(shader: impl PixelShader + Send + 'static) -> Result<Self> {
        raw::Shader::from_pixel_shader(Box::new(shader)).map(|shader| Self(shader, None))
    }

    /// The code for one pipeline. Checks are added as a shader is read, so a device that has them reads it again.
    pub(crate) fn for_pipeline(&self, reader: &Arc<raw::ShaderReader>, pipeline: &raw::Label) -> Result<raw::Shader> {
        // Addresses belong to the process, so such a shader could reach the memory of any device.
        if self.0.interface().uses_device_addresses {
            return Err(Error::Unsupported(format!("outside the Vulkan driver, a device address in the {}", self.0)));
        }
        let (stage, Some((module, entry))) = (self.0.stage(), self.1.as_ref().filter(|_| reader.checks())) else {
            return Ok(self.0.clone());
        };
        module.read(stage, entry, true, |words, constants| reader.read(pipeline, words, stage, entry, constants))
    }

    /// This fragment shader, ready to run with no pipeline.
    pub fn to_program(&self) -> Result<ProgramShader> {
        ProgramShader::from_shader(&self.0)
    }

    /// The bindings that it uses.
    pub fn bindings(&self) -> Vec<ShaderBinding> {
        let describe = |resource: &Resource| ShaderBinding {
            name: resource.name.clone(),
            set: resource.set,
            binding: resource.binding,
            count: resource.count,
            descriptor_type: descriptor_type(resource.kind),
            min_size: resource.min_bytes.into(),
        };
        self.0.interface().bindings.iter().map(describe).collect()
    }

    /// The bytes of push constants that it uses, counted from offset 0.
    pub fn push_constant_size(&self) -> u32 {
        self.0.interface().push_constant_bytes
    }

    /// The size of a workgroup, if it is a compute, task or mesh shader.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        self.0.stage().has_workgroups().then_some(self.0.interface().workgroup_size)
    }

    /// The execution modes that it declares.
    pub fn execution_modes(&self) -> Vec<ExecutionMode> {
        self.0.interface().modes.iter().map(ExecutionMode::of).collect()
    }
}

/// An execution mode of SPIR-V that a [`Shader`] declares.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExecutionMode {
    /// Its name in the specification, such as `OutputVertices`.
    pub name: String,
    /// Its number there, which the aliases of a name share.
    pub number: u32,
    /// Its operands. One that names a constant has that constant's value.
    pub operands: Vec<u32>,
}

impl ExecutionMode {
    pub(crate) fn of(Mode { mode, operands }: &Mode) -> Self {
        Self { name: format!("{mode:?}"), number: *mode as u32, operands: operands.clone() }
    }
}

/// A resource that a [`Shader`] uses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderBinding {
    /// The name in the source, if the module has it.
    pub name: Option<String>,
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// The number of array elements; 0 for an array of run-time length.
    pub count: u32,
    /// What it must hold.
    pub descriptor_type: vk::DescriptorType,
    /// The bytes that a buffer needs, not counting an array of run-time length.
    pub min_size: u64,
}

pub(crate) fn descriptor_type(kind: ResourceKind) -> vk::DescriptorType {
    use vk::DescriptorType as Type;
    match kind {
        ResourceKind::UniformBuffer => Type::UNIFORM_BUFFER,
        ResourceKind::StorageBuffer => Type::STORAGE_BUFFER,
        ResourceKind::Sampler => Type::SAMPLER,
        ResourceKind::SampledImage => Type::SAMPLED_IMAGE,
        ResourceKind::CombinedImageSampler => Type::COMBINED_IMAGE_SAMPLER,
        ResourceKind::StorageImage => Type::STORAGE_IMAGE,
        ResourceKind::UniformTexelBuffer => Type::UNIFORM_TEXEL_BUFFER,
        ResourceKind::StorageTexelBuffer => Type::STORAGE_TEXEL_BUFFER,
        ResourceKind::InputAttachment => Type::INPUT_ATTACHMENT,
        ResourceKind::AccelerationStructure => Type::ACCELERATION_STRUCTURE_KHR,
    }
}
