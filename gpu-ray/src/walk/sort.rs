//! Sorts the children of a node with no branch, since their order cannot be predicted.

use fearless_simd::{Simd, u32x8};

/// The bits of a key that stand for the child while it is sorted. They are the lowest of its distance.
const CHILD_SHIFT: u32 = 8;
const CHILD_BITS: u32 = 7 << CHILD_SHIFT;

/// The keys and the links of eight children, the greatest key first. A key that is zero comes after all others.
/// The keys come back with a slightly lower distance.
#[inline(always)]
pub fn sorted<S: Simd>(keys: u32x8<S>, links: [u32; 8]) -> [[u32; 8]; 2] {
    #[cfg(target_arch = "x86_64")]
    if keys.simd.level().as_avx2().is_some() {
        // SAFETY: the CPU has AVX2.
        return unsafe { by_network(keys.into(), links) };
    }
    by_comparison(keys.into(), links)
}

fn by_comparison(keys: [u32; 8], links: [u32; 8]) -> [[u32; 8]; 2] {
    let tagged =
        |child: usize| if keys[child] == 0 { 0 } else { keys[child] & !CHILD_BITS | (child as u32) << CHILD_SHIFT };
    let mut all: [u32; 8] = std::array::from_fn(tagged);
    all.sort_unstable_by(|a, b| b.cmp(a));
    [all.map(|key| key & !CHILD_BITS), all.map(|key| links[(key >> CHILD_SHIFT & 7) as usize])]
}

/// A bitonic network. The crate of lane types has no shuffle of words.
///
/// # Safety
/// The CPU has AVX2.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn by_network(keys: [u32; 8], links: [u32; 8]) -> [[u32; 8]; 2] {
    use std::arch::x86_64::*;
    // SAFETY: the caller's promise, and a vector is eight plain words.
    unsafe {
        let [keys, links]: [__m256i; 2] = std::mem::transmute([keys, links]);
        let children = _mm256_slli_epi32::<{ CHILD_SHIFT as i32 }>(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        let child_bits = _mm256_set1_epi32(CHILD_BITS as i32);
        let mut all = _mm256_sign_epi32(_mm256_or_si256(_mm256_andnot_si256(child_bits, keys), children), keys);
        // Each lane meets its partner, and those of the mask keep the lesser.
        macro_rules! exchange {
            ($($partners:expr, $mask:literal;)*) => {$(
                let partners = $partners;
                all = _mm256_blend_epi32::<$mask>(_mm256_max_epi32(all, partners), _mm256_min_epi32(all, partners));
            )*};
        }
        exchange! {
            _mm256_shuffle_epi32::<0xb1>(all), 0xaa;
            _mm256_shuffle_epi32::<0x1b>(all), 0xcc;
            _mm256_shuffle_epi32::<0xb1>(all), 0xaa;
            _mm256_permutevar8x32_epi32(all, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0)), 0xf0;
            _mm256_shuffle_epi32::<0x4e>(all), 0xcc;
            _mm256_shuffle_epi32::<0xb1>(all), 0xaa;
        }
        let links = _mm256_permutevar8x32_epi32(links, _mm256_srli_epi32::<{ CHILD_SHIFT as i32 }>(all));
        std::mem::transmute([_mm256_andnot_si256(child_bits, all), links])
    }
}
