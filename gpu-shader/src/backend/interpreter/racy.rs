//! The interpreter's accesses to memory that other threads may use at the same time.
//!
//! A shader may race, and Rust may not. So every access here is atomic, and is to an aligned word: Rust also forbids a
//! race between atomics of different sizes.
//!
//! # Safety
//! Each function needs the aligned words around its bytes to be live. That holds for all bytes of a span, since an
//! allocation starts at a word and is padded.

use parking_lot::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

const WORD_BYTES: usize = 4;

/// The word that holds the byte at `at`, and how many of its bits come before that byte.
unsafe fn word_around<'a>(at: *const u8) -> (&'a AtomicU32, u32) {
    let skipped = at.addr() % WORD_BYTES;
    // SAFETY: the word is aligned, and the caller vouches that it is live.
    let word = unsafe { AtomicU32::from_ptr(at.sub(skipped).cast_mut().cast()) };
    (word, 8 * skipped as u32)
}

/// The four bytes at `at`. Later loads stay later, as the slots of a directory need.
pub unsafe fn load_word(at: *const u8) -> u32 {
    // SAFETY: these are the words around the four bytes.
    let ((first, shift), (last, _)) = unsafe { (word_around(at), word_around(at.add(WORD_BYTES - 1))) };
    match shift {
        0 => first.load(Acquire),
        _ => first.load(Acquire) >> shift | last.load(Acquire) << (32 - shift),
    }
}

/// Writes `bytes` at `at`, and changes no other byte.
pub unsafe fn store(mut at: *mut u8, mut bytes: &[u8]) {
    while !bytes.is_empty() {
        // SAFETY: `at` is one of the caller's bytes.
        let (word, shift) = unsafe { word_around(at) };
        let skipped = shift as usize / 8;
        let (part, rest) = bytes.split_at(bytes.len().min(WORD_BYTES - skipped));
        let merge = |old: u32| {
            let mut merged = old.to_le_bytes();
            merged[skipped..][..part.len()].copy_from_slice(part);
            u32::from_le_bytes(merged)
        };
        if part.len() == WORD_BYTES {
            word.store(merge(0), Relaxed);
        } else {
            let _ = word.fetch_update(Relaxed, Relaxed, |old| Some(merge(old)));
        }
        at = at.wrapping_add(part.len());
        bytes = rest;
    }
}

/// Replaces the number of 4 or 8 bytes at the aligned `at` in one step, and gives the old one.
pub unsafe fn update(at: *mut u8, bytes: u8, replace: impl Fn(u64) -> u64) -> u64 {
    /// Two words change together under one of these, picked by their address.
    static LOCKS: [Mutex<()>; 64] = [const { Mutex::new(()) }; 64];
    // SAFETY: this is the caller's first word.
    let (low, _) = unsafe { word_around(at) };
    if bytes == 4 {
        let (Ok(old) | Err(old)) = low.fetch_update(SeqCst, SeqCst, |old| Some(replace(old.into()) as u32));
        return old.into();
    }
    // SAFETY: this is the caller's second word.
    let (high, _) = unsafe { word_around(at.add(WORD_BYTES)) };
    let _guard = LOCKS[at.addr() / 8 % LOCKS.len()].lock();
    let old = u64::from(low.load(SeqCst)) | u64::from(high.load(SeqCst)) << 32;
    let new = replace(old);
    low.store(new as u32, SeqCst);
    high.store((new >> 32) as u32, SeqCst);
    old
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_are_stored_and_loaded_at_any_offset() {
        for offset in 0..8 {
            for len in 1..=16 {
                let mut words = [u32::MAX; 8];
                let mut expected = [0xff; 32];
                let bytes: Vec<u8> = (1..=len).collect();
                expected[offset..][..bytes.len()].copy_from_slice(&bytes);
                let at = words.as_mut_ptr().cast::<u8>().wrapping_add(offset);
                // SAFETY: the bytes lie inside `words`.
                let first = unsafe {
                    store(at, &bytes);
                    load_word(at)
                };
                assert_eq!(bytemuck::cast::<_, [u8; 32]>(words), expected);
                assert_eq!(first.to_le_bytes(), expected[offset..][..4]);
            }
        }
    }

    #[test]
    fn threads_lose_neither_bytes_of_one_word_nor_wide_sums() {
        let words = [const { AtomicU32::new(0) }; 3];
        std::thread::scope(|scope| {
            for thread in 0..4 {
                let words = &words;
                scope.spawn(move || {
                    let start = words.as_ptr().cast::<u8>().cast_mut();
                    for count in 1..=200 {
                        // SAFETY: both places lie inside `words`, which are atomics.
                        unsafe {
                            update(start, 8, |sum| sum + (1 << 31));
                            store(start.add(8 + thread), &[count]);
                        }
                    }
                });
            }
        });
        assert_eq!(words.map(AtomicU32::into_inner), [0, 400, u32::from_le_bytes([200; 4])]);
    }
}
