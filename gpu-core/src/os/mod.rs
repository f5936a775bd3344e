//! The calls of the operating system that no crate makes for us.

pub mod budget;
pub mod clock;
pub mod pages;
pub mod threads;

/// The bytes of memory that the machine has.
pub fn host_bytes() -> Option<u64> {
    // SAFETY: `sysconf` only reads settings of the system.
    let [pages, page_bytes] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    u64::try_from(pages).ok()?.checked_mul(page_bytes.try_into().ok()?)
}
