//! Shaders and tables that go too far.

use super::*;
use gpu_runtime::rays::{MAX_CALL_DEPTH, MAX_RECURSION_DEPTH};
use gpu_shader::observe::{Event, Finding, Invocation, Observer};
use gpu_shader::reader::Bounds;
use std::time::Duration;

/// Point `x` nests to `depth - x`, and gives the sum of the depths that it finds again on its way back.
fn nesting(depth: u32, stage: Stage, declarations: &str, call: &str) -> Result<Vec<[f32; 4]>> {
    let nest = format!("float own = ++payload.x; if (own + gl_LaunchIDEXT.x < {depth}) {call}; payload.y += own;");
    let start = match stage {
        Stage::Callable => "executeCallableEXT(0, 1); RESULT = data;",
        _ => "TRACE(0, 0, HERE); RESULT = payload;",
    };
    Program::new(declarations, start).general(stage, "", &nest).run_with(0, [20, 1, 1], |_| ())
}

fn sums(depth: u32) -> Vec<[f32; 4]> {
    (0..20).map(|x| depth - x).map(|own| [own as f32, (own * (own + 1) / 2) as f32, 0.0, 0.0]).collect()
}

#[test]
fn rays_nest_to_the_limit_and_no_further() {
    let run = |depth| nesting(depth, Stage::Miss, "", "TRACE(0, 0, HERE)");
    assert_eq!(run(MAX_RECURSION_DEPTH).unwrap(), sums(MAX_RECURSION_DEPTH));
    let message = run(MAX_RECURSION_DEPTH + 1).unwrap_err().to_string();
    assert!(message.contains("the rays of") && message.ends_with("nest past 31"), "{message}");
}

#[test]
fn callable_shaders_nest_to_the_limit_and_no_further() {
    let data = "layout(location = 1) callableDataEXT vec4 data;";
    let run = |depth| nesting(depth, Stage::Callable, data, "executeCallableEXT(0, 0)");
    assert_eq!(run(MAX_CALL_DEPTH).unwrap(), sums(MAX_CALL_DEPTH));
    let message = run(MAX_CALL_DEPTH + 1).unwrap_err().to_string();
    assert!(message.contains("the callable shaders of") && message.ends_with("nest past 32"), "{message}");
}

#[test]
fn the_watchdog_ends_an_endless_loop_and_a_vast_tree_of_rays() {
    let fork = "if (++payload.x < 31) { TRACE(0, 0, HERE); TRACE(0, 0, HERE); TRACE(0, 0, HERE); } payload.x--;";
    let endless = Program::new("", "while (payload.x == 0) TRACE(0, 0, HERE);");
    for program in [endless, Program::tracing("0").general(Stage::Miss, "", fork)] {
        let result = program.run_with(0, [9, 1, 1], |config| config.timeout = Some(Duration::from_millis(50)));
        let message = result.unwrap_err().to_string();
        assert!(message.contains("the ray generation shader") && message.contains("CPU time"), "{message}");
    }
}

#[test]
fn a_damaged_binding_table_names_no_shader_or_one_of_the_right_stage() {
    let program = Program::new(
        "layout(location = 1) callableDataEXT vec4 data;",
        "TRACE(0, gl_LaunchIDEXT.y, HERE); executeCallableEXT(gl_LaunchIDEXT.y << 7 * gl_LaunchIDEXT.x, 1); RESULT = payload + data;",
    )
    .general(Stage::Miss, "RECORD", "payload.x = 1; payload.w = record;")
    .general(Stage::Callable, "RECORD", "payload.y = 1; payload.w = record;")
    .hit("RECORD", ["payload.z = 1; payload.w = record;", "", "reportIntersectionEXT(2.5, 0);"]);
    let groups = [0, 1, 5, 0xff_ffff].into_iter().zip(0..);
    let things: Vec<_> = groups.map(|(group, x)| Thing { group, is_box: x == 1, ..wall(x, 1, 2.0) }).collect();
    let ((pipeline, table), scene, mut rng) = (program.link(), scene(&things), seeded(1));
    let mut shaders_run = [0.0; 3];
    for _ in 0..200 {
        let mut region = || {
            let mut entries: Vec<u8> = (0..8).flat_map(|_| pipeline.handle(rng.random_range(0..4)).unwrap()).collect();
            (0..12).for_each(|_| entries[rng.random_range(0..256)] = rng.random());
            let (start, wild) = (addressed(&entries), rng.random());
            let address = *[start, start, start + 250, start + 1, 0, wild, u64::MAX].choose(&mut rng).unwrap();
            TableRegion { address, stride: *[32, 32, 0, 3, 1 << 32, u64::MAX].choose(&mut rng).unwrap() }
        };
        let table = BindingTable { miss: region(), hit: region(), callable: region(), ..table };
        for (index, result) in launch(&pipeline, &table, scene, [6, 9, 1], |_| ()).unwrap().iter().enumerate() {
            assert_eq!(result[if index % 6 < 4 { 0 } else { 2 }] * f32::from(index % 6 != 1), 0.0, "at {index}");
            (0..3).for_each(|stage| shaders_run[stage] += result[stage]);
        }
    }
    assert!(shaders_run.iter().all(|&count| count > 0.0), "{shaders_run:?}");
    for generation in [0, u64::MAX, table.miss.address, table.hit.address] {
        assert_eq!(
            launch(&pipeline, &BindingTable { generation, ..table }, scene, [1; 3], |_| ()).unwrap(),
            [[0.0; 4]]
        );
    }
}

