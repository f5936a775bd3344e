//! Describes the device, and checks what Vulkan programs need to reach it.

use crate::driver;
use anyhow::{Context, Result, anyhow};
use gpu_api::{Backend, Device};
use std::ffi::OsStr;
use std::io::Write;

/// The Vulkan loader's library, and how to get it.
const LOADER: (&str, &str) = if cfg!(windows) {
    ("vulkan-1.dll", "install the Vulkan Runtime")
} else if cfg!(target_os = "macos") {
    ("libvulkan.1.dylib", "install the Vulkan SDK or Homebrew's vulkan-loader")
} else {
    ("libvulkan.so.1", "install libvulkan1 (Debian, Ubuntu) or vulkan-loader (Fedora)")
};

fn cpu_name() -> Option<String> {
    let text = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    Some(text.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'))?.1.trim().into())
}

fn open(library: impl AsRef<OsStr>) -> Result<(), libloading::Error> {
    // SAFETY: the library is the Vulkan loader or our driver, which any program may load and unload.
    unsafe { libloading::Library::new(library) }.map(drop)
}

pub fn describe(out: &mut impl Write) -> Result<()> {
    let device = Device::new()?;
    let mut line = |name: &str, value: &dyn std::fmt::Display| writeln!(out, "{name:<10}{value}");
    line("tilepipe", &env!("CARGO_PKG_VERSION"))?;
    line("CPU", &cpu_name().unwrap_or(std::env::consts::ARCH.into()))?;
    line("back end", &if device.backend() == Backend::Jit { "JIT" } else { "interpreter" })?;
    line("threads", &device.threads())?;
    line("Vulkan", &driver::api_version())?;
    let manifest = driver::manifest()?;
    line("manifest", &manifest.display())?;
    open(manifest.with_file_name(driver::LIBRARY_NAME)).context("the driver does not load")?;
    let (loader, advice) = LOADER;
    open(loader)
        .map_err(|error| anyhow!("the Vulkan loader is missing ({error}). Vulkan programs need it: {advice}"))?;
    Ok(line("loader", &loader)?)
}
