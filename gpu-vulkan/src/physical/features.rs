//! Answers queries about features, and checks what a new device asks for. A feature is known by its name, in whichever
//! structure it stands.

use super::feature_structs::{CHAINED, CORE, NEWER};
use crate::abi::{Out, chain, extension};
use crate::error::{Error, Result};
use crate::offer;
use ash::vk;
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::LazyLock;

fn is_offered(name: &str) -> bool {
    static OFFERED: LazyLock<BTreeSet<&str>> = LazyLock::new(|| offer::features().collect());
    OFFERED.contains(name)
}

/// The address of each feature of the structure at `start`.
fn places(
    start: *const c_void,
    fields: impl IntoIterator<Item = (&'static str, usize)>,
) -> impl Iterator<Item = (&'static str, *mut vk::Bool32)> {
    fields.into_iter().map(move |(name, offset)| (name, start.wrapping_byte_add(offset).cast_mut().cast()))
}

/// The name and the offset of each feature in a structure of this type.
fn fields(kind: vk::StructureType) -> impl Iterator<Item = (&'static str, usize)> {
    let known = CHAINED.iter().find(|row| row.0 == kind).map_or(&[][..], |row| row.1);
    let newer = NEWER.iter().find(|row| row.0 == kind.as_raw()).map_or("", |row| row.1);
    let offsets = (size_of::<vk::BaseOutStructure>()..).step_by(size_of::<vk::Bool32>());
    known.iter().copied().chain(newer.split_ascii_whitespace().zip(offsets))
}

/// # Safety
/// `next` starts a chain that stays valid while the result is used.
unsafe fn chained_places(next: *const c_void) -> impl Iterator<Item = (&'static str, *mut vk::Bool32)> {
    // SAFETY: `next` starts a valid chain.
    unsafe { chain(next) }.flat_map(|(kind, start)| places(start, fields(kind)))
}

pub fn get(physical: vk::PhysicalDevice, out: Out<vk::PhysicalDeviceFeatures>) {
    let mut all = Default::default();
    // SAFETY: the chain is empty.
    unsafe { get2(physical, &mut all) };
    out.set(all.features);
}

pub unsafe fn get2(_: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceFeatures2) {
    // SAFETY: the chain is valid and writable, and each place is a field of the structure that its tag names.
    unsafe {
        for (name, place) in
            places((&raw mut out.features).cast(), CORE.iter().copied()).chain(chained_places(out.p_next))
        {
            place.write(is_offered(name).into());
        }
    }
}

/// The features that a new device asks for, if all are offered.
///
/// # Safety
/// `info` follows valid usage.
pub unsafe fn enable(info: &vk::DeviceCreateInfo) -> Result<Vec<&'static str>> {
    let offered = |name| match is_offered(name) {
        true => Ok(name),
        false => Err(Error::unsupported(format!("the feature {name}"))),
    };
    // SAFETY: the caller's promise, and each place is a field of the structure that its tag names.
    unsafe {
        let chained = extension::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|all| &all.features);
        let core = info.p_enabled_features.as_ref().into_iter().chain(chained);
        let all = core
            .flat_map(|core| places(std::ptr::from_ref(core).cast(), CORE.iter().copied()))
            .chain(chained_places(info.p_next));
        all.filter(|(_, place)| place.read() != vk::FALSE).map(|(name, _)| offered(name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offered_feature_is_a_field_of_some_structure() {
        let known: Vec<_> = CHAINED
            .iter()
            .flat_map(|row| row.1)
            .chain(CORE)
            .map(|field| field.0)
            .chain(NEWER.iter().flat_map(|row| row.1.split_ascii_whitespace()))
            .collect();
        assert_eq!(offer::features().find(|name| !known.contains(name)), None);
        assert_eq!(CORE.len(), size_of::<vk::PhysicalDeviceFeatures>() / size_of::<vk::Bool32>());
    }
}
