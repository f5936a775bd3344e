//! The commands that feed, capture and count the stages before the rasterizer.

use crate::draw::{INLINE, Scene};
use crate::gpu::*;
use crate::pipeline::*;
use ash::vk::{self, DynamicState as State, QueryPipelineStatisticFlags as Statistic, ShaderStageFlags as Stage};

/// The results of a pool's queries, `N` numbers each.
fn results<const N: usize>(scene: &Scene, pool: vk::QueryPool, count: usize) -> Vec<[u32; N]> {
    let mut all = vec![[0; N]; count];
    unsafe { scene.gpu.vk.get_query_pool_results(pool, 0, &mut all, Default::default()).unwrap() };
    all
}

#[test]
fn overlapping_queries_count_their_own_draws() {
    let scene = Scene::simple();
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::PIPELINE_STATISTICS).query_count(3);
    let info = info.pipeline_statistics(Statistic::INPUT_ASSEMBLY_VERTICES | Statistic::FRAGMENT_SHADER_INVOCATIONS);
    let statistics = unsafe { make!(scene.gpu, create_query_pool, destroy_query_pool, info) };
    let generated = scene.gpu.queries(vk::QueryType::PRIMITIVES_GENERATED_EXT, 1);
    scene.render(INLINE, |vk, commands| unsafe {
        vk.cmd_begin_query(commands, statistics, 2, Default::default());
        vk.cmd_begin_query(commands, statistics, 0, Default::default());
        scene.paint(commands, 0, 1, RED);
        vk.cmd_begin_query(commands, generated, 0, Default::default());
        scene.paint(commands, 0, 2, RED);
        vk.cmd_end_query(commands, statistics, 0);
        scene.paint(commands, 0, 3, RED);
        vk.cmd_pipeline_barrier2(commands, &Default::default());
        vk.cmd_begin_query(commands, statistics, 1, Default::default());
        scene.paint(commands, 0, 4, RED);
        vk.cmd_end_query(commands, generated, 0);
        vk.cmd_end_query(commands, statistics, 1);
        scene.paint(commands, 0, 5, RED);
        vk.cmd_end_query(commands, statistics, 2);
    });
    assert_eq!(results(&scene, statistics, 3), [[6, 3 * SIDE], [3, 4 * SIDE], [15, 15 * SIDE]]);
    assert_eq!(results(&scene, generated, 1), [[3]]);
}

#[test]
fn a_capture_resumes_at_its_counter_and_is_drawn_by_it() {
    let scene = Scene::simple();
    let source = "layout(location = 0) in vec2 at;
        layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec2 kept;
        void main() { kept = at; }";
    let plan = Plan { discards: true, ..scene.plan(0) }.with(&scene.gpu, Stage::VERTEX, "vert", source);
    let (captured, counter) = (scene.gpu.buffer(&[0; 14]), scene.gpu.buffer(&[0]));
    let pool = scene.gpu.queries(vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT, 1);
    let feedback = ash::ext::transform_feedback::Device::new(&scene.gpu.instance, &scene.gpu.vk);
    let (feedback, none) = (feedback.fp(), std::ptr::null());
    let pixels = scene.render(INLINE, |vk, commands| unsafe {
        scene.bind(commands, 0, 3, RED);
        vk.cmd_bind_pipeline(commands, GRAPHICS, plan.create(&scene.gpu).unwrap());
        (feedback.cmd_bind_transform_feedback_buffers_ext)(commands, 0, 1, &captured.vk, &0, none);
        (feedback.cmd_begin_query_indexed_ext)(commands, pool, 0, Default::default(), 0);
        for _ in 0..3 {
            (feedback.cmd_begin_transform_feedback_ext)(commands, 0, 1, &counter.vk, none);
            vk.cmd_draw(commands, 3, 1, 1, 0);
            (feedback.cmd_end_transform_feedback_ext)(commands, 0, 1, &counter.vk, none);
        }
        (feedback.cmd_end_query_indexed_ext)(commands, pool, 0, 0);
        vk.cmd_pipeline_barrier2(commands, &Default::default());
        scene.bind(commands, 0, 3, GREEN);
        vk.cmd_bind_vertex_buffers(commands, 0, &[captured.vk], &[0]);
        (feedback.cmd_draw_indirect_byte_count_ext)(commands, 1, 0, counter.vk, 0, 0, 8);
    });
    let triangle = [-1.0, -1.0, 3.0, -1.0, -1.0, 3.0].map(f32::to_bits);
    assert_eq!(captured.read(), [&triangle[..], &triangle, &[0; 2]].concat());
    assert_eq!((counter.read(), results(&scene, pool, 1)), (vec![48], vec![[2, 3]]));
    assert_eq!(pixels, columns(3, GREEN, BLUE));
}

