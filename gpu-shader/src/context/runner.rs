//! Compiles routines and calls them, for one device.

use super::cache::{Routines, WeakCache};
use super::label::Label;
use crate::environment::Environment;
use crate::fixed::texel::encode_constant;
use crate::routine::resources::TextureClasses;
use crate::{Options, Scratch, Shader};
use gpu_core::directory::Directory;
use gpu_core::format::Format;
use gpu_core::{Error, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How many clear values are kept in their encoded form.
const KEPT_CLEARS: usize = 256;

/// Watches what a device compiles and runs.
pub trait Supervisor: Send + Sync {
    /// Whether it wants to see every call, and not only those of shaders with loops.
    fn sees_every_call(&self) -> bool;
    /// Makes a call of a routine that holds `shader`.
    fn call(
        &self,
        pipeline: &Label,
        shader: Option<&Shader>,
        scratch: &mut Scratch,
        call: &mut dyn FnMut(&mut Scratch),
    );
    /// Runs `compile`, which makes a routine of `shader`.
    fn compile(&self, pipeline: &Label, shader: &Shader, compile: &mut dyn FnMut());
    /// Why it has stopped the device, if it has.
    fn verdict(&self) -> Option<String>;
}

/// What all the pipelines and threads of one device share.
pub struct Context {
    /// How routines are compiled.
    pub options: Options,
    /// What generated code can reach.
    pub environment: Environment,
    /// What has been compiled.
    pub routines: Routines,
    /// After this many lists of large triangles, a fragment shader has earned a second, interleaved routine.
    pub warm_up_lists: usize,
    /// Whether a float attachment takes depths outside 0 to 1, which are otherwise clamped.
    pub unrestricted_depth: bool,
    supervisor: Arc<dyn Supervisor>,
    is_every_call_seen: bool,
    clears: Mutex<FxHashMap<(Format, Words), Words>>,
}

/// A clear value, or the texel that it gives.
type Words = [u32; 4];

impl Context {
    /// One that has compiled nothing yet.
    pub fn new(
        options: Options,
        environment: Environment,
        warm_up_lists: usize,
        supervisor: Arc<dyn Supervisor>,
    ) -> Self {
        Self {
            options,
            environment,
            routines: Routines::default(),
            warm_up_lists,
            unrestricted_depth: false,
            is_every_call_seen: supervisor.sees_every_call(),
            supervisor,
            clears: Mutex::default(),
        }
    }

    /// Whether to take the fast paths, or their plain twins.
    #[inline]
    pub fn fast_paths(&self) -> bool {
        self.options.style.optimize
    }

    /// The resources that its shaders reach.
    #[inline]
    pub fn directory(&self) -> &Arc<Directory> {
        &self.environment.directory
    }

    /// The flag that makes running shaders return.
    #[inline]
    pub fn stop_flag(&self) -> &AtomicBool {
        &self.environment.stop
    }

    /// Whether that is raised.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stop_flag().load(Relaxed)
    }

    /// Fails once the device is stopped, with the supervisor's reason if it has one.
    #[inline]
    pub fn check(&self) -> Result<()> {
        let cause = || self.supervisor.verdict().unwrap_or_else(|| "its work was stopped".into());
        if self.is_stopped() { Err(Error::DeviceLost(cause())) } else { Ok(()) }
    }

    /// The routine of `shader` for a key and some textures. `make` links and compiles it, unless `cache` has it or there
    /// is no room for that. It is named for the first pipeline that asks for it.
    pub fn routine<K: Clone + Hash + Eq, R>(
        &self,
        cache: &WeakCache<K, R>,
        pipeline: &Label,
        (shader, key, classes): (&Shader, &K, &TextureClasses),
        make: impl Fn(&Options) -> Result<R>,
    ) -> Result<Arc<R>> {
        cache.get((shader.clone(), key.clone(), classes.clone()), || {
            crate::context::linking::require_to_link(shader, classes)?;
            let options = Options { pipeline: Some(pipeline.to_string()), ..self.options.clone() };
            let mut made = None;
            self.supervisor.compile(pipeline, shader, &mut || made = Some(make(&options)));
            made.expect("a supervisor runs what it is given")
        })
    }

    /// Makes one call of a routine that holds `shader`, under the supervisor where it has to be.
    #[inline(always)]
    pub fn shade(
        &self,
        pipeline: &Label,
        shader: Option<&Shader>,
        scratch: &mut Scratch,
        mut call: impl FnMut(&mut Scratch),
    ) {
        if self.is_every_call_seen || shader.is_some_and(Shader::has_loops) {
            self.supervisor.call(pipeline, shader, scratch, &mut call);
        } else {
            call(scratch);
        }
    }

    /// The words of the texel that a clear leaves. Encoding one takes longer than a small pass.
    pub fn clear_words(&self, format: Format, value: [u32; 4]) -> [u32; 4] {
        let mut clears = self.clears.lock();
        if clears.len() == KEPT_CLEARS {
            clears.clear();
        }
        *clears.entry((format, value)).or_insert_with(|| encode_constant(format, value))
    }
}
