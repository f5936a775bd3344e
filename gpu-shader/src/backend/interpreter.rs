//! Runs a prepared function eight lanes at a time. It is the reference for the JIT, and the back end without one.
//!
//! Each subgroup has a frame: its position, a register for each value and variable, and its private memory.

use super::{Pulse, Row, Scratch, racy};
use crate::ir::{Function, HostFunction, LANES, Lanes, Memory, Op, Signal, UNCHECKED, Value, ballot, first_lane};
use gpu_core::memory::ZEROS;
use smallvec::SmallVec;
use std::array::from_fn;
use std::sync::atomic::{AtomicBool, Ordering};

const FINISHED: u32 = u32::MAX;

struct Step {
    op: Op,
    /// The register of the result, or where a jump goes.
    target: u32,
    args: SmallVec<[u32; 4]>,
}

pub struct Program {
    steps: Vec<Step>,
    /// Row 0 holds the position, and private memory follows the registers.
    registers: usize,
    pub frame_rows: usize,
}

fn pointer(lanes: &Lanes) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut((u64::from(lanes[0]) | u64::from(lanes[1]) << 32) as usize)
}

fn from_pointer(pointer: *const u8) -> Lanes {
    let address = pointer.expose_provenance() as u64;
    [address as u32, (address >> 32) as u32, 0, 0, 0, 0, 0, 0]
}

fn holds(condition: u32) -> bool {
    (condition as i32) < 0
}

/// The address of `bytes` bytes in one lane of `base, offset, limit`, if they are in range.
fn locate([base, offset, limit]: [&Lanes; 3], lane: usize, bytes: u8) -> Option<*mut u8> {
    let fits = limit[0] == UNCHECKED || u64::from(offset[lane]) + u64::from(bytes) <= limit[0].into();
    fits.then(|| pointer(base).wrapping_add(offset[lane] as usize))
}

impl Program {
    pub fn new(function: &Function) -> Self {
        let partners = function.partners();
        let (mut register_of, mut registers) = (Vec::new(), 1 + function.var_count);
        let (mut steps, mut open_ifs) = (Vec::<Step>::new(), Vec::new());
        for (Value(at), inst) in function.iter() {
            let (partner, mut op) = (partners[at as usize], inst.op);
            let target = match inst.op {
                Op::Part(word) => register_of[inst.args[0].index()] + u32::from(word),
                Op::Set(var) => 1 + var.0,
                Op::If | Op::Else => partner,
                Op::Break(label) => partners[label.index()],
                Op::End => partner,
                _ => {
                    let count = u32::from(inst.results());
                    registers += count;
                    registers - count
                }
            };
            match inst.op {
                Op::If => open_ifs.push(at),
                Op::Else => steps[open_ifs[open_ifs.len() - 1] as usize].target = at,
                Op::End if function[Value(partner)].op == Op::If => (op, _) = (Op::Nop, open_ifs.pop()),
                Op::End if function[Value(partner)].op == Op::Scope => op = Op::Nop,
                _ => {}
            }
            register_of.push(target);
            let args = inst.args.iter().map(|arg| register_of[arg.index()]).collect();
            steps.push(Step { op, target, args });
        }
        let registers = registers as usize;
        Self { steps, registers, frame_rows: registers + function.private_bytes as usize / size_of::<Row>() }
    }

    /// # Safety
    /// As for `Routine::call`.
    pub unsafe fn call(&self, argument: *const u8, subgroups: u32, scratch: &mut Scratch, stop: &AtomicBool) {
        let pulse = scratch.pulse.clone();
        let rows = scratch.rows(self.frame_rows * subgroups as usize);
        let starts = (0..subgroups).map(|subgroup| (subgroup, subgroup as usize * self.frame_rows));
        starts.clone().for_each(|(_, start)| rows[start].0[0] = 0);
        while starts.clone().any(|(_, start)| rows[start].0[0] != FINISHED) && !stop.load(Ordering::Relaxed) {
            for (subgroup, start) in starts.clone() {
                let (registers, private) = rows[start..].split_at_mut(self.registers);
                let call = Call { argument, private: private.as_mut_ptr().cast(), subgroup, stop, pulse: &pulse };
                // SAFETY: the caller's promise; `private` has the function's private bytes and padding.
                registers[0].0[0] = unsafe { self.resume(registers, &call) };
            }
        }
    }

