//! Shader stages, and what scenes need of a device beyond Vulkan 1.1.

use anyhow::{Context, Result};
use ash::vk::{self, ShaderStageFlags as Stage};
use std::ffi::CStr;
use std::fmt;

/// Something that a driver may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    Tessellation,
    Geometry,
    Mesh,
    RayQueries,
    RayPipelines,
    Int64,
    Halves,
    /// Arrays of textures whose index differs between pixels.
    Indexing,
}

/// The ending of a GLSL file, its stage, and what that needs.
const STAGES: [(&str, Stage, Option<Feature>); 13] = [
    ("vert", Stage::VERTEX, None),
    ("frag", Stage::FRAGMENT, None),
    ("comp", Stage::COMPUTE, None),
    ("tesc", Stage::TESSELLATION_CONTROL, Some(Feature::Tessellation)),
    ("tese", Stage::TESSELLATION_EVALUATION, Some(Feature::Tessellation)),
    ("geom", Stage::GEOMETRY, Some(Feature::Geometry)),
    ("task", Stage::TASK_EXT, Some(Feature::Mesh)),
    ("mesh", Stage::MESH_EXT, Some(Feature::Mesh)),
    ("rgen", Stage::RAYGEN_KHR, Some(Feature::RayPipelines)),
    ("rmiss", Stage::MISS_KHR, Some(Feature::RayPipelines)),
    ("rahit", Stage::ANY_HIT_KHR, Some(Feature::RayPipelines)),
    ("rcall", Stage::CALLABLE_KHR, Some(Feature::RayPipelines)),
    ("rchit", Stage::CLOSEST_HIT_KHR, Some(Feature::RayPipelines)),
];

/// The stage of the shader in this file, and what it needs.
pub fn stage(file: &str) -> Result<(Stage, Option<Feature>)> {
    let row = STAGES.iter().find(|row| file.rsplit('.').next() == Some(row.0));
    row.map(|&(_, stage, feature)| (stage, feature)).with_context(|| format!("{file}: unknown stage"))
}

/// The minor version of the oldest Vulkan that can have all of `features`.
pub fn minor_version(features: &[Feature]) -> u32 {
    if features.iter().any(|feature| !feature.extensions().is_empty()) { 2 } else { 1 }
}

impl Feature {
    const NAMES: [(Self, &str); 8] = [
        (Self::Tessellation, "tessellation"),
        (Self::Geometry, "geometry"),
        (Self::Mesh, "mesh"),
        (Self::RayQueries, "ray queries"),
        (Self::RayPipelines, "ray tracing"),
        (Self::Int64, "64-bit integers"),
        (Self::Halves, "halves"),
        (Self::Indexing, "indexing"),
    ];

    /// The device extensions that it takes.
    pub fn extensions(self) -> &'static [&'static CStr] {
        use ash::khr::{acceleration_structure, deferred_host_operations, ray_query, ray_tracing_pipeline};
        match self {
            Self::Tessellation | Self::Geometry | Self::Int64 => &[],
            Self::Halves => &[ash::khr::shader_float16_int8::NAME],
            Self::Indexing => &[ash::ext::descriptor_indexing::NAME],
            Self::Mesh => &[ash::ext::mesh_shader::NAME],
            Self::RayQueries => &[ray_query::NAME, acceleration_structure::NAME, deferred_host_operations::NAME],
            Self::RayPipelines => {
                &[ray_tracing_pipeline::NAME, acceleration_structure::NAME, deferred_host_operations::NAME]
            }
        }
    }

    /// Whether a device with these core features and extensions has it.
    pub fn is_offered(self, core: &vk::PhysicalDeviceFeatures, extensions: &[vk::ExtensionProperties]) -> bool {
        let has = |name: &&CStr| extensions.iter().any(|offered| offered.extension_name_as_c_str() == Ok(name));
        match self {
            Self::Tessellation => core.tessellation_shader == vk::TRUE,
            Self::Geometry => core.geometry_shader == vk::TRUE,
            Self::Int64 => core.shader_int64 == vk::TRUE,
            _ => self.extensions().iter().all(has),
        }
    }
}

/// The error of a driver that cannot run a scene at all.
#[derive(Debug)]
pub struct Lacks(pub Feature);

impl Lacks {
    /// Reads it back from what a child process printed.
    pub fn parse(text: &str) -> Option<Self> {
        Feature::NAMES.iter().map(|row| Self(row.0)).find(|lack| lack.to_string() == text)
    }
}

impl fmt::Display for Lacks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Feature::NAMES.iter().filter(|row| row.0 == self.0).try_for_each(|row| write!(f, "lacks {}", row.1))
    }
}
