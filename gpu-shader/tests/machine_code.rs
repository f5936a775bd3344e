//! What only machine code can get wrong: the reach of its branches, and what it tells the system of its stack.

use gpu_shader::ir::{Builder, Memory, Op, TRUE};
use gpu_shader::{Backend, Options, Routine, Scratch};
use std::sync::atomic::AtomicBool;

/// Runs what `b` has built on the JIT, with `rows` as its argument.
fn run(b: Builder, rows: &mut Rows) {
    let routine = Routine::new(&b.finish(), "test", &Options::new(Backend::Jit)).unwrap();
    assert_eq!(routine.backend(), Backend::best());
    // SAFETY: the tests' functions use no more of their argument than this.
    unsafe { routine.call_plain((&raw mut *rows).cast(), &mut Scratch::default(), &AtomicBool::new(false)) };
}

#[repr(C, align(64))]
struct Rows([[u32; 8]; 2]);

/// A conditional branch of Arm reaches one mebibyte.
#[test]
fn a_branch_skips_more_than_a_mebibyte() {
    const STEPS: u32 = 50_000;
    let step = |x: u32| (x ^ x >> 3).wrapping_mul(x | 1);
    for first in [0, 77] {
        let b = Builder::new();
        let row = b.row(b.emit(Op::Argument, &[]), 0, Memory::Exclusive);
        let start = b.load(row, 4)[0];
        b.when(b.ult(0, start), || {
            let last = (0..STEPS).fold(start, |x, _| b.imul(b.xor(x, b.shr(x, 3)), b.or(x, 1)));
            b.store(row, 4, TRUE, &[b.iadd(last, 1)]);
        });
        let mut rows = Rows([[first; 8]; 2]);
        run(b, &mut rows);
        let expected = if first == 0 { 0 } else { (0..STEPS).fold(first, |x, _| step(x)).wrapping_add(1) };
        assert_eq!(rows.0[0], [expected; 8]);
    }
}

#[test]
#[cfg(windows)]
fn windows_walks_the_stack_through_a_routine() {
    use windows_sys::Win32::System::Diagnostics::Debug::RtlCaptureStackBackTrace;

    /// Where the four outermost frames of this thread return to.
    fn outermost_frames() -> Vec<usize> {
        let mut frames = [std::ptr::null_mut(); 256];
        // SAFETY: there is room for as many frames as are asked for.
        let count = unsafe { RtlCaptureStackBackTrace(0, 256, frames.as_mut_ptr(), std::ptr::null_mut()) };
        frames[..count.into()].iter().rev().take(4).map(|frame| frame.addr()).collect()
    }
    static SEEN: std::sync::OnceLock<Vec<usize>> = std::sync::OnceLock::new();
    extern "C" fn look(_: usize, _: *mut u8, _: *mut u8, _: bool) {
        SEEN.get_or_init(outermost_frames);
    }
    let b = Builder::new();
    b.host(look, 0, [b.emit(Op::Argument, &[]); 2]);
    run(b, &mut Rows([[0; 8]; 2]));
    assert_eq!(SEEN.get(), Some(&outermost_frames()));
}
