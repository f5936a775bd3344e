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

    /// Fills each of `rows`. Where the CPU can, whole cache lines are not read first, which halves the traffic.
    pub fn fill_past_caches<'a>(&self, rows: impl Iterator<Item = &'a mut [u8]>) {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
            let texels: __m128i = bytemuck::pod_read_unaligned(&self.0[..size_of::<__m128i>()]);
            for row in rows {
                if !(row.as_ptr().addr() | row.len()).is_multiple_of(self.0.len()) {
                    self.fill(row);
                    continue;
                }
                for place in bytemuck::cast_slice_mut::<u8, __m128i>(row) {
                    // SAFETY: the place is aligned, and the fence below comes before any other access to it.
                    unsafe { _mm_stream_si128(place, texels) };
                }
            }
            // SAFETY: SSE is part of x86-64.
            unsafe { _mm_sfence() };
        }
        #[cfg(not(target_arch = "x86_64"))]
        rows.for_each(|row| self.fill(row));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Allocation;

    #[test]
    fn a_fill_past_the_caches_writes_what_a_plain_one_does() {
        for bytes in [1, 2, 4, 8, 16] {
            let pattern = Pattern::new([0x0403_0201, 0x0807_0605, 0x0c0b_0a09, 0x100f_0e0d], bytes);
            for range in [0..256, 64..128, 16..256, 0..80, 64..64] {
                let memory = Allocation::new(320).unwrap();
                // SAFETY: nothing else knows the memory.
                let streamed = unsafe { memory.span().bytes_mut() };
                let mut plain = [0; 320];
                pattern.fill_past_caches(std::iter::once(&mut streamed[range.clone()]));
                pattern.fill(&mut plain[range]);
                assert_eq!(streamed, plain);
            }
        }
    }
}
