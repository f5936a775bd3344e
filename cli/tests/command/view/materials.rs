//! Materials and lights.

use super::*;

const WHITE: [u8; 4] = [255; 4];

/// A square of one grey that is no metal.
fn plastic(grey: f32, roughness: f32) -> Model {
    let pbr = json!({"baseColorFactor": [grey, grey, grey, 1], "metallicFactor": 0, "roughnessFactor": roughness});
    Model::square().with("/materials/0", json!({"pbrMetallicRoughness": pbr}))
}

impl Model {
    fn layered(&self, extension: &str, value: Value) -> Self {
        self.with(&format!("/materials/0/extensions/KHR_materials_{extension}"), value)
    }

    fn lit(&self, light: Value, mut node: Value) -> Self {
        let mut model = self.with("/extensions/KHR_lights_punctual/lights", json!([light]));
        node["extensions"]["KHR_lights_punctual"]["light"] = 0.into();
        model.push("nodes", node);
        model
    }

    fn brightness(&self) -> u8 {
        self.front("").centre()[1]
    }
}

#[test]
fn alpha_modes_cut_and_blend_in_linear_light() {
    let model = Model::square().with("/materials/0", unlit([255, 0, 0, 64]));
    let centre = |mode: &str| model.with("/materials/0/alphaMode", mode.into()).front("").centre();
    assert_eq!(["OPAQUE", "MASK", "BLEND"].map(centre), [RED, BLACK, [137, 0, 0, 255]]);
}

#[test]
fn a_texture_has_its_own_transform_and_coordinates() {
    let mut model = plastic(0.0, 1.0).layered("specular", json!({"specularFactor": 0}));
    model.json["materials"][0]["emissiveTexture"] = model.texture(&[BLACK, WHITE]);
    model.json["materials"][0]["occlusionTexture"] = model.texture(&[WHITE]);
    model.json["materials"][0]["emissiveFactor"] = json!([0, 1, 0]);
    model.primitive()["attributes"]["TEXCOORD_3"] = model.accessor("VEC2", &[1., 0., 0., 0., 1., 0., 0., 0.]).into();
    let bright_corners = |transform| {
        let picture = model.with("/materials/0/emissiveTexture/extensions/KHR_texture_transform", transform).front("");
        [(16, 16), (48, 16), (16, 48), (48, 48)].map(|(x, y)| u8::from(picture.at(x, y) != BLACK))
    };
    assert_eq!(bright_corners(json!({})), [0, 1, 0, 1]);
    assert_eq!(bright_corners(json!({"offset": [0.5, 0]})), [1, 0, 1, 0]);
    assert_eq!(bright_corners(json!({"texCoord": 3})), [1, 0, 1, 0]);
    assert_eq!(bright_corners(json!({"rotation": std::f32::consts::FRAC_PI_2})), [0, 0, 1, 1]);
}

#[test]
fn a_normal_map_leans_by_the_tangents_given_or_derived() {
    let model = plastic(0.5, 1.0).lit(json!({"type": "point", "intensity": 900}), json!({"translation": [-9, 9, 5]}));
    let lean = |model: &Model, texel| {
        let mut model = model.clone();
        model.json["materials"][0]["normalTexture"] = model.texture(&[texel]);
        model.brightness()
    };
    let (left, right, up, down) =
        ([64, 128, 238, 255], [191, 128, 238, 255], [128, 191, 238, 255], [128, 64, 238, 255]);
    assert!(lean(&model, left) > lean(&model, right) + 20 && lean(&model, up) > lean(&model, down) + 20);
    let mut turned = model.clone();
    turned.primitive()["attributes"]["NORMAL"] = turned.accessor("VEC3", &[0., 0., 1.].repeat(4)).into();
    turned.primitive()["attributes"]["TANGENT"] = turned.accessor("VEC4", &[-1., 0., 0., -1.].repeat(4)).into();
    assert_eq!((lean(&turned, right), lean(&turned, up)), (lean(&model, left), lean(&model, up)));
}

#[test]
fn a_light_falls_off_and_has_a_cone_and_a_range() {
    let (model, node) = (plastic(0.5, 1.0), json!({"translation": [0, 0, 2]}));
    let red_excess = |light: Value, x| {
        let model =
            model.lit(light, node.clone()).with("/extensions/KHR_lights_punctual/lights/0/color", json!([1, 0, 0]));
        let [red, green, ..] = model.front("").at(x, 32);
        red - green
    };
    let (point, sun) = (json!({"type": "point", "intensity": 4}), json!({"type": "directional"}));
    assert!(red_excess(point.clone(), 32) > red_excess(point, 8) + 5 && red_excess(sun, 8) > 20);
    let spot = json!({"type": "spot", "intensity": 4, "spot": {"outerConeAngle": 0.2}});
    assert!(red_excess(spot.clone(), 32) > 20 && red_excess(spot, 8) == 0);
    assert_eq!(red_excess(json!({"type": "point", "range": 1.9}), 32), 0);
}

#[test]
fn a_lamp_as_blender_exports_it_does_not_burn_the_picture() {
    let lamp = plastic(0.4, 1.0).lit(json!({"type": "point", "intensity": 54351}), json!({"translation": [1, 4, 6]}));
    assert!((150..210).contains(&lamp.brightness()), "{}", lamp.brightness());
}

