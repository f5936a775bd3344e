//! A process ends at once although a device lives and is busy. Windows has ended its threads before any clean-up runs.
#![cfg(windows)]
#![expect(clippy::undocumented_unsafe_blocks, reason = "each block is Vulkan calls on objects that the test has made")]

#[path = "driver/gpu.rs"]
#[expect(dead_code, reason = "the driver's tests use the rest")]
mod gpu;

use ash::vk;
use gpu::{Gpu, make};

const CHILD: &str = "TILEPIPE_TEST_CHILD";

#[test]
fn a_process_exits_while_its_queue_waits() {
    if std::env::var_os(CHILD).is_none() {
        let status = std::process::Command::new(std::env::current_exe().unwrap()).env(CHILD, "1").status().unwrap();
        return assert_eq!(status.code(), Some(42));
    }
    let gpu = Gpu::new();
    let (host, all) = (vk::PipelineStageFlags::HOST, vk::PipelineStageFlags::ALL_COMMANDS);
    unsafe {
        let never = make!(gpu, create_event, destroy_event, vk::EventCreateInfo::default());
        gpu.submit(|vk, commands| vk.cmd_wait_events(commands, &[never], host, all, &[], &[], &[]));
    }
    std::process::exit(42);
}
