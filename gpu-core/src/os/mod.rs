//! The calls of the operating system that no crate makes for us.

pub mod budget;
pub mod clock;
pub mod code;
#[cfg_attr(not(target_os = "linux"), path = "pages_elsewhere.rs")]
pub mod pages;
pub mod process;
pub mod threads;

/// Whether memory can be shared by a file descriptor, and shown at several addresses as sparse resources need.
pub const CAN_SHARE_PAGES: bool = cfg!(target_os = "linux");

/// The bytes of memory that the machine has.
#[cfg(unix)]
pub fn host_bytes() -> Option<u64> {
    // SAFETY: `sysconf` only reads settings of the system.
    let [pages, page_bytes] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    u64::try_from(pages).ok()?.checked_mul(page_bytes.try_into().ok()?)
}

/// The bytes of memory that the machine has.
#[cfg(windows)]
pub fn host_bytes() -> Option<u64> {
    use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the structure says how long it is.
    (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status.ullTotalPhys)
}
