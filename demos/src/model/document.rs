//! A glTF file with its buffers, and checked ways into it.

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use std::borrow::Cow;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 3] = ["KHR_materials_unlit", "KHR_mesh_quantization", "KHR_texture_transform"];
const GLB_HEADER_BYTES: usize = 12;

pub struct Document {
    pub root: json::Root,
    folder: PathBuf,
    buffers: Vec<Vec<u8>>,
}

/// Item `index` of the list of `what`s.
pub fn item<'a, T, U>(items: &'a [T], index: Index<U>, what: &str) -> Result<&'a T> {
    items.get(index.value()).with_context(|| format!("there is no {what} {index}"))
}

pub fn known<T: Copy>(value: Checked<T>, what: &str) -> Result<T> {
    let Checked::Valid(value) = value else { bail!("the {what} is none that glTF has") };
    Ok(value)
}

/// The JSON and the binary chunk.
fn split(bytes: &[u8]) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes.into(), None));
    }
    let stated = bytes.get(8..GLB_HEADER_BYTES).map(|word| bytemuck::pod_read_unaligned::<u32>(word) as usize);
    let stated = stated.filter(|stated| (GLB_HEADER_BYTES..=bytes.len()).contains(stated));
    let glb = gltf::Glb::from_slice(&bytes[..stated.context("the file is cut short")?])?;
    Ok((glb.json.into_owned(), glb.bin.map(Cow::into_owned)))
}

impl Document {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let (text, mut binary) = split(&bytes)?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        let root = json::Root::from_slice(text).context("it is not glTF 2.0")?;
        ensure!(root.asset.version.starts_with("2."), "glTF {:?} is not supported", root.asset.version);
        if let Some(name) = root.extensions_required.iter().find(|name| !EXTENSIONS.contains(&name.as_str())) {
            bail!("it needs the extension {name:?}, which is not supported");
        }
        let mut document = Self { root, folder: path.parent().unwrap_or(path).into(), buffers: Vec::new() };
        let read = |buffer: &json::Buffer| match &buffer.uri {
            Some(uri) => document.read_uri(uri),
            None => binary.take().context("a buffer has neither a URI nor a binary chunk"),
        };
        document.buffers = document.root.buffers.iter().map(read).collect::<Result<_>>()?;
        Ok(document)
    }

    pub fn read_uri(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, encoded) = data.split_once(";base64,").context("a data URI is not base64")?;
            return base64::prelude::BASE64_STANDARD.decode(encoded).context("a data URI is damaged");
        }
        let path = self.folder.join(&*percent_encoding::percent_decode_str(uri).decode_utf8()?);
        let read = || {
            // A device or a pipe might never end.
            ensure!(path.metadata()?.is_file(), "it is not a file");
            Ok(std::fs::read(&path)?)
        };
        read().with_context(|| format!("cannot read {path:?}"))
    }

    /// The bytes of a buffer view, and its stride if it has one.
    pub fn view(&self, index: Index<json::buffer::View>) -> Result<(&[u8], Option<usize>)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let rest = item(&self.buffers, view.buffer, "buffer")?.get(view.byte_offset.unwrap_or_default().0 as usize..);
        let bytes = rest.and_then(|rest| rest.get(..view.byte_length.0 as usize));
        let bytes = bytes.with_context(|| format!("buffer view {index} runs past the end of its buffer"))?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|stride| *stride > 0)))
    }
}
