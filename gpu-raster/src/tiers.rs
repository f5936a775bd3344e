//! A fragment shader's routines for one choice of textures, which all give the same bits.
//!
//! - Unless these are the first textures that the pipeline has met, it starts with the routine that suits any.
//! - The routine for their own classes is made once they have been used a lot.
//! - The next interleaves two batches, which is up to 1.4 times as fast on large triangles but slower on small ones,
//!   and takes twice as long to compile. So it is made only once large triangles add up.
//! - The last is for a triangle that covers whole rows of a tile, and reads no list of quads. That saves a few cycles for
//!   each quad, so the longer a shader takes to compile, the later it is made. A shader with loops also saves some trips.
//!
//! Tests without a shader have only the first and the last two.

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
/// One for whole rows takes this many times those lists, and once more for each four instructions of a shader without loops.
const LISTS_FOR_FILLING: usize = 16;

/// A routine that is compiled once enough lists would have used it.
#[derive(Default)]
struct Later {
    routine: OnceLock<Option<Arc<FragmentRoutine>>>,
    lists: AtomicUsize,
}

impl Later {
    /// The routine, once it is there. The thread that has list number `lists` compiles, while the others go on with an
    /// earlier routine. Where memory is short, that serves for good.
    #[inline]
    fn after(
        &self,
        lists: usize,
        compile: impl FnOnce() -> Result<Arc<FragmentRoutine>>,
    ) -> Option<&Arc<FragmentRoutine>> {
        self.routine.get().or_else(|| self.warm_up(lists, compile))?.as_ref()
    }

    #[cold]
    fn warm_up(
        &self,
        lists: usize,
        compile: impl FnOnce() -> Result<Arc<FragmentRoutine>>,
    ) -> Option<&Option<Arc<FragmentRoutine>>> {
        (self.lists.fetch_add(1, Ordering::Relaxed) == lists).then(|| self.routine.get_or_init(|| compile().ok()))
    }
}

/// The routines of depth and stencil tests.
pub struct TestTiers {
    key: FragmentKey,
    first: Arc<FragmentRoutine>,
    /// It is none without wide registers, since tests have little latency to hide.
    interleaved: Option<Later>,
    filling: Later,
}

fn compile_tests(context: &Context, key: FragmentKey) -> Result<Arc<FragmentRoutine>> {
    context.routines.tests.get(key, |key| FragmentRoutine::new(None, key, &context.options).map(Arc::new))
}

impl TestTiers {
    pub fn new(context: &Context, key: FragmentKey) -> Result<Self> {
        let interleaved = context.options.has_wide_registers().then(Later::default);
        Ok(Self { key, first: compile_tests(context, key)?, interleaved, filling: Later::default() })
    }

    /// As [`Tiers::choose`].
    #[inline]
    pub fn choose(&self, context: &Context, quads_each: usize) -> &FragmentRoutine {
        let compile = || compile_tests(context, FragmentKey { interleaved: true, ..self.key });
        let later = self.interleaved.as_ref().filter(|_| quads_each >= MAX_LARGE_QUADS);
        later.and_then(|later| later.after(context.warm_up_lists, compile)).unwrap_or(&self.first)
    }

    /// As [`Tiers::choose_filling`].
    fn choose_filling(&self, context: &Context) -> Option<&FragmentRoutine> {
        let key = FragmentKey { interleaved: true, fills_rows: true, ..self.key };
        let lists = context.warm_up_lists.saturating_mul(LISTS_FOR_FILLING);
        self.filling.after(lists, || compile_tests(context, key)).map(Arc::as_ref)
    }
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
    filling: Later,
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
        let may_interleave =
            context.fast_paths() && shader.can_interleave() && is_short && key.fragment_size.pixels() == 1;
        Ok(Self {
            label: label.clone(),
            shader: shader.clone(),
            key,
            classes: classes.clone(),
            first: compile((context, label), shader, key, &admitted)?,
            large_quads: (LARGE_TRIANGLE_COST / shader.cost().max(1)).min(MAX_LARGE_QUADS),
            specialized: (admitted != *classes).then(Later::default),
            interleaved: may_interleave.then(Later::default),
            filling: Later::default(),
        })
    }

    /// The routine for a list whose triangles have about this many quads each.
    #[inline]
    pub fn choose(&self, context: &Context, quads_each: usize) -> &FragmentRoutine {
        let lists = context.warm_up_lists;
        let compile_for = |key| compile((context, &self.label), &self.shader, key, &self.classes);
        let mut single = &self.first;
        if let Some(later) = &self.specialized {
            let Some(own) = later.after(lists.saturating_mul(LISTS_FOR_OWN_CLASSES), || compile_for(self.key)) else {
                return single;
            };
            single = own;
        }
        let compile = || compile_for(FragmentKey { interleaved: true, ..self.key });
        let later = self.interleaved.as_ref().filter(|_| quads_each >= self.large_quads);
        later.and_then(|later| later.after(lists, compile)).unwrap_or(single)
    }

    /// The routine for a triangle that covers whole rows of a tile, once it has been earned.
    fn choose_filling(&self, context: &Context) -> Option<&FragmentRoutine> {
        self.interleaved.as_ref()?.routine.get()?;
        let key = FragmentKey { interleaved: true, fills_rows: true, ..self.key };
        let delay = if self.shader.has_loops() { 0 } else { self.shader.cost() / 4 };
        let lists = context.warm_up_lists.saturating_mul(LISTS_FOR_FILLING + delay);
        self.filling.after(lists, || compile((context, &self.label), &self.shader, key, &self.classes)).map(Arc::as_ref)
    }
}

/// The tiers of either kind.
#[derive(Clone, Copy)]
pub enum Routines<'a> {
    Tests(&'a TestTiers),
    Shader(&'a Tiers),
}

impl<'a> Routines<'a> {
    #[inline]
    pub fn choose(self, context: &Context, quads_each: usize) -> &'a FragmentRoutine {
        match self {
            Self::Tests(tiers) => tiers.choose(context, quads_each),
            Self::Shader(tiers) => tiers.choose(context, quads_each),
        }
    }

    /// As [`Tiers::choose_filling`].
    pub fn choose_filling(self, context: &Context) -> Option<&'a FragmentRoutine> {
        match self {
            Self::Tests(tiers) => tiers.choose_filling(context),
            Self::Shader(tiers) => tiers.choose_filling(context),
        }
    }

    /// Whether they run a shader.
    pub fn shade(self) -> bool {
        matches!(self, Self::Shader(_))
    }
}
