//! Takes a `.gltf` or `.glb` file apart into its JSON and its binary chunk.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const CUT_SHORT: &str = "the file is cut short";
const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

fn word(bytes: &[u8], offset: usize) -> Result<usize> {
    let word = bytes.get(offset..).and_then(<[u8]>::first_chunk).context(CUT_SHORT)?;
    Ok(u32::from_le_bytes(*word) as usize)
}

/// The first chunk of a kind.
fn chunk<'a>(glb: &'a [u8], kind: &[u8]) -> Result<Option<&'a [u8]>> {
    let mut rest = glb.get(GLB_HEADER_BYTES..word(glb, 8)?).context(CUT_SHORT)?;
    while let Some((header, tail)) = rest.split_at_checked(CHUNK_HEADER_BYTES) {
        let (content, tail) = tail.split_at_checked(word(header, 0)?).context(CUT_SHORT)?;
        if header.ends_with(kind) {
            return Ok(Some(content));
        }
        rest = tail;
    }
    Ok(None)
}

fn parse(bytes: &[u8]) -> Result<Value> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!text.starts_with("version https://git-lfs"), "it is a pointer of Git LFS, and not the model");
    // Some exporters pad with zeros where glTF asks for spaces.
    serde_json::from_str(text.trim_end_matches('\0')).context("it is not glTF 2.0")
}

pub fn split(bytes: &[u8]) -> Result<(Value, Option<&[u8]>)> {
    if !bytes.starts_with(b"glTF") {
        return Ok((parse(bytes)?, None));
    }
    let version = word(bytes, 4)?;
    ensure!(version == 2, "version {version} of GLB is not supported");
    let json = chunk(bytes, b"JSON")?.context("it has no chunk of JSON")?;
    Ok((parse(json)?, chunk(bytes, b"BIN\0")?))
}
