//! The addresses of the lanes of an unchecked access.
//!
//! Those that differ are taken out of their vectors two at a time. On Zen 3, a gather that reads them back from memory
//! takes nearly half as long again.

use super::HALF_LANES;
use super::lower::{Forms, Lowerer};
use super::step::{Arg, Place, RAX, RBP, RCX, RDX, Step};
use super::vector::Form;
use crate::backend::native::machine::{Access, Class, VReg};
use crate::ir::{LANES, Op, Value};
use iced_x86::Code::*;
use std::array::from_fn;

/// Below this a constant becomes a displacement. The rest of the offset may then be negative, but fits 32 signed bits.
pub const MAX_DISPLACEMENT: u32 = 1 << 30;

#[derive(Clone, Copy)]
enum Base {
    Frame,
    Uniform(VReg),
    /// Two vectors, with the pointers of lanes 0, 1, 4 and 5, and of the others.
    Varying([VReg; 2]),
}

#[derive(Clone, Copy)]
enum Index {
    None,
    Uniform(VReg),
    /// A vector of words, and the lane of it that each lane takes. The base is then the same for all.
    Varying {
        words: VReg,
        sources: [u8; LANES],
        is_signed: bool,
    },
}

/// The address of each lane.
#[derive(Clone, Copy)]
pub struct Addresses {
    base: Base,
    index: Index,
    displacements: [i32; LANES],
}

/// Addresses that can be taken out of their vectors.
#[derive(Clone, Copy)]
pub struct Opened {
    addresses: Addresses,
    /// The upper half of each vector, moved to the lower, if a lane needs that.
    upper_halves: [Option<VReg>; 2],
}

impl Addresses {
    /// Whether, in each run of `lanes` lanes, an address is `bytes` past that of the lane before.
    pub fn has_stride_within(&self, lanes: usize, bytes: i32) -> bool {
        let follows = |lane: usize| {
            let first = lane / lanes * lanes;
            let has_same_index =
                !matches!(self.index, Index::Varying { sources, .. } if sources[lane] != sources[first]);
            has_same_index && self.displacements[lane] == self.displacements[first] + (lane - first) as i32 * bytes
        };
        !matches!(self.base, Base::Varying(_)) && (0..LANES).all(follows)
    }

    pub fn has_stride(&self, bytes: i32) -> bool {
        self.has_stride_within(LANES, bytes)
    }
}

