//! Surfaces, and what they can show.

use super::headless::HeadlessWindow;
use super::{Abilities, Window, lost};
use crate::abi::{Allocator, Handle, Out, enumerate, enumerate_with, extension, fill_extension};
use crate::error::{Error, Result};
use crate::physical::formats::usages;
use crate::registry::images::SWAPCHAIN_TAKES_SAMPLES;
use crate::registry::properties::SwapchainFlagsCapabilities;
use ash::vk;
use gpu_core::format::Format;
use gpu_core::limits::MAX_IMAGE_SIZE;
use std::sync::Arc;

pub(super) const FORMATS: [vk::SurfaceFormatKHR; 2] = [
    vk::SurfaceFormatKHR { format: vk::Format::B8G8R8A8_UNORM, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR },
    vk::SurfaceFormatKHR { format: vk::Format::B8G8R8A8_SRGB, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR },
];
pub(super) const PRESENT_MODES: [vk::PresentModeKHR; 4] = [
    vk::PresentModeKHR::FIFO,
    vk::PresentModeKHR::FIFO_RELAXED,
    vk::PresentModeKHR::MAILBOX,
    vk::PresentModeKHR::IMMEDIATE,
];

/// For a window system that only another driver offers, the loader hands us a surface of its own making. That starts
/// with a small number (`VkIcdSurfaceBase` in `vk_icd.h`), and ours with this.
const OWN_SURFACE: u32 = u32::from_le_bytes(*b"tile");

#[repr(C)]
pub struct Surface {
    marker: u32,
    /// None if its window system could not be reached.
    window: Option<Arc<dyn Window>>,
}

/// The window behind `surface`, if we can reach it.
///
/// # Safety
/// `surface` is live.
unsafe fn known_window(surface: vk::SurfaceKHR) -> Option<Arc<dyn Window>> {
    // SAFETY: the caller's promise; every kind of surface starts with such a word.
    unsafe { (surface.address().cast::<u32>().read() == OWN_SURFACE).then(|| surface.get().window.clone())? }
}

/// # Safety
/// `surface` is live.
pub(super) unsafe fn window(surface: vk::SurfaceKHR) -> Result<(Arc<dyn Window>, Abilities)> {
    // SAFETY: the surface is live, and so is its window.
    let window = unsafe { known_window(surface) }.ok_or_else(|| lost("its window system is not supported"))?;
    let abilities = window.abilities()?.ok_or_else(|| lost("its window's pixel format is not supported"))?;
    Ok((window, abilities))
}

/// The loader makes a surface on every driver, so an error here would also keep the others from presenting.
pub(super) fn create(window: Result<impl Window + 'static>, allocator: Allocator, out: Out<vk::SurfaceKHR>) -> Result {
    let window = window.map_err(Error::report).ok().map(|window| Arc::new(window) as _);
    out.create(allocator, Surface { marker: OWN_SURFACE, window })
}

pub fn create_headless(
    _: vk::Instance,
    _: &vk::HeadlessSurfaceCreateInfoEXT,
    allocator: Allocator,
    out: Out<vk::SurfaceKHR>,
) -> Result {
    create(Ok(HeadlessWindow), allocator, out)
}

/// A swapchain relies on the order of one queue, so only one family presents.
pub(super) fn presents(family: u32) -> bool {
    family == gpu_runtime::QueueFamily::Graphics as u32
}

pub unsafe fn support(_: vk::PhysicalDevice, family: u32, surface: vk::SurfaceKHR, out: Out<vk::Bool32>) -> Result {
    // SAFETY: the surface is live, and so is its window.
    let window = unsafe { known_window(surface) };
    out.set(window.map_or(Ok(None), |window| window.abilities())?.is_some_and(|_| presents(family)).into());
    Ok(())
}

