//! The routine that runs the workgroups of a dispatch.
//!
//! Small workgroups that follow each other along x share a batch, if they cannot tell. Workgroup memory that is large
//! for the work is cut into *pages*, and only those that a workgroup wrote are cleared for the next.

use super::link::Linker;
use super::resources::TextureClasses;
use super::tally::{Sums, Tally};
use super::workgroup::{Workgroup, answer, each_subgroup, real_lanes};
use crate::ir::{Builder, Builtin, Function, Inst, LANES, Lanes, Memory, Op, ROW_BYTES, StageOp, TRUE, Value, Var};
use crate::ir::{ImageKind, ImageOp};
use crate::{Options, Routine, Scratch, Shader};
use gpu_core::Result;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

/// Two subgroups of a longer shader are not interleaved from the start.
const MAX_SHORT_LOOP_COST: usize = 250;
/// Less workgroup memory is as quick to clear whole.
const MIN_PAGED_BYTES: u32 = 4096;
/// Memory is paged if it has more than this many bytes for each instruction that a workgroup runs.
const PAGED_BYTES_FOR_AN_INSTRUCTION: usize = 2;
/// A store is counted on the page where it starts, and reaches at most this far into the next.
const MAX_STORE_BYTES: usize = 16;

/// What all the workgroups of a dispatch share.
#[derive(Clone, Copy)]
pub struct Dispatch {
    /// The shader's table.
    pub table: *const u8,
    /// The id of the first workgroup.
    pub base: [u32; 3],
    /// How many there are along each axis.
    pub count: [u32; 3],
}

#[repr(C)]
struct Call {
    workgroup: Workgroup,
    /// How many workgroups are left along x, this one included.
    remaining: u32,
    /// In each lane of a batch, a bit for each page that it has written.
    written_pages: [Lanes; 2],
    /// It is null without a tally.
    sums: *mut Sums,
}

/// A compiled compute shader.
pub struct ComputeRoutine {
    routine: Routine,
    subgroups_per_call: u32,
    workgroups_per_call: u32,
    memory_bytes: usize,
    /// The size of a page is two to this power. It is none if the memory is cleared whole.
    page_shift: Option<u32>,
    tally: Option<Tally>,
}

/// Whether several workgroups can run as one batch with nothing to show for it but speed.
fn can_share_batch(shader: &Shader) -> bool {
    let meets_others = |op| matches!(op, Op::Permute | Op::Ballot | Op::FirstLane | Op::Stage(StageOp::Workgroup));
    let could_tell = !shader.interface().ignores_lanes || shader.0.function.has(meets_others);
    // A lane that waits for another lane of its batch would wait for ever.
    shader.subgroups() == 1 && !could_tell && shader.never_waits()
}

/// How many subgroups run in step. One leaves the vector units idle in a short loop, each trip of which waits for the
/// last. Other code gains less and takes longer to compile, so it has to be hot first.
fn subgroups_per_batch(shader: &Shader, is_hot: bool, options: &Options) -> u32 {
    let has_images = shader.0.function.has(|op| matches!(op, Op::Stage(StageOp::Image(_))));
    let is_short_loop = shader.has_loops() && shader.cost() <= MAX_SHORT_LOOP_COST && !has_images;
    // A clock must not run for two.
    let calls_rust = shader.0.function.has(|op| matches!(op, Op::Host(_)));
    // A dispatch may have too few workgroups for the second subgroup, which must then cost next to nothing.
    let has_second = shader.subgroups().is_multiple_of(2) || (can_share_batch(shader) && options.has_wide_registers());
    let is_possible = has_second && !calls_rust && shader.can_interleave() && shader.never_waits();
    // The order of atomics would change with the routine.
    let is_worth_it = is_hot && shader.cost() <= options.max_interleaved_cost() && !shader.0.function.has(is_atomic);
    if is_possible && (is_short_loop || is_worth_it) { 2 } else { 1 }
}

fn is_atomic(op: Op) -> bool {
    matches!(op, Op::Atomic(_) | Op::Stage(StageOp::Image(ImageOp { kind: ImageKind::Atomic(_), .. })))
}

fn writes_memory(inst: &Inst) -> bool {
    matches!(inst.op, Op::Store { .. } | Op::Atomic(_))
}

