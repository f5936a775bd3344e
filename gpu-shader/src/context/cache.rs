//! Compiled routines, by key. Equal shaders share code across pipelines, and it is freed with the last of them.

use crate::Shader;
use crate::routine::compute::ComputeRoutine;
use crate::routine::fragment::{FragmentKey, FragmentRoutine};
use crate::routine::geometry::{GeometryKey, GeometryRoutine};
use crate::routine::mesh::{MeshKey, MeshRoutine};
use crate::routine::project::{ProjectKey, ProjectRoutine};
use crate::routine::rays::RayRoutine;
use crate::routine::resources::TextureClasses;
use crate::routine::tessellation::{ControlKey, ControlRoutine, EvaluationKey, EvaluationRoutine};
use crate::routine::transfer::{RowKey, RowRoutine, TileResolveRoutine};
use crate::routine::vertex::{Recording, VertexKey, VertexRoutine};
use gpu_core::Result;
use gpu_core::format::Format;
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

    /// Whether it has made nothing yet.
    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

impl<K: Hash + Eq, V> WeakCache<K, V> {
    pub(super) fn get(&self, key: Source<K>, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        if let Some(found) = self.0.lock().get(&key).and_then(Weak::upgrade) {
            return Ok(found);
        }
        let made = Arc::new(make()?);
        let mut entries = self.0.lock();
        if entries.len() == entries.capacity() {
            entries.retain(|_, entry| entry.strong_count() > 0);
        }
        entries.insert(key, Arc::downgrade(&made));
        Ok(made)
    }
}

/// The routines of one device, by their kind.
#[derive(Default)]
#[expect(missing_docs, reason = "each field is named for its kind")]
pub struct Routines {
    pub vertex: WeakCache<(VertexKey, Recording), VertexRoutine>,
    pub fragment: WeakCache<FragmentKey, FragmentRoutine>,
    pub compute: WeakCache<(), ComputeRoutine>,
    pub control: WeakCache<ControlKey, ControlRoutine>,
    pub evaluation: WeakCache<EvaluationKey, EvaluationRoutine>,
    pub geometry: WeakCache<GeometryKey, GeometryRoutine>,
    pub mesh: WeakCache<MeshKey, MeshRoutine>,
    pub projections: Cache<ProjectKey, ProjectRoutine>,
    pub rays: WeakCache<(), RayRoutine>,
    pub tests: Cache<FragmentKey, FragmentRoutine>,
    pub rows: Cache<RowKey, RowRoutine>,
    pub tile_resolves: Cache<(Format, u32), TileResolveRoutine>,
}
