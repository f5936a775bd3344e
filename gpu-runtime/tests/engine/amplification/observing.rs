//! Prints, the sanitizer and the watchdog, in each stage that amplifies.

use super::*;
use gpu_raster::MeshGroups;
use gpu_shader::Shader;
use gpu_shader::observe::Observer;
use gpu_shader::reader::Bounds;
use std::sync::{Arc, Mutex};

/// Each stage, with the number of the run that tests watch, and what messages call that.
const STAGES: [(Stage, &str, &str); 5] = [
    (Stage::TessellationControl, "gl_PrimitiveID + gl_InvocationID - 1", "primitive 1, invocation 1"),
    (Stage::TessellationEvaluation, "gl_PrimitiveID * int(gl_TessCoord.x)", "primitive 1, invocation 0"),
    (Stage::Geometry, "gl_PrimitiveIDIn * gl_InvocationID", "primitive 1, invocation 1"),
    (Stage::Task, "int(gl_GlobalInvocationID.x)", "invocation [1, 0, 0]"),
    (Stage::Mesh, "int(gl_GlobalInvocationID.x)", "invocation [1, 0, 0]"),
];

fn module(stage: Stage, body: &str) -> Vec<u32> {
    let (modes, end) = match stage {
        Stage::TessellationControl => ("layout(vertices = 2) out;", "gl_TessLevelOuter = float[](1, 1, 1, 1);"),
        Stage::TessellationEvaluation => ("layout(isolines) in;", "gl_Position = vec4(gl_TessCoord, 1);"),
        Stage::Geometry => ("layout(points, invocations = 2) in; layout(points, max_vertices = 1) out;", ""),
        Stage::Task => ("layout(local_size_x = 2) in;", "EmitMeshTasksEXT(1, 1, 1);"),
        _ => ("layout(local_size_x = 2) in; layout(points, max_vertices = 1, max_primitives = 1) out;", ""),
    };
    let extension = if stage.has_workgroups() { "#extension GL_EXT_mesh_shader : require" } else { "" };
    let source = format!(
        "#extension GL_EXT_debug_printf : require\n{extension}\n{modes}
        layout(binding = 0) buffer Data {{ int words[]; }} data;
        void main() {{ {body} {end} }}"
    );
    glsl_module(stage, &source)
}

/// Draws two primitives, or one workgroup, with `own` and whatever shaders it needs beside it.
fn draw(gpu: &mut Gpu, own: Shader) -> gpu_core::Result<()> {
    let mut call = call(2).binding(&[storage(buffer(&[0]))]);
    (call.state.primitive_topology, call.state.patch_control_points) = (vk::PrimitiveTopology::POINT_LIST, 1);
    let partner = match own.stage() {
        Stage::TessellationControl => Some(Stage::TessellationEvaluation),
        Stage::TessellationEvaluation => Some(Stage::TessellationControl),
        Stage::Task => Some(Stage::Mesh),
        _ => None,
    };
    if own.stage().has_workgroups() {
        call.mesh_groups = Some(MeshGroups { count: [1; 3], first: 0 });
    } else if partner.is_some() {
        call.state.primitive_topology = vk::PrimitiveTopology::PATCH_LIST;
    }
    call.stages.extend(partner.map(|stage| shader(&module(stage, ""), stage, "main")));
    gpu.try_render(&pass(&[Image::new(RGBA32F, SIZE, 1).kept()], None, None), [call.staged(own)])
}

#[test]
fn each_stage_prints_and_reports_its_bad_accesses() {
    for (stage, run, name) in STAGES {
        let told = Arc::new(Mutex::new(Vec::new()));
        let list = told.clone();
        let sink = Arc::new(move |finding| list.lock().unwrap().push(format!("{finding}")));
        let body =
            format!("int run = {run}; if (run == 1) {{ debugPrintfEXT(\"run %d\", run); data.words[run] = 1; }}");
        let own =
            Shader::observed(&module(stage, &body), stage, "main", &[], Bounds::Safe, &Observer { checks: true, sink });
        draw(&mut Gpu::new(), own.unwrap()).unwrap();
        let access =
            "store of 4 bytes at index 1 (offset 4) is outside a buffer of 4 bytes: \"data\" (set 0, binding 0)";
        assert_eq!(*told.lock().unwrap(), ["run 1".into(), format!("{access}, in {stage} shader \"main\", {name}")]);
    }
}

#[test]
fn the_watchdog_ends_a_loop_in_each_stage() {
    for (stage, run, _) in STAGES {
        let body = format!("while ({run} == 1 && atomicOr(data.words[0], 0) == 0) {{}}");
        let mut gpu = Gpu::with(|config| config.timeout = Some(std::time::Duration::from_millis(50)));
        let error = draw(&mut gpu, shader(&module(stage, &body), stage, "main")).unwrap_err().to_string();
        assert!(error.contains(&format!("{stage} shader")), "{error}");
    }
}
