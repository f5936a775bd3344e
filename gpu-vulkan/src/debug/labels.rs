//! Labels among the commands of a buffer or of the queue. They appear in a trace.

use crate::abi::Object;
use ash::vk;
use gpu_runtime::Submission;
use gpu_runtime::trace::{self, Mark};

unsafe fn text(label: &vk::DebugUtilsLabelEXT) -> String {
    // SAFETY: the name of a label is null or a C string.
    unsafe { label.label_name_as_c_str() }.unwrap_or_default().to_string_lossy().into()
}

/// Where marks can be put.
pub trait Marked {
    fn mark(self, mark: impl FnOnce() -> Mark);
}

impl Marked for Object<vk::CommandBuffer> {
    fn mark(mut self, mark: impl FnOnce() -> Mark) {
        self.record(|raw| raw.mark(mark));
    }
}

impl Marked for Object<vk::Queue> {
    fn mark(self, mark: impl FnOnce() -> Mark) {
        if trace::is_on() {
            let (mark, mut batch) = (mark(), Submission::default());
            batch.call(move || mark.reach());
            // SAFETY: the batch names nothing. On a lost device the label is lost too.
            let _ = unsafe { self.raw.submit(batch) };
        }
    }
}

pub unsafe fn begin<T: Marked>(place: T, label: &vk::DebugUtilsLabelEXT) {
    // SAFETY: the name of the label is null or a C string.
    unsafe { place.mark(|| Mark::Begin(text(label))) }
}

pub fn end<T: Marked>(place: T) {
    place.mark(|| Mark::End);
}

pub unsafe fn insert<T: Marked>(place: T, label: &vk::DebugUtilsLabelEXT) {
    // SAFETY: the name of the label is null or a C string.
    unsafe { place.mark(|| Mark::Point(text(label))) }
}
