//! One device's shaders cannot reach the memory of another.

use super::*;
use crate::structures::{XYZ, wall};

/// Traces through every address that a small process can have, and keeps the distance of each hit.
const PROBE: &str = "#version 460
    #extension GL_EXT_ray_query : require
    #extension GL_EXT_ray_tracing : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Found { float distances[]; };
    void main() {
        rayQueryEXT query;
        uvec2 address = uvec2(0, gl_GlobalInvocationID.x);
        rayQueryInitializeEXT(query, accelerationStructureEXT(address), 0, 0xff, vec3(0), 0, vec3(0, 0, 1), 100);
        rayQueryProceedEXT(query);
        if (rayQueryGetIntersectionTypeEXT(query, true) != 0) distances[address.y] = rayQueryGetIntersectionTEXT(query, true);
    }";

#[test]
fn a_pipeline_that_uses_device_addresses_is_refused() -> Result<()> {
    let store = "#version 460
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Word { uint word; };
        void main() { Word(uvec2(0, gl_GlobalInvocationID.x)).word = 0; }";
    let device = Device::new()?;
    for source in [store, PROBE] {
        let shader = compile_glsl("comp", "vulkan1.2", source).compute("main")?;
        refused(device.create_compute_pipeline(&shader), "a device address in the compute shader \"main\"");
    }
    Ok(())
}

fn scene(device: &Device, distance: f32) -> Result<TopLevel> {
    let vertices = device.create_buffer_from(&wall(distance))?;
    let mesh = device.create_bottom_level(&[Geometry::triangles(&vertices, XYZ, 12)])?;
    let top = device.create_top_level(&[Instance::new(&mesh)])?;
    device.wait_idle().map(|()| top)
}

#[test]
fn a_forged_structure_finds_only_those_of_its_own_device() -> Result<()> {
    // The first words of OpConvertUToAccelerationStructureKHR and OpCopyObject. With the second the module is not valid,
    // and does not declare what it does.
    const CONVERT: u32 = 4 << 16 | 4447;
    const COPY: u32 = 4 << 16 | 83;
    let mut words: Vec<u32> = test_modules::glsl("comp", "--target-env vulkan1.2", PROBE);
    *words.iter_mut().find(|word| **word == CONVERT).unwrap() = COPY;
    let shader = ShaderModule::from_spirv(bytemuck::cast_slice(&words))?.compute("main")?;

    let device = Device::new()?;
    let _scenes = [scene(&device, 2.0)?, scene(&Device::new()?, 3.0)?];
    let distances = device.create_buffer(4 * 4096)?;
    run(&device, |recorder| {
        recorder.bind_set(0, &device.descriptor_set().buffer(0, &distances).build()?)?;
        recorder.dispatch(&device.create_compute_pipeline(&shader)?, [4096 / 64, 1, 1])
    })?;
    let hits: Vec<f32> = distances.read()?.into_iter().filter(|&distance| distance != 0.0).collect();
    assert_eq!(hits, [2.0]);
    Ok(())
}
