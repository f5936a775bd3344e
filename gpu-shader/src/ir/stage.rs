//! The operations by which a shader reaches its pipeline. They exist between reading and linking.

use super::{Builder, ImageKind, ImageOp, Op, Value};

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
    /// [`ImageArgs`](super::ImageArgs): up to four results.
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

impl Builder {
    /// A stage operation.
    pub fn stage(&self, op: StageOp, args: &[Value]) -> Value {
        self.emit(Op::Stage(op), args)
    }
}
