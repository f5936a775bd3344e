//! Branches and loops for emitters, as closures.

use super::{Builder, Odds, Op, Operand, TRUE, Value, Var};
use smallvec::SmallVec;

impl Builder {
    /// Runs `body` where `condition` holds.
    pub fn when(&self, condition: Value, body: impl FnOnce()) {
        self.when_with(Odds::Even, condition, body);
    }

    /// As [`Self::when`], with other odds.
    pub fn when_with(&self, odds: Odds, condition: Value, body: impl FnOnce()) {
        self.emit(Op::If(odds), &[condition]);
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
        self.branch_with(Odds::Even, condition, if_true, if_false)
    }

    /// As [`Self::branch`], with other odds.
    pub fn branch_with<R: AsMut<[Value]>>(
        &self,
        odds: Odds,
        condition: Value,
        if_true: impl FnOnce() -> R,
        if_false: impl FnOnce() -> R,
    ) -> R {
        if let Some(known) = self.constant(self.as_mask(condition)) {
            return if known == TRUE { if_true() } else { if_false() };
        }
        self.emit(Op::If(odds), &[condition]);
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
