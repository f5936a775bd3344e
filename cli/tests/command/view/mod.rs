//! The glTF viewer, on small models that the tests write.

mod codecs;
mod files;
mod framing;
mod materials;
mod motion;

use super::*;
use serde_json::{Value, json};

const FILE: &str = "Mod\u{e8}le 1.GLTF";
const SIDE: usize = 64;
/// As a strip, facing +z.
const SQUARE: [f32; 12] = [-1., -1., 0., 1., -1., 0., -1., 1., 0., 1., 1., 0.];
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];

/// A model being written, with the files beside it.
#[derive(Clone)]
pub struct Model {
    json: Value,
    data: Vec<u8>,
    files: Vec<(&'static str, Vec<u8>)>,
}

fn unlit(color: [u8; 4]) -> Value {
    let factor = color.map(|code| f32::from(code) / 255.0);
    json!({"pbrMetallicRoughness": {"baseColorFactor": factor}, "extensions": {"KHR_materials_unlit": {}}})
}

fn png_row(texels: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, texels.len() as u32, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(texels.as_flattened()).unwrap();
    bytes
}

impl Model {
    /// A red square, as node 0, mesh 0 and material 0.
    pub fn square() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "buffers": [{"uri": "the%20data.bin", "byteLength": 0}]});
        let mut model = Self { json, data: Vec::new(), files: Vec::new() };
        model.accessor("VEC3", &SQUARE);
        model.accessor("VEC2", &[0., 1., 1., 1., 0., 0., 1., 0.]);
        model.add_square(unlit(RED), json!({}));
        model
    }

    /// Adds an item to a list of the file, and gives its index.
    fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        self.json[list] = items.as_slice().into();
        items.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len()});
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.data.len().into();
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, kind: &str, numbers: &[f32]) -> usize {
        let width = kind.strip_prefix("VEC").map_or(1, |digit| digit.parse().unwrap());
        let view = self.view(&Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())));
        let accessor = json!({"bufferView": view, "componentType": 5126, "count": numbers.len() / width, "type": kind});
        self.push("accessors", accessor)
    }

    fn add_square(&mut self, material: Value, mut node: Value) {
        let material = self.push("materials", material);
        let primitive = json!({"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5, "material": material});
        node["mesh"] = self.push("meshes", json!({"primitives": [primitive]})).into();
        self.push("nodes", node);
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// A texture of one row, as a material names it.
    fn texture(&mut self, texels: &[[u8; 4]]) -> Value {
        let view = self.view(&png_row(texels));
        let source = self.push("images", json!({"bufferView": view, "mimeType": "image/png"}));
        let sampler = self.push("samplers", json!({"magFilter": 9728}));
        json!({"index": self.push("textures", json!({"source": source, "sampler": sampler}))})
    }

    /// A copy with `value` at the JSON pointer `place`. The objects above it are made as needed.
    fn with(&self, place: &str, value: Value) -> Self {
        let mut copy = self.clone();
        *place.split('/').skip(1).fold(&mut copy.json, |json, key| match key.parse::<usize>() {
            Ok(index) => &mut json[index],
            Err(_) => &mut json[key],
        }) = value;
        copy
    }

    /// Writes `bytes` in the place of the JSON, and gives the path of that file.
    fn save_as(&self, folder: &Folder, bytes: &[u8]) -> &'static str {
        let own = [("the data.bin", self.data.clone()), (FILE, bytes.into())];
        for (name, bytes) in self.files.iter().chain(&own) {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        FILE
    }

    pub fn save(&self, folder: &Folder) -> &'static str {
        self.save_as(folder, self.json.to_string().as_bytes())
    }

    /// The picture and the warnings.
    #[track_caller]
    fn run(&self, options: &str) -> (Picture, String) {
        let folder = Folder::new();
        run(&folder, self.save(&folder), options)
    }

    /// The picture, which must come with no warning.
    #[track_caller]
    fn draw(&self, options: &str) -> Picture {
        let (picture, warnings) = self.run(options);
        assert_eq!(warnings, "");
        picture
    }

    /// Seen from the front, on black.
    #[track_caller]
    fn front(&self, options: &str) -> Picture {
        self.draw(&format!("--orbit 0,0 --background black {options}"))
    }

    #[track_caller]
    fn assert_refused(&self, options: &str, status: i32, cause: &str) {
        let folder = Folder::new();
        let message = assert_fails(&mut view(&folder, self.save(&folder), options), status, cause);
        assert!(message.contains(FILE) && message.lines().count() == 1, "{message}");
    }
}

fn view(folder: &Folder, file: &str, options: &str) -> Command {
    let mut command = folder.tilepipe(&["view", file, "--out", "a.png", "--size", "64x64"]);
    command.args(options.split_whitespace());
    command
}

#[track_caller]
fn run(folder: &Folder, file: &str, options: &str) -> (Picture, String) {
    let output = view(folder, file, options).output().unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{warnings}");
    (folder.picture("a.png"), warnings)
}

impl Picture {
    fn at(&self, x: usize, y: usize) -> [u8; 4] {
        self.pixels[y * SIDE + x]
    }

    fn centre(&self) -> [u8; 4] {
        self.at(SIDE / 2, SIDE / 2)
    }

    fn count(&self, color: [u8; 4]) -> usize {
        self.pixels.iter().filter(|pixel| **pixel == color).count()
    }
}
