//! Turns materials and their textures into descriptor sets.

use super::document::{Document, item, known};
use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3, Vec4};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index};
use gpu_api::{DescriptorSet, Device, Image, ImageDesc, Sampler, SamplerDesc, vk};
use std::collections::HashMap;

const MAX_IMAGE_SIDE: u32 = 8192;
const COLOR: vk::Format = vk::Format::R8G8B8A8_SRGB;
const DATA: vk::Format = vk::Format::R8G8B8A8_UNORM;

/// What shapes a material's pipeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Traits {
    /// One bit for each texture that it has, numbered as in `model.wgsl`.
    pub textures: u32,
    pub is_masked: bool,
    pub is_blended: bool,
    pub is_unlit: bool,
    pub is_double_sided: bool,
}

#[derive(Clone)]
pub struct Material {
    pub traits: Traits,
    /// Set 2 of `model.wgsl`.
    pub set: DescriptorSet,
}

#[derive(Clone, Copy)]
struct TextureUse {
    texture: Index<json::Texture>,
    coordinates: u32,
    transform: Affine2,
}

impl TextureUse {
    fn of(info: &json::texture::Info) -> Self {
        let change = info.extensions.as_ref().and_then(|all| all.texture_transform.clone()).unwrap_or_default();
        let transform =
            Affine2::from_scale_angle_translation(change.scale.0.into(), -change.rotation.0, change.offset.0.into());
        Self { texture: info.index, coordinates: change.tex_coord.unwrap_or(info.tex_coord), transform }
    }

    /// The rows of the map from both sets of coordinates to the texture's, and its offset.
    fn uniforms(self) -> [Vec4; 3] {
        let row = |i| {
            let (row, none) = (self.transform.matrix2.row(i), Vec2::ZERO);
            let (first, second) = if self.coordinates == 0 { (row, none) } else { (none, row) };
            first.extend(second.x).extend(second.y)
        };
        [row(0), row(1), self.transform.translation.extend(0.0).extend(0.0)]
    }
}

/// Loads each material and each image once.
pub struct Materials<'a> {
    device: &'a Device,
    document: &'a Document,
    images: HashMap<(usize, vk::Format), Image>,
    materials: HashMap<Option<usize>, Material>,
}

impl<'a> Materials<'a> {
    pub fn new(device: &'a Device, document: &'a Document) -> Self {
        Self { device, document, images: HashMap::new(), materials: HashMap::new() }
    }

    pub fn get(&mut self, index: Option<Index<json::Material>>) -> Result<Material> {
        let key = index.map(|index| index.value());
        if !self.materials.contains_key(&key) {
            let source = index.map(|index| item(&self.document.root.materials, index, "material")).transpose()?;
            let material = self.load(source.unwrap_or(&json::Material::default()))?;
            self.materials.insert(key, material);
        }
        Ok(self.materials[&key].clone())
    }

