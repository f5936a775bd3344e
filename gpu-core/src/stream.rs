//! Copies that leave the caches alone.
//!
//! An ordinary store first reads its line from memory. For bytes that nothing will read soon, that doubles the traffic and
//! evicts what is in use.

/// What one store takes.
pub const VECTOR_BYTES: usize = 16;

/// Copies into memory that is not to be read soon. Dropping it makes the copies visible to other threads.
#[derive(Default)]
pub struct Streamer(());

impl Streamer {
    /// Copies whole vectors, and is quick enough for a few.
    ///
    /// # Safety
    /// `to` starts at a multiple of [`VECTOR_BYTES`], and nothing uses it until `self` is dropped.
    #[inline(always)]
    pub unsafe fn copy_vectors(&mut self, from: &[[u8; VECTOR_BYTES]], to: &mut [[u8; VECTOR_BYTES]]) {
        for (to, &from) in to.iter_mut().zip(from) {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the vector is aligned, and `drop` has the fence that must come before the next use.
            unsafe {
                std::arch::x86_64::_mm_stream_si128(to.as_mut_ptr().cast(), bytemuck::cast(from));
            }
            #[cfg(not(target_arch = "x86_64"))]
            to.copy_from_slice(&from);
        }
    }

    /// Repeats a cache line.
    ///
    /// # Safety
    /// `to` starts at a cache line, and nothing uses it until `self` is dropped.
    pub unsafe fn fill(&mut self, line: &[u8; 64], to: &mut [[u8; 64]]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx") {
            /// Half as many stores take a seventh less time.
            #[target_feature(enable = "avx")]
            unsafe fn in_halves(line: &[u8; 64], to: &mut [[u8; 64]]) {
                let halves: [std::arch::x86_64::__m256i; 2] = bytemuck::cast(*line);
                for line in to {
                    for (to, half) in line.chunks_exact_mut(32).zip(halves) {
                        // SAFETY: each half of a line is aligned.
                        unsafe { std::arch::x86_64::_mm256_stream_si256(to.as_mut_ptr().cast(), half) };
                    }
                }
            }
            // SAFETY: the CPU has AVX, and `drop` has the fence that must come before the next use.
            return unsafe { in_halves(line, to) };
        }
        for to in to {
            // SAFETY: a line starts at a multiple of the vector's size.
            unsafe { self.copy_vectors(line.as_chunks().0, to.as_chunks_mut().0) };
        }
    }

    /// Copies between slices of one length.
    ///
    /// # Safety
    /// Nothing uses `to` until `self` is dropped.
    pub unsafe fn copy(&mut self, from: &[u8], to: &mut [u8]) {
        let unaligned = to.as_ptr().addr().wrapping_neg() % VECTOR_BYTES;
        let (head, rest) = to.split_at_mut(unaligned.min(to.len()));
        let (middle, tail) = rest.as_chunks_mut();
        let (first, rest) = from.split_at(head.len());
        let (vectors, last) = rest.as_chunks();
        head.copy_from_slice(first);
        tail.copy_from_slice(last);
        // SAFETY: the middle starts at a multiple of the vector's size.
        unsafe { self.copy_vectors(vectors, middle) };
    }
}

impl Drop for Streamer {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE is part of x86-64.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_copies_at_any_alignment_and_nothing_more() {
        let from: Vec<u8> = (1..=100).collect();
        for (start, len) in (0..20).flat_map(|start| (0..80).map(move |len| (start, len))) {
            let mut streamed = [0; 100];
            let mut plain = streamed;
            // SAFETY: the streamer is dropped at once.
            unsafe { Streamer::default().copy(&from[3..][..len], &mut streamed[start..][..len]) };
            plain[start..][..len].copy_from_slice(&from[3..][..len]);
            assert_eq!(streamed, plain);
        }
    }
}
