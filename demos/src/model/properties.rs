//! Where a material keeps its numbers and textures. The shader's declarations are made from these tables.

/// An extension that changes how a material is shaded.
pub struct Layer {
    pub name: &'static str,
    pub extension: &'static str,
}

/// A number or a colour.
pub struct Factor {
    pub name: &'static str,
    pub path: &'static str,
    pub default: &'static [f64],
}

/// A place for a texture.
pub struct Map {
    pub name: &'static str,
    pub path: &'static str,
    pub is_color: bool,
    /// The texel that serves where the image cannot be read.
    pub stand_in: [u8; 4],
}

const fn layer(name: &'static str, extension: &'static str) -> Layer {
    Layer { name, extension }
}

const fn factor(name: &'static str, path: &'static str, default: &'static [f64]) -> Factor {
    Factor { name, path, default }
}

const fn color(name: &'static str, path: &'static str, stand_in: [u8; 4]) -> Map {
    Map { name, path, is_color: true, stand_in }
}

const fn data(name: &'static str, path: &'static str, stand_in: [u8; 4]) -> Map {
    Map { name, path, is_color: false, stand_in }
}

const WHITE: [u8; 4] = [255; 4];
const GREY: [u8; 4] = [188, 188, 188, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const FLAT: [u8; 4] = [128, 128, 255, 255];

pub const LAYERS: [Layer; 10] = [
    layer("UNLIT", "KHR_materials_unlit"),
    layer("GLOSSY", "KHR_materials_pbrSpecularGlossiness"),
    layer("TRANSMISSION", "KHR_materials_transmission"),
    layer("TRANSLUCENCE", "KHR_materials_diffuse_transmission"),
    layer("VOLUME", "KHR_materials_volume"),
    layer("DISPERSION", "KHR_materials_dispersion"),
    layer("COAT", "KHR_materials_clearcoat"),
    layer("SHEEN", "KHR_materials_sheen"),
    layer("FILM", "KHR_materials_iridescence"),
    layer("ANISOTROPY", "KHR_materials_anisotropy"),
];

pub const FACTORS: [Factor; 32] = [
    factor("base", "pbrMetallicRoughness/baseColorFactor", &[1.0; 4]),
    factor("metallic", "pbrMetallicRoughness/metallicFactor", &[1.0]),
    factor("roughness", "pbrMetallicRoughness/roughnessFactor", &[1.0]),
    factor("normal_scale", "normalTexture/scale", &[1.0]),
    factor("occlusion", "occlusionTexture/strength", &[1.0]),
    factor("emissive", "emissiveFactor", &[0.0; 3]),
    factor("cutoff", "alphaCutoff", &[0.5]),
    factor("emissive_strength", "extensions/KHR_materials_emissive_strength/emissiveStrength", &[1.0]),
    factor("glossy_diffuse", "extensions/KHR_materials_pbrSpecularGlossiness/diffuseFactor", &[1.0; 4]),
    factor("glossy_specular", "extensions/KHR_materials_pbrSpecularGlossiness/specularFactor", &[1.0; 3]),
    factor("glossiness", "extensions/KHR_materials_pbrSpecularGlossiness/glossinessFactor", &[1.0]),
    factor("ior", "extensions/KHR_materials_ior/ior", &[1.5]),
    factor("specular", "extensions/KHR_materials_specular/specularFactor", &[1.0]),
    factor("specular_color", "extensions/KHR_materials_specular/specularColorFactor", &[1.0; 3]),
    factor("transmission", "extensions/KHR_materials_transmission/transmissionFactor", &[0.0]),
    factor("translucence", "extensions/KHR_materials_diffuse_transmission/diffuseTransmissionFactor", &[0.0]),
    factor("tint", "extensions/KHR_materials_diffuse_transmission/diffuseTransmissionColorFactor", &[1.0; 3]),
    factor("thickness", "extensions/KHR_materials_volume/thicknessFactor", &[0.0]),
    factor("attenuation_distance", "extensions/KHR_materials_volume/attenuationDistance", &[1e30]),
    factor("attenuation_color", "extensions/KHR_materials_volume/attenuationColor", &[1.0; 3]),
    factor("dispersion", "extensions/KHR_materials_dispersion/dispersion", &[0.0]),
    factor("coat", "extensions/KHR_materials_clearcoat/clearcoatFactor", &[0.0]),
    factor("coat_roughness", "extensions/KHR_materials_clearcoat/clearcoatRoughnessFactor", &[0.0]),
    factor("coat_normal_scale", "extensions/KHR_materials_clearcoat/clearcoatNormalTexture/scale", &[1.0]),
    factor("sheen", "extensions/KHR_materials_sheen/sheenColorFactor", &[0.0; 3]),
    factor("sheen_roughness", "extensions/KHR_materials_sheen/sheenRoughnessFactor", &[0.0]),
    factor("film", "extensions/KHR_materials_iridescence/iridescenceFactor", &[0.0]),
    factor("film_ior", "extensions/KHR_materials_iridescence/iridescenceIor", &[1.3]),
    factor("film_thinnest", "extensions/KHR_materials_iridescence/iridescenceThicknessMinimum", &[100.0]),
    factor("film_thickest", "extensions/KHR_materials_iridescence/iridescenceThicknessMaximum", &[400.0]),
    factor("anisotropy", "extensions/KHR_materials_anisotropy/anisotropyStrength", &[0.0]),
    factor("anisotropy_angle", "extensions/KHR_materials_anisotropy/anisotropyRotation", &[0.0]),
];

pub const MAPS: [Map; 21] = [
    color("BASE", "pbrMetallicRoughness/baseColorTexture", GREY),
    data("METALLIC_ROUGHNESS", "pbrMetallicRoughness/metallicRoughnessTexture", [255, 160, 0, 255]),
    color("GLOSSY_DIFFUSE", "extensions/KHR_materials_pbrSpecularGlossiness/diffuseTexture", GREY),
    color("GLOSSY", "extensions/KHR_materials_pbrSpecularGlossiness/specularGlossinessTexture", [56, 56, 56, 95]),
    data("NORMAL", "normalTexture", FLAT),
    data("OCCLUSION", "occlusionTexture", WHITE),
    color("EMISSIVE", "emissiveTexture", BLACK),
    data("SPECULAR", "extensions/KHR_materials_specular/specularTexture", WHITE),
    color("SPECULAR_COLOR", "extensions/KHR_materials_specular/specularColorTexture", WHITE),
    data("TRANSMISSION", "extensions/KHR_materials_transmission/transmissionTexture", WHITE),
    data("TRANSLUCENCE", "extensions/KHR_materials_diffuse_transmission/diffuseTransmissionTexture", WHITE),
    color("TINT", "extensions/KHR_materials_diffuse_transmission/diffuseTransmissionColorTexture", GREY),
    data("THICKNESS", "extensions/KHR_materials_volume/thicknessTexture", WHITE),
    data("COAT", "extensions/KHR_materials_clearcoat/clearcoatTexture", WHITE),
    data("COAT_ROUGHNESS", "extensions/KHR_materials_clearcoat/clearcoatRoughnessTexture", WHITE),
    data("COAT_NORMAL", "extensions/KHR_materials_clearcoat/clearcoatNormalTexture", FLAT),
    color("SHEEN", "extensions/KHR_materials_sheen/sheenColorTexture", GREY),
    data("SHEEN_ROUGHNESS", "extensions/KHR_materials_sheen/sheenRoughnessTexture", WHITE),
    data("FILM", "extensions/KHR_materials_iridescence/iridescenceTexture", WHITE),
    data("FILM_THICKNESS", "extensions/KHR_materials_iridescence/iridescenceThicknessTexture", WHITE),
    data("ANISOTROPY", "extensions/KHR_materials_anisotropy/anisotropyTexture", [255, 128, 255, 255]),
];

/// The bit of the layer `name`.
pub fn layer_bit(name: &str) -> u32 {
    1 << LAYERS.iter().position(|layer| layer.name == name).expect("the table has the layer")
}

/// WGSL for the number of each layer and map, and for `Factors`, in which each takes 16 bytes.
pub fn declarations() -> String {
    let layers = (0..).zip(&LAYERS).map(|(i, layer)| format!("const {}_LAYER = {i}u;\n", layer.name));
    let maps = (0..).zip(&MAPS).map(|(i, map)| format!("const {}_MAP = {i}u;\n", map.name));
    let constants: String = layers.chain(maps).collect();
    let member = |factor: &Factor| match factor.default.len() {
        1 => format!("@size(16) {}: f32,\n", factor.name),
        width => format!("@size(16) {}: vec{width}f,\n", factor.name),
    };
    let members: String = FACTORS.iter().map(member).collect();
    format!("{constants}const MAP_COUNT = {};\nstruct Factors {{\n{members}}}\n", MAPS.len())
}
