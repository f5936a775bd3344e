//! Unchecked stores. One with a mask loops over the lanes of that, and any other runs straight through.

use super::HALF_LANES;
use super::address::{Addresses, Opened};
use super::lower::Lowerer;
use super::step::{Arg, Place, RAX};
use super::vector::Form;
use crate::backend::native::machine::{Class, VReg};
use crate::ir::{LANES, TRUE, Value};
use iced_x86::Code::{self, *};
use smallvec::SmallVec;
use std::array::from_fn;

/// How the first `bytes` bytes of a general register are stored, up to a word.
fn scalar_store(bytes: u8, source: Place) -> (Code, Arg) {
    match bytes {
        1 => (Mov_rm8_r8, Arg::R8(source)),
        2 => (Mov_rm16_r16, Arg::R16(source)),
        _ => (Mov_rm32_r32, Arg::R32(source)),
    }
}

impl Lowerer<'_> {
    pub fn store_halves(&mut self, args: &[Value]) {
        let x = self.vector(args[4]);
        let x = self.read(x);
        let low = self.uniform_address(args[0], args[1]);
        self.step(VEX_Vmovups_xmmm128_xmm, &[low, Arg::Xmm(x)]);
        let high = self.uniform_address(args[2], args[3]);
        self.finish(VEX_Vextractf128_xmmm128_ymm_imm8, &[high, Arg::Ymm(x), Arg::Imm(1)]);
    }

    pub fn store(&mut self, args: &[Value], bytes: u8) {
        let words = &args[4..];
        if self.function.constant(args[3]) != Some(TRUE) {
            return self.store_masked(args, bytes);
        }
        let addresses = self.addresses(args[0], args[1]);
        match (bytes, addresses.has_stride(bytes.into())) {
            (1 | 2, true) => self.store_narrow_row(addresses, words[0], bytes),
            (4, true) => {
                let x = self.vector(words[0]);
                let x = self.read(x);
                let address = self.first_address(addresses, 0);
                self.finish(VEX_Vmovups_ymmm256_ymm, &[address, Arg::Ymm(x)]);
            }
            (8, true) => self.store_pair_rows(addresses, words),
            (16, _) => self.scatter_quads(addresses, words),
            _ => self.scatter_words(addresses, words, bytes),
        }
    }

    fn store_masked(&mut self, args: &[Value], bytes: u8) {
        let words: SmallVec<[Arg; 4]> = args[4..].iter().map(|&word| self.current_lane(word)).collect();
        let (code, source) = scalar_store(bytes, RAX);
        self.each_lane(args, |l, base, offset| {
            for (position, &word) in (0..).zip(&words) {
                l.step(Mov_r32_rm32, &[Arg::R32(RAX), word]);
                l.step(code, &[Arg::Mem(base, Some((offset, 1)), 4 * position), source]);
            }
        });
    }

    /// Stores one or two bytes of each lane, side by side.
    fn store_narrow_row(&mut self, addresses: Addresses, x: Value, bytes: u8) {
        let x = self.vector(x);
        let (picks, order) = match bytes {
            1 => ([0x0c08_0400; LANES], from_fn(|lane| (lane * HALF_LANES) as u32)),
            _ => (
                from_fn(|lane| [0x0504_0100, 0x0d0c_0908][lane % 2]),
                from_fn(|lane| (lane / 2 * HALF_LANES + lane % 2) as u32),
            ),
        };
        let [picks, order] = [picks, order].map(|lanes| self.pooled(lanes));
        let halves = self.compute(Form(VEX_Vpshufb_ymm_ymm_ymmm256, Some(x), picks, None));
        let packed = self.compute(Form(VEX_Vpermd_ymm_ymm_ymmm256, Some(order), halves, None));
        let packed = self.read(packed);
        let address = self.first_address(addresses, 0);
        self.finish(
            if bytes == 1 { VEX_Vmovq_xmmm64_xmm } else { VEX_Vmovups_xmmm128_xmm },
            &[address, Arg::Xmm(packed)],
        );
    }

    /// Stores one half of each of `rows` at the addresses of two lanes, which lie in the same half.
    fn store_two_halves(&mut self, opened: &Opened, lanes: [usize; 2], rows: [VReg; 2]) {
        for (address, row) in self.two_addresses(opened, lanes, 0).into_iter().zip(rows) {
            let row = self.read(row);
            match lanes[0] < HALF_LANES {
                true => self.step(VEX_Vmovups_xmmm128_xmm, &[address, Arg::Xmm(row)]),
                false => self.step(VEX_Vextractf128_xmmm128_ymm_imm8, &[address, Arg::Ymm(row), Arg::Imm(1)]),
            }
        }
        self.commit();
    }

    fn store_pair_rows(&mut self, addresses: Addresses, words: &[Value]) {
        let [low, high] = [words[0], words[1]].map(|word| self.vector(word));
        let codes = [VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256];
        let rows = codes.map(|code| self.compute(Form(code, Some(low), high, None)));
        let opened = self.open(addresses);
        [0, HALF_LANES].into_iter().for_each(|lane| self.store_two_halves(&opened, [lane, lane + 2], rows));
    }

    fn scatter_quads(&mut self, addresses: Addresses, words: &[Value]) {
        let columns = from_fn(|word| self.vector(words[word]));
        let rows: [_; HALF_LANES] = from_fn(|_| self.vreg(Class::Vector));
        self.transpose(columns, rows.map(Some));
        let opened = self.open(addresses);
        for lane in (0..LANES).step_by(2) {
            self.store_two_halves(&opened, [lane, lane + 1], [rows[lane % HALF_LANES], rows[lane % HALF_LANES + 1]]);
        }
    }

    fn scatter_words(&mut self, addresses: Addresses, words: &[Value], bytes: u8) {
        let mut halves: SmallVec<[VReg; 4]> = words.iter().map(|&word| self.vector(word)).collect();
        let opened = self.open(addresses);
        // Of lanes with one address, only the last counts.
        let start = if addresses.has_stride(0) { LANES - 2 } else { 0 };
        for first in (start..LANES).step_by(2) {
            if first == HALF_LANES.max(start) {
                halves.iter_mut().for_each(|half| *half = self.upper_half(*half));
            }
            for (lane, address) in (first..).zip(self.two_addresses(&opened, [first, first + 1], 0)) {
                let Arg::Mem(base, index, displacement) = address else { unreachable!("an address is memory") };
                for (position, &half) in (0..).zip(&halves) {
                    self.store_word(Arg::Mem(base, index, displacement + 4 * position), half, lane % HALF_LANES, bytes);
                }
            }
            self.commit();
        }
    }

    /// Stores up to `bytes` bytes of one of the first four words of a vector.
    fn store_word(&mut self, address: Arg, vector: VReg, word: usize, bytes: u8) {
        let vector = Arg::Xmm(self.read(vector));
        let word = word as i32;
        match bytes {
            1 => self.step(VEX_Vpextrb_r32m8_xmm_imm8, &[address, vector, Arg::Imm(4 * word)]),
            2 => self.step(VEX_Vpextrw_r32m16_xmm_imm8, &[address, vector, Arg::Imm(2 * word)]),
            _ if word == 0 => self.step(VEX_Vmovd_rm32_xmm, &[address, vector]),
            _ => self.step(VEX_Vpextrd_rm32_xmm_imm8, &[address, vector, Arg::Imm(word)]),
        }
    }
}
