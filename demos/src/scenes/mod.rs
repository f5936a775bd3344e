//! The built-in scenes.

mod marble;
mod meadow;
mod particles;
mod paths;
mod planet;
mod raymarch;
mod showcase;
mod triangles;

use crate::Scene;
use gpu_api::{Device, Result};

/// A built-in scene.
pub struct Demo {
    /// What the command calls it.
    pub name: &'static str,
    /// One line about it.
    pub about: &'static str,
    /// Makes it.
    pub create: fn(&Device) -> Result<Box<dyn Scene>>,
}

/// Every demo. The first is the default.
pub const DEMOS: &[Demo] = &[
    Demo { name: "showcase", about: "physically based materials with shadows, on marble", create: showcase::create },
    Demo { name: "raymarch", about: "liquid metal, ray-marched in one fragment shader", create: raymarch::create },
    Demo { name: "particles", about: "131,072 points moved by a compute shader", create: particles::create },
    Demo { name: "triangles", about: "a million triangles in one instanced draw", create: triangles::create },
    Demo { name: "planet", about: "mountains raised by tessellation, finer as you come near", create: planet::create },
    Demo { name: "meadow", about: "grass and flowers grown by task and mesh shaders", create: meadow::create },
    Demo { name: "paths", about: "a path tracer that refines while the camera rests", create: paths::create },
];
