//! Acceleration structures.

use super::area::Offer;
use super::extensions;
use crate::abi::fill_extension;
use ash::vk;
use gpu_ray::Structure;
use gpu_runtime::SetLayout;
use std::ffi::c_void;

pub const OFFER: Offer = Offer {
    device_extensions: extensions![khr::acceleration_structure, khr::deferred_host_operations],
    features: "acceleration_structure acceleration_structure_indirect_build 
        descriptor_binding_acceleration_structure_update_after_bind",
    extension_properties,
    ..Offer::NOTHING
};

unsafe fn extension_properties(chain: *mut c_void) {
    let limits = vk::PhysicalDeviceAccelerationStructurePropertiesKHR::default()
        .max_geometry_count(Structure::MAX_GEOMETRIES.into())
        .max_instance_count(Structure::MAX_GEOMETRIES.into())
        .max_primitive_count(Structure::MAX_PRIMITIVES.into())
        .max_per_stage_descriptor_acceleration_structures(SetLayout::MAX_DESCRIPTORS)
        .max_per_stage_descriptor_update_after_bind_acceleration_structures(SetLayout::MAX_DESCRIPTORS)
        .max_descriptor_set_acceleration_structures(SetLayout::MAX_DESCRIPTORS)
        .max_descriptor_set_update_after_bind_acceleration_structures(SetLayout::MAX_DESCRIPTORS)
        .min_acceleration_structure_scratch_offset_alignment(4);
    // SAFETY: `chain` starts a valid, writable chain.
    unsafe { fill_extension(chain, limits) }
}
