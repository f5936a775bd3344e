//! Gives each access of a kernel its memory. One whose object is known is a plain checked access. Any other looks its
//! pointer up.

use super::origins::{Access, Origin, Origins};
use super::private::{Private, access_private, zeros};
use super::rewriting::{Words, rewrite};
use super::spaces::{BIAS, Map, Object, Space, reach};
use crate::ir::{Address, Builder, Function, Inst, LANES, Memory, Op, StageOp, TRUE, Value, Var};
use crate::passes::Copier;
use gpu_core::Result;
use smallvec::smallvec;

impl Map {
    /// The element of the kernel's binding that holds a space which is in a buffer.
    fn element(&self, space: Space) -> u32 {
        match space {
            Space::Buffer(index) => self.buffers[index].element,
            Space::Globals => 2,
            Space::Constants => 1,
            _ => 0,
        }
    }

    /// The start and the size of any space but the private one.
    pub fn span(&self, b: &Builder, space: Space) -> (Value, Value) {
        match space {
            Space::Local => (b.stage(StageOp::Workgroup, &[]), b.word(self.local_bytes)),
            Space::Values if self.pushes_values() => (b.stage(StageOp::PushConstants, &[]), b.word(self.value_bytes)),
            _ => b.buffer(0, b.word(self.element(space))),
        }
    }
}

fn access_memory(b: &Builder, at: Address, lanes: Value, inst: &Inst, args: &[Value]) -> Words {
    match inst.op {
        Op::Load { bytes, .. } => return b.load(at, bytes.into()),
        _ if at.memory == Memory::Constant => {}
        Op::Store { bytes, .. } => b.store(at, bytes.into(), lanes, &args[4..]),
        Op::Atomic(atomic) => {
            let [operand, comparand] = [4, 5].map(|first| args[first..].iter().copied().step_by(2).collect::<Words>());
            return b.atomic(atomic.op, atomic.ordering, at, lanes, [&operand, &comparand]);
        }
        _ => {}
    }
    zeros(b, inst)
}

/// The offset of a pointer whose first word is `low`. The back end takes it for affine only if the constant part is
/// small and not negative, so any other is hidden in the rest, behind the exclusive or that removes the bias.
fn unbiased(b: &Builder, low: Value) -> Value {
    const SMALL: std::ops::Range<i32> = 0..1 << 24;
    let (rest, lanes) = b.function().split_constant(low);
    let lowest = lanes.into_iter().min_by_key(|lane| lane.wrapping_sub(lanes[0]) as i32).unwrap_or(0);
    match rest {
        Some(rest) if !SMALL.contains(&((lowest ^ BIAS) as i32)) => {
            b.iadd(b.xor(b.iadd(rest, lowest), BIAS), lanes.map(|lane| lane.wrapping_sub(lowest)))
        }
        _ => b.iadd(low, BIAS),
    }
}

struct Resolver<'a> {
    b: &'a Builder,
    map: &'a Map,
    /// Where each private variable starts among the bytes of one work-item.
    starts: Vec<u32>,
    private_bytes: u32,
    first_row: u32,
    /// Whether anything may write each buffer while the kernel runs.
    may_change: Vec<bool>,
}

pub fn resolve_pointers(old: &Function, map: &Map) -> Result<Option<Function>> {
    if !old.has(|op| matches!(op, Op::Stage(StageOp::Variable(_) | StageOp::Pointee { .. }))) {
        return Ok(None);
    }
    let b = Builder::new();
    let origins = Origins::of(old, map);
    let (mut starts, mut private_bytes) = (vec![0; map.variables.len()], 0);
    let mut may_change = vec![map.has_overlap; map.buffers.len()];
    for inst in &old.insts {
        if let Op::Stage(StageOp::Variable(index)) = inst.op
            && starts[index as usize] == 0
        {
            let place = Map::place(Space::Private, private_bytes, map.variables[index as usize], 16)?;
            (starts[index as usize], private_bytes) = (Space::Private.window().start + place.start, place.end);
        }
        let Some(access) = origins.access(inst).filter(|_| inst.op.has_effect()) else { continue };
        match access.object(map) {
            Some(Object { space: Space::Buffer(index), .. }) => may_change[index] = true,
            None if access.origin == Origin::Unknown && access.reach & reach::GLOBAL != 0 => may_change.fill(true),
            _ => {}
        }
    }
    let copier = Copier::new(&b, old);
    let first_row = Private::reserve_rows(&b, private_bytes.div_ceil(4));
    let resolver = Resolver { b: &b, map, starts, private_bytes, first_row, may_change };
    rewrite(&b, copier, (old, &origins), |inst, access, args| match inst.op {
        Op::Stage(StageOp::Variable(index)) => Some(smallvec![b.word(map.tag(resolver.starts[index as usize]))]),
        // An access thus finds its tag in the place of its base.
        Op::Stage(StageOp::Pointee { .. }) => Some(smallvec![args[0]]),
        _ => Some(resolver.access(access?, inst, args)),
    })?;
    Ok(Some(b.finish()))
}

