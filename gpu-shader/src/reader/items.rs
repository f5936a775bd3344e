//! What an id stands for, and the checked ways to read and to bind one.

use super::handles::Handles;
use super::pointer::Pointer;
use super::types::TypeId;

/// A value that is plain data: as many words of the pool as its type has.
#[derive(Clone, Copy)]
pub(super) struct Data {
    pub ty: TypeId,
    pub start: u32,
    /// The ids of its factors, if it is a product that may be fused into a sum.
    pub factors: Option<[u32; 2]>,
}

#[derive(Clone)]
pub(super) enum Item {
    Type(TypeId),
    Data(Data),
    Pointer(Pointer),
    /// A pointer that is also data.
    Address(Pointer, Data),
    Handles(Handles),
}
