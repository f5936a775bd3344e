//! Runs a function a whole subgroup at a time. It is the reference for the JIT, and the back end without one.
//!
//! Each subgroup has a frame of rows: its position, a *register* for each value and variable, and its private memory.
//! A double takes two registers, for its low and its high words.

mod memory;
mod racy;
mod steps;

pub use steps::{Callee, Program};

use super::call::{Call, Row, Workspace};
use crate::ir::{Double, LANES, Lanes, Op, Signal, Type, ballot, first_lane};
use gpu_core::memory::ZEROS;
use memory::{from_pointer, holds, pointer};
use std::array::from_fn;
use std::sync::atomic::Ordering::Relaxed;
use steps::{FIRST_VARIABLE, Step};

/// The position of a subgroup that has ended.
const FINISHED: u32 = u32::MAX;

/// One subgroup of a call.
#[derive(Clone, Copy)]
struct Turn<'a> {
    call: &'a Call<'a>,
    subgroup: u32,
}

impl Program {
    /// # Safety
    /// As for `Routine::call`; `rows` hold a frame for each subgroup, and padding.
    pub unsafe fn call(&self, call: &Call, subgroups: u32, rows: &mut [Row]) {
        let starts = (0..subgroups).map(|subgroup| (subgroup, subgroup as usize * self.frame_rows));
        starts.clone().for_each(|(_, start)| rows[start].0[0] = 0);
        while starts.clone().any(|(_, start)| rows[start].0[0] != FINISHED) && !call.stop.load(Relaxed) {
            for (subgroup, start) in starts.clone() {
                let position = rows[start].0[0];
                // SAFETY: the call is what the program expects, and a frame starts at `start`.
                rows[start].0[0] = unsafe { self.resume(position, &mut rows[start..], Turn { call, subgroup }) };
            }
        }
    }

    /// # Safety
    /// As for `Routine::advance`; `rows` hold a frame, and padding.
    pub unsafe fn advance(&self, call: &Call, rows: &mut [Row], position: Option<usize>) -> Option<usize> {
        // SAFETY: the call is what the program expects, and the rows hold its frame.
        let next = unsafe { self.resume(position.unwrap_or(0) as u32, rows, Turn { call, subgroup: 0 }) };
        (next != FINISHED).then_some(next as usize)
    }

