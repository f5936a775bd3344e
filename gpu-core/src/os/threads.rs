//! Starts tilepipe's threads, and says how many CPUs they have.
//!
//! A thread inherits the affinity of the one that starts it, and programs pin their render thread. So ours take every
//! CPU that the *process* has: those of any of its threads now, and those that it had when tilepipe was loaded. A limit
//! from `taskset` holds for all of these, and the kernel itself enforces a cpuset.

use crate::{Error, Result, room};
use crossbeam_utils::sync::WaitGroup;
use std::cell::RefCell;
use std::thread::JoinHandle;

/// The address space that a new thread has to leave free. Starting allocates, and so does the work that follows.
const SPARE_BYTES: usize = 16 << 20;
/// No program uses up this much address space in the time that a thread takes to start.
const AMPLE_BYTES: usize = 64 << 30;

thread_local! {
    /// `thread::current` would leak its handle on the main thread of a C program.
    static NAME: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// The name of the calling thread, if it is one of ours.
pub fn own_name() -> Option<String> {
    NAME.with_borrow(Clone::clone)
}

/// Where a new thread takes its first steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// Wherever the system puts it.
    Anywhere,
    /// On another CPU than the caller, which has work of its own.
    Elsewhere,
}

/// Starts a thread that may run on every CPU of the process. It fails if memory is short or the system refuses.
pub fn spawn(
    name: &str,
    stack_bytes: usize,
    start: Start,
    work: impl FnOnce() + Send + 'static,
) -> Result<JoinHandle<()>> {
    room::require(stack_bytes + SPARE_BYTES)?;
    super::process::pin_library();
    let builder = std::thread::Builder::new().name(name.into()).stack_size(stack_bytes);
    let name = name.to_owned();
    let is_placed = WaitGroup::new();
    let has_started = WaitGroup::new();
    let (placing, starting) = (is_placed.clone(), has_started.clone());
    let thread = builder.spawn(|| {
        NAME.set(Some(name));
        is_placed.wait();
        affinity::widen();
        if cfg!(all(target_os = "linux", target_env = "gnu")) {
            grow_heap();
        }
        drop(starting);
        work();
    });
    let thread = thread.map_err(|_| Error::OutOfMemory(stack_bytes as u64))?;
    if start == Start::Elsewhere {
        affinity::send_elsewhere(&thread);
    }
    drop(placing);
    // A thread aborts the process if its own start finds no memory, so the room must last until then.
    // With no limit the probe is spared, for which an emulator such as QEMU takes most of a second.
    if room::is_limited() && room::require(AMPLE_BYTES).is_err() {
        has_started.wait();
    }
    Ok(thread)
}

/// glibc grows a thread's heap with a system call for each page, unless it has been that large before. Those calls
/// are a third of the first compile.
fn grow_heap() {
    /// Larger blocks would not come from that heap.
    const BLOCK_BYTES: usize = 120 << 10;
    let blocks = [(); 12].map(|()| Vec::<u8>::with_capacity(BLOCK_BYTES));
    drop(std::hint::black_box(blocks));
}

/// How many threads the process can keep busy.
pub fn available() -> usize {
    // The standard library knows the quota of a cgroup, but looks at the calling thread's affinity.
    affinity::while_widened(|| std::thread::available_parallelism().map_or(1, usize::from))
}

#[cfg(target_os = "linux")]
mod affinity {
    use std::os::unix::thread::JoinHandleExt;
    use std::sync::OnceLock;
    use std::thread::JoinHandle;

    /// A bit for each CPU, as in a `cpu_set_t`.
    type Cpus = [u64; size_of::<libc::cpu_set_t>() / 8];

    /// The id that stands for the calling thread.
    const THIS_THREAD: libc::pid_t = 0;

    /// The process that loaded tilepipe, and its CPUs then. A forked child that limits itself is not widened to them.
    static AT_LOAD: OnceLock<(u32, Cpus)> = OnceLock::new();

    // SAFETY: the section holds functions with this signature, and this one needs nothing that `main` sets up.
    #[unsafe(link_section = ".init_array")]
    #[used]
    static ON_LOAD: extern "C" fn() = {
        extern "C" fn remember() {
            AT_LOAD.get_or_init(|| (std::process::id(), of_thread(THIS_THREAD).unwrap_or_default()));
        }
        remember
    };

    fn of_thread(id: libc::pid_t) -> Option<Cpus> {
        let mut cpus = Cpus::default();
        // SAFETY: the set has the size that is given.
        let status = unsafe { libc::sched_getaffinity(id, size_of::<Cpus>(), cpus.as_mut_ptr().cast()) };
        (status == 0).then_some(cpus)
    }

    /// A refusal leaves the thread as it was, which is only slower.
    fn set(cpus: &Cpus) {
        // SAFETY: the set has the size that is given.
        unsafe { libc::sched_setaffinity(THIS_THREAD, size_of::<Cpus>(), cpus.as_ptr().cast()) };
    }

    fn of_process() -> Cpus {
        let entries = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let at_load = AT_LOAD.get().filter(|(process, _)| *process == std::process::id()).map(|&(_, cpus)| cpus);
        let sets = ids.chain([THIS_THREAD]).filter_map(of_thread).chain(at_load);
        sets.fold(Cpus::default(), |all, one| std::array::from_fn(|i| all[i] | one[i]))
    }

    /// Keeps a new thread off the caller's CPU, until it calls [`widen`].
    ///
    /// In a virtual machine an idle CPU looks busy to the kernel, which then leaves the thread waiting behind the caller.
    pub fn send_elsewhere(thread: &JoinHandle<()>) {
        let Some(mut others) = of_thread(THIS_THREAD) else { return };
        // SAFETY: it only reads the number of a CPU.
        let Ok(own) = usize::try_from(unsafe { libc::sched_getcpu() }) else { return };
        if let Some(word) = others.get_mut(own / 64) {
            *word &= !(1 << (own % 64));
        }
        // SAFETY: the thread has not been joined, and the set has the size that is given. An empty set is refused.
        unsafe { libc::pthread_setaffinity_np(thread.as_pthread_t(), size_of::<Cpus>(), others.as_ptr().cast()) };
    }

    /// Gives the calling thread the CPUs of the process. If that is a change, it returns those that the thread had.
    pub fn widen() -> Option<Cpus> {
        let own = of_thread(THIS_THREAD)?;
        let all = of_process();
        (all != own).then(|| {
            set(&all);
            own
        })
    }

    pub fn while_widened<T>(work: impl FnOnce() -> T) -> T {
        let own = widen();
        let result = work();
        own.iter().for_each(set);
        result
    }
}

#[cfg(not(target_os = "linux"))]
mod affinity {
    pub fn send_elsewhere(_: &std::thread::JoinHandle<()>) {}

    pub fn widen() {}

    pub fn while_widened<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
