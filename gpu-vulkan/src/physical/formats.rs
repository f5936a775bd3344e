//! Answers queries about formats from the format table. "Not supported" is an ordinary answer here, and prints nothing.

use super::limits::sample_counts;
use crate::abi::{Out, enumerate, enumerate_with, extension, fill_extension};
use crate::error::Result;
use crate::registry::addresses::COPY_IMAGE_INDIRECT_DST;
use crate::registry::images::{ALIAS_SINGLE_LAYER_DESCRIPTOR, DEPTH_COPY_ON_ANY_QUEUE, STENCIL_COPY_ON_ANY_QUEUE};
use ash::vk::FormatFeatureFlags2 as Feature2;
use ash::vk::{self, FormatFeatureFlags as Feature, ImageCreateFlags as Flags, ImageUsageFlags as Usage};
use gpu_core::format::Format;
use gpu_core::image::Bricks;
use gpu_core::limits::{MAX_IMAGE_SIZE, MAX_IMAGE_SIZE_3D, MAX_LAYERS};

const ATTACHMENT: Feature =
    Feature::from_raw(Feature::COLOR_ATTACHMENT.as_raw() | Feature::DEPTH_STENCIL_ATTACHMENT.as_raw());

/// Each usage, with the features of which it needs one.
const USAGES: [(Usage, Feature); 8] = [
    (Usage::TRANSFER_SRC, Feature::TRANSFER_SRC),
    (Usage::TRANSFER_DST, Feature::TRANSFER_DST),
    (Usage::SAMPLED, Feature::SAMPLED_IMAGE),
    (Usage::STORAGE, Feature::STORAGE_IMAGE),
    (Usage::COLOR_ATTACHMENT, Feature::COLOR_ATTACHMENT),
    (Usage::DEPTH_STENCIL_ATTACHMENT, Feature::DEPTH_STENCIL_ATTACHMENT),
    (Usage::TRANSIENT_ATTACHMENT, ATTACHMENT),
    (Usage::INPUT_ATTACHMENT, ATTACHMENT),
];

/// The usages that `features` allow.
pub fn usages(features: Feature) -> Usage {
    USAGES.iter().filter(|row| features.intersects(row.1)).fold(Usage::empty(), |all, row| all | row.0)
}

/// Those of `flags` that are not supported.
pub fn unsupported_flags(flags: Flags) -> Flags {
    let formats = Flags::MUTABLE_FORMAT | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE | Flags::EXTENDED_USAGE;
    let shapes = Flags::CUBE_COMPATIBLE | Flags::TYPE_2D_ARRAY_COMPATIBLE | Flags::TYPE_2D_VIEW_COMPATIBLE_EXT;
    // The planes of a sparse image share its address space.
    let can_be_sparse = gpu_core::os::CAN_SHARE_PAGES && !flags.contains(Flags::DISJOINT);
    let mut sparse = if can_be_sparse { Flags::SPARSE_BINDING | Flags::SPARSE_ALIASED } else { Flags::empty() };
    if can_be_sparse && flags.contains(Flags::SPARSE_BINDING) {
        sparse |= Flags::SPARSE_RESIDENCY;
    }
    let samples = Flags::SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_EXT | Flags::MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_EXT;
    flags & !(formats | shapes | sparse | samples | Flags::ALIAS | Flags::DISJOINT | ALIAS_SINGLE_LAYER_DESCRIPTOR)
}

/// The usages of an image. With extended usage, the formats of its views decide.
pub fn image_usages(format: Format, flags: Flags) -> Usage {
    let views = format.view_formats(flags.contains(Flags::BLOCK_TEXEL_VIEW_COMPATIBLE));
    let views = flags.contains(Flags::EXTENDED_USAGE).then_some(views).into_iter().flatten();
    // Zink 22 asks for feedback loops on every target, without the extension.
    let always = Usage::HOST_TRANSFER_EXT | Usage::ATTACHMENT_FEEDBACK_LOOP_EXT;
    usages(views.fold(format.image_features(), |all, view| all | view.image_features())) | always
}

/// What images of `format` can do in `tiling`.
pub fn image_features(format: Format, tiling: vk::ImageTiling) -> Feature {
    match tiling {
        vk::ImageTiling::OPTIMAL => format.image_features(),
        // The host could write blocks at any time, and their decoded copy would not follow.
        vk::ImageTiling::LINEAR if format.codec().is_none() => format.image_features(),
        _ => Feature::empty(),
    }
}

