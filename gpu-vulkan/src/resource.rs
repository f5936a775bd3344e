//! Images and views.

pub mod host_copy;
mod memory;
mod sampler;

pub use memory::*;
pub use sampler::*;

use crate::abi::{Allocator, Bindable, Handle, Object, Out, array, extension, fill_extension};
use crate::debug::names;
use crate::error::{Error, Result};
use crate::physical::formats;
use ash::vk;
use gpu_core::descriptor::ViewDesc;
use gpu_core::format::Format;
use gpu_core::image::ImageDesc;
use gpu_runtime::{BufferView, Image, ImageView};

pub unsafe fn create_buffer_view(
    device: Object<vk::Device>,
    info: &vk::BufferViewCreateInfo,
    _: Allocator,
    out: Out<vk::BufferView>,
) -> Result {
    // SAFETY: `info.buffer` is live.
    let buffer = unsafe { info.buffer.get() };
    out.create(BufferView::new(device.raw().directory(), buffer, Format::new(info.format)?, info.offset, info.range)?)
}

pub fn new_image(info: &vk::ImageCreateInfo) -> Result<Image> {
    let (format, flags) = (Format::new(info.format)?, formats::unsupported_flags(info.flags));
    if !flags.is_empty() {
        return Err(Error::unsupported(format!("an image with the flags {flags:?}")));
    }
    if formats::image_features(format, info.tiling).is_empty() {
        return Err(Error::unsupported(format!("an image of format {format:?} with the tiling {:?}", info.tiling)));
    }
    let usage = info.usage & !formats::image_usages(format, info.flags);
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
    Ok(Image::with_flags(info.image_type, desc, info.flags)?)
}

pub fn create_image(_: vk::Device, info: &vk::ImageCreateInfo, _: Allocator, out: Out<vk::Image>) -> Result {
    out.create(new_image(info)?)
}

unsafe fn set_requirements(size: u64, out: &mut vk::MemoryRequirements2) {
    out.memory_requirements = requirements(size);
    // SAFETY: `out.p_next` starts a valid, writable chain.
    unsafe { fill_extension(out.p_next, vk::MemoryDedicatedRequirements::default()) }
}

pub unsafe fn device_image_requirements(
    _: vk::Device,
    info: &vk::DeviceImageMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    // SAFETY: the description of the image is not optional.
    let image = new_image(unsafe { &*info.p_create_info }).map_err(Error::report);
    // An image that cannot be made asks for more than any heap has.
    let size = image.map_or(i64::MAX as u64, |image| image.layout().binding(info.plane_aspect).1);
    // SAFETY: `out` has a valid, writable chain.
    unsafe { set_requirements(size, out) }
}

fn layout_of(image: &Image, at: vk::ImageSubresource) -> vk::SubresourceLayout {
    image.subresource_layout(at).inspect_err(|error| gpu_runtime::report(error)).unwrap_or_default()
}

unsafe fn set_layout(image: &Image, at: vk::ImageSubresource, out: &mut vk::SubresourceLayout2KHR) {
    out.subresource_layout = layout_of(image, at);
    let level = image.layout().level(at.aspect_mask, at.mip_level);
    let packed =
        level.map_or(0, |level| level.extent.into_iter().chain([level.format.bytes()]).map(u64::from).product());
    // SAFETY: `out.p_next` starts a valid, writable chain.
    unsafe { fill_extension(out.p_next, vk::SubresourceHostMemcpySizeEXT::default().size(packed)) }
}

pub unsafe fn subresource_layout2(
    _: vk::Device,
    image: Object<vk::Image>,
    at: &vk::ImageSubresource2KHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    // SAFETY: `out` has a valid, writable chain.
    unsafe { set_layout(&image, at.image_subresource, out) };
}

pub unsafe fn device_subresource_layout(
    _: vk::Device,
    info: &vk::DeviceImageSubresourceInfoKHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    // SAFETY: neither the description of the image nor the subresource is optional.
    let (image, at) = unsafe { (new_image(&*info.p_create_info), (*info.p_subresource).image_subresource) };
    if let Ok(image) = image.map_err(Error::report) {
        // SAFETY: `out` has a valid, writable chain.
        unsafe { set_layout(&image, at, out) }
    }
}

pub fn image_requirements(_: vk::Device, image: Object<vk::Image>, out: Out<vk::MemoryRequirements>) {
    out.set(requirements(image.layout().size()));
}

pub unsafe fn image_requirements2(
    _: vk::Device,
    info: &vk::ImageMemoryRequirementsInfo2,
    out: &mut vk::MemoryRequirements2,
) {
    // SAFETY: `info.p_next` starts a valid chain, and `info.image` is live.
    let (image, plane) = unsafe { (info.image.get(), extension::<vk::ImagePlaneMemoryRequirementsInfo>(info.p_next)) };
    let (_, size) = image.layout().binding(plane.map_or(Default::default(), |plane| plane.plane_aspect));
    // SAFETY: `out` has a valid, writable chain.
    unsafe { set_requirements(size, out) }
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
    out.set(layout_of(&image, *at));
}

pub unsafe fn bind_image(
    device: Object<vk::Device>,
    image: vk::Image,
    memory: vk::DeviceMemory,
    memory_offset: u64,
) -> Result {
    // SAFETY: the image and the memory are live, and no other thread uses the image.
    unsafe { bind_images(device, 1, &vk::BindImageMemoryInfo { image, memory, memory_offset, ..Default::default() }) }
}

pub unsafe fn bind_images(device: Object<vk::Device>, count: u32, infos: *const vk::BindImageMemoryInfo) -> Result {
    // SAFETY: `infos` has `count` elements. All that they name is live, and no other thread uses the images.
    unsafe {
        for info in array(infos, count) {
            let alias = extension::<vk::BindImageMemorySwapchainInfoKHR>(info.p_next);
            let (memory, offset) = match alias.and_then(|alias| Some((alias.swapchain.optional()?, alias.image_index)))
            {
                Some((swapchain, index)) => (swapchain.memory(index)?, 0),
                None => (info.memory.get().backing(), info.memory_offset),
            };
            let plane = extension::<vk::BindImagePlaneMemoryInfo>(info.p_next);
            let image = info.image.get_for_binding();
            let aspect = plane.map_or(Default::default(), |plane| plane.plane_aspect);
            image.bind_plane(device.raw().directory(), aspect, &memory, offset)?;
            names::note_memory(info.image, image.memory(vk::ImageAspectFlags::PLANE_0));
        }
    }
    Ok(())
}

pub unsafe fn create_image_view(
    device: Object<vk::Device>,
    info: &vk::ImageViewCreateInfo,
    _: Allocator,
    out: Out<vk::ImageView>,
) -> Result {
    // SAFETY: `info.p_next` starts a valid chain, and each handle is null or live.
    let (image, conversion, min_lod) = unsafe {
        let conversion = extension::<vk::SamplerYcbcrConversionInfo>(info.p_next);
        let min_lod = extension::<vk::ImageViewMinLodCreateInfoEXT>(info.p_next);
        (info.image.get(), conversion.and_then(|info| info.conversion.optional()), min_lod)
    };
    let desc = ViewDesc {
        view_type: info.view_type,
        format: Format::new(info.format)?,
        range: info.subresource_range,
        components: info.components,
        conversion: conversion.copied(),
        min_lod: min_lod.map_or(0.0, |info| info.min_lod),
    };
    out.create(ImageView::new(device.raw().directory(), image, &desc)?)
}
