//! Which version of Vulkan the device shows to an instance.

use crate::error::{Error, Result};
use ash::vk;
use std::ffi::{CStr, OsStr};

/// The manifest states the same version.
pub const API_VERSION: u32 = vk::make_api_version(0, 1, 3, vk::HEADER_VERSION);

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
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        // SAFETY: the caller's promise.
        let engine = application.and_then(|application| unsafe { application.engine_name_as_c_str() });
        let asked = application.map_or(0, |application| application.api_version);
        let is_chosen = is_set("VK_DRIVER_FILES") || is_set("VK_ICD_FILENAMES");
        Self::new(std::env::var_os("TILEPIPE_VULKAN").as_deref(), is_chosen, engine, asked)
    }

    /// wgpu hides a device that says it is not certified. A Vulkan 1.1 device need not say, so that is what wgpu gets
    /// where the user has chosen this driver by name.
    fn new(setting: Option<&OsStr>, is_chosen: bool, engine: Option<&CStr>, asked: u32) -> Result<Self> {
        let is_wgpu = engine.is_some_and(|engine| engine.to_bytes().starts_with(b"wgpu"));
        let minor = match setting.map_or(&[][..], OsStr::as_encoded_bytes) {
            [] if is_wgpu && is_chosen => 1,
            [] => vk::api_version_minor(API_VERSION),
            [b'1', b'.', digit @ b'0'..=b'3'] => (digit - b'0').into(),
            _ => {
                let cause =
                    format!("TILEPIPE_VULKAN is {:?}; it may be 1.0, 1.1, 1.2 or 1.3", setting.unwrap_or_default());
                return Err(Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, cause));
            }
        };
        Ok(Self { minor, asked_minor: vk::api_version_minor(asked), is_wgpu })
    }

    pub fn number(self) -> u32 {
        vk::make_api_version(0, 1, self.minor, vk::HEADER_VERSION)
    }

    /// The highest minor version that both sides have.
    pub fn usable_minor(self) -> u32 {
        self.minor.min(self.asked_minor)
    }

    pub fn lists(self, extension: &CStr) -> bool {
        !(self.is_wgpu && self.minor < 2 && extension == ash::khr::driver_properties::NAME)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_wgpu_on_a_chosen_driver_gets_an_older_version() {
        let shown = |setting: &str, is_chosen, engine| {
            let version = Version::new(Some(setting.as_ref()), is_chosen, Some(engine), 0).ok()?;
            Some((version.minor, version.lists(ash::khr::driver_properties::NAME)))
        };
        assert_eq!(shown("", true, c"wgpu-hal"), Some((1, false)));
        assert_eq!(shown("", false, c"wgpu-hal"), Some((3, true)));
        assert_eq!(shown("1.3", true, c"wgpu-hal"), Some((3, true)));
        assert_eq!(shown("", true, c"Dawn"), Some((3, true)));
        assert_eq!(shown("1.1", false, c"Dawn"), Some((1, true)));
        assert_eq!(shown("1.4", true, c"Dawn"), None);
    }
}
