//! Acceleration structures: built by the device and by the host, compacted, serialized, and bound.

use crate::compute::{COMPUTE, pipeline};
use crate::gpu::*;
use ash::khr::{acceleration_structure, deferred_host_operations};
use ash::vk::{self, AccelerationStructureTypeKHR as Level, Handle};

const WALL: [f32; 9] = [-1.0, -1.0, 2.0, -1.0, 3.0, 2.0, 3.0, -1.0, 2.0];
const PROBE: &str = "
    enable wgpu_ray_query;
    @group(0) @binding(0) var scene: acceleration_structure;
    @group(0) @binding(1) var<storage, read_write> found: u32;
    @compute @workgroup_size(1) fn main() {
        var query: ray_query;
        rayQueryInitialize(&query, scene, RayDesc(0, 1, 0, 100, vec3f(), vec3f(0, 0, 1)));
        while rayQueryProceed(&query) {}
        let hit = rayQueryGetCommittedIntersection(&query);
        found = select(0, u32(hit.t), hit.kind != RAY_QUERY_INTERSECTION_NONE);
    }";

struct Tracer {
    gpu: Gpu,
    khr: acceleration_structure::Device,
}

impl Tracer {
    fn new() -> Self {
        let gpu = Gpu::new();
        Self { khr: acceleration_structure::Device::new(&gpu.instance, &gpu.vk), gpu }
    }

    fn address(&self, buffer: &Buffer) -> u64 {
        unsafe { self.gpu.vk.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer.vk)) }
    }

    fn input(&self, words: &[u32]) -> vk::DeviceOrHostAddressConstKHR {
        vk::DeviceOrHostAddressConstKHR { device_address: self.address(&self.gpu.buffer(words)) }
    }

    fn structure(&self, size: u64) -> vk::AccelerationStructureKHR {
        let buffer = self.gpu.buffer(&vec![0xdead; 64 + size as usize / 4]);
        let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(buffer.vk).offset(256).size(size);
        let (khr, handle) = (
            self.khr.clone(),
            unsafe { self.khr.create_acceleration_structure(&info.ty(Level::GENERIC), None) }.unwrap(),
        );
        self.gpu.at_end(move |_| unsafe { khr.destroy_acceleration_structure(handle, None) });
        assert_eq!(self.reference(handle), self.address(&buffer) + 256);
        handle
    }

    fn reference(&self, structure: vk::AccelerationStructureKHR) -> u64 {
        let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(structure);
        unsafe { self.khr.get_acceleration_structure_device_address(&info) }
    }

    /// The build of a new structure, with room for 100 primitives.
    fn plan<'a>(
        &self,
        level: Level,
        geometry: &'a vk::AccelerationStructureGeometryKHR<'a>,
    ) -> vk::AccelerationStructureBuildGeometryInfoKHR<'a> {
        let info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(level)
            .geometries(std::slice::from_ref(geometry));
        let (mut sizes, place) = (Default::default(), vk::AccelerationStructureBuildTypeKHR::HOST_OR_DEVICE);
        unsafe { self.khr.get_acceleration_structure_build_sizes(place, &info, &[100], &mut sizes) };
        info.dst_acceleration_structure(self.structure(sizes.acceleration_structure_size))
    }

    /// A top level with one instance of `bottom`, which is moved by `x` along x and by 3 along z.
    fn place(&self, bottom: vk::AccelerationStructureKHR, x: f32) -> vk::AccelerationStructureKHR {
        let mut words = instance(self.reference(bottom));
        words[3] = x.to_bits();
        let placed = instances(self.input(&words));
        let top = self.plan(Level::TOP_LEVEL, &placed);
        self.build(top);
        top.dst_acceleration_structure
    }

    /// Builds a structure of one primitive.
    fn build(&self, info: vk::AccelerationStructureBuildGeometryInfoKHR) {
        let ranges = [gpu_ray::Range::default().primitive_count(1)];
        self.gpu
            .run(|_, commands| unsafe { self.khr.cmd_build_acceleration_structures(commands, &[info], &[&ranges]) });
    }

    /// The distance of what lies along z, or 0.
    fn probe(&self, top: vk::AccelerationStructureKHR) -> u32 {
        let (gpu, kinds) =
            (&self.gpu, [vk::DescriptorType::ACCELERATION_STRUCTURE_KHR, vk::DescriptorType::STORAGE_BUFFER]);
        let ((layout, set), found, tops) = (gpu.set(&kinds), gpu.buffer(&[99]), [top]);
        let mut given = vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&tops);
        let range = [vk::DescriptorBufferInfo::default().buffer(found.vk).range(vk::WHOLE_SIZE)];
        let write = |binding: u32| {
            vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(kinds[binding as usize])
        };
        gpu.run(|vk, commands| unsafe {
            vk.update_descriptor_sets(
                &[write(0).descriptor_count(1).push_next(&mut given), write(1).buffer_info(&range)],
                &[],
            );
            vk.cmd_bind_pipeline(commands, COMPUTE, pipeline(gpu, gpu.shader(PROBE), layout).unwrap());
            vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
            vk.cmd_dispatch(commands, 1, 1, 1);
        });
        found.read()[0]
    }
}

