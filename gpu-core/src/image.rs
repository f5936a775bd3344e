//! Where the texels of an image lie in memory.
//!
//! A layout is a pure function of the creation parameters. Depth and stencil are separate planes. A plane holds its
//! levels in turn, a level its slices (layers, depth or samples), and a slice its rows.

use crate::format::Format;
use crate::limits::{MAX_ALLOCATION_BYTES, MAX_IMAGE_SIZE, MAX_IMAGE_SIZE_3D, MAX_LAYERS, SAMPLE_COUNTS};
use crate::memory::{ALIGNMENT, Span};
use crate::{Error, Result};
use ash::vk;

/// The creation parameters of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageDesc {
    /// The texel format.
    pub format: Format,
    /// Width, height and depth of level 0.
    pub extent: [u32; 3],
    /// Mip levels.
    pub levels: u32,
    /// Array layers.
    pub layers: u32,
    /// Samples in a texel.
    pub samples: u32,
    /// Whether the host reads the rows, which then have no padding.
    pub linear: bool,
}

/// One level of one plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LevelLayout {
    /// The format of the plane.
    pub format: Format,
    /// Bytes from the start of the image.
    pub offset: u32,
    /// Width, height and depth.
    pub extent: [u32; 3],
    /// Bytes from one row to the next.
    pub row_pitch: u32,
    /// Bytes from one slice to the next.
    pub slice_pitch: u32,
}

/// The checked layout of an image.
#[derive(Clone, Debug)]
pub struct ImageLayout {
    desc: ImageDesc,
    levels: Vec<LevelLayout>,
    size: u64,
}

const ASPECTS: [vk::ImageAspectFlags; 3] =
    [vk::ImageAspectFlags::COLOR, vk::ImageAspectFlags::DEPTH, vk::ImageAspectFlags::STENCIL];

/// The single aspects in `aspects`.
pub fn each_aspect(aspects: vk::ImageAspectFlags) -> impl Iterator<Item = vk::ImageAspectFlags> {
    ASPECTS.into_iter().filter(move |aspect| aspects.contains(*aspect))
}

impl ImageDesc {
    fn check(&self) -> Result<()> {
        let Self { format, extent, levels, layers, samples, .. } = *self;
        if format.image_features().is_empty() {
            return Err(Error::Unsupported(format!("an image of format {format:?}")));
        }
        if !SAMPLE_COUNTS.contains(&samples) {
            return Err(Error::Unsupported(format!("an image with {samples} samples")));
        }
        let (max_side, max_layers) = if extent[2] > 1 { (MAX_IMAGE_SIZE_3D, 1) } else { (MAX_IMAGE_SIZE, MAX_LAYERS) };
        let within = |what: &str, value: u32, max: u32| match (1..=max).contains(&value) {
            true => Ok(()),
            false => Err(Error::Invalid(format!("an image's {what} is {value}; it must be 1 to {max}"))),
        };
        within("width", extent[0], max_side)?;
        within("height", extent[1], max_side)?;
        within("depth", extent[2], if samples > 1 { 1 } else { max_side })?;
        within("layer count", layers, max_layers)?;
        within("level count", levels, (extent[0] | extent[1] | extent[2]).ilog2() + 1)
    }

    fn row_pitch(&self, row_bytes: u32) -> u32 {
        // Rows a large power of two apart would share a few cache sets, and a column of texels would evict itself.
        if !self.linear && row_bytes.is_multiple_of(512) { row_bytes + ALIGNMENT as u32 } else { row_bytes }
    }
}

