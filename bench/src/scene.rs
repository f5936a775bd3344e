//! A scene file: the resources of one workload and the passes that make one frame of it.

use crate::feature::{self, Feature};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// What a scene binds its top level as.
pub const WORLD: &str = "world";

/// A workload.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    /// The RGBA8 image or the buffer that is read back after every frame.
    pub output: String,
    /// Turns `robustBufferAccess` on, as wgpu and ANGLE do.
    #[serde(default)]
    pub robust: bool,
    /// What its shaders need beyond what their stages tell.
    #[serde(default)]
    pub needs: Vec<Feature>,
    /// The share of pixels or floats that may be clearly off from the peers'.
    #[serde(default = "room_for_edges")]
    pub tolerance: f64,
    /// For `check`: the first words of the output, or the error that must come instead.
    pub expect: Option<Expect>,
    #[serde(default)]
    pub image: BTreeMap<String, Image>,
    #[serde(default)]
    pub buffer: BTreeMap<String, Buffer>,
    #[serde(default)]
    pub mesh: BTreeMap<String, Mesh>,
    /// What rays can hit. Work binds their top level as `world`, and the buffer that describes them as `objects`.
    #[serde(default)]
    pub object: Vec<Object>,
    /// A frame is the build of all acceleration structures. The passes only show the result, and are not timed.
    #[serde(default)]
    pub times_builds: bool,
    pub pass: Vec<Pass>,
    #[serde(skip)]
    pub folder: PathBuf,
}

/// The known result of a probe.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Expect {
    Words(Vec<u32>),
    Error(String),
}

/// A texture or an attachment.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub format: Format,
    #[serde(default = "full_hd")]
    pub size: [u32; 2],
    #[serde(default = "one")]
    pub samples: u32,
    /// With more than one, shaders pick the layer that they draw to, and read an array.
    #[serde(default = "one")]
    pub layers: u32,
    /// With a pattern the image is a mipmapped texture; without, an attachment.
    pub pattern: Option<Pattern>,
    /// Work writes all of it, binding it as `NAME:storage`.
    #[serde(default)]
    pub storage: bool,
    /// Its six layers are sampled as a cube.
    #[serde(default)]
    pub cube: bool,
    /// Every frame uploads its pattern again, and makes its mip levels.
    #[serde(default)]
    pub streamed: bool,
}

/// The formats that an image can have.
#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    R8,
    Rgba8,
    Srgb8,
    Rgba16,
    Rgba16f,
    Depth32,
    /// A texture of one level.
    Bc1,
}

/// The formula that fills a texture.
#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    Bricks,
    Bumps,
    Blobs,
}

/// A storage buffer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Buffer {
    pub words: u32,
    /// Floats in [0, 1). Other buffers are zeroed at the start of every frame.
    #[serde(default)]
    pub random: bool,
    /// Compared bit for bit rather than as floats.
    #[serde(default)]
    pub exact: bool,
}

/// An indexed grid of quads.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mesh {
    pub shape: Shape,
    pub grid: [u32; 2],
    #[serde(default)]
    pub primitive: Primitive,
    /// Also makes the buffers `NAME.vertices` and `NAME.meshlets`, for mesh shaders.
    #[serde(default)]
    pub meshlets: bool,
}

/// What each quad of a mesh is drawn as. Under tessellation each of these is a patch.
#[derive(Deserialize, Clone, Copy, Default)]
#[serde(rename_all = "snake_case")]
pub enum Primitive {
    #[default]
    Triangles,
    /// The first of its two triangles alone.
    Halves,
    Quads,
    Points,
}

/// How the vertices of a draw without a mesh are joined.
#[derive(Deserialize, Clone, Copy, Default)]
#[serde(rename_all = "snake_case")]
pub enum Topology {
    #[default]
    Triangles,
    Strip,
    Lines,
    Points,
}

/// What the grid of a mesh is bent into.
#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Plane,
    Torus,
    /// A ring of twisted strands, whose triangles vary in size and shape.
    Rope,
}

/// Instances of a mesh.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Object {
    pub mesh: String,
    pub scale: f32,
    /// This many are strewn over the scene, at any angle. Without it, one stands at the origin.
    pub strewn: Option<u32>,
    /// Which of a pipeline's closest-hit shaders they have.
    #[serde(default)]
    pub hit_group: u32,
    /// They are not opaque, so the any-hit shader of that group decides on each hit.
    #[serde(default)]
    pub cutout: bool,
}

