//! Images, views and samplers.

mod memory;

pub use memory::*;

use crate::abi::{Allocator, Handle, Object, Out, array, extension, fill_extension};
use crate::error::{Error, Result, refuse};
use crate::physical::formats;
use ash::vk;
use gpu_api::raw::{BufferView, Image, ImageView, Sampler};
use gpu_core::format::Format;
use gpu_core::image::ImageDesc;

pub fn create_buffer_view(
    _: vk::Device,
    info: &vk::BufferViewCreateInfo,
    _: Allocator,
    out: Out<vk::BufferView>,
) -> Result {
    // SAFETY: valid usage.
    let buffer = unsafe { info.buffer.get() };
    out.create(BufferView::new(buffer, Format::new(info.format)?, info.offset, info.range)?)
}

pub fn new_image(info: &vk::ImageCreateInfo) -> Result<Image> {
    let (format, flags) = (Format::new(info.format)?, formats::unsupported_flags(info.flags));
    if !flags.is_empty() {
        return Err(Error::unsupported(format!("an image with the flags {flags:?}")));
    }
    let usage = info.usage & !formats::usages(format.image_features());
    if !usage.is_empty() && !info.flags.contains(vk::ImageCreateFlags::EXTENDED_USAGE) {
        return Err(Error::unsupported(format!("an image of format {format:?} with the usage {usage:?}")));
    }
    let desc = ImageDesc {
        format,
        extent: [info.extent.width, info.extent.height, info.extent.depth],
        levels: info.mip_levels,
        layers: info.array_layers,
        samples: info.samples.as_raw(),
        linear: info.tiling == vk::ImageTiling::LINEAR,
    };
    Ok(Image::new(info.image_type, desc)?)
}

pub fn create_image(_: vk::Device, info: &vk::ImageCreateInfo, _: Allocator, out: Out<vk::Image>) -> Result {
    out.create(new_image(info)?)
}

pub fn device_image_requirements(
    _: vk::Device,
    info: &vk::DeviceImageMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    // SAFETY: valid usage.
    unsafe {
        let image = new_image(&*info.p_create_info).map_err(Error::report);
        out.memory_requirements = requirements(image.map_or(0, |image| image.layout().size()));
        fill_extension(out.p_next, vk::MemoryDedicatedRequirements::default());
    }
}

pub fn subresource_layout2(
    _: vk::Device,
    image: Object<vk::Image>,
    at: &vk::ImageSubresource2KHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    out.subresource_layout = image.subresource_layout(at.image_subresource).unwrap_or_default();
}

pub fn device_subresource_layout(
    _: vk::Device,
    info: &vk::DeviceImageSubresourceInfoKHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    // SAFETY: valid usage.
    let (image, at) = unsafe { (new_image(&*info.p_create_info), (*info.p_subresource).image_subresource) };
    out.subresource_layout = image.ok().and_then(|image| image.subresource_layout(at).ok()).unwrap_or_default();
}

pub fn image_requirements(_: vk::Device, image: Object<vk::Image>, out: Out<vk::MemoryRequirements>) {
    out.set(requirements(image.layout().size()));
}

pub fn image_requirements2(_: vk::Device, info: &vk::ImageMemoryRequirementsInfo2, out: &mut vk::MemoryRequirements2) {
    // SAFETY: valid usage.
    unsafe {
        out.memory_requirements = requirements(info.image.get().layout().size());
        fill_extension(out.p_next, vk::MemoryDedicatedRequirements::default());
    }
}

pub fn sparse_requirements(_: vk::Device, _: vk::Image, count: Out<u32>, _: *mut vk::SparseImageMemoryRequirements) {
    count.set(0);
}

pub fn sparse_requirements2<Info>(
    _: vk::Device,
    _: *const Info,
    count: Out<u32>,
    _: *mut vk::SparseImageMemoryRequirements2,
) {
    count.set(0);
}

pub fn subresource_layout(
    _: vk::Device,
    image: Object<vk::Image>,
    at: &vk::ImageSubresource,
    out: Out<vk::SubresourceLayout>,
) {
    out.set(image.subresource_layout(*at).inspect_err(|error| gpu_api::raw::report(error)).unwrap_or_default());
}

pub fn bind_image(
    _: vk::Device,
    mut image: Object<vk::Image>,
    memory: Object<vk::DeviceMemory>,
    offset: u64,
) -> Result {
    Ok(image.bind(memory.span(), offset)?)
}

pub fn bind_images(_: vk::Device, count: u32, infos: *const vk::BindImageMemoryInfo) -> Result {
    // SAFETY: valid usage.
    unsafe {
        for info in array(infos, count) {
            let alias = extension::<vk::BindImageMemorySwapchainInfoKHR>(info.p_next);
            let (memory, offset) = match alias.and_then(|alias| Some((alias.swapchain.optional()?, alias.image_index)))
            {
                Some((swapchain, index)) => (swapchain.memory(index)?, 0),
                None => (info.memory.get().span(), info.memory_offset),
            };
            info.image.get_mut().bind(memory, offset)?;
        }
    }
    Ok(())
}

pub fn create_image_view(
    _: vk::Device,
    info: &vk::ImageViewCreateInfo,
    _: Allocator,
    out: Out<vk::ImageView>,
) -> Result {
    // SAFETY: valid usage.
    let (image, format) = (unsafe { info.image.get() }, Format::new(info.format)?);
    out.create(ImageView::new(image, info.view_type, format, info.subresource_range, info.components)?)
}

pub fn create_sampler(_: vk::Device, info: &vk::SamplerCreateInfo, _: Allocator, out: Out<vk::Sampler>) -> Result {
    // SAFETY: valid usage.
    let reduction = unsafe { extension::<vk::SamplerReductionModeCreateInfo>(info.p_next) };
    let reduces = reduction.is_some_and(|asked| asked.reduction_mode != vk::SamplerReductionMode::WEIGHTED_AVERAGE);
    refuse(&[(reduces, "minimum and maximum filtering")])?;
    out.create(Sampler::new(info)?)
}

pub fn create_ycbcr_conversion(
    _: vk::Device,
    _: &vk::SamplerYcbcrConversionCreateInfo,
    _: Allocator,
    _: Out<vk::SamplerYcbcrConversion>,
) -> Result {
    Err(Error::unsupported("YCbCr conversion"))
}

/// None can be made, so the handle is null.
pub fn destroy_ycbcr_conversion(_: vk::Device, _: vk::SamplerYcbcrConversion, _: Allocator) {}
