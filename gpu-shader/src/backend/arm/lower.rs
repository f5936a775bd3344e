//! Chooses instructions, walking backwards so that each value is made only in the forms that its users asked for.

use super::assembler::Assembler;
use super::nans::{Form, Nans, Need, SIGN, need};
use super::ranges::{Range, find_ranges};
use super::step::{Half, Listing, OnOne, OnTwo, Step, on_one, on_two, read, write};
use super::{HALF_BYTES, HALF_LANES, HALVES};
use crate::backend::native::condition::Condition;
use crate::backend::native::machine::{Bank, Class, Inst, Item, Operand, Selection, VReg};
use crate::backend::native::survey::{Survey, has_scalar_form, is_only_scalar};
use crate::backend::native::target::Links;
use crate::ir::{Function, MAX_RESULTS, Op, ROW_BYTES, Type, Value, Var};
use rustc_hash::FxHashMap;

/// `x0` to `x8` and `x19` to `x26`, and all vectors but the last two.
const BANKS: [Bank; 2] =
    [Bank { registers: 0x07f8_01ff, bytes: 8 }, Bank { registers: u32::MAX >> 2, bytes: HALF_BYTES }];
/// The rows of the frame through which a loop over lanes takes its operands and gives its results.
pub const LANE_ROWS: u32 = 9;

const REPEAT_SCALAR: OnOne = |a, result, x| arm!(a; dup V(result).S4, W(x));

/// The registers of a value that have been asked for.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub scalar: Option<VReg>,
    /// The halves of each [`Form`]. A double has its four quarters here.
    pub vectors: [Option<VReg>; 4],
}

/// Where a half of a form stands in [`Wanted::vectors`], and among the variables of a phi.
fn place(form: Form, half: usize) -> usize {
    2 * form as usize + half
}

pub struct Lowerer<'a> {
    pub function: &'a Function,
    pub links: &'a Links<'a>,
    pub survey: Survey,
    pub ranges: Vec<Option<Range>>,
    pub nans: Nans,
    pub wanted: Vec<Wanted>,
    /// The instruction that is being selected.
    at: Value,
    /// In reverse order.
    items: Vec<Item>,
    listing: Listing,
    pool_rows: Vec<Option<u32>>,
    constants: FxHashMap<Half, VReg>,
}

pub fn lower(function: &Function, links: &Links) -> (Selection, Listing) {
    let partners = function.partners();
    let mut l = Lowerer::new(function, links);
    for (at, inst) in function.iter().rev() {
        let start = l.items.len();
        l.at = at;
        match inst.op {
            Op::If(odds) => l.branch(inst.args[0], odds),
            Op::Once(flag) => l.once(flag),
            Op::Forget(row) => l.forget(row),
            Op::Else => l.items.push(Item::Else),
            Op::Scope => l.items.push(Item::Scope(at)),
            Op::Loop { .. } => l.items.push(Item::Loop),
            Op::End => l.end(function.insts[partners[at.index()] as usize].op),
            Op::Break(label) => l.items.push(Item::Break(label)),
            Op::Set(var) => l.set(var, inst.args[0]),
            Op::Get(var) => l.get(at, var),
            Op::Signal(signal) => l.signal(signal),
            Op::Barrier => l.barrier(),
            Op::Fence(ordering) => l.fence(ordering),
            Op::Host(target) => l.call_host(target, &inst.args),
            Op::Call { callee, .. } => l.call(at, callee),
            Op::Return => l.pass_in_rows(&inst.args, 0),
            Op::Load { bytes, .. } => l.load(at, bytes),
            Op::Bilinear => l.bilinear(at),
            Op::Prefetch => l.prefetch(inst.args[0], inst.args[1]),
            Op::Store { bytes, .. } => l.store(&inst.args, bytes),
            Op::StoreHalves => l.store_halves(&inst.args),
            Op::Atomic(atomic) => l.atomic(at, atomic),
            Op::Part(_) => {}
            _ if inst.ty == Type::Double => l.define_double(at),
            _ => l.define(at),
        }
        l.items[start..].reverse();
    }
    l.items.reverse();
    let frame_bytes = links.frame.spills + LANE_ROWS * ROW_BYTES;
    (Selection { items: l.items, pool_rows: l.pool_rows, frame_bytes, banks: BANKS }, l.listing)
}

