//! Compressed and sparse data gives the picture of plain data.

use super::*;
use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute};

const INDICES: [u32; 6] = [0, 1, 2, 2, 1, 3];

fn positions() -> Vec<u8> {
    SQUARE.map(f32::to_le_bytes).concat()
}

/// Cutting the data of a buffer view short is an error.
fn assert_damage_is_named(model: &Model, view: &str, name: &str) {
    model.with(&format!("{view}/byteLength"), 14.into()).assert_refused("", 1, name);
}

#[test]
fn a_sparse_accessor_moves_one_corner() {
    // The first corner moves onto the second, which leaves one triangle of the two.
    let mut model = Model::square();
    let indices = json!({"bufferView": model.view(&[0]), "componentType": 5121});
    let sparse = json!({"count": 1, "indices": indices, "values": {"bufferView": 0, "byteOffset": 12}});
    let (half, whole) = (model.with("/accessors/0/sparse", sparse).front("").count(RED), model.front("").count(RED));
    assert!((whole * 4 / 9..whole * 5 / 9).contains(&half), "{half} of {whole} pixels");
}

#[test]
fn quantized_positions_are_read() {
    let mut model = Model::square();
    let view = model.view(&SQUARE.map(|number| (number * 127.0) as i8 as u8));
    let accessor = json!({"bufferView": view, "componentType": 5120, "normalized": true, "count": 4, "type": "VEC3"});
    assert!(model.with("/accessors/0", accessor).front("") == model.front(""));
}

#[test]
fn meshopt_is_unpacked() {
    let (mut model, mut packed) = (Model::square(), [0; 1024]);
    let length = optimesh::vertexcodec::encode_vertex_buffer(&mut packed, &positions(), 4, 12);
    let vertices = model.view(&packed[..length]);
    let length = optimesh::indexcodec::encode_index_buffer(&mut packed, &INDICES);
    let indices = model.view(&packed[..length]);
    model.push("buffers", json!({"byteLength": 48, "extensions": {"EXT_meshopt_compression": {"fallback": true}}}));
    for (view, mode, count, stride) in [(vertices, "ATTRIBUTES", 4, 12), (indices, "TRIANGLES", 6, 2)] {
        let mut extension = model.json["bufferViews"][view].clone();
        (extension["mode"], extension["count"], extension["byteStride"]) = (mode.into(), count.into(), stride.into());
        model.json["bufferViews"][view] =
            json!({"buffer": 1, "byteLength": count * stride, "extensions": {"EXT_meshopt_compression": extension}});
    }
    let indices =
        model.push("accessors", json!({"bufferView": indices, "componentType": 5123, "count": 6, "type": "SCALAR"}));
    model.json["accessors"][0]["bufferView"] = vertices.into();
    *model.primitive() = json!({"attributes": {"POSITION": 0}, "indices": indices, "material": 0});
    assert!(model.front("") == Model::square().front(""));
    assert_damage_is_named(&model, &format!("/bufferViews/{vertices}/extensions/EXT_meshopt_compression"), "meshopt");
}

#[test]
fn draco_is_unpacked() {
    let (mut mesh, mut attribute) = (Mesh::new(), PointAttribute::new());
    attribute.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 4);
    attribute.buffer_mut().write(0, &positions());
    mesh.add_attribute(attribute);
    mesh.set_num_faces(2);
    mesh.set_faces_from_flat_indices(&INDICES);
    let (mut encoder, mut packed) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut packed).unwrap();

    let mut model = Model::square().with("/accessors/0/bufferView", Value::Null);
    let view = model.view(packed.data());
    let extensions = json!({"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0}}});
    *model.primitive() = json!({"attributes": {"POSITION": 0}, "material": 0, "extensions": extensions});
    assert!(model.front("") == Model::square().front(""));
    assert_damage_is_named(&model, &format!("/bufferViews/{view}"), "draco");
}

/// A KTX2 file of one UASTC block in a solid colour.
fn ktx2(color: [u8; 4]) -> Vec<u8> {
    let header = [0, 1, 4, 4, 0, 0, 1, 1, 0];
    let index = [104, 44, 0, 0, 0, 0, 0, 0];
    let level = [160, 0, 16, 0, 16, 0];
    let format = [44, 0, 2 | 40 << 16, 166 | 1 << 8 | 2 << 16, 0x303, 16, 0, 127 << 16, 0, 0, u32::MAX, 0, 0, 0];
    let words = [&header[..], &index, &level, &format].concat().into_iter().flat_map(u32::to_le_bytes);
    let block = 0x17 | u128::from(u32::from_le_bytes(color)) << 5;
    b"\xabKTX 20\xbb\r\n\x1a\n".iter().copied().chain(words).chain(block.to_le_bytes()).collect()
}

#[test]
fn webp_and_ktx2_are_decoded_and_fall_back_when_damaged() {
    let (folder, green) = (Folder::new(), Model::square().with("/materials/0", unlit(GREEN)));
    output_of(&mut folder.tilepipe(&[green.save(&folder), "--zoom", "9", "--size", "4x4", "--out", "a.webp"]));
    let webp = std::fs::read(folder.path().join("a.webp")).unwrap();
    for (extension, bytes) in [("EXT_texture_webp", webp), ("KHR_texture_basisu", ktx2(GREEN))] {
        let mut model = Model::square().with("/materials/0", unlit([255; 4]));
        model.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = model.texture(&[RED]);
        let view = model.view(&bytes);
        model.json["textures"][0]["extensions"][extension]["source"] =
            model.push("images", json!({"bufferView": view})).into();
        assert_eq!(model.front("").centre(), GREEN, "{extension}");
        let (picture, warnings) = model.with(&format!("/bufferViews/{view}/byteLength"), 20.into()).run("");
        assert!(picture.centre() == RED && warnings.contains("/images/1"), "{warnings}");
    }
}

#[test]
fn a_ktx2_file_that_claims_terabytes_gets_a_stand_in() {
    let (mut model, mut bytes) = (Model::square(), ktx2(GREEN));
    // These ask for Zstandard, and raise the length of the level.
    (bytes[44], bytes[101]) = (2, 20);
    model.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = model.texture(&[RED]);
    model.json["images"][0]["bufferView"] = model.view(&bytes).into();
    assert!(model.run("").1.contains("its first level claims"));
}
