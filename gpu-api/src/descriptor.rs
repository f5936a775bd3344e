//! Descriptor sets. A set never changes and has no layout: it is checked against the shaders at each use.

use crate::device::Guarded;
use crate::hazard::{Region, Role, Scope};
use crate::image_type::{BoundImage, type_mismatch};
use crate::structure::Stored;
use crate::{Buffer, Device, Error, Image, Result, Sampler, TopLevel, ensure, raw, shader, vk};
use gpu_core::format::Format;
use gpu_core::limits::MAX_TEXEL_BUFFER_ELEMENTS;
use gpu_shader::interface::{Resource, ResourceKind};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

const BUFFER_ALIGNMENT: u64 = 16;

#[derive(Clone, Debug)]
enum Given {
    Buffer(Buffer),
    /// With the size of its window.
    DynamicBuffer(Buffer, u64),
    TexelBuffer(Buffer, vk::Format),
    Image(Image, Option<Sampler>),
    Sampler(Sampler),
    TopLevel(TopLevel),
}

/// What a set knows of one descriptor.
enum Held {
    /// The buffer keeps the slot that its descriptor names.
    Buffer {
        region: Region,
        size: u64,
        _buffer: raw::Buffer,
    },
    TexelBuffer {
        region: Region,
        format: Format,
        _view: raw::BufferView,
    },
    Image {
        region: Region,
        image: BoundImage,
        has_sampler: bool,
    },
    Sampler,
    TopLevel {
        _stored: Arc<Stored>,
    },
}

/// Gathers the resources of a [`DescriptorSet`]. Naming a binding again adds the next element of its array.
#[derive(Clone, Debug)]
#[must_use]
pub struct DescriptorSetBuilder {
    device: Device,
    bindings: BTreeMap<u32, Vec<Given>>,
}

impl Device {
    /// Starts a descriptor set.
    pub fn descriptor_set(&self) -> DescriptorSetBuilder {
        DescriptorSetBuilder { device: self.clone(), bindings: BTreeMap::new() }
    }
}

impl DescriptorSetBuilder {
    fn with(mut self, binding: u32, given: Given) -> Self {
        self.bindings.entry(binding).or_default().push(given);
        self
    }

    /// A uniform or storage buffer.
    pub fn buffer(self, binding: u32, buffer: &Buffer) -> Self {
        self.with(binding, Given::Buffer(buffer.clone()))
    }

    /// A uniform or storage buffer of which shaders see `size` bytes, from an offset that
    /// [`Recorder::bind_set_at`](crate::Recorder::bind_set_at) gives. Work counts as using all of it.
    pub fn dynamic_buffer(self, binding: u32, buffer: &Buffer, size: u64) -> Self {
        self.with(binding, Given::DynamicBuffer(buffer.clone(), size))
    }

    /// A buffer that shaders read or write as texels of `format`, as GLSL's `textureBuffer` and `imageBuffer` do.
    pub fn texel_buffer(self, binding: u32, buffer: &Buffer, format: vk::Format) -> Self {
        self.with(binding, Given::TexelBuffer(buffer.clone(), format))
    }

    /// A sampled or storage image.
    pub fn image(self, binding: u32, image: &Image) -> Self {
        self.with(binding, Given::Image(image.clone(), None))
    }

    /// A sampler.
    pub fn sampler(self, binding: u32, sampler: &Sampler) -> Self {
        self.with(binding, Given::Sampler(sampler.clone()))
    }

    /// An image with its sampler, as GLSL's `sampler2D` takes.
    pub fn image_sampler(self, binding: u32, image: &Image, sampler: &Sampler) -> Self {
        self.with(binding, Given::Image(image.clone(), Some(sampler.clone())))
    }

    /// An acceleration structure.
    pub fn top_level(self, binding: u32, top: &TopLevel) -> Self {
        self.with(binding, Given::TopLevel(top.clone()))
    }

    /// Makes the set.
    pub fn build(self) -> Result<DescriptorSet> {
        let descs = self.bindings.iter().map(|(&binding, elements)| describe(binding, elements));
        let layout = raw::SetLayout::new(self.device.directory(), descs.collect::<Result<_>>()?)?;
        let raw = raw::DescriptorSet::new(&layout, 0)?;
        let mut contents =
            Contents { raw, bindings: BTreeMap::new(), memories: Vec::new(), furthest_offsets: Vec::new() };
        for (&binding, elements) in &self.bindings {
            for (index, given) in (0..).zip(elements) {
                let held = contents.write(&self.device, raw::Element { binding, index }, given)?;
                contents.bindings.entry(binding).or_default().push(held);
            }
        }
        Ok(DescriptorSet { device: self.device, contents: contents.into() })
    }
}

