//! Where the texels of an image lie in memory.
//!
//! A layout is a pure function of the creation parameters. Depth and stencil are separate planes. A plane holds its
//! levels in turn, a level its slices (layers, depth or samples), and a slice its rows. With [`Bricks`], each level is
//! padded to whole ones.

use super::bricks::Bricks;
use super::surface::Surface;
use crate::format::{Format, PLANE_ASPECTS};
use crate::limits::{MAX_IMAGE_SIZE, MAX_IMAGE_SIZE_3D, MAX_LAYERS, SAMPLE_COUNTS};
use crate::memory::{ALIGNMENT, Span};
use crate::{Error, Result};
use ash::vk;
use std::ops::Range;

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
    pub offset: u64,
    /// Width, height and depth, in blocks where the format has them.
    pub extent: [u32; 3],
    /// Bytes from one row to the next.
    pub row_pitch: u32,
    /// Bytes from one slice to the next.
    pub slice_pitch: u64,
}

/// The checked layout of an image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    desc: ImageDesc,
    /// Those of each aspect in turn.
    levels: Vec<LevelLayout>,
    /// The bytes of each binding: one, or one for each plane of a disjoint image.
    sizes: Vec<u64>,
    bricks: Option<Bricks>,
}

const ASPECTS: [vk::ImageAspectFlags; 6] = {
    use vk::ImageAspectFlags as A;
    [A::COLOR, A::DEPTH, A::STENCIL, A::PLANE_0, A::PLANE_1, A::PLANE_2]
};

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

    /// The texels of a level, in the first plane.
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|side| side.unbounded_shr(level).max(1))
    }

    /// The texels or blocks of a level of one aspect.
    fn stored_extent(&self, aspect: vk::ImageAspectFlags, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.level_extent(level);
        let [across, down] = match PLANE_ASPECTS[1..].contains(&aspect) {
            true => self.format.halved_chroma().map(|halved| 1 + u32::from(halved)),
            false => self.format.block(),
        };
        [width.div_ceil(across), height.div_ceil(down), depth]
    }

    fn row_pitch(&self, row_bytes: u32) -> u32 {
        // Rows a large power of two apart would share a few cache sets, and a column of texels would evict itself.
        // No shader reads blocks in columns.
        let is_padded = !self.linear && self.format.codec().is_none() && row_bytes.is_multiple_of(512);
        if is_padded { row_bytes + ALIGNMENT as u32 } else { row_bytes }
    }
}

impl ImageLayout {
    /// Lays out an image, or says which parameter is out of range.
    pub fn new(desc: ImageDesc) -> Result<Self> {
        Self::with_flags(desc, vk::ImageCreateFlags::empty())
    }

    /// As [`Self::new`]. Of `flags`, only `DISJOINT` counts.
    pub fn with_flags(desc: ImageDesc, flags: vk::ImageCreateFlags) -> Result<Self> {
        desc.check()?;
        let mut layout = Self { desc, levels: Vec::new(), sizes: vec![0], bricks: None };
        for aspect in each_aspect(desc.format.aspects()) {
            if flags.contains(vk::ImageCreateFlags::DISJOINT) && PLANE_ASPECTS[1..].contains(&aspect) {
                layout.sizes.push(0);
            }
            let format = desc.format.plane(aspect).expect("each aspect has a plane");
            layout.add_plane(format, |level| desc.stored_extent(aspect, level));
        }
        Ok(layout)
    }

    /// The layout of an image that may be partly resident.
    pub fn in_bricks(image_type: vk::ImageType, desc: ImageDesc) -> Result<Self> {
        desc.check()?;
        let ImageDesc { format, samples, linear, .. } = desc;
        let Some(bricks) = Bricks::of(image_type, format).filter(|_| samples == 1 && !linear) else {
            let tiling = if linear { "linear" } else { "optimal" };
            return Err(Error::Unsupported(format!(
                "a partly resident {image_type:?} image of {format:?}, with {samples} samples and {tiling} tiling"
            )));
        };
        let mut layout = Self { desc, levels: Vec::new(), sizes: vec![0], bricks: Some(bricks) };
        layout.add_plane(format, |level| desc.stored_extent(vk::ImageAspectFlags::COLOR, level));
        Ok(layout)
    }

    /// The extent of a level, in whole bricks if it has those.
    fn padded(&self, extent: [u32; 3]) -> [u32; 3] {
        let sides = self.bricks.map_or([1; 3], |bricks| bricks.sides(self.desc.format.bytes()));
        [0, 1, 2].map(|axis| extent[axis].next_multiple_of(sides[axis]))
    }

    /// The kind of its bricks, unless it lies row by row.
    pub fn bricks(&self) -> Option<Bricks> {
        self.bricks
    }

    /// If it has bricks, the first level that is smaller than one, and the bytes of that and of all later levels.
    pub fn mip_tail(&self) -> Option<(u32, Range<u64>)> {
        let sides = self.bricks?.texel_sides(self.desc.format);
        let is_large =
            |&level: &u32| self.desc.level_extent(level).into_iter().zip(sides).all(|(own, side)| own >= side);
        let first = (0..self.desc.levels).take_while(is_large).count();
        Some((first as u32, self.levels.get(first).map_or(self.size(), |level| level.offset)..self.size()))
    }

    /// The layout of the texels that this compressed image decodes to as `format`, in whole blocks.
    pub(super) fn decoded(&self, format: Format) -> Self {
        let desc = ImageDesc { format: format.decoded(), linear: false, ..self.desc };
        let mut layout = Self { desc, levels: Vec::new(), sizes: vec![0], bricks: None };
        let [across, down] = format.block();
        layout.add_plane(desc.format, |level| {
            let [width, height, depth] = self.levels[level as usize].extent;
            // The cache is written eight bytes at a time.
            [(width * across).next_multiple_of(2), height * down, depth]
        });
        layout
    }

