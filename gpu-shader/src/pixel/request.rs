//! What a [`PixelShader`](super::PixelShader) asks of its textures.

use super::Register;
use gpu_core::{Result, vk};

/// Answers a shader's texture instructions. A closure with the signature of `sample` is one.
pub trait Sampler {
    /// The four components that the request gives. An error ends the invocation that made it.
    fn sample(&mut self, request: &SampleRequest) -> Result<Register>;
}

impl<F: FnMut(&SampleRequest) -> Result<Register>> Sampler for F {
    fn sample(&mut self, request: &SampleRequest) -> Result<Register> {
        self(request)
    }
}

/// What is wanted of a texture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SampleKind {
    /// A filtered texel at this level of detail.
    Level(f32),
    /// A filtered texel, where the coordinates change by this much along x and along y.
    Gradients([[f32; 3]; 2]),
    /// This component of the four texels that a bilinear filter would read.
    Gather(u32),
    /// One texel, with no sampler.
    Fetch {
        /// Its coordinates, then its layer.
        texel: [i32; 4],
        /// The mip level.
        level: u32,
        /// The sample of a multisampled texture.
        sample: u32,
    },
    /// The size of this level, then the number of layers.
    Size(u32),
    /// The level that these gradients would read, and their level of detail before clamping.
    LevelOfDetail([[f32; 3]; 2]),
    /// The number of levels.
    LevelCount,
    /// The number of samples.
    SampleCount,
}

/// One texture instruction of one invocation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SampleRequest {
    /// What is wanted.
    pub kind: SampleKind,
    /// The slot of the texture.
    pub texture: u32,
    /// The slot of the sampler, for the kinds that take one.
    pub sampler: Option<u32>,
    /// The array elements of the texture and of the sampler.
    pub elements: [u32; 2],
    /// The shape of the texture.
    pub view_type: vk::ImageViewType,
    /// The coordinates, then the layer, for the kinds that take a sampler.
    pub coordinates: [f32; 4],
    /// Whole texels added to the coordinates.
    pub offset: [i32; 3],
    /// The depth that texels are compared with.
    pub reference: Option<f32>,
}

impl SampleRequest {
    /// A request of a 2D texture, with no sampler and with zero coordinates.
    pub fn new(texture: u32, kind: SampleKind) -> Self {
        let (sampler, elements, coordinates, offset, reference) = Default::default();
        Self { kind, texture, sampler, elements, view_type: vk::ImageViewType::TYPE_2D, coordinates, offset, reference }
    }

    /// The same request with a sampler, at a point of a 2D texture.
    #[must_use]
    pub fn at(self, sampler: u32, [s, t]: [f32; 2]) -> Self {
        Self { sampler: Some(sampler), coordinates: [s, t, 0.0, 0.0], ..self }
    }
}
