//! Seeded random programs give the same bits on both back ends, and the bits of running each invocation alone.

mod common;
#[path = "common/programs.rs"]
mod programs;

use gpu_shader::ir::{Function, LANES, Op, StageOp, TRUE, Type};
use programs::{Freedom, INVOCATIONS, TABLE_WORDS, generate, shader};
use rand::SeedableRng;
use rand::rngs::SmallRng;

/// The words of a value. A double has two, and a pointer says whether it leads to the table.
type Words = [u32; 4];

/// One invocation, which runs with real jumps and no pass.
struct Alone<'a> {
    invocation: u32,
    input: &'a [u32],
    table: &'a [u32],
    output: &'a mut [u32],
    locals: Vec<Vec<u32>>,
}

impl Alone<'_> {
    fn run(&mut self, function: &Function, parameters: &[Words]) -> Words {
        let partners = function.partners();
        // A constant belongs to no construct, so its instruction may be jumped over.
        let constant = |at| function.constant_lanes(at).map_or(0, |lanes| lanes[self.invocation as usize % LANES]);
        let mut words: Vec<Words> = function.iter().map(|(at, _)| [constant(at), 0, 0, 0]).collect();
        let mut vars = vec![[0; 4]; function.var_types.len()];
        let mut at = 0;
        while let Some(inst) = function.insts.get(at) {
            let args: Vec<Words> = inst.args.iter().map(|arg| words[arg.index()]).collect();
            let end = partners[at] as usize;
            match inst.op {
                Op::Get(var) => words[at] = vars[var.index()],
                Op::Set(var) => vars[var.index()] = args[0],
                Op::If(_) if args[0][0] == 0 => {
                    at = (at..end)
                        .find(|&i| function.insts[i].op == Op::Else && partners[i] as usize == end)
                        .unwrap_or(end);
                }
                Op::Else => at = end,
                Op::Break(label) => at = partners[label.index()] as usize,
                Op::End if function.insts[end].op.is_loop() => at = end,
                Op::Call { callee, .. } => {
                    let member = (function.storage.callees[usize::from(callee)].make)([args[0][0], args[1][0]]);
                    words[at] = self.run(&member, &args[2..]);
                }
                Op::Parameter(position) | Op::PointerParameter(position) => {
                    words[at] = parameters[usize::from(position)]
                }
                Op::Return => return std::array::from_fn(|word| args.get(word).map_or(0, |arg| arg[0])),
                Op::Double(op) => {
                    let high =
                        |arg: &Words| if op.argument_type() == Type::Double { u64::from(arg[1]) << 32 } else { 0 };
                    let bits = |i: usize| [args.get(i).map_or(0, |arg| high(arg) | u64::from(arg[0])); LANES];
                    words[at] = bytemuck::cast([op.eval(&[bits(0), bits(1), bits(2)])[0], 0]);
                }
                Op::Load { bytes, .. } => {
                    let memory = if args[0][0] == 1 { &self.table[..TABLE_WORDS as usize] } else { self.input };
                    let rest = bytemuck::cast_slice::<u32, u8>(memory).get(args[1][0] as usize..);
                    let found = rest.and_then(|rest| rest.get(..bytes.into())).unwrap_or(&[]);
                    words[at] = [0; 4];
                    bytemuck::bytes_of_mut(&mut words[at])[..found.len()].copy_from_slice(found);
                }
                op => words[at] = [self.word(op, &args), 0, 0, 0],
            }
            at += 1;
        }
        [0; 4]
    }

    fn word(&mut self, op: Op, args: &[Words]) -> u32 {
        let arg = |i: usize| [args[i][0]; LANES];
        if let Some(local) = op.local() {
            let array = &mut self.locals[local.index()];
            let index = (args[0][0] as usize).min(array.len() - 1);
            array[index] = args.get(2).map_or(array[index], |x| x[0]);
            return array[index];
        }
        match op {
            Op::Const(word) => word,
            Op::Lanes(lanes) => lanes[self.invocation as usize % LANES],
            Op::Unary(op) => op.eval(&arg(0))[0],
            Op::Binary(op) => op.eval(&arg(0), &arg(1))[0],
            Op::Fused(op) => op.eval(&arg(0), &arg(1), &arg(2))[0],
            Op::Active => TRUE,
            Op::Permute => args[0][0],
            Op::Ballot => args[0][0] >> 31,
            Op::Select => args[if args[0][0] != 0 { 1 } else { 2 }][0],
            Op::Stage(StageOp::Builtin(_)) => self.invocation / LANES as u32,
            Op::Part(word) => args[0][usize::from(word)],
            Op::Constants(_) => 1,
            Op::Store { .. } => {
                self.output[args[1][0] as usize / 4] = args[4][0];
                0
            }
            _ => 0,
        }
    }
}

fn run_alone(function: &Function, invocation: u32, input: &[u32], output: &mut [u32]) {
    let locals = function.storage.locals.iter().map(|&words| vec![0; words as usize]).collect();
    Alone { invocation, input, table: &function.storage.constants[0], output, locals }.run(function, &[]);
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TILEPIPE_TEST_SEEDS").map_or(400, |count| count.parse().expect("a number of seeds"))
}

#[test]
fn lanes_in_lockstep_get_what_each_would_alone() {
    for seed in seeds() {
        println!("seed {seed}");
        let (function, buffers) = generate(SmallRng::seed_from_u64(seed), Freedom::OwnLane);
        let mut expected = buffers[1].clone();
        (0..INVOCATIONS).for_each(|invocation| run_alone(&function, invocation, &buffers[0], &mut expected));
        assert_eq!(common::run(&shader(&function), &buffers, &[], 1)[1], expected, "{function}");
    }
}

#[test]
fn the_jit_and_the_interpreter_give_the_same_bits() {
    for seed in seeds() {
        for freedom in [Freedom::Any, Freedom::Interleaved] {
            let (function, buffers) = generate(SmallRng::seed_from_u64(seed), freedom);
            let shader = shader(&function);
            assert!(freedom == Freedom::Any || shader.can_interleave());
            common::assert_jit_agrees(&shader, &buffers, &[], format_args!("seed {seed}\n{function}"));
        }
    }
}
