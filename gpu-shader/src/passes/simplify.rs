//! Rebuilds any function in phi form.
//!
//! Following each variable's current value promotes it, and lets the builder fold and merge across it. On the way,
//! branches on constants and unreachable code go, scopes that nothing leaves dissolve, and chosen loops unroll.

use super::dead_code::remove_dead_code;
use super::slots::Slots;
use crate::ir::{Builder, Function, Inst, Odds, Op, TRUE, Value, Var};
use smallvec::SmallVec;

/// Each round can expose more to fold; real shaders settle in fewer than this.
const MAX_ROUNDS: usize = 6;

struct Phi {
    slot: u32,
    var: Var,
    incoming: Incoming,
}

#[derive(Clone, Copy, PartialEq)]
enum Incoming {
    Nothing,
    Only(Value),
    Several,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    If,
    Else,
    Scope,
    Loop,
    Unrolled,
    /// A side of an `If` that is copied with no construct around it.
    Inlined,
}

struct Frame {
    kind: Kind,
    start: u32,
    phis: Vec<Phi>,
    /// The slots as they were before an `If`.
    saved: Vec<(u32, Value)>,
    has_edge: bool,
    /// Whether a `Break` that needed no jump ended the scope.
    left_at_end: bool,
}

impl Frame {
    fn new(kind: Kind, start: u32) -> Self {
        Self { kind, start, phis: Vec::new(), saved: Vec::new(), has_edge: false, left_at_end: false }
    }
}

struct Simplifier<'a> {
    old: &'a Function,
    b: Builder,
    partners: Vec<u32>,
    slots: Slots,
    values: Vec<Value>,
    current: Vec<Value>,
    frames: Vec<Frame>,
    undefined: Value,
    reachable: bool,
    dissolved_loop: bool,
}

/// Takes any valid function.
pub fn simplify(function: &Function) -> Function {
    simplify_unrolling(function, &[])
}

/// Each loop in `unrolled`, which is in order, must be known to end within a few trips.
pub fn simplify_unrolling(function: &Function, unrolled: &[Value]) -> Function {
    let (mut function, mut dissolved_loop) = Simplifier::new(function).run(unrolled);
    let mut rounds = 1;
    while dissolved_loop || (rounds < MAX_ROUNDS && has_idle_phi(&function)) {
        (function, dissolved_loop) = Simplifier::new(&function).run(&[]);
        rounds += 1;
    }
    function
}

/// Whether a loop hands a phi its own value.
fn has_idle_phi(function: &Function) -> bool {
    function.insts.iter().any(|inst| matches!(inst.op, Op::Set(var) if function[inst.args[0]].op == Op::Get(var)))
}

impl<'a> Simplifier<'a> {
    fn new(old: &'a Function) -> Self {
        let b = Builder::replacing(old);
        let partners = old.partners();
        let slots = Slots::of(old, &partners);
        let undefined = b.emit(Op::Undefined, &[]);
        let first_value = |inst: &Inst| if inst.op.is_constant() { b.emit(inst.op, &[]) } else { undefined };
        Self {
            old,
            values: old.insts.iter().map(first_value).collect(),
            current: vec![undefined; slots.types.len()],
            b,
            partners,
            slots,
            frames: Vec::new(),
            undefined,
            reachable: true,
            dissolved_loop: false,
        }
    }

    /// Also says whether a loop was dissolved or unrolled: phi form then takes another round.
    fn run(mut self, unrolled: &[Value]) -> (Function, bool) {
        let old = self.old;
        let mut at = 0;
        while let Some(inst) = old.insts.get(at as usize) {
            self.b.set_origin(inst.origin);
            at = match inst.op {
                Op::Else => self.other_side(at),
                Op::End => self.close(at),
                op if !self.reachable && op.opens() => self.partners[at as usize] + 1,
                op if !self.reachable || op == Op::Nop || op.is_constant() => at + 1,
                Op::If(odds) => self.open_if(at, odds, inst),
                Op::Scope => self.open(Kind::Scope, at, Op::Scope, &[]),
                Op::Loop { .. } if unrolled.binary_search(&Value(at)).is_ok() => self.inline(Kind::Unrolled, at),
                Op::Loop { .. } => self.open(Kind::Loop, at, inst.op, &[]),
                Op::Break(label) => self.leave(at, label),
                _ => self.copy(at, inst),
            };
        }
        let function = self.b.finish();
        if self.dissolved_loop || !unrolled.is_empty() { (function, true) } else { (remove_dead_code(function), false) }
    }

    fn value(&self, old: Value) -> Value {
        self.slots.of_value(old).map_or(self.values[old.index()], |slot| self.read(slot))
    }

    /// A value from a closed construct is left over from a path on which nothing reads it.
    fn read(&self, slot: u32) -> Value {
        Some(self.current[slot as usize]).filter(|&value| self.b.is_visible(value)).unwrap_or(self.undefined)
    }

    fn copy(&mut self, at: u32, inst: &Inst) -> u32 {
        let mut args = SmallVec::<[Value; 8]>::from_slice(&inst.args);
        args.iter_mut().for_each(|arg| *arg = self.value(*arg));
        let value = match inst.op {
            Op::Set(var) => {
                self.current[var.index()] = args[0];
                return at + 1;
            }
            Op::Get(var) => self.read(var.0),
            op => self.b.emit(op, &args),
        };
        match self.slots.of_value(Value(at)) {
            Some(slot) => self.current[slot as usize] = value,
            None => self.values[at as usize] = value,
        }
        at + 1
    }

