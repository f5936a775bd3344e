//! Random programs. The tests draw them from a seed, and the fuzzer from its input.

use gpu_core::descriptor::Descriptor;
use gpu_shader::interface::{Interface, Resource, ResourceKind};
use gpu_shader::ir::{
    Address, AtomicOp, Binary, Builder, Builtin, Double, Function, Fused, Memory, Op, StageOp, Unary, Value, Var,
    validate,
};
use gpu_shader::{Shader, Stage};
use rand::Rng;
use rand::seq::IndexedRandom;

pub const INVOCATIONS: u32 = 21;
const INPUT_WORDS: u32 = 64;
const VARS: usize = 6;
const EDGE_WORDS: [u32; 14] = [
    0,
    1,
    2,
    7,
    31,
    32,
    u32::MAX,
    1 << 31,
    0x3f80_0000,
    0xbf00_0000,
    0x7f80_0000,
    0x7fc0_0001,
    0xff80_0001,
    0x4f00_0000,
];

/// What a program may do.
#[derive(Clone, Copy, PartialEq)]
pub enum Freedom {
    /// Only what gives each invocation the same result however it is batched, and whichever NaN comes out.
    OwnLane,
    /// Also look at other lanes and the bits of NaNs, and race for memory.
    Any,
}

struct Generator<R> {
    b: Builder,
    rng: R,
    freedom: Freedom,
    values: Vec<Value>,
    vars: Vec<Var>,
    labels: Vec<Value>,
}

fn word(rng: &mut impl Rng) -> u32 {
    match rng.random_range(0..4) {
        0 => *EDGE_WORDS.choose(rng).unwrap(),
        1 => rng.random_range(0..40),
        2 => rng.random_range(-300.0..300f32).to_bits(),
        _ => rng.random(),
    }
}

impl<R: Rng> Generator<R> {
    fn pick(&mut self) -> Value {
        match self.rng.random_range(0..8) {
            0 => self.b.word(word(&mut self.rng)),
            1 => self.b.get(*self.vars.choose(&mut self.rng).unwrap()),
            2..5 => self.values[self.values.len().saturating_sub(self.rng.random_range(1..4))],
            _ => *self.values.choose(&mut self.rng).unwrap(),
        }
    }

    fn address(&self, binding: u16, offset: Value, memory: Memory) -> Address {
        let descriptor = self.b.stage(StageOp::Descriptor(binding), &[self.b.word(0)]);
        let (base, limit) = self.b.span_field(descriptor, std::mem::offset_of!(Descriptor, buffer));
        Address { base, offset, limit, memory }
    }

    /// Uniform, affine, varying or wild, and often at the end of the buffer.
    fn offset(&mut self) -> Value {
        let (x, stride) = (self.pick(), *[0, 4, 4, 16, -4].choose(&mut self.rng).unwrap());
        let start = if self.rng.random_bool(0.8) { self.b.imul(self.b.and(x, 63), 4) } else { x };
        self.b.iadd(start, self.b.imul(self.values[0], stride))
    }

    fn condition(&mut self) -> Value {
        let (x, y) = (self.pick(), self.pick());
        match self.rng.random_range(0..3) {
            0 => self.b.ieq(self.b.and(x, 1), 0),
            1 => self.b.ult(x, y),
            _ => self.b.not(self.b.slt(x, y)),
        }
    }

