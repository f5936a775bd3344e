//! What a shader takes from its pipeline and gives to it.

use crate::ir::{Dim, Output};
use gpu_core::descriptor::heap::HeapSource;
pub use spirv::ExecutionMode;

/// A programmable stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Runs for each vertex.
    Vertex,
    /// Runs for each fragment.
    Fragment,
    /// Runs in workgroups.
    Compute,
    /// Runs for each vertex of an output patch, and says how finely the patch is divided.
    TessellationControl,
    /// Runs for each point of a divided patch.
    TessellationEvaluation,
    /// Runs for each primitive, and emits others.
    Geometry,
    /// Runs in workgroups, each of which starts mesh workgroups.
    Task,
    /// Runs in workgroups, each of which makes vertices and primitives.
    Mesh,
    /// Runs for each point of a launch, and traces rays.
    RayGeneration,
    /// Runs for a box that a ray meets, and reports the hits inside it.
    Intersection,
    /// Runs for a hit that is not opaque, and decides whether it counts.
    AnyHit,
    /// Runs for the closest hit of a ray.
    ClosestHit,
    /// Runs for a ray that hits nothing.
    Miss,
    /// Runs when another shader of a ray-tracing pipeline calls it.
    Callable,
}

impl Stage {
    /// The stages of a ray-tracing pipeline.
    pub const OF_RAYS: [Self; 6] =
        [Self::RayGeneration, Self::Intersection, Self::AnyHit, Self::ClosestHit, Self::Miss, Self::Callable];

    /// Whether it belongs to a ray-tracing pipeline.
    pub fn is_of_rays(self) -> bool {
        Self::OF_RAYS.contains(&self)
    }

    /// Whether it runs in workgroups.
    pub fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Task | Self::Mesh)
    }
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::TessellationControl => f.write_str("tessellation control"),
            Self::TessellationEvaluation => f.write_str("tessellation evaluation"),
            Self::RayGeneration => f.write_str("ray generation"),
            Self::AnyHit => f.write_str("any-hit"),
            Self::ClosestHit => f.write_str("closest-hit"),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Placement {
    /// At the centre, covered or not.
    #[default]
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
    /// An acceleration structure.
    AccelerationStructure,
}

/// The type that a shader declares an image with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeclaredImage {
    /// The shape.
    pub dim: Dim,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples in a texel.
    pub multisampled: bool,
    /// What its components are read as.
    pub scalar: Scalar,
    /// Whether those have 64 bits.
    pub is_wide: bool,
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
    /// The type of an image. A shader written in Rust declares none.
    pub image: Option<DeclaredImage>,
}

impl Resource {
    /// The sets that stand for the heap of resources and for that of samplers, where a shader indexes them itself.
    pub const HEAP_SETS: [u32; 2] = [u32::MAX - 1, u32::MAX];
}

/// An execution mode, as it is declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mode {
    /// Which it is.
    pub mode: ExecutionMode,
    /// Its numbers. An id has become the value of its constant.
    pub operands: Vec<u32>,
}

/// The shape that a patch is divided as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// A triangle, into triangles.
    Triangles,
    /// A square, into triangles.
    Quads,
    /// A square, into parallel lines.
    Isolines,
}

/// How an edge is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spacing {
    /// Into equal segments.
    Equal,
    /// Into an even number, two of which may be shorter.
    FractionalEven,
    /// Into an odd number, two of which may be shorter.
    FractionalOdd,
}

/// The order of the corners of a tessellated triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Winding {
    /// `VertexOrderCw`.
    Clockwise,
    /// `VertexOrderCcw`.
    CounterClockwise,
}

/// What one tessellation shader declares. Either of the two may declare each part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tessellation {
    /// The shape.
    pub domain: Option<Domain>,
    /// How edges are divided.
    pub spacing: Option<Spacing>,
    /// Which way triangles face.
    pub winding: Option<Winding>,
    /// Whether the points are drawn, rather than what joins them.
    pub point_mode: bool,
}

