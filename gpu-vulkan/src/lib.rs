//! The Vulkan driver of tilepipe: a thin rim of entry points over `gpu-runtime`.
//!
//! The driver trusts the application for what it cannot check, namely that handles are live and that pointers lead to
//! as much as their counts say. Safety comments call this promise *valid usage*. Ranges, limits and features are
//! checked, and a failure is a Vulkan error with one line on stderr.

mod abi;
mod commands;
mod debug;
mod descriptor;
mod device;
mod entry_points;
mod error;
mod exports;
mod extensions;
#[cfg(target_os = "linux")]
mod external;
#[cfg(feature = "wgpu")]
mod for_wgpu;
mod generated;
mod instance;
mod linked;
mod mailbox;
mod objects;
mod offer;
mod physical;
mod pipeline;
mod private_data;
mod query;
mod queue;
mod registry;
mod render_pass;
mod resource;
mod structure;
mod sync;
mod wsi;

pub use exports::{
    vk_icdGetInstanceProcAddr, vk_icdGetPhysicalDeviceProcAddr, vk_icdNegotiateLoaderICDInterfaceVersion,
};
#[cfg(feature = "wgpu")]
pub use for_wgpu::wgpu_adapter;
pub use linked::entry;
pub use physical::API_VERSION;