    fn open_if(&mut self, at: u32, odds: Odds, inst: &Inst) -> u32 {
        let condition = self.b.as_mask(self.value(inst.args[0]));
        let Some(known) = self.b.constant(condition) else {
            // With nothing on its first side, an `If` is turned round, so that later passes meet one form of exit.
            if self.old.insts[at as usize + 1].op == Op::Else {
                return self.open(Kind::If, at, Op::If(odds.turned()), &[self.b.not(condition)]) + 1;
            }
            return self.open(Kind::If, at, Op::If(odds), &[condition]);
        };
        let mut next = self.inline(Kind::Inlined, at);
        if known != TRUE {
            while !matches!(self.old.insts[next as usize].op, Op::Else | Op::End) {
                next = 1 + if self.old.insts[next as usize].op.opens() { self.partners[next as usize] } else { next };
            }
            next += u32::from(self.old.insts[next as usize].op == Op::Else);
        }
        next
    }

    /// Starts to copy the inside of a construct with nothing around it.
    fn inline(&mut self, kind: Kind, start: u32) -> u32 {
        self.frames.push(Frame::new(kind, start));
        start + 1
    }

    fn open(&mut self, kind: Kind, start: u32, op: Op, args: &[Value]) -> u32 {
        let mut frame = Frame::new(kind, start);
        let end = self.partners[start as usize];
        for &slot in self.slots.carried_by(start) {
            let needs_phi = match kind {
                Kind::Loop => self.slots.first_write[slot as usize] < start,
                _ => self.slots.last_read[slot as usize] > end,
            };
            if needs_phi {
                let var = self.b.typed_var(self.slots.types[slot as usize]);
                frame.phis.push(Phi { slot, var, incoming: Incoming::Nothing });
            }
            if kind == Kind::If {
                frame.saved.push((slot, self.current[slot as usize]));
            }
        }
        self.frames.push(frame);
        if kind == Kind::Loop {
            self.edge(self.frames.len() - 1);
        }
        self.values[start as usize] = self.b.emit(op, args);
        if let Some(Frame { kind: Kind::Loop, phis, .. }) = self.frames.last() {
            for phi in phis {
                self.current[phi.slot as usize] = self.b.get(phi.var);
            }
        }
        start + 1
    }

    /// Sets the phis of a frame on an edge to its join.
    fn edge(&mut self, frame: usize) {
        let mut phis = std::mem::take(&mut self.frames[frame].phis);
        for phi in &mut phis {
            let value = self.read(phi.slot);
            self.b.set(phi.var, value);
            phi.incoming = match phi.incoming {
                Incoming::Nothing => Incoming::Only(value),
                Incoming::Only(only) if only == value => Incoming::Only(only),
                _ => Incoming::Several,
            };
        }
        self.frames[frame].phis = phis;
        self.frames[frame].has_edge = true;
    }

    fn leave(&mut self, at: u32, label: Value) -> u32 {
        let target = self.frames.partition_point(|frame| frame.start < label.0);
        if self.frames[target + 1..].iter().all(|frame| matches!(frame.kind, Kind::Inlined | Kind::Unrolled)) {
            self.frames[target].left_at_end = true;
        } else {
            self.edge(target);
            self.b.emit(Op::Break(self.values[label.index()]), &[]);
        }
        self.reachable = false;
        at + 1
    }

    fn other_side(&mut self, at: u32) -> u32 {
        let top = self.frames.len() - 1;
        if self.frames[top].kind == Kind::Inlined {
            return self.partners[at as usize];
        }
        if self.reachable {
            self.edge(top);
        }
        // If the first side never falls through, the second needs no construct and no phis.
        let (op, kind) = if self.reachable { (Op::Else, Kind::Else) } else { (Op::End, Kind::Inlined) };
        self.b.emit(op, &[]);
        self.frames[top].kind = kind;
        self.frames[top].saved.iter().for_each(|&(slot, value)| self.current[slot as usize] = value);
        self.reachable = true;
        at + 1
    }

    fn close(&mut self, at: u32) -> u32 {
        let top = self.frames.len() - 1;
        if self.frames[top].kind == Kind::If {
            self.other_side(at);
        }
        self.reachable |= self.frames[top].left_at_end;
        match self.frames[top].kind {
            Kind::Unrolled if self.reachable => return self.frames[top].start + 1,
            Kind::Unrolled | Kind::Inlined => {}
            Kind::Scope if !self.frames[top].has_edge => self.b.dissolve_scope(),
            Kind::Loop if !self.reachable => {
                self.b.dissolve_scope();
                self.dissolved_loop = true;
            }
            Kind::Loop => {
                self.edge(top);
                self.b.emit(Op::End, &[]);
                self.reachable = false;
            }
            Kind::If | Kind::Else | Kind::Scope => self.join(top),
        }
        self.frames.pop();
        at + 1
    }

    fn join(&mut self, frame: usize) {
        if self.reachable {
            self.edge(frame);
        }
        self.b.emit(Op::End, &[]);
        for phi in &self.frames[frame].phis {
            self.current[phi.slot as usize] = match phi.incoming {
                Incoming::Only(value) if self.b.is_visible(value) => value,
                _ => self.b.get(phi.var),
            };
        }
        self.reachable = true;
    }
}
