//! Images, and the views of their levels, layers and aspects.

use crate::device::Guarded;
use crate::hazard::Region;
use crate::name::{Name, about};
use crate::{Device, Result, ensure, raw, vk};
use bytemuck::{NoUninit, Pod};
use gpu_core::descriptor::ViewDesc;
use gpu_core::format::Format;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// The shape of an [`Image`].
#[derive(Clone, Debug)]
pub struct ImageDesc {
    image_type: vk::ImageType,
    format: vk::Format,
    extent: [u32; 3],
    levels: u32,
    layers: u32,
    samples: u32,
}

impl ImageDesc {
    /// A flat image with one level, one layer and one sample.
    pub fn new_2d(format: vk::Format, width: u32, height: u32) -> Self {
        Self { image_type: vk::ImageType::TYPE_2D, ..Self::new_3d(format, width, height, 1) }
    }

    /// A volume with one level.
    pub fn new_3d(format: vk::Format, width: u32, height: u32, depth: u32) -> Self {
        let extent = [width, height, depth];
        Self { image_type: vk::ImageType::TYPE_3D, format, extent, levels: 1, layers: 1, samples: 1 }
    }

    /// The number of mip levels.
    #[must_use]
    pub fn levels(self, levels: u32) -> Self {
        Self { levels, ..self }
    }

    /// Every mip level down to one texel.
    #[must_use]
    pub fn all_levels(self) -> Self {
        Self { levels: self.extent.into_iter().fold(1, u32::max).ilog2() + 1, ..self }
    }

    /// The number of array layers. A shader may read six square ones as a cube.
    #[must_use]
    pub fn layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// The samples in a texel: 1, 2, 4 or 8.
    #[must_use]
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }
}

/// A part of the first level of an [`Image`], in each of its layers. It counts texels, even where the format has blocks.
///
/// ```
/// use gpu_api::{Device, ImageDesc, TexelBox, vk};
///
/// let image = Device::new()?.create_image(&ImageDesc::new_2d(vk::Format::R8_UINT, 3, 2))?;
/// image.write_box(TexelBox::new_2d([1, 1], [2, 1]), &[7u8, 8])?;
/// assert_eq!(image.read::<u8>()?, [0, 0, 0, 0, 7, 8]);
/// # Ok::<(), gpu_api::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelBox {
    /// The x, y and z of its first texel.
    pub offset: [u32; 3],
    /// Its width, height and depth.
    pub extent: [u32; 3],
}

impl TexelBox {
    /// A rectangle of a flat image.
    pub fn new_2d([x, y]: [u32; 2], [width, height]: [u32; 2]) -> Self {
        Self { offset: [x, y, 0], extent: [width, height, 1] }
    }
}

/// Texels to draw to, sample, store to or copy. A new image holds zeros.
///
/// Clones share the texels, and so do the views that [`Self::levels`], [`Self::layers`] and [`Self::aspect`] give.
/// Drawing and copying use the first level of a view. An image of a BC, ETC2 or ASTC format is written and read as blocks,
/// and can be sampled and blitted from.
///
/// ```
/// use gpu_api::{Device, ImageDesc, vk};
///
/// let device = Device::new()?;
/// let image = device.create_image(&ImageDesc::new_2d(vk::Format::R8_UNORM, 2, 2).all_levels())?;
/// image.write(&[0u8, 40, 80, 120])?;
/// let mut recorder = device.record();
/// recorder.generate_mipmaps(&image)?;
/// device.submit(&recorder.finish()?)?;
/// assert_eq!(image.levels(1..2)?.read::<u8>()?, [60]);
/// # Ok::<(), gpu_api::Error>(())
/// ```
#[derive(Clone)]
pub struct Image {
    pub(crate) device: Device,
    pub(crate) memory: Arc<Guarded<raw::Memory>>,
    pub(crate) name: Name,
    pub(crate) raw: Arc<raw::Image>,
    pub(crate) range: vk::ImageSubresourceRange,
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Image").field("desc", self.raw.layout().desc()).field("range", &self.range).finish()
    }
}

