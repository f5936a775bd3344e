//! Gives each global variable its place: IR variables, workgroup memory, or a binding.

use super::handles::Handle;
use super::layout::Layout;
use super::limits::{MAX_BINDINGS, MAX_SET_NUMBER};
use super::parse::Instruction;
use super::pointer::{Location, Place, Pointer, Region};
use super::state::Reader;
use super::types::{AddressType, ImageType, Kind, Struct, TypeId};
use super::words::Words;
use crate::interface::{Resource, ResourceKind};
use crate::ir::Memory;
use gpu_core::Result;
use gpu_core::limits::MAX_PUSH_CONSTANT_BYTES;
use rustc_hash::FxHashSet;
use spirv::{Dim, Op, StorageClass};

impl Reader<'_> {
    pub(super) fn declare_globals(&mut self) -> Result<()> {
        let listed: FxHashSet<u32> = self.module.entry_variables.iter().copied().collect();
        for &inst in
            self.module.declarations.iter().filter(|inst| matches!(inst.op, Op::Variable | Op::UntypedVariableKHR))
        {
            inst.blame(self.declare_global(inst, &listed))?;
            self.items.seal();
        }
        self.module.entry_point.blame(self.sort_varyings())
    }

    fn declare_global(&mut self, inst: Instruction, listed: &FxHashSet<u32>) -> Result<()> {
        use StorageClass::*;
        let (id, class) = (inst.word(1)?, inst.enumerant(2, "storage class", StorageClass::from_u32)?);
        if !(self.usage.is_used(id) || (matches!(class, Input | Output) && listed.contains(&id))) {
            return Ok(());
        }
        let is_untyped = inst.op == Op::UntypedVariableKHR;
        let ty = match inst.rest(3).first() {
            Some(&data) if is_untyped => self.type_named(data)?,
            _ => self.pointee(inst)?,
        };
        let has_layout = matches!(
            class,
            Workgroup | PushConstant | Uniform | StorageBuffer | UniformConstant | ShaderRecordBufferKHR
        );
        let pointer = match class {
            _ if is_untyped && !has_layout => unsupported!("an untyped variable of the storage class {class:?}"),
            Private => return self.declare_local(inst),
            RayPayloadKHR | IncomingRayPayloadKHR | CallableDataKHR | IncomingCallableDataKHR | HitAttributeKHR => {
                return self.declare_ray_variable(inst, class);
            }
            ShaderRecordBufferKHR => self.declare_shader_record(ty)?,
            Input | Output => self.declare_varying(inst, ty, class == Output)?,
            Workgroup => self.declare_workgroup(ty, is_untyped && !self.module.decorations.of(id).coherent)?,
            TaskPayloadWorkgroupEXT => self.declare_payload(ty, false)?,
            PushConstant => self.declare_push_constants(ty)?,
            Uniform | StorageBuffer | UniformConstant => match self.module.decorations.of(id).builtin {
                Some(heap) => self.declare_heap(ty, heap)?,
                None => self.declare_resource(id, ty, class)?,
            },
            other => unsupported!("a global variable of the storage class {other:?}"),
        };
        self.bind_pointer(inst, pointer)
    }

    pub(super) fn pointee(&self, inst: Instruction) -> Result<TypeId> {
        let (Kind::Pointer(ty) | Kind::Address(AddressType { pointee: ty, .. })) =
            self.types[self.result_type(inst)?].kind
        else {
            invalid!("its type is no pointer")
        };
        Ok(ty)
    }

    /// The words of a variable's initializer, or none if it has none.
    pub(super) fn initializer(&self, inst: Instruction, words: usize) -> Result<Words> {
        let Some(&id) = inst.operands.get(3) else { return Ok(Words::new()) };
        let initial = self.words_of(id)?;
        ensure!(initial.len() == words, "the initializer has {} components, not {words}", initial.len());
        Ok(Words::from_slice(initial))
    }

    pub(super) fn cell_pointer(&self, ty: TypeId, first_cell: usize) -> Pointer {
        self.record_pointer(ty, first_cell as u32, self.b.word(0))
    }

    fn declare_workgroup(&mut self, ty: TypeId, is_apart: bool) -> Result<Pointer> {
        self.require_workgroups("workgroup memory")?;
        let (bytes, layout) = self.workgroup_memory.declare(&self.types[ty], is_apart)?;
        self.interface.workgroup_bytes = self.workgroup_memory.end;
        let region = Region::Workgroup { end: bytes.end };
        let at = Location::new(region, self.b.word(bytes.start), layout, Memory::Exclusive);
        Ok(Pointer { ty, place: Place::Memory(at) })
    }

    fn declare_push_constants(&mut self, ty: TypeId) -> Result<Pointer> {
        let Kind::Struct(Struct { explicit_bytes: end, .. }) = self.types[ty].kind else {
            invalid!("push constants are no block")
        };
        ensure!(
            end as usize <= MAX_PUSH_CONSTANT_BYTES,
            "push constants pass the limit of {MAX_PUSH_CONSTANT_BYTES} bytes"
        );
        self.interface.push_constant_bytes = self.interface.push_constant_bytes.max(end);
        let region = Region::PushConstants { end };
        let at = Location::new(region, self.b.word(0), Layout::BLOCK, Memory::Constant);
        Ok(Pointer { ty, place: Place::Memory(at) })
    }

    fn declare_resource(&mut self, id: u32, ty: TypeId, class: StorageClass) -> Result<Pointer> {
        let module = self.module;
        let decorations = module.decorations.of(id);
        // Compilers for OpenGL leave the set out, and mean the first.
        let set = decorations.set.unwrap_or(0);
        let Some(binding) = decorations.binding else { invalid!("%{id} has no Binding") };
        ensure!(set <= MAX_SET_NUMBER, "the set number {set} passes the limit of {MAX_SET_NUMBER}");
        ensure!(self.interface.bindings.len() < MAX_BINDINGS, "the bindings pass the limit of {MAX_BINDINGS}");
        let (element, count) = self.types.innermost(ty);
        let handle = Handle { binding: self.interface.bindings.len() as u16, element: self.b.word(0) };
        let mut pointer = Pointer { ty, place: Place::Handle(handle) };
        let mut name = module.name(id);
        let mut min_bytes = 0;
        let mut steps = 0;
        let mut is_read_only = decorations.non_writable;
        let is_written = self.usage.is_written(id)?;
        let kind = match (&self.types[element].kind, class == StorageClass::UniformConstant) {
            (Kind::Struct(block), false) => {
                let is_storage = class == StorageClass::StorageBuffer || module.decorations.of(block.id).buffer_block;
                let mut members = block.members.iter().map(|member| decorations.with(member.decorations));
                // Some shaders write through a block type whose members are declared read-only.
                let may_change =
                    is_storage && (members.any(|member| !member.non_writable || member.coherent) || is_written);
                pointer = self.buffer_pointer(
                    ty,
                    Region::Buffer(handle),
                    if may_change { Memory::Shared } else { Memory::Constant },
                );
                (name, min_bytes) = (name.or_else(|| module.name(block.id)), block.explicit_bytes);
                steps = block.members.len();
                is_read_only |= block.members.iter().all(|member| member.decorations.non_writable);
                if is_storage { ResourceKind::StorageBuffer } else { ResourceKind::UniformBuffer }
            }

            (Kind::Scene, true) => ResourceKind::AccelerationStructure,
            (Kind::Sampler, true) => ResourceKind::Sampler,
            (&Kind::Image(image), true) => image_kind(image, ResourceKind::SampledImage),
            (&Kind::SampledImage(image), true) => image_kind(image, ResourceKind::CombinedImageSampler),
            _ => invalid!("the type of %{id} does not fit the storage class {class:?}"),
        };
        self.charge(steps + name.as_ref().map_or(0, String::len))?;
        let image = match self.types[element].kind {
            Kind::Image(image) | Kind::SampledImage(image) => Some(image.declared()),
            _ => None,
        };
        self.interface.read_only_bindings.extend(is_read_only.then_some(handle.binding));
        self.interface.bindings.push(Resource { name, set, binding, count, kind, min_bytes, image });
        Ok(pointer)
    }
}

fn image_kind(image: ImageType, if_sampled: ResourceKind) -> ResourceKind {
    match (image.dim, image.storage) {
        (Dim::DimSubpassData, _) => ResourceKind::InputAttachment,
        (Dim::DimBuffer, true) => ResourceKind::StorageTexelBuffer,
        (Dim::DimBuffer, false) => ResourceKind::UniformTexelBuffer,
        (_, true) => ResourceKind::StorageImage,
        (_, false) => if_sampled,
    }
}
