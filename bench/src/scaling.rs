//! How tilepipe's time changes with a second thread, and with ten times the work of one kind.

use crate::child::{Child, Subject, Timing};
use crate::statistics::{geometric_mean, median};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

/// The command line of `scaling`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The folder of the pairs `NAME.toml` and `NAME-x10.toml`.
    #[arg(long)]
    tenfold: PathBuf,
    #[command(flatten)]
    timing: Timing,
}

/// The pairs, and whether start-up is timed instead of frames.
const TENFOLD: [(&str, bool); 5] =
    [("triangles", false), ("draws", false), ("pixels", false), ("shader", false), ("shader", true)];

/// Prints both tables.
pub fn run(args: &Args) -> Result<()> {
    std::fs::create_dir_all(&args.timing.out)?;
    println!("{:14}{:>14}{:>14}{:>10}", "ms", "one thread", "two threads", "speed-up");
    let mut ratios = Vec::new();
    for scene in &args.subject.scenes {
        let name = scene.file_stem().context("a scene is a file")?.to_string_lossy();
        let [one, two] = time_pair(args, [(scene, Some(1)), (scene, Some(2))], false)?;
        println!("{name:14}{one:>14.1}{two:>14.1}{:>9.2}x", one / two);
        ratios.push(one / two);
    }
    println!("two threads against one: mean {:.2}x\n", geometric_mean(&ratios));

    println!("{:14}{:>14}{:>14}{:>10}", "ms", "once", "ten times", "ratio");
    for (name, cold) in TENFOLD {
        let [small, large] = ["", "-x10"].map(|suffix| args.tenfold.join(format!("{name}{suffix}.toml")));
        let [once, tenfold] = time_pair(args, [(&small, None), (&large, None)], cold)?;
        let label = format!("{name}{}", if cold { ", cold" } else { "" });
        println!("{label:14}{once:>14.1}{tenfold:>14.1}{:>9.2}x", tenfold / once);
    }
    Ok(())
}

/// The median milliseconds of two cases, each a scene and a thread count, which take turns.
fn time_pair(args: &Args, cases: [(&Path, Option<u32>); 2], cold: bool) -> Result<[f64; 2]> {
    let out = args.timing.out.join("scaling.out");
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..args.timing.rounds {
        for ((scene, threads), times) in cases.into_iter().zip(&mut times) {
            let child = Child::measure(&args.subject.driver, scene, &out, args.timing.seconds, cold).threads(threads);
            times.push(child.figures().with_context(|| scene.display().to_string())?.0);
        }
    }
    Ok(times.map(median))
}
