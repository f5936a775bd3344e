//! The addresses of the lanes of an unchecked access. Those that differ are taken out of their vectors two at a time.

use super::HALF_LANES;
use super::assembler::{Assembler, FRAME};
use super::lower::Lowerer;
use super::step::{on_two, read, write};
use crate::backend::native::machine::{Class, Operand, VReg};
use crate::ir::{LANES, Op, Value};
use std::array::from_fn;

/// Below this a constant becomes a displacement. The rest of the offset may then be negative, but fits 32 signed bits.
const MAX_DISPLACEMENT: u32 = 1 << 30;
/// Where an index is added to its base.
const SUM: u8 = 15;

/// How the index of a [`Place`] is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Index {
    None,
    Unsigned,
    Signed,
}

/// The address of one lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    /// The base and the index. A place with no index has its base twice.
    registers: [VReg; 2],
    index: Index,
    pub displacement: u32,
}

impl Place {
    /// The operands of an access to it, after which that has one of its own.
    pub fn operands(self, own: Operand) -> [Operand; 3] {
        [read(self.registers[0]), read(self.registers[1]), own]
    }

    /// A register to which only the displacement is left to add.
    pub fn base(self, a: &mut Assembler, base: u8, index: u8) -> u8 {
        match self.index {
            Index::None => return base,
            Index::Unsigned => arm!(a; add XSP(SUM), XSP(base), W(index), uxtw),
            Index::Signed => arm!(a; add XSP(SUM), XSP(base), W(index), sxtw),
        }
        SUM
    }

    /// Loads 4, 8 or 16 bytes into a vector register.
    pub fn load(self, a: &mut Assembler, [base, index, to]: [u8; 3], bytes: u32) {
        match (self.index, self.displacement, bytes) {
            (Index::Unsigned, 0, 4) => arm!(a; ldr S(to), [X(base), W(index), uxtw]),
            (Index::Unsigned, 0, 8) => arm!(a; ldr D(to), [X(base), W(index), uxtw]),
            (Index::Unsigned, 0, _) => arm!(a; ldr Q(to), [X(base), W(index), uxtw]),
            _ => {
                let base = self.base(a, base, index);
                a.load(to, bytes, base, self.displacement);
            }
        }
    }

    pub fn past(self, bytes: u32) -> Self {
        Self { displacement: self.displacement + bytes, ..self }
    }
}

/// Whether each place is `bytes` past the one before.
pub fn has_stride(places: &[Place], bytes: u32) -> bool {
    places.windows(2).all(|pair| pair[1] == pair[0].past(bytes))
}

#[derive(Clone, Copy)]
enum Base {
    Uniform(VReg),
    /// The words of each lane's own pointer.
    Scattered([Value; 2]),
}

/// The addresses of all lanes. What a half needs is taken out of its vectors when that is first asked for.
pub struct Addresses {
    base: Base,
    /// The words that differ between lanes, and the lane of them that each lane takes.
    indices: Option<(Value, [usize; LANES])>,
    /// What all lanes add.
    common: Option<VReg>,
    index: Index,
    displacements: [u32; LANES],
    /// Each two words of `indices`, once they are in a general register, and then the second of them alone.
    taken: [Option<VReg>; LANES],
}

