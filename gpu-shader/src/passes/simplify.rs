//! Rebuilds any function in phi form.
//!
//! Following each variable's current value promotes it, and lets the builder fold and merge across it. On the way,
//! branches on constants and unreachable code go, scopes that nothing leaves dissolve, and chosen loops unroll.

use crate::ir::{Builder, Function, Inst, Op, Value, Var};
use smallvec::SmallVec;

const NONE: u32 = u32::MAX;

/// Everything that is carried across constructs: the variables, then the values used outside their own construct.
struct Slots {
    of_value: Vec<u32>,
    first_write: Vec<u32>,
    /// The last position at which a read may still follow.
    last_read: Vec<u32>,
    /// The position and slot of every write, in order.
    writes: Vec<(u32, u32)>,
}

impl Slots {
    fn of(function: &Function, partners: &[u32]) -> Self {
        let (sides, mut count) = (super::sides(function), function.var_count);
        let mut of_value = vec![NONE; function.insts.len()];
        let mut is_open = vec![false; function.insts.len()];
        let mut open = Vec::new();
        for (at, inst) in function.iter() {
            for &arg in inst.args.iter().filter(|&&arg| !function[arg].op.is_constant()) {
                if of_value[arg.index()] == NONE && sides[arg.index()].is_some_and(|side| !is_open[side.index()]) {
                    (of_value[arg.index()], count) = (count, count + 1);
                }
            }
            if matches!(inst.op, Op::Else | Op::End) {
                open.pop().into_iter().for_each(|side: Value| is_open[side.index()] = false);
            }
            if inst.op.opens() || inst.op == Op::Else {
                open.push(at);
                is_open[at.index()] = true;
            }
        }
        let (first_write, last_read) = (vec![NONE; count as usize], vec![0; count as usize]);
        let mut slots = Self { of_value, first_write, last_read, writes: Vec::new() };
        slots.find_accesses(function, partners);
        slots
    }

    fn find_accesses(&mut self, function: &Function, partners: &[u32]) {
        let (mut loops, mut last_write) = (Vec::new(), vec![0; function.var_count as usize]);
        let mut write_counts = vec![0; function.var_count as usize];
        for inst in &function.insts {
            if let Op::Set(var) = inst.op {
                write_counts[var.index()] += 1;
            }
        }
        // Of a variable's two writes, the second changes nothing if it stores what was read after the first.
        let is_own_value = |var: Var, x: Value, last_write: &[u32]| {
            write_counts[var.index()] == 2 && function[x].op == Op::Get(var) && x.0 > last_write[var.index()]
        };
        for (Value(at), inst) in function.iter() {
            let (read, written) = match inst.op {
                Op::Get(var) => (var.0, self.of_value[at as usize]),
                Op::Set(var) if is_own_value(var, inst.args[0], &last_write) => (NONE, NONE),
                Op::Set(var) => {
                    last_write[var.index()] = at;
                    (NONE, var.0)
                }
                _ => (NONE, self.of_value[at as usize]),
            };
            for slot in
                inst.args.iter().map(|arg| self.of_value[arg.index()]).chain([read]).filter(|&slot| slot != NONE)
            {
                // A loop that starts after the first write may come round to this read again.
                let carrier = loops.get(loops.partition_point(|&start| start < self.first_write[slot as usize]));
                let until = carrier.map_or(at, |&start| partners[start as usize]);
                self.last_read[slot as usize] = self.last_read[slot as usize].max(until);
            }
            if written != NONE {
                self.first_write[written as usize] = self.first_write[written as usize].min(at);
                self.writes.push((at, written));
            }
            match inst.op {
                Op::Loop { .. } => loops.push(at),
                Op::End if loops.last() == Some(&partners[at as usize]) => _ = loops.pop(),
                _ => {}
            }
        }
    }

    /// The slots written between two positions that may be read after the first.
    fn written(&self, start: u32, end: u32) -> Vec<u32> {
        let writes = &self.writes[self.writes.partition_point(|&(at, _)| at < start)..];
        let slots = writes.iter().take_while(|&&(at, _)| at < end).map(|&(_, slot)| slot);
        let mut slots: Vec<_> = slots.filter(|&slot| self.last_read[slot as usize] > start).collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }
}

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

