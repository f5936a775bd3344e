//! The `tilepipe` command.

mod driver;
mod info;
mod install;
mod process;
mod run;
mod show;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};
use demos::DEMOS;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// A software GPU. With no command, it shows its first demo.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show a built-in scene
    #[command(after_help = show::CONTROLS)]
    Demo {
        /// The scene
        #[arg(default_value = DEMOS[0].name, value_parser = PossibleValuesParser::new(DEMOS.iter().map(|d| d.name)))]
        name: String,
        /// List the scenes
        #[arg(long)]
        list: bool,
        #[command(flatten)]
        options: show::Options,
    },
    /// Show a glTF 2.0 model
    #[command(after_help = show::CONTROLS)]
    View {
        /// A .gltf or .glb file
        model: PathBuf,
        #[command(flatten)]
        options: show::Options,
    },
    /// Run a Vulkan program with tilepipe as its only driver
    Run {
        #[command(flatten)]
        options: run::Options,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
        command: Vec<OsString>,
    },
    /// Print the path of the driver's manifest, for VK_DRIVER_FILES
    Manifest {
        /// Unpack the library and its manifest into this folder, to ship them, and not into the cache
        #[arg(long, value_name = "FOLDER")]
        into: Option<PathBuf>,
    },
    /// Register the driver, so that all Vulkan programs find it beside any real GPU
    Install,
    /// Undo `install`
    Uninstall,
    /// Describe the device, and check that Vulkan programs can reach it
    Info,
}

fn demo(name: &str, options: &show::Options) -> Result<()> {
    let demo = DEMOS.iter().find(|demo| demo.name == name).expect("clap has checked the name");
    show::show(demo.name, options, |device| Ok((demo.create)(device)?))
}

fn execute(command: Option<Command>) -> Result<ExitCode> {
    let mut out = std::io::stdout();
    match command {
        None => demo(DEMOS[0].name, &show::Options::default())?,
        Some(Command::Demo { list: true, .. }) => {
            DEMOS.iter().try_for_each(|demo| writeln!(out, "{:<11}{}", demo.name, demo.about))?;
        }
        Some(Command::Demo { name, options, .. }) => demo(&name, &options)?,
        Some(Command::View { model, options }) => {
            let title = model.file_name().unwrap_or_default().to_string_lossy();
            show::show(&title, &options, |device| demos::load_model(device, &model))?;
        }
        Some(Command::Run { options, command }) => return run::run(&options, &command[0], &command[1..]),
        Some(Command::Manifest { into }) => {
            let manifest = match into {
                Some(folder) => {
                    driver::unpack(&folder).with_context(|| format!("cannot write to {}", folder.display()))?
                }
                None => driver::manifest()?,
            };
            out.write_all(&[manifest.as_os_str().as_encoded_bytes(), b"\n"].concat())?
        }
        Some(Command::Install) => install::install(&mut out)?,
        Some(Command::Uninstall) => install::uninstall(&mut out)?,
        Some(Command::Info) => info::describe(&mut out)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    execute(Arguments::parse().command).unwrap_or_else(|error| {
        eprintln!("tilepipe: {error:#}");
        ExitCode::FAILURE
    })
}
