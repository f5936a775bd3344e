//! `OpReadClockKHR`. Every scope reads one clock, which counts nanoseconds and never goes back on any thread.

use super::words::Words;
use crate::ir::{Builder, Memory, Op};
use std::sync::LazyLock;
use std::time::Instant;

/// Writes the time to the eight bytes at `time`.
unsafe extern "C" fn read_clock(_: usize, time: *mut u8, _: *mut u8, _: bool) {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    // SAFETY: the only caller is the code of `Clock::read`, which passes private memory reserved for this.
    unsafe { time.cast::<u64>().write_unaligned(EPOCH.elapsed().as_nanos() as u64) };
}

#[derive(Default)]
pub(super) struct Clock {
    /// Where in private memory it is read to.
    offset: Option<u32>,
}

impl Clock {
    /// The low and the high word of the time.
    pub fn read(&mut self, b: &Builder) -> Words {
        let offset = *self.offset.get_or_insert_with(|| b.reserve_private(8));
        let time = b.offset(b.emit(Op::Private, &[]), offset);
        b.host(read_clock, 0, [time, time]);
        b.load(b.trusted(time, 0, Memory::Exclusive), 8)
    }
}
