//! A fragment shader's two routines, which give the same bits.
//!
//! The first runs one batch at a time. The second interleaves two, which is up to 1.4 times as fast on large triangles
//! but slower on small ones, and takes twice as long to compile. So it is made only once large triangles add up.

use crate::{Engine, Label};
use gpu_core::Result;
use gpu_shader::routine::fragment::{FragmentKey, FragmentRoutine};
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::{Options, Shader};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

/// Triangles with at least this many quads in a tile count as large.
const LARGE_TRIANGLE_QUADS: usize = 16;
/// Compiling a longer shader twice over would stall a frame.
const MAX_INTERLEAVED_COST: usize = 1500;

pub struct Tiers {
    label: Label,
    shader: Shader,
    key: FragmentKey,
    classes: TextureClasses,
    single: Arc<FragmentRoutine>,
    /// `None` where there is never to be a second routine.
    interleaved: Option<OnceLock<Arc<FragmentRoutine>>>,
    large_lists: AtomicUsize,
}

fn compile(
    (engine, label): (&Engine, &Label),
    shader: &Shader,
    key: FragmentKey,
    classes: &TextureClasses,
) -> Result<Arc<FragmentRoutine>> {
    let compile = |options: &Options| FragmentRoutine::new(Some((shader, classes)), &key, options);
    engine.routines.fragment.get((&engine.config, label), shader, key, classes, compile)
}

impl Tiers {
    pub fn new(
        engine: &Engine,
        label: &Label,
        shader: &Shader,
        key: FragmentKey,
        classes: &TextureClasses,
    ) -> Result<Self> {
        let may_interleave =
            engine.config.fast_paths && shader.can_interleave() && shader.cost() <= MAX_INTERLEAVED_COST;
        Ok(Self {
            label: label.clone(),
            shader: shader.clone(),
            key,
            classes: classes.clone(),
            single: compile((engine, label), shader, key, classes)?,
            interleaved: may_interleave.then(OnceLock::new),
            large_lists: AtomicUsize::new(0),
        })
    }

    /// The routine for a list whose triangles have about this many quads each.
    #[inline]
    pub fn choose(&self, engine: &Engine, quads_each: usize) -> &FragmentRoutine {
        match &self.interleaved {
            Some(routine) if quads_each >= LARGE_TRIANGLE_QUADS => {
                routine.get().map_or_else(|| self.warm_up(engine, routine), Arc::as_ref)
            }
            _ => &self.single,
        }
    }

    /// One thread compiles, while the others go on with the first routine.
    #[cold]
    fn warm_up<'a>(&'a self, engine: &Engine, routine: &'a OnceLock<Arc<FragmentRoutine>>) -> &'a FragmentRoutine {
        if self.large_lists.fetch_add(1, Ordering::Relaxed) != engine.config.warm_up_lists {
            return &self.single;
        }
        let second =
            compile((engine, &self.label), &self.shader, FragmentKey { interleaved: true, ..self.key }, &self.classes);
        // Where memory is short, the first routine serves for good.
        routine.get_or_init(|| second.unwrap_or_else(|_| self.single.clone()))
    }
}
