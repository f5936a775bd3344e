//! The round trips that test suites make by the thousand: an empty submit, and a tiny frame with its read-back.

use crate::assets::Assets;
use crate::child::{self, Child};
use crate::renderer::Renderer;
use crate::scene::Scene;
use crate::statistics::median;
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::time::Instant;

/// The command line of `latency`.
#[derive(clap::Args)]
pub struct Args {
    /// The manifest of the driver under test.
    driver: PathBuf,
    #[command(flatten)]
    trips: RoundTrips,
    /// NAME=MANIFEST.
    #[arg(long)]
    peer: Vec<String>,
    /// Runs of each driver; the median counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

/// The command line of `round-trips`.
#[derive(clap::Args)]
pub struct RoundTrips {
    /// The tiny frame.
    scene: PathBuf,
    /// Round trips of each kind in one run.
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
}

/// Prints a row for each driver. They take turns, so that a drift in the machine's speed hits all alike.
pub fn run(args: &Args) -> Result<()> {
    let drivers = child::drivers(&args.driver, &args.peer)?;
    let mut runs = vec![Vec::new(); drivers.len()];
    for _ in 0..args.rounds {
        for ((name, manifest), runs) in drivers.iter().zip(&mut runs) {
            let child = Child::round_trips(manifest, &args.trips.scene, args.trips.count);
            runs.push(child.figures().context(name.to_string())?);
        }
    }
    println!("{:12}{:>16}{:>22}", "median µs", "empty submit", "draw and read-back");
    for ((name, _), runs) in drivers.iter().zip(runs) {
        let (submits, frames): (Vec<f64>, Vec<f64>) = runs.into_iter().unzip();
        println!("{name:12}{:>16.1}{:>22.1}", median(submits), median(frames));
    }
    Ok(())
}

/// Prints the median microseconds of an empty submit and of a frame.
pub fn round_trips(args: &RoundTrips) -> Result<()> {
    let scene = Scene::load(&args.scene)?;
    let assets = Assets::new(&scene)?;
    // SAFETY: a scene file is trusted input, like the program that names it.
    let mut renderer = unsafe { Renderer::new(&scene, &assets)? };
    // Drivers compile shaders and start threads in the first frame.
    renderer.frame(0)?;
    let submit = median_microseconds(args.count, |_| renderer.empty_submit())?;
    let frame = median_microseconds(args.count, |index| renderer.frame(index % 4))?;
    println!("{submit:.2} {frame:.2}");
    Ok(())
}

fn median_microseconds(count: u32, mut trip: impl FnMut(u32) -> Result<()>) -> Result<f64> {
    let timed = |index| {
        let start = Instant::now();
        trip(index).map(|()| start.elapsed().as_secs_f64() * 1e6)
    };
    Ok(median((0..count).map(timed).collect::<Result<_>>()?))
}
