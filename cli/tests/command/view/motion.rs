//! Animations, morph targets, skins and instances.

use super::*;

impl Model {
    /// Adds an animation that takes `target` through two `keys` in a second.
    pub fn animate(&mut self, name: &str, target: Value, kind: &str, keys: &[f32]) {
        let sampler = json!({"input": self.accessor("SCALAR", &[0., 1.]), "output": self.accessor(kind, keys)});
        let channels = json!([{"sampler": 0, "target": target}, {"sampler": 0, "target": {"path": "scale"}}]);
        self.push("animations", json!({"name": name, "samplers": [sampler], "channels": channels}));
    }

    pub fn fading() -> Self {
        let mut model = Self::square();
        let color = pointer("/materials/0/pbrMetallicRoughness/baseColorFactor");
        model.animate("fade", color, "VEC4", &[1., 0., 0., 1., 0., 1., 0., 1.]);
        model
    }
}

fn pointer(pointer: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
}

#[track_caller]
fn assert_halves_in_half_a_second(model: &Model) {
    let (whole, half) = (model.front("").count(RED), model.front("--time 0.5").count(RED));
    assert!(whole > 1000 && (whole * 4 / 9..whole * 5 / 9).contains(&half), "{whole} pixels, then {half}");
}

#[test]
fn an_animation_moves_a_parent_and_is_chosen_by_name_or_number() {
    let mut model = Model::square();
    let parent = model.push("nodes", json!({"children": [0], "translation": [6e6, 0, 0]}));
    model.animate("rest", json!({"node": 0, "path": "translation"}), "VEC3", &[0.; 6]);
    model.animate("shrink", json!({"node": parent, "path": "scale"}), "VEC3", &[1., 1., 1., 0., 1., 1.]);
    let (still, shrunk) = (model.front("--time 0.5"), model.front("--time 0.5 --animation shrink"));
    assert!(still == Model::square().front("") && shrunk.count(RED) < still.count(RED) * 5 / 9);
    assert!(model.front("--time 0.5 --animation none") == still);
    for options in ["--time 0.5 --animation 1", "--time 2.5 --animation all", "--frames 31 --animation 1"] {
        assert!(model.front(options).count(RED) == shrunk.count(RED), "{options}");
    }
    model.assert_refused("--animation run", 2, r#"no animation "run"; the file has 0 "rest", 1 "shrink""#);
}

#[test]
fn morph_targets_are_weighted() {
    let mut model = Model::square();
    let (nothing, fold) = (model.accessor("VEC3", &[0.; 12]), [2., 0., 0., 0., 0., 0., 2., 0., 0., 0., 0., 0.]);
    model.primitive()["targets"] = json!([{"POSITION": nothing}, {"POSITION": model.accessor("VEC3", &fold)}]);
    let narrow = model.with("/meshes/0/weights", json!([0, 0.5])).front("");
    assert_eq!((narrow.at(32, 8), narrow.at(8, 32)), (RED, BLACK));
    model.animate("fold", json!({"node": 0, "path": "weights"}), "SCALAR", &[1., 0., 1., 1.]);
    assert_halves_in_half_a_second(&model);
}

#[test]
fn a_skin_takes_more_than_four_joints() {
    let mut model = Model::square();
    let joints = [model.push("nodes", json!({})), model.push("nodes", json!({}))];
    model.json["nodes"][0]["skin"] = model.push("skins", json!({"joints": joints})).into();
    let (left, right) = ([1., 0., 0., 0., 0., 0., 0., 0.].repeat(2), [0., 0., 0., 0., 1., 0., 0., 0.].repeat(2));
    for (name, values) in
        [("JOINTS_0", &[0.; 16][..]), ("WEIGHTS_0", &left), ("JOINTS_1", &[1.; 16]), ("WEIGHTS_1", &right)]
    {
        model.primitive()["attributes"][name] = model.accessor("VEC4", values).into();
    }
    model.animate("fold", json!({"node": joints[1], "path": "translation"}), "VEC3", &[0., 0., 0., -2., 0., 0.]);
    assert_halves_in_half_a_second(&model);
}

#[test]
fn instances_are_placed_and_a_mirrored_one_keeps_its_front() {
    let mut model = Model::square();
    let (places, scales) = (model.accessor("VEC3", &[-2., 0., 0., 2., 0., 0.]), [1., 1., 1., -1., 1., 1.]);
    let attributes = json!({"TRANSLATION": places, "SCALE": model.accessor("VEC3", &scales)});
    let picture = model.with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes", attributes).front("");
    assert_eq!([14, 32, 50].map(|x| picture.at(x, 32)), [RED, BLACK, RED]);
}

#[test]
fn a_pointer_animates_a_colour_and_hides_a_node() {
    let mut model = Model::fading();
    assert_eq!(["--time 0", "--time 1"].map(|time| model.front(time).centre()), [RED, GREEN]);
    let parent = model.push("nodes", json!({"children": [0]}));
    model.animate(
        "hide",
        pointer(&format!("/nodes/{parent}/extensions/KHR_node_visibility/visible")),
        "SCALAR",
        &[1., 0.],
    );
    assert_eq!(model.front("--animation hide --time 1").centre(), BLACK);
    model.animate("odd", pointer("/extras/mood"), "SCALAR", &[1., 0.]);
    assert!(model.run("--animation odd").1.contains("/extras/mood"));
}
