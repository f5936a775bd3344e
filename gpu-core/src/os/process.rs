//! The ends of the process and of the library.

/// Whether the process is ending, and has lost all its other threads.
///
/// Windows kills those before it runs the destructors of a library, which may then destroy a device or wait for one. The
/// threads' work would never end, and their locks never open.
#[inline]
pub fn has_lost_its_threads() -> bool {
    #[cfg(windows)]
    {
        #[link(name = "ntdll")]
        unsafe extern "system" {
            safe fn RtlDllShutdownInProgress() -> u8;
        }
        RtlDllShutdownInProgress() != 0
    }
    #[cfg(not(windows))]
    false
}

/// Keeps this code loaded, for a thread that may outlive the program's last handle of it. On Linux the linker sees to that,
/// and macOS never unloads a library that has used thread-local storage.
pub(super) fn pin_library() {
    #[cfg(windows)]
    {
        use windows_sys::Win32::System::LibraryLoader::*;
        let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
        let mut module = std::ptr::null_mut();
        // SAFETY: with these flags the name is only an address inside the module, and the result has a place.
        unsafe { GetModuleHandleExW(flags, (pin_library as *const ()).cast(), &mut module) };
    }
}
