//! The driver library that the command carries.
//!
//! `cargo install` installs no library, and the Vulkan loader needs a file. So the library is part of this executable,
//! and is unpacked into the user's cache, in a folder named after its contents.

use anyhow::{Context, Result, ensure};
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

pub const LIBRARY_NAME: &str = env!("TILEPIPE_LIBRARY_NAME");
const MANIFEST_NAME: &str = "tilepipe_icd.json";
const CACHE_IN_HOME: &str = if cfg!(windows) { r"AppData\Local" } else { ".cache" };
/// What parts the paths in the loader's variables, and its name.
const SEPARATOR: (u8, &str) = if cfg!(windows) { (b';', "semicolon") } else { (b':', "colon") };

unsafe extern "C" {
    static TILEPIPE_LIBRARY_START: [u8; 0];
    static TILEPIPE_LIBRARY_END: [u8; 0];
}

// Unlike `include_bytes!`, the assembler needs the file only for a real build, and `cargo check` makes none.
std::arch::global_asm!(
    env!("TILEPIPE_READ_ONLY_SECTION"),
    ".globl {start}",
    ".globl {end}",
    "{start}:",
    concat!(".incbin \"", env!("TILEPIPE_LIBRARY_ESCAPED"), "\""),
    "{end}:",
    ".text",
    start = sym TILEPIPE_LIBRARY_START,
    end = sym TILEPIPE_LIBRARY_END,
);

fn library() -> &'static [u8] {
    let (start, end) = (&raw const TILEPIPE_LIBRARY_START, &raw const TILEPIPE_LIBRARY_END);
    // SAFETY: the two labels enclose the included file, which is read-only data of this executable.
    unsafe { std::slice::from_raw_parts(start.cast(), end.addr() - start.addr()) }
}

/// The Vulkan version, such as `1.1.281`.
pub fn api_version() -> String {
    use gpu_api::vk::{api_version_major, api_version_minor, api_version_patch};
    let parts = [api_version_major, api_version_minor, api_version_patch];
    parts.map(|part| part(vulkan_tilepipe::API_VERSION).to_string()).join(".")
}

/// It names the library by a relative path, so the two may be moved together.
fn manifest_text() -> String {
    let path = serde_json::Value::from(format!(".{}{LIBRARY_NAME}", std::path::MAIN_SEPARATOR));
    let driver = format!(r#"{{ "library_path": {path}, "api_version": "{}" }}"#, api_version());
    format!("{{\n    \"file_format_version\": \"1.0.0\",\n    \"ICD\": {driver}\n}}\n")
}

fn cache() -> Result<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(CACHE_IN_HOME)));
    Ok(std::path::absolute(folder.context("there is no home folder for the driver; set XDG_CACHE_HOME")?)?)
}

/// Makes `folder/name` hold `bytes`. Programs that start at the same time never see half a file.
fn place(folder: &Path, name: &str, bytes: &[u8]) -> std::io::Result<()> {
    if std::fs::read(folder.join(name)).is_ok_and(|found| found == bytes) {
        return Ok(());
    }
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(folder.join(name))?;
    Ok(())
}

/// Unpacks the driver if need be, and gives the path of its manifest.
pub fn manifest() -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(library());
    let folder = cache()?.join("tilepipe").join(format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish()));
    let (separator, name) = SEPARATOR;
    let is_one_path = !folder.as_os_str().as_encoded_bytes().contains(&separator);
    ensure!(is_one_path, "the Vulkan loader would split {} at its {name}; set XDG_CACHE_HOME", folder.display());
    place(&folder, LIBRARY_NAME, library())
        .and_then(|()| place(&folder, MANIFEST_NAME, manifest_text().as_bytes()))
        .with_context(|| format!("cannot unpack the driver to {} (XDG_CACHE_HOME moves it)", folder.display()))?;
    Ok(folder.join(MANIFEST_NAME))
}
