//! The entry points of acceleration structures and deferred operations.

use crate::abi::destroy;
use crate::structure::{self, build, copy, deferred};
use ash::vk::{
    self, CopyAccelerationStructureInfoKHR as Between, CopyAccelerationStructureToMemoryInfoKHR as ToMemory,
    CopyMemoryToAccelerationStructureInfoKHR as FromMemory,
};

super::entry_points! {
    Device {
        PFN_vkCreateAccelerationStructureKHR: structure::create, Only(khr::acceleration_structure);
        PFN_vkDestroyAccelerationStructureKHR: structure::destroy, Only(khr::acceleration_structure);
        PFN_vkGetAccelerationStructureDeviceAddressKHR: structure::device_address, Only(khr::acceleration_structure);
        PFN_vkGetAccelerationStructureBuildSizesKHR: build::sizes, Only(khr::acceleration_structure);
        PFN_vkCmdBuildAccelerationStructuresKHR: build::record, Only(khr::acceleration_structure);
        PFN_vkCmdBuildAccelerationStructuresIndirectKHR: build::record_indirect, Only(khr::acceleration_structure);
        PFN_vkBuildAccelerationStructuresKHR: build::on_host, Only(khr::acceleration_structure);
        PFN_vkCmdCopyAccelerationStructureKHR: copy::record::<Between>, Only(khr::acceleration_structure);
        PFN_vkCmdCopyAccelerationStructureToMemoryKHR: copy::record::<ToMemory>, Only(khr::acceleration_structure);
        PFN_vkCmdCopyMemoryToAccelerationStructureKHR: copy::record::<FromMemory>, Only(khr::acceleration_structure);
        PFN_vkCopyAccelerationStructureKHR: copy::on_host::<Between>, Only(khr::acceleration_structure);
        PFN_vkCopyAccelerationStructureToMemoryKHR: copy::on_host::<ToMemory>, Only(khr::acceleration_structure);
        PFN_vkCopyMemoryToAccelerationStructureKHR: copy::on_host::<FromMemory>, Only(khr::acceleration_structure);
        PFN_vkGetDeviceAccelerationStructureCompatibilityKHR: copy::compatibility, Only(khr::acceleration_structure);
        PFN_vkCmdWriteAccelerationStructuresPropertiesKHR:
            structure::record_properties, Only(khr::acceleration_structure);
        PFN_vkWriteAccelerationStructuresPropertiesKHR: structure::write_properties, Only(khr::acceleration_structure);
        PFN_vkCreateDeferredOperationKHR: deferred::create, Only(khr::deferred_host_operations);
        PFN_vkDestroyDeferredOperationKHR:
            destroy::<vk::Device, vk::DeferredOperationKHR>, Only(khr::deferred_host_operations);
        PFN_vkGetDeferredOperationMaxConcurrencyKHR: deferred::max_concurrency, Only(khr::deferred_host_operations);
        PFN_vkGetDeferredOperationResultKHR: deferred::complete, Only(khr::deferred_host_operations);
        PFN_vkDeferredOperationJoinKHR: deferred::complete, Only(khr::deferred_host_operations);
    }
}
