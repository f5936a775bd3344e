//! SPIR-V's builtins, in terms of the few that the IR has.

use super::Reader;
use crate::interface::Stage;
use crate::ir::{Builtin, LANES, Output, StageOp, Value};
use crate::math;
use gpu_core::Result;
use gpu_core::limits::MAX_CLIP_DISTANCES;
use spirv::{BuiltIn, ExecutionMode};

const SUBGROUP_SIZE: u32 = LANES as u32;

/// The output behind one word of a builtin, if we have it.
pub(super) fn builtin_output(stage: Stage, builtin: BuiltIn, word: u32) -> Option<Output> {
    match (stage, builtin, word) {
        (Stage::Vertex, BuiltIn::Position, 0..4) => Some(Output::Position(word as u8)),
        (Stage::Vertex, BuiltIn::PointSize, 0) => Some(Output::PointSize),
        (Stage::Vertex, BuiltIn::ClipDistance, 0..MAX_CLIP_DISTANCES) => Some(Output::ClipDistance(word as u8)),
        (Stage::Vertex, BuiltIn::CullDistance, 0..MAX_CLIP_DISTANCES) => Some(Output::CullDistance(word as u8)),
        (Stage::Vertex, BuiltIn::Layer, 0) => Some(Output::Layer),
        (Stage::Vertex, BuiltIn::ViewportIndex, 0) => Some(Output::ViewportIndex),
        (Stage::Fragment, BuiltIn::FragStencilRefEXT, 0) => Some(Output::StencilReference),
        (Stage::Fragment, BuiltIn::FragDepth, 0) => Some(Output::Depth),
        (Stage::Fragment, BuiltIn::SampleMask, 0) => Some(Output::SampleMask),
        _ => None,
    }
}

/// The stage that has a built-in input, unless all do, and its number of words.
fn signature(builtin: BuiltIn) -> Result<(Option<Stage>, u32)> {
    use BuiltIn::*;
    Ok(match builtin {
        VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex => (Some(Stage::Vertex), 1),
        FragCoord => (Some(Stage::Fragment), 4),
        PointCoord | SamplePosition => (Some(Stage::Fragment), 2),
        FrontFacing | SampleMask | SampleId | HelperInvocation => (Some(Stage::Fragment), 1),
        PrimitiveId | Layer | ViewportIndex => (Some(Stage::Fragment), 1),
        ClipDistance | CullDistance => (Some(Stage::Fragment), MAX_CLIP_DISTANCES),
        NumWorkgroups | WorkgroupSize | WorkgroupId | LocalInvocationId | GlobalInvocationId => {
            (Some(Stage::Compute), 3)
        }
        LocalInvocationIndex | NumSubgroups | SubgroupId => (Some(Stage::Compute), 1),
        SubgroupSize | SubgroupLocalInvocationId | DeviceIndex | ViewIndex => (None, 1),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => (None, 4),
        other => unsupported!("the builtin {other:?}"),
    })
}

impl Reader<'_> {
    pub(super) fn builtin_input(&self, builtin: BuiltIn, word: u32) -> Result<Value> {
        use BuiltIn::*;
        let (stage, words) = signature(builtin)?;
        self.require_stage(stage.unwrap_or(self.stage), format_args!("the builtin {builtin:?}"))?;
        ensure!(word < words, "the builtin {builtin:?} has no component {word}");
        let (b, axis, size) = (self.b, word as usize, self.interface.workgroup_size);
        let given = |builtin| b.stage(StageOp::Builtin(builtin), &[]);
        let lane_mask = |of: fn(u32) -> u32| b.lanes(|lane| if word == 0 { of(1 << lane) & 0xff } else { 0 });
        Ok(match builtin {
            VertexIndex => given(Builtin::VertexIndex),
            InstanceIndex => given(Builtin::InstanceIndex),
            BaseVertex => given(Builtin::BaseVertex),
            BaseInstance => given(Builtin::BaseInstance),
            DrawIndex => given(Builtin::DrawIndex),
            FragCoord => given(Builtin::FragCoord(word as u8)),
            PointCoord => given(Builtin::PointCoord(word as u8)),
            FrontFacing => b.sar(given(Builtin::FrontFacing), 31),
            SampleMask => given(Builtin::SampleMask),
            SampleId => given(Builtin::SampleId),
            SamplePosition => b.fadd(b.stage(StageOp::SampleOffset(word as u8), &[given(Builtin::SampleId)]), 0.5),
            PrimitiveId => given(Builtin::PrimitiveId),
            Layer => given(Builtin::Layer),
            ViewportIndex => given(Builtin::ViewportIndex),
            ViewIndex => given(Builtin::ViewIndex),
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

    /// The subgroups in a workgroup; zero outside compute.
    pub(super) fn subgroup_count(&self) -> u32 {
        self.interface.workgroup_size.iter().product::<u32>().div_ceil(SUBGROUP_SIZE)
    }

    /// The minimum changes nothing, but tells the builder the range, which lets bounds checks go.
    fn subgroup_id(&self) -> Value {
        self.b.umin(self.b.stage(StageOp::Builtin(Builtin::SubgroupId), &[]), self.subgroup_count() - 1)
    }

    fn local_index(&self) -> Value {
        self.b.iadd(self.b.imul(self.subgroup_id(), SUBGROUP_SIZE), self.b.lanes(|lane| lane))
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
        let (stride, size) = (sizes[..axis].iter().product::<u32>(), sizes[axis]);
        let (period, is_outermost) = (stride * size, sizes[axis + 1..].iter().all(|&size| size == 1));
        let digit = |x: Value, stride: u32, size: u32| {
            let quotient = math::udiv(b, x, b.word(stride));
            b.umin(if is_outermost { quotient } else { math::urem(b, quotient, b.word(size)) }, size - 1)
        };
        if size == 1 || SUBGROUP_SIZE.is_multiple_of(period) {
            b.lanes(|lane| lane / stride % size)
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
