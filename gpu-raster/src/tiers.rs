//! A fragment shader's routines for one choice of textures, which all give the same bits.
//!
//! - Unless these are the first textures that the pipeline has met, it starts with the routine that suits any.
//! - The routine for their own classes is made once they have been used a lot.
//! - The last interleaves two batches, which is up to 1.4 times as fast on large triangles but slower on small ones,
//!   and takes twice as long to compile. So it is made only once large triangles add up.

use gpu_core::Result;
use gpu_shader::context::{Context, Heat, Label};
use gpu_shader::routine::fragment::{FragmentKey, FragmentRoutine};
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::{Options, Shader};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

/// A triangle counts as large if its quads in a tile times the cost of the shader reach this, or if it has this many.
const LARGE_TRIANGLE_COST: usize = 1000;
const MAX_LARGE_QUADS: usize = 16;

/// A routine of its own for a choice of textures takes this many times the lists of an interleaved one.
const LISTS_FOR_OWN_CLASSES: usize = 16;

/// A routine that is compiled once enough lists would have used it.
#[derive(Default)]
struct Later {
    routine: OnceLock<Arc<FragmentRoutine>>,
    lists: AtomicUsize,
}

pub struct Tiers {
    label: Label,
    shader: Shader,
    key: FragmentKey,
    classes: TextureClasses,
    first: Arc<FragmentRoutine>,
    /// Triangles with at least this many quads in a tile count as large.
    large_quads: usize,
    /// It is none if `first` is made for the classes.
    specialized: Option<Later>,
    /// It is none if there is never to be such a routine.
    interleaved: Option<Later>,
}

fn compile(
    (context, label): (&Context, &Label),
    shader: &Shader,
    key: FragmentKey,
    classes: &TextureClasses,
) -> Result<Arc<FragmentRoutine>> {
    let compile = |options: &Options| FragmentRoutine::new(Some((shader, classes)), &key, options);
    context.routine(&context.routines.fragment, label, (shader, &key, classes), compile)
}

impl Tiers {
    pub fn new(
        context: &Context,
        (label, heat): (&Label, &Heat<1>),
        shader: &Shader,
        key: FragmentKey,
        classes: &TextureClasses,
    ) -> Result<Self> {
        let admitted = heat.admit_one(classes.clone(), 0);
        let is_short = shader.cost() <= context.options.max_interleaved_cost();
        let may_interleave = context.fast_paths() && shader.can_interleave() && is_short;
        Ok(Self {
            label: label.clone(),
            shader: shader.clone(),
            key,
            classes: classes.clone(),
            first: compile((context, label), shader, key, &admitted)?,
            large_quads: (LARGE_TRIANGLE_COST / shader.cost().max(1)).min(MAX_LARGE_QUADS),
            specialized: (admitted != *classes).then(Later::default),
            interleaved: may_interleave.then(Later::default),
        })
    }

    /// The routine for a list whose triangles have about this many quads each.
    #[inline]
    pub fn choose(&self, context: &Context, quads_each: usize) -> &FragmentRoutine {
        let warm_up_lists = context.warm_up_lists;
        let mut single = &self.first;
        if let Some(later) = &self.specialized {
            let lists = warm_up_lists.saturating_mul(LISTS_FOR_OWN_CLASSES);
            let Some(own) = later.routine.get().or_else(|| self.warm_up(context, later, lists, self.key)) else {
                return single;
            };
            single = own;
        }
        match &self.interleaved {
            Some(later) if quads_each >= self.large_quads => {
                let warm_up =
                    || self.warm_up(context, later, warm_up_lists, FragmentKey { interleaved: true, ..self.key });
                later.routine.get().or_else(warm_up).unwrap_or(single)
            }
            _ => single,
        }
    }

    /// Counts a list. The thread that has list number `lists` compiles, while the others go on with an earlier routine.
    #[cold]
    fn warm_up<'a>(
        &self,
        context: &Context,
        later: &'a Later,
        lists: usize,
        key: FragmentKey,
    ) -> Option<&'a Arc<FragmentRoutine>> {
        if later.lists.fetch_add(1, Ordering::Relaxed) != lists {
            return None;
        }
        let compiled = compile((context, &self.label), &self.shader, key, &self.classes);
        // Where memory is short, the first routine serves for good.
        Some(later.routine.get_or_init(|| compiled.unwrap_or_else(|_| self.first.clone())))
    }
}
