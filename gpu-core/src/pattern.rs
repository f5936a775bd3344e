//! Fills memory with one texel.

/// A texel, repeated through a cache line.
pub struct Pattern([u8; 64]);

impl Pattern {
    /// From the first `bytes` bytes of `words`, a power of two.
    pub fn new(words: [u32; 4], bytes: u32) -> Self {
        Self(std::array::from_fn(|i| bytemuck::bytes_of(&words)[i & (bytes as usize - 1)]))
    }

    /// Fills `bytes`, which start at a texel.
    #[inline]
    pub fn fill(&self, bytes: &mut [u8]) {
        let (lines, rest) = bytes.as_chunks_mut();
        lines.fill(self.0);
        rest.copy_from_slice(&self.0[..rest.len()]);
    }
}
