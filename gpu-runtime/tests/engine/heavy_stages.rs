//! What holds however much the stages amplify: order, the bin cap, stopping, and one image.

use crate::harness::*;
use gpu_core::Error;
use gpu_raster::{MeshGroups, Statistic, Statistics};
use gpu_runtime::{Config, Engine};
use std::sync::Arc;

const SIZE: [u32; 2] = [128, 96];
const CAP: usize = 4 << 20;
const NOISE: &str = "vec4 noise(uint n) { return fract(sin(vec4(1, 2, 3, 4) * float(n % 9973)) * 437.5); }";

fn showing_color() -> Call {
    let fragment = "layout(location = 0) in vec4 color; layout(location = 0) out vec4 result;
        void main() { result = vec4(color.rg, gl_PrimitiveID % 7 / 7.0, 0.5); }";
    let blend = blended(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
    Call::new(&Shaders::flat(), SIZE, &[]).staged(glsl_fragment(fragment)).with(|call| call.state.colors = vec![blend])
}

/// Overlapping patches, whose outer levels are `level`, an expression of the patch's noise `n` and the side `i`.
fn patches(count: u32, modes: &str, level: &str) -> Call {
    let control = format!(
        "layout(vertices = 1) out; layout(location = 0) patch out vec4 n; {NOISE}
        void main() {{
            n = noise(gl_PrimitiveID + 1);
            for (int i = 0; i < 4; i++) gl_TessLevelInner[i / 2] = gl_TessLevelOuter[i] = {level};
        }}"
    );
    let evaluation = format!(
        "layout({modes}) in; layout(location = 0) patch in vec4 n; layout(location = 0) out vec4 color;
        void main() {{
            color = vec4(gl_TessCoord.xy, n.zw);
            gl_Position = vec4(2.0 * n.xy - 1.5 + gl_TessCoord.xy + 0.1 * sin(9.0 * gl_TessCoord.yx), 0.5, 1.0);
        }}"
    );
    let call = showing_color().staged(glsl(Stage::TessellationControl, &control));
    call.staged(glsl(Stage::TessellationEvaluation, &evaluation)).with(|call| {
        (call.state.primitive_topology, call.state.patch_control_points) = (vk::PrimitiveTopology::PATCH_LIST, 2);
        call.count = 2 * count;
    })
}

/// Makes a strip of each triangle, `invocations` times, and captures which patch and invocation made each vertex.
fn copying(invocations: u32, output: &str) -> gpu_shader::Shader {
    let source = format!(
        "layout(triangles, invocations = {invocations}) in; layout({output}, max_vertices = 3) out;
        layout(location = 0) in vec4 given[]; layout(location = 0) out vec4 color;
        layout(location = 1, xfb_offset = 0) out uint maker;
        void main() {{
            for (int i = 0; i < 3; i++) {{
                gl_Position = gl_in[i].gl_Position + vec4(0.01 * gl_InvocationID, 0, 0, 0);
                color = given[i]; maker = 100 * gl_PrimitiveIDIn + gl_InvocationID; gl_PrimitiveID = gl_InvocationID;
                EmitVertex();
            }}
        }}"
    );
    glsl(Stage::Geometry, &source)
}

/// Each task launches `launch` workgroups. Each of those draws a triangle `at` a place, with its number as its colour.
fn meshes(tasks: u32, launch: &str, at: &str) -> Call {
    let shared = format!("#extension GL_EXT_mesh_shader : require\n{NOISE} taskPayloadSharedEXT uint task;");
    let task = format!("{shared} void main() {{ task = gl_WorkGroupID.x; EmitMeshTasksEXT({launch}); }}");
    let mesh = format!(
        "{shared} layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(location = 0) out vec4 color[];
        void main() {{
            uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
            SetMeshOutputsEXT(3, 1);
            for (int i = 0; i < 3; i++) {{
                vec2 corner = vec2(i & 1, i >> 1);
                gl_MeshVerticesEXT[i].gl_Position = vec4({at}, 0.5, 1.0);
                color[i] = vec4(task, group, noise(group).xy);
            }}
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
            gl_MeshPrimitivesEXT[0].gl_PrimitiveID = int(group);
        }}"
    );
    let call = showing_color().staged(glsl(Stage::Task, &task)).staged(glsl(Stage::Mesh, &mesh));
    call.with(|call| call.mesh_groups = Some(MeshGroups { count: [tasks, 1, 1], first: 0 }))
}

fn capped() -> Gpu {
    Gpu::with(|config| (config.threads, config.bin_cap_bytes) = (3, CAP))
}

#[test]
fn finest_patches_through_an_instanced_geometry_shader_are_captured_once_in_order_under_the_cap() {
    let (mut gpu, call) = (capped(), patches(2, "quads", "64.0").staged(copying(32, "triangle_strip")));
    let patch = |patch: u32| (0..8192 * 32 * 3).map(move |vertex| 100 * patch + vertex / 3 % 32);
    let expected: Vec<u32> = (0..2).flat_map(patch).collect();
    assert_same(&gpu.captured(call.clone(), expected.len() + 3), &expected, "makers");
    gpu.paint(&Image::new(RGBA8, SIZE, 1), [call.with(|call| call.count = 2)]);
    assert!((CAP / 2..=CAP).contains(&gpu.peak_bin_bytes()), "{} bytes", gpu.peak_bin_bytes());
}

#[test]
fn the_many_workgroups_of_few_tasks_are_drawn_in_order_under_the_cap() {
    let pixel = "(vec2(group % 128, group / 128 % 96) + 1.2 * corner) / vec2(64, 48) - 1.0";
    let flat = "layout(location = 0) flat in vec4 color; layout(location = 0) out vec4 result;
        void main() { result = color; }";
    let call = meshes(3, "65535, task == 1 ? 2 : 1 - task / 2, 1", pixel).staged(glsl_fragment(flat));
    let (mut gpu, image, statistics) = (capped(), Image::new(RGBA32F, SIZE, 1), Arc::<Statistics>::default());
    gpu.paint(&image, [Step::Count(statistics.clone()), call.with(|call| call.state.colors = vec![OVERWRITE]).into()]);
    let last = |pixel: u32| [1.0, (pixel..2 * 65535).step_by(128 * 96).next_back().unwrap() as f32];
    let found: Vec<_> = image.read::<[f32; 4]>().iter().map(|color| [color[0], color[1]]).collect();
    assert_same(&found, &(0..128 * 96).map(last).collect::<Vec<_>>(), "last workgroups");
    let counted = [Statistic::TaskInvocations, Statistic::MeshInvocations, Statistic::MeshPrimitives];
    assert_eq!(counted.map(|statistic| statistics.get(statistic)), [3, 3 * 65535, 3 * 65535]);
    assert!((CAP / 2..=CAP).contains(&gpu.peak_bin_bytes()), "{} bytes", gpu.peak_bin_bytes());
}

#[test]
fn workgroups_past_the_limits_are_refused_or_not_launched() {
    let (image, statistics) = (Image::new(RGBA8, SIZE, 1), Arc::<Statistics>::default());
    let call = meshes(2, "task == 0 ? 65536 : 65535, 1 + 65534 * task, 1", "corner");
    Gpu::new().paint(&image, [Step::Count(statistics.clone()), call.clone().into()]);
    assert_eq!([Statistic::TaskInvocations, Statistic::MeshInvocations].map(|s| statistics.get(s)), [2, 0]);
    let call = call.with(|call| call.mesh_groups = Some(MeshGroups { count: [4096, 4096, 1], first: 0 }));
    let error = Gpu::new().try_render(&pass(&[image.kept()], None, None), [call]).unwrap_err();
    assert!(error.to_string().contains("4194304 in all"), "{error}");
}

#[test]
fn a_draw_that_would_take_hours_ends_when_the_engine_is_stopped() {
    let (engine, statistics) =
        (Engine::new(Config::from_env().unwrap(), DIRECTORY.clone()), Arc::<Statistics>::default());
    let steps = [Step::Count(statistics.clone()), meshes(65535, "65535, 64, 1", "corner * 0.0").into()];
    let target = pass(&[Image::new(RGBA8, SIZE, 1).kept()], None, None);
    let stopper = std::thread::spawn({
        let engine = engine.clone();
        move || {
            while statistics.get(Statistic::MeshPrimitives) == 0 {
                std::thread::yield_now();
            }
            engine.stop();
        }
    });
    assert!(matches!(Gpu::on(engine).try_render(&target, steps), Err(Error::DeviceLost(_))));
    stopper.join().unwrap();
}

#[test]
fn threads_the_cap_the_interpreter_and_plain_paths_change_no_bit_of_any_stage() {
    let stippled = |call: &mut Call| (call.state.line_stipple_enable, call.values.line_stipple) = (true, [1, 0x3b5d]);
    let plain = Call::new(&Shaders::flat(), SIZE, &rectangle(SIZE, rect(9, 9, 70, 50), 0.0, [0.1; 4])).adding();
    let calls = [
        patches(2, "quads, fractional_even_spacing", "40.0 + 30.0 * n[i]"),
        plain.clone(),
        patches(300, "triangles, fractional_odd_spacing", "5.0 * n[i] - 0.5").with(|call| call.instances = 2),
        meshes(70, "task % 5, task % 3, 2", "2.0 * noise(group + 9 * task).xy - 1.0 + 0.3 * corner"),
        patches(9, "isolines", "20.0 * n[i]"),
        plain,
        patches(9, "quads, point_mode", "9.0 * n[i]"),
        patches(20, "triangles", "12.0 * n[i]").staged(copying(3, "triangle_strip")),
        patches(5, "quads", "6.0 * n[i]").staged(copying(2, "line_strip")).with(stippled),
    ];
    let render = |change: fn(&mut Config)| {
        let image = Image::new(RGBA32F, SIZE, 1);
        Gpu::with(change).paint(&image, calls.clone());
        image.read::<[u32; 4]>()
    };
    let expected = render(|config| config.threads = 1);
    assert!(expected.iter().collect::<std::collections::HashSet<_>>().len() > 9000, "the scene is empty");
    let changes: [fn(&mut Config); 4] = [
        |config| config.threads = 7,
        |config| (config.threads, config.bin_cap_bytes) = (3, 1),
        |config| config.backend = gpu_runtime::Backend::Interpreter,
        |config| config.fast_paths = false,
    ];
    for (i, change) in changes.into_iter().enumerate() {
        assert_same(&render(change), &expected, format!("setting {i}"));
    }
}