#[test]
fn a_miss_shader_prints_and_reports_a_bad_store() {
    let found = Arc::new(parking_lot::Mutex::new(Vec::<Finding>::new()));
    let sink = found.clone();
    let observer = Observer { checks: true, sink: Arc::new(move |finding| sink.lock().push(finding)) };
    let body = r#"if (gl_LaunchIDEXT.x == 2) { debugPrintfEXT("far %.0f", gl_RayTmaxEXT); results[77] = vec4(1); }"#;
    let words = glsl_module(Stage::Miss, &source(Stage::Miss, "", body));
    let mut program = Program::tracing("0").general(Stage::Miss, "", "");
    program.shaders[1] = Shader::observed(&words, Stage::Miss, "main", &[], Bounds::Safe, &observer).unwrap();
    program.run_with(0, [4, 1, 1], |_| ()).unwrap();
    let [print, store] = &found.lock().clone()[..] else { panic!("there are not two findings") };
    assert_eq!(print.event, Event::Print("far 50".into()));
    assert!(matches!(store.event, Event::Buffer { index: Some(77), .. }), "{store}");
    assert_eq!((store.stage, store.invocation), (Stage::Miss, Invocation::Global([2, 0, 0])));
}

#[test]
fn a_damaged_module_is_refused_or_runs_harmlessly() {
    let declarations = "#extension GL_EXT_ray_query : require
        RECORD hitAttributeEXT vec2 weights; layout(location = 1) callableDataEXT vec4 data;";
    let body = "rayQueryEXT all[2]; uint x = gl_LaunchIDEXT.x;
        rayQueryInitializeEXT(all[x & 1], scene, 0, 0xff, vec3(HERE, 0), 0.5, vec3(0, 0, 1), 50);
        if (rayQueryProceedEXT(all[0])) rayQueryGenerateIntersectionEXT(all[0], record);
        data.xyz = rayQueryGetIntersectionWorldToObjectEXT(all[1], true)[x] * gl_ObjectToWorldEXT[3];
        executeCallableEXT(x, 1);
        TRACE(gl_RayFlagsSkipClosestHitShaderEXT, 0, weights);
        payload += data;";
    let words = glsl_module(Stage::ClosestHit, &source(Stage::ClosestHit, declarations, body));
    let mut program = Program::tracing("0").hit("", ["return;", "", ""]);
    let (scene, mut rng, mut accepted) = (scene(&[wall(0, 9, 2.0)]), seeded(2), 0);
    for _ in 0..400 {
        let mut damaged = words.clone();
        damaged[rng.random_range(5..words.len())] = rng.random_range(0..words[3]);
        let Ok(shader) = Shader::from_spirv(&damaged, Stage::ClosestHit, "main", &[]) else { continue };
        (program.shaders[1], accepted) = (shader, accepted + 1);
        // It may nest too deep now. A launch checks the fences around its results.
        _ = program.run_with(scene, [9, 1, 1], |config| config.timeout = Some(Duration::from_millis(200)));
    }
    assert!((20..380).contains(&accepted), "{accepted} were accepted");
}
