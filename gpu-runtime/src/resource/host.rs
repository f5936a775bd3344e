//! Copies that the calling thread makes at once, with no command buffer.

use super::{Image, Region};
use gpu_core::image::Surface;
use gpu_core::memory::Span;
use gpu_core::{Result, vk};

/// # Safety
/// Both are live, and nothing else writes `from` or uses `to`.
unsafe fn copy(from: &Surface, to: &Surface) -> Result<()> {
    from.check_copy(to)?;
    // SAFETY: both are live, and nothing else writes `from` or uses `to`.
    to.rows().for_each(|(y, slice)| unsafe { from.copy_row(to, y, slice) });
    Ok(())
}

impl Region<'_> {
    /// # Safety
    /// As [`copy`].
    unsafe fn write(&self, from: &Surface) -> Result<()> {
        // SAFETY: the caller vouches for both sides.
        unsafe { copy(from, &self.surface) }?;
        self.blocks.inspect(|&(blocks, region)| blocks.written(region));
        Ok(())
    }
}

impl Image {
    /// Copies texels from `memory`, which stands for the buffer of `region`.
    ///
    /// # Safety
    /// The bytes that `region` names on both sides are live, and no other thread or running work conflicts with the copy.
    pub unsafe fn write_from_host(&self, memory: Span, region: &vk::BufferImageCopy) -> Result<()> {
        let (image, host) = self.beside(memory, region)?;
        // SAFETY: the bytes that `region` names on both sides are live, and no other thread or running work conflicts
        // with the copy.
        unsafe { image.write(&host) }
    }

    /// Copies texels to `memory`, which stands for the buffer of `region`.
    ///
    /// # Safety
    /// As [`Self::write_from_host`].
    pub unsafe fn read_to_host(&self, memory: Span, region: &vk::BufferImageCopy) -> Result<()> {
        let (image, host) = self.beside(memory, region)?;
        // SAFETY: both sides are live, and nothing else writes the image or uses the host's bytes.
        unsafe { copy(&image.surface, &host) }
    }

    /// Copies texels to another image.
    ///
    /// # Safety
    /// As [`Self::write_from_host`].
    pub unsafe fn copy_on_host(&self, to: &Self, region: &vk::ImageCopy) -> Result<()> {
        // SAFETY: both images are live, and no other thread or work conflicts with the copy.
        self.sides(to, region).try_for_each(|sides| sides.and_then(|(from, to)| unsafe { to.write(&from) }))
    }
}
