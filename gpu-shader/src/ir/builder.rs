//! Builds a function. Instructions are folded and merged as they are added, so emitters need no special cases.
//!
//! Methods take `&self`, which lets calls nest like the formula that they emit. A mask that is given for a word becomes
//! all ones or zero, and a word that is given for a mask holds where it is negative: the builder adds the conversion.

use super::{ALL_LANES, Facts, Family, Function, HostFunction, Inst, LANES, Lanes, Local, Op, QUAD_LANES, ROW_BYTES};
use super::{Origin, Storage, TRUE, Type, Unary, Value, Var};
use gpu_core::memory::OVERREAD_BYTES;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::cell::{Ref, RefCell};
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;

/// A value, or a literal that becomes one.
pub trait Operand: Copy {
    /// The value in `b`.
    fn value(self, b: &Builder) -> Value;
}

impl Operand for Value {
    fn value(self, _: &Builder) -> Value {
        self
    }
}

impl Operand for u32 {
    fn value(self, b: &Builder) -> Value {
        b.word(self)
    }
}

impl Operand for i32 {
    fn value(self, b: &Builder) -> Value {
        b.word(self as u32)
    }
}

impl Operand for f32 {
    fn value(self, b: &Builder) -> Value {
        b.word(self.to_bits())
    }
}

impl Operand for Lanes {
    fn value(self, b: &Builder) -> Value {
        b.emit(if self == [self[0]; LANES] { Op::Const(self[0]) } else { Op::Lanes(self) }, &[])
    }
}

#[derive(Default)]
struct State {
    function: Function,
    facts: Vec<Facts>,
    /// The latest pure instruction with each hash. Keys this small keep the table of a long function in the cache.
    known: FxHashMap<u64, Value>,
    /// Whether the construct around each value is still open.
    visible: Vec<bool>,
    visible_values: Vec<Value>,
    /// Each open construct, and how many values were visible before it.
    open: Vec<(Value, usize)>,
    /// That of the instructions to come.
    origin: Option<Origin>,
}

impl State {
    fn push(&mut self, inst: Inst) -> Value {
        let value = Value(self.function.insts.len() as u32);
        self.facts.push(Facts::of(&inst, &self.facts));
        self.visible.push(true);
        // Constants belong to no construct: back ends read them from a pool.
        if !inst.op.is_constant() {
            self.visible_values.push(value);
        }
        self.function.insts.push(Inst { origin: self.origin, ..inst });
        value
    }

    fn hide_innermost(&mut self) {
        let (_, outer) = *self.open.last().expect("a construct is open");
        self.visible_values.drain(outer..).for_each(|value| self.visible[value.index()] = false);
    }
}

/// A function under construction.
#[derive(Default)]
pub struct Builder(RefCell<State>);

impl Builder {
    /// An empty function.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty function that will replace `old`, and refers to the same storage.
    pub(crate) fn replacing(old: &Function) -> Self {
        let count = old.insts.len();
        let mut state = State::default();
        state.function.storage = old.storage.clone();
        state.function.insts.reserve(count + count / 4);
        state.facts.reserve(count + count / 4);
        state.visible.reserve(count + count / 4);
        state.visible_values.reserve(count);
        state.known.reserve(count);
        Self(RefCell::new(state))
    }

    /// The function, once every construct is closed.
    pub fn finish(self) -> Function {
        let state = self.0.into_inner();
        assert!(state.open.is_empty(), "a construct is still open");
        state.function
    }

