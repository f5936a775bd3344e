//! Images, samplers and texels, while they are symbolic.

use super::types::ImageType;
use crate::ir::Value;

/// One element of an entry of `Interface::bindings`.
#[derive(Clone, Copy)]
pub(super) struct Handle {
    pub binding: u16,
    pub element: Value,
}

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub(super) handle: Handle,
    pub(super) ty: ImageType,
}

/// An image, a sampler, or both.
#[derive(Clone, Copy)]
pub(super) struct Handles {
    pub(super) image: Option<Image>,
    pub(super) sampler: Option<Handle>,
}

/// What `OpImageTexelPointer` points at.
#[derive(Clone, Copy)]
pub(super) struct Texel {
    pub(super) image: Image,
    pub(super) coordinates: [Value; 4],
    pub(super) sample: Value,
}