/// # Safety
/// `surface` is live.
unsafe fn describe(surface: vk::SurfaceKHR) -> Result<vk::SurfaceCapabilitiesKHR> {
    // SAFETY: the surface is live, and so is its window.
    let (window, abilities) = unsafe { window(surface) }?;
    let (extent, square) = (window.extent()?, |side| vk::Extent2D { width: side, height: side });
    let usage = usages(Format::new(FORMATS[0].format)?.image_features());
    Ok(vk::SurfaceCapabilitiesKHR {
        min_image_count: abilities.min_image_count,
        max_image_count: 0,
        current_extent: extent.unwrap_or(square(u32::MAX)),
        min_image_extent: extent.unwrap_or(square(1)),
        max_image_extent: extent.unwrap_or(square(MAX_IMAGE_SIZE)),
        max_image_array_layers: 1,
        supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
        current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
        supported_composite_alpha: abilities.composite_alpha,
        supported_usage_flags: usage & !vk::ImageUsageFlags::TRANSIENT_ATTACHMENT,
    })
}

pub unsafe fn capabilities(
    _: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    out: Out<vk::SurfaceCapabilitiesKHR>,
) -> Result {
    // SAFETY: the surface is live, and so is its window.
    unsafe { describe(surface) }.map(|capabilities| out.set(capabilities))
}

/// Pages cost nothing until they are drawn to, so allocation is always deferred.
pub(super) const SWAPCHAIN_FLAGS: vk::SwapchainCreateFlagsKHR = {
    use vk::SwapchainCreateFlagsKHR as Flags;
    let of_images = Flags::MUTABLE_FORMAT.as_raw() | SWAPCHAIN_TAKES_SAMPLES.as_raw();
    Flags::from_raw(of_images | Flags::DEFERRED_MEMORY_ALLOCATION_EXT.as_raw())
};

pub unsafe fn capabilities2(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    out: &mut vk::SurfaceCapabilities2KHR,
) -> Result {
    // SAFETY: the surface is live, `info` has a valid chain, and `out` a writable one.
    unsafe {
        out.surface_capabilities = describe(info.surface)?;
        let no_scaling = vk::SurfacePresentScalingCapabilitiesEXT::default()
            .min_scaled_image_extent(out.surface_capabilities.min_image_extent)
            .max_scaled_image_extent(out.surface_capabilities.max_image_extent);
        fill_extension(out.p_next, no_scaling);
        fill_extension(out.p_next, vk::SurfaceProtectedCapabilitiesKHR::default());
        fill_extension(
            out.p_next,
            SwapchainFlagsCapabilities { supported_flags: SWAPCHAIN_FLAGS, ..Default::default() },
        );
        if let Some(mut compatible) = extension::<vk::SurfacePresentModeCompatibilityEXT>(out.p_next).copied() {
            // A swapchain can change between any two modes. A list that is cut short must hold the one asked about.
            let asked = extension::<vk::SurfacePresentModeEXT>(info.p_next).map(|asked| asked.present_mode);
            let mut modes = PRESENT_MODES;
            modes.sort_by_key(|&mode| Some(mode) != asked);
            let _ = enumerate(&modes, &mut compatible.present_mode_count, compatible.p_present_modes);
            fill_extension(out.p_next, compatible);
        }
    }
    Ok(())
}

pub unsafe fn formats(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::SurfaceFormatKHR,
) -> Result<vk::Result> {
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate(&FORMATS, count, out) })
}

pub unsafe fn formats2(
    _: vk::PhysicalDevice,
    _: &vk::PhysicalDeviceSurfaceInfo2KHR,
    count: &mut u32,
    out: *mut vk::SurfaceFormat2KHR,
) -> Result<vk::Result> {
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate_with(&FORMATS, count, out, |out, format| out.surface_format = format) })
}

pub unsafe fn present_modes(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::PresentModeKHR,
) -> Result<vk::Result> {
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate(&PRESENT_MODES, count, out) })
}

pub unsafe fn present_rectangles(
    _: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::Rect2D,
) -> Result<vk::Result> {
    // SAFETY: the surface is live, and `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate(&[describe(surface)?.max_image_extent.into()], count, out) })
}

pub fn group_capabilities(_: vk::Device, out: &mut vk::DeviceGroupPresentCapabilitiesKHR) -> Result {
    out.present_mask = std::array::from_fn(|device| (device == 0).into());
    out.modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    Ok(())
}

pub fn group_present_modes(_: vk::Device, _: vk::SurfaceKHR, out: Out<vk::DeviceGroupPresentModeFlagsKHR>) -> Result {
    out.set(vk::DeviceGroupPresentModeFlagsKHR::LOCAL);
    Ok(())
}
