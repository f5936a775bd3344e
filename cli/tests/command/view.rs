//! The glTF viewer, on small models that the tests write.

use super::*;

const FILE: &str = "Mod\u{e8}le 1.GLTF";
/// A square as a strip, then two key times, then two scales.
const NUMBERS: [f32; 20] = [0., 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0., 0., 0.05, 1., 1., 1., 0., 0., 0.];
const MODEL: &str = r#"{
    "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
    "nodes": [{"children": [1], "translation": [500, 0, 0]}, {"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 0.25]}, "alphaMode": "OPAQUE",
        "extensions": {"KHR_materials_unlit": {}}}],
    "buffers": [{"uri": "the%20data.bin", "byteLength": 80}],
    "bufferViews": [{"buffer": 0, "byteLength": 80}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
        {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 2, "type": "SCALAR"},
        {"bufferView": 0, "byteOffset": 56, "componentType": 5126, "count": 2, "type": "VEC3"}]
}"#;
const RED: [u8; 4] = [255, 0, 0, 255];

fn view(folder: &Folder, model: impl AsRef<[u8]>) -> Command {
    std::fs::write(folder.path().join("the data.bin"), NUMBERS.map(f32::to_le_bytes).as_flattened()).unwrap();
    std::fs::write(folder.path().join(FILE), model).unwrap();
    folder.tilepipe(&["view", FILE, "--out", "a.png", "--size", "64x64"])
}

fn draw(model: impl AsRef<[u8]>, frames: &str) -> Vec<[u8; 4]> {
    let folder = Folder::new();
    output_of(view(&folder, model).args(["--frames", frames]));
    folder.picture("a.png").pixels
}

fn red_pixels(model: impl AsRef<[u8]>, frames: &str) -> usize {
    draw(model, frames).iter().filter(|pixel| **pixel == RED).count()
}

fn glb(json: &str) -> Vec<u8> {
    let chunk = |kind: &[u8], bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), kind, bytes].concat();
    let json = format!("{json:<0$}", json.len().next_multiple_of(4));
    let chunks =
        [chunk(b"JSON", json.as_bytes()), chunk(b"BIN\0", NUMBERS.map(f32::to_le_bytes).as_flattened())].concat();
    [b"glTF\x02\0\0\0", &(chunks.len() as u32 + 12).to_le_bytes()[..], &chunks].concat()
}

#[test]
fn the_model_is_framed_however_it_was_saved() {
    let picture = draw(MODEL, "1");
    assert_eq!((picture[32 * 64 + 32], picture[..64].contains(&RED)), (RED, false));
    assert!(red_pixels(MODEL, "1") > 1000);
    assert!(picture == draw(format!("\u{feff}{}", MODEL.replace('\n', "\r\n")), "1"));
    assert!(picture == draw(glb(&MODEL.replace(r#""uri": "the%20data.bin","#, "")), "1"));
}

#[test]
fn alpha_modes_cut_and_blend() {
    let centre = |mode| draw(MODEL.replace("OPAQUE", mode), "1")[32 * 64 + 32];
    let (behind, blended) = (centre("MASK"), centre("BLEND"));
    assert!(behind[0] < behind[2], "{behind:?} is not the backdrop");
    assert!(blended[0].abs_diff(64 + behind[0] / 4 * 3) <= 3 && blended[3] == 255, "{blended:?} over {behind:?}");
}

#[test]
fn a_sparse_accessor_moves_one_corner() {
    // The first corner moves onto the second, which leaves one triangle of the two.
    let sparse = r#""count": 4, "sparse": {"count": 1, "indices": {"bufferView": 0, "componentType": 5125},
        "values": {"bufferView": 0, "byteOffset": 12}}"#;
    let (half, whole) = (red_pixels(MODEL.replace(r#""count": 4"#, sparse), "1"), red_pixels(MODEL, "1"));
    assert!((whole / 3..whole * 2 / 3).contains(&half), "{half} of {whole} pixels");
}

#[test]
fn a_normal_map_that_leans_towards_the_sun_is_brighter() {
    // The square's u runs right and its v up, so red leans right and green down. The sun is up on the left.
    let model = MODEL
        .replace(r#""POSITION": 0"#, r#""POSITION": 0, "TEXCOORD_0": 0"#)
        .replace(r#""baseColorFactor""#, r#""metallicFactor": 0, "baseColorFactor""#)
        .replace(r#""extensions": {"KHR_materials_unlit": {}}"#, r#""normalTexture": {"index": 0}"#)
        .replace(r#""scenes""#, r#""textures": [{"source": 0}], "images": [{"uri": "n.png"}], "scenes""#);
    let brightness = |texel: [u8; 3]| {
        let folder = Folder::new();
        let mut encoder = png::Encoder::new(std::fs::File::create(folder.path().join("n.png")).unwrap(), 1, 1);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header().unwrap().write_image_data(&texel).unwrap();
        output_of(&mut view(&folder, &model));
        folder.picture("a.png").pixels[32 * 64 + 32][0]
    };
    let [flat, left, up] = [[128, 128, 255], [64, 128, 238], [128, 64, 238]].map(brightness);
    assert!(left > flat && up > flat, "{left} and {up} against {flat}");
}

#[test]
fn an_animation_moves_a_parent() {
    let shrinking = MODEL.replace(
        r#""scenes""#,
        r#""animations": [{"samplers": [{"input": 1, "output": 2}],
            "channels": [{"sampler": 0, "target": {"node": 0, "path": "scale"}}]}], "scenes""#,
    );
    let (first, third) = (red_pixels(&shrinking, "1"), red_pixels(&shrinking, "3"));
    assert!(third > 0 && third < first / 4, "{first} pixels, then {third}");
}

#[test]
fn a_bad_file_gets_one_line_with_its_name_and_the_cause() {
    let folder = Folder::new();
    let refuse = |model: &[u8], cause| {
        let message = assert_fails(&mut view(&folder, model), 1, cause);
        assert!(message.contains(FILE) && message.lines().count() == 1, "{message}");
    };
    refuse(&MODEL.as_bytes()[..100], "not glTF 2.0");
    refuse(&glb(MODEL)[..100], "cut short");
    for (right, wrong, cause) in [
        ("the%20data", "absent", "absent.bin"),
        (r#""scenes""#, r#""extensionsRequired": ["KHR_draco_mesh_compression"], "scenes""#, "KHR_draco"),
        (r#""POSITION": 0"#, r#""POSITION": 9"#, "no accessor 9"),
        (r#""count": 4"#, r#""count": 40"#, "room for 6"),
        (r#"{"mesh": 0}"#, r#"{"children": [0]}"#, "its own ancestor"),
        (r#"{"mesh": 0}"#, "{}", "nothing to draw"),
        (r#""mode": 5"#, r#""mode": 9"#, "primitive mode"),
    ] {
        refuse(MODEL.replace(right, wrong).as_bytes(), cause);
    }
    let chain: String = (2..5000).map(|child| format!(r#"{{"children": [{child}]}},"#)).collect();
    refuse(MODEL.replace(r#"{"mesh": 0}"#, &format!(r#"{chain} {{"mesh": 0}}"#)).as_bytes(), "4096 levels");
    assert_fails(&mut folder.tilepipe(&["view", "absent.glb"]), 1, "absent.glb");
}
