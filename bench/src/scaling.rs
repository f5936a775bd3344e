//! How tilepipe's time changes with a second thread, and with ten times the work of one kind. It also predicts the
//! speed-up on more cores.

use crate::assets::Assets;
use crate::child::{Child, Subject, Timing};
use crate::prediction;
use crate::renderer::Renderer;
use crate::scene::Scene;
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

/// The cores that a speed-up is predicted for. Infinitely many give the work over the span.
const CORES: [f64; 5] = [2.0, 4.0, 16.0, 64.0, f64::INFINITY];
/// The frames that are traced, after as many more in which shaders are compiled.
const TRACED_FRAMES: usize = 7;

/// Prints both tables.
pub fn run(args: &Args) -> Result<()> {
    std::fs::create_dir_all(&args.timing.out)?;
    println!("{:14}{:>34}  {:<}", "", "measured", "predicted speed-up");
    let cores: String = CORES[..4].iter().map(|cores| format!("{cores:>4} cores")).collect();
    println!("{:14}{:>12}{:>12}{:>10}{cores}{:>12}", "ms", "one thread", "two threads", "speed-up", "work/span");
    let mut ratios = Vec::new();
    for scene in &args.subject.scenes {
        let name = scene.file_stem().context("a scene is a file")?.to_string_lossy();
        let [one, two] = time_pair(args, [(scene, Some(1)), (scene, Some(2))], false)?;
        let [predicted @ .., limit] = predict(args, scene).with_context(|| scene.display().to_string())?;
        let predicted: String = predicted.iter().map(|ratio| format!("{ratio:>9.2}x")).collect();
        println!("{name:14}{one:>12.1}{two:>12.1}{:>9.2}x{predicted}{limit:>12.0}", one / two);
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

/// The speed-up on each of [`CORES`], in the median frame of a trace on two threads. Recording counts as serial.
fn predict(args: &Args, scene: &Path) -> Result<[f64; CORES.len()]> {
    let path = args.timing.out.join("scaling.json");
    std::fs::write(&path, "")?;
    let trace = [("TILEPIPE_TRACE", path.to_str().context("the path of the trace is not text")?)];
    let recording: f64 = Child::recording(&args.subject.driver, scene).threads(Some(2)).last_line(trace)?.parse()?;
    let frames = prediction::frames(&std::fs::read_to_string(&path)?)?;
    let frames = frames.last_chunk::<TRACED_FRAMES>().context("the driver's trace has too few frames")?;
    let speed_up =
        |frame: &prediction::Frame, cores| (recording + frame.micros(1.0)) / (recording + frame.micros(cores));
    Ok(CORES.map(|cores| median(frames.iter().map(|frame| speed_up(frame, cores)).collect())))
}

/// Runs the frames for a trace, and prints the median microseconds that one took to record.
pub fn recording(scene: &Path) -> Result<()> {
    let scene = Scene::load(scene)?;
    let assets = Assets::new(&scene)?;
    // SAFETY: a scene file is trusted input, like the program that names it.
    let mut renderer = unsafe { Renderer::new(&scene, &assets)? };
    let timed = |index| renderer.frame(index % 4).map(|()| renderer.recording_time());
    let times = (0..2 * TRACED_FRAMES as u32).map(timed).collect::<Result<_>>()?;
    println!("{:.2}", median(times).as_secs_f64() * 1e6);
    Ok(())
}