fn triangles<'a>(vertices: vk::DeviceOrHostAddressConstKHR) -> vk::AccelerationStructureGeometryKHR<'a> {
    let data = vk::AccelerationStructureGeometryTrianglesDataKHR::default().vertex_data(vertices).vertex_stride(12);
    let triangles = data.vertex_format(vk::Format::R32G32B32_SFLOAT).index_type(vk::IndexType::NONE_KHR).max_vertex(2);
    let geometry = vk::AccelerationStructureGeometryKHR::default().flags(vk::GeometryFlagsKHR::OPAQUE);
    geometry.geometry(vk::AccelerationStructureGeometryDataKHR { triangles })
}

fn instances<'a>(data: vk::DeviceOrHostAddressConstKHR) -> vk::AccelerationStructureGeometryKHR<'a> {
    let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
    let geometry = vk::AccelerationStructureGeometryKHR::default().geometry_type(vk::GeometryTypeKHR::INSTANCES);
    geometry.geometry(vk::AccelerationStructureGeometryDataKHR { instances })
}

/// An instance that is moved by 3 along z.
fn instance(reference: u64) -> Vec<u32> {
    let matrix = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 3.0].map(f32::to_bits);
    [&matrix[..], &[0xff << 24, 0, reference as u32, (reference >> 32) as u32]].concat()
}

fn on_host<T>(items: &[T]) -> vk::DeviceOrHostAddressConstKHR {
    vk::DeviceOrHostAddressConstKHR { host_address: items.as_ptr().cast() }
}

#[test]
fn the_device_builds_measures_and_compacts() {
    let tracer @ Tracer { gpu, khr } = &Tracer::new();
    let (wall, kind) =
        (triangles(tracer.input(&WALL.map(f32::to_bits))), vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR);
    let (bottom, queries, mut size) = (tracer.plan(Level::BOTTOM_LEVEL, &wall), gpu.queries(kind, 1), [0u64]);
    let ranges = tracer.address(&gpu.buffer(&[1, 0, 0, 0]));
    gpu.run(|_, commands| unsafe {
        khr.cmd_build_acceleration_structures_indirect(commands, &[bottom], &[ranges], &[16], &[&[100]]);
        khr.cmd_write_acceleration_structures_properties(
            commands,
            &[bottom.dst_acceleration_structure],
            kind,
            queries,
            0,
        );
    });
    unsafe { gpu.vk.get_query_pool_results(queries, 0, &mut size, vk::QueryResultFlags::TYPE_64) }.unwrap();
    let compact = tracer.structure(size[0]);
    let copy = vk::CopyAccelerationStructureInfoKHR::default().src(bottom.dst_acceleration_structure).dst(compact);
    let placed = instances(tracer.input(&instance(tracer.reference(compact))));
    let top = tracer.plan(Level::TOP_LEVEL, &placed);
    gpu.run(|_, commands| unsafe {
        khr.cmd_copy_acceleration_structure(commands, &copy.mode(vk::CopyAccelerationStructureModeKHR::COMPACT));
        khr.cmd_build_acceleration_structures(commands, &[top], &[&[gpu_ray::Range::default().primitive_count(1)]]);
    });
    let wrong = [vk::AccelerationStructureKHR::null(), compact, tracer.structure(1024)];
    assert_eq!(
        (size, tracer.probe(top.dst_acceleration_structure), wrong.map(|one| tracer.probe(one))),
        ([416], 5, [0; 3])
    );
}

