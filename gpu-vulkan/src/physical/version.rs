//! Which version of Vulkan the device shows to an instance.

use crate::error::{Error, Result};
use crate::registry::{ext, khr};
use ash::vk;
use std::ffi::{CStr, OsStr};

/// The manifest states the same version.
pub const API_VERSION: u32 = vk::make_api_version(0, 1, 4, HEADER_VERSION);
/// The revision of the specification that the driver follows.
const HEADER_VERSION: u32 = 348;

/// The device extensions that depend on Vulkan 1.1, themselves or through another. None needs a later version.
const NEED_1_1: [&CStr; 22] = [
    ext::descriptor_heap::NAME,
    ext::device_generated_commands::NAME,
    ext::mesh_shader::NAME,
    ext::pipeline_library_group_handles::NAME,
    ext::subgroup_size_control::NAME,
    khr::acceleration_structure::NAME,
    khr::device_address_commands::NAME,
    khr::maintenance4::NAME,
    khr::maintenance5::NAME,
    khr::maintenance6::NAME,
    khr::maintenance7::NAME,
    khr::maintenance8::NAME,
    khr::ray_query::NAME,
    khr::ray_tracing_maintenance1::NAME,
    khr::ray_tracing_pipeline::NAME,
    khr::ray_tracing_position_fetch::NAME,
    khr::shader_float_controls2::NAME,
    khr::shader_maximal_reconvergence::NAME,
    khr::shader_quad_control::NAME,
    khr::shader_subgroup_extended_types::NAME,
    khr::shader_subgroup_uniform_control_flow::NAME,
    khr::spirv_1_4::NAME,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    minor: u32,
    /// What the application asked for.
    asked_minor: u32,
    is_wgpu: bool,
}

impl Version {
    /// # Safety
    /// `application` follows valid usage.
    pub unsafe fn from_env(application: Option<&vk::ApplicationInfo>) -> Result<Self> {
        // SAFETY: the name of an engine is null or a C string.
        let engine = application.and_then(|application| unsafe { application.engine_name_as_c_str() });
        let asked = application.map_or(0, |application| application.api_version);
        Self::new(std::env::var_os("TILEPIPE_VULKAN").as_deref(), engine, asked)
    }

    /// wgpu hides a device that says it is not certified. A Vulkan 1.1 device need not say, so that is what wgpu gets.
    fn new(setting: Option<&OsStr>, engine: Option<&CStr>, asked: u32) -> Result<Self> {
        let is_wgpu = engine.is_some_and(|engine| engine.to_bytes().starts_with(b"wgpu"));
        let minor = match setting.map_or(&[][..], OsStr::as_encoded_bytes) {
            [] if is_wgpu => 1,
            [] => vk::api_version_minor(API_VERSION),
            [b'1', b'.', digit @ b'0'..=b'4'] => (digit - b'0').into(),
            _ => {
                let cause = format!(
                    "TILEPIPE_VULKAN is {:?}; it may be 1.0, 1.1, 1.2, 1.3 or 1.4",
                    setting.unwrap_or_default()
                );
                return Err(Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, cause));
            }
        };
        Ok(Self { minor, asked_minor: vk::api_version_minor(asked), is_wgpu })
    }

    pub fn number(self) -> u32 {
        vk::make_api_version(0, 1, self.minor, HEADER_VERSION)
    }

    /// The highest minor version that both sides have.
    pub fn usable_minor(self) -> u32 {
        self.minor.min(self.asked_minor)
    }

    /// Whether a device of this version lists an extension that the driver has.
    pub fn lists(self, extension: &CStr) -> bool {
        if extension == khr::driver_properties::NAME {
            return !self.is_wgpu || self.minor >= 2;
        }
        self.minor >= 1 || !NEED_1_1.contains(&extension)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(setting: &str, engine: &CStr) -> Option<Version> {
        Version::new(Some(setting.as_ref()), Some(engine), 0).ok()
    }

    #[test]
    fn only_wgpu_gets_an_older_version_unless_the_user_names_one() {
        let shown = |setting, engine| {
            version(setting, engine).map(|version| (version.minor, version.lists(khr::driver_properties::NAME)))
        };
        assert_eq!(shown("", c"wgpu-hal"), Some((1, false)));
        assert_eq!(shown("1.3", c"wgpu-hal"), Some((3, true)));
        assert_eq!(shown("", c"Dawn"), Some((4, true)));
        assert_eq!(shown("1.1", c"Dawn"), Some((1, true)));
        assert_eq!(shown("1.5", c"Dawn"), None);
    }

    #[test]
    fn version_1_0_lists_no_extension_that_needs_more() {
        let lists = |setting, extension| version(setting, c"Dawn").unwrap().lists(extension);
        assert!(lists("1.0", khr::swapchain::NAME) && lists("1.1", khr::ray_query::NAME));
        assert!(!lists("1.0", khr::ray_query::NAME));
    }
}
