//! The built-in variables of a kernel, in terms of those of a compute shader and the numbers of the range.

use super::state::{Kernel, Variant};
use crate::ir::{LANES, TRUE, Value};
use crate::math::Number::{self, Pair, Word};
use crate::math::integer;
use crate::passes::kernel::spaces::Space;
use crate::reader::parse::Instruction;
use crate::reader::state::Reader;
use crate::reader::words::Words;
use gpu_core::Result;
use spirv::{BuiltIn, Op, StorageClass};
use std::mem::offset_of;

/// What a kernel knows of its range. The values of the arguments follow, with no padding.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct RangeValues {
    /// The first id along each axis.
    pub offset: [u64; 3],
    /// The work-items along each axis.
    pub size: [u64; 3],
    /// How many axes there are.
    pub dimensions: u64,
}

impl Kernel<'_> {
    /// A number of the [`RangeValues`]. Where it is known to be small, arithmetic on it takes one word.
    fn range_value(&self, r: &Reader, variant: &Variant, offset: usize) -> Number {
        let b = r.b;
        let (base, limit) = self.map.span(b, Space::Values);
        let at = crate::ir::Address { base, offset: b.word(offset as u32), limit, memory: crate::ir::Memory::Constant };
        if variant.is_far { Number::from_words(&b.load(at, 8)) } else { Word(b.load(at, 4)[0]) }
    }

    /// The global id, less the offset.
    fn position(&self, r: &Reader, variant: &Variant, axis: u32) -> Result<Number> {
        if !variant.is_far {
            return r.builtin_input(BuiltIn::GlobalInvocationId, axis).map(Word);
        }
        let b = r.b;
        let size = r.b.word(variant.local_size[axis as usize]);
        let first = integer::mul(b, Pair([r.builtin_input(BuiltIn::WorkgroupId, axis)?, b.word(0)]), Word(size));
        Ok(integer::add(b, first, Word(r.builtin_input(BuiltIn::LocalInvocationId, axis)?)))
    }

    fn global_size(&self, r: &Reader, variant: &Variant, axis: u32) -> Number {
        self.range_value(r, variant, offset_of!(RangeValues, size) + 8 * axis as usize)
    }

    /// Whether the work-item is one of the range.
    pub(super) fn is_in_range(&self, r: &Reader, variant: &Variant) -> Result<Value> {
        let mut ragged = (0..3).filter(|&axis| variant.is_ragged && variant.local_size[axis as usize] > 1);
        ragged.try_fold(r.b.word(TRUE), |all, axis| {
            Ok(r.b.and(all, integer::ult(r.b, self.position(r, variant, axis)?, self.global_size(r, variant, axis))))
        })
    }

    fn builtin(&self, r: &Reader, variant: &Variant, builtin: BuiltIn, axis: u32) -> Result<Number> {
        let (b, shared) = (r.b, |builtin| r.builtin_input(builtin, axis));
        ensure!(axis < 3 || builtin as u32 >= BuiltIn::SubgroupEqMask as u32, "{builtin:?} has no component {axis}");
        let offset = || self.range_value(r, variant, offset_of!(RangeValues, offset) + 8 * axis as usize);
        Ok(match builtin {
            BuiltIn::GlobalInvocationId => integer::add(b, self.position(r, variant, axis)?, offset()),
            BuiltIn::GlobalOffset => offset(),
            BuiltIn::GlobalSize => self.global_size(r, variant, axis),
            BuiltIn::WorkDim => self.range_value(r, variant, offset_of!(RangeValues, dimensions)),
            BuiltIn::GlobalLinearId => (0..3).try_rfold(Number::constant(b, true, 0), |outer, axis| {
                let before = integer::mul(b, outer, self.global_size(r, variant, axis));
                self.position(r, variant, axis).map(|position| integer::add(b, before, position))
            })?,
            BuiltIn::EnqueuedWorkgroupSize => Word(shared(BuiltIn::WorkgroupSize)?),
            BuiltIn::NumEnqueuedSubgroups => Word(shared(BuiltIn::NumSubgroups)?),
            BuiltIn::SubgroupMaxSize => Word(shared(BuiltIn::SubgroupSize)?),
            // Unlike a shader's, the last subgroup knows that it is short.
            BuiltIn::SubgroupSize => {
                let items: u32 = variant.local_size.iter().product();
                let rest = b.isub(items, b.imul(shared(BuiltIn::SubgroupId)?, LANES as u32));
                Word(if items.is_multiple_of(LANES as u32) { shared(builtin)? } else { b.umin(rest, LANES as u32) })
            }
            _ => Word(shared(builtin)?),
        })
    }

    pub(super) fn declare_builtins(&mut self, r: &mut Reader, variant: &Variant) -> Result<()> {
        let is_input = |inst: &&Instruction| {
            inst.op == Op::Variable && inst.operands.get(2) == Some(&(StorageClass::Input as u32))
        };
        let mut inputs = r.module.declarations.iter().filter(is_input);
        inputs.try_for_each(|&inst| inst.blame(self.declare_builtin(r, variant, inst)))
    }

    fn declare_builtin(&mut self, r: &mut Reader, variant: &Variant, inst: Instruction) -> Result<()> {
        let id = inst.word(1)?;
        let ty = r.pointee(inst)?;
        if !self.uses.is_used(id) {
            return Ok(());
        }
        let Some(builtin) = r.module.decorations.of(id).builtin else { invalid!("%{id} is an input but no builtin") };
        let numeric = r.numeric(ty)?;
        let mut words = Words::new();
        for axis in 0..r.types[ty].words / numeric.words() as u32 {
            let number = integer::resize(r.b, self.builtin(r, variant, builtin, axis)?, numeric.is_pair(), false);
            words.extend(numeric.fit(r.b, number).words());
        }
        self.declare_with(r, inst, Some(&words))
    }
}
