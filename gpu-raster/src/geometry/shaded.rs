//! Vertices as a routine leaves them.

use gpu_core::memory::OVERREAD_BYTES;
use gpu_shader::routine::vertex::{ClipDistances, Route};

/// The vertices of some primitives, as a routine leaves them. With an assembly, this is all that clipping, culling
/// and binning know of the stages before them.
#[derive(Default)]
pub struct Shaded {
    pub words: Vec<u32>,
    pub words_each: usize,
    pub positions: Vec<[f32; 4]>,
    /// These hold something only for a pipeline that has a use for it.
    pub point_sizes: Vec<f32>,
    pub clip_distances: Vec<ClipDistances>,
    pub routes: Vec<Route>,
    pub records: Vec<u32>,
}

impl Shaded {
    #[inline]
    pub fn vertex(&self, index: u32) -> &[u32] {
        &self.words[index as usize * self.words_each..][..self.words_each]
    }
}

/// Where a shaded vertex is on the screen, in subpixels.
#[inline]
pub fn position(vertex: &[u32]) -> [i32; 2] {
    [vertex[0] as i32, vertex[1] as i32]
}

/// Makes `items` at least `len` long, and pads them as a span is. What they hold is left as it is.
#[inline]
pub fn grow<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    let padded = len + OVERREAD_BYTES.div_ceil(size_of::<T>());
    if items.len() < padded {
        items.resize(padded, T::default());
    }
}