#[test]
fn the_host_builds_and_serializes_with_a_version() {
    let tracer @ Tracer { gpu, khr } = &Tracer::new();
    let (deferred, none) =
        (deferred_host_operations::Device::new(&gpu.instance, &gpu.vk), vk::DeferredOperationKHR::null());
    let (wall, one) = (triangles(on_host(&WALL)), [gpu_ray::Range::default().primitive_count(1)]);
    let bottom = tracer.plan(Level::BOTTOM_LEVEL, &wall);
    let words = instance(bottom.dst_acceleration_structure.as_raw());
    let placed = instances(on_host(&words));
    let top = tracer.plan(Level::TOP_LEVEL, &placed);
    unsafe {
        let operation = deferred.create_deferred_operation(None).unwrap();
        assert_eq!(
            khr.build_acceleration_structures(operation, &[bottom], &[&one]),
            Err(vk::Result::OPERATION_NOT_DEFERRED_KHR)
        );
        assert_eq!(deferred.get_deferred_operation_result(operation), Ok(()));
        deferred.destroy_deferred_operation(operation, None);
        khr.build_acceleration_structures(none, &[top], &[&one]).unwrap();

        let (top, kind, mut size) =
            (top.dst_acceleration_structure, vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR, [0; 8]);
        khr.write_acceleration_structures_properties(&[top], kind, &mut size, 8).unwrap();
        let mut form = vec![0u64; usize::from_ne_bytes(size) / 8];
        let to = vk::DeviceOrHostAddressKHR { host_address: form.as_mut_ptr().cast() };
        khr.copy_acceleration_structure_to_memory(
            none,
            &vk::CopyAccelerationStructureToMemoryInfoKHR::default().src(top).dst(to),
        )
        .unwrap();
        assert_eq!([form[4], form[6], form[7]], [8 * form.len() as u64, 1, bottom.dst_acceleration_structure.as_raw()]);
        // The rounds change nothing, the release and the format.
        for (word, change, is_read) in [(0, 0, true), (1, 1 << 40, true), (3, 1 << 40, false)] {
            let mut form = form.clone();
            form[word] ^= change;
            let version = vk::AccelerationStructureVersionInfoKHR::default()
                .version_data(bytemuck::from_bytes(bytemuck::cast_slice(&form[..4])));
            let verdict = khr.get_device_acceleration_structure_compatibility(&version);
            let copy = vk::CopyMemoryToAccelerationStructureInfoKHR::default()
                .src(on_host(&form))
                .dst(tracer.structure(form[5]));
            khr.copy_memory_to_acceleration_structure(none, &copy).unwrap();
            let is_compatible = verdict == vk::AccelerationStructureCompatibilityKHR::COMPATIBLE;
            assert_eq!((is_compatible, tracer.probe(copy.dst)), if is_read { (true, 5) } else { (false, 0) });
        }
    }
}

#[test]
fn structures_are_made_on_a_buffer_that_is_bound_later() {
    let tracer @ Tracer { gpu, khr } = &Tracer::new();
    let usage = vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
    unsafe {
        let buffer = make!(gpu, create_buffer, destroy_buffer, vk::BufferCreateInfo::default().size(4096).usage(usage));
        let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(buffer).size(2048).ty(Level::GENERIC);
        let [bottom, top] = [0, 2048].map(|at| khr.create_acceleration_structure(&info.offset(at), None).unwrap());
        assert_eq!(khr.create_acceleration_structure(&info.offset(2304), None), Err(vk::Result::ERROR_UNKNOWN));
        gpu.vk.bind_buffer_memory(buffer, gpu.memory(gpu.vk.get_buffer_memory_requirements(buffer)), 0).unwrap();

        let start = gpu.vk.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
        assert_eq!([bottom, top].map(|one| tracer.reference(one)), [start, start + 2048]);
        let wall = triangles(tracer.input(&WALL.map(f32::to_bits)));
        tracer.build(tracer.plan(Level::BOTTOM_LEVEL, &wall).dst_acceleration_structure(bottom));
        let placed = instances(tracer.input(&instance(start)));
        tracer.build(tracer.plan(Level::TOP_LEVEL, &placed).dst_acceleration_structure(top));
        assert_eq!(tracer.probe(top), 5);
        [bottom, top].into_iter().for_each(|one| khr.destroy_acceleration_structure(one, None));
    }
}

/// Release 0.1.0 wrote the file, which is never rewritten. Its triangle `i` of 64 lies at x = i and z = i + 1.
#[test]
fn a_file_of_version_1_is_compatible_and_gives_its_hits() {
    let file: Vec<u32> = include_bytes!("structure-1.bin").chunks(4).map(bytemuck::pod_read_unaligned).collect();
    let tracer @ Tracer { gpu, khr } = &Tracer::new();
    let header = bytemuck::from_bytes(bytemuck::cast_slice(&file[..8]));
    let version = vk::AccelerationStructureVersionInfoKHR::default().version_data(header);
    let verdict = unsafe { khr.get_device_acceleration_structure_compatibility(&version) };
    assert_eq!(verdict, vk::AccelerationStructureCompatibilityKHR::COMPATIBLE);

    let bottom = tracer.structure(file[10].into());
    let copy = vk::CopyMemoryToAccelerationStructureInfoKHR::default().src(tracer.input(&file)).dst(bottom);
    gpu.run(|_, commands| unsafe { khr.cmd_copy_memory_to_acceleration_structure(commands, &copy) });
    for triangle in [0, 17, 63] {
        assert_eq!(tracer.probe(tracer.place(bottom, -(triangle as f32))), triangle + 1 + 3);
    }
}
