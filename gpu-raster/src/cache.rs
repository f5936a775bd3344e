//! Compiled routines, by key. Equal shaders share code across pipelines, and it is freed with the last of them.

use crate::Label;
use gpu_core::Result;
use gpu_core::format::Format;
use gpu_shader::routine::compute::ComputeRoutine;
use gpu_shader::routine::fragment::{FragmentKey, FragmentRoutine};
use gpu_shader::routine::geometry::{GeometryKey, GeometryRoutine};
use gpu_shader::routine::mesh::{MeshKey, MeshRoutine};
use gpu_shader::routine::project::{ProjectKey, ProjectRoutine};
use gpu_shader::routine::rays::RayRoutine;
use gpu_shader::routine::resources::TextureClasses;
use gpu_shader::routine::tessellation::{ControlKey, ControlRoutine, EvaluationKey, EvaluationRoutine};
use gpu_shader::routine::transfer::{RowKey, RowRoutine, TileResolveRoutine};
use gpu_shader::routine::vertex::{Recording, VertexKey, VertexRoutine};
use gpu_shader::{Options, Shader};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

/// Owns what it has made.
pub struct Cache<K, V>(Mutex<FxHashMap<K, Arc<V>>>);

/// Finds the routine of a shader that some [`Cache`] still owns.
pub struct WeakCache<K, V>(Mutex<FxHashMap<Source<K>, Weak<V>>>);

/// All that the routine of a shader is made from.
type Source<K> = (Shader, K, TextureClasses);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K, V> Default for WeakCache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> Cache<K, V> {
    /// `make` runs outside the lock, so no thread waits for another's compiling. A failure is not kept.
    pub fn get(&self, key: K, make: impl FnOnce(&K) -> Result<Arc<V>>) -> Result<Arc<V>> {
        if let Some(found) = self.0.lock().get(&key) {
            return Ok(found.clone());
        }
        let made = make(&key)?;
        Ok(self.0.lock().entry(key).or_insert(made).clone())
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

impl<K: Hash + Eq, V> WeakCache<K, V> {
    /// `make` links and compiles `shader`, and is called only if there is room for that. The routine is named for the
    /// first pipeline that asks for it.
    pub fn get(
        &self,
        (options, pipeline): (Options, &Label),
        shader: &Shader,
        key: K,
        classes: &TextureClasses,
        make: impl FnOnce(&Options) -> Result<V>,
    ) -> Result<Arc<V>> {
        let key = (shader.clone(), key, classes.clone());
        if let Some(found) = self.0.lock().get(&key).and_then(Weak::upgrade) {
            return Ok(found);
        }
        let _span = crate::trace::named("compile", || format!("compile {shader} of {pipeline}").into());
        gpu_shader::room::require_to_link(shader, classes)?;
        let made = Arc::new(make(&Options { pipeline: Some(pipeline.to_string()), ..options })?);
        let mut entries = self.0.lock();
        if entries.len() == entries.capacity() {
            entries.retain(|_, entry| entry.strong_count() > 0);
        }
        entries.insert(key, Arc::downgrade(&made));
        Ok(made)
    }
}

#[derive(Default)]
pub struct Routines {
    pub vertex: WeakCache<(VertexKey, Recording), VertexRoutine>,
    pub fragment: WeakCache<FragmentKey, FragmentRoutine>,
    pub compute: WeakCache<(), ComputeRoutine>,
    pub control: WeakCache<ControlKey, ControlRoutine>,
    pub evaluation: WeakCache<EvaluationKey, EvaluationRoutine>,
    pub geometry: WeakCache<GeometryKey, GeometryRoutine>,
    pub mesh: WeakCache<MeshKey, MeshRoutine>,
    pub projections: Cache<ProjectKey, ProjectRoutine>,
    pub rays: WeakCache<u32, RayRoutine>,
    pub tests: Cache<FragmentKey, FragmentRoutine>,
    pub rows: Cache<RowKey, RowRoutine>,
    pub tile_resolves: Cache<(Format, u32), TileResolveRoutine>,
}
