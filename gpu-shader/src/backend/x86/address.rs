//! The addresses of the lanes of an unchecked access.

use super::HALF_LANES;
use super::lower::{Forms, Lowerer};
use super::step::{Arg, Place, RAX, RBP, RCX, RDX, Step};
use super::vector::Form;
use crate::backend::native::machine::{Access, Class, VReg};
use crate::ir::{LANES, Memory, Op, Value};
use iced_x86::Code::*;
use std::array::from_fn;

/// Below this a constant becomes a displacement. The rest of the offset may then be negative, but fits 32 signed bits.
const MAX_DISPLACEMENT: u32 = 1 << 30;
const TOP_BIT: u32 = 1 << 31;

#[derive(Clone, Copy)]
enum Base<T> {
    Frame,
    Uniform(T),
    /// Two vectors in memory, with the pointers of lanes 0, 1, 4 and 5, and of the others.
    Varying([T; 2]),
}

#[derive(Clone, Copy)]
enum Index<T> {
    None,
    Uniform(T),
    /// A vector of signed words in memory, and the lane of it that each lane takes.
    Varying(T, [u8; LANES]),
}

/// The address of each lane, in terms of values or of the operands of the current instruction.
#[derive(Clone, Copy)]
pub struct Addresses<T = VReg> {
    base: Base<T>,
    index: Index<T>,
    displacements: [i32; LANES],
}

impl Addresses {
    /// Whether, in each run of `lanes` lanes, an address is `bytes` past that of the lane before.
    pub fn has_stride_within(&self, lanes: usize, bytes: i32) -> bool {
        let follows = |lane: usize| {
            let first = lane / lanes * lanes;
            let has_same_index = !matches!(self.index, Index::Varying(_, sources) if sources[lane] != sources[first]);
            has_same_index && self.displacements[lane] == self.displacements[first] + (lane - first) as i32 * bytes
        };
        !matches!(self.base, Base::Varying(_)) && (0..LANES).all(follows)
    }

    pub fn has_stride(&self, bytes: i32) -> bool {
        self.has_stride_within(LANES, bytes)
    }
}

