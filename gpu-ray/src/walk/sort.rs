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
    #[cfg(target_arch = "aarch64")]
    if keys.simd.level().as_neon().is_some() {
        return by_neon_network(keys.into(), links);
    }
    by_comparison(keys.into(), links)
}

/// The network below, on two registers.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn by_neon_network(keys: [u32; 8], links: [u32; 8]) -> [[u32; 8]; 2] {
    use std::arch::aarch64::*;
    // SAFETY: every CPU of this kind has NEON, and a vector is four plain words.
    unsafe {
        let vectors = |words: [u32; 8]| std::mem::transmute::<[u32; 8], [uint32x4_t; 2]>(words);
        let child_bits = vdupq_n_u32(CHILD_BITS);
        let children = vectors(std::array::from_fn(|child| (child as u32) << CHILD_SHIFT));
        let keys = vectors(keys);
        let tag = |half: usize| {
            vandq_u32(vbslq_u32(child_bits, children[half], keys[half]), vtstq_u32(keys[half], keys[half]))
        };
        // Each lane meets its partner, and those of the mask keep the lesser.
        let [odd, upper] = vectors([0, !0, 0, !0, 0, 0, !0, !0]);
        let exchange = |own, partners, mask| vbslq_u32(mask, vminq_u32(own, partners), vmaxq_u32(own, partners));
        let with_neighbour = |own| exchange(own, vrev64q_u32(own), odd);
        let swapped_pairs = |own| vextq_u32::<2>(own, own);
        let reversed = |own| swapped_pairs(vrev64q_u32(own));
        let [left, right] =
            [tag(0), tag(1)].map(with_neighbour).map(|own| with_neighbour(exchange(own, reversed(own), upper)));
        let merged = [vmaxq_u32(left, reversed(right)), vminq_u32(left, reversed(right))];
        let all = merged.map(|own| with_neighbour(exchange(own, swapped_pairs(own), upper)));
        let all = std::mem::transmute::<[uint32x4_t; 2], [u32; 8]>(all);
        [all.map(|key| key & !CHILD_BITS), all.map(|key| links[(key >> CHILD_SHIFT & 7) as usize])]
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Kernel, dispatch};
    use fearless_simd::prelude::*;
    use rand::prelude::*;

    struct Sort([u32; 8], [u32; 8]);

    impl Kernel for Sort {
        type Output = [[u32; 8]; 2];

        fn run<S: Simd>(self, simd: S) -> Self::Output {
            sorted(u32x8::load_array(simd, self.0), self.1)
        }
    }

    #[test]
    fn the_network_sorts_as_comparisons_do() {
        let mut rng = SmallRng::seed_from_u64(1);
        for _ in 0..2000 {
            let keys = [(); 8].map(|()| rng.random_range(0..5u32) * rng.random_range(1 << 12..1 << 28));
            let links = rng.random();
            assert_eq!(dispatch(false, Sort(keys, links)), by_comparison(keys, links), "{keys:?}");
        }
    }
}