    /// # Safety
    /// As for `Routine::advance`; `rows` hold a frame.
    pub unsafe fn advance(
        &self,
        argument: *const u8,
        rows: &mut [Row],
        position: Option<usize>,
        pulse: &Pulse,
        stop: &AtomicBool,
    ) -> Option<usize> {
        let (registers, private) = rows.split_at_mut(self.registers);
        let call = Call { argument, private: private.as_mut_ptr().cast(), subgroup: 0, stop, pulse };
        registers[0].0[0] = position.unwrap_or(0) as u32;
        // SAFETY: the caller's promise.
        let next = unsafe { self.resume(registers, &call) };
        (next != FINISHED).then_some(next as usize)
    }

    /// Runs to the next barrier, and gives the position after it.
    unsafe fn resume(&self, registers: &mut [Row], call: &Call) -> u32 {
        call.pulse.is_interpreted.store(true, Ordering::Relaxed);
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            #[target_feature(enable = "avx2,fma")]
            unsafe fn wide(program: &Program, registers: &mut [Row], call: &Call) -> u32 {
                // SAFETY: the caller's promise.
                unsafe { program.run(registers, call) }
            }
            // SAFETY: the CPU has the features, and the rest is the caller's promise.
            return unsafe { wide(self, registers, call) };
        }
        // SAFETY: the caller's promise.
        unsafe { self.run(registers, call) }
    }

    #[inline(always)]
    unsafe fn run(&self, registers: &mut [Row], call: &Call) -> u32 {
        let mut next = registers[0].0[0];
        while let Some(step) = self.steps.get(next as usize) {
            next += 1;
            let arg = |i: usize| &registers[step.args[i] as usize].0;
            let result = match step.op {
                Op::Const(word) => [word; LANES],
                Op::Lanes(lanes) => lanes,
                Op::Undefined => [0; LANES],
                Op::Unary(op) => op.eval(arg(0)),
                Op::Binary(op) => op.eval(arg(0), arg(1)),
                Op::Fused(op) => op.eval(arg(0), arg(1), arg(2)),
                Op::Double(op) => op.eval(|i| *arg(i)),
                Op::Select => from_fn(|i| if holds(arg(0)[i]) { arg(1)[i] } else { arg(2)[i] }),
                Op::Permute => arg(1).map(|lane| arg(0)[lane as usize % LANES]),
                Op::Ballot => [ballot(arg(0)); LANES],
                Op::FirstLane => [first_lane(arg(0)); LANES],
                Op::Subgroup => [call.subgroup; LANES],
                Op::Argument => from_pointer(call.argument),
                Op::Private => from_pointer(call.private),
                Op::Stop => from_pointer(call.stop.as_ptr().cast()),
                Op::Zeros => from_pointer(ZEROS.as_ptr().cast()),
                Op::Addresses => from_pointer(gpu_core::address::table().cast()),
                Op::Offset => from_pointer(pointer(arg(0)).wrapping_add(arg(1)[0] as usize)),
                Op::SelectPointer => *arg(if holds(arg(0)[0]) { 1 } else { 2 }),
                Op::Get(var) => registers[1 + var.index()].0,
                Op::Set(_) => *arg(0),
                Op::Barrier => return next,
                Op::Signal(signal) => {
                    let flag = if signal == Signal::Finished { &call.pulse.beat } else { &call.pulse.has_advanced };
                    flag.store(true, Ordering::Relaxed);
                    continue;
                }
                Op::End if call.stop.load(Ordering::Relaxed) => return FINISHED,
                Op::If if holds(arg(0)[0]) => continue,
                Op::If | Op::Else | Op::Break(_) | Op::End => {
                    next = step.target + 1;
                    continue;
                }
                Op::Nop | Op::Part(_) | Op::Scope | Op::Loop { .. } => continue,
                Op::Active | Op::Batch | Op::Saturate(_) | Op::Stage(_) => {
                    unreachable!("{:?} in a prepared function", step.op)
                }
                _ => {
                    // SAFETY: the caller's promise.
                    unsafe { access(step, registers) };
                    continue;
                }
            };
            registers[step.target as usize].0 = result;
        }
        FINISHED
    }
}

