//! Moves words between lanes and between registers.

use super::integer::LOOK_UP;
use super::lower::Lowerer;
use super::nans::Form;
use super::step::{OnTwo, on_two, read, write};
use super::{HALF_BYTES, HALF_LANES, HALVES};
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{LANES, Value};

/// The bytes of lane `n` are `n` times the first of these, plus the second.
const BYTES_PER_LANE: u32 = 0x0404_0404;
const FIRST_BYTES: u32 = 0x0302_0100;

const LOOK_UP_MORE: OnTwo = |a, result, table, order| arm!(a; tbx V(result).B16, {V(table).B16 * 1}, V(order).B16);

impl Lowerer<'_> {
    pub fn select(&mut self, made @ (value, form): (Value, Form), half: usize, result: VReg) {
        let args = &self.function[value].args;
        let dies = [(0, Form::Plain), (1, form), (2, form)].map(|(arg, form)| self.dies_here(args[arg], form, half));
        let [mask, if_true, if_false] = [0, 1, 2].map(|position| self.argument(made, position, half));
        match dies {
            [false, _, true] => self.combine_into(result, on_two!(bit B16), if_false, [if_true, mask]),
            [false, true, _] => self.combine_into(result, on_two!(bif B16), if_true, [if_false, mask]),
            _ => self.combine_into(result, on_two!(bsl B16), mask, [if_true, if_false]),
        }
    }

    pub fn repeat_lane(&mut self, x: VReg, lane: usize, result: VReg) {
        self.emit([read(x), write(result)], move |a, [x, result]| arm!(a; dup V(result).S4, V(x).S[lane as u32]));
    }

    pub fn permute(&mut self, made @ (value, _): (Value, Form), half: usize, result: VReg) {
        let lanes = self.function[value].args[1];
        let Some(order) = self.constant_half(lanes, half) else { return self.permute_by_vector(made, half, result) };
        let order = order.map(|lane| lane as usize % LANES);
        let source = order[0] / HALF_LANES;
        let first = self.argument(made, 0, source);
        // The lanes of the other half are out of range, which `tbl` and `tbx` pass over.
        let bytes_in = |half: usize| {
            let bytes = |lane: usize| (lane % HALF_LANES) as u32 * BYTES_PER_LANE + FIRST_BYTES;
            order.map(|lane| if lane / HALF_LANES == half { bytes(lane) } else { u32::MAX })
        };
        if order == [order[0]; _] {
            return self.repeat_lane(first, order[0] % HALF_LANES, result);
        }
        let bytes = self.pooled(bytes_in(source));
        if order.iter().all(|lane| lane / HALF_LANES == source) {
            return self.two_into(result, LOOK_UP, first, bytes);
        }
        let some = self.two(LOOK_UP, first, bytes);
        let second = [self.argument(made, 0, 1 - source), self.pooled(bytes_in(1 - source))];
        self.combine_into(result, LOOK_UP_MORE, some, second);
    }

    fn permute_by_vector(&mut self, made: (Value, Form), half: usize, result: VReg) {
        let [low, high] = HALVES.map(|source| self.argument(made, 0, source));
        let lanes = self.argument(made, 1, half);
        let constants = [LANES as u32 - 1, BYTES_PER_LANE, FIRST_BYTES, HALF_BYTES * 0x0101_0101];
        let [last_lane, per_lane, first_bytes, half_bytes] = constants.map(|word| self.splat(word));
        let lanes = self.two(on_two!(and B16), lanes, last_lane);
        let bytes = self.vreg(Class::Vector);
        self.combine_into(bytes, on_two!(mla S4), first_bytes, [lanes, per_lane]);
        let from_low = self.two(LOOK_UP, low, bytes);
        let bytes_in_high = self.two(on_two!(eor B16), bytes, half_bytes);
        self.combine_into(result, LOOK_UP_MORE, from_low, [high, bytes_in_high]);
    }

    /// Transposes up to 4x4 words.
    pub fn transpose(&mut self, rows: [VReg; 4], results: &[Option<VReg>]) {
        let steps: [OnTwo; 2] = [on_two!(zip1 S4), on_two!(zip2 S4)];
        let last_steps: [OnTwo; 2] = [on_two!(zip1 D2), on_two!(zip2 D2)];
        for (results, step) in results.chunks(2).zip(steps).filter(|(results, _)| results.iter().any(Option::is_some)) {
            let [left, right] = [0, 2].map(|row| self.two(step, rows[row], rows[row + 1]));
            for (result, step) in results.iter().zip(last_steps) {
                result.inspect(|&result| self.two_into(result, step, left, right));
            }
        }
    }
}
