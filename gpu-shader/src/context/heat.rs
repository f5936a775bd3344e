//! Decides for which textures a pipeline's code is worth compiling.
//!
//! A pipeline is compiled for the classes of the first textures that it meets. For all others it has one more routine,
//! which calls the shared samplers. So a new kind of texture costs no compiling until it has been used a lot.

use crate::routine::resources::TextureClasses;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// After about this many instructions, a routine of its own has saved what it takes to compile.
const HOT_WORK: u64 = 50_000_000;
/// What a draw counts for in the stages before the fragment shader, whose work is not known ahead.
pub const DRAW_WORK: u64 = HOT_WORK / 256;

/// How much work `N` shaders of a pipeline have done with each choice of classes.
#[derive(Default)]
pub struct Heat<const N: usize>(Mutex<FxHashMap<[TextureClasses; N], u64>>);

impl<const N: usize> Heat<N> {
    /// The classes to compile for, when `work` more instructions are to run with `classes`.
    pub fn admit(&self, classes: [TextureClasses; N], work: u64) -> [TextureClasses; N] {
        if classes.iter().all(TextureClasses::suits_any) {
            return classes;
        }
        let mut all = self.0.lock();
        let start = if all.is_empty() { HOT_WORK } else { 0 };
        let done = all.entry(classes.clone()).or_insert(start);
        *done = done.saturating_add(work);
        if *done >= HOT_WORK { classes } else { std::array::from_fn(|_| TextureClasses::default()) }
    }
}

impl Heat<1> {
    /// As [`Self::admit`], for one shader.
    pub fn admit_one(&self, classes: TextureClasses, work: u64) -> TextureClasses {
        let [admitted] = self.admit([classes], work);
        admitted
    }
}
