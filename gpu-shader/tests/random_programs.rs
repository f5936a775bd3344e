//! Seeded random programs give the same bits on both back ends, and the bits of running each invocation alone.

mod common;

use gpu_core::descriptor::Descriptor;
use gpu_shader::interface::{Interface, Resource, ResourceKind};
use gpu_shader::ir::{
    Address, AtomicOp, Binary, Builder, Builtin, Function, Fused, Memory, Op, StageOp, Unary, Value, Var, validate,
};
use gpu_shader::{Shader, Stage};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const INVOCATIONS: u32 = 21;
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
enum Freedom {
    /// Only what gives each invocation the same result however it is batched, and whichever NaN comes out.
    OwnLane,
    /// Also look at other lanes and the bits of NaNs, and race for memory.
    Any,
}

struct Generator {
    b: Builder,
    rng: SmallRng,
    freedom: Freedom,
    values: Vec<Value>,
    vars: Vec<Var>,
    labels: Vec<Value>,
}

fn word(rng: &mut SmallRng) -> u32 {
    match rng.random_range(0..4) {
        0 => *EDGE_WORDS.choose(rng).unwrap(),
        1 => rng.random_range(0..40),
        2 => rng.random_range(-300.0..300f32).to_bits(),
        _ => rng.random(),
    }
}

impl Generator {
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
        let kinds = if self.freedom == Freedom::Any { 14 } else { 11 };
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
            11 => return self.b.permute(args[0], args[1]),
            12 => return self.b.ballot(self.b.and(args[0], self.b.active())),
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

    fn shared_access(&mut self) {
        use AtomicOp::*;
        let (offset, words) = (self.offset(), [self.pick(), self.pick(), self.pick(), self.pick()]);
        let memory = *[Memory::Shared, Memory::Exclusive].choose(&mut self.rng).unwrap();
        let (at, active) = (self.address(2, offset, memory), self.b.active());
        match self.rng.random_range(0..4) {
            0 => _ = self.b.emit(Op::Barrier, &[]),
            1 => self.values.push(self.b.load(at, 4)[0]),
            2 => {
                let op = [Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange, CompareExchange].choose(&mut self.rng);
                self.values.push(self.b.atomic(*op.unwrap(), at, active, words[0], words[1]));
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
fn generate(seed: u64, freedom: Freedom) -> (Function, Vec<Vec<u32>>) {
    let (b, rng) = (Builder::new(), SmallRng::seed_from_u64(seed));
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

fn shader(function: &Function) -> Shader {
    let buffer =
        |binding| Resource { name: None, set: 0, binding, count: 1, kind: ResourceKind::StorageBuffer, min_bytes: 0 };
    let interface =
        Interface { bindings: (0..3).map(buffer).collect(), workgroup_size: [INVOCATIONS, 1, 1], ..Default::default() };
    Shader::from_ir(Stage::Compute, "random", function, interface)
}

/// Runs one invocation with real jumps and no pass, and leaves its stores in `output`.
fn run_alone(function: &Function, invocation: u32, input: &[u32], output: &mut [u32]) {
    let (partners, bytes) = (function.partners(), bytemuck::cast_slice::<u32, u8>(input));
    let (mut words, mut vars) = (vec![[0u32; 4]; function.insts.len()], vec![0; function.var_count as usize]);
    let mut at = 0;
    while let Some(inst) = function.insts.get(at) {
        let arg = |i: usize| {
            let constant = function.constant_lanes(inst.args[i]).map(|lanes| lanes[invocation as usize % 8]);
            constant.unwrap_or(words[inst.args[i].index()][0])
        };
        let mut result = [0; 4];
        match inst.op {
            Op::Unary(op) => result[0] = op.eval(&[arg(0); 8])[0],
            Op::Binary(op) => result[0] = op.eval(&[arg(0); 8], &[arg(1); 8])[0],
            Op::Fused(op) => result[0] = op.eval(&[arg(0); 8], &[arg(1); 8], &[arg(2); 8])[0],
            Op::Select => result[0] = arg(if (arg(0) as i32) < 0 { 1 } else { 2 }),
            Op::Stage(StageOp::Builtin(_)) => result[0] = invocation / 8,
            Op::Part(word) => result[0] = words[inst.args[0].index()][usize::from(word)],
            Op::Load { bytes: count, .. } => {
                let found = bytes.get(arg(1) as usize..).and_then(|rest| rest.get(..count.into())).unwrap_or(&[]);
                bytemuck::bytes_of_mut(&mut result)[..found.len()].copy_from_slice(found);
            }
            Op::Store { .. } => output[arg(1) as usize / 4] = arg(4),
            Op::Get(var) => result[0] = vars[var.index()],
            Op::Set(var) => vars[var.index()] = arg(0),
            Op::If if arg(0) as i32 >= 0 => {
                let end = partners[at] as usize;
                at =
                    (at..end).find(|&i| function.insts[i].op == Op::Else && partners[i] as usize == end).unwrap_or(end);
            }
            Op::Else => at = partners[at] as usize,
            Op::Break(label) => at = partners[label.index()] as usize,
            Op::End if matches!(function.insts[partners[at] as usize].op, Op::Loop { .. }) => {
                at = partners[at] as usize
            }
            _ => {}
        }
        words[at] = result;
        at += 1;
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TILEPIPE_TEST_SEEDS").map_or(400, |count| count.parse().expect("a number of seeds"))
}

#[test]
fn lanes_in_lockstep_get_what_each_would_alone() {
    for seed in seeds() {
        println!("seed {seed}");
        let (function, buffers) = generate(seed, Freedom::OwnLane);
        let mut expected = buffers[1].clone();
        (0..INVOCATIONS).for_each(|invocation| run_alone(&function, invocation, &buffers[0], &mut expected));
        assert_eq!(common::run(&shader(&function), &buffers, &[], 1)[1], expected, "{function}");
    }
}

#[test]
fn the_jit_and_the_interpreter_give_the_same_bits() {
    for seed in seeds() {
        let (function, buffers) = generate(seed, Freedom::Any);
        let [_, interpreted, _, compiled] = common::every_way();
        let run = |options| common::run_with(&options, &shader(&function), &buffers, &[], 1);
        assert_eq!(run(compiled), run(interpreted), "seed {seed}\n{function}");
    }
}
