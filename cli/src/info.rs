//! Describes the device, and checks what Vulkan programs need to reach it.

use crate::driver;
use anyhow::{Context, Result, anyhow};
use gpu_api::{Backend, Device};
use std::ffi::OsStr;
use std::io::Write;

const LOADER: &str = "libvulkan.so.1";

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
    let advice = "Vulkan programs need it: install libvulkan1 (Debian, Ubuntu) or vulkan-loader (Fedora)";
    open(LOADER).map_err(|error| anyhow!("the Vulkan loader is missing ({error}). {advice}"))?;
    Ok(line("loader", &LOADER)?)
}