    fn expression(&mut self) -> Value {
        let args = [self.pick(), self.pick(), self.pick()];
        let kinds = if self.freedom == Freedom::Any { 16 } else { 13 };
        let op = match self.rng.random_range(0..kinds) {
            0 => Op::Unary(*Unary::ALL.choose(&mut self.rng).unwrap()),
            1 => Op::Fused(*Fused::ALL.choose(&mut self.rng).unwrap()),
            2 => Op::Select,
            3 | 4 => {
                let (offset, words) = (self.offset(), self.rng.random_range(1..=4));
                let loaded = self.b.load(self.address(0, offset, Memory::Constant), 4 * words);
                self.values.extend(loaded.iter().filter(|_| self.rng.random()));
                return loaded[loaded.len() - 1];
            }
            5 => Op::Binary(*[Binary::IAdd, Binary::IMul, Binary::ISub].choose(&mut self.rng).unwrap()),
            6..11 => Op::Binary(*Binary::ALL.choose(&mut self.rng).unwrap()),
            11 => return self.double(),
            12 => {
                let (b, key) = (&self.b, self.b.and(args[0], 3));
                return b.for_each_distinct(&[key], 1, |keys, _| [b.imul(keys[0], args[1])][..].into())[0];
            }
            13 => return self.b.permute(args[0], args[1]),
            14 => return self.b.ballot(self.b.and(args[0], self.b.active())),
            _ => return self.b.first_of(args[0], self.b.active()),
        };
        let count = match op {
            Op::Unary(_) => 1,
            Op::Binary(_) => 2,
            _ => 3,
        };
        let x = self.b.emit(op, &args[..count]);
        let makes_nans = matches!(op, Op::Fused(_) | Op::Binary(Binary::FAdd | Binary::FMul));
        if makes_nans && self.freedom == Freedom::OwnLane { self.b.and(x, self.b.feq(x, x)) } else { x }
    }

    /// Leaves the low and the high word as the newest values, so that the next double often takes them in.
    fn double(&mut self) -> Value {
        let newest = [2, 1].map(|back| self.values[self.values.len() - back]);
        let [x, y, z] = [(); 3].map(|()| if self.rng.random() { newest } else { [self.pick(), self.pick()] });
        let (b, op) = (&self.b, *Double::ALL.choose(&mut self.rng).unwrap());
        let [low, high] = match (op, op.arity()) {
            (Double::Widen, _) if self.freedom == Freedom::Any => b.float_to_double(x[0]),
            (Double::Narrow, _) if self.freedom == Freedom::Any => [b.double_to_float(x); 2],
            (Double::ZipFirst | Double::ZipSecond | Double::LowWords | Double::HighWords, _) => {
                b.double(Double::Add, [x, y])
            }
            (Double::Widen | Double::Narrow, _) => b.double(Double::Mul, [x, y]),
            (_, 1) => b.double(op, [x]),
            (_, 2) => b.double(op, [x, y]),
            _ => b.double(op, [x, y, z]),
        };
        self.values.push(low);
        high
    }

    fn shared_access(&mut self) {
        use AtomicOp::*;
        let (offset, words) = (self.offset(), [self.pick(), self.pick(), self.pick(), self.pick()]);
        let memory = *[Memory::Shared, Memory::Exclusive].choose(&mut self.rng).unwrap();
        let (at, active) = (self.address(2, offset, memory), self.b.active());
        match self.rng.random_range(0..4) {
            0 => _ = self.b.emit(Op::Barrier, &[]),
            1 => self.values.push(self.b.load(at, 4)[0]),
            2 => {
                let op = [Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange, CompareExchange, FAdd, FMin, FMax];
                let (op, [x, y, z, w]) = (*op.choose(&mut self.rng).unwrap(), words);
                match self.rng.random() {
                    true => self.values.push(self.b.atomic(op, at, active, x, y)),
                    false => self.values.extend(self.b.wide_atomic(op, at, active, [x, y], [z, w])),
                }
            }
            _ => {
                let bytes = *[1, 2, 4, 4, 8, 12, 16u32].choose(&mut self.rng).unwrap();
                self.b.store(at, bytes, active, &words[..bytes.div_ceil(4) as usize]);
            }
        }
    }