    /// What has been built so far. Drop it before adding more.
    pub fn function(&self) -> Ref<'_, Function> {
        Ref::map(self.0.borrow(), |state| &state.function)
    }

    /// How many instructions there are.
    pub fn size(&self) -> usize {
        self.function().insts.len()
    }

    /// The instruction that defines `value`.
    pub fn inst(&self, value: Value) -> Inst {
        self.function()[value].clone()
    }

    /// The word of `value`, if it is the same constant in every lane.
    pub fn constant(&self, value: Value) -> Option<u32> {
        self.function().constant(value)
    }

    pub(crate) fn facts(&self, value: Value) -> Facts {
        self.0.borrow().facts[value.index()]
    }

    /// Whether the construct that defines `value` is still open.
    pub(crate) fn is_visible(&self, value: Value) -> bool {
        self.0.borrow().visible[value.index()]
    }

    /// The instruction, with each argument converted to the type that it takes.
    pub(super) fn typed(&self, op: Op, args: &[Value]) -> Inst {
        let mut args = SmallVec::<[Value; 4]>::from_slice(args);
        let mut function = self.function();
        let passed = op.passed_on();
        // Bits that are only passed on stay masks if they all are, so that their conversions cancel.
        for arg in args.get_mut(passed.clone()).unwrap_or_default() {
            if function[*arg].op == Op::Unary(Unary::MaskToWord) {
                *arg = function[*arg].args[0];
            }
        }
        let ty = function.result_type(op, &args);
        for (position, arg) in args.iter_mut().enumerate() {
            let found = function[*arg].ty;
            let wanted = if passed.contains(&position) { ty } else { function.argument_type(op, position, ty) };
            if matches!((found, wanted), (Type::Word, Type::Mask) | (Type::Mask, Type::Word)) {
                drop(function);
                *arg = if wanted == Type::Mask { self.as_mask(*arg) } else { self.mask_to_word(*arg) };
                function = self.function();
            }
        }
        Inst { op, ty, args, origin: None }
    }

    /// `x` if it is a mask, and otherwise the mask of the lanes where it is negative.
    pub fn as_mask(&self, x: Value) -> Value {
        if self.function().is_mask(x) { x } else { self.is_negative(x) }
    }

    /// Closes the innermost `Scope`, to which nothing breaks, as if it had never been opened.
    pub(crate) fn dissolve_scope(&self) {
        let state = &mut *self.0.borrow_mut();
        let (scope, _) = state.open.pop().expect("a scope is open");
        state.function.insts[scope.index()].op = Op::Nop;
    }

    /// Says what the instructions to come stem from.
    pub(crate) fn set_origin(&self, origin: Option<Origin>) {
        self.0.borrow_mut().origin = origin;
    }

    /// Changes what the instructions can refer to.
    pub(crate) fn with_storage<T>(&self, change: impl FnOnce(&mut Storage) -> T) -> T {
        change(&mut self.0.borrow_mut().function.storage)
    }

    /// Reserves whole rows of private memory, and gives their offset from [`Op::Private`].
    pub fn reserve_private(&self, bytes: u32) -> u32 {
        self.with_storage(|storage| {
            let start = storage.private_bytes;
            storage.private_bytes += bytes.next_multiple_of(ROW_BYTES);
            start
        })
    }

    /// A new local array of at least one word.
    pub fn local(&self, words: u32) -> Local {
        self.with_storage(|storage| {
            storage.locals.push(words.max(1));
            Local(storage.locals.len() as u32 - 1)
        })
    }

    /// Keeps one copy of `words` with the function, and gives the operation that points at them.
    pub fn constants(&self, words: &[u32]) -> Op {
        let padding = std::iter::repeat_n(0, OVERREAD_BYTES / size_of::<u32>());
        let padded: Arc<[u32]> = words.iter().copied().chain(padding).collect();
        self.with_storage(|storage| {
            storage.constants.push(padded);
            Op::Constants(storage.constants.len() as u32 - 1)
        })
    }

    /// Calls the member of `family` that has the uniform `key`, and gives the first `results` words that it returns.
    pub fn call(
        &self,
        (family, key): (&Arc<Family>, [Value; 2]),
        parameters: &[Value],
        results: u8,
        has_effect: bool,
    ) -> SmallVec<[Value; 4]> {
        let position = self.with_storage(|storage| {
            storage.callees.iter().position(|known| known == family).unwrap_or_else(|| {
                storage.callees.push(family.clone());
                storage.callees.len() - 1
            })
        });
        let first = self.emit(Op::Call { callee: position as u16, results, has_effect }, &[&key, parameters].concat());
        (0..results.into()).map(|word| self.part(first, word)).collect()
    }

    /// The same word in every lane.
    pub fn word(&self, word: u32) -> Value {
        self.emit(Op::Const(word), &[])
    }

    /// The same float in every lane.
    pub fn float(&self, float: f32) -> Value {
        float.value(self)
    }

    /// `of(lane)` in each lane.
    pub fn lanes(&self, of: impl Fn(u32) -> u32) -> Value {
        std::array::from_fn::<u32, LANES, _>(|lane| of(lane as u32)).value(self)
    }

    /// `if_true` where `condition` holds, and `if_false` elsewhere.
    pub fn select(&self, condition: impl Operand, if_true: impl Operand, if_false: impl Operand) -> Value {
        self.emit(Op::Select, &[condition.value(self), if_true.value(self), if_false.value(self)])
    }

    /// In each lane, what the lane `lane % LANES` has of `x`. A uniform `lane` makes the result uniform.
    pub fn permute(&self, x: Value, lane: impl Operand) -> Value {
        self.emit(Op::Permute, &[x, lane.value(self)])
    }

    /// In each quad, what its lane `lane` has of `x`.
    pub fn quad_lane(&self, x: Value, lane: u32) -> Value {
        self.permute(x, self.lanes(|own| own / QUAD_LANES * QUAD_LANES + lane))
    }

    /// A bit for each lane where `condition` holds.
    pub fn ballot(&self, condition: Value) -> Value {
        self.emit(Op::Ballot, &[condition])
    }

    /// Whether `condition` holds in no lane.
    pub fn none(&self, condition: Value) -> Value {
        self.ieq(self.ballot(condition), 0)
    }

    /// Whether `condition` holds in some lane.
    pub fn any(&self, condition: Value) -> Value {
        self.not(self.none(condition))
    }

    /// Whether `condition` holds in every lane, active or not.
    pub fn all(&self, condition: Value) -> Value {
        self.ieq(self.ballot(condition), ALL_LANES)
    }

    /// Whether each lane is running here.
    pub fn active(&self) -> Value {
        self.emit(Op::Active, &[])
    }

    /// What the lowest lane of `mask` has of `x`, as a uniform value.
    pub fn first_of(&self, x: Value, mask: Value) -> Value {
        self.permute(x, self.emit(Op::FirstLane, &[mask]))
    }

    /// Every bit flipped.
    pub fn not(&self, x: Value) -> Value {
        self.xor(x, TRUE)
    }

    /// `-x`.
    pub fn fneg(&self, x: Value) -> Value {
        self.xor(x, 1u32 << 31)
    }

    /// `|x|`.
    pub fn fabs(&self, x: Value) -> Value {
        self.and(x, u32::MAX >> 1)
    }

    /// `x` between `low` and `high`; `low` for NaN.
    pub fn fclamp(&self, x: Value, low: impl Operand, high: impl Operand) -> Value {
        self.fmin(self.fmax(x, low), high)
    }

    /// Signed `x` between `low` and `high`.
    pub fn sclamp(&self, x: Value, low: impl Operand, high: impl Operand) -> Value {
        self.smin(self.smax(x, low), high)
    }

    /// `from + (to - from) * t`.
    pub fn lerp(&self, from: Value, to: Value, t: Value) -> Value {
        self.mul_add(self.fsub(to, from), t, from)
    }

    /// The polynomial in `x` with these coefficients, the constant one first.
    pub fn polynomial(&self, x: Value, coefficients: &[f32]) -> Value {
        let terms = coefficients.iter().rev().map(|&c| self.float(c));
        terms.reduce(|sum, c| self.mul_add(sum, x, c)).expect("a polynomial has a coefficient")
    }

    /// A variable for words with no value yet, which must be set on every path before it is read.
    pub fn fresh_var(&self) -> Var {
        self.typed_var(Type::Word)
    }

    /// As [`Self::fresh_var`], for words or for masks.
    pub(crate) fn typed_var(&self, ty: Type) -> Var {
        let types = &mut self.0.borrow_mut().function.var_types;
        types.push(ty);
        Var(types.len() as u32 - 1)
    }

    /// A variable that holds `initial` from here on.
    pub fn var(&self, initial: impl Operand) -> Var {
        let var = self.fresh_var();
        self.set(var, initial);
        var
    }

    /// The word of `var`.
    pub fn get(&self, var: Var) -> Value {
        self.emit(Op::Get(var), &[])
    }

    /// Changes `var` in the active lanes.
    pub fn set(&self, var: Var, x: impl Operand) {
        self.emit(Op::Set(var), &[x.value(self)]);
    }

    /// Calls Rust, once for all lanes.
    pub fn host(&self, function: HostFunction, context: usize, pointers: [Value; 2]) {
        self.emit(Op::Host([(function as *const ()).expose_provenance(), context]), &pointers);
    }

    /// Adds an instruction that cannot be folded, unless an equal one is in sight.
    pub(super) fn add(&self, inst: Inst) -> Value {
        let op = inst.op;
        let state = &mut *self.0.borrow_mut();
        if op.is_pure() {
            let next = Value(state.function.insts.len() as u32);
            let is_same = |known: Value| {
                let other = &state.function[known];
                state.visible[known.index()] && (other.op, other.ty, &other.args) == (op, inst.ty, &inst.args)
            };
            match state.known.entry(FxBuildHasher.hash_one(&inst)) {
                Entry::Occupied(known) if is_same(*known.get()) => return *known.get(),
                entry => _ = entry.insert_entry(next),
            }
        }
        if matches!(op, Op::Else | Op::End) {
            state.hide_innermost();
        }
        let value = state.push(inst);
        if op.opens() {
            state.open.push((value, state.visible_values.len()));
        } else if op == Op::End {
            state.open.pop();
        }
        value
    }
}