#[test]
fn a_command_sets_the_size_of_patches() {
    let (scene, dynamic) =
        (Scene::simple(), [State::SCISSOR, State::PRIMITIVE_TOPOLOGY, State::PATCH_CONTROL_POINTS_EXT]);
    let control = "layout(vertices = 1) out;
        layout(location = 0) patch out int size;
        void main() {
            size = gl_PatchVerticesIn;
            gl_TessLevelOuter = float[](1, 1, 1, 1);
            gl_TessLevelInner = float[](1, 1);
        }";
    let evaluation = "layout(quads) in;
        layout(location = 0) patch in int size;
        void main() { gl_Position = vec4(gl_TessCoord.xy * vec2(0.25 * size, 2) - 1, 0, 1); }";
    let plan = Plan { dynamic: &dynamic, ..scene.plan(0) }
        .with(&scene.gpu, Stage::TESSELLATION_CONTROL, "tesc", control)
        .with(&scene.gpu, Stage::TESSELLATION_EVALUATION, "tese", evaluation);
    let state = ash::ext::extended_dynamic_state2::Device::new(&scene.gpu.instance, &scene.gpu.vk);
    for size in [2, 4] {
        let pixels = scene.render(INLINE, |vk, commands| unsafe {
            scene.bind(commands, 0, SIDE, RED);
            vk.cmd_bind_pipeline(commands, GRAPHICS, plan.create(&scene.gpu).unwrap());
            vk.cmd_set_primitive_topology(commands, vk::PrimitiveTopology::PATCH_LIST);
            state.cmd_set_patch_control_points(commands, size);
            vk.cmd_draw(commands, 4, 1, 0, 0);
        });
        assert_eq!(pixels, columns(size, RED, BLUE));
    }
}

#[test]
fn indirect_mesh_draws_number_their_workgroups() {
    let scene = Scene::simple();
    let source = "enable wgpu_mesh_shader;
        struct Vertex { @builtin(position) at: vec4f }
        struct Primitive { @builtin(triangle_indices) corners: vec3u }
        struct Mesh {
            @builtin(vertices) vertices: array<Vertex, 3>,
            @builtin(primitives) primitives: array<Primitive, 1>,
            @builtin(vertex_count) vertex_count: u32,
            @builtin(primitive_count) primitive_count: u32,
        }
        var<workgroup> mesh: Mesh;
        @mesh(mesh) @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
            let right = f32(id.x + 2 * id.y + 1) * 0.25 - 1.0;
            mesh.vertices[0].at = vec4f(right, -9.0, 0.0, 1.0);
            mesh.vertices[1].at = vec4f(right, 9.0, 0.0, 1.0);
            mesh.vertices[2].at = vec4f(-9.0, 0.0, 0.0, 1.0);
            mesh.primitives[0].corners = vec3u(0, 1, 2);
            mesh.vertex_count = 3;
            mesh.primitive_count = 1;
        }";
    let mut plan = scene.plan(0);
    plan.stages[0] = plan.stages[0].stage(Stage::MESH_EXT).module(scene.gpu.shader(source)).name(c"main");
    let meshes = ash::ext::mesh_shader::Device::new(&scene.gpu.instance, &scene.gpu.vk);
    let (draws, pool) =
        (scene.gpu.buffer(&[9, 0, 1, 2, 3, 1]), scene.gpu.queries(vk::QueryType::MESH_PRIMITIVES_GENERATED_EXT, 1));
    let pixels = scene.render(INLINE, |vk, commands| unsafe {
        scene.bind(commands, 0, SIDE, RED);
        vk.cmd_bind_pipeline(commands, GRAPHICS, plan.create(&scene.gpu).unwrap());
        vk.cmd_begin_query(commands, pool, 0, Default::default());
        meshes.cmd_draw_mesh_tasks_indirect(commands, draws.vk, 0, 2, 12);
        vk.cmd_end_query(commands, pool, 0);
    });
    assert_eq!((pixels, results(&scene, pool, 1)), (columns(6, RED, BLUE), vec![[6]]));
}