/// Whether only loads, stores and atomics get the pointer to workgroup memory, so that no write can go unseen.
fn is_accessed_directly(function: &Function) -> bool {
    let takes_memory = |inst: &&Inst| inst.args.iter().any(|&arg| function[arg].op == Op::Stage(StageOp::Workgroup));
    function.insts.iter().filter(takes_memory).all(|inst| writes_memory(inst) || matches!(inst.op, Op::Load { .. }))
}

fn page_shift(shader: &Shader) -> Option<u32> {
    let bytes = shader.interface().workgroup_bytes;
    let instructions = shader.cost() * shader.subgroups() as usize;
    let is_large = bytes >= MIN_PAGED_BYTES && bytes as usize > PAGED_BYTES_FOR_AN_INSTRUCTION * instructions;
    (is_large && is_accessed_directly(&shader.0.function))
        .then(|| bytes.div_ceil(u32::BITS).next_power_of_two().ilog2())
}

/// Adds what `written` holds to the row of [`Call::written_pages`] for subgroup `within` of a batch.
fn report_pages(b: &Builder, call: Value, within: Value, written: Var) {
    let start = b.iadd(b.imul(within, ROW_BYTES), offset_of!(Call, written_pages) as u32);
    let row = b.row(call, start, Memory::Exclusive);
    b.store(row, 4, TRUE, &[b.or(b.load(row, 4)[0], b.get(written))]);
}

impl ComputeRoutine {
    /// Compiles `shader` for these textures.
    pub fn new(shader: &Shader, classes: &TextureClasses, options: &Options) -> Result<Self> {
        let b = &Builder::new();
        let call = b.emit(Op::Argument, &[]);
        let width = subgroups_per_batch(shader, classes.is_hot, options);
        let lanes_each = shader.invocations().next_power_of_two();
        let workgroups_per_call = if can_share_batch(shader) { width * LANES as u32 / lanes_each } else { 1 };
        let page_shift = page_shift(shader);
        b.with_storage(|storage| storage.is_hot = classes.is_hot);
        let tally = Tally::of(shader).filter(|_| classes.is_hot);
        let subgroups_per_call = each_subgroup(b, shader, shader.subgroups().div_ceil(width), |batch| {
            let within = if width == 1 { b.word(0) } else { b.umin(b.emit(Op::Batch, &[]), 1) };
            let (subgroup, own_workgroup) = if workgroups_per_call == 1 {
                (b.iadd(b.imul(batch, width), within), b.word(0))
            } else {
                (b.word(0), b.iadd(b.imul(within, workgroups_per_call / width), b.lanes(|lane| lane / lanes_each)))
            };
            let provide = |op, _: &[Value]| match answer(b, call, subgroup, op) {
                Some(first) if op == StageOp::Builtin(Builtin::WorkgroupId(0)) => b.iadd(first, own_workgroup),
                answer => answer.unwrap_or(b.word(0)),
            };
            let is_real = if workgroups_per_call == 1 {
                real_lanes(b, shader, subgroup)
            } else {
                let exists = b.ult(own_workgroup, b.field(call, offset_of!(Call, remaining)));
                b.and(exists, b.ult(b.lanes(|lane| lane % lanes_each), shader.invocations()))
            };
            let written = b.var(0);
            let note_page = |inst: &Inst, args: &[Value]| {
                let is_own_write =
                    || writes_memory(inst) && shader.0.function[inst.args[0]].op == Op::Stage(StageOp::Workgroup);
                if let Some(shift) = page_shift.filter(|_| is_own_write()) {
                    b.set(written, b.or(b.get(written), b.shl(1, b.shr(args[1], shift))));
                }
            };
            let linker = Linker { b, shader, table: b.emit(Op::Table, &[]), classes };
            let sums = tally.map(|_| b.pointer_field(call, offset_of!(Call, sums)));
            let watch = |inst: &Inst, args: &[Value]| {
                note_page(inst, args);
                sums.is_some_and(|sums| Tally::link(b, inst, args, sums))
            };
            b.when(is_real, || _ = linker.inline_watching(|op, args, _| provide(op, args), watch));
            if page_shift.is_some() {
                report_pages(b, call, within, written);
            }
        });
        let routine = Routine::new(&b.function(), &format!("compute shader {}", shader.0.name), options)?;
        let memory_bytes = shader.interface().workgroup_bytes as usize;
        Ok(Self { routine, subgroups_per_call, workgroups_per_call, memory_bytes, page_shift, tally })
    }

