//! Memory between pages that fault, and the property that the tests around it check.

use super::{WILD_FLOATS, WILD_WORDS};
use crate::harness::*;
use gpu_core::memory::{OVERREAD_BYTES, Span};
use gpu_runtime::Backend;
use region::Protection;

/// A multiple of every system's page size.
const GUARD_BYTES: usize = 64 << 10;

/// An allocation that starts right after an unmapped page, or whose padding ends right before one.
pub struct Guarded {
    _whole: region::Allocation,
    /// All that is mapped between the guards.
    pages: Span,
    pub span: Span,
}

impl Guarded {
    pub fn new(rng: &mut SmallRng, bytes: u64) -> Self {
        let padded = (bytes as usize + OVERREAD_BYTES).next_multiple_of(16);
        let len = padded.next_multiple_of(GUARD_BYTES);
        let mut whole = region::alloc(len + 2 * GUARD_BYTES, Protection::NONE).unwrap();
        // SAFETY: the middle of a new mapping is made usable, and the mapping lives as long as the spans.
        let pages = unsafe {
            let middle = whole.as_mut_ptr::<u8>().add(GUARD_BYTES);
            region::protect(middle, len, Protection::READ_WRITE).unwrap();
            Span::from_raw(middle, len)
        };
        let span = pages.clamped(if rng.random() { 0 } else { (len - padded) as u64 }, bytes);
        Self { _whole: whole, pages, span }
    }

    /// Panics if `work` changes a byte outside `own`, or if its result depends on one.
    #[track_caller]
    pub fn assert_confined<T: PartialEq + std::fmt::Debug>(
        &self,
        own: &[(Span, Vec<u8>)],
        case: &str,
        mut work: impl FnMut() -> Vec<T>,
    ) {
        // SAFETY: the pages are mapped, and no work runs while a slice of them is in use.
        let bytes = |span: Span| unsafe { span.bytes_mut() };
        // As floats, the second is NaN, which no weight of zero removes.
        let [first, second] = [0x3c, 0xff].map(|canary| {
            bytes(self.pages).fill(canary);
            own.iter().for_each(|(span, contents)| bytes(*span).copy_from_slice(contents));
            let result = work();
            own.iter().for_each(|(span, _)| bytes(*span).fill(canary));
            assert!(bytes(self.pages).iter().all(|&byte| byte == canary), "{case}: wrote outside its resource");
            result
        });
        assert_same(&first, &second, format!("{case}: read outside its resource"));
    }
}

/// `span` with random contents.
pub fn filled(rng: &mut SmallRng, span: Span) -> (Span, Vec<u8>) {
    (span, (0..span.len()).map(|_| rng.random()).collect())
}

/// Calls `case` for each seed, with each back end and with the fast paths on and off in turn.
pub fn for_each_seed(usual: u64, mut case: impl FnMut(u64, &mut SmallRng, &mut Gpu)) {
    let count = std::env::var("TILEPIPE_TEST_SEEDS").map_or(usual, |count| count.parse().expect("a number of seeds"));
    for seed in 0..count {
        let mut gpu = Gpu::with(|config| {
            // Racing stores would make results differ.
            (config.threads, config.fast_paths) = (1, seed % 4 != 1);
            config.backend = if seed % 4 == 2 { Backend::Interpreter } else { config.backend };
        });
        case(seed, &mut seeded(seed), &mut gpu);
    }
}

/// A word that is often just inside or outside a small resource, or whose multiples wrap around into one.
pub fn wild_word(rng: &mut SmallRng) -> u32 {
    match rng.random_range(0..8) {
        0 => *WILD_WORDS.choose(rng).unwrap(),
        1 => WILD_FLOATS.choose(rng).unwrap().to_bits(),
        2 => rng.random_range(-1.5f32..2.5).to_bits(),
        3 => (1u32 << rng.random_range(24..32)).wrapping_add_signed(rng.random_range(-9..9)),
        4 => rng.random(),
        5 => rng.random_range(-9..70) as u32,
        _ => rng.random_range(0..3),
    }
}

/// Batches whose lanes are unrelated, equal or consecutive: each takes another path.
pub fn wild_batches(rng: &mut SmallRng) -> Vec<Query> {
    let mut batch = |kind: u32| {
        let first: [[u32; 4]; 3] = from_fn(|_| from_fn(|_| wild_word(rng)));
        let mut word = |first: u32, lane| if kind == 2 { wild_word(rng) } else { first.wrapping_add(kind * lane) };
        from_fn::<Query, 8, _>(|lane| first.map(|row| row.map(|first| f32::from_bits(word(first, lane as u32)))))
    };
    (0..150).flat_map(|i| batch(i % 3)).collect()
}
