//! Recording: checks each command, and keeps alive all that it names.
//!
//! An object is retained before the runtime learns its address, so even a command that fails leaves nothing dangling.

mod attachment;
mod capture;
mod count;
mod kernel;
mod pass;
mod rays;
mod recorder;
mod structure;
mod transfer;

pub use attachment::{Attachment, RenderPassDesc};
pub use pass::RenderPass;
pub use recorder::{CommandBuffer, Recorder};

use recorder::check_workgroups;
