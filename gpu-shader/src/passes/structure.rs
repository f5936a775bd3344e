//! The shape of a function's constructs and phis, and a way to put its instructions in another order.

use crate::ir::{Function, Inst, Op, Value};
use smallvec::SmallVec;

/// For each instruction, the opener or `Else` that starts the side it stands in. An `Else` and an `End` stand where
/// their opener does.
pub fn sides(function: &Function) -> Vec<Option<Value>> {
    let mut open = Vec::new();
    let side = |(at, inst): (Value, &Inst)| {
        if matches!(inst.op, Op::Else | Op::End) {
            open.pop();
        }
        let side = open.last().copied();
        if inst.op.opens() || inst.op == Op::Else {
            open.push(at);
        }
        side
    };
    function.iter().map(side).collect()
}

/// Each construct that a `Break` leaves, with the `Scope` that it goes to, which is not among them.
pub fn escapes(function: &Function) -> Vec<(Value, Value)> {
    let mut found = Vec::new();
    let mut open: Vec<(Value, SmallVec<[Value; 2]>)> = Vec::new();
    for (at, inst) in function.iter() {
        match inst.op {
            op if op.opens() => open.push((at, SmallVec::new())),
            Op::End => _ = open.pop(),
            Op::Break(label) => {
                // Where an earlier `Break` has gone the same way, the rest of it is known.
                let between = open.iter_mut().rev().take_while(|(opener, _)| *opener != label);
                for (opener, labels) in
                    between.take_while(|(_, labels)| !labels.iter().rev().take(8).any(|&l| l == label))
                {
                    labels.push(label);
                    found.push((*opener, label));
                }
            }
            _ => {}
        }
    }
    found
}

/// The variables of a function in phi form.
pub(crate) struct Phis {
    /// The `Set`s of each variable, in order.
    pub sets: Vec<SmallVec<[Value; 2]>>,
    /// The opener of the construct at whose join each variable is read.
    pub joins: Vec<Value>,
}

impl Phis {
    pub fn of(function: &Function) -> Self {
        let count = function.var_types.len();
        let mut phis = Self { sets: vec![SmallVec::new(); count], joins: vec![Value::default(); count] };
        let mut open = Vec::new();
        let mut join = Value::default();
        for (at, inst) in function.iter() {
            match inst.op {
                op if op.opens() => {
                    open.push(at);
                    join = if op.is_loop() { at } else { join };
                }
                Op::End => join = open.pop().expect("an End has an opener"),
                Op::Get(var) => phis.joins[var.index()] = join,
                Op::Set(var) => phis.sets[var.index()].push(at),
                _ => {}
            }
        }
        phis
    }
}

/// An instruction of a function that is put in another order.
#[derive(Clone, Copy)]
pub enum Piece {
    Old(Value),
    /// One that takes and gives nothing.
    New(Op),
}

/// Makes an instruction refer to where its values have `moved`.
pub fn renumber(inst: &mut Inst, moved: &[Value]) {
    inst.args.iter_mut().for_each(|arg| *arg = moved[arg.index()]);
    if let Op::Break(label) = &mut inst.op {
        *label = moved[label.index()];
    }
}

/// The instructions of `pieces`, renumbered.
pub fn assemble(function: &Function, pieces: impl Iterator<Item = Piece>) -> Function {
    let mut moved = vec![Value::default(); function.insts.len()];
    let mut insts = Vec::with_capacity(function.insts.len());
    for piece in pieces {
        let old = match piece {
            Piece::Old(old) => old,
            Piece::New(op) => {
                insts.push(Inst::bare(op));
                continue;
            }
        };
        let mut inst = function[old].clone();
        renumber(&mut inst, &moved);
        moved[old.index()] = Value(insts.len() as u32);
        insts.push(inst);
    }
    Function { insts, var_types: function.var_types.clone(), storage: function.storage.clone() }
}

/// Puts each instruction just before its anchor, in the order that they have. It gives nothing if each is its own.
pub fn move_to_anchors(function: &Function, anchors: &[Value]) -> Option<Function> {
    let stays = |at: Value| anchors[at.index()] == at;
    let mut order: Vec<Value> = function.iter().map(|(at, _)| at).collect();
    if order.iter().all(|&at| stays(at)) {
        return None;
    }
    order.sort_by_key(|&at| (anchors[at.index()], stays(at)));
    Some(assemble(function, order.into_iter().map(Piece::Old)))
}
