//! The glTF 2.0 viewer.
//!
//! The `gltf` crate parses the file, and this module works on its JSON types: its higher layer panics on indices and
//! accessors that are out of order, where a viewer must name the fault.

mod accessor;
mod animation;
mod document;
mod material;
mod nodes;
mod primitive;
mod viewer;

use crate::Scene;
use anyhow::{Context, Result};
use gpu_api::Device;
use std::path::Path;

/// Loads a `.gltf` or `.glb` file as a scene.
pub fn load_model(device: &Device, path: &Path) -> Result<Box<dyn Scene>> {
    let model = document::Document::open(path).and_then(|document| viewer::Model::new(device, &document));
    Ok(Box::new(model.with_context(|| format!("cannot show {path:?}"))?))
}
