//! The acceleration structures of a scene: a bottom level for each mesh of its objects, and one top level.

use crate::assets;
use crate::device::{Buffer, Device};
use crate::mesh::Vertex;
use crate::scene::Scene;
use anyhow::Result;
use ash::vk::{self, AccelerationStructureTypeKHR as Level, BufferUsageFlags as Usage};
use bytemuck::{Pod, Zeroable, cast_slice};
use glam::Vec4;
use std::collections::{BTreeMap, BTreeSet};

/// What a buffer needs for builds to read it.
pub const INPUT: Usage = Usage::from_raw(
    Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR.as_raw() | Usage::SHADER_DEVICE_ADDRESS.as_raw(),
);
/// The most that a device may ask of scratch memory.
const SCRATCH_ALIGNMENT: u64 = 256;

/// The `Object` of `world.glsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Object {
    tint: Vec4,
    vertices: u64,
    indices: u64,
}

/// A `VkAccelerationStructureInstanceKHR`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    rows: [Vec4; 3],
    index_and_mask: u32,
    group_and_flags: u32,
    bottom: u64,
}

/// A structure, with all that its build takes.
struct Structure {
    vk: vk::AccelerationStructureKHR,
    level: Level,
    geometry: [vk::AccelerationStructureGeometryKHR<'static>; 1],
    primitives: u32,
    scratch: u64,
}

/// The structures, each after those that it names.
pub struct World(Vec<Structure>);

impl Structure {
    /// # Safety
    /// The device has acceleration structures, and `geometry` suits `level`.
    unsafe fn new(
        gpu: &Device,
        level: Level,
        geometry: vk::AccelerationStructureGeometryKHR<'static>,
        primitives: u32,
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the geometry, and the buffers have the sizes that the device asks for.
        unsafe {
            let geometry = [geometry.flags(vk::GeometryFlagsKHR::OPAQUE)];
            let unbacked = Self { vk: Default::default(), level, geometry, primitives, scratch: 0 };
            let (on, mut sizes) = (vk::AccelerationStructureBuildTypeKHR::DEVICE, Default::default());
            gpu.structures.get_acceleration_structure_build_sizes(on, &unbacked.info(), &[primitives], &mut sizes);
            let buffer = |size: u64, usage| gpu.buffer(size as usize, usage | Usage::SHADER_DEVICE_ADDRESS);
            let storage = buffer(sizes.acceleration_structure_size, Usage::ACCELERATION_STRUCTURE_STORAGE_KHR)?;
            let scratch = buffer(sizes.build_scratch_size + SCRATCH_ALIGNMENT, Usage::STORAGE_BUFFER)?;
            let info = vk::AccelerationStructureCreateInfoKHR::default().ty(level).buffer(storage.vk);
            let vk = gpu.structures.create_acceleration_structure(&info.size(storage.bytes.len() as u64), None)?;
            Ok(Self { vk, scratch: scratch.address.next_multiple_of(SCRATCH_ALIGNMENT), ..unbacked })
        }
    }

    fn info(&self) -> vk::AccelerationStructureBuildGeometryInfoKHR<'_> {
        vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(self.level)
            .flags(vk::BuildAccelerationStructureFlagsKHR::PREFER_FAST_TRACE)
            .dst_acceleration_structure(self.vk)
            .geometries(&self.geometry)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address: self.scratch })
    }
}

fn place(buffer: &Buffer) -> vk::DeviceOrHostAddressConstKHR {
    vk::DeviceOrHostAddressConstKHR { device_address: buffer.address }
}

fn triangles((vertices, indices): &(Buffer, Buffer)) -> vk::AccelerationStructureGeometryKHR<'static> {
    let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
        .vertex_format(vk::Format::R32G32B32_SFLOAT)
        .vertex_data(place(vertices))
        .vertex_stride(size_of::<Vertex>() as u64)
        .max_vertex((vertices.bytes.len() / size_of::<Vertex>() - 1) as u32)
        .index_type(vk::IndexType::UINT32)
        .index_data(place(indices));
    let geometry = vk::AccelerationStructureGeometryKHR::default().geometry_type(vk::GeometryTypeKHR::TRIANGLES);
    geometry.geometry(vk::AccelerationStructureGeometryDataKHR { triangles })
}

fn instances(buffer: &Buffer) -> vk::AccelerationStructureGeometryKHR<'static> {
    let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(place(buffer));
    let geometry = vk::AccelerationStructureGeometryKHR::default().geometry_type(vk::GeometryTypeKHR::INSTANCES);
    geometry.geometry(vk::AccelerationStructureGeometryDataKHR { instances })
}

impl World {
    /// The structures, not yet built, and the buffer that tells shaders of each instance.
    ///
    /// # Safety
    /// The device has acceleration structures, the scene has objects, and `meshes` are triangles of the usage [`INPUT`].
    pub unsafe fn new(
        gpu: &Device,
        scene: &Scene,
        placed: &[assets::Placed],
        meshes: &BTreeMap<&str, (Buffer, Buffer)>,
    ) -> Result<(Self, Buffer)> {
        // SAFETY: the caller vouches for the device and the meshes.
        unsafe {
            let (mut structures, mut bottoms) = (Vec::new(), BTreeMap::new());
            for name in BTreeSet::from_iter(scene.object.iter().map(|object| object.mesh.as_str())) {
                let count = (meshes[name].1.bytes.len() / size_of::<[u32; 3]>()) as u32;
                let bottom = Structure::new(gpu, Level::BOTTOM_LEVEL, triangles(&meshes[name]), count)?;
                let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(bottom.vk);
                bottoms.insert(name, gpu.structures.get_acceleration_structure_device_address(&info));
                structures.push(bottom);
            }
            let describe = |placed: &assets::Placed| {
                let object = &scene.object[placed.object];
                let ((vertices, indices), bottom) = (&meshes[object.mesh.as_str()], bottoms[object.mesh.as_str()]);
                let rows = [0, 1, 2].map(|row| placed.transform.row(row));
                let flags = if object.cutout { vk::GeometryInstanceFlagsKHR::FORCE_NO_OPAQUE.as_raw() } else { 0 };
                (
                    Instance {
                        rows,
                        index_and_mask: 0xff << 24,
                        group_and_flags: flags << 24 | object.hit_group,
                        bottom,
                    },
                    Object { tint: placed.tint, vertices: vertices.address, indices: indices.address },
                )
            };
            let (list, objects): (Vec<_>, Vec<_>) = placed.iter().map(describe).unzip();
            let geometry = instances(&gpu.buffer_of(cast_slice(&list), INPUT)?);
            structures.push(Structure::new(gpu, Level::TOP_LEVEL, geometry, list.len() as u32)?);
            Ok((Self(structures), gpu.buffer_of(cast_slice(&objects), Usage::STORAGE_BUFFER)?))
        }
    }

    /// The top level.
    pub fn top(&self) -> vk::AccelerationStructureKHR {
        self.0[self.0.len() - 1].vk
    }

    /// Builds every structure from nothing.
    ///
    /// # Safety
    /// Called inside [`Device::submit`], outside a render pass.
    pub unsafe fn build(&self, gpu: &Device) {
        for structure in &self.0 {
            let range = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(structure.primitives);
            // SAFETY: the caller vouches for the command buffer, and `new` for the structure.
            unsafe {
                gpu.barrier(None);
                gpu.structures.cmd_build_acceleration_structures(gpu.commands, &[structure.info()], &[&[range]]);
            }
        }
    }
}
