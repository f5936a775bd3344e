//! Unchecked stores. One with a mask loops over the lanes of that, and any other runs straight through.

use super::address::{Place, has_stride};
use super::assembler::{Assembler, FRAME};
use super::lower::Lowerer;
use super::step::{on_one, read};
use super::{HALF_BYTES, HALF_LANES, HALVES};
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{ROW_BYTES, TRUE, Value, WORD_BYTES};
use std::array::from_fn;

/// Where a loop over lanes finds the words of its lane, from `x11`.
const BASE_ROWS: u32 = 0;
const OFFSET_ROW: u32 = 2 * ROW_BYTES;
/// Up to four operands start here, and then up to two results.
pub const OPERAND_ROWS: u32 = 3 * ROW_BYTES;
pub const RESULT_ROWS: u32 = 7 * ROW_BYTES;

impl Lowerer<'_> {
    fn store_at(&mut self, place: Place, bytes: u32, x: VReg) {
        self.emit(place.operands(read(x)), move |a, [base, index, x]| {
            let base = place.base(a, base, index);
            a.store(x, bytes, base, place.displacement);
        });
    }

    /// Stores up to a word of one lane.
    fn store_lane(&mut self, place: Place, bytes: u32, x: VReg, lane: u32) {
        self.emit(place.operands(read(x)), move |a, [base, index, x]| {
            let base = place.base(a, base, index);
            let address = a.exactly(base, place.displacement);
            match bytes {
                1 => arm!(a; st1 {V(x).B * 1}[4 * lane], [X(address)]),
                2 => arm!(a; st1 {V(x).H * 1}[2 * lane], [X(address)]),
                _ => arm!(a; st1 {V(x).S * 1}[lane], [X(address)]),
            }
        });
    }

    pub fn store_halves(&mut self, args: &[Value]) {
        for half in HALVES {
            let place = self.uniform_place(args[2 * half], args[2 * half + 1]);
            let x = self.half(args[4], half);
            self.store_at(place, HALF_BYTES, x);
        }
    }

    pub fn store(&mut self, args: &[Value], bytes: u8) {
        let bytes = u32::from(bytes);
        if self.function.constant(args[3]) != Some(TRUE) {
            return self.store_masked(args, bytes);
        }
        let mut addresses = self.addresses(args[0], args[1]);
        for half in HALVES {
            let places = self.places(&mut addresses, half);
            let words = from_fn(|word| self.half(args[(4 + word).min(args.len() - 1)], half));
            match bytes {
                ..=WORD_BYTES => self.store_words(places, bytes, words[0]),
                _ => self.store_rows(places, bytes, words),
            }
        }
    }

    fn store_words(&mut self, places: [Place; HALF_LANES], bytes: u32, mut x: VReg) {
        if !has_stride(&places, bytes) {
            return (0..).zip(places).for_each(|(lane, place)| self.store_lane(place, bytes, x, lane));
        }
        if bytes <= 2 {
            x = self.one(on_one!(xtn H4 S4), x);
        }
        if bytes == 1 {
            x = self.one(on_one!(xtn B8 H8), x);
        }
        self.store_at(places[0], HALF_LANES as u32 * bytes, x);
    }

    fn store_rows(&mut self, places: [Place; HALF_LANES], bytes: u32, words: [VReg; 4]) {
        let rows = [(); HALF_LANES].map(|()| self.vreg(Class::Vector));
        self.transpose(words, &rows.map(Some));
        for (place, row) in places.into_iter().zip(rows) {
            self.store_at(place, 1 << bytes.ilog2(), row);
            if !bytes.is_power_of_two() {
                self.store_lane(place.past(2 * WORD_BYTES), WORD_BYTES, row, 2);
            }
        }
    }

    fn store_masked(&mut self, args: &[Value], bytes: u32) {
        self.each_lane(args, move |a| {
            for word in 0..bytes.div_ceil(WORD_BYTES) {
                arm!(a; ldr w13, [x11, OPERAND_ROWS + word * ROW_BYTES]);
                match bytes {
                    1 => arm!(a; strb w13, [x12]),
                    2 => arm!(a; strh w13, [x12]),
                    _ => arm!(a; str w13, [x12, word * WORD_BYTES]),
                }
            }
        });
    }

    /// Runs `body` for each lane of an access's mask, with the lane's address in `x12` and its place in the rows in `x11`.
    /// `body` may use `x13` to `x17`.
    pub fn each_lane(&mut self, args: &[Value], body: impl Fn(&mut Assembler) + 'static) {
        let rows = self.links.frame.spills;
        let is_scattered = self.survey.uniformity.is_scattered(self.function, args[0]);
        if is_scattered {
            self.pass_in_rows(&self.function[args[0]].args, rows + BASE_ROWS);
        }
        self.pass_in_rows(&args[1..2], rows + OFFSET_ROW);
        self.pass_in_rows(&args[4..], rows + OPERAND_ROWS);
        let lanes = self.vreg(Class::Scalar);
        self.ballot_into(lanes, args[3]);
        let base = if is_scattered { lanes } else { self.scalar(args[0]) };
        self.emit([read(lanes), read(base)], move |a, [lanes, base]| {
            a.add(9, FRAME, rows);
            arm!(a; mov w10, W(lanes); cbz w10, >done; next: ; rbit w11, w10; clz w11, w11; add x11, x9, x11, lsl 2);
            if is_scattered {
                arm!(a; ldr w12, [x11, BASE_ROWS]; ldr w13, [x11, BASE_ROWS + ROW_BYTES]; orr x12, x12, x13, lsl 32);
            }
            arm!(a; ldr w13, [x11, OFFSET_ROW]; add x12, X(if is_scattered { 12 } else { base }), x13);
            body(a);
            arm!(a; sub w13, w10, 1; ands w10, w10, w13; b.ne <next; done:);
        });
    }
}
