//! The six execution models.

use super::*;

#[test]
fn a_ray_generation_shader_runs_once_for_each_point() {
    let program = Program::new("RECORD", "RESULT += vec4(gl_LaunchIDEXT, record);");
    let all = (0..3).flat_map(|z| pixels([37, 21]).map(move |[x, y]| [x, y, z, 10].map(|n| n as f32)));
    assert_same(&program.run_with(0, [37, 21, 3], |_| ()).unwrap(), &all.collect::<Vec<_>>(), "launch ids");
}

#[test]
fn a_miss_shader_is_picked_by_its_index_and_sees_its_ray() {
    let results =
        Program::new("", "payload = vec4(1); TRACE(gl_RayFlagsOpaqueEXT, gl_LaunchIDEXT.x, HERE); RESULT = payload;")
            .general(
                Stage::Miss,
                "RECORD",
                "payload += vec4(record, gl_RayTminEXT, gl_RayTmaxEXT, gl_IncomingRayFlagsEXT);",
            )
            .general(
                Stage::Miss,
                "RECORD",
                "payload.xyz = vec3(record, gl_WorldRayOriginEXT.x, gl_WorldRayDirectionEXT.z);",
            )
            .run(&[wall(9, 1, 2.0)], 3);
    assert_eq!(results, [[12.0, 1.5, 51.0, 2.0], [12.0, 1.5, 1.0, 1.0], [1.0; 4]]);
}

#[test]
fn a_closest_hit_shader_sees_the_nearest_hit() {
    let identity = "payload = vec4(gl_HitTEXT, gl_InstanceID, gl_InstanceCustomIndexEXT, record);";
    let place =
        "payload = vec4(gl_ObjectToWorldEXT[3].x, gl_WorldToObjectEXT[0].x, gl_ObjectRayOriginEXT.x, weights.x);";
    let program = |flags| {
        Program::tracing(flags).hit("RECORD", [identity, "", ""]).hit("hitAttributeEXT vec2 weights;", [place, "", ""])
    };
    let things = [wall(0, 2, 8.0), wall(1, 1, 3.0), Thing { group: 1, ..wall(2, 2, 4.0) }];
    let expected = [[8.0, 0.0, 100.0, 11.0], [3.0, 1.0, 101.0, 11.0], [2.0, 0.5, 0.25, 0.25], [2.0, 0.5, 0.75, 0.75]];
    assert_eq!(program("0").run(&things, 4), expected);
    assert_eq!(program("gl_RayFlagsSkipClosestHitShaderEXT").run(&things, 4), [[0.0; 4]; 4]);
}

#[test]
fn an_any_hit_shader_ignores_accepts_and_terminates() {
    let any = "payload.y += 1;
        if (gl_LaunchIDEXT.x == 0 || (gl_LaunchIDEXT.x == 1 && gl_HitTEXT < 4)) ignoreIntersectionEXT;
        if (gl_LaunchIDEXT.x == 3) terminateRayEXT;
        payload.z = 1;";
    let program = |flags| Program::tracing(flags).hit("", ["payload.x = gl_HitTEXT;", any, ""]);
    let panes = [2.0, 4.0, 6.0].map(|z| Thing { is_opaque: false, ..wall(0, 4, z) });
    let results = program("0").run(&panes, 4);
    assert_eq!(results[0], [0.0, 3.0, 0.0, 0.0]);
    assert_eq!([results[1][0], results[1][2], results[2][0]], [4.0, 1.0, 2.0]);
    assert!(results[3][0] >= 2.0 && results[3][1..] == [1.0, 0.0, 0.0], "{:?}", results[3]);
    assert_eq!(program("gl_RayFlagsOpaqueEXT").run(&panes, 4), [[2.0, 0.0, 0.0, 0.0]; 4]);
}

#[test]
fn an_intersection_shader_reports_hits_with_attributes() {
    let intersection = "float accepted = 0;
        for (int i = 0; i < 4; i++) {
            told = vec2(i, gl_RayTmaxEXT);
            if (reportIntersectionEXT(float[](2.75, 60, 2.25, 2.5)[i], 7 + i)) accepted += 1 << i;
        }
        results[3 + gl_LaunchIDEXT.x].x = accepted + 100;";
    let shaders =
        ["payload = vec4(gl_HitTEXT, gl_HitKindEXT, told);", "if (told.x == 2) ignoreIntersectionEXT;", intersection];
    let program = |flags| {
        let body = format!("if (gl_LaunchIDEXT.x < 3) {{ TRACE({flags}, 0, HERE); RESULT = payload; }}");
        Program::new("", &body).hit("hitAttributeEXT vec2 told;", shaders)
    };
    let solid = Thing { is_box: true, ..wall(0, 1, 2.0) };
    let things = [solid, Thing { x: 1, is_opaque: false, ..solid }];
    let results = program("0").run(&things, 6);
    assert_eq!(results[..3], [[2.25, 9.0, 2.0, 2.75], [2.5, 10.0, 3.0, 2.75], [0.0; 4]]);
    assert_eq!([results[3][0], results[4][0], results[5][0]], [105.0, 109.0, 0.0]);
    let results = program("gl_RayFlagsTerminateOnFirstHitEXT").run(&things, 6);
    assert_eq!([results[0], results[3]], [[2.75, 7.0, 0.0, 50.0], [0.0; 4]]);
}

