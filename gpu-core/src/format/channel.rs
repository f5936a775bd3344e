//! Where the channels of a texel lie, and what their numbers mean.

/// How the bits of a channel encode a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    /// 0 to 1.
    Unorm,
    /// -1 to 1.
    Snorm,
    /// 0 to 1, with the sRGB curve on red, green and blue.
    Srgb,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// An unsigned integer read as a float.
    Uscaled,
    /// A signed integer read as a float.
    Sscaled,
    /// A float of 64, 32 or 16 bits, or an unsigned one of 11 or 10.
    Float,
    /// Three mantissas under the exponent in the top five bits.
    SharedExponent,
}

/// Where a channel lies in a texel, counted from the lowest bit of its first byte. Only one of 64 bits crosses a
/// 32-bit word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    /// The lowest bit.
    pub offset: u32,
    /// The width.
    pub bits: u32,
}
