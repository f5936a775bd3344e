//! Types, and how their values are laid out as lists of words. A matrix is its columns in order.
//!
//! A number of 64 bits is its low and its high word. A narrow integer is extended as the sign of its type says, and a
//! half is held as the float that equals it.

use super::decorations::Decorations;
use super::limits::{MAX_TYPE_DEPTH, MAX_VALUE_WORDS};
use crate::interface::Scalar;
use gpu_core::Result;
use spirv::{Dim, StorageClass};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TypeId(pub(super) u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Vector,
    Matrix,
    Array,
    RuntimeArray,
}

/// A composite whose elements have one type.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub shape: Shape,
    pub element: TypeId,
    /// Zero for a run-time array, and only for that.
    pub count: u32,
    pub array_stride: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub ty: TypeId,
    pub first_word: u32,
    pub decorations: Decorations,
}

pub(super) struct Struct {
    pub id: u32,
    pub is_block: bool,
    pub members: Vec<Member>,
    /// The end of the last member in the explicit layout, without a run-time array.
    pub explicit_bytes: u32,
}

#[derive(Clone, Copy)]
pub(super) struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub storage: bool,
    /// The sampled type, unless that is void.
    pub component: Option<Numeric>,
}

/// The kind and the width of a component. A boolean counts as an unsigned word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Numeric {
    pub scalar: Scalar,
    pub bits: u32,
}

impl Numeric {
    pub fn is_pair(self) -> bool {
        self.bits == 64
    }

    pub fn words(self) -> usize {
        self.bits.div_ceil(32) as usize
    }
}

/// A pointer that is also data. A device address is its two words, and so is a kernel's pointer. Any other is an offset,
/// a source that is zero for null and one more than the entry of `Interface::bindings` for a buffer, and an array element.
#[derive(Clone, Copy)]
pub(super) struct AddressType {
    pub pointee: TypeId,
    pub class: StorageClass,
    pub array_stride: Option<u32>,
}

pub(super) enum Kind {
    Bool,
    Number(Scalar),
    Sequence(Sequence),
    Struct(Struct),
    Pointer(TypeId),
    Address(AddressType),
    Image(ImageType),
    SampledImage(ImageType),
    Sampler,
    /// An acceleration structure: the two words of its device address.
    Scene,
    /// One word, which says where the query is.
    RayQuery,
    /// What an untyped pointer points at.
    Untyped,
    /// Void, a function, or the descriptor of a buffer.
    Empty,
}

pub(super) struct Type {
    pub kind: Kind,
    /// The words of a value, saturating.
    pub words: u32,
    /// The size without any padding, saturating.
    pub bytes: u32,
    /// The components of a scalar, a vector, a matrix or a device address.
    pub numeric: Option<Numeric>,
    /// The scalars and composites in a value, saturating: the cost of walking it.
    pub nodes: u32,
    /// Whether a value is just words: it has a size, and holds no descriptor, and no pointer that cannot vary.
    pub is_data: bool,
    depth: u32,
}

#[derive(Default)]
pub(super) struct Types(pub(super) Vec<Type>);

impl std::ops::Index<TypeId> for Types {
    type Output = Type;
    fn index(&self, ty: TypeId) -> &Type {
        &self.0[ty.0 as usize]
    }
}