/// The runtime tells kinds apart only for dynamic offsets.
fn describe(binding: u32, elements: &[Given]) -> Result<raw::BindingDesc> {
    let dynamic = elements.iter().filter(|given| matches!(given, Given::DynamicBuffer(..))).count();
    ensure!(dynamic == 0 || dynamic == elements.len(), "binding {binding} has dynamic buffers beside other elements");
    Ok(raw::BindingDesc {
        binding,
        kind: if dynamic > 0 { vk::DescriptorType::STORAGE_BUFFER_DYNAMIC } else { vk::DescriptorType::STORAGE_BUFFER },
        count: elements.len().try_into().unwrap_or(u32::MAX),
        flags: Default::default(),
        immutable_samplers: Vec::new(),
    })
}

/// The resources behind a shader's bindings. It fits every shader that finds in it what it uses.
#[derive(Clone)]
pub struct DescriptorSet {
    pub(crate) device: Device,
    pub(crate) contents: Arc<Contents>,
}

impl fmt::Debug for DescriptorSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("DescriptorSet").field("bindings", &self.contents.bindings.keys()).finish()
    }
}

pub(crate) struct Contents {
    pub raw: raw::DescriptorSet,
    pub memories: Vec<Arc<Guarded<raw::Memory>>>,
    bindings: BTreeMap<u32, Vec<Held>>,
    /// For each dynamic buffer, the offset at which its window reaches its end.
    furthest_offsets: Vec<u64>,
}

impl Contents {
    /// Refuses dynamic offsets that do not suit the set.
    pub fn check_offsets(&self, offsets: &[u32]) -> Result<()> {
        let needed = self.furthest_offsets.len();
        ensure!(
            offsets.len() == needed,
            "the set has {needed} dynamic buffers, and is bound with {} offsets",
            offsets.len()
        );
        for (&offset, &furthest) in offsets.iter().zip(&self.furthest_offsets) {
            let offset = u64::from(offset);
            ensure!(
                offset.is_multiple_of(BUFFER_ALIGNMENT),
                "the dynamic offset {offset} is not a multiple of {BUFFER_ALIGNMENT}"
            );
            ensure!(
                offset <= furthest,
                "the dynamic offset {offset} passes the end of its buffer; the limit is {furthest}"
            );
        }
        Ok(())
    }

    fn keep_buffer(&mut self, device: &Device, binding: u32, buffer: &Buffer) -> Result<()> {
        device.check_owns(&buffer.device, "a buffer of the set")?;
        ensure!(
            buffer.offset.is_multiple_of(BUFFER_ALIGNMENT),
            "binding {binding} is a slice from byte {}, which is not a multiple of {BUFFER_ALIGNMENT}",
            buffer.offset
        );
        self.memories.push(buffer.memory.clone());
        Ok(())
    }

    fn write_buffer(&mut self, device: &Device, at: raw::Element, buffer: &Buffer, size: u64) -> Result<Held> {
        self.keep_buffer(device, at.binding, buffer)?;
        self.raw.write(at, raw::Resource::Buffer { buffer: &buffer.raw, offset: 0, range: size })?;
        Ok(Held::Buffer { region: buffer.region(), size, _buffer: buffer.raw.clone() })
    }

    fn write(&mut self, device: &Device, at: raw::Element, given: &Given) -> Result<Held> {
        match given {
            Given::Buffer(buffer) => self.write_buffer(device, at, buffer, buffer.size()),
            &Given::DynamicBuffer(ref buffer, size) => {
                ensure!(
                    size <= buffer.size(),
                    "binding {} shows {size} bytes of a buffer of {}",
                    at.binding,
                    buffer.size()
                );
                self.furthest_offsets.push(buffer.size() - size);
                self.write_buffer(device, at, buffer, size)
            }
            Given::TexelBuffer(buffer, format) => {
                self.keep_buffer(device, at.binding, buffer)?;
                let format = Format::new(*format)?;
                let view = raw::BufferView::new(device.directory(), &buffer.raw, format, 0, vk::WHOLE_SIZE)?;
                let texels = buffer.size() / u64::from(format.bytes());
                ensure!(
                    texels <= MAX_TEXEL_BUFFER_ELEMENTS.into(),
                    "binding {} has {texels} texels; the limit is {MAX_TEXEL_BUFFER_ELEMENTS}",
                    at.binding
                );
                self.raw.write(at, raw::Resource::TexelBuffer(&view))?;
                Ok(Held::TexelBuffer { region: buffer.region(), format, _view: view })
            }
            Given::Image(image, sampler) => {
                device.check_owns(&image.device, "an image of the set")?;
                let bound = BoundImage::new(image)?;
                self.memories.push(image.memory.clone());
                self.raw
                    .write(at, raw::Resource::Image(Some(&bound.view), sampler.as_ref().map(|sampler| &sampler.0)))?;
                Ok(Held::Image { region: image.region(), image: bound, has_sampler: sampler.is_some() })
            }
            Given::TopLevel(top) => {
                device.check_owns(&top.device, "a top level of the set")?;
                self.raw.write(at, raw::Resource::Structure(top.stored.room.address))?;
                Ok(Held::TopLevel { _stored: top.stored.clone() })
            }
            Given::Sampler(sampler) => {
                self.raw.write(at, raw::Resource::Image(None, Some(&sampler.0)))?;
                Ok(Held::Sampler)
            }
        }
    }
}

