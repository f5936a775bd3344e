//! Command buffers. A `vkCmd*` call returns nothing, so the first failure is kept for `vkEndCommandBuffer`, and
//! nothing is recorded after it.

pub mod addresses;
pub mod bind;
pub mod capture;
pub mod launch;
pub mod order;
pub mod pass;
pub mod pool;
pub mod sets;
pub mod state;
pub mod transfer;
pub mod work;

use crate::abi::{LoaderWord, Object};
use crate::error::{Error, Result};
use ash::vk;
use gpu_core::limits::MAX_DESCRIPTOR_SETS;
use gpu_runtime::{self as raw, ClearValue, Level};
use std::sync::Arc;

/// The first parameter of every `vkCmd*` call.
type Commands = Object<vk::CommandBuffer>;

#[repr(C)]
pub struct CommandBuffer {
    loader: LoaderWord,
    raw: raw::CommandBuffer,
    /// What device addresses are resolved in.
    directory: Arc<raw::Directory>,
    /// The device addresses of the bound descriptor buffers.
    descriptor_buffers: [u64; MAX_DESCRIPTOR_SETS],
    is_secondary: bool,
    failure: Option<vk::Result>,
}

impl CommandBuffer {
    fn new(directory: Arc<raw::Directory>, level: vk::CommandBufferLevel) -> Self {
        let is_secondary = level == vk::CommandBufferLevel::SECONDARY;
        Self {
            loader: Default::default(),
            raw: Default::default(),
            directory,
            descriptor_buffers: [0; _],
            is_secondary,
            failure: None,
        }
    }

    pub fn raw(&self) -> &raw::CommandBuffer {
        &self.raw
    }

    fn reset(&mut self, release_storage: bool) {
        if release_storage {
            self.raw = Default::default();
        }
        self.raw.begin(Level::Primary);
        self.failure = None;
    }

    #[inline]
    pub fn record(&mut self, command: impl FnOnce(&mut raw::CommandBuffer) -> gpu_core::Result<()>) {
        if self.failure.is_some() {
            return;
        }
        match raw::catch_panic(|| command(&mut self.raw)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.fail(Error::on_host(error)),
            Err(panic) => self.fail(Error::invalid(panic)),
        }
    }

    /// Records one command for each element of an array.
    ///
    /// # Safety
    /// `items` leads to `count` values.
    #[inline]
    unsafe fn record_each<T>(
        &mut self,
        count: u32,
        items: *const T,
        mut command: impl FnMut(&mut raw::CommandBuffer, &T) -> gpu_core::Result<()>,
    ) {
        // SAFETY: `items` has `count` elements.
        let items = unsafe { crate::abi::array(items, count) };
        self.record(|raw| items.iter().try_for_each(|item| command(raw, item)));
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        // The commands can never run, and the application may need their memory to recover.
        self.raw = Default::default();
        self.failure = Some(error.report());
    }
}

/// The four words of a clear value; depth and stencil are the first two.
fn clear_words(value: &vk::ClearValue) -> ClearValue {
    // SAFETY: the union is plain words. A volatile read keeps those that the application left unset from being `undef`.
    unsafe { (&raw const value.color.uint32).read_volatile() }
}

pub fn begin(mut commands: Commands, info: &vk::CommandBufferBeginInfo) -> Result {
    let level = match (commands.is_secondary, info.flags.contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE)) {
        (false, _) => Level::Primary,
        (true, false) => Level::Secondary,
        (true, true) => Level::SecondaryInPass,
    };
    commands.raw.begin(level);
    commands.failure = None;
    Ok(())
}

pub fn end(mut commands: Commands) -> Result {
    match commands.failure {
        Some(code) => Err(code.into()),
        None => Ok(commands.raw.end()?),
    }
}

pub fn reset(mut commands: Commands, flags: vk::CommandBufferResetFlags) -> Result {
    commands.reset(flags.contains(vk::CommandBufferResetFlags::RELEASE_RESOURCES));
    Ok(())
}
