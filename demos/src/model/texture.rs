//! Decodes images, and turns textures into images and samplers of the device.

use super::document::Document;
use super::field::Field;
use super::properties::Map;
use anyhow::{Result, anyhow, ensure};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use gpu_api::{Device, Image, ImageDesc, Sampler, SamplerDesc, vk};
use std::collections::HashMap;
use std::io::Cursor;

const MAX_IMAGE_SIDE: u32 = 16384;
const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20";
/// Where the length of the first level stands. Its blocks take at most a byte for each texel.
const KTX2_UNPACKED_LENGTH: usize = 96;
/// Where a texture may name its image. A plain one beside a compressed one is the fallback.
const SOURCES: [&str; 3] = ["extensions/KHR_texture_basisu/source", "extensions/EXT_texture_webp/source", "source"];
/// The bytes of a texel, with its share of the smaller levels.
const TEXEL_COST: usize = 6;

/// Rows of red, green, blue and alpha.
struct Texels {
    size: (u32, u32),
    bytes: Vec<u8>,
}

fn check_size(document: &Document, (width, height): (u32, u32)) -> Result<()> {
    let is_allowed = |side| (1..=MAX_IMAGE_SIDE).contains(&side);
    ensure!(is_allowed(width) && is_allowed(height), "it is {width}x{height}; the limit is {MAX_IMAGE_SIDE} a side");
    document.budget.spend(width as usize * height as usize, TEXEL_COST)
}

/// The content decides the format, since names and MIME types are often wrong.
fn decode(document: &Document, bytes: &[u8]) -> Result<Texels> {
    if bytes.starts_with(KTX2_SIGNATURE) {
        let describe = |error| anyhow!("it is no sound KTX2 file of Basis Universal ({error:?})");
        let file = Transcoder::new(bytes).map_err(describe)?;
        check_size(document, file.base_dimensions())?;
        // The transcoder takes the file's word for this, and would abort where it cannot have that much memory.
        let length = bytes.get(KTX2_UNPACKED_LENGTH..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default();
        let (length, (width, height)) = (u64::from_le_bytes(length), file.base_dimensions());
        ensure!(length <= u64::from(width + 16) * u64::from(height + 16), "its first level claims {length} bytes");
        let bytes = file.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(describe)?;
        return Ok(Texels { size: file.base_dimensions(), bytes });
    }
    let reader = || image::ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    check_size(document, reader()?.into_dimensions()?)?;
    let mut reader = reader()?;
    reader.no_limits();
    let texels = reader.decode()?.into_rgba8();
    Ok(Texels { size: texels.dimensions(), bytes: texels.into_raw() })
}

fn sampler_desc(sampler: &Field) -> Result<SamplerDesc> {
    use vk::{Filter, SamplerAddressMode as Address, SamplerMipmapMode as Mipmap};
    let address = |mode: Field| match mode.integer_or(10497)? {
        10497 => Ok(Address::REPEAT),
        33071 => Ok(Address::CLAMP_TO_EDGE),
        33648 => Ok(Address::MIRRORED_REPEAT),
        _ => Err(mode.unknown()),
    };
    let filters = |filter: Field| match filter.integer_or(9987)? {
        9728 => Ok((Filter::NEAREST, None)),
        9729 => Ok((Filter::LINEAR, None)),
        9984 => Ok((Filter::NEAREST, Some(Mipmap::NEAREST))),
        9985 => Ok((Filter::LINEAR, Some(Mipmap::NEAREST))),
        9986 => Ok((Filter::NEAREST, Some(Mipmap::LINEAR))),
        9987 => Ok((Filter::LINEAR, Some(Mipmap::LINEAR))),
        _ => Err(filter.unknown()),
    };
    let ((mag, _), (min, mipmap)) = (filters(sampler.at("magFilter"))?, filters(sampler.at("minFilter"))?);
    let modes = [address(sampler.at("wrapS"))?, address(sampler.at("wrapT"))?, Address::REPEAT];
    let desc = SamplerDesc::linear().address_modes(modes).filters(mag, min, mipmap.unwrap_or(Mipmap::NEAREST));
    // A quarter of a level tells the two filters apart, and never reaches the second level.
    Ok(if mipmap.is_some() { desc } else { desc.lod(0.0, 0.0..=0.25) })
}

#[derive(Clone)]
pub struct Texture {
    pub image: Image,
    pub sampler: Sampler,
}

/// Loads each image once.
pub struct Textures<'a> {
    device: &'a Device,
    document: &'a Document,
    /// By the index, and whether it is read as colour. One that cannot be read is `None`.
    images: HashMap<(usize, bool), Option<Image>>,
    /// It fills the places of the maps that a material lacks.
    pub unused: Texture,
}

impl<'a> Textures<'a> {
    pub fn new(device: &'a Device, document: &'a Document) -> Result<Self> {
        let image = device.create_image(&ImageDesc::new_2d(vk::Format::R8G8B8A8_UNORM, 1, 1))?;
        let unused = Texture { image, sampler: device.create_sampler(&SamplerDesc::linear())? };
        Ok(Self { device, document, images: HashMap::new(), unused })
    }

    pub fn get(&mut self, texture: &Field, map: &Map) -> Result<Texture> {
        let sampler = texture.find("sampler").map(|index| index.follow("samplers")).transpose()?;
        let desc = sampler.map_or(Ok(SamplerDesc::linear()), |sampler| sampler_desc(&sampler))?;
        Ok(Texture { image: self.image_of(texture, map)?, sampler: self.device.create_sampler(&desc)? })
    }

    fn image_of(&mut self, texture: &Field, map: &Map) -> Result<Image> {
        let sources = Vec::from_iter(SOURCES.iter().filter_map(|path| texture.find(path)));
        if sources.is_empty() {
            self.document.warn(format!("{texture} names no image, and gets a stand-in"));
        }
        for source in sources {
            let key = (source.integer()?, map.is_color);
            if !self.images.contains_key(&key) {
                let image = self.load(&source.follow("images")?, map);
                self.images.insert(key, image);
            }
            if let Some(image) = &self.images[&key] {
                return Ok(image.clone());
            }
        }
        self.upload(&Texels { size: (1, 1), bytes: map.stand_in.into() }, map)
    }

    fn load(&self, image: &Field, map: &Map) -> Option<Image> {
        let load = || {
            let texels = match image.find("uri") {
                Some(uri) => decode(self.document, &self.document.read_uri(uri.text()?)?)?,
                None => decode(self.document, self.document.view(image)?)?,
            };
            self.upload(&texels, map)
        };
        let is_file = |uri: &&str| !uri.starts_with("data:");
        let name = image.at("uri").text().ok().filter(is_file).map_or(image.to_string(), |uri| format!("{uri:?}"));
        load().inspect_err(|error| self.document.warn(format!("the image {name} gets a stand-in: {error}"))).ok()
    }

    fn upload(&self, texels: &Texels, map: &Map) -> Result<Image> {
        let format = if map.is_color { vk::Format::R8G8B8A8_SRGB } else { vk::Format::R8G8B8A8_UNORM };
        let image = self.device.create_image(&ImageDesc::new_2d(format, texels.size.0, texels.size.1).all_levels())?;
        image.write(&texels.bytes)?;
        let mut recorder = self.device.record();
        recorder.generate_mipmaps(&image)?;
        self.device.submit(&recorder.finish()?)?;
        Ok(image)
    }
}
