//! What a shader finds its resources through.
//!
//! A shader's *table* is a pointer to the first descriptor of each of its bindings, and then its push constants.
//! Each pointer has as many descriptors behind it as the shader declares, or leads to a [`LongArray`].

use crate::Shader;
use crate::interface::Resource;
use crate::shader::TextureUse;
use gpu_core::descriptor::{Descriptor, SamplerClass, ViewClass};
use gpu_core::memory::OVERREAD_BYTES;
use smallvec::SmallVec;

/// How many bytes past the end of a table must be readable.
pub const TABLE_PADDING: usize = OVERREAD_BYTES;

/// An array of descriptors whose length is known only when it is bound.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LongArray {
    /// The first element.
    pub first: *const Descriptor,
    /// The index of the last. There is always one.
    pub last: u32,
    /// Descriptors that stand for all of its classes.
    pub classes: *const [Descriptor],
}

impl LongArray {
    /// An array that is declared longer than this is too costly to copy or to search for each draw.
    pub const SHORT: u32 = 32;

    /// Whether the table's pointer for `resource` leads to one of these.
    pub fn serves(resource: &Resource) -> bool {
        !(1..=Self::SHORT).contains(&resource.count)
    }
}

/// The classes of view and sampler that each of a shader's image instructions can meet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextureClasses(SmallVec<[(u16, ViewClass, SamplerClass); 4]>);

impl TextureClasses {
    /// The entries of one use of a texture by `shader`.
    pub(crate) fn of(&self, shader: &Shader, texture: TextureUse) -> &[(u16, ViewClass, SamplerClass)] {
        let index = shader.0.textures.binary_search(&texture).expect("every use was listed");
        let start = self.0.partition_point(|class| usize::from(class.0) < index);
        let end = self.0.partition_point(|class| usize::from(class.0) <= index);
        &self.0[start..end]
    }
}

impl Shader {
    /// Where the push constants start in the table.
    pub fn push_constant_offset(&self) -> usize {
        self.interface().bindings.len() * size_of::<*const Descriptor>()
    }

    /// Whether the code depends on the classes of any texture.
    pub fn uses_textures(&self) -> bool {
        !self.0.textures.is_empty()
    }

    /// `descriptors` gives the declared elements of an entry of `Interface::bindings`, or its [`LongArray::classes`].
    pub fn texture_classes<'a>(&self, descriptors: impl Fn(usize) -> &'a [Descriptor]) -> TextureClasses {
        let elements = |(binding, element): (u16, Option<u32>)| {
            let all = descriptors(binding.into());
            let element = element.filter(|_| !LongArray::serves(&self.interface().bindings[usize::from(binding)]));
            element.map_or(all, |element| &all[(element as usize).min(all.len() - 1)..][..1])
        };
        let mut classes = SmallVec::<[_; 4]>::new();
        for (i, texture) in (0..).zip(&self.0.textures) {
            let Some(sampler) = texture.sampler.filter(|&sampler| sampler != texture.image) else {
                let sampler = |d: &Descriptor| texture.sampler.map(|_| d.sampler.class).unwrap_or_default();
                classes.extend(elements(texture.image).iter().map(|d| (i, d.view(), sampler(d))));
                continue;
            };
            let views = distinct(elements(texture.image).iter().map(Descriptor::view));
            for sampler in distinct(elements(sampler).iter().map(|d| d.sampler.class)) {
                classes.extend(views.iter().map(|&view| (i, view, sampler)));
            }
        }
        TextureClasses(distinct(classes.into_iter()))
    }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> SmallVec<[T; 4]> {
    let mut items: SmallVec<[T; 4]> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}
