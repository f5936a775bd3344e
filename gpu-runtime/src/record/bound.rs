//! What a command buffer is known to have bound. Engines bind the same objects again for each draw, and such commands
//! are not recorded: recording and replaying are serial, and a draw with the state of the last one is cheaper to list.

use crate::arguments::BindPoint;
use crate::{DescriptorSet, GraphicsPipeline, Ref};
use gpu_core::limits::{MAX_DESCRIPTOR_SETS, MAX_VERTEX_BUFFERS};
use gpu_core::memory::Span;

/// `None` is for what is not known.
#[derive(Default)]
pub(super) struct Bound {
    pub graphics: Option<Ref<GraphicsPipeline>>,
    /// By bind point. Sets with dynamic offsets are not noted.
    pub sets: [[Option<Ref<DescriptorSet>>; MAX_DESCRIPTOR_SETS]; BindPoint::COUNT],
    pub vertex_buffers: [Option<Span>; MAX_VERTEX_BUFFERS],
    /// With the bytes of an index.
    pub indices: Option<(Span, u8)>,
}

/// Notes that `value` is bound in `place`, and says whether it already was.
#[inline]
pub(super) fn is_repeated<T: Copy + PartialEq>(place: &mut Option<T>, value: T) -> bool {
    place.replace(value) == Some(value)
}
