//! Buffers, images and their descriptors.

use bytemuck::Pod;
use gpu_core::descriptor::{Descriptor, Sampler, Texture};
use gpu_core::directory::{BufferEntry, Directory, ViewEntry};
use gpu_core::format::Format;
use gpu_core::image::{Caches, ImageDesc, ImageLayout, Surface, each_aspect};
use gpu_core::memory::{Allocation, Backing, Span};
use gpu_core::vk;
use gpu_raster::{Attachment, Load};
use std::sync::{Arc, LazyLock};

/// All engines share it, so that they can be given the same descriptors.
pub static DIRECTORY: LazyLock<Arc<Directory>> = LazyLock::new(|| Directory::new().unwrap());

pub const RGBA8: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub const RGBA32F: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
pub const R32F: vk::Format = vk::Format::R32_SFLOAT;
pub const D32: vk::Format = vk::Format::D32_SFLOAT;
pub const S8: vk::Format = vk::Format::S8_UINT;

/// The bytes on each side of every resource, which hold [`FENCE`].
const FENCE_BYTES: u64 = 256;
pub const FENCE: u8 = 0xa5;

/// Zeros between two fences.
fn allocate(bytes: u64) -> Span {
    let whole = Box::leak(Box::new(Allocation::new(bytes + 2 * FENCE_BYTES).unwrap())).span();
    for offset in [0, FENCE_BYTES + bytes] {
        write(whole.clamped(offset, FENCE_BYTES), &[FENCE; FENCE_BYTES as usize]);
    }
    whole.clamped(FENCE_BYTES, bytes)
}

/// Panics if anything was written next to a whole buffer, or the memory of an image.
pub fn assert_fenced(span: Span) {
    for start in [span.start().wrapping_sub(FENCE_BYTES as usize), span.start().wrapping_add(span.len())] {
        // SAFETY: `allocate` put a fence there.
        let fence = unsafe { std::slice::from_raw_parts(start, FENCE_BYTES as usize) };
        assert!(fence.iter().all(|&byte| byte == FENCE), "memory next to a resource was written");
    }
}

fn write(span: Span, bytes: &[u8]) {
    // SAFETY: memory is never freed, and work is over when the call that started it returns.
    unsafe { span.bytes_mut() }.copy_from_slice(bytes);
}

pub fn read<T: Pod>(span: Span) -> Vec<T> {
    // SAFETY: as in `write`.
    unsafe { span.bytes() }.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

pub fn buffer<T: Pod>(items: &[T]) -> Span {
    let span = allocate(size_of_val(items) as u64);
    write(span, bytemuck::cast_slice(items));
    span
}

fn rows(surface: Surface) -> impl Iterator<Item = Span> {
    let [_, height, layers] = surface.extent();
    (0..layers * surface.samples()).flat_map(move |slice| (0..height).map(move |y| surface.row(y, slice)))
}

/// Row by row, then sample by sample, then layer by layer.
pub fn texels<T: Pod>(surface: Surface) -> Vec<T> {
    rows(surface).flat_map(read).collect()
}

/// The reverse of [`texels`].
pub fn upload<T: Pod>(surface: Surface, texels: &[T]) {
    let bytes: &[u8] = bytemuck::cast_slice(texels);
    assert_eq!(bytes.len(), rows(surface).map(Span::len).sum::<usize>());
    rows(surface).zip(bytes.chunks(surface.row(0, 0).len())).for_each(|(row, bytes)| write(row, bytes));
}

pub fn format(format: vk::Format) -> Format {
    Format::new(format).unwrap()
}

/// Memory that is never freed needs no owner.
pub fn unowned(span: Span) -> Backing {
    Backing { span, hold: Arc::new(()) }
}

pub fn storage(span: Span) -> Descriptor {
    let entry = Box::leak(Box::new(BufferEntry::new(&DIRECTORY, unowned(span)).unwrap()));
    Descriptor::of_buffer(entry.address(), u64::MAX)
}

pub fn sampler(info: &vk::SamplerCreateInfo) -> Descriptor {
    Descriptor::default().with_sampler(Sampler::new(info).unwrap())
}

/// A sampler with one filter and one address mode throughout, and no limit on the level.
pub fn sampler_info(filter: vk::Filter, address: vk::SamplerAddressMode) -> vk::SamplerCreateInfo<'static> {
    let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter).max_lod(vk::LOD_CLAMP_NONE);
    info.address_mode_u(address).address_mode_v(address).address_mode_w(address)
}

