//! Files as people save them, sound and broken, and the files that the viewer writes.

use super::*;

fn glb(model: &Model) -> Vec<u8> {
    let chunk = |kind: &[u8], bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), kind, bytes].concat();
    let json = model.with("/buffers/0/uri", Value::Null).json.to_string();
    let json = format!("{json:<0$}", json.len().next_multiple_of(4));
    let chunks = [chunk(b"JSON", json.as_bytes()), chunk(b"BIN\0", &model.data)].concat();
    [b"glTF\x02\0\0\0", &(chunks.len() as u32 + 12).to_le_bytes()[..], &chunks].concat()
}

/// A white square with the green texture `Maps/Green 100%.png`, which it calls `uri`.
fn textured(uri: &str) -> Model {
    let mut model = Model::square().with("/materials/0", unlit([255; 4]));
    model.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = model.texture(&[GREEN]);
    model.files.push(("Maps/Green 100%.png", png_row(&[GREEN])));
    model.with("/images/0", json!({"uri": uri}))
}

#[test]
fn the_picture_is_the_same_however_the_model_was_saved() {
    let model = Model::square();
    let (picture, pretty) = (model.draw(""), format!("\u{feff}{:#}", model.json).replace('\n', "\r\n"));
    assert!(picture.centre() == RED && picture.count(RED) > 1000 && !picture.pixels[..SIDE].contains(&RED));
    let wide = Vec::from_iter(pretty.encode_utf16().flat_map(u16::to_le_bytes));
    let decimal = pretty.replace(r#""count": 4"#, r#""count": 4.0"#);
    let escaped: String = model.data.iter().map(|byte| format!("%{byte:02x}")).collect();
    let embedded = model.with("/buffers/0/uri", format!("data:,{escaped}").into()).json.to_string();
    for bytes in [pretty.into(), wide, decimal.into(), embedded.into(), glb(&model)] {
        let folder = Folder::new();
        assert!(run(&folder, model.save_as(&folder, &bytes), "") == (picture.clone(), String::new()));
    }
}

#[test]
fn a_texture_is_found_under_the_names_that_other_systems_write() {
    for uri in [
        "Maps/Green%20100%25.png",
        "./Maps/Green 100%.png",
        r"Maps\Green 100%.png",
        "maps/GREEN 100%.PNG",
        "file://Maps/Green%20100%25.png",
        "file:///C:/Users/artist/Maps/Green%20100%25.png",
        r"D:\art\maps\green 100%.png",
    ] {
        assert_eq!(textured(uri).front("").centre(), GREEN, "{uri}");
    }
}

#[test]
fn a_texture_that_cannot_be_read_is_one_warning_and_a_stand_in() {
    for (uri, cause) in
        [("absent.png", "absent.png"), ("Maps", "Maps"), ("the%20data.bin", "format"), ("a\nb", r"a\nb")]
    {
        let model = textured(uri).with("/materials/0/emissiveTexture", json!({"index": 0}));
        let model = model.with("/materials/0/normalTexture", json!({"index": 0}));
        let (picture, warnings) = model.run("");
        assert!(warnings.contains(cause) && warnings.lines().count() == 1, "{warnings}");
        assert_eq!(picture.centre(), [188, 188, 188, 255]);
    }
}

#[test]
fn what_is_left_out_is_named_once() {
    let model = Model::square().with("/extensionsUsed", json!(["ACME_fur", "KHR_materials_unlit", "ACME_fur"]));
    assert_eq!(model.run("").1, "tilepipe: warning: the extension \"ACME_fur\" is not supported, and is left out\n");
}

#[test]
fn a_bad_file_gets_one_line_with_its_name_and_the_cause() {
    let (model, folder) = (Model::square(), Folder::new());
    for (bytes, cause) in [
        (&model.json.to_string().as_bytes()[..100], "not glTF 2.0"),
        (&glb(&model)[..100], "cut short"),
        (b"glTF\x01\0\0\0", "version 1"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
    ] {
        assert_fails(&mut view(&folder, model.save_as(&folder, bytes), ""), 1, cause);
    }
    for (place, value, cause) in [
        ("/asset/version", json!("1.0"), "\"1.0\" is not supported"),
        ("/asset/minVersion", json!("2.1"), "needs glTF \"2.1\""),
        ("/buffers/0/uri", json!("absent.bin"), "absent.bin"),
        ("/extensionsRequired", json!(["ACME_fur"]), "ACME_fur"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "/accessors/9, which is missing"),
        ("/meshes/0/primitives/0/mode", json!(9), "mode cannot be 9"),
        ("/accessors/0/count", json!(40), "room for 4"),
        ("/accessors/0/count", json!(1 << 30), "the limit is 67108864"),
        ("/nodes/0/children", json!([0]), "its own ancestor"),
        ("/nodes/0/scale", json!([1, "2", 3]), "/nodes/0/scale/1 should be a number"),
        ("/nodes/0", json!({}), "nothing to draw"),
        ("/bufferViews/0/extensions/EXT_meshopt_compression", json!({"count": 1e12, "byteStride": 12}), "8 GiB"),
    ] {
        model.with(place, value).assert_refused("", 1, cause);
    }
    assert_fails(&mut folder.tilepipe(&["view", "absent.glb"]), 1, "absent.glb");
}

#[test]
fn a_long_chain_of_nodes_is_drawn() {
    let mut nodes = Vec::from_iter((1..20_000).map(|child| json!({"children": [child]})));
    nodes.push(json!({"mesh": 0}));
    assert!(Model::square().with("/nodes", nodes.into()).draw("") == Model::square().draw(""));
}

#[test]
fn the_ending_picks_the_format_and_the_command_may_be_left_out() {
    let folder = Folder::new();
    let file = Model::square().save(&folder);
    for (name, start) in
        [("a.PNG", &b"\x89PNG"[..]), ("a.jpg", b"\xff\xd8"), ("a.jpeg", b"\xff\xd8"), ("a.webp", b"RIFF")]
    {
        output_of(&mut folder.tilepipe(&[file, "--size", "8x8", "--out", name]));
        assert!(std::fs::read(folder.path().join(name)).unwrap().starts_with(start), "{name}");
    }
    assert_fails(&mut folder.tilepipe(&[file, "--out", "a.jpg", "--background", "transparent"]), 2, "transparent");
    assert_fails(&mut folder.tilepipe(&[file, "--background", "mauve"]), 2, "ff8800");
}

#[test]
fn a_background_has_its_exact_colour_or_none() {
    assert_eq!(Model::square().draw("--background #12abEF").at(0, 0), [0x12, 0xab, 0xef, 255]);
    let model = Model::square().with("/materials/0", unlit([255, 0, 0, 51]));
    let picture = model.with("/materials/0/alphaMode", "BLEND".into()).draw("--background transparent");
    let [red, rest @ ..] = picture.centre();
    assert!(picture.at(0, 0) == [0; 4] && red >= 254 && rest == [0, 0, 51], "{:?}", picture.centre());
}