impl ImageLayout {
    /// Lays out an image, or says which parameter is out of range.
    pub fn new(desc: ImageDesc) -> Result<Self> {
        desc.check()?;
        let (mut levels, mut size) = (Vec::new(), 0u64);
        for format in ASPECTS.into_iter().filter_map(|aspect| desc.format.plane(aspect)) {
            for level in 0..desc.levels {
                let extent = desc.extent.map(|side| (side >> level).max(1));
                let row_pitch = desc.row_pitch(extent[0] * format.bytes());
                let slice_pitch = u64::from(row_pitch) * u64::from(extent[1]);
                let offset = size.next_multiple_of(ALIGNMENT as u64);
                size = offset + slice_pitch * u64::from(extent[2] * desc.layers * desc.samples);
                if size > MAX_ALLOCATION_BYTES {
                    return Err(Error::OutOfMemory(size));
                }
                let (offset, slice_pitch) = (offset as u32, slice_pitch as u32);
                levels.push(LevelLayout { format, offset, extent, row_pitch, slice_pitch });
            }
        }
        Ok(Self { desc, levels, size })
    }

    /// The creation parameters.
    pub fn desc(&self) -> &ImageDesc {
        &self.desc
    }

    /// The bytes that the image needs.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Level `level` of the single aspect `aspect`.
    pub fn level(&self, aspect: vk::ImageAspectFlags, level: u32) -> Result<LevelLayout> {
        let ImageDesc { format, levels, .. } = self.desc;
        let plane = each_aspect(format.aspects()).position(|a| a == aspect);
        let plane = plane.ok_or_else(|| Error::Invalid(format!("the format {format:?} has no {aspect:?} aspect")))?;
        if level >= levels {
            return Err(Error::Invalid(format!("level {level} of an image with {levels} levels")));
        }
        Ok(self.levels[plane * levels as usize + level as usize])
    }

    /// `count` layers of one level and aspect of the image that is bound to `memory`. Depth counts as layers.
    pub fn surface(
        &self,
        memory: Span,
        aspect: vk::ImageAspectFlags,
        level: u32,
        first_layer: u32,
        count: u32,
    ) -> Result<Surface> {
        let LevelLayout { format, offset, extent, row_pitch, slice_pitch } = self.level(aspect, level)?;
        let (layers, samples) = (self.desc.layers * extent[2], self.desc.samples);
        let memory = memory.range(offset.into(), u64::from(slice_pitch) * u64::from(layers * samples))?;
        let whole = Surface { memory, format, extent: [extent[0], extent[1], layers], samples, row_pitch, slice_pitch };
        whole.region([0, 0, first_layer], [extent[0], extent[1], count])
    }
}

/// A box of texels in one plane. It is never empty, and all of it lies inside its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface {
    memory: Span,
    format: Format,
    extent: [u32; 3],
    samples: u32,
    row_pitch: u32,
    slice_pitch: u32,
}

impl Surface {
    /// Texels in a buffer, as a copy to or from an image lays them out. A length or height of 0 means tightly packed.
    pub fn in_buffer(memory: Span, format: Format, extent: [u32; 3], row_length: u32, height: u32) -> Result<Self> {
        if extent.contains(&0) {
            return Err(Error::Invalid(format!("a copy of {extent:?} texels is empty")));
        }
        let [width, rows, slices] = extent.map(u128::from);
        let bytes = u128::from(format.bytes());
        let row_pitch = width.max(row_length.into()) * bytes;
        let slice_pitch = rows.max(height.into()) * row_pitch;
        let size = (slices - 1) * slice_pitch + (rows - 1) * row_pitch + width * bytes;
        let memory = memory.range(0, size.try_into().unwrap_or(u64::MAX))?;
        // A pitch too large for 32 bits belongs to an axis of one texel, where it is multiplied by zero.
        Ok(Self { memory, format, extent, samples: 1, row_pitch: row_pitch as u32, slice_pitch: slice_pitch as u32 })
    }

    /// The box of `extent` texels at `offset`.
    pub fn region(&self, offset: [u32; 3], extent: [u32; 3]) -> Result<Self> {
        let fits = |i: usize| extent[i] > 0 && u64::from(offset[i]) + u64::from(extent[i]) <= self.extent[i].into();
        if !(0..3).all(fits) {
            let whole = self.extent;
            return Err(Error::Invalid(format!(
                "{extent:?} texels at {offset:?} are not inside an image of {whole:?}"
            )));
        }
        let start = self.byte_offset(offset[0], offset[1], offset[2] * self.samples);
        Ok(Self { memory: self.memory.clamped(start, u64::MAX), extent, ..*self })
    }