/// `features` with those that only the second set of flags can state.
fn widened(features: Feature, format: Format) -> Feature2 {
    let has_depth = format.aspects().contains(vk::ImageAspectFlags::DEPTH);
    let has_stencil = format.aspects().contains(vk::ImageAspectFlags::STENCIL);
    let implied = [
        (
            features.intersects(Feature::STORAGE_IMAGE | Feature::STORAGE_TEXEL_BUFFER),
            Feature2::STORAGE_READ_WITHOUT_FORMAT | Feature2::STORAGE_WRITE_WITHOUT_FORMAT,
        ),
        (features.contains(Feature::TRANSFER_DST), Feature2::HOST_IMAGE_TRANSFER_EXT | COPY_IMAGE_INDIRECT_DST),
        (has_depth && features.contains(Feature::SAMPLED_IMAGE), Feature2::SAMPLED_IMAGE_DEPTH_COMPARISON),
        (has_depth && features.contains(Feature::TRANSFER_DST), DEPTH_COPY_ON_ANY_QUEUE),
        (has_stencil && features.contains(Feature::TRANSFER_DST), STENCIL_COPY_ON_ANY_QUEUE),
    ];
    implied.iter().filter(|row| row.0).fold(Feature2::from_raw(features.as_raw().into()), |all, row| all | row.1)
}

pub fn get(physical: vk::PhysicalDevice, format: vk::Format, out: Out<vk::FormatProperties>) {
    let mut all = Default::default();
    // SAFETY: the chain is empty.
    unsafe { get2(physical, format, &mut all) };
    out.set(all.format_properties);
}

pub unsafe fn get2(_: vk::PhysicalDevice, format: vk::Format, out: &mut vk::FormatProperties2) {
    let (format, mut wide) = (Format::new(format), vk::FormatProperties3::default());
    out.format_properties = Default::default();
    if let Ok(format) = format {
        let [linear, optimal] = [vk::ImageTiling::LINEAR, vk::ImageTiling::OPTIMAL].map(|t| image_features(format, t));
        let mut narrow = [linear, optimal, format.buffer_features()];
        if gpu_ray::VertexFormat::new(format.vk()).is_ok() {
            narrow[2] |= Feature::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR;
        }
        let all = &mut out.format_properties;
        [all.linear_tiling_features, all.optimal_tiling_features, all.buffer_features] = narrow;
        [wide.linear_tiling_features, wide.optimal_tiling_features, wide.buffer_features] =
            narrow.map(|features| widened(features, format));
    }
    // SAFETY: `out.p_next` starts a valid, writable chain.
    unsafe {
        fill_extension(out.p_next, wide);
        // Samples are resolved inside the tile.
        let optimal = out.format_properties.optimal_tiling_features.intersects(ATTACHMENT);
        fill_extension(out.p_next, vk::SubpassResolvePerformanceQueryEXT::default().optimal(optimal));
    }
}

fn image_limits(info: &vk::PhysicalDeviceImageFormatInfo2, usage: Usage) -> Option<vk::ImageFormatProperties> {
    let format = Format::new(info.format).ok()?;
    let features = image_features(format, info.tiling);
    if features.is_empty()
        || !image_usages(format, info.flags).contains(usage)
        || !unsupported_flags(info.flags).is_empty()
    {
        return None;
    }
    let is_partly_resident = info.flags.contains(Flags::SPARSE_RESIDENCY);
    if is_partly_resident && (info.tiling != vk::ImageTiling::OPTIMAL || Bricks::of(info.ty, format).is_none()) {
        return None;
    }
    let ([width, height, depth], max_array_layers) = match info.ty {
        vk::ImageType::TYPE_2D => ([MAX_IMAGE_SIZE, MAX_IMAGE_SIZE, 1], MAX_LAYERS),
        _ if format.is_ycbcr() => return None,
        vk::ImageType::TYPE_1D => ([MAX_IMAGE_SIZE, 1, 1], MAX_LAYERS),
        vk::ImageType::TYPE_3D if !features.contains(Feature::DEPTH_STENCIL_ATTACHMENT) => ([MAX_IMAGE_SIZE_3D; 3], 1),
        _ => return None,
    };
    let multisampled = (info.ty, info.tiling) == (vk::ImageType::TYPE_2D, vk::ImageTiling::OPTIMAL)
        && features.intersects(ATTACHMENT)
        && !info.flags.contains(Flags::CUBE_COMPATIBLE)
        && !is_partly_resident;
    Some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: if format.is_ycbcr() { 1 } else { width.ilog2() + 1 },
        max_array_layers,
        sample_counts: if multisampled { sample_counts() } else { vk::SampleCountFlags::TYPE_1 },
        // Creation would have to fail past this. It never does: the allocation is what refuses a huge image.
        max_resource_size: 1 << 47,
    })
}

