//! Gives NaNs the bits that they have on x86, with no test after each operation.
//!
//! Both CPUs pass a NaN on, but one that an operation makes is negative on x86 and positive on Arm. So arithmetic works on
//! *flipped* floats, whose NaNs are quiet and have the other sign. A float is flipped where it enters a chain of
//! arithmetic, and again where something sees its bits. Numbers are the same in both forms.

use super::ranges::Range;
use crate::ir::{Binary, Facts, Function, Inst, Op, Unary, Value};
use crate::passes::Phis;
use smallvec::SmallVec;

pub const SIGN: u32 = 1 << 31;

/// A form of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    Flipped,
}

/// What an instruction needs of an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Bits,
    /// It is an operand of arithmetic.
    Flipped,
    /// Only whether it is a NaN counts.
    Either,
    /// It becomes the result, in whichever form is wanted of that.
    Passed,
}

/// Where the NaNs of a value may come from. With neither, it has none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Origins {
    pub arithmetic: bool,
    /// Flipping these would lose bits, since they may not be floats at all.
    pub elsewhere: bool,
}

impl Origins {
    /// Whether each form has to be made by itself.
    pub fn are_mixed(self) -> bool {
        self.arithmetic && self.elsewhere
    }
}

pub fn is_arithmetic(op: Op) -> bool {
    use {Binary::*, Unary::*};
    matches!(op, Op::Fused(_) | Op::Bilinear | Op::Binary(FAdd | FSub | FMul | FDiv))
        || matches!(op, Op::Unary(Sqrt | Floor | Ceil | Trunc | Round | RoundToHalf))
}

pub fn need(function: &Function, facts: &[Facts], inst: &Inst, position: usize) -> Need {
    use Binary::*;
    let is_mask = |position: usize| function[inst.args[position]].op == Op::Unary(Unary::MaskToWord);
    match (inst.op, position) {
        (Op::Bilinear, 0..3) => Need::Bits,
        (op, _) if is_arithmetic(op) => Need::Flipped,
        (Op::Binary(FEq | FNe | FLt | FLe), _) | (Op::Binary(FMin | FMax), 0) => Need::Either,
        (Op::Unary(Unary::TruncToInt | Unary::RoundToInt), _) => Need::Either,
        (Op::Select | Op::Binary(FMin | FMax), 1..) | (Op::Permute | Op::Set(_), 0) => Need::Passed,
        (Op::Unary(Unary::FlushDenormal), _) => Need::Passed,
        (Op::Binary(Xor), 0) if facts[inst.args[1].index()].possible_bits() == SIGN => Need::Passed,
        (Op::Binary(And), _) if is_mask(1 - position) && !is_mask(position) => Need::Passed,
        (Op::Binary(AndNot), 1) if is_mask(0) => Need::Passed,
        _ => Need::Bits,
    }
}

pub struct Nans {
    origins: Vec<Origins>,
    /// For a value with mixed origins, whether anything sees its bits.
    is_seen: Vec<bool>,
}

impl Nans {
    /// `is_scalar` tells the phis that lie in general registers, where nothing is flipped.
    pub fn new(
        function: &Function,
        (facts, ranges): (&[Facts], &[Option<Range>]),
        phis: &Phis,
        is_scalar: &[bool],
    ) -> Self {
        let count = function.insts.len();
        let mut nans = Self { origins: vec![Origins::default(); count], is_seen: vec![false; count] };
        let mut sources = vec![SmallVec::<[Value; 2]>::new(); count];
        let mut seen = Vec::new();
        for (at, inst) in function.iter() {
            for (position, &arg) in inst.args.iter().enumerate() {
                match need(function, facts, inst, position) {
                    Need::Passed if matches!(inst.op, Op::Set(var) if is_scalar[var.index()]) => seen.push(arg),
                    Need::Passed => sources[at.index()].push(arg),
                    Need::Bits => seen.push(arg),
                    Need::Flipped | Need::Either => {}
                }
            }
            match inst.op {
                Op::Get(var) if !is_scalar[var.index()] => sources[at.index()] = phis.sets[var.index()].clone(),
                _ if ranges[at.index()].is_some() || !sources[at.index()].is_empty() => {}
                Op::Undefined | Op::Set(_) => {}
                Op::Part(_) => nans.origins[at.index()] = nans.origins[inst.args[0].index()],
                op => {
                    nans.origins[at.index()] = Origins { arithmetic: is_arithmetic(op), elsewhere: !is_arithmetic(op) }
                }
            }
        }
        nans.spread_origins(&sources);
        while let Some(value) = seen.pop() {
            let is_made_apart = nans.origins(value).are_mixed() || matches!(function[value].op, Op::Set(_));
            if is_made_apart && !std::mem::replace(&mut nans.is_seen[value.index()], true) {
                seen.extend_from_slice(&sources[value.index()]);
            }
        }
        nans
    }

    /// Gives each value the origins of those that it passes on. It changes at most twice.
    fn spread_origins(&mut self, sources: &[SmallVec<[Value; 2]>]) {
        let mut users = vec![SmallVec::<[u32; 4]>::new(); sources.len()];
        for (user, sources) in (0..).zip(sources) {
            sources.iter().for_each(|source| users[source.index()].push(user));
        }
        let mut changed: Vec<u32> = (0..sources.len() as u32).collect();
        while let Some(source) = changed.pop() {
            let Origins { arithmetic, elsewhere } = self.origins[source as usize];
            for &user in &users[source as usize] {
                let own = &mut self.origins[user as usize];
                let all = Origins { arithmetic: own.arithmetic | arithmetic, elsewhere: own.elsewhere | elsewhere };
                if std::mem::replace(own, all) != all {
                    changed.push(user);
                }
            }
        }
    }

    pub fn origins(&self, value: Value) -> Origins {
        self.origins[value.index()]
    }

    pub fn is_number(&self, value: Value) -> bool {
        self.origins(value) == Origins::default()
    }

    /// The form that a value has without being flipped for the purpose.
    pub fn own_form(&self, value: Value) -> Form {
        if self.origins(value).arithmetic { Form::Flipped } else { Form::Plain }
    }

    /// The forms in which a phi is carried.
    pub fn forms_of_phi(&self, phi: Value) -> impl Iterator<Item = Form> + use<> {
        let both = self.origins(phi).are_mixed() && self.is_seen[phi.index()];
        std::iter::once(self.own_form(phi)).chain(both.then_some(Form::Plain))
    }
}
