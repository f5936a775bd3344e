//! The entry points of acceleration structures and deferred operations.

use crate::abi::destroy;
use crate::structure::{self, build, copy, deferred};
use ash::vk::{
    self, CopyAccelerationStructureInfoKHR as Between, CopyAccelerationStructureToMemoryInfoKHR as ToMemory,
    CopyMemoryToAccelerationStructureInfoKHR as FromMemory,
};

super::row::entry_points! {
    Device {
        PFN_vkCreateAccelerationStructureKHR: [unsafe 4] structure::create, Only(khr::acceleration_structure);
        PFN_vkDestroyAccelerationStructureKHR: structure::destroy, Only(khr::acceleration_structure);
        PFN_vkGetAccelerationStructureDeviceAddressKHR: structure::device_address, Only(khr::acceleration_structure);
        PFN_vkGetAccelerationStructureBuildSizesKHR: [unsafe 5] build::sizes, Only(khr::acceleration_structure);
        PFN_vkCmdBuildAccelerationStructuresKHR: [unsafe 4] build::record, Only(khr::acceleration_structure);
        PFN_vkCmdBuildAccelerationStructuresIndirectKHR: [unsafe 6] build::record_indirect, Only(khr::acceleration_structure);
        PFN_vkBuildAccelerationStructuresKHR: [unsafe 5] build::on_host, Only(khr::acceleration_structure);
        PFN_vkCmdCopyAccelerationStructureKHR: copy::record::<Between>, Only(khr::acceleration_structure);
        PFN_vkCmdCopyAccelerationStructureToMemoryKHR: copy::record::<ToMemory>, Only(khr::acceleration_structure);
        PFN_vkCmdCopyMemoryToAccelerationStructureKHR: copy::record::<FromMemory>, Only(khr::acceleration_structure);
        PFN_vkCopyAccelerationStructureKHR: [unsafe 3] copy::on_host::<Between>, Only(khr::acceleration_structure);
        PFN_vkCopyAccelerationStructureToMemoryKHR: [unsafe 3] copy::on_host::<ToMemory>, Only(khr::acceleration_structure);
        PFN_vkCopyMemoryToAccelerationStructureKHR: [unsafe 3] copy::on_host::<FromMemory>, Only(khr::acceleration_structure);
        PFN_vkGetDeviceAccelerationStructureCompatibilityKHR: [unsafe 3] copy::compatibility, Only(khr::acceleration_structure);
        PFN_vkCmdWriteAccelerationStructuresPropertiesKHR:
            [unsafe 6] structure::record_properties, Only(khr::acceleration_structure);
        PFN_vkWriteAccelerationStructuresPropertiesKHR: [unsafe 7] structure::write_properties, Only(khr::acceleration_structure);
        PFN_vkCreateDeferredOperationKHR: deferred::create, Only(khr::deferred_host_operations);
        PFN_vkDestroyDeferredOperationKHR:
            destroy::<vk::Device, vk::DeferredOperationKHR>, Only(khr::deferred_host_operations);
        PFN_vkGetDeferredOperationMaxConcurrencyKHR: deferred::max_concurrency, Only(khr::deferred_host_operations);
        PFN_vkGetDeferredOperationResultKHR: deferred::complete, Only(khr::deferred_host_operations);
        PFN_vkDeferredOperationJoinKHR: deferred::complete, Only(khr::deferred_host_operations);
    }
}
