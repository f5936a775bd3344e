//! A probe: a scene whose right result is known in advance.

use crate::assets::Assets;
use crate::renderer::Renderer;
use crate::scene::{Expect, Scene};
use anyhow::{Context, Result, ensure};
use ash::vk;
use std::path::Path;

/// Fails unless the probe gives the words or the error that it expects.
pub fn run(path: &Path) -> Result<()> {
    let scene = Scene::load(path)?;
    let assets = Assets::new(&scene)?;
    // SAFETY: a scene file is trusted input, like the program that names it.
    let mut renderer = unsafe { Renderer::new(&scene, &assets)? };
    let output = renderer.frame(0).and_then(|()| renderer.output());
    match scene.expect.as_ref().context("the scene expects nothing")? {
        Expect::Words(expected) => {
            let words = output?.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
            let found: Vec<_> = words.take(expected.len()).collect();
            ensure!(found == *expected, "expected {expected:?}, found {found:?}");
        }
        Expect::Error(expected) => {
            let found = output.err().and_then(|error| error.downcast::<vk::Result>().ok()).unwrap_or_default();
            ensure!(format!("{found:?}") == *expected, "expected {expected}, found {found:?}");
        }
    }
    Ok(())
}
