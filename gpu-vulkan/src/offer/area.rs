//! What the driver offers in one area of Vulkan.

use crate::physical::limits::Properties;
use std::ffi::{CStr, c_void};

/// A name with its revision.
pub type Extension = (&'static CStr, u32);

macro_rules! extensions {
    ($($vendor:ident::$name:ident),* $(,)?) => {
        &[$((crate::registry::$vendor::$name::NAME, crate::registry::$vendor::$name::SPEC_VERSION)),*]
    };
}

pub(super) use extensions;

/// What one area offers.
pub struct Offer {
    pub instance_extensions: &'static [Extension],
    pub device_extensions: &'static [Extension],
    /// The names of fields of `feature_structs`, with white space between.
    pub features: &'static str,
    /// Sets the area's core limits and properties. Promoted extensions get theirs from these.
    pub properties: fn(&mut Properties),
    /// Fills the structures of the area's other extensions, in a valid and writable chain.
    pub extension_properties: unsafe fn(*mut c_void),
}

impl Offer {
    pub(super) const NOTHING: Self = Self {
        instance_extensions: &[],
        device_extensions: &[],
        features: "",
        properties: |_| {},
        extension_properties: |_| {},
    };
}
