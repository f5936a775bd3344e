//! Pointer arithmetic, loads, stores, copies and atomics. An access names no memory yet: `resolve` finds it.

use super::layout::Placement;
use super::state::Kernel;
use crate::ir::{self, Address, AtomicOp, Builder, Memory, StageOp, Value};
use crate::math::Number::{self, Word};
use crate::math::integer;
use crate::observe::Access;
use crate::passes::kernel::spaces::{BIAS, Space, reach};
use crate::reader::items::Item;
use crate::reader::layout::Layout;
use crate::reader::parse::Instruction;
use crate::reader::pieces::runs;
use crate::reader::pointer::{self, Location, Place, Region};
use crate::reader::state::Reader;
use crate::reader::types::{Kind, TypeId};
use crate::reader::words::Words;
use gpu_core::Result;
use smallvec::smallvec;
use spirv::{MemoryAccess, MemorySemantics, Op, StorageClass};

/// The longest copy that takes no loop, and so may be between variables that need no memory.
const MAX_UNROLLED_COPY_BYTES: u32 = 1024;
/// The most that one access moves.
const CHUNK_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    /// What it points at.
    pub ty: TypeId,
    pub words: [Value; 2],
    pub reach: u8,
    /// What the program promises. If that is not true, the wrong bytes of the same object may be reached.
    pub alignment: u32,
}

impl Pointer {
    /// The pointer `count` steps of `stride` bytes on. Only the low word counts: no object is larger.
    pub fn moved(self, b: &Builder, count: Value, stride: u32) -> Self {
        let words = [b.iadd(self.words[0], b.imul(count, stride)), self.words[1]];
        Self { words, alignment: 1 << (self.alignment | stride | 1 << 31).trailing_zeros(), ..self }
    }

    /// The same for a signed index. A constant that leads out of any object does not wrap back into it.
    fn indexed(self, b: &Builder, index: Number, stride: u32) -> Self {
        let bytes =
            integer::resize(b, index, true, true).known(b).map(|index| i128::from(index as i64) * i128::from(stride));
        match bytes.is_some_and(|bytes| bytes.unsigned_abs() > BIAS.into()) {
            true => self.moved(b, b.word(1), BIAS),
            false => self.moved(b, index.low(), stride),
        }
    }

    fn pointee(self, offset: u32) -> StageOp {
        StageOp::Pointee { reach: self.reach, alignment: 1 << (self.alignment | offset | 4).trailing_zeros() }
    }

    fn address(self, b: &Builder, offset: u32) -> Address {
        let base = b.stage(self.pointee(offset), &[self.words[1]]);
        Address { base, offset: b.iadd(self.words[0], offset), limit: b.word(0), memory: Memory::Shared }
    }

    /// The same, under the memory operands of an instruction.
    fn with_access(self, operands: &[u32]) -> Self {
        match *operands {
            [access, alignment, ..] if access & MemoryAccess::ALIGNED.bits() != 0 => Self { alignment, ..self },
            _ => self,
        }
    }

    /// Copies a number of bytes that is known.
    pub fn copy_from(self, b: &Builder, source: Self, bytes: u32) {
        let mut done = 0;
        while done < bytes {
            let chunk = 1 << (bytes - done).min(CHUNK_BYTES).ilog2();
            let words = b.load(source.address(b, done), chunk);
            b.store(self.address(b, done), chunk, b.active(), &words);
            done += chunk;
        }
    }
}

/// Runs `body` with each number from `start` on that is below `end`, in steps of `step`, under the watchdog.
pub(super) fn count_up(b: &Builder, [start, end]: [Value; 2], step: u32, body: impl FnOnce(Value)) {
    // No object is larger than this, and so the counter cannot wrap.
    let counter = b.var(start);
    let end = b.umin(end, i32::MAX as u32);
    b.scope(|exit| {
        b.emit(ir::Op::Loop { watched: true }, &[]);
        let current = b.get(counter);
        b.break_if(b.not(b.ult(current, end)), exit);
        body(current);
        b.set(counter, b.iadd(current, step));
        b.emit(ir::Op::End, &[]);
    });
}

fn is_pointer(r: &Reader, ty: TypeId) -> bool {
    matches!(r.types[ty].kind, Kind::Address(_))
}

fn is_in_cells(r: &Reader, id: u32) -> bool {
    matches!(r.item(id), Ok(Item::Pointer(_)))
}