impl Held {
    fn blame(&self, error: Error) -> Error {
        match self {
            Self::Buffer { region, .. } | Self::TexelBuffer { region, .. } | Self::Image { region, .. } => {
                region.allocation.blame(error)
            }
            Self::Sampler | Self::TopLevel { .. } => error,
        }
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Buffer { .. } => "a buffer",
            Self::TexelBuffer { .. } => "a texel buffer",
            Self::Image { has_sampler: true, .. } => "an image with a sampler",
            Self::Image { .. } => "an image",
            Self::Sampler => "a sampler",
            Self::TopLevel { .. } => "an acceleration structure",
        }
    }
}

/// Why `image` does not suit `need`, if it does not. A shader may declare one binding several times, to pick among images
/// of different types, so to suit one of those declarations is enough.
fn image_mismatch(image: &BoundImage, need: &Resource, all_needs: &[Resource]) -> Option<String> {
    let mismatch = image.mismatch(need.image?)?;
    let aliases = all_needs.iter().filter(|other| (other.set, other.binding) == (need.set, need.binding));
    aliases.filter_map(|alias| alias.image).all(|declared| image.mismatch(declared).is_some()).then_some(mismatch)
}

/// Checks that `set` holds what a shader needs at one of its bindings, and notes the use in `scope`.
pub(crate) fn check_binding(
    set: Option<&Contents>,
    need: &Resource,
    all_needs: &[Resource],
    storage: Role,
    scope: &mut Scope,
) -> Result<()> {
    use ResourceKind as Kind;
    let refuse = |found: String| {
        let kind = shader::descriptor_type(need.kind);
        Err(Error::Invalid(format!("the shader needs a {kind:?} at {need}, but {found}")))
    };
    let Some(set) = set else { return refuse("no set is bound there".into()) };
    let Some(elements) = set.bindings.get(&need.binding) else { return refuse("the set has no such binding".into()) };
    // An array of run-time length may use all that there is.
    let Some(elements) = elements.get(..if need.count == 0 { elements.len() } else { need.count as usize }) else {
        return refuse(format!("the set has {} of its {} elements", elements.len(), need.count));
    };
    let mut check = |held: &Held| match (need.kind, held) {
        (Kind::UniformBuffer | Kind::StorageBuffer, Held::Buffer { size, .. }) if *size < need.min_bytes.into() => {
            refuse(format!("the buffer has {size} of its {} bytes", need.min_bytes))
        }
        (Kind::UniformBuffer, Held::Buffer { region, .. }) => scope.add(region.clone(), Role::Input("uniforms")),
        (Kind::StorageBuffer, Held::Buffer { region, .. }) => scope.add(region.clone(), storage),
        (Kind::StorageImage, Held::Image { image: BoundImage { format, .. }, .. })
            if !format.image_features().contains(vk::FormatFeatureFlags::STORAGE_IMAGE) =>
        {
            refuse(format!("the format {format:?} cannot be one"))
        }
        (Kind::StorageImage | Kind::SampledImage, Held::Image { region, image, .. })
        | (Kind::CombinedImageSampler, Held::Image { region, image, has_sampler: true }) => {
            if let Some(mismatch) = image_mismatch(image, need, all_needs) {
                return refuse(mismatch);
            }
            let role = if need.kind == Kind::StorageImage { storage } else { Role::Input("a sampled image") };
            scope.add(region.clone(), role)
        }
        (Kind::AccelerationStructure, Held::TopLevel { .. }) => Ok(()),
        (Kind::Sampler, Held::Sampler | Held::Image { has_sampler: true, .. }) => Ok(()),
        (Kind::StorageTexelBuffer, Held::TexelBuffer { format, .. })
            if !format.buffer_features().contains(vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER) =>
        {
            refuse(format!("the format {format:?} cannot be one"))
        }
        (Kind::UniformTexelBuffer | Kind::StorageTexelBuffer, Held::TexelBuffer { region, format, .. }) => {
            if let Some(mismatch) = need.image.and_then(|declared| type_mismatch(*format, declared)) {
                return refuse(mismatch);
            }
            let role = if need.kind == Kind::StorageTexelBuffer { storage } else { Role::Input("a texel buffer") };
            scope.add(region.clone(), role)
        }
        (Kind::InputAttachment, _) => refuse("only the Vulkan driver has those".into()),
        _ => refuse(format!("the set has {}", held.kind())),
    };
    elements.iter().try_for_each(|held| check(held).map_err(|error| held.blame(error)))
}
