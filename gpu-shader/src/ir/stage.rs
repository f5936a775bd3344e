//! The operations by which a shader reaches its pipeline. They exist between reading and linking.

use super::{ImageKind, ImageOp};

/// A request of a shader to its pipeline. The comments list the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StageOp {
    /// The attribute or varying in slot `location * 4 + component`.
    Input(u8),
    /// What the fetch of the attribute at this location reaches, for the sanitizer.
    Fetched(u8, Fetched),
    /// `x, y`: a fragment's input at this offset from the centre of its pixel.
    InputAt(Carried),
    /// `sample`: this component of a sample's offset from the centre of its pixel.
    SampleOffset(u8),
    /// A built-in input.
    Builtin(Builtin),
    /// `x`. Each output is written once, outside all constructs, at the end, or else just before each `Emit`.
    Output(Output),
    /// `position, mask, tag`: a geometry shader's outputs become its vertex at this position, which is in range.
    Emit,
    /// `element`: one word of a record. An element that the array lacks stands for another.
    Read(Array, Output),
    /// `element, mask, words..`: up to four words of a record, from this one on. An element that the array lacks is
    /// not written.
    Write(Array, Output),
    /// A pointer to memory that a task or a mesh workgroup shares with the engine.
    Shared(Shared),
    /// `element`: a pointer to a `Descriptor` of this entry of `Interface::bindings`. The element is uniform.
    Descriptor(u16),
    /// `element`: a pointer to the bytes that such a descriptor names.
    Buffer(u16),
    /// `element`: how many those are.
    BufferSize(u16),
    /// `element`: a pointer to the `Texture` that such a descriptor names, or to a blank one.
    Texture(u16),
    /// A pointer to the [`Environment`](crate::environment::Environment) of the device.
    Environment,
    /// The last element that this entry of `Interface::bindings` has.
    LastDescriptor(u16),
    /// A pointer to `Interface::push_constant_bytes` bytes.
    PushConstants,
    /// A pointer to `Interface::workgroup_bytes` bytes, zero when the workgroup starts.
    Workgroup,
    /// [`ImageArgs`](super::ImageArgs): up to four results.
    Image(ImageOp),
    /// The tag of this private variable of a kernel. It is gone before the kernel is a shader.
    Variable(u32),
    /// `tag`: the base of an access through a kernel's pointer, which is gone by then too.
    Pointee {
        /// The kinds of memory that it may be in, as bits.
        reach: u8,
        /// What the offset is a multiple of: 1, 2 or 4.
        alignment: u8,
    },
}

impl StageOp {
    pub(super) fn is_pure(self) -> bool {
        match self {
            Self::Read(array, _) => matches!(array, Array::VerticesIn | Array::PatchIn),
            Self::Image(ImageOp { kind: ImageKind::Read, .. }) => false,
            _ => !self.has_effect(),
        }
    }

    pub(super) fn has_effect(self) -> bool {
        matches!(self, Self::Output(_) | Self::Emit | Self::Write(..))
            || matches!(self, Self::Image(ImageOp { kind: ImageKind::Write | ImageKind::Atomic(_), .. }))
    }

    pub(super) fn is_pointer(self) -> bool {
        matches!(self, Self::PushConstants | Self::Workgroup | Self::Shared(_) | Self::Pointee { .. })
            || matches!(self, Self::Descriptor(_) | Self::Buffer(_) | Self::Texture(_) | Self::Environment)
            || matches!(self, Self::Fetched(_, Fetched::Buffer))
    }
}

/// A fact about the fetch of an attribute. All are zero for a location that the pipeline does not feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fetched {
    /// A pointer to the bound range of the vertex buffer.
    Buffer,
    /// The size of that.
    Size,
    /// The number of the vertex buffer.
    Binding,
    /// The first byte that is read.
    Offset,
    /// How many are.
    Bytes,
}

/// An array of records, through which stages hand on their words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Array {
    /// The vertices of the primitive or the patch that comes in.
    VerticesIn,
    /// The one record of the patch that comes in.
    PatchIn,
    /// The vertices that go out.
    VerticesOut,
    /// The one record of the patch that goes out.
    PatchOut,
    /// The primitives of a mesh.
    PrimitivesOut,
}

/// Memory that a task or a mesh workgroup shares with the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shared {
    /// `Interface::payload_bytes` bytes.
    Payload,
    /// Three words: the mesh workgroups to start along each axis, or the primitives and the vertices of a mesh.
    Counts,
    /// A word for each corner of each primitive.
    Corners,
}

/// A word that each vertex carries to the fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Carried {
    /// The vertex shader's output in this slot.
    Slot(u8),
    /// This component of the position inside a point.
    PointCoord(u8),
    /// This clip distance.
    ClipDistance(u8),
    /// This cull distance.
    CullDistance(u8),
    /// The layer that the vertex shader chose.
    Layer,
    /// The viewport that it chose.
    ViewportIndex,
    /// The number that a stage before gave the primitive.
    PrimitiveId,
    /// The output in a slot, as it is at one corner of the primitive.
    AtCorner(u8, u8),
    /// The share of this corner, with perspective.
    Weight(u8),
    /// The share of this corner on the screen.
    ScreenWeight(u8),
    /// A word that the rasterizer fills for itself.
    Reserved,
}

