//! SPIR-V's builtins, in terms of the few that the IR has.

use super::state::Reader;
use crate::interface::Stage;
use crate::ir::{ALL_LANES, Builtin, LANES, Output, StageOp, Value};
use crate::math;
use gpu_core::Result;
use gpu_core::limits::MAX_CLIP_DISTANCES;
use spirv::{BuiltIn, ExecutionMode};

const SUBGROUP_SIZE: u32 = LANES as u32;

/// The output behind one word of a builtin that a stage writes, or reads from a record, if we have it.
pub(super) fn builtin_output(stage: Stage, builtin: BuiltIn, word: u32) -> Option<Output> {
    let has_vertices = !matches!(stage, Stage::Fragment | Stage::Compute | Stage::Task);
    let tessellates = matches!(stage, Stage::TessellationControl | Stage::TessellationEvaluation);
    match (stage, builtin, word) {
        (_, BuiltIn::Position, 0..4) if has_vertices => Some(Output::Position(word as u8)),
        (_, BuiltIn::PointSize, 0) if has_vertices => Some(Output::PointSize),
        (_, BuiltIn::ClipDistance, 0..MAX_CLIP_DISTANCES) if has_vertices => Some(Output::ClipDistance(word as u8)),
        (_, BuiltIn::CullDistance, 0..MAX_CLIP_DISTANCES) if has_vertices => Some(Output::CullDistance(word as u8)),
        (_, BuiltIn::Layer, 0) if has_vertices => Some(Output::Layer),
        (_, BuiltIn::ViewportIndex, 0) if has_vertices => Some(Output::ViewportIndex),
        (_, BuiltIn::TessLevelOuter, 0..4) if tessellates => Some(Output::Level(word as u8)),
        (_, BuiltIn::TessLevelInner, 0..2) if tessellates => Some(Output::Level(4 + word as u8)),
        (Stage::Geometry | Stage::Mesh, BuiltIn::PrimitiveId, 0) => Some(Output::PrimitiveId),
        (Stage::Mesh, BuiltIn::CullPrimitiveEXT, 0) => Some(Output::CullPrimitive),
        (Stage::Fragment, BuiltIn::FragStencilRefEXT, 0) => Some(Output::StencilReference),
        (Stage::Fragment, BuiltIn::FragDepth, 0) => Some(Output::Depth),
        (Stage::Fragment, BuiltIn::SampleMask, 0) => Some(Output::SampleMask),
        _ => None,
    }
}

/// Whether a built-in input tells an invocation which lane it is.
pub(super) fn names_lane(builtin: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(
        builtin,
        SubgroupLocalInvocationId | SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask
    )
}

/// The stages that have a built-in input, unless all do, and its number of words.
fn signature(builtin: BuiltIn) -> Result<(&'static [Stage], u32)> {
    use {BuiltIn::*, Stage::*};
    Ok(match builtin {
        VertexIndex | InstanceIndex | BaseVertex | BaseInstance => (&[Vertex], 1),
        DrawIndex => (&[Vertex, Task, Mesh], 1),
        FragCoord => (&[Fragment], 4),
        BaryCoordKHR | BaryCoordNoPerspKHR => (&[Fragment], 3),
        ShadingRateKHR => (&[Fragment], 1),
        PointCoord | SamplePosition => (&[Fragment], 2),
        FrontFacing | SampleMask | SampleId | HelperInvocation | Layer | ViewportIndex => (&[Fragment], 1),
        PrimitiveId => (&[Fragment, TessellationControl, TessellationEvaluation, Geometry], 1),
        ClipDistance | CullDistance => (&[Fragment], MAX_CLIP_DISTANCES),
        InvocationId => (&[TessellationControl, Geometry], 1),
        PatchVertices => (&[TessellationControl, TessellationEvaluation], 1),
        TessCoord => (&[TessellationEvaluation], 3),
        NumWorkgroups | WorkgroupSize | WorkgroupId | LocalInvocationId | GlobalInvocationId => {
            (&[Compute, Task, Mesh], 3)
        }
        LocalInvocationIndex | NumSubgroups | SubgroupId => (&[Compute, Task, Mesh], 1),
        MeshViewCountNV => (&[Task, Mesh], 1),
        MeshViewIndicesNV => (&[Task, Mesh], 4),
        SubgroupSize | SubgroupLocalInvocationId | DeviceIndex | ViewIndex => (&[], 1),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => (&[], 4),
        other => unsupported!("the builtin {other:?}"),
    })
}

