//! A surface and its swapchains, with short ways to show a colour.

use crate::gpu::*;
use ash::prelude::VkResult;
use ash::{khr, vk};

pub type Rgb = [u8; 3];

pub const ORANGE: Rgb = [255, 102, 0];
#[cfg(any(target_os = "linux", windows))]
pub const VIOLET: Rgb = [153, 0, 255];
pub const FOR_EVER: u64 = u64::MAX;

pub struct Surface<'a> {
    pub gpu: &'a Gpu,
    pub vk: vk::SurfaceKHR,
    pub queries: khr::surface::Instance,
}

impl<'a> Surface<'a> {
    pub fn new(gpu: &'a Gpu, made: VkResult<vk::SurfaceKHR>) -> Self {
        let (vk, queries) = (made.unwrap(), khr::surface::Instance::new(&gpu.entry, &gpu.instance));
        assert_eq!(unsafe { queries.get_physical_device_surface_support(gpu.physical, 0, vk) }, Ok(true));
        Self { gpu, vk, queries }
    }

    pub fn capabilities(&self) -> VkResult<vk::SurfaceCapabilitiesKHR> {
        unsafe { self.queries.get_physical_device_surface_capabilities(self.gpu.physical, self.vk) }
    }

    /// Describes a FIFO swapchain with as few images as can be.
    pub fn info(&self, width: u32, height: u32) -> vk::SwapchainCreateInfoKHR<'static> {
        vk::SwapchainCreateInfoKHR::default()
            .surface(self.vk)
            .min_image_count(self.capabilities().unwrap().min_image_count)
            .image_format(vk::Format::B8G8R8A8_UNORM)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::TRANSFER_SRC)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO)
    }

    pub fn chain(&self, info: vk::SwapchainCreateInfoKHR) -> Chain<'_> {
        let calls = khr::swapchain::Device::new(&self.gpu.instance, &self.gpu.vk);
        let vk = unsafe { calls.create_swapchain(&info, None) }.unwrap();
        Chain { gpu: self.gpu, vk, images: unsafe { calls.get_swapchain_images(vk) }.unwrap(), calls }
    }
}

impl Drop for Surface<'_> {
    fn drop(&mut self) {
        unsafe { self.queries.destroy_surface(self.vk, None) };
    }
}

pub struct Chain<'a> {
    gpu: &'a Gpu,
    pub vk: vk::SwapchainKHR,
    pub images: Vec<vk::Image>,
    pub calls: khr::swapchain::Device,
}

impl Chain<'_> {
    /// An image's index, and whether the swapchain is suboptimal.
    pub fn acquire(&self, timeout_ns: u64) -> VkResult<(u32, bool)> {
        unsafe {
            let fence = make!(self.gpu, create_fence, destroy_fence, vk::FenceCreateInfo::default());
            let acquired = self.calls.acquire_next_image(self.vk, timeout_ns, vk::Semaphore::null(), fence)?;
            self.gpu.wait(fence).map(|()| acquired)
        }
    }

    /// Submits the filling of an image, without waiting for it.
    pub fn paint(&self, index: u32, [red, green, blue]: Rgb) {
        let color = vk::ClearColorValue { float32: [red, green, blue, 255].map(|byte| f32::from(byte) / 255.0) };
        let (image, range) = (self.images[index as usize], whole(vk::ImageAspectFlags::COLOR));
        self.gpu.submit(|vk, commands| unsafe { vk.cmd_clear_color_image(commands, image, GENERAL, &color, &[range]) });
    }

    /// Presents with the extensions of `info`, and says whether the swapchain is suboptimal.
    pub fn present(&self, index: u32, info: vk::PresentInfoKHR) -> VkResult<bool> {
        unsafe { self.calls.queue_present(self.gpu.queue, &info.swapchains(&[self.vk]).image_indices(&[index])) }
    }

    /// A whole frame, up to its leaving the queue.
    pub fn show(&self, color: Rgb) -> VkResult<bool> {
        let (index, _) = self.acquire(FOR_EVER)?;
        self.paint(index, color);
        let is_suboptimal = self.present(index, Default::default())?;
        unsafe { self.gpu.vk.queue_wait_idle(self.gpu.queue) }.map(|()| is_suboptimal)
    }
}

impl Drop for Chain<'_> {
    fn drop(&mut self) {
        unsafe { self.calls.destroy_swapchain(self.vk, None) };
    }
}
