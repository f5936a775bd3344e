//! Picks the host's vector instructions at run time.

/// Evaluates `$body` with `$simd` bound to AVX2 where the CPU has it, and to the target's baseline elsewhere.
/// Two versions are enough: the loops are eight lanes wide, and each further one costs build time and size.
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {{
        use fearless_simd::Level;
        #[cfg(target_arch = "x86_64")]
        use fearless_simd::Simd;
        #[cfg(target_arch = "x86_64")]
        let result = match Level::new().as_avx2() {
            Some($simd) => $simd.vectorize(
                #[inline(always)]
                || $body,
            ),
            None => {
                let $simd = Level::baseline().as_sse2().expect("x86-64 has SSE2");
                $simd.vectorize(
                    #[inline(always)]
                    || $body,
                )
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(Level::new(), $simd => $body);
        result
    }};
}

pub use gpu_core::memory::{prefetch, prefetch_to_write};
pub(crate) use with_simd;