impl Device {
    /// An image of zeros.
    pub fn create_image(&self, desc: &ImageDesc) -> Result<Image> {
        let ImageDesc { image_type, format, extent, levels, layers, samples } = *desc;
        let is_plain = levels == 1 && image_type == vk::ImageType::TYPE_2D;
        ensure!(samples == 1 || is_plain, "an image with {samples} samples must be flat and have one level");
        let format = Format::new(format)?;
        if format.is_ycbcr() {
            return Err(crate::Error::Unsupported(format!("outside the Vulkan driver, an image of format {format:?}")));
        }
        ensure!(samples == 1 || format.is_plain(), "an image of the compressed format {format:?} has only one sample");
        let shape = gpu_core::image::ImageDesc { format, extent, levels, layers, samples, linear: false };
        let mut raw = raw::Image::new(image_type, shape)?;
        let memory = Guarded::new(raw::Memory::with_headroom(raw.layout().size())?);
        raw.bind(self.directory(), &memory.backing(), 0)?;
        let range = vk::ImageSubresourceRange::default().aspect_mask(format.aspects());
        Ok(Image {
            device: self.clone(),
            memory,
            name: Name::new("image"),
            raw: raw.into(),
            range: range.level_count(levels).layer_count(layers),
        })
    }
}

fn check_part(what: &str, part: &Range<u32>, count: u32) -> Result<()> {
    ensure!(!part.is_empty() && part.end <= count, "the {what} {part:?} are not among an image's {count}");
    Ok(())
}

impl Image {
    /// Gives it, its clones and its views a label, which errors and the sanitizer show.
    #[must_use]
    pub fn labelled(self, label: &str) -> Self {
        self.device.label_memory(&self.memory, &self.name, label);
        self
    }

    /// The format of its texels.
    pub fn format(&self) -> vk::Format {
        self.table_format().vk()
    }

    /// The width, height and depth of its first level.
    pub fn extent(&self) -> [u32; 3] {
        self.raw.layout().desc().extent.map(|side| (side >> self.range.base_mip_level).max(1))
    }

    /// How many mip levels it has.
    pub fn level_count(&self) -> u32 {
        self.range.level_count
    }

    /// How many layers it has.
    pub fn layer_count(&self) -> u32 {
        self.range.layer_count
    }

    /// The samples in a texel.
    pub fn samples(&self) -> u32 {
        self.raw.layout().desc().samples
    }

    /// A view of some of its mip levels.
    pub fn levels(&self, levels: Range<u32>) -> Result<Self> {
        about(&[&self.name], || check_part("levels", &levels, self.level_count()))?;
        let range = self.range.base_mip_level(self.range.base_mip_level + levels.start);
        Ok(Self { range: range.level_count(levels.end - levels.start), ..self.clone() })
    }

    /// A view of some of its layers.
    pub fn layers(&self, layers: Range<u32>) -> Result<Self> {
        about(&[&self.name], || check_part("layers", &layers, self.layer_count()))?;
        let range = self.range.base_array_layer(self.range.base_array_layer + layers.start);
        Ok(Self { range: range.layer_count(layers.end - layers.start), ..self.clone() })
    }

    /// A view of only the depth or only the stencil, to sample or copy an image that has both.
    pub fn aspect(&self, aspect: vk::ImageAspectFlags) -> Result<Self> {
        ensure!(
            self.table_format().plane(aspect).is_some(),
            "{:?} has no single aspect {aspect:?}{}",
            self.format(),
            self.name
        );
        Ok(Self { range: self.range.aspect_mask(aspect), ..self.clone() })
    }

    /// Replaces its first level with tightly packed `texels`, after all submitted work.
    pub fn write<T: NoUninit>(&self, texels: &[T]) -> Result<()> {
        self.write_box(self.whole(), texels)
    }

