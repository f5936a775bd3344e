//! Gathers what a shader uses of the bound resources into its table.

use crate::arena::{Arena, Cursor};
use crate::{Binding, Bindings, Engine};
use gpu_core::Result;
use gpu_core::descriptor::DescriptorCell;
use gpu_shader::Shader;
use gpu_shader::environment::Environment;
use gpu_shader::routine::resources::{BINDINGS_OFFSET, LongArray, TextureClasses};
use std::sync::LazyLock;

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
        engine: &Engine,
        shader: Option<&Shader>,
        bindings: &impl Bindings,
        arena: &Arena,
        cursor: &mut Cursor,
    ) -> Result<(Self, TextureClasses)> {
        let Some(shader) = shader else { return Ok((Self::NONE, TextureClasses::default())) };
        let table = Self::new(engine, shader, bindings, arena, cursor)?;
        if !engine.config.fast_paths {
            return Ok((table, TextureClasses::plain()));
        }
        // SAFETY: the table was just made for this shader, so a binding that is no long array has all that it declares.
        let descriptors = |i: usize| unsafe {
            std::slice::from_raw_parts(*table.binding(i), shader.interface().bindings[i].count as usize)
        };
        Ok((table, shader.texture_classes(engine.directory(), descriptors)))
    }

    /// Where the pointer of a binding lies.
    #[inline]
    fn binding(self, index: usize) -> *mut *const DescriptorCell {
        self.0.wrapping_add(BINDINGS_OFFSET).cast::<*const DescriptorCell>().wrapping_add(index).cast_mut()
    }

    /// Whatever the shader declares but is not bound reads as an empty resource.
    #[inline]
    fn new(
        engine: &Engine,
        shader: &Shader,
        bindings: &impl Bindings,
        arena: &Arena,
        cursor: &mut Cursor,
    ) -> Result<Self> {
        let interface = shader.interface();
        let push_constants = &bindings.push_constants()[..interface.push_constant_bytes as usize];
        let start = cursor.reserve::<u8>(arena, shader.push_constant_offset() + push_constants.len())?;
        let table = Self(start);
        for (i, resource) in interface.bindings.iter().enumerate() {
            let bound = bindings.binding(resource.set, resource.binding);
            let count = resource.count as usize;
            let descriptors = match LongArray::serves(resource) {
                true => long_array(bound, arena, cursor)?.cast(),
                false if bound.transient || bound.descriptors.len() < count => copy(bound, count, arena, cursor)?,
                false => bound.descriptors.as_ptr(),
            };
            // SAFETY: the table has room for a pointer for each binding.
            unsafe { table.binding(i).write(descriptors) };
        }
        // SAFETY: the table starts with room for this pointer, and ends with room for these bytes.
        unsafe {
            start.cast::<*const Environment>().write(&engine.environment);
            start
                .add(shader.push_constant_offset())
                .copy_from_nonoverlapping(push_constants.as_ptr(), push_constants.len());
        }
        Ok(table)
    }
}

/// The first `count` descriptors of a binding, and empty ones for those that it lacks.
#[inline]
fn copy(bound: Binding, count: usize, arena: &Arena, cursor: &mut Cursor) -> Result<*const DescriptorCell> {
    let copies = cursor.reserve::<DescriptorCell>(arena, count)?;
    for i in 0..count {
        // SAFETY: there is room for `count`.
        unsafe { copies.add(i).write(bound.descriptors.get(i).cloned().unwrap_or_default()) };
    }
    Ok(copies)
}

#[inline(never)]
fn long_array(bound: Binding, arena: &Arena, cursor: &mut Cursor) -> Result<*const LongArray> {
    static NOTHING: LazyLock<DescriptorCell> = LazyLock::new(DescriptorCell::default);
    let first = match bound.descriptors {
        [] => &*NOTHING,
        moving if bound.transient => copy(bound, moving.len(), arena, cursor)?,
        lasting => lasting.as_ptr(),
    };
    let array = LongArray { first, last: bound.descriptors.len().max(1) as u32 - 1 };
    Ok(cursor.copy(arena, &[array])?.cast())
}
