//! The state of ray queries, and the Rust that a shader calls to move them on.
//!
//! A query lives in private memory, which a malformed shader can overwrite. So every bit pattern is harmless.

use crate::environment::Environment;
use crate::ir::{LANES, Lanes};
use bytemuck::{Pod, Zeroable};
use gpu_ray::{Hit, Instance, Ray, Scenes, Walk};

/// Where the instance of a hit stands, and the ray as that instance sees it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Transforms {
    /// The two matrices.
    pub instance: Instance,
    /// The origin and the direction in the space of the instance.
    pub object_ray: [[f32; 3]; 2],
}

impl Transforms {
    /// Those of `hit`.
    #[inline]
    pub fn of(scenes: Scenes, ray: &Ray, hit: &Hit) -> Self {
        let instance = scenes.instance(ray, hit);
        Self { instance, object_ray: instance.object_ray(ray) }
    }

    /// Where a word of a matrix of four columns lies in a [`gpu_ray::Matrix`], which is by rows.
    pub(crate) fn matrix_offset(word: usize) -> usize {
        4 * (word % 3 * 4 + word / 3)
    }
}

/// One query variable, for all lanes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Query {
    /// Whether each lane has initialized it. Nothing else is cleared when a shader starts.
    pub is_started: Lanes,
    /// The lanes that a call is for.
    pub mask: Lanes,
    /// What a call takes or gives, besides.
    pub operand: Lanes,
    pub transforms: [Transforms; LANES],
    pub walks: [Walk; LANES],
}

const _: () = assert!(align_of::<Query>() <= size_of::<Lanes>());

/// What a shader asks of a query.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// Gives whether there is a candidate.
    Proceed,
    Confirm,
    /// Takes the distance.
    Generate,
    Terminate,
    /// Fills the transforms of the candidate.
    PlaceCandidate,
    /// Fills those of the committed hit.
    PlaceCommitted,
}

impl Query {
    /// A `HostFunction`.
    ///
    /// # Safety
    /// `action` is an [`Action`], `query` has room for a query, `environment` is the device's, and work is running.
    pub unsafe extern "C" fn call(action: usize, query: *mut u8, environment: *mut u8, _: bool) {
        use Action::*;
        let action = [Proceed, Confirm, Generate, Terminate, PlaceCandidate, PlaceCommitted][action];
        // SAFETY: the reader passes a query in private memory, and the pointer at the start of the shader's table.
        let (query, environment) = unsafe { (&mut *query.cast::<Self>(), &*environment.cast::<Environment>()) };
        // SAFETY: a shader runs only as part of marked work.
        let scenes = unsafe { Scenes::new(&environment.directory, &environment.stop) };
        query.perform(action, scenes);
    }

    fn perform(&mut self, action: Action, scenes: Scenes) {
        let mut meant = (0..LANES).map(|lane| ((self.mask[lane] & self.is_started[lane]) as i32) < 0);
        let walks = self.walks.each_mut().map(|walk| (meant.next() == Some(true)).then_some(walk));
        if let Action::Proceed = action {
            let found = u32::from(scenes.proceed_all(walks));
            self.operand = std::array::from_fn(|lane| (found >> lane & 1).wrapping_neg());
            return;
        }
        for (lane, walk) in walks.into_iter().enumerate().filter_map(|(lane, walk)| Some((lane, walk?))) {
            match action {
                Action::Confirm if walk.candidate.kind == Hit::TRIANGLE => walk.confirm(),
                Action::Generate if walk.candidate.kind == Hit::BOX => {
                    walk.generate(f32::from_bits(self.operand[lane]));
                }
                Action::Terminate => walk.terminate(),
                Action::PlaceCandidate if walk.candidate.kind != Hit::NONE => {
                    self.transforms[lane] = Transforms::of(scenes, &walk.ray, &walk.candidate);
                }
                Action::PlaceCommitted if walk.committed.kind != Hit::NONE => {
                    self.transforms[lane] = Transforms::of(scenes, &walk.ray, &walk.committed);
                }
                _ => {}
            }
        }
    }
}
