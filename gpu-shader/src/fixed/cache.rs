//! Reads the decoded texels of a compressed image, which `gpu_core::image::Decoded` keeps.

use super::texel::Words;
use super::view::View;
use crate::ir::{LANES, Lanes, Memory, Op, ROW_BYTES, TRUE, Value, Var};
use gpu_core::descriptor::Texture;
use gpu_core::image::Decoded;
use std::mem::offset_of;

/// What [`ask`] and [`answer`] tell each other.
#[repr(C)]
struct Request {
    cache: [Lanes; 2],
    level: Lanes,
    /// The `x`, the `y` and the slice.
    place: [Lanes; 3],
    words: [Lanes; 2],
}

/// The private memory that [`ask`] needs.
pub const REQUEST_BYTES: u32 = size_of::<Request>() as u32;

/// The texel that the cache has `stored`. `least` becomes zero in the lanes where it is missing.
pub fn unpack(view: &View, mut stored: Words, least: Var) -> Words {
    let b = view.b;
    let texel_bits = if view.format.bytes() == 2 { u32::from(u16::MAX) } else { u32::MAX };
    for (word, key) in stored.iter_mut().zip(Decoded::key(view.format)) {
        b.set(least, b.umin(b.get(least), b.and(*word, texel_bits)));
        *word = b.xor(*word, key);
    }
    stored
}

/// Has Rust find texel `x` of a row, with the request at `start` in private memory.
pub fn ask(view: &View, start: u32, [level, y, slice]: [Value; 3], x: Value) -> Words {
    let b = view.b;
    let request = b.offset(b.emit(Op::Private, &[]), start);
    let row = |offset: usize, index: usize| b.row(request, offset as u32 + index as u32 * ROW_BYTES, Memory::Exclusive);
    let put = |offset: usize, words: &[Value]| {
        words.iter().enumerate().for_each(|(index, &word)| b.store(row(offset, index), 4, TRUE, &[word]));
    };
    let origin = |index: usize| view.field(view.texture, offset_of!(Texture, origin_in_cache) + 4 * index);
    put(offset_of!(Request, cache), &view.pointer_words(Texture::CACHE_OFFSET));
    put(offset_of!(Request, level), &[b.iadd(origin(0), b.umin(level, b.isub(view.levels(), 1)))]);
    put(offset_of!(Request, place), &[x, y, b.iadd(origin(1), slice)]);
    b.host(answer, 0, [request, request]);
    (0..view.format.words()).map(|word| b.load(row(offset_of!(Request, words), word), 4)[0]).collect()
}

/// # Safety
/// `request` is one that [`ask`] has filled in, for views that running work may use.
unsafe extern "C" fn answer(_: usize, request: *mut u8, _: *mut u8, _: bool) {
    // SAFETY: it lies in the calling subgroup's private memory, whose rows are aligned.
    let request = unsafe { &mut *request.cast::<Request>() };
    for lane in 0..LANES {
        let address = u64::from(request.cache[1][lane]) << 32 | u64::from(request.cache[0][lane]);
        // SAFETY: the address is null, or was read from a texture, which holds its cache.
        let cache = unsafe { std::ptr::with_exposed_provenance::<Decoded>(address as usize).as_ref() };
        let place = request.place.map(|row| row[lane]);
        // SAFETY: work may sample only what nothing writes meanwhile.
        let words = cache.map_or([0; 2], |cache| unsafe { cache.texel(request.level[lane], place) });
        request.words[0][lane] = words[0];
        request.words[1][lane] = words[1];
    }
}
