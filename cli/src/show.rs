//! Shows a scene in a window, or draws it to a file.

use anyhow::Result;
use demos::{Display, Player, Scene};
use gpu_api::{Device, DeviceDesc};
use indicatif::{ProgressBar, ProgressIterator};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

pub const CONTROLS: &str =
    "In the window: drag to orbit, scroll to zoom, Space pauses, T shows the tiles, S saves a picture, Escape quits.";
const DEFAULT_SIZE: [u32; 2] = [1280, 720];
const DEFAULT_FILE: &str = "tilepipe.png";
const FRAME_SECONDS: f32 = 1.0 / 60.0;

#[derive(clap::Args, Default)]
pub struct Options {
    /// Write the last frame to a PNG file, and open no window
    #[arg(long, value_name = "FILE.png")]
    out: Option<PathBuf>,
    /// The size of the picture [default: 1280x720]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Stop after this many frames; without a window they are 1/60 s apart
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// How many threads draw [default: one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let sides =
        text.split_once(['x', 'X']).and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
    sides.ok_or("a size is written as 1280x720")
}

pub fn show(title: &str, options: &Options, create: impl FnOnce(&Device) -> Result<Box<dyn Scene>>) -> Result<()> {
    let device = Device::with_desc(&options.threads.into_iter().fold(DeviceDesc::new(), DeviceDesc::threads))?;
    let player = Player::new(&device, create(&device)?, options.size.unwrap_or(DEFAULT_SIZE))?;
    let frames = options.frames.unwrap_or(1);
    if let Some(path) = &options.out {
        return write_file(player, frames, path);
    }
    match Display::open() {
        Ok(display) => {
            eprintln!("{CONTROLS}");
            display.show(title, player, options.frames)
        }
        Err(error) => {
            eprintln!("tilepipe: there is no window, so the picture goes to a file: {error}");
            write_file(player, frames, &std::path::absolute(DEFAULT_FILE)?)
        }
    }
}

fn write_file(mut player: Player, frames: u32, path: &Path) -> Result<()> {
    // The first frame also compiles the shaders, so it is not timed.
    player.draw(0.0)?;
    let start = Instant::now();
    (1..frames).progress_with(ProgressBar::new((frames - 1).into())).try_for_each(|_| player.draw(FRAME_SECONDS))?;
    let mean = start.elapsed().checked_div(frames - 1);
    player.save_png(path)?;
    let timing = mean.map_or(String::new(), |mean| format!(" ({:.1} ms a frame)", mean.as_secs_f64() * 1000.0));
    Ok(writeln!(std::io::stdout(), "wrote {}{timing}", path.display())?)
}
