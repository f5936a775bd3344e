//! The names and revisions of extensions, in a module for each as ash has them.

macro_rules! vendor {
    ($vendor:ident $($prefix:literal: $($name:ident $revision:literal),*)?) => {
        pub mod $vendor {
            pub use ash::$vendor::*;

            $($(pub mod $name {
                pub const NAME: &std::ffi::CStr =
                    match std::ffi::CStr::from_bytes_with_nul(concat!($prefix, stringify!($name), "\0").as_bytes()) {
                        Ok(name) => name,
                        Err(_) => panic!("a name has no zero byte"),
                    };
                pub const SPEC_VERSION: u32 = $revision;
            })*)?
        }
    };
}

vendor!(arm);
vendor!(google);
vendor!(nv "VK_NV_": cooperative_matrix2 1);
vendor! {
    khr "VK_KHR_": compute_shader_derivatives 1, copy_memory_indirect 1, device_address_commands 1, maintenance7 1,
    maintenance8 1, maintenance9 1, maintenance10 1, maintenance11 1, robustness2 1,
    shader_relaxed_extended_instruction 1, shader_untyped_pointers 1,
    surface_maintenance1 1, swapchain_maintenance1 1, unified_image_layouts 1
}
vendor! {
    ext "VK_EXT_": descriptor_heap 1, device_generated_commands 1, legacy_vertex_attributes 1,
    multisampled_render_to_swapchain 1, primitive_restart_index 1, shader_replicated_composites 1,
    zero_initialize_device_memory 1
}
