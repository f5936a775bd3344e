//! What a shader takes from its pipeline and gives to it.

/// A programmable stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Runs for each vertex.
    Vertex,
    /// Runs for each fragment.
    Fragment,
    /// Runs in workgroups.
    Compute,
}

/// The type of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// A 32-bit float.
    Float,
    /// A signed 32-bit integer.
    Sint,
    /// An unsigned 32-bit integer.
    Uint,
}

/// How a varying changes across a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// Linearly in clip space.
    Perspective,
    /// Linearly on the screen.
    Linear,
    /// Not at all: it has the provoking vertex's value.
    Flat,
}

/// Where in its pixel a varying is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// At the centre, covered or not.
    Centre,
    /// At a place that the primitive covers.
    Centroid,
    /// At the sample that is shaded.
    Sample,
}

/// One component of an input or an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Varying {
    /// `location * 4 + component`.
    pub slot: u8,
    /// Its type.
    pub scalar: Scalar,
    /// How a fragment input is interpolated.
    pub interpolation: Interpolation,
    /// Where a fragment input is taken.
    pub placement: Placement,
}

/// The kind of descriptor that a binding needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResourceKind {
    /// A uniform buffer.
    UniformBuffer,
    /// A storage buffer.
    StorageBuffer,
    /// A sampler.
    Sampler,
    /// A sampled image.
    SampledImage,
    /// A sampled image with its sampler.
    CombinedImageSampler,
    /// A storage image.
    StorageImage,
    /// A uniform texel buffer.
    UniformTexelBuffer,
    /// A storage texel buffer.
    StorageTexelBuffer,
    /// An input attachment.
    InputAttachment,
}

/// A binding that the entry point uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// The variable's or block's name, if the module has one.
    pub name: Option<String>,
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// The number of array elements.
    pub count: u32,
    /// The descriptor that it needs.
    pub kind: ResourceKind,
    /// The bytes of a buffer block, without its run-time array.
    pub min_bytes: u32,
}

/// The interface of one entry point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// The declared attributes or varyings that come in, by slot.
    pub inputs: Vec<Varying>,
    /// The declared varyings or colours that go out, by slot.
    pub outputs: Vec<Varying>,
    /// The bindings in use. The IR names them by their position here.
    pub bindings: Vec<Resource>,
    /// The bytes of push constants in use, counted from offset 0.
    pub push_constant_bytes: u32,
    /// The size of a workgroup; zeros outside compute.
    pub workgroup_size: [u32; 3],
    /// The bytes of workgroup memory.
    pub workgroup_bytes: u32,
    /// Whether depth and stencil are tested and written before the shader runs.
    pub early_fragment_tests: bool,
    /// Whether the shader's sample mask leaves out the samples that fail those tests.
    pub post_depth_coverage: bool,
    /// Whether the shader has an input that makes it run for each sample.
    pub sample_shading: bool,
}
