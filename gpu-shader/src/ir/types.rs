//! The types of values, and the types that each operation takes and gives.

/// What a value holds.
///
/// Narrower numbers are words: an integer is extended, and a half is the float that equals it. A 64-bit integer is two
/// words, so that its low word can be uniform or affine like any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The instruction gives no value.
    Nothing,
    /// True or false in each lane.
    Mask,
    /// 32 bits in each lane: an integer or a float.
    Word,
    /// A float of 64 bits in each lane. No variable holds one.
    Double,
    /// A host address, which but for `Op::Pointer` is one for all lanes. No variable holds one.
    Pointer,
}