impl Lowerer<'_> {
    pub fn addresses(&mut self, base: Value, offset: Value) -> Addresses {
        self.addresses_of(base, offset, false)
    }

    /// With `is_uniform`, the first lane's offset counts for all.
    fn addresses_of(&mut self, base: Value, offset: Value, is_uniform: bool) -> Addresses {
        let function = self.function;
        let (rest, mut displacements) = match function.split_constant(offset) {
            (rest, lanes) if lanes.iter().all(|&lane| lane < MAX_DISPLACEMENT) => (rest, lanes),
            _ => (Some(offset), [0; LANES]),
        };
        let index = match rest {
            None => Index::None,
            Some(rest) if rest != offset && self.survey.facts[rest.index()].max > i32::MAX as u32 => Index::Signed,
            Some(_) => Index::Unsigned,
        };
        let base = if self.survey.uniformity.is_scattered(function, base) {
            Base::Scattered([0, 1].map(|word| function[base].args[word]))
        } else if function[base].op == Op::Private {
            displacements = displacements.map(|lane| lane + self.links.frame.private);
            let frame = self.vreg(Class::Scalar);
            self.emit([write(frame)], |a, [frame]| arm!(a; mov X(frame), X(FRAME)));
            Base::Uniform(frame)
        } else {
            Base::Uniform(self.scalar(base))
        };
        let indices =
            rest.filter(|&rest| !is_uniform && self.is_varying(rest)).map(|rest| self.without_fixed_permutation(rest));
        let common = rest.filter(|_| indices.is_none()).map(|rest| self.scalar(rest));
        let mut addresses = Addresses { base, indices, common, index, displacements, taken: [None; _] };
        // Several accesses then need no sum each.
        if let (Base::Uniform(base), Some(common)) = (base, common) {
            let sum = self.vreg(Class::Scalar);
            let place = Place { registers: [base, common], index, displacement: 0 };
            self.emit(place.operands(write(sum)), move |a, [base, common, sum]| match place.index {
                Index::Signed => arm!(a; add XSP(sum), XSP(base), W(common), sxtw),
                _ => arm!(a; add X(sum), X(base), X(common)),
            });
            addresses = Addresses { base: Base::Uniform(sum), common: None, index: Index::None, ..addresses };
        }
        addresses
    }

    /// A fixed permutation need not be made, and shows which lanes share their index.
    fn without_fixed_permutation(&self, index: Value) -> (Value, [usize; LANES]) {
        let inst = &self.function[index];
        match (inst.op == Op::Permute).then(|| self.function.constant_lanes(inst.args[1])).flatten() {
            Some(order) => (inst.args[0], order.map(|lane| lane as usize % LANES)),
            None => (index, from_fn(|lane| lane)),
        }
    }

    /// The first or the second 64 bits of a vector.
    fn take_pair(&mut self, vector: VReg, pair: usize) -> VReg {
        let result = self.vreg(Class::Scalar);
        self.emit([read(vector), write(result)], move |a, [vector, result]| match pair {
            0 => arm!(a; fmov X(result), D(vector)),
            _ => arm!(a; umov X(result), V(vector).D[1]),
        });
        result
    }

    /// A register whose low word is that of `lane`.
    fn take_index(&mut self, taken: &mut [Option<VReg>; LANES], words: Value, lane: usize) -> VReg {
        if let Some(index) = taken[lane] {
            return index;
        }
        let index = if lane.is_multiple_of(2) {
            let half = self.half(words, lane / HALF_LANES);
            self.take_pair(half, lane / 2 % 2)
        } else {
            let pair = self.take_index(taken, words, lane - 1);
            let index = self.vreg(Class::Scalar);
            self.one_into(index, |a, index, pair| arm!(a; lsr X(index), X(pair), 32), pair);
            index
        };
        *taken[lane].insert(index)
    }

    /// The places of the lanes of a half.
    pub fn places(&mut self, addresses: &mut Addresses, half: usize) -> [Place; HALF_LANES] {
        let bases = match addresses.base {
            Base::Uniform(base) => [base; HALF_LANES],
            Base::Scattered(words) => {
                let [low, high] = words.map(|word| self.half(word, half));
                let pairs = [self.two(on_two!(zip1 S4), low, high), self.two(on_two!(zip2 S4), low, high)];
                from_fn(|lane| self.take_pair(pairs[lane / 2], lane % 2))
            }
        };
        from_fn(|own| {
            let lane = half * HALF_LANES + own;
            let index =
                addresses.indices.map(|(words, sources)| self.take_index(&mut addresses.taken, words, sources[lane]));
            let index = index.or(addresses.common).unwrap_or(bases[own]);
            Place {
                registers: [bases[own], index],
                index: addresses.index,
                displacement: addresses.displacements[lane],
            }
        })
    }

    /// The place of a uniform offset.
    pub fn uniform_place(&mut self, base: Value, offset: Value) -> Place {
        let mut addresses = self.addresses_of(base, offset, true);
        self.places(&mut addresses, 0)[0]
    }
}
