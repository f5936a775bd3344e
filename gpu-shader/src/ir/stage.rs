//! The operations by which a shader reaches its pipeline. They exist between reading and linking.

use super::{AtomicOp, Builder, Op, Value};

/// A request of a shader to its pipeline. The comments list the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StageOp {
    /// The attribute or varying in slot `location * 4 + component`.
    Input(u8),
    /// A built-in input.
    Builtin(Builtin),
    /// `x`. Each output is written once, outside all constructs, at the end.
    Output(Output),
    /// `element`: a pointer to a `Descriptor` of this entry of `Interface::bindings`. The element is uniform.
    Descriptor(u16),
    /// A pointer to `Interface::push_constant_bytes` bytes.
    PushConstants,
    /// A pointer to `Interface::workgroup_bytes` bytes, zero when the workgroup starts.
    Workgroup,
    /// [`ImageArgs`]: up to four results.
    Image(ImageOp),
}

impl StageOp {
    pub(super) fn is_pure(self) -> bool {
        !self.has_effect() && !matches!(self, Self::Image(ImageOp { kind: ImageKind::Read, .. }))
    }

    pub(super) fn has_effect(self) -> bool {
        matches!(self, Self::Output(_) | Self::Image(ImageOp { kind: ImageKind::Write | ImageKind::Atomic(_), .. }))
    }

    pub(super) fn is_pointer(self) -> bool {
        matches!(self, Self::Descriptor(_) | Self::PushConstants | Self::Workgroup)
    }
}

/// The built-in inputs that cannot be derived from others. A number is a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// Whether the lane is a real invocation, rather than a helper or padding whose stores must be dropped.
    Real,
    /// The index, with the draw's vertex offset.
    VertexIndex,
    /// The instance, with the draw's first.
    InstanceIndex,
    /// The draw's vertex offset, or its first vertex.
    BaseVertex,
    /// The draw's first instance.
    BaseInstance,
    /// The draw's position in an indirect command.
    DrawIndex,
    /// x, y, z and 1/w.
    FragCoord(u8),
    /// A condition.
    FrontFacing,
    /// The position inside a point.
    PointCoord(u8),
    /// The covered samples.
    SampleMask,
    /// The workgroup.
    WorkgroupId(u8),
    /// The size of the dispatch.
    WorkgroupCount(u8),
    /// The subgroup in its workgroup: lane `l` has the local index `8 * SubgroupId + l`.
    SubgroupId,
}

/// What a shader gives back. A number is a component or a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Output {
    /// The varying or colour in slot `location * 4 + component`.
    Slot(u8),
    /// The clip-space position.
    Position(u8),
    /// The size of a point.
    PointSize,
    /// The fragment's depth.
    Depth,
    /// The samples that stay covered.
    SampleMask,
    /// The condition that the fragment was not discarded. A shader that cannot discard does not write it.
    Alive,
}

/// The shape of an image. Texel buffers are `D1` and input attachments `D2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    /// One coordinate.
    D1,
    /// Two coordinates.
    D2,
    /// Three coordinates.
    D3,
    /// A direction when sampled; x, y and `6 * layer + face` otherwise.
    Cube,
}

/// Where the level of detail comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lod {
    /// The quad's derivatives, plus `ImageArgs::lod` as a bias.
    Implicit,
    /// `ImageArgs::lod`.
    Explicit,
    /// `ImageArgs::gradients`.
    Gradients,
}

/// What is done with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    /// Filters. A comparison has one result.
    Sample(Lod),
    /// This component of the four texels that a bilinear filter would read.
    Gather(u8),
    /// One texel of an image that does not change, at integer coordinates and level.
    Fetch,
    /// One texel of a storage image.
    Read,
    /// Stores `ImageArgs::texel`.
    Write,
    /// An atomic with `texel[0]` as its operand and `texel[1]` as its comparand.
    Atomic(AtomicOp),
    /// The size of integer level `ImageArgs::lod`, then the number of layers or cubes if arrayed.
    Size,
    /// The level that `Sample(Lod::Implicit)` would read, and its level of detail before clamping.
    LevelOfDetail,
    /// The number of levels.
    Levels,
    /// The number of samples.
    Samples,
}

/// The static part of an image instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageOp {
    /// What is done.
    pub kind: ImageKind,
    /// The shape.
    pub dim: Dim,
    /// Whether a layer follows the coordinates.
    pub arrayed: bool,
    /// Whether texels are compared with `ImageArgs::reference`.
    pub compare: bool,
    /// The image's entry of `Interface::bindings`.
    pub image: u16,
    /// The sampler's entry of `Interface::bindings`, for the kinds that take one.
    pub sampler: Option<u16>,
}

/// The arguments of an image instruction. Those that do not apply are zero.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ImageArgs {
    /// The uniform array element of the image.
    pub image_element: Value,
    /// The uniform array element of the sampler.
    pub sampler_element: Value,
    /// The coordinates, after any projective division, then the layer.
    pub coordinates: [Value; 4],
    /// Whole texels added to the coordinates.
    pub offset: [Value; 3],
    /// A level, a level of detail or a bias.
    pub lod: Value,
    /// The sample of a multisampled image.
    pub sample: Value,
    /// The depth to compare with.
    pub reference: Value,
    /// The derivatives of the coordinates along x and along y.
    pub gradients: [[Value; 3]; 2],
    /// What is written.
    pub texel: [Value; 4],
    /// The lanes that write.
    pub mask: Value,
}

impl ImageArgs {
    /// All arguments zero.
    pub fn zero(b: &Builder) -> Self {
        Self::from_slice(&[b.word(0); size_of::<Self>() / size_of::<Value>()])
    }

    /// From the arguments of an instruction.
    pub fn from_slice(args: &[Value]) -> Self {
        *bytemuck::from_bytes(bytemuck::cast_slice(args))
    }
}

impl Builder {
    /// A stage operation.
    pub fn stage(&self, op: StageOp, args: &[Value]) -> Value {
        self.emit(Op::Stage(op), args)
    }

    /// An image instruction. Results that its kind does not have are zero.
    pub fn image(&self, op: ImageOp, args: &ImageArgs) -> [Value; 4] {
        let first = self.stage(StageOp::Image(op), bytemuck::cast_slice(bytemuck::bytes_of(args)));
        std::array::from_fn(|word| self.part(first, word))
    }
}