impl Lowerer<'_> {
    pub fn addresses(&mut self, mut base: Value, offset: Value) -> Addresses {
        let function = self.function;
        let (mut rest, lanes) = match function.split_constant(offset) {
            (rest, lanes) if lanes.iter().all(|&lane| lane < MAX_DISPLACEMENT) => (rest, lanes),
            _ => (Some(offset), [0; LANES]),
        };
        let is_signed =
            rest.is_some_and(|rest| rest != offset && self.survey.facts[rest.index()].max > i32::MAX as u32);
        let mut is_varying = rest.is_some_and(|rest| self.survey.uniformity.is_varying(rest));
        if rest.is_none() && function[base].op == Op::Offset && !self.is_from_afar(base) {
            (base, rest, is_varying) = (function[base].args[0], Some(function[base].args[1]), false);
        }
        let is_scattered = self.survey.uniformity.is_scattered(function, base);
        let index = match rest {
            None => Index::None,
            Some(_) if is_varying && is_scattered => Index::None,
            Some(rest) if is_varying => self.varying_index(rest, is_signed),
            Some(rest) if is_signed => Index::Uniform(self.wide(rest)),
            Some(rest) => Index::Uniform(self.scalar(rest)),
        };
        let (base, start) = match (function[base].op, rest) {
            (Op::Private, _) => (Base::Frame, self.links.frame.private),
            (_, Some(rest)) if is_scattered && is_varying => (Base::Varying(self.advanced(base, rest, is_signed)), 0),
            _ if is_scattered => (Base::Varying(self.registers_of(base)), 0),
            _ => (Base::Uniform(self.scalar(base)), 0),
        };
        Addresses { base, index, displacements: lanes.map(|lane| (start + lane) as i32) }
    }

    /// Each lane's pointer plus its offset.
    fn advanced(&mut self, pointers: Value, offsets: Value, is_signed: bool) -> [VReg; 2] {
        let pointers = self.registers_of(pointers);
        let low = self.vector(offsets);
        let high = match is_signed {
            true => self.aside(|l| l.compute(Form(VEX_Vpsrad_ymm_ymm_imm8, None, low, Some(31)))),
            false => self.pooled([0; LANES]),
        };
        let codes = [VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256];
        from_fn(|half| {
            let offsets = self.aside(|l| l.compute(Form(codes[half], Some(low), high, None)));
            self.aside(|l| l.compute(Form(VEX_Vpaddq_ymm_ymm_ymmm256, Some(offsets), pointers[half], None)))
        })
    }

    /// A fixed permutation need not be made, and shows which lanes share their index.
    fn varying_index(&mut self, index: Value, is_signed: bool) -> Index {
        let inst = &self.function[index];
        let order = (inst.op == Op::Permute).then(|| self.function.constant_lanes(inst.args[1])).flatten();
        let (words, sources) = match order {
            Some(order) => (inst.args[0], order.map(|lane| (lane as usize % LANES) as u8)),
            None => (index, from_fn(|lane| lane as u8)),
        };
        Index::Varying { words: self.vector(words), sources, is_signed }
    }

    /// The forms of an `Op::Pointer`: that of the first lane, or those of all.
    pub fn define_pointers(&mut self, value: Value, forms: Forms) {
        let words = &self.function[value].args;
        let codes = [VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256];
        for (result, code) in [forms.vector, forms.second].into_iter().flatten().zip(codes) {
            let [low, high] = [words[0], words[1]].map(|word| self.vector(word));
            self.write_form(result, Form(code, Some(low), high, None));
        }
        if let Some(scalar) = forms.scalar {
            self.define_scalar(value, scalar);
        }
    }

    /// Readies addresses for [`Self::two_addresses`].
    pub fn open(&mut self, addresses: Addresses) -> Opened {
        let vectors = match (addresses.base, addresses.index) {
            (Base::Varying(pointers), _) => pointers.map(Some),
            (_, Index::Varying { words, sources, .. }) => {
                [sources.iter().any(|&source| usize::from(source) >= HALF_LANES).then_some(words), None]
            }
            _ => [None; 2],
        };
        let upper_halves = vectors.map(|vector| Some(self.upper_half(vector?)));
        Opened { addresses, upper_halves }
    }

    /// A vector whose lower half is the upper one of `vector`.
    pub fn upper_half(&mut self, vector: VReg) -> VReg {
        self.aside(|l| {
            let half = l.vreg(Class::Vector);
            let source = l.read(vector);
            let result = l.write(half);
            l.finish(VEX_Vextractf128_xmmm128_ymm_imm8, &[Arg::Xmm(result), Arg::Ymm(source), Arg::Imm(1)]);
            half
        })
    }

    /// The operand whose lower half has `lane` of the first or the second vector.
    fn half_with(&mut self, opened: &Opened, (position, vector): (usize, VReg), lane: usize) -> Arg {
        let upper = opened.upper_halves[position].filter(|_| lane >= HALF_LANES);
        Arg::Xmm(self.read(upper.unwrap_or(vector)))
    }

    /// Takes the first or the second 64 bits of `half`.
    fn extract_pair(&mut self, to: Place, half: Arg, pair: usize) {
        match pair {
            0 => self.step(VEX_Vmovq_rm64_xmm, &[Arg::R64(to), half]),
            _ => self.step(VEX_Vpextrq_rm64_xmm_imm8, &[Arg::R64(to), half, Arg::Imm(1)]),
        }
    }

    /// Puts the part of its address that is a lane's own, if it has one, into `to`.
    fn extract(&mut self, opened: &Opened, lane: usize, to: Place) {
        match (opened.addresses.base, opened.addresses.index) {
            (Base::Varying(pointers), _) => {
                let position = lane / 2 % 2;
                let half = self.half_with(opened, (position, pointers[position]), lane);
                self.extract_pair(to, half, lane % 2);
            }
            (_, Index::Varying { words, sources, is_signed }) => {
                let source = usize::from(sources[lane]);
                let half = self.half_with(opened, (0, words), source);
                match source % HALF_LANES {
                    0 => self.step(VEX_Vmovd_rm32_xmm, &[Arg::R32(to), half]),
                    word => self.step(VEX_Vpextrd_rm32_xmm_imm8, &[Arg::R32(to), half, Arg::Imm(word as i32)]),
                }
                if is_signed {
                    self.step(Movsxd_r64_rm32, &[Arg::R64(to), Arg::R32(to)]);
                }
            }
            _ => {}
        }
    }

    /// The address `skip` bytes past that of `lane`, whose own part is in `own`.
    fn address(&mut self, addresses: &Addresses, (lane, own): (usize, Place), skip: i32) -> Arg {
        let base = match addresses.base {
            Base::Frame => RBP,
            Base::Uniform(base) => self.read(base),
            Base::Varying(_) => own,
        };
        let index = match addresses.index {
            Index::None => None,
            Index::Uniform(index) => Some((self.read(index), 1)),
            Index::Varying { .. } => Some((own, 1)),
        };
        Arg::Mem(base, index, addresses.displacements[lane] + skip)
    }

    /// The addresses `skip` bytes past those of two lanes. It may take steps, `rax` and `rcx`, and it reads vectors.
    pub fn two_addresses(&mut self, opened: &Opened, lanes: [usize; 2], skip: i32) -> [Arg; 2] {
        match opened.addresses.index {
            Index::Varying { words, sources, is_signed }
                if sources[lanes[0]] % 2 == 0 && sources[lanes[1]] == sources[lanes[0]] + 1 =>
            {
                let source = usize::from(sources[lanes[0]]);
                let half = self.half_with(opened, (0, words), source);
                self.extract_pair(RCX, half, source / 2 % 2);
                if is_signed {
                    self.step(Movsxd_r64_rm32, &[Arg::R64(RAX), Arg::R32(RCX)]);
                } else {
                    self.step(Mov_r32_rm32, &[Arg::R32(RAX), Arg::R32(RCX)]);
                }
                self.step(if is_signed { Sar_rm64_imm8 } else { Shr_rm64_imm8 }, &[Arg::R64(RCX), Arg::Imm(32)]);
            }
            _ => {
                self.extract(opened, lanes[0], RAX);
                self.extract(opened, lanes[1], RCX);
            }
        }
        [(lanes[0], RAX), (lanes[1], RCX)].map(|lane| self.address(&opened.addresses, lane, skip))
    }

    /// The address of an `Op::Offset`.
    pub fn offset_address(&mut self, base: Value, bytes: Value) -> Arg {
        let (base, start) = match self.function[base].op {
            Op::Private => (RBP, self.links.frame.private),
            _ => (self.read_scalar(base), 0),
        };
        match self.function.constant(bytes).filter(|&bytes| bytes < MAX_DISPLACEMENT) {
            Some(bytes) => Arg::Mem(base, None, (start + bytes) as i32),
            None => Arg::Mem(base, Some((self.read_scalar(bytes), 1)), start as i32),
        }
    }

    /// The address `skip` bytes past that of lane 0. It may take steps, and `rax`.
    pub fn first_address(&mut self, addresses: Addresses, skip: i32) -> Arg {
        let opened = self.open(addresses);
        self.extract(&opened, 0, RAX);
        self.address(&addresses, (0, RAX), skip)
    }

    pub fn uniform_address(&mut self, base: Value, offset: Value) -> Arg {
        let addresses = self.addresses(base, offset);
        self.first_address(addresses, 0)
    }

    /// The word of `value` in the lane that [`Self::each_lane`] has come to.
    pub fn current_lane(&mut self, value: Value) -> Arg {
        let mut vector = self.vector(value);
        if self.is_pooled(vector) {
            if self.function.constant(value).is_some() {
                return Arg::Lane(self.operand(vector, Access::ReadMemory), 0);
            }
            // An address in the pool can have no index.
            vector = self.aside(|l| l.copy_of(vector));
        }
        Arg::CurrentLane(self.operand(vector, Access::ReadMemory))
    }

    /// One instruction that runs `body` for each lane of an access's mask, with the lane in `rcx`.
    /// `body` gets the base and the lane's offset, and may use `rax` and labels from 2.
    pub fn each_lane(&mut self, args: &[Value], body: impl FnOnce(&mut Self, Place, Place)) {
        let is_scattered = self.survey.uniformity.is_scattered(self.function, args[0]);
        let base_words = is_scattered.then(|| [0, 1].map(|half| self.current_lane(self.function[args[0]].args[half])));
        let base = if is_scattered { self.temp(Class::Scalar) } else { self.read_scalar(args[0]) };
        let offsets = self.current_lane(args[1]);
        let mask = self.vector(self.signs_of(args[3]));
        let mask = self.read(mask);
        let offset = self.temp(Class::Scalar);
        self.step(VEX_Vmovmskps_r32_ymm, &[Arg::R32(RDX), Arg::Ymm(mask)]);
        self.step(Test_rm32_r32, &[Arg::R32(RDX), Arg::R32(RDX)]);
        self.step(Je_rel32_64, &[Arg::Label(1)]);
        self.push_step(Step::Label(0));
        self.step(Tzcnt_r32_rm32, &[Arg::R32(RCX), Arg::R32(RDX)]);
        if let Some([low, high]) = base_words {
            self.step(Mov_r32_rm32, &[Arg::R32(base), high]);
            self.step(Shl_rm64_imm8, &[Arg::R64(base), Arg::Imm(32)]);
            self.step(Mov_r32_rm32, &[Arg::R32(RAX), low]);
            self.step(Or_r64_rm64, &[Arg::R64(base), Arg::R64(RAX)]);
        }
        self.step(Mov_r32_rm32, &[Arg::R32(offset), offsets]);
        body(self, base, offset);
        self.step(VEX_Blsr_r32_rm32, &[Arg::R32(RDX), Arg::R32(RDX)]);
        self.step(Jne_rel32_64, &[Arg::Label(0)]);
        self.push_step(Step::Label(1));
        self.commit();
    }
}
