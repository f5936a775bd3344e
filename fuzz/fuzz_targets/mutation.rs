//! How the targets that take a SPIR-V module change it.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const HEADER_WORDS: usize = 5;

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned).collect()
}

/// Changes one instruction and keeps the others whole, which few changes of bytes would.
fn mutate(module: &[u32], rng: &mut SmallRng) -> Option<Vec<u32>> {
    let (header, mut rest) = module.split_at_checked(HEADER_WORDS)?;
    let mut code = Vec::new();
    while let Some(first) = rest.first() {
        code.push(rest.split_off(..(first >> 16).max(1) as usize)?.to_vec());
    }
    let (other, at) = (code.choose(rng)?.clone(), rng.random_range(0..code.len()));
    let inst = &mut code[at];
    let operand = rng.random_range(0..inst.len()).max(1);
    match rng.random_range(0..12) {
        0 => _ = code.remove(at),
        1 => code.insert(at, other),
        2 => inst[0] = inst[0] & !0xffff | other[0] & 0xffff,
        3 => inst[0] = inst[0] & !0xffff | rng.random_range(0..404),
        4 => inst[0] = inst[0].wrapping_add_signed(rng.random_range(-4..5)),
        5 => *inst.get_mut(operand)? = *[0, 1, 8, 16, 32, 64, 1 << 16, 1 << 31, u32::MAX].choose(rng)?,
        6 | 7 => *inst.get_mut(operand)? = inst.get(operand)?.wrapping_add_signed(rng.random_range(-6..7)),
        8 | 9 => *inst.get_mut(operand)? = *other.get(operand)?,
        _ => *inst.get_mut(operand)? = rng.random_range(0..=header[3]),
    }
    Some([header, &code.concat()].concat())
}

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = SmallRng::seed_from_u64(seed.into());
    match mutate(&words(&bytes[..size]), &mut rng)
        .filter(|module| 4 * module.len() <= max_size && !seed.is_multiple_of(8))
    {
        Some(module) => {
            bytes[..4 * module.len()].copy_from_slice(bytemuck::cast_slice(&module));
            4 * module.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(bytes, size, max_size),
    }
});
