//! Compares a picture with a golden file.

use super::file::{BYTE_TO_WORD, Picture, PngFile};
use crate::{Error, Result};
use std::io;
use std::path::Path;

const RED: [u16; 4] = [u16::MAX, 0, 0, u16::MAX];

/// How a picture is not its golden one.
struct Mismatch {
    cause: String,
    /// There is none unless the two have one size.
    difference: Option<Picture>,
}

fn accepts() -> Result<bool> {
    let value = std::env::var_os("TILEPIPE_ACCEPT").unwrap_or_default();
    match value.as_encoded_bytes() {
        b"" | b"0" => Ok(false),
        b"1" => Ok(true),
        _ => Err(Error::Invalid(format!("TILEPIPE_ACCEPT is {value:?}; it may be 0 or 1"))),
    }
}

/// A pale grey that keeps the shapes, for the red to stand out on.
fn faded([red, green, blue, _]: [u16; 4]) -> [u16; 4] {
    let grey = u16::MAX / 2 + red / 6 + green / 6 + blue / 6;
    [grey, grey, grey, u16::MAX]
}

fn compare_pixels(actual: &Picture, expected: &Picture) -> Option<Mismatch> {
    let pairs = || actual.pixels.iter().zip(&expected.pixels);
    let first = pairs().position(|(own, other)| own != other)?;
    let count = pairs().filter(|(own, other)| own != other).count();
    let channels = actual.pixels.as_flattened().iter().zip(expected.pixels.as_flattened());
    let step = if actual.is_deep { 1 } else { BYTE_TO_WORD };
    let furthest = channels.map(|(own, other)| own.abs_diff(*other)).max()?.div_ceil(step);
    let width = actual.size[0] as usize;
    let cause = format!(
        "{count} of {} pixels differ, by up to {furthest} of {}, the first at [{}, {}]",
        actual.pixels.len(),
        u16::MAX / step,
        first % width,
        first / width
    );
    let pixels = pairs().map(|(own, other)| if own == other { faded(*own) } else { RED }).collect();
    Some(Mismatch { cause, difference: Some(Picture { size: actual.size, pixels, is_deep: false }) })
}

fn compare(actual: &Picture, golden: &Path) -> io::Result<Option<Mismatch>> {
    let file = PngFile::open(golden)?;
    if file.size() != actual.size {
        let cause = format!("it has {:?} pixels, and the image {:?}", file.size(), actual.size);
        return Ok(Some(Mismatch { cause, difference: None }));
    }
    Ok(compare_pixels(actual, &file.decode()?))
}

fn save(picture: &Picture, path: &Path) -> Result<()> {
    let saved = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| picture.save(path));
    saved.map_err(|error| Error::Invalid(format!("cannot write {}: {error}", path.display())))
}

pub fn check(actual: &Picture, golden: &Path) -> Result<()> {
    let accepts = accepts()?;
    let [actual_path, difference_path] = ["actual.png", "diff.png"].map(|ending| golden.with_extension(ending));
    for earlier in [&actual_path, &difference_path] {
        // Usually there is none.
        _ = std::fs::remove_file(earlier);
    }
    let unread = |error| Some(Mismatch { cause: format!("it cannot be read: {error}"), difference: None });
    let Some(Mismatch { cause, difference }) = compare(actual, golden).unwrap_or_else(unread) else { return Ok(()) };
    if accepts {
        return save(actual, golden);
    }
    let files = [(Some(actual), &actual_path), (difference.as_ref(), &difference_path)];
    let mut message = format!("the image is not {}: {cause}", golden.display());
    for (picture, path) in files {
        match picture.map(|picture| save(picture, path)) {
            Some(Ok(())) => message += &format!("\n  see {}", path.display()),
            Some(Err(error)) => message += &format!("\n  {error}"),
            None => {}
        }
    }
    Err(Error::Invalid(message + "\n  TILEPIPE_ACCEPT=1 makes it the golden one"))
}
