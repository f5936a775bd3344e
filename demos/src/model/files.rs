//! Finds the buffers and images that a model names, also where another system wrote the names.

use anyhow::{Context, Result, ensure};
use data_url::DataUrl;
use std::path::{Path, PathBuf};

const MAX_NAME_BYTES: usize = 4096;

/// The entry of `folder` that is called `name`, in any letter case.
fn entry(folder: &Path, name: &str) -> Option<PathBuf> {
    let exact = folder.join(name);
    if exact.exists() {
        return Some(exact);
    }
    let wanted = name.to_lowercase();
    let entries = folder.read_dir().ok()?.flatten();
    let alike = entries.filter(|entry| entry.file_name().to_string_lossy().to_lowercase() == wanted);
    alike.map(|entry| entry.path()).min()
}

/// A name from its author's disk, such as `C:\art\maps\wood.png`, stands for the longest end of it that is in `folder`.
fn search(folder: &Path, name: &str) -> Option<PathBuf> {
    let parts: Vec<_> = name.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let walk = |first: usize| parts[first..].iter().try_fold(folder.to_owned(), |path, part| entry(&path, part));
    (0..parts.len()).filter_map(walk).find(|path| path.is_file())
}

fn locate(folder: &Path, uri: &str) -> Option<PathBuf> {
    let written = uri.strip_prefix("file://").unwrap_or(uri);
    // Not every exporter escapes a percent sign.
    let names = [&*percent_encoding::percent_decode_str(written).decode_utf8_lossy(), written];
    // Only a plain file will do, since a device or a pipe might never end.
    let exact = names.iter().map(|name| folder.join(name)).find(|path| path.is_file());
    exact.or_else(|| names.iter().find_map(|name| search(folder, name)))
}

/// The bytes that `uri` holds or names.
pub fn read(folder: &Path, uri: &str) -> Result<Vec<u8>> {
    if uri.starts_with("data:") {
        let damaged = "its data URI is damaged";
        return Ok(DataUrl::process(uri).context(damaged)?.decode_to_vec().context(damaged)?.0);
    }
    ensure!(uri.len() <= MAX_NAME_BYTES, "its name is longer than the limit of {MAX_NAME_BYTES} bytes");
    let path = locate(folder, uri).with_context(|| format!("there is no file {uri:?}"))?;
    std::fs::read(&path).with_context(|| format!("cannot read {path:?}"))
}
