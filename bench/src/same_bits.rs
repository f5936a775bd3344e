//! Whether tilepipe gives each scene one hash, whatever its settings and the caller's floating-point mode.

use crate::child::{Child, Subject};
use crate::{assets::Assets, renderer::Renderer, scene::Scene};
use anyhow::{Context, Result, ensure};
use gpu_core::float_mode::FloatMode;
use std::path::{Path, PathBuf};

/// The command line of `same-bits`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Leave out the interpreter, which takes most of the time.
    #[arg(long)]
    quick: bool,
}

/// The command line of `hash`.
#[derive(clap::Args)]
pub struct HashArgs {
    scene: PathBuf,
    /// Call the driver with denormals flushed and rounding up.
    #[arg(long)]
    unusual_floats: bool,
}

/// A name, the values of `VARIABLES`, and whether floats are unusual. The slow one is last.
const SETTINGS: [(&str, [&str; 3], bool); 7] = [
    ("1 thread", ["1", "", ""], false),
    ("2 threads", ["2", "", ""], false),
    ("7 threads", ["7", "", ""], false),
    ("plain", ["", "", "plain"], false),
    ("AVX2", ["", "", "avx2"], false),
    ("float mode", ["", "", ""], true),
    ("interpreter", ["", "interpreter", ""], false),
];
const VARIABLES: [&str; 3] = ["TILEPIPE_THREADS", "TILEPIPE_BACKEND", "TILEPIPE_DEBUG"];

/// Prints the hash of a scene's first frame.
pub fn hash(args: &HashArgs) -> Result<()> {
    let scene = Scene::load(&args.scene)?;
    let (assets, mode) =
        (Assets::new(&scene)?, if args.unusual_floats { FloatMode::UNUSUAL } else { FloatMode::DEFAULT });
    let render = || -> Result<u32> {
        // SAFETY: a scene file is trusted input, like the program that names it.
        let mut renderer = unsafe { Renderer::new(&scene, &assets)? };
        renderer.frame(0)?;
        Ok(crc32fast::hash(renderer.output()?))
    };
    // SAFETY: the renderer computes its only floats in the default mode.
    println!("{:08x}", unsafe { mode.during(render) }?);
    Ok(())
}

fn hashes(args: &Args, scene: &Path, settings: &[(&str, [&str; 3], bool)]) -> Result<Vec<String>> {
    let run = |&(_, values, unusual_floats): &(&str, [&str; 3], bool)| {
        Child::hash(&args.subject.driver, scene, unusual_floats).last_line(VARIABLES.into_iter().zip(values))
    };
    settings.iter().map(run).collect()
}

/// Prints a row of hashes for each scene, and fails unless each row has just one.
pub fn run(args: &Args) -> Result<()> {
    let (settings, mut differing) = (&SETTINGS[..SETTINGS.len() - usize::from(args.quick)], Vec::new());
    let print = |name: &str, cells: Vec<&str>| {
        println!("{name:14}{}", String::from_iter(cells.iter().map(|cell| format!("{cell:>13}"))))
    };
    print("", settings.iter().map(|setting| setting.0).collect());
    for scene in &args.subject.scenes {
        let (name, hashes) =
            (scene.file_stem().context("a scene is a file")?.to_string_lossy(), hashes(args, scene, settings)?);
        print(&name, hashes.iter().map(String::as_str).collect());
        differing.extend(hashes.iter().any(|hash| *hash != hashes[0]).then_some(name));
    }
    ensure!(differing.is_empty(), "more than one hash: {}", differing.join(", "));
    Ok(())
}
