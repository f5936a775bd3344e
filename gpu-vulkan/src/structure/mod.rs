//! Acceleration structures: their handles, sizes and properties.
//!
//! A handle is the structure's device address, with a serial number in the bits that an address leaves free. So the
//! handles that the host puts in instances and in serialized structures need no translation, and none is ever followed.
//! A structure that is made before its buffer is bound has no address yet, and its handle is only the serial number.

pub mod build;
pub mod copy;
pub mod deferred;

use crate::abi::{Allocator, Handle as _, Out, SideTable, array, forget_handle};
use crate::error::{Error, Result};
use crate::registry::addresses::{AccelerationStructureCreateInfo2, AddressRange};
use ash::vk::{self, Handle};
use gpu_core::directory::BufferEntry;
use gpu_ray::{Property, Structure};
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

static PLACEMENTS: SideTable<Placement> = SideTable::new();

/// Where a structure lies in its buffer.
struct Placement {
    /// The buffer's address, which is set when it is bound. With none, the offset is a device address.
    buffer: Option<Weak<OnceLock<BufferEntry>>>,
    offset: u64,
    size: u64,
}

impl Placement {
    /// Zero while the buffer is not bound, and once it is destroyed.
    fn address(&self) -> u64 {
        let Some(buffer) = self.buffer.as_ref().map(Weak::upgrade) else { return self.offset };
        buffer.as_deref().and_then(OnceLock::get).map_or(0, |start| start.address() + self.offset)
    }
}

/// The device address of a structure, and zero for the null handle.
pub fn address_of(handle: vk::AccelerationStructureKHR) -> u64 {
    match handle.as_raw() & Structure::ADDRESS_BITS {
        0 => room_of(handle).address,
        address => address,
    }
}

/// The room of a structure. The null handle has none.
pub fn room_of(handle: vk::AccelerationStructureKHR) -> Structure {
    let room = |placement: &Placement| Structure { address: placement.address(), size: placement.size };
    PLACEMENTS.lock().get(&handle.as_raw()).map(room).unwrap_or_default()
}

/// Gives a structure a handle that no other has.
fn register(placement: Placement) -> Result<u64> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let address = placement.address();
    let mut placements = PLACEMENTS.lock();
    for _ in 0..1u64 << Structure::ADDRESS_BITS.count_zeros() {
        let serial = SERIAL.fetch_add(1, Relaxed).rotate_right(Structure::ADDRESS_BITS.leading_zeros());
        let handle = address | serial & !Structure::ADDRESS_BITS;
        if handle != 0 && !placements.contains_key(&handle) {
            placements.insert(handle, placement);
            return Ok(handle);
        }
    }
    Err(Error::new(vk::Result::ERROR_OUT_OF_HOST_MEMORY, "no handle is left for an acceleration structure"))
}

pub unsafe fn create(
    _: vk::Device,
    info: &vk::AccelerationStructureCreateInfoKHR,
    _: Allocator,
    out: Out<vk::AccelerationStructureKHR>,
) -> Result {
    if !info.create_flags.is_empty() {
        return Err(Error::unsupported(format!("an acceleration structure with the flags {:?}", info.create_flags)));
    }
    // SAFETY: `info.buffer` is live.
    let buffer = unsafe { info.buffer.get() };
    let vk::AccelerationStructureCreateInfoKHR { offset, size, .. } = *info;
    let Some(address) = buffer.addressable_entry().filter(|_| offset.is_multiple_of(Structure::ALIGNMENT)) else {
        return Err(Error::invalid("an acceleration structure needs a storage buffer, at a multiple of 256 bytes"));
    };
    if offset.saturating_add(size) > buffer.size() {
        let room = buffer.size();
        return Err(Error::invalid(format!(
            "an acceleration structure of {size} bytes at {offset} in a buffer of {room}"
        )));
    }
    let handle = register(Placement { buffer: Some(Arc::downgrade(address)), offset, size })?;
    out.set(Handle::from_raw(handle));
    Ok(())
}

pub fn create_at(
    _: vk::Device,
    info: &AccelerationStructureCreateInfo2,
    _: Allocator,
    out: Out<vk::AccelerationStructureKHR>,
) -> Result {
    let AddressRange { address, size } = info.range;
    if !info.create_flags.is_empty() {
        return Err(Error::unsupported(format!("an acceleration structure with the flags {:?}", info.create_flags)));
    }
    if address == 0 || address & !Structure::ADDRESS_BITS != 0 {
        return Err(Error::invalid(format!(
            "an acceleration structure at {address:#x}, which is no multiple of 256 in a buffer"
        )));
    }
    out.set(Handle::from_raw(register(Placement { buffer: None, offset: address, size })?));
    Ok(())
}

pub fn destroy(_: vk::Device, handle: vk::AccelerationStructureKHR, _: Allocator) {
    PLACEMENTS.forget(handle.as_raw());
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

pub unsafe fn record_properties(
    mut commands: crate::abi::Object<vk::CommandBuffer>,
    count: u32,
    handles: *const vk::AccelerationStructureKHR,
    _: vk::QueryType,
    pool: crate::abi::Object<vk::QueryPool>,
    first: u32,
) {
    // SAFETY: `handles` has `count` elements.
    let mut all = (0..).zip(unsafe { array(handles, count) });
    commands.record(|raw| {
        all.try_for_each(|(i, &one)| raw.measure_structure(room_of(one), &pool, first.saturating_add(i)))
    });
}

pub unsafe fn write_properties(
    device: crate::abi::Object<vk::Device>,
    count: u32,
    handles: *const vk::AccelerationStructureKHR,
    kind: vk::QueryType,
    size: usize,
    data: *mut c_void,
    stride: usize,
) -> Result {
    let property = property(kind)?;
    // SAFETY: `handles` has `count` elements.
    for (index, &handle) in unsafe { array(handles, count) }.iter().enumerate() {
        let offset = index.saturating_mul(stride);
        if offset.saturating_add(size_of::<u64>()) > size {
            return Err(Error::invalid(format!("the properties of {count} structures do not fit in {size} bytes")));
        }
        // SAFETY: the structure is live, and the place lies inside the bytes that `data` has room for.
        unsafe { data.byte_add(offset).cast::<u64>().write_unaligned(device.raw().measure(room_of(handle), property)) };
    }
    Ok(())
}
