//! Images, their uploads and their barriers, and samplers.

use crate::device::{Buffer, Device};
use crate::scene::{self, Format};
use anyhow::{Result, bail};
use ash::vk;

/// A 2D image and a view of all its levels.
#[derive(Clone, Copy)]
pub struct Image {
    pub vk: vk::Image,
    pub view: vk::ImageView,
    pub format: vk::Format,
    pub samples: vk::SampleCountFlags,
    pub extent: vk::Extent2D,
    pub range: vk::ImageSubresourceRange,
}

impl Image {
    /// One mip level, for a copy or a blit.
    pub fn level(&self, level: u32) -> vk::ImageSubresourceLayers {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(self.range.aspect_mask);
        layers.mip_level(level).layer_count(self.range.layer_count)
    }

    /// All of level 0, tightly packed in a buffer.
    pub fn whole(&self) -> vk::BufferImageCopy {
        let copy = vk::BufferImageCopy::default().image_subresource(self.level(0));
        copy.image_extent(self.extent.into())
    }
}

impl Device {
    /// An image with its memory and a view of all of it.
    ///
    /// # Safety
    /// The device supports the size and the sample count.
    pub unsafe fn image(&self, image: &scene::Image) -> Result<Image> {
        // SAFETY: the caller vouches for the parameters, and the memory meets the requirements of the image.
        unsafe {
            use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
            let format = match image.format {
                Format::R8 => vk::Format::R8_UNORM,
                Format::Bc1 => vk::Format::BC1_RGB_UNORM_BLOCK,
                Format::Rgba8 => vk::Format::R8G8B8A8_UNORM,
                Format::Srgb8 => vk::Format::R8G8B8A8_SRGB,
                Format::Rgba16 => vk::Format::R16G16B16A16_UNORM,
                Format::Rgba16f => vk::Format::R16G16B16A16_SFLOAT,
                Format::Depth32 => vk::Format::D32_SFLOAT,
            };
            let [width, height] = image.size;
            let (aspect, usage, levels) = match (image.format, image.pattern) {
                (Format::Bc1, _) => (Aspect::COLOR, Usage::TRANSFER_DST, 1),
                (_, Some(_)) => (Aspect::COLOR, Usage::TRANSFER_DST, width.min(height).ilog2() + 1),
                (Format::Depth32, _) => (Aspect::DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT, 1),
                _ if image.storage => (Aspect::COLOR, Usage::STORAGE, 1),
                _ => (Aspect::COLOR, Usage::COLOR_ATTACHMENT, 1),
            };
            let extent = vk::Extent2D { width, height };
            let samples = vk::SampleCountFlags::from_raw(image.samples);
            let info = vk::ImageCreateInfo::default()
                .flags(if image.cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
                .image_type(vk::ImageType::TYPE_2D)
                .format(format)
                .extent(extent.into())
                .mip_levels(levels)
                .array_layers(image.layers)
                .samples(samples)
                .usage(usage | Usage::SAMPLED | Usage::TRANSFER_SRC);
            let vk = self.vk.create_image(&info, None)?;
            let needs = self.vk.get_image_memory_requirements(vk);
            self.vk.bind_image_memory(vk, self.allocate(needs, Default::default(), false)?, 0)?;
            let range = vk::ImageSubresourceRange::default().aspect_mask(aspect);
            let range = range.level_count(levels).layer_count(image.layers);
            let view_type = match image.layers {
                _ if image.cube => vk::ImageViewType::CUBE,
                1 => vk::ImageViewType::TYPE_2D,
                _ => vk::ImageViewType::TYPE_2D_ARRAY,
            };
            let info = vk::ImageViewCreateInfo::default().image(vk).view_type(view_type);
            let view = self.vk.create_image_view(&info.format(format).subresource_range(range), None)?;
            Ok(Image { vk, view, format, samples, extent, range })
        }
    }

    /// Records the upload of level 0, and the blits that make the other levels from it.
    ///
    /// # Safety
    /// Called inside [`Self::submit`], outside a render pass. `image` is a texture, and `staging` fills its level 0.
    pub unsafe fn upload(&self, image: &Image, staging: &Buffer) {
        // SAFETY: the command buffer is recording, and every region lies within its level.
        unsafe {
            let (cmd, general) = (self.commands, vk::ImageLayout::GENERAL);
            let corners = |level: u32| {
                let (x, y) = (image.extent.width >> level, image.extent.height >> level);
                [Default::default(), vk::Offset3D { x: x as i32, y: y as i32, z: 1 }]
            };
            self.barrier(Some((image, vk::ImageLayout::UNDEFINED, general)));
            self.vk.cmd_copy_buffer_to_image(cmd, staging.vk, image.vk, general, &[image.whole()]);
            for level in 1..image.range.level_count {
                let blit = [vk::ImageBlit {
                    src_subresource: image.level(level - 1),
                    src_offsets: corners(level - 1),
                    dst_subresource: image.level(level),
                    dst_offsets: corners(level),
                }];
                self.barrier(None);
                self.vk.cmd_blit_image(cmd, image.vk, general, image.vk, general, &blit, vk::Filter::LINEAR);
            }
            self.barrier(Some((image, general, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL)));
        }
    }

    /// The sampler that a scene names after the colon of a binding.
    pub fn sampler(&self, kind: &str) -> Result<vk::Sampler> {
        // SAFETY: the device has every core feature that it offers, and all three drivers offer anisotropy.
        unsafe {
            let linear = vk::SamplerCreateInfo::default().min_filter(vk::Filter::LINEAR).mag_filter(vk::Filter::LINEAR);
            let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
            let clamped = linear.address_mode_u(edge).address_mode_v(edge);
            let trilinear = linear.mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(vk::LOD_CLAMP_NONE);
            let info = match kind {
                "nearest" => clamped.min_filter(vk::Filter::NEAREST).mag_filter(vk::Filter::NEAREST),
                "bilinear" => clamped,
                "trilinear" => trilinear,
                "anisotropic" => trilinear.anisotropy_enable(true).max_anisotropy(16.0),
                "shadow" => clamped.compare_enable(true).compare_op(vk::CompareOp::LESS_OR_EQUAL),
                _ => bail!("unknown sampler {kind}"),
            };
            Ok(self.vk.create_sampler(&info, None)?)
        }
    }

    /// Orders everything before against everything after, with at most one layout change.
    ///
    /// # Safety
    /// Called inside [`Self::submit`], outside a render pass, with the layout that the image is in.
    pub unsafe fn barrier(&self, change: Option<(&Image, vk::ImageLayout, vk::ImageLayout)>) {
        // SAFETY: the caller vouches for the state of the command buffer and the image.
        unsafe {
            let write = vk::AccessFlags::MEMORY_WRITE;
            let any = write | vk::AccessFlags::MEMORY_READ;
            let memory = [vk::MemoryBarrier::default().src_access_mask(write).dst_access_mask(any)];
            let image = change.map(|(image, old, new)| {
                let barrier = vk::ImageMemoryBarrier::default().src_access_mask(write).dst_access_mask(any);
                barrier.image(image.vk).subresource_range(image.range).old_layout(old).new_layout(new)
            });
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            self.vk.cmd_pipeline_barrier(self.commands, all, all, Default::default(), &memory, &[], image.as_slice());
        }
    }
}
