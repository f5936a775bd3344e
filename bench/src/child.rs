//! Runs this program again on one driver, so that no measurement inherits another's threads, caches or memory.

use crate::feature::Lacks;
use anyhow::{Context, Result, bail, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The driver under test and its scenes, on a command line.
#[derive(clap::Args)]
pub struct Subject {
    /// The manifest of the driver under test.
    pub driver: PathBuf,
    /// The scene files.
    #[arg(required = true)]
    pub scenes: Vec<PathBuf>,
}

/// How scenes are timed, on a command line.
#[derive(clap::Args)]
pub struct Timing {
    /// Runs of each case; the median counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// How long each run draws frames.
    #[arg(long, default_value_t = 0.6)]
    pub seconds: f64,
    /// The folder for the outputs.
    #[arg(long, default_value_os_t = std::env::temp_dir().join("tilepipe-bench"))]
    pub out: PathBuf,
}

/// The names and manifests of the driver under test, which comes first, and of its `NAME=MANIFEST` peers.
pub fn drivers<'a>(driver: &'a Path, peers: &'a [String]) -> Result<Vec<(&'a str, &'a Path)>> {
    let mut drivers = vec![("driver", driver)];
    for peer in peers {
        let (name, manifest) = peer.split_once('=').context("--peer takes NAME=MANIFEST")?;
        drivers.push((name, Path::new(manifest)));
    }
    Ok(drivers)
}

/// A run that ends by printing its result.
pub struct Child<'a> {
    manifest: &'a Path,
    args: Vec<OsString>,
    threads: Option<u32>,
}

impl<'a> Child<'a> {
    /// `measure`, whose figures are milliseconds and MiB.
    pub fn measure(manifest: &'a Path, scene: &Path, out: &Path, seconds: f64, cold: bool) -> Self {
        let mut args = vec!["measure".into(), scene.into(), out.into(), format!("--seconds={seconds}").into()];
        args.extend(cold.then(|| "--cold".into()));
        Self { manifest, args, threads: None }
    }

    /// `round-trips`, whose figures are the microseconds of an empty submit and of a frame.
    pub fn round_trips(manifest: &'a Path, scene: &Path, count: u32) -> Self {
        let args = vec!["round-trips".into(), scene.into(), format!("--count={count}").into()];
        Self { manifest, args, threads: None }
    }

    /// `recording`, whose only figure is microseconds.
    pub fn recording(manifest: &'a Path, scene: &Path) -> Self {
        Self { manifest, args: vec!["recording".into(), scene.into()], threads: None }
    }

    /// `hash`, which has no figures.
    pub fn hash(manifest: &'a Path, scene: &Path, unusual_floats: bool) -> Self {
        let mut args = vec!["hash".into(), scene.into()];
        args.extend(unusual_floats.then(|| "--unusual-floats".into()));
        Self { manifest, args, threads: None }
    }

    /// Sets tilepipe's thread count; `None` leaves it to the environment.
    pub fn threads(self, threads: Option<u32>) -> Self {
        Self { threads, ..self }
    }

    /// Runs to the end with these variables, and gives the last line that it printed.
    pub fn last_line<'v>(self, variables: impl IntoIterator<Item = (&'v str, &'v str)>) -> Result<String> {
        let mut command = Command::new(std::env::current_exe()?);
        command.envs(variables);
        command.args(self.args).env("VK_DRIVER_FILES", self.manifest).env("MESA_SHADER_CACHE_DISABLE", "true");
        command.envs(self.threads.map(|threads| ("TILEPIPE_THREADS", threads.to_string())));
        let run = command.output()?;
        let errors = String::from_utf8_lossy(&run.stderr);
        if let Some(lack) = errors.lines().last().and_then(Lacks::parse) {
            bail!(lack);
        }
        ensure!(run.status.success(), "{}: {}", run.status, errors.trim());
        Ok(String::from_utf8(run.stdout)?.lines().last().context("no result")?.into())
    }

    /// Runs to the end and reads the figures.
    pub fn figures(self) -> Result<(f64, f64)> {
        let line = self.last_line([])?;
        let (first, second) = line.split_once(' ').context("no figures")?;
        Ok((first.parse()?, second.parse()?))
    }
}
