//! Query pools, as the host sees them.

use crate::abi::{Allocator, Object, Out, array, enumerate, out_array};
use crate::error::Result;
use ash::vk;
use gpu_core::os::clock;
use gpu_runtime::{QueryKind, QueryPool};
use std::ffi::c_void;

pub fn create_pool(
    _: vk::Device,
    info: &vk::QueryPoolCreateInfo,
    allocator: Allocator,
    out: Out<vk::QueryPool>,
) -> Result {
    let kind = match info.query_type {
        vk::QueryType::OCCLUSION => QueryKind::Occlusion,
        vk::QueryType::TIMESTAMP => QueryKind::Timestamp,
        vk::QueryType::PIPELINE_STATISTICS => QueryKind::Statistics(info.pipeline_statistics),
        vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => QueryKind::Captured,
        vk::QueryType::PRIMITIVES_GENERATED_EXT => QueryKind::Generated,
        vk::QueryType::MESH_PRIMITIVES_GENERATED_EXT => QueryKind::MeshPrimitives,
        other => QueryKind::Structure(crate::structure::property(other)?),
    };
    out.create(allocator, QueryPool::new(kind, info.query_count)?)
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub unsafe fn results(
    device: Object<vk::Device>,
    pool: Object<vk::QueryPool>,
    first: u32,
    count: u32,
    size: usize,
    data: *mut c_void,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> Result<vk::Result> {
    // SAFETY: `data` has room for `size` bytes, which are not zero here.
    let out = if size == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(data.cast(), size) } };
    let available = device.raw().query_results(&pool, first..first.saturating_add(count), out, stride, flags)?;
    Ok(if available { vk::Result::SUCCESS } else { vk::Result::NOT_READY })
}

pub fn reset(device: Object<vk::Device>, pool: Object<vk::QueryPool>, first: u32, count: u32) {
    device.settle(pool.reset(first, count));
}

pub unsafe fn time_domains(_: vk::PhysicalDevice, count: &mut u32, out: *mut vk::TimeDomainKHR) -> Result<vk::Result> {
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate(&[&[vk::TimeDomainKHR::DEVICE], clock::DOMAINS].concat(), count, out) })
}

pub unsafe fn calibrated_timestamps(
    device: Object<vk::Device>,
    count: u32,
    infos: *const vk::CalibratedTimestampInfoKHR,
    out: *mut u64,
    deviation: Out<u64>,
) -> Result {
    let start = clock::monotonic();
    // SAFETY: both arrays have `count` elements.
    for (info, out) in unsafe { array(infos, count).iter().zip(out_array(out, count)) } {
        *out = match info.time_domain {
            vk::TimeDomainKHR::DEVICE => device.raw().timestamp().as_nanos() as u64,
            domain => clock::ticks(domain),
        };
    }
    deviation.set((clock::monotonic() - start).as_nanos() as u64 + 1);
    Ok(())
}
