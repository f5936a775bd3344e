//! Builds a function. Instructions are folded and merged as they are added, so emitters need no special cases.
//!
//! Methods take `&self`, which lets calls nest like the formula that they emit.

use super::fold::{self, Facts};
use super::{Function, HostFunction, Inst, LANES, Lanes, Op, TRUE, Value, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::{Ref, RefCell};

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
    known: FxHashMap<Inst, Value>,
    /// Whether the construct around each value is still open.
    visible: Vec<bool>,
    visible_values: Vec<Value>,
    /// Each open construct, and how many values were visible before it.
    open: Vec<(Value, usize)>,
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
        self.function.insts.push(inst);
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

    /// Adds any instruction, or finds a value that already equals it.
    pub fn emit(&self, op: Op, args: &[Value]) -> Value {
        let mut inst = Inst { op, args: SmallVec::from_slice(args) };
        if let Some(simpler) = fold::fold(self, &mut inst) {
            return simpler;
        }
        let state = &mut *self.0.borrow_mut();
        if op.is_pure() {
            if let Some(&known) = state.known.get(&inst).filter(|known| state.visible[known.index()]) {
                return known;
            }
            state.known.insert(inst.clone(), Value(state.function.insts.len() as u32));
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

    /// Closes the innermost `Scope`, to which nothing breaks, as if it had never been opened.
    pub(crate) fn dissolve_scope(&self) {
        let state = &mut *self.0.borrow_mut();
        let (scope, _) = state.open.pop().expect("a scope is open");
        state.function.insts[scope.index()].op = Op::Nop;
    }

    /// Reserves private memory, and gives its offset from [`Op::Private`], a multiple of 32.
    pub fn reserve_private(&self, bytes: u32) -> u32 {
        let size = &mut self.0.borrow_mut().function.private_bytes;
        std::mem::replace(size, *size + bytes.next_multiple_of(32))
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

    /// In each lane, what lane `lane % 8` has of `x`. A uniform `lane` makes the result uniform.
    pub fn permute(&self, x: Value, lane: impl Operand) -> Value {
        self.emit(Op::Permute, &[x, lane.value(self)])
    }

    /// In each quad, what its lane `lane` has of `x`.
    pub fn quad_lane(&self, x: Value, lane: u32) -> Value {
        self.permute(x, self.lanes(|own| own & 4 | lane))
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

    /// Whether `condition` holds in all eight lanes.
    pub fn all(&self, condition: Value) -> Value {
        self.ieq(self.ballot(condition), 0xff)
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

    /// A variable with no value yet, which must be set on every path before it is read.
    pub fn fresh_var(&self) -> Var {
        let count = &mut self.0.borrow_mut().function.var_count;
        Var(std::mem::replace(count, *count + 1))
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

    /// Runs `body` where `condition` holds.
    pub fn when(&self, condition: Value, body: impl FnOnce()) {
        self.emit(Op::If, &[condition]);
        body();
        self.emit(Op::End, &[]);
    }

    /// The results of `if_true` where `condition` holds, and of `if_false` elsewhere.
    pub fn branch<R: AsMut<[Value]>>(
        &self,
        condition: Value,
        if_true: impl FnOnce() -> R,
        if_false: impl FnOnce() -> R,
    ) -> R {
        if let Some(known) = self.constant(condition) {
            return if (known as i32) < 0 { if_true() } else { if_false() };
        }
        self.emit(Op::If, &[condition]);
        let vars: Vec<_> = if_true().as_mut().iter().map(|&x| self.var(x)).collect();
        self.emit(Op::Else, &[]);
        let mut results = if_false();
        vars.iter().zip(results.as_mut()).for_each(|(&var, x)| self.set(var, *x));
        self.emit(Op::End, &[]);
        vars.iter().zip(results.as_mut()).for_each(|(&var, x)| *x = self.get(var));
        results
    }

    /// Runs `body`, which may leave early by breaking to the label that it is given.
    pub fn scope(&self, body: impl FnOnce(Value)) {
        body(self.emit(Op::Scope, &[]));
        self.emit(Op::End, &[]);
    }

    /// Leaves the scope `label` where `condition` holds.
    pub fn break_if(&self, condition: Value, label: Value) {
        self.when(condition, || _ = self.emit(Op::Break(label), &[]));
    }

    /// Runs `body` once for each distinct list of `keys` among the active lanes. It gets that list as uniform values
    /// and the active lanes that have it, and gives at least `results` words, which count in the lanes that have it.
    ///
    /// `body` runs on all active lanes each time, so its effects must keep to the lanes that it is given.
    pub fn for_each_distinct(
        &self,
        keys: &[Value],
        results: usize,
        body: impl FnOnce(&[Value], Value) -> SmallVec<[Value; 4]>,
    ) -> SmallVec<[Value; 4]> {
        if keys.iter().all(|&key| self.constant(key).is_some()) {
            return body(keys, self.active()).into_iter().take(results).collect();
        }
        let waiting = self.var(self.active());
        let vars: SmallVec<[Var; 4]> = (0..results).map(|_| self.var(0)).collect();
        self.scope(|exit| {
            self.emit(Op::Loop { watched: false }, &[]);
            let lanes = self.get(waiting);
            let firsts: SmallVec<[Value; 2]> = keys.iter().map(|&key| self.first_of(key, lanes)).collect();
            let agrees = |all, (&key, &first)| self.and(all, self.ieq(key, first));
            let matches = keys.iter().zip(&firsts).fold(self.word(TRUE), agrees);
            for (&var, word) in vars.iter().zip(body(&firsts, self.and(lanes, matches))) {
                self.set(var, self.select(matches, word, self.get(var)));
            }
            let others = self.and_not(matches, lanes);
            self.break_if(self.none(others), exit);
            self.set(waiting, others);
            self.emit(Op::End, &[]);
        });
        vars.iter().map(|&var| self.get(var)).collect()
    }

    /// Runs `body` with a counter from `start`, in steps of `step`, once and then while it is below `end`.
    pub fn repeat(&self, start: impl Operand, end: impl Operand, step: u32, body: impl FnOnce(Value)) {
        let counter = self.var(start);
        self.scope(|exit| {
            self.emit(Op::Loop { watched: false }, &[]);
            let current = self.get(counter);
            body(current);
            let next = self.iadd(current, step);
            self.break_if(self.not(self.ult(next, end)), exit);
            self.set(counter, next);
            self.emit(Op::End, &[]);
        });
    }
}
