//! Unchecked loads and stores.
//!
//! A gather is eight plain loads and a transposition. That beats `vpgatherdd` on Zen, gets up to four words for the
//! same loads, and does not depend on microcode. A masked store loops over the lanes of its mask.

use super::lower::{Forms, Lowerer, Vector};
use super::machine::{Arg, Place, RAX, RBP, RCX, RDX, Step, frame};
use super::vector::Form;
use crate::ir::{LANES, TRUE, Value};
use iced_x86::Code::*;
use regalloc2::{RegClass, VReg};
use std::array::from_fn;

/// Below this a constant becomes a displacement. The rest of the offset may then be negative, but fits 32 signed bits.
const MAX_DISPLACEMENT: u32 = 1 << 30;

/// The address of each lane.
#[derive(Clone, Copy)]
struct Addresses {
    base: VReg,
    index: Index,
    displacements: [i32; LANES],
}

#[derive(Clone, Copy)]
enum Index {
    None,
    Uniform(VReg),
    /// A row of the frame with one for each lane.
    Row(i32),
}

/// [`Addresses`] as operands of the current instruction.
struct Bound(Addresses, Place, Option<Place>);

impl Addresses {
    fn has_stride(&self, bytes: i32) -> bool {
        !matches!(self.index, Index::Row(_))
            && self.displacements == from_fn(|i| self.displacements[0] + i as i32 * bytes)
    }
}

