//! Our threads and the application's.

use crate::gpu::Gpu;
use crate::job::{Job, work};
use crate::process::*;
use std::path::PathBuf;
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
