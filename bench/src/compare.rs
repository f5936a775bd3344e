//! Scenes on a driver and its peers, taking turns, each run in a process of its own.

use crate::child::{self, Child, Subject, Timing};
use crate::difference::{are_numbers_close, are_pixels_close, read_pixels, share_off};
use crate::feature::Lacks;
use crate::scene::Scene;
use crate::statistics::{geometric_mean, median};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

/// The command line of `compare`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// NAME=MANIFEST. The peers' outputs are the reference.
    #[arg(long, required = true)]
    peer: Vec<String>,
    /// Time start-up (driver load, device, pipelines, a tiny first frame) instead of frames.
    #[arg(long)]
    cold: bool,
    #[command(flatten)]
    timing: Timing,
    /// Fail below this geometric mean of the speed-up over each scene's fastest peer.
    #[arg(long, default_value_t = 0.0)]
    mean: f64,
    /// Fail where any one scene's speed-up is below this.
    #[arg(long, default_value_t = 0.0)]
    worst: f64,
}

/// Prints a row for each scene; fails on wrong output or a missed target.
pub fn run(args: &Args) -> Result<()> {
    let drivers = child::drivers(&args.subject.driver, &args.peer)?;
    std::fs::create_dir_all(&args.timing.out)?;
    print!("{:14}", "ms (MiB)");
    drivers.iter().for_each(|(name, _)| print!("{name:>20}"));
    println!("{:>10}{:>9}", "speed-up", "off");

    let (mut ratios, mut failed) = (Vec::new(), Vec::new());
    for path in &args.subject.scenes {
        let name = path.file_stem().context("a scene is a file")?.to_string_lossy();
        match row(args, &drivers, path, &name) {
            Ok(ratio) => ratios.push(ratio),
            Err(error) => {
                println!("{name:14}FAILED: {error:#}");
                failed.push(name);
            }
        }
    }
    ensure!(
        failed.is_empty(),
        "{} of {} scenes failed: {}",
        failed.len(),
        args.subject.scenes.len(),
        failed.join(", ")
    );
    let mean = geometric_mean(&ratios);
    let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    let figure = format!("speed-up over the fastest peer: mean {mean:.2}x, worst {worst:.2}x");
    ensure!(mean >= args.mean && worst >= args.worst, "{figure}; wanted {}x and {}x", args.mean, args.worst);
    println!("{figure}");
    Ok(())
}

fn row(args: &Args, drivers: &[(&str, &Path)], path: &Path, name: &str) -> Result<f64> {
    let scene = Scene::load(path)?;
    let ending = if scene.image.contains_key(&scene.output) { "png" } else { "bin" };
    let out = |driver: usize| args.timing.out.join(format!("{name}.{}.{ending}", drivers[driver].0));
    let measure = |i: usize| {
        let child = Child::measure(drivers[i].1, path, &out(i), args.timing.seconds, args.cold);
        child.figures().context(drivers[i].0.to_string())
    };
    // Each driver that can run the scene, the one under test first, with its runs.
    let (mut runs, mut cells) = (Vec::new(), vec![String::new(); drivers.len()]);
    for (i, cell) in cells.iter_mut().enumerate() {
        match measure(i) {
            Ok(figures) => runs.push((i, vec![figures])),
            Err(error) if i > 0 => *cell = error.downcast::<Lacks>()?.to_string(),
            Err(error) => return Err(error),
        }
    }
    let best = runs[1..].iter().map(|(_, runs)| runs[0].0).reduce(f64::min).context("no peer can run it")?;
    for _ in 1..args.timing.rounds {
        // A peer that took twice as long as another is not the one to beat, and is timed only once.
        for (i, runs) in runs.iter_mut().filter(|(i, runs)| *i == 0 || runs[0].0 < 2.0 * best) {
            runs.push(measure(*i)?);
        }
    }
    let medians: Vec<_> = runs.into_iter().map(|(i, runs)| (i, median(runs))).collect();
    let ratio = medians[1..].iter().map(|(_, (ms, _))| *ms).fold(f64::INFINITY, f64::min) / medians[0].1.0;
    let off = if args.cold { 0.0 } else { difference(&scene, medians.iter().map(|(i, _)| out(*i)))? };
    medians.iter().for_each(|(i, (ms, mib))| cells[*i] = format!("{ms:.1} ({mib})"));
    print!("{name:14}");
    cells.iter().for_each(|cell| print!("{cell:>20}"));
    println!("{ratio:>9.2}x{:>8.2}%", off * 100.0);
    ensure!(off <= scene.tolerance, "the output differs: see {}", out(0).display());
    Ok(ratio)
}

/// The share of the first output that is close to none of the others; all of it where an exact buffer matches none.
fn difference(scene: &Scene, outputs: impl Iterator<Item = PathBuf>) -> Result<f64> {
    let Some(buffer) = scene.buffer.get(&scene.output) else {
        let pictures = outputs.map(|path| read_pixels(&path)).collect::<Result<Vec<_>>>()?;
        return share_off(&pictures[0], &pictures[1..], are_pixels_close);
    };
    let files = outputs.map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    if buffer.exact {
        return Ok(f64::from(!files[1..].contains(&files[0])));
    }
    let floats: Vec<Vec<f32>> = files.iter().map(|bytes| bytemuck::pod_collect_to_vec(bytes)).collect();
    share_off(&floats[0], &floats[1..], are_numbers_close)
}
