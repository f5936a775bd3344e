//! Hits are sorted by shader across a block. The plain twin serves one batch at a time.

use super::*;

#[test]
fn scattered_hits_run_in_full_batches() {
    let count = "payload.x = subgroupBallotBitCount(subgroupBallot(true));";
    let program = (0..4).fold(Program::tracing("0"), |program, _| program.hit("", [count, "", ""]));
    let scene = scene(&(0..32).map(|x| Thing { group: x % 4, ..wall(x, 1, 2.0) }).collect::<Vec<_>>());
    for (fast_paths, lanes) in [(true, 8.0), (false, 2.0)] {
        let results = program.run_with(scene, [32, 32, 1], |config| config.fast_paths = fast_paths).unwrap();
        assert_same(&results, &[[lanes, 0.0, 0.0, 0.0]; 1024], format_args!("fast paths {fast_paths}"));
    }
}

#[test]
fn random_paths_are_the_same_without_regrouping_and_on_any_threads() {
    let mix = "payload.x = fract(payload.x * 7.3 + gl_RayTmaxEXT * 0.37 + record * 0.11); payload.y += 1;";
    let bounce = format!(
        "{mix} float own = payload.x;
        if (payload.y < 9 && own < 0.7) TRACE(0, 0, vec2(own * 60, HERE.y));
        payload.z += own;"
    );
    let call = format!("{mix} data = payload; executeCallableEXT(0, 1); payload = data;");
    let holes = "if (fract(gl_WorldRayOriginEXT.x * 3.1) < 0.4) ignoreIntersectionEXT;";
    let inside = "float t = gl_ObjectToWorldEXT[3].z + gl_ObjectRayOriginEXT.x;
        if (!reportIntersectionEXT(t * 0.9, 0)) reportIntersectionEXT(t, 1);";
    let opaque = Program::new(
        "",
        "do TRACE(0, 0, HERE + payload.x); while (payload.x < 0.6 && ++payload.w < 5); RESULT = payload;",
    )
    .general(Stage::Miss, "RECORD layout(location = 1) callableDataEXT vec4 data;", &call)
    .general(Stage::Callable, "RECORD", "payload.z += record * payload.x;")
    .hit("RECORD", [mix, "", ""])
    .hit("RECORD", [&bounce, "", ""]);
    let mixed = opaque.clone().hit("RECORD", [&bounce, holes, inside]).hit("RECORD", [mix, "", inside]);
    for (seed, program) in [(0, &opaque), (1, &mixed), (2, &mixed)] {
        let mut rng = seeded(seed);
        let mut thing = |i: u32| Thing {
            is_box: rng.random_bool(0.3),
            is_opaque: rng.random(),
            group: rng.random_range(0..program.groups.len() as u32 - 3),
            ..wall(rng.random_range(0..60), rng.random_range(1..12), 2.0 + i as f32 * 1.13)
        };
        let scene = scene(&(0..30).map(&mut thing).collect::<Vec<_>>());
        let run = |settings| {
            let change = |config: &mut Config| (config.fast_paths, config.threads, config.backend) = settings;
            program.run_with(scene, [41, 19, 1], change).unwrap()
        };
        let plain = run((false, 1, Backend::best()));
        assert!(plain.iter().any(|result| result[1] > 3.0), "no path is long");
        for settings in [(true, 1, Backend::best()), (true, 3, Backend::best()), (true, 2, Backend::Interpreter)] {
            assert_same(&run(settings), &plain, format_args!("seed {seed}, {settings:?}"));
        }
    }
}
