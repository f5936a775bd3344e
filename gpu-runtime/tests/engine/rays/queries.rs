//! Ray queries.

use super::*;

const HEADER: &str = "
    #extension GL_EXT_ray_query : require
    #extension GL_EXT_ray_tracing : enable
    #extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) uniform accelerationStructureEXT scenes[2];
    #define START(query, scene, flags) rayQueryInitializeEXT(query, scene, flags, 0xff, vec3(x + 0.5, 0.5, 0), 0.5, vec3(0, 0, 1), 50)
    #define KIND(query) rayQueryGetIntersectionTypeEXT(query, true)
    #define DISTANCE(query) rayQueryGetIntersectionTEXT(query, true)
";

/// Each result starts as the address of the last scene. That differs from run to run, so no source may hold it.
fn dispatch(shader: &Shader, scenes: &[u64], width: usize) -> Vec<[f32; 4]> {
    let [native, interpreted] = [Backend::best(), Backend::Interpreter].map(|backend| {
        let results = buffer(&vec![[scenes.last().copied().unwrap_or(0), 0]; width]);
        let mut resources = Resources::of(&[Descriptor::default(), storage(results)]);
        resources.bindings[0] = scenes.iter().copied().map(descriptor_of).map(Into::into).collect();
        let _running = DIRECTORY.begin_work();
        Gpu::with(|config| config.backend = backend).dispatch_shader(shader.clone(), &resources, 1);
        read(results)
    });
    assert_same(&interpreted, &native, "the interpreter");
    native
}

/// What `body` returns for each column `x`.
fn query(declarations: &str, body: &str, scenes: &[u64], width: usize) -> Vec<[f32; 4]> {
    let source = format!(
        "{HEADER} layout(binding = 1) buffer Results {{ vec4 results[]; }}; layout(local_size_x = {width}) in;
        {declarations}
        vec4 run(uint x) {{ {body} }}
        void main() {{ results[gl_LocalInvocationIndex] = run(gl_LocalInvocationIndex); }}"
    );
    dispatch(&glsl(Stage::Compute, &source), scenes, width)
}

#[test]
fn opaque_triangles_are_committed_with_no_candidate() {
    let body = "rayQueryEXT q; START(q, scenes[0], 0);
        if (rayQueryProceedEXT(q)) return vec4(-1);
        return vec4(KIND(q), DISTANCE(q), rayQueryGetIntersectionInstanceCustomIndexEXT(q, true),
            rayQueryGetIntersectionObjectToWorldEXT(q, true)[3].z + rayQueryGetIntersectionObjectRayOriginEXT(q, true).x);";
    let results = query("", body, &[scene(&[wall(0, 2, 8.0), wall(1, 1, 3.0)])], 3);
    assert_eq!(results, [[1.0, 8.0, 100.0, 8.25], [1.0, 3.0, 101.0, 3.5], [0.0, 50.0, 0.0, 0.0]]);
}

#[test]
fn candidates_are_confirmed_generated_or_passed_over() {
    let body = "rayQueryEXT q; START(q, scenes[0], 0); float met = 0;
        while (rayQueryProceedEXT(q)) {
            met += 1;
            bool is_box = rayQueryGetIntersectionTypeEXT(q, false) == gl_RayQueryCandidateIntersectionAABBEXT;
            if (x == 1 && !is_box) rayQueryConfirmIntersectionEXT(q);
            if (x == 2 && is_box) rayQueryGenerateIntersectionEXT(q, 4.5);
            if (x == 3) rayQueryTerminateEXT(q);
        }
        return vec4(KIND(q), DISTANCE(q), x % 3 == 0 ? met : 0, 0);";
    let things = [Thing { is_opaque: false, ..wall(0, 4, 2.0) }, Thing { is_box: true, ..wall(0, 4, 4.0) }];
    let expected = [[0.0, 50.0, 2.0, 0.0], [1.0, 2.0, 0.0, 0.0], [2.0, 4.5, 0.0, 0.0], [0.0, 50.0, 1.0, 0.0]];
    assert_eq!(query("", body, &[scene(&things)], 4), expected);
}

#[test]
fn lanes_pick_their_own_queries_and_structures() {
    let scenes = [2.0, 3.0, 4.0].map(|z| scene(&[wall(0, 12, z)]));
    let body = "rayQueryEXT all[3];
        START(all[x % 3], scenes[nonuniformEXT(x & 1)], 0);
        START(all[(x + 1) % 3], accelerationStructureEXT(floatBitsToUint(results[x].xy)), 0);
        return vec4(finish(all[0]), finish(all[1]), finish(all[2]), 0);";
    let finish = "float finish(rayQueryEXT q) { while (rayQueryProceedEXT(q)) {} return DISTANCE(q); }";
    for (x, result) in query(finish, body, &scenes, 12).into_iter().enumerate() {
        // The third query was never started, and has nothing.
        assert_eq!([0, 1, 2].map(|i| result[(x + i) % 3]), [2.0 + (x & 1) as f32, 4.0, 0.0], "column {x}");
    }
}

#[test]
fn a_wild_address_is_an_empty_scene() {
    let body = "rayQueryEXT q; START(q, accelerationStructureEXT(uvec2(x * 0x3fffff01, x * x * x * 0x01010101)), 0);
        return vec4(rayQueryProceedEXT(q), KIND(q), 1, 1);";
    assert_eq!(query("", body, &[], 8), [[0.0, 0.0, 1.0, 1.0]; 8]);
}

#[test]
fn a_fragment_shader_asks() {
    let source = format!(
        "{HEADER} layout(location = 0) out vec4 color;
        void main() {{ float x = floor(gl_FragCoord.x); rayQueryEXT q; START(q, scenes[0], 0); rayQueryProceedEXT(q);
            color = vec4(DISTANCE(q)); }}"
    );
    let image = Image::new(RGBA32F, [3, 1], 1);
    let mut call = Call::new(
        &Shaders { fragment: Some(glsl_fragment(&source)), ..Shaders::flat() },
        [3, 1],
        &whole_screen(0.5, [0.0; 4]),
    );
    call.resources = Resources::of(&[descriptor_of(scene(&[wall(0, 1, 2.0), wall(2, 1, 7.0)]))]);
    let _running = DIRECTORY.begin_work();
    Gpu::new().paint(&image, [call]);
    assert_eq!(image.read::<[f32; 4]>(), [[2.0; 4], [50.0; 4], [7.0; 4]]);
    let refusal = gpu_shader::ProgramShader::from_shader(&glsl_fragment(&source)).unwrap_err().to_string();
    assert!(refusal.contains("a ray query in a ProgramShader"), "{refusal}");
}

#[test]
fn wgsl_asks() {
    let words = spirv(
        "enable wgpu_ray_query;
        @group(0) @binding(0) var scene: acceleration_structure;
        @group(0) @binding(1) var<storage, read_write> results: array<vec4f>;
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) x: u32) {
            var query: ray_query;
            rayQueryInitialize(&query, scene, RayDesc(0, 0xff, 0.5, 50, vec3(f32(x) + 0.5, 0.5, 0), vec3(0, 0, 1)));
            while rayQueryProceed(&query) {}
            let hit = rayQueryGetCommittedIntersection(&query);
            results[x] = vec4(f32(hit.kind), hit.t, f32(hit.instance_custom_data), hit.object_to_world[3].z);
        }",
    );
    let results = dispatch(&shader(&words, Stage::Compute, "main"), &[scene(&[wall(1, 1, 3.0)])], 2);
    assert_eq!((results[0][0], results[1]), (0.0, [1.0, 3.0, 100.0, 3.0]));
}
