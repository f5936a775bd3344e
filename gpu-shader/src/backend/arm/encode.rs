//! Encodes the blocks, after the constant pool.

use super::HALF_BYTES;
use super::assembler::{Assembler, FRAME, POOL};
use super::control::switch_subgroup;
use super::step::Listing;
use crate::backend::native::allocation::{Allocation, Line};
use crate::backend::native::condition::Condition;
use crate::backend::native::layout::Placed;
use crate::backend::native::machine::{Class, Location, Move};
use crate::backend::native::target::{Encoded, Kind};
use dynasmrt::DynamicLabel;
use smallvec::SmallVec;
use std::fmt::Write;
use yaxpeax_arch::{Decoder, U8Reader};

/// The stack holds a frame record, `x19` to `x28`, `d8` to `d15`, and the number of subgroups that have not finished.
const SAVED_SCALARS: u32 = 16;
const SAVED_VECTORS: u32 = SAVED_SCALARS + 10 * 8;
const UNFINISHED: u32 = SAVED_VECTORS + 8 * 8;
const STACK_BYTES: u32 = UNFINISHED + 16;

struct Writer<'a> {
    a: Assembler,
    code: &'a Listing,
    allocation: &'a Allocation,
    blocks: Vec<DynamicLabel>,
    kind: Kind,
}

pub fn encode(code: &Listing, allocation: &Allocation, order: &[Placed], kind: Kind, lists: bool) -> Encoded {
    let attempt = |is_long: bool| {
        let mut a = Assembler::new(is_long);
        let blocks = allocation.blocks.iter().map(|_| a.code.new_dynamic_label()).collect();
        Writer { a, code, allocation, blocks, kind }.write(order)
    };
    let mut encoded =
        attempt(false).or_else(|_| attempt(true)).expect("a branch reaches further than code can be long");
    if lists {
        encoded.listing = format(&encoded.bytes, encoded.entry);
    }
    encoded
}

impl Writer<'_> {
    fn write(mut self, order: &[Placed]) -> Result<Encoded, dynasmrt::DynasmError> {
        self.a.code.extend(bytemuck::cast_slice::<_, u8>(&self.code.pool));
        let entry = self.a.position();
        self.enter();
        let body = if self.kind == Kind::Callee { entry } else { self.a.position() };
        order.iter().for_each(|placed| self.block(placed));
        let exit = self.a.position();
        self.leave();
        Ok(Encoded { bytes: self.a.code.finalize()?, body, entry, exit, unwinding: None, listing: String::new() })
    }

    fn enter(&mut self) {
        let a = &mut self.a;
        arm!(a; stp x29, x30, [sp, -(STACK_BYTES as i32)]!; mov x29, sp);
        if self.kind == Kind::Callee {
            return a.find_pool();
        }
        saved_pairs().for_each(|(x, at)| arm!(a; stp X(x), X(x + 1), [sp, at]));
        saved_vector_pairs().for_each(|(d, at)| arm!(a; stp D(d), D(d + 1), [sp, at]));
        a.find_pool();
        arm!(a; str w1, [sp, UNFINISHED]; mov X(FRAME), x0; br x2);
    }

    fn leave(&mut self) {
        let a = &mut self.a;
        let exit = a.exit;
        arm!(a; =>exit);
        if self.kind == Kind::Routine {
            saved_pairs().for_each(|(x, at)| arm!(a; ldp X(x), X(x + 1), [sp, at]));
            saved_vector_pairs().for_each(|(d, at)| arm!(a; ldp D(d), D(d + 1), [sp, at]));
        }
        arm!(a; ldp x29, x30, [sp], STACK_BYTES as i32; ret);
    }

    fn block(&mut self, placed: &Placed) {
        let Self { a, code, allocation, blocks, kind } = self;
        let label = blocks[placed.block];
        arm!(a; =>label);
        let mut condition = None;
        for line in &allocation.lines[allocation.blocks[placed.block].clone()] {
            match *line {
                Line::Move(copy) => self::copy(a, code, copy),
                Line::Inst { inst, first_operand } => {
                    let inst = &allocation.graph.insts[inst];
                    let locations = &allocation.operands[first_operand..][..inst.operands.len()];
                    let step = &code.steps[inst.code as usize];
                    (step.encode)(a, &locations.iter().map(number).collect::<SmallVec<[u8; 8]>>());
                    condition = step.condition;
                }
            }
        }
        if let Some((holds, target)) = placed.branch {
            let condition = condition.expect("a branch follows the instruction that decides it");
            a.branch(if holds { condition } else { condition.not() }, blocks[target]);
        }
        if let Some(target) = placed.jump.map(|target| blocks[target]) {
            arm!(a; b =>target);
        }
        let exit = a.exit;
        match kind {
            _ if !placed.returns => {}
            Kind::Callee => arm!(a; b =>exit),
            Kind::Routine => {
                arm!(a; ldr w9, [sp, UNFINISHED]; subs w9, w9, 1; str w9, [sp, UNFINISHED]);
                a.branch(Condition::EQUAL, exit);
                switch_subgroup(a, false);
            }
        }
    }
}

/// The first of each two registers that a routine has to keep for its caller, and their place on the stack.
fn saved_pairs() -> impl Iterator<Item = (u8, i32)> {
    (19..29).step_by(2).zip((SAVED_SCALARS as i32..).step_by(16))
}

fn saved_vector_pairs() -> impl Iterator<Item = (u8, i32)> {
    (8..16).step_by(2).zip((SAVED_VECTORS as i32..).step_by(16))
}

fn number(location: &Location) -> u8 {
    let &Location::Register(number) = location else { unreachable!("no operand is left in memory") };
    number
}

fn copy(a: &mut Assembler, code: &Listing, Move { class, from, to }: Move) {
    use Location::{Frame, Pool, Register};
    match (class, from, to) {
        (Class::Scalar, Register(from), Register(to)) => arm!(a; mov X(to), X(from)),
        (Class::Scalar, Register(from), Frame(offset)) => a.store_pointer(from, FRAME, offset),
        (Class::Scalar, Frame(offset), Register(to)) => a.load_pointer(to, FRAME, offset),
        (Class::Vector, Register(from), Register(to)) => arm!(a; mov V(to).B16, V(from).B16),
        (Class::Vector, Register(from), Frame(offset)) => a.store(from, HALF_BYTES, FRAME, offset),
        (Class::Vector, Frame(offset), Register(to)) => a.load(to, HALF_BYTES, FRAME, offset),
        (Class::Vector, Pool(row), Register(to)) if code.pool[row as usize] == [0; _] => arm!(a; movi V(to).D2, 0),
        (Class::Vector, Pool(row), Register(to)) => a.load(to, HALF_BYTES, POOL, row * HALF_BYTES),
        _ => unreachable!("the allocator makes no copy from {from:?} to {to:?}"),
    }
}

fn format(bytes: &[u8], start: usize) -> String {
    let decoder = yaxpeax_arm::armv8::a64::InstDecoder::default();
    let mut text = String::new();
    for (position, word) in (start..).step_by(4).zip(bytes[start..].as_chunks::<4>().0) {
        let instruction =
            decoder.decode(&mut U8Reader::new(word)).map_or_else(|why| why.to_string(), |it| it.to_string());
        let _ = writeln!(text, "{position:6X}  {:08x}  {instruction}", u32::from_le_bytes(*word));
    }
    text
}