pub struct Image {
    pub layout: ImageLayout,
    pub memory: Span,
}

impl Image {
    pub fn new(format: vk::Format, [width, height]: [u32; 2], samples: u32) -> Self {
        Self::shaped(format, [width, height, 1], 1, 1, samples)
    }

    pub fn shaped(vk: vk::Format, extent: [u32; 3], levels: u32, layers: u32, samples: u32) -> Self {
        let desc = ImageDesc { format: format(vk), extent, levels, layers, samples, linear: false };
        let layout = ImageLayout::new(desc).unwrap();
        Self { memory: allocate(layout.size()), layout }
    }

    pub fn filled<T: Pod>(format: vk::Format, size: [u32; 2], texels: &[T]) -> Self {
        let image = Self::new(format, size, 1);
        upload(image.surface(), texels);
        image
    }

    fn first_aspect(&self) -> vk::ImageAspectFlags {
        each_aspect(self.layout.desc().format.aspects()).next().unwrap()
    }

    /// All layers of one aspect and level.
    pub fn plane(&self, aspect: vk::ImageAspectFlags, level: u32) -> Surface {
        let slices = self.layout.desc().layers * self.layout.level(aspect, level).unwrap().extent[2];
        self.layout.surface(self.memory, aspect, level, 0, slices).unwrap()
    }

    pub fn level(&self, level: u32) -> Surface {
        self.plane(self.first_aspect(), level)
    }

    pub fn surface(&self) -> Surface {
        self.level(0)
    }

    pub fn read<T: Pod>(&self) -> Vec<T> {
        texels(self.surface())
    }

    pub fn kept(&self) -> Attachment {
        Attachment {
            surface: self.surface(),
            load: Load::Keep,
            store: true,
            resolve: None,
            resolve_mode: vk::ResolveModeFlags::AVERAGE,
        }
    }

    pub fn cleared(&self, value: [f32; 4]) -> Attachment {
        Attachment { load: Load::Clear(value.map(f32::to_bits)), ..self.kept() }
    }

    pub fn whole_range(&self) -> vk::ImageSubresourceRange {
        let range = vk::ImageSubresourceRange::default().aspect_mask(self.first_aspect());
        range.level_count(self.layout.desc().levels).layer_count(self.layout.desc().layers)
    }

    pub fn view(&self) -> Descriptor {
        self.view_of(self.whole_range(), Default::default())
    }

    pub fn view_of(&self, range: vk::ImageSubresourceRange, components: vk::ComponentMapping) -> Descriptor {
        texture(self.texture(range, components))
    }

    pub fn texture(&self, range: vk::ImageSubresourceRange, components: vk::ComponentMapping) -> Texture {
        view_of(&self.layout, self.memory, range, components, &DIRECTORY.caches)
    }
}

/// A view in the image's own format. If that is compressed, its texels go to `caches`.
pub fn view_of(
    layout: &ImageLayout,
    memory: Span,
    range: vk::ImageSubresourceRange,
    components: vk::ComponentMapping,
    caches: &Caches,
) -> Texture {
    let ImageDesc { format, extent, .. } = *layout.desc();
    if format.codec().is_none() {
        return Texture::of_image(layout, memory, format, range, components, extent[2] > 1).unwrap();
    }
    let cache = caches.blocks(layout, &unowned(memory)).decoded(format).unwrap();
    Texture::of_cache(cache, format, range, components, extent[2] > 1).unwrap()
}

pub fn texture(texture: Texture) -> Descriptor {
    Descriptor::of_view(Box::leak(Box::new(ViewEntry::new(&DIRECTORY, texture).unwrap())).slot())
}
