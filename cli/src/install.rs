//! Registers the driver with the Vulkan loader, beside those of real GPUs.
//!
//! It gets a copy of its own, since the cache may be emptied at any time.

use crate::driver;
use anyhow::{Context, Result};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

const DATA_IN_HOME: &str = if cfg!(windows) { r"AppData\Local" } else { ".local/share" };

fn data_folder() -> Result<PathBuf> {
    driver::user_folder("XDG_DATA_HOME", DATA_IN_HOME)
}

/// Machines of different kinds may share one home.
fn driver_folder(data: &Path) -> PathBuf {
    data.join("tilepipe").join(std::env::consts::ARCH)
}

/// Says whether there was such a file.
fn remove(path: &Path) -> Result<bool> {
    match std::fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error).with_context(|| format!("cannot remove {}", path.display())),
    }
}

pub fn install(out: &mut impl Write) -> Result<()> {
    let data = data_folder()?;
    let folder = driver_folder(&data);
    let manifest = driver::unpack(&folder).with_context(|| format!("cannot write to {}", folder.display()))?;
    let entry = registry::add(&data, &manifest)?;
    Ok(writeln!(out, "registered {entry}")?)
}

pub fn uninstall(out: &mut impl Write) -> Result<()> {
    let data = data_folder()?;
    let folder = driver_folder(&data);
    let mut was_there = registry::take_out(&data, &folder.join(driver::MANIFEST_NAME))?;
    for name in [driver::MANIFEST_NAME, driver::LIBRARY_NAME] {
        was_there |= remove(&folder.join(name))?;
    }
    // A folder that holds anything else stays.
    folder.ancestors().take(2).for_each(|folder| _ = std::fs::remove_dir(folder));
    Ok(writeln!(out, "{}", if was_there { "removed the driver" } else { "the driver was not installed" })?)
}

/// The loader reads every manifest in the user's `vulkan/icd.d`.
#[cfg(not(windows))]
mod registry {
    use crate::driver;
    use anyhow::{Context, Result};
    use std::path::Path;

    const FOLDER: &str = "vulkan/icd.d";

    fn name() -> String {
        format!("tilepipe_icd.{}.json", std::env::consts::ARCH)
    }

    pub fn add(data: &Path, manifest: &Path) -> Result<String> {
        let library = manifest.with_file_name(driver::LIBRARY_NAME);
        let path =
            library.to_str().with_context(|| format!("a manifest cannot name {library:?}, which is not UTF-8"))?;
        let folder = data.join(FOLDER);
        driver::place(&folder, &name(), driver::manifest_text(path).as_bytes())
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        Ok(folder.join(name()).display().to_string())
    }

    pub fn take_out(data: &Path, _: &Path) -> Result<bool> {
        super::remove(&data.join(FOLDER).join(name()))
    }
}

/// The loader reads the manifests that one key of the machine names. No key of a user counts for drivers.
#[cfg(windows)]
mod registry {
    use anyhow::{Context, Result, ensure};
    use std::path::Path;
    use std::process::Command;

    const KEY: &str = r"HKLM\SOFTWARE\Khronos\Vulkan\Drivers";
    const REFUSED: &str = "cannot change the registry, which takes an administrator";

    /// Says whether it has succeeded.
    fn reg(verb: &str, manifest: &Path, options: &[&str]) -> Result<bool> {
        let output = Command::new("reg").args([verb, KEY, "/v"]).arg(manifest).args(options).output();
        Ok(output.context("cannot run reg")?.status.success())
    }

    pub fn add(_: &Path, manifest: &Path) -> Result<String> {
        ensure!(reg("add", manifest, &["/t", "REG_DWORD", "/d", "0", "/f"])?, REFUSED);
        Ok(format!("{} in {KEY}", manifest.display()))
    }

    pub fn take_out(_: &Path, manifest: &Path) -> Result<bool> {
        let is_there = reg("query", manifest, &[])?;
        ensure!(!is_there || reg("delete", manifest, &["/f"])?, REFUSED);
        Ok(is_there)
    }
}