    fn add_plane(&mut self, format: Format, extent_of: impl Fn(u32) -> [u32; 3]) {
        let desc = self.desc;
        for extent in (0..desc.levels).map(extent_of) {
            let [width, height, depth] = self.padded(extent);
            let row_bytes = width * format.bytes();
            let row_pitch = if self.bricks.is_some() { row_bytes } else { desc.row_pitch(row_bytes) };
            let slice_pitch = u64::from(row_pitch) * u64::from(height);
            let size = self.sizes.last_mut().expect("there is a binding");
            let offset = size.next_multiple_of(ALIGNMENT as u64);
            *size = offset + slice_pitch * u64::from(depth * desc.layers * desc.samples);
            self.levels.push(LevelLayout { format, offset, extent, row_pitch, slice_pitch });
        }
    }

    /// The creation parameters.
    pub fn desc(&self) -> &ImageDesc {
        &self.desc
    }

    /// The bytes that the image needs; its first plane, if it is disjoint.
    pub fn size(&self) -> u64 {
        self.sizes[0]
    }

    /// Which of the image's bindings to memory holds `aspect`, and the bytes that this binding needs.
    pub fn binding(&self, aspect: vk::ImageAspectFlags) -> (usize, u64) {
        let index = PLANE_ASPECTS[..self.sizes.len()].iter().position(|&plane| plane == aspect).unwrap_or(0);
        (index, self.sizes[index])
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

    /// `count` layers of one level and aspect, whose binding is `memory`. Depth counts as layers.
    pub fn surface(
        &self,
        memory: Span,
        aspect: vk::ImageAspectFlags,
        level: u32,
        first_layer: u32,
        count: u32,
    ) -> Result<Surface> {
        let LevelLayout { format, offset, extent: [width, height, depth], row_pitch, slice_pitch } =
            self.level(aspect, level)?;
        let ImageDesc { layers, samples, .. } = self.desc;
        let memory = memory.range(offset, slice_pitch * u64::from(layers * self.padded([1, 1, depth])[2] * samples))?;
        let whole = Surface::new(memory, format, [width, height, layers * depth], samples, (row_pitch, slice_pitch));
        whole.in_bricks(self.bricks).region([0, 0, first_layer], [width, height, count])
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
    fn the_runs_of_an_image_in_bricks_are_disjoint_and_lie_in_its_reach() {
        let shapes = [(vk::ImageType::TYPE_2D, [300, 140, 1], 3), (vk::ImageType::TYPE_3D, [70, 40, 20], 1)];
        for (image_type, extent, layers) in shapes {
            let layout = ImageLayout::in_bricks(image_type, desc(vk::Format::R32_UINT, extent, 4, layers)).unwrap();
            let memory = Allocation::new(layout.size()).unwrap();
            let mut runs = Vec::new();
            for level in 0..4 {
                let slices = layers * layout.desc().level_extent(level)[2];
                let whole = layout.surface(memory.span(), vk::ImageAspectFlags::COLOR, level, 0, slices).unwrap();
                let part = whole.region([3, 2, 1], [0, 1, 2].map(|i| whole.extent()[i] - [3, 2, 1][i])).unwrap();
                for (y, slice) in part.rows() {
                    let row: Vec<_> = part.runs(y, slice).collect();
                    assert_eq!(row.iter().map(|(_, run)| run.len() as u32).sum::<u32>(), 4 * part.extent()[0]);
                    assert!(row.iter().all(|&(x, run)| run == whole.run(x + 3, y + 2, slice + 1)));
                    assert!(row.iter().all(|(_, run)| run.addresses().end <= part.addresses().end));
                    runs.extend(row.iter().map(|(_, run)| run.addresses()));
                }
            }
            runs.sort_by_key(|run| run.start);
            assert!(runs.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
    }

    #[test]
    fn bad_parameters_are_named() {
        let error = |desc| ImageLayout::new(desc).unwrap_err().to_string();
        assert!(error(desc(vk::Format::R8_UNORM, [0, 4, 1], 1, 1)).contains("width is 0"));
        assert!(error(desc(vk::Format::R8_UNORM, [4, 4, 1], 4, 1)).contains("level count is 4"));
    }

    #[test]
    fn sizes_and_offsets_pass_32_bits() {
        let layout = ImageLayout::new(desc(vk::Format::R32G32B32A32_UINT, [16384, 16384, 1], 2, 2048)).unwrap();
        let [first, second] = [0, 1].map(|level| layout.level(vk::ImageAspectFlags::COLOR, level).unwrap());
        assert_eq!(first.slice_pitch, 16384 * (16 * 16384 + 64));
        assert_eq!(second.offset, 2048 * first.slice_pitch);
    }

    #[test]
    fn a_compressed_image_takes_its_nominal_size() {
        let layout = ImageLayout::new(desc(vk::Format::BC1_RGBA_SRGB_BLOCK, [2048, 2048, 1], 1, 100)).unwrap();
        assert_eq!(layout.size(), 100 * 2048 * 2048 / 2);
    }

    #[test]
    fn a_copy_past_its_buffer_is_refused() {
        let (memory, format) = (Allocation::new(63).unwrap(), Format::new(vk::Format::R32_UINT).unwrap());
        assert!(Surface::in_buffer(memory.span(), format, [4, 4, 1], 0, 0).is_err());
        assert!(Surface::in_buffer(memory.span(), format, [3, 4, 1], 4, 0).is_ok());
        assert!(Surface::in_buffer(memory.span(), format, [u32::MAX; 3], u32::MAX, u32::MAX).is_err());
    }
}
