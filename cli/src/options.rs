//! The options of the commands that show something. Whatever can be checked without a model is checked here.

use anyhow::{Context, Result, ensure};
use clap::builder::{PathBufValueParser, RangedU64ValueParser, TypedValueParser};
use demos::{Background, Choices, PictureFile};
use gpu_core::limits::{MAX_IMAGE_SIZE, MAX_THREADS};

const MAX_SECONDS: f32 = 3600.0;

#[derive(clap::Args)]
pub struct ShowOptions {
    /// Write the last frame to a .png, .jpg or .webp file, and open no window
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(PictureFile::new))]
    pub out: Option<PictureFile>,
    /// The size of the picture [default: 1280x720]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size)]
    pub size: Option<[u32; 2]>,
    /// Stop after this many frames; without a window they are 1/60 s apart
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// Start at this time
    #[arg(long, value_name = "SECONDS", value_parser = parse_time, allow_negative_numbers = true)]
    pub time: Option<f32>,
    /// Look from this many degrees to the right and above; 0,0 is the front
    #[arg(long, value_name = "YAW,PITCH", value_parser = parse_angles, allow_hyphen_values = true)]
    pub orbit: Option<[f32; 2]>,
    /// Come this many times as near
    #[arg(long, value_name = "FACTOR", value_parser = parse_zoom, allow_negative_numbers = true)]
    pub zoom: Option<f32>,
    /// How many threads draw [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_THREADS as u64))]
    pub threads: Option<usize>,
}

#[derive(clap::Args)]
pub struct ModelOptions {
    /// One of the file's cameras, or `none` [default: the first, if it sees the subject]
    #[arg(long, value_name = "NAME|NUMBER", conflicts_with_all = ["orbit", "zoom"], requires = "model")]
    camera: Option<String>,
    /// The animation to play, or `all` or `none` [default: the first]
    #[arg(long, value_name = "NAME|NUMBER", requires = "model")]
    animation: Option<String>,
    /// A variant of the materials
    #[arg(long, value_name = "NAME|NUMBER", requires = "model")]
    variant: Option<String>,
    /// One of the file's scenes
    #[arg(long, value_name = "NAME|NUMBER", requires = "model")]
    scene: Option<String>,
    /// studio, transparent, white, black, or a colour such as ff8800 [default: studio]
    #[arg(long, value_name = "COLOUR", requires = "model")]
    background: Option<Background>,
}

impl From<ModelOptions> for Choices {
    fn from(ModelOptions { camera, animation, variant, scene, background }: ModelOptions) -> Self {
        Self { scene, camera, animation, variant, background: background.unwrap_or_default() }
    }
}

fn pair<T: std::str::FromStr>(text: &str, separators: &[char]) -> Option<[T; 2]> {
    let (first, second) = text.split_once(separators)?;
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}

fn parse_size(text: &str) -> Result<[u32; 2]> {
    let size = pair(text, &['x', 'X']).context("a size is written as 1280x720")?;
    ensure!(size.iter().all(|side| (1..=MAX_IMAGE_SIZE).contains(side)), "a side has 1 to {MAX_IMAGE_SIZE} pixels");
    Ok(size)
}

fn parse_time(text: &str) -> Result<f32> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    seconds.with_context(|| format!("a time is 0 to {MAX_SECONDS} seconds"))
}

/// Gives radians.
fn parse_angles(text: &str) -> Result<[f32; 2]> {
    let [yaw, pitch]: [f32; 2] = pair(text, &[',']).context("the angles are written as 30,15")?;
    ensure!(yaw.abs() <= 360.0 && pitch.abs() <= 90.0, "the yaw is within 360 degrees of 0, and the pitch within 90");
    Ok([yaw.to_radians(), pitch.to_radians()])
}

fn parse_zoom(text: &str) -> Result<f32> {
    text.parse().ok().filter(|zoom: &f32| zoom.is_normal() && *zoom > 0.0).context("a zoom is a number above 0")
}
