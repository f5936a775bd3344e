//! Launches of ray-tracing pipelines.

use super::Commands;
use ash::vk::StridedDeviceAddressRegionKHR as Region;
use gpu_runtime::Launch;
use gpu_runtime::rays::{BindingTable, TableRegion};

fn table(generation: &Region, others: [&Region; 3]) -> BindingTable {
    let [miss, hit, callable] = others.map(|own| TableRegion { address: own.device_address, stride: own.stride });
    BindingTable { generation: generation.device_address, miss, hit, callable }
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn direct(
    mut commands: Commands,
    generation: &Region,
    miss: &Region,
    hit: &Region,
    callable: &Region,
    width: u32,
    height: u32,
    depth: u32,
) {
    let table = table(generation, [miss, hit, callable]);
    commands.record(|raw| raw.trace_rays(Launch::Direct { table, size: [width, height, depth] }));
}

pub fn sized(mut commands: Commands, generation: &Region, miss: &Region, hit: &Region, callable: &Region, size: u64) {
    commands.record(|raw| raw.trace_rays(Launch::Sized { table: table(generation, [miss, hit, callable]), size }));
}

pub fn indirect(mut commands: Commands, address: u64) {
    commands.record(|raw| raw.trace_rays(Launch::Indirect(address)));
}

/// Frames are on the heap, and grow as they are needed.
pub fn set_stack_size(_: Commands, _: u32) {}
