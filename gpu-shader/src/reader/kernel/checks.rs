//! The sanitizer for a kernel: before an access, the test of its pointer against the object that its tag names.

use super::memory::Pointer;
use super::state::Kernel;
use crate::ir::{Op, StageOp, Value};
use crate::observe::{Access, Event};
use crate::passes::kernel::spaces::{BIAS, LOST, Object, Space, reach};
use crate::reader::sites::{Report, Subject};
use crate::reader::state::Reader;

impl Kernel<'_> {
    /// The tag and the size of each object that `pointer` may point into.
    fn candidates(&self, r: &Reader, pointer: Pointer) -> Vec<[Value; 2]> {
        let b = r.b;
        let variable =
            |index: u32| [b.stage(StageOp::Variable(index), &[]), b.word(self.map.variables[index as usize])];
        let object = |(&tag, object): (&u32, &Object)| match object.space {
            Space::Buffer(_) => [b.word(tag), self.map.span(b, object.space).1],
            _ => [b.word(tag), b.word(object.bytes)],
        };
        let tag = pointer.words[1];
        if let Op::Stage(StageOp::Variable(index)) = b.inst(tag).op {
            return vec![variable(index)];
        }
        if let Some(known) = b.constant(tag).and_then(|tag| self.map.objects.get_key_value(&tag)) {
            return vec![object(known)];
        }
        let variables = if pointer.reach & reach::PRIVATE == 0 { 0 } else { self.map.variables.len() as u32 };
        (0..variables).map(variable).chain(self.map.objects.iter().map(object)).collect()
    }

    /// Checks an access of `bytes` bytes, of which there may be none.
    pub(super) fn check(&self, r: &Reader, pointer: Pointer, access: Access, bytes: Value) {
        if !r.has_checks() {
            return;
        }
        let b = r.b;
        let [low, tag] = pointer.words;
        let mut offset = b.word(0);
        let mut size = b.word(0);
        for [own_tag, own_size] in self.candidates(r, pointer) {
            let own_offset = b.iadd(b.iadd(low, BIAS), b.isub(tag, own_tag));
            let has_its_address = b.and(b.ieq(tag, LOST), b.ult(own_offset, own_size));
            let is_own =
                if self.map.is_wide { b.ieq(tag, own_tag) } else { b.or(b.ieq(tag, own_tag), has_its_address) };
            offset = b.select(is_own, own_offset, offset);
            size = b.select(is_own, own_size, size);
        }
        let is_outside = b.or(b.ult(size, bytes), b.ult(b.isub(size, bytes), offset));
        let lanes = b.and_not(b.ieq(bytes, 0), is_outside);
        let space = b.constant(tag).and_then(|tag| self.map.objects.get(&tag)).map(|object| object.space);
        let resource = space.filter(|space| matches!(space, Space::Buffer(_))).map(|space| self.map.span(b, space).0);
        let report = Report { subject: Subject::Object(access), lanes, resource, words: &[offset, bytes, size] };
        r.report(report, move |words| Event::Object {
            access,
            offset: words[0] as i32,
            bytes: words[1],
            size: words[2],
        });
    }

    pub(super) fn check_copy(&self, r: &Reader, target: Pointer, source: Pointer, bytes: Value) {
        self.check(r, source, Access::Load, bytes);
        self.check(r, target, Access::Store, bytes);
    }
}
