//! A plugin for QEMU 7 that counts the instructions of a frame, and keeps evenly spaced runs of them. `bench estimate` uses it.
//!
//! Its one argument is `out=FILE`. That file gets a line with the counts in generated code and in all code, and then
//! a line with the bytes of each run, in the form that `llvm-mc` reads.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt::Write;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

#[path = "../src/estimate/signal.rs"]
mod signal;

/// A prime, so that the runs do not keep step with a loop.
const RUN_SPACING: u64 = 30_011;
/// Several times what a core has in flight.
const RUN_INSTRUCTIONS: u64 = 2000;

type Handle = *const c_void;
type OnSystemCall = extern "C" fn(u64, c_uint, i64, u64, u64, u64, u64, u64, u64, u64, u64);

unsafe extern "C" {
    fn qemu_plugin_register_vcpu_tb_trans_cb(plugin: u64, call: unsafe extern "C" fn(u64, Handle));
    fn qemu_plugin_register_vcpu_syscall_cb(plugin: u64, call: OnSystemCall);
    fn qemu_plugin_register_vcpu_tb_exec_cb(block: Handle, call: extern "C" fn(c_uint, usize), flags: c_int, of: usize);
    fn qemu_plugin_tb_n_insns(block: Handle) -> usize;
    fn qemu_plugin_tb_get_insn(block: Handle, index: usize) -> Handle;
    fn qemu_plugin_insn_haddr(instruction: Handle) -> usize;
    fn qemu_plugin_insn_data(instruction: Handle) -> *const u8;
    fn qemu_plugin_insn_size(instruction: Handle) -> usize;
}

/// Instructions that run one after the other.
struct Block {
    address: usize,
    instructions: u64,
    bytes: Vec<u8>,
    visits: u64,
}

struct Sampler {
    out: String,
    blocks: Vec<Block>,
    /// How many instructions of the frame have run, once it has begun.
    count: Option<u64>,
    runs: Vec<Vec<u8>>,
}

fn sampler() -> MutexGuard<'static, Sampler> {
    static SAMPLER: Mutex<Sampler> =
        Mutex::new(Sampler { out: String::new(), blocks: Vec::new(), count: None, runs: Vec::new() });
    SAMPLER.lock().expect("a panic here ends QEMU")
}

/// The version of QEMU's interface that this is written for.
#[unsafe(export_name = "qemu_plugin_version")]
pub static VERSION: c_int = 1;

/// # Safety
/// Only QEMU calls it, with `count` C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn qemu_plugin_install(
    plugin: u64,
    _: Handle,
    count: c_int,
    words: *const *const c_char,
) -> c_int {
    // SAFETY: there is a first word, which is a C string.
    let word = (count == 1).then(|| unsafe { CStr::from_ptr(*words) }.to_string_lossy());
    let Some(out) = word.as_ref().and_then(|word| word.strip_prefix("out=")) else { return 1 };
    sampler().out = out.into();
    // SAFETY: the functions have the signatures that QEMU calls them with.
    unsafe {
        qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
        qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    }
    0
}

unsafe extern "C" fn on_translation(_: u64, block: Handle) {
    let blocks = &mut sampler().blocks;
    // SAFETY: the block and its instructions, of which it has at least one, live until this call returns.
    unsafe {
        let all: Vec<_> = (0..qemu_plugin_tb_n_insns(block)).map(|i| qemu_plugin_tb_get_insn(block, i)).collect();
        let bytes_of =
            |&one: &Handle| std::slice::from_raw_parts(qemu_plugin_insn_data(one), qemu_plugin_insn_size(one));
        let bytes = all.iter().flat_map(bytes_of).copied().collect();
        qemu_plugin_register_vcpu_tb_exec_cb(block, on_visit, 0, blocks.len());
        blocks.push(Block {
            address: qemu_plugin_insn_haddr(all[0]),
            instructions: all.len() as u64,
            bytes,
            visits: 0,
        });
    }
}

extern "C" fn on_visit(_: c_uint, index: usize) {
    let Sampler { blocks, count: Some(count), runs, .. } = &mut *sampler() else { return };
    let block = &mut blocks[index];
    block.visits += 1;
    if *count % RUN_SPACING < RUN_INSTRUCTIONS {
        let run = (*count / RUN_SPACING) as usize;
        runs.resize(run + 1, Vec::new());
        runs[run].extend(&block.bytes);
    }
    *count += block.instructions;
}

extern "C" fn on_system_call(
    _: u64,
    _: c_uint,
    _: i64,
    first: u64,
    _: u64,
    _: u64,
    _: u64,
    _: u64,
    _: u64,
    _: u64,
    _: u64,
) {
    if first as c_int != signal::SIGNAL {
        return;
    }
    let mut sampler = sampler();
    match sampler.count.take() {
        None => sampler.count = Some(0),
        Some(count) => sampler.write(count),
    }
}

/// The addresses of the program and its libraries. Code anywhere else was generated.
fn mapped_files() -> Vec<Range<usize>> {
    let maps = std::fs::read_to_string("/proc/self/maps").expect("Linux lists the mappings");
    let range = |line: &str| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
    };
    maps.lines().filter(|line| line.contains(" /")).filter_map(range).collect()
}

impl Sampler {
    fn write(&self, count: u64) {
        let files = mapped_files();
        let generated = self.blocks.iter().filter(|block| !files.iter().any(|file| file.contains(&block.address)));
        let generated: u64 = generated.map(|block| block.visits * block.instructions).sum();
        let mut text = format!("{generated} {count}\n");
        for run in &self.runs {
            run.iter().for_each(|byte| _ = write!(text, "{byte} "));
            text.push('\n');
        }
        std::fs::write(&self.out, text).expect("the folder for the samples is there");
    }
}