    fn block(&mut self, depth: u32) {
        let outer = self.values.len();
        for _ in 0..self.rng.random_range(1..9) {
            match self.rng.random_range(0..if depth > 0 { 15 } else { 11 }) {
                0..6 => {
                    let x = self.expression();
                    self.values.push(x);
                }
                6..9 => {
                    let x = self.expression();
                    self.b.set(*self.vars.choose(&mut self.rng).unwrap(), x);
                }
                9 if self.freedom == Freedom::Any => self.shared_access(),
                9 | 10 => {
                    let condition = self.condition();
                    self.labels.choose(&mut self.rng).into_iter().for_each(|&label| self.b.break_if(condition, label));
                }
                11 | 12 => self.branch(depth - 1),
                13 => self.scope(|g| g.block(depth - 1)),
                _ => self.repeat(depth - 1),
            }
        }
        self.values.truncate(outer);
    }

    fn branch(&mut self, depth: u32) {
        let condition = self.condition();
        for op in [Op::If, Op::Else].into_iter().take(self.rng.random_range(1..=2)) {
            self.b.emit(op, &[condition][..usize::from(op == Op::If)]);
            self.block(depth);
            if let Some(&label) = self.labels.choose(&mut self.rng).filter(|_| self.rng.random_bool(0.2)) {
                self.b.emit(Op::Break(label), &[]);
            }
        }
        self.b.emit(Op::End, &[]);
    }

    fn scope(&mut self, body: impl FnOnce(&mut Self)) {
        self.labels.push(self.b.emit(Op::Scope, &[]));
        body(self);
        self.labels.pop();
        self.b.emit(Op::End, &[]);
    }

    fn repeat(&mut self, depth: u32) {
        let (trips, counter) = (self.pick(), self.b.var(0));
        let exit = self.b.emit(Op::Scope, &[]);
        self.b.emit(Op::Loop { watched: self.rng.random() }, &[]);
        // Every way out passes this value, so it may be used after the loop.
        let trip = self.b.get(counter);
        self.values.push(self.b.iadd(trip, trips));
        self.b.break_if(self.b.not(self.b.ult(trip, self.b.and(trips, 3))), exit);
        self.labels.push(exit);
        self.scope(|g| g.block(depth));
        self.labels.pop();
        self.b.set(counter, self.b.iadd(trip, 1));
        self.b.emit(Op::End, &[]);
        self.b.emit(Op::End, &[]);
    }
}

/// A program that reads binding 0, leaves its variables in binding 1, and races in binding 2; and those buffers.
pub fn generate(rng: impl Rng, freedom: Freedom) -> (Function, Vec<Vec<u32>>) {
    let b = Builder::new();
    let subgroup = b.stage(StageOp::Builtin(Builtin::SubgroupId), &[]);
    let values = vec![b.iadd(b.imul(subgroup, 8), b.lanes(|lane| lane)), subgroup];
    let vars = (0..VARS).map(|i| b.var(values[i % 2])).collect();
    let mut g = Generator { b, rng, freedom, values, vars, labels: Vec::new() };
    (0..3).for_each(|_| g.scope(|g| g.block(3)));
    for (i, &var) in (0..).zip(&g.vars) {
        let at = g.address(1, g.b.imul(g.b.iadd(g.values[0], i * INVOCATIONS), 4), Memory::Shared);
        g.b.store(at, 4, g.b.active(), &[g.b.get(var)]);
    }
    let input: Vec<u32> = (0..INPUT_WORDS).map(|_| word(&mut g.rng)).collect();
    let function = g.b.finish();
    validate(&function, false).unwrap();
    (function, vec![input.clone(), vec![0; VARS * INVOCATIONS as usize], input])
}

pub fn shader(function: &Function) -> Shader {
    let buffer = |binding| Resource {
        name: None,
        set: 0,
        binding,
        count: 1,
        kind: ResourceKind::StorageBuffer,
        min_bytes: 0,
        image: None,
    };
    let interface =
        Interface { bindings: (0..3).map(buffer).collect(), workgroup_size: [INVOCATIONS, 1, 1], ..Default::default() };
    Shader::from_ir(Stage::Compute, "random", function, interface)
}