impl Resolver<'_> {
    fn rows(&self, start: u32, bytes: u32) -> Private<'static> {
        Private::Rows { start: self.first_row + start * LANES as u32, words: bytes.div_ceil(4) }
    }

    fn access(&self, access: Access, inst: &Inst, args: &[Value]) -> Words {
        let b = self.b;
        let map = self.map;
        match (access.origin, access.object(map)) {
            (Origin::Variable(index), _) => {
                let start = self.starts[index as usize] - Space::Private.window().start;
                access_private(
                    b,
                    self.rows(start, map.variables[index as usize]),
                    unbiased(b, args[1]),
                    access,
                    inst,
                    args,
                )
            }
            (_, Some(object)) => access_memory(b, self.address(object, unbiased(b, args[1])), b.active(), inst, args),
            (Origin::Nothing, _) => zeros(b, inst),
            _ => self.look_up(access, inst, args),
        }
    }

    fn address(&self, Object { space, start, bytes }: Object, offset: Value) -> Address {
        let (b, (base, size)) = (self.b, self.map.span(self.b, space));
        let memory = match space {
            Space::Local => Memory::Exclusive,
            Space::Globals => Memory::Shared,
            Space::Buffer(index) if self.may_change[index] => Memory::Shared,
            _ => Memory::Constant,
        };
        if let Space::Buffer(_) = space {
            return Address { base, offset, limit: size, memory };
        }
        // Not even our own buffers are trusted to be bound.
        let start = b.umin(size, start);
        Address { base: b.offset(base, start), offset, limit: b.umin(b.isub(size, start), bytes), memory }
    }

    fn look_up(&self, access: Access, inst: &Inst, args: &[Value]) -> Words {
        let b = self.b;
        let map = self.map;
        let pointer = [args[1], args[0]];
        let results: Vec<Var> = (0..inst.results()).map(|_| b.var(0)).collect();
        let attempt = |is_inside: Value, body: &dyn Fn() -> Words| {
            b.when(is_inside, || results.iter().zip(body()).for_each(|(&var, word)| b.set(var, word)));
        };
        let plain = |offset| unbiased(b, b.iadd(offset, BIAS));
        if access.reach & reach::PRIVATE != 0 && self.private_bytes > 0 {
            let (is_inside, offset) = map.locate(b, pointer, Space::Private);
            attempt(is_inside, &|| access_private(b, self.rows(0, self.private_bytes), offset, access, inst, args));
        }
        if access.reach & reach::LOCAL != 0 && map.local_bytes > 0 {
            let ((is_inside, offset), (base, limit)) =
                (map.locate(b, pointer, Space::Local), map.span(b, Space::Local));
            let at = Address { base, offset: plain(offset), limit, memory: Memory::Exclusive };
            attempt(is_inside, &|| access_memory(b, at, b.active(), inst, args));
        }
        let (space, memory) = match access.reach {
            reach::CONSTANT => (Space::Constants, Memory::Constant),
            _ => (Space::Globals, Memory::Shared),
        };
        let has_own = map.objects.values().any(|object| object.space == space);
        let own =
            (has_own && access.reach >= reach::GLOBAL).then(|| (map.locate(b, pointer, space), map.element(space)));
        let buffers = map.buffers.iter().filter(|buffer| buffer.reach & access.reach != 0);
        let candidates = buffers.map(|&buffer| (map.locate_in_buffer(b, pointer, buffer), buffer.element)).chain(own);
        let choice = candidates.map(|((is_inside, offset), element)| [is_inside, offset, b.word(element)]).reduce(
            |others, own| {
                [
                    b.select(own[0], TRUE, others[0]),
                    b.select(own[0], own[1], others[1]),
                    b.select(own[0], own[2], others[2]),
                ]
            },
        );
        if let Some([is_inside, offset, element]) = choice {
            attempt(is_inside, &|| {
                b.for_each_distinct(&[element], results.len(), |element, lanes| {
                    let (base, limit) = b.buffer(0, element[0]);
                    access_memory(b, Address { base, offset: plain(offset), limit, memory }, lanes, inst, args)
                })
            });
        }
        results.iter().map(|&var| b.get(var)).collect()
    }
}
