//! The arguments of a dispatch, and the addresses that its kernel sees its buffers at.

use super::ParameterKind;
use crate::{Buffer, Error, Result, ensure};
use bytemuck::NoUninit;
use gpu_shader::reader::kernel::{BUFFER_ADDRESSES, MAX_LOCAL_BYTES, Signature};

/// What a slice starts at a multiple of, as in a descriptor set.
const SLICE_ALIGNMENT: u64 = 16;
/// What a buffer's address is a multiple of, and the least gap after it.
const PAGE_BYTES: u32 = 4096;

#[derive(Clone, Debug)]
enum Content {
    Buffer(Buffer),
    Null,
    Local(u32),
    Value(Vec<u8>),
}

/// An argument of a [`Kernel`](crate::Kernel). A `&Buffer` converts into one.
#[derive(Clone, Debug)]
pub struct Argument(Content);

impl Argument {
    /// A null `global` or `constant` pointer.
    pub const NULL: Self = Self(Content::Null);

    /// A `global` or `constant` pointer to the start of `buffer`, beyond which it reaches nothing.
    pub fn buffer(buffer: &Buffer) -> Self {
        Self(Content::Buffer(buffer.clone()))
    }

    /// A `local` pointer to this many bytes, which start as zeros in each work-group.
    pub fn local(bytes: u32) -> Self {
        Self(Content::Local(bytes))
    }

    /// A scalar, a vector or a struct, laid out as in OpenCL C.
    pub fn value<T: NoUninit>(value: T) -> Self {
        Self::bytes(bytemuck::bytes_of(&value))
    }

    /// The same, from its bytes.
    pub fn bytes(bytes: &[u8]) -> Self {
        Self(Content::Value(bytes.into()))
    }

    pub(super) fn as_buffer(&self) -> Option<&Buffer> {
        if let Content::Buffer(buffer) = &self.0 { Some(buffer) } else { None }
    }
}

impl From<&Buffer> for Argument {
    fn from(buffer: &Buffer) -> Self {
        Self::buffer(buffer)
    }
}

/// Arguments that fit their kernel.
#[derive(Default)]
pub(super) struct Bound {
    /// As `Variant::arguments`.
    pub numbers: Vec<u32>,
    pub has_overlap: bool,
    pub values: Vec<u8>,
    /// One for each parameter that is a buffer.
    pub buffers: Vec<crate::raw::Buffer>,
}

/// The bytes of addresses that each parameter has if all share evenly.
fn share(signature: &Signature) -> u32 {
    let count = signature.parameters.iter().filter(|parameter| parameter.kind.is_buffer()).count().max(1);
    BUFFER_ADDRESSES.len() as u32 / count as u32 / PAGE_BYTES * PAGE_BYTES
}

/// The numbers of most dispatches, but with no local memory.
pub(super) fn typical(signature: &Signature) -> Vec<u32> {
    let mut addresses = BUFFER_ADDRESSES.step_by(share(signature) as usize);
    let number = |kind: ParameterKind| if kind.is_buffer() { addresses.next().unwrap_or(0) } else { 0 };
    signature.parameters.iter().map(|parameter| parameter.kind).map(number).collect()
}

pub(super) fn bind(signature: &Signature, is_wide: bool, arguments: &[Argument]) -> Result<Bound> {
    let (name, count) = (&signature.name, signature.parameters.len());
    ensure!(arguments.len() == count, "the kernel {name:?} takes {count} arguments, not {}", arguments.len());
    // Addresses shape the code, so they follow the sizes of the buffers only where 32 bits leave no other way.
    let fits_share = |buffer: &Buffer| is_wide || buffer.size() < share(signature).into();
    let mut packed =
        (!arguments.iter().flat_map(Argument::as_buffer).all(fits_share)).then_some(BUFFER_ADDRESSES.start);
    let mut bound = Bound { numbers: typical(signature), ..Bound::default() };
    for (index, (argument, parameter)) in arguments.iter().zip(&signature.parameters).enumerate() {
        let earlier =
            || arguments[..index].iter().enumerate().filter_map(|(i, other)| Some((i, other.as_buffer()?.region())));
        match (&argument.0, parameter.kind) {
            (Content::Buffer(buffer), kind) if kind.is_buffer() => {
                let is_aligned = buffer.offset.is_multiple_of(SLICE_ALIGNMENT);
                ensure!(
                    is_aligned,
                    "argument {index} of {name:?} starts at byte {}, which is not a multiple of 16",
                    buffer.offset
                );
                bound.buffers.push(buffer.raw.clone());
                if let Some((twin, _)) = earlier().find(|(_, region)| *region == buffer.region()) {
                    bound.numbers[index] = bound.numbers[twin];
                    continue;
                }
                bound.has_overlap |= earlier().any(|(_, region)| region.overlaps(&buffer.region()));
                if let Some(next) = &mut packed {
                    let end = u64::from(*next) + (buffer.size() + 1).next_multiple_of(PAGE_BYTES.into());
                    ensure!(
                        end <= BUFFER_ADDRESSES.end.into(),
                        "the buffers of {name:?} do not fit its 32-bit addresses"
                    );
                    bound.numbers[index] = std::mem::replace(next, end as u32);
                }
            }
            (Content::Null, kind) if kind.is_buffer() => {
                bound.numbers[index] = 0;
                bound.buffers.push(crate::raw::Buffer::new(0, false)?);
            }
            (&Content::Local(bytes), ParameterKind::Local) => {
                ensure!(bytes <= MAX_LOCAL_BYTES, "local memory passes the limit of {MAX_LOCAL_BYTES} bytes");
                bound.numbers[index] = bytes;
            }
            (Content::Value(bytes), ParameterKind::Value(size)) if bytes.len() == size as usize => {
                bound.values.extend(bytes)
            }
            (given, kind) => {
                let given = match given {
                    Content::Buffer(_) => "a buffer".into(),
                    Content::Null => "null".into(),
                    Content::Local(_) => "local memory".into(),
                    Content::Value(bytes) => format!("a value of {} bytes", bytes.len()),
                };
                let wanted = match kind {
                    ParameterKind::Local => "local memory".into(),
                    ParameterKind::Value(size) => format!("a value of {size} bytes"),
                    _ => "a buffer".to_owned(),
                };
                return Err(Error::Invalid(format!("argument {index} of {name:?} is {given}, where {wanted} belongs")));
            }
        }
    }
    Ok(bound)
}
