//! Clones, compaction and serialization, on the device and on the host.

use super::build::{Space, number};
use super::{deferred, room_of};
use crate::abi::{Object, Out};
use crate::error::Result;
use crate::physical::properties::driver_uuid;
use ash::vk::{self, AccelerationStructureCompatibilityKHR as Compatibility};
use gpu_ray::{Place, Transfer, Version};
use gpu_runtime::StructureCommand;

/// The parameters of one kind of copy.
pub trait CopyInfo {
    fn transfer(&self, space: Space) -> Transfer;
}

impl CopyInfo for vk::CopyAccelerationStructureInfoKHR<'_> {
    fn transfer(&self, _: Space) -> Transfer {
        Transfer::Copy(room_of(self.src), room_of(self.dst))
    }
}

impl CopyInfo for vk::CopyAccelerationStructureToMemoryInfoKHR<'_> {
    fn transfer(&self, space: Space) -> Transfer {
        // SAFETY: both fields are 64 plain bits.
        Transfer::Serialize(room_of(self.src), space(unsafe { self.dst.device_address }), Version::of(driver_uuid()))
    }
}

impl CopyInfo for vk::CopyMemoryToAccelerationStructureInfoKHR<'_> {
    fn transfer(&self, space: Space) -> Transfer {
        Transfer::Deserialize(space(number(self.src)), room_of(self.dst))
    }
}

pub fn record<Info: CopyInfo>(mut commands: Object<vk::CommandBuffer>, info: &Info) {
    commands.record(|raw| raw.structure_command(StructureCommand::Transfer(info.transfer(Place::Device))));
}

pub unsafe fn on_host<Info: CopyInfo>(
    device: Object<vk::Device>,
    operation: vk::DeferredOperationKHR,
    info: &Info,
) -> Result<vk::Result> {
    // SAFETY: the structures are live, and a host address leads to room for a serialized one.
    unsafe { device.raw().run_on_host(&StructureCommand::Transfer(info.transfer(Place::Host)))? };
    Ok(deferred::finished(operation))
}

pub unsafe fn compatibility(_: vk::Device, info: &vk::AccelerationStructureVersionInfoKHR, out: Out<Compatibility>) {
    // SAFETY: the data of a version is two UUIDs.
    let version = Version(unsafe { info.p_version_data.cast::<[[u8; vk::UUID_SIZE]; 2]>().read() });
    out.set(if version.is_readable() { Compatibility::COMPATIBLE } else { Compatibility::INCOMPATIBLE });
}
