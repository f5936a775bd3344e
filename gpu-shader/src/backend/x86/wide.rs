//! Registers of sixteen lanes, which hold both subgroups of a batch.
//!
//! The register of a pair is also that of its first value, since an instruction for eight lanes reads the lower half.
//! What has no wide form, such as a gather, is done for each subgroup, and its results are *packed*.

use super::lower::{Lowerer, Pack};
use super::pairs::{Both, Role, place_of};
use super::step::{Arg, Place};
use crate::backend::native::condition::{Condition, Test};
use crate::backend::native::machine::{Access, Class, Item, VReg};
use crate::ir::{ALL_LANES, Binary, Op, Unary, Value, Var};
use iced_x86::Code::*;

impl Lowerer<'_> {
    pub fn role(&self, value: Value) -> Role {
        self.roles.get(value.index()).copied().unwrap_or(Role::Alone)
    }

    /// A register as wide as the operation that is being selected.
    pub fn view(&self, place: Place) -> Arg {
        if self.is_operation_wide { Arg::Zmm(place) } else { Arg::Ymm(place) }
    }

    /// A register as wide as any value of the function.
    pub fn whole(&self, place: Place) -> Arg {
        if self.is_wide() { Arg::Zmm(place) } else { Arg::Ymm(place) }
    }

    /// An input of the operation that is being selected. One for eight lanes has the same value twice.
    pub fn input(&mut self, x: Both) -> VReg {
        if self.is_operation_wide { self.both(x) } else { self.vector(x[0]) }
    }

    fn both(&mut self, both: Both) -> VReg {
        let [low, high] = both.map(|value| self.canonical(value));
        if let [Some(low), Some(high)] = [low, high].map(|value| self.constant_lanes(value)) {
            return self.pooled_halves([low, high]);
        }
        if self.role(low) == Role::First(high) || (low == high && self.role(low) == Role::Doubled) {
            return self.vector(low);
        }
        let halves = [low, high].map(|value| self.vector(value));
        let computed = [low, high].into_iter().filter(|&value| !self.function[value].op.is_constant());
        let places = computed.map(|value| place_of(self.function, &self.roles, value));
        let (earlier, later) = (places.clone().min(), places.max());
        // Packing where the halves are made serves all users, and runs no more often than they change.
        match earlier.zip(later).filter(|&(earlier, later)| self.survey.home(earlier) == self.survey.home(later)) {
            Some((_, later)) => self.pack_after(later, halves),
            None => {
                let result = self.vreg(Class::Vector);
                self.aside(|l| l.pack(Pack { halves, result }));
                result
            }
        }
    }

    fn pack_after(&mut self, place: Value, halves: [VReg; 2]) -> VReg {
        if let Some(known) = self.packs.get(&place).into_iter().flatten().find(|pack| pack.halves == halves) {
            return known.result;
        }
        let result = self.vreg(Class::Vector);
        self.packs.entry(place).or_default().push(Pack { halves, result });
        result
    }

    pub fn pack(&mut self, Pack { halves: [low, high], result }: Pack) {
        let low = self.read(low);
        let high = self.operand(high, Access::ReadAny);
        let result = self.write(result);
        let args = [Arg::Zmm(result), Arg::Zmm(low), Arg::Ymm(high), Arg::Imm(1)];
        self.finish(EVEX_Vinsertf64x4_zmm_k1z_zmm_ymmm256_imm8, &args);
    }

    /// Makes the wanted forms of a pair's values from its register.
    fn spread_pair(&mut self, pair: VReg, both: Both) {
        let [first, second] = both.map(|value| self.forms[value.index()]);
        self.spread_vector(pair, first);
        if second.is_wanted() {
            let upper = self.or_new(second.vector, Class::Vector);
            let source = self.read(pair);
            let result = self.write(upper);
            self.finish(EVEX_Vextractf64x4_ymmm256_k1z_zmm_imm8, &[Arg::Ymm(result), Arg::Zmm(source), Arg::Imm(1)]);
            self.spread_vector(upper, second);
        }
    }

    /// Computes a pair, or a doubled value, which is given twice.
    pub fn define_wide(&mut self, both: Both, result: VReg) {
        self.is_operation_wide = true;
        self.define_lanes(both, result);
        self.is_operation_wide = false;
    }

    pub fn define_pair(&mut self, both: Both) {
        if both.iter().any(|value| self.forms[value.index()].is_wanted()) {
            let pair = self.or_new(self.forms[both[0].index()].vector, Class::Vector);
            self.define_wide(both, pair);
            self.spread_pair(pair, both);
        }
    }

    /// Adds the steps that put `condition` in the flags, if it says that a pair of masks holds nowhere, or everywhere.
    pub fn test_pair(&mut self, condition: Value) -> Option<Condition> {
        let function = self.function;
        let args_of = |value: Value, op| (function[value].op == op).then(|| &function[value].args);
        let sides = args_of(condition, Op::Binary(Binary::IEq))?;
        let (joining, test) = match function.constant(sides[1])? {
            0 => (Binary::Or, Test::Equal),
            ALL_LANES => (Binary::And, Test::Below),
            _ => return None,
        };
        let masks = args_of(args_of(sides[0], Op::Ballot)?[0], Op::Binary(joining))?;
        let mut orders = [[masks[0], masks[1]], [masks[1], masks[0]]].into_iter();
        let pair = orders.find(|&[low, high]| self.role(low) == Role::First(high))?;
        let signs = self.made_by(pair, Op::Unary(Unary::IsNegative)).map_or(pair, |args| args[0]);
        let signs = self.both(signs);
        let signs = self.read(signs);
        self.step(EVEX_Vpmovd2m_kr_zmm, &[Arg::Mask, Arg::Zmm(signs)]);
        self.step(VEX_Kortestw_kr_kr, &[Arg::Mask; 2]);
        Some(Condition { test, negated: false })
    }

    /// The pair that a phi belongs to, and the variables of both its phis.
    pub fn pair_of_phi(&self, phi: Value) -> Option<(Both, [Var; 2])> {
        let both = match self.role(phi) {
            Role::First(second) => [phi, second],
            Role::Second(first) => [first, phi],
            Role::Alone | Role::Doubled => return None,
        };
        let [Op::Get(first), Op::Get(second)] = both.map(|value| self.function[value].op) else { return None };
        Some((both, [first, second]))
    }

    /// The earlier of the two phis stands for both.
    pub fn get_pair(&mut self, at: Value, both: Both, vars: [Var; 2]) {
        if at == both[0].min(both[1]) {
            let pair = self.or_new(self.forms[both[0].index()].vector, Class::Vector);
            self.push_item(Item::Get(vars[0], pair));
            self.spread_pair(pair, both);
        }
    }

    /// The later of the two `Set`s on an edge stands for both.
    pub fn set_pair(&mut self, (at, var): (Value, Var), vars: [Var; 2]) {
        let edge = self.survey.phis.sets[var.index()].partition_point(|&set| set < at);
        let sets = vars.map(|var| self.survey.phis.sets[var.index()][edge]);
        if at == sets[0].max(sets[1]) {
            let pair = self.both(sets.map(|set| self.function[set].args[0]));
            self.push_item(Item::Set(vars[0], pair));
        }
    }
}
