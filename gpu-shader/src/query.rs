//! The state of ray queries, and the Rust that a shader calls to move them on.
//!
//! A query lives in private memory, which a malformed shader can overwrite. So every bit pattern is harmless.

use crate::environment::Environment;
use crate::ir::{LANES, Lanes};
use crate::placement::Placement;
use bytemuck::{Pod, Zeroable};
use gpu_ray::{Scenes, Walks, kinds, lanes_where};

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
    pub placements: [Placement; LANES],
    pub walks: Walks,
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
    /// Fills the instances of the placements. It takes whether the committed hit is meant.
    FindInstances,
    /// The same for their vertices.
    FindVertices,
}

impl Query {
    /// A `HostFunction`.
    ///
    /// # Safety
    /// `action` is an [`Action`], `query` has room for a query, `environment` is the device's, and work is running.
    pub unsafe extern "C" fn call(action: usize, query: *mut u8, environment: *mut u8, _: bool) {
        use Action::*;
        let action = [Proceed, Confirm, Generate, Terminate, FindInstances, FindVertices][action];
        // SAFETY: the reader passes a query in private memory, and the pointer at the start of the shader's table.
        let (query, environment) = unsafe { (&mut *query.cast::<Self>(), &*environment.cast::<Environment>()) };
        // SAFETY: a shader runs only as part of marked work.
        let scenes = unsafe { Scenes::new(&environment.directory, &environment.stop) };
        query.perform(action, scenes);
    }

    fn perform(&mut self, action: Action, scenes: Scenes) {
        let lanes = lanes_where(|lane| (self.mask[lane] & self.is_started[lane]).cast_signed() < 0);
        let walks = &mut self.walks;
        match action {
            Action::Proceed => {
                let found = walks.proceed(scenes, lanes);
                self.operand = std::array::from_fn(|lane| if found & 1 << lane != 0 { u32::MAX } else { 0 });
            }
            Action::Confirm => walks.confirm(lanes),
            Action::Generate => _ = walks.generate(lanes, &self.operand.map(f32::from_bits)),
            Action::Terminate => walks.terminate(lanes),
            Action::FindInstances | Action::FindVertices => {
                let hits = if self.operand[0] != 0 { &walks.committed } else { &walks.candidates };
                let find = match action {
                    Action::FindInstances => Placement::find_instances,
                    _ => Placement::find_vertices,
                };
                find(&mut self.placements, scenes, &walks.rays, hits, lanes & !hits.of_kind(kinds::NONE));
            }
        }
    }
}
