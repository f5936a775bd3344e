//! Image instructions, as the reader makes them. Linking expands them for the views and samplers that they meet.

use super::AtomicOp;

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
    /// Whether each result, instead of what is read, is a mask of the lanes in which some of that has no memory.
    pub asks_residency: bool,
}
