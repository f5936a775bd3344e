//! Gathers what a shader uses of the bound resources into its table.

use super::bindings::{Binding, Bindings};
use super::heaps::Heaps;
use super::runner::Context;
use crate::Shader;
use crate::environment::Environment;
use crate::interface::ResourceKind;
use crate::routine::resources::{BINDINGS_OFFSET, Elements, LongArray, TextureClasses};
use gpu_core::Result;
use gpu_core::arena::{Arena, Cursor};
use gpu_core::descriptor::DescriptorCell;
use gpu_core::directory::Directory;
use gpu_core::footprint::{EVERYWHERE, Footprint};
use gpu_core::limits::MAX_PUSH_CONSTANT_BYTES;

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
        context: &Context,
        shader: Option<&Shader>,
        bindings: &impl Bindings,
        arena: &Arena,
        cursor: &mut Cursor,
    ) -> Result<(Self, TextureClasses)> {
        let Some(shader) = shader else { return Ok((Self::NONE, TextureClasses::default())) };
        let table = Self::new(context, shader, bindings, arena, cursor)?;
        if !context.fast_paths() {
            return Ok((table, TextureClasses::plain()));
        }
        // SAFETY: the table was just made for this shader, so a binding that is no long array has all that it declares.
        let descriptors = |i: usize| unsafe {
            std::slice::from_raw_parts(*table.binding(i), shader.interface().bindings[i].count as usize)
        };
        Ok((table, shader.texture_classes(context.directory(), descriptors)))
    }

    /// The same table with these push constants. It is this one if the shader has none.
    ///
    /// # Safety
    /// The table was made for `shader`, and its arena has not been reset.
    #[inline(always)]
    pub unsafe fn with_push_constants(
        self,
        shader: Option<&Shader>,
        all: &[u8; MAX_PUSH_CONSTANT_BYTES],
        arena: &Arena,
        cursor: &mut Cursor,
    ) -> Result<Self> {
        let Some(shader) = shader.filter(|shader| shader.interface().push_constant_bytes > 0) else { return Ok(self) };
        let own = &all[..shader.interface().push_constant_bytes as usize];
        let pointer_bytes = shader.push_constant_offset();
        let start = cursor.reserve::<u8>(arena, pointer_bytes + own.len())?;
        // SAFETY: both tables are of this shader, and the new one lies apart.
        unsafe {
            start.copy_from_nonoverlapping(self.0, pointer_bytes);
            start.add(pointer_bytes).copy_from_nonoverlapping(own.as_ptr(), own.len());
        }
        Ok(Self(start))
    }

    /// Adds all that `shader` may read or write with this table.
    ///
    /// # Safety
    /// The table was made for `shader`. Its arena has not been reset, and the sets and the views that it names are live.
    pub unsafe fn add_to(self, footprint: &mut Footprint, shader: &Shader, directory: &Directory) {
        shader.add_unbound_memory(footprint);
        for (index, resource) in shader.interface().bindings.iter().enumerate() {
            let is_written = shader.writes_binding(index);
            if LongArray::serves(resource) || resource.kind == ResourceKind::AccelerationStructure {
                footprint.add(EVERYWHERE, is_written);
                continue;
            }
            // SAFETY: the pointer of a binding that is no long array has all that the shader declares behind it.
            let cells = unsafe { std::slice::from_raw_parts(*self.binding(index), resource.count as usize) };
            for descriptor in cells.iter().map(DescriptorCell::get) {
                footprint.add(directory.buffer(descriptor.address, descriptor.range).addresses(), is_written);
                // SAFETY: the view is live, or its slot gives the blank one.
                footprint.add(unsafe { directory.view(descriptor.view) }.addresses.clone(), is_written);
            }
        }
    }

    /// Where the pointer of a binding lies.
    #[inline]
    fn binding(self, index: usize) -> *mut *const DescriptorCell {
        self.0.wrapping_add(BINDINGS_OFFSET).cast::<*const DescriptorCell>().wrapping_add(index).cast_mut()
    }

    /// Whatever the shader declares but is not bound reads as an empty resource.
    #[inline]
    pub fn new(
        context: &Context,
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
            let descriptors = match interface.heap_sources.get(i) {
                Some(&source) => Heaps::new(context.directory(), bindings).entry(source, resource, arena, cursor)?,
                None => {
                    let bound = bindings.binding(resource.set, resource.binding);
                    let count = resource.count as usize;
                    let lasts = !bound.transient && !bindings.lie_in_buffers();
                    match LongArray::serves(resource) {
                        true => long_array(bound, arena, cursor)?.cast(),
                        false if lasts && bound.descriptors.len() >= count => bound.descriptors.as_ptr(),
                        false => copy(bound, count, arena, cursor)?,
                    }
                }
            };
            // SAFETY: the table has room for a pointer for each binding.
            unsafe { table.binding(i).write(descriptors) };
        }
        // SAFETY: the table starts with room for this pointer, and ends with room for these bytes.
        unsafe {
            start.cast::<*const Environment>().write(&context.environment);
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
    let mut elements = Elements::of(bound.descriptors);
    if bound.transient {
        elements.first = copy(bound, elements.last as usize + 1, arena, cursor)?;
    }
    Ok(cursor.copy(arena, &[LongArray { resources: elements, samplers: elements }])?.cast())
}
