//! Child processes, and what the system tells of this one.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const CHILD: &str = "TILEPIPE_TEST_CHILD";
/// Tells a child that has run its test from one that has found none.
const GREETING: &str = "the child has started";
/// Far more than any child needs, even on a busy machine.
pub const HANG_SECONDS: u32 = 300;

static FIRST_THREADS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| entries("/proc/self/task"));

pub fn repeats(quick: u32, long: u32) -> u32 {
    if std::env::var("TILEPIPE_TEST_LONG").is_ok_and(|value| value == "1") { long } else { quick }
}

/// Runs `body`, a closure of the calling test, alone in each of `count` new processes.
/// `body` is given the process's number, and `check` its stderr.
pub fn in_children<F: FnOnce(u32)>(count: u32, body: F, check: impl Fn(&str)) {
    if let Ok(number) = std::env::var(CHILD) {
        println!("{GREETING}");
        LazyLock::force(&FIRST_THREADS);
        unsafe { libc::alarm(HANG_SECONDS) };
        return body(number.parse().unwrap());
    }
    let test = std::any::type_name::<F>().split_once("::").unwrap().1.trim_end_matches("::{{closure}}");
    for number in 0..count {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args([test, "--exact", "--nocapture", "--test-threads=1"]).env(CHILD, number.to_string());
        // Even a machine with one CPU is to start workers.
        let output = child.env("TILEPIPE_THREADS", "3").env_remove("TILEPIPE_BACKEND").output().unwrap();
        let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(output.status.success() && out.contains(GREETING), "child {number}: {}\n{out}{errors}", output.status);
        check(&errors);
    }
}

pub fn is_silent(errors: &str) {
    assert_eq!(errors, "");
}

pub fn entries(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The folders of the threads that have started since the child's test did.
pub fn new_threads() -> Vec<PathBuf> {
    entries("/proc/self/task").into_iter().filter(|thread| !FIRST_THREADS.contains(thread)).collect()
}

/// A size from `/proc/self/status`, in bytes.
pub fn status_bytes(field: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).unwrap();
    line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() << 10
}

/// Waits for something that the system does a moment late, such as forgetting a thread that was joined.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "it never happens that {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}
