//! The `tilepipe` command.

mod driver;
mod info;
mod install;
mod options;
mod process;
mod run;
mod show;

use anyhow::{Context, Result, ensure};
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use demos::{BadChoice, DEMOS};
use options::{ModelOptions, ShowOptions};
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// The status of a bad command line, as clap has it.
const USAGE_STATUS: u8 = 2;

/// A software GPU. With no command, it shows MODEL, or its first demo.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A .gltf or .glb file
    #[arg(value_parser = PathBufValueParser::new().try_map(check_is_model))]
    model: Option<PathBuf>,
    #[command(flatten)]
    options: ShowOptions,
    #[command(flatten)]
    choices: ModelOptions,
}

/// Tells a model from a mistyped command.
fn check_is_model(path: PathBuf) -> Result<PathBuf> {
    ensure!(path.extension().is_some() || path.is_file(), "it is neither a command nor a file");
    Ok(path)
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
        options: ShowOptions,
    },
    /// Show a glTF 2.0 model
    #[command(after_help = show::CONTROLS)]
    View {
        /// A .gltf or .glb file
        model: PathBuf,
        #[command(flatten)]
        options: ShowOptions,
        #[command(flatten)]
        choices: ModelOptions,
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

fn execute(Arguments { command, model, options, choices }: Arguments) -> Result<ExitCode> {
    let mut out = std::io::stdout();
    match command {
        None => match model {
            Some(model) => show::model(&model, &options, &choices.into())?,
            None => show::demo(0, &options)?,
        },
        Some(Command::Demo { list: true, .. }) => {
            DEMOS.iter().try_for_each(|demo| writeln!(out, "{:<11}{}", demo.name, demo.about))?;
        }
        Some(Command::Demo { name, options, .. }) => {
            show::demo(DEMOS.iter().position(|demo| demo.name == name).expect("clap has checked the name"), &options)?;
        }
        Some(Command::View { model, options, choices }) => show::model(&model, &options, &choices.into())?,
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
    execute(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("tilepipe: {error:#}");
        if error.is::<BadChoice>() { USAGE_STATUS.into() } else { ExitCode::FAILURE }
    })
}
