//! What the reader keeps about rays.

use super::pointer::Pointer;
use rustc_hash::FxHashMap;

/// What the reader keeps about rays.
#[derive(Default)]
pub(super) struct Rays {
    /// Whether the module has the type of a ray query.
    pub has_queries: bool,
    /// How many queries are declared.
    pub queries: u32,
    /// Where the queries of each variable, with their number, start in private memory.
    pub query_offsets: FxHashMap<(u32, u32), u32>,
    /// The payload or the callable data that came in.
    pub(super) incoming: Option<Pointer>,
    /// The attributes that an intersection shader reports.
    pub(super) attributes: Option<Pointer>,
}
