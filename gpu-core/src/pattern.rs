//! Fills memory with one texel.

/// A texel, repeated through a cache line.
pub struct Pattern([u8; 64]);

impl Pattern {
    /// From the first `bytes` bytes of `words`, a power of two.
    pub fn new(words: [u32; 4], bytes: u32) -> Self {
        let words = match bytes {
            1 => [(words[0] & 0xff) * 0x0101_0101; 4],
            2 => [(words[0] & 0xffff) * 0x0001_0001; 4],
            4 => [words[0]; 4],
            8 => [words[0], words[1], words[0], words[1]],
            _ => words,
        };
        Self(bytemuck::cast([words; 4]))
    }

    /// The cache line.
    pub fn line(&self) -> &[u8; 64] {
        &self.0
    }

    /// Fills `bytes`, which start at a texel.
    #[inline]
    pub fn fill(&self, bytes: &mut [u8]) {
        let (lines, rest) = bytes.as_chunks_mut();
        lines.fill(self.0);
        rest.copy_from_slice(&self.0[..rest.len()]);
    }
}
