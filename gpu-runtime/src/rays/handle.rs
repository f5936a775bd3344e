//! The handles of shader groups.

/// The size of a group's handle.
pub const HANDLE_BYTES: usize = 32;
/// Follows the index in a handle, so that zeros and stray data name no group.
pub(super) const MARK: [u8; 4] = *b"rays";

pub(super) fn of_group(group: u32) -> [u8; HANDLE_BYTES] {
    let mut handle = [0; HANDLE_BYTES];
    handle[..8].copy_from_slice([group.to_ne_bytes(), MARK].as_flattened());
    handle
}
