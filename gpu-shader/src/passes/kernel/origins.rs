//! Follows the tags of pointers through phis and selects, to find the object of each access.

use super::spaces::{Map, Object};
use crate::ir::{Function, Inst, Op, StageOp, Value};
use smallvec::SmallVec;

/// What a word points into, if it is taken as a tag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Null. Its other word is out of every object's range, so it can stand with any tag.
    Nothing,
    Variable(u32),
    /// The object with this tag.
    Object(u32),
    Unknown,
}

impl Origin {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, only) | (only, Self::Nothing) => only,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

/// An access that is not resolved yet.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub origin: Origin,
    pub reach: u8,
    pub alignment: u32,
}

pub(super) struct Origins<'a> {
    function: &'a Function,
    origins: Vec<Origin>,
    /// Whether a pointer to each private variable may be one whose origin is unknown.
    pub escapes: Vec<bool>,
}

impl<'a> Origins<'a> {
    /// Analyses a function in phi form.
    pub fn of(function: &'a Function, map: &Map) -> Self {
        let mut phis = vec![None; function.var_types.len()];
        let start = |(at, inst): (Value, &Inst)| match inst.op {
            Op::Get(var) => {
                phis[var.index()] = Some(at);
                Origin::Nothing
            }
            Op::Const(0) | Op::Undefined | Op::Select => Origin::Nothing,
            Op::Const(tag) if map.objects.contains_key(&tag) => Origin::Object(tag),
            Op::Stage(StageOp::Variable(index)) => Origin::Variable(index),
            _ => Origin::Unknown,
        };
        let mut origins: Vec<Origin> = function.iter().map(start).collect();
        // The value that an argument is handed on to unchanged.
        let heir = |at: Value, arg: usize| match function[at].op {
            Op::Set(var) => phis[var.index()],
            Op::Select if arg > 0 => Some(at),
            _ => None,
        };
        let uses =
            || function.iter().flat_map(|(at, inst)| inst.args.iter().enumerate().map(move |(i, &arg)| (at, i, arg)));
        let mut heirs = vec![SmallVec::<[Value; 2]>::new(); origins.len()];
        uses().for_each(|(at, i, arg)| heirs[arg.index()].extend(heir(at, i)));
        let mut work: Vec<Value> = function.iter().map(|(at, _)| at).collect();
        while let Some(at) = work.pop() {
            for &heir in &heirs[at.index()] {
                let joined = origins[heir.index()].or(origins[at.index()]);
                work.extend((std::mem::replace(&mut origins[heir.index()], joined) != joined).then_some(heir));
            }
        }
        let mut escapes = vec![false; map.variables.len()];
        for (at, i, arg) in uses() {
            if let origin @ Origin::Variable(index) = origins[arg.index()] {
                let is_followed = heir(at, i).is_some_and(|heir| origins[heir.index()] == origin);
                escapes[index as usize] |=
                    !is_followed && !matches!(function[at].op, Op::Stage(StageOp::Pointee { .. }));
            }
        }
        Self { function, origins, escapes }
    }

    /// What `inst` accesses, if it does so through a kernel's pointer.
    pub fn access(&self, inst: &Inst) -> Option<Access> {
        let base = &self.function[*inst.args.first()?];
        let Op::Stage(StageOp::Pointee { reach, alignment }) = base.op else { return None };
        Some(Access { origin: self.origins[base.args[0].index()], reach, alignment: alignment.into() })
    }
}

impl Access {
    pub fn object(self, map: &Map) -> Option<Object> {
        if let Origin::Object(tag) = self.origin { Some(map.objects[&tag]) } else { None }
    }
}
