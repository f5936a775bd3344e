//! Gathers what a shader uses of the bound resources into its table.

use crate::arena::{Arena, Cursor};
use crate::{Binding, Bindings};
use gpu_core::Result;
use gpu_core::descriptor::Descriptor;
use gpu_shader::Shader;
use gpu_shader::routine::resources::{LongArray, TextureClasses};

/// A shader's table, in an arena.
#[derive(Clone, Copy)]
pub struct Table(pub *const u8);

// SAFETY: a table does not change once it is built.
unsafe impl Send for Table {}
// SAFETY: as for `Send`.
unsafe impl Sync for Table {}

impl Table {
    /// The table of a stage that has no shader.
    pub const NONE: Self = Self(std::ptr::null());

    /// The table of a stage, and the classes of its textures.
    #[inline(always)]
    pub fn with_classes(
        shader: Option<&Shader>,
        bindings: &impl Bindings,
        arena: &Arena,
        cursor: &mut Cursor,
    ) -> Result<(Self, TextureClasses)> {
        let Some(shader) = shader else { return Ok((Self::NONE, TextureClasses::default())) };
        let table = Self::new(shader, bindings, arena, cursor)?;
        // SAFETY: the table was just made for this shader.
        Ok((table, unsafe { table.texture_classes(shader) }))
    }

    /// Whatever the shader declares but is not bound reads as an empty resource.
    #[inline]
    pub fn new(shader: &Shader, bindings: &impl Bindings, arena: &Arena, cursor: &mut Cursor) -> Result<Self> {
        let interface = shader.interface();
        let push_constants = &bindings.push_constants()[..interface.push_constant_bytes as usize];
        let table = cursor.reserve::<u8>(arena, shader.push_constant_offset() + push_constants.len())?;
        for (i, resource) in interface.bindings.iter().enumerate() {
            let (bound, count) = (bindings.binding(resource.set, resource.binding), resource.count as usize);
            let mut descriptors = bound.descriptors.as_ptr();
            if LongArray::serves(resource) {
                descriptors = long_array(bound, arena, cursor)?.cast();
            } else if bound.transient || bound.descriptors.len() < count {
                let copy = cursor.reserve::<Descriptor>(arena, count)?;
                // SAFETY: there is room for `count`.
                (0..count)
                    .for_each(|i| unsafe { copy.add(i).write(bound.descriptors.get(i).copied().unwrap_or_default()) });
                descriptors = copy;
            }
            // SAFETY: the table starts with a pointer for each binding.
            unsafe { table.cast::<*const Descriptor>().add(i).write(descriptors) };
        }
        // SAFETY: the rest of the table is for these bytes.
        unsafe {
            table
                .add(shader.push_constant_offset())
                .copy_from_nonoverlapping(push_constants.as_ptr(), push_constants.len())
        };
        Ok(Self(table))
    }

    /// # Safety
    /// The table is this shader's, and the bindings that it was made from have not changed since.
    #[inline]
    unsafe fn texture_classes(self, shader: &Shader) -> TextureClasses {
        if !shader.uses_textures() {
            return TextureClasses::default();
        }
        // SAFETY: the caller's promise; each pointer has the declared number of descriptors.
        shader.texture_classes(|i| unsafe {
            let (entry, resource) = (*self.0.cast::<*const Descriptor>().add(i), &shader.interface().bindings[i]);
            match LongArray::serves(resource) {
                true => &*(*entry.cast::<LongArray>()).classes,
                false => std::slice::from_raw_parts(entry, resource.count as usize),
            }
        })
    }
}

#[inline(never)]
fn long_array(bound: Binding, arena: &Arena, cursor: &mut Cursor) -> Result<*const LongArray> {
    static NOTHING: [Descriptor; 1] = [Descriptor::EMPTY];
    let descriptors = match (bound.changing, bound.descriptors) {
        (Some(all), _) => all,
        (None, []) => &raw const NOTHING[..],
        (None, moving) if bound.transient => cursor.copy(arena, moving)?,
        (None, lasting) => lasting,
    };
    let array = LongArray { first: descriptors.cast(), last: descriptors.len() as u32 - 1, classes: bound.classes };
    Ok(cursor.copy(arena, &[array])?.cast())
}