impl Types {
    /// `bits` is the width of a number, or of a pointer that is one.
    pub(super) fn add(&mut self, kind: Kind, bits: u32) -> Result<TypeId> {
        let numeric = match kind {
            Kind::Bool => Some(Numeric { scalar: Scalar::Uint, bits: 32 }),
            Kind::Number(scalar) => Some(Numeric { scalar, bits }),
            Kind::Address(_) if bits == 64 => Some(Numeric { scalar: Scalar::Uint, bits }),
            Kind::Sequence(Sequence { shape: Shape::Vector | Shape::Matrix, element, .. }) => self[element].numeric,
            _ => None,
        };
        let is_data = matches!(kind, Kind::Bool | Kind::Number(_) | Kind::Address(_) | Kind::Struct(_))
            || matches!(kind, Kind::Scene | Kind::RayQuery | Kind::Sequence(Sequence { count: 1.., .. }));
        let mut words = 0u32;
        let mut bytes = 0u32;
        let mut nodes = 1u32;
        let mut depth = 0;
        let mut parts_are_data = true;
        let mut include = |part: &Type, count: u32| {
            words = words.saturating_add(part.words.saturating_mul(count));
            bytes = bytes.saturating_add(part.bytes.saturating_mul(count));
            nodes = nodes.saturating_add(part.nodes.saturating_mul(count));
            depth = depth.max(part.depth + 1);
            parts_are_data &= part.is_data;
        };
        match (&kind, numeric) {
            (Kind::Sequence(sequence), _) => include(&self[sequence.element], sequence.count),
            (Kind::Struct(structure), _) => structure.members.iter().for_each(|member| include(&self[member.ty], 1)),
            (_, Some(numeric)) => (words, bytes) = (numeric.words() as u32, numeric.bits / 8),
            (Kind::Address(_), _) => (words, bytes) = (3, 12),
            (Kind::Scene, _) => (words, bytes) = (2, 8),
            (Kind::RayQuery, _) => (words, bytes) = (1, 4),
            _ => {}
        }
        ensure!(depth <= MAX_TYPE_DEPTH, "types nest past the limit of {MAX_TYPE_DEPTH}");
        self.0.push(Type { kind, words, bytes, numeric, nodes, is_data: is_data && parts_are_data, depth });
        Ok(TypeId(self.0.len() as u32 - 1))
    }

    /// A type, to be given its offsets and strides.
    pub fn kind_mut(&mut self, ty: TypeId) -> &mut Kind {
        &mut self.0[ty.0 as usize].kind
    }

    /// The words in a value of `ty`, which must be data of a size that we hold.
    pub fn value_words(&self, ty: TypeId) -> Result<usize> {
        let Type { words, is_data, .. } = self[ty];
        ensure!(is_data, "the type holds a pointer, a descriptor or a run-time array where plain data belongs");
        ensure!(words <= MAX_VALUE_WORDS, "a value passes the limit of {MAX_VALUE_WORDS} words");
        Ok(words as usize)
    }

    pub fn sequence(&self, ty: TypeId, shape: Shape) -> Option<Sequence> {
        match self[ty].kind {
            Kind::Sequence(sequence) if sequence.shape == shape => Some(sequence),
            _ => None,
        }
    }

    /// The type of part `index` of a composite, and its first word.
    pub fn part(&self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        match &self[ty].kind {
            Kind::Sequence(Sequence { element, count, .. }) if index < *count => {
                Ok((*element, self[*element].words.saturating_mul(index)))
            }
            Kind::Struct(Struct { members, .. }) if (index as usize) < members.len() => {
                Ok((members[index as usize].ty, members[index as usize].first_word))
            }
            _ => invalid!("the type has no part {index}"),
        }
    }

    /// What an array of any depth holds, or `ty` itself, and how many of those there are: zero if that is not known.
    pub fn innermost(&self, mut ty: TypeId) -> (TypeId, u32) {
        let mut count = 1u32;
        while let Kind::Sequence(array @ Sequence { shape: Shape::Array | Shape::RuntimeArray, .. }) = self[ty].kind {
            (ty, count) = (array.element, count.saturating_mul(array.count));
        }
        (ty, count)
    }

    pub fn is_boolean(&self, ty: TypeId) -> bool {
        matches!(self[self.sequence(ty, Shape::Vector).map_or(ty, |vector| vector.element)].kind, Kind::Bool)
    }

    pub fn is_untyped(&self, ty: TypeId) -> bool {
        matches!(self[ty].kind, Kind::Untyped)
    }

    pub fn is_block(&self, ty: TypeId) -> bool {
        matches!(self[ty].kind, Kind::Struct(Struct { is_block: true, .. }))
    }
}