impl Reader<'_> {
    pub(super) fn builtin_input(&self, builtin: BuiltIn, word: u32) -> Result<Value> {
        use BuiltIn::*;
        if let Some(value) = self.ray_builtin(builtin, word)? {
            return Ok(value);
        }
        let (stages, words) = signature(builtin)?;
        if let Some(&stage) = stages.first().filter(|_| !stages.contains(&self.stage)) {
            self.require_stage(stage, format_args!("the builtin {builtin:?}"))?;
        }
        ensure!(word < words, "the builtin {builtin:?} has no component {word}");
        let b = self.b;
        let axis = word as usize;
        let size = self.interface.workgroup_size;
        let given = |builtin| b.stage(StageOp::Builtin(builtin), &[]);
        let lane_mask = |of: fn(u32) -> u32| b.lanes(|lane| if word == 0 { of(1 << lane) & ALL_LANES } else { 0 });
        Ok(match builtin {
            VertexIndex => given(Builtin::VertexIndex),
            InstanceIndex => given(Builtin::InstanceIndex),
            BaseVertex => given(Builtin::BaseVertex),
            BaseInstance => given(Builtin::BaseInstance),
            DrawIndex => given(Builtin::DrawIndex),
            FragCoord => given(Builtin::FragCoord(word as u8)),
            PointCoord => given(Builtin::PointCoord(word as u8)),
            BaryCoordKHR => given(Builtin::Weight(word as u8)),
            BaryCoordNoPerspKHR => given(Builtin::ScreenWeight(word as u8)),
            ShadingRateKHR => given(Builtin::ShadingRate),
            FrontFacing => b.sar(given(Builtin::FrontFacing), 31),
            SampleMask => given(Builtin::SampleMask),
            SampleId => given(Builtin::SampleId),
            SamplePosition => b.fadd(b.stage(StageOp::SampleOffset(word as u8), &[given(Builtin::SampleId)]), 0.5),
            PrimitiveId => given(Builtin::PrimitiveId),
            Layer => given(Builtin::Layer),
            ViewportIndex => given(Builtin::ViewportIndex),
            // Each view is drawn on its own.
            ViewIndex | MeshViewIndicesNV => given(Builtin::ViewIndex),
            MeshViewCountNV => b.word(1),
            InvocationId => given(Builtin::InvocationId),
            PatchVertices => given(Builtin::PatchVertices),
            TessCoord => given(Builtin::TessCoord(word as u8)),
            ClipDistance => given(Builtin::ClipDistance(word as u8)),
            CullDistance => given(Builtin::CullDistance(word as u8)),
            HelperInvocation => b.not(self.is_real()),
            NumWorkgroups => given(Builtin::WorkgroupCount(word as u8)),
            WorkgroupSize => b.word(size[axis]),
            WorkgroupId => given(Builtin::WorkgroupId(word as u8)),
            LocalInvocationId => self.local_id(axis),
            GlobalInvocationId => {
                b.iadd(b.imul(given(Builtin::WorkgroupId(word as u8)), size[axis]), self.local_id(axis))
            }
            LocalInvocationIndex if self.runs_in_quads() => {
                (0..3).rfold(b.word(0), |outer, axis| b.iadd(b.imul(outer, size[axis]), self.local_id(axis)))
            }
            LocalInvocationIndex => self.local_index(),
            NumSubgroups => b.word(self.subgroup_count()),
            SubgroupId => self.subgroup_id(),
            SubgroupSize => b.word(SUBGROUP_SIZE),
            SubgroupLocalInvocationId => b.lanes(|lane| lane),
            SubgroupEqMask => lane_mask(|own| own),
            SubgroupGeMask => lane_mask(|own| !(own - 1)),
            SubgroupGtMask => lane_mask(|own| !(2 * own - 1)),
            SubgroupLeMask => lane_mask(|own| 2 * own - 1),
            SubgroupLtMask => lane_mask(|own| own - 1),
            DeviceIndex => b.word(0),
            other => unsupported!("the builtin {other:?}"),
        })
    }

    /// The subgroups in a workgroup; zero in a stage that has none.
    pub(super) fn subgroup_count(&self) -> u32 {
        self.interface.workgroup_size.iter().product::<u32>().div_ceil(SUBGROUP_SIZE)
    }

    /// The minimum changes nothing, but tells the builder the range, which lets bounds checks go.
    fn subgroup_id(&self) -> Value {
        self.b.umin(self.b.stage(StageOp::Builtin(Builtin::SubgroupId), &[]), self.subgroup_count() - 1)
    }

    /// The lanes after which a small workgroup repeats, so that several can share a batch.
    fn lane_period(&self) -> u32 {
        self.interface.workgroup_size.iter().product::<u32>().next_power_of_two().min(SUBGROUP_SIZE)
    }

    pub(super) fn local_index(&self) -> Value {
        self.b.iadd(self.b.imul(self.subgroup_id(), SUBGROUP_SIZE), self.b.lanes(|lane| lane % self.lane_period()))
    }

    fn runs_in_quads(&self) -> bool {
        self.interface.declares(ExecutionMode::DerivativeGroupQuadsKHR)
    }

    fn local_id(&self, axis: usize) -> Value {
        let (b, sizes @ [width, height, depth]) = (self.b, self.interface.workgroup_size);
        if !self.runs_in_quads() {
            return self.local_digit(&sizes, axis);
        }
        // Lanes count through a quad first, and then through the quads.
        let digit = |place| self.local_digit(&[2, 2, width / 2, height / 2, depth], place);
        if axis == 2 { digit(4) } else { b.iadd(b.imul(digit(2 + axis), 2), digit(axis)) }
    }

    /// `local_index / stride % size`, as a uniform value plus constant lanes wherever the shape allows.
    fn local_digit(&self, sizes: &[u32], axis: usize) -> Value {
        let b = self.b;
        let stride = sizes[..axis].iter().product::<u32>();
        let size = sizes[axis];
        let (period, is_outermost) = (stride * size, sizes[axis + 1..].iter().all(|&size| size == 1));
        let digit = |x: Value, stride: u32, size: u32| {
            let quotient = math::udiv(b, x, b.word(stride));
            b.umin(if is_outermost { quotient } else { math::urem(b, quotient, b.word(size)) }, size - 1)
        };
        if size == 1 || SUBGROUP_SIZE.is_multiple_of(period) || self.lane_period() < SUBGROUP_SIZE {
            b.lanes(|lane| lane % self.lane_period() / stride % size)
        } else if stride.is_multiple_of(SUBGROUP_SIZE) {
            digit(self.subgroup_id(), stride / SUBGROUP_SIZE, size)
        } else if SUBGROUP_SIZE.is_multiple_of(stride) && (is_outermost || period.is_multiple_of(SUBGROUP_SIZE)) {
            let subgroup = digit(self.subgroup_id(), 1, period.div_ceil(SUBGROUP_SIZE));
            b.iadd(b.imul(subgroup, SUBGROUP_SIZE / stride), b.lanes(|lane| lane / stride))
        } else {
            digit(self.local_index(), stride, size)
        }
    }
}
