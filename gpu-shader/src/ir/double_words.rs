//! Doubles as their low and their high word, which is how they are kept outside a chain of operations.

use super::double::Bits;
use super::{Builder, Double, Function, Op, Type, Value};
use std::array::from_fn;

impl Function {
    /// The bits of a double or a word, if they are constant.
    pub fn constant_bits(&self, value: Value) -> Option<Bits> {
        let inst = &self[value];
        if inst.op != Op::Double(Double::Pack) {
            return Some(self.constant_lanes(value)?.map(u64::from));
        }
        let low = self.constant_lanes(inst.args[0])?;
        let high = self.constant_lanes(inst.args[1])?;
        Some(from_fn(|lane| u64::from(high[lane]) << 32 | u64::from(low[lane])))
    }
}

impl Builder {
    pub(super) fn pack(&self, words: [Value; 2]) -> Value {
        self.emit(Op::Double(Double::Pack), &words)
    }

    pub(super) fn unpack(&self, x: Value) -> [Value; 2] {
        [Double::Low, Double::High].map(|op| self.emit(Op::Double(op), &[x]))
    }

    /// The arithmetic `op` on doubles, each its low and its high word. A comparison gives its mask twice.
    pub fn double<const N: usize>(&self, op: Double, args: [[Value; 2]; N]) -> [Value; 2] {
        let result = self.emit(Op::Double(op), &args.map(|words| self.pack(words)));
        if op.result_type() == Type::Double { self.unpack(result) } else { [result; 2] }
    }

    /// A float as a double.
    pub fn float_to_double(&self, x: Value) -> [Value; 2] {
        self.unpack(self.emit(Op::Double(Double::Widen), &[x]))
    }

    /// A double as a float, ties to even.
    pub fn double_to_float(&self, x: [Value; 2]) -> Value {
        self.emit(Op::Double(Double::Narrow), &[self.pack(x)])
    }
}