#[test]
fn glass_shows_what_is_behind_it_and_a_volume_tints_that() {
    let mut model = plastic(1.0, 0.0).layered("transmission", json!({"transmissionFactor": 1}));
    model.add_square(unlit([128, 128, 0, 255]), json!({"translation": [0, 0, -0.5]}));
    let [red, green, blue, _] = model.front("").centre();
    assert!(red == green && red.abs_diff(184) < 8 && blue < 50, "{red} {green} {blue}");
    // Two attenuation distances leave a quarter of the red, which is 0.125.
    let volume = json!({"thicknessFactor": 0.2, "attenuationDistance": 0.1, "attenuationColor": [0.5, 1, 1]});
    let [red, tinted_green, ..] = model.layered("volume", volume).front("").centre();
    assert!(red.abs_diff(97) < 8 && tinted_green == green, "{red}");
}

#[test]
fn strength_and_reflectance_order_the_brightness() {
    let black = plastic(0.0, 0.3);
    let glow = |strength: f32| {
        let model = black.with("/materials/0/emissiveFactor", json!([0.1, 0.5, 0.9]));
        model.layered("emissive_strength", json!({"emissiveStrength": strength})).brightness()
    };
    assert!([1., 2., 4., 8., 16.].map(glow).is_sorted_by(|a, b| a < b));
    let reflections = [
        black.layered("specular", json!({"specularFactor": 0})),
        black.clone(),
        black.layered("clearcoat", json!({"clearcoatFactor": 1})),
        black.layered("ior", json!({"ior": 2.4})),
        black.layered("pbrSpecularGlossiness", json!({"diffuseFactor": [0, 0, 0, 1]})),
    ];
    let brightness = reflections.map(|model| model.brightness());
    assert!(brightness[0] == 0 && brightness.is_sorted_by(|a, b| a < b), "{brightness:?}");
}

#[test]
fn sheen_and_films_colour_a_grey_surface() {
    let sheen = plastic(0.0, 1.0).layered("sheen", json!({"sheenColorFactor": [1, 0, 0], "sheenRoughnessFactor": 0.8}));
    let [red, green, ..] = sheen.front("").centre();
    assert!(red > green + 40, "{red} {green}");
    // The way through the first film and back is two and a half waves of green light, and through the second two.
    let film = |nanometres: f32| {
        let film = json!({"iridescenceFactor": 1, "iridescenceIor": 2, "iridescenceThicknessMaximum": nanometres});
        plastic(0.0, 0.3).layered("iridescence", film).front("").centre()
    };
    let (green, purple) = (film(340.0), film(272.0));
    assert!(green[1] > green[0].max(green[2]) && purple[1] < purple[0].min(purple[2]), "{green:?} {purple:?}");
}

#[test]
fn anisotropy_stretches_a_highlight_along_its_direction() {
    let metal = plastic(0.3, 0.25).with("/materials/0/pbrMetallicRoughness/metallicFactor", 1.into());
    let model = metal.lit(json!({"type": "point", "intensity": 90}), json!({"translation": [0, 0, 3]}));
    let sideways_and_up = |angle: f32| {
        let picture =
            model.layered("anisotropy", json!({"anisotropyStrength": 0.8, "anisotropyRotation": angle})).front("");
        (picture.at(52, 32)[0], picture.at(32, 11)[0])
    };
    let (along_u, along_v) = (sideways_and_up(0.0), sideways_and_up(std::f32::consts::FRAC_PI_2));
    assert!(along_u.0 > along_u.1 + 20 && along_v.1 > along_v.0 + 20, "{along_u:?} {along_v:?}");
}

/// If the pixels are meant to change, take the hash that the failure prints.
#[test]
fn a_model_with_every_layer_keeps_its_hash_in_every_setting() {
    let mut model = plastic(0.8, 0.2)
        .layered("transmission", json!({"transmissionFactor": 0.5}))
        .layered("diffuse_transmission", json!({"diffuseTransmissionFactor": 0.3}))
        .layered("volume", json!({"thicknessFactor": 0.4}))
        .layered("dispersion", json!({"dispersion": 5}))
        .layered("clearcoat", json!({"clearcoatFactor": 1}))
        .layered("sheen", json!({"sheenColorFactor": [0.3, 0, 0], "sheenRoughnessFactor": 0.5}))
        .layered("iridescence", json!({"iridescenceFactor": 0.5}))
        .layered("anisotropy", json!({"anisotropyStrength": 0.5}))
        .lit(json!({"type": "spot", "spot": {}}), json!({"translation": [0, 0, 1]}));
    model.json["materials"][0]["normalTexture"] = model.texture(&[[90, 128, 240, 255], [160, 90, 240, 255]]);
    model.add_square(unlit(GREEN), json!({"translation": [1, 0, -1]}));
    model.animate("turn", json!({"node": 0, "path": "rotation"}), "VEC4", &[0., 0., 0., 1., 0., 0.28, 0., 0.96]);
    let folder = Folder::new();
    for (threads, debug) in [("1", ""), ("3", "plain")] {
        let options = format!("--time 0.3 --threads {threads}");
        output_of(view(&folder, model.save(&folder), &options).env("TILEPIPE_DEBUG", debug));
        assert_eq!(crc32fast::hash(folder.picture("a.png").pixels.as_flattened()), 3938653064, "{threads} threads");
    }
}
