//! The driver library that the command carries.
//!
//! `cargo install` installs no library, and the Vulkan loader needs a file. So the library is part of this executable,
//! and is unpacked into the user's cache, in a folder named after its contents.

use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

macro_rules! library {
    ($name:literal) => {
        pub const LIBRARY_NAME: &str = $name;
        pub static LIBRARY: &[u8] = tilepipe_embed::driver_library!($name);
    };
}
#[cfg(windows)]
library!("vulkan_tilepipe.dll");
#[cfg(target_os = "macos")]
library!("libvulkan_tilepipe.dylib");
#[cfg(not(any(windows, target_os = "macos")))]
library!("libvulkan_tilepipe.so");

pub const MANIFEST_NAME: &str = "tilepipe_icd.json";
const CACHE_IN_HOME: &str = if cfg!(windows) { r"AppData\Local" } else { ".cache" };
/// What parts the paths in the loader's variables, and its name.
const SEPARATOR: (u8, &str) = if cfg!(windows) { (b';', "semicolon") } else { (b':', "colon") };

/// The Vulkan version, such as `1.1.281`.
pub fn api_version() -> String {
    use gpu_api::vk::{api_version_major, api_version_minor, api_version_patch};
    let parts = [api_version_major, api_version_minor, api_version_patch];
    parts.map(|part| part(vulkan_tilepipe::API_VERSION).to_string()).join(".")
}

/// The manifest of the library at `path`. A relative one starts from the manifest's folder.
pub fn manifest_text(path: &str) -> String {
    let path = serde_json::Value::from(path);
    let driver = format!(r#"{{ "library_path": {path}, "api_version": "{}" }}"#, api_version());
    format!("{{\n    \"file_format_version\": \"1.0.0\",\n    \"ICD\": {driver}\n}}\n")
}

/// The folder that `variable` names, or else `in_home` in the user's home.
pub fn user_folder(variable: &str, in_home: &str) -> Result<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(in_home)));
    Ok(std::path::absolute(folder.with_context(|| format!("there is no home folder for the driver; set {variable}"))?)?)
}

/// Makes `folder/name` hold `bytes`. Programs that start at the same time never see half a file.
pub fn place(folder: &Path, name: &str, bytes: &[u8]) -> std::io::Result<()> {
    if std::fs::read(folder.join(name)).is_ok_and(|found| found == bytes) {
        return Ok(());
    }
    std::fs::create_dir_all(folder)?;
    // A plain temporary file would be for its owner alone, and a driver that is shipped is for others too.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(folder.join(name))?;
    Ok(())
}

/// Writes the library and a manifest that names it by a relative path, so that the two may be moved together.
pub fn unpack(folder: &Path) -> std::io::Result<PathBuf> {
    let manifest = manifest_text(&format!(".{}{LIBRARY_NAME}", std::path::MAIN_SEPARATOR));
    place(folder, LIBRARY_NAME, LIBRARY)?;
    place(folder, MANIFEST_NAME, manifest.as_bytes())?;
    Ok(folder.join(MANIFEST_NAME))
}

/// Unpacks the driver into the cache if need be, and gives the path of its manifest.
pub fn manifest() -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(LIBRARY);
    let build = format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish());
    let folder = user_folder("XDG_CACHE_HOME", CACHE_IN_HOME)?.join("tilepipe").join(build);
    let (separator, name) = SEPARATOR;
    let is_one_path = !folder.as_os_str().as_encoded_bytes().contains(&separator);
    ensure!(is_one_path, "the Vulkan loader would split {} at its {name}; set XDG_CACHE_HOME", folder.display());
    unpack(&folder)
        .with_context(|| format!("cannot unpack the driver to {} (XDG_CACHE_HOME moves it)", folder.display()))
}
