//! Unchecked loads. A gather is a plain load for each lane and a transposition.

use super::address::{Place, has_stride};
use super::lower::Lowerer;
use super::nans::Form;
use super::step::{OnOne, on_one, on_two, read, write};
use super::{HALF_BYTES, HALF_LANES};
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{Value, WORD_BYTES};
use std::array::from_fn;

/// The hint `pldl2keep`.
const LOAD_TO_SECOND_LEVEL: u32 = 0b00010;

impl Lowerer<'_> {
    fn load_into(&mut self, result: VReg, place: Place, bytes: u32) {
        self.emit(place.operands(write(result)), move |a, registers| place.load(a, registers, bytes));
    }

    fn load_from(&mut self, place: Place, bytes: u32) -> VReg {
        let result = self.vreg(Class::Vector);
        self.load_into(result, place, bytes);
        result
    }

    pub fn load(&mut self, load: Value, bytes: u8) {
        let wanted = self.wanted_results(load);
        if wanted.iter().all(Option::is_none) {
            return;
        }
        let args = &self.function[load].args;
        if !self.is_varying(load) {
            let place = self.uniform_place(args[0], args[1]);
            let words = (0..).zip(wanted).filter_map(|(word, result)| Some((word, result?)));
            return words.for_each(|(word, result)| self.load_uniform(place.past(word * WORD_BYTES), result));
        }
        let mut addresses = self.addresses(args[0], args[1]);
        self.provide_results(load, |l, half, results| {
            let first = results.iter().position(Option::is_some).expect("a result is wanted");
            let places = l.places(&mut addresses, half).map(|place| place.past(first as u32 * WORD_BYTES));
            l.load_half(places, bytes.into(), &results[first..]);
        });
    }

    fn load_uniform(&mut self, place: Place, value: Value) {
        if let Some(scalar) = self.wanted[value.index()].scalar {
            self.emit(place.operands(write(scalar)), move |a, [base, index, result]| {
                let base = place.base(a, base, index);
                let (base, offset) = a.reach(base, place.displacement, WORD_BYTES);
                arm!(a; ldr W(result), [X(base), offset]);
            });
            // Loading again would be quicker, but another thread could change the word in between.
            return self.spread_scalar(value, scalar);
        }
        self.provide(value, Form::Plain, |l, _, result| {
            l.emit(place.operands(write(result)), move |a, [base, index, result]| {
                let base = place.base(a, base, index);
                let address = a.exactly(base, place.displacement);
                arm!(a; ld1r {V(result).S4 * 1}, [X(address)]);
            });
        });
    }

    fn load_half(&mut self, places: [Place; HALF_LANES], bytes: u32, results: &[Option<VReg>]) {
        let row_bytes = results.len().next_power_of_two() as u32 * WORD_BYTES;
        match *results {
            [Some(result)] if has_stride(&places, WORD_BYTES) => self.load_into(result, places[0], HALF_BYTES),
            [Some(result)] if bytes < 3 && has_stride(&places, bytes) => {
                let mut packed = self.load_from(places[0], HALF_LANES as u32 * bytes);
                if bytes == 1 {
                    packed = self.one(on_one!(uxtl H8 B8), packed);
                }
                self.one_into(result, on_one!(uxtl S4 H4), packed);
            }
            [Some(result)] if places.chunks(2).all(|pair| has_stride(pair, WORD_BYTES)) => {
                let [left, right] = [0, 2].map(|lane| self.load_from(places[lane], 2 * WORD_BYTES));
                self.two_into(result, on_two!(zip1 D2), left, right);
            }
            _ if has_stride(&places, 0) => {
                let row = self.load_from(places[0], row_bytes);
                for (word, result) in results.iter().enumerate() {
                    result.inspect(|&result| self.repeat_lane(row, word, result));
                }
            }
            _ => {
                let rows = places.map(|place| self.load_from(place, row_bytes));
                self.transpose(rows, results);
            }
        }
    }

    /// A half of `LoadHalves`, from the first two of `args`.
    pub fn load_quad(&mut self, args: &[Value], result: VReg) {
        let place = self.uniform_place(args[0], args[1]);
        self.load_into(result, place, HALF_BYTES);
    }

    pub fn prefetch(&mut self, base: Value, offset: Value) {
        let operands = [base, offset].map(|arg| read(self.scalar(arg)));
        self.emit(operands, |a, [base, offset]| arm!(a; prfm LOAD_TO_SECOND_LEVEL, [X(base), X(offset)]));
    }

    /// Blends each lane's texels with their channels side by side, and transposes only the blends.
    pub fn bilinear(&mut self, value: Value) {
        if self.wanted_results(value).iter().all(Option::is_none) {
            return;
        }
        let args = &self.function[value].args;
        let mut rows = [args[1], args[2]].map(|offset| self.addresses(args[0], offset));
        self.provide_results(value, |l, half, results| {
            let places = rows.each_mut().map(|row| l.places(row, half));
            let shares = [args[3], args[4]].map(|share| l.in_form(share, Form::Flipped, half));
            let blends = from_fn(|lane| l.blend_texels(places.map(|row| row[lane]), shares, lane));
            l.transpose(blends, results);
        });
    }

    fn blend_texels(&mut self, rows: [Place; 2], shares: [VReg; 2], lane: usize) -> VReg {
        let rows = rows.map(|row| self.load_from(row, HALF_BYTES));
        let [across, down] = shares.map(|shares| {
            let share = self.vreg(Class::Vector);
            self.repeat_lane(shares, lane, share);
            share
        });
        let widenings: [OnOne; 2] = [on_one!(fcvtl S4 H4), on_one!(fcvtl2 S4 H8)];
        let [left, right] = widenings.map(|widen| {
            let [upper, lower] = rows.map(|row| {
                let plain = self.one(widen, row);
                let flipped = self.vreg(Class::Vector);
                self.flip_into(flipped, plain);
                flipped
            });
            self.lerp(upper, lower, down)
        });
        self.lerp(left, right, across)
    }
}
