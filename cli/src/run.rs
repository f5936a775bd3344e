//! Runs a Vulkan program on the driver, perhaps under the sanitizer or the profiler.

use crate::process;
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const COSTLIEST: usize = 10;
/// What makes Mesa the OpenGL of a program, and Zink its driver. Zink takes a CPU device only if software is asked for.
const ZINK: [(&str, &str); 4] = [
    ("__GLX_VENDOR_LIBRARY_NAME", "mesa"),
    ("MESA_LOADER_DRIVER_OVERRIDE", "zink"),
    ("GALLIUM_DRIVER", "zink"),
    ("LIBGL_ALWAYS_SOFTWARE", "1"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Run OpenGL on it too, through Mesa's Zink
    #[arg(long)]
    gl: bool,
    /// Report the bad accesses of shaders, and fail if there is one or if the program never uses tilepipe
    #[arg(long)]
    check: bool,
    /// Write a trace that Perfetto opens, and list the costliest pipelines
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
}

/// The status that a shell gives for a program that it cannot run.
fn not_run(program: &OsStr, error: std::io::Error) -> ExitCode {
    eprintln!("tilepipe: cannot run {program:?}: {error}");
    ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}

/// With no options this process becomes `program`, so that signals and the exit status are its own.
pub fn run(options: &Options, program: &OsStr, arguments: &[OsString]) -> Result<ExitCode> {
    let (manifest, mut command) = (crate::driver::manifest()?, Command::new(program));
    // Loaders before 1.3.207 know only the second name.
    command.args(arguments).env("VK_DRIVER_FILES", &manifest).env("VK_ICD_FILENAMES", &manifest);
    command.env_remove("VK_LOADER_DRIVERS_SELECT").env_remove("VK_LOADER_DRIVERS_DISABLE");
    // The loader refuses an extension that we lack before the driver hears of it, and names it only if asked to.
    if std::env::var_os("VK_LOADER_DEBUG").is_none() {
        command.env("VK_LOADER_DEBUG", "error");
    }
    if options.gl {
        command.envs(ZINK);
    }
    if !options.check && options.trace.is_none() {
        return Ok(not_run(program, process::hand_over(&mut command)));
    }
    let folder = options.check.then(tempfile::TempDir::new).transpose().context("cannot make a folder for findings")?;
    let log = folder.as_ref().map(|folder| folder.path().join("findings"));
    if let Some(log) = &log {
        command.env("TILEPIPE_CHECK", "1").env("TILEPIPE_CHECK_LOG", log);
    }
    if let Some(path) = &options.trace {
        File::create(path).with_context(|| format!("cannot write a trace to {}", path.display()))?;
        command.env("TILEPIPE_TRACE", std::path::absolute(path)?);
    }
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => return Ok(not_run(program, error)),
    };
    // Ctrl-C then ends only the program, and the summary still comes.
    process::ignore_interrupts();
    let status = process::status_code(child.wait()?);
    options.trace.iter().try_for_each(|path| list_costs(path))?;
    let has_passed = log.as_deref().map_or(Ok(true), judge_check)?;
    Ok(if status == 0 { u8::from(!has_passed) } else { status }.into())
}

/// Says whether the check has passed, and prints why if it has not. The first device that checks creates `log`.
fn judge_check(log: &Path) -> Result<bool> {
    let findings = match File::open(log) {
        Ok(file) => BufReader::new(file).lines().count(),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            eprintln!("tilepipe: nothing was checked: the program never created a tilepipe device");
            return Ok(false);
        }
        Err(error) => return Err(error).context("cannot read the findings"),
    };
    if findings > 0 {
        eprintln!("tilepipe: the check found {findings} bad {}", if findings == 1 { "access" } else { "accesses" });
    }
    Ok(findings == 0)
}

/// Sums the costs in a trace, which has one event to a line.
fn list_costs(trace: &Path) -> Result<()> {
    let mut costs = HashMap::<String, f64>::new();
    for line in BufReader::new(File::open(trace)?).lines() {
        let line = line?;
        if line.contains("shader_us") {
            let event: serde_json::Value = serde_json::from_str(line.trim_end_matches(','))?;
            if let (Some(name), Some(micros)) = (event["name"].as_str(), event["args"]["shader_us"].as_f64()) {
                *costs.entry(name.into()).or_default() += micros;
            }
        }
    }
    let (total, mut costs): (f64, Vec<_>) = (costs.values().sum(), costs.into_iter().collect());
    costs.sort_by(|a, b| b.1.total_cmp(&a.1));
    if costs.is_empty() {
        eprintln!("tilepipe: the program ran no shader on this driver");
        return Ok(());
    }
    eprintln!("tilepipe: time in shaders, summed over threads (the trace is in {})", trace.display());
    for (name, micros) in costs.into_iter().take(COSTLIEST) {
        eprintln!("{:>12.2} ms {:>5.1}%  {name}", micros / 1e3, 100.0 * micros / total);
    }
    Ok(())
}