    /// Whether `shader` gets another routine for [hot](TextureClasses::with_heat) classes.
    pub fn gains_from_heat(shader: &Shader, options: &Options) -> bool {
        subgroups_per_batch(shader, true, options) > subgroups_per_batch(shader, false, options)
            || Tally::of(shader).is_some()
    }

    /// Whether each [`Self::run`] ends with work that does not depend on its calls.
    pub fn has_tally(&self) -> bool {
        self.tally.is_some()
    }

    /// What runs it.
    pub fn backend(&self) -> crate::Backend {
        self.routine.backend()
    }

    /// How many calls a dispatch of this size takes.
    pub fn calls(&self, [across, down, deep]: [u32; 3]) -> u64 {
        u64::from(across.div_ceil(self.workgroups_per_call)) * u64::from(down) * u64::from(deep)
    }

    /// Makes some of the [`Self::calls`] of a dispatch, in order.
    ///
    /// # Safety
    /// The table is the shader's, its resources are live, and its textures have the classes that this was compiled for.
    /// `memory` is this thread's alone, has room for the shader's workgroup memory, and is padded as a span is.
    pub unsafe fn run(
        &self,
        dispatch: &Dispatch,
        calls: Range<u64>,
        memory: *mut u8,
        scratch: &mut Scratch,
        stop: &AtomicBool,
    ) {
        let Dispatch { table, base, count } = *dispatch;
        let mut place = self.place_of(calls.start, count);
        let mut written_pages = u32::MAX;
        let mut own_sums: Option<Sums> = self.tally.map(|_| [0; _]);
        let sums = own_sums.as_mut().map_or(std::ptr::null_mut(), std::ptr::from_mut);
        for _ in calls {
            let id = [0, 1, 2].map(|axis| base[axis].wrapping_add(place[axis]));
            let workgroup = Workgroup { table, memory, id, count };
            let mut call = Call { workgroup, remaining: count[0] - place[0], written_pages: Default::default(), sums };
            scratch.pulse.beat.store(true, Ordering::Relaxed);
            // SAFETY: the table is the shader's, its resources are live, and its textures have the classes that this
            // was compiled for.
            unsafe {
                self.clear(memory, written_pages);
                self.routine.call((&raw mut call).cast(), table, self.subgroups_per_call, scratch, stop);
            }
            written_pages = call.written_pages.as_flattened().iter().fold(0, |all, pages| all | pages);
            place = match place {
                [x, y, z] if count[0] - x > self.workgroups_per_call => [x + self.workgroups_per_call, y, z],
                [_, y, z] if y + 1 < count[1] => [0, y + 1, z],
                [_, _, z] => [0, 0, z.wrapping_add(1)],
            };
        }
        if let (Some(tally), Some(sums)) = (self.tally, &own_sums) {
            // SAFETY: the table is the shader's, and its resources are live.
            unsafe { tally.hand_in(sums, table) };
        }
    }

    /// The first workgroup of a call, counted from the first of the dispatch.
    fn place_of(&self, call: u64, count: [u32; 3]) -> [u32; 3] {
        let across = u64::from(count[0].div_ceil(self.workgroups_per_call)).max(1);
        let down = u64::from(count[1]).max(1);
        let row = call / across;
        [(call % across) as u32 * self.workgroups_per_call, (row % down) as u32, (row / down) as u32]
    }

    unsafe fn clear(&self, memory: *mut u8, mut pages: u32) {
        let clear = |start: usize, end: usize| {
            let end = end.min(self.memory_bytes);
            // Even an empty fill costs 200 ns where libc makes it a masked store, to a page that nothing has touched.
            if start < end {
                // SAFETY: the bytes lie in the shader's workgroup memory, which the caller vouches for.
                unsafe { memory.add(start).write_bytes(0, end - start) };
            }
        };
        let Some(shift) = self.page_shift else { return clear(0, self.memory_bytes) };
        while pages != 0 {
            let first = pages.trailing_zeros();
            let end = first + (pages >> first).trailing_ones();
            clear((first as usize) << shift, ((end as usize) << shift) + MAX_STORE_BYTES);
            pages &= u32::MAX.unbounded_shl(end);
        }
    }
}
