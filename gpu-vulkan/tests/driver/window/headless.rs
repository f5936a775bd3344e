//! What all swapchains share, on the surface that needs no server.

use super::chain::*;
use crate::gpu::*;
use ash::{ext, khr, vk};

fn surface(gpu: &Gpu) -> Surface<'_> {
    let maker = ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance);
    Surface::new(gpu, unsafe { maker.create_headless_surface(&Default::default(), None) })
}

#[test]
fn images_take_turns_and_run_out() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    assert_eq!(surface.capabilities().unwrap().current_extent.width, u32::MAX);
    let chain = surface.chain(surface.info(SIDE, SIDE).min_image_count(3));
    assert_eq!(chain.show(ORANGE), Ok(false));
    assert_eq!([(); 3].map(|()| chain.acquire(0).unwrap().0), [1, 2, 0]);
    assert_eq!([0, 1000].map(|ns| chain.acquire(ns)), [Err(vk::Result::NOT_READY), Err(vk::Result::TIMEOUT)]);
    let info = vk::ReleaseSwapchainImagesInfoEXT::default().swapchain(chain.vk).image_indices(&[2]);
    unsafe { ext::swapchain_maintenance1::Device::new(&gpu.instance, &gpu.vk).release_swapchain_images(&info) }
        .unwrap();
    assert_eq!(chain.acquire(0), Ok((2, false)));
}

#[test]
fn a_retired_swapchain_gives_no_more_images() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let old = surface.chain(surface.info(SIDE, SIDE));
    let new = surface.chain(surface.info(2 * SIDE, SIDE).old_swapchain(old.vk));
    assert_eq!([old.show(ORANGE), new.show(ORANGE)], [Err(vk::Result::ERROR_OUT_OF_DATE_KHR), Ok(false)]);
}

#[test]
fn a_present_ends_the_waits_for_its_id_and_fence_only_after_its_work() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let chain = surface.chain(surface.info(SIDE, SIDE));
    let waits = khr::present_wait::Device::new(&gpu.instance, &gpu.vk);
    unsafe {
        let gate = make!(gpu, create_event, destroy_event, vk::EventCreateInfo::default());
        let fences = [make!(gpu, create_fence, destroy_fence, vk::FenceCreateInfo::default())];
        let (host, all) = (vk::PipelineStageFlags::HOST, vk::PipelineStageFlags::ALL_COMMANDS);
        let (index, _) = chain.acquire(FOR_EVER).unwrap();
        gpu.submit(|vk, commands| vk.cmd_wait_events(commands, &[gate], host, all, &[], &[], &[]));
        let mut id = vk::PresentIdKHR::default().present_ids(&[5]);
        let mut fence = vk::SwapchainPresentFenceInfoEXT::default().fences(&fences);
        chain.present(index, vk::PresentInfoKHR::default().push_next(&mut id).push_next(&mut fence)).unwrap();
        assert_eq!(waits.wait_for_present(chain.vk, 5, 0), Err(vk::Result::TIMEOUT));
        assert_eq!(gpu.vk.get_fence_status(fences[0]), Ok(false));
        gpu.vk.set_event(gate).unwrap();
        assert_eq!([4, 5].map(|id| waits.wait_for_present(chain.vk, id, FOR_EVER)), [Ok(()); 2]);
        assert_eq!(waits.wait_for_present(chain.vk, 6, 0), Err(vk::Result::TIMEOUT));
        gpu.wait(fences[0]).unwrap();
    }
}

#[test]
fn behind_a_slow_frame_an_acquire_succeeds_and_signals_after_the_present() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let chain = surface.chain(surface.info(SIDE, SIDE));
    unsafe {
        let gate = make!(gpu, create_event, destroy_event, vk::EventCreateInfo::default());
        let fence = make!(gpu, create_fence, destroy_fence, vk::FenceCreateInfo::default());
        let semaphore = make!(gpu, create_semaphore, destroy_semaphore, vk::SemaphoreCreateInfo::default());
        let stages = [vk::PipelineStageFlags::ALL_COMMANDS];
        gpu.submit(|vk, commands| {
            vk.cmd_wait_events(commands, &[gate], vk::PipelineStageFlags::HOST, stages[0], &[], &[], &[])
        });
        for _ in &chain.images {
            let (index, _) = chain.acquire(FOR_EVER).unwrap();
            chain.present(index, Default::default()).unwrap();
        }
        assert_eq!(chain.acquire(0), Err(vk::Result::NOT_READY));
        assert_eq!(chain.calls.acquire_next_image(chain.vk, 1000, semaphore, fence), Ok((0, false)));
        assert_eq!(gpu.vk.get_fence_status(fence), Ok(false));

        let semaphores = [semaphore];
        let wait = vk::SubmitInfo::default().wait_semaphores(&semaphores).wait_dst_stage_mask(&stages);
        gpu.vk.queue_submit(gpu.queue, &[wait], vk::Fence::null()).unwrap();
        gpu.vk.set_event(gate).unwrap();
        gpu.wait(fence).unwrap();
        gpu.vk.queue_wait_idle(gpu.queue).unwrap();
        // The end of its earlier present must not have freed the image that the application now has.
        assert_eq!([chain.acquire(0), chain.acquire(1000)], [Ok((1, false)), Err(vk::Result::TIMEOUT)]);
    }
}

#[test]
fn a_short_list_of_compatible_modes_has_the_one_asked_about() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let mut asked = vk::SurfacePresentModeEXT::default().present_mode(vk::PresentModeKHR::MAILBOX);
    let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(surface.vk).push_next(&mut asked);
    let mut modes = [vk::PresentModeKHR::FIFO];
    let mut compatible = vk::SurfacePresentModeCompatibilityEXT::default().present_modes(&mut modes);
    let mut out = vk::SurfaceCapabilities2KHR::default().push_next(&mut compatible);
    let queries = khr::get_surface_capabilities2::Instance::new(&gpu.entry, &gpu.instance);
    unsafe { queries.get_physical_device_surface_capabilities2(gpu.physical, &info, &mut out) }.unwrap();
    assert_eq!(modes, [vk::PresentModeKHR::MAILBOX]);
}

#[test]
fn an_image_bound_to_a_mutable_swapchain_shares_its_pixels() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let formats = [vk::Format::B8G8R8A8_UNORM, vk::Format::B8G8R8A8_SRGB];
    let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
    let info = surface.info(SIDE, SIDE).flags(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT).push_next(&mut list);
    let chain = surface.chain(info);
    let mut of_chain = vk::ImageSwapchainCreateInfoKHR::default().swapchain(chain.vk);
    let (format, samples) = (info.image_format, vk::SampleCountFlags::TYPE_1);
    let image = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).samples(samples);
    let image = image.extent(EXTENT.into()).mip_levels(1).array_layers(1).usage(info.image_usage);
    let image = image.flags(vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE);
    let (index, _) = chain.acquire(FOR_EVER).unwrap();
    unsafe {
        let vk = make!(gpu, create_image, destroy_image, image.push_next(&mut of_chain));
        let mut place = vk::BindImageMemorySwapchainInfoKHR::default().swapchain(chain.vk).image_index(index);
        gpu.vk.bind_image_memory2(&[vk::BindImageMemoryInfo::default().image(vk).push_next(&mut place)]).unwrap();
        chain.paint(index, ORANGE);
        assert_eq!(gpu.read(Image { vk, view: vk::ImageView::null(), format, samples }), [0xffff_6600; PIXELS]);
    }
}
