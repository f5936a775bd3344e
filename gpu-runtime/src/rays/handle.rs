//! The handles of shader groups.

/// The size of a group's handle.
pub const HANDLE_BYTES: usize = 32;
/// Follows the number in a handle, so that zeros and stray data name no group.
const MARK: [u8; 4] = *b"rays";

/// The start of a handle. The rest is zeros.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Name {
    /// The group's place among those of the pipeline or the library that declares it.
    pub number: u32,
    mark: [u8; 4],
    /// That library, or zero. A group thus keeps its handle in every pipeline that links it.
    pub library: u64,
}

impl Name {
    pub fn new(number: u32, library: u64) -> Self {
        Self { number, mark: MARK, library }
    }

    #[inline]
    pub fn is_marked(self) -> bool {
        self.mark == MARK
    }

    pub fn handle(self) -> [u8; HANDLE_BYTES] {
        bytemuck::cast([self, bytemuck::Zeroable::zeroed()])
    }
}