impl Lowerer<'_> {
    fn addresses(&mut self, base: Value, offset: Value) -> Addresses {
        let (rest, lanes) = match self.function.split_constant(offset) {
            (rest, lanes) if lanes.iter().all(|&lane| lane < MAX_DISPLACEMENT) => (rest, lanes),
            _ => (Some(offset), [0; LANES]),
        };
        let index = match rest {
            None => Index::None,
            Some(rest) if self.uniformity.is_varying(rest) => Index::Row(self.row(rest)),
            Some(rest) if self.function[rest].op.is_constant() => Index::Uniform(self.scalar(rest)),
            Some(rest) => Index::Uniform(self.wide(rest)),
        };
        Addresses { base: self.scalar(base), index, displacements: lanes.map(|lane| lane as i32) }
    }

    fn bind(&mut self, addresses: Addresses) -> Bound {
        let index = if let Index::Uniform(index) = addresses.index { Some(self.read(index)) } else { None };
        Bound(addresses, self.read(addresses.base), index)
    }

    /// The address `skip` bytes past that of `lane`. It may take a step, and `rax`.
    fn lane_address(&mut self, &Bound(addresses, base, mut index): &Bound, lane: usize, skip: i32) -> Arg {
        if let Index::Row(row) = addresses.index {
            self.step(Movsxd_r64_rm32, &[Arg::R64(RAX), frame(row + 4 * lane as i32)]);
            index = Some(RAX);
        }
        Arg::Mem(base, index.map(|index| (index, 1)), addresses.displacements[lane] + skip)
    }

    fn first_address(&mut self, addresses: Addresses, skip: i32) -> Arg {
        let bound = self.bind(addresses);
        self.lane_address(&bound, 0, skip)
    }

    pub fn uniform_address(&mut self, base: Value, offset: Value) -> Arg {
        let addresses = self.addresses(base, offset);
        self.first_address(addresses, 0)
    }

    /// The forms that are wanted of each result of a load or an atomic, if any are.
    pub fn wanted_results(&self, first: Value) -> [Option<Forms>; 4] {
        let word = |word: u8| if word == 0 { Some(first) } else { self.parts.get(&(first, word)).copied() };
        let is_wanted = |forms: &Forms| forms.wants_scalar() || forms.wants_vector();
        from_fn(|i| word(i as u8).map(|value| self.forms[value.index()]).filter(is_wanted))
    }

    pub fn load(&mut self, load: Value) {
        let wanted = self.wanted_results(load);
        let words = || wanted.into_iter().enumerate().filter_map(|(word, forms)| Some((word, forms?)));
        let (Some((first, _)), Some((last, _))) = (words().next(), words().next_back()) else { return };
        let args = &self.function[load].args;
        let addresses = self.addresses(args[0], args[1]);
        if addresses.has_stride(0) {
            return words().for_each(|(word, forms)| self.load_uniform(addresses, 4 * word as i32, forms));
        }
        let mut results = [None; 4];
        words().for_each(|(word, forms)| results[word - first] = Some(self.or_new(forms.vector, RegClass::Float)));
        let skip = 4 * first as i32;
        match (last - first, results[0]) {
            (0, Some(result)) if addresses.has_stride(4) => {
                let (address, result) = (self.first_address(addresses, skip), self.write(result));
                self.finish(VEX_Vmovups_ymm_ymmm256, &[Arg::Ymm(result), address]);
            }
            (0, Some(result)) => self.blend_loads(addresses, skip, &[0, 1, 2, 3, 4, 5, 6, 7], result),
            (1, _) => self.gather_pairs(addresses, skip, results),
            _ => self.gather_quads(addresses, skip, results),
        }
        for (word, forms) in words() {
            self.spread_vector(results[word - first].expect("a wanted word has a register"), forms);
        }
    }

    fn load_uniform(&mut self, addresses: Addresses, skip: i32, forms: Forms) {
        if forms.wants_scalar() {
            let scalar = self.or_new(forms.scalar, RegClass::Int);
            let (address, result) = (self.first_address(addresses, skip), self.write(scalar));
            self.finish(Mov_r32_rm32, &[Arg::R32(result), address]);
            // Loading again would be quicker, but another thread could change the word in between.
            return self.spread_scalar(scalar, forms);
        }
        let vector = self.or_new(forms.vector, RegClass::Float);
        let (address, result) = (self.first_address(addresses, skip), self.write(vector));
        self.finish(VEX_Vbroadcastss_ymm_m32, &[Arg::Ymm(result), address]);
        self.spread_vector(vector, forms);
    }

    /// Fills equal parts of `result` from the addresses of `lanes`.
    fn blend_loads(&mut self, addresses: Addresses, skip: i32, lanes: &[usize], result: VReg) {
        let (code, width) =
            if lanes.len() == LANES { (VEX_Vbroadcastss_ymm_m32, 1) } else { (VEX_Vbroadcastsd_ymm_m64, 2) };
        let bound = self.bind(addresses);
        let (result, next) = (Arg::Ymm(self.write_early(result)), Arg::Ymm(self.temp(RegClass::Float)));
        for (i, &lane) in lanes.iter().enumerate() {
            let address = self.lane_address(&bound, lane, skip);
            self.step(code, &[if i == 0 { result } else { next }, address]);
            if i > 0 {
                let part = Arg::Imm(((1 << width) - 1) << (i * width));
                self.step(VEX_Vblendps_ymm_ymm_ymmm256_imm8, &[result, result, next, part]);
            }
        }
        self.commit();
    }

    fn gather_pairs(&mut self, addresses: Addresses, skip: i32, results: [Option<VReg>; 4]) {
        let [low, high] = [[0, 1, 4, 5], [2, 3, 6, 7]].map(|lanes| {
            let pairs = self.vreg(RegClass::Float);
            self.blend_loads(addresses, skip, &lanes, pairs);
            Vector::Register(pairs)
        });
        for (result, order) in results.into_iter().flatten().zip([0x88, 0xdd]) {
            self.write_form(result, Form(VEX_Vshufps_ymm_ymm_ymmm256_imm8, Some(low), high, Some(order)));
        }
    }

    fn gather_quads(&mut self, addresses: Addresses, skip: i32, results: [Option<VReg>; 4]) {
        let rows = from_fn(|lane| {
            let (bound, row) = (self.bind(addresses), self.vreg(RegClass::Float));
            let (result, low) = (self.write(row), self.lane_address(&bound, lane, skip));
            self.step(VEX_Vmovups_xmm_xmmm128, &[Arg::Xmm(result), low]);
            let high = self.lane_address(&bound, lane + 4, skip);
            self.finish(VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, &[Arg::Ymm(result), Arg::Ymm(result), high, Arg::Imm(1)]);
            Vector::Register(row)
        });
        self.transpose(rows, results);
    }

    /// Transposes the 4x4 words of each half.
    fn transpose(&mut self, rows: [Vector; 4], results: [Option<VReg>; 4]) {
        for (results, code) in results.chunks(2).zip([VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256]) {
            if results.iter().all(Option::is_none) {
                continue;
            }
            let [left, right] = [0, 2].map(|i| self.compute(Form(code, Some(rows[i]), rows[i + 1], None)));
            for (result, order) in
                results.iter().zip([0x44, 0xee]).filter_map(|(result, order)| Some(((*result)?, order)))
            {
                self.write_form(result, Form(VEX_Vshufps_ymm_ymm_ymmm256_imm8, Some(left), right, Some(order)));
            }
        }
    }

    pub fn load_halves(&mut self, args: &[Value], result: VReg) {
        let (low, result) = (self.uniform_address(args[0], args[1]), self.write(result));
        if args[..2] == args[2..] {
            return self.finish(VEX_Vbroadcastf128_ymm_m128, &[Arg::Ymm(result), low]);
        }
        self.step(VEX_Vmovups_xmm_xmmm128, &[Arg::Xmm(result), low]);
        let high = self.uniform_address(args[2], args[3]);
        self.finish(VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, &[Arg::Ymm(result), Arg::Ymm(result), high, Arg::Imm(1)]);
    }

    pub fn store_halves(&mut self, args: &[Value]) {
        let x = self.vector(args[4]);
        let (x, low) = (self.read_vector(x), self.uniform_address(args[0], args[1]));
        self.step(VEX_Vmovups_xmmm128_xmm, &[low, Arg::Xmm(x)]);
        let high = self.uniform_address(args[2], args[3]);
        self.finish(VEX_Vextractf128_xmmm128_ymm_imm8, &[high, Arg::Ymm(x), Arg::Imm(1)]);
    }

    pub fn store(&mut self, args: &[Value], bytes: u8) {
        let (is_whole, words) = (self.function.constant(args[3]) == Some(TRUE), &args[4..]);
        if is_whole && matches!(bytes, 4 | 16) {
            let addresses = self.addresses(args[0], args[1]);
            if bytes == 16 {
                return self.scatter_quads(addresses, words);
            }
            if addresses.has_stride(4) {
                let x = self.vector(words[0]);
                let (x, address) = (self.read_vector(x), self.first_address(addresses, 0));
                return self.finish(VEX_Vmovups_ymmm256_ymm, &[address, Arg::Ymm(x)]);
            }
        }
        let rows: Vec<i32> = words.iter().map(|&word| self.row(word)).collect();
        self.each_lane(args, |l, base, offset| {
            for (word, &row) in rows.iter().enumerate() {
                let (code, source) = match bytes {
                    1 => (Mov_rm8_r8, Arg::R8(RAX)),
                    2 => (Mov_rm16_r16, Arg::R16(RAX)),
                    _ => (Mov_rm32_r32, Arg::R32(RAX)),
                };
                l.step(Mov_r32_rm32, &[Arg::R32(RAX), lane_of(row)]);
                l.step(code, &[Arg::Mem(base, Some((offset, 1)), 4 * word as i32), source]);
            }
        });
    }

    fn scatter_quads(&mut self, addresses: Addresses, words: &[Value]) {
        let (columns, rows) = (from_fn(|i| self.vector(words[i])), from_fn::<_, 4, _>(|_| self.vreg(RegClass::Float)));
        self.transpose(columns, rows.map(Some));
        for lane in 0..LANES {
            let (bound, row) = (self.bind(addresses), self.read(rows[lane % 4]));
            let address = self.lane_address(&bound, lane, 0);
            match lane < 4 {
                true => self.finish(VEX_Vmovups_xmmm128_xmm, &[address, Arg::Xmm(row)]),
                false => self.finish(VEX_Vextractf128_xmmm128_ymm_imm8, &[address, Arg::Ymm(row), Arg::Imm(1)]),
            }
        }
    }

    /// One instruction that runs `body` for each lane of an access's mask, with the lane in `rcx`.
    /// `body` gets the base and the lane's offset, and may use `rax` and labels from 2.
    pub fn each_lane(&mut self, args: &[Value], body: impl FnOnce(&mut Self, Place, Place)) {
        let (base, offsets, mask) = (self.scalar(args[0]), self.row(args[1]), self.vector(args[3]));
        let (base, mask, offset) = (self.read(base), self.read_vector(mask), self.temp(RegClass::Int));
        self.step(VEX_Vmovmskps_r32_ymm, &[Arg::R32(RDX), Arg::Ymm(mask)]);
        self.step(Test_rm32_r32, &[Arg::R32(RDX), Arg::R32(RDX)]);
        self.step(Je_rel32_64, &[Arg::Label(1)]);
        self.push_step(Step::Label(0));
        self.step(Tzcnt_r32_rm32, &[Arg::R32(RCX), Arg::R32(RDX)]);
        self.step(Mov_r32_rm32, &[Arg::R32(offset), lane_of(offsets)]);
        body(self, base, offset);
        self.step(VEX_Blsr_r32_rm32, &[Arg::R32(RDX), Arg::R32(RDX)]);
        self.step(Jne_rel32_64, &[Arg::Label(0)]);
        self.push_step(Step::Label(1));
        self.commit();
    }
}

/// The word of lane `rcx` in a row of the frame.
pub fn lane_of(row: i32) -> Arg {
    Arg::Mem(RBP, Some((RCX, 4)), row)
}