    /// The same bytes read as `format`, whose texels must have the same size.
    pub fn reinterpret(&self, format: Format) -> Result<Self> {
        if format.bytes() != self.format.bytes() {
            return Err(Error::Invalid(format!("{format:?} and {:?} differ in texel size", self.format)));
        }
        Ok(Self { format, ..*self })
    }

    #[inline]
    fn byte_offset(&self, x: u32, y: u32, slice: u32) -> u64 {
        let steps = [(x, self.format.bytes()), (y, self.row_pitch), (slice, self.slice_pitch)];
        steps.into_iter().map(|(count, pitch)| u64::from(count) * u64::from(pitch)).sum()
    }

    /// Row `y` of slice `layer * samples + sample`.
    #[inline]
    pub fn row(&self, y: u32, slice: u32) -> Span {
        self.memory.clamped(self.byte_offset(0, y, slice), u64::from(self.extent[0] * self.format.bytes()))
    }

    /// The memory from the first texel on.
    pub fn memory(&self) -> Span {
        self.memory
    }

    /// The format of the plane.
    #[inline]
    pub fn format(&self) -> Format {
        self.format
    }

    /// Width, height, and layers or depth.
    pub fn extent(&self) -> [u32; 3] {
        self.extent
    }

    /// Samples in a texel.
    #[inline]
    pub fn samples(&self) -> u32 {
        self.samples
    }

    /// Bytes from one row to the next.
    pub fn row_pitch(&self) -> u32 {
        self.row_pitch
    }

    /// Bytes from one slice to the next.
    pub fn slice_pitch(&self) -> u32 {
        self.slice_pitch
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Allocation;

    fn desc(format: vk::Format, extent: [u32; 3], levels: u32, layers: u32) -> ImageDesc {
        ImageDesc { format: Format::new(format).unwrap(), extent, levels, layers, samples: 1, linear: false }
    }

    #[test]
    fn rows_of_all_planes_levels_and_layers_are_disjoint() {
        let layout = ImageLayout::new(desc(vk::Format::D24_UNORM_S8_UINT, [128, 5, 1], 8, 3)).unwrap();
        let memory = Allocation::new(layout.size()).unwrap();
        let mut rows = Vec::new();
        for aspect in each_aspect(layout.desc().format.aspects()) {
            for level in 0..8 {
                let surface = layout.surface(memory.span(), aspect, level, 0, 3).unwrap();
                let [width, height, _] = surface.extent();
                for row in (0..height * 3).map(|i| surface.row(i % height, i / height)) {
                    assert_eq!(row.len() as u32, width * surface.format().bytes());
                    rows.push((row.start() as usize, row.len()));
                }
            }
        }
        rows.sort();
        assert!(rows.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0));
    }

    #[test]
    fn bad_parameters_are_named() {
        let error = |desc| ImageLayout::new(desc).unwrap_err().to_string();
        assert!(error(desc(vk::Format::R8_UNORM, [0, 4, 1], 1, 1)).contains("width is 0"));
        assert!(error(desc(vk::Format::R8_UNORM, [4, 4, 1], 4, 1)).contains("level count is 4"));
        assert!(error(desc(vk::Format::R32_UINT, [16384, 16384, 1], 1, 2048)).contains("out of memory"));
    }

    #[test]
    fn a_copy_past_its_buffer_is_refused() {
        let (memory, format) = (Allocation::new(63).unwrap(), Format::new(vk::Format::R32_UINT).unwrap());
        assert!(Surface::in_buffer(memory.span(), format, [4, 4, 1], 0, 0).is_err());
        assert!(Surface::in_buffer(memory.span(), format, [3, 4, 1], 4, 0).is_ok());
        assert!(Surface::in_buffer(memory.span(), format, [u32::MAX; 3], u32::MAX, u32::MAX).is_err());
    }
}
