//! Picks the host's vector instructions at run time. Nothing here fuses or estimates, so all give the same bits.

use fearless_simd::{Level, Simd};

/// Code that is compiled once for each instruction set.
pub trait Kernel {
    type Output;

    /// Has to be inlined, with all that it calls on vectors.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// Runs `kernel` with AVX2 where the CPU has it, unless `is_plain`, and else with the target's baseline.
#[inline(always)]
pub fn dispatch<K: Kernel>(is_plain: bool, kernel: K) -> K::Output {
    let level = if is_plain { Level::baseline() } else { Level::new() };
    #[cfg(target_arch = "x86_64")]
    return match level.as_avx2() {
        Some(simd) => enter(simd, kernel),
        None => enter(level.as_sse2().expect("x86-64 has SSE2"), kernel),
    };
    #[cfg(not(target_arch = "x86_64"))]
    fearless_simd::dispatch!(level, simd => enter(simd, kernel))
}

#[inline(never)]
fn enter<S: Simd, K: Kernel>(simd: S, kernel: K) -> K::Output {
    simd.vectorize(
        #[inline(always)]
        || kernel.run(simd),
    )
}
