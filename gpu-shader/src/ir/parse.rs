//! Reads the text that `print` writes, so that the test of a pass can be a small file.
//!
//! It knows the operations that such tests need. Nothing is folded or converted, and the result is validated.

use super::print::spelling;
use super::{AtomicOp, Builtin, Function, Inst, Lanes, Local, Memory, Odds, Op};
use super::{Ordering, Output, StageOp, Type, Value, Var, validate};
use rustc_hash::FxHashMap;

/// Every operation that has a spelling here.
fn vocabulary() -> Vec<Op> {
    use Op::*;
    let mut ops = vec![Select, Permute, Ballot, FirstLane, Active, Subgroup, Batch, Argument, Table, Private, Zeroed];
    ops.extend([Zeros, Pointer, Offset, SelectPointer, Barrier, Else, Scope, End, Stage(StageOp::Workgroup)]);
    ops.extend([Signal(super::Signal::Finished), Signal(super::Signal::Advanced)]);
    ops.extend([Stage(StageOp::Builtin(Builtin::SubgroupId)), Constants(0), Stage(StageOp::PushConstants)]);
    ops.extend([1, 4].map(|reach| Stage(StageOp::Pointee { reach, alignment: 4 })));
    ops.extend([true, false].map(|watched| Loop { watched }));
    ops.extend([Odds::Unknown, Odds::Even, Odds::Likely, Odds::Unlikely].map(If));
    ops.extend(super::Unary::ALL.iter().copied().map(Unary));
    ops.extend(super::Binary::ALL.iter().copied().map(Binary));
    ops.extend(super::Fused::ALL.iter().copied().map(Fused));
    ops.extend(super::Double::ALL.iter().copied().map(Double));
    for number in 0..4 {
        let local = Local(number.into());
        ops.extend([ReadLocal(local), WriteLocal(local), ClearLocal(local), DeclareLocal(local), Part(number)]);
        ops.extend([Stage(StageOp::Input(number)), Stage(StageOp::Output(Output::Slot(number)))]);
        ops.extend([LoadPointer(8 * u32::from(number)), Stage(StageOp::Variable(number.into()))]);
    }
    for memory in [Memory::Constant, Memory::Guarded, Memory::Exclusive, Memory::Shared] {
        ops.extend(
            [1, 2, 4, 8, 12, 16].into_iter().flat_map(|bytes| [Load { bytes, memory }, Store { bytes, memory }]),
        );
        let relaxed = |op| Atomic(super::Atomic { op, memory, ordering: Ordering::Relaxed });
        ops.extend([AtomicOp::Add, AtomicOp::UMax, AtomicOp::Exchange, AtomicOp::CompareExchange].map(relaxed));
    }
    ops
}

fn parse_word(text: &str) -> Option<u32> {
    if let Some(digits) = text.strip_prefix("0x") {
        return u32::from_str_radix(digits, 16).ok();
    }
    text.parse().map(i32::cast_unsigned).or_else(|_| text.parse().map(f32::to_bits)).ok()
}

fn parse_constant(text: &str) -> Option<Op> {
    if text == "undefined" {
        return Some(Op::Undefined);
    }
    let Some(list) = text.strip_prefix('[') else { return parse_word(text).map(Op::Const) };
    let words: Vec<u32> = list.strip_suffix(']')?.split(' ').map(parse_word).collect::<Option<_>>()?;
    Lanes::try_from(words).ok().map(Op::Lanes)
}

#[derive(Default)]
struct Parser<'a> {
    function: Function,
    ops: FxHashMap<String, Op>,
    values: FxHashMap<&'a str, Value>,
    vars: FxHashMap<&'a str, Var>,
}

impl<'a> Parser<'a> {
    fn push(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = self.function.result_type(op, args);
        self.function.insts.push(Inst { op, ty, args: args.into(), origin: None });
        Value(self.function.insts.len() as u32 - 1)
    }

    fn value(&mut self, text: &'a str) -> Option<Value> {
        if !self.values.contains_key(text) {
            let constant = self.push(parse_constant(text)?, &[]);
            self.values.insert(text, constant);
        }
        Some(self.values[text])
    }

    fn var(&mut self, text: &'a str) -> Option<Var> {
        let ty = match text.chars().next()? {
            '$' => Type::Word,
            '?' => Type::Mask,
            _ => return None,
        };
        let types = &mut self.function.var_types;
        Some(*self.vars.entry(text).or_insert_with(|| {
            types.push(ty);
            Var(types.len() as u32 - 1)
        }))
    }

    fn line(&mut self, line: &'a str) -> Option<()> {
        let (name, text) = line.split_once(" = ").unwrap_or(("", line));
        if let Some(var) = self.var(name) {
            let x = self.value(text)?;
            self.push(Op::Set(var), &[x]);
            return Some(());
        }
        let (operation, rest) = text.split_once(' ').unwrap_or((text, ""));
        let value = match operation {
            "local" => {
                self.function.storage.locals.push(rest.parse().ok()?);
                return Some(());
            }
            "table" => {
                self.function.storage.constants.push(rest.split(' ').map(parse_word).collect::<Option<_>>()?);
                return Some(());
            }
            "Break" => self.push(Op::Break(*self.values.get(rest)?), &[]),
            _ => {
                let op = self.ops.get(operation).copied().or_else(|| self.var(operation).map(Op::Get))?;
                let args: Vec<Value> = rest.split_terminator(", ").map(|arg| self.value(arg)).collect::<Option<_>>()?;
                self.push(op, &args)
            }
        };
        self.values.insert(name, value);
        Some(())
    }
}

impl std::str::FromStr for Function {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ops = vocabulary().into_iter().map(|op| (spelling(op), op)).collect();
        let mut parser = Parser { ops, ..Parser::default() };
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            parser.line(line).ok_or_else(|| format!("cannot read {line:?}"))?;
        }
        validate(&parser.function, false)?;
        Ok(parser.function)
    }
}