/// Also says whether a loop that never repeats was dissolved: phi form then takes another round.
/// Each loop in `unrolled` must be known to end within a few trips.
pub fn simplify(old: &Function, unrolled: &[Value]) -> (Function, bool) {
    let (b, partners) = (Builder::new(), old.partners());
    b.reserve_private(old.private_bytes);
    let (slots, undefined) = (Slots::of(old, &partners), b.emit(Op::Undefined, &[]));
    let (mut values, current) = (vec![undefined; old.insts.len()], vec![undefined; slots.last_read.len()]);
    for (at, inst) in old.iter().filter(|(_, inst)| inst.op.is_constant()) {
        values[at.index()] = b.emit(inst.op, &[]);
    }
    let frames = Vec::new();
    let mut s = Simplifier {
        old,
        b,
        partners,
        slots,
        values,
        current,
        frames,
        undefined,
        reachable: true,
        dissolved_loop: false,
    };
    let mut at = 0;
    while let Some(inst) = old.insts.get(at as usize) {
        at = match inst.op {
            Op::Else => s.other_side(at),
            Op::End => s.close(at),
            op if !s.reachable && op.opens() => s.partners[at as usize] + 1,
            op if !s.reachable || op == Op::Nop || op.is_constant() => at + 1,
            Op::If => s.open_if(at, inst),
            Op::Scope => s.open(Kind::Scope, at, &[]),
            Op::Loop { .. } if unrolled.contains(&Value(at)) => s.open(Kind::Unrolled, at, &[]),
            Op::Loop { .. } => s.open(Kind::Loop, at, &[]),
            Op::Break(label) => s.leave(at, label),
            _ => s.copy(at, inst),
        };
    }
    (s.b.finish(), s.dissolved_loop)
}

impl Simplifier<'_> {
    fn value(&self, old: Value) -> Value {
        match self.slots.of_value[old.index()] {
            NONE => self.values[old.index()],
            slot => self.read(slot),
        }
    }

    /// A value from a closed construct is left over from a path on which nothing reads it.
    fn read(&self, slot: u32) -> Value {
        Some(self.current[slot as usize]).filter(|&value| self.b.is_visible(value)).unwrap_or(self.undefined)
    }

    fn copy(&mut self, at: u32, inst: &Inst) -> u32 {
        let args: SmallVec<[Value; 8]> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let value = match inst.op {
            Op::Set(var) => {
                self.current[var.index()] = args[0];
                return at + 1;
            }
            Op::Get(var) => self.read(var.0),
            op => self.b.emit(op, &args),
        };
        match self.slots.of_value[at as usize] {
            NONE => self.values[at as usize] = value,
            slot => self.current[slot as usize] = value,
        }
        at + 1
    }

    fn open_if(&mut self, at: u32, inst: &Inst) -> u32 {
        let condition = self.value(inst.args[0]);
        let Some(known) = self.b.constant(condition) else {
            // With nothing on its first side, an `If` is turned round, so that later passes meet one form of exit.
            let is_turned = self.old.insts[at as usize + 1].op == Op::Else;
            let condition = if is_turned { self.b.not(condition) } else { condition };
            return self.open(Kind::If, at, &[condition]) + u32::from(is_turned);
        };
        let mut next = self.open(Kind::Inlined, at, &[]);
        if known as i32 >= 0 {
            while !matches!(self.old.insts[next as usize].op, Op::Else | Op::End) {
                next = 1 + if self.old.insts[next as usize].op.opens() { self.partners[next as usize] } else { next };
            }
            next += u32::from(self.old.insts[next as usize].op == Op::Else);
        }
        next
    }

    fn open(&mut self, kind: Kind, start: u32, args: &[Value]) -> u32 {
        let mut frame = Frame { kind, start, phis: Vec::new(), saved: Vec::new(), has_edge: false, left_at_end: false };
        if matches!(kind, Kind::Inlined | Kind::Unrolled) {
            self.frames.push(frame);
            return start + 1;
        }
        let end = self.partners[start as usize];
        for slot in self.slots.written(start, end) {
            let needs_phi = match kind {
                Kind::Loop => self.slots.first_write[slot as usize] < start,
                _ => self.slots.last_read[slot as usize] > end,
            };
            if needs_phi {
                frame.phis.push(Phi { slot, var: self.b.fresh_var(), incoming: Incoming::Nothing });
            }
            if kind == Kind::If {
                frame.saved.push((slot, self.current[slot as usize]));
            }
        }
        self.frames.push(frame);
        if kind == Kind::Loop {
            self.edge(self.frames.len() - 1);
        }
        self.values[start as usize] = self.b.emit(self.old.insts[start as usize].op, args);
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
