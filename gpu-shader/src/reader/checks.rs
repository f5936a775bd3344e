//! The sanitizer: before each access, the tests that tell an observer what is wrong with it. They change no result.
//!
//! An index is noted when a pointer is made, but is reported only if the pointer is used.

use super::handles::Handle;
use super::opcodes::{base_operand, is_atomic};
use super::parse::Instruction;
use super::pointer::{Location, Place, Region};
use super::sites::{Report, Subject, Trail};
use super::state::Reader;
use super::types::{Kind, TypeId};
use super::words::Words;
use crate::interface::{ResourceKind, Stage};
use crate::ir::{Dim, Fetched, ImageArgs, ImageKind, ImageOp, StageOp, TRUE, Value};
use crate::observe::{Access, Event};
use gpu_core::Result;
use gpu_core::descriptor::{Texture, ViewClass};
use spirv::Op;
use std::mem::offset_of;

impl Reader<'_> {
    pub(super) fn has_checks(&self) -> bool {
        self.observation.as_ref().is_some_and(|observation| observation.observer.checks)
    }

    /// Adds the checks that belong before `inst`. Those of images are made where the instruction is put together.
    pub(super) fn check(&mut self, inst: Instruction) -> Result<()> {
        match inst.op {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR => self.note_chain(inst),
            Op::Load => self.check_pointer(inst, 2, Access::Load),
            Op::Store if !self.locals.is_table(inst.word(0)?) => self.check_pointer(inst, 0, Access::Store),
            Op::CopyMemory => {
                self.check_pointer(inst, 1, Access::Load)?;
                self.check_pointer(inst, 0, Access::Store)
            }
            Op::AtomicStore => self.check_pointer(inst, 0, Access::Atomic),
            _ if is_atomic(inst) => self.check_pointer(inst, 2, Access::Atomic),
            _ => Ok(()),
        }
    }

    fn trail(&self, id: u32) -> Trail {
        let noted = self.observation.as_ref().and_then(|observation| observation.trails.get(&id));
        noted.copied().unwrap_or(Trail { variable: id, overrun: [self.b.word(0); 3], element: None })
    }

    fn set_trail(&mut self, id: u32, trail: Trail) {
        self.observation.iter_mut().for_each(|observation| _ = observation.trails.insert(id, trail));
    }

    /// Notes that `copy` is the value `id`.
    pub(super) fn note_copy(&mut self, copy: u32, id: u32) {
        if self.has_checks() {
            self.set_trail(copy, self.trail(id));
        }
    }

    fn note_chain(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let base = self.base_of(inst)?;
        let mut trail = self.trail(inst.word(base_operand(inst))?);
        let (mut ty, mut holds_descriptors) = (base.ty, matches!(base.place, Place::Handle(_) | Place::Buffers(..)));
        for &id in inst.rest(base_operand(inst) + 1) {
            let Kind::Sequence(sequence) = self.types[ty].kind else {
                (ty, holds_descriptors) = (self.types.part(ty, self.constant(id)?)?.0, false);
                continue;
            };
            let index = self.index(id)?;
            let earlier = trail.overrun;
            match sequence.count {
                _ if holds_descriptors => {}
                0 => trail.element = Some(index),
                count => {
                    let own = [b.not(b.ult(index, count)), index, b.word(count)];
                    trail.overrun = [0, 1, 2].map(|word| b.select(earlier[0], earlier[word], own[word]));
                }
            }
            ty = sequence.element;
        }
        self.set_trail(inst.word(1)?, trail);
        Ok(())
    }

    fn check_pointer(&mut self, inst: Instruction, operand: usize, access: Access) -> Result<()> {
        let pointer = self.accessed(inst, operand)?;
        let trail = self.trail(inst.word(operand)?);
        let subject = match pointer.place {
            Place::Memory(Location { region: Region::Buffer(handle), .. }) => Subject::Binding(handle.binding),
            Place::Memory(Location { region: Region::AnyBuffer { .. } | Region::Device { .. }, .. }) => {
                Subject::Unknown
            }
            _ => Subject::Variable(trail.variable),
        };
        let report = Report { subject, lanes: trail.overrun[0], resource: None, words: &trail.overrun[1..] };
        self.report(report, move |words| Event::Index { access, index: words[0] as i32, count: words[1] });
        match pointer.place {
            Place::Memory(at) if !matches!(subject, Subject::Variable(_)) && self.descriptor_at(&pointer).is_none() => {
                self.check_range(pointer.ty, at, trail, subject, access)
            }
            _ => Ok(()),
        }
    }

    /// Checks the fetch behind the input at `location`, if that is an attribute.
    pub(super) fn check_attribute(&self, location: u8) {
        if self.stage != Stage::Vertex || !self.has_checks() {
            return;
        }
        let b = self.b;
        let fact = |fact| b.stage(StageOp::Fetched(location, fact), &[]);
        let words = [Fetched::Binding, Fetched::Offset, Fetched::Bytes, Fetched::Size].map(fact);
        let [_, offset, bytes, size] = words;
        let lanes = b.or(b.ult(size, bytes), b.ult(b.isub(size, bytes), offset));
        let report = Report {
            subject: Subject::Attribute(location),
            lanes,
            resource: Some(fact(Fetched::Buffer)),
            words: &words,
        };
        self.report(report, move |words| Event::Attribute {
            location: location.into(),
            binding: words[0],
            offset: words[1],
            bytes: words[2],
            size: words[3],
        });
    }

    /// Reports an element that its array lacks, or for which `is_empty` holds, and gives the lanes that have a descriptor.
    fn check_descriptor(&self, handle: Handle, lanes: Value, is_empty: Value) -> Value {
        let b = self.b;
        let subject = Subject::Binding(handle.binding);
        let count = b.iadd(b.stage(StageOp::LastDescriptor(handle.binding), &[]), 1);
        let exists = b.ult(handle.element, count);
        let report =
            Report { subject, lanes: b.and_not(exists, lanes), resource: None, words: &[handle.element, count] };
        self.report(report, |words| Event::DescriptorIndex { index: words[0] as i32, count: words[1] });
        let lanes = b.and(lanes, exists);
        let report = Report { subject, lanes: b.and(lanes, is_empty), resource: None, words: &[handle.element] };
        self.report(report, |words| Event::NoDescriptor { index: words[0] });
        b.and_not(is_empty, lanes)
    }

    fn check_range(&mut self, ty: TypeId, at: Location, trail: Trail, subject: Subject, access: Access) -> Result<()> {
        self.types.value_words(ty)?;
        let (b, Some(bytes)) = (self.b, self.pieces(ty, at)?.last().map(|piece| piece.end())) else { return Ok(()) };
        self.access(Location { unwrapped: None, ..at }, 0, |address, mut lanes| {
            if let Region::Buffer(handle) = at.region {
                lanes = self.check_descriptor(handle, lanes, b.ieq(address.limit, 0));
            }
            let unwrapped = at.unwrapped.unwrap_or(b.word(TRUE));
            let fits = b.and(unwrapped, b.fits(address, bytes));
            let offset = b.select(unwrapped, at.offset, u32::MAX);
            let extra = if let Region::Device { slot } = at.region { Some(slot) } else { trail.element };
            let words: Words = [offset, address.limit, b.word(bytes)].into_iter().chain(extra).collect();
            let lanes = b.and_not(b.or(fits, trail.overrun[0]), lanes);
            let is_address = matches!(at.region, Region::Device { .. });
            // Each lane of a device address has a buffer of its own, and the first that is wrong names its one.
            let of_first = |words: &[Value]| b.pointer(&[b.first_of(words[0], lanes), b.first_of(words[1], lanes)]);
            let base = if is_address { of_first(&b.inst(address.base).args) } else { address.base };
            let report = Report { subject, lanes, resource: Some(base), words: &words };
            self.report(report, move |words| {
                let offset = words[0];
                let size = words[1];
                let bytes = words[2];
                match words.get(3) {
                    Some(&slot) if is_address => {
                        Event::DeviceAddress { access, address: u64::from(slot) << 32 | u64::from(offset), bytes, size }
                    }
                    index => Event::Buffer { access, index: index.map(|&index| index as i32), offset, bytes, size },
                }
            });
            Words::new()
        });
        Ok(())
    }

    /// Checks an image instruction whose elements are uniform, in `lanes`.
    pub(super) fn check_image(&self, op: ImageOp, args: &ImageArgs, lanes: Value) {
        let b = self.b;
        if let Some(binding) = op.sampler.filter(|&sampler| sampler != op.image) {
            self.check_descriptor(Handle { binding, element: args.sampler_element }, lanes, b.word(0));
        }
        let texture = b.stage(StageOp::Texture(op.image), &[args.image_element]);
        let is_empty = b.ieq(b.field(texture, offset_of!(Texture, class)), ViewClass::default().bits());
        let lanes = self.check_descriptor(Handle { binding: op.image, element: args.image_element }, lanes, is_empty);
        let access = match op.kind {
            _ if self.interface.bindings[usize::from(op.image)].kind == ResourceKind::InputAttachment => return,
            ImageKind::Fetch | ImageKind::Read => Access::Load,
            ImageKind::Write => Access::Store,
            ImageKind::Atomic(_) => Access::Atomic,
            _ => return,
        };
        let (words, inside) = self.locate_texel(op, args);
        let resource = Some(b.pointer_field(texture, Texture::STORED_OFFSET));
        let report =
            Report { subject: Subject::Binding(op.image), lanes: b.and_not(inside, lanes), resource, words: &words };
        self.report(report, move |words| {
            let axes = words[2..].chunks(2);
            let (coordinates, size) = axes.map(|axis| (axis[0] as i32, axis[1])).unzip();
            Event::Texel { access, coordinates, size, level: words[0] as i32, sample: words[1] as i32 }
        });
    }

    /// The level, the sample, and each coordinate with its size; and whether all are inside the image.
    fn locate_texel(&self, op: ImageOp, args: &ImageArgs) -> (Words, Value) {
        let b = self.b;
        let zero = ImageArgs::zero(self.b);
        let query = |kind| {
            b.image(ImageOp { kind, ..op }, &ImageArgs { image_element: args.image_element, lod: args.lod, ..zero })
        };
        let has_level = b.ult(args.lod, query(ImageKind::Levels)[0]);
        let mut size = query(ImageKind::Size);
        let axes = match op.dim {
            Dim::D1 => 1 + usize::from(op.arrayed),
            Dim::D2 => 2 + usize::from(op.arrayed),
            Dim::D3 | Dim::Cube => 3,
        };
        if op.dim == Dim::Cube {
            size[2] = b.imul(b.umax(size[2], 1), 6);
        }
        let mut words = Words::from_slice(&[args.lod, args.sample]);
        let mut inside = b.ult(args.sample, query(ImageKind::Samples)[0]);
        for axis in 0..axes {
            let at = b.iadd(args.coordinates[axis], args.offset[axis]);
            let size = b.and(size[axis], has_level);
            words.extend([at, size]);
            inside = b.and(inside, b.ult(at, size));
        }
        (words, inside)
    }
}