    /// As [`Self::write`], for a part of the level.
    pub fn write_box<T: NoUninit>(&self, part: TexelBox, texels: &[T]) -> Result<()> {
        let given = size_of_val(texels) as u64;
        let needed = self.packed_size(part)?;
        ensure!(
            given == needed,
            "{:?} texels of {:?} take {needed} bytes, not {given}{}",
            part.extent,
            self.format(),
            self.name
        );
        let mut recorder = self.device.record();
        recorder.copy_buffer_to_box(&self.device.create_buffer_from(texels)?, self, part)?;
        self.device.submit(&recorder.finish()?).map(drop)
    }

    /// The texels of its first level, tightly packed, after all submitted work: rows from the top, then layers.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.read_box(self.whole())
    }

    /// As [`Self::read`], for a part of the level.
    pub fn read_box<T: Pod>(&self, part: TexelBox) -> Result<Vec<T>> {
        let packed = self.device.create_buffer(self.packed_size(part)?)?;
        let mut recorder = self.device.record();
        recorder.copy_box_to_buffer(self, part, &packed)?;
        self.device.submit(&recorder.finish()?)?;
        packed.read()
    }

    pub(crate) fn whole(&self) -> TexelBox {
        TexelBox { offset: [0; 3], extent: self.extent() }
    }

    /// Refuses a box that is empty, leaves the first level or cuts a block.
    pub(crate) fn check_box(&self, TexelBox { offset, extent }: TexelBox) -> Result<()> {
        let whole = self.extent();
        let [across, down] = self.table_format().block();
        for (axis, block) in [across, down, 1].into_iter().enumerate() {
            let end = offset[axis].saturating_add(extent[axis]);
            ensure!(
                extent[axis] > 0 && end <= whole[axis],
                "{extent:?} texels at {offset:?} are not inside an image of {whole:?}"
            );
            ensure!(
                offset[axis].is_multiple_of(block) && (end.is_multiple_of(block) || end == whole[axis]),
                "{extent:?} texels at {offset:?} cut the {across}x{down} blocks of {:?}",
                self.format()
            );
        }
        Ok(())
    }

    pub(crate) fn table_format(&self) -> Format {
        self.raw.layout().desc().format
    }

    /// The format of its one aspect.
    pub(crate) fn plane_format(&self) -> Result<Format> {
        let cause = || format!("{:?} has depth and stencil; pick one with `Image::aspect`", self.format());
        self.table_format().plane(self.range.aspect_mask).ok_or_else(|| crate::Error::Invalid(cause()))
    }

    fn packed_size(&self, part: TexelBox) -> Result<u64> {
        let format = about(&[&self.name], || self.check_box(part).and_then(|()| self.plane_format()))?;
        let [across, down] = format.block();
        let [width, height, depth] = part.extent;
        let factors = [width.div_ceil(across), height.div_ceil(down), depth, self.layer_count(), format.bytes()];
        Ok(factors.into_iter().map(u64::from).product())
    }

    pub(crate) fn first_level(&self) -> Self {
        Self { range: self.range.level_count(1), ..self.clone() }
    }

    pub(crate) fn subresource(&self) -> vk::ImageSubresourceLayers {
        let vk::ImageSubresourceRange { aspect_mask, base_mip_level, base_array_layer, layer_count, .. } = self.range;
        vk::ImageSubresourceLayers { aspect_mask, mip_level: base_mip_level, base_array_layer, layer_count }
    }

    pub(crate) fn raw_view(&self) -> Result<raw::ImageView> {
        let view_type = if self.raw.is_3d() { vk::ImageViewType::TYPE_3D } else { vk::ImageViewType::TYPE_2D_ARRAY };
        raw::ImageView::new(
            self.device.directory(),
            &self.raw,
            &ViewDesc::new(view_type, self.table_format(), self.range),
        )
    }

    pub(crate) fn region(&self) -> Region {
        let axis = |first: u32, count: u32| u64::from(first)..u64::from(first + count);
        let range = self.range;
        let axes = [axis(range.base_mip_level, range.level_count), axis(range.base_array_layer, range.layer_count)];
        Region { allocation: self.name.clone(), axes }
    }
}