impl Kernel<'_> {
    pub(super) fn pointer(&self, r: &Reader, id: u32) -> Result<Pointer> {
        let Kind::Address(address) = r.types[r.data(id)?.ty].kind else { invalid!("%{id} is no pointer") };
        let alignment = self.layouts.of(address.pointee).alignment;
        Ok(Pointer { ty: address.pointee, words: r.vector(id)?, reach: reach_of(address.class)?, alignment })
    }

    pub(super) fn access_chain(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let b = r.b;
        let mut pointer = self.pointer(r, inst.word(2)?)?;
        let steps = matches!(inst.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        if steps {
            pointer = pointer.indexed(b, r.number(inst.word(3)?, Some(true))?, self.layouts.of(pointer.ty).bytes);
        }
        for &index in inst.rest(3 + usize::from(steps)) {
            let (ty, count, stride) = match &r.types[pointer.ty].kind {
                Kind::Struct(structure) => {
                    let Some(member) = structure.members.get(r.constant(index)? as usize) else {
                        invalid!("%{index} is no member of the struct")
                    };
                    (member.ty, Word(b.word(1)), Layout::BLOCK.member(member)?.0)
                }
                Kind::Sequence(sequence) => {
                    (sequence.element, r.number(index, Some(true))?, self.layouts.of(sequence.element).bytes)
                }
                _ => invalid!("%{index} indexes something that is no composite"),
            };
            pointer = Pointer { ty, ..pointer.indexed(b, count, stride) };
        }
        r.define(inst, &pointer.words)
    }

    /// The casts that may have a pointer on either side.
    pub(super) fn cast(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let b = r.b;
        let id = inst.word(2)?;
        let to = r.result_type(inst)?;
        match (is_pointer(r, r.data(id)?.ty), is_pointer(r, to)) {
            (true, true) => r.define(inst, &r.vector::<2>(id)?),
            (true, false) => {
                let address = self.map.address(b, r.vector(id)?);
                match inst.op {
                    Op::Bitcast => r.define(inst, &address.words()),
                    _ => r.define_numbers(inst, &[integer::resize(b, address, true, false)]),
                }
            }
            (false, true) => r.define(inst, &self.map.pointer(b, Number::from_words(&r.operand(inst, 2)?))),
            (false, false) => r.evaluate(inst),
        }
    }

    pub(super) fn compare_pointers(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let b = r.b;
        let pointers = [self.pointer(r, inst.word(2)?)?, self.pointer(r, inst.word(3)?)?];
        let [x, y] = pointers.map(|pointer| self.map.address(b, pointer.words));
        let result = match inst.op {
            Op::PtrEqual => integer::eq(b, x, y),
            Op::PtrNotEqual => b.not(integer::eq(b, x, y)),
            _ => crate::math::sdiv(b, b.isub(x.low(), y.low()), b.word(self.layouts.of(pointers[0].ty).bytes)),
        };
        r.define_numbers(inst, &[Word(result)])
    }

    /// The instructions that ask what a generic pointer points at.
    pub(super) fn query_pointer(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let b = r.b;
        let words = self.pointer(r, inst.word(2)?)?.words;
        let [is_private, is_local] = [Space::Private, Space::Local].map(|space| self.map.locate(b, words, space).0);
        if inst.op == Op::GenericPtrMemSemantics {
            let [local, global] = [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY];
            return r.define(inst, &[b.select(is_local, local.bits(), global.bits())]);
        }
        let fits = match reach_of(inst.enumerant(3, "storage class", StorageClass::from_u32)?)? {
            reach::PRIVATE => is_private,
            reach::LOCAL => is_local,
            _ => b.not(b.or(is_private, is_local)),
        };
        r.define(inst, &words.map(|word| b.select(fits, word, 0)))
    }

    /// The words of a value as memory holds them.
    pub(super) fn stored_words(&self, b: &Builder, placement: &Placement, words: &[Value]) -> Result<Words> {
        ensure!(
            words.len() == placement.words,
            "it stores {} components where {} belong",
            words.len(),
            placement.words
        );
        let mut words = Words::from_slice(words);
        for &first in &placement.pointers {
            words[first] = self.map.address(b, [words[first], words[first + 1]]).low();
        }
        Ok(words)
    }

    pub(super) fn load_placed(&self, r: &Reader, pointer: Pointer, placement: &Placement) -> Words {
        let b = r.b;
        self.check(r, pointer, Access::Load, b.word(placement.end()));
        let mut words: Words = smallvec![b.word(0); placement.words];
        for run in runs(&placement.pieces, false) {
            run.unpack(b, &b.load(pointer.address(b, run.offset()), run.bytes()), &mut words);
        }
        for &first in &placement.pointers {
            [words[first], words[first + 1]] = self.map.pointer(b, Word(words[first]));
        }
        words
    }

    pub(super) fn store_placed(
        &self,
        r: &Reader,
        pointer: Pointer,
        placement: &Placement,
        words: &[Value],
    ) -> Result<()> {
        ensure!(pointer.reach != reach::CONSTANT, "it writes to constant memory");
        let b = r.b;
        self.check(r, pointer, Access::Store, b.word(placement.end()));
        let words = self.stored_words(b, placement, words)?;
        for run in runs(&placement.pieces, true) {
            b.store(pointer.address(b, run.offset()), run.bytes(), b.active(), &run.pack(b, &words));
        }
        Ok(())
    }

    pub(super) fn load(&self, r: &mut Reader, pointer: Pointer) -> Result<Words> {
        let placement = self.layouts.place(r, pointer.ty)?;
        Ok(self.load_placed(r, pointer, &placement))
    }

    pub(super) fn store(&self, r: &mut Reader, pointer: Pointer, words: &[Value]) -> Result<()> {
        let placement = self.layouts.place(r, pointer.ty)?;
        self.store_placed(r, pointer, &placement, words)
    }

    pub(super) fn load_instruction(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        if is_in_cells(r, inst.word(2)?) {
            return r.load_instruction(inst);
        }
        let words = self.load(r, self.pointer(r, inst.word(2)?)?.with_access(inst.rest(3)))?;
        r.define(inst, &words)
    }

    pub(super) fn store_instruction(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        if is_in_cells(r, inst.word(0)?) {
            return r.store_instruction(inst);
        }
        let words = Words::from_slice(r.words_of(inst.word(1)?)?);
        self.store(r, self.pointer(r, inst.word(0)?)?.with_access(inst.rest(2)), &words)
    }

    pub(super) fn copy_instruction(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let target = self.pointer(r, inst.word(0)?)?;
        let source = self.pointer(r, inst.word(1)?)?;
        let (bytes, access) = match inst.op {
            Op::CopyMemory => (r.b.word(self.layouts.of(target.ty).bytes), inst.rest(2)),
            _ => (r.number(inst.word(2)?, Some(false))?.low(), inst.rest(3)),
        };
        // The source has operands of its own only if a second mask follows those of the target.
        let skipped = access.first().map_or(0, |mask| 1 + usize::from(mask & MemoryAccess::ALIGNED.bits() != 0));
        let of_source = access.get(skipped..).filter(|rest| !rest.is_empty()).unwrap_or(access);
        self.copy(r, target.with_access(access), source.with_access(of_source), bytes)
    }

    pub(super) fn copy(&self, r: &mut Reader, target: Pointer, source: Pointer, bytes: Value) -> Result<()> {
        ensure!(target.reach != reach::CONSTANT, "it writes to constant memory");
        let b = r.b;
        self.check_copy(r, target, source, bytes);
        let copy_at =
            |offset, unit, bytes| target.moved(b, offset, unit).copy_from(b, source.moved(b, offset, unit), bytes);
        match b.constant(bytes) {
            Some(bytes @ ..=MAX_UNROLLED_COPY_BYTES) => target.copy_from(b, source, bytes),
            known => {
                let chunks = b.shr(bytes, CHUNK_BYTES.ilog2());
                count_up(b, [b.word(0), chunks], 1, |chunk| copy_at(chunk, CHUNK_BYTES, CHUNK_BYTES));
                match known {
                    Some(bytes) => copy_at(chunks, CHUNK_BYTES, bytes % CHUNK_BYTES),
                    None => count_up(b, [b.imul(chunks, CHUNK_BYTES), bytes], 1, |byte| copy_at(byte, 1, 1)),
                }
            }
        }
        r.charge(1)
    }

    pub(super) fn atomic(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let pointer = self.pointer(r, inst.word(if inst.op == Op::AtomicStore { 0 } else { 2 })?)?;
        ensure!(self.map.is_wide || !is_pointer(r, pointer.ty), "the pointer is not to a number");
        self.check(r, pointer, Access::Atomic, r.b.word(self.layouts.of(pointer.ty).bytes));
        let region = Region::Pointee { reach: pointer.reach, tag: pointer.words[1] };
        let at = Location::new(region, pointer.words[0], Layout::BLOCK, Memory::Shared);
        r.atomic_through(inst, &pointer::Pointer { ty: pointer.ty, place: Place::Memory(at) })
    }

    pub(super) fn atomic_flag(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let b = r.b;
        let sets = inst.op == Op::AtomicFlagTestAndSet;
        let pointer = self.pointer(r, inst.word(if sets { 2 } else { 0 })?)?;
        self.check(r, pointer, Access::Atomic, b.word(4));
        let at = pointer.address(b, 0);
        let ordering = r.ordering(inst.word(if sets { 4 } else { 2 })?);
        let old = b.atomic(AtomicOp::Exchange, ordering, at, b.active(), [&[b.word(sets.into())], &[b.word(0)]])[0];
        if sets { r.define(inst, &[b.not(b.ieq(old, 0))]) } else { Ok(()) }
    }
}

fn reach_of(class: StorageClass) -> Result<u8> {
    Ok(match class {
        StorageClass::Function | StorageClass::Private | StorageClass::Input => reach::PRIVATE,
        StorageClass::Workgroup => reach::LOCAL,
        StorageClass::CrossWorkgroup => reach::GLOBAL,
        StorageClass::UniformConstant => reach::CONSTANT,
        StorageClass::Generic => reach::PRIVATE | reach::LOCAL | reach::GLOBAL,
        other => unsupported!("the storage class {other:?} in a kernel"),
    })
}
