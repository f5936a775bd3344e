//! The list of real programs, and how each is installed.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The Mesa whose Zink runs the OpenGL programs.
const MESA: &str = "mesa-llvmpipe=26.2.3";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    program: Vec<Program>,
}

/// Someone else's program, with the few lines of ours that drive it.
///
/// It leaves `result.png` or a list of numbers in `result.json`, and prints `RESULT {"frame": MS, "first": MS}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub name: String,
    /// The folder of a crate whose binary is that name and `-scene`, or else a Python script.
    #[serde(rename = "crate")]
    crate_folder: Option<String>,
    script: Option<String>,
    #[serde(default)]
    arguments: Vec<String>,
    /// What the script needs. Programs whose first package is the same share an environment.
    #[serde(default)]
    pip: Vec<String>,
    /// Whether it uses OpenGL.
    #[serde(default)]
    zink: bool,
}

/// How an installed program is started.
pub struct Invocation {
    pub words: Vec<OsString>,
    pub variables: Vec<(&'static str, OsString)>,
}

/// Reads a list.
pub fn load(path: &Path) -> Result<Vec<Program>> {
    let name = || path.display().to_string();
    let list: List = toml::from_str(&std::fs::read_to_string(path).with_context(name)?).with_context(name)?;
    Ok(list.program)
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.stdout(std::io::stderr()).status().with_context(|| format!("{command:?}"))?;
    ensure!(status.success(), "{command:?}: {status}");
    Ok(())
}

/// Gives the binary.
fn build_crate(folder: &Path, name: &str, cache: &Path) -> Result<PathBuf> {
    let target = cache.join("target");
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--quiet", "--locked", "--manifest-path"]).arg(folder.join(name).join("Cargo.toml"));
    run(cargo.arg("--target-dir").arg(&target))?;
    Ok(target.join(format!("debug/{name}-scene")))
}

/// Gives the interpreter of an environment that has them.
fn install_packages(packages: &[String], cache: &Path) -> Result<PathBuf> {
    let home = cache.join(packages.first().context("a script needs a package")?.replace("==", "-"));
    let python = home.join("bin/python");
    let mark = home.join("installed");
    if !mark.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(&home))?;
        run(Command::new(&python).args(["-m", "pip", "install", "--quiet", "numpy", "pillow"]).args(packages))?;
        std::fs::write(mark, "")?;
    }
    Ok(python)
}

/// Gives the variables that make OpenGL go through Zink.
fn install_zink(cache: &Path) -> Result<[(&'static str, OsString); 5]> {
    let mesa = cache.join("mesa");
    if !mesa.exists() {
        run(Command::new("micromamba").args(["create", "-qy", "-c", "conda-forge", MESA, "-p"]).arg(&mesa))?;
    }
    Ok([
        ("MESA_LOADER_DRIVER_OVERRIDE", "zink".into()),
        ("LIBGL_ALWAYS_SOFTWARE", "1".into()),
        ("MUJOCO_GL", "egl".into()),
        ("LD_LIBRARY_PATH", mesa.join("lib").into()),
        ("__EGL_VENDOR_LIBRARY_DIRS", mesa.join("share/glvnd/egl_vendor.d").into()),
    ])
}

impl Program {
    /// Puts what is missing into `cache`. `folder` is that of the list.
    pub fn install(&self, folder: &Path, cache: &Path) -> Result<Invocation> {
        let mut words: Vec<OsString> = match (&self.crate_folder, &self.script) {
            (Some(name), None) => vec![build_crate(folder, name, cache)?.into()],
            (None, Some(script)) => vec![install_packages(&self.pip, cache)?.into(), folder.join(script).into()],
            _ => anyhow::bail!("a program has either a crate or a script"),
        };
        words.extend(self.arguments.iter().map(OsString::from));
        let mut variables = vec![
            ("HF_HOME", cache.join("models").into()),
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
            // NumPy's threads would spin beside the driver's.
            ("OPENBLAS_NUM_THREADS", "1".into()),
            // llama.cpp passes over a device that is a CPU unless it is named.
            ("GGML_VK_VISIBLE_DEVICES", "0".into()),
            ("ORT_DISABLE_TELEMETRY", "1".into()),
        ];
        if self.zink {
            variables.extend(install_zink(cache)?);
        }
        Ok(Invocation { words, variables })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_program_has_its_files() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
        let programs = load(&folder.join("programs.toml")).unwrap();
        assert!(!programs.is_empty());
        for Program { name, crate_folder, script, .. } in programs {
            assert!(folder.join(crate_folder.xor(script).unwrap()).exists(), "{name}");
        }
    }
}
