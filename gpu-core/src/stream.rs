//! Copies that leave the caches alone.
//!
//! An ordinary store first reads its line from memory. For bytes that nothing will read soon, that doubles the traffic and
//! evicts what is in use.

/// Copies into memory that is not to be read soon. Dropping it makes the copies visible to other threads.
#[derive(Default)]
pub struct Streamer(());

impl Streamer {
    /// Copies between slices of one length.
    ///
    /// # Safety
    /// Nothing uses `to` until `self` is dropped.
    #[cfg(target_arch = "x86_64")]
    pub unsafe fn copy(&mut self, from: &[u8], to: &mut [u8]) {
        use std::arch::x86_64::{__m128i, _mm_stream_si128};
        let (head, middle, tail) = bytemuck::pod_align_to_mut::<u8, __m128i>(to);
        let (first, rest) = from.split_at(head.len());
        let (vectors, last) = rest.as_chunks::<16>();
        head.copy_from_slice(first);
        tail.copy_from_slice(last);
        for (to, &from) in middle.iter_mut().zip(vectors) {
            // SAFETY: a reference is aligned, and `drop` has the fence that must come before the next use.
            unsafe { _mm_stream_si128(to, bytemuck::cast(from)) };
        }
    }

    /// Copies between slices of one length.
    ///
    /// # Safety
    /// Nothing uses `to` until `self` is dropped.
    #[cfg(not(target_arch = "x86_64"))]
    pub unsafe fn copy(&mut self, from: &[u8], to: &mut [u8]) {
        to.copy_from_slice(from);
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
