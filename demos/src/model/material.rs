//! Turns materials into descriptor sets.

use super::document::Document;
use super::field::Field;
use super::properties::{FACTORS, Factor, LAYERS, MAPS, Map, layer_bit};
use super::texture::Textures;
use anyhow::Result;
use glam::{DAffine2, DVec4, Vec4};
use gpu_api::{Buffer, DescriptorSet, Device, Recorder};

/// What shapes a material's pipeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Traits {
    /// One bit for each of `LAYERS` that it has.
    pub layers: u32,
    /// One bit for each of `MAPS` that it has.
    pub maps: u32,
    /// The maps that take a vertex's second texture coordinates.
    pub second_maps: u32,
    pub is_masked: bool,
    pub is_blended: bool,
    pub is_double_sided: bool,
    pub is_glass: bool,
}

fn read_factor(material: &Field, factor: &Factor) -> Result<Vec4> {
    let field = material.at(factor.path);
    let numbers = match *factor.default {
        [x, y, z, w] => field.numbers_or([x, y, z, w])?.into(),
        [x, y, z] => glam::DVec3::from(field.numbers_or([x, y, z])?).extend(0.0),
        _ => DVec4::splat(field.number_or(factor.default[0])?),
    };
    Ok(numbers.as_vec4())
}

/// The two rows of a map's transform.
fn read_transform(material: &Field, map: &Map) -> Result<[Vec4; 2]> {
    let transform = material.at(map.path).at("extensions/KHR_texture_transform");
    let (scale, offset) = (transform.at("scale").numbers_or([1.0; 2])?, transform.at("offset").numbers_or([0.0; 2])?);
    let angle = -transform.at("rotation").number_or(0.0)?;
    let affine = DAffine2::from_scale_angle_translation(scale.into(), angle, offset.into());
    Ok([0, 1].map(|row| affine.matrix2.row(row).extend(affine.translation[row]).extend(0.0).as_vec4()))
}

/// `Material` of `surface.wgsl`.
fn uniforms(material: &Field) -> Result<Vec<Vec4>> {
    let mut uniforms: Vec<_> = FACTORS.iter().map(|factor| read_factor(material, factor)).collect::<Result<_>>()?;
    for map in &MAPS {
        uniforms.extend(read_transform(material, map)?);
    }
    Ok(uniforms)
}

pub struct Material {
    /// Its index in the file. The default material has none.
    index: Option<usize>,
    pub traits: Traits,
    /// The file's numbers for the texture coordinates of a vertex, of which there are at most two.
    pub coordinate_sets: Vec<usize>,
    uniforms: Buffer,
    /// Set 2 of `surface.wgsl`.
    pub set: DescriptorSet,
}

impl Material {
    pub fn new(device: &Device, document: &Document, textures: &mut Textures, index: Option<usize>) -> Result<Self> {
        // No list has an item at the last index, so every property takes its default.
        let source = document.root().at("materials").item(index.unwrap_or(usize::MAX));
        let alpha = source.at("alphaMode");
        let (is_masked, is_blended) = match alpha.text_or("OPAQUE")? {
            "OPAQUE" => (false, false),
            "MASK" => (true, false),
            "BLEND" => (false, true),
            _ => return Err(alpha.unknown()),
        };
        let layers = LAYERS.iter().filter(|layer| source.at("extensions").at(layer.extension).exists());
        let layers: u32 = layers.map(|layer| layer_bit(layer.name)).sum();
        let has = |layer| layers & layer_bit(layer) != 0;
        let is_glass = has("TRANSMISSION");
        let is_double_sided = source.at("doubleSided").flag_or(false)?;
        let mut traits = Traits { layers, maps: 0, second_maps: 0, is_masked, is_blended, is_double_sided, is_glass };

        let uniforms = device.create_buffer_from(&uniforms(&source)?)?;
        let (mut set, mut coordinate_sets) = (device.descriptor_set().buffer(0, &uniforms), Vec::new());
        for (slot, map) in MAPS.iter().enumerate() {
            let is_replaced = has("GLOSSY") && map.path.starts_with("pbrMetallicRoughness");
            let mut texture = textures.unused.clone();
            if let Some(usage) = source.find(map.path).filter(|_| !is_replaced) {
                let moved = usage.find("extensions/KHR_texture_transform/texCoord");
                let coordinates = moved.unwrap_or(usage.at("texCoord")).integer_or(0)?;
                if coordinate_sets.len() < 2 && !coordinate_sets.contains(&coordinates) {
                    coordinate_sets.push(coordinates);
                }
                match coordinate_sets.iter().position(|set| *set == coordinates) {
                    Some(place) => {
                        texture = textures.get(&usage.at("index").follow("textures")?, map)?;
                        traits.maps |= 1 << slot;
                        traits.second_maps |= (place as u32) << slot;
                    }
                    None => document.warn(format!("{usage} is left out: a material may use two sets of coordinates")),
                }
            }
            set = set.image(1, &texture.image).sampler(2, &texture.sampler);
        }
        // With no tangents in the mesh, the grain runs along the first coordinates.
        if coordinate_sets.is_empty() && has("ANISOTROPY") {
            coordinate_sets.push(0);
        }
        Ok(Self { index, traits, coordinate_sets, uniforms, set: set.build()? })
    }

    /// Takes its numbers anew, after an animation has changed them.
    pub fn update(&self, recorder: &mut Recorder, looks: &Field) -> Result<()> {
        let Some(index) = self.index else { return Ok(()) };
        Ok(recorder.update_buffer(&self.uniforms, &uniforms(&looks.at("materials").item(index))?)?)
    }
}
