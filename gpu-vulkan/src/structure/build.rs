//! Builds and updates, on the device and on the host.

use super::{deferred, room_of};
use crate::abi::{Object, array};
use crate::error::Result;
use ash::vk;
use gpu_core::Error;
use gpu_ray::{Build, Geometry, IndexType, Kind, Place, Range, Shape, VertexFormat};
use gpu_runtime::{StructureCommand, try_collect_results};

type Info<'a> = vk::AccelerationStructureBuildGeometryInfoKHR<'a>;

/// What the addresses of a call mean.
pub type Space = fn(u64) -> Place;

/// Builds work in memory of their own. Programs make a buffer of the size that we give, which thus cannot be zero.
const SCRATCH_BYTES: u64 = 256;

/// # Safety
/// `info` follows valid usage.
unsafe fn geometries<'a>(
    info: &Info<'a>,
) -> impl ExactSizeIterator<Item = &'a vk::AccelerationStructureGeometryKHR<'a>> {
    let (flat, pointers) = (info.p_geometries, info.pp_geometries);
    // SAFETY: one of the two arrays is given, with `geometry_count` elements.
    (0..info.geometry_count as usize)
        .map(move |i| unsafe { &*if flat.is_null() { *pointers.add(i) } else { flat.add(i) } })
}

/// # Safety
/// `info` follows valid usage.
unsafe fn kind(info: &Info) -> Kind {
    // SAFETY: `info` has its count of geometries.
    match (info.ty, unsafe { geometries(info) }.next().map(|geometry| geometry.geometry_type)) {
        (vk::AccelerationStructureTypeKHR::TOP_LEVEL, _) | (_, Some(vk::GeometryTypeKHR::INSTANCES)) => Kind::Instances,
        (_, Some(vk::GeometryTypeKHR::AABBS)) => Kind::Boxes,
        _ => Kind::Triangles,
    }
}

/// Either kind of address, as a number.
pub fn number(address: vk::DeviceOrHostAddressConstKHR) -> u64 {
    // SAFETY: both fields are 64 plain bits.
    unsafe { address.device_address }
}

/// # Safety
/// `given` follows valid usage.
unsafe fn geometry(
    given: &vk::AccelerationStructureGeometryKHR,
    range: Range,
    space: Space,
) -> gpu_core::Result<Geometry> {
    // SAFETY: the type says which field of the union is set.
    let (shape, data, stride) = unsafe {
        match given.geometry_type {
            vk::GeometryTypeKHR::TRIANGLES => {
                let triangles = &given.geometry.triangles;
                let is_indexed = triangles.index_type != vk::IndexType::NONE_KHR;
                let index_type = is_indexed.then(|| IndexType::new(triangles.index_type)).transpose()?;
                let indices = index_type.map(|kind| (space(number(triangles.index_data)), kind));
                let transform = Some(number(triangles.transform_data)).filter(|&address| address != 0).map(space);
                let format = VertexFormat::new(triangles.vertex_format)?;
                (Shape::Triangles { format, indices, transform }, triangles.vertex_data, triangles.vertex_stride)
            }
            vk::GeometryTypeKHR::AABBS => (Shape::Boxes, given.geometry.aabbs.data, given.geometry.aabbs.stride),
            vk::GeometryTypeKHR::INSTANCES => match given.geometry.instances {
                all if all.array_of_pointers != vk::FALSE => {
                    (Shape::InstancePointers, all.data, size_of::<u64>() as u64)
                }
                all => (Shape::Instances, all.data, size_of::<vk::AccelerationStructureInstanceKHR>() as u64),
            },
            other => return Err(Error::Unsupported(format!("the geometry type {other:?}"))),
        }
    };
    let stride = stride.try_into().map_err(|_| Error::Invalid(format!("a geometry has a stride of {stride} bytes")))?;
    Ok(Geometry {
        shape,
        data: space(number(data)),
        stride,
        is_opaque: given.flags.contains(vk::GeometryFlagsKHR::OPAQUE),
        range,
    })
}

/// # Safety
/// `info` follows valid usage, and `ranges` is null or has one for each geometry.
unsafe fn build(info: &Info, ranges: *const Range, space: Space) -> gpu_core::Result<Build> {
    // SAFETY: `info` has its geometries, `ranges` is null or has one for each, and the structures are live.
    unsafe {
        let range = |index: usize| array(ranges, info.geometry_count).get(index).copied().unwrap_or_default();
        let all = geometries(info).enumerate().map(|(index, given)| geometry(given, range(index), space));
        let is_update = info.mode == vk::BuildAccelerationStructureModeKHR::UPDATE;
        Ok(Build {
            kind: kind(info),
            geometries: try_collect_results(all)?,
            source: is_update.then(|| room_of(info.src_acceleration_structure)),
            target: room_of(info.dst_acceleration_structure),
            is_hasty: info.flags.contains(vk::BuildAccelerationStructureFlagsKHR::PREFER_FAST_BUILD),
        })
    }
}

/// # Safety
/// The arrays follow valid usage.
unsafe fn command(
    count: u32,
    infos: *const Info,
    ranges: *const *const Range,
    space: Space,
) -> gpu_core::Result<StructureCommand> {
    // SAFETY: `infos` and `ranges` both have `count` elements, and each of those its geometries.
    let builds = unsafe {
        array(infos, count).iter().zip(array(ranges, count)).map(|(info, &ranges)| build(info, ranges, space))
    };
    try_collect_results(builds).map(StructureCommand::Build)
}

pub unsafe fn sizes(
    _: vk::Device,
    _: vk::AccelerationStructureBuildTypeKHR,
    info: &Info,
    counts: *const u32,
    out: &mut vk::AccelerationStructureBuildSizesInfoKHR,
) {
    // SAFETY: `info` has its geometries, and `counts` one number for each.
    let (kind, counts) = unsafe { (kind(info), array(counts, info.geometry_count)) };
    out.acceleration_structure_size = kind.max_size(counts.iter().copied().map(u64::from).sum());
    (out.build_scratch_size, out.update_scratch_size) = (SCRATCH_BYTES, SCRATCH_BYTES);
}

pub unsafe fn record(
    mut commands: Object<vk::CommandBuffer>,
    count: u32,
    infos: *const Info,
    ranges: *const *const Range,
) {
    // SAFETY: `infos` and `ranges` both have `count` elements, and each of those its geometries.
    commands.record(|raw| raw.structure_command(unsafe { command(count, infos, ranges, Place::Device) }?));
}

pub unsafe fn record_indirect(
    mut commands: Object<vk::CommandBuffer>,
    count: u32,
    infos: *const Info,
    addresses: *const u64,
    strides: *const u32,
    _max_counts: *const *const u32,
) {
    // SAFETY: each array has `count` elements, and each of `infos` its geometries.
    commands.record(|raw| unsafe {
        let places = array(addresses, count).iter().zip(array(strides, count));
        array(infos, count).iter().zip(places).try_for_each(|(info, (&ranges, &stride))| {
            raw.structure_command(StructureCommand::BuildIndirect {
                build: build(info, std::ptr::null(), Place::Device)?,
                ranges,
                stride,
            })
        })
    });
}

pub unsafe fn on_host(
    device: Object<vk::Device>,
    operation: vk::DeferredOperationKHR,
    count: u32,
    infos: *const Info,
    ranges: *const *const Range,
) -> Result<vk::Result> {
    // SAFETY: both arrays have `count` elements, and the host addresses in them lead to what they describe.
    unsafe { device.raw().run_on_host(&command(count, infos, ranges, Place::Host)?)? };
    Ok(deferred::finished(operation))
}
