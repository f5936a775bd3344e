//! A window that nobody sees. It has no display, and so no pace.

use super::{Abilities, Frame, FrameShape, Showing, Window};
use crate::error::Result;
use ash::vk;
use gpu_core::memory::Backing;
use gpu_runtime::Memory;
use std::sync::Arc;

pub struct HeadlessWindow;

impl Window for HeadlessWindow {
    fn abilities(&self) -> Result<Option<Abilities>> {
        let composite_alpha = vk::CompositeAlphaFlagsKHR::OPAQUE | vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED;
        Ok(Some(Abilities { min_image_count: 2, composite_alpha, shows_within_present: false }))
    }

    fn create_frame(self: Arc<Self>, shape: FrameShape) -> Result<Box<dyn Frame>> {
        Ok(Box::new(Backing::from(Memory::with_headroom(shape.size_bytes as u64)?)))
    }
}

impl Frame for Backing {
    fn memory(&self) -> Backing {
        self.clone()
    }

    unsafe fn show(&self, _: &Showing) -> Result {
        Ok(())
    }
}