impl Carried {
    /// The word that a fragment shader's request reads, if it reads one.
    pub fn read_by(op: StageOp) -> Option<Self> {
        Some(match op {
            StageOp::Input(slot) => Self::Slot(slot),
            StageOp::InputAt(carried) => carried,
            StageOp::Builtin(Builtin::PointCoord(axis)) => Self::PointCoord(axis),
            StageOp::Builtin(Builtin::ClipDistance(i)) => Self::ClipDistance(i),
            StageOp::Builtin(Builtin::CullDistance(i)) => Self::CullDistance(i),
            StageOp::Builtin(Builtin::Layer) => Self::Layer,
            StageOp::Builtin(Builtin::CarriedPrimitiveId) => Self::PrimitiveId,
            StageOp::Builtin(Builtin::ViewportIndex) => Self::ViewportIndex,
            StageOp::Builtin(Builtin::AtCorner(slot, corner)) => Self::AtCorner(slot, corner),
            StageOp::Builtin(Builtin::Weight(corner)) => Self::Weight(corner),
            StageOp::Builtin(Builtin::ScreenWeight(corner)) => Self::ScreenWeight(corner),
            _ => return None,
        })
    }

    /// The output that fills it, unless the rasterizer does.
    pub fn source(self) -> Option<Output> {
        Some(match self {
            Self::Slot(slot) | Self::AtCorner(slot, _) => Output::Slot(slot),
            Self::ClipDistance(i) => Output::ClipDistance(i),
            Self::CullDistance(i) => Output::CullDistance(i),
            Self::Layer => Output::Layer,
            Self::PrimitiveId => Output::PrimitiveId,
            Self::ViewportIndex => Output::ViewportIndex,
            Self::PointCoord(_) | Self::Weight(_) | Self::ScreenWeight(_) | Self::Reserved => return None,
        })
    }

    /// Whether it depends on the primitive that a vertex is used in.
    pub fn names_a_corner(self) -> bool {
        matches!(self, Self::AtCorner(..) | Self::Weight(_) | Self::ScreenWeight(_))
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
    /// The column and the row of the attachments, whatever conventions `FragCoord` follows.
    Pixel(u8),
    /// A condition.
    FrontFacing,
    /// The position inside a point.
    PointCoord(u8),
    /// The covered samples.
    SampleMask,
    /// The sample that is shaded.
    SampleId,
    /// The offset from the pixel's centre of a place that the primitive covers.
    CentroidOffset(u8),
    /// The flags that give the size of a fragment.
    ShadingRate,
    /// The varying in a slot, as it is at one corner of the primitive.
    AtCorner(u8, u8),
    /// The share of this corner, with perspective.
    Weight(u8),
    /// The share of this corner on the screen.
    ScreenWeight(u8),
    /// The primitive in its instance.
    PrimitiveId,
    /// The number that a stage before gave the primitive.
    CarriedPrimitiveId,
    /// The vertex of an output patch, or the run of a geometry shader for its primitive.
    InvocationId,
    /// The vertices of the patch that comes in.
    PatchVertices,
    /// The place in the patch's domain.
    TessCoord(u8),
    /// An interpolated clip distance.
    ClipDistance(u8),
    /// An interpolated cull distance.
    CullDistance(u8),
    /// The layer that the vertex shader chose.
    Layer,
    /// The viewport that it chose.
    ViewportIndex,
    /// The view, or zero in a pass that has none.
    ViewIndex,
    /// The layer of the attachments that is drawn to, whether a shader or a view picked it.
    AttachmentLayer,
    /// The workgroup.
    WorkgroupId(u8),
    /// The size of the dispatch.
    WorkgroupCount(u8),
    /// This row of a ray-tracing shader's incoming packet.
    PacketRow(u8),
    /// This word of the `Placement` of each lane's hit.
    PlacementWord(u8),
    /// The subgroup in its workgroup: lane `l` has the local index `LANES * SubgroupId + l`.
    SubgroupId,
}

/// What a shader gives back. A number is a component or a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Output {
    /// One of the four outer tessellation levels, or of the two inner ones after them.
    Level(u8),
    /// The clip-space position.
    Position(u8),
    /// The varying or colour in slot `location * 4 + component`.
    Slot(u8),
    /// The size of a point.
    PointSize,
    /// The primitive is clipped where this is negative.
    ClipDistance(u8),
    /// The primitive is dropped if this is negative at all its vertices.
    CullDistance(u8),
    /// The layer that the primitive is drawn to.
    Layer,
    /// The viewport that it is drawn through.
    ViewportIndex,
    /// The number that the fragment shader sees for the primitive.
    PrimitiveId,
    /// The condition that a mesh's primitive is dropped.
    CullPrimitive,
    /// How many vertices a geometry shader has emitted. It alone is written at the end of one.
    Emitted,
    /// The second colour of dual-source blending.
    SecondColor(u8),
    /// The reference of the stencil test.
    StencilReference,
    /// The fragment's depth.
    Depth,
    /// The samples that stay covered.
    SampleMask,
    /// The condition that the fragment was not discarded. A shader that cannot discard does not write it.
    Alive,
}

impl Output {
    /// The next component or slot, if outputs of this kind are numbered.
    pub fn next(self) -> Option<Self> {
        Some(match self {
            Self::Level(i) => Self::Level(i + 1),
            Self::Position(i) => Self::Position(i + 1),
            Self::Slot(i) => Self::Slot(i.checked_add(1)?),
            Self::ClipDistance(i) => Self::ClipDistance(i + 1),
            Self::CullDistance(i) => Self::CullDistance(i + 1),
            _ => return None,
        })
    }

    /// This and the outputs that follow it.
    pub fn onwards(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |output| output.next())
    }
}

/// The bit of a vertex's tag that says that it starts a strip of its stream. The bits below are that stream.
pub const STARTS_STRIP: u32 = 1 << 8;