impl<'a> Lowerer<'a> {
    fn new(function: &'a Function, links: &'a Links) -> Self {
        let survey = Survey::of(function);
        let ranges = find_ranges(function, &survey.facts);
        Self {
            function,
            links,
            nans: Nans::new(function, (&survey.facts, &ranges), &survey.phis, &survey.scalar_phis),
            survey,
            ranges,
            wanted: vec![Wanted::default(); function.insts.len()],
            at: Value::default(),
            items: Vec::with_capacity(2 * function.insts.len()),
            listing: Listing::default(),
            pool_rows: Vec::new(),
            constants: FxHashMap::default(),
        }
    }

    pub fn vreg(&mut self, class: Class) -> VReg {
        self.pool_rows.push(None);
        VReg::new(self.pool_rows.len() - 1, class)
    }

    pub fn or_new(&mut self, vreg: Option<VReg>, class: Class) -> VReg {
        vreg.unwrap_or_else(|| self.vreg(class))
    }

    /// A vector that the pool holds.
    pub fn pooled(&mut self, words: Half) -> VReg {
        *self.constants.entry(words).or_insert_with(|| {
            self.pool_rows.push(Some(self.listing.pool.len() as u32));
            self.listing.pool.push(words);
            VReg::new(self.pool_rows.len() - 1, Class::Vector)
        })
    }

    pub fn splat(&mut self, word: u32) -> VReg {
        self.pooled([word; HALF_LANES])
    }

    pub fn constant_half(&self, value: Value, half: usize) -> Option<Half> {
        let is_undefined = self.function[value].op == Op::Undefined;
        Some(self.function.constant_lanes(value).or(is_undefined.then_some([0; _]))?.as_chunks().0[half])
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.survey.uniformity.is_varying(value)
    }

    /// The halves that have registers of their own.
    fn halves_of(&self, value: Value) -> std::ops::Range<usize> {
        0..1 + usize::from(self.is_varying(value))
    }

    /// One of [`Wanted::vectors`].
    pub fn ask(&mut self, value: Value, place: usize) -> VReg {
        let vreg = self.or_new(self.wanted[value.index()].vectors[place], Class::Vector);
        *self.wanted[value.index()].vectors[place].insert(vreg)
    }

    /// The value whose register holds a half of a form, and the place of that.
    fn find(&self, value: Value, form: Form, half: usize) -> (Value, usize) {
        let value = self.survey.canonical(self.function, value);
        let form = if self.nans.is_number(value) { Form::Plain } else { form };
        (value, place(form, half % self.halves_of(value).end))
    }

    pub fn in_form(&mut self, value: Value, form: Form, half: usize) -> VReg {
        if form == Form::Plain && self.survey.is_spread_at_use(self.function, value, self.at) {
            let scalar = self.scalar(value);
            return self.one(REPEAT_SCALAR, scalar);
        }
        let Some(words) = self.constant_half(value, half) else {
            let (value, place) = self.find(value, form, half);
            return self.ask(value, place);
        };
        let is_flipped = |word: u32| form == Form::Flipped && f32::from_bits(word).is_nan();
        self.pooled(words.map(|word| if is_flipped(word) { (word | f32::NAN.to_bits()) ^ SIGN } else { word }))
    }

    /// The bits of a half.
    pub fn half(&mut self, value: Value, half: usize) -> VReg {
        self.in_form(value, Form::Plain, half)
    }

    /// A half of an argument of `value`, of which `form` is being made.
    pub fn argument(&mut self, (value, form): (Value, Form), position: usize, half: usize) -> VReg {
        let inst = &self.function[value];
        let arg = inst.args[position];
        let form = match need(self.function, &self.survey.facts, inst, position) {
            Need::Bits => Form::Plain,
            Need::Flipped => Form::Flipped,
            Need::Either => self.nans.own_form(arg),
            Need::Passed => form,
        };
        self.in_form(arg, form, half)
    }

    /// Whether the current instruction, which has not asked for this half yet, is the last to need its register.
    pub fn dies_here(&self, value: Value, form: Form, half: usize) -> bool {
        let (value, place) = self.find(value, form, half);
        !self.function[value].op.is_constant()
            && self.is_varying(value)
            && self.wanted[value.index()].vectors[place].is_none()
    }

    pub fn number(&mut self, number: u64) -> VReg {
        let vreg = self.vreg(Class::Scalar);
        self.emit([write(vreg)], move |a, [result]| a.set(result, number));
        vreg
    }

