//! One scene on the one driver that the loader finds.

use crate::{assets::Assets, renderer::Renderer, scene::Scene};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The command line of `measure`.
#[derive(clap::Args)]
pub struct Args {
    scene: PathBuf,
    /// Where the output goes: a PNG for an image, raw words for a buffer.
    out: PathBuf,
    /// Time from loading the driver to the first output of the shrunken scene.
    #[arg(long)]
    cold: bool,
    /// Keep timing frames for this long; at least one is timed.
    #[arg(long, default_value_t = 0.6)]
    seconds: f64,
}

/// Prints milliseconds (the median frame, or the cold start) and peak resident MiB.
pub fn run(args: &Args) -> Result<()> {
    let mut scene = Scene::load(&args.scene)?;
    if args.cold {
        scene.shrink();
    }
    let assets = Assets::new(&scene)?;
    let start = Instant::now();
    // SAFETY: a scene file is trusted input, like the program that names it.
    let mut renderer = unsafe { Renderer::new(&scene, &assets)? };
    renderer.frame(1)?;
    let mut times = vec![start.elapsed()];
    if !args.cold {
        times.clear();
        let (start, mut last) = (Instant::now(), false);
        // The scene moves from frame to frame and ends on frame 0, the one that is compared.
        while !last {
            last = start.elapsed().as_secs_f64() >= args.seconds;
            let begin = Instant::now();
            renderer.frame(if last { 0 } else { 2 + times.len() as u32 % 4 })?;
            times.push(begin.elapsed());
            if last {
                save(&scene, renderer.output()?, &args.out)?;
            }
        }
    }
    times.sort();
    println!("{:.3} {}", times[times.len() / 2].as_secs_f64() * 1e3, peak_resident_mib());
    Ok(())
}

fn peak_resident_mib() -> libc::c_long {
    // SAFETY: `rusage` is plain integers, and `getrusage` writes only to it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_maxrss / 1024
    }
}

fn save(scene: &Scene, output: &[u8], path: &Path) -> Result<()> {
    let Some(image) = scene.image.get(&scene.output) else { return Ok(std::fs::write(path, output)?) };
    let mut png = png::Encoder::new(std::fs::File::create(path)?, image.size[0], image.size[1]);
    png.set_color(png::ColorType::Rgba);
    png.set_compression(png::Compression::Fast);
    Ok(png.write_header()?.write_image_data(output)?)
}
