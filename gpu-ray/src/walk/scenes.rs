//! What rays walk through.

use crate::tree::{Link, Record, Tree};
use crate::{HitLanes, Instance, Kind, Place, RayLanes};
use gpu_core::directory::Directory;
use std::sync::atomic::AtomicBool;

/// Every structure of one device.
#[derive(Clone, Copy)]
pub struct Scenes<'a> {
    pub(super) directory: &'a Directory,
    pub(super) stop: &'a AtomicBool,
    pub(super) is_plain: bool,
}

impl<'a> Scenes<'a> {
    /// Walks end early once `stop` is raised.
    ///
    /// # Safety
    /// Work is marked as running in `directory` while this is in use.
    pub unsafe fn new(directory: &'a Directory, stop: &'a AtomicBool) -> Self {
        Self { directory, stop, is_plain: false }
    }

    /// Keeps to the vector instructions that every CPU of the target has. The results are the same.
    pub fn plain(self) -> Self {
        Self { is_plain: true, ..self }
    }

    #[inline(always)]
    pub(super) fn top(self, rays: &RayLanes, lane: usize) -> Option<Tree> {
        let address = u64::from(rays.structure[1][lane]) << 32 | u64::from(rays.structure[0][lane]);
        // SAFETY: the promise of `new`.
        let room = unsafe { Place::Device(address).bytes(self.directory) };
        Tree::open(room).filter(|tree| tree.kind == Kind::Instances)
    }

    #[inline(always)]
    pub(super) fn bottom(self, record: &Record) -> Option<Tree> {
        // SAFETY: the promise of `new`.
        unsafe { Tree::bottom(self.directory, record.reference) }
    }

    /// The transforms of the instance that the hit of `lane` belongs to, or zeros.
    #[inline]
    pub fn instance(self, rays: &RayLanes, hits: &HitLanes, lane: usize) -> Instance {
        let record = self.top(rays, lane).and_then(|tree| tree.record(hits.instance[lane]));
        record.map_or_else(Instance::default, |record| record.transforms)
    }

    /// The vertices of the triangle that `lane` has hit, in the space of its instance.
    pub fn vertices(self, rays: &RayLanes, hits: &HitLanes, lane: usize) -> Option<[[f32; 3]; 3]> {
        let record = self.top(rays, lane)?.record(hits.instance[lane])?;
        let (link, triangle) = Link::at_place(hits.place[lane]);
        let leaf = self.bottom(&record).filter(|tree| tree.kind == Kind::Triangles)?.leaf(link)?;
        // SAFETY: the leaf is of triangles.
        Some([0, 1, 2].map(|vertex| [0, 1, 2].map(|axis| unsafe { leaf.coordinate(vertex, axis, triangle) })))
    }
}
