//! Reads the declaration of a type.

use super::items::Item;
use super::parse::Instruction;
use super::state::Reader;
use super::types::{AddressType, ImageType, Kind, Member, Numeric, Sequence, Shape, Struct, TypeId};
use crate::interface::Scalar;
use gpu_core::Result;
use spirv::{Dim, Op, StorageClass};

impl Reader<'_> {
    pub(super) fn declare_type(&mut self, inst: Instruction) -> Result<()> {
        let mut bits = inst.operands.get(1).copied().unwrap_or(0);
        if matches!(inst.op, Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer) {
            bits = if self.module.is_kernel || bits == StorageClass::PhysicalStorageBuffer as u32 { 64 } else { 0 };
        }
        let kind = match inst.op {
            Op::TypeVoid | Op::TypeFunction | Op::TypeBufferEXT => Kind::Empty,
            Op::TypeCooperativeMatrixKHR => Kind::Sequence(self.cooperative_type(inst)?),
            Op::TypeBool => Kind::Bool,
            Op::TypeInt | Op::TypeFloat if !matches!((inst.op, bits), (Op::TypeInt, 8) | (_, 16 | 32 | 64)) => {
                unsupported!("Op{:?} of {bits} bits", inst.op)
            }
            Op::TypeInt => Kind::Number(if inst.word(2)? == 0 { Scalar::Uint } else { Scalar::Sint }),
            Op::TypeFloat => Kind::Number(Scalar::Float),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => {
                Kind::Sequence(self.sequence_type(inst)?)
            }
            Op::TypeStruct => Kind::Struct(self.struct_type(inst)?),
            // It points at itself until it is completed.
            Op::TypeForwardPointer => self.pointer_type(inst, TypeId(self.types.0.len() as u32))?,
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let pointee = match inst.op {
                    Op::TypePointer => self.type_named(inst.word(2)?)?,
                    _ => self.types.add(Kind::Untyped, 0)?,
                };
                let kind = self.pointer_type(inst, pointee)?;
                if let (Ok(forward), &Kind::Address(complete)) = (self.type_named(inst.word(0)?), &kind)
                    && let Kind::Address(address) = &mut self.types.0[forward.0 as usize].kind
                    && address.pointee == forward
                {
                    address.pointee = complete.pointee;
                    return Ok(());
                }
                kind
            }
            Op::TypeImage => Kind::Image(image_type(inst, self.types[self.type_named(inst.word(1)?)?].numeric)?),
            Op::TypeSampler => Kind::Sampler,
            Op::TypeAccelerationStructureKHR => Kind::Scene,
            Op::TypeRayQueryKHR => {
                self.rays.has_queries = true;
                Kind::RayQuery
            }
            Op::TypeSampledImage => match self.types[self.type_named(inst.word(1)?)?].kind {
                Kind::Image(image) => Kind::SampledImage(image),
                _ => invalid!("%{} is no image type", inst.word(1)?),
            },
            other => unsupported!("Op{other:?}"),
        };
        let ty = self.types.add(kind, bits)?;
        self.items.insert(inst.word(0)?, Item::Type(ty))
    }

    pub(super) fn pointer_type(&self, inst: Instruction, pointee: TypeId) -> Result<Kind> {
        use StorageClass::*;
        let array_stride = self.module.decorations.of(inst.word(0)?).array_stride;
        Ok(match inst.enumerant(1, "storage class", StorageClass::from_u32)? {
            class if self.module.is_kernel || matches!(class, StorageBuffer | Workgroup | PhysicalStorageBuffer) => {
                Kind::Address(AddressType { pointee, class, array_stride })
            }
            _ => Kind::Pointer(pointee),
        })
    }

    pub(super) fn sequence_type(&self, inst: Instruction) -> Result<Sequence> {
        let element = self.type_named(inst.word(1)?)?;
        let (shape, count) = match inst.op {
            Op::TypeVector => (Shape::Vector, inst.word(2)?),
            Op::TypeMatrix => (Shape::Matrix, inst.word(2)?),
            Op::TypeArray => (Shape::Array, self.constant(inst.word(2)?)?),
            _ => (Shape::RuntimeArray, 0),
        };
        let most_components = if self.module.is_kernel && matches!(count, 8 | 16) { count } else { 4 };
        let (fits, counts) = match shape {
            Shape::Vector => (matches!(self.types[element].kind, Kind::Bool | Kind::Number(_)), 2..=most_components),
            Shape::Matrix => (self.types.sequence(element, Shape::Vector).is_some(), 2..=4),
            Shape::Array => (true, 1..=u32::MAX),
            Shape::RuntimeArray => (true, 0..=0),
        };
        ensure!(fits, "%{} cannot be its element type", inst.word(1)?);
        ensure!(counts.contains(&count), "it cannot have {count} elements");
        let decorations = self.module.decorations.of(inst.word(0)?);
        let array_stride =
            decorations.array_stride_id.map(|id| self.constant(id)).transpose()?.or(decorations.array_stride);
        Ok(Sequence { shape, element, count, array_stride })
    }

    pub(super) fn struct_type(&self, inst: Instruction) -> Result<Struct> {
        let id = inst.word(0)?;
        let mut structure = Struct {
            id,
            is_block: self.module.decorations.of(id).block,
            members: Vec::with_capacity(inst.rest(1).len()),
            explicit_bytes: 0,
        };
        let mut first_word = 0u32;
        for (index, &ty) in (0..).zip(inst.rest(1)) {
            let mut decorations = self.module.decorations.of_member(id, index);
            decorations.offset = decorations.offset_id.map(|id| self.constant(id)).transpose()?.or(decorations.offset);
            let member = Member { ty: self.type_named(ty)?, first_word, decorations };
            first_word = first_word.saturating_add(self.types[member.ty].words);
            structure.explicit_bytes = structure.explicit_bytes.max(self.types.explicit_end(&member));
            structure.members.push(member);
        }
        Ok(structure)
    }
}

pub(super) fn image_type(inst: Instruction, component: Option<Numeric>) -> Result<ImageType> {
    let dim = inst.enumerant(2, "dimensionality", Dim::from_u32)?;
    let arrayed = inst.word(4)? != 0;
    let multisampled = inst.word(5)? != 0;
    let storage = inst.word(6)? == 2;
    let (may_be_arrayed, may_be_multisampled) = match dim {
        Dim::Dim1D | Dim::DimCube => (true, false),
        Dim::Dim2D => (true, true),
        Dim::Dim3D | Dim::DimBuffer => (false, false),
        Dim::DimSubpassData => (false, true),
        other => unsupported!("an image of {other:?}"),
    };
    ensure!(may_be_arrayed || !arrayed, "an image of {dim:?} cannot be arrayed");
    ensure!(may_be_multisampled || !multisampled, "an image of {dim:?} cannot be multisampled");
    Ok(ImageType { dim, arrayed, multisampled, storage, component })
}