    /// Lane 0 of `value` in a general register, zero-extended; or a pointer.
    pub fn scalar(&mut self, value: Value) -> VReg {
        if let Some([word, ..]) = self.constant_half(value, 0) {
            return self.number(word.into());
        }
        let index = self.survey.canonical(self.function, value).index();
        let vreg = self.or_new(self.wanted[index].scalar, Class::Scalar);
        *self.wanted[index].scalar.insert(vreg)
    }

    /// Adds an instruction, whose `encode` gets the register of each operand.
    pub fn emit<const N: usize>(&mut self, operands: [Operand; N], encode: impl Fn(&mut Assembler, [u8; N]) + 'static) {
        let code = self.listing.steps.len() as u32;
        let encode = move |a: &mut Assembler, registers: &[u8]| encode(a, std::array::from_fn(|i| registers[i]));
        self.listing.steps.push(Step { encode: Box::new(encode), condition: None });
        self.items.push(Item::Inst(Inst { operands: operands[..].into(), clobbers: false, code }));
    }

    /// Says that the last instruction leaves every register changed.
    pub fn clobber(&mut self) {
        let Some(Item::Inst(inst)) = self.items.last_mut() else { unreachable!("an instruction has just been added") };
        inst.clobbers = true;
    }

    /// Says that the last instruction has set the flags, and opens the construct that they decide.
    pub fn decide(&mut self, condition: Condition, construct: Item) {
        self.listing.steps.last_mut().expect("an instruction has just been added").condition = Some(condition);
        self.items.push(construct);
    }

    pub fn push_item(&mut self, item: Item) {
        self.items.push(item);
    }

    pub fn one_into(&mut self, result: VReg, op: OnOne, x: VReg) {
        self.emit([read(x), write(result)], move |a, [x, result]| op(a, result, x));
    }

    pub fn two_into(&mut self, result: VReg, op: OnTwo, x: VReg, y: VReg) {
        self.emit([read(x), read(y), write(result)], move |a, [x, y, result]| op(a, result, x, y));
    }

    pub fn one(&mut self, op: OnOne, x: VReg) -> VReg {
        let result = self.vreg(Class::Vector);
        self.one_into(result, op, x);
        result
    }

    pub fn two(&mut self, op: OnTwo, x: VReg, y: VReg) -> VReg {
        let result = self.vreg(Class::Vector);
        self.two_into(result, op, x, y);
        result
    }

    /// `-x`, but a NaN keeps its sign.
    pub fn negate_numbers(&mut self, x: VReg) -> VReg {
        let minus_one = self.splat((-1f32).to_bits());
        self.two(on_two!(fmul S4), x, minus_one)
    }

    /// Turns either form of a float into the other.
    pub fn flip_into(&mut self, result: VReg, x: VReg) {
        let negated = self.negate_numbers(x);
        self.one_into(result, on_one!(fneg S4), negated);
    }

    /// Has `make` write the halves of `form` that are needed for all that is wanted of `value`, and makes the rest from them.
    pub fn provide(&mut self, value: Value, form: Form, mut make: impl FnMut(&mut Self, usize, VReg)) {
        let Wanted { scalar, vectors } = self.wanted[value.index()];
        let is_alone = self.nans.origins(value).are_mixed();
        let other = if form == Form::Plain { Form::Flipped } else { Form::Plain };
        for half in self.halves_of(value) {
            let scalar = scalar.filter(|_| half == 0 && (form == Form::Plain || !is_alone));
            let mut derived = vectors[place(other, half)].filter(|_| !is_alone);
            if scalar.is_some() && form == Form::Flipped {
                derived = Some(self.or_new(derived, Class::Vector));
            }
            if vectors[place(form, half)].or(derived).or(scalar).is_none() {
                continue;
            }
            let made = self.ask(value, place(form, half));
            make(self, half, made);
            derived.inspect(|&derived| self.flip_into(derived, made));
            if let Some(scalar) = scalar {
                let plain = derived.filter(|_| form == Form::Flipped).unwrap_or(made);
                self.one_into(scalar, |a, result, x| arm!(a; fmov W(result), S(x)), plain);
            }
        }
    }

