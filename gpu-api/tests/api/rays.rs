//! Ray-tracing pipelines.

use super::structures::{XYZ, at, wall};
use super::*;

const COMMON: &str = "#extension GL_EXT_ray_tracing : require
    layout(binding = 0) uniform accelerationStructureEXT scene;
    layout(shaderRecordEXT) buffer Record { float own; };
    #define TRACE(miss, x) traceRayEXT(scene, 0, 255, 0, 1, miss, vec3(x, 0, 0), 0, vec3(0, 0, 1), 100, 0)\n";
/// Point `i` traces along z from x = 10 i, and has the miss shader `i - 3`.
const GENERATION: &str = "layout(binding = 1) buffer Found { float found[]; };
    layout(location = 0) rayPayloadEXT float value;
    void main() { uint i = gl_LaunchIDEXT.x; value = 0; TRACE(i - 3, 10 * i); found[i] = value + own; }";
const ANSWER: &str = "layout(location = 0) rayPayloadInEXT float value; void main() { value = own + gl_RayTmaxEXT; }";
const WGSL: &str = "enable wgpu_ray_tracing_pipeline;
    @group(0) @binding(0) var scene: acceleration_structure;
    @group(0) @binding(1) var<storage, read_write> found: array<f32>;
    var<ray_payload> sent: f32;
    var<incoming_ray_payload> value: f32;
    @ray_generation fn send(@builtin(ray_invocation_id) id: vec3u) {
        sent = 0;
        traceRay(scene, RayDesc(0, 255, 0, 100, vec3f(f32(id.x) * 10, 0, 0), vec3f(0, 0, 1)), &sent);
        found[id.x] = sent;
    }
    @any_hit @incoming_payload(value) fn touch() { value += 100; }
    @closest_hit @incoming_payload(value) fn hit(@builtin(ray_t_current_max) t: f32) { value += t; }
    @miss @incoming_payload(value) fn miss() { value = -1; }";

fn shader(ending: &str, source: &str) -> Shader {
    let module = compile_glsl(ending, "vulkan1.2", &format!("#version 460\n{COMMON}{source}"));
    let pick = match ending {
        "rgen" => ShaderModule::ray_generation,
        "rint" => ShaderModule::intersection,
        "rahit" => ShaderModule::any_hit,
        "rchit" => ShaderModule::closest_hit,
        "rmiss" => ShaderModule::miss,
        _ => ShaderModule::callable,
    };
    pick(&module, "main").unwrap()
}

fn group(shader: &Shader, own: f32) -> ShaderGroup {
    ShaderGroup::new(shader).data(&own)
}

fn start() -> RayPipelineDesc {
    RayPipelineDesc::new(group(&shader("rgen", GENERATION), 0.5))
}

/// Walls at z = 1 and 2 with hit group 0, then with group 1, and then a box with group 2. Nothing is opaque.
fn scene(device: &Device) -> Result<DescriptorSetBuilder> {
    let bottom = |geometry: Geometry| device.create_bottom_level(&[geometry.opaque(false)]);
    let walls = bottom(Geometry::triangles(&device.create_buffer_from(&[wall(1.0), wall(2.0)])?, XYZ, 12))?;
    let cube = bottom(Geometry::boxes(&device.create_buffer_from(&[[-1.0f32; 3], [9.0; 3]])?))?;
    let instances = [at(&walls, 0), at(&walls, 10).record_offset(1), at(&cube, 20).record_offset(2)];
    Ok(device.descriptor_set().top_level(0, &device.create_top_level(&instances)?))
}

/// The pipeline and the scene are dropped before the launch is submitted.
fn launch(device: &Device, desc: &RayPipelineDesc, width: u32) -> Result<Vec<f32>> {
    let found = device.create_buffer(4 * u64::from(width))?;
    run(device, |recorder| {
        recorder.bind_set(0, &scene(device)?.buffer(1, &found).build()?)?;
        recorder.trace_rays(&device.create_ray_pipeline(desc)?, [width, 1, 1])
    })?;
    found.read()
}

