//! Compiled routines, by key. Equal shaders share code across pipelines, and it is freed with the last of them.

use gpu_core::format::Format;
use gpu_shader::Shader;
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
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

/// Owns what it has made.
pub struct Cache<K, V>(Mutex<FxHashMap<K, Arc<V>>>);

/// Finds what some [`Cache`] still owns.
pub struct WeakCache<K, V>(Mutex<FxHashMap<K, Weak<V>>>);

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
    pub fn get(&self, key: K, make: impl FnOnce(&K) -> Arc<V>) -> Arc<V> {
        self.0.lock().entry(key).or_insert_with_key(make).clone()
    }
}

impl<K: Hash + Eq, V> WeakCache<K, V> {
    pub fn get(&self, shader: &Shader, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        if let Some(found) = self.0.lock().get(&key).and_then(Weak::upgrade) {
            return found;
        }
        let _span = crate::trace::named("compile", || format!("compile {shader}").into());
        let (made, mut entries) = (Arc::new(make()), self.0.lock());
        if entries.len() == entries.capacity() {
            entries.retain(|_, entry| entry.strong_count() > 0);
        }
        entries.insert(key, Arc::downgrade(&made));
        made
    }
}

#[derive(Default)]
pub struct Routines {
    pub vertex: WeakCache<(Shader, VertexKey, Recording, TextureClasses), VertexRoutine>,
    pub fragment: WeakCache<(Shader, FragmentKey, TextureClasses), FragmentRoutine>,
    pub compute: WeakCache<(Shader, TextureClasses), ComputeRoutine>,
    pub control: WeakCache<(Shader, ControlKey, TextureClasses), ControlRoutine>,
    pub evaluation: WeakCache<(Shader, EvaluationKey, TextureClasses), EvaluationRoutine>,
    pub geometry: WeakCache<(Shader, GeometryKey, TextureClasses), GeometryRoutine>,
    pub mesh: WeakCache<(Shader, MeshKey, TextureClasses), MeshRoutine>,
    pub projections: Cache<ProjectKey, ProjectRoutine>,
    pub rays: WeakCache<(Shader, u32, TextureClasses), RayRoutine>,
    pub tests: Cache<FragmentKey, FragmentRoutine>,
    pub rows: Cache<RowKey, RowRoutine>,
    pub tile_resolves: Cache<(Format, u32), TileResolveRoutine>,
}