/// A render pass, or dispatches and launches of rays where it has no attachment.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pass {
    #[serde(default)]
    pub color: Vec<String>,
    pub depth: Option<String>,
    pub resolve: Option<String>,
    /// It starts from what an earlier pass has left, rather than from a clear.
    #[serde(default)]
    pub loads: bool,
    /// How many times a render pass is run. The indices of its calls go on counting.
    #[serde(default = "one")]
    pub repeats: u32,
    pub work: Vec<Work>,
}

/// One pipeline and its draws or dispatches.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Work {
    /// GLSL files; the ending names the stage.
    pub shaders: Vec<String>,
    /// Bindings 1 and up: `buffer`, `image:sampler`, `image:storage` or `world`. Binding 0 is the frame's uniforms.
    /// Several images with commas between them make an array.
    #[serde(default)]
    pub bind: Vec<String>,
    /// Without a mesh a draw has `vertices` with no attributes.
    pub mesh: Option<String>,
    #[serde(default = "three")]
    pub vertices: u32,
    #[serde(default)]
    pub topology: Topology,
    #[serde(default = "one")]
    pub instances: u32,
    /// Separate calls, each with its index as a push constant.
    #[serde(default = "one")]
    pub calls: u32,
    /// The workgroups of a dispatch or of a draw with a mesh shader, or the invocations of a launch.
    #[serde(default)]
    pub groups: [u32; 3],
    #[serde(default)]
    pub blend: bool,
    #[serde(default)]
    pub cull: bool,
    #[serde(default)]
    pub wireframe: bool,
    /// Each draw is in an occlusion query of its own.
    #[serde(default)]
    pub counted: bool,
}

fn one() -> u32 {
    1
}

fn three() -> u32 {
    3
}

/// Drivers may differ at edges and in the choice of a mip level.
fn room_for_edges() -> f64 {
    0.002
}

fn full_hd() -> [u32; 2] {
    [1920, 1080]
}

impl Scene {
    /// Reads a scene file; its shaders are named relative to it.
    pub fn load(path: &Path) -> Result<Self> {
        let name = || path.display().to_string();
        let text = std::fs::read_to_string(path).with_context(name)?;
        let mut scene: Self = toml::from_str(&text).with_context(name)?;
        scene.folder = path.with_file_name("");
        Ok(scene)
    }

    /// The work of all passes.
    pub fn work(&self) -> impl Iterator<Item = &Work> {
        self.pass.iter().flat_map(|pass| &pass.work)
    }

    /// What its shaders need of a device.
    pub fn features(&self) -> Vec<Feature> {
        Vec::from_iter(self.work().flat_map(Work::features).chain(self.needs.iter().copied()).collect::<BTreeSet<_>>())
    }

    /// Keeps every pipeline but almost none of the work, so that a run measures start-up.
    pub fn shrink(&mut self) {
        self.image.values_mut().for_each(|i| i.size = [32, 32]);
        self.mesh.values_mut().for_each(|m| m.grid = [4, 4]);
        self.object.iter_mut().for_each(|o| o.strewn = o.strewn.min(Some(4)));
        for work in self.pass.iter_mut().flat_map(|p| &mut p.work) {
            (work.instances, work.calls, work.groups) = (work.instances.min(4), 1, [1; 3]);
            work.vertices = work.vertices.min(12);
        }
    }
}

/// The images or the buffer that an entry of [`Work::bind`] names.
pub fn bound_names(bind: &str) -> impl Iterator<Item = &str> {
    bind.split_once(':').map_or(bind, |(names, _)| names).split(',')
}

impl Pass {
    /// Colour, depth and resolve attachments, in that order.
    pub fn attachments(&self) -> impl Iterator<Item = &String> {
        self.color.iter().chain(&self.depth).chain(&self.resolve)
    }
}

impl Work {
    fn features(&self) -> impl Iterator<Item = Feature> {
        let of_stages = self.shaders.iter().filter_map(|file| feature::stage(file).ok()?.1);
        let is_launch = of_stages.clone().any(|feature| feature == Feature::RayPipelines);
        of_stages.chain((!is_launch && self.bind.iter().any(|name| name == WORLD)).then_some(Feature::RayQueries))
    }

    /// Whether one of its shaders needs `feature`.
    pub fn uses(&self, feature: Feature) -> bool {
        self.features().any(|used| used == feature)
    }
}
