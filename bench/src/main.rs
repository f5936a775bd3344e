//! An ordinary Vulkan client that times scenes on several drivers and compares their output.

mod assets;
mod check;
mod child;
mod compare;
mod device;
mod difference;
mod estimate;
mod feature;
mod image;
mod latency;
mod launch;
mod measure;
mod mesh;
mod pipeline;
mod prediction;
mod programs;
mod renderer;
mod same_bits;
mod scaling;
mod scene;
mod statistics;
mod world;

use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
enum Cli {
    /// Run scenes on a driver and its peers, and print the speed-ups.
    Compare(compare::Args),
    /// Run real programs on a driver and on lavapipe, and print the speed-ups.
    Programs(programs::Args),
    /// Run one scene on the driver named by VK_DRIVER_FILES: the command to profile.
    Measure(measure::Args),
    /// Run one probe on the driver named by VK_DRIVER_FILES, and compare with what it expects.
    Check { probe: std::path::PathBuf },
    /// Time an empty submit and a tiny frame on a driver and its peers.
    Latency(latency::Args),
    /// The same on the driver named by VK_DRIVER_FILES: the command to profile.
    RoundTrips(latency::RoundTrips),
    /// Print how the time changes with a second thread and with ten times the work, and predict it for more cores.
    Scaling(scaling::Args),
    /// Run a few frames of one scene on the driver named by VK_DRIVER_FILES, and print how long they took to record.
    Recording { scene: std::path::PathBuf },
    /// Check that each scene has one hash with any threads, back end, fast paths and floating-point mode.
    SameBits(same_bits::Args),
    /// Print the hash of one scene on the driver named by VK_DRIVER_FILES.
    Hash(same_bits::HashArgs),
    /// Count the instructions of a frame with NEON and with AVX2 under QEMU, and estimate their cycles.
    Estimate(estimate::Args),
    /// Draw the frame that `estimate` counts, and print its hash.
    Counted { scene: std::path::PathBuf },
}

fn main() -> ExitCode {
    let result = match Cli::parse() {
        Cli::Compare(args) => compare::run(&args),
        Cli::Programs(args) => programs::run(&args),
        Cli::Measure(args) => measure::run(&args),
        Cli::Check { probe } => check::run(&probe),
        Cli::Latency(args) => latency::run(&args),
        Cli::RoundTrips(args) => latency::round_trips(&args),
        Cli::Scaling(args) => scaling::run(&args),
        Cli::Recording { scene } => scaling::recording(&scene),
        Cli::SameBits(args) => same_bits::run(&args),
        Cli::Hash(args) => same_bits::hash(&args),
        Cli::Estimate(args) => estimate::run(&args),
        Cli::Counted { scene } => estimate::counted(&scene),
    };
    result.inspect_err(|error| eprintln!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
