//! Our threads and the application's.

use crate::gpu::Gpu;
use crate::job::{Job, work};
use crate::process::*;
use std::path::{Path, PathBuf};
use std::sync::{Barrier, Mutex};
use std::time::Duration;

#[test]
fn listing_devices_starts_no_thread_and_a_forked_child_can_draw() {
    let body = |_| unsafe {
        let entry = vulkan_tilepipe::entry();
        let instance = entry.create_instance(&Default::default(), None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let _ = instance.get_physical_device_properties(physical);
        let _ = instance.get_physical_device_memory_properties(physical);
        instance.enumerate_device_extension_properties(physical).unwrap();
        assert_eq!(new_threads().len(), 0);
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::alarm(HANG_SECONDS);
            libc::_exit(std::panic::catch_unwind(|| work(&Gpu::new(), 1)).is_err().into());
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
        work(&Gpu::new(), 2);
    };
    in_children(1, body, is_silent);
}

/// The CPUs that a thread may run on, as the kernel lists them.
fn allowed_cpus(thread: &Path) -> String {
    let status = std::fs::read_to_string(thread.join("status")).unwrap();
    status.lines().find(|line| line.starts_with("Cpus_allowed_list")).unwrap().into()
}

/// Keeps a thread on the CPU that the caller is on. The id 0 is the caller's own.
fn pin(thread: libc::pid_t) {
    unsafe {
        let mut cpus: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut cpus);
        assert_eq!(libc::sched_setaffinity(thread, size_of_val(&cpus), &cpus), 0);
    }
}

/// Runs a job, and waits until the queue's thread, the workers and the watchdog all have these CPUs.
fn work_on(gpu: &Gpu, cpus: &str) {
    work(gpu, 1);
    assert_eq!(new_threads().len(), 4);
    eventually("the threads have the process's CPUs", || new_threads().iter().all(|own| allowed_cpus(own) == cpus));
}

#[test]
fn our_threads_do_not_inherit_the_cpu_of_a_pinned_thread() {
    let body = |number| {
        let this_thread = Path::new("/proc/thread-self");
        let all = allowed_cpus(this_thread);
        let thread_count = gpu_runtime::Config::default().threads;
        let early = (number == 0).then(Gpu::new);
        pin(0);
        // With the main thread pinned too, only what was seen at the start of the process tells of the other CPUs.
        if number == 2 {
            pin(std::process::id() as libc::pid_t);
        }
        let pinned = allowed_cpus(this_thread);
        assert_eq!(gpu_runtime::Config::default().threads, thread_count);
        work_on(&early.unwrap_or_else(Gpu::new), &all);
        assert_eq!(allowed_cpus(this_thread), pinned);
    };
    in_children(3, body, is_silent);
}

#[test]
fn a_limit_on_the_whole_process_holds_for_our_threads() {
    let body = |_| {
        assert_eq!(gpu_runtime::Config::default().threads, 1);
        work_on(&Gpu::new(), &allowed_cpus(Path::new("/proc/thread-self")));
    };
    // A child starts with the CPUs of the thread that has made it, as it does under `taskset`.
    pin(0);
    in_children(1, body, is_silent);
}

/// The state of each of the driver's threads, and how often it has left the CPU.
fn activity() -> Vec<String> {
    let describe = |thread: &PathBuf| {
        let status = std::fs::read_to_string(thread.join("status")).unwrap();
        status.lines().filter(|line| line.starts_with("State") || line.contains("ctxt_switches")).collect()
    };
    new_threads().iter().map(describe).collect()
}

#[test]
fn an_idle_device_never_wakes() {
    let body = |_| {
        let gpu = Gpu::new();
        work(&gpu, 1);
        assert!(new_threads().len() >= 3, "the job has started the queue and the workers");
        eventually("all threads sleep through two seconds", || {
            let before = activity();
            before.iter().all(|thread| thread.contains("sleeping")) && {
                std::thread::sleep(Duration::from_secs(2));
                activity() == before
            }
        });
    };
    in_children(1, body, is_silent);
}

#[test]
fn eight_threads_create_record_and_submit_at_once() {
    let body = |_| {
        let gpu = Gpu::new();
        let (vk, queue, start) = (&gpu.vk, Mutex::new(gpu.queue), Barrier::new(8));
        for round in 0..repeats(3, 50) {
            // Pairs of threads have the same shaders, and so meet in the cache of routines.
            let (jobs, answers): (Vec<_>, Vec<_>) = (0..8).map(|i| Job::new(&gpu, (round * 4 + i / 2) as u8)).unzip();
            let run = |job: &Job| {
                start.wait();
                job.submit(vk, &queue).unwrap().finish(vk).unwrap();
            };
            std::thread::scope(|scope| jobs.iter().for_each(|job| _ = scope.spawn(|| run(job))));
            answers.iter().for_each(|answer| answer.check());
        }
    };
    in_children(1, body, is_silent);
}
