//! Random programs. The tests draw them from a seed, and the fuzzer from its input.

use gpu_shader::interface::{Interface, Resource, ResourceKind};
use gpu_shader::ir::{
    Address, AtomicOp, Binary, Builder, Builtin, Double, Family, Function, Fused, LANES, Local, Memory, Odds, Op,
    Ordering, StageOp, Unary, Value, Var, validate,
};
use gpu_shader::{Shader, Stage};
use rand::Rng;
use rand::seq::IndexedRandom;

pub const INVOCATIONS: u32 = 21;
/// A program without local arrays has two subgroups, which run as one batch.
const INTERLEAVED_INVOCATIONS: u32 = 13;
const INPUT_WORDS: u32 = 64;
/// With what else is live, these are more than there are registers.
const VARS: usize = 12;
/// One array is cleared whole, and one as far as it was written.
const LOCAL_WORDS: [u32; 2] = [5, 70];
pub const TABLE_WORDS: u32 = 16;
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
    /// Only what lets two subgroups share a batch: no local array, and no lane outside the quad.
    Interleaved,
}

struct Generator<R> {
    b: Builder,
    rng: R,
    freedom: Freedom,
    values: Vec<Value>,
    vars: Vec<Var>,
    locals: Vec<Local>,
    table: Op,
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
        let (base, limit) = self.b.buffer(binding, self.b.word(0));
        Address { base, offset, limit, memory }
    }

    /// Uniform, affine, varying or wild, and often at the end of the buffer.
    fn offset(&mut self) -> Value {
        let (x, stride) = (self.pick(), *[0, 1, 2, 4, 4, 4, 8, 16, -4].choose(&mut self.rng).unwrap());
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
        let kinds = if self.freedom == Freedom::Any { 19 } else { 16 };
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
            12 if self.freedom == Freedom::Interleaved => {
                return self.b.quad_lane(args[0], self.rng.random_range(0..4));
            }
            13 if self.freedom == Freedom::Interleaved => {
                let condition = self.condition();
                return self.b.select(condition, args[0], args[1]);
            }
            12 => {
                let (b, key) = (&self.b, self.b.and(args[0], 3));
                return b.for_each_distinct(&[key], 1, |keys, _| [b.imul(keys[0], args[1])][..].into())[0];
            }
            13 => return self.b.read_local(*self.locals.choose(&mut self.rng).unwrap(), self.b.and(args[0], 0x47)),
            14 => {
                let offset = self.b.imul(self.b.and(args[0], 31), 4);
                let at = Address {
                    base: self.b.emit(self.table, &[]),
                    offset,
                    limit: self.b.word(4 * TABLE_WORDS),
                    memory: Memory::Constant,
                };
                return self.b.load(at, 4)[0];
            }
            15 => return self.call(args),
            16 => return self.b.permute(args[0], args[1]),
            17 => return self.b.ballot(self.b.and(args[0], self.b.active())),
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

    /// Calls one of a new family of functions that branch, and read from a pointer that they are given.
    fn call(&mut self, args: [Value; 3]) -> Value {
        let factor = word(&mut self.rng);
        let make = move |key: [u32; 2]| {
            let c = &Builder::new();
            let [x, y] = [1, 2].map(|position| c.emit(Op::Parameter(position), &[]));
            let offset = c.imul(c.umin(x, TABLE_WORDS - 1), 4);
            let at = c.trusted(c.emit(Op::PointerParameter(0), &[]), offset, Memory::Constant);
            let [picked] = c.branch(c.slt(x, y), || [c.load(at, 4)[0]], || [c.imul(y, factor)]);
            c.emit(Op::Return, &[c.xor(c.iadd(x, key[0]), c.isub(y, key[1])), picked]);
            c.function().clone()
        };
        let family = std::sync::Arc::new(Family { name: format!("times {factor}"), make: Box::new(make) });
        let key = [(); 2].map(|()| self.b.word(word(&mut self.rng)));
        let results = self.b.call((&family, key), &[self.b.emit(self.table, &[]), args[0], args[1]], 2, false);
        self.values.push(results[0]);
        results[1]
    }

    /// Leaves the low and the high word as the newest values, so that the next double often takes them in.
    fn double(&mut self) -> Value {
        let newest = [2, 1].map(|back| self.values[self.values.len() - back]);
        let [x, y, z] = [(); 3].map(|()| if self.rng.random() { newest } else { [self.pick(), self.pick()] });
        let (b, op) = (&self.b, *Double::ALL.choose(&mut self.rng).unwrap());
        let [low, high] = match (op, op.arity()) {
            (Double::Widen, _) if self.freedom == Freedom::Any => b.float_to_double(x[0]),
            (Double::Narrow, _) if self.freedom == Freedom::Any => [b.double_to_float(x); 2],
            (Double::Pack | Double::Low | Double::High, _) => b.double(Double::Add, [x, y]),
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
            1 => {
                let bytes = *[1, 2, 4, 4].choose(&mut self.rng).unwrap();
                self.values.push(self.b.and(self.b.load(at, bytes)[0], u32::MAX >> (32 - 8 * bytes)));
            }
            2 => {
                let op = [Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange, CompareExchange, FAdd, FMin, FMax];
                let (op, [x, y, z, w]) = (*op.choose(&mut self.rng).unwrap(), words);
                let count = self.rng.random_range(1..=2);
                let ordering = *[Ordering::Relaxed, Ordering::Sequential].choose(&mut self.rng).unwrap();
                self.values.extend(self.b.atomic(op, ordering, at, active, [&[x, y][..count], &[z, w][..count]]));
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
                0 if self.freedom != Freedom::Interleaved => {
                    let [index, x] = [self.pick(), self.expression()];
                    self.b.write_local(*self.locals.choose(&mut self.rng).unwrap(), self.b.and(index, 0x47), x);
                }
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
        let odds =
            *[Odds::Unknown, Odds::Unknown, Odds::Even, Odds::Likely, Odds::Unlikely].choose(&mut self.rng).unwrap();
        for op in [Op::If(odds), Op::Else].into_iter().take(self.rng.random_range(1..=2)) {
            self.b.emit(op, &[condition][..usize::from(op.is_if())]);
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
pub fn generate(mut rng: impl Rng, freedom: Freedom) -> (Function, Vec<Vec<u32>>) {
    let b = Builder::new();
    let subgroup = b.stage(StageOp::Builtin(Builtin::SubgroupId), &[]);
    let values = vec![b.iadd(b.imul(subgroup, LANES as u32), b.lanes(|lane| lane)), subgroup];
    let vars = (0..VARS).map(|i| b.var(values[i % 2])).collect();
    let locals =
        LOCAL_WORDS.into_iter().filter(|_| freedom != Freedom::Interleaved).map(|words| b.local(words)).collect();
    let table = b.constants(&[(); TABLE_WORDS as usize].map(|()| word(&mut rng)));
    let mut g = Generator { b, rng, freedom, values, vars, locals, table, labels: Vec::new() };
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
    let invocations = if function.storage.locals.is_empty() { INTERLEAVED_INVOCATIONS } else { INVOCATIONS };
    let interface =
        Interface { bindings: (0..3).map(buffer).collect(), workgroup_size: [invocations, 1, 1], ..Default::default() };
    Shader::from_ir(Stage::Compute, "random", function, interface)
}
