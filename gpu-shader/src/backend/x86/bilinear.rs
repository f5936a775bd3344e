//! Blends four texels of halves, a lane at a time.
//!
//! One instruction loads and converts a whole row of the footprint. Only the blend is then transposed, and not each of
//! the four texels, which takes half the instructions.

use super::HALF_LANES;
use super::address::Opened;
use super::lower::Lowerer;
use super::step::Arg;
use super::vector::{Form, Overwritten, fused_codes};
use crate::backend::native::machine::{Access, Class, VReg};
use crate::ir::{Fused, Value};
use iced_x86::Code::*;
use std::array::from_fn;

impl Lowerer<'_> {
    pub fn bilinear(&mut self, first: Value) {
        let wanted = self.wanted_results(first);
        if wanted.iter().all(Option::is_none) {
            return;
        }
        let args = &self.function[first].args;
        let rows = [args[1], args[2]].map(|offset| {
            let addresses = self.addresses(args[0], offset);
            self.open(addresses)
        });
        let across = self.vector(args[3]);
        let down = self.vector(args[4]);
        let [[first_blend, second], [third, fourth]] = [0, 2].map(|lane| {
            let [low, high] = [lane, lane + HALF_LANES].map(|lane| self.blend_rows(&rows, down, lane));
            from_fn(|next| self.blend_columns([low[next], high[next]], across, lane + next))
        });
        let results = from_fn(|word| wanted[word].map(|forms| self.or_new(forms.vector, Class::Vector)));
        self.transpose([first_blend, second, third, fourth], results);
        for (result, forms) in results.into_iter().zip(wanted).filter_map(|(result, forms)| result.zip(forms)) {
            self.spread_vector(result, forms);
        }
    }

    /// For an even lane and the next, the channels of its left texel and those of its right one.
    fn blend_rows(&mut self, rows: &[Opened; 2], down: VReg, lane: usize) -> [VReg; 2] {
        let [upper, lower] = rows.each_ref().map(|row| {
            let floats = [(); 2].map(|()| self.vreg(Class::Vector));
            for (address, floats) in self.two_addresses(row, [lane, lane + 1], 0).into_iter().zip(floats) {
                let result = self.write(floats);
                self.step(VEX_Vcvtph2ps_ymm_xmmm128, &[Arg::Ymm(result), address]);
            }
            self.commit();
            floats
        });
        from_fn(|next| {
            let share = self.vreg(Class::Vector);
            let shares = self.operand(down, Access::ReadMemory);
            let result = self.write(share);
            self.finish(VEX_Vbroadcastss_ymm_m32, &[Arg::Ymm(result), Arg::Lane(shares, (lane + next) as u8)]);
            self.lerp(upper[next], lower[next], share)
        })
    }

    /// The channels of `lane` and of the same lane of the other half, from what [`Self::blend_rows`] gave for those.
    fn blend_columns(&mut self, [low, high]: [VReg; 2], across: VReg, lane: usize) -> VReg {
        let left = self.join_low_halves(low, high);
        let right = self.compute(Form(VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, Some(low), high, Some(0x31)));
        let share = self.compute(Form(VEX_Vpshufd_ymm_ymmm256_imm8, None, across, Some(lane as i32 * 0b0101_0101)));
        self.lerp(left, right, share)
    }

    fn join_low_halves(&mut self, low: VReg, high: VReg) -> VReg {
        let joined = self.vreg(Class::Vector);
        let [low, high] = [low, high].map(|vector| self.read(vector));
        let result = self.write(joined);
        self.finish(
            VEX_Vinsertf128_ymm_ymm_xmmm128_imm8,
            &[Arg::Ymm(result), Arg::Ymm(low), Arg::Xmm(high), Arg::Imm(1)],
        );
        joined
    }

    fn lerp(&mut self, from: VReg, to: VReg, share: VReg) -> VReg {
        let change = self.compute(Form(VEX_Vsubps_ymm_ymm_ymmm256, Some(to), from, None));
        let result = self.vreg(Class::Vector);
        self.fused(fused_codes(Fused::MulAdd), Overwritten::Z, [change, share, from], result);
        result
    }
}
