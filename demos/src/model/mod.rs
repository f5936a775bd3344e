//! The glTF 2.0 viewer.
//!
//! It reads the file's JSON as a tree and not into typed structures, since an animation may point at any number in it.

mod accessor;
mod animation;
mod bounds;
mod budget;
mod cameras;
mod choice;
mod container;
mod document;
mod draco;
mod environment;
mod field;
mod files;
mod fit;
mod lights;
mod material;
mod meshopt;
mod nodes;
mod parts;
mod pipelines;
mod primitive;
mod properties;
mod shape;
mod subject;
mod texture;
mod viewer;
mod world;

pub use choice::{Background, BadChoice, Choices};

use crate::Scene;
use anyhow::{Context, Result};
use gpu_api::Device;
use std::path::Path;

/// Loads a `.gltf` or `.glb` file as a scene. It comes with one warning for each thing that is left out.
pub fn load_model(device: &Device, path: &Path, choices: &Choices) -> Result<(Box<dyn Scene>, Vec<String>)> {
    let load = || -> Result<(Box<dyn Scene>, _)> {
        let document = document::Document::open(path)?;
        Ok((Box::new(viewer::Model::new(device, &document, choices)?), document.into_warnings()))
    };
    load().with_context(|| format!("cannot show {path:?}"))
}
