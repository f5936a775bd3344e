//! Acceleration structures, seen through a ray query.

use super::*;

pub const XYZ: vk::Format = vk::Format::R32G32B32_SFLOAT;
/// Traces along z from x = 0, 10 and 20. A box is hit at a distance of 0.5.
const PROBE: &str = "
    enable wgpu_ray_query;
    @group(0) @binding(0) var scene: acceleration_structure;
    @group(0) @binding(1) var<storage, read_write> found: array<vec2f>;
    @compute @workgroup_size(3) fn probe(@builtin(local_invocation_index) i: u32) {
        var query: ray_query;
        rayQueryInitialize(&query, scene, RayDesc(0, 1, 0, 100, vec3f(f32(i) * 10, 0, 0), vec3f(0, 0, 1)));
        while rayQueryProceed(&query) {
            if rayQueryGetCandidateIntersection(&query).kind == RAY_QUERY_INTERSECTION_AABB {
                rayQueryGenerateIntersection(&query, 0.5);
            }
        }
        let hit = rayQueryGetCommittedIntersection(&query);
        found[i] = select(vec2f(), vec2f(hit.t, f32(hit.instance_custom_data)), hit.kind != RAY_QUERY_INTERSECTION_NONE);
    }";

pub fn wall(z: f32) -> [[f32; 3]; 3] {
    [[-1.0, -1.0, z], [-1.0, 3.0, z], [3.0, -1.0, z]]
}

pub fn at(bottom: &BottomLevel, x: u32) -> Instance {
    Instance::new(bottom).custom_index(x).transform([
        [1.0, 0.0, 0.0, x as f32],
        [0.0, 1.0, 0.0, 0.0],
        [0.0, 0.0, 1.0, 0.0],
    ])
}

fn probe(recorder: &mut Recorder, device: &Device, set: DescriptorSetBuilder) -> Result<Buffer> {
    let found = device.create_buffer(24)?;
    recorder.bind_set(0, &set.buffer(1, &found).build()?)?;
    recorder.dispatch(&device.create_compute_pipeline(&ShaderModule::from_wgsl(PROBE)?.compute("probe")?)?, [1; 3])?;
    Ok(found)
}

#[test]
fn a_set_keeps_a_whole_scene_alive() -> Result<()> {
    let device = Device::new()?;
    let set = {
        let vertices = device.create_buffer_from(&[wall(1.0), wall(2.0), wall(3.0)])?;
        let plain = Geometry::triangles(&vertices, XYZ, 12);
        let last = plain.clone().indices(&device.create_buffer_from(&[6u16, 7, 8])?, vk::IndexType::UINT16);
        let mesh = device.create_bottom_level(&[plain.opaque(false), last])?;
        let cube =
            device.create_bottom_level(&[Geometry::boxes(&device.create_buffer_from(&[[-1.0f32; 3], [1.0; 3]])?)])?;
        // The write waits for the build, which has a copy.
        vertices.write(&[0u32; 27])?;
        let top = device.create_top_level(&[at(&mesh, 0).mask(2), at(&mesh, 10), at(&cube, 20)])?;
        device.descriptor_set().top_level(0, &top)
    };
    device.wait_idle()?;
    let found = run(&device, |recorder| probe(recorder, &device, set))?;
    assert_eq!(found.read::<[f32; 2]>()?, [[0.0, 0.0], [3.0, 10.0], [0.5, 20.0]]);
    Ok(())
}

#[test]
fn updates_run_in_order_with_other_commands() -> Result<()> {
    let device = Device::new()?;
    let vertices = device.create_buffer_from(&wall(1.0))?;
    let geometry = [Geometry::triangles(&vertices, XYZ, 12)];
    let mesh = device.create_bottom_level(&geometry)?;
    let top = device.create_top_level(&[at(&mesh, 10)])?;
    let set = device.descriptor_set().top_level(0, &top);
    let (before, after) = run(&device, |recorder| {
        let before = probe(recorder, &device, set.clone())?;
        recorder.update_buffer(&vertices, &wall(7.0))?;
        recorder.update_bottom_level(&mesh, &geometry)?;
        recorder.update_top_level(&top, &[at(&mesh, 20)])?;
        Ok((before, probe(recorder, &device, set)?))
    })?;
    assert_eq!(before.read::<f32>()?, [0.0, 0.0, 1.0, 10.0, 0.0, 0.0]);
    assert_eq!(after.read::<f32>()?, [0.0, 0.0, 0.0, 0.0, 7.0, 20.0]);
    Ok(())
}

#[test]
fn misuse_of_structures_is_refused() -> Result<()> {
    let device = Device::new()?;
    let bytes = device.create_buffer(72)?;
    let (triangles, boxes) = (Geometry::triangles(&bytes, XYZ, 12), Geometry::boxes(&bytes));
    let bottom = |geometry: Geometry| device.create_bottom_level(&[geometry]);
    let (mesh, empty) = (bottom(triangles.clone())?, device.create_bottom_level(&[])?);
    let top = device.create_top_level(&[at(&mesh, 0)])?;
    refused(device.create_bottom_level(&[triangles.clone(), boxes.clone()]), "of Triangles is given Boxes");
    refused(bottom(Geometry::triangles(&bytes, vk::Format::R8_UINT, 12)), "R8_UINT");
    refused(bottom(Geometry::triangles(&bytes, XYZ, 0)), "stride of 0");
    refused(bottom(Geometry::triangles(&bytes, XYZ, 16)), "not a whole number");
    refused(bottom(boxes.clone().indices(&bytes, vk::IndexType::UINT32)), "cannot have indices");
    refused(device.create_top_level(&[at(&mesh, 1 << 24)]), "does not fit 24 bits");
    refused(Device::new()?.create_top_level(&[at(&mesh, 0)]), "another device");
    refused(Device::new()?.create_bottom_level(&[triangles]), "another device");
    refused(Device::new()?.descriptor_set().top_level(0, &top).build(), "another device");
    let mut recorder = device.record();
    refused(recorder.update_bottom_level(&mesh, &[boxes]), "of [2] Triangles is updated with [3] Boxes");
    refused(recorder.update_top_level(&top, &[at(&empty, 0)]), "was not created with");
    refused(probe(&mut recorder, &device, device.descriptor_set().buffer(0, &bytes)), "the set has a buffer");
    Ok(())
}