#[test]
fn each_stage_runs_with_the_data_of_its_group() -> Result<()> {
    let (closest, miss) = (shader("rchit", ANSWER), shader("rmiss", ANSWER));
    let skip_first = shader("rahit", "void main() { if (gl_PrimitiveID == 0) ignoreIntersectionEXT; }");
    let inside = shader("rint", "void main() { reportIntersectionEXT(own / 100, 0); }");
    let call = "layout(location = 0) rayPayloadInEXT float value; layout(location = 1) callableDataEXT float data;
        layout(push_constant) uniform Push { uint callee; };
        void main() { data = own; executeCallableEXT(callee, 1); value = data; }";
    let scale = shader("rcall", "layout(location = 1) callableDataInEXT float data; void main() { data *= own; }");
    let desc = start()
        .hit(group(&closest, 10.0))
        .hit(group(&closest, 0.0).with(&skip_first).data(&[20.0f32; 9]))
        .hit(group(&inside, 300.0).with(&closest))
        .miss(group(&miss, 40.0))
        .miss(ShaderGroup::default())
        .miss(group(&shader("rmiss", call), 6.0))
        .callable(group(&scale, 2.0))
        .callable(group(&scale, 7.0));
    for check in [false, true] {
        let device = Device::with_desc(&DeviceDesc::new().check(check))?;
        let (pipeline, found) = (device.create_ray_pipeline(&desc)?, device.create_buffer(28)?);
        run(&device, |recorder| {
            recorder.bind_set(0, &scene(&device)?.buffer(1, &found).build()?)?;
            refused(recorder.trace_rays(&pipeline, [7, 1, 1]), "4 bytes of push constants");
            recorder.push_constants(0, &1u32)?;
            recorder.trace_rays(&pipeline, [7, 0, 1])?;
            recorder.trace_rays(&pipeline, [7, 1, 1])
        })?;
        assert_eq!(found.read::<f32>()?, [11.5, 22.5, 303.5, 140.5, 0.5, 42.5, 0.5]);
    }
    Ok(())
}

#[test]
fn wgsl_has_four_of_the_stages() -> Result<()> {
    let module = ShaderModule::from_wgsl(WGSL)?;
    let desc = RayPipelineDesc::new(&module.ray_generation("send")?)
        .miss(&module.miss("miss")?)
        .hit(&module.closest_hit("hit")?)
        .hit(ShaderGroup::new(&module.any_hit("touch")?));
    let found = launch(&Device::new()?, &desc, 3)?;
    // The far wall is touched only if it is met first.
    assert!(matches!(found[..], [1.0, 100.0 | 200.0, -1.0]), "{found:?}");
    refused(module.intersection("hit"), "WGSL has no intersection shaders");
    Ok(())
}

#[test]
fn rays_nest_as_deep_as_the_pipeline_says() -> Result<()> {
    let nest = "layout(location = 0) rayPayloadInEXT float value; void main() { if (++value < own) TRACE(0, -50); }";
    let desc = start().miss(group(&shader("rmiss", nest), 3.0));
    assert_eq!(launch(&Device::new()?, &desc.clone().max_recursion_depth(3), 4)?[3], 3.5);
    refused(launch(&Device::new()?, &desc.max_recursion_depth(2), 4), "nest past 2");
    Ok(())
}

#[test]
fn misuse_of_ray_pipelines_is_refused() -> Result<()> {
    let (device, start, closest) = (Device::new()?, start(), shader("rchit", ANSWER));
    let create = |desc: RayPipelineDesc| device.create_ray_pipeline(&desc);
    let with_hit = |group| create(start.clone().hit(ShaderGroup::default()).hit(group));
    refused(create(RayPipelineDesc::new(ShaderGroup::default())), "no ray generation shader");
    refused(create(RayPipelineDesc::new(&module().compute("add")?)), "does not belong in ray generation group 0");
    refused(create(start.clone().miss(&closest)), "closest-hit shader \"main\" does not belong in miss group 0");
    refused(create(start.clone().max_recursion_depth(32)), "the limit is 31");
    refused(with_hit(group(&closest, 1.0).with(&closest)), "hit group 1 has two closest-hit shaders");
    refused(with_hit(ShaderGroup::new(&closest)), "reads 4 bytes of data, but hit group 1 has 0");
    refused(with_hit(ShaderGroup::new(&closest).data(&[0u32; 2048])), "the limit is 4096");
    refused(device.create_compute_pipeline(&closest), "is given as the Compute stage");

    let reader = "layout(binding = 2) uniform Step { float step; }; layout(location = 0) rayPayloadInEXT float value;
        void main() { value = step; }";
    let (pipeline, found) = (with_hit(ShaderGroup::new(&shader("rchit", reader)))?, device.create_buffer(16)?);
    let (mut recorder, set) = (device.record(), scene(&device)?.buffer(1, &found));
    refused(Device::new()?.record().trace_rays(&pipeline, [1; 3]), "another device");
    refused(recorder.trace_rays(&pipeline, [1 << 16, 1 << 16, 1]), "the limit is 1073741824");
    refused(recorder.trace_rays(&pipeline, [1; 3]), "no set is bound");
    recorder.bind_set(0, &set.clone().build()?)?;
    refused(recorder.trace_rays(&pipeline, [1; 3]), "binding 2");
    recorder.bind_set(0, &set.buffer(2, &found).build()?)?;
    refused(recorder.trace_rays(&pipeline, [1; 3]), "as storage of a shader that writes and as uniforms");
    Ok(())
}