impl Lowerer<'_> {
    pub fn addresses(&mut self, mut base: Value, offset: Value, memory: Memory) -> Addresses {
        let function = self.function;
        let (mut rest, lanes) = match function.split_constant(offset) {
            (rest, lanes) if lanes.iter().all(|&lane| lane < MAX_DISPLACEMENT) => (rest, lanes),
            _ => (Some(offset), [0; LANES]),
        };
        let is_signed = rest.is_some_and(|rest| rest != offset);
        let mut is_varying = rest.is_some_and(|rest| self.uniformity.is_varying(rest));
        if rest.is_none() && function[base].op == Op::Offset && !self.is_from_afar(base) {
            (base, rest, is_varying) = (function[base].args[0], Some(function[base].args[1]), false);
        }
        let index = match rest {
            None => Index::None,
            Some(rest) if is_varying => self.varying_index(rest),
            Some(rest) if is_signed => Index::Uniform(self.wide(rest)),
            Some(rest) => Index::Uniform(self.scalar(rest)),
        };
        let (base, start) = match function[base].op {
            Op::Private => (Base::Frame, self.links.frame.private),
            _ if self.uniformity.is_scattered(function, base) => (Base::Varying(self.registers_of(base)), 0),
            _ => (Base::Uniform(self.scalar(base)), 0),
        };
        let addresses = Addresses { base, index, displacements: lanes.map(|lane| (start + lane) as i32) };
        let is_small = memory == Memory::Guarded || rest.is_none_or(|rest| self.facts[rest.index()].max < TOP_BIT);
        if is_signed || is_small { addresses } else { self.with_signed_index(addresses) }
    }

    /// Takes 2^31 from an unsigned index, and adds it to the base. On Zen 3, a gather that reads its indices back with
    /// anything but `movsxd` takes a third longer.
    fn with_signed_index(&mut self, addresses: Addresses) -> Addresses {
        let Index::Varying(indices, sources) = addresses.index else { return addresses };
        let base = match addresses.base {
            Base::Frame => return addresses,
            Base::Uniform(base) => Base::Uniform(self.aside(|l| {
                let moved = l.vreg(Class::Scalar);
                let source = l.read(base);
                let result = l.write(moved);
                l.finish(Lea_r64_m, &[Arg::R64(result), Arg::Mem(source, None, i32::MAX)]);
                moved
            })),
            Base::Varying(bases) => {
                let step = self.pooled(bytemuck::cast([i32::MAX as u64; 4]));
                let moved = |base| self.aside(|l| l.compute(Form(VEX_Vpaddq_ymm_ymm_ymmm256, Some(base), step, None)));
                Base::Varying(bases.map(moved))
            }
        };
        let top_bits = self.pooled([TOP_BIT; LANES]);
        let indices = self.aside(|l| l.compute(Form(VEX_Vpxor_ymm_ymm_ymmm256, Some(indices), top_bits, None)));
        // No immediate holds 2^31, so the base is one short.
        let displacements = addresses.displacements.map(|displacement| displacement + 1);
        Addresses { base, index: Index::Varying(indices, sources), displacements }
    }

    /// A fixed permutation need not be made, and shows which lanes share their index.
    fn varying_index(&mut self, index: Value) -> Index<VReg> {
        let inst = &self.function[index];
        match (inst.op == Op::Permute).then(|| self.function.constant_lanes(inst.args[1])).flatten() {
            Some(order) => Index::Varying(self.vector(inst.args[0]), order.map(|lane| (lane as usize % LANES) as u8)),
            None => Index::Varying(self.vector(index), from_fn(|lane| lane as u8)),
        }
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

    /// Makes what the addresses need operands of the current instruction.
    pub fn bind(&mut self, addresses: Addresses) -> Addresses<Place> {
        let index = match addresses.index {
            Index::None => Index::None,
            Index::Uniform(index) => Index::Uniform(self.read(index)),
            Index::Varying(indices, sources) => Index::Varying(self.operand(indices, Access::ReadMemory), sources),
        };
        let base = match addresses.base {
            Base::Frame => Base::Frame,
            Base::Uniform(base) => Base::Uniform(self.read(base)),
            Base::Varying(bases) => Base::Varying(bases.map(|vector| self.operand(vector, Access::ReadMemory))),
        };
        Addresses { base, index, displacements: addresses.displacements }
    }

    /// The address `skip` bytes past that of `lane`. It may take steps, and `rax` and `rdx`.
    pub fn lane_address(&mut self, addresses: &Addresses<Place>, lane: usize, skip: i32) -> Arg {
        let index = match addresses.index {
            Index::None => None,
            Index::Uniform(index) => Some((index, 1)),
            Index::Varying(indices, sources) => {
                self.step(Movsxd_r64_rm32, &[Arg::R64(RAX), Arg::Lane(indices, sources[lane])]);
                Some((RAX, 1))
            }
        };
        let base = match addresses.base {
            Base::Frame => RBP,
            Base::Uniform(base) => base,
            Base::Varying(bases) => {
                let word = lane / HALF_LANES * HALF_LANES + lane % 2 * 2;
                self.step(Mov_r64_rm64, &[Arg::R64(RDX), Arg::Lane(bases[lane / 2 % 2], word as u8)]);
                RDX
            }
        };
        Arg::Mem(base, index, addresses.displacements[lane] + skip)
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

    pub fn first_address(&mut self, addresses: Addresses, skip: i32) -> Arg {
        let bound = self.bind(addresses);
        self.lane_address(&bound, 0, skip)
    }

    pub fn uniform_address(&mut self, base: Value, offset: Value) -> Arg {
        let addresses = self.addresses(base, offset, Memory::Shared);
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
        let is_scattered = self.uniformity.is_scattered(self.function, args[0]);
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
