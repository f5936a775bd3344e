//! Seeded random programs give the same bits on both back ends, and the bits of running each invocation alone.

mod common;
#[path = "common/programs.rs"]
mod programs;

use gpu_shader::ir::{Function, Op, StageOp, TRUE, Value};
use programs::{Freedom, INVOCATIONS, generate, shader};
use rand::SeedableRng;
use rand::rngs::SmallRng;

/// Runs one invocation with real jumps and no pass, and leaves its stores in `output`.
fn run_alone(function: &Function, invocation: u32, input: &[u32], output: &mut [u32]) {
    let (partners, bytes) = (function.partners(), bytemuck::cast_slice::<u32, u8>(input));
    let (mut words, mut vars) = (vec![[0u32; 4]; function.insts.len()], vec![0; function.var_count as usize]);
    let (mut at, mut rows) = (0, vec![[0; 8]; function.insts.len()]);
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
            Op::Double(op) => {
                let row = |x: Value| {
                    if let Op::Double(_) = function[x].op { Some(rows[x.index()]) } else { function.constant_lanes(x) }
                };
                rows[at] = op.eval(|i| row(inst.args[i]).unwrap_or([arg(i); 8]));
                result[0] = rows[at][invocation as usize % 8];
            }
            Op::Active => result[0] = TRUE,
            Op::Permute => result[0] = arg(0),
            Op::Ballot => result[0] = arg(0) >> 31,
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
        let (function, buffers) = generate(SmallRng::seed_from_u64(seed), Freedom::OwnLane);
        let mut expected = buffers[1].clone();
        (0..INVOCATIONS).for_each(|invocation| run_alone(&function, invocation, &buffers[0], &mut expected));
        assert_eq!(common::run(&shader(&function), &buffers, &[], 1)[1], expected, "{function}");
    }
}

#[test]
fn the_jit_and_the_interpreter_give_the_same_bits() {
    for seed in seeds() {
        let (function, buffers) = generate(SmallRng::seed_from_u64(seed), Freedom::Any);
        let [_, interpreted, _, compiled] = common::every_way();
        let run = |options| common::run_with(&options, &shader(&function), &buffers, &[], 1);
        assert_eq!(run(compiled), run(interpreted), "seed {seed}\n{function}");
    }
}
