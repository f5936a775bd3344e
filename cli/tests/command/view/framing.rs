//! What the camera sees.

use super::*;

/// A quarter turn about x, which lays a square flat and facing up.
const LYING: [f32; 4] = [-1., 0., 0., 1.];

#[test]
fn a_ground_and_a_sky_are_not_framed() {
    let (mut model, alone) = (Model::square(), Model::square().draw("").count(RED));
    model.add_square(unlit(GREEN), json!({"rotation": LYING, "scale": [90, 90, 90], "translation": [0, -1.01, 0]}));
    let picture = model.draw("");
    assert!(picture.count(RED) == alone && picture.count(GREEN) > 500);

    // A cube whose faces look inwards.
    let corners = (0..8).flat_map(|corner| [1, 2, 4].map(|bit| if corner & bit == 0 { -500.0 } else { 500.0 }));
    let faces = [[0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1], [2, 3, 7, 6], [0, 1, 3, 2], [4, 6, 7, 5]];
    let view = model.view(&faces.map(|[a, b, c, d]| [a, b, c, a, c, d]).concat());
    let indices =
        model.push("accessors", json!({"bufferView": view, "componentType": 5121, "count": 36, "type": "SCALAR"}));
    let positions = model.accessor("VEC3", &Vec::from_iter(corners));
    model.add_square(unlit(BLACK), json!({}));
    model.json["meshes"][2]["primitives"][0] =
        json!({"attributes": {"POSITION": positions}, "indices": indices, "material": 2});
    let picture = model.draw("");
    assert_eq!((picture.count(RED), picture.at(0, 0)), (alone, BLACK));
}

#[test]
fn a_label_on_a_board_does_not_become_the_subject() {
    let mut model = Model::square();
    model.add_square(unlit(GREEN), json!({"scale": [0.1, 0.1, 0.1], "translation": [0, 0, 0.01]}));
    assert!(model.front("").count(GREEN) < 40);
}

fn with_cameras() -> Model {
    let mut model = Model::square();
    // Each sees the square as half of its height.
    let perspective = json!({"yfov": 2.0 * f64::atan(0.5), "znear": 0.1});
    model.push("cameras", json!({"type": "perspective", "perspective": perspective}));
    let orthographic = json!({"xmag": 2, "ymag": 1, "znear": 0, "zfar": 9});
    model.push("cameras", json!({"name": "plan", "type": "orthographic", "orthographic": orthographic}));
    model.push("nodes", json!({"camera": 1, "name": "left", "translation": [-1, 0, 4]}));
    model.push("nodes", json!({"camera": 0, "translation": [0, 0, 4]}));
    model
}

#[test]
fn the_files_cameras_are_chosen_by_name_or_number() {
    let model = with_cameras();
    let (first, plan) = (model.draw(""), model.draw("--camera plan"));
    assert_eq!((first.count(RED), first.at(16, 16), plan.count(RED), plan.at(63, 16)), (1024, RED, 1024, RED));
    assert!(
        model.draw("--camera 0") == first && model.draw("--camera 1") == plan && model.draw("--camera left") == plan
    );
    model.assert_refused("--camera 2", 2, r#"the file has 0, 1 "plan""#);
}

#[test]
fn a_camera_that_misses_the_subject_is_not_the_default() {
    let framed = Model::square().draw("");
    assert!(with_cameras().draw("--camera none") == framed);
    assert!(with_cameras().with("/nodes/2/translation", json!([50, 0, 4])).draw("") == framed);
}

#[test]
fn the_orbit_and_the_zoom_are_set() {
    let (model, front) = (Model::square(), Model::square().front("").count(RED));
    assert_eq!(model.draw("--orbit -170,0").count(RED), 0);
    assert!((front / 5..front / 3).contains(&model.front("--zoom 0.5").count(RED)));
}

#[test]
fn a_scene_and_a_variant_are_chosen() {
    let mut model = Model::square();
    model.add_square(unlit(GREEN), json!({}));
    model.json["scenes"] = json!([{"nodes": [0]}, {"name": "other", "nodes": [1]}]);
    model.json["extensions"]["KHR_materials_variants"]["variants"] = json!([{"name": "plain"}, {"name": "lime"}]);
    model.primitive()["extensions"]["KHR_materials_variants"]["mappings"] = json!([{"material": 1, "variants": [1]}]);
    let colors =
        ["", "--scene other", "--variant plain", "--variant lime"].map(|options| model.front(options).centre());
    assert_eq!(colors, [RED, GREEN, RED, GREEN]);
}
