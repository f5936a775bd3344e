//! Real programs on a driver and on lavapipe, taking turns.

mod list;

use crate::difference::{self, read_pixels};
use crate::statistics::{geometric_mean, median};
use anyhow::{Context, Result, ensure};
use list::{Invocation, Program};
use serde::Deserialize;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The share of a result that may be clearly off from lavapipe's.
const TOLERANCE: f64 = 0.01;
/// A run is ended after this many seconds.
const TIME_LIMIT: &str = "400";

/// The command line of `programs`.
#[derive(clap::Args)]
pub struct Args {
    /// The manifest of the driver under test.
    driver: PathBuf,
    /// The programs to run; all by default.
    names: Vec<String>,
    /// The list of programs.
    #[arg(long)]
    list: PathBuf,
    /// The manifest of lavapipe.
    #[arg(long)]
    lavapipe: PathBuf,
    /// The folder that programs and models are installed in.
    #[arg(long)]
    cache: PathBuf,
    /// Runs on each driver; the median of their ratios counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The folder for logs and results.
    #[arg(long, default_value_os_t = std::env::temp_dir().join("tilepipe-bench"))]
    out: PathBuf,
}

/// Milliseconds, or ratios of them.
#[derive(Clone, Copy, Deserialize)]
struct Times {
    /// A frame, a token or an inference, with the program's own work.
    frame: f64,
    /// From the program's start to its first result.
    first: f64,
}

impl Times {
    fn median_of(runs: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| median(runs.iter().map(field).collect());
        Self { frame: of(|run| run.frame), first: of(|run| run.first) }
    }
}

/// Prints a row for each program, and fails if one does or gives another result than on lavapipe.
pub fn run(args: &Args) -> Result<()> {
    let mut programs = list::load(&args.list)?;
    for name in &args.names {
        ensure!(programs.iter().any(|program| program.name == *name), "{} has no {name}", args.list.display());
    }
    programs.retain(|program| args.names.is_empty() || args.names.contains(&program.name));
    let columns = |what: &str| format!("{what:>9}{:>10}{:>10}", "lavapipe", "speed-up");
    println!("{:18}{}{}{:>8}", "ms", columns("frame"), columns("first"), "off");
    let mut ratios = Vec::new();
    for program in &programs {
        match row(args, program) {
            Ok(ratio) => ratios.push(ratio),
            Err(error) => println!("{:18}FAILED: {error:#}", program.name),
        }
    }
    ensure!(ratios.len() == programs.len(), "{} of {} programs failed", programs.len() - ratios.len(), programs.len());
    let (frames, firsts): (Vec<f64>, Vec<f64>) = ratios.iter().map(|ratio| (ratio.frame, ratio.first)).unzip();
    let worst = frames.iter().copied().fold(f64::INFINITY, f64::min);
    let [mean, first] = [frames, firsts].map(|ratios| geometric_mean(&ratios));
    println!("speed-up over lavapipe: mean {mean:.2}x, worst {worst:.2}x; first result {first:.2}x");
    Ok(())
}

/// Gives the speed-ups.
fn row(args: &Args, program: &Program) -> Result<Times> {
    let folder = std::path::absolute(&args.list)?.with_file_name("");
    let invocation = program.install(&folder, &std::path::absolute(&args.cache)?)?;
    let out = std::path::absolute(&args.out)?.join(&program.name);
    let [our_folder, their_folder] = ["driver", "lavapipe"].map(|name| out.join(name));
    let (mut ours, mut theirs, mut ratios) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..args.rounds {
        let own = measure(&invocation, &args.driver, &our_folder)?;
        let other = measure(&invocation, &args.lavapipe, &their_folder)?;
        ours.push(own);
        theirs.push(other);
        ratios.push(Times { frame: other.frame / own.frame, first: other.first / own.first });
    }
    let [ours, theirs, ratio] = [ours, theirs, ratios].map(|runs| Times::median_of(&runs));
    let off = share_off(&our_folder, &their_folder)?;
    let frames = format!("{:9.1}{:10.1}{:9.2}x", ours.frame, theirs.frame, ratio.frame);
    let firsts = format!("{:9.0}{:10.0}{:9.2}x", ours.first, theirs.first, ratio.first);
    println!("{:18}{frames}{firsts}{:7.2}%", program.name, off * 100.0);
    ensure!(off <= TOLERANCE, "the result differs: see {}", out.display());
    Ok(ratio)
}

/// Runs a program in an empty folder, which is also its cache, as on a new CI machine.
fn measure(invocation: &Invocation, manifest: &Path, folder: &Path) -> Result<Times> {
    if folder.exists() {
        std::fs::remove_dir_all(folder)?;
    }
    std::fs::create_dir_all(folder)?;
    let log_path = folder.join("log");
    let log = File::create(&log_path)?;
    let manifest = std::path::absolute(manifest)?;
    let mut command = Command::new("timeout");
    command.arg(TIME_LIMIT).args(&invocation.words).envs(invocation.variables.iter().cloned());
    command.env("VK_DRIVER_FILES", &manifest).env("VK_ICD_FILENAMES", &manifest);
    command.env("XDG_CACHE_HOME", folder).env("XDG_RUNTIME_DIR", folder);
    let status = command.current_dir(folder).stdout(log.try_clone()?).stderr(log).status()?;
    let log = std::fs::read(&log_path)?;
    let log = String::from_utf8_lossy(&log);
    let figures = log.lines().find_map(|line| line.strip_prefix("RESULT "));
    Ok(serde_json::from_str(figures.with_context(|| format!("no result ({status}): see {}", log_path.display()))?)?)
}

/// The share of the pixels or the numbers in which the results in two folders differ clearly.
fn share_off(ours: &Path, theirs: &Path) -> Result<f64> {
    if !theirs.join("result.json").exists() {
        let [ours, theirs] = [ours, theirs].map(|folder| read_pixels(&folder.join("result.png")));
        return difference::share_off(&ours?, &[theirs?], difference::are_pixels_close);
    }
    let read = |folder: &Path| -> Result<Vec<f32>> {
        Ok(serde_json::from_slice(&std::fs::read(folder.join("result.json"))?)?)
    };
    difference::share_off(&read(ours)?, &[read(theirs)?], difference::are_numbers_close)
}
