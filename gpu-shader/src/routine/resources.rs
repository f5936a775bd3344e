//! What a shader finds its resources through.
//!
//! A shader's *table* is a pointer to the device's [`Environment`], a pointer to the first descriptor of each of its
//! bindings, and then its push constants. Each such pointer has as many descriptors behind it as the shader declares,
//! or leads to a [`LongArray`].

use crate::Shader;
use crate::environment::Environment;
use crate::interface::Resource;
use crate::shader::TextureUse;
use gpu_core::descriptor::{DescriptorCell, SamplerClass, ViewClass};
use gpu_core::directory::Directory;
use gpu_core::memory::OVERREAD_BYTES;
use smallvec::SmallVec;

/// How many bytes past the end of a table must be readable.
pub const TABLE_PADDING: usize = OVERREAD_BYTES;
/// Where the pointers of the bindings start in a table.
pub const BINDINGS_OFFSET: usize = size_of::<*const Environment>();
/// An image instruction that can meet more classes than this calls a shared function.
const MAX_INLINED_CLASSES: usize = 2;

/// Descriptors that lie evenly apart.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Elements {
    /// The first.
    pub first: *const DescriptorCell,
    /// The index of the last. There is always one.
    pub last: u32,
    /// The bytes from one to the next. All lie within 4 GiB of the first.
    pub stride: u32,
}

impl Elements {
    /// Those that follow each other in `cells`, or an empty one.
    pub fn of(cells: &[DescriptorCell]) -> Self {
        let first = if cells.is_empty() { (&raw const gpu_core::memory::ZEROS).cast() } else { cells.as_ptr() };
        Self { first, last: cells.len().max(1) as u32 - 1, stride: size_of::<DescriptorCell>() as u32 }
    }
}

/// An array of descriptors whose length is known only when it is bound.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongArray {
    /// Where its buffers and its views are read.
    pub resources: Elements,
    /// Where its samplers are read. Only descriptor heaps keep them apart.
    pub samplers: Elements,
}

impl LongArray {
    /// An array that is declared longer than this is too costly to copy or to search for each draw.
    pub const SHORT: u32 = 32;

    /// Whether the table's pointer for `resource` leads to one of these.
    pub fn serves(resource: &Resource) -> bool {
        !(1..=Self::SHORT).contains(&resource.count)
    }
}

type Entry = (u16, ViewClass, SamplerClass);

/// The classes of view and sampler for which a shader's image instructions are expanded in place.
///
/// An instruction that has none calls a shared function, and so suits any texture. By default none has any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextureClasses {
    entries: SmallVec<[Entry; 4]>,
    is_plain: bool,
    /// Whether the routine replaces one that has run a lot.
    pub(crate) is_hot: bool,
    /// Whether it is a fragment routine that fills whole rows.
    pub(crate) fills_rows: bool,
}

impl TextureClasses {
    /// As the default, and with no fast path in the shared functions either.
    pub fn plain() -> Self {
        Self { is_plain: true, ..Self::default() }
    }

    /// The same classes, for a routine that `is_hot`.
    #[must_use]
    pub fn with_heat(&self, is_hot: bool) -> Self {
        Self { is_hot, ..self.clone() }
    }

    /// The same classes, for a fragment routine that `fills_rows`.
    pub(crate) fn with_filling(self, fills_rows: bool) -> Self {
        Self { fills_rows, ..self }
    }

    /// Whether the code suits any textures.
    pub fn suits_any(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// The entries of one use of a texture by `shader`.
    pub(crate) fn of(&self, shader: &Shader, texture: TextureUse) -> &[Entry] {
        let Ok(index) = shader.0.textures.binary_search(&texture) else { return &[] };
        let start = self.entries.partition_point(|class| usize::from(class.0) < index);
        let end = self.entries.partition_point(|class| usize::from(class.0) <= index);
        &self.entries[start..end]
    }
}

impl Shader {
    /// Where the push constants start in the table.
    pub fn push_constant_offset(&self) -> usize {
        BINDINGS_OFFSET + self.interface().bindings.len() * size_of::<*const DescriptorCell>()
    }

    /// The classes that its instructions meet now. `descriptors` gives the declared elements of an entry of
    /// `Interface::bindings` that is no long array.
    #[inline]
    pub fn texture_classes<'a>(
        &self,
        directory: &Directory,
        descriptors: impl Fn(usize) -> &'a [DescriptorCell],
    ) -> TextureClasses {
        let elements = |(binding, element): (u16, Option<u32>)| {
            let is_long = LongArray::serves(&self.interface().bindings[usize::from(binding)]);
            let all = (!is_long).then(|| descriptors(binding.into()))?;
            Some(element.map_or(all, |element| &all[(element as usize).min(all.len() - 1)..][..1]))
        };
        let view = |descriptor: &DescriptorCell| bytemuck::cast(directory.view_class(descriptor.view()));
        let pairs = |texture: &TextureUse| {
            let images = elements(texture.image)?.iter();
            match texture.sampler {
                None => few(images.map(|image| (view(image), SamplerClass::default()))),
                Some(sampler) if sampler == texture.image => few(images.map(|both| (view(both), both.sampler_class()))),
                Some(sampler) => {
                    let samplers = few(elements(sampler)?.iter().map(DescriptorCell::sampler_class))?;
                    few(images.flat_map(|image| samplers.iter().map(|&sampler| (view(image), sampler))))
                }
            }
        };
        let mut classes = TextureClasses::default();
        for (index, texture) in (0..).zip(&self.0.textures) {
            classes.entries.extend(pairs(texture).into_iter().flatten().map(|(view, sampler)| (index, view, sampler)));
        }
        classes
    }
}

/// The distinct items in order, unless there are too many to expand an instruction for.
#[inline]
fn few<T: Ord>(items: impl Iterator<Item = T>) -> Option<SmallVec<[T; MAX_INLINED_CLASSES]>> {
    let mut distinct = SmallVec::<[T; MAX_INLINED_CLASSES]>::new();
    for item in items {
        match distinct.binary_search(&item) {
            Ok(_) => {}
            Err(_) if distinct.len() == MAX_INLINED_CLASSES => return None,
            Err(position) => distinct.insert(position, item),
        }
    }
    Some(distinct)
}
