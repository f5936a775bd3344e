//! Image instructions, as the reader makes them. Linking expands them for the views and samplers that they meet.

use super::{AtomicOp, Builder, StageOp, Value};

/// The shape of an image. Texel buffers are `D1` and input attachments `D2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    /// One coordinate.
    D1,
    /// Two coordinates.
    D2,
    /// Three coordinates.
    D3,
    /// A direction when sampled; x, y and `6 * layer + face` otherwise.
    Cube,
}

/// Where the level of detail comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lod {
    /// The quad's derivatives, plus `ImageArgs::lod` as a bias.
    Implicit,
    /// `ImageArgs::lod`.
    Explicit,
    /// `ImageArgs::gradients`.
    Gradients,
}

/// What is done with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    /// Filters. A comparison has one result.
    Sample(Lod),
    /// This component of the four texels that a bilinear filter would read.
    Gather(u8),
    /// One texel of an image that does not change, at integer coordinates and level.
    Fetch,
    /// One texel of a storage image.
    Read,
    /// Stores `ImageArgs::texel`.
    Write,
    /// An atomic with a pair of `texel` as its operand and the next as its comparand. High words count for 64 bits.
    Atomic(AtomicOp),
    /// The size of integer level `ImageArgs::lod`, then the number of layers or cubes if arrayed.
    Size,
    /// The level that `Sample(Lod::Implicit)` would read, and its level of detail before clamping.
    LevelOfDetail,
    /// The number of levels.
    Levels,
    /// The number of samples.
    Samples,
}

/// The static part of an image instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageOp {
    /// What is done.
    pub kind: ImageKind,
    /// The shape.
    pub dim: Dim,
    /// Whether a layer follows the coordinates.
    pub arrayed: bool,
    /// Whether texels are compared with `ImageArgs::reference`.
    pub compare: bool,
    /// The image's entry of `Interface::bindings`.
    pub image: u16,
    /// The sampler's entry of `Interface::bindings`, for the kinds that take one.
    pub sampler: Option<u16>,
    /// Whether the array elements may differ between lanes.
    pub is_scattered: bool,
}

/// The arguments of an image instruction. Those that do not apply are zero.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ImageArgs {
    /// The array element of the image.
    pub image_element: Value,
    /// The array element of the sampler.
    pub sampler_element: Value,
    /// The coordinates, after any projective division, then the layer.
    pub coordinates: [Value; 4],
    /// Whole texels added to the coordinates.
    pub offset: [Value; 3],
    /// A level, a level of detail or a bias.
    pub lod: Value,
    /// The least level of detail. Zero changes nothing, since all up to zero read alike.
    pub min_lod: Value,
    /// The sample of a multisampled image.
    pub sample: Value,
    /// The depth to compare with.
    pub reference: Value,
    /// The derivatives of the coordinates along x and along y.
    pub gradients: [[Value; 3]; 2],
    /// What is written.
    pub texel: [Value; 4],
    /// The lanes that write.
    pub mask: Value,
}

impl ImageArgs {
    /// All arguments zero.
    pub fn zero(b: &Builder) -> Self {
        Self::from_slice(&[b.word(0); size_of::<Self>() / size_of::<Value>()])
    }

    /// From the arguments of an instruction.
    pub fn from_slice(args: &[Value]) -> Self {
        *bytemuck::from_bytes(bytemuck::cast_slice(args))
    }
}

impl Builder {
    /// An image instruction. Results that its kind does not have are zero.
    pub fn image(&self, op: ImageOp, args: &ImageArgs) -> [Value; 4] {
        let first = self.stage(StageOp::Image(op), bytemuck::cast_slice(bytemuck::bytes_of(args)));
        std::array::from_fn(|word| self.part(first, word))
    }
}
