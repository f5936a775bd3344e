//! What rays walk through.

use crate::tree::Tree;
use crate::{Hit, Instance, Kind, Place, Ray};
use gpu_core::directory::Directory;
use std::sync::atomic::AtomicBool;

/// What rays that walk together do with a box, or with a triangle that is not opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonOpaque {
    /// The triangle counts and the box does not, as where there is no any-hit or intersection shader.
    Accept,
    /// It is a candidate, at which the ray stops.
    Stop,
}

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
    pub(super) fn top(self, ray: &Ray) -> Option<Tree> {
        let address = u64::from(ray.structure[1]) << 32 | u64::from(ray.structure[0]);
        // SAFETY: the promise of `new`.
        let room = unsafe { Place::Device(address).bytes(self.directory) };
        Tree::open(room).filter(|tree| tree.kind == Kind::Instances)
    }

    /// The transforms of the instance that `hit` belongs to, or zeros.
    #[inline]
    pub fn instance(self, ray: &Ray, hit: &Hit) -> Instance {
        self.top(ray).and_then(|tree| tree.record(hit.place)).map_or_else(Instance::default, |record| record.transforms)
    }
}
