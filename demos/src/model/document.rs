//! A glTF file with its buffers.

use super::budget::Budget;
use super::field::Field;
use super::properties::LAYERS;
use super::{container, files, meshopt};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// The supported extensions, besides the layers of materials.
const EXTENSIONS: [&str; 19] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_specular",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    // These change no picture.
    "EXT_mesh_manifold",
    "GODOT_single_root",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

fn is_supported(extension: &str) -> bool {
    EXTENSIONS.contains(&extension) || LAYERS.iter().any(|layer| layer.extension == extension)
}

fn check_version(root: &Field) -> Result<()> {
    let version = root.at("asset/version").text().context("it is not glTF 2.0")?;
    ensure!(version.split('.').next() == Some("2"), "glTF {version:?} is not supported");
    let least = root.at("asset/minVersion").text_or("2.0")?;
    ensure!(least == "2.0", "it needs glTF {least:?}, and only 2.0 is supported");
    for extension in root.at("extensionsRequired").items()? {
        let name = extension.text()?;
        ensure!(is_supported(name), "it needs the extension {name:?}, which is not supported");
    }
    Ok(())
}

pub struct Document {
    json: Value,
    folder: PathBuf,
    buffers: Vec<Vec<u8>>,
    /// The content of each compressed buffer view, by its index.
    unpacked: HashMap<usize, Vec<u8>>,
    warnings: RefCell<BTreeSet<String>>,
    pub budget: Budget,
}

impl Document {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let (json, binary) = container::split(&bytes)?;
        check_version(&Field::root(&json))?;
        let mut document = Self {
            json,
            folder: std::path::absolute(path)?.parent().unwrap_or(path).into(),
            buffers: Vec::new(),
            unpacked: HashMap::new(),
            warnings: RefCell::default(),
            budget: Budget::default(),
        };
        document.buffers = document.read_buffers(binary)?;
        document.unpacked = document.unpack_views()?;
        for extension in document.root().at("extensionsUsed").items()? {
            let name = extension.text()?;
            if !is_supported(name) {
                document.warn(format!("the extension {name:?} is not supported, and is left out"));
            }
        }
        Ok(document)
    }

    fn read_buffers(&self, mut binary: Option<&[u8]>) -> Result<Vec<Vec<u8>>> {
        let mut read = |buffer: &Field| {
            if meshopt::extension_of(buffer).map_or(Ok(false), |extension| extension.at("fallback").flag_or(false))? {
                return Ok(Vec::new());
            }
            match buffer.find("uri") {
                Some(uri) => self.read_uri(uri.text()?),
                // A buffer with no data is a fault only once something reads it.
                None => Ok(binary.take().unwrap_or_default().to_vec()),
            }
        };
        let buffers = self.root().at("buffers").items()?;
        buffers.iter().map(|buffer| read(buffer).with_context(|| buffer.to_string())).collect()
    }

    fn unpack_views(&self) -> Result<HashMap<usize, Vec<u8>>> {
        let mut unpacked = HashMap::new();
        for (index, view) in self.root().at("bufferViews").items()?.iter().enumerate() {
            let Some(extension) = meshopt::extension_of(view) else { continue };
            let (count, stride) = (extension.at("count").integer()?, extension.at("byteStride").integer()?);
            self.budget.spend(count, stride)?;
            unpacked.insert(index, meshopt::unpack(&extension, self.range(&extension)?, count, stride)?);
        }
        Ok(unpacked)
    }

    pub fn root(&self) -> Field<'_> {
        Field::root(&self.json)
    }

    pub fn read_uri(&self, uri: &str) -> Result<Vec<u8>> {
        let bytes = files::read(&self.folder, uri)?;
        self.budget.spend(bytes.len(), 1)?;
        Ok(bytes)
    }

    fn range(&self, view: &Field) -> Result<&[u8]> {
        let buffer = &self.buffers[view.at("buffer").index_in("buffers")?];
        let (offset, length) = (view.at("byteOffset").integer_or(0)?, view.at("byteLength").integer()?);
        let bytes = buffer.get(offset..offset + length);
        bytes.with_context(|| format!("{view} runs past the end of its buffer, which has {} bytes", buffer.len()))
    }

    /// The bytes of the buffer view that `owner` names.
    pub fn view(&self, owner: &Field) -> Result<&[u8]> {
        let index = owner.at("bufferView");
        match self.unpacked.get(&index.integer()?) {
            Some(bytes) => Ok(bytes),
            None => self.range(&index.follow("bufferViews")?),
        }
    }

    /// Says that something is left out. The same words are said once.
    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().insert(warning);
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.warnings.into_inner().into_iter().collect()
    }
}
