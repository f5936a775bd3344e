//! Chooses between two vectors, lane by lane.

use super::evex::compares;
use super::lower::Lowerer;
use super::pairs::{Both, arguments};
use super::step::Arg;
use super::vector::Form;
use crate::backend::native::machine::VReg;
use crate::ir::{Op, Unary, ballot};
use iced_x86::Code::*;

/// What `vpternlogd` takes to give its first operand, its second and its third.
const TRUTH_TABLES: [i32; 3] = [0xf0, 0xcc, 0xaa];
/// A comparison moves this far at most to its only user, since both its operands have to live that long.
const MAX_COMPARISON_DISTANCE: u32 = 32;

impl Lowerer<'_> {
    pub fn select(&mut self, [condition, if_true, if_false]: [Both; 3], result: VReg) {
        let is_sign = self.made_by(condition, Op::Unary(Unary::IsNegative)).is_some();
        if self.is_operation_wide && (is_sign || self.is_fresh_comparison(condition)) {
            self.select_by_mask_register([condition, if_true, if_false], result);
        } else if self.is_operation_wide || (self.cpu.has_avx512 && !is_sign) {
            self.select_bits([condition, if_true, if_false], result);
        } else {
            self.select_by_signs([condition, if_true, if_false], result);
        }
    }

    fn select_by_signs(&mut self, [[condition, _], if_true, if_false]: [Both; 3], result: VReg) {
        let if_true = self.input(if_true);
        let if_false = self.input(if_false);
        if let Some(lanes) = self.constant_lanes(condition) {
            let chosen = Some(ballot(&lanes) as i32);
            return self.write_form(result, Form(VEX_Vblendps_ymm_ymm_ymmm256_imm8, Some(if_false), if_true, chosen));
        }
        let condition = self.vector(self.signs_of(condition));
        let if_false = self.read(if_false);
        let if_true = self.read_any(if_true);
        let condition = self.read(condition);
        let result = self.write(result);
        self.finish(
            VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
            &[Arg::Ymm(result), Arg::Ymm(if_false), if_true, Arg::Ymm(condition)],
        );
    }

    fn select_bits(&mut self, args: [Both; 3], result: VReg) {
        // The first is overwritten, so it had best die here. The last may stay in memory.
        let mut order = [2, 1, 0];
        order.sort_by_key(|&arg| (!self.dies_here(args[arg][0]), self.is_from_afar(args[arg][0])));
        let mut tables = [0; 3];
        order.into_iter().zip(TRUTH_TABLES).for_each(|(arg, table)| tables[arg] = table);
        let [condition, if_true, if_false] = tables;
        let table = Arg::Imm(condition & if_true | !condition & if_false);

        let [target, second, last] = order.map(|arg| self.input(args[arg]));
        let second = self.read(second);
        let last = self.read_any(last);
        let result = self.overwrite(result, target);
        self.finish(EVEX_Vpternlogd_ymm_k1z_ymm_ymmm256b32_imm8, &[self.view(result), self.view(second), last, table]);
    }

    /// Whether `condition` is a comparison from just before, which nothing else uses.
    fn is_fresh_comparison(&self, condition: Both) -> bool {
        let op = self.function[condition[0]].op;
        let is_fresh = |&value| {
            self.survey.has_one_use(value)
                && !self.is_from_afar(value)
                && self.distance_to(value) <= MAX_COMPARISON_DISTANCE
        };
        matches!(op, Op::Binary(op) if op.compares())
            && self.made_by(condition, op).is_some()
            && condition.iter().all(is_fresh)
    }

    fn select_by_mask_register(&mut self, [condition, if_true, if_false]: [Both; 3], result: VReg) {
        let [if_true, if_false] = [if_true, if_false].map(|side| self.input(side));
        let args = arguments(self.function, condition);
        if let Op::Binary(op) = self.function[condition[0]].op {
            let comparison = self.binary(op, args[0], args[1]);
            debug_assert!(compares(comparison.0));
            self.add_form(comparison, |_| Arg::Mask);
        } else {
            let signs = self.input(args[0]);
            let signs = self.read(signs);
            self.step(EVEX_Vpmovd2m_kr_zmm, &[Arg::Mask, Arg::Zmm(signs)]);
        }
        let if_false = self.read(if_false);
        let if_true = self.read_any(if_true);
        let result = self.write(result);
        let args = [Arg::Zmm(result), Arg::Zmm(if_false), if_true, Arg::UnderMask];
        self.finish(EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32, &args);
    }
}
