//! The shared library that Cargo has built beside this test: what is in it, and how a process parts from it.

use crate::gpu::Gpu;
use crate::job::{Job, work};
use crate::process::*;
use libloading::Library;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

fn path() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libvulkan_tilepipe.so")
}

fn load() -> (Library, Gpu) {
    unsafe {
        let library = Library::new(path()).unwrap();
        let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr").unwrap();
        (library, Gpu::of(ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr })))
    }
}

#[test]
fn a_process_ends_whatever_its_device_is_doing() {
    let body = |number: u32| {
        let ((library, gpu), (is_busy, unloads)) = (load(), (number & 1 == 1, number & 2 == 2));
        if is_busy {
            Job::endless(&gpu).submit(&gpu.vk, &gpu.queue.into()).unwrap();
            // The end comes while threads start, while they compile, or while they run.
            std::thread::sleep(Duration::from_micros(u64::from(number / 4 % 16).pow(4)));
        } else {
            work(&gpu, 1);
        }
        if unloads {
            library.close().unwrap();
        }
        std::process::exit(0);
    };
    in_children(repeats(64, 1000), body, is_silent);
}

#[test]
fn the_library_can_be_unloaded_and_loaded_again() {
    let cycle = |seed| {
        let (library, gpu) = load();
        work(&gpu, seed);
        drop(gpu);
        library.close().unwrap();
        eventually("the device's threads end", || new_threads().is_empty());
    };
    in_children(1, |_| (0..5).for_each(cycle), is_silent);
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_finds_no_leak() {
    const INSIDE: &str = "TILEPIPE_TEST_IN_VALGRIND";
    const DONE: i32 = 42;
    if std::env::var_os(INSIDE).is_some() {
        let (_library, gpu) = load();
        work(&gpu, 1);
        drop(gpu);
        // As on the main thread of a C program, the values that are local to this thread are never dropped.
        std::process::exit(DONE);
    }
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["-q", "--fullpath-after=", "--num-callers=40"]);
    valgrind.args(["--leak-check=full", "--show-leak-kinds=definite,possible"]);
    valgrind.arg(std::env::current_exe().unwrap()).args(["--ignored", "valgrind_finds_no_leak"]);
    let output = valgrind.env(INSIDE, "1").output().unwrap();
    let leaks = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(DONE), "{leaks}");
    // The harness has leaks of its own, and the C library keeps the local storage of its thread, which still runs.
    let is_ours = |frame: &str| frame.split_once("/gpu-").is_some_and(|(_, path)| path.contains("/src/"));
    let mut records = leaks.split("== \n").filter(|record| !record.contains("__tls_get_addr"));
    assert_eq!(records.find(|record| record.lines().any(is_ours)), None);
}

/// The last word of each line that a tool of binutils prints about the library, and that has `key`.
fn words(tool: &str, options: &[&str], key: &str) -> Vec<String> {
    let output = Command::new(tool).args(options).arg(path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines()
        .filter(|line| line.contains(key))
        .filter_map(|line| line.split(' ').next_back())
        .map(String::from)
        .collect()
}

#[test]
#[ignore = "needs binutils"]
fn the_library_links_only_the_c_runtime_and_exports_only_the_loaders_entry_points() {
    let (needed, runtime) = (words("objdump", &["-p"], "NEEDED"), ["libc.", "libm.", "libgcc_s.", "ld-linux"]);
    let is_runtime = |name: &String| runtime.iter().any(|start| name.starts_with(start));
    assert!(!needed.is_empty() && needed.iter().all(is_runtime), "{needed:?}");
    let exports =
        ["vk_icdGetInstanceProcAddr", "vk_icdGetPhysicalDeviceProcAddr", "vk_icdNegotiateLoaderICDInterfaceVersion"];
    assert_eq!(words("nm", &["--dynamic", "--defined-only"], ""), exports);
}

/// A development build, with its checks, is larger than the released one.
#[test]
#[ignore = "needs binutils"]
fn the_stripped_library_is_under_10_mib() {
    let stripped = tempfile::NamedTempFile::new().unwrap();
    assert!(Command::new("strip").arg("-o").arg(stripped.path()).arg(path()).status().unwrap().success());
    let bytes = stripped.path().metadata().unwrap().len();
    assert!(bytes < 10 << 20, "{bytes} bytes");
}
