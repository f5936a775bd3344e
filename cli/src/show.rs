//! Shows a scene in a window, or draws it to a file.

use crate::options::ShowOptions;
use anyhow::{Context, Result, ensure};
use demos::{Background, BadChoice, Choices, DEMOS, Display, PictureFile, Player, Scene, Subject};
use gpu_api::{Device, DeviceDesc};
use indicatif::ProgressBar;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

pub const CONTROLS: &str =
    "In the window: drag to orbit, right-drag to pan, scroll to zoom, R resets, C takes a model's next camera.
N shows the next demo, F fills the screen, Space pauses, T shows the tiles, S saves a picture, Escape quits.";
const DEFAULT_SIZE: [u32; 2] = [1280, 720];
const DEFAULT_FILE: &str = "tilepipe.png";
const FRAME_SECONDS: f32 = 1.0 / 60.0;
/// A log cannot show a bar, so it gets a line this often.
const LOG_PERIOD: Duration = Duration::from_secs(3);

pub fn demo(index: usize, options: &ShowOptions) -> Result<()> {
    show(Subject::Demo(index), options, |device| Ok((DEMOS[index].create)(device)?))
}

pub fn model(path: &Path, options: &ShowOptions, choices: &Choices) -> Result<()> {
    let keeps_alpha = options.out.as_ref().is_none_or(PictureFile::has_alpha);
    ensure!(
        keeps_alpha || choices.background != Background::Transparent,
        BadChoice("a transparent background needs a .png or .webp file".into())
    );
    show(Subject::Model(path.file_name().unwrap_or_default().to_string_lossy().into()), options, |device| {
        let (scene, warnings) = demos::load_model(device, path, choices)?;
        warnings.iter().for_each(|warning| eprintln!("tilepipe: warning: {warning}"));
        Ok(scene)
    })
}

fn show(subject: Subject, options: &ShowOptions, create: impl FnOnce(&Device) -> Result<Box<dyn Scene>>) -> Result<()> {
    let device = Device::with_desc(&options.threads.into_iter().fold(DeviceDesc::new(), DeviceDesc::threads))?;
    let mut player = Player::new(&device, create(&device)?, options.size.unwrap_or(DEFAULT_SIZE))?;
    player.skip(options.time.unwrap_or(0.0));
    if options.orbit.is_some() || options.zoom.is_some() {
        player.aim(options.orbit, options.zoom.unwrap_or(1.0));
    }
    let frames = options.frames.unwrap_or(player.frames_to_settle());
    if let Some(file) = &options.out {
        return write_file(player, frames, file);
    }
    match Display::open() {
        Ok(display) => {
            eprintln!("{CONTROLS}");
            display.show(subject, player, options.frames)
        }
        Err(error) => {
            eprintln!("tilepipe: there is no window, so the picture goes to a file: {error}");
            write_file(player, frames, &PictureFile::new(std::path::absolute(DEFAULT_FILE)?)?)
        }
    }
}

fn write_file(mut player: Player, frames: u32, file: &PictureFile) -> Result<()> {
    // A long render must not be lost to a folder that is missing or read-only.
    let path = std::path::absolute(file.path())?;
    if !path.is_file() {
        let probe = tempfile::tempfile_in(path.parent().unwrap_or(&path));
        probe
            .map_err(|error| std::io::Error::from(error.kind()))
            .with_context(|| format!("cannot write {}", file.path().display()))?;
    }
    // The first frame also compiles the shaders, so it is not timed.
    player.draw(0.0)?;
    let (start, bar) = (Instant::now(), ProgressBar::new(frames.into()));
    let mut logged = start;
    for drawn in 1..frames {
        bar.set_position(drawn.into());
        if bar.is_hidden() && logged.elapsed() >= LOG_PERIOD {
            eprintln!("tilepipe: {drawn} of {frames} frames, about {} s to go", bar.eta().as_secs());
            logged = Instant::now();
        }
        player.draw(FRAME_SECONDS)?;
    }
    bar.finish_and_clear();
    let mean = start.elapsed().checked_div(frames - 1);
    player.save(file)?;
    let timing = mean.map_or(String::new(), |mean| format!(" ({:.1} ms a frame)", mean.as_secs_f64() * 1000.0));
    Ok(writeln!(std::io::stdout(), "wrote {}{timing}", file.path().display())?)
}
