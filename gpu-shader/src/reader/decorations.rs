//! Collects the decorations that change what a shader means.

use super::parse::{IdMap, Instruction};
use crate::interface::Placement;
use gpu_core::Result;
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, FunctionParameterAttribute, Op};

macro_rules! decorations {
    (flags { $($flag:ident: $flag_name:pat,)+ } numbers { $($number:ident: $number_name:pat,)+ }) => {
        /// The decorations of one id or one member.
        #[derive(Clone, Copy, Default)]
        pub(super) struct Decorations {
            $(pub $flag: bool,)+
            $(pub $number: Option<u32>,)+
            pub builtin: Option<BuiltIn>,
            pub by_value: bool,
        }

        impl Decorations {
            /// The decoration that starts at operand `index`.
            fn read(inst: Instruction, index: usize) -> Result<Self> {
                use Decoration::*;
                let mut one = Self::default();
                match inst.enumerant(index, "decoration", Decoration::from_u32)? {
                    $($flag_name => one.$flag = true,)+
                    $($number_name => one.$number = Some(inst.word(index + 1)?),)+
                    BuiltIn => one.builtin = Some(inst.enumerant(index + 1, "builtin", spirv::BuiltIn::from_u32)?),
                    FuncParamAttr => one.by_value = inst.word(index + 1)? == FunctionParameterAttribute::ByVal as u32,
                    _ => {}
                }
                Ok(one)
            }

            /// The decorations of both, with the numbers of `inner` first.
            pub fn with(self, inner: Self) -> Self {
                Self {
                    $($flag: self.$flag || inner.$flag,)+
                    $($number: inner.$number.or(self.$number),)+
                    builtin: inner.builtin.or(self.builtin),
                    by_value: self.by_value || inner.by_value,
                }
            }
        }
    };
}

decorations! {
    flags {
        block: Block,
        buffer_block: BufferBlock,
        row_major: RowMajor,
        flat: Flat,
        no_perspective: NoPerspective,
        centroid: Centroid,
        sample: Sample,
        patch: Patch,
        per_primitive: PerPrimitiveEXT,
        per_task: PerTaskNV,
        per_vertex: PerVertexKHR,
        non_writable: NonWritable,
        coherent: Coherent | Volatile | Aliased,
        no_contraction: NoContraction,
        saturated: SaturatedConversion,
        packed: CPacked,
    }
    numbers {
        rounding_mode: FPRoundingMode,
        fast_math: FPFastMathMode,
        spec_id: SpecId,
        array_stride: ArrayStride,
        array_stride_id: ArrayStrideIdEXT,
        offset_id: OffsetIdEXT,
        matrix_stride: MatrixStride,
        offset: Offset,
        location: Location,
        component: Component,
        index: Index,
        stream: Stream,
        xfb_buffer: XfbBuffer,
        xfb_stride: XfbStride,
        set: DescriptorSet,
        binding: Binding,
    }
}

impl Decorations {
    /// Where in its pixel an input with these is taken.
    pub fn placement(self) -> Placement {
        match self {
            Self { sample: true, .. } => Placement::Sample,
            Self { centroid: true, .. } => Placement::Centroid,
            _ => Placement::Centre,
        }
    }
}

/// The decorations of a module.
pub(super) struct DecorationTable {
    ids: IdMap<Decorations>,
    members: FxHashMap<(u32, u32), Decorations>,
    /// Whether anything in the module is coherent.
    pub has_coherent: bool,
}

impl DecorationTable {
    pub fn new(bound: u32) -> Self {
        Self { ids: IdMap::new(bound), members: Default::default(), has_coherent: false }
    }

    pub fn of(&self, id: u32) -> Decorations {
        self.ids.get(id).copied().unwrap_or_default()
    }

    pub fn of_member(&self, id: u32, member: u32) -> Decorations {
        self.members.get(&(id, member)).copied().unwrap_or_default()
    }

    /// Takes in an annotation instruction.
    pub fn add(&mut self, inst: Instruction) -> Result<()> {
        let target = inst.word(0)?;
        match inst.op {
            Op::Decorate | Op::DecorateId => self.add_to_id(target, Decorations::read(inst, 1)?)?,
            Op::MemberDecorate | Op::MemberDecorateIdEXT => {
                self.add_to_member(target, inst.word(1)?, Decorations::read(inst, 2)?)
            }
            Op::GroupDecorate => inst.rest(1).iter().try_for_each(|&id| self.add_to_id(id, self.of(target)))?,
            Op::GroupMemberDecorate => {
                inst.rest(1).chunks_exact(2).for_each(|pair| self.add_to_member(pair[0], pair[1], self.of(target)));
            }
            _ => {}
        }
        Ok(())
    }

    fn add_to_id(&mut self, id: u32, more: Decorations) -> Result<()> {
        self.has_coherent |= more.coherent;
        self.ids.insert(id, self.of(id).with(more))
    }

    fn add_to_member(&mut self, id: u32, member: u32, more: Decorations) {
        self.has_coherent |= more.coherent;
        self.members.insert((id, member), self.of_member(id, member).with(more));
    }
}
