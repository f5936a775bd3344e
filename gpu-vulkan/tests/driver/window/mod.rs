//! Presentation to window systems of the tests' own, and real programs through the real loader.

mod chain;
mod headless;
#[cfg(target_os = "linux")]
mod programs;
#[cfg(target_os = "linux")]
mod servers;
#[cfg(target_os = "linux")]
mod wayland;
#[cfg(windows)]
mod win32;
#[cfg(target_os = "linux")]
mod x11;
