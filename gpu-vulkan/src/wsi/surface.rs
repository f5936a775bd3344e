//! Surfaces, and what they can show.
//!
//! For a window system that only another driver offers, the loader hands us a surface of its own making. Ours have the
//! same layout (`VkIcdSurfaceBase` in `vk_icd.h`), so that the first word tells the two apart.

use super::{Window, xcb};
use crate::abi::{Allocator, Handle, Out, enumerate, enumerate_with};
use crate::error::{Error, Result};
use crate::physical::formats::usages;
use ash::vk;
use gpu_core::format::Format;

const PLATFORM_XCB: u32 = 3;

pub(super) const FORMATS: [vk::SurfaceFormatKHR; 2] = [
    vk::SurfaceFormatKHR { format: vk::Format::B8G8R8A8_UNORM, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR },
    vk::SurfaceFormatKHR { format: vk::Format::B8G8R8A8_SRGB, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR },
];
pub(super) const PRESENT_MODES: [vk::PresentModeKHR; 2] = [vk::PresentModeKHR::FIFO, vk::PresentModeKHR::IMMEDIATE];

/// `VkIcdSurfaceXcb`.
#[repr(C)]
pub struct Surface {
    platform: u32,
    connection: *mut vk::xcb_connection_t,
    window: vk::xcb_window_t,
}

/// The window behind `surface`, if we know its window system.
///
/// # Safety
/// `surface` is live, and its connection outlives the result.
unsafe fn known_window(surface: vk::SurfaceKHR) -> Result<Option<Box<dyn Window>>> {
    // SAFETY: the caller's promise; every kind of surface starts with its platform.
    unsafe {
        Ok(match surface.address().cast::<u32>().read() {
            PLATFORM_XCB => Some(Box::new(xcb::XcbWindow::new(surface.get().connection, surface.get().window)?)),
            _ => None,
        })
    }
}

/// # Safety
/// As [`known_window`].
pub(super) unsafe fn window(surface: vk::SurfaceKHR) -> Result<Box<dyn Window>> {
    let unknown = || Error::new(vk::Result::ERROR_SURFACE_LOST_KHR, "a surface other than xcb is not supported");
    // SAFETY: the caller's promise.
    unsafe { known_window(surface) }?.ok_or_else(unknown)
}

pub fn create_xcb(
    _: vk::Instance,
    info: &vk::XcbSurfaceCreateInfoKHR,
    _: Allocator,
    out: Out<vk::SurfaceKHR>,
) -> Result {
    out.create(Surface { platform: PLATFORM_XCB, connection: info.connection, window: info.window })
}

pub fn xcb_support(
    _: vk::PhysicalDevice,
    _family: u32,
    connection: *mut vk::xcb_connection_t,
    visual: vk::xcb_visualid_t,
) -> bool {
    // SAFETY: valid usage.
    unsafe { xcb::supports_visual(connection, visual) }.map_err(Error::report).unwrap_or(false)
}

pub fn support(_: vk::PhysicalDevice, _family: u32, surface: vk::SurfaceKHR, out: Out<vk::Bool32>) -> Result {
    // SAFETY: valid usage.
    let window = unsafe { known_window(surface) }?;
    out.set(window.map_or(Ok(false), |window| window.is_presentable())?.into());
    Ok(())
}

pub fn capabilities(
    physical: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    out: Out<vk::SurfaceCapabilitiesKHR>,
) -> Result {
    let mut all = Default::default();
    capabilities2(physical, &vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(surface), &mut all)?;
    out.set(all.surface_capabilities);
    Ok(())
}

pub fn capabilities2(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    out: &mut vk::SurfaceCapabilities2KHR,
) -> Result {
    // SAFETY: valid usage.
    let extent = unsafe { window(info.surface) }?.extent()?;
    let usage = usages(Format::new(FORMATS[0].format)?.image_features());
    out.surface_capabilities = vk::SurfaceCapabilitiesKHR {
        min_image_count: 2,
        max_image_count: 0,
        current_extent: extent,
        min_image_extent: extent,
        max_image_extent: extent,
        max_image_array_layers: 1,
        supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
        current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
        supported_composite_alpha: vk::CompositeAlphaFlagsKHR::OPAQUE | vk::CompositeAlphaFlagsKHR::INHERIT,
        supported_usage_flags: usage & !vk::ImageUsageFlags::TRANSIENT_ATTACHMENT,
    };
    Ok(())
}

pub fn formats(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::SurfaceFormatKHR,
) -> Result<vk::Result> {
    // SAFETY: valid usage.
    Ok(unsafe { enumerate(&FORMATS, count, out) })
}

pub fn formats2(
    _: vk::PhysicalDevice,
    _: &vk::PhysicalDeviceSurfaceInfo2KHR,
    count: &mut u32,
    out: *mut vk::SurfaceFormat2KHR,
) -> Result<vk::Result> {
    // SAFETY: valid usage.
    Ok(unsafe { enumerate_with(&FORMATS, count, out, |out, format| out.surface_format = format) })
}

pub fn present_modes(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::PresentModeKHR,
) -> Result<vk::Result> {
    // SAFETY: valid usage.
    Ok(unsafe { enumerate(&PRESENT_MODES, count, out) })
}

pub fn present_rectangles(
    _: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::Rect2D,
) -> Result<vk::Result> {
    // SAFETY: valid usage.
    Ok(unsafe { enumerate(&[window(surface)?.extent()?.into()], count, out) })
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
