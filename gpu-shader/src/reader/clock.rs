//! `OpReadClockKHR`. Every scope reads one clock, which counts nanoseconds and never goes back on any thread.

use super::Reader;
use super::parse::Instruction;
use crate::ir::{Memory, Op};
use gpu_core::Result;
use std::sync::LazyLock;
use std::time::Instant;

/// Writes the time to the eight bytes at `time`.
unsafe extern "C" fn read_clock(_: usize, time: *mut u8, _: *mut u8, _: bool) {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    // SAFETY: the only caller is the code of `Reader::read_clock`, which passes private memory reserved for this.
    unsafe { time.cast::<u64>().write_unaligned(EPOCH.elapsed().as_nanos() as u64) };
}

impl Reader<'_> {
    pub(super) fn read_clock(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let offset = *self.clock_offset.get_or_insert_with(|| b.reserve_private(8));
        let time = b.offset(b.emit(Op::Private, &[]), offset);
        b.host(read_clock, 0, [time, time]);
        self.define(inst, &b.load(b.trusted(time, 0, Memory::Exclusive), 8))
    }
}