    /// Makes the vectors of a value whose scalar has been made.
    pub fn spread_scalar(&mut self, value: Value, scalar: VReg) {
        self.wanted[value.index()].scalar = None;
        self.provide(value, Form::Plain, |l, _, result| l.one_into(result, REPEAT_SCALAR, scalar));
    }

    /// Each result of an instruction that has several, if anything is wanted of it.
    pub fn wanted_results(&self, first: Value) -> [Option<Value>; MAX_RESULTS] {
        let is_wanted = |value: &Value| {
            let Wanted { scalar, vectors } = self.wanted[value.index()];
            scalar.is_some() || vectors.iter().any(Option::is_some)
        };
        std::array::from_fn(|word| self.survey.result(first, word as u8).filter(is_wanted))
    }

    /// As [`Self::provide`] for several results, of which `make` writes one half of all that need it.
    pub fn provide_results(&mut self, first: Value, mut make: impl FnMut(&mut Self, usize, &[Option<VReg>])) {
        let results = self.wanted_results(first);
        let Some(last) = results.iter().rposition(Option::is_some) else { return };
        let form = self.nans.own_form(first);
        for half in self.halves_of(first) {
            let registers = results.map(|result| Some(self.ask(result?, place(form, half))));
            make(self, half, &registers[..=last]);
        }
        results.into_iter().flatten().for_each(|result| self.provide(result, form, |_, _, _| {}));
    }

    fn define(&mut self, value: Value) {
        let inst = &self.function[value];
        let Wanted { scalar, vectors } = self.wanted[value.index()];
        let origins = self.nans.origins(value);
        let prefers_scalar = scalar.is_some() && !self.is_varying(value) && !origins.arithmetic;
        if scalar.is_none() && vectors.iter().all(Option::is_none) {
            return;
        }
        if is_only_scalar(inst) || (prefers_scalar && has_scalar_form(inst.op)) {
            let scalar = self.or_new(scalar, Class::Scalar);
            self.define_scalar(value, scalar);
            return self.spread_scalar(value, scalar);
        }
        for form in std::iter::once(self.nans.own_form(value)).chain(origins.are_mixed().then_some(Form::Plain)) {
            self.provide(value, form, |l, half, result| l.define_half((value, form), half, result));
        }
    }

    fn define_half(&mut self, made @ (value, _): (Value, Form), half: usize, result: VReg) {
        let inst = &self.function[value];
        match inst.op {
            Op::Unary(op) => self.unary(op, made, half, result),
            Op::Binary(op) => self.binary(op, made, half, result),
            Op::Fused(op) => self.fused(op, made, half, result),
            Op::Select => self.select(made, half, result),
            Op::Permute => self.permute(made, half, result),
            Op::Double(op) => self.define_from_double(op, &inst.args, half, result),
            Op::Parameter(position) => self.load_row(u32::from(position) * ROW_BYTES, half, result),
            Op::LoadHalves(_) => self.load_quad(&inst.args[2 * half..], result),
            op => unreachable!("{op:?} has no vector form"),
        }
    }

    /// The allocator's variable for one register of a phi.
    fn variable(var: Var, form: Form, half: usize) -> Var {
        Var(4 * var.0 + place(form, half) as u32)
    }

    fn get(&mut self, phi: Value, var: Var) {
        if self.survey.scalar_phis[var.index()] {
            let scalar = self.or_new(self.wanted[phi.index()].scalar, Class::Scalar);
            self.items.push(Item::Get(Self::variable(var, Form::Plain, 0), scalar));
            return self.spread_scalar(phi, scalar);
        }
        for form in self.nans.forms_of_phi(phi) {
            for half in self.halves_of(phi) {
                let vector = self.ask(phi, place(form, half));
                self.items.push(Item::Get(Self::variable(var, form, half), vector));
            }
            self.provide(phi, form, |_, _, _| {});
        }
    }

    fn set(&mut self, var: Var, x: Value) {
        if self.survey.scalar_phis[var.index()] {
            let scalar = self.scalar(x);
            return self.items.push(Item::Set(Self::variable(var, Form::Plain, 0), scalar));
        }
        let phi = self.survey.gets[var.index()];
        for form in self.nans.forms_of_phi(phi) {
            for half in HALVES.into_iter().take(self.halves_of(phi).end) {
                let vector = self.in_form(x, form, half);
                self.items.push(Item::Set(Self::variable(var, form, half), vector));
            }
        }
    }
}
