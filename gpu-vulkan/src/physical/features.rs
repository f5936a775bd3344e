//! The one table of features. It answers queries, and checks what a new device asks for.

use crate::abi::{Out, extension, fill_extension};
use crate::error::{Result, refuse};
use ash::vk;
use std::ffi::c_void;

trait Features: Sized {
    fn offered() -> Self;
    /// Fails if this asks for a feature that is not offered.
    fn check(&self) -> Result;
}

macro_rules! features {
    (@one $name:ident { yes: $($yes:ident)*; no: $($no:ident)*; }) => {
        impl Features for $name {
            fn offered() -> Self {
                Self::default()$(.$yes(true))*
            }

            fn check(&self) -> Result {
                refuse(&[$((self.$no != vk::FALSE, concat!("the feature ", stringify!($no)))),*])
            }
        }
    };
    (Core $core:tt $($name:ident $fields:tt)*) => {
        type Core = vk::PhysicalDeviceFeatures;
        features!(@one Core $core);
        $(type $name = vk::$name<'static>; features!(@one $name $fields);)*

        /// # Safety
        /// `next` starts a valid, writable chain.
        unsafe fn fill_chain(next: *mut c_void) {
            // SAFETY: the caller's promise.
            unsafe { $(fill_extension(next, $name::offered());)* }
        }

        /// # Safety
        /// `next` starts a valid chain.
        unsafe fn check_chain(next: *const c_void) -> Result {
            // SAFETY: the caller's promise.
            unsafe { $(extension::<$name>(next).map_or(Ok(()), Features::check)?;)* }
            Ok(())
        }
    };
}

features! {
    Core {
        yes: robust_buffer_access full_draw_index_uint32 image_cube_array independent_blend multi_draw_indirect
            draw_indirect_first_instance depth_clamp depth_bias_clamp wide_lines large_points occlusion_query_precise
            vertex_pipeline_stores_and_atomics fragment_stores_and_atomics shader_image_gather_extended
            shader_storage_image_extended_formats shader_storage_image_read_without_format
            shader_storage_image_write_without_format shader_uniform_buffer_array_dynamic_indexing
            shader_sampled_image_array_dynamic_indexing shader_storage_buffer_array_dynamic_indexing
            shader_storage_image_array_dynamic_indexing;
        no: geometry_shader tessellation_shader sample_rate_shading dual_src_blend logic_op fill_mode_non_solid
            depth_bounds alpha_to_one multi_viewport sampler_anisotropy texture_compression_etc2
            texture_compression_astc_ldr texture_compression_bc pipeline_statistics_query
            shader_tessellation_and_geometry_point_size shader_storage_image_multisample shader_clip_distance
            shader_cull_distance shader_float64 shader_int64 shader_int16 shader_resource_residency
            shader_resource_min_lod sparse_binding sparse_residency_buffer sparse_residency_image2_d
            sparse_residency_image3_d sparse_residency2_samples sparse_residency4_samples sparse_residency8_samples
            sparse_residency16_samples sparse_residency_aliased variable_multisample_rate inherited_queries;
    }
    PhysicalDeviceShaderDrawParametersFeatures { yes: shader_draw_parameters; no: ; }
    PhysicalDevice16BitStorageFeatures {
        yes: ;
        no: storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
            storage_input_output16;
    }
    PhysicalDeviceMultiviewFeatures { yes: ; no: multiview multiview_geometry_shader multiview_tessellation_shader; }
    PhysicalDeviceVariablePointersFeatures { yes: ; no: variable_pointers_storage_buffer variable_pointers; }
    PhysicalDeviceProtectedMemoryFeatures { yes: ; no: protected_memory; }
    PhysicalDeviceSamplerYcbcrConversionFeatures { yes: ; no: sampler_ycbcr_conversion; }
}

pub fn get(_: vk::PhysicalDevice, out: Out<vk::PhysicalDeviceFeatures>) {
    out.set(Core::offered());
}

pub fn get2(_: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceFeatures2) {
    out.features = Core::offered();
    // SAFETY: valid usage.
    unsafe { fill_chain(out.p_next) }
}

/// Fails if a new device asks for a feature that is not offered.
///
/// # Safety
/// `info` follows valid usage.
pub unsafe fn check(info: &vk::DeviceCreateInfo) -> Result {
    // SAFETY: the caller's promise.
    unsafe {
        let chained = extension::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|all| &all.features);
        info.p_enabled_features.as_ref().into_iter().chain(chained).try_for_each(Features::check)?;
        check_chain(info.p_next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_core_feature_is_offered_or_refused() {
        type Words = [vk::Bool32; size_of::<Core>() / 4];
        // SAFETY: the structure is nothing but booleans.
        let offered: Words = unsafe { std::mem::transmute(Core::offered()) };
        for (index, offered) in offered.into_iter().enumerate() {
            // SAFETY: as above.
            let asked: Core = unsafe { std::mem::transmute::<Words, _>(std::array::from_fn(|i| (i == index).into())) };
            assert_eq!(asked.check().is_ok(), offered == vk::TRUE, "{asked:?}");
        }
    }
}
