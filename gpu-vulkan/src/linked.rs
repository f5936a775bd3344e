//! The driver as part of a Rust program, with no loader, manifest or system package.

/// An `ash` entry whose only device is tilepipe. Layers, which the loader provides, are absent.
///
/// ```
/// let entry = vulkan_tilepipe::entry();
/// // SAFETY: the create info is valid, and the instance is destroyed after its last use.
/// unsafe {
///     let instance = entry.create_instance(&Default::default(), None)?;
///     assert_eq!(instance.enumerate_physical_devices()?.len(), 1);
///     instance.destroy_instance(None);
/// }
/// # Ok::<(), ash::vk::Result>(())
/// ```
pub fn entry() -> ash::Entry {
    // SAFETY: the function behaves as `vkGetInstanceProcAddr`, and lives as long as the program.
    unsafe {
        ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: crate::exports::vk_icdGetInstanceProcAddr })
    }
}
