//! The addresses of the lanes of an unchecked access.

use super::lower::Lowerer;
use super::step::{Arg, Place, RAX, RBP, RCX, RDX, Step};
use crate::backend::native::machine::{Access, Class, VReg};
use crate::ir::{LANES, Op, Value};
use iced_x86::Code::*;
use std::array::from_fn;

/// Below this a constant becomes a displacement. The rest of the offset may then be negative, but fits 32 signed bits.
const MAX_DISPLACEMENT: u32 = 1 << 30;

#[derive(Clone, Copy)]
enum Index<T> {
    None,
    Uniform(T),
    /// A vector in memory, with one for each lane.
    Varying(T),
}

/// The address of each lane, in terms of values or of the operands of the current instruction.
#[derive(Clone, Copy)]
pub struct Addresses<T = VReg> {
    /// It is none for the frame.
    base: Option<T>,
    index: Index<T>,
    displacements: [i32; LANES],
}

impl Addresses {
    pub fn has_stride(&self, bytes: i32) -> bool {
        !matches!(self.index, Index::Varying(_))
            && self.displacements == from_fn(|lane| self.displacements[0] + lane as i32 * bytes)
    }
}

impl Lowerer<'_> {
    pub fn addresses(&mut self, base: Value, offset: Value) -> Addresses {
        let (rest, lanes) = match self.function.split_constant(offset) {
            (rest, lanes) if lanes.iter().all(|&lane| lane < MAX_DISPLACEMENT) => (rest, lanes),
            _ => (Some(offset), [0; LANES]),
        };
        let index = match rest {
            None => Index::None,
            Some(rest) if self.uniformity.is_varying(rest) => Index::Varying(self.vector(rest)),
            Some(rest) if self.function[rest].op.is_constant() => Index::Uniform(self.scalar(rest)),
            Some(rest) => Index::Uniform(self.wide(rest)),
        };
        let (base, start) = match self.function[base].op {
            Op::Private => (None, self.links.frame.private),
            _ => (Some(self.scalar(base)), 0),
        };
        Addresses { base, index, displacements: lanes.map(|lane| (start + lane) as i32) }
    }

    /// Makes what the addresses need operands of the current instruction.
    pub fn bind(&mut self, addresses: Addresses) -> Addresses<Place> {
        let index = match addresses.index {
            Index::None => Index::None,
            Index::Uniform(index) => Index::Uniform(self.read(index)),
            Index::Varying(indices) => Index::Varying(self.operand(indices, Access::ReadMemory)),
        };
        Addresses { base: addresses.base.map(|base| self.read(base)), index, displacements: addresses.displacements }
    }

    /// The address `skip` bytes past that of `lane`. It may take a step, and `rax`.
    pub fn lane_address(&mut self, addresses: &Addresses<Place>, lane: usize, skip: i32) -> Arg {
        let index = match addresses.index {
            Index::None => None,
            Index::Uniform(index) => Some((index, 1)),
            Index::Varying(indices) => {
                self.step(Movsxd_r64_rm32, &[Arg::R64(RAX), Arg::Lane(indices, lane as u8)]);
                Some((RAX, 1))
            }
        };
        Arg::Mem(addresses.base.unwrap_or(RBP), index, addresses.displacements[lane] + skip)
    }

    pub fn first_address(&mut self, addresses: Addresses, skip: i32) -> Arg {
        let bound = self.bind(addresses);
        self.lane_address(&bound, 0, skip)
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
        let base = self.read_scalar(args[0]);
        let offsets = self.current_lane(args[1]);
        let mask = self.vector(self.signs_of(args[3]));
        let mask = self.read(mask);
        let offset = self.temp(Class::Scalar);
        self.step(VEX_Vmovmskps_r32_ymm, &[Arg::R32(RDX), Arg::Ymm(mask)]);
        self.step(Test_rm32_r32, &[Arg::R32(RDX), Arg::R32(RDX)]);
        self.step(Je_rel32_64, &[Arg::Label(1)]);
        self.push_step(Step::Label(0));
        self.step(Tzcnt_r32_rm32, &[Arg::R32(RCX), Arg::R32(RDX)]);
        self.step(Mov_r32_rm32, &[Arg::R32(offset), offsets]);
        body(self, base, offset);
        self.step(VEX_Blsr_r32_rm32, &[Arg::R32(RDX), Arg::R32(RDX)]);
        self.step(Jne_rel32_64, &[Arg::Label(0)]);
        self.push_step(Step::Label(1));
        self.commit();
    }
}