    fn load(&mut self, source: &json::Material) -> Result<Material> {
        let (pbr, normal, occlusion) =
            (&source.pbr_metallic_roughness, &source.normal_texture, &source.occlusion_texture);
        let base = pbr.base_color_texture.as_ref().map(TextureUse::of);
        // The parser drops the transforms of normal and occlusion textures. They nearly always equal the base colour's.
        let like_base = |texture, coordinates| {
            let transform = base.filter(|base| base.coordinates == coordinates).map(|base| base.transform);
            TextureUse { texture, coordinates, transform: transform.unwrap_or_default() }
        };
        let uses = [
            (base, COLOR),
            (pbr.metallic_roughness_texture.as_ref().map(TextureUse::of), DATA),
            (normal.as_ref().map(|info| like_base(info.index, info.tex_coord)), DATA),
            (occlusion.as_ref().map(|info| like_base(info.index, info.tex_coord)), DATA),
            (source.emissive_texture.as_ref().map(TextureUse::of), COLOR),
        ];
        let mut uniforms = vec![
            pbr.base_color_factor.0.into(),
            Vec3::from(source.emissive_factor.0).extend(source.alpha_cutoff.unwrap_or_default().0),
            Vec4::new(
                pbr.metallic_factor.0,
                pbr.roughness_factor.0,
                normal.as_ref().map_or(1.0, |info| info.scale),
                occlusion.as_ref().map_or(1.0, |info| info.strength.0),
            ),
        ];
        let (mut set, mut textures) = (self.device.descriptor_set(), 0);
        for (slot, (used, format)) in (0..).zip(uses) {
            let (image, sampler) = match used {
                Some(used) => self.texture(used.texture, format)?,
                None => {
                    (self.device.create_image(&ImageDesc::new_2d(format, 1, 1))?, self.sampler(&Default::default())?)
                }
            };
            set = set.image(1 + 2 * slot, &image).sampler(2 + 2 * slot, &sampler);
            uniforms.extend(used.map(TextureUse::uniforms).unwrap_or_default());
            textures |= u32::from(used.is_some()) << slot;
        }
        let alpha = known(source.alpha_mode, "alpha mode")?;
        let traits = Traits {
            textures,
            is_masked: alpha == AlphaMode::Mask,
            is_blended: alpha == AlphaMode::Blend,
            is_unlit: source.extensions.as_ref().is_some_and(|all| all.unlit.is_some()),
            is_double_sided: source.double_sided,
        };
        Ok(Material { traits, set: set.buffer(0, &self.device.create_buffer_from(&uniforms)?).build()? })
    }

    fn texture(&mut self, index: Index<json::Texture>, format: vk::Format) -> Result<(Image, Sampler)> {
        let root = &self.document.root;
        let texture = item(&root.textures, index, "texture")?;
        let (source, key) = (item(&root.images, texture.source, "image")?, (texture.source.value(), format));
        if !self.images.contains_key(&key) {
            let image = self.image(source, format).with_context(|| format!("image {}", texture.source))?;
            self.images.insert(key, image);
        }
        let sampler = texture.sampler.map(|index| item(&root.samplers, index, "sampler")).transpose()?;
        Ok((self.images[&key].clone(), self.sampler(sampler.unwrap_or(&Default::default()))?))
    }

    fn image(&self, source: &json::Image, format: vk::Format) -> Result<Image> {
        let bytes = match &source.uri {
            Some(uri) => self.document.read_uri(uri)?,
            None => self.document.view(source.buffer_view.context("it has no data")?)?.0.to_vec(),
        };
        let reader = || image::ImageReader::new(std::io::Cursor::new(&bytes)).with_guessed_format();
        let (width, height) = reader()?.into_dimensions()?;
        anyhow::ensure!(
            width.max(height) <= MAX_IMAGE_SIDE,
            "it is {width}x{height}; the limit is {MAX_IMAGE_SIDE} a side"
        );
        let texels = reader()?.decode()?.into_rgba8();
        let image = self.device.create_image(&ImageDesc::new_2d(format, width, height).all_levels())?;
        image.write(&texels)?;
        let mut recorder = self.device.record();
        recorder.generate_mipmaps(&image)?;
        self.device.submit(&recorder.finish()?)?;
        Ok(image)
    }

    fn sampler(&self, source: &json::texture::Sampler) -> Result<Sampler> {
        let address = |mode| {
            known(mode, "wrapping mode").map(|mode| match mode {
                WrappingMode::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
                WrappingMode::MirroredRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
                WrappingMode::Repeat => vk::SamplerAddressMode::REPEAT,
            })
        };
        let filter = |is_nearest| if is_nearest { vk::Filter::NEAREST } else { vk::Filter::LINEAR };
        let mag = source.mag_filter.map(|filter| known(filter, "filter")).transpose()?;
        let min = source.min_filter.map(|filter| known(filter, "filter")).transpose()?;
        let (mag, mipmap) = (filter(mag == Some(MagFilter::Nearest)), vk::SamplerMipmapMode::LINEAR);
        let desc = SamplerDesc::linear().filters(mag, filter(min == Some(MinFilter::Nearest)), mipmap);
        let modes = [address(source.wrap_s)?, address(source.wrap_t)?, vk::SamplerAddressMode::REPEAT];
        Ok(self.device.create_sampler(&desc.address_modes(modes))?)
    }
}