/// A kind of primitive that a shader takes or makes. A geometry shader makes its lines and triangles in strips.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// One vertex.
    Points,
    /// Two vertices.
    Lines,
    /// Three vertices.
    Triangles,
    /// A line between its two neighbours.
    LinesAdjacency,
    /// A triangle, with a neighbour after each corner.
    TrianglesAdjacency,
}

impl Primitive {
    /// How many vertices one has.
    pub fn vertices(self) -> u32 {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
            Self::LinesAdjacency => 4,
            Self::TrianglesAdjacency => 6,
        }
    }
}

/// One word that transform feedback captures of each vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Captured {
    /// The word.
    pub output: Output,
    /// The buffer, below [`MAX_CAPTURE_BUFFERS`](gpu_core::limits::MAX_CAPTURE_BUFFERS).
    pub buffer: u32,
    /// Where it lies in a vertex of that buffer, in bytes. It ends within the stride.
    pub offset: u32,
    /// The bytes of a vertex in that buffer; the same for all its words.
    pub stride: u32,
    /// The stream that feeds that buffer; the same for all its words.
    pub stream: u32,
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
    /// Whether it reaches memory or an acceleration structure through a device address.
    pub uses_device_addresses: bool,
    /// The bytes of push constants in use, counted from offset 0.
    pub push_constant_bytes: u32,
    /// The size of a workgroup; zeros in a stage that has none.
    pub workgroup_size: [u32; 3],
    /// The bytes of workgroup memory.
    pub workgroup_bytes: u32,
    /// Whether it is known to read no builtin that says where in its subgroup an invocation is.
    pub ignores_lanes: bool,
    /// Whether it is known to have no atomic and no coherent access, by which it could see what others write meanwhile.
    pub ignores_others: bool,
    /// Whether depth and stencil are tested and written before the shader runs.
    pub early_fragment_tests: bool,
    /// Whether it asks that overlapping fragments take turns.
    pub has_interlock: bool,
    /// Whether the shader's sample mask leaves out the samples that fail those tests.
    pub post_depth_coverage: bool,
    /// Whether the shader has an input that makes it run for each sample.
    pub sample_shading: bool,
    /// Where the barycentric weights are taken: those with perspective, and those without.
    pub weight_placements: [Placement; 2],
    /// Every execution mode that is declared.
    pub modes: Vec<Mode>,
    /// How patches are divided.
    pub tessellation: Tessellation,
    /// What a geometry shader takes.
    pub input_primitive: Option<Primitive>,
    /// What a geometry or a mesh shader makes.
    pub output_primitive: Option<Primitive>,
    /// The vertices of an output patch, or the most that a geometry invocation or a mesh workgroup makes. Zero if it
    /// is not declared.
    pub output_vertices: u32,
    /// The most primitives that a mesh workgroup makes.
    pub output_primitives: u32,
    /// How often a geometry shader runs for each primitive; at least once.
    pub invocations: u32,
    /// A bit for each stream that a geometry shader emits to.
    pub streams: u32,
    /// What transform feedback captures, by buffer and offset. It is empty without the `Xfb` mode.
    pub captured: Vec<Captured>,
    /// The bytes that a task shader hands on, or that a mesh shader reads of them; or the largest payload or
    /// callable data of a ray-tracing shader.
    pub payload_bytes: u32,
    /// For a shader that uses descriptor heaps, where each of its bindings comes from.
    pub heap_sources: Vec<HeapSource>,
    /// The entries of `bindings` that are declared as never written.
    pub read_only_bindings: Vec<u16>,
    /// The words of the payload or the callable data that it is given.
    pub incoming_words: u32,
    /// The words of hit attributes that it writes or reads.
    pub attribute_words: u32,
    /// The bytes of its shader record, without a run-time array.
    pub record_bytes: u32,
}

impl Interface {
    /// Whether this mode is declared.
    pub fn declares(&self, mode: ExecutionMode) -> bool {
        self.modes.iter().any(|declared| declared.mode == mode)
    }
}

/// Says where the binding is, and gives its name.
impl std::fmt::Display for Resource {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "set {}, binding {}", self.set, self.binding)?;
        self.name.iter().try_for_each(|name| write!(f, " ({name:?})"))
    }
}
