//! How strictly the accesses of a shader are bounded.

/// What an access outside a buffer may do. It never leaves the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    /// An offset that passes 32 bits may wrap, and reach some other part of the buffer.
    Safe,
    /// Nothing, as `robustBufferAccess2` asks. This costs an instruction or two for each index.
    Exact,
}