pub fn image(
    physical: vk::PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: Usage,
    flags: Flags,
    out: Out<vk::ImageFormatProperties>,
) -> Result {
    let info = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
    let mut all = Default::default();
    // SAFETY: both chains are empty.
    let result = unsafe { image2(physical, &info, &mut all) };
    out.set(all.image_format_properties);
    result
}

pub unsafe fn image2(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceImageFormatInfo2,
    out: &mut vk::ImageFormatProperties2,
) -> Result {
    // SAFETY: `out.p_next` starts a valid, writable chain, and `info.p_next` starts a valid chain.
    let (external, stencil) = unsafe {
        let host_copy = vk::HostImageCopyDevicePerformanceQueryEXT::default();
        fill_extension(out.p_next, host_copy.optimal_device_access(true).identical_memory_layout(true));
        let conversion = vk::SamplerYcbcrConversionImageFormatProperties::default();
        fill_extension(out.p_next, conversion.combined_image_sampler_descriptor_count(1));
        (
            extension::<vk::PhysicalDeviceExternalImageFormatInfo>(info.p_next),
            extension::<vk::ImageStencilUsageCreateInfo>(info.p_next),
        )
    };
    let usage = stencil.map_or(info.usage, |stencil| info.usage | stencil.stencil_usage);
    let kind = external.map(|external| external.handle_type).filter(|kind| !kind.is_empty());
    let shared = kind.map(|kind| super::external::memory(kind, info.flags.contains(Flags::SPARSE_BINDING)));
    // Others could write blocks at any time, and their decoded copy would not follow.
    let is_compressed = Format::new(info.format).is_ok_and(|format| format.codec().is_some());
    let can_share = shared.is_none_or(|shared| !shared.external_memory_features.is_empty() && !is_compressed);
    let limits = image_limits(info, usage).filter(|_| can_share);
    let shared = shared.filter(|_| limits.is_some()).unwrap_or_default();
    // SAFETY: `out.p_next` starts a valid, writable chain.
    unsafe {
        fill_extension(out.p_next, vk::ExternalImageFormatProperties::default().external_memory_properties(shared))
    };
    out.image_format_properties = limits.unwrap_or_default();
    limits.map(drop).ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into())
}

/// What a program has to know of the bricks of an image.
pub fn brick_properties(bricks: Bricks, format: Format) -> vk::SparseImageFormatProperties {
    let [width, height, depth] = bricks.texel_sides(format);
    vk::SparseImageFormatProperties {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        image_granularity: vk::Extent3D { width, height, depth },
        // A level holds all its layers, so the small levels of all layers lie together.
        flags: vk::SparseImageFormatFlags::SINGLE_MIPTAIL,
    }
}

fn sparse_properties(info: &vk::PhysicalDeviceSparseImageFormatInfo2) -> Option<vk::SparseImageFormatProperties> {
    let vk::PhysicalDeviceSparseImageFormatInfo2 { format, ty, samples, usage, tiling, .. } = *info;
    let flags = Flags::SPARSE_BINDING | Flags::SPARSE_RESIDENCY;
    let image = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
    let is_allowed = image_limits(&image, usage)?.sample_counts.contains(samples);
    let format = Format::new(format).ok()?;
    is_allowed.then_some(brick_properties(Bricks::of(ty, format)?, format))
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub unsafe fn sparse(
    _: vk::PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    samples: vk::SampleCountFlags,
    usage: Usage,
    tiling: vk::ImageTiling,
    count: &mut u32,
    out: *mut vk::SparseImageFormatProperties,
) {
    let info = vk::PhysicalDeviceSparseImageFormatInfo2 { format, ty, samples, usage, tiling, ..Default::default() };
    // SAFETY: `out` is null or has room for `count` values.
    let _ = unsafe { enumerate(sparse_properties(&info).as_slice(), count, out) };
}

pub unsafe fn sparse2(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceSparseImageFormatInfo2,
    count: &mut u32,
    out: *mut vk::SparseImageFormatProperties2,
) {
    // SAFETY: `out` is null or has room for `count` values.
    let _ =
        unsafe { enumerate_with(sparse_properties(info).as_slice(), count, out, |place, own| place.properties = own) };
}