struct Call<'a> {
    argument: *const u8,
    private: *mut u8,
    subgroup: u32,
    stop: &'a AtomicBool,
    pulse: &'a Pulse,
}

/// # Safety
/// The step's pointers, limits and unchecked offsets describe live memory, padded as spans are.
unsafe fn access(step: &Step, registers: &mut [Row]) {
    let args: SmallVec<[Lanes; 8]> = step.args.iter().map(|&arg| registers[arg as usize].0).collect();
    let results = &mut registers[step.target as usize..];
    let located = |lane: usize, bytes: u8| locate([&args[0], &args[1], &args[2]], lane, bytes);
    let masked = |lane: usize, bytes: u8| located(lane, bytes).filter(|_| holds(args[3][lane]));
    let half = |i: usize| pointer(&args[2 * i]).wrapping_add(args[2 * i + 1][0] as usize).cast::<[u32; 4]>();
    // SAFETY: every address is within its limit, or is vouched for by the caller. Atomics are aligned by the builder.
    unsafe {
        match step.op {
            Op::LoadPointer(offset) => {
                results[0].0 = from_pointer(pointer(&args[0]).add(offset as usize).cast::<*const u8>().read());
            }
            Op::Load { bytes, memory } => {
                for (word, result) in results[..bytes.div_ceil(4).into()].iter_mut().enumerate() {
                    let read = |at: *mut u8| load_word(at.add(4 * word), memory);
                    result.0 = from_fn(|lane| located(lane, bytes).map_or(0, read));
                }
            }
            Op::Store { bytes, memory } => {
                for (lane, at) in (0..LANES).filter_map(|lane| Some((lane, masked(lane, bytes)?))) {
                    let words: [u32; 4] = from_fn(|word| args.get(4 + word).map_or(0, |x| x[lane]));
                    let bytes = &bytemuck::bytes_of(&words)[..bytes.into()];
                    match memory {
                        Memory::Exclusive => at.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()),
                        _ => racy::store(at, bytes),
                    }
                }
            }
            Op::Atomic(op, _) => {
                let words = (args.len() - 4) / 2;
                let number = |arg: usize, lane: usize| {
                    (0..words).map(|word| u64::from(args[arg + 2 * word][lane]) << (32 * word)).sum()
                };
                let bytes = 4 * words as u8;
                let apply =
                    |lane, at| racy::update(at, bytes, |old| op.apply(bytes, old, number(4, lane), number(5, lane)));
                let olds: [u64; LANES] = from_fn(|lane| masked(lane, bytes).map_or(0, |at| apply(lane, at)));
                (0..words).for_each(|word| results[word].0 = olds.map(|old| (old >> (32 * word)) as u32));
            }
            Op::LoadHalves(memory) => {
                results[0].0 = from_fn(|lane| load_word(half(lane / 4).cast::<u8>().add(lane % 4 * 4), memory))
            }
            Op::StoreHalves => (0..2).for_each(|i| half(i).write_unaligned(from_fn(|lane| args[4][4 * i + lane]))),
            Op::Host([function, context]) => {
                let function =
                    std::mem::transmute::<*const (), HostFunction>(std::ptr::with_exposed_provenance(function));
                function(context, pointer(&args[0]), pointer(&args[1]), false);
            }
            _ => std::sync::atomic::fence(Ordering::SeqCst),
        }
    }
}

/// Even memory that a shader calls constant may be written through another binding.
///
/// # Safety
/// The four bytes at `at` lie in a span or its padding.
unsafe fn load_word(at: *const u8, memory: Memory) -> u32 {
    // SAFETY: the bytes are live, and only this thread uses exclusive memory.
    unsafe { if memory == Memory::Exclusive { at.cast::<u32>().read_unaligned() } else { racy::load_word(at) } }
}
