//! Acceleration structures: their handles, sizes and properties.
//!
//! A handle is the structure's device address, with a serial number in the bits that an address leaves free. So the
//! handles that the host puts in instances and in serialized structures need no translation, and none is ever followed.

pub mod build;
pub mod copy;
pub mod deferred;

use crate::abi::{Allocator, Handle as _, Out, SideTable, array, forget_handle};
use crate::error::{Error, Result};
use ash::vk::{self, Handle};
use gpu_api::raw::measure;
use gpu_ray::{Property, Structure};
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static SIZES: SideTable<u64> = SideTable::new();

/// The device address of a structure, and zero for the null handle.
pub fn address_of(handle: vk::AccelerationStructureKHR) -> u64 {
    handle.as_raw() & Structure::ADDRESS_BITS
}

/// The room of a structure. The null handle has none.
pub fn room_of(handle: vk::AccelerationStructureKHR) -> Structure {
    Structure { address: address_of(handle), size: SIZES.lock().get(&handle.as_raw()).copied().unwrap_or(0) }
}

pub fn create(
    _: vk::Device,
    info: &vk::AccelerationStructureCreateInfoKHR,
    _: Allocator,
    out: Out<vk::AccelerationStructureKHR>,
) -> Result {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    if !info.create_flags.is_empty() {
        return Err(Error::unsupported(format!("an acceleration structure with the flags {:?}", info.create_flags)));
    }
    // SAFETY: valid usage.
    let buffer = unsafe { info.buffer.get() };
    let Some(start) = buffer.address.as_ref().filter(|_| info.offset.is_multiple_of(Structure::ALIGNMENT)) else {
        return Err(Error::invalid(
            "an acceleration structure needs a bound storage buffer, at a multiple of 256 bytes",
        ));
    };
    buffer.memory().range(info.offset, info.size)?;
    let serial = SERIAL.fetch_add(1, Relaxed).rotate_right(Structure::ADDRESS_BITS.leading_zeros());
    let handle = (start.get() + info.offset) | serial & !Structure::ADDRESS_BITS;
    SIZES.lock().insert(handle, info.size);
    out.set(Handle::from_raw(handle));
    Ok(())
}

pub fn destroy(_: vk::Device, handle: vk::AccelerationStructureKHR, _: Allocator) {
    SIZES.forget(handle.as_raw());
    forget_handle(handle.as_raw());
}

pub fn device_address(_: vk::Device, info: &vk::AccelerationStructureDeviceAddressInfoKHR) -> u64 {
    address_of(info.acceleration_structure)
}

/// What queries of this type ask of a structure.
pub fn property(kind: vk::QueryType) -> Result<Property> {
    use vk::QueryType as Kind;
    match kind {
        Kind::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR | Kind::ACCELERATION_STRUCTURE_SIZE_KHR => Ok(Property::Size),
        Kind::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR => Ok(Property::SerializedSize),
        Kind::ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR => Ok(Property::References),
        other => Err(Error::unsupported(format!("the query type {other:?}"))),
    }
}

pub fn record_properties(
    mut commands: crate::abi::Object<vk::CommandBuffer>,
    count: u32,
    handles: *const vk::AccelerationStructureKHR,
    _: vk::QueryType,
    pool: crate::abi::Object<vk::QueryPool>,
    first: u32,
) {
    // SAFETY: valid usage.
    let mut all = (0..).zip(unsafe { array(handles, count) });
    commands.record(|raw| {
        all.try_for_each(|(i, &one)| raw.measure_structure(room_of(one), &pool, first.saturating_add(i)))
    });
}

pub fn write_properties(
    _: vk::Device,
    count: u32,
    handles: *const vk::AccelerationStructureKHR,
    kind: vk::QueryType,
    size: usize,
    data: *mut c_void,
    stride: usize,
) -> Result {
    let property = property(kind)?;
    // SAFETY: valid usage.
    for (index, &handle) in unsafe { array(handles, count) }.iter().enumerate() {
        let offset = index.saturating_mul(stride);
        if offset.saturating_add(size_of::<u64>()) > size {
            return Err(Error::invalid(format!("the properties of {count} structures do not fit in {size} bytes")));
        }
        // SAFETY: valid usage, and the place is inside the data.
        unsafe { data.byte_add(offset).cast::<u64>().write_unaligned(measure(room_of(handle), property)) };
    }
    Ok(())
}
