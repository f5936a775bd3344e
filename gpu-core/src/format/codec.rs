//! The kinds of compressed blocks.

/// A kind of block. The formats of one kind differ only in the sRGB curve or in having a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// Two colours and their blends.
    Bc1 {
        /// Whether a texel can be transparent.
        alpha: bool,
    },
    /// BC1 with four bits of alpha.
    Bc2,
    /// BC1 with BC4 as alpha.
    Bc3,
    /// One channel.
    Bc4,
    /// Two channels.
    Bc5,
    /// Three halves.
    Bc6,
    /// Four channels.
    Bc7,
    /// Colour.
    Etc2 {
        /// Whether a texel can be transparent.
        alpha: bool,
    },
    /// ETC2 with EAC as alpha.
    Etc2Eac,
    /// This many channels of 11 bits.
    Eac(usize),
    /// The low dynamic range profile, with this width and height.
    Astc([u8; 2]),
}
