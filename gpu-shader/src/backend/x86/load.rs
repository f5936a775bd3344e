//! Unchecked loads.
//!
//! A gather is a plain load for each lane and a transposition. That beats `vpgatherdd` on Zen, gets up to four words
//! for the same loads, and does not depend on microcode.

use super::HALF_LANES;
use super::address::{Addresses, MAX_DISPLACEMENT, Opened};
use super::cpu::SCRATCH_VECTORS;
use super::lower::{Forms, Lowerer};
use super::pairs::Role;
use super::step::Arg;
use super::vector::Form;
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{Inst, LANES, Memory, Op, Value};
use iced_x86::Code::*;
use smallvec::SmallVec;
use std::array::from_fn;

/// What follows a row in a buffer or an image is asked for this far ahead. A later subgroup mostly wants it, and the CPU
/// cannot see that coming, since the rows of one subgroup lie far apart.
const ROW_AHEAD_BYTES: i32 = 128;
/// A load is left to its user only if that comes within this many instructions.
const MAX_FOLDED_DISTANCE: usize = 16;

impl Lowerer<'_> {
    /// Whether `value` is a row of workgroup or private memory that the current instruction, its only user, can read itself.
    /// A product of tiles then has two fifths fewer instructions, and the core sees the next subgroup's sooner.
    pub fn can_stay_in_memory(&self, value: Value) -> bool {
        let function = self.function;
        let (Op::Load { bytes: 4, memory: Memory::Exclusive }, &[base, offset, _]) =
            (function[value].op, &function[value].args[..])
        else {
            return false;
        };
        let distance = self.distance_to(value) as usize;
        if self.is_wide() || distance > MAX_FOLDED_DISTANCE || !self.survey.has_one_use(value) {
            return false;
        }
        let (rest, lanes) = function.split_constant(offset);
        let uniformity = &self.survey.uniformity;
        let has_one_start =
            !uniformity.is_scattered(function, base) && rest.is_none_or(|rest| !uniformity.is_varying(rest));
        let is_row = lanes[0] < MAX_DISPLACEMENT / 2 && lanes == from_fn(|lane| lanes[0] + 4 * lane as u32);
        let changes_nothing = |inst: &Inst| inst.op.is_pure() || matches!(inst.op, Op::Load { .. });
        has_one_start && is_row && function.insts[value.index()..][..distance].iter().all(changes_nothing)
    }

    pub fn load(&mut self, load: Value) {
        match self.twins.get(&load) {
            Some(&second) if load < second => return self.load_twins([load, second]),
            Some(_) => return,
            None => {}
        }
        let wanted = self.wanted_results(load);
        let words = || wanted.into_iter().enumerate().filter_map(|(word, forms)| Some((word, forms?)));
        let (Some((first, _)), Some((last, _))) = (words().next(), words().next_back()) else { return };
        let inst = &self.function[load];
        let addresses = self.addresses(inst.args[0], inst.args[1]);
        if addresses.has_stride(0) {
            return words().for_each(|(word, forms)| self.load_uniform(addresses, 4 * word as i32, forms));
        }
        debug_assert!(self.role(load) == Role::Alone, "a uniform load has one address");
        let mut results = [None; 4];
        words().for_each(|(word, forms)| results[word - first] = Some(self.or_new(forms.vector, Class::Vector)));
        let skip = 4 * first as i32;
        let row_code = match inst.op {
            Op::Load { bytes: 1, .. } if addresses.has_stride(1) => Some(VEX_Vpmovzxbd_ymm_xmmm64),
            Op::Load { bytes: 2, .. } if addresses.has_stride(2) => Some(VEX_Vpmovzxwd_ymm_xmmm128),
            _ => addresses.has_stride(4).then_some(VEX_Vmovups_ymm_ymmm256),
        };
        match (last - first, results[0], row_code) {
            (0, Some(result), Some(code)) => {
                let address = self.first_address(addresses, skip);
                if let (Op::Load { memory: Memory::Guarded | Memory::Shared, .. }, Arg::Mem(base, index, start)) =
                    (inst.op, address)
                {
                    self.step(Prefetcht0_m8, &[Arg::Mem(base, index, start + ROW_AHEAD_BYTES)]);
                }
                let result = self.write(result);
                self.finish(code, &[Arg::Ymm(result), address]);
            }
            (later_words, ..) => self.gather(addresses, skip, later_words, results),
        }
        for (word, forms) in words() {
            self.spread_vector(results[word - first].expect("a wanted word has a register"), forms);
        }
    }

    /// Loads the first of `results` and up to `later_words` more.
    fn gather(&mut self, addresses: Addresses, skip: i32, later_words: usize, results: [Option<VReg>; 4]) {
        let opened = &self.open(addresses);
        let has_rows_of_pairs = addresses.has_stride_within(2, 8);
        match (later_words, results[0]) {
            _ if addresses.has_stride_within(HALF_LANES, 0) => self.load_for_halves(opened, skip, results),
            (0, Some(result)) if addresses.has_stride_within(2, 4) => {
                self.blend_loads(opened, skip, &[0, 2, 4, 6], &[(None, result)])
            }
            (0, Some(result)) if !has_rows_of_pairs => {
                self.blend_loads(opened, skip, &from_fn::<_, LANES, _>(|lane| lane), &[(None, result)]);
            }
            (0 | 1, _) => self.gather_pairs(opened, skip, has_rows_of_pairs, [results[0], results[1]]),
            _ => self.gather_quads(opened, skip, results),
        }
    }

    fn load_uniform(&mut self, addresses: Addresses, skip: i32, forms: Forms) {
        let address = self.first_address(addresses, skip);
        if forms.wants_scalar() {
            let scalar = self.or_new(forms.scalar, Class::Scalar);
            let result = self.write(scalar);
            self.finish(Mov_r32_rm32, &[Arg::R32(result), address]);
            // Loading again would be quicker, but another thread could change the word in between.
            return self.spread_scalar(scalar, forms);
        }
        let vector = self.or_new(forms.vector, Class::Vector);
        let result = self.write(vector);
        self.finish(VEX_Vbroadcastss_ymm_m32, &[self.whole(result), address]);
    }

    /// Fills equal parts of each result from the addresses of `lanes`, with another base if one comes with it.
    pub fn blend_loads(&mut self, opened: &Opened, skip: i32, lanes: &[usize], targets: &[(Option<VReg>, VReg)]) {
        let (width, has_avx512) = (LANES / lanes.len(), self.cpu.has_avx512);
        let code = if width == 1 { VEX_Vbroadcastss_ymm_m32 } else { VEX_Vbroadcastsd_ymm_m64 };
        let start =
            |&(base, result): &(Option<VReg>, VReg)| (base.map(|base| self.read(base)), self.write_early(result));
        let targets: SmallVec<[_; 2]> = targets.iter().map(start).collect();
        // AVX-512 has no such blend, so its chains lie in the scratch registers.
        let mut scratch = SCRATCH_VECTORS.into_iter().filter(|_| has_avx512);
        let mut spare = |l: &mut Self| scratch.next().unwrap_or_else(|| l.temp(Class::Vector));
        let next = Arg::Ymm(spare(self));
        let chains: SmallVec<[_; 2]> =
            targets.iter().map(|&(_, result)| if has_avx512 { spare(self) } else { result }).collect();
        // Two chains of blends take half as long as one, which a load that feeds the next one waits for.
        let upper = (width == 1 && targets.len() == 1).then(|| spare(self));
        for (pair, &lanes) in lanes.as_chunks().0.iter().enumerate() {
            for (i, address) in (2 * pair..).zip(self.two_addresses(opened, lanes, skip)) {
                for (&(base, _), &chain) in targets.iter().zip(&chains) {
                    let address = base.map_or(address, |base| address.with_base(base));
                    let chain = Arg::Ymm(upper.filter(|_| i >= HALF_LANES).unwrap_or(chain));
                    let starts_chain = i == 0 || (upper.is_some() && i == HALF_LANES);
                    self.step(code, &[if starts_chain { chain } else { next }, address]);
                    if !starts_chain {
                        let part = Arg::Imm(((1 << width) - 1) << (i * width));
                        self.step(VEX_Vblendps_ymm_ymm_ymmm256_imm8, &[chain, chain, next, part]);
                    }
                }
            }
        }
        for (&(_, result), &chain) in targets.iter().zip(&chains) {
            let ends = [Arg::Ymm(result), Arg::Ymm(chain)];
            if let Some(upper) = upper {
                let upper_lanes = Arg::Imm((1 << LANES) - (1 << HALF_LANES));
                self.step(VEX_Vblendps_ymm_ymm_ymmm256_imm8, &[ends[0], ends[1], Arg::Ymm(upper), upper_lanes]);
            } else if chain != result {
                self.step(VEX_Vmovaps_ymm_ymmm256, &ends);
            }
        }
        self.commit();
    }

    /// Four words from the address of `lane`, and four from that of the same lane of the other half.
    fn load_across_halves(&mut self, opened: &Opened, lane: usize, skip: i32) -> VReg {
        let row = self.vreg(Class::Vector);
        let [low, high] = self.two_addresses(opened, [lane, lane + HALF_LANES], skip);
        let result = self.write(row);
        self.step(VEX_Vmovups_xmm_xmmm128, &[Arg::Xmm(result), low]);
        self.finish(VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, &[Arg::Ymm(result), Arg::Ymm(result), high, Arg::Imm(1)]);
        row
    }

    /// As [`Self::load_across_halves`], for an even lane and the next.
    fn load_two_across_halves(&mut self, opened: &Opened, lane: usize, skip: i32) -> [VReg; 2] {
        let rows = [(); 2].map(|()| self.vreg(Class::Vector));
        let results = rows.map(|row| self.write_early(row));
        for (result, low) in results.into_iter().zip(self.two_addresses(opened, [lane, lane + 1], skip)) {
            self.step(VEX_Vmovups_xmm_xmmm128, &[Arg::Xmm(result), low]);
        }
        let lane = lane + HALF_LANES;
        for (result, high) in results.into_iter().zip(self.two_addresses(opened, [lane, lane + 1], skip)) {
            self.step(VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, &[Arg::Ymm(result), Arg::Ymm(result), high, Arg::Imm(1)]);
        }
        self.commit();
        rows
    }

    /// For lanes that have one address in each half.
    fn load_for_halves(&mut self, opened: &Opened, skip: i32, results: [Option<VReg>; 4]) {
        let words = self.load_across_halves(opened, 0, skip);
        for (result, word) in results.into_iter().zip(0..) {
            let Some(result) = result else { continue };
            self.write_form(result, Form(VEX_Vpshufd_ymm_ymmm256_imm8, None, words, Some(word * 0b0101_0101)));
        }
    }

    fn gather_pairs(&mut self, opened: &Opened, skip: i32, has_rows_of_pairs: bool, results: [Option<VReg>; 2]) {
        let [low, high] = [0, 2].map(|first| {
            if has_rows_of_pairs {
                return self.load_across_halves(opened, first, skip);
            }
            let pairs = self.vreg(Class::Vector);
            self.blend_loads(
                opened,
                skip,
                &[0, 1, HALF_LANES, HALF_LANES + 1].map(|lane| first + lane),
                &[(None, pairs)],
            );
            pairs
        });
        self.split_pairs([low, high], results);
    }

    /// Takes the first and the second word of each lane from the pairs of lanes 0, 1, 4 and 5, and of the others.
    pub fn split_pairs(&mut self, [low, high]: [VReg; 2], results: [Option<VReg>; 2]) {
        for (result, order) in results.into_iter().flatten().zip([0x88, 0xdd]) {
            self.write_form(result, Form(VEX_Vshufps_ymm_ymm_ymmm256_imm8, Some(low), high, Some(order)));
        }
    }

    fn gather_quads(&mut self, opened: &Opened, skip: i32, results: [Option<VReg>; 4]) {
        let [[first, second], [third, fourth]] = [0, 2].map(|lane| self.load_two_across_halves(opened, lane, skip));
        self.transpose([first, second, third, fourth], results);
    }

    /// Transposes the 4x4 words of each half.
    pub fn transpose(&mut self, rows: [VReg; 4], results: [Option<VReg>; 4]) {
        for (results, code) in results.chunks(2).zip([VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256]) {
            if results.iter().all(Option::is_none) {
                continue;
            }
            let [left, right] = [0, 2].map(|i| self.compute(Form(code, Some(rows[i]), rows[i + 1], None)));
            for (&result, order) in results.iter().zip([0x44, 0xee]) {
                let Some(result) = result else { continue };
                self.write_form(result, Form(VEX_Vshufps_ymm_ymm_ymmm256_imm8, Some(left), right, Some(order)));
            }
        }
    }

    pub fn prefetch(&mut self, base: Value, offset: Value) {
        let base = self.read_scalar(base);
        let offset = self.read_scalar(offset);
        self.finish(Prefetcht1_m8, &[Arg::Mem(base, Some((offset, 1)), 0)]);
    }

    pub fn load_halves(&mut self, args: &[Value], result: VReg) {
        let low = self.uniform_address(args[0], args[1]);
        let result = self.write(result);
        if args[..2] == args[2..] {
            return self.finish(VEX_Vbroadcastf128_ymm_m128, &[Arg::Ymm(result), low]);
        }
        self.step(VEX_Vmovups_xmm_xmmm128, &[Arg::Xmm(result), low]);
        let high = self.uniform_address(args[2], args[3]);
        self.finish(VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, &[Arg::Ymm(result), Arg::Ymm(result), high, Arg::Imm(1)]);
    }
}