    /// Runs to the next barrier, and gives the position after it.
    unsafe fn resume(&self, position: u32, frame: &mut [Row], turn: Turn) -> u32 {
        turn.call.pulse.is_interpreted.store(true, Relaxed);
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            #[target_feature(enable = "avx2,fma")]
            unsafe fn wide(program: &Program, position: u32, frame: &mut [Row], turn: Turn) -> u32 {
                // SAFETY: the frame and the call are those of this program.
                unsafe { program.run(position, frame, turn) }
            }
            // SAFETY: the CPU has the features, and the rest is the caller's promise.
            return unsafe { wide(self, position, frame, turn) };
        }
        // SAFETY: the frame and the call are those of this program.
        unsafe { self.run(position, frame, turn) }
    }

    #[inline(always)]
    unsafe fn run(&self, mut next: u32, frame: &mut [Row], turn: Turn) -> u32 {
        let (registers, rest) = frame.split_at_mut(self.registers);
        let rest = std::ptr::from_mut(rest);
        let call = turn.call;
        while let Some(step) = self.steps.get(next as usize) {
            next += 1;
            let arg = |i: usize| &registers[step.args[i] as usize].0;
            match step.op {
                Op::Barrier => return next,
                Op::End if call.stop.load(Relaxed) => return FINISHED,
                Op::If(_) if holds(arg(0)[0]) => {}
                Op::If(_) | Op::Else | Op::Break(_) | Op::End => next = step.target + 1,
                Op::Nop => {}
                Op::Signal(Signal::Finished) => call.pulse.beat.store(true, Relaxed),
                Op::Signal(Signal::Advanced) => call.pulse.has_advanced.store(true, Relaxed),
                Op::Double(op) => double(op, step, registers),
                Op::Call { callee, .. } => {
                    let member = self.callees[usize::from(callee)].member([arg(0)[0], arg(1)[0]]);
                    // SAFETY: the parameters are what the caller's code has made for this family.
                    if member.and_then(|member| unsafe { member.serve(step, registers, turn) }).is_none() {
                        Call::give_up(call.stop, call.pulse);
                        return FINISHED;
                    }
                }
                // SAFETY: the call's pointers lead to what the program's unchecked accesses expect.
                op if memory::is_access(op) => unsafe { memory::access(step, registers) },
                _ => registers[step.target as usize].0 = self.evaluate(step, registers, rest.cast(), turn),
            }
        }
        FINISHED
    }

    #[inline(always)]
    fn evaluate(&self, step: &Step, registers: &[Row], private: *mut u8, Turn { call, subgroup }: Turn) -> Lanes {
        let arg = |i: usize| &registers[step.args[i] as usize].0;
        match step.op {
            Op::Const(word) => [word; LANES],
            Op::Lanes(lanes) => lanes,
            Op::Undefined => [0; LANES],
            Op::Unary(op) => op.eval(arg(0)),
            Op::Binary(op) => op.eval(arg(0), arg(1)),
            Op::Fused(op) => op.eval(arg(0), arg(1), arg(2)),
            Op::Select => from_fn(|lane| if holds(arg(0)[lane]) { arg(1)[lane] } else { arg(2)[lane] }),
            Op::Permute => arg(1).map(|lane| arg(0)[lane as usize % LANES]),
            Op::Ballot => [ballot(arg(0)); LANES],
            Op::FirstLane => [first_lane(arg(0)); LANES],
            Op::Subgroup => [subgroup; LANES],
            Op::Argument => from_pointer(call.argument),
            Op::Table => from_pointer(call.table),
            Op::Private => from_pointer(private),
            Op::Zeroed => from_pointer(call.zeroed_of(subgroup)),
            Op::Constants(position) => from_pointer(self.constants[position as usize].as_ptr().cast()),
            Op::Zeros => from_pointer(ZEROS.as_ptr().cast()),
            Op::Pointer => from_fn(|lane| if lane < 2 { arg(lane)[0] } else { 0 }),
            Op::Offset => from_pointer(pointer(arg(0)).wrapping_add(arg(1)[0] as usize)),
            Op::SelectPointer => *arg(if holds(arg(0)[0]) { 1 } else { 2 }),
            Op::Get(var) => registers[FIRST_VARIABLE as usize + var.index()].0,
            Op::Set(_) => *arg(0),
            op => unreachable!("{op:?} is left after the passes"),
        }
    }

    /// Runs this function for the `call` of another, which has the `registers`, unless there is no memory for its frame.
    #[inline(never)]
    unsafe fn serve(&self, call: &Step, registers: &mut [Row], turn: Turn) -> Option<()> {
        let mut workspace = Workspace::default();
        let (frame, _) = workspace.reserve(self.frame_rows, 0)?;
        for &(position, register) in &self.parameters {
            frame[register as usize] = registers[call.args[2 + usize::from(position)] as usize];
        }
        // SAFETY: the frame has this function's rows, and the caller vouches for the parameters.
        unsafe { self.resume(0, frame, turn) };
        let Op::Call { results, .. } = call.op else { return None };
        for (result, &register) in registers[call.target as usize..][..results.into()].iter_mut().zip(&self.results) {
            *result = frame[register as usize];
        }
        Some(())
    }
}

#[inline(always)]
fn double(op: Double, step: &Step, registers: &mut [Row]) {
    let bits = |i: usize| {
        let Some(&first) = step.args.get(i) else { return [0; LANES] };
        let word = |word: usize, lane: usize| u64::from(registers[first as usize + word].0[lane]);
        from_fn(
            |lane| if op.argument_type() == Type::Double { word(1, lane) << 32 | word(0, lane) } else { word(0, lane) },
        )
    };
    let result = op.eval(&from_fn(bits));
    registers[step.target as usize].0 = result.map(|bits| bits as u32);
    if op.result_type() == Type::Double {
        registers[step.target as usize + 1].0 = result.map(|bits| (bits >> 32) as u32);
    }
}
