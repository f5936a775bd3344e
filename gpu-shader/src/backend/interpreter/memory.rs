//! The steps that touch memory. A register holds a pointer in its first two lanes.

use super::racy;
use super::steps::Step;
use crate::backend::call::Row;
use crate::ir::{Binary, Fused, HostFunction, LANES, Lanes, Memory, Op, QUAD_LANES, UNCHECKED, Unary};
use smallvec::SmallVec;
use std::array::from_fn;
use std::sync::atomic::{Ordering, fence};

const QUAD: usize = QUAD_LANES as usize;

pub fn pointer(lanes: &Lanes) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut((u64::from(lanes[0]) | u64::from(lanes[1]) << 32) as usize)
}

pub fn from_pointer(pointer: *const u8) -> Lanes {
    let address = pointer.expose_provenance() as u64;
    from_fn(|lane| address.unbounded_shr(32 * lane as u32) as u32)
}

pub fn holds(mask: u32) -> bool {
    mask != 0
}

/// The address of `bytes` bytes at `offset`, if they do not pass `limit`.
fn locate(base: *mut u8, offset: u32, limit: u32, bytes: u8) -> Option<*mut u8> {
    let fits = limit == UNCHECKED || u64::from(offset) + u64::from(bytes) <= limit.into();
    fits.then(|| base.wrapping_add(offset as usize))
}

fn lerp(from: &Lanes, to: &Lanes, share: &Lanes) -> Lanes {
    Fused::MulAdd.eval(&Binary::FSub.eval(to, from), share, from)
}

/// Whether [`access`] runs `op`.
pub fn is_access(op: Op) -> bool {
    matches!(op, Op::LoadPointer(_) | Op::Load { .. } | Op::Store { .. } | Op::Atomic(_))
        || matches!(op, Op::LoadHalves(_) | Op::StoreHalves | Op::Bilinear | Op::Host(_) | Op::Fence(_))
}

/// # Safety
/// The step's pointers, limits and unchecked offsets describe live memory, padded as spans are.
pub unsafe fn access(step: &Step, registers: &mut [Row]) {
    let args: SmallVec<[Lanes; 8]> = step.args.iter().map(|&arg| registers[arg as usize].0).collect();
    let bases: [*mut u8; LANES] = match step.base_words.map(|words| words.map(|word| registers[word as usize].0)) {
        Some([low, high]) => from_fn(|lane| pointer(&from_fn(|half| if half == 0 { low[lane] } else { high[lane] }))),
        None => [args.first().map_or(std::ptr::null_mut(), pointer); LANES],
    };
    let results = &mut registers[step.target as usize..];
    let located = |lane: usize, bytes: u8| locate(bases[lane], args[1][lane], args[2][lane], bytes);
    let masked = |lane: usize, bytes: u8| located(lane, bytes).filter(|_| holds(args[3][lane]));
    let half = |i: usize| pointer(&args[2 * i]).wrapping_add(args[2 * i + 1][0] as usize).cast::<[u32; QUAD]>();
    // SAFETY: every address is within its limit, or is vouched for by the caller. Atomics are aligned by the builder.
    unsafe {
        match step.op {
            Op::LoadPointer(offset) => {
                results[0].0 = from_pointer(pointer(&args[0]).add(offset as usize).cast::<*const u8>().read());
            }
            Op::Load { bytes, memory } => {
                let places: [_; LANES] = from_fn(|lane| located(lane, bytes));
                for (word, result) in results[..bytes.div_ceil(4).into()].iter_mut().enumerate() {
                    let read = |at: *mut u8| load_word(at.add(4 * word), memory);
                    let in_lane = |lane: usize| places[lane].map_or(0, read);
                    // The passes take a load from one address for uniform, even while another thread writes there.
                    result.0 = if places == [places[0]; LANES] { [in_lane(0); LANES] } else { from_fn(in_lane) };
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
            Op::Atomic(atomic) => {
                let words = (args.len() - 4) / 2;
                let number = |arg: usize, lane: usize| {
                    (0..words).map(|word| u64::from(args[arg + 2 * word][lane]) << (32 * word)).sum()
                };
                let bytes = 4 * words as u8;
                let apply = |lane, at| {
                    racy::update(at, bytes, |old| atomic.op.apply(bytes, old, number(4, lane), number(5, lane)))
                };
                let olds: [u64; LANES] = from_fn(|lane| masked(lane, bytes).map_or(0, |at| apply(lane, at)));
                (0..words).for_each(|word| results[word].0 = olds.map(|old| (old >> (32 * word)) as u32));
            }
            Op::LoadHalves(memory) => {
                results[0].0 =
                    from_fn(|lane| load_word(half(lane / QUAD).cast::<u32>().add(lane % QUAD).cast(), memory));
            }
            Op::Bilinear => {
                for (channel, result) in results[..4].iter_mut().enumerate() {
                    let texel = |row: usize, column: usize| {
                        let at =
                            |lane: usize| bases[lane].add(args[1 + row][lane] as usize + 8 * column + channel / 2 * 4);
                        Unary::HalfToFloat.eval(&from_fn(|lane| racy::load_word(at(lane)) >> (16 * (channel % 2))))
                    };
                    let [left, right] = [0, 1].map(|column| lerp(&texel(0, column), &texel(1, column), &args[4]));
                    result.0 = lerp(&left, &right, &args[3]);
                }
            }
            Op::StoreHalves => (0..2).for_each(|i| half(i).write_unaligned(from_fn(|lane| args[4][QUAD * i + lane]))),
            Op::Host([function, context]) => {
                let function =
                    std::mem::transmute::<*const (), HostFunction>(std::ptr::with_exposed_provenance(function));
                function(context, pointer(&args[0]), pointer(&args[1]), false);
            }
            _ => fence(Ordering::SeqCst),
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