#[test]
fn a_callable_shader_changes_its_data_and_the_caller_keeps_its_own() {
    let caller = "float kept[40];
        for (uint i = 0; i < 40; i++) kept[(i + gl_LaunchIDEXT.x) % 40] = i;
        data = vec4(gl_LaunchIDEXT.x);
        for (uint i = 0; i <= gl_LaunchIDEXT.x; i++) executeCallableEXT(i & 1, 1);
        RESULT = vec4(data.xyz, kept[gl_LaunchIDEXT.x + 5]);";
    let results = Program::new("layout(location = 1) callableDataEXT vec4 data;", caller)
        .general(Stage::Callable, "RECORD", "payload.x += record;")
        .general(Stage::Callable, "", "payload.y *= 2; payload.z = gl_LaunchIDEXT.x + 100;")
        .run(&[], 4);
    assert_eq!(results, [[11., 0., 0., 5.], [12., 2., 101., 5.], [24., 4., 102., 5.], [25., 12., 103., 5.]]);
}

#[test]
fn a_library_adds_its_groups_after_those_of_the_pipeline() {
    let library = Program::default().general(Stage::Miss, "", "payload = vec4(5);").link().0;
    let own = Program::tracing("0");
    let pipeline = RayPipeline::new(Label::default(), own.shaders, own.groups, &[&library], 0).unwrap();
    let [generation, address] = [0, 1].map(|group| addressed(&pipeline.handle(group).unwrap()));
    let table = BindingTable { generation, miss: TableRegion { address, stride: 0 }, ..Default::default() };
    assert_eq!(launch(&pipeline, &table, 0, [1; 3], |_| ()).unwrap(), [[5.0; 4]]);
    assert_eq!(pipeline.handle(2).unwrap_err().to_string(), "shader group 2; there are 2");
}

#[test]
fn a_group_of_a_library_keeps_its_handle_wherever_it_is_linked() {
    let library = |id: u64| {
        let miss = Program::default().general(Stage::Miss, "", &format!("payload = vec4({id});"));
        miss.link().0.into_library(id.try_into().unwrap())
    };
    let [five, six] = [5, 6].map(library);
    let own = Program::tracing("0");
    let pipeline = RayPipeline::new(Label::default(), own.shaders, own.groups, &[&five, &six], 0).unwrap();
    assert_eq!(pipeline.handle(2), six.handle(0));
    let [generation, address] = [&pipeline, &six].map(|from| addressed(&from.handle(0).unwrap()));
    let table = BindingTable { generation, miss: TableRegion { address, stride: 0 }, ..Default::default() };
    assert_eq!(launch(&pipeline, &table, 0, [1; 3], |_| ()).unwrap(), [[6.0; 4]]);
}

#[test]
fn a_group_may_name_a_shader_of_a_library() {
    let library = Program::default().general(Stage::Miss, "", "payload = vec4(5);").link().0;
    let link = |shader| {
        let own = Program::tracing("0");
        let groups = [&own.groups[..], &[Group::General(shader)]].concat();
        RayPipeline::new(Label::default(), own.shaders, groups, &[&library], 0)
    };
    let pipeline = link(1).unwrap();
    let [generation, address] = [0, 1].map(|group| addressed(&pipeline.handle(group).unwrap()));
    let table = BindingTable { generation, miss: TableRegion { address, stride: 0 }, ..Default::default() };
    assert_eq!(launch(&pipeline, &table, 0, [1; 3], |_| ()).unwrap(), [[5.0; 4]]);
    assert_eq!(link(2).err().unwrap().to_string(), "a shader group names shader 2 of 2");
}

#[test]
fn a_second_incoming_payload_is_a_local_variable() {
    let miss = "payload.x += 1; spare += vec2(7, 8); payload.yz = spare;";
    let program = Program::new("", "payload = vec4(1); TRACE(0, 0, HERE); RESULT = payload;");
    let program = program.general(Stage::Miss, "layout(location = 1) rayPayloadInEXT vec2 spare;", miss);
    assert_eq!(program.run(&[wall(9, 1, 2.0)], 1), [[2.0, 7.0, 8.0, 1.0]]);
}
