//! Images and views.

pub mod host_copy;
mod memory;
mod objects;
mod padding;
mod sampler;
pub mod sparse;

pub use memory::*;
pub use objects::{Buffer, Image, new_image};
pub use sampler::*;

use crate::abi::{Allocator, Bindable, Handle, Object, Out, array, extension, fill_extension};
use crate::debug::names;
use crate::error::{Error, Result};
use ash::vk;
use gpu_core::descriptor::ViewDesc;
use gpu_core::format::Format;
use gpu_runtime::{self as raw, BufferView, ImageView};
use padding::Padding;

pub unsafe fn create_buffer_view(
    device: Object<vk::Device>,
    info: &vk::BufferViewCreateInfo,
    allocator: Allocator,
    out: Out<vk::BufferView>,
) -> Result {
    // SAFETY: `info.buffer` is live.
    let buffer = unsafe { info.buffer.get() };
    out.create(
        allocator,
        BufferView::new(device.raw().directory(), buffer, Format::new(info.format)?, info.offset, info.range)?,
    )
}

fn is_sparse(info: &vk::ImageCreateInfo) -> bool {
    info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING)
}

pub unsafe fn create_image(
    device: Object<vk::Device>,
    info: &vk::ImageCreateInfo,
    allocator: Allocator,
    out: Out<vk::Image>,
) -> Result {
    let mut image = Image::from(new_image(info)?);
    // SAFETY: `info` has a valid chain.
    image.padding = unsafe { Padding::of_image(info) };
    if is_sparse(info) {
        let space = objects::sparse_space(image.layout().size())?;
        image.bind(device.raw().directory(), &space.clone().into(), 0)?;
        image.sparse = Some(space);
    }
    out.create(allocator, image)
}

pub unsafe fn device_image_requirements(
    _: vk::Device,
    info: &vk::DeviceImageMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    // SAFETY: the description of the image is not optional.
    let description = unsafe { &*info.p_create_info };
    let image = new_image(description).map_err(Error::report);
    // An image that cannot be made asks for more than any heap has.
    let size = image.map_or(i64::MAX as u64, |image| image.layout().binding(info.plane_aspect).1);
    // SAFETY: the description has a valid chain, and `out` a writable one.
    unsafe { set_requirements(Padding::of_image(description).added_to(size), is_sparse(description), out) }
}

fn layout_of(image: &raw::Image, at: vk::ImageSubresource) -> vk::SubresourceLayout {
    image.subresource_layout(at).inspect_err(|error| gpu_runtime::report(error)).unwrap_or_default()
}

unsafe fn set_layout(image: &raw::Image, at: vk::ImageSubresource, out: &mut vk::SubresourceLayout2KHR) {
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
    out.set(requirements(image.padding.added_to(image.layout().size()), image.sparse.is_some()));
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
    unsafe { set_requirements(image.padding.added_to(size), image.sparse.is_some(), out) }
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
        bind_each(
            array(infos, count),
            |info| info.p_next,
            |info| {
                let alias = extension::<vk::BindImageMemorySwapchainInfoKHR>(info.p_next);
                let plane = extension::<vk::BindImagePlaneMemoryInfo>(info.p_next);
                let image = info.image.get_for_binding();
                let aspect = plane.map_or(Default::default(), |plane| plane.plane_aspect);
                let (memory, offset) =
                    match alias.and_then(|alias| Some((alias.swapchain.optional()?, alias.image_index))) {
                        Some((swapchain, index)) => (swapchain.memory(index)?, 0),
                        None => {
                            let memory = info.memory.get();
                            image.padding.check(&memory.bytes, info.memory_offset, image.layout().binding(aspect).1)?;
                            (memory.backing(), info.memory_offset)
                        }
                    };
                image.bind_plane(device.raw().directory(), aspect, &memory, offset)?;
                names::note_memory(info.image, image.memory(vk::ImageAspectFlags::PLANE_0));
                Ok(())
            },
        )
    }
}

pub unsafe fn create_image_view(
    device: Object<vk::Device>,
    info: &vk::ImageViewCreateInfo,
    allocator: Allocator,
    out: Out<vk::ImageView>,
) -> Result {
    // SAFETY: `info` has a valid chain, and its image is live.
    out.create(allocator, unsafe { ImageView::new(device.raw().directory(), info.image.get(), &view_desc(info)?) }?)
}

/// # Safety
/// `info` has a valid chain.
pub unsafe fn view_desc(info: &vk::ImageViewCreateInfo) -> Result<ViewDesc> {
    // SAFETY: `info.p_next` starts a valid chain, in which a conversion is null or live.
    let (conversion, min_lod, slices) = unsafe {
        let conversion = extension::<vk::SamplerYcbcrConversionInfo>(info.p_next);
        (
            conversion.and_then(|info| info.conversion.optional()),
            extension::<vk::ImageViewMinLodCreateInfoEXT>(info.p_next),
            extension::<vk::ImageViewSlicedCreateInfoEXT>(info.p_next),
        )
    };
    Ok(ViewDesc {
        view_type: info.view_type,
        format: Format::new(info.format)?,
        range: info.subresource_range,
        components: info.components,
        conversion: conversion.copied(),
        min_lod: min_lod.map_or(0.0, |info| info.min_lod),
        slices: slices.map(|info| [info.slice_offset, info.slice_count]),
    })
}
